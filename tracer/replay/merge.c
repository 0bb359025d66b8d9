/*
 * Several sources as one. Each keeps its own order, and the one whose next event is earliest goes
 * next. Every trace gets a host number of its own, so equal pids stay apart; the analysis knows
 * traces of one machine by the name in their EVENT_START. Frame ids are made distinct here.
 */
#include "stctrace/event_builder.h"
#include "stctrace/map.h"
#include "tracer/input/queue.h"
#include "tracer/replay/replay.h"

struct merged_input {
    struct consumer consumer; /* Takes the events of one step of the source. */
    struct source *source;
    bool ended;
    ARRAY(struct event_builder) events;
    size_t next_event;
    int64_t clock;
};

struct merge {
    struct source source;
    struct merged_input *inputs;
    size_t input_count;
    struct queue waiting;
    bool started;
    struct map hosts, frames; /* Number them anew, by source and by the source's own number. */
    uint64_t time_bases;      /* A bit for each that was seen. */
};

static void hold_event(struct consumer *consumer, const struct event *event)
{
    struct merged_input *input = (struct merged_input *)consumer;
    ARRAY_RESERVE(input->events, input->events.count + 1);
    builder_copy(&input->events.items[input->events.count++], event);
}

static struct event *next_event(struct merged_input *input, struct failure *failure)
{
    while (input->next_event == input->events.count) {
        if (input->ended)
            return NULL;
        input->next_event = input->events.count = 0;
        input->ended = !input->source->step(input->source, &input->consumer, failure);
    }
    return &input->events.items[input->next_event].event;
}

/* An event without a time follows the one before it at once. */
static int64_t due_time(struct merged_input *input, const struct event *event)
{
    if (event->kind == EVENT_START)
        return INT64_MIN;
    if (event->flags & KNOWN_TIME)
        input->clock = MAX(input->clock, event->time);
    return input->clock;
}

static uint32_t renumber_frame(struct merge *merge, uint32_t source, uint64_t id)
{
    return id ? (uint32_t)map_index(&merge->frames, host_key(source, (int64_t)id)) + 1 : 0;
}

static void pass_on(struct merge *merge, struct merged_input *input, struct event *event,
                    struct consumer *consumer)
{
    uint32_t source = (uint32_t)(input - merge->inputs);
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
    for (size_t i = 0; !merge->started && i < merge->input_count; i++) {
        struct merged_input *input = &merge->inputs[i];
        const struct event *event = next_event(input, failure);
        if (event)
            queue_add(&merge->waiting,
                      (struct queue_entry){due_time(input, event), (int64_t)i, input});
    }
    merge->started = true;
    const struct queue_entry *first = queue_first(&merge->waiting);
    if (!first)
        return false;
    struct merged_input *input = first->item;
    pass_on(merge, input, &input->events.items[input->next_event++].event, consumer);
    const struct event *event = next_event(input, failure);
    if (event)
        queue_delay_first(&merge->waiting, due_time(input, event));
    else
        queue_remove_first(&merge->waiting);
    return true;
}

static void close_merge(struct source *source)
{
    struct merge *merge = (struct merge *)source;
    for (size_t i = 0; i < merge->input_count; i++) {
        struct merged_input *input = &merge->inputs[i];
        input->source->close(input->source);
        for (size_t j = 0; j < input->events.capacity; j++)
            builder_free(&input->events.items[j]);
        free(input->events.items);
    }
    map_free(&merge->hosts);
    map_free(&merge->frames);
    queue_free(&merge->waiting);
    free(merge->inputs);
    free(merge);
}

struct source *merge_open(struct source *const *sources, size_t count)
{
    struct merge *merge = allocate(1, sizeof *merge);
    merge->source = (struct source){step, close_merge};
    merge->inputs = allocate(count, sizeof *merge->inputs);
    merge->input_count = count;
    for (size_t i = 0; i < count; i++)
        merge->inputs[i] =
            (struct merged_input){.consumer.event = hold_event, .source = sources[i]};
    return &merge->source;
}
