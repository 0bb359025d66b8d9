#include <stdio.h>

#include "tests/support/libc_write.h"
#include "tests/support/probing.h"

TestSuite(probe, .init = enter_scratch, .fini = leave_scratch);

#define BUILD_PROBED "cc -w -O2 -D_GNU_SOURCE -pthread \"$SOURCE/tests/tracees/probed.c\" "

/* Turns a disassembly into lines of an address and an instruction. */
#define INSTRUCTIONS "sed -n 's/^ *\\([0-9a-f]*\\):\\t/\\1 /p'"

static const char *hits(const char *arguments)
{
    return must_run("\"$STCTRACE\" %s", arguments).err;
}

Test(probe, each_hit_has_its_line_and_values)
{
    const char *text = hits("--probe 'step PID REG rdi REG rsi' " PROBED " plain 300");
    assert_number(count_lines(text), 300);
    long long previous = 0;
    for (int i = 0; i < 300; i++, text = strchr(text, '\n') + 1) {
        long long hour, minute, second, micro, gap_seconds, gap_micro;
        unsigned value;
        char symbol[32];
        assert_number(
            sscanf(text, "step %lld:%lld:%lld.%6lld +%lld.%6lld pid=%*d rdi=%x rsi=%*x %31s", &hour,
                   &minute, &second, &micro, &gap_seconds, &gap_micro, &value, symbol),
            8);
        assert_number(value, i);
        cr_assert_str_eq(symbol, "<greeting+0x1>");
        long long time = ((hour * 60 + minute) * 60 + second) * 1000000 + micro;
        if (time >= previous)
            assert_number(gap_seconds * 1000000 + gap_micro, i ? time - previous : 0);
        previous = time;
    }
    cr_assert_str_empty(must_run("ls | grep stctrace- || true").out);
}

Test(probe, racing_threads_miss_nothing)
{
    const char *text =
        hits("--probe 'step REG rdi' --probe 'step%return REG rax' " PROBED " threads 300");
    assert_number(count_lines(text), 2 * 8 * 300);
    assert_number(occurrences(text, " rdi=0x12b\n"), 8);
    assert_number(occurrences(text, " rax=0x256\n"), 8);
}

Test(probe, stop_signals_miss_nothing)
{
    assert_number(count_lines(hits("--probe step " PROBED " stops 200")), 8 * 200);
}

Test(probe, threads_may_die_at_a_probe)
{
    for (int count = 20; count < 30; count++)
        must_run("\"$STCTRACE\" --probe step " PROBED " upheaval %d", count);
}

Test(probe, follows_fork_vfork_and_exec)
{
    assert_number(count_lines(hits("--probe step " PROBED " family 5")), 20);
    assert_number(count_lines(hits("--no-seccomp --probe step " PROBED " family 5")), 20);
    assert_number(count_lines(hits("--probe probed:step env " PROBED " plain 5")), 5);
    /* A listing of the first task alone must not leave children to die of a breakpoint. */
    hits("--no-seccomp -o log --probe step " PROBED " family 5");
    assert_number(occurrences(read_text("log"), "probe step"), 5);
}

Test(probe, follows_dlopen_from_before_the_constructor)
{
    must_run("cc -shared -fPIC -o libplug.so \"$SOURCE/tests/data/probes/plug.c\"");
    const char *text =
        hits("--probe 'plug_work REG rdi' --probe libplug.so:plug_work%return " PROBED " plugin 3");
    assert_number(count_lines(text), 12);
    assert_number(occurrences(text, "rdi=0x77"), 3);
}

Test(probe, returns_survive_recursion_tail_calls_and_longjmp)
{
    const char *text = hits("--probe 'descend%return REG rax' --probe 'hand_over%return REG rax' "
                            "--probe 'step%return REG rax' --probe leap%return " PROBED
                            " returns 2>&1 | cut -d' ' -f1,4 >&2");
    cr_assert_str_eq(text, "descend%return rax=0x1\ndescend%return rax=0x2\n"
                           "descend%return rax=0x3\ndescend%return rax=0x4\n"
                           "step%return rax=0x2a\nhand_over%return rax=0x2a\n"
                           "leap%return\nleap%return\n");
}

