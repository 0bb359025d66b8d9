#include "analysis/blocks/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "analysis/blocks/references.h"

enum { MAX_THREADS = 64, REFERENCES_WORTH_A_THREAD = 50000, STACK_SIZE = 512 << 10 };

struct batch {
    void (*job)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *work(void *argument)
{
    struct batch *batch = argument;
    for (size_t index; (index = batch->next++) < batch->count;)
        batch->job(batch->context, index);
    return NULL;
}

static size_t count_threads(size_t jobs, uint64_t references, uint64_t blocks)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    uint64_t available = MIN((uint64_t)CPU_COUNT(&cores), MAX_THREADS);
    uint64_t worth_having = MIN(jobs, jobs * references / REFERENCES_WORTH_A_THREAD);
    uint64_t within_memory = 2 * MAX_BLOCKS / (blocks + 1) + 1;
    return MIN(available, MIN(worth_having, within_memory));
}

void run_in_parallel(void (*job)(void *context, size_t index), void *context, size_t count,
                     uint64_t references, uint64_t blocks)
{
    struct batch batch = {job, context, count, 0};
    pthread_t helpers[MAX_THREADS];
    size_t wanted = count_threads(count, references, blocks), started = 0;

    /* A stack of the usual size would count for much against a limit on memory. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);

    /* The tracer's signals are meant for its own thread. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (started + 1 < wanted &&
           pthread_create(&helpers[started], &attributes, work, &batch) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);

    work(&batch);
    while (started)
        pthread_join(helpers[--started], NULL);
}
