#include "tracer/record/encoder.h"

#include "stctrace/clock.h"

enum {
    FULL_FRAME_SIZE = 512 << 10,
    MAX_EVENT_BYTES = MAX_FRAME_SIZE / 2, /* Attachments past this are cut, and marked so. */
    MAX_VARINT_SIZE = 10,
    USEFUL_REACH = 40, /* An older word is there by chance, and its code would not repeat. */
};

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static void put_varint(struct buffer *column, uint64_t value)
{
    uint8_t *start = (uint8_t *)buffer_room(column, MAX_VARINT_SIZE), *out = start;
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    column->size += (size_t)(out - start);
}

static void put_code(struct encoder *encoder, unsigned code)
{
    buffer_add_byte(&encoder->columns[COLUMN_CONTROL], (char)code);
}

/* At most 32 at a time. */
static void put_bits(struct encoder *encoder, uint64_t bits, unsigned count)
{
    encoder->pending_bits |= (bits & ((UINT64_C(1) << count) - 1)) << encoder->pending_bit_count;
    encoder->pending_bit_count += count;
    if (encoder->pending_bit_count >= 32) {
        buffer_add(&encoder->columns[COLUMN_BITS], &(uint32_t){(uint32_t)encoder->pending_bits}, 4);
        encoder->pending_bits >>= 32;
        encoder->pending_bit_count -= 32;
    }
}

/* The top three bits of the error make a symbol that compresses; the rest are noise. */
static void put_interval(struct encoder *encoder, enum column column, struct forecast *forecast,
                         int64_t value)
{
    int64_t error = (int64_t)((uint64_t)value - (uint64_t)forecast->value);
    forecast_learn(forecast, error);
    uint64_t magnitude = zigzag(error);
    unsigned noise = 61 - (unsigned)__builtin_clzll(magnitude | 4);
    buffer_add_byte(&encoder->columns[column], (char)(4 * noise + (magnitude >> noise)));
    put_bits(encoder, magnitude, MIN(noise, 32));
    if (noise > 32)
        put_bits(encoder, magnitude >> 32, noise - 32);
}

static int64_t in_units(int64_t time, uint32_t unit)
{
    return unit == 1 ? time : time / unit;
}

static void put_times(struct encoder *encoder, struct shape *shape, const struct event *event)
{
    uint32_t unit = shape->key.time_unit;
    if (shape->key.options & HAS_TIME) {
        uint64_t gap = (uint64_t)in_units(event->time, unit) -
                       (uint64_t)in_units(encoder->history.last_end, unit);
        put_interval(encoder, COLUMN_GAPS, &shape->gap, (int64_t)gap);
        encoder->history.last_end = wrapping_sum(event->time, event->duration);
    }
    if (shape->key.options & HAS_DURATION)
        put_interval(encoder, COLUMN_DURATIONS, &shape->duration, in_units(event->duration, unit));
}

static uint64_t shortened(uint64_t word, unsigned *shift_code)
{
    unsigned zeros = (unsigned)__builtin_ctzll(word);
    *shift_code = 0;
    for (unsigned code = 1; code < CODE_DELTA - CODE_LITERAL; code++)
        *shift_code += zeros >= literal_shift(code);
    return zigzag((int64_t)word >> literal_shift(*shift_code));
}

static void put_word(struct encoder *encoder, uint64_t word, uint64_t old)
{
    struct history *history = &encoder->history;
    if (word < CODE_LITERAL) {
        put_code(encoder, (unsigned)word);
        return;
    }
    uint8_t *place = &encoder->recent_places[word * HASH_MULTIPLIER >> 54];
    uint8_t distance = (uint8_t)(history->recent_end - 1 - *place);
    if (history->recent[*place] == word && distance < USEFUL_REACH) {
        put_code(encoder, CODE_RECENT + distance);
    } else {
        unsigned whole_shift, delta_shift;
        uint64_t whole = shortened(word, &whole_shift), delta = shortened(word - old, &delta_shift);
        /* A whole value can match an earlier one when compressed, so a delta has to be far less. */
        bool as_delta = delta < whole >> 7 || delta <= 2;
        put_code(encoder, as_delta ? CODE_DELTA + delta_shift : CODE_LITERAL + whole_shift);
        put_varint(&encoder->columns[COLUMN_VALUES], as_delta ? delta : whole);
    }
    *place = history->recent_end;
    history_add_word(history, word);
}