Test(probe, cplusplus_names_and_exceptions)
{
    if (shell("c++ -o throwing \"$SOURCE/tests/data/probes/throwing.cc\"").status)
        cr_skip("no C++ compiler");
    const char *text = hits("--probe shop::Cart::add --probe 'shop::Cart::add(int) const%return' "
                            "--probe 'shop::Cart::add(double, char)' --probe shop::twice "
                            "--probe 'shop::twice<long>' ./throwing");
    assert_number(occurrences(text, "shop::Cart::add "), 7);
    assert_number(occurrences(text, "const%return "), 3);
    assert_number(occurrences(text, "char) "), 1);
    assert_number(occurrences(text, "shop::twice "), 2);
    assert_number(occurrences(text, "<long> "), 1);
    assert_contains(shell("\"$STCTRACE\" --probe add ./throwing").err, "nearest: shop::Cart::add");
}

Test(probe, indirect_and_versioned_functions)
{
    assert_number(occurrences(hits("--probe 'strlen REG rdi' " PROBED " strings 50"), "<greeting>"),
                  50);
    assert_number(count_lines(hits("--probe libc:write@GLIBC_2.2.5 " PROBED " writes 2")), 8);
    struct outcome old = shell("\"$STCTRACE\" --probe libc:write@NONE " PROBED " plain");
    assert_number(old.status, 1);
    assert_contains(old.err, "there is write@GLIBC_2.2.5");
}

static void check_build(const char *flags)
{
    if (shell(BUILD_PROBED "%s -o built 2>/dev/null", flags).status)
        cr_skip("cannot build with %s", flags);
    assert_number(count_lines(hits("--probe step --probe step%return ./built family 5")), 40);
    assert_number(count_lines(hits("--probe descend%return --probe leap%return ./built returns")),
                  6);
    assert_number(count_lines(hits("--probe step ./built traps")), 4);
    cr_assert_geq(count_lines(hits("--probe strlen ./built strings 100")), 100);
}

Test(probe, static_program)
{
    check_build("-static");
}

Test(probe, program_of_32_bits)
{
    check_build("-m32");
}

Test(probe, any_instruction_runs_as_in_place_under_signals)
{
    must_run("objdump --no-show-raw-insn --disassemble=awkward " PROBED " | " INSTRUCTIONS
             " >code; "
             "read -r start _ <code; while read -r at _; do "
             "set -- \"$@\" --probe awkward+$((0x$at - 0x$start)); done <code; "
             "\"$STCTRACE\" \"$@\" " PROBED " storm 100 2>hits");
    int instructions = count_lines(must_run("grep -v ud2 code").out);
    cr_assert_gt(instructions, 30);
    assert_number(count_lines(read_text("hits")), 100 * instructions);
    assert_number(count_lines(must_run("cut -d' ' -f1 hits | sort | uniq -c | grep ' 100 '").out),
                  instructions);
}

Test(probe, a_fault_neither_loses_nor_repeats_a_hit)
{
    assert_number(count_lines(hits("--probe load " PROBED " faults 10")), 10);
}

Test(probe, the_program_keeps_its_own_sigtrap)
{
    assert_number(count_lines(hits("--probe step " PROBED " traps")), 4);
    assert_number(count_lines(hits("--no-seccomp --probe step " PROBED " traps")), 4);
}

Test(probe, works_with_the_fast_path)
{
    must_run("\"$STCTRACE\" --out fast --probe save --probe save%%return " PROBED " writes 1000");
    must_run("\"$STCTRACE\" --no-patch --out slow --probe save --probe save%%return " PROBED
             " writes 1000");
    assert_number(csv_number("fast/files.csv", "path", "/data", "bytes_written"), 31000);
    assert_number(csv_number("fast/functions.csv", "function", "save", "calls"), 1000);
    assert_number(csv_number("fast/functions.csv", "function", "save", "bytes_written"), 30000);
    cr_assert_lt(json_file_integer("fast/summary.json", "stops"),
                 json_file_integer("slow/summary.json", "stops") - 6000);
}

