/* One stage in the reading of an input. A stage that decodes draws on an input of its own. */
#pragma once

#include "tracer/input/input.h"

struct codec {
    /* Returns how many bytes it made: 0 at the end, after it has told `owner` of any trouble. */
    size_t (*read)(struct codec *codec, struct input *owner, char *out, size_t room);
    void (*close)(struct codec *codec);
    struct input *inner;
};

struct codec *gzip_codec(void);
struct codec *zstd_codec(void);
struct codec *utf16_codec(bool big_endian);

/* The input owns the codec. */
struct input *input_of_codec(const char *name, struct codec *codec);
