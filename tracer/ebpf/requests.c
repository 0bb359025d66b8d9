/*
 * Requests to io_uring and AIO. The kernel says which request a completion is of, so nothing has to
 * be inferred, except for one that asks for no completion if it succeeds.
 */
#include <errno.h>

#include "stctrace/units.h"
#include "tracer/async/decoding.h"
#include "tracer/capture/emit.h"
#include "tracer/ebpf/state.h"

_Static_assert((int)FIRST_REGISTERED_FILE == (int)FIRST_SLOTLESS_FILE, "the two sides agree");

struct kernel_request {
    struct tracee stand_in; /* For the capture code. Its call is the request. */
    struct uring_entry entry;
    bool is_aio;
    uint64_t key;
    struct kernel_request *before, *after; /* Pending ones in its chain of links. */
};

/* The keys of what a thread's io_submit was given, in order. */
struct offered_requests {
    ARRAY(uint64_t) keys;
};

struct kernel_requests {
    struct map pending, offered;
    struct map chain_ends; /* By thread: the request that its next one is linked to. */
    ARRAY(struct kernel_request *) spare;
    uint64_t count, assumed, unreaped;
};

/* An iocb's address is in a process, and that of io_uring's request is in the kernel. */
static uint64_t key_of(const struct report_head *head, uint64_t address)
{
    return head->flags & REPORT_OF_AIO ? address ^ (uint64_t)head->pid << 41 : address;
}

static void join_chain(struct kernel_requests *all, struct kernel_request *request)
{
    uint64_t thread = (uint64_t)request->stand_in.tid;
    request->before = map_remove(&all->chain_ends, thread);
    if (request->before)
        request->before->after = request;
    if (request->entry.flags & ENTRY_LINKS)
        map_put(&all->chain_ends, thread, request);
}

static void leave_chain(struct kernel_requests *all, struct kernel_request *request)
{
    uint64_t thread = (uint64_t)request->stand_in.tid;
    if (map_get(&all->chain_ends, thread) == request)
        map_remove(&all->chain_ends, thread);
    if (request->before)
        request->before->after = request->after;
    if (request->after)
        request->after->before = request->before;
    request->before = request->after = NULL;
}

static bool skips_success(const struct kernel_request *request)
{
    return !request->is_aio && request->entry.flags & ENTRY_SKIPS_SUCCESS;
}

static void send_end(struct ebpf *ebpf, struct kernel_request *request, const struct tracee *task)
{
    struct event *event = &request->stand_in.call.event;
    leave_chain(ebpf->requests, request);
    event->kind = EVENT_REQUEST;
    if (!task_by_tid(&ebpf->tracer->tracees, event->tid)) {
        event->tid = task->tid;
        event->pid = task->process->pid;
    }
    emit_event(ebpf->capture, event);
    ARRAY_PUSH(ebpf->requests->spare, request);
}

static void end_unseen(struct ebpf *ebpf, struct kernel_request *request, const struct tracee *task)
{
    struct event *event = &request->stand_in.call.event;
    enum operation operation = syscall_row(event->call)->operation;
    bool is_plain_transfer = event->call == CALL_pread64 || event->call == CALL_pwrite64;
    bool is_sized = is_plain_transfer || (operation != OP_READ && operation != OP_WRITE &&
                                          operation != OP_COPY && operation != OP_OPEN);
    if (skips_success(request) && is_sized) {
        event->result = is_plain_transfer ? request->entry.length : 0;
        event->flags |= KNOWN_RESULT | CALL_ASSUMED;
        ebpf->requests->assumed += event->call != CALL_UNKNOWN;
    }
    ebpf->requests->unreaped += request->is_aio;
    send_end(ebpf, request, task);
}

/* A registered file is known only once the request has run. */
static struct request_tag decode(struct ebpf *ebpf, struct kernel_request *request,
                                 const struct submission_report *submission)
{
    struct event *event = &request->stand_in.call.event;
    if (request->is_aio) {
        struct aio_entry entry;
        memcpy(&entry, submission->entry, sizeof entry);
        aio_decode(&entry, event);
        return (struct request_tag){0, INTERFACE_AIO, entry.opcode, entry.user_data};
    }
    memcpy(&request->entry, submission->entry, sizeof request->entry);
    uring_decode(&ebpf->capture->needs, &request->entry, event);
    event->flags |= request->entry.flags & ENTRY_FIXED_FILE ? CALL_UNBOUND : 0;
    return (struct request_tag){0, INTERFACE_IO_URING, request->entry.opcode,
                                request->entry.user_data};
}

