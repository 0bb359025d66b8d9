/*
 * What the writer and the reader of a recording agree on. docs/recording-format.md specifies it,
 * and files exist: nothing here changes without a new version or a new feature bit.
 *
 * Each side keeps a history, which starts empty in every frame, and codes a field by how it differs
 * from what the history predicts. Both update it with the functions here, so they stay in step.
 */
#pragma once

#include "stctrace/buffer.h"
#include "stctrace/event.h"

#define RECORDING_MAGIC "\x89STC\r\n\x1a\n"

enum {
    RECORDING_VERSION = 2,
    KNOWN_FEATURES = 0,
    MAGIC_SIZE = sizeof RECORDING_MAGIC - 1,
    MAX_FRAME_SIZE = 256 << 20, /* Compressed or not; it bounds one event's attachments too. */
    MAX_SHAPES = 4096,
};

/* Little-endian, as are all the integers of fixed size. */
struct recording_header {
    char magic[MAGIC_SIZE];
    uint32_t version, features;
    uint32_t checksum; /* CRC-32 of the fields before it. */
};

uint32_t header_checksum(const struct recording_header *header);

/* Like goes with like, so that each column gets entropy tables of its own. */
enum column {
    COLUMN_CONTROL,
    COLUMN_VALUES,
    COLUMN_TEXT,
    COLUMN_GAPS,
    COLUMN_DURATIONS,
    COLUMN_BITS,
    COLUMN_COUNT
};

/* The words that every event has. Those that change most come first, to keep the mask short. */
enum {
    WORD_RESULT,
    WORD_PAYLOAD,
    WORD_TID = WORD_PAYLOAD + MAX_ARGUMENTS,
    WORD_PID,
    WORD_STACK,
    WORD_IP,
    EVENT_WORDS
};

/* How a word that has changed is given. */
enum word_code {
    CODE_LITERAL = 64, /* Below this, the code is the value. Then 4 shifts, whole and as a delta. */
    CODE_DELTA = CODE_LITERAL + 4,
    CODE_RECENT = CODE_DELTA + 4, /* From here on, how far back the value is among recent ones. */
};

/* Offsets and addresses are often multiples of 16, 512 or 4096. */
static inline unsigned literal_shift(unsigned shift_code)
{
    static const uint8_t shifts[] = {0, 4, 9, 12};
    return shifts[shift_code];
}

/* A run of bytes is a prefix of the last in its slot, new bytes, and the last of any slot. */
enum bytes_code { BYTES_NEW_PREFIX = 1, BYTES_MIDDLE = 2, BYTES_SUFFIX = 4 };

enum { GROUP_WORDS = 16, MAX_REMEMBERED_BYTES = 4096, MAX_ATTACHED_WORDS = 1024 };

/* An attachment without its contents. */
struct form {
    uint8_t type, slot;
    uint16_t flags;
    uint32_t index;
    uint32_t word_count; /* 0 where the contents are coded as bytes. */
};

enum shape_option { HAS_TIME = 1, HAS_DURATION = 2 };

/* All that is alike in a run of similar events. It has no padding. */
struct shape_key {
    uint32_t kind, call, abi, number, flags, host, options, time_unit, form_count;
};

struct forecast {
    bool started;
    int64_t value;
};

struct shape {
    struct shape_key key;
    size_t first_form;
    uint64_t words[EVENT_WORDS];
    struct forecast gap, duration;
};

struct slot_history {
    uint64_t words[GROUP_WORDS];
    struct buffer bytes;
    size_t prefix_size;
};

enum { HISTORY_TYPES = 8, HISTORY_SLOTS = 16 };

struct history {
    ARRAY(struct shape) shapes;
    ARRAY(struct form) forms;
    struct slot_history slots[HISTORY_TYPES][HISTORY_SLOTS];
    const struct buffer *last_bytes; /* Those of one of the slots, or NULL. */
    uint64_t recent[256];            /* A ring. */
    uint8_t recent_end;
    int64_t last_end; /* The time of the last event that had one, plus its duration. */
};

void history_reset(struct history *history);
void history_free(struct history *history);

static inline struct slot_history *history_of(struct history *history, const struct form *form)
{
    return &history->slots[form->type % HISTORY_TYPES][form->slot % HISTORY_SLOTS];
}

void history_add_bytes(struct history *history, struct slot_history *slot, const void *bytes,
                       size_t size);

static inline void history_add_word(struct history *history, uint64_t word)
{
    history->recent[history->recent_end++] = word;
}

/* Wraps where a signed sum would overflow. */
static inline int64_t wrapping_sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* Follows the usual value: a rare long wait hardly moves it. */
static inline void forecast_learn(struct forecast *forecast, int64_t error)
{
    int64_t limit = llabs(forecast->value / 2) + 8;
    int64_t step = error > limit ? limit : error < -limit ? -limit : error;
    forecast->value = wrapping_sum(forecast->value, forecast->started ? step / 4 : error);
    forecast->started = true;
}

static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}
