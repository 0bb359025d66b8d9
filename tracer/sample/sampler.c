/*
 * When to look at which process.
 *
 * Processes wait in one queue, in the order in which they are due. Looking is paid for from a
 * credit that grows by a fixed share of the time, so the period stretches by itself when there are
 * many processes or large ones. A last look is always taken if the process has done enough work to
 * dwarf it. For the others there is a second credit, which only a storm of them uses up.
 */
#include "tracer/sample/sampler.h"

#include <sys/queue.h>

#include "stctrace/clock.h"
#include "tracer/sample/counters.h"
#include "tracer/sample/residency.h"

#define SHORTEST_PERIOD (50 * MILLISECOND)
#define SHORTEST_SLEEP (10 * MILLISECOND)
#define LONGEST_TURN MILLISECOND /* No look begins after this: stopped tasks may be waiting. */
#define MOST_CREDIT (4 * MILLISECOND)
#define MOST_EXIT_CREDIT (50 * MILLISECOND)

/* Next to this much CPU time of a process's own, a last look or a last walk is not noticed. */
#define WORTH_A_LOOK (8 * MILLISECOND)
#define WORTH_A_WALK (100 * MILLISECOND)

enum { TIME_PER_CREDIT = 80, TIME_PER_EXIT_CREDIT = 160 };

struct process {
    TAILQ_ENTRY(process) link;
    int64_t due;
    struct counters counters;
    struct residency residency;
    int64_t walk_debt;       /* The cost of the last walk, less that of the cheap looks since. */
    uint64_t faults_at_walk; /* Pages come in by faults, so with no new ones there is no news. */
};

struct sampler {
    struct sink *sink;
    struct map processes;
    TAILQ_HEAD(, process) queue;
    int64_t credit, exit_credit, credited_until;
    bool said_skipped;
    struct residency_reader reader;
};

struct sampler *sampler_create(struct sink *sink)
{
    struct sampler *sampler = allocate(1, sizeof *sampler);
    sampler->sink = sink;
    sampler->credit = MOST_CREDIT;
    sampler->exit_credit = MOST_EXIT_CREDIT;
    TAILQ_INIT(&sampler->queue);
    return sampler;
}

static void free_process(struct process *process)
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

static void enqueue(struct sampler *sampler, struct process *process, int64_t now)
{
    process->due = now + SHORTEST_PERIOD;
    TAILQ_INSERT_TAIL(&sampler->queue, process, link);
}

void sampler_add(struct sampler *sampler, pid_t pid, int64_t now)
{
    sampler_remove(sampler, pid);
    struct process *process = allocate(1, sizeof *process);
    process->counters.pid = pid;
    map_put(&sampler->processes, (uint64_t)pid, process);
    enqueue(sampler, process, now);
}

void sampler_remove(struct sampler *sampler, pid_t pid)
{
    struct process *process = map_remove(&sampler->processes, (uint64_t)pid);
    if (!process)
        return;
    TAILQ_REMOVE(&sampler->queue, process, link);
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
    int64_t elapsed = now > sampler->credited_until ? now - sampler->credited_until : 0;
    sampler->credit = at_most(sampler->credit + elapsed / TIME_PER_CREDIT, MOST_CREDIT);
    sampler->exit_credit =
        at_most(sampler->exit_credit + elapsed / TIME_PER_EXIT_CREDIT, MOST_EXIT_CREDIT);
    sampler->credited_until = now;
}

static uint64_t cpu_time_of(const struct process *process)
{
    return process->counters.sample.user_time + process->counters.sample.system_time;
}

static uint64_t faults_of(const struct process *process)
{
    return process->counters.sample.minor_faults + process->counters.sample.major_faults;
}

static void send_new_name(struct sampler *sampler, struct process *process, pid_t tid)
{
    const char *name = counters_take_new_name(&process->counters, tid);
    if (!name)
        return;
    struct event_builder *builder = &sampler->reader.builder;
    struct event *event = builder_begin(builder, EVENT_SAMPLE);
    event->tid = event->pid = process->counters.pid;
    builder_attach_string(builder, ATTACH_STRING, SLOT_SUBJECT, name)->index = (uint32_t)tid;
    sampler->sink->event(sampler->sink, event);
}

