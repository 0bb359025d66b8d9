#include "tracer/text/write/frame_line.h"

#include "tracer/abi/quote.h"

static void add_escaped(struct buffer *out, const char *before, const char *text)
{
    buffer_add_string(out, before);
    text_escaped(out, text, strlen(text), HEX_NEVER, false);
}

void write_frame_line(struct buffer *out, const struct frame *frame, bool with_source)
{
    add_escaped(out, " > ", frame->module);
    add_escaped(out, "(", frame->function);
    if (frame->function[0] && !frame->inlined)
        buffer_format(out, "+0x%jx", (uintmax_t)frame->function_offset);
    buffer_format(out, ") [0x%jx]", (uintmax_t)frame->module_offset);
    if (with_source && frame->source[0]) {
        add_escaped(out, " ", frame->source);
        buffer_format(out, ":%ju", (uintmax_t)frame->line);
    }
    buffer_add_string(out, frame->inlined ? " (inlined)" : "");
}