Test(probe, hits_on_the_way_to_a_hot_call)
{
    require_system_call_in_write();
    must_run("libc=$(ldd " PROBED " | awk '/libc.so/ {print $3}'); "
             "nm -D \"$libc\" | awk '$3 ~ /^write@/ {print $1}' >at; "
             "objdump -d --no-show-raw-insn --start-address=0x$(cat at) \"$libc\" 2>/dev/null "
             "| " INSTRUCTIONS " | sed '/syscall/q' | tail -2 >code; "
             "while read -r here _; do "
             "\"$STCTRACE\" --out out -o log -e trace=none --probe libc:write+$((0x$here - 0x$(cat "
             "at))) " PROBED " writes 200 || exit; grep -c probe log; done <code >counts");
    cr_assert_str_eq(read_text("counts"), "800\n800\n");
    assert_number(csv_number("out/files.csv", "path", "/data", "bytes_written"), 6200);
}

Test(probe, system_calls)
{
    const char *text = hits("--probe 'syscall:write REG rax REG rsi REG rdx' "
                            "--probe 'syscall:write%return REG rax' " PROBED " writes 200");
    assert_number(count_lines(text), 1600);
    assert_number(occurrences(text, "<greeting> rdx=0xa\n"), 600);
    assert_number(occurrences(text, " rax=0x1 rsi="), 800);
    assert_number(occurrences(text, " rax=0xa\n"), 600);
    hits("--out out -o log -e trace=none --probe syscall:write " PROBED " writes 200");
    assert_number(occurrences(read_text("log"), "probe syscall:write"), 800);
}

Test(probe, stacks)
{
    const char *text =
        hits("--probe 'syscall:write STACK' --probe 'save STACK' " PROBED " writes 1");
    assert_number(occurrences(text, "(main+"), 5);
    assert_number(occurrences(text, "(save+"), 4);
}

Test(probe, hits_reach_the_other_outputs)
{
    cr_assert_str_empty(hits("-o live -e trace=write --record all.stc --timeline all.json "
                             "--probe 'save REG rdi' --probe save%return " PROBED " writes 2"));
    hits("-o replayed -e trace=write --replay all.stc");
    must_run("diff <(grep -F '***' live) <(grep -F '***' replayed)");
    cr_assert_str_eq(must_run("head -6 live | cut -c1-4").out,
                     "*** \nwrit\nwrit\nwrit\n*** \nwrit\n");
    assert_contains(read_text("all.json"), "rdi=0x3");
}

static void check_refusal(const char *probe, const char *program, const char *reason)
{
    struct outcome outcome = shell("\"$STCTRACE\" --probe '%s' %s writes", probe, program);
    assert_number(outcome.status, 1);
    assert_number(count_lines(outcome.err), 1);
    assert_contains(outcome.err, reason);
    must_run("test ! -e data");
}

Test(probe, mistakes_stop_the_command_before_it_runs)
{
    must_run("echo 'void step(void) {} int main(void) { step(); }' | cc -x c -o small - && "
             "strip -o bare small");
    check_refusal("stpe", "./small", "nearest: step");
    check_refusal("step", "./bare", "bare is stripped");
    check_refusal("libc:wirte", PROBED, "nearest: write");
    check_refusal("awkward+1", PROBED, "the nearest are awkward+0x0 and awkward+0x4");
    check_refusal("load+4", PROBED, "only 4 bytes long");
    check_refusal("greeting", PROBED, "a variable");
    check_refusal("syscall:opnat", PROBED, "nearest: openat");
    check_refusal("step REG rzx", PROBED, "no register rzx");
}

Test(probe, a_name_that_may_yet_come_is_a_warning)
{
    const char *text = hits("--probe stpe --probe libnone:f " PROBED " plain");
    assert_contains(text, "waiting for it to be loaded");
    assert_contains(
        text, "never set: probe stpe: no such function in probed or its libraries; nearest: step");
    assert_contains(text, "never set: probe libnone:f: no library or program called libnone");
}
