/* What goes wrong in mid-run, with each kind of output. The traced shell says when it is mid-run.
 */
#include "tests/support/shell.h"

struct output {
    const char *options; /* All that they write is under disk/. */
    const char *whole;   /* A command that succeeds if what was written would pass for whole. */
    bool single;         /* It is the one file disk/o, which may be a pipe. */
};

static const struct output outputs[] = {
    {"--tables --out disk/o", "test -e disk/o/summary.json", false},
    {"-f -o disk/o", "tail -n 1 disk/o | grep -F \"$(cat shell) \" | grep -F +++", true},
    {"--record disk/o", "\"$STCTRACE\" --replay disk/o 2>said && ! grep -i 'cut short' said", true},
    {"--timeline disk/o", "test -s disk/o", true},
    {"--timeline disk/o.gz", "test -s disk/o.gz", false},
    {"--ctf disk/o", "test -s disk/o/metadata", false},
    {"--export-refs disk/o", "test -s disk/o", true},
    {"--export-fio disk/o", "test -s disk/o", true},
    {0},
};

#define LISTING (&outputs[1])

/*
 * Two jobs. `finite` runs $1 between two bouts of reads. In `endless`, two threads read and a child
 * sleeps until $1 ends them. Both leave the ids of their processes in files.
 */
static void begin(void)
{
    enter_scratch();
    write_text("finite", "echo $$ >shell\n"
                         "\"$TRACEES/workload\" reads 2000 && eval \"$1\"\n"
                         "\"$TRACEES/workload\" reads 10000 && touch finished\n");
    write_text("endless", "echo $$ >shell\n"
                          "\"$TRACEES/workload\" reads 1000000000 2 & reader=$!\n"
                          "sleep 300 & sleeper=$!\n"
                          "tracer=$(sed -n 's/^TracerPid:.//p' /proc/$$/status)\n"
                          "front=$(sed -n 's/^PPid:.//p' /proc/$tracer/status)\n"
                          "echo $$ $reader $sleeper $tracer >processes\n"
                          "while [ $(sed -n 's/^syscr: //p' /proc/$reader/io) -lt 5000 ]; do\n"
                          "    sleep 0.01\n"
                          "done\n"
                          "eval \"$1\"; wait\n");
    must_run("truncate -s 16M data");
}

TestSuite(mishap, .init = begin, .fini = leave_scratch);

static void start_afresh(void)
{
    must_run("rm -rf disk finished processes && mkdir disk");
}

/* With the filter, the processes die with the tracer. The full listing has none, and they go on. */
static void expect_no_captive(const struct output *output)
{
    const char *released = output == LISTING ? "grep -qs '^TracerPid:.0' /proc/$1/status && "
                                               "grep -qs '^State:.[RS]' /proc/$1/status && kill $1"
                                             : "false";
    struct outcome waited =
        shell("settled() { ! grep -qs '^State:.[^Z]' /proc/$1/status || { %s; }; }; "
              "for pid in $(cat processes); do until settled $pid; do "
              "((SECONDS < 30)) || { kill -9 $(cat processes); exit 1; }; sleep 0.01; done; done",
              released);
    cr_expect(waited.status == 0, "%s: a process is left behind", output->options);
}

static void expect_whole(const struct output *output, bool whole)
{
    cr_expect((shell("%s", output->whole).status == 0) == whole, "%s: the output %s",
              output->options, whole ? "is not whole" : "passes for whole");
    cr_expect_str_empty(must_run("find disk -name '.stctrace*'").out, "%s: a draft is left",
                        output->options);
}

static void expect_failure(const struct output *output, struct outcome outcome, const char *cause)
{
    const char *line = strstr(outcome.err, "stctrace: ");
    cr_expect(outcome.status == 1 && line && count_lines(line) == 1 && strstr(line, cause),
              "%s: status %d and:\n%s", output->options, outcome.status, outcome.err);
    cr_expect(shell("test -e finished").status == 0, "%s: the program did not finish",
              output->options);
}

Test(mishap, a_full_disk)
{
    if (shell("unshare -rm mount -t tmpfs none .").status != 0)
        cr_skip_test("this needs a mount namespace");
    for (const struct output *output = outputs; output->options; output++) {
        start_afresh();
        struct outcome outcome =
            shell("unshare -rm sh -c 'mount -t tmpfs -o size=8m none disk; \"$STCTRACE\" %s -- "
                  "sh finite \"cat /dev/zero >disk/filler 2>&-\"; status=$?; "
                  "cp -r disk left; exit $status'",
                  output->options);
        must_run("rmdir disk && mv left disk");
        expect_failure(output, outcome, "No space left on device");
        expect_whole(output, false);
    }
}

Test(mishap, a_limit_on_the_size_of_files)
{
    for (const struct output *output = outputs; output->options; output++) {
        start_afresh();
        struct outcome outcome =
            shell("\"$STCTRACE\" %s -- sh finite 'prlimit --fsize=200 --pid $PPID' 2>&1 | cat >&2",
                  output->options);
        expect_failure(output, outcome, "disk");
        expect_whole(output, false);
    }
}

Test(mishap, a_closed_pipe)
{
    for (const struct output *output = outputs; output->options; output++) {
        if (!output->single)
            continue;
        start_afresh();
        struct outcome outcome = shell("mkfifo disk/o; (: <disk/o; touch disk/closed) & "
                                       "\"$STCTRACE\" %s -- sh finite "
                                       "'until [ -e disk/closed ]; do sleep 0.01; done'",
                                       output->options);
        expect_failure(output, outcome, "Broken pipe");
    }
}

Test(mishap, a_closed_standard_error_costs_no_report)
{
    shell("\"$STCTRACE\" --print --out report -- sh finite 2>&1 | true");
    must_run("test -e finished");
    assert_number(csv_number("report/files.csv", "path", "/data", "reads"), 12000);
}

static void kill_in_mid_run(const char *victims, bool whole)
{
    for (const struct output *output = outputs; output->options; output++) {
        start_afresh();
        struct outcome outcome =
            shell("\"$STCTRACE\" %s -- sh endless '%s'", output->options, victims);
        cr_expect(outcome.status == 137, "%s: status %d", output->options, outcome.status);
        expect_no_captive(output);
        expect_whole(output, whole);
    }
}

Test(mishap, a_killed_front)
{
    kill_in_mid_run("kill -9 $front", false);
}

Test(mishap, a_killed_tracer)
{
    kill_in_mid_run("kill -9 $tracer", false);
}

Test(mishap, a_killed_program)
{
    kill_in_mid_run("kill -9 $reader $sleeper; wait; kill -9 $$", true);
}
