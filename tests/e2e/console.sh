probed=$TRACEES/probed

# code_of PID: a checksum of all the code that the process has mapped.
code_of() {
    local from to
    awk '$2 == "r-xp" { print $1 }' "/proc/$1/maps" | while IFS=- read -r from to; do
        dd if="/proc/$1/mem" bs=4096 skip=$((0x$from / 4096)) count=$(((0x$to - 0x$from) / 4096)) \
            status=none
    done | cksum
}

# has_matching COUNT FILE PATTERN
has_matching() {
    [[ -e $2 && $(matching "$2" "$3") == "$1" ]]
}

# start_rounds ARGUMENT...: stctrace, as $tracer, with a console and `probed rounds` under it.
start_rounds() {
    mkfifo fifo commands
    said=0 rounds=0
    stctrace --console "$@" <commands >log 2>err &
    tracer=$!
    exec 4>commands 5>fifo
}

# The console has obeyed a command once it complains of the unknown one that follows.
say() {
    printf '%s\n' "$1" sync >&4
    await has_matching $((++said)) err 'command sync'
}

round() {
    printf x >&5
    await has_matching $((++rounds)) ./done ''
}

test_a_script_sets_probes_before_the_command_runs() {
    printf '%s\n' 'trace save REG rdi' 'trace svae' 'trace main' 'untrace 3' bogus wait list \
        print print top help >script
    stctrace --out out --console "$probed" writes 300 < <(cat script) >log 2>err
    assert_has err 'nearest: save' 'no command bogus'
    assert_has log 'removed probe 3: main' 'probe 1: save REG rdi (300 hits' 'no new hits' data \
        'untrace WHERE'
    assert "$(matching log ' rdi=0x3$')" = 300
    assert "$(file_figure /data bytes_written)" = 9300
}

test_the_command_does_not_read_the_commands() {
    echo list | stctrace --record r --console readlink /proc/self/fd/0 >log
    assert_lines log 'no probes' /dev/null
}

test_probes_come_and_go_on_a_patched_program() {
    local write_offsets
    need_system_call_in_write
    start_rounds --out out "$probed" rounds 200
    round
    say 'trace syscall:write REG rdx'
    say 'trace syscall:getppid'
    round
    say list
    say 'untrace all'
    round
    say "trace libc:write+${write_offsets[0]}"
    say 'trace strlen'
    round
    say list
    say report
    assert "$(file_figure /data bytes_written)" = $((4 * 6200))
    exec 4>&- 5>&-
    wait "$tracer"
    assert_has log 'syscall:write REG rdx (801 hits)' 'syscall:getppid (1 hit)' 'strlen (200 hits'
    assert "$(matching log '^libc:write\+')" = 801
}

test_detach_leaves_a_command_running_and_quit_ends_it() {
    start_rounds --record r --probe save --probe save%return "$probed" rounds 2
    round
    echo detach >&4
    wait "$tracer"
    round
    assert "$(lines log)" = 4
    echo quit | stctrace --record r --console sleep 1000
}

test_detaching_amid_traps_restores_every_byte() {
    need_attach
    "$probed" busy 100 >said &
    target=$!
    await test -e ready
    before=$(code_of "$target")
    for _ in {1..6}; do
        printf '%s\n' 'trace step' 'wait 0.02' 'untrace step' 'trace step%return' 'wait 0.02' detach |
            stctrace --record r --console -p "$target" >/dev/null
    done
    stctrace --probe step -p "$target" 2>hits &
    await test -s hits
    kill -TERM $!
    wait $!
    exits 1 stctrace --probe step --probe stpe -p "$target" 2>err
    assert_has err 'nearest: step'
    assert "$(code_of "$target")" = "$before"
    touch stop
    wait "$target"
    assert_lines said unharmed
}

# A tmux server of the test's own.
terminal() {
    tmux -S socket -f /dev/null "$@"
}

# open_window NAME COLUMNS COMMAND
open_window() {
    on_exit 'terminal kill-server'
    HOME=$PWD terminal new -d -s "$1" -x "$2" -y 60 "$3"
}

# enter WINDOW KEYS...
enter() {
    terminal send-keys -t "$@" Enter
}

# shows WINDOW PATTERN
shows() {
    terminal capture-pane -p -J -t "$1" >screen && grep -qE "$2" screen
}

# has_prompts WINDOW COUNT
has_prompts() {
    terminal capture-pane -p -t "$1" >screen && has_matching "$2" screen '^\(stctrace\)'
}

test_a_stopped_job_leaves_the_terminal_to_the_shell() {
    need tmux
    open_window job 200 'HISTFILE= bash --norc'
    enter job '"$STCTRACE" --record r --console sleep 1000'
    await has_prompts job 1
    terminal send-keys -t job C-z
    await shows job Stopped
    enter job 'echo $((6 * 7))'
    await shows job ^42
    enter job fg
    await has_prompts job 2
    enter job list
    await shows job '^no probes'
}

test_sqlite_in_a_terminal() {
    need_attach
    need tmux sqlite3
    open_window sql 120 'exec sqlite3 db'
    await shows sql 'sqlite>'
    target=$(terminal display -p -t sql '#{pane_pid}')
    before=$(code_of "$target")
    open_window console 120 "stty -g >modes; '$STCTRACE' --record r --console -p $target
        echo status \$?; stty -g >>modes; cat"

    await has_prompts console 1
    enter console 'race sqlite3_step REG rdi' C-a t
    await shows console 'set in 1 place'
    assert "$(code_of "$target")" != "$before"
    enter sql 'select 6 * 7; '
    await shows sql ^42

    await has_prompts console 2
    enter console pr Tab
    await shows console '^sqlite3_step [0-9:.]+ [+][0-9.]+ rdi=0x'
    await has_prompts console 3
    enter console Up
    await shows console 'no new hits'

    await has_prompts console 4
    enter console 'untrace sqlite3_step'
    await shows console removed
    assert "$(code_of "$target")" = "$before"

    await has_prompts console 5
    enter console 'trace sqlite3_step%return'
    await has_prompts console 6
    enter sql 'select 7 * 8; '
    await shows sql ^56
    enter console detach
    await shows console 'status 0'
    enter sql 'select 8 * 9; '
    await shows sql ^72
    assert "$(code_of "$target")" = "$before"
    await has_matching 2 modes ''
    assert "$(uniq modes | wc -l)" = 1
}
