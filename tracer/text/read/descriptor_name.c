/* From what -y and -yy write after a descriptor to the kernel's name for it. */
#include "tracer/text/read/decode.h"
#include "tracer/text/read/value.h"

static struct attachment *attach_span(struct event_builder *builder, enum attachment_type type,
                                      int slot, struct span text)
{
    return builder_attach(builder, type, slot, text.at, span_size(text));
}

/* Takes "<char 1:3>" off the end of a device's path. */
static struct span take_device_detail(struct span *path)
{
    struct span none = span_of(path->end, 0);
    const char *angle = span_ends(*path, ">") ? memrchr(path->at, '<', span_size(*path)) : NULL;
    if (!angle)
        return none;
    struct span detail = {angle + 1, path->end - 1};
    if (!span_starts(detail, "char ") && !span_starts(detail, "block "))
        return none;
    path->end = angle;
    return detail;
}

static void attach_kernel_name(struct call_decoder *decoder, struct span text, int slot,
                               uint32_t index, bool deleted)
{
    struct event_builder *builder = &decoder->builder;
    struct span detail = take_device_detail(&text);
    char *room = builder_room(builder, span_size(text));
    struct span name = span_of(room, span_unescape(text, room));
    if (!decoder->dialect.deleted_is_outside)
        deleted = take_suffix(&name, " (deleted)");
    struct attachment *attachment = builder_commit(builder, ATTACH_NAME, slot, span_size(name));
    attachment->index = index;
    attachment->flags = deleted ? ATTACHMENT_DELETED : 0;
    if (!span_is_empty(detail))
        attach_span(builder, ATTACH_DETAIL, slot, detail)->index = index;
}

/* "UNIX-STREAM:[11->12]" and "TCP:[11]" show the inode; a connected TCP socket does not. */
static void attach_socket_name(struct event_builder *builder, struct span detail, int slot,
                               uint32_t index)
{
    uint64_t inode;
    bool local = span_starts(detail, "UNIX");
    if (!take_through(&detail, ":[") || !take_decimal(&detail, &inode) ||
        (!local && !span_is(detail, "]")))
        return;
    char name[sizeof "socket:[18446744073709551615]"];
    snprintf(name, sizeof name, "socket:[%llu]", (unsigned long long)inode);
    builder_attach_string(builder, ATTACH_NAME, slot, name)->index = index;
}

static const char *anonymous_name(struct span detail)
{
    if (span_starts(detail, "pid:"))
        return "anon_inode:[pidfd]";
    if (span_starts(detail, "{eventfd-"))
        return "anon_inode:[eventfd]";
    return span_starts(detail, "signalfd:") ? "anon_inode:[signalfd]" : NULL;
}

void attach_descriptor_name(struct call_decoder *decoder, struct span decoration, int slot,
                            uint32_t index)
{
    bool deleted = take_suffix(&decoration, "(deleted)");
    if (!take(&decoration, "<") || !take_suffix(&decoration, ">") || span_is_empty(decoration))
        return;

    decoder->dialect.deleted_is_outside |= deleted;
    const char *anonymous = anonymous_name(decoration);
    if (!anonymous && !is_capital(*decoration.at)) {
        attach_kernel_name(decoder, decoration, slot, index, deleted);
        return;
    }
    if (anonymous)
        builder_attach_string(&decoder->builder, ATTACH_NAME, slot, anonymous)->index = index;
    else
        attach_socket_name(&decoder->builder, decoration, slot, index);
    attach_span(&decoder->builder, ATTACH_DETAIL, slot, decoration)->index = index;
}
