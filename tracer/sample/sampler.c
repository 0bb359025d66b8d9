/*
 * When to look at which process.
 *
 * Every process waits in two queues: for a glance, which is cheap whatever its size, and for a walk
 * through its threads and pages. Each queue is paid for from a credit that grows by a fixed share
 * of the time, so its period stretches by itself when there are many processes or large ones. A
 * last look is always taken if the process has done enough work to dwarf it. For the others there
 * is a third credit, which only a storm of them uses up.
 */
#include "tracer/sample/sampler.h"

#include <sys/queue.h>

#include "stctrace/clock.h"
#include "tracer/arch/protocol.h"
#include "tracer/proc/mappings.h"
#include "tracer/sample/counters.h"
#include "tracer/sample/residency.h"

#define SHORTEST_PERIOD (50 * MILLISECOND)
#define SHORTEST_SLEEP (10 * MILLISECOND)
#define LONGEST_TURN MILLISECOND /* No look begins after this: stopped tasks may be waiting. */
#define MOST_CREDIT (4 * MILLISECOND)
#define MOST_EXIT_CREDIT (10 * MILLISECOND)

/* Next to this much CPU time of a process's own, a last look or a last walk is not noticed. */
#define WORTH_A_LOOK (8 * MILLISECOND)
#define WORTH_A_WALK (100 * MILLISECOND)

enum { TIME_PER_CREDIT = 160 };

/* In bytes. */
enum { LONG_LIST_OF_MAPPINGS = 16 << 10 };

enum look { GLANCE, WALK, LOOK_KINDS };

struct ticket {
    TAILQ_ENTRY(ticket) link;
    struct sampled_process *process;
    int64_t due;
    uint64_t cpu_time; /* At the last look: a process that has not run since has no news. */
};

struct sampled_process {
    struct ticket tickets[LOOK_KINDS];
    struct counters counters;
    struct residency residency;
    bool many_mappings;
};

struct due_list {
    TAILQ_HEAD(, ticket) tickets; /* In the order in which they are due. */
    int64_t credit;
};

struct sampler {
    struct consumer *consumer;
    struct map processes;
    struct due_list queues[LOOK_KINDS];
    int64_t exit_credit, credited_until;
    bool said_skipped;
    struct residency_reader reader;
};

struct sampler *sampler_create(struct consumer *consumer)
{
    struct sampler *sampler = allocate(1, sizeof *sampler);
    sampler->consumer = consumer;
    sampler->exit_credit = MOST_EXIT_CREDIT;
    for (enum look look = 0; look < LOOK_KINDS; look++) {
        TAILQ_INIT(&sampler->queues[look].tickets);
        sampler->queues[look].credit = MOST_CREDIT;
    }
    return sampler;
}

static void free_process(struct sampled_process *process)
{
    counters_free(&process->counters);
    residency_free(&process->residency);
    free(process);
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    MAP_FOR_EACH (entry, &sampler->processes)
        free_process(entry->value);
    map_free(&sampler->processes);
    residency_reader_free(&sampler->reader);
    free(sampler);
}

static void enqueue(struct due_list *queue, struct ticket *ticket, int64_t now)
{
    ticket->due = now + SHORTEST_PERIOD;
    TAILQ_INSERT_TAIL(&queue->tickets, ticket, link);
}

void sampler_add(struct sampler *sampler, pid_t pid, int64_t now)
{
    sampler_remove(sampler, pid);
    struct sampled_process *process = allocate(1, sizeof *process);
    process->counters.pid = pid;
    map_put(&sampler->processes, (uint64_t)pid, process);
    for (enum look look = 0; look < LOOK_KINDS; look++) {
        process->tickets[look].process = process;
        enqueue(&sampler->queues[look], &process->tickets[look], now);
    }
}

void sampler_remove(struct sampler *sampler, pid_t pid)
{
    struct sampled_process *process = map_remove(&sampler->processes, (uint64_t)pid);
    if (!process)
        return;
    for (enum look look = 0; look < LOOK_KINDS; look++)
        TAILQ_REMOVE(&sampler->queues[look].tickets, &process->tickets[look], link);
    free_process(process);
}

