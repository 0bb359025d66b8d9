/*
 * Traced tasks, and what they share: a process, an address space, a descriptor table. What the
 * rooms above this one keep about each is theirs, and is only named here.
 *
 * Invariants:
 *  - Any ptrace request may fail with ESRCH, since SIGKILL ends a stop at any moment. That means
 *    "dying": a task is freed only on its wait status, or when it is let go.
 *  - Ids come from waitpid and PTRACE_GETEVENTMSG, never from a call's result, which is in the
 *    task's own pid namespace.
 */
#pragma once

#include <signal.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "stctrace/event_builder.h"
#include "stctrace/map.h"
#include "tracer/arch/code_change.h"
#include "tracer/tracee/waiter.h"

struct thread_group {
    pid_t pid;
    int users, running_threads;
    bool sandboxed;            /* It restricts its own calls. */
    struct call_set forbidden; /* Those that its own filters might not let through. */
    bool forbids_setup;        /* They might not let the stub be mapped, or unmapped. */
    bool filter_reads_ip;      /* So a call that they judge has to come from its own site. */
    bool changed_root;
    bool is_one_task;        /* It has never had another thread, a ring's worker or a child. */
    bool sees_our_ids;       /* It is known to be in the tracer's pid namespace. */
    bool filter_hidden;      /* Its filter may take calls from ours that we need to see. */
    bool workers_are_old;    /* Their figures so far are from before the trace. */
    struct map ring_workers; /* What has been counted of each of io_uring's threads. */
    bool filter_tried;       /* By --attach-filter. */
};

#define SPACE_FOR_EACH(task, space)                                                                \
    for (struct tracee * (task) = LIST_FIRST(&(space)->tasks); (task);                             \
         (task) = LIST_NEXT(task, in_space))

struct space {
    int users;
    LIST_HEAD(, tracee) tasks;
    int memory_fd;                     /* /proc/PID/mem, or -1 until it is wanted. */
    ARRAY(struct code_change) changes; /* By address; see code.h. */
    bool had_breakpoints;
    bool keeps_memory_fd;   /* It could not be opened again. */
    bool has_large_mapping; /* Of a file, so that its pages are worth a look at its end. */
    bool is_ending;         /* An exec may have replaced it already. */
    bool awaits_call;       /* Its next call has to stop, whichever it is. */
    struct touch_space *touches;
    struct fast_space *fast;
    struct stack_space *stack;
    struct probe_space *probes;
    struct async_space *async;
};

/* A wait with a timeout that tracing broke, and that is running again; see restart.c. */
struct restarted_wait {
    int64_t deadline; /* 0 if there is no such wait. */
    uint64_t number, stack_pointer;
};

/* Where CLONE_UNTRACED was taken out of a clone's flags. */
struct edited_clone {
    bool edited;
    enum abi abi;
    uint64_t original, address; /* The address is 0 if the flags were in a register. */
};

/* What the task's last EVENT_USAGE covered, and the stops since; see sample/usage.c. */
struct task_usage {
    uint64_t counted[4];
    uint64_t stops, held_time;
    int64_t stopped_at, resumed_at;
    int64_t read_at, call_time, titled_at;
    uint64_t title_hash;
};

struct tracee {
    pid_t tid;
    struct thread_group *process; /* These three are NULL while the task is held. */
    struct space *space;
    struct known_descriptors *descriptors;
    LIST_ENTRY(tracee) in_space;

    bool held; /* It stopped before its creator's event came, and waits for that. */
    int held_status;
    bool newborn;   /* Its first stop is still to be handled. */
    bool filtered;  /* It has our filter, so it need not stop on every call. */
    bool stopped;   /* In the stop that is being handled. */
    bool listening; /* In a group-stop. */
    bool exiting;
    bool departed; /* Its parent's vfork has returned, but its exec or exit is still to be seen. */
    pid_t vfork_parent;

    struct event_builder call; /* The last call that it entered. */
    bool awaiting_exit;        /* That call's exit stop is still to come. */
    bool call_open;            /* That call's EVENT_CALL is still to be sent. */
    bool replacing;            /* That call is a dup2. */
    bool spawning;             /* That call is a clone whose event has not come. */
    int64_t system_time_on_entry;
    uint64_t clone_flags;
    struct edited_clone edited_clone;
    struct restarted_wait wait;
    struct task_usage usage;

    struct tampered_task *tampering;
    struct {
        uint32_t queue, count;
        uint64_t first_id;
    } offered; /* To the io_submit that it is in, which may take only the first few. */
    struct {
        bool follows, made_private;
        uint64_t file_size;
    } mapping; /* That the call which it is in makes, under --touches. */
    struct probe_task *probes;
    struct lane *lane;
    uint64_t thread_pointer;    /* As last seen, while the tracer has a fast path. */
    bool detained;              /* It is in a call, and will stop before it runs on. */
    bool code_changed_in_spawn; /* So the child may have patches that its parent no longer has. */
    struct {
        uint64_t start, end;
    } changing; /* Memory that its latest stopped call may be replacing, or making writable. */
    bool call_cancelled; /* Its next stop is that of a call that has been skipped. */
};

enum tracer_phase {
    TRACER_STARTING, /* The command has not been executed yet; nothing has been sent. */
    TRACER_TRACING,
    TRACER_DETACHING, /* Each task is let go at its next stop. */
    TRACER_LINGERING, /* The outputs are finished. */
};

struct tracees {
    struct map tasks; /* By tid. */
    struct waiter waiter;
    enum tracer_phase phase;
    size_t spawns_in_progress, held_tasks;
    uint64_t stops;
    int64_t clock_origin; /* Add to CLOCK_MONOTONIC for the time since the epoch. */

    bool launched; /* And not attached to. */
    pid_t root;    /* The command's process; 0 when attached, and once it has ended. */
    int root_status;

    /* Has those tasks of a space that are in calls of the stub stop at their end. May be NULL. */
    void (*detain)(struct space *space);

    bool has_filter;
    struct call_set filtered_calls; /* Those that the filter stops whatever their arguments. */
    bool every_call;                /* Some other call has to stop too. */
};

static inline struct tracee *task_by_tid(const struct tracees *tracees, pid_t tid)
{
    return map_get(&tracees->tasks, (uint64_t)tid);
}

/* A stop takes microseconds, so finer digits are noise that a recording would have to keep. */
static inline int64_t tracees_now(const struct tracees *tracees)
{
    enum { RESOLUTION = 250 };
    return (clock_nanoseconds(CLOCK_MONOTONIC) + tracees->clock_origin) / RESOLUTION * RESOLUTION;
}
