/* The listing against strace's own, line by line. */
#include "stctrace/buffer.h"
#include "tests/support/shell.h"

TestSuite(against_strace, .init = enter_scratch, .fini = leave_scratch);

static const char *const programs[] = {
    "true",
    "cat ../tree/numbers ../tree/missing",
    "ls -lR ../tree",
    "cp -a ../tree copy",
    "tar cf tree.tar ../tree",
    "gzip -c ../tree/numbers",
    "find ../tree -name 'n*' -size +1",
    "sort --parallel=1 -S 1M -o sorted ../tree/numbers",
    "dd if=../tree/numbers of=part bs=700 skip=2 count=3 conv=fsync status=none",
    "grep -r 77 ../tree",
    "sed -n 5p ../tree/numbers",
    "perl -e 'open F, q(+>), q(f); print F 1 x 9000; seek F, 5, 0; <F>; truncate F, 1'",
    "sh -c 'exec 3>a; echo b >&3; mkdir d; mv a d; ln -s d e; rm -r d e'",
    "$TRACEES/varied_files",
    "$TRACEES/varied_process",
    "$TRACEES/varied_sockets",
};

struct agreement {
    int lines, differing, analysed, analysed_differing;
    struct buffer differences;
};

static void compare(struct agreement *total, const char *flags, const char *program)
{
    /* Later versions print some calls otherwise, so no listing can equal them all. */
    if (!strstr(must_run("strace -V").out, "version 6.1\n"))
        cr_skip_test("the listing has the form of strace 6.1, and this is another version");
    struct outcome outcome =
        must_run("$SOURCE/tests/e2e/against_strace.sh '%s' %s", flags, program);
    int *sums[] = {&total->lines, &total->differing, &total->analysed, &total->analysed_differing};
    char *next = (char *)outcome.out;
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        *sums[i] += (int)strtol(next, &next, 10);
    buffer_add_string(&total->differences, outcome.err);
}

static void judge(struct agreement *total, const char *what, int least_lines)
{
    const char *differences = buffer_string(&total->differences);
    cr_log_info("%s: %d of %d lines differ; of the analysed calls, %d of %d\n%s", what,
                total->differing, total->lines, total->analysed_differing, total->analysed,
                differences);
    cr_expect(total->lines >= least_lines && total->analysed > least_lines / 4);
    cr_expect(total->differing * 50 <= total->lines && !total->analysed_differing, "%.6000s",
              differences);
    buffer_free(&total->differences);
}

static void compare_all(const char *flags)
{
    must_run("mkdir -p tree/inner && seq 3000 >tree/numbers && ln -s ../numbers tree/inner/link");
    struct agreement total = {0};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        compare(&total, flags, programs[i]);
    judge(&total, flags, 1500);
}

Test(against_strace, with_no_flags)
{
    compare_all("");
}

Test(against_strace, unabridged_with_details)
{
    compare_all("-v -yy -s200");
}

Test(against_strace, with_the_flags_of_io_analysis)
{
    compare_all("-a1 -s0 -tt -v -yy -z");
}

Test(against_strace, with_prefixes_and_hex)
{
    compare_all("-ttt -r -T -n -i -x -s5 -y");
}

Test(against_strace, on_32_bit_programs)
{
    struct agreement total = {0};
    static const char *const names[] = {"files", "process", "sockets"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        must_run("gcc -m32 -static -D_GNU_SOURCE -w -I$SOURCE -o varied32 "
                 "$SOURCE/tests/tracees/varied_%s.c",
                 names[i]);
        if (shell("mkdir trial%zu && cd trial%zu && ../varied32", i, i).status == 126)
            cr_skip_test("this kernel runs no 32-bit programs");
        compare(&total, "-v -y -n", "../varied32");
    }
    judge(&total, "32-bit", 400);
}

Test(against_strace, selects_the_same_calls)
{
    static const char *const selections[] = {"-e trace=%file",
                                             "-e trace=%desc",
                                             "-e trace=%memory,%process,%signal,%network,%ipc",
                                             "-e trace=%creds,%clock,%pure",
                                             "-e trace=%stat,%statfs",
                                             "-e trace=%lstat,%fstatfs",
                                             "-e trace=%fstat,%%statfs",
                                             "-e trace=%%stat,/^p.*v$,?nothing,3",
                                             "-e !%desc,%file"};
    for (size_t i = 0; i < COUNT_OF(selections); i++) {
        must_run("names() { \"$@\" %s -o log $TRACEES/every_call 1 000000; cut -d'(' -f1 log | "
                 "grep -v ^syscall_; };"
                 "diff <(mkdir -p a; cd a; names strace) <(mkdir -p b; cd b; names $STCTRACE "
                 "--no-seccomp) >&2",
                 selections[i]);
    }
}
