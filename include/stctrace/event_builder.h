/* An event with storage for its attachments, reused from one event to the next. */
#pragma once

#include "stctrace/buffer.h"
#include "stctrace/event.h"

/* All zeros is ready for use. Pointers into it last until the next attachment is added. */
struct event_builder {
    struct event event;
    ARRAY(struct attachment) attachments;
    struct buffer storage;
};

static inline size_t attachment_stride(size_t size)
{
    return (size + 8) & ~(size_t)7;
}

static inline void builder_detach_all(struct event_builder *builder)
{
    builder->event.attachments = NULL;
    builder->event.attachment_count = builder->attachments.count = builder->storage.size = 0;
}

static inline struct event *builder_begin(struct event_builder *builder, enum event_kind kind)
{
    builder->event = (struct event){.kind = kind};
    builder_detach_all(builder);
    return &builder->event;
}

/* Room to fill in place before builder_commit(). */
static inline void *builder_room(struct event_builder *builder, size_t size)
{
    size_t old_capacity = builder->storage.capacity;
    char *room = buffer_room(&builder->storage, attachment_stride(size));
    if (builder->storage.capacity != old_capacity) {
        const char *data = builder->storage.bytes;
        for (size_t i = 0; i < builder->attachments.count; i++) {
            builder->attachments.items[i].data = data;
            data += attachment_stride(builder->attachments.items[i].size);
        }
    }
    return room;
}

/* The caller may then set the attachment's index and flags. */
static inline struct attachment *builder_commit(struct event_builder *builder,
                                                enum attachment_type type, int slot, size_t size)
{
    char *data = builder->storage.bytes + builder->storage.size;
    data[size] = '\0';
    builder->storage.size += attachment_stride(size);
    ARRAY_PUSH(builder->attachments,
               (struct attachment){
                   .type = (uint8_t)type, .slot = (uint8_t)slot, .size = size, .data = data});
    builder->event.attachments = builder->attachments.items;
    builder->event.attachment_count = builder->attachments.count;
    return &builder->attachments.items[builder->attachments.count - 1];
}

/* `data` must not point into the builder. */
static inline struct attachment *builder_attach(struct event_builder *builder,
                                                enum attachment_type type, int slot,
                                                const void *data, size_t size)
{
    void *room = builder_room(builder, size);
    if (size)
        memcpy(room, data, size);
    return builder_commit(builder, type, slot, size);
}

static inline struct attachment *builder_attach_string(struct event_builder *builder,
                                                       enum attachment_type type, int slot,
                                                       const char *text)
{
    return builder_attach(builder, type, slot, text, strlen(text));
}

/* Makes the builder hold its own copy of a borrowed event. */
static inline void builder_copy(struct event_builder *builder, const struct event *event)
{
    builder->event = *event;
    builder_detach_all(builder);
    for (size_t i = 0; i < event->attachment_count; i++) {
        const struct attachment *old = &event->attachments[i];
        struct attachment *copy =
            builder_attach(builder, old->type, old->slot, old->data, old->size);
        copy->index = old->index;
        copy->flags = old->flags;
    }
}

static inline void builder_free(struct event_builder *builder)
{
    free(builder->attachments.items);
    buffer_free(&builder->storage);
    *builder = (struct event_builder){0};
}
