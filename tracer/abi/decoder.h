/*
 * The walk over formats. It runs up to three times for a call: on entry and on exit to capture,
 * when peek_bytes() copies from the task into the event and nothing is written; and to print, when
 * peek_bytes() finds those copies again. Memory that is not there is shown as its address, whether
 * the pointer was bad or the recording is plain.
 *
 * The bytes come from a traced program or from a file, so no length in them is trusted.
 */
#pragma once

#include "stctrace/effect.h"
#include "tracer/abi/contents.h"
#include "tracer/abi/format.h"
#include "tracer/abi/printer.h"

enum constant_style { CONSTANTS_NAMED, CONSTANTS_RAW, CONSTANTS_BOTH };

enum descriptor_decoding {
    DECODE_PATH = 1 << 0,
    DECODE_SOCKET = 1 << 1,
    DECODE_DEVICE = 1 << 2,
    DECODE_PIDFD = 1 << 3,
    DECODE_ALL = (1 << 4) - 1,
};

enum id_decoding { DECODE_COMMAND = 1 << 0, DECODE_NAMESPACE = 1 << 1 };

struct decoding_style {
    size_t string_limit;
    bool unabridged;
    bool shallow; /* Pointers are followed only to strings and data. */
    bool raw;     /* Arguments and results are bare hexadecimal numbers. */
    enum hex_strings hex;
    enum constant_style constants;
    unsigned descriptors;        /* descriptor_decoding bits. */
    unsigned ids;                /* id_decoding bits. */
    const struct effect *effect; /* Of the event; may be NULL. */
};

struct decoder {
    const struct event *event;
    const struct decoding_style *style;
    bool narrow;        /* Structures have their 32-bit layout. */
    int slot;           /* The argument that is being walked. */
    enum moment now;    /* The moment whose memory a pointer leads to. */
    uint64_t data_left; /* How much of an iovec's buffers holds data. */
    bool faulted;       /* The last peek ran into memory that is not there. */
    size_t given_size;  /* Of an extensible structure; see `since` in struct member. */
    bool naming;        /* Between begin_names() and end_names(). */
    size_t cursors[2];  /* Copies are asked for in the order in which they were made. */

    struct printer *out; /* NULL while capturing. */

    /* Capturing. */
    struct event_builder *builder;
    const struct memory_reader *memory;
    enum moment capturing;
    ARRAY(void *) copies;
};

struct decoder decoder_begin(struct printer *out, const struct event *event,
                             const struct decoding_style *style);

/* Memory of the moment `now`. It may be shorter than asked for, and lasts as long as the walk. */
struct datum peek_bytes(struct decoder *decoder, uint64_t address, size_t size);

/* The same for what is shown as a string, which even a shallow style follows. */
struct datum peek_data(struct decoder *decoder, uint64_t address, size_t size);

/* NULL unless all of it is there. */
const uint8_t *peek_all(struct decoder *decoder, uint64_t address, size_t size);

/* The same, but where it returns NULL it has shown the address. */
const uint8_t *peek_or_show_address(struct decoder *decoder, uint64_t address, size_t size);

/* Up to `size` bytes, ending early with a NUL. */
struct datum peek_string(struct decoder *decoder, uint64_t address, size_t size);

/* What follows depends on the call's exit. Returns whether it has succeeded. */
bool await_exit(struct decoder *decoder);

static inline uint64_t load(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    if (size >= 8)
        memcpy(&number, bytes, 8);
    else if (size == 4)
        memcpy(&number, bytes, 4);
    else
        memcpy(&number, bytes, size);
    return number;
}

static inline uint64_t number_in(struct datum datum)
{
    return load(datum.bytes, datum.size);
}

static inline int64_t signed_in(struct datum datum)
{
    size_t spare = datum.size && datum.size < 8 ? 64 - 8 * datum.size : 0;
    return (int64_t)(number_in(datum) << spare) >> spare;
}

static inline struct datum datum_at(const uint8_t *record, size_t offset, size_t size)
{
    return (struct datum){record + offset, size, record};
}

/* Of a 64-bit number. */
static inline struct datum datum_of(const void *number)
{
    return (struct datum){number, sizeof(uint64_t), NULL};
}

static inline size_t word_size(const struct decoder *decoder)
{
    return decoder->narrow ? 4 : 8;
}

static inline uint64_t load_word(const struct decoder *decoder, const uint8_t *record, size_t index)
{
    return load(record + index * word_size(decoder), word_size(decoder));
}

