# Starts a server as $target, and waits until it is idle.
start_server() {
    mkfifo questions answers
    "$TRACEES/hazards" serve <questions >answers &
    target=$!
    exec 8>questions 7<answers
    read -ru 7
    await status_is "$target" State S
}

# Has it serve once.
ask() {
    echo >&8
    read -ru 7
    await status_is "$target" State S
}

finish() {
    exec 8>&-
    says_ok cat <&7
}

# A tracer that has seized a task does not sleep before it has also asked it to stop, and from
# then on it misses no call.
await_tracer_of() {
    await status_is "$1" TracerPid '[1-9][0-9]*'
    await status_is "$(status_of "$1" TracerPid)" State S
}

# take OPTION...: attaches to the server, as $tracer.
take() {
    "${TRACE[@]}" "$@" -p "$target" 8>&- &
    tracer=$!
    await_tracer_of "$target"
}

# let_go SIGNAL
let_go() {
    kill "-$1" "$tracer"
    wait "$tracer"
}

test_starts_from_the_offsets_that_the_process_has() {
    start_server
    ask
    take --tables
    ask
    let_go INT
    status_is "$target" TracerPid 0
    ask
    finish
    assert_has <(columns out/2fileref.csv op offset length) $'read,630,10\nread,640,20\n'
    assert "$(file_figure /served bytes_written)" = 5000
    assert "$(file_figure /hazards mapped_bytes)" -gt 0
}

describe_target() {
    grep -E '^(Sig[BIC]|Seccomp|NoNew)' "/proc/$target/status"
    cat "/proc/$target/maps"
    ls "/proc/$target/fd"
}

test_leaves_the_process_as_it_was() {
    start_server
    ask
    describe_target >before
    take
    ask
    let_go TERM
    assert_same before <(describe_target)
    finish
}

test_a_killed_tracer_does_no_harm() {
    start_server
    take
    ask
    kill -KILL "$tracer"
    await status_is "$target" TracerPid 0
    ask
    finish
}

test_reports_when_the_process_ends() {
    start_server
    take
    ask
    finish
    wait "$tracer"
    assert "$(file_figure /served bytes_read)" = 30
}

test_keeps_a_stopped_process_stopped() {
    start_server
    kill -STOP "$target"
    await status_is "$target" State T
    take
    let_go INT
    await status_is "$target" State T
}

test_takes_a_process_whose_leader_has_exited() {
    need_attach
    "$TRACEES/hazards" leader-exits-first go >said &
    target=$!
    await status_is "$target" State Z
    thread=$(find "/proc/$target/task" -mindepth 1 -maxdepth 1 ! -name "$target" -printf %f)
    "${TRACE[@]}" -p "$target" &
    await_tracer_of "$thread"
    touch go
    wait $!
    assert_lines said ok
    assert "$(file_figure /late bytes_written)" = 33
}

test_with_the_filter_takes_the_fast_path_and_stays_behind() {
    status_is self Seccomp 0 || skip "the target would have a filter already"
    start_server
    take --attach-filter 2>err
    ask
    ask
    let_go INT
    keeper=$(status_of "$target" TracerPid)
    ask
    ask
    ask
    finish
    await has_ended "$keeper"
    assert_has err "stays in the background"
    assert "$(file_figure /served bytes_written)" = 10000
    assert "$(summary stops)" -lt 2000
}

test_names_the_cause_of_a_refusal() {
    refuses 1 "no such process" trace -p 2147483647
    refuses 1 "process ids" trace -p 12x
    start_server
    take
    refuses 1 "tracing it already" stctrace --out second -p "$target"
    finish
    wait "$tracer"
    assert ! -e second
}
