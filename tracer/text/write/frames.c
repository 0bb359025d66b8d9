/* The tree of call stacks, kept for -k and for probes. */
#include "tracer/text/write/state.h"

static char *copy_of(const struct event *event, int slot)
{
    const char *text = event_string(event, ATTACH_STRING, slot);
    return text && *text ? copy_string(text) : NULL;
}

static void free_frame(struct frame *frame)
{
    if (!frame)
        return;
    free(frame->function);
    free(frame->module);
    free(frame->source);
    free(frame);
}

void remember_frame(struct listing *listing, const struct event *event)
{
    struct frame *frame = allocate(1, sizeof *frame);
    uint64_t host = (uint64_t)event->host << 32;
    *frame = (struct frame){.caller = host | event->frame.caller,
                            .module_offset = event->frame.module_offset,
                            .function_offset = event->frame.function_offset,
                            .line = event->frame.line,
                            .inlined = event->frame.inlined,
                            .function = copy_of(event, SLOT_FUNCTION),
                            .module = copy_of(event, SLOT_MODULE),
                            .source = copy_of(event, SLOT_SOURCE)};
    free_frame(map_remove(&listing->frames, host | event->frame.id));
    map_put(&listing->frames, host | event->frame.id, frame);
}

void forget_frames(struct listing *listing)
{
    MAP_FOR_EACH (entry, &listing->frames)
        free_frame(entry->value);
    map_free(&listing->frames);
}

/* The count of steps ends a loop in a damaged recording. */
const struct frame *next_frame(const struct listing *listing, struct stack_walk *walk)
{
    while ((uint32_t)walk->id && walk->steps++ < listing->frames.count) {
        const struct frame *frame = map_get(&listing->frames, walk->id);
        if (!frame)
            break;
        walk->id = frame->caller;
        if (!frame->inlined || listing->options->stacks > 1)
            return frame;
    }
    return NULL;
}
