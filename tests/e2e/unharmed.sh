# shellcheck shell=bash
# The traced program keeps its memory, its allowances and its life.

passes() {
    says_ok trace "$TRACEES/unharmed" "$@"
}

need_namespaces() {
    unshare -rm true 2>/dev/null || skip "this needs user and mount namespaces"
}



test_keeps_its_low_addresses() {
    passes low-addresses
    passes low-addresses insists
    assert "$(file_figure /dev/zero reads)" = 200
}

test_keeps_its_allowances_of_memory() {
    passes limit-by-own-id data
    passes limit-by-own-id address-space
    passes limit-from-parent
    passes locked-memory
    for _ in {1..10}; do
        passes limit-beside-threads
    done
}

test_keeps_its_allowances_under_a_filter_and_in_a_pid_namespace() {
    passes limit-under-filter
    need_namespaces
    says_ok trace unshare -rpf --mount-proc "$TRACEES/unharmed" limit-from-parent
}

test_finds_libc_unchanged_once_it_has_made_it_writable() {
    passes hooks-libc
}

test_keeps_data_that_looks_like_code() {
    passes code-after-fill
    compile unharmed mixed cc -O2 -static -Wl,-z,noseparate-code
    says_ok trace ./mixed code-as-data
}

test_may_put_a_copy_of_its_code_in_the_place_of_it() {
    compile unharmed static cc -O2 -static
    says_ok trace ./static moves-its-code
}

test_sees_its_own_address_in_a_filtered_call() {
    passes filtered-at-padded-site
    passes filtered-at-padded-site by-address
}

test_has_no_page_read_that_lies_past_a_name() {
    passes name-before-absent-page
    says_ok trace --no-patch "$TRACEES/unharmed" name-before-absent-page
}

test_gets_no_stub_under_a_limit_that_it_inherits() {
    trace sh -c 'ulimit -v 4000000; exec cat /proc/self/maps' >maps
    assert_has maps libc
    assert_lacks maps memfd:
}

test_uses_no_system_v_memory() {
    need_namespaces
    unshare -ri "${TRACE[@]}" cat /proc/sysvipc/shm >segments
    assert "$(lines segments)" = 1
}

test_may_lose_a_name_during_the_call_that_uses_it() {
    passes name-truncated
    assert "$(file_figure /self opens)" = 300
    passes name-unmapped
    assert "$(file_figure /fifo opens)" = 2
}

test_may_fork_and_block_signals_while_patches_come_and_go() {
    passes forks-while-unpatching
}

test_may_be_stopped_while_the_stub_sets_itself_up() {
    passes stopped-at-start
}

test_may_forbid_any_call_that_the_stub_adds() {
    echo text >file
    ln -s . here
    for call in name_to_handle_at statx readlink getcwd process_vm_readv gettid memfd_create madvise; do
        trace "$TRACEES/unharmed" filtered "$(call_number "$call")" \
            sh -c 'cd here; cat file >copy; rm copy'
        assert "$(file_figure "$PWD/file" bytes_read)" = 5
        assert "$(file_figure "$PWD/copy" bytes_written)" = 5
    done
}

test_may_forbid_calls_from_the_stubs_address() {
    passes filtered-by-address
    assert "$(file_figure /dev/zero reads)" = 200
}

test_may_become_a_user_that_the_tracer_cannot_see() {
    ((EUID == 0)) || skip "this needs root"
    need setpriv
    says_ok setpriv --bounding-set -sys_ptrace "${TRACE[@]}" "$TRACEES/unharmed" changes-user
}

test_finishes_when_the_tracer_is_short_of_memory() {
    [[ $STCTRACE_BUILD != */sanitize ]] || skip "a sanitizer cannot run under a limit"
    exits 1 prlimit --data=20000000 "${TRACE[@]}" "$TRACEES/unharmed" many-files >said 2>err
    assert_lines said ok
    assert_has err "ran short of memory"
    assert_has out/summary.json "later calls are missing"
    assert "$(file_figure /file0 bytes_written)" = 1
}

