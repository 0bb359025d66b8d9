#include "tests/fuzz/fuzz.h"

#include <assert.h>

#include "tracer/cli/outputs.h"

static char names[MAX_FUZZ_FILES][sizeof "input.1"] = {"input.1", "input.2", "input.3", "input.4"};

void fuzz_write(size_t number, const void *data, size_t size)
{
    FILE *file = fopen(names[number - 1], "we");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
}

/* Parsed once, as the program does: options are never freed. */
static struct options *options_for(size_t choice)
{
    static const char *const outputs[] = {
        "--out report --tables --stacks --policies lru --cache-sizes 2",
        "--print -f -tt -T -yy -k -C -o /dev/null",
        "--explain -o /dev/null",
        "--record /dev/null --timeline timeline.json",
        "--export-fio fio.log",
    };
    static struct {
        struct options options;
        char text[200];
        ARRAY(char *) words;
    } parsed[COUNT_OF(outputs)];
    /* A report takes far longer to write than the others, so it has fewer turns. */
    size_t i = choice % 31 == 0 ? 0 : 1 + choice % (COUNT_OF(outputs) - 1);
    if (parsed[i].words.count == 0) {
        snprintf(parsed[i].text, sizeof parsed[i].text, "stctrace %s --replay -", outputs[i]);
        for (char *rest = parsed[i].text; rest;)
            ARRAY_PUSH(parsed[i].words, strsep(&rest, " "));
        ARRAY_PUSH(parsed[i].words, NULL);
        struct failure failure = {0};
        if (!options_parse(&parsed[i].options, (int)parsed[i].words.count - 1,
                           parsed[i].words.items, &failure))
            abort();
    }
    return &parsed[i].options;
}

void fuzz_replay(size_t count, size_t choice)
{
    char *paths[MAX_FUZZ_FILES];
    for (size_t i = 0; i < count; i++)
        paths[i] = names[i];
    struct failure failure = {0};
    struct outputs outputs;
    if (!outputs_open(&outputs, options_for(choice), "stctrace", &failure))
        abort();
    bool replayed =
        replay_run(&(struct replay_options){paths, count, NULL}, &outputs.sink, &failure);
    assert(replayed != failed(&failure));
    outputs.sink.finish(&outputs.sink, &failure);
}
