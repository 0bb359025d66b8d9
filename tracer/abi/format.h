/*
 * A format describes how a value is shown: a number, a set of flags, a structure, a pointer to
 * another format. Formats are constant data. One walk over them (decoder.h) both finds the memory
 * that a call needs and prints it, so the two cannot disagree.
 *
 * Sizes and offsets come in pairs: for 64-bit tasks, then for 32-bit ones.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct decoder;
struct format;

/* An argument, a member or an item, as little-endian bytes. */
struct datum {
    const uint8_t *bytes;
    size_t size;
    const uint8_t *record; /* The structure that it is a member of, or NULL. */
};

enum format_kind {
    FORMAT_SIGNED,
    FORMAT_UNSIGNED,
    FORMAT_HEX,
    FORMAT_OCTAL,
    FORMAT_ADDRESS,
    FORMAT_CHOICE,  /* One of `names`; any other value goes by `target`, or is called `unknown`. */
    FORMAT_FLAGS,   /* Any of `names`, after the bits under `mask` as the `target`. */
    FORMAT_TEXT,    /* Characters in place, up to a NUL. */
    FORMAT_BYTES,   /* Bytes in place, in hexadecimal. */
    FORMAT_SPELLED, /* A number that `show` writes as an expression, where -X wants that. */
    FORMAT_EXPLAINED,  /* By `target` as under -X verbose, unless the style is raw. */
    FORMAT_ANNOTATED,  /* By `target`, then in parentheses by `selector` if that has a name. */
    FORMAT_STRUCTURE,  /* `members`. */
    FORMAT_ARRAY,      /* As many of `target` as fill the datum. */
    FORMAT_BOXED,      /* The same, but never abridged: mostly one number in brackets. */
    FORMAT_POINTER,    /* To one `target`. */
    FORMAT_VECTOR,     /* A pointer to as many of `target` as argument `slot` says. */
    FORMAT_EXTENSIBLE, /* A pointer to a `target` of argument `slot` bytes, and at least `mask`. */
    FORMAT_OPERAND,    /* Whatever the command in argument `slot`, one of `selector`, asks for. */
    FORMAT_OPTIONAL,   /* By `target` if it is `present`, or has a bit of `mask` in argument `slot`.
                        */
    FORMAT_VARIANT,    /* A member: as the one at `place`, one of `selector`, asks for. */
    FORMAT_LOW_BYTES,  /* By `target`, for an argument of which the kernel reads only `size` bytes.
                        */
    FORMAT_CUSTOM,     /* `show`, which may use `target`. */
    FORMAT_OUTPUT,     /* A pointer that `show` follows on exit, unless the call failed. */
};

/* When the task's memory is looked at. */
enum moment { ON_ENTRY = 1 << 0, ON_EXIT = 1 << 1 };

/* What a command makes of the call's result and of the arguments that follow it. */
enum { OPERAND_RESULT, OPERAND_COUNT = 5 };

struct name {
    uint64_t value;
    const char *text;                     /* NULL ends a list. */
    const struct format *const *operands; /* Of a command. An argument with none is left out. */
    bool recent;
};

enum member_rule {
    ALWAYS,
    IN_FULL, /* Only when nothing is abridged; otherwise "..." ends the structure. */
    UNLESS_ZERO,
    UNLESS_ZERO_OR_IN_FULL,
    UNLABELLED, /* Text shows it without its name. */
};

struct member_place {
    uint16_t offset, size;
};

struct member {
    const char *name;
    struct member_place place[2];
    const struct format *format; /* NULL ends a list. */
    enum member_rule rule;
    uint32_t needs; /* If set, one of these must be on in the flags at `needs_at`. */
    uint16_t needs_at;
    uint16_t since;    /* If set, the caller must have given more bytes than this. */
    uint8_t bit, bits; /* Of a bit field. */
    bool (*present)(const struct decoder *decoder, const uint8_t *record);
};

/* How -X raw writes a value that has a name. */
enum radix { RADIX_HEX, RADIX_UNSIGNED, RADIX_SIGNED, RADIX_OCTAL, RADIX_BYTES, RADIX_NEVER };

struct format {
    enum format_kind kind;
    enum radix radix;
    bool unless_raw;  /* Of an annotation: -X raw leaves it out. */
    bool apart;       /* Of flags: -X gives the `target` a number of its own. */
    uint16_t size[2]; /* Needed only by the target of a pointer or an array. */
    unsigned timing;  /* Of a pointer, a vector or a custom format; 0 if it follows no pointer. */
    int slot, operand;
    uint64_t mask;
    struct member_place place[2];
    const struct format *target, *selector;
    const struct name *names;
    const char *unknown;
    const struct member *members;
    bool (*present)(const struct decoder *decoder);
    void (*show)(struct decoder *decoder, struct datum datum);
};

/* The rest is the notation in which formats are written. */

// clang-format off
#define ANONYMOUS(...) (&(const struct format){__VA_ARGS__})

