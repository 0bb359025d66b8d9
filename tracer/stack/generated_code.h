/* The names of one address space's generated code. */
#pragma once

#include "tracer/stack/frame_tree.h"
#include "tracer/stack/perf_map.h"
#include "tracer/stack/weave.h"

/* All zeros is a space in which no stack has passed through any. */
struct generated_code {
    bool met;
    /* A JVM writes its map when asked to, or as it exits: after the calls that need the names. */
    bool named_late;
    struct perf_map map;
    struct map waiting; /* Frames that have no name yet, by address. */
};

/* Before a walk. Frames that have been waiting get their names. */
void generated_code_refresh(struct generated_code *code, struct frame_tree *tree, pid_t pid,
                            struct page_cache *memory);

/* Sets the frame's site, unless the code has no name and cannot expect one. */
void generated_code_name(struct generated_code *code, struct frame_tree *tree,
                         struct page_cache *memory, uint64_t address, struct native_frame *frame);

void generated_code_free(struct generated_code *code);
