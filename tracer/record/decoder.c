/* A read past the end of a column gives zeros and marks the frame as damaged. */
#include "tracer/record/decoder.h"

enum { MAX_NOISE_BITS = 61 };

static size_t left_in(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static uint8_t get_byte(struct frame_decoder *decoder, enum column column)
{
    struct cursor *cursor = &decoder->columns[column];
    if (cursor->at < cursor->end)
        return *cursor->at++;
    decoder->damaged = true;
    return 0;
}

static uint64_t get_varint(struct frame_decoder *decoder, enum column column)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = get_byte(decoder, column);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    decoder->damaged = true;
    return 0;
}

static uint32_t get_at_most(struct frame_decoder *decoder, enum column column, uint64_t limit)
{
    uint64_t value = get_varint(decoder, column);
    decoder->damaged |= value > limit;
    return value > limit ? 0 : (uint32_t)value;
}

/* A size, then that many bytes. */
static struct cursor get_run(struct frame_decoder *decoder, enum column column)
{
    struct cursor *cursor = &decoder->columns[column];
    uint64_t size = get_varint(decoder, column);
    decoder->damaged |= size > left_in(cursor);
    struct cursor run = {cursor->at, cursor->at + (decoder->damaged ? 0 : size)};
    cursor->at = run.end;
    return run;
}

/* At most 32 at a time. */
static uint64_t get_bits(struct frame_decoder *decoder, unsigned count)
{
    for (; decoder->pending_bit_count < count; decoder->pending_bit_count += 8)
        decoder->pending_bits |= (uint64_t)get_byte(decoder, COLUMN_BITS)
                                 << decoder->pending_bit_count;
    uint64_t bits = decoder->pending_bits & ((UINT64_C(1) << count) - 1);
    decoder->pending_bits >>= count;
    decoder->pending_bit_count -= count;
    return bits;
}

static int64_t get_interval(struct frame_decoder *decoder, enum column column,
                            struct forecast *forecast)
{
    unsigned symbol = get_byte(decoder, column), noise = symbol < 8 ? 0 : symbol / 4 - 1;
    decoder->damaged |= noise > MAX_NOISE_BITS;
    uint64_t magnitude = (uint64_t)(symbol - 4 * noise) << noise;
    magnitude |= get_bits(decoder, MIN(noise, 32));
    if (noise > 32)
        magnitude |= get_bits(decoder, noise - 32) << 32;
    int64_t value = wrapping_sum(forecast->value, unzigzag(magnitude));
    forecast_learn(forecast, unzigzag(magnitude));
    return value;
}

static void get_times(struct frame_decoder *decoder, struct shape *shape, struct event *event)
{
    struct history *history = &decoder->history;
    uint32_t unit = shape->key.time_unit;
    if (shape->key.options & HAS_TIME) {
        int64_t gap = get_interval(decoder, COLUMN_GAPS, &shape->gap);
        event->time = (int64_t)((uint64_t)wrapping_sum(history->last_end / unit, gap) * unit);
    }
    if (shape->key.options & HAS_DURATION)
        event->duration =
            (int64_t)((uint64_t)get_interval(decoder, COLUMN_DURATIONS, &shape->duration) * unit);
    if (shape->key.options & HAS_TIME)
        history->last_end = wrapping_sum(event->time, event->duration);
}

static uint64_t get_word(struct frame_decoder *decoder, uint64_t old)
{
    struct history *history = &decoder->history;
    unsigned code = get_byte(decoder, COLUMN_CONTROL);
    if (code < CODE_LITERAL)
        return code;
    uint64_t word;
    if (code >= CODE_RECENT) {
        word = history->recent[(uint8_t)(history->recent_end - 1U - (code - CODE_RECENT))];
    } else {
        bool is_delta = code >= CODE_DELTA;
        word = (uint64_t)unzigzag(get_varint(decoder, COLUMN_VALUES));
        word = (word << literal_shift(code - (is_delta ? CODE_DELTA : CODE_LITERAL))) +
               (is_delta ? old : 0);
    }
    history_add_word(history, word);
    return word;
}

static void get_group(struct frame_decoder *decoder, uint64_t *words, size_t count)
{
    for (uint32_t changed = get_at_most(decoder, COLUMN_CONTROL, (1U << count) - 1); changed;
         changed &= changed - 1) {
        int i = __builtin_ctz(changed);
        words[i] = get_word(decoder, words[i]);
    }
}

/* These two fill the builder's room, and return the size. */
static size_t get_words(struct frame_decoder *decoder, struct slot_history *slot, size_t count)
{
    uint64_t *words = builder_room(&decoder->builder, count * sizeof *words);
    for (size_t at = 0; at < count; at += GROUP_WORDS) {
        size_t group = MIN(count - at, GROUP_WORDS);
        get_group(decoder, slot->words, group);
        memcpy(words + at, slot->words, group * sizeof *words);
    }
    return count * sizeof *words;
}