/* Not the wall clock: being preempted during a look should not put off the next ones. */
static int64_t effort(void)
{
    return clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

static int64_t at_most(int64_t value, int64_t limit)
{
    return value < limit ? value : limit;
}

static void earn_credit(struct sampler *sampler, int64_t now)
{
    int64_t earned =
        now > sampler->credited_until ? (now - sampler->credited_until) / TIME_PER_CREDIT : 0;
    for (enum look look = 0; look < LOOK_KINDS; look++)
        sampler->queues[look].credit = at_most(sampler->queues[look].credit + earned, MOST_CREDIT);
    sampler->exit_credit = at_most(sampler->exit_credit + earned, MOST_EXIT_CREDIT);
    sampler->credited_until = now;
}

static void send_new_name(struct sampler *sampler, struct sampled_process *process, pid_t tid)
{
    const char *name = counters_take_new_name(&process->counters, tid);
    if (!name)
        return;
    struct event event = {.kind = EVENT_THREAD_NAME, .tid = tid, .pid = process->counters.pid};
    send_with_string(sampler->consumer, &event, SLOT_SUBJECT, name);
}

static void take_look(struct sampler *sampler, struct sampled_process *process, enum look look,
                      int64_t now)
{
    struct residency_reader *reader = &sampler->reader;
    struct process_sample *sample = &process->counters.sample;
    pid_t pid = process->counters.pid;
    pid_t tid = counters_update(&process->counters, look == WALK, &reader->text);
    if (!tid)
        return;
    MAP_FOR_EACH (entry, &process->counters.threads)
        send_new_name(sampler, process, (pid_t)entry->key);

    const struct event stamp = {
        .kind = EVENT_SAMPLE, .flags = KNOWN_TIME, .tid = pid, .pid = pid, .time = now};
    if (look == WALK) {
        if (!residency_read_files(reader, &process->residency, tid, sample, &stamp,
                                  sampler->consumer))
            return;
        process->many_mappings = false; /* It may have run another program since. */
    } else if (!process->many_mappings) {
        if (!residency_read_sizes(reader, tid, sample))
            return;
        process->many_mappings = reader->text.size > LONG_LIST_OF_MAPPINGS;
    }
    *builder_begin(&reader->builder, EVENT_SAMPLE) = stamp;
    builder_attach(&reader->builder, ATTACH_WORDS, SLOT_SUBJECT, sample, sizeof *sample);
    sampler->consumer->event(sampler->consumer, &reader->builder.event);
}

static bool can_afford_exit(struct sampler *sampler)
{
    if (sampler->exit_credit > 0 || sampler->said_skipped)
        return sampler->exit_credit > 0;
    sampler->said_skipped = true;
    struct event_builder *builder = &sampler->reader.builder;
    builder_begin(builder, EVENT_NOTE);
    builder_attach_string(builder, ATTACH_STRING, SLOT_MESSAGE,
                          "tasks came and went too fast to sample them all: some short-lived ones "
                          "are missing from the figures of memory and load");
    sampler->consumer->event(sampler->consumer, &builder->event);
    return false;
}

void sampler_sample_now(struct sampler *sampler, pid_t pid, pid_t tid, int64_t now)
{
    struct sampled_process *process = map_get(&sampler->processes, (uint64_t)pid);
    uint64_t cpu_time;
    if (!process || !counters_cpu_time(pid, &cpu_time))
        return;
    earn_credit(sampler, now);
    if (cpu_time < WORTH_A_LOOK && !can_afford_exit(sampler))
        return;

    int64_t began = effort();
    bool walk = cpu_time >= WORTH_A_WALK || sampler->exit_credit > MOST_EXIT_CREDIT * 3 / 4;
    process->counters.reader = tid;
    process->many_mappings = false;
    take_look(sampler, process, walk ? WALK : GLANCE, now);
    if (cpu_time < (walk ? WORTH_A_WALK : WORTH_A_LOOK))
        sampler->exit_credit -= effort() - began;
}

void sampler_thread_ends(struct sampler *sampler, pid_t pid, pid_t tid)
{
    struct sampled_process *process = map_get(&sampler->processes, (uint64_t)pid);
    if (!process || !can_afford_exit(sampler))
        return;
    int64_t began = effort();
    counters_update_thread(&process->counters, tid, &sampler->reader.text);
    send_new_name(sampler, process, tid);
    sampler->exit_credit -= effort() - began;
}

void sampler_before_unmap(struct sampler *sampler, pid_t pid, uint64_t address, uint64_t length,
                          int64_t now)
{
    struct sampled_process *process = map_get(&sampler->processes, (uint64_t)pid);
    struct due_list *walks = &sampler->queues[WALK];
    if (!process || !is_large_mapping(length, false))
        return;
    earn_credit(sampler, now);
    if (walks->credit <= 0)
        return;
    int64_t began = effort();
    if (proc_is_whole_file_mapping(pid, address, length))
        take_look(sampler, process, WALK, now);
    walks->credit -= effort() - began;
}

static void look_if_it_ran(struct sampler *sampler, struct sampled_process *process, enum look look,
                           int64_t now)
{
    uint64_t cpu_time;
    if (!counters_cpu_time(process->counters.pid, &cpu_time) ||
        cpu_time == process->tickets[look].cpu_time)
        return;
    take_look(sampler, process, look, now);
    process->tickets[look].cpu_time = cpu_time;
    if (look == WALK) { /* It has done the glance's work too. */
        struct ticket *glance = &process->tickets[GLANCE];
        glance->cpu_time = cpu_time;
        TAILQ_REMOVE(&sampler->queues[GLANCE].tickets, glance, link);
        enqueue(&sampler->queues[GLANCE], glance, now);
    }
}

/* Returns how long the queue now has to wait. */
static int64_t take_turn(struct sampler *sampler, enum look look, int64_t now)
{
    struct due_list *queue = &sampler->queues[look];
    int64_t began = effort(), spent = 0;
    struct ticket *ticket;
    while ((ticket = TAILQ_FIRST(&queue->tickets))->due <= now && spent < queue->credit &&
           spent < LONGEST_TURN) {
        look_if_it_ran(sampler, ticket->process, look, now);
        TAILQ_REMOVE(&queue->tickets, ticket, link);
        enqueue(queue, ticket, now);
        spent = effort() - began;
    }
    queue->credit -= spent;
    int64_t until_paid = -queue->credit * TIME_PER_CREDIT;
    return ticket->due - now > until_paid ? ticket->due - now : until_paid;
}

int64_t sampler_tick(struct sampler *sampler, const struct catch_up *catch_up, int64_t now)
{
    if (sampler->processes.count == 0)
        return now + SHORTEST_PERIOD;
    earn_credit(sampler, now);
    sampler->reader.catch_up = catch_up;
    int64_t wait = take_turn(sampler, WALK, now);
    sampler->reader.catch_up = NULL;
    wait = at_most(wait, take_turn(sampler, GLANCE, now));
    return now + (wait < SHORTEST_SLEEP ? SHORTEST_SLEEP : wait);
}
