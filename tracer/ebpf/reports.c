/* Reading the ring, and the records that are events by themselves. */
#include <linux/bpf.h>
#include <stdatomic.h>

#include "tracer/capture/emit.h"
#include "tracer/ebpf/state.h"

enum {
    RECORDS_AT_A_TIME = 1 << 15,
    /* Every writer reads our position, so each change of it costs them a cache miss. */
    RECORDS_PER_RELEASE = 512,
};

struct event *report_begin_event(struct ebpf *ebpf, enum event_kind kind, struct report report)
{
    struct event *event = builder_begin(&ebpf->capture->scratch, kind);
    event->flags = KNOWN_TIME;
    event->time = time_of_report(ebpf, report.head->time);
    event->tid = report.head->tid;
    event->pid = report.head->pid;
    return event;
}

static void take_signal(struct ebpf *ebpf, struct report report)
{
    const struct signal_report *signal = (const void *)report.head;
    char info[sizeof(siginfo_t)] = {0};
    struct event *event = report_begin_event(ebpf, EVENT_SIGNAL, report);
    event->signal.number = (int64_t)signal->number;
    event->ip = signal->ip;
    event->flags |= KNOWN_IP;
    builder_attach(&ebpf->capture->scratch, ATTACH_MEMORY_IN, SLOT_SUBJECT,
                   memcpy(info, signal->info, sizeof signal->info), sizeof info);
    emit_send(ebpf->capture);
}

static void send_span(struct ebpf *ebpf, struct report report, enum thread_state state,
                      uint64_t start, uint64_t end)
{
    struct event *event = report_begin_event(ebpf, EVENT_SCHEDULE, report);
    event->flags |= KNOWN_DURATION;
    event->time = time_of_report(ebpf, start);
    event->duration = (int64_t)(end - MIN(start, end));
    event->schedule.state = state;
    event->schedule.cpu = ((const struct schedule_report *)report.head)->cpu;
    ebpf->capture->consumer->event(ebpf->capture->consumer, event);
}

static void take_schedule(struct ebpf *ebpf, struct report report)
{
    static const enum thread_state states[] = {[SPAN_RAN] = THREAD_RUNNING,
                                               [SPAN_PREEMPTED] = THREAD_RUNNABLE,
                                               [SPAN_SLEPT] = THREAD_SLEEPING,
                                               [SPAN_BLOCKED] = THREAD_BLOCKED,
                                               [SPAN_STOPPED] = THREAD_STOPPED};
    const struct schedule_report *span = (const void *)report.head;
    bool was_woken = span->state > SPAN_PREEMPTED && span->woken > span->head.time;
    send_span(ebpf, report, states[span->state], span->head.time,
              was_woken ? span->woken : span->ended);
    if (was_woken)
        send_span(ebpf, report, THREAD_RUNNABLE, span->woken, span->ended);
}

static enum disk_operation disk_operation_of(const struct disk_report *request)
{
    enum { READ, WRITE, FLUSH, DISCARD };
    if (request->operation == FLUSH || (request->flushes && !request->bytes))
        return DISK_FLUSH;
    return request->operation == READ      ? DISK_READ
           : request->operation == WRITE   ? DISK_WRITE
           : request->operation == DISCARD ? DISK_DISCARD
                                           : DISK_OTHER;
}

static void take_disk_request(struct ebpf *ebpf, struct report report)
{
    enum { SECTOR_SIZE = 512 };
    const struct disk_report *request = (const void *)report.head;
    struct event_builder *builder = &ebpf->capture->scratch;
    struct event *event = report_begin_event(ebpf, EVENT_DISK, report);
    event->flags |= KNOWN_DURATION;
    event->duration = (int64_t)(request->ended - request->head.time);
    event->disk.operation = disk_operation_of(request);
    event->disk.offset = request->bytes ? request->sector * SECTOR_SIZE : 0;
    event->disk.length = request->bytes;
    event->disk.file_offset = request->file_offset;
    event->disk.queue_time = request->issued ? request->issued - request->head.time : 0;
    event->disk.failed = request->status != 0;
    builder_attach(builder, ATTACH_STRING, SLOT_SUBJECT, request->disk,
                   strnlen(request->disk, sizeof request->disk));
    if (request->inode.number) {
        struct file_identity identity = identity_of_inode(&request->inode);
        builder_attach(builder, ATTACH_IDENTITY, SLOT_SUBJECT, &identity, sizeof identity);
    }
    emit_send(ebpf->capture);
}

