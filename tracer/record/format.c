#include "tracer/record/format.h"

#include <zlib.h>

uint32_t header_checksum(const struct recording_header *header)
{
    return (uint32_t)crc32(0, (const Bytef *)header, offsetof(struct recording_header, checksum));
}

void history_reset(struct history *history)
{
    history->shapes.count = history->forms.count = 0;
    for (size_t type = 0; type < HISTORY_TYPES; type++) {
        for (size_t i = 0; i < HISTORY_SLOTS; i++) {
            struct slot_history *slot = &history->slots[type][i];
            *slot = (struct slot_history){.bytes = slot->bytes};
            slot->bytes.size = 0;
        }
    }
    history->last_bytes = NULL;
    memset(history->recent, 0, sizeof history->recent);
    history->recent_end = 0;
    history->last_end = 0;
}

void history_free(struct history *history)
{
    free(history->shapes.items);
    free(history->forms.items);
    for (size_t type = 0; type < HISTORY_TYPES; type++)
        for (size_t i = 0; i < HISTORY_SLOTS; i++)
            buffer_free(&history->slots[type][i].bytes);
}

void history_add_bytes(struct history *history, struct slot_history *slot, const void *bytes,
                       size_t size)
{
    if (size == 0 || size > MAX_REMEMBERED_BYTES)
        return;
    slot->bytes.size = 0;
    buffer_add(&slot->bytes, bytes, size);
    history->last_bytes = &slot->bytes;
}
