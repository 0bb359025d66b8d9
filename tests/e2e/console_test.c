#include "tests/support/libc_write.h"
#include "tests/support/probing.h"

TestSuite(console, .init = enter_scratch, .fini = leave_scratch);

/* `text PID` is a checksum of all the code that the process has mapped. */
#define HELPERS                                                                                    \
    "set -e; await() { for _ in $(seq 3000); do eval \"$1\" && return; sleep 0.02; done; "         \
    "echo \"timed out: $1\" >&2; exit 1; }; "                                                      \
    "text() { awk '$2 == \"r-xp\" {print $1}' /proc/$1/maps | while IFS=- read -r from to; do "    \
    "dd if=/proc/$1/mem bs=4096 skip=$((0x$from / 4096)) count=$(((0x$to - 0x$from) / 4096)) "     \
    "status=none; done | cksum; }; "

/* `say` waits until its command has been obeyed, and `round` until the program has done one. */
#define ROUNDS                                                                                     \
    HELPERS "mkfifo fifo commands; said=0 rounds=0; : >errors; "                                   \
            "say() { printf '%%s\\nsync\\n' \"$1\" >&4; said=$((said + 1)); "                      \
            "await '(($(grep -c \"command sync\" errors) == said))'; }; "                          \
            "round() { printf x >&5; rounds=$((rounds + 1)); "                                     \
            "await '[ -e done ] && (($(wc -l <done) == rounds))'; }; "

#define TERMINAL                                                                                   \
    HELPERS "t() { tmux -S socket -f /dev/null \"$@\"; }; trap 't kill-server' EXIT; "             \
            "sees() { await \"t capture-pane -p -J -t $1 | grep -E '$2' >/dev/null\"; }; "         \
            "enter() { t send-keys -t \"$@\" Enter; }; "

/* Under Yama, only root and a process's ancestors may attach. */
static void need_attach(void)
{
    if (shell("[ $(id -u) = 0 ] || ! grep -qv 0 /proc/sys/kernel/yama/ptrace_scope").status)
        cr_skip("attaching is not permitted");
}

Test(console, a_script_sets_probes_before_the_command_runs)
{
    struct outcome outcome = must_run(
        "printf '%%s\\n' 'trace save REG rdi' 'trace svae' 'trace main' 'untrace 3' bogus "
        "wait list print print top help | \"$STCTRACE\" --out out --console " PROBED " writes 300");
    assert_contains(outcome.err, "nearest: save");
    assert_contains(outcome.err, "no command bogus");
    assert_contains(outcome.out, "removed probe 3: main");
    assert_contains(outcome.out, "probe 1: save REG rdi (300 hits");
    assert_number(occurrences(outcome.out, " rdi=0x3\n"), 300);
    assert_contains(outcome.out, "no new hits");
    assert_contains(outcome.out, "data");
    assert_contains(outcome.out, "untrace WHERE");
    assert_number(csv_number("out/files.csv", "path", "/data", "bytes_written"), 9300);
}

Test(console, the_command_does_not_read_the_commands)
{
    struct outcome outcome =
        must_run("echo list | \"$STCTRACE\" --record r --console readlink /proc/self/fd/0");
    cr_assert_str_eq(outcome.out, "no probes\n/dev/null\n");
}

Test(console, probes_come_and_go_on_a_patched_program)
{
    require_system_call_in_write();
    must_run(ROUNDS
             "\"$STCTRACE\" --out out --console " PROBED " rounds 200 <commands >log 2>errors & "
             "exec 4>commands 5>fifo; round; "
             "say 'trace syscall:write REG rdx'; say 'trace syscall:getppid'; round; "
             "say list; say 'untrace all'; round; "
             "libc=$(ldd " PROBED " | awk '/libc.so/ {print $3}'); "
             "at=$(nm -D \"$libc\" | awk '$3 ~ /^write@/ {print $1}'); "
             "moved=$(objdump -d --start-address=0x$at --stop-address=$((0x$at + 99)) \"$libc\" | "
             "grep -m1 -B1 syscall | awk -F: 'NR == 1 {print $1}' | tr -d ' '); "
             "say \"trace libc:write+$((0x$moved - 0x$at))\"; say 'trace strlen'; round; "
             "say list; say report; cp out/files.csv early.csv; exec 4>&- 5>&-; wait $!");
    const char *log = read_text("log");
    assert_contains(log, "syscall:write REG rdx (801 hits)");
    assert_contains(log, "syscall:getppid (1 hit)");
    assert_number(occurrences(log, "\nlibc:write+"), 801);
    assert_contains(log, "strlen (200 hits");
    assert_number(csv_number("early.csv", "path", "/data", "bytes_written"), 4 * 6200);
}

