/* The stops at a call's entry and exit. Each of the handlers resumes the task. */
#pragma once

#include "tracer/live/stop.h"
#include "tracer/live/tracer.h"

void calls_on_entry(struct tracer *tracer, struct task *task, const struct stop *stop);
void calls_on_exit(struct tracer *tracer, struct task *task, const struct stop *stop);

/* Sends the open call of a stopped task, with a result that was found some other way. */
void calls_finish(struct tracer *tracer, struct task *task, int64_t result);

/* Sends the open call, if there is one, with no result. `why` is an event_flag or 0. */
void calls_abandon(struct tracer *tracer, struct task *task, uint32_t why);

static inline bool call_is_modelled(const struct tracer *tracer, const struct event *call)
{
    return tracer->needs.analysed_calls && event_is_analysed(call);
}

static inline void call_set_result(struct event *call, int64_t result, int64_t now)
{
    call->result = result;
    call->duration = now > call->time ? now - call->time : 0;
    call->flags |= KNOWN_RESULT | KNOWN_DURATION;
}
