/* report.html, as Chromium shows it, and the figures. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/shell.h"

TestSuite(report_page, .init = enter_scratch, .fini = leave_scratch);

/* What tests/e2e/page_user.js saw in out/report.html. The browser has no network. */
static const char *browse(void)
{
    const char *isolated = geteuid() == 0 ? "unshare -n" : "unshare -cn";
    if (shell("command -v chromium && %s true", isolated).status != 0)
        cr_skip_test("this needs Chromium and a network namespace");
    const char *seen =
        must_run(
            "{ cat out/report.html; echo '<script>'; cat $SOURCE/tests/e2e/page_user.js; "
            "echo '</script>'; } >page.html && HOME=$PWD %s chromium --headless %s "
            "--disable-gpu --user-data-dir=profile --enable-logging=stderr "
            "--window-size=1300,900 --virtual-time-budget=10000 --dump-dom file://$PWD/page.html "
            "2>&1 >/dev/null | grep -a 'CONSOLE.*page.html' | sed 's/, source: file:.*//'",
            isolated, geteuid() == 0 ? "--no-sandbox" : "")
            .out;
    assert_contains(seen, "SEEN all: done");
    assert_contains(seen, "SEEN foreign elements: 0");
    cr_assert(!strstr(seen, "Uncaught") && !strstr(seen, "SEEN broken") && !strstr(seen, "NaN"),
              "%s", seen);
    return seen;
}

static void write_log(void)
{
    write_text("log",
               "7 10:00:00.000000 openat(AT_FDCWD, \"/d/plain\", O_RDONLY) = 3 <0.000010>\n"
               "7 10:00:00.000100 pread64(3, \"\", 8192, 0) = 8192 <0.000010>\n"
               "7 10:00:00.200000 pread64(3, \"\", 8192, 0) = 8192 <0.000010>\n"
               "7 10:00:00.300000 openat(AT_FDCWD, \"/d/<i>gone\", O_RDONLY) = -1 ENOENT (No)\n"
               "7 10:00:00.400000 openat(AT_FDCWD, \"/d/=</script><!--<img src=x>\\\"'\\n\\377\", "
               "O_WRONLY|O_CREAT|O_TRUNC, 0666) = 4 <0.000010>\n"
               "7 10:00:00.500000 write(4, \"\", 100) = 100 <0.000010>\n");
}

#define HOSTILE "/d/=</script><!--<img src=x>\"'\\n\\xff"

Test(report_page, shows_hostile_names_as_text)
{
    write_log();
    must_run("$STCTRACE --replay log --out out --title '<i>&amp; @DATA@'");
    const char *seen = browse();
    assert_contains(seen, "SEEN title: <i>&amp; @DATA@");
    assert_contains(seen, "SEEN answer: 8 KiB of cache gets 95%");
    assert_contains(seen, "SEEN sections: Answers, Cache, Blocks, Files, Processes, Calls.");
    assert_contains(seen, "SEEN files: /d/plain | " HOSTILE);
    assert_contains(seen, "SEEN sorted: " HOSTILE " | /d/plain");
    assert_contains(seen, "SEEN found: /d/plain.");
    assert_contains(seen, "SEEN first mark: /d/plain");
    assert_contains(seen, "SEEN last mark: " HOSTILE);
    assert_contains(seen, "SEEN tooltip: Cache size: 4 KiB / lru: 0%");
}

Test(report_page, shows_a_trace_with_no_file_io)
{
    write_text("log", "close(3) = 0\n");
    must_run("$STCTRACE --replay log --out out");
    assert_contains(browse(), "SEEN answer: No file I/O");
}

Test(report_page, shows_one_bare_block)
{
    must_run("echo 5 | $STCTRACE --replay - --format blocks --out out");
    assert_contains(browse(), "SEEN sections: Answers, Blocks.");
}

