# The loader's searches would count among the failed lookups.
setup() {
    unset LD_LIBRARY_PATH
}

# assert_findings [KIND...]
assert_findings() {
    assert_lines <(columns out/findings.csv kind) "$@"
}

# check_habit KIND EVIDENCE
check_habit() {
    trace -- "$TRACEES/habits" "$1" bad
    assert_has out/findings.csv "$2"
    assert_findings "$1"
    trace -- "$TRACEES/habits" "$1" good
    assert_findings
}

test_tiny_reads() {
    check_habit tiny-reads '2,049 reads moved 32 KiB'
}

test_tiny_writes() {
    check_habit tiny-writes '2,000 writes moved 18.4 KiB'
}

test_rereading() {
    check_habit re-reading '3.91 MiB was read from 40 KiB of the file, 100 times over'
}

test_seek_pairs() {
    check_habit seek-then-read '1,000 of 1,000 reads and writes'
}

test_syncs() {
    check_habit sync-every-write '30 syncs for 30 writes'
}

test_synchronous_writes_are_syncs() {
    trace -- dd if=/dev/zero of=data bs=4k count=25 oflag=dsync
    assert_findings sync-every-write
}

test_searching() {
    check_habit search-path-storm '320 lookups failed in 40 searches by habits for headers'
}

test_reopening() {
    check_habit open-close-churn 'opened 301 times by 1 process'
}

test_leaking() {
    check_habit descriptor-leak '300 of the 30'
}

test_a_log_with_no_durations_gives_them_too() {
    strace -o log "$TRACEES/habits" re-reading bad
    trace --replay log
    assert_findings re-reading
}

test_each_process_may_read_a_file_once() {
    head -c 1M /dev/zero >data
    trace -- bash -c 'for i in {1..30}; do cksum <data; done'
    assert "$(file_figure /data bytes_read)" = $((30 << 20))
    assert_findings
}

test_sqlite_with_a_small_cache_reads_its_database_again() {
    sqlite3 db 'create table t(k integer primary key, v);
        with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000)
        insert into t select i, zeroblob(200) from n'
    trace -- sqlite3 db 'pragma cache_size = 50;
        select sum(length(b.v)) from t a, t b where b.k = a.k * 7919 % 20000'
    assert "$(cell out/findings.csv rank=1 kind)" = re-reading
    assert_has <(cell out/findings.csv rank=1 subject) /db
}

test_dd_by_the_byte_makes_tiny_requests() {
    trace -- dd if=/dev/zero of=/dev/null bs=1 count=3000
    assert_has <(columns out/findings.csv kind) tiny-reads tiny-writes
}

test_a_compiler_searches_for_headers() {
    CCACHE_DISABLE=1 trace -- gcc -D_GNU_SOURCE -fsyntax-only "$SOURCE/tests/tracees/random_io.c"
    assert "$(cell out/findings.csv rank=1 kind)" = search-path-storm
    assert_has <(cell out/findings.csv rank=1 evidence) 'by cc1 for headers'
    assert "$(cell out/missing_names.csv name~stdio.h paths)" -ge 2
}
