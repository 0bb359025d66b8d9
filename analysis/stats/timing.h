/*
 * The time of calls, both as measured and as modelled. A call's duration also holds the tracer's
 * stops, and any wait for a CPU that fell inside it. How much that matters is known only when the
 * trace ends, so both figures are kept, and the choice is made on reading.
 */
#pragma once

#include "analysis/model/files.h"
#include "stctrace/capped.h"
#include "stctrace/effect.h"

/* What a call takes, in nanoseconds, when all that it needs is in memory. */
enum {
    MODEL_TRIVIAL_CALL = 200,
    MODEL_TRANSFER = 500,
    MODEL_LOOKUP = 1000,
    MODEL_CHANGE = 10000, /* Of a directory, or of a file's size. */
    MODEL_SYNC = 500000,
    MODEL_BYTES_READ_PER_NS = 8,
    MODEL_BYTES_WRITTEN_PER_NS = 2,
};

struct timing {
    uint64_t total, stopped_calls;
    uint64_t modelled; /* The model's figure for a call that stopped or stalled, else its own. */
    uint64_t stalls;   /* What calls took beyond that, waiting for storage or else for a CPU. */
    uint64_t slept;    /* Of the calls that the kernel metered. */
    uint64_t syncing;  /* The time of syncs, which is in neither of the last two. */
};

enum time_use { TIME_ELSEWHERE, TIME_IN_FILES, TIME_IN_SYNCS };

struct call_time {
    struct timing timing;
    enum time_use use;
    bool shared; /* With a pipe or the like, whose waits are no file I/O. */
};

/* A call has stalled if it took this many times the model's figure, and this much more. */
enum { STALL_FACTOR = 4, STALL_MARGIN = 15000 };

struct call_time time_of_any_call(const struct event *event, const struct effect *effect);

/* Most of any trace is quick reads and writes of files, which need no model. */
static inline struct call_time time_of_call(const struct event *event, const struct effect *effect)
{
    const struct access *access = effect->accesses;
    uint64_t duration = (uint64_t)event->duration;
    uint32_t flags = event->flags & (KNOWN_DURATION | CALL_UNSTOPPED | CALL_METERED);
    if (flags == (KNOWN_DURATION | CALL_UNSTOPPED) && duration < STALL_MARGIN &&
        effect->access_count == 1 && access->origin == ORIGIN_CALL && !access->synchronous &&
        file_is_storage(access->file))
        return (struct call_time){{.total = duration, .modelled = duration}, TIME_IN_FILES, false};
    return time_of_any_call(event, effect);
}

/* The part that is file I/O. */
static inline struct timing time_in_files(const struct call_time *time, uint64_t bytes)
{
    if (!time->shared)
        return time->timing;
    uint64_t model = MODEL_TRANSFER + bytes / MODEL_BYTES_READ_PER_NS;
    model = model < time->timing.modelled ? model : time->timing.modelled;
    return (struct timing){.total = model, .modelled = model};
}

static inline void timing_add(struct timing *sum, struct timing more)
{
    sum->total = add_capped(sum->total, more.total);
    sum->modelled = add_capped(sum->modelled, more.modelled);
    if (!(more.stopped_calls | more.stalls | more.syncing | more.slept))
        return;
    sum->stopped_calls += more.stopped_calls;
    sum->stalls = add_capped(sum->stalls, more.stalls);
    sum->syncing = add_capped(sum->syncing, more.syncing);
    sum->slept = add_capped(sum->slept, more.slept);
}

enum clock_trust {
    CLOCK_UNCHECKED, /* The trace does not tell how busy the machine was. */
    CLOCK_CALM,      /* Only calls that took less than their stops are modelled. */
    CLOCK_BUSY,      /* All are. */
    CLOCK_METERED,   /* None is: the kernel told how long each slept, and waited for a CPU. */
};

struct time_rule {
    enum clock_trust trust;
    uint64_t bias; /* What a stop adds to a call. */
    /* Of the stalls and of the syncs, the shares that no wait for a CPU or the tracer explains. */
    double stall_share, sync_share;
};

/* Less the bias, and nothing else. */
uint64_t timing_measured(struct timing timing, uint64_t bias);

bool timing_is_modelled(struct timing timing, const struct time_rule *rule);

/* The figure that the report gives. */
uint64_t timing_net(struct timing timing, const struct time_rule *rule);

static inline uint64_t share_of(uint64_t amount, double share)
{
    double part = share * (double)amount;
    return part >= (double)INT64_MAX ? INT64_MAX : part > 0 ? (uint64_t)part : 0;
}

static inline uint64_t less(uint64_t amount, uint64_t part)
{
    return amount > part ? amount - part : 0;
}
