/* The totals that come from calls that fail, and from lookups by path. */
#include <errno.h>

#include "analysis/stats/counted_call.h"
#include "analysis/stats/selection.h"

static bool is_lookup(const struct counted_call *call)
{
    enum operation operation = syscall_row(call->event->call)->operation;
    return (operation == OP_OPEN || operation == OP_STAT || operation == OP_LOOKUP ||
            operation == OP_EXEC) &&
           !call->effect->open[0] && event_slot(call->event, ROLE_PATH) >= 0;
}

static struct failed_call *count_failure(const struct counted_call *call, const char *path)
{
    struct failed_call *failure =
        failures_add(&call->tally->failures, call->event, call->effect->process->id, path);
    failure->event = call->tally->events;
    failure->found = call->process->found;
    return failure;
}

static void follow_search(const struct counted_call *call, const char *path,
                          struct failed_call *failure)
{
    struct lookup lookup = {
        .path = path,
        .failure = failure,
        .only_looks = syscall_row(call->event->call)->operation == OP_STAT,
        .time = call->time.timing,
        .process = call->effect->process->id,
        .program = call->effect->process->executable,
    };
    search_take(&call->thread->search, &call->tally->threads.search_lists, &lookup);
}

/* By the path that the program gave: the kernel's name for what it found may be another. */
static const char *name_as_asked(struct tally *tally, const char *asked)
{
    if (asked[0] == '/')
        return asked;
    const char *path = model_name_file(tally->model, 0, &tally->text);
    return strcmp(basename(path), basename(asked)) == 0 ? path : asked;
}

void count_outcome(const struct counted_call *call)
{
    struct tally *tally = call->tally;
    const struct event *event = call->event;
    bool looks_up = is_lookup(call), failed = result_is_error(event->result);
    tally->lookups.attempts += looks_up;
    call->process->found += looks_up && !failed;
    if (!failed && !(looks_up && call->thread->search.tries.count))
        return;
    const char *asked =
        looks_up ? event_string(event, ATTACH_STRING, event_slot(event, ROLE_PATH)) : NULL;
    if (!failed) {
        if (asked && asked[0])
            follow_search(call, name_as_asked(tally, asked), NULL);
        return;
    }
    bool first_is_text = syscall_row(event->call)->operation == OP_SYMLINK;
    const char *path = model_name_file(tally->model, first_is_text, &tally->text);
    struct failed_call *failure = count_failure(call, path);
    if (!asked || !asked[0] || (event->result != -ENOENT && event->result != -ENOTDIR) ||
        selection_judge(tally->options, path) != VERDICT_INCLUDED)
        return;
    lookups_add_failure(&tally->lookups, path, call->time.timing);
    call->process->failed_lookups++;
    blame(call, HABIT_SEARCHING, 0);
    follow_search(call, path, failure);
}
