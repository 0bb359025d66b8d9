#include "analysis/blocks/simulator.h"

#include <math.h>
#include <pthread.h>

#include "analysis/blocks/miniature.h"
#include "analysis/blocks/parallel.h"
#include "stctrace/progress.h"

struct miniature_pair {
    uint32_t stride;
    bool drawn;
    struct miniature draws[MINIATURE_DRAWS];
};

struct simulation {
    const struct policy *policy;
    uint32_t capacity, full_capacity;
    struct references *references;
    struct word_store *next_uses;
    uint32_t misses;
};

/* Always of the whole trace. */
struct sweep {
    size_t policy, count;
    struct cache_row *rows[MAX_SWEEP];
};

struct simulator {
    struct references *whole;
    const struct block_statistics *statistics;
    uint32_t miniature_length; /* 0 if the whole trace is simulated. */
    struct word_store next_uses;
    struct miniature_source source;
    ARRAY(struct miniature_pair *) pairs;
    ARRAY(struct simulation) simulations;
    ARRAY(struct sweep) sweeps;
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
        simulator->miniature_length = (uint32_t)(longest / MINIATURE_DRAWS);
    pthread_mutex_init(&simulator->progress_lock, NULL);
    return simulator;
}

bool simulator_finish(struct simulator *simulator, struct failure *failure)
{
    bool sound = word_store_check(&simulator->whole->words, failure) &&
                 word_store_check(&simulator->next_uses, failure);
    for (size_t i = 0; i < simulator->pairs.count; i++) {
        for (int draw = 0; draw < MINIATURE_DRAWS; draw++) {
            struct miniature *miniature = &simulator->pairs.items[i]->draws[draw];
            sound = sound && word_store_check(&miniature->references.words, failure) &&
                    word_store_check(&miniature->next_uses, failure);
            miniature_free(miniature);
        }
        free(simulator->pairs.items[i]);
    }
    word_store_free(&simulator->next_uses);
    pthread_mutex_destroy(&simulator->progress_lock);
    miniature_source_free(&simulator->source);
    free(simulator->pairs.items);
    free(simulator->simulations.items);
    free(simulator->sweeps.items);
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

static struct miniature_pair *pair_for(struct simulator *simulator, uint64_t blocks)
{
    uint32_t stride = (simulator->statistics->references - 1) / simulator->miniature_length + 1;
    while (stride > 1 && blocks / stride < MIN_SCALED_CAPACITY)
        stride = (stride + 2) / 3;
    for (size_t i = 0; i < simulator->pairs.count; i++)
        if (simulator->pairs.items[i]->stride == stride)
            return simulator->pairs.items[i];
    struct miniature_pair *pair = allocate(1, sizeof *pair);
    pair->stride = stride;
    return ARRAY_PUSH(simulator->pairs, pair);
}

static void draw_miniature(void *context, size_t index)
{
    struct simulator *simulator = context;
    struct miniature_pair *pair = simulator->pairs.items[index / MINIATURE_DRAWS];
    uint32_t draw = index % MINIATURE_DRAWS;
    if (!pair->drawn)
        miniature_draw(&pair->draws[draw], &simulator->source, pair->stride, draw);
}

static void prepare_inputs(struct simulator *simulator)
{
    if (!simulator->miniature_length) {
        for (size_t i = 0; i < simulator->simulations.count; i++)
            if (simulator->simulations.items[i].policy->clairvoyant &&
                !word_store_count(&simulator->next_uses))
                references_find_next_uses(simulator->whole, &simulator->next_uses);
        return;
    }
    if (!simulator->source.whole)
        simulator->source = miniature_source_create(simulator->whole, simulator->statistics,
                                                    simulator->miniature_length);
    run_in_parallel(draw_miniature, simulator, simulator->pairs.count * MINIATURE_DRAWS,
                    simulator->miniature_length, simulator->miniature_length);
    for (size_t i = 0; i < simulator->pairs.count; i++)
        simulator->pairs.items[i]->drawn = true;
}

static void note_progress(struct simulator *simulator, size_t references)
{
    if (!simulator->progress.enabled)
        return;
    pthread_mutex_lock(&simulator->progress_lock);
    progress_update(&simulator->progress, simulator->done += references);
    pthread_mutex_unlock(&simulator->progress_lock);
}

static void simulate(struct simulator *simulator, struct simulation *simulation)
{
    const struct policy *policy = simulation->policy;
    void *cache = policy->create(
        (struct cache_shape){simulation->capacity, simulation->references->distinct,
                             reference_count(simulation->references), simulation->full_capacity});
    struct word_reader reader = policy->clairvoyant
                                    ? word_reader_of(simulation->next_uses, true)
                                    : word_reader_of(&simulation->references->words, false);
    size_t misses = 0;
    while (policy->clairvoyant ? word_reader_next(&reader)
                               : read_blocks_of_kind(&reader, ALL_REFERENCES)) {
        misses += policy->access(cache, reader.words, reader.count);
        note_progress(simulator, reader.count);
    }
    simulation->misses = (uint32_t)misses;
    policy->destroy(cache);
}

static void run_sweep(struct simulator *simulator, const struct sweep *sweep)
{
    const struct policy *policy = policies[sweep->policy];
    uint32_t capacities[MAX_SWEEP], misses[MAX_SWEEP];
    for (size_t i = 0; i < sweep->count; i++)
        capacities[i] = (uint32_t)sweep->rows[i]->blocks;
    void *caches = policy->sweep.create(simulator->whole->distinct, capacities, sweep->count);
    struct word_reader reader = word_reader_of(&simulator->whole->words, false);
    while (read_blocks_of_kind(&reader, ALL_REFERENCES)) {
        policy->sweep.access(caches, reader.words, reader.count);
        note_progress(simulator, reader.count);
    }
    policy->sweep.finish(caches, misses);
    for (size_t i = 0; i < sweep->count; i++)
        sweep->rows[i]->misses[sweep->policy] = misses[i];
}

static void run_job(void *context, size_t index)
{
    struct simulator *simulator = context;
    if (index < simulator->sweeps.count)
        run_sweep(simulator, &simulator->sweeps.items[index]);
    else
        simulate(simulator, &simulator->simulations.items[index - simulator->sweeps.count]);
}

static void plan_sweeps(struct simulator *simulator, struct cache_row *rows, size_t count,
                        size_t policy)
{
    struct sweep *sweep = NULL;
    for (struct cache_row *row = rows; row < rows + count; row++) {
        if (leaves_no_choice(simulator, row->blocks))
            continue;
        if (!sweep || sweep->count == MAX_SWEEP) {
            ARRAY_PUSH(simulator->sweeps, (struct sweep){.policy = policy});
            sweep = &simulator->sweeps.items[simulator->sweeps.count - 1];
        }
        sweep->rows[sweep->count++] = row;
    }
}

static void plan_row(struct simulator *simulator, const struct cache_row *row, unsigned set)
{
    struct miniature_pair *pair =
        simulator->miniature_length ? pair_for(simulator, row->blocks) : NULL;
    for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
        if (!has_policy(set, policy))
            continue;
        struct simulation simulation = {policies[policy],      (uint32_t)row->blocks,
                                        (uint32_t)row->blocks, simulator->whole,
                                        &simulator->next_uses, 0};
        if (!pair)
            ARRAY_PUSH(simulator->simulations, simulation);
        for (int draw = 0; pair && draw < MINIATURE_DRAWS; draw++) {
            simulation.capacity = ((uint32_t)row->blocks + pair->stride / 2) / pair->stride;
            simulation.references = &pair->draws[draw].references;
            simulation.next_uses = &pair->draws[draw].next_uses;
            ARRAY_PUSH(simulator->simulations, simulation);
        }
    }
}

