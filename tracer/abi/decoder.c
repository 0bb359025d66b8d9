/* Where the decoder's bytes come from: the task while capturing, and the event afterwards. */
#include "tracer/abi/decoder.h"

/* No call moves more at once; a larger length is a program's mistake. */
enum { MAX_COPY = 1 << 30, FIRST_STRING_READ = 256, FIRST_X32_ONLY_CALL = 512 };

struct decoder decoder_begin(struct printer *out, const struct event *event,
                             const struct decoding_style *style)
{
    /* x32 has numbers of its own for the calls whose structures hold pointers. */
    bool narrow =
        event->abi == ABI_I386 || event->abi == ABI_ARM ||
        (event->abi == ABI_X32 && (event->number & ~(uint32_t)X32_CALL_BIT) >= FIRST_X32_ONLY_CALL);
    return (struct decoder){event, style, .narrow = narrow, .now = ON_ENTRY, .out = out};
}

void decoder_end(struct decoder *decoder)
{
    for (size_t i = 0; i < decoder->copies.count; i++)
        free(decoder->copies.items[i]);
    free(decoder->copies.items);
}

static enum attachment_type memory_type(const struct decoder *decoder)
{
    return decoder->now == ON_ENTRY ? ATTACH_MEMORY_IN : ATTACH_MEMORY_OUT;
}

static uint8_t *scratch(struct decoder *decoder, size_t size)
{
    uint8_t *bytes = reallocate(NULL, size, 1);
    ARRAY_PUSH(decoder->copies, bytes);
    return bytes;
}

/* A copy is known by its slot and by the low half of its address. */
static struct datum find_copy(struct decoder *decoder, uint64_t address, size_t size)
{
    const struct event *event = decoder->event;
    size_t *cursor = &decoder->cursors[decoder->now == ON_EXIT];
    for (size_t tries = 0; tries < event->attachment_count; tries++) {
        if (*cursor >= event->attachment_count)
            *cursor = 0;
        const struct attachment *copy = &event->attachments[(*cursor)++];
        if (copy->type != memory_type(decoder) || copy->slot != decoder->slot ||
            copy->index != (uint32_t)address)
            continue;
        decoder->faulted = copy->flags & ATTACHMENT_FAULTED;
        struct datum found = {copy->data, smaller(size, copy->size), NULL};
        if (decoder->builder) /* Its storage moves as it grows. */
            found.bytes = memcpy(scratch(decoder, found.size), found.bytes, found.size);
        return found;
    }
    return (struct datum){0};
}

static struct datum keep_copy(struct decoder *decoder, uint64_t address, const uint8_t *bytes,
                              size_t size)
{
    if (size) {
        struct attachment *copy =
            builder_attach(decoder->builder, memory_type(decoder), decoder->slot, bytes, size);
        copy->index = (uint32_t)address;
        copy->flags = decoder->faulted ? ATTACHMENT_FAULTED : 0;
    }
    return (struct datum){bytes, size, NULL};
}

struct datum peek_data(struct decoder *decoder, uint64_t address, size_t size)
{
    decoder->faulted = false;
    if (!address || !size)
        return (struct datum){0};
    if (decoder->capturing != decoder->now)
        return find_copy(decoder, address, size);
    size = smaller(size, MAX_COPY);
    uint8_t *bytes = scratch(decoder, size);
    size_t got = decoder->memory->read(decoder->memory->context, address, bytes, size);
    decoder->faulted = got < size && !(decoder->event->flags & CALL_UNSTOPPED);
    return keep_copy(decoder, address, bytes, got);
}

struct datum peek_bytes(struct decoder *decoder, uint64_t address, size_t size)
{
    return decoder->style->shallow ? (struct datum){0} : peek_data(decoder, address, size);
}

const uint8_t *peek_all(struct decoder *decoder, uint64_t address, size_t size)
{
    struct datum found = peek_bytes(decoder, address, size);
    return size && found.size == size ? found.bytes : NULL;
}

const uint8_t *peek_or_show_address(struct decoder *decoder, uint64_t address, size_t size)
{
    const uint8_t *bytes = peek_all(decoder, address, size);
    if (!bytes)
        print_address(decoder->out, address);
    return bytes;
}

const uint8_t *peek_extended(struct decoder *decoder, const struct format *structure,
                             uint64_t address, uint64_t size)
{
    size_t known = size_of(decoder, structure), given = smaller(size, known);
    const uint8_t *bytes = peek_all(decoder, address, given);
    decoder->given_size = size;
    return bytes ? memcpy(memset(scratch(decoder, known), 0, known), bytes, given) : NULL;
}

struct datum peek_string(struct decoder *decoder, uint64_t address, size_t size)
{
    if (!address || decoder->capturing != decoder->now)
        return peek_data(decoder, address, size);
    for (size_t step = FIRST_STRING_READ;; step *= 16) {
        step = smaller(step, size);
        uint8_t *bytes = scratch(decoder, step);
        size_t got = decoder->memory->read(decoder->memory->context, address, bytes, step);
        const uint8_t *end = memchr(bytes, '\0', got);
        decoder->faulted = !end && got < step;
        if (end || got < step || step == size)
            return keep_copy(decoder, address, bytes, end ? (size_t)(end - bytes) + 1 : got);
    }
}

bool await_exit(struct decoder *decoder)
{
    struct printer *printer = decoder->out;
    if (printer && printer->split == SIZE_MAX) {
        printer->split = printer->out->size;
        printer->unseen_before_split = printer->unseen;
    }
    decoder->now = ON_EXIT;
    return decoder->capturing != ON_ENTRY && event_succeeded(decoder->event);
}

bool await_output(struct decoder *decoder, struct datum pointer)
{
    if (await_exit(decoder))
        return true;
    print_address(decoder->out, number_in(pointer));
    return false;
}
