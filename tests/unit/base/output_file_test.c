#include "stctrace/output_file.h"

#include <signal.h>
#include <sys/resource.h>

#include "tests/support/shell.h"

TestSuite(output_file, .init = enter_scratch, .fini = leave_scratch);

Test(output_file, the_old_file_stays_until_the_new_is_whole)
{
    struct output_file file;
    struct failure failure = {0};
    must_run("mkdir out && echo old >out/a");
    cr_assert(output_open(&file, "out", "a", &failure));
    fputs("new\n", file.stream);
    fflush(file.stream);
    cr_assert_str_eq(read_text("out/a"), "old\n");
    cr_assert(output_commit(&file, &failure));
    cr_assert_str_eq(must_run("ls -A out; cat out/a").out, "a\nnew\n");
}

Test(output_file, a_failed_write_leaves_nothing)
{
    struct output_file file;
    struct failure failure = {0};
    struct rlimit limit;
    must_run("mkdir out && echo old >out/a");
    cr_assert(output_open(&file, "out", "a", &failure));
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max});
    fprintf(file.stream, "%10000d", 1);
    bool whole = output_commit(&file, &failure);
    setrlimit(RLIMIT_FSIZE, &limit);
    cr_assert_not(whole);
    assert_contains(failure.message, "cannot write out/a");
    cr_assert_str_eq(must_run("ls -A out; cat out/a").out, "a\nold\n");
}

Test(output_file, only_a_link_that_the_user_named_is_followed)
{
    struct output_file file;
    struct failure failure = {0};
    must_run("echo old >target && ln -s target planted && ln -s target named");
    cr_assert(output_open(&file, ".", "planted", &failure) && output_commit(&file, &failure));
    cr_assert_str_eq(read_text("target"), "old\n");
    cr_assert(output_open(&file, NULL, "named", &failure) && output_commit(&file, &failure));
    must_run("test -L named && test ! -s target");
}
