#include "stctrace/analysis.h"

#include "analysis/model/model.h"

struct fan_out {
    struct consumer consumer;
    struct model *model; /* NULL if no sink uses effects. */
    struct needs besides;
    size_t count;
    struct sink *sinks[];
};

static void gather_needs(struct consumer *consumer, struct needs *needs)
{
    struct fan_out *self = (struct fan_out *)consumer;
    *needs = self->besides;
    for (size_t i = 0; i < self->count; i++)
        if (self->sinks[i]->needs)
            self->sinks[i]->needs(self->sinks[i], needs);
    for (size_t i = 0; i < self->count; i++)
        needs->prompt |= self->sinks[i]->flush != NULL;
    needs->touches &= needs->analysed_calls;
    needs->network &= needs->analysed_calls;
}

static void deliver(struct consumer *consumer, const struct event *event)
{
    static const struct effect no_effect;
    struct fan_out *self = (struct fan_out *)consumer;
    const struct effect *effect = self->model ? model_apply(self->model, event) : &no_effect;
    for (size_t i = 0; i < self->count; i++)
        self->sinks[i]->event(self->sinks[i], event, effect);
}

static void flush(struct consumer *consumer)
{
    struct fan_out *self = (struct fan_out *)consumer;
    for (size_t i = 0; i < self->count; i++)
        if (self->sinks[i]->flush)
            self->sinks[i]->flush(self->sinks[i]);
}

/* One output that fails does not cost the others. */
static bool finish(struct consumer *consumer, struct failure *failure)
{
    struct fan_out *self = (struct fan_out *)consumer;
    bool finished = true;
    for (size_t i = 0; i < self->count; i++) {
        struct failure own = {0};
        if (!self->sinks[i]->finish(self->sinks[i], &own))
            finished = FAIL(failure, "%s", own.message);
    }
    if (self->model)
        model_destroy(self->model);
    free(self);
    return finished;
}

struct consumer *fan_out_open(struct sink *const *sinks, size_t count, const struct needs *besides)
{
    struct fan_out *self = allocate(1, sizeof *self + count * sizeof *sinks);
    self->consumer = (struct consumer){gather_needs, deliver, flush, finish};
    if (besides)
        self->besides = *besides;
    for (; self->count < count; self->count++) {
        self->sinks[self->count] = sinks[self->count];
        if (sinks[self->count]->uses_effects && !self->model)
            self->model = model_create();
    }
    return &self->consumer;
}
