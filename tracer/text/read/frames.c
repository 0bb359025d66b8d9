#include "tracer/text/read/frames.h"

#include <xxhash.h>

#include "tracer/text/read/value.h"

static void attach_part(struct event_builder *builder, int slot, struct span text)
{
    if (!span_is_empty(text))
        builder_attach(builder, ATTACH_STRING, slot, text.at, span_size(text));
}

/* Cuts the text at its last `byte`, and returns what came after. */
static bool take_after_last(struct span *text, char byte, struct span *after)
{
    const char *found = memrchr(text->at, byte, span_size(*text));
    if (!found)
        return false;
    *after = (struct span){found + 1, text->end};
    text->end = found;
    return true;
}

/* A C++ name has brackets of its own, and a path may have too. */
static bool take_symbol(struct span *text, struct span *symbol)
{
    int depth = 0;
    for (const char *at = text->end; span_ends(*text, ")") && at > text->at; at--) {
        depth += (at[-1] == ')') - (at[-1] == '(');
        if (depth == 0) {
            *symbol = (struct span){at, text->end - 1};
            text->end = at - 1;
            return true;
        }
    }
    return false;
}

/* "/bin/a(main+0x12) [0x1142] a.c:7", or a complaint of the unwinder, which stands as a name. */
static void decode_frame(struct event_builder *builder, struct span text)
{
    struct event *event = &builder->event;
    struct span rest = text, symbol, number;
    if (!take_through(&rest, " [0x")) {
        attach_part(builder, SLOT_FUNCTION, text);
        return;
    }
    struct span module = {text.at, rest.at - strlen(" [0x")};
    take_hexadecimal(&rest, &event->frame.module_offset);
    if (take_symbol(&module, &symbol)) {
        if (take_after_last(&symbol, '+', &number))
            take_number(&number, &event->frame.function_offset);
        attach_part(builder, SLOT_FUNCTION, symbol);
    }
    attach_part(builder, SLOT_MODULE, module);
    if (take(&rest, "] ") && take_after_last(&rest, ':', &number)) {
        take_decimal(&number, &event->frame.line);
        attach_part(builder, SLOT_SOURCE, rest);
    }
}

uint32_t log_frames_add(struct log_frames *tree, struct span frames, struct consumer *consumer)
{
    size_t caller = 0;
    for (struct span text; take_after_last(&frames, '\n', &text);) {
        take(&text, " > ");
        uint64_t key = XXH3_64bits_withSeed(text.at, span_size(text), caller);
        size_t known = tree->ids.count, id = map_index(&tree->ids, key) + 1;
        if (id > known) {
            struct event *event = builder_begin(&tree->builder, EVENT_FRAME);
            event->frame.id = id;
            event->frame.caller = caller;
            decode_frame(&tree->builder, text);
            consumer->event(consumer, event);
        }
        caller = id;
    }
    return (uint32_t)caller;
}

void log_frames_free(struct log_frames *tree)
{
    map_free(&tree->ids);
    builder_free(&tree->builder);
}
