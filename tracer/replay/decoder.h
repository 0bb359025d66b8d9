/* One stage in the reading of an input. A stage that decodes draws on an input of its own. */
#pragma once

#include "tracer/replay/input.h"

struct decoder {
    /* Returns how many bytes it made: 0 at the end, after it has told `owner` of any trouble. */
    size_t (*read)(struct decoder *decoder, struct input *owner, char *out, size_t room);
    void (*close)(struct decoder *decoder);
    struct input *inner;
};

struct decoder *gzip_decoder(void);
struct decoder *zstd_decoder(void);
struct decoder *utf16_decoder(bool big_endian);
