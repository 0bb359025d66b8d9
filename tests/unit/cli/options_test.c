#include "tests/support/shell.h"
#include "tracer/cli/options.h"

static struct options options;
static struct failure failure;

static bool parse(char **words)
{
    int count = 0;
    while (words[count])
        count++;
    free(options.live.pids.items);
    options = (struct options){0};
    failure = (struct failure){0};
    return options_parse(&options, count, words, &failure);
}

#define PARSE(...) parse((char *[]){"stctrace", __VA_ARGS__, NULL})

Test(options, leaves_the_command_its_own_options)
{
    char *words[] = {"stctrace", "--tables", "ls", "--exact", NULL};
    cr_assert(parse(words));
    cr_assert(options.analysis.tables && !options.analysis.exact);
    cr_assert(options.live.command == words + 2);
}

Test(options, takes_options_among_the_files_of_a_replay)
{
    char *words[] = {"stctrace", "--replay", "a",     "--out",   "r",
                     "-",        "--",       "--odd", "--exact", NULL};
    cr_assert(parse(words));
    assert_str(options.analysis.folder, "r");
    assert_number(options.replay.path_count, 4);
    assert_str(options.replay.paths[0], "a");
    assert_str(options.replay.paths[1], "-");
    assert_str(options.replay.paths[3], "--exact");
}

Test(options, reads_lists_of_processes)
{
    cr_assert(PARSE("-p", "1,22 333", "-p4"));
    assert_number(options.live.pids.count, 4);
    assert_number(options.live.pids.items[2], 333);
    cr_assert_not(PARSE("-p", "0"));
    cr_assert_not(PARSE("-p", ""));
}

Test(options, names_what_is_wrong)
{
    cr_assert_not(PARSE("--out"));
    assert_contains(failure.message, "--out needs a value");
    cr_assert_not(PARSE("--exact=1", "true"));
    assert_contains(failure.message, "takes no value");
    cr_assert_not(PARSE("--tables"));
    assert_contains(failure.message, "nothing to trace");
    cr_assert_not(PARSE("--attach-filter", "true"));
    assert_contains(failure.message, "goes with -p");
}
