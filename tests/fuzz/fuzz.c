#include "tests/fuzz/fuzz.h"

#include <assert.h>

#include "stctrace/map.h"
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
        "--manifest step.json",
        "--manifest step.d",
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

static void replay_into(size_t count, struct consumer *consumer)
{
    char *paths[MAX_FUZZ_FILES];
    for (size_t i = 0; i < count; i++)
        paths[i] = names[i];
    struct failure failure = {0};
    bool replayed = replay_run(&(struct replay_options){paths, count, NULL}, consumer, &failure);
    assert(replayed != failed(&failure));
    consumer->finish(consumer, &failure);
}

/* Holds a source to the promises in event.h. */
struct checker {
    struct consumer consumer;
    bool follows_tasks; /* A recording only repeats what it was given. */
    size_t events, ends, open_calls;
    struct map tasks;
};

static void need_everything(struct consumer *consumer, struct needs *needs)
{
    (void)consumer;
    for (enum call_id call = CALL_UNKNOWN; call < CALL_COUNT; call++) {
        call_set_add(&needs->contents, call);
        call_set_add(&needs->stacks, call);
    }
}

static void check_event(struct consumer *consumer, const struct event *event)
{
    struct checker *checker = (struct checker *)consumer;
    assert(checker->events > 0 || event->kind == EVENT_START);
    assert(event->kind < EVENT_KIND_COUNT && event->call < CALL_COUNT && event->abi < ABI_COUNT);
    checker->events++;
    checker->ends += event->kind == EVENT_END;
    for (size_t i = 0; i < event->attachment_count; i++) {
        const struct attachment *attachment = &event->attachments[i];
        assert((uintptr_t)attachment->data % 8 == 0 &&
               ((const char *)attachment->data)[attachment->size] == '\0');
    }
    if (!checker->follows_tasks)
        return;
    if (event->kind == EVENT_TASK)
        map_put(&checker->tasks, (uint64_t)event->tid, checker);
    assert(!event->tid || map_get(&checker->tasks, (uint64_t)event->tid));
    checker->open_calls += event->kind == EVENT_ENTER;
    checker->open_calls -= event->kind == EVENT_CALL && (event->flags & CALL_WAS_ENTERED);
}

static bool check_end(struct consumer *consumer, struct failure *failure)
{
    (void)failure;
    struct checker *checker = (struct checker *)consumer;
    assert((checker->ends > 0) == (checker->events > 0) && checker->open_calls == 0);
    map_free(&checker->tasks);
    return true;
}

void fuzz_replay(size_t count, size_t choice, bool is_log)
{
    if (choice % 2) {
        struct checker checker = {.consumer = {need_everything, check_event, NULL, check_end},
                                  .follows_tasks = is_log};
        replay_into(count, &checker.consumer);
        return;
    }
    struct failure failure = {0};
    struct consumer *outputs = outputs_open(options_for(choice / 2), &failure);
    if (!outputs)
        abort();
    replay_into(count, outputs);
}
