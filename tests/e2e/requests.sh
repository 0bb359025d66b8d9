# shellcheck shell=bash
# Requests to io_uring and AIO count as calls do: see tracees/requests.c.

need_ring() {
    "$TRACEES/requests" available "${1:-0}" >/dev/null 2>&1 || skip "this kernel has no such ring"
}

setup() {
    need_ring
}

run() {
    says_ok trace --tables "$@" 2>err
}

assert_each_block_read_once() {
    columns out/2fileref.csv "inode=$(file_figure /data id)" op offset length | sort -t, -nk2 >actual
    seq -f 'read,%.0f,512' 0 512 $((1023 * 512)) | assert_same - actual
    assert "$(file_figure /data async_reads)" = "${1:-1024}"
    assert_lacks err assumed "not counted"
}

reads_each_block() {
    for mode in -- --no-patch --no-seccomp; do
        run "$mode" "$TRACEES/requests" "$@"
        assert_each_block_read_once
    done
}

test_io_uring_in_batches_needs_no_stop() {
    reads_each_block batches
    run "$TRACEES/requests" batches
    assert "$(summary stops)" -lt 40
}

test_batches_too_large_for_the_stub() {
    reads_each_block large-batches
}

test_wide_entries() {
    need_ring $((3 << 10))
    reads_each_block batches $((3 << 10))
}

test_a_ring_in_the_programs_own_memory_with_no_array() {
    need_ring $((1 << 14 | 1 << 16))
    reads_each_block batches $((1 << 14 | 1 << 16))
}

test_registered_files_and_rings_outlive_their_descriptors() {
    reads_each_block registered
    assert "$(file_figure /other reads)" = 0
    assert "$(cell out/2fileref.csv "inode=$(file_figure /data id)" fd)" = -1
}

test_one_thread_submits_and_another_reaps() {
    reads_each_block two-threads
    assert "$(file_figure /data sequential)" = 1023
}

test_a_child_uses_its_parents_ring() {
    reads_each_block in-child
}

test_a_ring_from_before_the_trace() {
    need_attach
    mkfifo line
    for flags in 0 $((1 << 16)); do
        need_ring "$flags"
        rm -f ready
        "$TRACEES/requests" after-a-line "$flags" <>line >said &
        program=$!
        await test -e ready
        "${TRACE[@]}" --tables -p "$program" 2>err &
        await status_is "$program" TracerPid '[1-9][0-9]*'
        echo >line
        wait $!
        assert_each_block_read_once
    done
}

test_links_open_write_sync_and_close_one_slot() {
    for quiet in 0 1; do
        run "$TRACEES/requests" chains "$quiet"
        columns out/files.csv 'path~/first' opens async_writes bytes_written syncs created >got
        columns out/files.csv 'path~/second' opens async_writes bytes_written syncs created >>got
        assert_lines got 1,1,100,1,1 1,1,101,1,1
        assert "$(file_figure /data writes)" = 0
        assert_has out/missing_paths.csv absent/third
        assert_lacks err assumed
        rm first second
    done
}

test_a_descriptor_is_used_before_the_ring_is_entered_again() {
    run "$TRACEES/requests" opens-unawaited
    assert_each_block_read_once 0
    assert "$(file_figure /data opens)" = 2
}

test_says_what_was_lost_or_assumed() {
    run "$TRACEES/requests" overwritten
    assert_has out/summary.json "the results of 36 asynchronous requests were overwritten"
    run "$TRACEES/requests" namesakes
    assert_has out/summary.json "the results of 2 asynchronous requests are assumed"
    run "$TRACEES/requests" never-awaited
    assert_has out/summary.json "1 io_uring requests are assumed to have succeeded"
    assert "$(file_figure /data bytes_read)" = 512
    need_ring 2
    run "$TRACEES/requests" polled
    assert_has out/summary.json "1,024 io_uring requests are not counted" SQPOLL
}

test_aio_counts_only_what_the_kernel_took() {
    reads_each_block aio
    reads_each_block aio reaped-by-hand
    run "$TRACEES/requests" aio
    assert "$(summary stops)" -lt 40
}

