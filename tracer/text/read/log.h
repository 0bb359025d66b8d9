/* strace's text as a source of events. */
#pragma once

#include "tracer/input/parts.h"
#include "tracer/input/reader.h"

/* The source owns the input, even if it is refused. */
struct source *log_open(struct input *input, const struct needs *needs, struct failure *failure);

/* A file, or a stream that has been taken out of one. */
struct log_file {
    const char *path;
    const struct part *part;
    int32_t tid; /* 0 unless its name is like those of -ff. */
};

/* The files of one strace -ff. Their paths and parts have to outlive the source. */
struct source *log_set_open(const struct log_file *files, size_t count, const struct needs *needs,
                            uint64_t *bytes_read, struct failure *failure);

/* All zeros is empty. */
struct log_streams {
    struct parts parts;
    ARRAY(struct log_file) files;
};

/* If its lines have headers, reads all the input and adds its streams. Otherwise takes nothing. */
bool log_find_streams(struct input *input, struct log_streams *streams, struct failure *failure);
void log_streams_free(struct log_streams *streams);

/* 412 for "log.412" or "log.412.gz", whose stem is "log"; 0 for a name of another form. */
int32_t log_name_tid(const char *path, size_t *stem_size);
