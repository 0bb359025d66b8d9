/* A sink takes events and makes an output. A source delivers at least what its sink needs. */
#pragma once

#include "stctrace/event.h"
#include "stctrace/failure.h"

enum descriptor_names { NAMES_NONE, NAMES_PATHS, NAMES_DETAILS };

struct needs {
    bool analysed_calls;      /* With all that the model wants: paths, identities, descriptors. */
    struct call_set calls;    /* Calls besides those; CALL_UNKNOWN stands for any with no row. */
    struct call_set contents; /* Calls to be printed: the memory or the log's text of arguments. */
    size_t string_limit;      /* Bytes of a buffer, and items of an array, that are printed. */
    bool unabridged;          /* Environments, directory entries and the like, in full. */
    enum descriptor_names descriptor_names; /* For the arguments of the calls in `contents`. */
    struct call_set stacks;
    bool samples;
    bool in_step;   /* A call is delivered before its task runs on. */
    bool cpu_times; /* A stopped call's nanoseconds of system time: ATTACH_WORDS at SLOT_SUBJECT. */
};

struct sink {
    /* Adds to what other sinks need, and takes nothing away. */
    void (*needs)(struct sink *sink, struct needs *needs);

    /* A sink that fails here keeps the failure for finish(), and the trace goes on. */
    void (*event)(struct sink *sink, const struct event *event);

    /* Optional. A live source calls it every so often, and before it sleeps for long. */
    void (*flush)(struct sink *sink);

    /* Completes the output and frees the sink. If no event ever came, it leaves no output. */
    bool (*finish)(struct sink *sink, struct failure *failure);
};
