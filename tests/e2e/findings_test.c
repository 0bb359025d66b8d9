#include "tests/support/shell.h"

TestSuite(findings, .init = enter_scratch, .fini = leave_scratch);

#define REPORT "env -u LD_LIBRARY_PATH LC_ALL=C $STCTRACE --policies lru --out out"

static const char *kinds(void)
{
    return must_run("tail -n +2 out/findings.csv | cut -d, -f2 | paste -sd ' ' | tr -d '\\n'").out;
}

static void check_habit(const char *kind, const char *evidence)
{
    assert_contains(must_run(REPORT " -- $TRACEES/habits %s bad", kind).err, evidence);
    cr_assert_str_eq(kinds(), kind);
    must_run(REPORT " -- $TRACEES/habits %s good", kind);
    cr_assert_str_eq(kinds(), "");
}

Test(findings, tiny_reads)
{
    check_habit("tiny-reads", "2,049 reads moved 32 KiB");
}

Test(findings, tiny_writes)
{
    check_habit("tiny-writes", "2,000 writes moved 18.4 KiB");
}

Test(findings, rereading)
{
    check_habit("re-reading", "3.91 MiB was read from 40 KiB of the file, 100 times over");
}

Test(findings, seek_pairs)
{
    check_habit("seek-then-read", "1,000 of 1,000 reads and writes");
}

Test(findings, syncs)
{
    check_habit("sync-every-write", "30 syncs for 30 writes");
}

Test(findings, synchronous_writes_are_syncs)
{
    must_run(REPORT " -- dd if=/dev/zero of=data bs=4k count=25 oflag=dsync");
    cr_assert_str_eq(kinds(), "sync-every-write");
}

Test(findings, searching)
{
    check_habit("search-path-storm", "part0.h\n   missed 8 times in 8 places");
}

Test(findings, reopening)
{
    check_habit("open-close-churn", "opened 301 times by 1 process");
}

Test(findings, leaking)
{
    check_habit("descriptor-leak", "300 of the 30");
}

Test(findings, a_log_with_no_durations_gives_them_too)
{
    must_run("strace -o log $TRACEES/habits re-reading bad && " REPORT " --replay log");
    cr_assert_str_eq(kinds(), "re-reading");
}

Test(findings, each_process_may_read_a_file_once)
{
    must_run("head -c 1M /dev/zero >data; " REPORT
             " -- bash -c 'for i in {1..30}; do cksum <data; done'");
    assert_number(csv_number("out/files.csv", "path", "/data", "bytes_read"), 30 << 20);
    cr_assert_str_eq(kinds(), "");
}

Test(findings, sqlite_with_a_small_cache_reads_its_database_again)
{
    must_run(
        "sqlite3 db 'create table t(k integer primary key, v); with recursive n(i) as (select 1"
        " union all select i + 1 from n where i < 20000) insert into t select i, zeroblob(200)"
        " from n'");
    must_run(REPORT " -- sqlite3 db 'pragma cache_size = 50; select sum(length(b.v)) from t a, t b"
                    " where b.k = a.k * 7919 %% 20000'");
    cr_assert_str_eq(csv_cell("out/findings.csv", "rank", "1", "kind"), "re-reading");
    assert_contains(csv_cell("out/findings.csv", "rank", "1", "subject"), "/db");
}

Test(findings, dd_by_the_byte_makes_tiny_requests)
{
    must_run(REPORT " -- dd if=/dev/zero of=/dev/null bs=1 count=3000");
    assert_contains(kinds(), "tiny-reads");
    assert_contains(kinds(), "tiny-writes");
}

Test(findings, a_compiler_searches_for_headers)
{
    must_run(REPORT " -- gcc -D_GNU_SOURCE -fsyntax-only $SOURCE/tests/tracees/random_io.c");
    cr_assert_str_eq(csv_cell("out/findings.csv", "rank", "1", "kind"), "search-path-storm");
    assert_contains(csv_cell("out/findings.csv", "rank", "1", "evidence"), ".h headers");
    cr_assert(csv_number("out/missing_names.csv", "name", "stdio.h", "paths") >= 2);
}