test_may_lift_a_limit_on_address_space_that_the_tracer_keeps() {
    [[ $STCTRACE_BUILD != */sanitize ]] || skip "a sanitizer cannot run under a limit"
    [[ $(ulimit -Hv) == unlimited ]] || skip "this needs an address space with no hard limit"
    # Each timeout is one more program alive, which would have an arena.
    says_ok prlimit --as=$((1 << 30)): "${TRACE[@]}" prlimit --as=unlimited: \
        timeout 1h timeout 1h "$TRACEES/unharmed" many-processes
    assert "$(file_figure /dev/zero reads)" = 40000
}

test_may_have_more_processes_than_the_tracer_has_descriptors() {
    says_ok prlimit --nofile=40 "${TRACE[@]}" "$TRACEES/unharmed" many-processes
    assert "$(file_figure /dev/zero reads)" = 40000
    says_ok prlimit --nofile=40 "${TRACE[@]}" --probe c:close "$TRACEES/unharmed" many-processes
}

test_may_serve_its_own_files() {
    need squashfuse mksquashfs
    [[ $EUID == 0 && -w /dev/fuse ]] || skip "this needs root, and FUSE"
    mkdir image mount
    printf '/dev/null\0' >image/name
    cp "$TRACEES/unharmed" image
    mksquashfs image packed -quiet -no-progress
    for options in --stacks --no-patch; do
        says_ok unshare -m "${TRACE[@]}" "$options" \
            sh -c 'squashfuse packed mount && mount/unharmed name-not-yet-read mount/name; umount mount'
    done
}

test_may_unmount_what_its_stacks_came_from() {
    need_namespaces
    mkdir mount
    # shellcheck disable=SC2016 # It is for the inner shell.
    unshare -rm sh -ec 'mount -t tmpfs none mount; cp /bin/cat mount; truncate -s 20M mount/cat
                        "$@" --stacks sh -ec "mount/cat /dev/null; umount mount"' - "${TRACE[@]}"
    assert_has out/stacks-calls.folded cat
}

test_never_starts_if_two_outputs_have_one_name() {
    mkdir folder
    ln -s folder alias
    ln -s folder/file dangling
    refuses 1 "two outputs" stctrace --record file --timeline ./file touch ran
    refuses 1 "two outputs" stctrace -o alias/file --export-fio folder/file touch ran
    refuses 1 "two outputs" stctrace --export-refs dangling --record folder/file touch ran
    refuses 1 "two outputs" stctrace --out new --record new touch ran
    refuses 1 "two outputs" stctrace --out folder -o alias/files.csv touch ran
    refuses 1 "two outputs" stctrace --ctf folder --timeline folder/events touch ran
    assert_lines <(find . -name ran -o -name new -o -path './folder/*')
    stctrace -o /dev/null --record /dev/null --out folder --timeline folder/times.json touch ran
    assert -e ran
}

test_is_followed_through_many_renames_of_a_large_folder() {
    mkdir a
    trace python3 -c 'import os
for i in range(2000): open(f"a/{i}", "w").close()
kept = open("a/7", "w", buffering=1)
for i in range(401): os.rename("ab"[i % 2], "ba"[i % 2])
kept.write("x\n")
open("b/8", "w").write("yyy")'
    assert "$(file_figure "$PWD/b/7" bytes_written)" = 2
    assert_lines <(columns out/files.csv "path=$PWD/b/8" opens bytes_written) 2,3
    assert "$(matching out/files.csv "$PWD/a/")" = 0
}

test_has_shared_offsets_found_among_many_inherited_descriptors() {
    head -c 1000 /dev/zero >file
    python3 -c 'import os, sys
for _ in range(300): os.set_inheritable(os.open("file", os.O_RDONLY), True)
for fd in range(100, 200): os.dup2(fd, fd + 400)
os.execvp(sys.argv[1], sys.argv[1:])' "${TRACE[@]}" --tables python3 -c 'import os
for fd in *range(100, 300), *range(500, 600), *range(100, 200): os.read(fd, 10)'
    columns out/2fileref.csv "inode=$(file_figure /file id)" offset | uniq -c | awk '{ print $1, $2 }' >got
    assert_lines got '200 0' '100 10' '100 20'
}
