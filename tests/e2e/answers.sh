# The first screen, and the tables behind it.

# The loader's searches would count among the failures.
setup() {
    unset LD_LIBRARY_PATH
}

# replay AWK-STATEMENTS: of the log that they print. The summary is left in `err`.
replay() {
    awk 'function miss(path) { print pid, "openat(AT_FDCWD, \"" path "\", O_RDONLY) = -1 ENOENT (No)" }
        function use(path, bytes, time) {
            print pid, "openat(AT_FDCWD, \"" path "\", O_RDONLY) = 3"
            print pid, "read(3, \"\", " bytes + 0 ") = " bytes + 0, time ? "<" time ">" : ""
            print pid, "close(3) = 0"
        }
        BEGIN { pid = 1; '"$1"' }' >log
    trace --replay log 2>err
}

need_storage() {
    [[ $(stat -fc %T .) != @(tmpfs|ramfs|fuse*|v9fs) && -r /proc/self/io ]] ||
        skip "this needs a folder on a disk, and the kernel's accounting of I/O"
}

test_cpu_time_is_read_for_every_process() {
    [[ -r /proc/self/schedstat ]] || skip "this kernel has no schedstat"
    trace -- bash -c 'for i in {1..100}; do /bin/true; done; times >spent' 2>err
    assert "$(columns out/processes.csv cpu_ns | grep -c '^[1-9]')" = 101
    # The kernel's own sum, in milliseconds, also has each process's last moments.
    theirs=$(tr -c '0-9.\n' ' ' <spent | awk '{ sum += $2 + $4 } END { printf "%d", sum * 1000 }')
    assert $(($(summary cpu_ns) / 1000000)) -le $((theirs + 20))
    assert $(($(summary cpu_ns) / 1000000)) -ge $((theirs / 3))
    assert "$(summary estimated_tracer_ns)" -lt "$(summary duration_ns)"
}

test_a_cold_read_differs_from_a_warm_one() {
    need_storage
    dd if=/dev/urandom of=data bs=1M count=4 conv=fsync
    trace -- dd if=data of=/dev/null bs=1M iflag=direct 2>err
    assert "$(summary storage_bytes_read)" -ge $((4 << 20))
    assert_has err 'MiB came from storage'
    cksum data
    trace -- dd if=data of=/dev/null bs=1M
    assert "$(summary storage_bytes_read)" -lt $((4 << 20))
}

test_an_attach_counts_only_its_own_window() {
    need_attach
    need_storage
    mkfifo go
    bash -c 'printf "%08000000d" 0 >before; : >ready; read -r <go; printf "%01000000d" 0 >after' &
    writer=$!
    await test -e ready
    "${TRACE[@]}" -p "$writer" &
    await status_is "$writer" TracerPid '[1-9][0-9]*'
    # The tracer reads where the counters stand before it first resumes the task.
    await status_is "$(status_of "$writer" TracerPid)" State S
    await status_is "$writer" State S
    echo >go
    wait
    assert "$(summary storage_bytes_written)" -ge 1000000
    assert "$(summary storage_bytes_written)" -lt 8000000
}

test_a_folder_stands_for_its_small_files() {
    replay 'for (i = 0; i < 5; i++) use("/lib/" i ".pyc", 100000)
        for (i = 0; i < 2000; i++) use("/set/class" i % 20 "/" i ".jpg", 20000)
        use("/set/index", 9000000)'
    assert_has err $'folder     /set/ (2,000 other files)\n' /set/index
    assert_lacks err .jpg
    assert "$(jq -r '.top_places[0].path' out/summary.json)" = /set
}

test_a_slow_file_is_ranked_beside_the_large() {
    replay 'for (i = 0; i < 6; i++) use("/d/large" i, 1000000, "0.000100"); use("/d/slow", 1, "2.000000")'
    assert_has err /d/slow
    assert "$(jq -r '.top_files_by_time[0].path' out/summary.json)" = /d/slow
}

