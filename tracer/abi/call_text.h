/* The parts of a listing's line that come from a call or a signal itself. */
#pragma once

#include "tracer/abi/decoder.h"

/* Offsets into the buffer that was written to. */
struct argument_spans {
    size_t split; /* What comes before was known on entry. SIZE_MAX if all was. */
    int count;
    struct argument_span {
        int slot;
        size_t start, end; /* It may start with a label, as in clone's "flags=". */
    } spans[MAX_ARGUMENTS];
};

/* "read", or "syscall_0x1f4" for a call that has no row. */
void write_call_name(struct buffer *out, const struct event *call);

/* What goes between the parentheses. */
void write_arguments(struct buffer *out, const struct event *call,
                     const struct decoding_style *style, struct argument_spans *spans);

/* What follows "= ". */
void write_result(struct buffer *out, const struct event *call, const struct decoding_style *style);

/* "SIGINT", or the number. */
void write_signal_name(struct buffer *out, int64_t number);

/* "{si_signo=SIGINT, ...}". Returns false if the event has no details. */
bool write_signal_details(struct buffer *out, const struct event *signal,
                          const struct decoding_style *style);
