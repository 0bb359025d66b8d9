/* Which tasks are traced, and how a record about one is made and sent. */
#pragma once

#include "tracer/ebpf/kernel/protocol.h"
#include "tracer/ebpf/kernel/types.h"

enum { STAMPS = 128, DRAFT_SIZE = 24 << 10 };

/* Only a traced task has one. */
struct task_state {
    struct call_report call; /* Its head has the task's ids, which are 0 until it is ready. */
    __u16 duties;            /* Of the call that it is in, or 0. */
    bool copied;             /* All that the call's entry has to copy has been sent. */
    bool starting;           /* It is still the tracer's code, on its way to the command. */
    bool unseen_entry;       /* It may have been in a call when it was adopted. */
    bool exited;
    __u32 lost;
    kernel_file *files[2];
    __u64 adopted_at, switched_at, woken_at, runtime_at_switch;
    __u32 left_as;
    __u32 stamps[STAMPS]; /* Of the files that were last described, by descriptor. */
};

/* A record with parts, while it is put together. */
struct draft {
    __u64 size;
    __u8 bytes[DRAFT_SIZE + LONGEST_COPY + 512];
};

/* A program never runs twice at once on one CPU, but may be interrupted by another. */
enum drafter {
    DRAFT_ENTRY,
    DRAFT_RETURN,
    DRAFT_EXEC,
    DRAFT_SUBMISSION,
    DRAFT_COMPLETION,
    DRAFT_PROBE,
    DRAFTERS = DRAFT_PROBE + PROBE_SLOTS
};

const volatile struct kernel_settings settings;
struct kernel_counters counters;

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct task_state);
} states SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, DRAFTERS);
    __type(key, __u32);
    __type(value, struct draft);
} drafts SEC(".maps");

static __always_inline kernel_task *current_task(void)
{
    return (kernel_task *)bpf_get_current_task_btf();
}

static __always_inline struct task_state *state_of(kernel_task *task)
{
    struct task_state *state = bpf_task_storage_get(&states, (void *)task, 0, 0);
    return state && state->call.head.tid && !state->exited ? state : NULL;
}

#define HEAD_OF(state, kind_, type)                                                                \
    {                                                                                              \
        .kind = (kind_), .size = sizeof(type), .tid = (state)->call.head.tid,                      \
        .pid = (state)->call.head.pid, .time = bpf_ktime_get_ns()                                  \
    }

static __always_inline void count_loss(void)
{
    __sync_fetch_and_add(&counters.lost, 1);
}

/* The tracer polls, since to wake it would cost the task more than all the rest. */
static __always_inline bool send_always(struct report_head *head, __u64 size)
{
    head->lost = (__u32)counters.lost;
    if (bpf_ringbuf_output(&ring, head, size, BPF_RB_NO_WAKEUP) == 0)
        return true;
    count_loss();
    counters.overflowing = true;
    return false;
}

/* Each gap costs the tracer a recovery, so gaps are made few and long. */
static __always_inline bool send(struct report_head *head, __u64 size)
{
    if (counters.overflowing) {
        if (bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > settings.ring_size / 2) {
            count_loss();
            return false;
        }
        counters.overflowing = false;
    }
    return send_always(head, size);
}

static __always_inline struct draft *draft_begin(__u32 drafter, const void *fixed, const __u64 size)
{
    struct draft *draft = bpf_map_lookup_elem(&drafts, &drafter);
    if (draft) {
        bpf_probe_read_kernel(draft->bytes, (__u32)size, fixed);
        ((struct report_head *)draft->bytes)->size = (__u16)size;
        draft->size = size;
    }
    return draft;
}

static __always_inline bool draft_send(struct draft *draft, bool always)
{
    __u64 size = draft->size;
    if (size > sizeof draft->bytes)
        return false;
    struct report_head *head = (struct report_head *)draft->bytes;
    return always ? send_always(head, size) : send(head, size);
}

/* It has room for LONGEST_COPY bytes after it. NULL if the draft is full. */
static __always_inline struct report_part *part_begin(struct draft *draft, __u32 kind,
                                                      __u64 address)
{
    __u64 size = draft->size;
    if (size > DRAFT_SIZE)
        return NULL;
    struct report_part *part = (struct report_part *)(draft->bytes + size);
    *part = (struct report_part){.kind = (__u16)kind, .address = address};
    return part;
}

static __always_inline void part_end(struct draft *draft, struct report_part *part, __u64 size)
{
    part->size = (__u32)size;
    draft->size += sizeof *part + ((size + 7) & ~7ULL);
}

/* The verifier has to see the bound on the very register that is then used. */
static __always_inline __u64 at_most(__u64 value, const __u64 limit)
{
    asm volatile("if %0 <= %1 goto +1\n%0 = %1" : "+r"(value) : "i"(limit));
    return value;
}
