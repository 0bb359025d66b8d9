/* The listing as its users meet it. */
#include "tests/support/shell.h"

TestSuite(listing, .init = enter_scratch, .fini = leave_scratch);

static void assert_refused(const char *options, const char *message)
{
    struct outcome outcome = shell("$STCTRACE %s touch ran", options);
    cr_assert(outcome.status == 1 && count_lines(outcome.err) == 1, "%s: %s", options, outcome.err);
    assert_contains(outcome.err, message);
    cr_assert(shell("test -e ran").status != 0, "%s ran the command", options);
}

Test(listing, serves_the_textbook_uses)
{
    must_run("$STCTRACE -o t.txt /bin/true");
    const char *all = read_text("t.txt");
    cr_assert(strncmp(all, "execve(\"/bin/true\", [\"/bin/true\"], 0x", 37) == 0, "%s", all);
    assert_contains(all, "\nexit_group(0)                           = ?\n+++ exited with 0 +++\n");

    assert_number(shell("$STCTRACE -e trace=openat,read,write,close -o r.txt cat nothing").status,
                  1);
    assert_contains(
        read_text("r.txt"),
        "openat(AT_FDCWD, \"nothing\", O_RDONLY)   = -1 ENOENT (No such file or directory)\n");
    assert_str(
        must_run("cut -d'(' -f1 r.txt | sort -u | tr -d '\\n'").out,
        must_run(
            "printf '%%s\\n' '+++ exited with 1 +++' close openat read write | sort | tr -d '\\n'")
            .out);
}

Test(listing, counts_as_strace_does)
{
    must_run("table() { $1 -c -S name -o table dd if=/dev/zero of=/dev/null count=500 status=none; "
             "cut -c31- table; };"
             "diff <(mkdir a; cd a; table strace) <(mkdir b; cd b; table $STCTRACE) >&2");
    assert_contains(read_text("b/table"),
                    "% time     seconds  usecs/call     calls    errors syscall\n");
    const char *seconds = "awk '/nanosleep/ { print ($2 >= 0.3) }'";
    assert_str(must_run("$STCTRACE -cw sleep 0.3 2>&1 | %s", seconds).out, "1\n");
    assert_str(must_run("$STCTRACE -c sleep 0.3 2>&1 | %s", seconds).out, "0\n");
}

Test(listing, follows_children_only_when_asked)
{
    const char *command = "-e trace=execve sh -c '/bin/true; /bin/true; :'";
    assert_str(must_run("$STCTRACE -o one %s; grep -c ^execve one", command).out, "1\n");
    assert_str(must_run("$STCTRACE -f -o all %s; grep -cE '^[0-9]+ +execve' all", command).out,
               "3\n");
    assert_str(must_run("$STCTRACE -ff -o each %s; grep -l ^execve each.* | wc -l", command).out,
               "3\n");
    const char *shared = must_run("$STCTRACE -f %s", command).err;
    assert_contains(shared, " attached\n[pid ");
    cr_assert_null(strstr(must_run("$STCTRACE -fq %s", command).err, "attached"));
    cr_assert_null(strstr(must_run("$STCTRACE -fqq %s", command).err, "+++"));
}

Test(listing, selects_by_path_status_and_signal)
{
    must_run("echo abc >a; echo def >b");
    assert_str(must_run("$STCTRACE -P a --quiet=all -a1 -e read,openat -s2 head -qc3 a b").err,
               "openat(AT_FDCWD, \"a\", O_RDONLY) = 3\nread(3, \"ab\"..., 3) = 3\n");
    const char *folders = "-qq -a1 -e mkdir mkdir d a 2>/dev/null; rmdir d; cat log";
    assert_str(must_run("$STCTRACE -z -o log %s", folders).out, "mkdir(\"d\", 0777) = 0\n");
    assert_str(must_run("$STCTRACE -Z -o log %s", folders).out,
               "mkdir(\"a\", 0777) = -1 EEXIST (File exists)\n");
    const char *signals = "sh -c 'trap : USR1 USR2; kill -USR1 $$; kill -USR2 $$; kill $$'";
    const char *some = shell("$STCTRACE -e none -e 'signal=!usr1' %s", signals).err;
    assert_contains(some, "--- SIGUSR2 {si_signo=SIGUSR2, si_code=SI_USER, ");
    assert_contains(some, "+++ killed by SIGTERM +++\n");
    cr_assert_null(strstr(some, "SIGUSR1"));
}

Test(listing, writes_where_it_is_told)
{
    must_run("echo old >log; $STCTRACE -A -e none -o log true");
    assert_str(read_text("log"), "old\n+++ exited with 0 +++\n");
    must_run("$STCTRACE -e none -o log true");
    assert_str(read_text("log"), "+++ exited with 0 +++\n");
    assert_str(must_run("$STCTRACE -e none -o '|sleep 0.1; tr a-z A-Z' true").out,
               "+++ EXITED WITH 0 +++\n");
    assert_str(must_run("$STCTRACE -o '|cat >/dev/null' ls /proc/self/fd").out,
               must_run("ls /proc/self/fd").out);
    assert_contains(must_run("$STCTRACE -a1 -e write sh -c 'echo a; echo b' 2>&1").out, "= 2\nb\n");

    struct outcome full = shell("$STCTRACE -o /dev/full touch ran");
    assert_number(full.status, 1);
    assert_contains(full.err, "the listing is incomplete: cannot write to /dev/full: No space");
    must_run("test -e ran");
    shell("$STCTRACE -o log --replay missing; $STCTRACE -o new --replay missing");
    assert_str(must_run("test ! -e new && cat log").out, "+++ exited with 0 +++\n");
}