static void note_offer(struct kernel_requests *all, pid_t tid, uint64_t key)
{
    struct offered_requests *offered = map_get(&all->offered, (uint64_t)tid);
    if (!offered)
        map_put(&all->offered, (uint64_t)tid, offered = allocate(1, sizeof *offered));
    ARRAY_PUSH(offered->keys, key);
}

void requests_settle_offer(struct ebpf *ebpf, struct tracee *task, int64_t taken)
{
    struct kernel_requests *all = ebpf->requests;
    struct offered_requests *offered = all ? map_remove(&all->offered, (uint64_t)task->tid) : NULL;
    if (!offered)
        return;
    for (size_t i = (size_t)MAX(taken, 0); i < offered->keys.count; i++) {
        struct kernel_request *request = map_remove(&all->pending, offered->keys.items[i]);
        if (!request)
            continue;
        request->stand_in.call.event.flags |= CALL_WITHDRAWN;
        send_end(ebpf, request, task);
    }
    free(offered->keys.items);
    free(offered);
}

void take_submission(struct ebpf *ebpf, struct tracee *task, struct report report)
{
    const struct submission_report *submission = (const void *)report.head;
    struct kernel_requests *all = ebpf->requests =
        ebpf->requests ? ebpf->requests : allocate(1, sizeof *all);
    uint64_t key = key_of(report.head, submission->key);
    struct kernel_request *request = map_remove(&all->pending, key);
    if (request)
        end_unseen(ebpf, request, task);
    request =
        all->spare.count ? all->spare.items[--all->spare.count] : allocate(1, sizeof *request);
    request->is_aio = report.head->flags & REPORT_OF_AIO;
    if (request->is_aio)
        note_offer(all, task->tid, key);
    request->stand_in.tid = task->tid;
    request->stand_in.process = task->process;

    struct event *event = builder_begin(&request->stand_in.call, EVENT_SUBMIT);
    struct request_tag tag = decode(ebpf, request, submission);
    if (event->call == CALL_UNKNOWN && !ebpf->capture->needs.all_requests) {
        if (!request->is_aio && !(request->entry.flags & ENTRY_LINKS))
            map_remove(&all->chain_ends, (uint64_t)task->tid);
        ARRAY_PUSH(all->spare, request);
        return;
    }
    tag.id = ++all->count;
    event->flags |= KNOWN_TIME | CALL_UNSTOPPED;
    event->tid = task->tid;
    event->pid = task->process->pid;
    event->time = time_of_report(ebpf, report.head->time);
    if (find_part(report, PART_MEMORY_IN, 0))
        capture_reported_entry(ebpf, &request->stand_in, report);
    builder_attach(&request->stand_in.call, ATTACH_WORDS, SLOT_SUBJECT, &tag, sizeof tag);
    emit_event(ebpf->capture, event);
    event->flags |= event->flags & CALL_UNBOUND ? 0 : CALL_WAS_ENTERED;
    request->key = key;
    map_put(&all->pending, key, request);
    if (!request->is_aio)
        join_chain(all, request);
}

/* They have run, since a later link has. */
static void end_earlier_links(struct ebpf *ebpf, const struct kernel_request *request,
                              const struct tracee *task)
{
    struct kernel_request *link = request->before;
    while (link && link->before)
        link = link->before;
    for (struct kernel_request *next; link && link != request; link = next) {
        next = link->after;
        if (skips_success(link))
            end_unseen(ebpf, map_remove(&ebpf->requests->pending, link->key), task);
    }
}

/* When a request that skips its success fails, the rest of its chain is cancelled in silence. */
static void cancel_links(struct ebpf *ebpf, struct kernel_request *link, const struct tracee *task,
                         int64_t time)
{
    for (struct kernel_request *next; link; link = next) {
        next = link->after;
        call_set_result(&link->stand_in.call.event, -ECANCELED, time);
        send_end(ebpf, map_remove(&ebpf->requests->pending, link->key), task);
    }
}

/*
 * Which ring has the slot is not known, so the file gets a range of its own, and only its chain
 * is known to mean that file by the slot.
 */
