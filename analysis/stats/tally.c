/* The totals that come from events other than calls. */
#include "analysis/stats/tally.h"

enum { MAX_NOTES = 100 };

static void take_start(struct tally *tally, const struct event *event)
{
    tally->promises =
        tally->traces ? tally->promises & event->start.promises : event->start.promises;
    if (tally->traces++)
        return;
    tally->source =
        event->start.source <= SOURCE_BLOCKS ? (enum source_kind)event->start.source : SOURCE_LOG;
    tally->time_base = event->start.time_base <= TIME_RELATIVE
                           ? (enum time_base)event->start.time_base
                           : TIME_NONE;
    tally->utc_offset = event->start.utc_offset;
    const struct attachment *words = event_attachment(event, ATTACH_STRING, SLOT_COMMAND);
    if (!words)
        return;
    size_t size = words->size; /* A server pads the title that it gives itself. */
    while (tally->source == SOURCE_ATTACH && size &&
           strchr(" ", ((const char *)words->data)[size - 1]))
        size--;
    tally->command = arena_command(&tally->arena, words->data, size);
}

/* A calibration under load overshoots. No stop can add more than the quickest calls took in all. */
static double credible_share(const struct tally *tally, uint64_t bias)
{
    if (!bias)
        return 1;
    struct latency pool = {0};
    for (size_t i = 0; i < CALL_COUNT; i++)
        latency_pool_stopped(&pool, &tally->calls[i].latency);
    uint64_t quick = latency_first_decile(&pool);
    latency_free(&pool);
    return quick < bias ? (double)quick / (double)bias : 1;
}

static void take_end(struct tally *tally, const struct event *event)
{
    /* Several recordings each have their own bias: weigh them by the calls that they bear on. */
    double before = (double)tally->stopped_calls, added = (double)event->end.stopped_calls;
    uint64_t claimed = event->end.duration_bias & UINT32_MAX;
    double credible = credible_share(tally, claimed), bias = credible * (double)claimed;
    if (before + added > 0)
        bias = ((double)tally->duration_bias * before + bias * added) / (before + added);
    tally->duration_bias = (uint64_t)(bias + 0.5);
    tally->stops += event->end.stops;
    tally->stopped_calls += event->end.stopped_calls;
    tally->unstopped_calls += event->end.unstopped_calls;
    tally->unparsed_lines += event->end.unparsed_lines;
    tally->stop_time +=
        event->end.stops * (uint64_t)(credible * (double)(event->end.stop_cost & UINT32_MAX));
    tally->ended_traces++;
}

static void take_note(struct tally *tally, const struct event *event)
{
    const char *message = event_string(event, ATTACH_STRING, SLOT_MESSAGE);
    if (!message)
        return;
    for (size_t i = 0; i < tally->notes.count; i++)
        if (strcmp(tally->notes.items[i], message) == 0)
            return;
    if (tally->notes.count < MAX_NOTES)
        ARRAY_PUSH(tally->notes, arena_string(&tally->arena, message));
    else
        tally->dropped_notes++;
}

static void take_sample(struct tally *tally, const struct event *event, const struct effect *effect)
{
    struct timed_sample point = {.time = tally_elapsed(tally, event->time)};
    const uint64_t *words = event_words(event, SLOT_SUBJECT, sizeof point.sample / sizeof *words);
    if (!words || !effect->process)
        return;
    memcpy(&point.sample, words, sizeof point.sample);
    sample_series_add(&tally_process(tally, effect->process)->samples, point);
}

static void set_title(struct tally *tally, const struct process *process,
                      const struct attachment *words)
{
    enum { MAX_LENGTH = 1024 };
    struct process_tally *totals = tally_process(tally, process);
    struct buffer title = {0};
    if (words)
        text_command(&title, words->data, words->size, MAX_LENGTH);
    free(totals->title);
    totals->title = words ? buffer_string(&title) : NULL;
}

static void take_usage(struct tally *tally, const struct event *event, const struct effect *effect)
{
    if (!event->tid) {
        tally->tracer_cpu_time = add_capped(tally->tracer_cpu_time, capped(event->usage.cpu_time));
        tally->tracer_run_queue_time =
            add_capped(tally->tracer_run_queue_time, capped(event->usage.run_queue_time));
    } else if (effect->process) {
        const struct attachment *title = event_attachment(event, ATTACH_STRING, SLOT_COMMAND);
        thread_add_usage(tally_thread(tally, event, effect), event);
        if (title)
            set_title(tally, effect->process, title);
    }
}