Test(console, detach_leaves_a_command_running_and_quit_ends_it)
{
    must_run(ROUNDS "\"$STCTRACE\" --record r --console --probe save --probe save%%return " PROBED
                    " rounds 2 <commands >log 2>errors & "
                    "exec 4>commands 5>fifo; round; echo detach >&4; wait $!; round");
    assert_number(count_lines(read_text("log")), 4);
    must_run("echo quit | \"$STCTRACE\" --record r --console sleep 1000");
}

Test(console, detaching_amid_traps_restores_every_byte)
{
    need_attach();
    const char *out =
        must_run(
            HELPERS PROBED
            " busy 100 & pid=$!; trap 'touch stop' EXIT; "
            "await '[ -e ready ]'; before=$(text $pid); "
            "for _ in 1 2 3 4 5 6; do "
            "printf '%%s\\n' 'trace step' 'wait 0.02' 'untrace step' 'trace step%%return' "
            "'wait 0.02' detach | \"$STCTRACE\" --record r --console -p $pid >/dev/null; done; "
            "\"$STCTRACE\" --probe step -p $pid 2>hits & await '[ -s hits ]'; kill -TERM $!; wait "
            "$!; "
            "\"$STCTRACE\" --probe step --probe stpe -p $pid 2>refusal && exit 1; "
            "[ \"$(text $pid)\" = \"$before\" ]; touch stop; wait $pid")
            .out;
    cr_assert_str_eq(out, "unharmed\n");
    assert_contains(read_text("refusal"), "nearest: step");
}

Test(console, a_stopped_job_leaves_the_terminal_to_the_shell)
{
    if (shell("command -v tmux").status)
        cr_skip("needs tmux");
    must_run(TERMINAL
             "t new -d -s job -x 200 -y 60 'HISTFILE= bash --norc'; "
             "enter job '\"$STCTRACE\" --record r --console sleep 1000'; sees job '^.stctrace'; "
             "t send-keys -t job C-z; sees job Stopped; enter job 'echo $((6 * 7))'; sees job ^42; "
             "enter job fg; await '(($(t capture-pane -p -t job | grep -c ^.stctrace) == 2))'; "
             "enter job list; sees job '^no probes'");
}

Test(console, sqlite_in_a_terminal)
{
    need_attach();
    if (shell("command -v tmux && command -v sqlite3").status)
        cr_skip("needs tmux and sqlite3");
    must_run(
        TERMINAL
        "prompts() { await \"((\\$(t capture-pane -p -t console | grep -c '^(stctrace)') == "
        "$1))\"; }; "
        "HOME=$PWD t new -d -s sql -x 120 -y 60 'exec sqlite3 db'; sees sql 'sqlite>'; "
        "pid=$(t display -p -t sql '#{pane_pid}'); before=$(text $pid); "
        "t new -d -s console -x 120 -y 60 \"stty -g >modes; '$STCTRACE' --record r --console -p "
        "$pid; "
        "echo status \\$?; stty -g >>modes; cat\"; prompts 1; "
        "enter console 'race sqlite3_step REG rdi' C-a t; sees console 'set in 1 place'; "
        "[ \"$(text $pid)\" != \"$before\" ]; "
        "enter sql 'select 6 * 7; '; sees sql '^42'; "
        "prompts 2; enter console pr Tab; sees console '^sqlite3_step [0-9:.]+ [+][0-9.]+ rdi=0x'; "
        "prompts 3; enter console Up; sees console 'no new hits'; "
        "prompts 4; enter console 'untrace sqlite3_step'; sees console removed; "
        "[ \"$(text $pid)\" = \"$before\" ]; "
        "prompts 5; enter console 'trace sqlite3_step%%return'; prompts 6; "
        "enter sql 'select 7 * 8; '; sees sql '^56'; "
        "enter console detach; sees console 'status 0'; "
        "enter sql 'select 8 * 9; '; sees sql '^72'; [ \"$(text $pid)\" = \"$before\" ]; "
        "await '(($(wc -l <modes) == 2))'; (($(uniq modes | wc -l) == 1))");
}