/* First touches miss under any policy, and their number is known: only the rest is scaled up. */
static double scale_misses(const struct simulator *simulator, const struct miniature *miniature,
                           uint32_t misses)
{
    const struct block_statistics *whole = simulator->statistics;
    return fmin(whole->distinct + (misses - miniature->first_touches) * miniature->weight,
                whole->references);
}

/*
 * An estimate's error is the larger of two measurements: how far each sample is from their mean,
 * which shows chance, and how far that mean is from the truth for LRU, which shows bias too.
 */
static const struct simulation *estimate_row(struct simulator *simulator, struct cache_row *row,
                                             unsigned set, const struct simulation *next)
{
    const struct miniature *draws = pair_for(simulator, row->blocks)->draws;
    double lru_error = 0;
    row->estimated = set & ~(1U << POLICY_lru);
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
    /* OPT is best on the samples, and has to stay so beside the results that are exact. */
    for (size_t policy = 0; has_policy(set, POLICY_opt) && policy < POLICY_COUNT; policy++)
        row->misses[POLICY_opt] = MIN(row->misses[POLICY_opt], row->misses[policy]);
    return next;
}

static void collect(struct simulator *simulator, struct cache_row *rows, size_t count, unsigned set)
{
    const struct simulation *next = simulator->simulations.items;
    for (struct cache_row *row = rows; row < rows + count; row++) {
        if (leaves_no_choice(simulator, row->blocks))
            continue;
        if (simulator->miniature_length)
            next = estimate_row(simulator, row, set, next);
        for (size_t policy = 0; !simulator->miniature_length && policy < POLICY_COUNT; policy++)
            if (has_policy(set, policy))
                row->misses[policy] = next++->misses;
    }
}

static void run_jobs(struct simulator *simulator)
{
    size_t jobs = simulator->sweeps.count + simulator->simulations.count;
    uint64_t total = simulator->sweeps.count * simulator->statistics->references, blocks = 0;
    for (size_t i = 0; i < simulator->simulations.count; i++) {
        const struct references *input = simulator->simulations.items[i].references;
        total += reference_count(input);
        blocks = MAX(input->distinct, blocks);
    }
    simulator->done = 0;
    simulator->progress = progress_start("simulating caches", total);
    run_in_parallel(run_job, simulator, jobs, jobs ? total / jobs : 0, blocks);
    progress_finish(&simulator->progress);
}

void simulator_run(struct simulator *simulator, struct cache_row *rows, size_t count, unsigned set)
{
    simulator->simulations.count = simulator->sweeps.count = 0;
    unsigned one_by_one = 0;
    for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
        if (has_policy(set, policy) && policies[policy]->sweep.create)
            plan_sweeps(simulator, rows, count, policy);
        else if (has_policy(set, policy) && policy != POLICY_lru)
            one_by_one |= 1U << policy;
    }
    if (one_by_one && simulator->miniature_length)
        one_by_one |= 1U << POLICY_lru;
    for (struct cache_row *row = rows; row < rows + count; row++) {
        uint32_t misses = lru_misses(simulator->statistics, row->blocks);
        for (size_t policy = 0; policy < POLICY_COUNT; policy++)
            row->misses[policy] = misses;
        if (one_by_one && !leaves_no_choice(simulator, row->blocks))
            plan_row(simulator, row, one_by_one);
    }
    if (simulator->simulations.count)
        prepare_inputs(simulator);
    run_jobs(simulator);
    if (one_by_one)
        collect(simulator, rows, count, one_by_one);
}
