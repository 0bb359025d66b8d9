#pragma once

#include "stctrace/buffer.h"
#include "stctrace/effect.h"

/* " > module(function+0x12) [0x3456]", as strace -k has it, and perhaps " file:line". */
void write_frame_line(struct buffer *out, const struct frame *frame, bool with_source);