/* Completes the sample whose counters are fresh. A walk also counts each file's resident pages. */
static void send_sample(struct sampler *sampler, struct process *process, pid_t tid, bool walk,
                        int64_t now)
{
    struct residency_reader *reader = &sampler->reader;
    struct process_sample *sample = &process->counters.sample;
    pid_t pid = process->counters.pid;
    const struct event stamp = {
        .kind = EVENT_SAMPLE, .flags = KNOWN_TIME, .tid = pid, .pid = pid, .time = now};
    MAP_FOR_EACH (entry, &process->counters.threads)
        send_new_name(sampler, process, (pid_t)entry->key);
    if (walk
            ? !residency_read_files(reader, &process->residency, tid, sample, &stamp, sampler->sink)
            : !residency_read_sizes(reader, tid, sample))
        return;
    *builder_begin(&reader->builder, EVENT_SAMPLE) = stamp;
    builder_attach(&reader->builder, ATTACH_WORDS, SLOT_SUBJECT, sample, sizeof *sample);
    sampler->sink->event(sampler->sink, &reader->builder.event);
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
    sampler->sink->event(sampler->sink, &builder->event);
    return false;
}

void sampler_sample_now(struct sampler *sampler, pid_t pid, pid_t tid, int64_t now)
{
    struct process *process = map_get(&sampler->processes, (uint64_t)pid);
    uint64_t cpu_time;
    if (!process || !counters_cpu_time(pid, &cpu_time))
        return;
    earn_credit(sampler, now);
    if (cpu_time < WORTH_A_LOOK && !can_afford_exit(sampler))
        return;

    int64_t began = effort();
    bool walk = cpu_time >= WORTH_A_WALK || sampler->exit_credit > MOST_EXIT_CREDIT * 3 / 4;
    if (counters_update(&process->counters, &sampler->reader.text))
        send_sample(sampler, process, tid, walk, now);
    if (cpu_time < (walk ? WORTH_A_WALK : WORTH_A_LOOK))
        sampler->exit_credit -= effort() - began;
}

void sampler_thread_ends(struct sampler *sampler, pid_t pid, pid_t tid)
{
    struct process *process = map_get(&sampler->processes, (uint64_t)pid);
    if (!process || !can_afford_exit(sampler))
        return;
    int64_t began = effort();
    counters_update_thread(&process->counters, tid, &sampler->reader.text);
    send_new_name(sampler, process, tid);
    sampler->exit_credit -= effort() - began;
}

/* Walks get at most half of what is spent on a process, so that its counters stay frequent. */
static void look(struct sampler *sampler, struct process *process, int64_t now)
{
    uint64_t cpu_time;
    if (!counters_cpu_time(process->counters.pid, &cpu_time))
        return;
    bool idle = cpu_time == cpu_time_of(process);
    if (idle && faults_of(process) == process->faults_at_walk)
        return;

    int64_t began = effort();
    pid_t tid = counters_update(&process->counters, &sampler->reader.text);
    if (!tid)
        return;
    bool walk = faults_of(process) != process->faults_at_walk && (idle || process->walk_debt <= 0);
    send_sample(sampler, process, tid, walk, now);
    if (walk) {
        process->faults_at_walk = faults_of(process);
        process->walk_debt = effort() - began;
    } else {
        process->walk_debt -= effort() - began;
    }
}

static void take_turn(struct sampler *sampler, int64_t now)
{
    int64_t began = effort(), spent = 0;
    struct process *process;
    while (spent < sampler->credit && spent < LONGEST_TURN &&
           (process = TAILQ_FIRST(&sampler->queue))->due <= now) {
        look(sampler, process, now);
        TAILQ_REMOVE(&sampler->queue, process, link);
        enqueue(sampler, process, now);
        spent = effort() - began;
    }
    sampler->credit -= spent;
}

int64_t sampler_tick(struct sampler *sampler, int64_t now)
{
    if (TAILQ_EMPTY(&sampler->queue))
        return now + SHORTEST_PERIOD;
    earn_credit(sampler, now);
    if (sampler->credit > 0 && TAILQ_FIRST(&sampler->queue)->due <= now)
        take_turn(sampler, now);

    int64_t wait = TAILQ_FIRST(&sampler->queue)->due - now;
    if (wait < -sampler->credit * TIME_PER_CREDIT)
        wait = -sampler->credit * TIME_PER_CREDIT;
    return now + (wait < SHORTEST_SLEEP ? SHORTEST_SLEEP : wait);
}
