/*
 * Several sources as one. Each keeps its own order, and the one whose next event is earliest goes
 * next. Every trace gets a host number of its own, so equal pids stay apart; the analysis knows
 * traces of one machine by the name in their EVENT_START. Frame ids are made distinct here.
 */
#include "stctrace/event_builder.h"
#include "stctrace/map.h"
#include "tracer/input/queue.h"
#include "tracer/replay/replay.h"

struct strand {
    struct consumer consumer; /* Takes the events of one step of the source. */
    struct source *source;
    bool ended;
    ARRAY(struct event_builder) events;
    size_t next_event;
    int64_t clock;
};

struct merge {
    struct source source;
    struct strand *strands;
    size_t strand_count;
    struct queue waiting;
    bool started;
    struct map hosts, frames; /* Number them anew, by source and by the source's own number. */
    uint64_t time_bases;      /* A bit for each that was seen. */
};

static void hold_event(struct consumer *consumer, const struct event *event)
{
    struct strand *strand = (struct strand *)consumer;
    ARRAY_RESERVE(strand->events, strand->events.count + 1);
    builder_copy(&strand->events.items[strand->events.count++], event);
}

static struct event *next_event(struct strand *strand, struct failure *failure)
{
    while (strand->next_event == strand->events.count) {
        if (strand->ended)
            return NULL;
        strand->next_event = strand->events.count = 0;
        strand->ended = !strand->source->step(strand->source, &strand->consumer, failure);
    }
    return &strand->events.items[strand->next_event].event;
}

/* An event without a time follows the one before it at once. */
static int64_t due_time(struct strand *strand, const struct event *event)
{
    if (event->kind == EVENT_START)
        return INT64_MIN;
    if (event->flags & KNOWN_TIME)
        strand->clock = MAX(strand->clock, event->time);
    return strand->clock;
}

static uint32_t renumber_frame(struct merge *merge, uint32_t source, uint64_t id)
{
    return id ? (uint32_t)map_index(&merge->frames, host_key(source, (int64_t)id)) + 1 : 0;
}

static void pass_on(struct merge *merge, struct strand *strand, struct event *event,
                    struct consumer *consumer)
{
    uint32_t source = (uint32_t)(strand - merge->strands);
    event->host = (uint32_t)map_index(&merge->hosts, host_key(source, event->host));
    event->stack = renumber_frame(merge, source, event->stack);
    if (event->kind == EVENT_FRAME) {
        event->frame.caller = renumber_frame(merge, source, event->frame.caller);
        event->frame.id = renumber_frame(merge, source, event->frame.id);
    } else if (event->kind == EVENT_START && event->start.time_base <= TIME_RELATIVE) {
        merge->time_bases |= 1U << event->start.time_base;
    } else if (merge->time_bases) {
        if (merge->time_bases != 1U << TIME_EPOCH && merge->time_bases != 1U << TIME_OF_DAY)
            send_note(consumer,
                      "the files have no clock in common, so the order between them is a guess");
        merge->time_bases = 0;
    }
    consumer->event(consumer, event);
}

static bool step(struct source *source, struct consumer *consumer, struct failure *failure)
{
    struct merge *merge = (struct merge *)source;
    for (size_t i = 0; !merge->started && i < merge->strand_count; i++) {
        struct strand *strand = &merge->strands[i];
        const struct event *event = next_event(strand, failure);
        if (event)
            queue_add(&merge->waiting,
                      (struct queue_entry){due_time(strand, event), (int64_t)i, strand});
    }
    merge->started = true;
    const struct queue_entry *first = queue_first(&merge->waiting);
    if (!first)
        return false;
    struct strand *strand = first->item;
    pass_on(merge, strand, &strand->events.items[strand->next_event++].event, consumer);
    const struct event *event = next_event(strand, failure);
    if (event)
        queue_delay_first(&merge->waiting, due_time(strand, event));
    else
        queue_remove_first(&merge->waiting);
    return true;
}

static void close_merge(struct source *source)
{
    struct merge *merge = (struct merge *)source;
    for (size_t i = 0; i < merge->strand_count; i++) {
        struct strand *strand = &merge->strands[i];
        strand->source->close(strand->source);
        for (size_t j = 0; j < strand->events.capacity; j++)
            builder_free(&strand->events.items[j]);
        free(strand->events.items);
    }
    map_free(&merge->hosts);
    map_free(&merge->frames);
    queue_free(&merge->waiting);
    free(merge->strands);
    free(merge);
}

struct source *merge_open(struct source *const *sources, size_t count)
{
    struct merge *merge = allocate(1, sizeof *merge);
    merge->source = (struct source){step, close_merge};
    merge->strands = allocate(count, sizeof *merge->strands);
    merge->strand_count = count;
    for (size_t i = 0; i < count; i++)
        merge->strands[i] = (struct strand){.consumer.event = hold_event, .source = sources[i]};
    return &merge->source;
}