test_process_names_keep_what_differs() {
    replay 'for (pid = 1; pid <= 3; pid++) {
        printf "%d execve(\"/usr/lib/cc1\", [\"/usr/lib/cc1\"", pid
        for (i = 0; i < 20; i++) printf ", \"-Wsomething-%d\"", i
        print ", \"/src/part" pid "/main.c\", \"-o\", \"/tmp/a/long/way/down/out.s\"], NULL) = 0"
        use("/h", 1)
    }'
    assert_has err part1/main.c part2/main.c part3/main.c
    assert_lines <(columns out/processes.csv name | awk 'length > 48')
}

test_process_names_keep_no_half_of_a_quote_or_a_bracket() {
    cat >log <<'END'
1 execve("/bin/sh", ["sh", "-c", "upload '/a/long/way/down/to/the/place/of/the/shop.git'"], NULL) = 0
1 fork() = 2
2 execve("/bin/rustc", ["rustc", "--check-cfg", "cfg(feature, values())", "--edition=2021", "--emit=link"], NULL) = 0
END
    trace --replay log
    assert_lines <(columns out/processes.csv name) 'sh shop.git ...' 'rustc --check-cfg --edition=2021 --emit=link ...'
}

test_each_process_has_its_own_counts_of_a_file() {
    replay 'print "1 fork() = 2"
        for (i = 0; i < 400; i++) { pid = 1 + i % 2; use("/d/shared", 4096 * pid) }'
    assert_lines <(columns out/process_files.csv process_id opens bytes_read) \
        1,200,819200 2,200,1638400
    assert "$(file_figure /shared reopens)" = 398
    assert "$(cell out/findings.csv kind=open-close-churn file_id)" = "$(file_figure /shared id)"
}

test_counts_by_process_stay_whole_past_their_limit() {
    awk 'BEGIN {
        for (pid = 2; pid <= 540; pid++) print "1 fork() = " pid
        for (pid = 1; pid <= 540; pid++)
            for (i = 0; i < 500; i++) print pid, "pread64(" i + 3 "</" i ">, \"\", 1, 0) = 1"
    }' | trace --replay - 2>err
    # The heading, each file's first user, the later ones up to the limit, and a row for the rest.
    assert "$(lines out/process_files.csv)" = $((1 + 500 + 262144 + 500))
    assert "$(columns out/process_files.csv reads | awk '{ sum += $1 } END { print sum }')" = 270000
    assert_has err 'share a row of process_files.csv'
}

test_the_only_user_of_a_file_is_named_however_many_files_there_are() {
    awk 'BEGIN { for (i = 0; i < 270000; i++) print "7 pread64(3</" i ">, \"\", 1, 0) = 1" }' |
        trace --replay - 2>err
    assert "$(columns out/process_files.csv process_id | grep -cx 1)" = 270000
    assert_lacks err 'share a row'
}

test_a_failure_is_explained_from_the_process_that_failed() {
    exits 3 trace -- sh -c 'cat optional; ls . >/dev/null; cat . || exit 3' 2>err
    assert_has err 'exited with status 3, after process' '(cat .) exited with status 1' \
        "$PWD: Is a directory (EISDIR)"
    assert_lacks <(sed -n '/^stctrace report/,$p' err | tail -n +2) optional: locale: Cache:
    assert_has <(columns out/failures.csv path~/optional call error count) openat,ENOENT,1
    assert "$(columns out/failures.csv count | awk '{ sum += $1 } END { print sum }')" = \
        "$(summary errors)"
}

test_calls_that_move_no_data_explain_a_failure_too() {
    mkdir -p full/inner
    : >plain
    exits 1 trace -- mkdir plain/below 2>err
    assert_has err "mkdir $PWD/plain/below: Not a directory (ENOTDIR)"
    exits 1 trace -- mkdir -p full/inner plain/below 2>err
    assert_lacks err "full: File exists"
    exits 1 trace -- mkdir full 2>err
    assert_has err "mkdir $PWD/full: File exists (EEXIST)"
    exits 1 trace -- rmdir full 2>err
    assert_has err "rmdir $PWD/full: Directory not empty (ENOTEMPTY)"
    exits 1 trace -- ln -s elsewhere absent/link 2>err
    assert_has <(columns out/failures.csv call=symlinkat path error) "$PWD/absent/link,ENOENT"
    exits 1 trace -- chmod 0 /proc/self/status 2>err
    assert_has err 'fchmodat /proc/self/status: Operation not permitted (EPERM)'
}