Test(listing, refuses_by_name)
{
    assert_refused("-e trace=nonsense", "invalid system call 'nonsense'");
    assert_refused("-e 'trace=/('", "invalid regular expression");
    assert_refused("-e trace=", "at least one name");
    assert_refused("-e signal=NONSENSE", "invalid signal 'NONSENSE'");
    assert_refused("-e status=good", "choose from successful, failed");
    assert_refused("-e inject=read:error=EIO", "-e inject= is not supported");
    assert_refused("--raw=read", "--raw is not supported");
    assert_refused("-X raw", "-X (--const-print-style) is not supported");
    assert_refused("-s -1", "-s takes a number");
    assert_refused("-c -C", "give one");
    assert_refused("-w", "-w goes with -c or -C");
    assert_refused("-c -ff -o log", "use -f");
    assert_refused("-o missing/log", "cannot write the listing to missing/log");
    assert_refused("-ff -o missing/log", "missing/log.PID");
}

Test(listing, is_coloured_only_on_a_terminal_that_wants_it)
{
    const char *on_terminal = "script -qec '$STCTRACE -e exit_group true' /dev/null";
    assert_contains(must_run("NO_COLOR= TERM=xterm %s", on_terminal).out,
                    "\033[1;33mexit_group\033[0m(0)");
    cr_assert_null(strchr(must_run("NO_COLOR=1 TERM=xterm %s", on_terminal).out, '\033'));
    must_run(
        "$STCTRACE -y -o plain cat /dev/null; cp plain log; $STCTRACE -y --color=always -o "
        "coloured --replay log;"
        "grep -q $'\\033' coloured && sed $'s/\\033\\\\[[0-9;]*m//g' coloured | diff - plain >&2");
}

Test(listing, explains_with_the_real_file_and_numbers)
{
    must_run("head -c 4000 /dev/zero >data.bin");
    const char *live =
        must_run("$STCTRACE --explain dd if=data.bin of=/dev/null bs=1600 skip=1 status=none").err;
    assert_contains(live, "/data.bin to byte 1600; no data moves\n");
    assert_contains(live,
                    "/data.bin at byte 3200; it asked for 1600 bytes, but the file ends there\n");
    write_text("pasted", "write(4</d/log>, \"x\", 1) = -1 ENOSPC (No space left on device)\n"
                         "kill(77, SIGTERM) = 0\n");
    const char *pasted = must_run("$STCTRACE --explain --replay pasted").err;
    assert_contains(pasted,
                    "    # tried to write 1 byte to /d/log, but no space is left on the device\n");
    assert_contains(pasted, "    # sends SIGTERM to task 77\n");
}

Test(listing, prints_a_log_and_a_recording_as_it_printed_the_run)
{
    const char *flags = "-f -tt -T -yy -v";
    for (int i = 0; i < 2; i++) {
        must_run("rm -rf run; mkdir run; cd run; $STCTRACE %s -o ../live --record ../recording "
                 "$TRACEES/varied_%s",
                 flags, i ? "sockets" : "files");
        must_run("$STCTRACE %s -o again --replay recording && diff live again >&2", flags);
        must_run("$STCTRACE %s -o again --replay live && diff <(grep -v '<unfin\\|resumed>' live) "
                 "again | grep '^<' >&2; test $? = 1",
                 flags);
    }
}

Test(listing, prints_what_a_plain_recording_has)
{
    must_run("seq 100 >a; $STCTRACE --record plain sh -c 'cat a | wc -c'");
    const char *text = must_run("$STCTRACE -f -y --replay plain").err;
    assert_contains(text, "{st_mode=S_IFREG|0");
    assert_contains(text, "st_size=292, ...}");
    assert_contains(text, "([3<pipe:[");
    assert_contains(text, "/a>, ");
}

Test(listing, replays_to_the_live_analysis)
{
    must_run("seq 30000 >a; $STCTRACE --out live -f -s0 -v -yy -tt -o log sh -c 'cp a b; sort -o c "
             "b; tail -c 9 c >>a; mv c d; cat d >/dev/null'");
    must_run("$STCTRACE --out again --replay log");
    must_run("files() { grep -F $PWD/ $1/files.csv | cut -d, -f2,4-8 | sort; }; test $(files live "
             "| wc -l) -ge 3 && diff <(files live) <(files again) >&2");
    assert_number(json_file_integer("again/summary.json", "unparsed_lines"), 0);
    assert_number(json_file_integer("again/summary.json", "block_references"),
                  json_file_integer("live/summary.json", "block_references"));
}

Test(listing, shows_a_blocked_call_before_it_ends)
{
    must_run("mkfifo gate; $STCTRACE -e trace=openat -o log cat gate & "
             "until grep -qs 'gate\", O_RDONLY$' log; do sleep 0.05; done; : >gate; wait $!");
    assert_contains(read_text("log"), "openat(AT_FDCWD, \"gate\", O_RDONLY)      = 3\n");
}

Test(listing, lets_no_raw_byte_of_a_log_reach_the_terminal)
{
    write_text("log", "write(1, \"\a\233x\", 3) = 3\n");
    assert_contains(must_run("$STCTRACE -a1 --replay log").err,
                    "write(1, \"\\007\\233x\", 3) = 3\n");
}
