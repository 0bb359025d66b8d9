#include "tests/support/shell.h"

TestSuite(report_folder, .init = enter_scratch, .fini = leave_scratch);

#define COPY "sh -c 'cat a.db >sub/b.db; cat a.db >c.txt'"

static void make_input(void)
{
    must_run("mkdir sub; head -c 10000 /dev/zero >a.db");
}

static const char *counted(const char *options)
{
    must_run("$STCTRACE --out out %s -- " COPY, options);
    return must_run("tail -n +2 out/files.csv | cut -d, -f2 | sed 's|.*/||' | sort | paste -sd ' '")
        .out;
}

Test(report_folder, files_can_be_included_and_excluded)
{
    make_input();
    cr_assert_str_eq(counted("--include '*.db'"), "a.db b.db\n");
    assert_number(json_file_integer("out/summary.json", "bytes_read"), 20000);
    assert_number(json_file_integer("out/summary.json", "bytes_written"), 10000);
    assert_number(json_file_integer("out/summary.json", "block_references"), 9);
    cr_assert_str_eq(counted("--include '*.db' --include c.txt --exclude sub"), "a.db c.txt\n");
    cr_assert_str_eq(counted("--include \"$PWD/sub/\" --blocksize 512"), "b.db\n");
    assert_number(json_file_integer("out/summary.json", "distinct_blocks"), 20);
    cr_assert_str_eq(counted("--include nothing"), "\n");
    assert_contains(read_text("out/summary.json"), "leave no file");
}

Test(report_folder, processes_have_their_command_and_parent)
{
    make_input();
    must_run("$STCTRACE --out out --include a.db -- sh -c 'cksum a.db; exit 0'");
    assert_number(csv_number("out/processes.csv", "command", "cksum a.db", "bytes_read"), 10000);
    assert_number(csv_number("out/processes.csv", "command", "cksum a.db", "ppid"),
                  csv_number("out/processes.csv", "command", "exit 0", "pid"));
}

Test(report_folder, a_second_run_leaves_nothing_of_the_first)
{
    make_input();
    must_run("$STCTRACE --out fresh -- " COPY "; $STCTRACE --tables --out out -- " COPY);
    must_run("echo mine >out/notes.csv; $STCTRACE --out out -- " COPY);
    cr_assert_str_eq(shell("comm -3 <(ls -A fresh) <(ls -A out) | grep -v samples").out,
                     "\tnotes.csv\n");
}

Test(report_folder, another_programs_files_are_left_alone)
{
    must_run(
        "mkdir out; echo mine | tee out/0parse.csv >out/files.csv; $STCTRACE --out out -- true");
    cr_assert_str_eq(read_text("out/0parse.csv"), "mine\n");
}

Test(report_folder, a_folder_that_cannot_be_made_stops_the_launch)
{
    struct outcome outcome = shell("touch file; $STCTRACE --out file/out -- touch ran");
    assert_number(outcome.status, 1);
    assert_number(count_lines(outcome.err), 1);
    assert_contains(outcome.err, "file/out: Not a directory");
    must_run("test ! -e ran; ! $STCTRACE --out new/out -- ./missing && test ! -e new");
}

Test(report_folder, the_program_may_remove_the_folder)
{
    must_run(
        "$STCTRACE --tables --out out -- rm -r out; test -s out/2fileref.csv -a -s out/files.csv");
}

Test(report_folder, no_room_is_one_line_and_keeps_the_old_report)
{
    write_text("log", "read(3</a>, \"\"..., 5) = 5\n");
    must_run("$STCTRACE --out out --replay log; cp -r out before");
    struct outcome outcome =
        shell("(ulimit -f 1; $STCTRACE --out out --replay log) 2>&1 | tail -1");
    assert_number(outcome.status, 1);
    assert_contains(outcome.out, "stctrace: cannot write");
    must_run("diff -r before out");
}

Test(report_folder, no_file_io_is_said)
{
    write_text("log", "write(1<pipe:[5]>, \"\"..., 5) = 5\nio_uring_setup(8, 0x1000) = 3\n");
    const char *summary = must_run("$STCTRACE --out out --replay log").err;
    assert_contains(summary, "No file I/O");
    assert_contains(summary, "Warning: The program set up io_uring");
}

Test(report_folder, names_stay_text)
{
    write_text("log", "execve(\"=cmd\", [\"=cmd\"], NULL) = 0\n"
                      "read(3</a,\\\"\\33[2J\\377\\n>, \"\"..., 5) = 5\n");
    const char *summary =
        must_run("$STCTRACE --tables --title $'\\e]0;' --out out --replay log").err;
    cr_assert_null(strchr(summary, '\033'));
    assert_contains(summary, "/a,\"\\x1b[2J\\xff\\n");
    assert_contains(read_text("out/files.csv"), ",\"/a,\"\"\\x1b[2J\\xff\n\",");
    assert_contains(read_text("out/1inode.csv"), "\"/a,\"\"\033[2J\377\n\"\t1\n");
    assert_contains(read_text("out/processes.csv"), ",'=cmd,");
    assert_number(json_file_integer("out/summary.json", "bytes_read"), 5);
}

Test(report_folder, a_terminal_gets_colour_and_lines_that_fit)
{
    const char *command =
        "TERM=xterm script -qec \"stty cols 72; $STCTRACE --out out -- dd "
        "if=/dev/zero of=$(printf 'long%.0s' {1..30}) bs=1 count=2000 status=none\" /dev/null";
    assert_contains(must_run("env -u NO_COLOR %s", command).out, "\033[1m");
    const char *plain = must_run("NO_COLOR=1 %s | tee screen", command).out;
    cr_assert_null(strstr(plain, "\033[1m"));
    cr_assert(count_lines(plain) <= 24);
    must_run("tr -d '\\r' <screen | awk 'length > 72 { exit 1 }'");
}

Test(report_folder, fio_replays_the_export)
{
    must_run(
        "head -c 1M /dev/zero >a.db; $STCTRACE --export-fio io.log --include \"$PWD/*\" -- sh -c '"
        "dd if=a.db of=b.tmp bs=64k conv=fsync; mv b.tmp b.db; dd if=a.db of=\"c d\" bs=4k count=2;"
        " for i in $(seq 300); do echo $i >f$i; done'; rm b.db f*");
    must_run("ulimit -n 300; fio --name=replay --read_iolog=io.log --output-format=json >fio.json");
    cr_assert_str_eq(must_run("grep -m2 '\"io_bytes\"' fio.json | tr -dc '0-9,'").out,
                     "1056768,1057860,");
    must_run("test $(stat -c %%s b.db) = 1048576 && grep -q 'b.db sync' io.log");
}
