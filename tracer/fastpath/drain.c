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

/* Visiting an idle lane this often costs about as much as the stop that parking it will. */
enum { FEW_LANES = 8, VISITS_BEFORE_PARKING = 2048 };

static const char *record_at(const struct lane *lane, uint64_t position)
{
    return lane->arena->memory + lane->ring + (position & (lane->ring_size - 1));
}

/* The copy that it leaves in `header` is the one to trust. */
static bool read_header(const struct lane *lane, uint64_t position, struct record *header)
{
    *header = *(const volatile struct record *)record_at(lane, position);
    size_t least =
        header->number == EXIT_MARK ? sizeof(struct exit_record) : sizeof(struct entry_record);
    return header->size % 8 == 0 && header->size >= least && header->size <= MAX_CALL_RECORDS &&
           header->size <= lane->head - position;
}

static void give_up_on(struct fastpath *fastpath, struct lane *lane)
{
    lane->damaged = true;
    lane->shared->attention = true;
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
    if (lane->head - lane->tail <= lane->ring_size && read_header(lane, lane->tail, &lane->next))
        return lane->next.stamp < horizon;
    give_up_on(fastpath, lane);
    return false;
}

static int64_t time_of(const struct fastpath *fastpath, uint64_t stamp)
{
    return stamp_to_time(&fastpath->clock, stamp) + fastpath->tracees->clock_origin;
}

static bool has_things_to_capture(const struct fastpath *fastpath, const struct event *call)
{
    const struct rule *rule = rule_by_number(fastpath, call->number);
    return rule->path[0] >= 0 || rule->out_size || rule->operation == OP_NEW_FD ||
           call_set_has(&fastpath->capture->needs.contents, call->call);
}

static void capture_entry_from(struct fastpath *fastpath, struct lane *lane,
                               struct logged_memory *logged)
{
    struct tracee *task = lane->task;
    struct memory_reader memory = logged_reader(logged, PHASE_ENTRY);
    builder_detach_all(&task->call);
    capture_entry(fastpath->capture, task, &memory);
    for (int side = 0; side < 2; side++)
        if (lane->subjects[side].known)
            attach_found_file(
                fastpath->capture, task->tid,
                (struct found_file){.identity = &lane->subjects[side]},
                (struct destination){
                    &task->call, event_slot(&task->call.event, side ? ROLE_PATH2 : ROLE_PATH), 0});
}

static void take_exit(struct logged_memory *logged, const char *record, size_t size)
{
    logged->result = ((const struct exit_record *)record)->result;
    logged_take_pieces(logged, record + sizeof(struct exit_record), record + size);
}

/* The stub copies what pointers lead to only after the call, so look ahead for that. */
static void capture_logged_entry(struct fastpath *fastpath, struct lane *lane, const char *entry)
{
    struct logged_memory logged = {.task = lane->task};
    if (rule_by_number(fastpath, lane->next.number)->path[0] >= 0)
        logged_take_pieces(&logged, entry + sizeof(struct entry_record), entry + lane->next.size);
    for (int side = 0; side < 2; side++)
        lane->subjects[side] = logged.identities[side];
    struct record exit;
    lane->captured_blind = !(lane->tail != lane->head && read_header(lane, lane->tail, &exit) &&
                             exit.number == EXIT_MARK);
    logged.logged = false;
    if (!lane->captured_blind)
        take_exit(&logged, record_at(lane, lane->tail), exit.size);
    capture_entry_from(fastpath, lane, &logged);
}

static void on_entry(struct fastpath *fastpath, struct lane *lane,
                     const struct entry_record *record)
{
    struct tracee *task = lane->task;
    struct raw_call raw = {
        .abi = native_abis[0].abi, .number = lane->next.number, .ip = record->ip};
    memcpy(raw.registers, record->arguments, sizeof raw.registers);
    if (task->call_open || !(rule_by_number(fastpath, raw.number)->flags & RULE_LOGGED)) {
        give_up_on(fastpath, lane);
        return;
    }
    struct event *call = decode_call(task, &raw);
    call_count_if_wanted(fastpath->capture, call);
    call->flags |= CALL_UNSTOPPED;
    call->stack = (uint32_t)record->stack;
    lane->captured_blind = false;
    if (has_things_to_capture(fastpath, call))
        capture_logged_entry(fastpath, lane, (const char *)record);
    if (call_is_modelled(fastpath->capture, call))
        descriptors_before_call(fastpath->capture, task);
    int64_t time = time_of(fastpath, lane->next.stamp);
    if (syscall_row(call->call)->operation == OP_QUEUE)
        queues_take_logged(fastpath, task, (const char *)(record + 1),
                           (const char *)record + lane->next.size, time);
    emit_open_call(fastpath->capture, task, time);
}

/* With no record, the task is stopped and its own memory tells. */
static void capture_end(struct fastpath *fastpath, struct lane *lane, const char *record)
{
    struct tracee *task = lane->task;
    struct logged_memory logged = {.task = task, .result = task->call.event.result};
    if (record)
        take_exit(&logged, record, lane->next.size);
    if (lane->captured_blind)
        capture_entry_from(fastpath, lane, &logged);
    struct memory_reader memory = logged_reader(&logged, PHASE_EXIT);
    capture_exit(fastpath->capture, task, &memory, record ? logged.files : NULL);
}

