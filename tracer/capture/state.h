/* What it takes to turn raw calls into events, wherever they were seen. Nothing here uses ptrace.
 */
#pragma once

#include "stctrace/source.h"
#include "tracer/capture/overhead.h"
#include "tracer/tracee/tracee.h"

struct capture {
    const struct tracees *tracees;
    struct consumer *consumer;
    struct needs needs;
    uint64_t promises; /* Besides those that every tracer makes. */
    struct overhead overhead;

    struct tracee *unannounced; /* In a call that began after the last event was sent. */
    bool sent_since_flush;
    int64_t latest_time;
    struct event_builder scratch; /* For events other than calls. */
    struct map warnings_given;

    struct map filesystems; /* From device to statfs's type. */
    uint64_t twin_search;
};

static inline void call_count_if_wanted(const struct capture *capture, struct event *call)
{
    if (capture->needs.network && is_socket_call(call->call))
        call->flags |= CALL_COUNTED;
}

static inline bool call_is_modelled(const struct capture *capture, const struct event *call)
{
    return capture->needs.analysed_calls && event_is_analysed(call);
}

static inline void call_set_result(struct event *call, int64_t result, int64_t now)
{
    call->result = result;
    call->duration = now > call->time ? now - call->time : 0;
    call->flags |= KNOWN_RESULT | KNOWN_DURATION;
}

static inline void capture_free(struct capture *capture)
{
    map_free(&capture->warnings_given);
    map_free(&capture->filesystems);
    builder_free(&capture->scratch);
}
