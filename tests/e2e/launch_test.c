#include <unistd.h>

#include "tests/support/tracing.h"

TestSuite(launch, .init = enter_scratch, .fini = leave_scratch);

static const char *const modes[] = {"", "--no-seccomp"};

static void run_in_both_modes(const char *name)
{
    for (size_t i = 0; i < 2; i++)
        assert_ok(shell(TRACE "%s $TRACEES/hazards %s", modes[i], name));
}

/* A command prefix under which nothing has privileges, and the program where that user can run it.
 */
static const char *as_a_user(void)
{
    must_run("cp $STCTRACE $TRACEES/hazards . && chmod 777 .");
    return geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups" : "";
}

Test(launch, passes_on_how_the_command_ended)
{
    assert_number(shell(TRACE "sh -c 'exit 42'").status, 42);
    assert_number(shell(TRACE "sh -c 'kill -USR1 $$'").status, 128 + SIGUSR1);
    assert_number(access("out/summary.json", F_OK), 0);
}

Test(launch, refuses_in_one_line_and_leaves_no_output)
{
    must_run("echo 'exit 7' > plain; printf '#!/absent\\n' > orphan; printf '\\0\\1' > binary; "
             "chmod +x orphan binary; touch blocker");
    assert_one_line(shell(TRACE "absent-command"), 127, "cannot run absent-command");
    assert_one_line(shell(TRACE "./plain"), 126, "Permission denied");
    assert_one_line(shell(TRACE "./orphan"), 127, "interpreter");
    assert_one_line(shell(TRACE "./binary"), 126, "Exec format error");
    assert_one_line(shell(TRACE "--bogus true"), 1, "--bogus");
    assert_one_line(shell("$STCTRACE --out blocker/out touch ran"), 1, "blocker/out");
    assert_one_line(shell(TRACE "$'two\\nlines'"), 127, "two\\nlines");
    cr_assert(access("out", F_OK) != 0 && access("ran", F_OK) != 0);
    assert_number(shell("chmod +x plain; " TRACE "./plain").status, 7);
}

Test(launch, hides_signals_that_the_program_ignores)
{
    run_in_both_modes("ignored-signals");
}

Test(launch, keeps_the_interruptions_that_are_real)
{
    run_in_both_modes("handled-signal");
    run_in_both_modes("stop-breaks-wait");
}

Test(launch, counts_a_restarted_call_once)
{
    run_in_both_modes("restarted-read");
    assert_number(csv_number("out/syscalls.csv", "name", "read", "errors"), 0);
    assert_str(must_run("awk -F, '$3 == \"pipe\" && $5 { print $5 }' out/files.csv").out, "1\n");
}

Test(launch, follows_children_that_ask_not_to_be_traced)
{
    assert_ok(shell(TRACE "$TRACEES/hazards untraced-children"));
    assert_number(file_figure("/first", "bytes_written"), 10);
    assert_number(file_figure("/second", "bytes_written"), 11);
}

Test(launch, leaves_the_programs_own_filters_their_meaning)
{
    run_in_both_modes("own-trace-filter");
    run_in_both_modes("own-trap-filter");
    assert_number(file_figure("/trapped", "bytes_read"), 7);
}

Test(launch, names_the_cure_for_strict_mode)
{
    assert_contains(shell(TRACE "$TRACEES/hazards strict-mode").err, "--no-seccomp");
    if (shell("$TRACEES/hazards strict-mode").status == 0) /* Not so in a container. */
        assert_ok(shell(TRACE "--no-seccomp $TRACEES/hazards strict-mode"));
}

Test(launch, follows_threads_that_replace_or_outlive_the_leader)
{
    run_in_both_modes("exec-from-thread");
    assert_number(file_figure("/kept", "bytes_written"), 8);
    run_in_both_modes("leader-exits-first");
    assert_number(file_figure("/late", "bytes_written"), 33);
}

Test(launch, releases_the_children_of_killed_parents)
{
    run_in_both_modes("killed-while-forking");
}

Test(launch, decodes_32_bit_programs)
{
    must_run("gcc -m32 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$SOURCE -pthread -o hazards32 "
             "$SOURCE/tests/tracees/hazards.c");
    if (shell("./hazards32 far-offsets").status != 0)
        cr_skip_test("this kernel runs no 32-bit programs");
    assert_ok(shell(TRACE "--tables ./hazards32 far-offsets"));
    assert_contains(must_run("cut -d, -f4,6,7 out/2fileref.csv").out,
                    "write,5368709123,40\nread,5368709133,20\nwrite,10737418246,7\n");
    assert_number(csv_number("out/syscalls.csv", "name", "socketpair", "calls"), 1);
    assert_ok(shell(TRACE "./hazards32 ignored-signals"));
}

