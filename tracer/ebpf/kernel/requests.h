/* Requests to io_uring, wherever the kernel takes them up, and to AIO. */
#pragma once

#include "tracer/ebpf/kernel/files.h"
#include "tracer/ebpf/kernel/memory.h"

enum {
    RING_HAS_LARGE_ENTRIES = 1 << 10,
    RING_HAS_NO_ARRAY = 1 << 16,
    ENTRY_USES_FIXED_FILE = 1 << 0,
    MOST_AIO_REQUESTS = 1 << 16,
};

static __always_inline bool has_opcode(__u64 opcodes, __u8 opcode)
{
    return opcode < 64 && opcodes >> opcode & 1;
}

/* The request has just been made from the entry before the ring's head. */
static __always_inline int take_submission(const struct io_kiocb___kernel *request)
{
    kernel_task *task = current_task();
    struct task_state *state = state_of(task);
    if (!state)
        return 0;
    const struct io_ring_ctx___kernel *context = BPF_CORE_READ(request, ctx);
    __u32 flags = BPF_CORE_READ(context, flags);
    __u32 index =
        (BPF_CORE_READ(context, cached_sq_head) - 1) & (BPF_CORE_READ(context, sq_entries) - 1);
    if (!(flags & RING_HAS_NO_ARRAY))
        bpf_probe_read_kernel(&index, sizeof index, BPF_CORE_READ(context, sq_array) + index);
    struct submission_report report = {HEAD_OF(state, REPORT_SUBMISSION, report), (__u64)request};
    __u64 stride = flags & RING_HAS_LARGE_ENTRIES ? 2 * sizeof report.entry : sizeof report.entry;
    bpf_probe_read_kernel(report.entry, sizeof report.entry,
                          (const char *)BPF_CORE_READ(context, sq_sqes) + index * stride);

    /* Its first word has the opcode, the flags and the descriptor; the next two may be paths. */
    __u8 opcode = (__u8)report.entry[0];
    if (has_opcode(settings.opcodes_with_file, opcode) &&
        !(report.entry[0] >> 8 & ENTRY_USES_FIXED_FILE))
        require_descriptor(task, state, DRAFT_SUBMISSION, (__u32)(report.entry[0] >> 32));
    struct draft *draft = has_opcode(settings.opcodes_with_paths, opcode)
                              ? draft_begin(DRAFT_SUBMISSION, &report, sizeof report)
                              : NULL;
    if (!draft) {
        send(&report.head, sizeof report);
        return 0;
    }
    add_string(draft, PART_MEMORY_IN, report.entry[2], LONGEST_COPY);
    if (has_opcode(settings.opcodes_that_open, opcode))
        add_memory(draft, PART_MEMORY_IN, report.entry[1], sizeof(__u64));
    else
        add_string(draft, PART_MEMORY_IN, report.entry[1], LONGEST_COPY);
    draft_send(draft, false);
    return 0;
}

SEC("raw_tp/io_uring_submit_req")
int on_submission(__u64 *arguments)
{
    return take_submission((const void *)arguments[0]);
}

/* Its name before Linux 6.3. */
SEC("raw_tp/io_uring_submit_sqe")
int on_submission_of_old(__u64 *arguments)
{
    return take_submission((const void *)arguments[0]);
}

SEC("raw_tp/io_uring_complete")
int on_completion(__u64 *arguments)
{
    const struct io_kiocb___kernel *request = (const void *)arguments[1];
    kernel_task *task = current_task();
    struct task_state *state = state_of(task);
    if (!state || !request)
        return 0;
    struct completion_report report = {HEAD_OF(state, REPORT_COMPLETION, report), (__u64)request,
                                       BPF_CORE_READ(request, cqe.res)};
    __u8 opcode = BPF_CORE_READ(request, opcode), flags = 0;
    bpf_probe_read_kernel(&flags, sizeof flags,
                          (const char *)request +
                              bpf_core_field_offset(struct io_kiocb___kernel, flags));
    const kernel_file *file = BPF_CORE_READ(request, file);
    if (file && flags & ENTRY_USES_FIXED_FILE && has_opcode(settings.opcodes_with_file, opcode)) {
        /* Rings have slots of the same numbers, so the file itself gives its number. */
        __u32 fd = FIRST_REGISTERED_FILE | stamp_of(file, 0) >> 3;
        describe_if_new(state, DRAFT_COMPLETION, fd, file);
        report.fixed_file = fd;
    }
    struct draft *draft = has_opcode(settings.opcodes_that_open, opcode) && report.result >= 0
                              ? draft_begin(DRAFT_COMPLETION, &report, sizeof report)
                              : NULL;
    if (!draft) {
        send(&report.head, sizeof report);
        return 0;
    }
    add_file(draft, file_behind(task, (__u32)report.result), 0);
    draft_send(draft, false);
    return 0;
}

struct aio_walk {
    struct task_state *state;
    __u64 array;
};

static long send_control_block(__u32 index, struct aio_walk *walk)
{
    struct task_state *state = walk->state;
    __u32 width = state->call.head.flags & REPORT_COMPAT ? 4 : 8;
    struct submission_report report = {HEAD_OF(state, REPORT_SUBMISSION, report),
                                       read_word(walk->array + index * width, width)};
    report.head.flags = REPORT_OF_AIO;
    if (bpf_probe_read_user(report.entry, sizeof report.entry, (void *)report.key) != 0)
        return 1;
    require_descriptor(current_task(), state, DRAFT_ENTRY, (__u32)(report.entry[2] >> 32));
    send(&report.head, sizeof report);
    return 0;
}

static long send_reaped(__u32 index, struct aio_walk *walk)
{
    __u64 event[4];
    if (bpf_probe_read_user(event, sizeof event, (void *)(walk->array + index * sizeof event)) != 0)
        return 1;
    struct completion_report report = {HEAD_OF(walk->state, REPORT_COMPLETION, report), event[1],
                                       (__s64)event[2]};
    report.head.flags = REPORT_OF_AIO;
    send(&report.head, sizeof report);
    return 0;
}

/* On entry to io_submit: another thread may reap a request before that has returned. */
__noinline int send_aio_submissions(struct task_state *state)
{
    if (!state)
        return 0;
    struct aio_walk walk = {state, state->call.registers[2]};
    bpf_loop((__u32)at_most(state->call.registers[1], MOST_AIO_REQUESTS), send_control_block, &walk,
             0);
    return 0;
}

__noinline int send_aio_completions(struct task_state *state)
{
    if (!state || state->call.result <= 0)
        return 0;
    struct aio_walk walk = {state, state->call.registers[3]};
    bpf_loop((__u32)at_most((__u64)state->call.result, MOST_AIO_REQUESTS), send_reaped, &walk, 0);
    return 0;
}
