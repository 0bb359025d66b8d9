/* What a wait status means, and the ways to end a stop. */
#pragma once

#include "tracer/live/task.h"

enum stop_kind {
    STOP_GONE,    /* It has exited or been killed. */
    STOP_DYING,   /* SIGKILL ended the stop before we could look at it. */
    STOP_ENTRY,   /* It enters a call, and was stopping on all of them. */
    STOP_FILTER,  /* It enters a call that a seccomp filter gave to the tracer. */
    STOP_EXIT,    /* It leaves a call. */
    STOP_SPAWN,   /* It has created a task. */
    STOP_EXEC,    /* It has replaced its program. */
    STOP_EXITING, /* It is about to exit; its memory and registers are still there. */
    STOP_SIGNAL,  /* A signal is about to be delivered. */
    STOP_GROUP,   /* A stop signal has stopped its process. */
    STOP_TRAP,    /* We interrupted it, it is new, or SIGCONT has ended its group-stop. */
};

/* A call as the registers hold it. */
struct raw_call {
    enum abi abi;
    uint64_t number, ip;
    uint64_t registers[MAX_ARGUMENTS];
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
void stop_resume(struct tracer *tracer, struct task *task, int signal);
void stop_listen(struct tracer *tracer, struct task *task);

void stop_request(const struct task *task);
