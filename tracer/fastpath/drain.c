/*
 * Turning the lanes' records into the events that stops would have given.
 *
 * Lanes are merged by time stamp, up to a horizon that is read before their heads. A record is
 * published before its task can tell another anything, so whatever led to a record below the
 * horizon is visible too: a close always comes before the open that reuses its number.
 */
#include <errno.h>

#include "tracer/capture/capture.h"
#include "tracer/capture/decode.h"
#include "tracer/capture/descriptors.h"
#include "tracer/capture/emit.h"
#include "tracer/fastpath/logged_memory.h"
#include "tracer/fastpath/state.h"
#include "tracer/tracee/memory.h"

#define BUSY_POLL_PERIOD MILLISECOND
#define IDLE_POLL_PERIOD (64 * MILLISECOND)

static const void *record_at(const struct lane *lane, uint64_t position)
{
    return lane->shared->ring + position % RING_SIZE;
}

/* The copy that it leaves in `header` is the one to trust. */
static bool read_header(const struct lane *lane, uint64_t position, struct record *header)
{
    *header = *(const volatile struct record *)record_at(lane, position);
    if (header->size % 8 || header->size > lane->head - position)
        return false;
    if (header->number == EXIT_MARK)
        return header->size >= EXIT_SIZE && header->size <= MAX_CALL_RECORDS - ENTRY_SIZE;
    return header->size == ENTRY_SIZE && header->number < RULE_COUNT;
}

static void give_up_on(struct fastpath *fastpath, struct lane *lane)
{
    lane->damaged = true;
    lane->shared->enabled = false;
    emit_abandon_call(fastpath->capture, lane->task, 0);
    emit_warning(fastpath->capture,
                 "process %d overwrote the memory in which its calls are logged, so some are "
                 "missing; use --no-patch",
                 lane->task->process->pid);
}

/* Returns whether the lane has a record that is due, in lane->next. */
static bool peek(struct fastpath *fastpath, struct lane *lane, uint64_t horizon)
{
    if (lane->damaged || lane->tail == lane->head)
        return false;
    if (lane->head - lane->tail <= RING_SIZE && read_header(lane, lane->tail, &lane->next))
        return lane->next.stamp < horizon;
    give_up_on(fastpath, lane);
    return false;
}

static int64_t time_of(const struct fastpath *fastpath, uint64_t stamp)
{
    return stamp_to_time(&fastpath->clock, stamp) + fastpath->tracees->clock_origin;
}

static const struct rule *rule_of(const struct fastpath *fastpath, const struct event *call)
{
    return &fastpath->rules[call->number];
}

static bool has_things_to_capture(const struct fastpath *fastpath, const struct event *call)
{
    return (rule_of(fastpath, call)->flags & RULE_HAS_EXTRAS) ||
           call_set_has(&fastpath->capture->needs.contents, call->call);
}

static void capture_entry_from(struct fastpath *fastpath, struct tracee *task,
                               struct logged_memory *logged)
{
    struct memory_reader memory = logged_reader(logged, PHASE_ENTRY);
    builder_detach_all(&task->call);
    capture_entry(fastpath->capture, task, &memory);
}

/* The stub copies what pointers lead to only after the call, so look ahead for that. */
static void capture_logged_entry(struct fastpath *fastpath, struct lane *lane)
{
    struct tracee *task = lane->task;
    struct logged_memory logged = memory_in_task(task, rule_of(fastpath, &task->call.event), 0);
    struct record exit;
    lane->captured_blind = !(lane->tail != lane->head && read_header(lane, lane->tail, &exit) &&
                             exit.number == EXIT_MARK);
    if (!lane->captured_blind)
        memory_from_record(&logged, record_at(lane, lane->tail), exit.size);
    capture_entry_from(fastpath, task, &logged);
}

static void on_entry(struct fastpath *fastpath, struct lane *lane,
                     const struct entry_record *record)
{
    struct tracee *task = lane->task;
    struct raw_call raw = {.abi = ABI_X86_64, .number = lane->next.number, .ip = record->ip};
    memcpy(raw.registers, record->arguments, sizeof raw.registers);
    if (task->call_open || !(fastpath->rules[raw.number].flags & RULE_ENABLED)) {
        give_up_on(fastpath, lane);
        return;
    }
    lane->skipping = fastpath->rules[raw.number].flags & RULE_UNWANTED;
    if (lane->skipping)
        return;
    struct event *call = decode_call(task, &raw);
    call->flags |= CALL_UNSTOPPED;
    lane->captured_blind = false;
    if (has_things_to_capture(fastpath, call))
        capture_logged_entry(fastpath, lane);
    if (call_is_modelled(fastpath->capture, call))
        descriptors_before_call(fastpath->capture, task);
    emit_open_call(fastpath->capture, task, time_of(fastpath, lane->next.stamp));
}

