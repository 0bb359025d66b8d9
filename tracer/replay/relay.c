/*
 * Events cross in batches, which go round a ring. The producer owns batch `filled % BATCH_COUNT`,
 * and the consumer those from `drained` up to it.
 */
#include "tracer/replay/relay.h"

#include <pthread.h>
#include <sched.h>

#include "stctrace/event_batch.h"

enum { BATCH_COUNT = 8 };

struct relay {
    struct consumer consumer;
    void (*produce)(void *context, struct consumer *consumer);
    void *context;
    struct buffer filling; /* The producer's batch, kept apart from what the consumer reads. */

    _Alignas(CACHE_LINE) struct buffer batches[BATCH_COUNT];
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled, drained;
    bool ended;
};

static void hand_over(struct relay *relay, bool last)
{
    pthread_mutex_lock(&relay->lock);
    relay->batches[relay->filled++ % BATCH_COUNT] = relay->filling;
    relay->ended = last;
    pthread_cond_signal(&relay->changed);
    while (!last && relay->filled - relay->drained == BATCH_COUNT)
        pthread_cond_wait(&relay->changed, &relay->lock);
    if (!last)
        relay->filling = relay->batches[relay->filled % BATCH_COUNT];
    pthread_mutex_unlock(&relay->lock);
}

static void pack(struct consumer *consumer, const struct event *event)
{
    struct relay *relay = (struct relay *)consumer;
    if (batch_add(&relay->filling, event))
        return;
    if (relay->filling.size)
        hand_over(relay, false);
    batch_begin_with(&relay->filling, event);
}

static void *run_producer(void *argument)
{
    struct relay *relay = argument;
    relay->produce(relay->context, &relay->consumer);
    hand_over(relay, true);
    return NULL;
}

static void consume(struct relay *relay, struct consumer *consumer)
{
    pthread_mutex_lock(&relay->lock);
    while (!relay->ended || relay->drained < relay->filled) {
        if (relay->drained == relay->filled) {
            pthread_cond_wait(&relay->changed, &relay->lock);
            continue;
        }
        struct buffer batch = relay->batches[relay->drained % BATCH_COUNT];
        pthread_mutex_unlock(&relay->lock);
        batch_deliver(&batch, consumer);
        pthread_mutex_lock(&relay->lock);
        relay->drained++;
        pthread_cond_signal(&relay->changed);
    }
    pthread_mutex_unlock(&relay->lock);
}

void relay_run(void (*produce)(void *context, struct consumer *consumer), void *context,
               struct consumer *consumer)
{
    struct relay relay = {.consumer.event = pack,
                          .produce = produce,
                          .context = context,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    cpu_set_t processors;
    pthread_t producer;
    bool alone =
        sched_getaffinity(0, sizeof processors, &processors) == 0 && CPU_COUNT(&processors) == 1;
    if (alone || pthread_create(&producer, NULL, run_producer, &relay) != 0) {
        produce(context, consumer);
        return;
    }
    consume(&relay, consumer);
    pthread_join(producer, NULL);
    for (size_t i = 0; i < BATCH_COUNT; i++)
        buffer_free(&relay.batches[i]);
}