/* These make pointers to formats, and are the ones that syscalls.def uses. */
#define AS(name) (&name##_format)
#define IN(name) ANONYMOUS(POINTER_TO(AS(name), ON_ENTRY))
#define OUT(name) ANONYMOUS(POINTER_TO(AS(name), ON_EXIT))
#define INOUT(name) ANONYMOUS(POINTER_TO(AS(name), ON_ENTRY | ON_EXIT))
#define IN_ARRAY(name, count) ANONYMOUS(VECTOR_OF(AS(name), ON_ENTRY, count))
#define OUT_ARRAY(name, count) ANONYMOUS(VECTOR_OF(AS(name), ON_EXIT, count))
#define RESULT SLOT_RESULT
#define INT_AS(name) ANONYMOUS(LOW_BYTES(4, AS(name)))

/* These go inside the braces of a format. */
#define SIZE(wide, narrow) .size = {wide, narrow}
#define CHOICE(unknown_, ...) .kind = FORMAT_CHOICE, .unknown = (unknown_), NAMES(__VA_ARGS__)
#define CHOICE_OR(other, ...) .kind = FORMAT_CHOICE, .target = (other), NAMES(__VA_ARGS__)
#define FLAGS(unknown_, ...) .kind = FORMAT_FLAGS, .unknown = (unknown_), NAMES(__VA_ARGS__)
#define FLAGS_AFTER(first, bits, ...) .target = (first), .mask = (bits), FLAGS(NULL, __VA_ARGS__)
#define FLAGS_APART(first, bits, unknown_, ...) \
    .apart = true, .target = (first), .mask = (bits), FLAGS(unknown_, __VA_ARGS__)
#define EXPLAINED(names_) .kind = FORMAT_EXPLAINED, .target = (names_)
#define ANNOTATED(number, meaning) .kind = FORMAT_ANNOTATED, .target = (number), .selector = (meaning)
#define NAMES(...) .names = (const struct name[]){__VA_ARGS__, {0}}
#define STRUCTURE(wide, narrow, ...) \
    .kind = FORMAT_STRUCTURE, SIZE(wide, narrow), .members = (const struct member[]){__VA_ARGS__, {0}}
#define ARRAY_OF(item) .kind = FORMAT_ARRAY, .target = (item)
#define BOXED(item, wide, narrow) .kind = FORMAT_BOXED, .target = (item), SIZE(wide, narrow)
#define POINTER_TO(target_, when) .kind = FORMAT_POINTER, .target = (target_), .timing = (when)
#define VECTOR_OF(item, when, count) \
    .kind = FORMAT_VECTOR, .target = (item), .timing = (when), .slot = (count)
#define EXTENSIBLE(target_, least, size_slot) \
    .kind = FORMAT_EXTENSIBLE, .target = (target_), .timing = ON_ENTRY, .mask = (least), \
    .slot = (size_slot)
#define OPERAND(number, commands, slot_, otherwise) \
    .kind = FORMAT_OPERAND, .operand = (number), .selector = (commands), .slot = (slot_), \
    .target = (otherwise)
/* A place is a list in braces, and can have no parentheses. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define VARIANT(number, commands, place_, otherwise) \
    .kind = FORMAT_VARIANT, .operand = (number), .selector = (commands), .place = place_, \
    .target = (otherwise)
#define OPTIONAL(target_, test) .kind = FORMAT_OPTIONAL, .target = (target_), .present = (test)
#define IF_FLAG(target_, slot_, bits) OPTIONAL(target_, NULL), .slot = (slot_), .mask = (bits)
#define LOW_BYTES(count, target_) .kind = FORMAT_LOW_BYTES, .target = (target_), SIZE(count, count)
#define CUSTOM(function, when) .kind = FORMAT_CUSTOM, .show = (function), .timing = (when)
#define SPELLED_BY(function, radix_) .kind = FORMAT_SPELLED, .show = (function), .radix = (radix_)
#define OUTPUT(function) .kind = FORMAT_OUTPUT, .show = (function), .timing = ON_EXIT

/*
 * Names, with the values that the kernel gives them on x86, whatever the headers here say. A RECENT
 * one is newer than strace 6.1.
 */
#define N(name, value) {(uint64_t)(value), #name, NULL, false}
#define RECENT(name, value) {(value), #name, NULL, true}
#define SPELLED(text, value) {(uint64_t)(value), text, NULL, false}
#define OPERANDS(...) (const struct format *const[OPERAND_COUNT]){__VA_ARGS__}
#define TAKES(name, value, ...) {(uint64_t)(value), #name, OPERANDS(NULL, __VA_ARGS__), false}
#define GIVES(name, value, ...) {(value), #name, OPERANDS(__VA_ARGS__), false}
#define BARE(name, value) {(value), #name, OPERANDS(NULL), false}

/* Members, and their places. WORD(n) is the nth of a run of longs or pointers. */
#define MEMBER(name_, place_, ...) {.name = #name_, .place = place_, .format = __VA_ARGS__}
#define FIELD(name, offset, size, format, ...) MEMBER(name, AT(offset, size), AS(format), __VA_ARGS__)
#define BITS(name_, place_, first, count, format_) \
    {.name = #name_, .place = place_, .format = (format_), .bit = (first), .bits = (count)}
// NOLINTEND(bugprone-macro-parentheses)
#define AT(offset, size) {{offset, size}, {offset, size}}
#define AT2(offset, size, narrow_offset, narrow_size) {{offset, size}, {narrow_offset, narrow_size}}
#define WORD(n) {{8 * (n), 8}, {4 * (n), 4}}
#define WORDS(n, count) {{8 * (n), 8 * (count)}, {4 * (n), 4 * (count)}}
// clang-format on
