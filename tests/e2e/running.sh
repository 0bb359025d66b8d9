# --tree, --duration, and what threads wait for.

setup() {
    need_attach
}

# is_in_call TID NUMBER: x86-64's.
is_in_call() {
    [[ $(cut -d' ' -f1 "/proc/$1/syscall") == "$2" ]] && status_is "$1" State S
}

# blocked PID KEY: of each of its threads in summary.json.
blocked() {
    jq -r ".blocked[] | select(.pid == $1) | .$2" out/summary.json
}

# A server whose grandchild, $worker, appends each line that descriptor 8 is given.
start_family() {
    mkfifo requests
    sh -c 'sh -c "sh -c \"echo \\\$\\\$ >worker; exec cat <requests >>journal\"; :"; :' &
    server=$!
    exec 8>requests
    worker=$(<worker)
    await is_in_call "$worker" 0
}

test_tree_takes_the_descendants_that_exist() {
    start_family
    "${TRACE[@]}" --tree -p "$server" 2>err 8>&- &
    await status_is "$worker" TracerPid $!
    await status_is $! State S
    echo hello >&8
    exec 8>&-
    wait $!
    assert "$(file_figure /journal bytes_written)" = 6
    assert "$(summary processes)" = 3
    assert_lacks err --tree
}

test_with_tree_the_listing_follows_new_children_too() {
    mkfifo go
    sh -c 'read -r _ <go; /bin/echo late; :' >/dev/null &
    local target=$!
    exec 8>go
    await is_in_call $target 0
    stctrace --tree -e trace=write -o listing -p $target &
    await status_is $target TracerPid $!
    echo >&8
    wait $!
    assert_has listing 'write(1, "late\n", 5)'
}

test_without_tree_the_summary_counts_those_left_out() {
    start_family
    trace --duration 10ms -p "$server" 2>err
    assert_has err "2 descendants that already existed were not traced; --tree"
    assert "$(summary processes)" = 1
}

test_tree_spares_stctrace_itself() {
    # shellcheck disable=SC2016 # The inner shell's id.
    sh -c '"$@" --tree --duration 10ms -p $$; :' sh "${TRACE[@]}" 2>err
    assert "$(summary processes)" = 1
    assert_lacks err Warning
}

test_tree_goes_on_without_a_descendant_that_has_a_tracer() {
    start_family
    stctrace -o /dev/null -p "$worker" 8>&- &
    await status_is "$worker" TracerPid $!
    trace --tree --duration 10ms -p "$server" 2>err
    assert_has err "left out 1 of the descendants: cannot trace process $worker"
    assert "$(summary processes)" = 2
}

test_duration_lets_go_of_the_process() {
    sleep 1000 &
    trace --duration 0.2 -p $!
    status_is $! TracerPid 0
    await status_is $! State S
    assert "$(summary duration_ns)" -ge 200000000
}

test_dear_stops_lead_to_a_suggestion() {
    mkfifo go
    sh -c 'read -r _ <go; exec dd if=/dev/zero of=/dev/null bs=1 count=20000 status=none' &
    local target=$!
    exec 8>go
    await is_in_call $target 0
    "${TRACE[@]}" -p $target 2>err &
    await status_is $target TracerPid $!
    await status_is $! State S
    echo >&8
    wait $!
    assert "$(summary stops)" -gt 80000
    jq -e '.estimated_tracer_share < 0.1' out/summary.json || assert_has err "As root, --ebpf needs none"
}

test_duration_leaves_a_command_running() {
    mkfifo go
    for filter in --no-patch --no-seccomp; do
        rm -f finished
        trace $filter --duration 50ms -- sh -c 'read -r _ <go; echo >finished' 2>err
        assert_has err "stctrace report"
        echo >go
        await test -e finished
    done
}

test_bad_options_are_refused() {
    for time in 0 -1 5x '' ms 1e30 nan 0x10 ' 1'; do
        refuses 1 "--duration takes" stctrace --duration "$time" -p 1
    done
    refuses 1 "--tree goes with -p" stctrace --tree true
    refuses 1 "not --replay" stctrace --duration 1 --replay log
    refuses 1 "not --replay" stctrace --top --replay log
    refuses 1 "both need the terminal" stctrace --top --console true
}

