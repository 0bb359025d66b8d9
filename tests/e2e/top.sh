# --top, as blocks and on a terminal.

# The program does what each line of `orders` says.
setup() {
    mkfifo orders
    mkdir logs
    cat >program <<'END'
exec 3<orders
while read -r order <&3; do eval "$order"; done
END
}

order() {
    echo "$1" >&8
}

terminal() {
    tmux -S socket "$@"
}

# start_terminal COMMAND: in a shell that stays, with its status left in `status`.
start_terminal() {
    need tmux
    on_exit "tmux -S $PWD/socket kill-server"
    terminal -u -f /dev/null new-session -d -x 110 -y 24 \
        "stty -g >before; LC_ALL=C.UTF-8 $1; echo \$? >code; stty -g >after; mv code status; exec sleep 1000"
}

shows() {
    terminal capture-pane -p -J -S - | sed 's/ *$//' >screen
    grep -qE -- "$1" screen
}

hides() {
    ! shows "$1"
}

# comes_before FIRST SECOND
comes_before() {
    shows "$1" && grep -A99 -E -- "$1" screen | tail -n +2 | grep -qE -- "$2"
}

test_without_a_terminal_each_second_is_a_block() {
    "${TRACE[@]}" --top --exclude /usr --exclude /etc --title run -- sh program 2>err &
    exec 8>orders
    order 'head -c 50000 /dev/zero >logs/first'
    await grep -q "/logs/first$" err
    await grep -qE "sh: read $PWD/orders; the writing end is open in" err
    order 'head -c 50000 /dev/zero >logs/second'
    await grep -q "/logs/second$" err
    exec 8>&-
    wait $!
    sed '/^stctrace report/,$d' err >blocks
    assert "$(matching blocks '/logs/first$')" -le 2
    assert_lacks <(awk -v RS= '/logs\/second/' blocks) /logs/first
    assert_has blocks "stctrace, second " "$PWD/logs/"$'\n' " head -c 50000 /dev/zero" latency
    assert_lacks blocks /usr/ $'\e'
    assert "$(file_figure /second bytes_written)" = 50000
}

test_a_reader_that_has_stalled_holds_up_no_task() {
    mkfifo stalled
    exec 7<>stalled
    dd if=/dev/zero of=stalled bs=4096 oflag=nonblock 2>/dev/null || true
    "${TRACE[@]}" --top -- sh program 2>stalled 7>&- &
    exec 8>orders
    local tracer
    tracer=$(pgrep -P $!)
    await grep -qs '^1 0x2 ' /proc/"$tracer"/task/*/syscall
    order 'cat /etc/passwd >copy; echo >finished'
    await test -e finished
}

test_keys_sort_filter_pause_and_quit() {
    start_terminal "${TRACE[*]} --top --include '$PWD/logs' --title run -- sh program"
    exec 8>orders
    order 'while :; do head -c 300000 /dev/zero >logs/wïde; sleep 0.1; done &'
    order 'while :; do echo >>logs/many; echo >>logs/many; echo >>logs/many; sleep 0.001; done &'
    await comes_before 'logs/wïde$' 'logs/many$'
    terminal send-keys n
    await shows "by name"
    await comes_before 'logs/many$' 'logs/wïde$'
    terminal send-keys / m a n y Enter
    await hides 'logs/wïde$'
    await shows 'logs/many$'
    terminal send-keys Escape
    await shows 'logs/wïde$'
    terminal send-keys Tab Tab
    await hides 'logs/many$'
    await shows 'logs/$'
    terminal send-keys p
    await shows PAUSED
    cp screen paused
    sleep 1.2
    shows PAUSED
    assert_same paused screen
    terminal send-keys q
    await test -e status
    assert_lines status 0
    assert_same before after
    await shows "stctrace report: run"
}

test_the_commands_output_comes_after_the_view() {
    start_terminal "${TRACE[*]} --top --title run -- sh program"
    exec 8>orders
    order 'echo one; echo two >&2; printf "\033[2Jthree\n"'
    await shows '^output: .*\[2Jthree'
    assert_has screen "stctrace, second"
    order 'seq 101 103; exit 3'
    await test -e status
    assert_lines status 3
    await comes_before '^103$' "stctrace report: run"
    assert_same before after
}

test_a_small_terminal_and_an_attached_process() {
    need_attach
    sh program &
    local target=$!
    exec 8>orders
    start_terminal "${TRACE[*]} --top -p $target" 8>&-
    await shows "$target sh: read .*/orders"
    terminal resize-window -x 20 -y 2
    terminal resize-window -x 70 -y 10
    await shows "q quit"
    terminal send-keys q
    await test -e status
    assert_lines status 0
    status_is $target TracerPid 0
    assert "$(summary processes)" = 1
}
