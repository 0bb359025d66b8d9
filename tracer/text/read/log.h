/* strace's text as a source of events. */
#pragma once

#include "tracer/input/reader.h"

/* The source owns the input, even if it is refused. */
struct source *log_open(struct input *input, const struct needs *needs, struct failure *failure);

/* The files of one strace -ff. The paths have to outlive the source. */
struct source *log_set_open(char *const *paths, size_t count, const struct needs *needs,
                            uint64_t *bytes_read, struct failure *failure);

/* 412 for "log.412" or "log.412.gz", whose stem is "log"; 0 for a name of another form. */
int32_t log_name_tid(const char *path, size_t *stem_size);
