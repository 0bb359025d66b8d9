#include "tracer/input/codec.h"

#include <iconv.h>
#include <limits.h>
#include <zlib.h>
#include <zstd.h>

struct gzip {
    struct codec codec;
    z_stream stream;
    bool inside_member;
};

static size_t read_gzip(struct codec *codec, struct input *owner, char *out, size_t room)
{
    struct gzip *gzip = (struct gzip *)codec;
    struct input *inner = codec->inner;
    z_stream *stream = &gzip->stream;
    stream->next_out = (Bytef *)out;
    stream->avail_out = room < UINT_MAX ? (uInt)room : UINT_MAX;
    while (stream->next_out == (Bytef *)out && !owner->damaged) {
        bool more = input_fill(inner, 1);
        if (!gzip->inside_member && (!more || *inner->next == '\0')) /* Tapes pad with zeros. */
            break;
        stream->next_in = (Bytef *)inner->next;
        stream->avail_in = (uInt)input_available(inner);
        int status = inflate(stream, Z_NO_FLUSH);
        inner->next = (char *)stream->next_in;
        gzip->inside_member = status != Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(stream);
        else if (status != Z_OK)
            owner->damaged = true;
    }
    return (size_t)((char *)stream->next_out - out);
}

static void close_gzip(struct codec *codec)
{
    inflateEnd(&((struct gzip *)codec)->stream);
}

struct codec *gzip_codec(void)
{
    enum { GZIP_WRAPPER = 16 };
    struct gzip *gzip = allocate(1, sizeof *gzip);
    gzip->codec = (struct codec){.read = read_gzip, .close = close_gzip};
    if (inflateInit2(&gzip->stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        out_of_memory();
    return &gzip->codec;
}

struct zstd {
    struct codec codec;
    ZSTD_DCtx *context;
    bool inside_frame;
};

static size_t read_zstd(struct codec *codec, struct input *owner, char *out, size_t room)
{
    struct zstd *zstd = (struct zstd *)codec;
    struct input *inner = codec->inner;
    ZSTD_outBuffer output = {out, room, 0};
    while (output.pos == 0 && !owner->damaged) {
        bool more = input_fill(inner, 1);
        if (!more && !zstd->inside_frame)
            break;
        ZSTD_inBuffer input = {inner->next, input_available(inner), 0};
        size_t status = ZSTD_decompressStream(zstd->context, &output, &input);
        inner->next += input.pos;
        zstd->inside_frame = status != 0;
        owner->damaged = ZSTD_isError(status) || (!more && status && output.pos == 0);
    }
    return output.pos;
}

static void close_zstd(struct codec *codec)
{
    ZSTD_freeDCtx(((struct zstd *)codec)->context);
}

struct codec *zstd_codec(void)
{
    struct zstd *zstd = allocate(1, sizeof *zstd);
    zstd->codec = (struct codec){.read = read_zstd, .close = close_zstd};
    zstd->context = must_exist(ZSTD_createDCtx());
    return &zstd->codec;
}

struct utf16 {
    struct codec codec;
    iconv_t converter;
};

static size_t read_utf16(struct codec *codec, struct input *owner, char *out, size_t room)
{
    enum { UNIT = 2, SURROGATE_PAIR = 4 };
    struct input *inner = codec->inner;
    input_fill(inner, SURROGATE_PAIR);
    size_t left = input_available(inner);
    char *end = out;
    iconv(((struct utf16 *)codec)->converter, &inner->next, &left, &end, &room);
    if (end == out && left >= UNIT) { /* Half a surrogate pair. */
        inner->next += UNIT;
        *end++ = '?';
    }
    owner->damaged = end == out && left;
    return (size_t)(end - out);
}

static void close_utf16(struct codec *codec)
{
    iconv_close(((struct utf16 *)codec)->converter);
}

struct codec *utf16_codec(bool big_endian)
{
    iconv_t converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
    if (converter == (iconv_t)-1)
        return NULL;
    struct utf16 *utf16 = allocate(1, sizeof *utf16);
    *utf16 = (struct utf16){{.read = read_utf16, .close = close_utf16}, converter};
    return &utf16->codec;
}
