/* Traced tasks, and what they share: a process, an address space, a descriptor table. */
#pragma once

#include <sys/types.h>

#include "stctrace/event_builder.h"

struct tracer;

struct process {
    pid_t pid;
    int users, running_threads;
    bool sandboxed;     /* It restricts its own calls, so none may be added to them. */
    bool filter_hidden; /* Its filter may take calls from ours that we need to see. */
    bool filter_tried;  /* By --attach-filter. */
};

struct space {
    int users;
    int memory_fd; /* /proc/PID/mem, or -1 until it is wanted. */
    struct fast_space *fast;
    struct stack_space *stack;
    struct probe_space *probes;
};

/* A wait with a timeout that tracing broke, and that is running again; see waits.h. */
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

struct task {
    pid_t tid;
    struct process *process; /* These three are NULL while the task is held. */
    struct space *space;
    struct descriptor_table *descriptors;

    bool held; /* It stopped before its creator's event came, and waits for that. */
    int held_status;
    bool newborn;   /* Its first stop is still to be handled. */
    bool filtered;  /* It has our filter, so it need not stop on every call. */
    bool stopped;   /* In the stop that is being handled. */
    bool listening; /* In a group-stop. */
    bool exiting;

    struct event_builder call; /* The last call that it entered. */
    bool awaiting_exit;        /* That call's exit stop is still to come. */
    bool call_open;            /* That call's EVENT_CALL is still to be sent. */
    bool replacing;            /* That call is a dup2. */
    bool spawning;             /* That call is a clone whose event has not come. */
    int64_t system_time_on_entry;
    uint64_t clone_flags;
    struct edited_clone edited_clone;
    struct restarted_wait wait;

    struct probe_task *probes;
    struct lane *lane;
    uint64_t thread_pointer; /* Kept only while the tracer has a fast path. */
    bool blocks_trap;        /* As of the last time that a site was rewritten. */
    unsigned misses;         /* Stops at patched sites for want of a lane. */
};

struct task *task_by_tid(const struct tracer *tracer, pid_t tid);

/* The task is held until task_inherit() or task_stand_alone() gives it what tasks share. */
struct task *task_add(struct tracer *tracer, pid_t tid);
void task_inherit(struct tracer *tracer, struct task *task, struct task *creator, uint64_t flags);
void task_stand_alone(struct tracer *tracer, struct task *task, pid_t pid);

/* For exec. */
void task_replace_space(struct tracer *tracer, struct task *task);

void task_free(struct tracer *tracer, struct task *task);
