#include "tracer/input/parts.h"

#include <unistd.h>

#include "stctrace/output_file.h"
#include "tracer/input/codec.h"

enum { CHUNK_SIZE = 32 << 10 };

struct part_codec {
    struct codec codec;
    const struct part *part;
    uint64_t position;
};

struct part *parts_add(struct parts *parts, const char *name)
{
    struct part *part = allocate(1, sizeof *part);
    *part = (struct part){parts, .name = copy_string(name)};
    ARRAY_PUSH(parts->all, part);
    return part;
}

bool part_add_line(struct part *part, const char *text, size_t size, struct failure *failure)
{
    struct parts *parts = part->whole;
    struct buffer *tail = &part->tail;
    buffer_add(tail, text, size);
    buffer_add_byte(tail, '\n');
    size_t count = tail->size / CHUNK_SIZE;
    if (count == 0)
        return true;
    if (!parts->scratch && !(parts->scratch = scratch_open(NULL, failure)))
        return false;
    if (!write_all(fileno(parts->scratch), tail->bytes, count * CHUNK_SIZE))
        return FAIL(failure, "cannot copy %s to a scratch file in $TMPDIR: %m", part->name);
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(part->chunks, parts->chunk_count++);
    tail->size %= CHUNK_SIZE;
    memmove(tail->bytes, tail->bytes + count * CHUNK_SIZE, tail->size);
    return true;
}

static size_t read_part(struct codec *codec, struct input *owner, char *out, size_t room)
{
    struct part_codec *reading = (struct part_codec *)codec;
    const struct part *part = reading->part;
    size_t chunk = reading->position / CHUNK_SIZE, offset = reading->position % CHUNK_SIZE;
    bool stored = chunk < part->chunks.count;
    size_t size = MIN(room, (stored ? CHUNK_SIZE : part->tail.size) - offset);
    if (size == 0) {
        owner->damaged = part->damaged;
    } else if (!stored) {
        memcpy(out, part->tail.bytes + offset, size);
    } else if (pread(fileno(part->whole->scratch), out, size,
                     (off_t)(part->chunks.items[chunk] * CHUNK_SIZE + offset)) != (ssize_t)size) {
        failure_set(&owner->failure, "cannot read the scratch copy of %s: %m", part->name);
        return 0;
    }
    reading->position += size;
    return size;
}

static void close_part(struct codec *codec)
{
    (void)codec;
}

struct input *part_open(const struct part *part)
{
    struct part_codec *reading = allocate(1, sizeof *reading);
    *reading = (struct part_codec){{.read = read_part, .close = close_part}, .part = part};
    return input_of_codec(part->name, &reading->codec);
}

void parts_free(struct parts *parts)
{
    for (size_t i = 0; i < parts->all.count; i++) {
        struct part *part = parts->all.items[i];
        free(part->name);
        free(part->chunks.items);
        buffer_free(&part->tail);
        free(part);
    }
    free(parts->all.items);
    if (parts->scratch)
        fclose(parts->scratch);
}
