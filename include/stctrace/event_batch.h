/* Copies of events in a buffer. Each is followed by its attachments, and then by their data. */
#pragma once

#include "stctrace/event_builder.h"
#include "stctrace/source.h"

enum { BATCH_SIZE = 256 << 10, CACHE_LINE = 64 };

static inline size_t packed_size(const struct event *event)
{
    size_t size = sizeof *event;
    for (size_t i = 0; i < event->attachment_count; i++)
        size += sizeof(struct attachment) + attachment_stride(event->attachments[i].size);
    return size;
}

/* False if there is no room. The buffer never moves, since its events point into it. */
static inline bool batch_add(struct buffer *batch, const struct event *event)
{
    size_t size = packed_size(event);
    if (batch->size + size > batch->capacity)
        return false;
    struct event *copy = (struct event *)(batch->bytes + batch->size);
    struct attachment *attachments = (struct attachment *)(copy + 1);
    char *data = (char *)(attachments + event->attachment_count);
    *copy = *event;
    copy->attachments = attachments;
    for (size_t i = 0; i < event->attachment_count; i++) {
        attachments[i] = event->attachments[i];
        attachments[i].data = memcpy(data, event->attachments[i].data, attachments[i].size + 1);
        data += attachment_stride(attachments[i].size);
    }
    batch->size += size;
    return true;
}

static inline void batch_begin_with(struct buffer *batch, const struct event *event)
{
    batch->size = 0;
    buffer_room(batch, MAX(packed_size(event), BATCH_SIZE));
    batch_add(batch, event);
}

static inline void batch_deliver(const struct buffer *batch, struct consumer *consumer)
{
    enum { PREFETCH_DISTANCE = 1024 };
    for (size_t at = 0, fetched = 0; at < batch->size;) {
        /* These bytes were written long ago, or by another processor. */
        for (; fetched < at + PREFETCH_DISTANCE && fetched < batch->size; fetched += CACHE_LINE)
            __builtin_prefetch(batch->bytes + fetched);
        const struct event *event = (const struct event *)(batch->bytes + at);
        at += packed_size(event);
        consumer->event(consumer, event);
    }
}
