/* Where in the program events happen: the tree of call stacks, and the runs of probed functions. */
#include <inttypes.h>

#include "analysis/model/state.h"

/* A function with no probe on its return, or left by longjmp, is entered and never leaves. */
enum { MAX_STACK_DEPTH = 1024, MAX_ACTIVATIONS = 1 << 14, MAX_FUNCTIONS = 4096 };

static void name_frame(struct model *model, struct frame *frame)
{
    const struct event *event = model->event;
    struct arena *arena = &model->arena;
    frame->function = arena_string(arena, event_text(event, SLOT_FUNCTION));
    frame->module = arena_string(arena, event_text(event, SLOT_MODULE));
    frame->source = arena_string(arena, event_text(event, SLOT_SOURCE));
    frame->module_offset = event->frame.module_offset;
    frame->function_offset = event->frame.function_offset;
    frame->line = event->frame.line;
    frame->inlined = event->frame.inlined;
    frame->label = frame->function;
    if (!frame->label[0]) {
        model->text.size = 0;
        buffer_format(&model->text, "%s+0x%" PRIx64, basename(frame->module), frame->module_offset);
        frame->label = arena_string(arena, buffer_string(&model->text));
    }
}

void add_frame(struct model *model)
{
    const struct event *event = model->event;
    uint64_t key = host_key(event->host, (int64_t)event->frame.id);
    struct frame *frame = map_get(&model->frames_by_id, key);
    if (frame) {
        name_frame(model, frame);
        return;
    }
    const struct frame *caller =
        event->frame.caller
            ? map_get(&model->frames_by_id, host_key(event->host, (int64_t)event->frame.caller))
            : NULL;
    if (caller && caller->depth == MAX_STACK_DEPTH)
        caller = caller->caller;
    frame = arena_take(&model->arena, sizeof *frame);
    *frame = (struct frame){.caller = caller,
                            .index = (uint32_t)model->frames.count,
                            .depth = caller ? caller->depth + 1 : 1};
    name_frame(model, frame);
    ARRAY_PUSH(model->frames, frame);
    map_put(&model->frames_by_id, key, frame);
}

size_t model_frame_count(const struct model *model)
{
    return model->frames.count;
}

const struct frame *model_frame(const struct model *model, size_t index)
{
    return model->frames.items[index];
}

void pair_probe(struct model *model)
{
    const struct event *event = model->event;
    const char *label = event_text(event, SLOT_SUBJECT), *suffix = strrchr(label, '%');
    bool returns = event->probe.is_return;
    model->text.size = 0;
    buffer_add(&model->text, label, returns && suffix ? (size_t)(suffix - label) : strlen(label));
    const char *name = buffer_string(&model->text);
    uint32_t index = 0;
    while (index < model->functions.count && strcmp(model->functions.items[index], name) != 0)
        index++;
    if (index == MAX_FUNCTIONS)
        return;
    if (index == model->functions.count)
        ARRAY_PUSH(model->functions, arena_string(&model->arena, name));

    struct entry_times *times = &ARRAY_RESERVE(model->task->inside, index + 1)[index];
    if (returns && !times->depth)
        return;
    uint32_t slot = (uint32_t)((returns ? --times->depth : times->depth++) % MAX_ACTIVATIONS);
    if (!returns)
        ARRAY_RESERVE(times->ring, slot + 1)[slot] = event->time;
    model->activation = (struct activation){model->functions.items[index], index, slot,
                                            times->ring.items[slot], returns};
    model->effect.activation = &model->activation;
}
