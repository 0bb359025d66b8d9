/* A source makes events and sends them to a consumer. It delivers at least what that needs. */
#pragma once

#include "stctrace/event.h"
#include "stctrace/failure.h"

enum descriptor_names { NAMES_NONE, NAMES_PATHS, NAMES_DETAILS };

/* All zeros is empty. */
struct descriptor_set {
    int *items;
    size_t count, capacity;
    bool all_but;
};

static inline bool descriptor_set_has(const struct descriptor_set *set, int fd)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i] == fd)
            return !set->all_but;
    return set->all_but && fd >= 0;
}

static inline bool descriptor_set_is_empty(const struct descriptor_set *set)
{
    return !set->count && !set->all_but;
}

struct needs {
    bool analysed_calls;      /* With all that the model wants: paths, identities, descriptors. */
    struct call_set calls;    /* Calls besides those; CALL_UNKNOWN stands for any with no row. */
    struct call_set contents; /* Calls to be printed: the memory or the log's text of arguments. */
    size_t string_limit;      /* Bytes of a buffer, and items of an array, that are printed. */
    bool unabridged;          /* Environments, directory entries and the like, in full. */
    enum descriptor_names descriptor_names; /* For the arguments of the calls in `contents`. */
    bool every_descriptor;                  /* Also those of a poll that lie past the limit. */
    bool process_ids; /* ATTACH_PROCESS for each id, and EVENT_THREAD_NAME for each task. */
    struct call_set registers;                         /* Calls with ATTACH_REGISTERS. */
    struct descriptor_set dumped_reads, dumped_writes; /* All of the data that these move. */
    struct call_set stopped;                           /* Calls that are kept off the fast path. */
    const bool *satisfied; /* Optional. Once it is set, the trace ends. */
    struct call_set stacks;
    bool samples;
    bool kernel_events; /* EVENT_SCHEDULE and EVENT_FAULT, from a source that sees them. */
    bool prompt;        /* Some output is written, or looked at, while the trace goes on. */
    bool all_requests;  /* Also those that no analysed call is like. */
    bool touches, network;
    bool in_step;   /* A call is delivered before its task runs on. */
    bool cpu_times; /* A stopped call's nanoseconds of system time: ATTACH_WORDS at SLOT_SUBJECT. */
};

/* The fan-out is the last consumer. Others merge events or pass them between threads. */
struct consumer {
    void (*needs)(struct consumer *consumer, struct needs *needs);
    void (*event)(struct consumer *consumer, const struct event *event);

    /* A live source calls it every so often, and before it sleeps for long. */
    void (*flush)(struct consumer *consumer);

    /* Completes the outputs and frees the consumer. */
    bool (*finish)(struct consumer *consumer, struct failure *failure);
};

void send_note(struct consumer *consumer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sends a copy of an event that has no attachments, with a string in this slot. */
void send_with_string(struct consumer *consumer, const struct event *event, int slot,
                      const char *text);
