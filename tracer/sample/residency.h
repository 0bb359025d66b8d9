/* What one process has mapped, and how much of each file is resident in it. */
#pragma once

#include <sys/types.h>

#include "stctrace/event_builder.h"
#include "stctrace/map.h"
#include "stctrace/source.h"

/* Sends the calls that have been made and not yet told of: a reading may show what they did. */
struct catch_up {
    void (*run)(void *context);
    void *context;
};

/* Shared by all processes. All zeros is ready for use. */
struct residency_reader {
    struct buffer text;
    struct event_builder builder;
    struct map plain_devices;        /* Those that maps and stat were seen to agree about. */
    const struct catch_up *catch_up; /* May be NULL. */
};

/* The files of one process, as last reported. All zeros is none. */
struct residency {
    struct map files;
};

/* Fills in the mapped bytes. This walks no page tables, and so costs far less than the next. */
bool residency_read_sizes(struct residency_reader *reader, pid_t tid,
                          struct process_sample *sample);

/* The same, and sends a copy of `stamp` for each file whose figures are new or have changed. */
bool residency_read_files(struct residency_reader *reader, struct residency *residency, pid_t tid,
                          struct process_sample *sample, const struct event *stamp,
                          struct consumer *consumer);

void residency_free(struct residency *residency);
void residency_reader_free(struct residency_reader *reader);
