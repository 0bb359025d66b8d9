/* What the files of this folder share. Tasks and events are those of any live trace. */
#pragma once

#include "tracer/capture/identity.h"
#include "tracer/ebpf/kernel/protocol.h"
#include "tracer/ebpf/programs.h"
#include "tracer/live/tracer.h"

struct ebpf {
    struct tracer *tracer;
    struct capture *capture;
    struct kernel_settings settings;
    struct programs *programs;
    uint32_t lost; /* The kernel's count, as far as the sinks have been told. */

    struct tracee *latest;
    struct buffer name;
    struct kernel_requests *requests;
    struct tracepoints *tracepoints;
};

/* One record of the ring. */
struct report {
    const struct report_head *head;
    const char *end;
};

static inline const struct report_part *first_part(struct report report)
{
    return (const void *)((const char *)report.head + report.head->size);
}

static inline const struct report_part *next_part(const struct report_part *part)
{
    return (const void *)((const char *)(part + 1) + ((part->size + 7) & ~7U));
}

#define PART_FOR_EACH(part, report)                                                                \
    for (const struct report_part *(part) = first_part(report);                                    \
         (const char *)(part) < (report).end; (part) = next_part(part))

static inline const struct report_part *find_part(struct report report, enum part_kind kind,
                                                  unsigned index)
{
    PART_FOR_EACH (part, report)
        if (part->kind == kind && part->index == index)
            return part;
    return NULL;
}

static inline int64_t time_of_report(const struct ebpf *ebpf, uint64_t time)
{
    return (int64_t)time + ebpf->tracer->tracees.clock_origin;
}

/* reports.c. Turns records into events. Returns whether it has left any for later. */
bool reports_drain(struct ebpf *ebpf, size_t *taken);

/* All that is in the ring now, however much more comes meanwhile. */
void reports_drain_backlog(struct ebpf *ebpf);

void reports_warn_of_skips(struct ebpf *ebpf);

/* As emit_begin(), at the record's time. */
struct event *report_begin_event(struct ebpf *ebpf, enum event_kind kind, struct report report);

/* rules.c. Fails if an output needs what only a stop can give. */
bool rules_settle(struct ebpf *ebpf, struct failure *failure);

/* files.c */
struct file_identity identity_of_inode(const struct inode_report *inode);
uint64_t device_from_kernel(uint32_t device);

/* The name is valid until the next. */
struct found_file file_of_part(struct ebpf *ebpf, const struct report_part *part,
                               struct file_identity *identity);
void attach_file_part(struct ebpf *ebpf, const struct report_part *part, struct destination place);
void take_descriptor(struct ebpf *ebpf, struct tracee *task, struct report report);

/* calls.c */
void take_entry(struct ebpf *ebpf, struct tracee *task, struct report report);
void take_return(struct ebpf *ebpf, struct tracee *task, struct report report);

/* These capture into the task's call from the record's parts. */
void capture_reported_entry(struct ebpf *ebpf, struct tracee *task, struct report report);
void capture_reported_exit(struct ebpf *ebpf, struct tracee *task, struct report report);

/* tasks.c. The first makes a task known although its birth has not been seen. */
struct tracee *adopt_task(struct ebpf *ebpf, struct report report);
void take_birth(struct ebpf *ebpf, struct report report);
void take_exec(struct ebpf *ebpf, struct report report);
void take_task_exit(struct ebpf *ebpf, struct tracee *task, struct report report);

/* requests.c */
void take_submission(struct ebpf *ebpf, struct tracee *task, struct report report);
void take_completion(struct ebpf *ebpf, struct tracee *task, struct report report);

/* The task's io_submit has taken so many. The rest never run. */
void requests_settle_offer(struct ebpf *ebpf, struct tracee *task, int64_t taken);

/* Ends those that the process has under way, as it ends or the trace does. */
void requests_end_process(struct ebpf *ebpf, struct tracee *task);
void requests_warn(struct ebpf *ebpf);
void requests_destroy_all(struct kernel_requests *requests);

/* tracepoints.c */
struct tracepoints *tracepoints_create(struct ebpf *ebpf);
struct kernel_probes *tracepoints_interface(struct tracepoints *tracepoints);
void tracepoints_destroy(struct tracepoints *tracepoints);
void take_hit(struct ebpf *ebpf, struct report report);
