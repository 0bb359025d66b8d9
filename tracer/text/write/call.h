/* The parts of a listing's line that come from a call, a signal or a frame itself. */
#pragma once

#include "tracer/abi/decoder.h"

/* "read", or "syscall_0x1f4" for a call that has no row. */
void write_call_name(struct buffer *out, const struct event *call);

/* What goes between the parentheses. Returns how many arguments there were. */
size_t print_arguments(struct printer *printer, const struct event *call,
                       const struct decoding_style *style);

/* One of them, without a label. */
void print_argument(struct printer *printer, const struct event *call,
                    const struct decoding_style *style, int slot);

/* What follows "= ". */
void print_result(struct printer *printer, const struct event *call,
                  const struct decoding_style *style);

bool has_signal_details(const struct event *signal);

/* "{si_signo=SIGINT, ...}" */
void print_signal_details(struct printer *printer, const struct event *signal,
                          const struct decoding_style *style);

/* " > module(function+0x12) [0x3456]", as strace -k has it, and perhaps " file:line". */
void write_frame_line(struct buffer *out, const struct frame *frame, bool with_source);
