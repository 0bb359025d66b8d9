#include <unistd.h>

#include "tests/support/shell.h"

static void write_program(const char *path, const char *text)
{
    write_text(path, text);
    must_run("chmod +x %s", path);
}

/*
 * The package tools and make are stand-ins that note their arguments, so that no test installs or
 * builds anything. Every package is installed, but for those in $MISSING.
 */
static void begin(void)
{
    enter_scratch();
    must_run("mkdir bin && head -c 20000 /dev/zero >'my data'");
    write_program("bin/dpkg-query", "#!/bin/bash\n"
                                    "while read -r _ name _; do\n"
                                    "  [[ \" $MISSING \" = *\" $name \"* ]] && state=config-files "
                                    "|| state=installed\n"
                                    "  echo $state $name $PROVIDED\n"
                                    "done <\"$SOURCE/.packaging/packages.txt\"\n");
    write_program("bin/apt-get", "#!/bin/sh\necho \"apt-get $*\" >>called\n");
    write_program("bin/sudo", "#!/bin/sh\necho sudo >>called; exec \"$@\"\n");
    write_program("bin/make", "#!/bin/sh\necho \"make $*\" >>called; exit ${MAKE_STATUS:-0}\n");
    write_program("bin/id", "#!/bin/sh\necho ${USER_ID:-0}\n");
    setenv("PATH", must_run("printf %%s \"$PWD/bin:$PATH\"").out, 1);
    must_run("ln -s \"$SOURCE/run.sh\" .");
}

TestSuite(run_script, .init = begin, .fini = leave_scratch);

Test(run_script, traces_the_bundled_workload)
{
    assert_contains(must_run("./run.sh && mv stctrace-store-* out").err, "table.db");
    assert_number(csv_number("out/files.csv", "path", "/backup.db", "bytes_written"), 16 << 20);
    assert_number(csv_number("out/files.csv", "path", "/journal.log", "writes"), 2400);
    must_run("test -s out/report.html -a -s out/0parse.csv -a -s out/blkdf2.gp");
}

Test(run_script, replays_a_log)
{
    write_text("-a log", "7 10:00:00.000001 openat(AT_FDCWD, \"/x/y\", O_RDONLY) = 3\n"
                         "7 10:00:00.000002 read(3, \"\"..., 8192) = 8192\n");
    must_run("./run.sh -i '-a log' -o 'a b' -f -t 'My title' -b 512");
    assert_number(json_file_integer("a b/summary.json", "block_references"), 16);
    assert_contains(read_text("a b/summary.json"), "My title");
    must_run("./run.sh --input=- --output piped --file --blocksize=1KB <'-a log'");
    assert_number(json_file_integer("piped/summary.json", "block_references"), 8);
}

Test(run_script, traces_a_command_without_a_shell)
{
    assert_number(strlen(must_run("./run.sh -foout -s \"od -v 'my data'\"").out) > 20000, true);
    assert_number(csv_number("out/files.csv", "path", "/my data", "bytes_read"), 20000);
    cr_assert(!strstr(read_text("out/files.csv"), "libtinfo"));
}

Test(run_script, gives_a_pipeline_to_a_shell_and_passes_on_its_status)
{
    assert_number(shell("./run.sh -o out -s 'cat my* | cat >copy; exit 7'").status, 7);
    assert_number(csv_number("out/files.csv", "path", "/copy", "bytes_written"), 20000);
}

Test(run_script, writes_a_log_on_the_side_that_replays)
{
    must_run("./run.sh -i out/log -o out -s \"dd 'if=my data' of=copy bs=1000\"");
    must_run("grep -Eq '^[0-9]+ +[0-9:]{8}[.][0-9]{6} read[(]0</.*/my data>, \"\"[.]{3}, 1000[)] "
             "= 1000$' out/log && tail -n 1 out/log | grep total");
    must_run("./run.sh -i out/log -o again");
    assert_number(csv_number("out/files.csv", "path", "/copy", "bytes_written"), 20000);
    assert_number(csv_number("again/files.csv", "path", "/copy", "bytes_written"), 20000);
}

Test(run_script, refuses_bad_arguments_before_any_work)
{
    const char *const cases[][2] = {
        {"--bogus", "unknown option --bogus"}, {"-o", "-o needs a value"},
        {"-s ' '", "-s needs a value"},        {"-s ls -l", "unknown option -l"},
        {"-s cat file", "in quotes"},          {"-i absent -o out", "no log absent"},
        {"--test -o out", "no other option"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome outcome = shell("./run.sh %s", cases[i][0]);
        assert_number(outcome.status, 1);
        assert_number(count_lines(outcome.err), 1);
        assert_contains(outcome.err, cases[i][1]);
    }
    assert_contains(must_run("./run.sh --help").out, "--blocksize");
    cr_assert(access("called", F_OK) != 0);
}

Test(run_script, installs_only_what_the_form_lacks)
{
    setenv("MISSING", "libdw-dev libcriterion-dev clang-tidy", 1);
    assert_contains(must_run("./run.sh -o out -s true").err, "packages: libdw-dev\n");
    assert_contains(read_text("called"), "--no-remove libdw-dev\n");
    cr_assert(!strstr(read_text("called"), "sudo"));

    must_run("USER_ID=1000 ./run.sh --test");
    assert_contains(read_text("called"), "sudo\napt-get");
    assert_contains(read_text("called"), "--no-remove libdw-dev libcriterion-dev\n");
    assert_contains(read_text("called"), " test\n");
}

Test(run_script, takes_a_package_that_provides_another)
{
    must_run("MISSING=gnuplot-nox PROVIDED='gnuplot (= 5), gnuplot-nox' ./run.sh --test");
    cr_assert(!strstr(read_text("called"), "apt-get"));
}

Test(run_script, stops_when_the_build_fails)
{
    assert_number(shell("MAKE_STATUS=2 ./run.sh -o out -s 'touch ran'").status, 1);
    cr_assert(access("ran", F_OK) != 0);
}

Test(run_script, make_names_the_package_of_a_missing_library)
{
    write_program("finder", "#!/bin/sh\n[ \"$2\" != jansson ]\n");
    struct outcome outcome =
        shell("rm bin/make; make -C \"$SOURCE\" BUILD=\"$PWD/b\" PKG_CONFIG=\"$PWD/finder\"");
    assert_number(outcome.status, 2);
    assert_contains(outcome.err, "apt-get install libjansson-dev\n");
    cr_assert(!strstr(outcome.err, "error:"));
}
