#include "analysis/top/rates.h"

#include <xxhash.h>

#include "analysis/model/model.h"
#include "analysis/stats/selection.h"

static void add_rate(struct rate *sum, const struct rate *more)
{
    sum->bytes[0] += more->bytes[0];
    sum->bytes[1] += more->bytes[1];
    sum->calls += more->calls;
    sum->syncs += more->syncs;
    sum->time += more->time;
    sum->longest = MAX(sum->longest, more->longest);
}

static struct rate *new_rate(struct period *period, enum rate_kind kind, uint64_t key,
                             const char *name)
{
    struct rate *rate = arena_take(&period->arena, sizeof *rate);
    rate->name = name ? arena_string(&period->arena, name) : NULL;
    rate->stored = true;
    map_put(&period->rates[kind], key, rate);
    return rate;
}

static struct rate *rate_of_file(struct period *period, const struct analysis_options *selection,
                                 const struct file *file)
{
    struct rate *rate = map_get(&period->rates[RATES_OF_FILES], (uintptr_t)file);
    if (rate)
        return rate;
    const char *name = path_text(file->name->path, &period->text);
    bool counted = selection_judge(selection, name) == VERDICT_INCLUDED;
    rate = new_rate(period, RATES_OF_FILES, (uintptr_t)file, counted ? name : NULL);
    rate->stored = file_is_storage(file) || file->type == FILE_DIRECTORY;
    return rate;
}

static struct rate *rate_of_process(struct period *period, const struct process *process)
{
    /* An exec gives the process another command, and so another row. */
    uint64_t key = (uintptr_t)process->command ^ (uint64_t)process->id << 44;
    struct rate *rate = map_get(&period->rates[RATES_OF_PROCESSES], key);
    if (rate)
        return rate;
    const char *slash = memrchr(process->command, '/', strcspn(process->command, " "));
    period->text.size = 0;
    buffer_format(&period->text, "%d %.200s", process->pid, slash ? slash + 1 : process->command);
    return new_rate(period, RATES_OF_PROCESSES, key, period->text.bytes);
}

static void count(struct period *period, const struct analysis_options *selection,
                  const struct effect *effect, const struct file *file, const struct rate *work)
{
    struct rate *rate = rate_of_file(period, selection, file);
    if (!rate->name)
        return;
    add_rate(rate, work);
    add_rate(rate->stored ? &period->stored : &period->other, work);
    if (rate->stored && effect->process)
        add_rate(rate_of_process(period, effect->process), work);
}

void period_add(struct period *period, const struct analysis_options *selection,
                const struct event *event, const struct effect *effect)
{
    for (size_t i = 0; i < effect->access_count; i++) {
        const struct access *access = &effect->accesses[i];
        struct rate work = {.calls = 1};
        work.bytes[access->write] = access->length;
        work.time = work.longest = (uint64_t)MAX(access->end - access->start, 0);
        count(period, selection, effect, access->file, &work);
    }
    if (event->kind == EVENT_LOST)
        period->lost_events += event->lost.count;
    if ((event->kind != EVENT_CALL && event->kind != EVENT_REQUEST) || !event_is_analysed(event))
        return;
    period->calls += event->kind == EVENT_CALL;
    if (event_is_sync(event) && effect->open[0] && event_succeeded(event)) {
        struct rate work = {.calls = 1, .syncs = 1};
        work.time = work.longest = (uint64_t)event->duration;
        count(period, selection, effect, file_of(effect->open[0]), &work);
    }
}

void period_close(struct period *period, int64_t length)
{
    period->length = MAX(length, 1);
    MAP_FOR_EACH (entry, &period->rates[RATES_OF_FILES]) {
        const struct rate *file = entry->value;
        const char *slash = file->name && file->stored ? strrchr(file->name, '/') : NULL;
        if (!slash)
            continue;
        period->text.size = 0;
        buffer_add(&period->text, file->name, (size_t)(slash - file->name) + 1);
        uint64_t key = XXH3_64bits(period->text.bytes, period->text.size);
        struct rate *folder = map_get(&period->rates[RATES_OF_FOLDERS], key);
        add_rate(folder ? folder
                        : new_rate(period, RATES_OF_FOLDERS, key, buffer_string(&period->text)),
                 file);
    }
}

void period_destroy(struct period *period)
{
    if (!period)
        return;
    for (enum rate_kind kind = 0; kind < RATE_KINDS; kind++)
        map_free(&period->rates[kind]);
    blocked_free(&period->blocked);
    arena_free(&period->arena);
    buffer_free(&period->text);
    free(period);
}
