/* Set OTHER_STRACE to the path of another version of strace to test its logs too. */
#include "stctrace/memory.h"
#include "tests/support/shell.h"

TestSuite(replay, .init = enter_scratch, .fini = leave_scratch);

#define REPLAY "$STCTRACE --policies lru --out out --replay"

static void assert_bytes(const char *context, const char *file, long long read, long long written)
{
    cr_assert_not_null(csv_cell("out/files.csv", "path", file, "id"), "%s: no %s", context, file);
    long long got_read = csv_number("out/files.csv", "path", file, "bytes_read");
    long long got_written = csv_number("out/files.csv", "path", file, "bytes_written");
    cr_assert(got_read == read && got_written == written, "%s: %s has %lld read and %lld written",
              context, file, got_read, got_written);
}

static void assert_logged_work(const char *context)
{
    assert_bytes(context, "/first", 5100, 5000);
    assert_bytes(context, "/b,) = <b>", 0, 5000);
    assert_bytes(context, "/sub/c", 0, 200);
    cr_assert(json_file_integer("out/summary.json", "unparsed_lines") == 0, "%s", context);
}

static void check_flags(const char *strace, const char *flags)
{
    must_run("rm -rf log* && %s %s $TRACEES/logged_work \"$PWD\" && " REPLAY " log*", strace,
             flags);
    assert_logged_work(flags);
}

static void check_common_flags(const char *strace)
{
    static const char *const flag_sets[] = {
        "-f -o log",
        "-f 2>log",
        "-f -q -y 2>log",
        "-f -qqq -r 2>log",
        "-f -t -y -o log",
        "-f -tt -v -yy -s0 -o log",
        "-f -ttt -T -s 1000 -o log",
        "-f -r -tt -i -n -o log",
        "-f --timestamps=unix,ns --syscall-times=ns -o log",
        "-f --timestamps=unix,s 2>log",
        "-f -x -y -o log",
        "-f -xx -yy -o log",
        "-f -X raw -y -o log",
        "-f -X verbose -yy -o log",
        "-f -Y --decode-pids=pidns -y 2>log",
        "-f -z -a1 -C -o log",
        "-f -e read=all -e write=all -o log",
        "-f -e raw=read,write,pread64,writev,dup,close,clone -o log",
        "-f -y -e trace=%desc -o log",
        "-f -e trace=%desc,%file -o log",
        "-ff -o log",
        "-ff -tt -yy -o log",
        "-ff -r -o log",
    };
    for (size_t i = 0; i < COUNT_OF(flag_sets); i++)
        check_flags(strace, flag_sets[i]);
}

Test(replay, every_set_of_flags_gives_the_same_bytes)
{
    check_common_flags("strace");
    check_flags("strace", "-f -k -o log");
}

Test(replay, another_version_of_strace_gives_the_same_bytes)
{
    const char *strace = getenv("OTHER_STRACE");
    if (!strace)
        cr_skip_test("OTHER_STRACE is not set");
    check_common_flags(strace);
    if (shell("%s -N --color=always true", strace).status == 0)
        check_flags(strace, "-f -N -yy --color=always 2>log");
}

Test(replay, successful_calls_only_leaves_no_line_unread)
{
    must_run(
        "strace -f -z -tt -yy -o log bash -c 'for i in {1..20}; do x=$(echo | cat); done' &&" REPLAY
        " log");
    assert_number(json_file_integer("out/summary.json", "unparsed_lines"), 0);
}

Test(replay, an_old_terminal_through_a_pipe)
{
    must_run("gzip <$SOURCE/tests/data/logs/terminal.log | " REPLAY " -");
    assert_bytes("terminal", "/home/user/input", 808, 0);
    assert_bytes("terminal", "/home/user/out/sum", 0, 3);
    assert_number(json_file_integer("out/summary.json", "unparsed_lines"), 0);
}

Test(replay, a_refused_file_leaves_no_output)
{
    struct outcome outcome = shell("$STCTRACE --record r --out out --replay $SOURCE/Makefile");
    assert_number(outcome.status, 1);
    assert_contains(outcome.err, "Makefile is no strace log");
    assert_number(count_lines(outcome.err), 1);
    must_run("test ! -e r && test ! -e out/files.csv");
}

Test(replay, a_recording_gives_the_live_report)
{
    must_run("$STCTRACE --tables --out live --record r -- $TRACEES/logged_work \"$PWD\" &&"
             "$STCTRACE --tables --out out --replay r");
    assert_logged_work("recording");
    must_run("diff -r live out");
}

Test(replay, a_killed_tracer_leaves_a_recording)
{
    /* The shell kills its tracer once the frame with its write is in the file. */
    write_text("script",
               "printf abc >written\n"
               "until $STCTRACE --out seen --replay r; grep -q /written seen/files.csv; do\n"
               "    sleep 0.2\n"
               "done\n"
               "kill -9 $PPID\n");
    shell("ASAN_OPTIONS=detect_leaks=0 $STCTRACE --record r -- bash script");
    assert_contains(must_run(REPLAY " r").err, "r is cut short");
    assert_bytes("killed", "/written", 0, 3);
}

Test(replay, the_ranks_of_an_mpi_job_are_one_report)
{
    if (shell("command -v mpirun && unshare -rn ip link set lo up").status != 0)
        cr_skip_test("needs mpirun and a network namespace");
    must_run("head -c 10000 /dev/zero >shared; unshare -rn sh -c 'ip link set lo up &&"
             " TMPDIR=$PWD mpirun --allow-run-as-root --oversubscribe -n 4"
             " $STCTRACE --record run.%%h.%%p.stc -- dd if=shared of=/dev/null'");
    assert_number(count_lines(must_run("ls run.*.stc").out), 4);
    must_run(REPLAY " run.*.stc");
    assert_bytes("mpi", "/shared", 40000, 0);
    assert_number(count_lines(read_text("out/processes.csv")), 1 + 4);
}
