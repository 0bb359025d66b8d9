/* The fields of a struct process_sample, in order, with their names in CTF and on a timeline. */
#pragma once

#include "stctrace/event.h"

enum { SAMPLE_WORDS = sizeof(struct process_sample) / sizeof(uint64_t) };

struct sample_field {
    const char *name;
    const char *counter, *series; /* Neighbours with one counter are drawn together. */
    bool is_time;
};

extern const struct sample_field sample_fields[SAMPLE_WORDS];