test_a_flock_is_held_by_whoever_has_it_open_now() {
    sh -c 'exec 9>the.lock; flock 9; exec sleep 1000' &
    local holder=$!
    await grep -qx sleep "/proc/$holder/comm"
    flock -F the.lock true &
    await is_in_call $! 73
    trace --duration 10ms --record run.stc -p $! 2>err
    assert_has err "$! flock: flock $PWD/the.lock; the lock is held by $holder (sleep)"
    trace --replay run.stc 2>replayed
    assert_same <(grep 'held by' err) <(grep 'held by' replayed)
}

test_a_record_lock_is_held_by_the_one_whose_range_it_is() {
    need python3
    local script='import fcntl, signal, sys
file = open("db", "a")
fcntl.lockf(file, fcntl.LOCK_EX, 1, int(sys.argv[1]))
open("has" + sys.argv[1], "w")
signal.pause()' holders=()
    for byte in 1 2 3; do
        python3 -c "$script" $byte &
        holders+=($!)
        await test -e has$byte
    done
    python3 -c "$script" 2 &
    await is_in_call $! 72
    trace --duration 10ms -p $!
    assert "$(blocked $! call)" = fcntl
    assert "$(blocked $! other_side)" = "the lock is held by ${holders[1]} (python3)"
}

test_a_pipe_has_its_other_end_named() {
    mkfifo fifo
    sleep 1000 >fifo &
    local writer=$!
    cat fifo >/dev/null &
    local reader=$!
    # shellcheck disable=SC2216 # It is to read nothing.
    yes | sleep 1000 &
    local idle=$! full
    full=$(jobs -p %+)
    await is_in_call $reader 0
    await is_in_call "$full" 1
    await grep -qx sleep /proc/$idle/comm
    await grep -qx sleep /proc/$writer/comm
    trace --duration 10ms -p "$reader,$full"
    assert "$(blocked $reader subject)" = "$PWD/fifo"
    assert "$(blocked $reader other_side)" = "the writing end is open in $writer (sleep)"
    assert "$(blocked "$full" other_side)" = "the reading end is open in $idle (sleep)"
}

test_threads_wait_for_a_mutex_a_thread_and_a_socket() {
    mkfifo said
    "$TRACEES/stuck" >said &
    local pid=$! owner task
    read -r owner <said
    await is_in_call $pid 202
    await status_is $pid Threads 6
    for task in /proc/"$pid"/task/*; do
        await status_is "${task##*/}" State S
    done
    trace --duration 10ms -p $pid 2>err
    assert_has err "$pid stuck, 3 threads: futex; the mutex is held by thread $owner (stuck)" \
        "$pid stuck: futex; the end of thread $owner (stuck)" "recvfrom UNIX-STREAM:[" \
        "$pid/$owner stuck: clock_nanosleep"
    assert "$(blocked $pid tid | wc -l)" = 6
}

test_a_wait_counts_from_before_the_trace() {
    [[ -r /proc/self/sched ]] || skip "this kernel does not say when a thread last ran"
    sleep 1000 &
    await is_in_call $! 230
    sleep 1
    trace --duration 10ms -p $!
    assert "$(blocked $! blocked_ns)" -gt $(($(summary duration_ns) + 100000000))
}

test_a_second_look_still_names_the_call() {
    sleep 1000 &
    await is_in_call $! 230
    trace --duration 50ms -p $!
    await is_in_call $! 219
    [[ $(<"/proc/$!/wchan") == *nanosleep* ]] || skip "this kernel does not say where a thread sleeps"
    trace --duration 50ms -p $!
    assert "$(blocked $! call)" = clock_nanosleep
}

test_a_stopped_process_is_called_so() {
    sleep 1000 &
    kill -STOP $!
    await status_is $! State T
    trace --duration 50ms -p $! 2>err
    assert_has err "stopped by a signal"
}