test_times_that_are_left_alone_need_no_path() {
    cc -xc -o omit - <<'END'
#include <sys/stat.h>
int main(void)
{
    struct timespec times[] = {{0, UTIME_OMIT}, {0, UTIME_OMIT}};
    return utimensat(-100, (const char *)8, times, 0);
}
END
    trace -- ./omit 2>err
    assert "$(cell out/syscalls.csv name=utimensat calls)" = 1
}

test_a_missing_library_is_named_once() {
    echo 'void f(void) {}' | cc -shared -xc -o libgone.so -
    echo 'void f(void); int main(void) { f(); }' | cc -xc -o needy - -L. -lgone
    rm libgone.so
    exits 127 trace -- ./needy 2>err
    assert_has err 'libgone.so: not found (ENOENT) in /'
    assert "$(jq '.last_failures | length' out/summary.json)" = 1
}

test_folders_that_end_in_a_slash_keep_their_names() {
    exits 2 trace -- ls one/ other/ 2>err
    assert_has err "$PWD/one/: No such file" "$PWD/other/: No such file"
    assert_lacks err 'not found'
}

# As glibc 2.41 does it.
test_the_loader_may_check_a_folder_with_a_slash() {
    replay 'for (i = 0; i < 200; i++) {
        for (j = 0; j < 2; j++) {
            miss("/no/" j "/libc.so.6")
            print pid, "newfstatat(AT_FDCWD, \"/no/" j "/\", 0x7ffe25f44f50, 0) = -1 ENOENT (No)"
        }
        use("/lib/libc.so.6", 1)
    }'
    assert_has out/findings.csv '/no/0, /no/1: take them out of LD_LIBRARY_PATH'
}

test_a_missing_header_is_named_and_not_the_compilers_other_misses() {
    printf '#include <%s>\n' stdio.h absent.h >part.c
    exits 1 trace -- gcc -c part.c 2>err
    assert_has err '(cc1 part.c ' 'absent.h: not found (ENOENT) in /'
    assert "$(jq '.last_failures | length' out/summary.json)" = 1
}

test_a_search_that_succeeded_explains_nothing() {
    replay 'miss("/a/conf"); use("/b/conf", 1); print "1 +++ exited with 1 +++"'
    assert_has err 'No failed call on a file explains it'
    replay 'miss("/a/conf"); print "1 +++ exited with 0 +++"'
    assert_lacks err 'The command'
}

test_a_search_list_is_named_with_what_to_drop() {
    replay 'for (i = 0; i < 100; i++) {
        name = (i % 2 ? "sys/" : "") "h" i ".h"
        miss("/old/include/" name); miss("/gone/" name); use("/usr/include/" name, 1)
    }'
    assert "$(cell out/findings.csv rank=1 subject)" = '/old/include, /gone, /usr/include'
    assert_has err 'Nothing was found in /old/include, /gone: take them out of the -I options.'
}

test_the_loaders_own_subdirectories_are_not_the_list() {
    LD_LIBRARY_PATH=/no/one:/no/other trace -- sh -c 'for i in $(seq 40); do /bin/true; done'
    assert_has out/findings.csv '/no/one, /no/other: take them out of LD_LIBRARY_PATH'
    assert_lacks <(columns out/findings.csv subject) hwcaps x86_64/
}

test_scans_and_walks_are_no_search_lists() {
    replay 'for (round = 0; round < 5; round++) {
        for (i = 0; i < 200; i++) { use("/proc/" i "/stat", 1); miss("/proc/" i "/extra") }
        for (i = 0; i < 200; i++) miss("/fonts/" i "/.uuid")
        for (i = 0; i < 200; i++) { miss("/tree/" i "/.ignore"); miss("/tree/" i "/.attributes") }
        for (i = 0; i < 50; i++) { miss("/a/b/c/rc" i); miss("/a/b/rc" i); miss("/a/rc" i) }
    }'
    assert_lines <(columns out/findings.csv kind)
}

test_starting_writeback_is_no_sync() {
    replay 'for (i = 0; i < 50; i++) {
        print "write(3</d/t>, \"\", 10) = 10"
        print "sync_file_range(3</d/t>, 0, 0, SYNC_FILE_RANGE_WRITE) = 0"
    }'
    assert "$(summary syncs)" = 0
}
