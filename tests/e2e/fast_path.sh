setup() {
    [[ $HAS_FAST_PATH ]] || skip "this machine cannot have the fast path"
}

trace_case() {
    says_ok trace --tables "$TRACEES/hot_calls" "$@"
}

# assert_engaged LEAST_CALLS
assert_engaged() {
    assert "$(summary unstopped_calls)" -ge "$1"
}

assert_expected_bytes() {
    assert_same expected <(for file in /file{0..7}; do file_figure "$file" bytes_read; done)
}

# Everything but time: the accesses in order, the counts by call and the counts by file.
account_of_mixture() {
    rm -f alias mixed stream
    trace --tables "$@" mixture | says_ok cat
    columns out/2fileref.csv op fd offset length inode
    columns out/syscalls.csv name calls errors | sort
    columns out/files.csv id path type opens reads writes bytes_read bytes_written | grep -v pipe:
}

assert_same_as_unpatched() {
    account_of_mixture --no-patch "$1" >stopped
    assert "$(summary unstopped_calls)" = 0
    account_of_mixture "$1" >patched
    assert_same stopped patched
    assert_engaged 60000
}

test_counts_two_million_reads_to_the_byte() {
    says_ok trace "$TRACEES/hot_calls" many-reads
    assert "$(file_figure /data reads)" = 2000000
    assert "$(file_figure /data bytes_read)" = 16000000
    assert "$(summary stops)" -lt 20000
}

test_agrees_with_stopping() {
    assert_same_as_unpatched "$TRACEES/hot_calls"
}

test_agrees_with_stopping_in_a_static_program() {
    compile hot_calls static gcc -static -O2
    assert_same_as_unpatched ./static
}

test_agrees_with_stopping_under_musl() {
    compile hot_calls musl musl-gcc -O2 -idirafter /usr/include \
        -idirafter "/usr/include/$(gcc -print-multiarch)"
    assert_same_as_unpatched ./musl
}

test_works_in_go() {
    GOCACHE=$PWD/cache GOPATH=$PWD/go CGO_ENABLED=0 \
        go build -o readers "$SOURCE/tests/tracees/hot_goroutines.go"
    says_ok trace ./readers
    assert "$(file_figure /data bytes_read)" = 1600000
    assert_engaged 150000
}

test_binds_racing_descriptors_to_the_right_files() {
    trace_case racing-descriptors
    assert_expected_bytes
    assert_engaged 220000
}

test_loses_and_repeats_nothing_when_signals_interrupt_the_stub() {
    trace_case racing-descriptors with-signals
    assert_expected_bytes
    assert_engaged 100000

    trace_case copies-under-signals
    assert_engaged 10000
    assert_same <(seq 0 16 $((19999 * 16))) <(columns out/2fileref.csv op=read length=16 offset)
    assert_same <(seq 0 32 $((19999 * 32))) <(columns out/2fileref.csv op=write length=16 offset)
}

test_keeps_the_processors_flags() {
    trace_case flags-survive
    assert "$(cell out/syscalls.csv name=lseek calls)" = 200000
    assert_engaged 100000
}

test_counts_a_killed_programs_last_write() {
    trace_case killed-in-loop
    for file in file{0..7}; do
        assert "$(file_figure "/$file" bytes_written)" = "$(stat -c %s "$file")"
    done
    assert_engaged 70000
}

test_gives_children_lanes_of_their_own() {
    trace_case children
    assert "$(file_figure /data reads)" = 92000
    assert "$(file_figure /borrowed reads)" = 100
    columns out/2fileref.csv length=8 pid | sort | uniq -c | awk '{ print $1 }' | sort -n >reads
    assert_lines reads 100 10000 10000 10000 10000 52000
    assert_engaged 90000
}

test_stops_for_a_descriptor_that_no_traced_call_made() {
    trace_case descriptor-from-nowhere
    assert_has <(columns out/2fileref.csv op offset length) $'read,0,5\nread,5,4\nread,9,3\n'
    assert_engaged 5000
}

test_patches_afresh_after_dlclose() {
    for bias in 0 1; do
        gcc -shared -Wl,-z,noexecstack -xassembler - -o "library$bias.so" <<END
.globl own_pread
own_pread:
    xor %r10d, %r10d
    mov \$17, %eax
    syscall
    add \$$bias, %rax
    ret
END
    done
    trace_case libraries ./library0.so ./library1.so
    assert "$(file_figure /data reads)" = 20000
    assert_engaged 19000
}

test_adds_no_call_once_the_program_has_a_sandbox() {
    for _ in {1..5}; do
        trace_case sandbox-while-busy
    done
    assert_engaged 1000
}

test_stays_off_under_an_inherited_filter_that_would_kill_it() {
    says_ok "$TRACEES/hazards" run-under-filter "${TRACE[@]}" "$TRACEES/hot_calls" mapped-over-stub
    assert "$(summary unstopped_calls)" = 0
}

test_gives_way_when_the_program_maps_over_the_stub() {
    trace_case mapped-over-stub
    assert "$(file_figure /data reads)" = 4000
    assert_engaged 1000
}

test_follows_no_pointer_that_the_kernel_did_not() {
    trace_case bad-pointers
    assert "$(cell out/syscalls.csv name=statx errors)" = 2000
    assert "$(cell out/syscalls.csv name=splice calls)" = 2000
    assert_engaged 7000
}

test_says_so_if_the_program_overwrites_its_log() {
    trace_case overwritten-lane
    assert_has out/summary.json overwrote
}

test_goes_unnoticed_by_programs_that_could_notice() {
    for name in limited-afterwards single-stepped rewritten-text; do
        trace_case "$name"
        assert_engaged 1000
    done
    assert "$(summary stops)" -lt 1000 # A hot mprotect of other memory need not stop.
}

# A write that overlaps dup2 itself may go to either file; no other may.
test_follows_a_log_that_is_rotated_under_its_writer() {
    trace_case rotated-log
    for file in file{0..7}; do
        excess=$(($(file_figure "/$file" bytes_written) - $(stat -c %s "$file")))
        assert "${excess#-}" -le 4
    done
}

test_finds_room_when_all_below_a_library_is_taken() {
    trace_case crowded-addresses
    assert_engaged 1000
}

test_never_shortens_the_long_call_of_another_thread() {
    trace_case long-calls-beside-patching
}