Test(launch, works_without_root_and_says_what_it_could_not_see)
{
    struct outcome outcome = shell("%s ./stctrace --out out ./hazards not-dumpable", as_a_user());
    assert_ok(outcome);
    assert_contains(outcome.err, "not dumpable");
    assert_number(file_figure("/secret", "bytes_written"), 21);
}

Test(launch, warns_that_setuid_has_no_effect)
{
    const char *user = as_a_user();
    if (!*user)
        cr_skip_test("only root can make another user's setuid file");
    must_run("cp /usr/bin/id . && chmod u+s id");
    assert_contains(must_run("%s ./stctrace --out out ./id", user).err, "setuid");
    assert_str(must_run(TRACE "-u nobody id -un").out, "nobody\n");
}

Test(launch, edits_the_commands_environment)
{
    assert_str(must_run("A=1 B=2 " TRACE "-E A -E C=3 sh -c 'echo $A,$B,$C'").out, ",2,3\n");
}

Test(launch, keeps_no_copy_of_the_commands_output)
{
    must_run(SCRIPT TRACE "sh -c 'exec >&-; until [ -e seen ]; do sleep 0.01; done' | "
                          "{ cat; touch seen; }");
}

Test(launch, delivers_each_signal_once)
{
    struct outcome outcome = must_run(
        SCRIPT "set -m; " TRACE "$TRACEES/hazards count-signals & until_true test -e ready; "
               "kill -RTMIN $!; sleep 0.3; kill -RTMIN -- -$!; touch enough; wait $!");
    assert_str(outcome.out, "2\nok\n");
}

Test(launch, stops_and_continues_as_a_job)
{
    must_run(SCRIPT "set -m; " TRACE "sh -c 'echo $$ > pid; until [ -e end ]; do :; done' & "
                    "until_true test -s pid; "
                    "kill -TSTP -- -$!; until_true status_is $! State T; "
                    "kill -CONT $(cat pid); until_true status_is $! State S; "
                    "kill -STOP $(cat pid); until_true status_is $! State T; "
                    "touch end; kill -CONT $!; until_true test -e out/summary.json");
}

Test(launch, reports_on_sigterm_while_a_daemon_lives_on)
{
    for (size_t i = 0; i < 2; i++) {
        write_text("daemon",
                   "echo $$ > pid; until [ -e go ]; do sleep 0.01; done; echo hi > after");
        struct outcome outcome = shell(
            SCRIPT "rm -rf pid go after out; " TRACE "%s sh -c 'printf abc > before; "
                   "setsid sh daemon & exec sleep 60' & until_true test -s pid; kill -TERM $!; "
                   "status=0; wait $! || status=$?; tracer=$(status_of $(cat pid) TracerPid); "
                   "touch go; until_true test -s after; "
                   "until_true status_is $tracer State '@(|Z)'; exit $status",
            modes[i]);
        assert_number(outcome.status, 128 + SIGTERM);
        assert_number(file_figure("/before", "bytes_written"), 3);
        assert_number(strstr(outcome.err, "stays in the background") != NULL, i == 0);
    }
}

Test(launch, never_writes_over_a_file_that_it_replays)
{
    must_run("$STCTRACE --record run.stc true && cp run.stc copy && ln -s run.stc alias");
    assert_one_line(shell("$STCTRACE --replay run.stc -o alias"), 1, "being replayed");
    assert_one_line(shell("$STCTRACE --record run.stc --replay - < run.stc"), 1, "being replayed");
    must_run("cmp run.stc copy");
}

Test(launch, starts_under_a_limit_on_the_size_of_files)
{
    assert_contains(must_run("ulimit -f 1; $STCTRACE -e trace=%%file true 2>&1 | cat").out,
                    "exited with 0");
}

Test(launch, lists_a_call_before_what_the_program_makes_of_it)
{
    for (int run = 0; run < 20; run++)
        assert_contains(shell("$STCTRACE -Z -e trace=openat -P absent cat absent").err,
                        "directory)\ncat: absent");
}
