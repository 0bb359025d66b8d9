/* A logged call's memory and files, shown to the capture code as if the task had stopped. */
#pragma once

#include "tracer/abi/contents.h"
#include "tracer/arch/protocol.h"
#include "tracer/async/async.h"
#include "tracer/capture/identity.h"

struct logged_memory {
    struct tracee *task;
    int64_t result;
    enum call_phase phase;
    bool logged; /* Otherwise the task's own memory is read. */
    struct logged_copy {
        const char *bytes;
        size_t size;
    } copies[MAX_ARGUMENTS];
    struct logged_batch submissions, completions;
    struct found_file files[2];
    struct file_identity identities[2];
};

/* Takes in the pieces from `start` up to `end`, which the tracee may be changing meanwhile. */
void logged_take_pieces(struct logged_memory *logged, const char *start, const char *end);

struct memory_reader logged_reader(struct logged_memory *logged, enum call_phase phase);