static inline size_t size_of(const struct decoder *decoder, const struct format *format)
{
    return format->size[decoder->narrow];
}

/* An argument, or for SLOT_RESULT the result. */
static inline uint64_t argument(const struct decoder *decoder, int slot)
{
    return slot == SLOT_RESULT ? (uint64_t)decoder->event->result : decoder->event->args[slot];
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return MIN(a, b);
}

/* How many items of an array are shown. */
static inline size_t item_limit(const struct decoder *decoder)
{
    return decoder->style->unabridged ? SIZE_MAX : decoder->style->string_limit;
}

/* A string, escaped as the style says. */
static inline void show_quoted(struct decoder *decoder, const void *bytes, size_t size, bool cut)
{
    print_string(decoder->out, bytes, size, decoder->style->hex, cut);
}

static inline bool spells_out(const struct decoder *decoder)
{
    return decoder->style->constants != CONSTANTS_RAW;
}

/* NULL if a choice has no such name. */
const struct name *find_name(const struct format *choice, uint64_t value);

/* The format that applies to this call, once commands and conditions are settled; NULL if none. */
const struct format *resolve_format(const struct decoder *decoder, const struct format *format);

/* The same for a member, once the others of its structure are known. */
const struct format *resolve_variant(const struct decoder *decoder, const struct format *format,
                                     const uint8_t *record);

bool has_names(const struct format *flags, uint64_t value);
void show_choice(struct decoder *decoder, const struct format *format, struct datum datum);
void show_flags(struct decoder *decoder, const struct format *format, uint64_t flags);
void show_datum(struct decoder *decoder, const struct format *format, struct datum datum);
void show_named(struct decoder *decoder, const struct format *format,
                struct datum datum); /* Whatever -X says. */
void show_bytes(struct decoder *decoder, struct datum datum, enum hex_strings hex);
bool is_zero(struct datum datum);
void show_number(struct decoder *decoder, const struct format *format, uint64_t number);

/*
 * For -X. Writes the number if the style wants it, and returns whether its names are to follow. If
 * so, end_names() comes after them, with the value that this one has left in `*opened`.
 */
bool begin_names(struct decoder *decoder, enum radix radix, struct datum number, bool *opened);
void end_names(struct decoder *decoder, bool opened);

/* One name, its number, or both. */
void show_constant(struct decoder *decoder, enum radix radix, int64_t number, const char *name);

/* A field of a structure that has been begun. */
void show_member(struct decoder *decoder, const char *name, const struct format *format,
                 struct datum datum);
void show_field(struct decoder *decoder, const char *name, const struct format *format,
                uint64_t number);

/* One number, or both if the kernel changed it. */
void show_change(struct decoder *decoder, int64_t before, int64_t after);

/* Begins the next item of an array, or ends the array with "..." and returns false. */
bool show_item(struct decoder *decoder, size_t index);

/* Ends the items of an array at memory that is not there. */
void show_unreadable(struct decoder *decoder, uint64_t address);

/* The members of a structure that has been begun. Those beyond the datum's end are left out. */
void show_members(struct decoder *decoder, const struct format *structure, struct datum datum);

/* A copy of `size` bytes, or of as many as the structure has, with zeros after them. NULL if they
 * are not there. */
const uint8_t *peek_extended(struct decoder *decoder, const struct format *structure,
                             uint64_t address, uint64_t size);

/* What a caller gave beyond the members that are known, unless it is all zeros. */
void show_extension(struct decoder *decoder, uint64_t address, size_t known, uint64_t size);

/* Each follows a pointer into the memory of the moment `now`. */
void show_target(struct decoder *decoder, const struct format *target, uint64_t address);
void show_vector(struct decoder *decoder, const struct format *item, uint64_t address,
                 uint64_t count);
void show_data(struct decoder *decoder, uint64_t address, uint64_t size, enum hex_strings hex);
void show_string_at(struct decoder *decoder, uint64_t address, size_t limit);

/* Waits for the exit; if the call failed, shows the pointer as an address and returns false. */
bool await_output(struct decoder *decoder, struct datum pointer);

/* Shows a descriptor, with -y's name. The event may have one at the current slot and `index`. */
void show_descriptor(struct decoder *decoder, int fd, uint32_t index);

/* Just the part in angle brackets, if it is wanted and known. */
void show_descriptor_name(struct decoder *decoder, int fd, uint32_t index);

/* Frees the copies that a walk has made. */
void decoder_end(struct decoder *decoder);

/* For a descriptor inside a structure. */
void show_nested_descriptor(struct decoder *decoder, int fd);
