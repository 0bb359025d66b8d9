/*
 * A file that appears whole or not at all. Write to `stream` without checking each call: the
 * stream keeps its error, and output_commit() reports it.
 */
#pragma once

#include "stctrace/failure.h"

/* All zeros is a file that is not open. */
struct output_file {
    FILE *stream;
    char *path;
    char *draft; /* The name that it has until it is whole, or NULL while it has none. */
    bool direct; /* A pipe or a device, which cannot be replaced and is written as it is. */
};

/* With a NULL folder, `name` is a path that the user gave: it may be a link, pipe or device. */
bool output_open(struct output_file *file, const char *folder, const char *name,
                 struct failure *failure);

/* Closes the file and gives it its name. On failure, what had the name before is untouched. */
bool output_commit(struct output_file *file, struct failure *failure);

/* Harmless on a file that is not open. */
void output_discard(struct output_file *file);

/* A file to write and read back, in `folder` or else in $TMPDIR, that vanishes when closed. */
FILE *scratch_open(const char *folder, struct failure *failure);

/* Flushes it. False, with errno set, if any write to it has failed. */
bool stream_is_whole(FILE *stream);
const char *write_error_text(int error);

/* Waits where the descriptor is non-blocking. On failure it sets errno. */
bool write_all(int fd, const void *bytes, size_t size);

/* "folder/name", to be freed. */
char *join_path(const char *folder, const char *name);
