#include "analysis/timeline/gzip_stream.h"

#include "stctrace/memory.h"

/* The user is waiting by now, so the level is a fast one. */
enum { LEVEL = 3, GZIP_HEADER = 16, MEMORY_LEVEL = 8, CHUNK_SIZE = 1 << 16 };

void gzip_begin(struct gzip_stream *stream, FILE *file)
{
    *stream = (struct gzip_stream){.file = file};
    if (deflateInit2(&stream->deflater, LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_HEADER, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
}

static void drain(struct gzip_stream *stream, int flush)
{
    unsigned char chunk[CHUNK_SIZE];
    do {
        stream->deflater.next_out = chunk;
        stream->deflater.avail_out = sizeof chunk;
        deflate(&stream->deflater, flush);
        fwrite(chunk, 1, sizeof chunk - stream->deflater.avail_out, stream->file);
    } while (stream->deflater.avail_out == 0);
    stream->deflater.next_out = NULL;
}

void gzip_write(struct gzip_stream *stream, const void *bytes, size_t size)
{
    stream->deflater.next_in = (Bytef *)bytes;
    stream->deflater.avail_in = (uInt)size;
    drain(stream, Z_NO_FLUSH);
}

void gzip_end(struct gzip_stream *stream)
{
    drain(stream, Z_FINISH);
    deflateEnd(&stream->deflater);
}
