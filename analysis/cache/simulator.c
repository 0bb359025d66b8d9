#include "analysis/cache/simulator.h"

#include <math.h>
#include <pthread.h>

#include "analysis/blocks/parallel.h"
#include "analysis/cache/sample.h"
#include "stctrace/progress.h"

/* Below this a policy's smallest part, 1% of the cache, no longer shrinks with it. */
enum { MIN_SCALED_CAPACITY = 100 };

struct sample_pair {
    uint32_t stride;
    bool drawn;
    struct sample draws[SAMPLE_DRAWS];
};

struct simulation {
    const struct policy *policy;
    uint32_t capacity;
    struct references *references;
    struct word_store *next_uses;
    uint32_t misses;
};

struct simulator {
    struct references *whole;
    const struct block_statistics *statistics;
    uint32_t sample_length; /* 0 if the whole trace is simulated. */
    struct word_store next_uses;
    uint32_t *by_popularity;
    ARRAY(struct sample_pair *) pairs;
    ARRAY(struct simulation) simulations;
    struct progress progress;
    pthread_mutex_t progress_lock;
    uint64_t done;
};

struct simulator *simulator_create(struct references *references,
                                   const struct block_statistics *statistics, uint64_t longest)
{
    struct simulator *simulator = allocate(1, sizeof *simulator);
    simulator->whole = references;
    simulator->statistics = statistics;
    if (longest < statistics->references)
        simulator->sample_length = (uint32_t)(longest / SAMPLE_DRAWS);
    pthread_mutex_init(&simulator->progress_lock, NULL);
    return simulator;
}

bool simulator_finish(struct simulator *simulator, struct failure *failure)
{
    bool sound = word_store_check(&simulator->whole->words, failure) &&
                 word_store_check(&simulator->next_uses, failure);
    for (size_t i = 0; i < simulator->pairs.count; i++) {
        for (int draw = 0; draw < SAMPLE_DRAWS; draw++) {
            struct sample *sample = &simulator->pairs.items[i]->draws[draw];
            sound = sound && word_store_check(&sample->references.words, failure) &&
                    word_store_check(&sample->next_uses, failure);
            sample_free(sample);
        }
        free(simulator->pairs.items[i]);
    }
    word_store_free(&simulator->next_uses);
    pthread_mutex_destroy(&simulator->progress_lock);
    free(simulator->by_popularity);
    free(simulator->pairs.items);
    free(simulator->simulations.items);
    free(simulator);
    return sound;
}

/* In these cases every policy does what LRU does. */
static bool leaves_no_choice(const struct simulator *simulator, uint64_t blocks)
{
    const struct block_statistics *statistics = simulator->statistics;
    return blocks == 1 || blocks >= statistics->distinct ||
           statistics->references == statistics->distinct;
}

static uint32_t lru_misses(const struct block_statistics *statistics, uint64_t blocks)
{
    uint32_t misses = statistics->references;
    for (uint32_t rank = 0; rank < blocks && rank < statistics->distinct; rank++)
        misses -= statistics->recency[rank];
    return misses;
}

static struct sample_pair *pair_for(struct simulator *simulator, uint64_t blocks)
{
    uint32_t stride = (simulator->statistics->references - 1) / simulator->sample_length + 1;
    while (stride > 1 && blocks / stride < MIN_SCALED_CAPACITY)
        stride = (stride + 2) / 3;
    for (size_t i = 0; i < simulator->pairs.count; i++)
        if (simulator->pairs.items[i]->stride == stride)
            return simulator->pairs.items[i];
    struct sample_pair *pair = allocate(1, sizeof *pair);
    pair->stride = stride;
    return ARRAY_PUSH(simulator->pairs, pair);
}

static void draw_sample(void *context, size_t index)
{
    struct simulator *simulator = context;
    struct sample_pair *pair = simulator->pairs.items[index / SAMPLE_DRAWS];
    struct sample_plan plan = {
        .whole = simulator->whole,
        .counts = simulator->statistics->counts,
        .by_popularity = simulator->by_popularity,
        .stride = pair->stride,
        .draw = index % SAMPLE_DRAWS,
        .length = simulator->sample_length,
    };
    if (!pair->drawn)
        sample_draw(&pair->draws[plan.draw], &plan);
}

static void prepare_inputs(struct simulator *simulator)
{
    if (!simulator->sample_length) {
        for (size_t i = 0; i < simulator->simulations.count; i++)
            if (simulator->simulations.items[i].policy->clairvoyant &&
                !word_store_count(&simulator->next_uses))
                references_find_next_uses(simulator->whole, &simulator->next_uses);
        return;
    }
    if (!simulator->by_popularity)
        simulator->by_popularity = blocks_by_popularity(simulator->statistics);
    run_in_parallel(draw_sample, simulator, simulator->pairs.count * SAMPLE_DRAWS,
                    simulator->sample_length, simulator->sample_length);
    for (size_t i = 0; i < simulator->pairs.count; i++)
        simulator->pairs.items[i]->drawn = true;
}

static void note_progress(struct simulator *simulator, size_t references)
{
    pthread_mutex_lock(&simulator->progress_lock);
    progress_update(&simulator->progress, simulator->done += references);
    pthread_mutex_unlock(&simulator->progress_lock);
}