static void finish(struct fastpath *fastpath, struct lane *lane, const char *record)
{
    struct tracee *task = lane->task;
    struct event *call = &task->call.event;
    if (has_things_to_capture(fastpath, call))
        capture_end(fastpath, lane, record);
    if (!record) {
        bounds_note_mapping(fastpath, task, call->result);
        fastpath_catch_up(fastpath, call);
    }
    if (task->space->stack && is_mapping_call(call->call))
        known_stacks_follow_mapping(task, call->result);
    if (call_is_modelled(fastpath->capture, call))
        descriptors_after_call(task);
    emit_close_call(fastpath->capture, task);
    if (is_mapping_call(call->call))
        pages_note_call(fastpath->pages, task);
    if (syscall_row(call->call)->operation != OP_QUEUE)
        return;
    if (record) {
        async_settle(fastpath->async, task, call->result);
        queues_take_logged(fastpath, task, record + sizeof(struct exit_record),
                           record + lane->next.size, call->time + call->duration);
    } else {
        async_on_exit(fastpath->async, task, call->result);
        fastpath_publish_queues(fastpath, task, false);
    }
}

static void on_exit_record(struct fastpath *fastpath, struct lane *lane,
                           const struct exit_record *record)
{
    struct tracee *task = lane->task;
    if (!task->call_open || !(task->call.event.flags & CALL_UNSTOPPED)) {
        give_up_on(fastpath, lane);
        return;
    }
    call_set_result(&task->call.event, record->result, time_of(fastpath, record->returned_at));
    finish(fastpath, lane, (const char *)record);
}

void drain_finish_evicted(struct fastpath *fastpath, struct lane *lane, int64_t result)
{
    struct tracee *task = lane->task;
    if (task->exiting && (result_is_restart(result) || result == -EINTR)) {
        emit_abandon_call(fastpath->capture, task, CALL_FRUITLESS);
        return;
    }
    call_set_result(&task->call.event, result, tracees_now(fastpath->tracees));
    finish(fastpath, lane, NULL);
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

static void visit(struct fastpath *fastpath, struct lane *lane, uint64_t horizon)
{
    lane->head = atomic_load_explicit(&lane->shared->head, memory_order_acquire);
    if (lane->head == lane->tail || lane->damaged) {
        if (++lane->idle_visits >= VISITS_BEFORE_PARKING && fastpath->watched.count > FEW_LANES)
            lane_try_to_park(fastpath, lane);
        return;
    }
    lane->idle_visits = 0;
    lane->was_full |= lane->head - lane->tail + MAX_CALL_RECORDS > lane->ring_size;
    if (fastpath->tracees->phase == TRACER_LINGERING)
        lane->shared->tail = lane->tail = lane->head;
    else if (peek(fastpath, lane, horizon))
        ARRAY_PUSH(fastpath->ready, lane);
}

static void drain_until(struct fastpath *fastpath, const struct tracee *stopped, int64_t time)
{
    if (stopped && stopped->lane && !stopped->lane->damaged) {
        lane_unpark(fastpath, stopped->lane);
        if (stopped->lane->shared->attention) {
            stopped->lane->turned_away = true;
            stopped->lane->shared->attention = false;
        }
    }
    if (!fastpath->watched.count)
        return;
    stamp_clock_update(&fastpath->clock);
    uint64_t horizon =
        time < fastpath->clock.time ? time_to_stamp(&fastpath->clock, time) : fastpath->clock.stamp;
    fastpath->ready.count = 0;
    for (size_t i = fastpath->watched.count; i-- > 0;) {
        struct lane *lane = fastpath->watched.items[i];
        visit(fastpath, lane, horizon_of(lane, stopped, horizon));
    }
    if (!fastpath->ready.count)
        return;
    fastpath->logged_since_poll = true;
    merge(fastpath, stopped, horizon);
}

/* A parent may have learnt of a death, and gone on, before the tracer has told of it. */
void fastpath_drain(struct fastpath *fastpath, const struct tracee *stopped)
{
    if (fastpath)
        drain_until(fastpath, stopped, waiter_first_death(&fastpath->tracees->waiter));
}

void drain_all(struct fastpath *fastpath)
{
    drain_until(fastpath, NULL, INT64_MAX);
}

void fastpath_catch_up(struct fastpath *fastpath, const struct event *call)
{
    if (fastpath && event_identity(call, SLOT_RESULT, 0))
        drain_all(fastpath);
}

/* A late poll costs only a stop: a task whose ring is full falls back to one. */
int64_t fastpath_poll(struct fastpath *fastpath)
{
    if (fastpath)
        arenas_free_retired(fastpath);
    if (!fastpath || !fastpath->watched.count || fastpath->tracees->phase == TRACER_LINGERING)
        return INT64_MAX;
    fastpath_drain(fastpath, NULL);
    if (fastpath->logged_since_poll || !fastpath->poll_period)
        fastpath->poll_period = BUSY_POLL_PERIOD;
    else if (fastpath->poll_period < IDLE_POLL_PERIOD)
        fastpath->poll_period *= 2;
    fastpath->logged_since_poll = false;
    return fastpath->poll_period;
}
