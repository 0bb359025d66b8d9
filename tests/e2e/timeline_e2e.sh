# Stacks, samples, the timeline and CTF, as a user gets them from each source.

test_a_recording_gives_the_same_timeline_and_ctf() {
    copy='dd if=data of=copy bs=1000 count=700 status=none'
    head -c 1M /dev/zero >data
    stctrace --record run --timeline live.json.gz --ctf live -- sh -c "$copy; true"
    stctrace --replay run --timeline again.json --ctf again
    gzip -dc live.json.gz | cmp - again.json
    diff -r live again
    assert "$(matching again.json '"name":"read data"')" = 700
    assert "$(matching again.json '"name":"write copy".*"offset":699000,')" = 1
    assert "$(matching again.json '"ph":"f".*"name":"exec"')" = 2
    assert_has again.json "\"args\":{\"name\":\"$copy\"}" 'sampled RSS'
    if command -v babeltrace2; then
        assert "$(matching <(babeltrace2 live) ' read: .*/data"')" = 700
    fi
}

test_a_thread_has_the_name_that_it_gave_itself() {
    stctrace --timeline t.json -- "$TRACEES/call_chain"
    assert_has t.json '"thread_name","args":{"name":"worker"}'
}

# Never make this sample again: version 1 told of a thread's name in another kind of event.
test_threads_of_a_version_1_recording_have_their_names() {
    stctrace --replay "$SOURCE/tests/data/version-1-threads.stc" --timeline t.json
    jq -r '.traceEvents[] | select(.name == "thread_name") | "\(.pid) \(.tid) \(.args.name)"' t.json |
        sort >names
    assert_lines names '5 5 store' '5 6 loader' '5 7 flusher'
}

test_a_log_with_no_times_says_so() {
    cat >log <<'END'
openat(AT_FDCWD, "/d/a", O_RDONLY) = 3
read(3, ""..., 10) = 10
read(3, ""..., 10) = 4
END
    stctrace --replay log --timeline t.json --ctf trace
    assert_has t.json '"ts":2,"dur":0,"name":"read a"' '"offset":10,"length":10,"result":4}' \
        'the trace has no times'
    assert_has trace/metadata 'The trace has no times'
}

test_a_block_trace_has_a_slice_for_each_reference() {
    printf '%s\n' 7 8 7 >blocks
    stctrace --replay blocks --format blocks --timeline t.json
    assert "$(occurrences t.json '"name":"block","args":{"number":7}')" = 2
}

test_outputs_that_cannot_be_made_fail_before_the_program_starts() {
    touch plain
    refuses 1 'cannot create' stctrace --timeline no/t.json -- touch ran
    refuses 1 'cannot create' stctrace --ctf no/trace -- touch ran
    refuses 1 'cannot create' stctrace --ctf plain -- touch ran
    assert ! -e ran
}

test_a_full_disk_is_an_error() {
    exits 1 stctrace --timeline /dev/full -- true 2>err
    assert_has err 'No space left on device'
}

test_stacks_survive_a_recording() {
    stctrace --stacks --record run --out live -- "$TRACEES/call_chain"
    stctrace --stacks --replay run --out again
    assert_has live/stacks.folded 'main;recurse;recurse;recurse;say;say_inline;'
    cmp live/stacks.folded again/stacks.folded
    assert_has again/report.html on_signal

    stctrace --stacks --record alone -- "$TRACEES/call_chain"
    stctrace --replay alone --out kept
    assert_has kept/stacks.folded 'recurse;say;'

    stctrace --record none true
    stctrace --stacks --replay none 2>err
    assert_has err 'found no stacks'
}
