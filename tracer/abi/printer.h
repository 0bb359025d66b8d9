/*
 * The one way to print a value: begin, field, value, end. A writer turns that into strace's text,
 * the same in colour, or JSON. Several values in one field make an expression, such as A|B.
 *
 * Every function here does nothing if the printer is NULL.
 */
#pragma once

#include "tracer/abi/quote.h"

#define COLOUR_NAME "\033[1;33m"
#define COLOUR_STRING "\033[32m"
#define COLOUR_CONSTANT "\033[36m"
#define COLOUR_FILE "\033[35m"
#define COLOUR_ERROR "\033[1;31m"
#define COLOUR_ASIDE "\033[2m"
#define COLOUR_END "\033[0m"

enum compound {
    COMPOUND_ARGUMENTS, /* a, b */
    COMPOUND_STRUCTURE, /* {a=1, b=2} */
    COMPOUND_ARRAY,     /* [1, 2] */
    COMPOUND_SET,       /* [INT TERM] */
    COMPOUND_ALL_BUT,   /* ~[INT TERM] */
};

enum field_kind {
    FIELD_NAMED,
    FIELD_UNLABELLED, /* Text does not show its name, if it has one. */
    FIELD_CHANGED,    /* What the kernel made of the field before: 1 => 2. */
    FIELD_MORE,       /* Stands for those that are left out, and has no value. */
};

enum value_kind {
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_HEX,
    VALUE_NULL,
    VALUE_CONSTANT,
    VALUE_SYMBOLS,  /* Any other part of an expression. */
    VALUE_NOTATION, /* What text puts around a value and JSON leaves out, as in htons(80). */
    VALUE_COMMENT,
    VALUE_STRING,
    VALUE_FILE,    /* What the descriptor before it stands for. */
    VALUE_PROCESS, /* The name of the process whose id is before it. */
};

struct value {
    enum value_kind kind;
    uint64_t number;
    const char *text; /* Of a number: how text spells it, or NULL. */
    size_t size;
    const char *detail; /* Of a file, as -yy gives it; or NULL. */
    enum hex_strings hex;
    bool cut, abstract; /* Of a string. An abstract socket's has an @ before it. */
    bool deleted;       /* Of a file. */
    bool logged;        /* The text is a log's, in strace's notation already. */
};

enum { MAX_PRINT_DEPTH = 64 };

struct print_level {
    enum compound compound;
    size_t fields;
    size_t value_start, values, changes; /* Of the last field, for JSON. */
};

struct printer {
    const struct writer *writer;
    struct buffer *out;
    size_t unseen;  /* Bytes of `out` that take no room on a terminal. */
    unsigned kinds; /* A bit for each kind of value that was printed. */
    int aside;      /* What is printed only explains the value before it, and JSON leaves it out. */
    bool truncated; /* Some string or array was cut short. */

    /* Where the text first depends on the call's exit; SIZE_MAX if nowhere. */
    size_t split, unseen_before_split;

    size_t depth;
    struct print_level levels[MAX_PRINT_DEPTH];
    struct buffer expression;
};

struct writer {
    void (*begin)(struct printer *printer, enum compound compound);
    void (*field)(struct printer *printer, enum field_kind kind, const char *name);
    void (*value)(struct printer *printer, const struct value *value);
    void (*end)(struct printer *printer);
};

extern const struct writer text_writer, colour_writer, json_writer;

/* Starts on one value. A printer that was all zeros, or was used before, will do. */
void printer_start(struct printer *printer, const struct writer *writer, struct buffer *out);
void printer_free(struct printer *printer);

static inline struct print_level *printer_level(struct printer *printer)
{
    return &printer->levels[printer->depth % MAX_PRINT_DEPTH];
}

void print_begin(struct printer *printer, enum compound compound);
void print_end(struct printer *printer);
void print_field_as(struct printer *printer, enum field_kind kind, const char *name);

static inline void print_field(struct printer *printer, const char *name)
{
    print_field_as(printer, FIELD_NAMED, name);
}

static inline void print_item(struct printer *printer)
{
    print_field_as(printer, FIELD_UNLABELLED, NULL);
}

static inline void print_changed(struct printer *printer)
{
    print_field_as(printer, FIELD_CHANGED, NULL);
}

static inline void print_more(struct printer *printer)
{
    print_field_as(printer, FIELD_MORE, NULL);
}

static inline void print_aside(struct printer *printer, bool aside)
{
    if (printer)
        printer->aside += aside ? 1 : -1;
}

void print_value(struct printer *printer, const struct value *value);
void print_signed(struct printer *printer, int64_t number);
void print_unsigned(struct printer *printer, uint64_t number);
void print_hex(struct printer *printer, uint64_t number);
void print_address(struct printer *printer, uint64_t address);
void print_constant(struct printer *printer, const char *name);
void print_notation(struct printer *printer, const char *text);
void print_symbols(struct printer *printer, const char *text);
void print_signal(struct printer *printer, int64_t number); /* "SIGINT", or the number. */
void print_string(struct printer *printer, const void *bytes, size_t size, enum hex_strings hex,
                  bool cut);
void print_format(struct printer *printer, enum value_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Prints `separator` unless `*first` is set, and clears that. */
void print_separator(struct printer *printer, bool *first, const char *separator);
