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
    assert "$(summary stops)" -lt 2000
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

test_stays_on_under_a_filter_that_would_kill_a_call_of_its_own() {
    says_ok trace "$TRACEES/unharmed" filtered 303 "$TRACEES/hot_calls" mixture # name_to_handle_at
    assert "$(summary stops)" -lt 200
    rm alias
    # ASan itself calls gettid, to look for leaks and in the threads that draw figures of files.
    ASAN_OPTIONS=detect_leaks=0 says_ok "$TRACEES/unharmed" filtered 186 \
        "$STCTRACE" --out out --exclude '*' -- "$TRACEES/hot_calls" mixture # gettid
    assert "$(summary stops)" -lt 200
}

test_stays_off_under_an_inherited_filter_that_would_kill_its_setting_up() {
    says_ok "$TRACEES/unharmed" filtered 319 "${TRACE[@]}" "$TRACEES/hot_calls" mixture # memfd_create
    assert "$(summary unstopped_calls)" = 0
}

test_stays_on_in_other_namespaces() {
    unshare -ripfm --mount-proc true 2>/dev/null || skip "this needs namespaces"
    says_ok trace unshare -ripfm --mount-proc "$TRACEES/hot_calls" mixture
    assert "$(file_figure /mixed opens)" = 6001
    assert "$(summary stops)" -lt 200
}

test_stops_a_short_process_only_for_its_birth_its_program_and_its_end() {
    echo text >file
    # shellcheck disable=SC2016 # It is for the traced shell.
    trace bash -c 'for i in {1..100}; do cat file; (read -r _ <file); done' >/dev/null
    assert "$(file_figure /file opens)" = 200
    assert "$(summary stops)" -le 2400
}

# Links lead into the tree, so the names that the calls give are not the files' own.
account_of_tree() {
    rm -rf tree copy moved
    mkdir -p tree/{a,b}/{1..40}
    tee tree/{a,b}/{1..40}/{x,y} <<<text >/dev/null
    ln -s a/1 tree/link
    trace "$@" sh -ec 'cp -r tree copy; grep -rq absent copy || find copy -name absent
        cat tree/link/x | cat >tree/link/z; mv tree/link/z tree/link/../2/z; ln tree/a/2/z tree/link/w
        truncate -s 2 tree/link/y; rm tree/link/x; mv copy moved; cd moved/link; cat x >../new
        rm -r ../../b' >/dev/null
    columns out/files.csv path type fate opens reads writes bytes_read bytes_written |
        grep -v -e pipe: -e ^/proc | sort
}

test_takes_the_calls_that_walk_and_change_a_tree() {
    account_of_tree --no-patch >stopped
    account_of_tree >patched
    assert_same stopped patched
    assert_has patched "$PWD/tree/a/2/z," "$PWD/moved/a/new," "$PWD/moved/b/7/x,"
    assert "$(summary stopped_calls)" -lt 80
    assert "$(summary unstopped_calls)" -gt 3000
}

test_counts_each_stack_exactly() {
    for flags in -O2 '-O0 -fno-omit-frame-pointer' '-O2 -static'; do
        # shellcheck disable=SC2086 # They are several words.
        compile hot_calls program gcc $flags
        says_ok trace --stacks --no-patch ./program branching-stacks
        grep ';main' out/stacks-calls.folded | sort >stopped
        says_ok trace --stacks ./program branching-stacks
        assert_same stopped <(grep ';main' out/stacks-calls.folded | sort)
        assert "$(matching stopped descend)" -ge 16
        assert "$(summary stops)" -lt 600
    done
}

test_lists_data_as_stopping_does() {
    for way in --no-patch --seccomp-bpf; do
        rm -f alias mixed stream
        says_ok setarch -R stctrace "$way" -f -y -s 9 --trace=%file,%desc -o "log$way" --out out \
            "$TRACEES/hot_calls" mixture
        sed -E '1,/"mixed"/d; s/^[0-9]+ +//' "log$way" >"lines$way"
    done
    assert_same lines--no-patch lines--seccomp-bpf
    assert_has lines--seccomp-bpf '"line\n", 5) = 5'
    assert_engaged 48000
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
        assert "${excess#-}" -le $((2 * $(<overlapping))) # It is rotated in, and then out.
    done
}

test_finds_room_when_all_below_a_library_is_taken() {
    trace_case crowded-addresses
    assert_engaged 1000
}

test_never_shortens_the_long_call_of_another_thread() {
    trace_case long-calls-beside-patching
    assert_engaged 6000
}