test_reaches_every_output_from_a_recording() {
    says_ok stctrace --record run.stc "$TRACEES/requests" registered
    trace --tables --timeline times.json --ctf ctf --export-fio iolog --replay run.stc 2>err
    assert_each_block_read_once
    assert "$(matching iolog '/data read [0-9]+ 512$')" = 1024
    jq '[.traceEvents[] | select(.cat == "request" and .name == "pread64 data") | .ph] | length' times.json >count
    assert_lines count 2048
    need babeltrace2
    babeltrace2 ctf >events
    assert "$(matching events ' request: .*/data", .*result = 512.*like = "pread64"')" = 1024
}

# Never make this sample again: it stands for the files that users keep.
test_a_recording_of_version_2_opens_whole() {
    trace --replay "$SOURCE/tests/data/version-2.stc" 2>err
    columns out/files.csv path=/srv/data async_reads bytes_read map_bytes_read map_bytes_written map_exact >got
    columns out/files.csv peer=127.0.0.1:7001 bytes_written >>got
    assert_lines got "1024,524288,$((200 * 4096)),$((200 * 4096)),1" 50000
    assert "$(summary processes)" = 5
    assert_lacks err damaged newer
}

test_the_listing_shows_requests_and_results() {
    stctrace -o listing -e io_uring_enter "$TRACEES/requests" chains
    assert_has listing \
        '*** submitted {opcode=IORING_OP_OPENAT, path="first", user_data=0x1} ***' \
        '*** completed {opcode=IORING_OP_OPENAT, path="first", user_data=0x1, new_fixed_file=0} ***' \
        '{opcode=IORING_OP_WRITE, fixed_file=0, offset=0, length=101, user_data=0x2, result=101}' \
        'path="absent/third", user_data=0x1, error=ENOENT}'
    stctrace -o json --json "$TRACEES/requests" chains
    jq -sc 'map(select(.type == "completion").request.result | numbers) | add' json >sum
    assert_lines sum 201
}

test_a_log_says_that_it_cannot_show_them() {
    stctrace -f -o log "$TRACEES/requests" batches
    trace --replay log 2>err
    assert_has out/summary.json "set up io_uring"
    assert_lacks err "not understood"
    assert "$(summary unparsed_lines)" = 0
}

test_ebpf_sees_every_kind_of_ring() {
    need_ebpf
    for ring in batches "batches $((3 << 10))" "batches $((1 << 14 | 1 << 16))" registered two-threads in-child polled aio; do
        [[ $ring != *' '* ]] || "$TRACEES/requests" available "${ring#* }" >/dev/null 2>&1 || continue
        # shellcheck disable=SC2086 # It has several words.
        run --ebpf "$TRACEES/requests" $ring
        assert_each_block_read_once
    done
    run --ebpf "$TRACEES/requests" aio reaped-by-hand
    assert_has out/summary.json "AIO requests are not known"
}

test_ebpf_follows_links_that_open_into_a_slot() {
    need_ebpf
    for quiet in 0 1; do
        run --ebpf "$TRACEES/requests" chains "$quiet"
        columns out/files.csv 'path~/first' async_writes bytes_written syncs >got
        columns out/files.csv 'path~/second' async_writes bytes_written syncs >>got
        assert_lines got 1,100,1 1,101,1
        rm first second
    done
}

test_writes_without_completions_go_to_their_own_files() {
    run "$TRACEES/requests" quiet-writes
    assert "$(file_figure /opened bytes_written),$(file_figure /data bytes_written)" = 100,50
    assert "$(file_figure /spared bytes_written)" = 0
}

test_ebpf_gives_a_write_without_a_completion_to_no_other_file() {
    need_ebpf
    run --ebpf -o listing -e io_uring_enter "$TRACEES/requests" quiet-writes
    assert "$(file_figure /opened bytes_written),$(file_figure /spared bytes_written)" = 100,0
    assert_has err '50 B went through descriptors that the trace does not name'
    assert_has listing 'length=7, user_data=0, error=ECANCELED' new_fixed_file=2
    assert_lines <(grep -o 'fixed_file=[0-9]*' listing | sort -u) fixed_file=0 fixed_file=2
}
