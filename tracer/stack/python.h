/* The Python frames of a stopped thread, read from the interpreter's memory. */
#pragma once

#include "tracer/stack/frame_tree.h"
#include "tracer/stack/python_code.h"

struct python_frame {
    const struct code_address *site;
    uint64_t anchor; /* An address inside the native frame that runs it; 0 if that is not known. */
};

/* What all processes share. All zeros is ready, once it has a tree. */
struct python_reader {
    struct frame_tree *tree;
    struct prefetcher *memory;
    struct python_place place;
    ARRAY(struct python_frame) frames; /* The result, from the innermost outwards. */
};

/* The interpreter in one address space. All zeros is none. */
struct python_process {
    uint64_t runtime; /* The address of _PyRuntime. */
    bool readable;
    struct python_layout layout;
    struct map thread_states; /* By thread pointer. Each is a hint, and is checked before use. */
    struct prefetch_plan plan;
};

/*
 * Fills reader->frames, with at most `most`. False if a frame is not what the layout says, and
 * there are then none. `expected`: the native stack shows that bytecode is running.
 */
bool python_read_stack(struct python_reader *reader, struct python_process *process, pid_t tid,
                       uint64_t thread_pointer, size_t most, bool expected);

void python_process_free(struct python_process *process);
void python_reader_free(struct python_reader *reader);