static void finish(struct fastpath *fastpath, struct lane *lane, struct logged_memory *logged,
                   int64_t now)
{
    struct tracee *task = lane->task;
    struct event *call = &task->call.event;
    if (lane->captured_blind)
        capture_entry_from(fastpath, task, logged);
    call_set_result(call, logged->result, now);
    if (has_things_to_capture(fastpath, call)) {
        struct memory_reader memory = logged_reader(logged, PHASE_EXIT);
        struct file_identity identity;
        struct found_file opened;
        capture_exit(fastpath->capture, task, &memory,
                     logged_opened_file(logged, &identity, &opened) ? &opened : NULL);
    }
    if (!logged->logged)
        fastpath_catch_up(fastpath, call);
    if (call_is_modelled(fastpath->capture, call))
        descriptors_after_call(task);
    emit_close_call(fastpath->capture, task);
}

static void on_exit_record(struct fastpath *fastpath, struct lane *lane,
                           const struct exit_record *record)
{
    struct tracee *task = lane->task;
    if (lane->skipping) {
        lane->skipping = false;
        return;
    }
    if (!task->call_open || !(task->call.event.flags & CALL_UNSTOPPED)) {
        give_up_on(fastpath, lane);
        return;
    }
    struct logged_memory logged = memory_in_task(task, rule_of(fastpath, &task->call.event), 0);
    memory_from_record(&logged, record, lane->next.size);
    uint64_t returned_at = logged.extras ? logged.extras->returned_at : lane->next.stamp;
    finish(fastpath, lane, &logged, time_of(fastpath, returned_at));
}

void drain_finish_evicted(struct fastpath *fastpath, struct lane *lane, int64_t result)
{
    struct tracee *task = lane->task;
    if (task->exiting && (result_is_restart(result) || result == -EINTR)) {
        emit_abandon_call(fastpath->capture, task, CALL_FRUITLESS);
        return;
    }
    struct logged_memory logged =
        memory_in_task(task, rule_of(fastpath, &task->call.event), result);
    finish(fastpath, lane, &logged, tracees_now(fastpath->tracees));
}

static void consume(struct fastpath *fastpath, struct lane *lane)
{
    const void *record = record_at(lane, lane->tail);
    lane->tail += lane->next.size;
    __builtin_prefetch(record_at(lane, lane->tail + 1024));
    if (lane->next.number == EXIT_MARK)
        on_exit_record(fastpath, lane, record);
    else
        on_entry(fastpath, lane, record);
}

/* A stopped task's records are all in the past, whatever their stamps claim. */
static uint64_t horizon_of(const struct lane *lane, const struct tracee *stopped, uint64_t horizon)
{
    return lane->task == stopped ? UINT64_MAX : horizon;
}

static void merge(struct fastpath *fastpath, const struct tracee *stopped, uint64_t horizon)
{
    struct lane **ready = fastpath->ready.items;
    for (size_t count = fastpath->ready.count; count > 0;) {
        size_t first = 0;
        for (size_t i = 1; i < count; i++)
            first = ready[i]->next.stamp < ready[first]->next.stamp ? i : first;
        struct lane *lane = ready[first];
        consume(fastpath, lane);
        if (!peek(fastpath, lane, horizon_of(lane, stopped, horizon))) {
            atomic_store_explicit(&lane->shared->tail, lane->tail, memory_order_release);
            ready[first] = ready[--count];
        }
    }
}

void fastpath_drain(struct fastpath *fastpath, const struct tracee *stopped)
{
    if (!fastpath || !fastpath->lanes.count)
        return;
    uint64_t horizon = stamp_now();
    fastpath->ready.count = 0;
    for (size_t i = 0; i < fastpath->lanes.count; i++) {
        struct lane *lane = fastpath->lanes.items[i];
        lane->head = atomic_load_explicit(&lane->shared->head, memory_order_acquire);
        if (fastpath->tracees->phase == TRACER_LINGERING)
            lane->shared->tail = lane->tail = lane->head;
        else if (peek(fastpath, lane, horizon_of(lane, stopped, horizon)))
            ARRAY_PUSH(fastpath->ready, lane);
    }
    if (!fastpath->ready.count)
        return;
    fastpath->logged_since_poll = true;
    stamp_clock_update(&fastpath->clock);
    merge(fastpath, stopped, horizon);
}

void fastpath_catch_up(struct fastpath *fastpath, const struct event *call)
{
    if (event_identity(call, SLOT_RESULT, 0))
        fastpath_drain(fastpath, NULL);
}

/* A late poll costs only a stop: a task whose ring is full falls back to one. */
int64_t fastpath_poll(struct fastpath *fastpath)
{
    if (!fastpath || !fastpath->lanes.count || fastpath->tracees->phase == TRACER_LINGERING)
        return INT64_MAX;
    fastpath_drain(fastpath, NULL);
    if (fastpath->logged_since_poll || !fastpath->poll_period)
        fastpath->poll_period = BUSY_POLL_PERIOD;
    else if (fastpath->poll_period < IDLE_POLL_PERIOD)
        fastpath->poll_period *= 2;
    fastpath->logged_since_poll = false;
    return fastpath->poll_period;
}
