hazards=$TRACEES/hazards

run_in_both_modes() {
    says_ok trace "$hazards" "$1"
    says_ok trace --no-seccomp "$hazards" "$1"
}

# Runs a command without privileges, beside copies of the programs that such a user can reach.
as_a_user() {
    cp "$STCTRACE" "$hazards" .
    chmod 777 .
    if ((EUID == 0)); then
        setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
    else
        "$@"
    fi
}

# Starts stctrace as $job, in a process group of its own. Job control does not stay on: with it,
# bash breaks out of a loop when a job is suspended.
start_job() {
    set -m
    "${TRACE[@]}" "$@" &
    job=$!
    set +m
}

test_passes_on_how_the_command_ended() {
    exits 42 trace sh -c 'exit 42'
    exits $((128 + $(kill -l USR1))) trace sh -c 'kill -USR1 $$'
    assert -e out/summary.json
}

test_refuses_in_one_line_and_leaves_no_output() {
    echo 'exit 7' >plain
    echo '#!/absent' >orphan
    printf '\0\1' >binary
    chmod +x orphan binary
    touch blocker
    refuses 127 'cannot run absent-command' trace absent-command
    refuses 126 'Permission denied' trace ./plain
    refuses 127 interpreter trace ./orphan
    refuses 126 'Exec format error' trace ./binary
    refuses 1 --bogus trace --bogus true
    refuses 1 blocker/out stctrace --out blocker/out touch ran
    refuses 127 'two\nlines' trace $'two\nlines'
    assert ! -e out
    assert ! -e ran
    chmod +x plain
    exits 7 trace ./plain
}

test_hides_signals_that_the_program_ignores() {
    run_in_both_modes ignored-signals
}

test_keeps_the_interruptions_that_are_real() {
    run_in_both_modes handled-signal
    run_in_both_modes stop-breaks-wait
}

test_counts_a_restarted_call_once() {
    run_in_both_modes restarted-read
    assert "$(cell out/syscalls.csv name=read errors)" = 0
    assert_lines <(columns out/files.csv type=pipe reads | grep -vx 0) 1
}

test_follows_children_that_ask_not_to_be_traced() {
    says_ok trace "$hazards" untraced-children
    assert "$(file_figure /first bytes_written)" = 10
    assert "$(file_figure /second bytes_written)" = 11
}

test_leaves_the_programs_own_filters_their_meaning() {
    run_in_both_modes own-trace-filter
    run_in_both_modes own-trap-filter
    assert "$(file_figure /trapped bytes_read)" = 7
}

test_names_the_cure_for_strict_mode() {
    trace "$hazards" strict-mode 2>err || true
    assert_has err --no-seccomp
    if "$hazards" strict-mode; then # Not so in a container.
        says_ok trace --no-seccomp "$hazards" strict-mode
    fi
}

test_follows_threads_that_replace_or_outlive_the_leader() {
    run_in_both_modes exec-from-thread
    assert "$(file_figure /kept bytes_written)" = 8
    run_in_both_modes leader-exits-first
    assert "$(file_figure /late bytes_written)" = 33
}

test_releases_the_children_of_killed_parents() {
    run_in_both_modes killed-while-forking
}

test_decodes_32_bit_programs() {
    compile hazards hazards32 gcc -m32 -D_FILE_OFFSET_BITS=64
    ./hazards32 far-offsets || skip "this kernel runs no 32-bit programs"
    says_ok trace --tables ./hazards32 far-offsets
    assert_has <(columns out/2fileref.csv op offset length) \
        $'write,5368709123,40\nread,5368709133,20\nwrite,10737418246,7\n'
    assert "$(cell out/syscalls.csv name=socketpair calls)" = 1
    says_ok trace ./hazards32 ignored-signals
}

test_works_without_root_and_says_what_it_could_not_see() {
    says_ok as_a_user ./stctrace --out out ./hazards not-dumpable 2>err
    assert_has err 'not dumpable'
    assert "$(file_figure /secret bytes_written)" = 21
}

test_warns_that_setuid_has_no_effect() {
    ((EUID == 0)) || skip "only root can make another user's setuid file"
    cp /usr/bin/id .
    chmod u+s id
    as_a_user ./stctrace --out out ./id 2>err
    assert_has err setuid
    assert_lines <(trace -u nobody id -un) nobody
}

test_edits_the_commands_environment() {
    assert_lines <(A=1 B=2 trace -E A -E C=3 sh -c 'echo $A,$B,$C') ,2,3
}

test_keeps_no_copy_of_the_commands_output() {
    # Not `trace`: the shell that ran the function would keep a copy itself.
    "${TRACE[@]}" sh -c 'exec >&-; until [ -e seen ]; do sleep 0.01; done' | {
        cat
        touch seen
    }
}

# Signals are passed on in order, so a second copy would come before the one that ends the count.
test_delivers_each_signal_once() {
    start_job "$hazards" count-signals >said
    await test -e ready
    kill -RTMIN "$job"
    await test -e signalled
    kill -RTMIN -- "-$job"
    kill -RTMIN+1 "$job"
    wait "$job"
    assert_lines said 2 ok
}

test_stops_and_continues_as_a_job() {
    start_job sh -c 'echo $$ >pid; until [ -e end ]; do :; done'
    await test -s pid
    kill -TSTP -- "-$job"
    await status_is "$job" State T
    kill -CONT "$(cat pid)"
    await status_is "$job" State S
    kill -STOP "$(cat pid)"
    await status_is "$job" State T
    touch end
    kill -CONT "$job"
    await test -e out/summary.json
}

# terminate_beside_a_daemon [OPTION...]
terminate_beside_a_daemon() {
    rm -rf pid go after out
    echo 'echo $$ >pid; until [ -e go ]; do sleep 0.01; done; echo hi >after' >daemon
    "${TRACE[@]}" "$@" sh -c 'printf abc >before; setsid sh daemon & exec sleep 1000' 2>err &
    await test -s pid
    kill -TERM $!
    exits $((128 + $(kill -l TERM))) wait $!
    keeper=$(status_of "$(cat pid)" TracerPid)
    touch go
    await test -s after
    await has_ended "$keeper"
    assert "$(file_figure /before bytes_written)" = 3
}

test_reports_on_sigterm_while_a_daemon_lives_on() {
    terminate_beside_a_daemon
    assert_has err 'stays in the background'
    terminate_beside_a_daemon --no-seccomp
    assert_lacks err 'stays in the background'
}

test_never_writes_over_a_file_that_it_replays() {
    stctrace --record run.stc true
    cp run.stc copy
    ln -s run.stc alias
    refuses 1 'being replayed' stctrace --replay run.stc -o alias
    # shellcheck disable=SC2094 # That mistake is what is tested.
    refuses 1 'being replayed' stctrace --record run.stc --replay - <run.stc
    cmp run.stc copy
}

test_starts_under_a_limit_on_the_size_of_files() {
    prlimit --fsize=1024 stctrace -e trace=%file true 2>&1 | cat >log
    assert_has log 'exited with 0'
}

test_lists_a_call_before_what_the_program_makes_of_it() {
    for _ in {1..20}; do
        exits 1 stctrace -Z -e trace=openat -P absent cat absent 2>err
        assert_has err $'directory)\ncat: absent'
    done
}