static size_t get_bytes(struct frame_decoder *decoder, struct slot_history *slot)
{
    unsigned code =
        get_at_most(decoder, COLUMN_CONTROL, BYTES_NEW_PREFIX | BYTES_MIDDLE | BYTES_SUFFIX);
    if (code & BYTES_NEW_PREFIX)
        slot->prefix_size = get_at_most(decoder, COLUMN_TEXT, MAX_REMEMBERED_BYTES);
    struct cursor middle = code & BYTES_MIDDLE ? get_run(decoder, COLUMN_TEXT) : (struct cursor){0};
    const struct buffer *suffix = code & BYTES_SUFFIX ? decoder->history.last_bytes : NULL;
    decoder->damaged |= slot->prefix_size > slot->bytes.size || ((code & BYTES_SUFFIX) && !suffix);
    size_t size =
        decoder->damaged ? 0 : slot->prefix_size + left_in(&middle) + (suffix ? suffix->size : 0);
    char *start = builder_room(&decoder->builder, size), *out = start;
    if (size == 0)
        return 0;
    if (slot->prefix_size)
        out = mempcpy(out, slot->bytes.bytes, slot->prefix_size);
    if (middle.at)
        out = mempcpy(out, middle.at, left_in(&middle));
    if (suffix)
        memcpy(out, suffix->bytes, suffix->size);
    history_add_bytes(&decoder->history, slot, start, size);
    return size;
}

static void get_attachments(struct frame_decoder *decoder, const struct shape *shape)
{
    for (size_t i = 0; i < shape->key.form_count && !decoder->damaged; i++) {
        const struct form *form = &decoder->history.forms.items[shape->first_form + i];
        struct slot_history *slot = history_of(&decoder->history, form);
        size_t size = form->word_count ? get_words(decoder, slot, form->word_count)
                                       : get_bytes(decoder, slot);
        struct attachment *attachment =
            builder_commit(&decoder->builder, form->type, form->slot, size);
        attachment->flags = form->flags;
        attachment->index = form->index;
        decoder->damaged |= decoder->builder.storage.size > MAX_FRAME_SIZE;
    }
}

static uint32_t get_field(struct frame_decoder *decoder, uint32_t limit)
{
    return get_at_most(decoder, COLUMN_CONTROL, limit);
}

static void get_definition(struct frame_decoder *decoder)
{
    struct history *history = &decoder->history;
    struct shape shape = {.first_form = history->forms.count};
    struct shape_key *key = &shape.key;
    uint32_t *fields[] = {&key->kind, &key->abi,     &key->number,    &key->flags,
                          &key->host, &key->options, &key->time_unit, &key->form_count};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = get_field(decoder, UINT32_MAX);
    struct cursor name = get_run(decoder, COLUMN_CONTROL);
    key->call = syscall_by_name((const char *)name.at, left_in(&name));
    if (key->abi >= ABI_COUNT) { /* A newer machine's numbers mean nothing here. */
        key->abi = ABI_X86_64;
        key->flags &= ~(uint32_t)KNOWN_NUMBER;
    }
    decoder->damaged |= key->time_unit == 0 || key->options > (HAS_TIME | HAS_DURATION);
    for (size_t i = 0; i < key->form_count && !decoder->damaged; i++) {
        struct form form;
        form.type = (uint8_t)get_field(decoder, UINT8_MAX);
        form.slot = (uint8_t)get_field(decoder, UINT8_MAX);
        form.flags = (uint16_t)get_field(decoder, UINT16_MAX);
        form.index = get_field(decoder, UINT32_MAX);
        form.word_count = get_field(decoder, MAX_ATTACHED_WORDS);
        ARRAY_PUSH(history->forms, form);
    }
    ARRAY_PUSH(history->shapes, shape);
}

static struct shape *get_shape(struct frame_decoder *decoder)
{
    size_t count = decoder->history.shapes.count;
    uint32_t id = get_at_most(decoder, COLUMN_CONTROL, count < MAX_SHAPES ? count : count - 1);
    if (id == count)
        get_definition(decoder);
    return decoder->damaged ? NULL : &decoder->history.shapes.items[id];
}

const struct event *frame_decoder_next(struct frame_decoder *decoder)
{
    struct shape *shape = left_in(&decoder->columns[COLUMN_CONTROL]) ? get_shape(decoder) : NULL;
    if (!shape)
        return NULL;
    const struct shape_key *key = &shape->key;
    get_group(decoder, shape->words, EVENT_WORDS);
    struct event *event = builder_begin(&decoder->builder, key->kind);
    event->call = key->call;
    event->abi = key->abi;
    event->number = key->number;
    event->flags = key->flags;
    event->host = key->host;
    event->result = (int64_t)shape->words[WORD_RESULT];
    memcpy(event->args, &shape->words[WORD_PAYLOAD], sizeof event->args);
    event->tid = (int32_t)shape->words[WORD_TID];
    event->pid = (int32_t)shape->words[WORD_PID];
    event->stack = (uint32_t)shape->words[WORD_STACK];
    event->ip = shape->words[WORD_IP];
    get_times(decoder, shape, event);
    get_attachments(decoder, shape);
    return decoder->damaged ? NULL : event;
}

void frame_decoder_start(struct frame_decoder *decoder, const void *content, size_t size)
{
    history_reset(&decoder->history);
    decoder->pending_bits = decoder->pending_bit_count = 0;
    uint32_t sizes[COLUMN_COUNT] = {0};
    uint64_t total = sizeof sizes;
    if (size >= sizeof sizes)
        memcpy(sizes, content, sizeof sizes);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        total += sizes[i];
    decoder->damaged = total != size;
    memset(decoder->columns, 0, sizeof decoder->columns);
    for (size_t i = 0, at = sizeof sizes; i < COLUMN_COUNT && !decoder->damaged; at += sizes[i++])
        decoder->columns[i] = (struct cursor){(const uint8_t *)content + at,
                                              (const uint8_t *)content + at + sizes[i]};
}

void frame_decoder_free(struct frame_decoder *decoder)
{
    builder_free(&decoder->builder);
    history_free(&decoder->history);
}
