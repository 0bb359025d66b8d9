/*
 * The programs in the kernel, and the ring that they write to. Only our descriptors keep them
 * there: nothing is pinned, so they go when the tracer does, however it ends.
 */
#pragma once

#include <sys/types.h>

#include "stctrace/failure.h"
#include "stctrace/memory.h"
#include "tracer/ebpf/kernel/protocol.h"

enum program_group {
    PROGRAMS_ALWAYS = 1 << 0,
    PROGRAMS_FOR_SIGNALS = 1 << 1,
    PROGRAMS_FOR_REQUESTS = 1 << 2,
    PROGRAMS_FOR_DISKS = 1 << 3,
    PROGRAMS_FOR_TIMELINES = 1 << 4,
    PROGRAMS_FOR_PROBES = 1 << 5,
};

struct programs {
    struct bpf_object *object;
    struct btf *kernel_types;
    ARRAY(struct bpf_link *) links;
    struct bpf_link *adopter;
    unsigned incomplete_groups; /* This kernel lacks a tracepoint of theirs. */
    volatile struct kernel_counters *counters;

    /* The data is mapped twice in a row, so no record wraps round. */
    _Atomic uint64_t *consumed;
    const _Atomic uint64_t *produced;
    const char *data;
    size_t ring_size;
};

/* Completes the settings, and attaches the programs of these groups. They trace nothing yet. */
struct programs *programs_load(struct kernel_settings *settings, unsigned groups,
                               struct failure *failure);

/* After this, nothing more is written to the ring. */
void programs_detach(struct programs *programs);
void programs_destroy(struct programs *programs);

/* Has every thread of the processes traced, and whatever those start. On failure it sets errno. */
bool programs_adopt(struct programs *programs, const pid_t *pids, size_t count, enum adoption how);

/* How often the kernel has skipped a program because a preempted task was still in it. */
uint64_t programs_missed_runs(const struct programs *programs);

/* The type of the tracepoint's function, or 0 if there is none of that name. */
uint32_t programs_find_tracepoint(const struct programs *programs, const char *name);

/* A descriptor that keeps the slot's program on the tracepoint; or else negative, with errno set.
 */
int programs_attach_probe(const struct programs *programs, unsigned slot, const char *tracepoint);

/* image.c */
extern const char ebpf_image[], ebpf_image_end[];