static void simulate(void *context, size_t index)
{
    struct simulator *simulator = context;
    struct simulation *simulation = &simulator->simulations.items[index];
    const struct policy *policy = simulation->policy;
    void *cache =
        policy->create((struct cache_shape){simulation->capacity, simulation->references->distinct,
                                            reference_count(simulation->references)});
    struct word_reader reader = policy->clairvoyant
                                    ? word_reader_of(simulation->next_uses, true)
                                    : word_reader_of(&simulation->references->words, false);
    size_t misses = 0;
    while (policy->clairvoyant ? word_reader_next(&reader)
                               : read_blocks_of_kind(&reader, ALL_REFERENCES)) {
        misses += policy->access(cache, reader.words, reader.count);
        if (simulator->progress.enabled)
            note_progress(simulator, reader.count);
    }
    simulation->misses = (uint32_t)misses;
    policy->destroy(cache);
}

static void plan_row(struct simulator *simulator, const struct cache_row *row, unsigned set)
{
    struct sample_pair *pair = simulator->sample_length ? pair_for(simulator, row->blocks) : NULL;
    for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
        if (!has_policy(set, policy))
            continue;
        struct simulation simulation = {policies[policy], (uint32_t)row->blocks, simulator->whole,
                                        &simulator->next_uses, 0};
        if (!pair)
            ARRAY_PUSH(simulator->simulations, simulation);
        for (int draw = 0; pair && draw < SAMPLE_DRAWS; draw++) {
            simulation.capacity = ((uint32_t)row->blocks + pair->stride / 2) / pair->stride;
            simulation.references = &pair->draws[draw].references;
            simulation.next_uses = &pair->draws[draw].next_uses;
            ARRAY_PUSH(simulator->simulations, simulation);
        }
    }
}

/* First touches miss under any policy, and their number is known: only the rest is scaled up. */
static double scale_misses(const struct simulator *simulator, const struct sample *sample,
                           uint32_t misses)
{
    const struct block_statistics *whole = simulator->statistics;
    return fmin(whole->distinct + (misses - sample->first_touches) * sample->weight,
                whole->references);
}

/*
 * An estimate's error is the larger of two measurements: how far each sample is from their mean,
 * which shows chance, and how far that mean is from the truth for LRU, which shows bias too.
 */
static const struct simulation *estimate_row(struct simulator *simulator, struct cache_row *row,
                                             unsigned set, const struct simulation *next)
{
    const struct sample *draws = pair_for(simulator, row->blocks)->draws;
    double lru_error = 0;
    row->estimated = true;
    for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
        if (!has_policy(set, policy))
            continue;
        double first = scale_misses(simulator, &draws[0], next++->misses);
        double second = scale_misses(simulator, &draws[1], next++->misses);
        if (policy == POLICY_lru) {
            lru_error = fabs((first + second) / 2 - row->misses[POLICY_lru]);
        } else {
            row->misses[policy] = (uint32_t)lround((first + second) / 2);
            row->errors[policy] =
                fmax(fabs(first - second) / 2, lru_error) / simulator->statistics->references;
        }
    }
    /* On the samples OPT is best, and it has to be beside the exact LRU too. */
    if (row->misses[POLICY_opt] > row->misses[POLICY_lru])
        row->misses[POLICY_opt] = row->misses[POLICY_lru];
    return next;
}

static void collect(struct simulator *simulator, struct cache_row *rows, size_t count, unsigned set)
{
    const struct simulation *next = simulator->simulations.items;
    for (struct cache_row *row = rows; row < rows + count; row++) {
        if (leaves_no_choice(simulator, row->blocks))
            continue;
        if (simulator->sample_length)
            next = estimate_row(simulator, row, set, next);
        for (size_t policy = 0; !simulator->sample_length && policy < POLICY_COUNT; policy++)
            if (has_policy(set, policy))
                row->misses[policy] = next++->misses;
    }
}

void simulator_run(struct simulator *simulator, struct cache_row *rows, size_t count, unsigned set)
{
    set &= ~(1U << POLICY_lru);
    if (set && simulator->sample_length)
        set |= 1U << POLICY_lru;
    simulator->simulations.count = 0;
    for (struct cache_row *row = rows; row < rows + count; row++) {
        uint32_t misses = lru_misses(simulator->statistics, row->blocks);
        for (size_t policy = 0; policy < POLICY_COUNT; policy++)
            row->misses[policy] = misses;
        if (set && !leaves_no_choice(simulator, row->blocks))
            plan_row(simulator, row, set);
    }
    if (!simulator->simulations.count)
        return;
    prepare_inputs(simulator);

    uint64_t total = 0;
    for (size_t i = 0; i < simulator->simulations.count; i++)
        total += reference_count(simulator->simulations.items[i].references);
    simulator->done = 0;
    simulator->progress = progress_start("simulating caches", total);
    run_in_parallel(simulate, simulator, simulator->simulations.count,
                    total / simulator->simulations.count,
                    simulator->simulations.items[0].references->distinct);
    progress_finish(&simulator->progress);
    collect(simulator, rows, count, set);
}
