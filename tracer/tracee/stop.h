/* What a wait status means, and the ways to end a stop. */
#pragma once

#include "tracer/arch/calls.h"
#include "tracer/tracee/tracee.h"

enum stop_kind {
    STOP_GONE,    /* It has exited or been killed. */
    STOP_DYING,   /* SIGKILL ended the stop before we could look at it. */
    STOP_ENTRY,   /* It enters a call, and was stopping on all of them. */
    STOP_FILTER,  /* It enters a call that a seccomp filter gave to the tracees. */
    STOP_EXIT,    /* It leaves a call. */
    STOP_SPAWN,   /* It has created a task. */
    STOP_EXEC,    /* It has replaced its program. */
    STOP_EXITING, /* It is about to exit; its memory and registers are still there. */
    STOP_SIGNAL,  /* A signal is about to be delivered. */
    STOP_GROUP,   /* A stop signal has stopped its process. */
    STOP_TRAP,    /* We interrupted it, it is new, or SIGCONT has ended its group-stop. */
};

struct stop {
    enum stop_kind kind;
    int signal;           /* STOP_SIGNAL, STOP_GROUP. */
    pid_t other_tid;      /* STOP_SPAWN: the child. STOP_EXEC: the id that the task had. */
    struct raw_call call; /* STOP_ENTRY, STOP_FILTER; STOP_EXIT has the ip. */
    uint64_t stack_pointer;
    uint32_t filter_data;
    int64_t result; /* STOP_EXIT. */
    int64_t time, system_time;
};

void stop_classify(pid_t tid, int status, struct stop *stop);

/* The ABI of the call that a stopped task is in. */
enum abi stop_abi(pid_t tid, uint64_t number);

/* While the tracer is detaching, these let the task go and leave `stopped` set. */
void stop_resume(struct tracees *tracees, struct tracee *task, int signal);
void stop_listen(struct tracees *tracees, struct tracee *task);

void stop_request(const struct tracee *task);

/* Whether the task has a SIGTRAP to take. That of a breakpoint merges with one of the program's. */
bool stop_trap_is_queued(pid_t tid);

/* A transfer that is interrupted comes back short, and the program can tell. */
enum stop_cost { STOP_UNNOTICED, STOP_AT_ANY_COST };

/*
 * Keeps the other tasks of the address space from running until the loop has handled their stops.
 * Returns false, with none disturbed, if that could be noticed and must not be.
 */
bool stop_others(struct tracees *tracees, const struct tracee *task, enum stop_cost cost);
