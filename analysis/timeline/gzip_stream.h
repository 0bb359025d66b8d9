/* Compresses onto a stream, which keeps any error of its own. */
#pragma once

#include <stdio.h>
#include <zlib.h>

struct gzip_stream {
    FILE *file;
    z_stream deflater;
};

void gzip_begin(struct gzip_stream *stream, FILE *file);
void gzip_write(struct gzip_stream *stream, const void *bytes, size_t size);
void gzip_end(struct gzip_stream *stream);
