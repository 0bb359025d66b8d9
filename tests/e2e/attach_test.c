#include <unistd.h>

#include "tests/support/tracing.h"

TestSuite(attach, .init = enter_scratch, .fini = leave_scratch);

/* Starts a server as $target. `ask` has it serve once; `take OPTION...` attaches, as $tracer. */
#define SERVER                                                                                     \
    SCRIPT "coproc $TRACEES/hazards serve; target=$!; exec 7<&${COPROC[0]} 8>&${COPROC[1]}; "      \
           "eval \"exec ${COPROC[1]}>&-\"; read -u 7; "                                            \
           "ask() { echo >&8; read -u 7; }; "                                                      \
           "take() { " TRACE "\"$@\" -p $target 8>&- & tracer=$!; "                                \
           "until_true status_is $target TracerPid '[1-9]*'; sleep 0.3; }; "                       \
           "finish() { exec 8>&-; cat <&7; }; "

Test(attach, starts_from_the_offsets_that_the_process_has)
{
    assert_ok(shell(SERVER "ask; take --tables; ask; kill -INT $tracer; wait $tracer; "
                           "status_is $target TracerPid 0; ask; finish"));
    assert_contains(must_run("cut -d, -f4,6,7 out/2fileref.csv").out, "read,630,10\nread,640,20\n");
    assert_number(file_figure("/served", "bytes_written"), 5000);
    cr_assert(file_figure("/hazards", "mapped_bytes") > 0);
}

Test(attach, leaves_the_process_as_it_was)
{
    assert_ok(shell(SERVER "look() { grep -E '^(Sig[BIC]|Seccomp|NoNew)' /proc/$target/status; "
                           "cat /proc/$target/maps; ls /proc/$target/fd; }; "
                           "ask; look > before; take; ask; kill -TERM $tracer; wait $tracer; "
                           "look | cmp - before; finish"));
}

Test(attach, a_killed_tracer_does_no_harm)
{
    assert_ok(shell(SERVER "take; ask; kill -KILL $tracer; "
                           "until_true status_is $target TracerPid 0; ask; finish"));
}

Test(attach, reports_when_the_process_ends)
{
    assert_ok(shell(SERVER "take; ask; finish; wait $tracer"));
    assert_number(file_figure("/served", "bytes_read"), 30);
}

Test(attach, keeps_a_stopped_process_stopped)
{
    must_run(SERVER "kill -STOP $target; until_true status_is $target State T; take; "
                    "kill -INT $tracer; wait $tracer; until_true status_is $target State T");
}

Test(attach, takes_a_process_whose_leader_has_exited)
{
    if (shell("grep -q '[1-9]' /proc/sys/kernel/yama/ptrace_scope").status == 0 && geteuid() != 0)
        cr_skip_test("Yama forbids attaching");
    assert_ok(shell(SCRIPT "$TRACEES/hazards leader-exits-first go & target=$!; "
                           "until_true status_is $target State Z; " TRACE "-p $target & "
                           "until_true grep -q 'TracerPid:.[1-9]' /proc/$target/task/*/status; "
                           "sleep 0.3; touch go; wait $!"));
    assert_number(file_figure("/late", "bytes_written"), 33);
}

Test(attach, with_the_filter_takes_the_fast_path_and_stays_behind)
{
    if (shell("grep -q 'Seccomp:.0' /proc/self/status").status != 0)
        cr_skip_test("the target would have a filter already");
    struct outcome outcome =
        shell(SERVER "take --attach-filter; ask; ask; kill -INT $tracer; wait $tracer; "
                     "keeper=$(status_of $target TracerPid); ask; ask; ask; finish; "
                     "until_true status_is $keeper State '@(|Z)'");
    assert_ok(outcome);
    assert_contains(outcome.err, "stays in the background");
    assert_number(file_figure("/served", "bytes_written"), 10000);
    cr_assert(summary_figure("stops") < 2000);
}

Test(attach, names_the_cause_of_a_refusal)
{
    assert_one_line(shell(TRACE "-p 2147483647"), 1, "no such process");
    assert_one_line(shell(TRACE "-p 12x"), 1, "process ids");
    assert_one_line(shell(SERVER "take 2>/dev/null; status=0; $STCTRACE --out second -p $target || "
                                 "status=$?; finish >/dev/null; wait $tracer; exit $status"),
                    1, "tracing it already");
    cr_assert(access("second", F_OK) != 0);
}