static void take_fault(struct ebpf *ebpf, struct report report)
{
    const struct fault_report *fault = (const void *)report.head;
    struct event *event = report_begin_event(ebpf, EVENT_FAULT, report);
    event->flags |= KNOWN_IP;
    event->ip = fault->ip;
    event->fault.address = fault->address;
    event->fault.cause = fault->fetches  ? FAULT_ON_FETCH
                         : fault->writes ? FAULT_ON_WRITE
                                         : FAULT_ON_READ;
    emit_send(ebpf->capture);
}

static void send_loss(struct ebpf *ebpf, uint64_t count)
{
    struct event *event = emit_begin(ebpf->capture, EVENT_LOST, NULL);
    event->time = ebpf->capture->latest_time;
    event->lost.count = count;
    emit_send(ebpf->capture);
    if (!ebpf->capture->needs.samples) /* Otherwise the report says so, with the number. */
        emit_warning(ebpf->capture,
                     "events came faster than they could be handled, and some are missing");
}

/* Records of several CPUs can carry the count out of order. */
static void follow_losses(struct ebpf *ebpf, uint32_t lost)
{
    if ((int32_t)(lost - ebpf->lost) <= 0)
        return;
    send_loss(ebpf, lost - ebpf->lost);
    ebpf->lost = lost;
}

void reports_warn_of_skips(struct ebpf *ebpf)
{
    uint64_t missed = programs_missed_runs(ebpf->programs);
    if (missed)
        emit_warning(
            ebpf->capture,
            "the kernel skipped the eBPF programs %ju times; if that was for a traced task, "
            "its call is missing",
            (uintmax_t)missed);
}

static void take_of_task(struct ebpf *ebpf, struct report report)
{
    struct tracee *task = ebpf->latest;
    if (!task || task->tid != report.head->tid) {
        task = task_by_tid(&ebpf->tracer->tracees, report.head->tid);
        task = ebpf->latest = task ? task : adopt_task(ebpf, report);
    }
    switch (report.head->kind) {
    case REPORT_ENTRY:
        take_entry(ebpf, task, report);
        break;
    case REPORT_RETURN:
        take_return(ebpf, task, report);
        break;
    case REPORT_DESCRIPTOR:
        take_descriptor(ebpf, task, report);
        break;
    case REPORT_EXIT:
        take_task_exit(ebpf, task, report);
        break;
    case REPORT_SIGNAL:
        take_signal(ebpf, report);
        break;
    case REPORT_FAULT:
        take_fault(ebpf, report);
        break;
    case REPORT_PROBE:
        take_hit(ebpf, report);
        break;
    case REPORT_SUBMISSION:
        take_submission(ebpf, task, report);
        break;
    default:
        take_completion(ebpf, task, report);
    }
}

static void take(struct ebpf *ebpf, struct report report)
{
    follow_losses(ebpf, report.head->lost);
    if (report.head->kind == REPORT_BIRTH)
        take_birth(ebpf, report);
    else if (report.head->kind == REPORT_EXEC)
        take_exec(ebpf, report);
    else if (report.head->kind == REPORT_DISK) /* It may outlast its task. */
        take_disk_request(ebpf, report);
    else if (report.head->kind == REPORT_SCHEDULE)
        take_schedule(ebpf, report);
    else
        take_of_task(ebpf, report);
}

bool reports_drain(struct ebpf *ebpf, size_t *taken)
{
    const struct programs *ring = ebpf->programs;
    uint64_t position = atomic_load_explicit(ring->consumed, memory_order_relaxed);
    uint32_t lost = (uint32_t)ring->counters->lost;
    uint64_t end = atomic_load_explicit(ring->produced, memory_order_acquire);
    for (*taken = 0; position < end && *taken < RECORDS_AT_A_TIME;) {
        const char *record = ring->data + (position & (ring->ring_size - 1));
        uint32_t size =
            atomic_load_explicit((const _Atomic uint32_t *)record, memory_order_acquire);
        if (size & BPF_RINGBUF_BUSY_BIT)
            break;
        __builtin_prefetch(record + 1024);
        record += BPF_RINGBUF_HDR_SZ;
        take(ebpf, (struct report){(const void *)record, record + size});
        position += BPF_RINGBUF_HDR_SZ + ((size + 7) & ~7U);
        if (++*taken % RECORDS_PER_RELEASE == 0)
            atomic_store_explicit(ring->consumed, position, memory_order_release);
    }
    atomic_store_explicit(ring->consumed, position, memory_order_release);
    if (position == end) /* No record may come to tell of them. */
        follow_losses(ebpf, lost);
    return position < end;
}

void reports_drain_backlog(struct ebpf *ebpf)
{
    uint64_t end = *ebpf->programs->produced;
    for (size_t taken; reports_drain(ebpf, &taken) && *ebpf->programs->consumed < end;)
        continue;
}