static void take_task(struct tally *tally, const struct event *event, const struct effect *effect)
{
    tally->events++;
    if (!effect->process)
        return;
    if (event->kind == EVENT_TASK) {
        threads_begin(&tally->threads, event, effect->process, tally->now);
        if (!tally->working_directory && event_text(event, SLOT_CWD)[0])
            tally->working_directory = arena_string(&tally->arena, event_text(event, SLOT_CWD));
    } else if (event->kind == EVENT_EXEC) {
        threads_exec(&tally->threads, event);
        set_title(tally, effect->process, NULL);
    } else {
        /* What a thread does after its last EVENT_USAGE could only be taken for waiting. */
        struct thread_tally *thread = threads_find(&tally->threads, event->host, event->tid);
        if (thread && !thread->totals.known)
            thread->end = MAX(thread->end, tally->now);
        threads_end(&tally->threads, event->host, event->tid);
    }
}

static void take_thread_name(struct tally *tally, const struct event *event)
{
    struct thread_tally *thread = threads_find(&tally->threads, event->host, event->tid);
    if (thread)
        snprintf(thread->name, sizeof thread->name, "%s", event_text(event, SLOT_SUBJECT));
}

static void take_time(struct tally *tally, const struct event *event)
{
    if (!tally->has_times)
        tally->first_time = event->time;
    tally->has_times = true;
    tally->now = tally_elapsed(tally, event->time);
    tally->latest_end = add_capped(tally->now, event->duration > 0 ? (uint64_t)event->duration : 0);
    tally->duration = MAX(tally->duration, tally->latest_end);
}

static __attribute__((noinline)) void take_other(struct tally *tally, const struct event *event,
                                                 const struct effect *effect)
{
    switch (event->kind) {
    case EVENT_START:
        take_start(tally, event);
        break;
    case EVENT_END:
        take_end(tally, event);
        break;
    case EVENT_NOTE:
        take_note(tally, event);
        break;
    case EVENT_EXIT:
        functions_end_thread(&tally->functions, event);
        take_task(tally, event, effect);
        break;
    case EVENT_TASK:
    case EVENT_EXEC:
        take_task(tally, event, effect);
        break;
    case EVENT_USAGE:
        take_usage(tally, event, effect);
        break;
    case EVENT_THREAD_NAME:
        take_thread_name(tally, event);
        break;
    case EVENT_BLOCK:
        tally->events++;
        break;
    case EVENT_MAPPING:
        tally_mapping(tally, effect);
        break;
    case EVENT_SAMPLE:
        take_sample(tally, event, effect);
        break;
    case EVENT_RESIDENCY:
        tally_residency(tally, event, effect);
        break;
    case EVENT_REQUEST:
        tally_request(tally, event, effect);
        break;
    case EVENT_TOUCH:
        tally_touches(tally, event, effect);
        break;
    case EVENT_DISK:
        disks_add(&tally->disks, event);
        break;
    case EVENT_WAIT:
        blocked_add(&tally->blocked, event, effect->process ? effect->process->command : "");
        break;
    case EVENT_PROBE:
        if (effect->activation)
            functions_add_hit(&tally->functions, event, effect->activation);
        break;
    default:
        break;
    }
}

void tally_event(struct tally *tally, const struct event *event, const struct effect *effect)
{
    tally->model = effect->model;
    if (event->flags & KNOWN_TIME)
        take_time(tally, event);
    if (event->kind == EVENT_CALL)
        tally_call(tally, event, effect);
    else
        take_other(tally, event, effect);
    if (effect->page_run_count)
        tally_page_runs(tally, effect);
}

void tally_free(struct tally *tally)
{
    for (size_t i = 0; i < tally->processes.capacity; i++) {
        free(tally->processes.items[i].samples.points.items);
        free(tally->processes.items[i].title);
    }
    for (size_t i = 0; i < tally->files.capacity; i++) {
        struct file_tally *file = tally->files.items[i];
        if (!file)
            continue;
        page_use_free(file->extras ? file->extras->pages : NULL);
        file_latency_free(&file->latency);
        free(file->offsets[0].points);
        free(file->offsets[1].points);
    }
    for (size_t i = 0; i < CALL_COUNT; i++)
        latency_free(&tally->calls[i].latency);
    free(tally->processes.items);
    free(tally->files.items);
    free(tally->notes.items);
    lookups_free(&tally->lookups);
    threads_free(&tally->threads);
    failures_free(&tally->failures);
    file_uses_free(&tally->uses);
    stack_totals_free(&tally->stacks);
    functions_free(&tally->functions);
    blocked_free(&tally->blocked);
    free(tally->disks.items);
    buffer_free(&tally->text);
    arena_free(&tally->arena);
}
