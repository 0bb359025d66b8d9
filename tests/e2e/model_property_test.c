/* Random sequences of calls leave the model where the kernel is: see tracees/random_io.c. */
#include "tests/support/shell.h"

TestSuite(model_property, .init = enter_scratch, .fini = leave_scratch);

#define ANALYSE "$STCTRACE --tables --policies lru --include '*/walk/data/*' --out out"

/* A line for each file, with its transfers in order; so ids need not match, but files must. */
#define BY_FILE                                                                                    \
    "awk -F, '$4 > 0 { all[$1] = all[$1] \" \" $2 \":\" $3 \"+\" $4 } "                            \
    "END { for (file in all) print all[file] }' | sort"

static void check(const char *tracer, const char *then, int seed, const char *arguments)
{
    must_run("rm -rf walk out && mkdir walk && %s $TRACEES/random_io \"$PWD/walk\" %d %s && %s",
             tracer, seed, arguments, then);
    must_run("cat walk/truth | " BY_FILE " | tr ' ' '\\n' >expected");
    must_run("awk -F, -v OFS=, '{ print $8, $4, $6, $7 }' out/2fileref.csv | " BY_FILE
             " | tr ' ' '\\n' >actual");
    cr_assert(count_lines(read_text("expected")) > 100);
    struct outcome difference = shell("diff expected actual");
    cr_assert(difference.status == 0, "seed %d:\n%.1000s", seed, difference.out);
}

Test(model_property, live)
{
    for (int seed = 1; seed <= 4; seed++) {
        check(ANALYSE " --", "true", seed, "1500");
        assert_number(json_file_integer("out/summary.json", "assumed_offsets"), 0);
    }
}

Test(model_property, recorded)
{
    check("$STCTRACE --record run.stc --", ANALYSE " --replay run.stc", 5, "1500");
}

Test(model_property, log_with_names)
{
    for (int seed = 6; seed <= 7; seed++)
        check("strace -f -tt -v -yy -s0 -o log", ANALYSE " --replay log", seed, "1000");
}

Test(model_property, log_without_names)
{
    for (int seed = 8; seed <= 9; seed++)
        check("strace -f -o log", ANALYSE " --replay log", seed, "1000");
}

Test(model_property, racing_threads_live)
{
    check(ANALYSE " --", "true", 10, "1000 race");
    check(ANALYSE " --no-patch --", "true", 11, "150 race");
}

Test(model_property, racing_threads_in_a_log)
{
    check("strace -f -o log", ANALYSE " --replay log", 12, "100 race");
}