static void put_group(struct encoder *encoder, const uint64_t *words, uint64_t *old, size_t count)
{
    unsigned changed = 0;
    for (size_t i = 0; i < count; i++)
        changed |= (unsigned)(words[i] != old[i]) << i;
    put_varint(&encoder->columns[COLUMN_CONTROL], changed);
    for (; changed; changed &= changed - 1) {
        int i = __builtin_ctz(changed);
        put_word(encoder, words[i], old[i]);
        old[i] = words[i];
    }
}

/* Names in one folder share more by chance; stopping at the slash keeps the size the same. */
static size_t shared_folder(const struct buffer *old, const char *bytes, size_t size)
{
    size_t shared = 0, limit = MIN(size, old->size);
    while (shared < limit && bytes[shared] == old->bytes[shared])
        shared++;
    while (shared < size && shared > 0 && bytes[shared - 1] != '/')
        shared--;
    return shared;
}

static void put_bytes(struct encoder *encoder, struct slot_history *slot, const char *bytes,
                      size_t size)
{
    const struct buffer *last = encoder->history.last_bytes;
    bool has_suffix = last && last->size <= size &&
                      memcmp(bytes + size - last->size, last->bytes, last->size) == 0;
    size_t head = has_suffix ? size - last->size : size;
    size_t prefix = shared_folder(&slot->bytes, bytes, head), middle = head - prefix;
    bool new_prefix = prefix != slot->prefix_size;
    put_code(encoder, (new_prefix ? BYTES_NEW_PREFIX : 0U) | (middle ? BYTES_MIDDLE : 0U) |
                          (has_suffix ? BYTES_SUFFIX : 0U));
    struct buffer *text = &encoder->columns[COLUMN_TEXT];
    if (new_prefix)
        put_varint(text, slot->prefix_size = prefix);
    if (middle) {
        put_varint(text, middle);
        buffer_add(text, bytes + prefix, middle);
    }
    history_add_bytes(&encoder->history, slot, bytes, size);
}

/* How much of the attachment is kept, given the room that those before it have left. */
static size_t kept_size(const struct attachment *attachment, size_t *room)
{
    size_t size = MIN(attachment->size, *room);
    *room -= size;
    return size;
}

static struct form form_of(const struct attachment *attachment, size_t *room)
{
    struct form form = {attachment->type, attachment->slot, attachment->flags, attachment->index,
                        0};
    size_t size = kept_size(attachment, room);
    if (size < attachment->size)
        form.flags |= ATTACHMENT_TRUNCATED;
    else if ((form.type == ATTACH_WORDS || form.type == ATTACH_IDENTITY) && size % 8 == 0 &&
             size / 8 <= MAX_ATTACHED_WORDS)
        form.word_count = (uint32_t)(size / 8);
    return form;
}

static void put_attachments(struct encoder *encoder, const struct shape *shape,
                            const struct event *event)
{
    size_t room = MAX_EVENT_BYTES;
    for (size_t i = 0; i < event->attachment_count; i++) {
        const struct form *form = &encoder->history.forms.items[shape->first_form + i];
        struct slot_history *slot = history_of(&encoder->history, form);
        const uint64_t *words = event->attachments[i].data;
        size_t size = kept_size(&event->attachments[i], &room), count = form->word_count;
        if (count == 0)
            put_bytes(encoder, slot, event->attachments[i].data, size);
        for (size_t at = 0; at < count; at += GROUP_WORDS)
            put_group(encoder, words + at, slot->words, MIN(count - at, GROUP_WORDS));
    }
}

static void put_definition(struct encoder *encoder, const struct shape *shape)
{
    const struct shape_key *key = &shape->key;
    struct buffer *control = &encoder->columns[COLUMN_CONTROL];
    const uint32_t fields[] = {key->kind, key->abi,     key->number,    key->flags,
                               key->host, key->options, key->time_unit, key->form_count};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put_varint(control, fields[i]);
    const char *name = key->call == CALL_UNKNOWN ? "" : syscall_row(key->call)->name;
    put_varint(control, strlen(name));
    buffer_add_string(control, name);
    for (size_t i = 0; i < key->form_count; i++) {
        const struct form *form = &encoder->history.forms.items[shape->first_form + i];
        const uint32_t parts[] = {form->type, form->slot, form->flags, form->index,
                                  form->word_count};
        for (size_t j = 0; j < COUNT_OF(parts); j++)
            put_varint(control, parts[j]);
    }
}

static uint32_t common_divisor(uint32_t unit, int64_t value)
{
    for (uint32_t rest = (uint32_t)llabs(value % unit); rest;) {
        uint32_t next = unit % rest;
        unit = rest;
        rest = next;
    }
    return unit;
}

