/* One step up a stack by libunwind. */
#pragma once

#include "stctrace/map.h"
#include "tracer/arch/frame.h"
#include "tracer/symbols/binary.h"

struct native_unwinder;

/* Where libunwind finds a binary's sorted table of .eh_frame entries. */
struct unwind_table {
    const struct binary *binary; /* NULL if there is no table that it can search. */
    uint64_t base, header, entry_count;
    struct map rules; /* What has been worked out, by address. */
};

struct native_unwinder *native_unwinder_create(void);
void native_unwinder_destroy(struct native_unwinder *unwinder);

/* The table is valid as long as the binary. */
struct unwind_table native_unwinder_add(struct native_unwinder *unwinder,
                                        const struct binary *binary);
void unwind_table_free(struct unwind_table *table);

/*
 * `address` is the binary's own, inside the frame's current instruction. False if no entry
 * covers it. The caller of the outermost frame has a program counter of 0.
 */
bool native_unwinder_step(struct native_unwinder *unwinder, struct unwind_table *table,
                          uint64_t address, struct page_cache *memory,
                          struct frame_registers *registers);