Test(report_page, shows_findings_stacks_and_probes_of_a_live_program)
{
    must_run("$STCTRACE --stacks --probe setlocale --probe setlocale%%return --out out -- "
             "dd if=/dev/zero of=zeros bs=1 count=5000");
    const char *seen = browse();
    assert_contains(seen, "Call site");
    assert_contains(seen, "Cure");
    assert_contains(seen, "SEEN probed: setlocale");
    assert_contains(seen, "SEEN flame: all ");
    assert_contains(seen, "Calls, Stacks, Memory and load.");
}

Test(report_page, stays_under_five_megabytes)
{
    /* Names that grow sixfold in the page, in every table, and both maps nearly full. */
    write_text(
        "log.awk",
        "BEGIN { long = sprintf(\"%200s\", \"\"); gsub(/ /, \"<\", long)\n"
        "  for (i = 0; i < 150000; i++) {\n"
        "    n = i < 9000 ? i : int(rand() * 9000)\n"
        "    at = sprintf(\"%d 1%09d.000000\", n + 9, i)\n"
        "    if (i < 9000) {\n"
        "      printf \"%s execve(\\\"/x\\\", [\\\"%s\\\"], NULL) = 0\\n\", at, long\n"
        "      printf \"%s access(\\\"/%s%d\\\", R_OK) = -1 ENOENT (No)\\n\", at, long, n\n"
        "      printf \"%s open(\\\"/%d%s/f\\\", O_RDWR) = 3\\n\", at, n, long }\n"
        "    print at, (i % 2 ? \"pread64\" : \"pwrite64\") \"(3, \\\"\\\", 9, 0) = 9\" } }\n");
    must_run("awk -f log.awk | $STCTRACE --replay - --out out --policies lru");
    struct stat page;
    cr_assert(stat("out/report.html", &page) == 0);
    assert_number(json_file_integer("out/summary.json", "distinct_blocks"), 9000);
    cr_assert(page.st_size > 2000000 && page.st_size < 5000000, "%ld", (long)page.st_size);
}

static const char figure_names[] =
    "fileio.strace_{real,logical}time blkdf{1,2,2_cdf,3,4} working_set";

static void need_gnuplot(void)
{
    if (shell("command -v gnuplot").status != 0)
        cr_skip_test("this needs gnuplot");
}

Test(report_page, figures_keep_a_title_as_text)
{
    need_gnuplot();
    write_log();
    write_text("title", "`touch ran` \"a\\'@data 1<b>_2");
    must_run("$STCTRACE --replay log --out out --figures svg --title \"$(cat title)\"");
    must_run(
        "for name in %s; do grep -qF \"$(sed 's/</\\&lt;/' title)\" out/$name.svg || exit; done; "
        "test ! -e out/ran",
        figure_names);
    assert_contains(read_text("out/blkdf3.svg"), "clock-pro");
}

Test(report_page, figures_come_from_empty_traces_too)
{
    need_gnuplot();
    write_text("none", "close(3) = 0\n");
    write_text("one", "write(3</f>, \"\", 1) = 1\n");
    must_run("$STCTRACE --replay none --out png --figures png && "
             "$STCTRACE --replay one --out pdf --figures pdf && for name in %s; do "
             "grep -qa IEND png/$name.png && grep -qa %%%%EOF pdf/$name.pdf || exit; done",
             figure_names);
}

Test(report_page, without_gnuplot_all_else_is_written)
{
    write_log();
    struct outcome run = must_run("PATH=/nowhere $STCTRACE --replay log --out out --figures png");
    assert_contains(run.err, "install gnuplot-nox");
    must_run("cd out && test -s report.html -a -s blkdf3.gp -a -s blkdf3.dat -a ! -e blkdf3.png");
}

Test(report_page, a_failing_gnuplot_leaves_no_picture)
{
    write_log();
    write_text("gnuplot", "#!/bin/sh\necho half; echo 'no such terminal' >&2; exit 1\n");
    struct outcome run =
        shell("chmod +x gnuplot; PATH=$PWD $STCTRACE --replay log --out out --figures png");
    assert_number(run.status, 1);
    assert_contains(run.err, "gnuplot failed on fileio.strace_realtime.gp: no such terminal");
    must_run("test -s out/report.html && ! ls out/*.png");
}