/* Times that are rounded, as a log's are to microseconds, are stored in their own unit. */
static struct shape_key key_of(struct encoder *encoder, const struct event *event)
{
    uint32_t *unit = &encoder->time_units[event->flags & CALL_UNSTOPPED ? CLOCK_OF_FAST_PATH
                                          : event->kind == EVENT_CALL   ? CLOCK_OF_STOPS
                                                                        : CLOCK_OF_OTHERS];
    if (*unit != 1)
        *unit = common_divisor(common_divisor(*unit ? *unit : (uint32_t)SECOND, event->time),
                               event->duration);
    bool timed = (event->flags & KNOWN_TIME) || event->time;
    bool lasting = (event->flags & KNOWN_DURATION) || event->duration;
    return (struct shape_key){event->kind,
                              event->call,
                              event->abi,
                              event->number,
                              event->flags,
                              event->host,
                              (timed ? HAS_TIME : 0U) | (lasting ? HAS_DURATION : 0U),
                              *unit,
                              (uint32_t)event->attachment_count};
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 29 ^ word) * HASH_MULTIPLIER;
}

/* Writes the id of the event's shape, and the shape itself if it is new. */
static struct shape *put_shape(struct encoder *encoder, const struct event *event)
{
    struct history *history = &encoder->history;
    struct shape_key key = key_of(encoder, event);
    uint64_t hash =
        mix((uint64_t)key.flags << 32 | key.call << 8 | key.kind,
            (uint64_t)(key.host << 4 ^ key.abi) << 40 ^ (uint64_t)key.number << 8 ^ key.options);
    size_t first = history->forms.count, room = MAX_EVENT_BYTES;
    if (key.form_count)
        ARRAY_RESERVE(history->forms, first + key.form_count);
    for (size_t i = 0; i < key.form_count; i++) {
        struct form form = history->forms.items[first + i] = form_of(&event->attachments[i], &room);
        hash = mix(hash, (uint64_t)(form.index << 12 ^ form.word_count) << 32 |
                             (uint64_t)form.flags << 16 | (uint64_t)form.slot << 8 | form.type);
    }
    uintptr_t id = (uintptr_t)map_get(&encoder->shape_ids, hash);
    struct shape *shape = id ? &history->shapes.items[id - 1] : NULL;
    if (shape && memcmp(&shape->key, &key, sizeof key) == 0 &&
        (!key.form_count ||
         memcmp(&history->forms.items[shape->first_form], &history->forms.items[first],
                key.form_count * sizeof(struct form)) == 0)) {
        put_varint(&encoder->columns[COLUMN_CONTROL], id - 1);
        return shape;
    }
    put_varint(&encoder->columns[COLUMN_CONTROL], history->shapes.count);
    history->forms.count += key.form_count;
    ARRAY_PUSH(history->shapes, (struct shape){.key = key, .first_form = first});
    map_put(&encoder->shape_ids, hash, (void *)history->shapes.count);
    shape = &history->shapes.items[history->shapes.count - 1];
    put_definition(encoder, shape);
    return shape;
}

void encoder_add(struct encoder *encoder, const struct event *event)
{
    struct shape *shape = put_shape(encoder, event);
    uint64_t words[EVENT_WORDS] = {[WORD_RESULT] = (uint64_t)event->result,
                                   [WORD_TID] = (uint64_t)event->tid,
                                   [WORD_PID] = (uint64_t)event->pid,
                                   [WORD_STACK] = event->stack,
                                   [WORD_IP] = event->ip};
    memcpy(&words[WORD_PAYLOAD], event->args, sizeof event->args);
    put_group(encoder, words, shape->words, EVENT_WORDS);
    put_times(encoder, shape, event);
    put_attachments(encoder, shape, event);
    encoder->event_count++;
}

bool encoder_is_full(const struct encoder *encoder)
{
    size_t size = 0;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        size += encoder->columns[i].size;
    return size >= FULL_FRAME_SIZE || encoder->history.shapes.count == MAX_SHAPES;
}

void encoder_seal(struct encoder *encoder)
{
    buffer_add(&encoder->columns[COLUMN_BITS], &encoder->pending_bits,
               (encoder->pending_bit_count + 7) / 8);
}

void encoder_reset(struct encoder *encoder)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        encoder->columns[i].size = 0;
    history_reset(&encoder->history);
    map_free(&encoder->shape_ids);
    encoder->event_count = encoder->pending_bits = 0;
    memset(encoder->time_units, 0, sizeof encoder->time_units);
    encoder->pending_bit_count = 0;
}

void encoder_free(struct encoder *encoder)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        buffer_free(&encoder->columns[i]);
    history_free(&encoder->history);
    map_free(&encoder->shape_ids);
}
