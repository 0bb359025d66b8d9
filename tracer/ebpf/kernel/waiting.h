/* The kernel's side of a slow call: the scheduler, the disk and page faults. */
#pragma once

#include "tracer/ebpf/kernel/tasks.h"

enum {
    STATE_INTERRUPTIBLE = 0x1,
    STATE_UNINTERRUPTIBLE = 0x2,
    STATE_STOPPED_OR_TRACED = 0xc,
    MOST_DISK_REQUESTS = 1 << 13,
    OPEN_DIRECT = 040000,
    OPERATION_MASK = 0xff,
    MINOR_BITS = 20,
    MAPPING_IS_ANONYMOUS = 0x3,
};

static __always_inline __u32 reason_for_leaving(kernel_task *task, bool preempted)
{
    __u32 state = preempted ? 0 : task->__state;
    return state & STATE_STOPPED_OR_TRACED ? SPAN_STOPPED
           : state & STATE_UNINTERRUPTIBLE ? SPAN_BLOCKED
           : state & STATE_INTERRUPTIBLE   ? SPAN_SLEPT
                                           : SPAN_PREEMPTED;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
    kernel_task *previous = (void *)arguments[1], *next = (void *)arguments[2];
    struct task_state *leaving = state_of(previous), *coming = state_of(next);
    if (!leaving && !coming)
        return 0;
    __u64 now = bpf_ktime_get_ns();
    if (leaving) {
        /* One that is preempted may be in the middle of a program of ours, with its record. */
        if (!arguments[0] && leaving->duties && !(leaving->call.head.flags & REPORT_WAS_ANNOUNCED))
            announce_call(leaving);
        if (!leaving->switched_at)
            leaving->switched_at = leaving->adopted_at;
        leaving->left_as = SPAN_RAN;
        send_schedule(leaving, now);
        leaving->left_as = reason_for_leaving(previous, arguments[0]);
        leaving->switched_at = now;
        leaving->woken_at = 0;
    }
    if (coming) {
        send_schedule(coming, now);
        if (coming->duties)
            coming->call.meters.time_off_cpu += now - coming->switched_at;
        coming->left_as = SPAN_RAN;
        coming->switched_at = now;
        coming->woken_at = 0;
        coming->runtime_at_switch = next->se.sum_exec_runtime;
    }
    return 0;
}

SEC("tp_btf/sched_wakeup")
int on_wakeup(__u64 *arguments)
{
    struct task_state *state = state_of((void *)arguments[0]);
    if (state && state->left_as != SPAN_RAN && !state->woken_at)
        state->woken_at = bpf_ktime_get_ns();
    return 0;
}

SEC("tp_btf/page_fault_user")
int on_fault(__u64 *arguments)
{
    struct task_state *state = state_of(current_task());
    if (!state || state->starting)
        return 0;
    struct fault_report report = {
        HEAD_OF(state, REPORT_FAULT, report), arguments[0], saved_ip((void *)arguments[1]),
        (arguments[2] & FAULT_WRITES) != 0, (arguments[2] & FAULT_FETCHES) != 0};
    send(&report.head, sizeof report);
    return 0;
}

/* Those under way, by their address. One that is another's has a tid of 0, and nothing else. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_DISK_REQUESTS);
    __type(key, __u64);
    __type(value, struct disk_report);
} disk_requests SEC(".maps");

/* The page cache knows whose its pages are. Direct I/O is of the file that the call was given. */
static __always_inline void find_file(struct request___kernel *request, struct task_state *state,
                                      struct disk_report *report)
{
    kernel_file *own = state->duties & DUTY_METER ? state->files[0] : NULL;
    const struct bio_vec___kernel *first = BPF_CORE_READ(request, bio, bi_io_vec);
    const struct folio___kernel *folio = (const void *)BPF_CORE_READ(first, bv_page);
    const struct address_space___kernel *cache = BPF_CORE_READ(folio, mapping);
    const kernel_inode *host =
        (__u64)cache & MAPPING_IS_ANONYMOUS ? NULL : BPF_CORE_READ(cache, host);
    bool is_cached = host && BPF_CORE_READ(host, i_mapping) == cache;
    if (is_cached && (BPF_CORE_READ(host, i_mode) & TYPE_MASK) == TYPE_BLOCK)
        return; /* The file system's own metadata. */
    if (own && BPF_CORE_READ(own, f_flags) & OPEN_DIRECT && request->__data_len) {
        read_inode(BPF_CORE_READ(own, f_inode), &report->inode);
    } else if (is_cached) {
        read_inode(host, &report->inode);
        if (BPF_CORE_READ(request, bio, bi_vcnt)) /* Otherwise it is a piece of a larger one. */
            report->file_offset =
                (__s64)(BPF_CORE_READ(folio, index) * PAGE_BYTES + BPF_CORE_READ(first, bv_offset));
    }
}

static __always_inline void begin_request(struct request___kernel *request, __u64 key, bool issued)
{
    struct task_state *state = state_of(current_task());
    struct disk_report report = {.file_offset = -1};
    if (state && !state->starting) {
        report.head = (struct report_head)HEAD_OF(state, REPORT_DISK, report);
        report.issued = issued ? report.head.time : 0;
        report.flushes = (request->cmd_flags >> bpf_core_enum_value(enum req_flag_bits___kernel,
                                                                    __REQ_PREFLUSH___kernel)) &
                         1;
        find_file(request, state, &report);
    }
    bpf_map_update_elem(&disk_requests, &key, &report, BPF_ANY);
}

static __always_inline __u64 key_of(struct request___kernel *request)
{
    __u64 key = 0;
    bpf_probe_read_kernel(&key, sizeof key, &request);
    return key;
}

/* From Linux 6.5 on, this is in the task that makes the request, whatever path that takes. */
SEC("tp_btf/block_io_start")
int on_disk_start(__u64 *arguments)
{
    begin_request((void *)arguments[0], key_of((void *)arguments[0]), false);
    return 0;
}

/* Before that, a request is either queued or issued by its own task. */
SEC("tp_btf/block_rq_insert")
int on_disk_insert(__u64 *arguments)
{
    begin_request((void *)arguments[0], key_of((void *)arguments[0]), false);
    return 0;
}

SEC("tp_btf/block_rq_issue")
int on_disk_issue(__u64 *arguments)
{
    __u64 key = key_of((void *)arguments[0]);
    struct disk_report *report = bpf_map_lookup_elem(&disk_requests, &key);
    if (report)
        report->issued = bpf_ktime_get_ns();
    else if (!settings.sees_disk_starts)
        begin_request((void *)arguments[0], key, true);
    return 0;
}

SEC("tp_btf/block_rq_complete")
int on_disk_complete(__u64 *arguments)
{
    struct request___kernel *request = (void *)arguments[0];
    __u64 key = key_of(request);
    struct disk_report *report = bpf_map_lookup_elem(&disk_requests, &key);
    if (!report)
        return 0;
    if (report->head.tid) {
        struct gendisk___kernel *disk = request->q->disk;
        report->ended = bpf_ktime_get_ns();
        report->sector = request->__sector;
        report->bytes = (__u32)arguments[2];
        report->status = (__u8)arguments[1];
        report->operation = request->cmd_flags & OPERATION_MASK;
        report->device = (__u32)(disk->major << MINOR_BITS | disk->first_minor);
        BPF_CORE_READ_STR_INTO(&report->disk, disk, disk_name);
        send(&report->head, sizeof *report);
    }
    if ((__u32)arguments[2] >= request->__data_len)
        bpf_map_delete_elem(&disk_requests, &key);
    return 0;
}