static void open_into_slot(struct kernel_request *request)
{
    struct event *event = &request->stand_in.call.event;
    uint32_t index = request->entry.file_index;
    uint64_t slot = index == UINT32_MAX ? (uint64_t)event->result : index - 1;
    uint64_t range = 1 + event_request(event)->id % (FIXED_FILE_RANGES - 1);
    event->result = (int64_t)(FIRST_FIXED_FILE + range * FIXED_FILES_OF_A_RING + slot);
    for (struct kernel_request *link = request->after; link; link = link->after) {
        struct event *later = &link->stand_in.call.event;
        int64_t fd = event_value(later, ROLE_FD, -1);
        if (fd >= FIRST_FIXED_FILE && (uint64_t)fd % FIXED_FILES_OF_A_RING == slot)
            later->args[event_slot(later, ROLE_FD)] = (uint64_t)event->result;
    }
}

void take_completion(struct ebpf *ebpf, struct tracee *task, struct report report)
{
    const struct completion_report *completion = (const void *)report.head;
    struct kernel_request *request =
        ebpf->requests ? map_remove(&ebpf->requests->pending, key_of(report.head, completion->key))
                       : NULL;
    if (!request)
        return;
    struct event *event = &request->stand_in.call.event;
    int slot = event_slot(event, event->call == CALL_splice ? ROLE_FD2 : ROLE_FD);
    if (completion->fixed_file && slot >= 0)
        event->args[slot] = (uint64_t)completion->fixed_file;
    if (event->call != CALL_UNKNOWN) /* A linked timeout may end before what it guards. */
        end_earlier_links(ebpf, request, task);
    int64_t time = time_of_report(ebpf, report.head->time);
    call_set_result(event, completion->result, time);
    const struct report_part *opened = find_part(report, PART_FILE, 0);
    if (syscall_row(event->call)->operation == OP_OPEN && event->result >= 0 &&
        request->entry.file_index)
        open_into_slot(request);
    else if (opened)
        attach_file_part(ebpf, opened,
                         (struct destination){&request->stand_in.call, SLOT_RESULT, 0});
    bool breaks_chain = event->call != CALL_UNKNOWN && skips_success(request) &&
                        !(request->entry.flags & ENTRY_LINKS_PAST_FAILURE);
    struct kernel_request *cancelled = breaks_chain ? request->after : NULL;
    send_end(ebpf, request, task);
    cancel_links(ebpf, cancelled, task, time);
}

void requests_end_process(struct ebpf *ebpf, struct tracee *task)
{
    if (!ebpf->requests || !ebpf->requests->pending.count)
        return;
    ARRAY(uint64_t) keys = {0};
    MAP_FOR_EACH (entry, &ebpf->requests->pending)
        if (((struct kernel_request *)entry->value)->stand_in.call.event.pid == task->process->pid)
            ARRAY_PUSH(keys, entry->key);
    for (size_t i = 0; i < keys.count; i++)
        end_unseen(ebpf, map_remove(&ebpf->requests->pending, keys.items[i]), task);
    free(keys.items);
}

void requests_warn(struct ebpf *ebpf)
{
    const struct kernel_requests *all = ebpf->requests;
    if (all && all->assumed)
        emit_warning(ebpf->capture,
                     "%s io_uring requests are assumed to have succeeded in full: they asked for a "
                     "completion only on failure",
                     human_count(all->assumed).text);
    if (all && all->unreaped)
        emit_warning(ebpf->capture,
                     "the results of %s AIO requests are not known: --ebpf sees only those that "
                     "io_getevents returns",
                     human_count(all->unreaped).text);
}

void requests_destroy_all(struct kernel_requests *requests)
{
    if (!requests)
        return;
    MAP_FOR_EACH (entry, &requests->pending)
        ARRAY_PUSH(requests->spare, entry->value);
    for (size_t i = 0; i < requests->spare.count; i++) {
        builder_free(&requests->spare.items[i]->stand_in.call);
        free(requests->spare.items[i]);
    }
    MAP_FOR_EACH (entry, &requests->offered) {
        free(((struct offered_requests *)entry->value)->keys.items);
        free(entry->value);
    }
    map_free(&requests->offered);
    map_free(&requests->chain_ends);
    free(requests->spare.items);
    map_free(&requests->pending);
    free(requests);
}
