/*
 * CACHEUS (Rodriguez and others, 2021), as its authors' code runs it: two experts name victims from
 * one resident set, and each loses weight when a block that it evicted comes back. SR-LRU names the
 * oldest on probation; CR-LFU names the lowest count, the most recently used among equals.
 * The protected queue always leaves room for one on probation.
 */
#include <math.h>

#include "analysis/cache/count_lists.h"
#include "analysis/cache/queues.h"
#include "analysis/cache/twister.h"

enum { PROTECTED = 1, PROBATION, LRU_HISTORY, LFU_HISTORY };
enum { NEW = 1, DEMOTED = 2 };
enum { SEED = 123, PATIENCE = 10 };

static const double lowest_rate = 0.001;

/* The learning rate climbs the hit ratio, one step for each `capacity` references. */
struct learner {
    struct twister random;
    double rate, first_rate, previous_rate;
    long previous_hit_ratio; /* In thousandths. */
    int idle_periods, falling_periods;
};

struct cacheus {
    struct queues queues;
    struct count_lists counts;
    uint8_t *marks;
    struct learner *learner;
    uint32_t capacity, protected_limit;
    uint32_t demoted, new_in_history;
    uint32_t period_left, period_hits;
    float lru_weight, lfu_weight, penalty;
};

static struct cacheus create(struct cache_shape shape)
{
    struct learner *learner = allocate(1, sizeof *learner);
    twister_seed(&learner->random, SEED);
    learner->rate = sqrt(2 * M_LN2 / shape.capacity);
    learner->first_rate = fmax(learner->rate, lowest_rate);

    return (struct cacheus){
        .queues = queues_create(shape.blocks),
        .counts = count_lists_create(shape),
        .marks = allocate(shape.blocks, 1),
        .learner = learner,
        .capacity = shape.capacity,
        .protected_limit = shape.capacity - one_percent(shape, 50),
        .period_left = shape.capacity,
        .lru_weight = 0.5F,
        .lfu_weight = 0.5F,
        .penalty = expf((float)-learner->rate),
    };
}

static void destroy(struct cacheus *cache)
{
    queues_free(&cache->queues);
    count_lists_free(&cache->counts);
    free(cache->marks);
    free(cache->learner);
}

/* The wider type keeps the product exact, so that a near tie rounds as it does in decimal. */
static long thousandths(double value)
{
    return lrintl((long double)value * 1000);
}

static double shaken_rate(struct learner *learner)
{
    if (learner->rate >= 1)
        return 0.9;
    if (learner->rate <= lowest_rate)
        return 0.005;
    return learner->rate * (twister_word(&learner->random) & 1 ? 0.75 : 1.25);
}

static double rate_without_gradient(struct learner *learner, long hit_ratio, long gain)
{
    learner->falling_periods += gain < 0;
    learner->idle_periods += gain < 0 || (gain == 0 && hit_ratio == 0);
    if (learner->idle_periods >= PATIENCE) {
        learner->idle_periods = 0;
        return learner->first_rate;
    }
    if (gain >= 0)
        return learner->rate;
    if (learner->falling_periods < PATIENCE)
        return shaken_rate(learner);
    learner->falling_periods = 0;
    return learner->first_rate;
}

static __attribute__((noinline)) void revise_rate(struct learner *learner, double period_hit_ratio)
{
    long hit_ratio = thousandths(period_hit_ratio);
    long gain = hit_ratio - learner->previous_hit_ratio;
    long change = thousandths(learner->rate) - thousandths(learner->previous_rate);
    double rate;
    if (gain && change) {
        rate = learner->rate * (1 + (double)(gain > 0 ? change : -change) / 1000);
        learner->idle_periods = learner->falling_periods = 0;
    } else {
        rate = rate_without_gradient(learner, hit_ratio, gain);
    }
    learner->previous_hit_ratio = hit_ratio;
    learner->previous_rate = learner->rate;
    learner->rate = rate == learner->rate ? rate : fmin(fmax(rate, lowest_rate), 1);
}

static void penalise(struct cacheus *cache, uint8_t history)
{
    float lru = cache->lru_weight * (history == LRU_HISTORY ? cache->penalty : 1);
    float lfu = cache->lfu_weight * (history == LFU_HISTORY ? cache->penalty : 1);
    cache->lru_weight = lru / (lru + lfu);
    cache->lfu_weight = lfu / (lru + lfu);
    if (cache->lru_weight >= 0.99F || cache->lfu_weight >= 0.99F) {
        cache->lru_weight = lru > lfu ? 0.99F : 0.01F;
        cache->lfu_weight = lru > lfu ? 0.01F : 0.99F;
    }
}

/* Raises a queue's limit by the rounded ratio of two counts, and by at least one. */
static uint32_t raised_limit(const struct cacheus *cache, uint32_t limit, uint32_t over,
                             uint32_t under)
{
    under += !under;
    limit += over > under ? (2 * over + under) / (2 * under) : 1;
    return limit < cache->capacity ? limit : cache->capacity - 1;
}

static void demote(struct cacheus *cache)
{
    uint32_t block = queue_take_oldest(&cache->queues, PROTECTED);
    queue_add(&cache->queues, PROBATION, block);
    cache->marks[block] |= DEMOTED;
    cache->demoted++;
}

static void remember(struct cacheus *cache, uint8_t history, uint32_t block)
{
    if (cache->queues.length[history] == cache->capacity / 2) {
        uint32_t forgotten = queue_take_oldest(&cache->queues, history);
        cache->new_in_history -= history == LRU_HISTORY && cache->marks[forgotten] & NEW;
    }
    queue_add(&cache->queues, history, block);
    cache->new_in_history += history == LRU_HISTORY && cache->marks[block] & NEW;
}

static bool is_full(const struct cacheus *cache)
{
    return cache->queues.length[PROTECTED] + cache->queues.length[PROBATION] == cache->capacity;
}

static void evict(struct cacheus *cache)
{
    uint32_t by_lru = queue_oldest(&cache->queues, PROBATION);
    uint32_t by_lfu = count_lists_lowest(&cache->counts, NEWEST_FIRST);
    bool follow_lru = twister_fraction(&cache->learner->random) < cache->lru_weight;
    uint32_t victim = follow_lru ? by_lru : by_lfu;
    queue_remove(&cache->queues, cache->queues.queue_of[victim], victim);
    list_remove(cache->counts.links, victim);
    cache->demoted -= (cache->marks[victim] & DEMOTED) != 0;
    if (by_lru != by_lfu)
        remember(cache, follow_lru ? LRU_HISTORY : LFU_HISTORY, victim);
}

static void admit(struct cacheus *cache, uint32_t block, uint8_t queue, uint32_t count,
                  uint8_t marks)
{
    if (is_full(cache))
        evict(cache);
    queue_add(&cache->queues, queue, block);
    count_lists_add(&cache->counts, block, count);
    cache->marks[block] = marks;
}

static void trim_protected(struct cacheus *cache)
{
    while (cache->queues.length[PROTECTED] >= cache->protected_limit)
        demote(cache);
}

static void admit_unknown(struct cacheus *cache, uint32_t block)
{
    uint32_t on_probation = cache->queues.length[PROBATION];
    if (!on_probation && cache->queues.length[PROTECTED] < cache->protected_limit) {
        admit(cache, block, PROTECTED, 1, 0);
    } else if (!is_full(cache) && on_probation < cache->capacity - cache->protected_limit) {
        admit(cache, block, PROBATION, 1, 0);
    } else {
        admit(cache, block, PROBATION, 1, NEW);
        trim_protected(cache);
    }
}

static void admit_from_history(struct cacheus *cache, uint32_t block, uint8_t history)
{
    queue_remove(&cache->queues, history, block);
    if (history == LRU_HISTORY && cache->marks[block] & NEW) {
        uint32_t probation_limit = raised_limit(cache, cache->capacity - cache->protected_limit,
                                                cache->demoted, --cache->new_in_history);
        cache->protected_limit = cache->capacity - probation_limit;
    }
    penalise(cache, history);
    admit(cache, block, PROTECTED, cache->counts.counts[block], 0);
    trim_protected(cache);
}

static void protect(struct cacheus *cache, uint32_t block)
{
    if (cache->marks[block] & DEMOTED) {
        cache->protected_limit =
            raised_limit(cache, cache->protected_limit, cache->new_in_history, cache->demoted--);
        cache->marks[block] &= NEW;
    }
    queue_remove(&cache->queues, PROBATION, block);
    if (cache->queues.length[PROTECTED] >= cache->protected_limit)
        demote(cache);
    queue_add(&cache->queues, PROTECTED, block);
}

static bool hits(struct cacheus *cache, uint32_t block)
{
    if (--cache->period_left == 0) {
        revise_rate(cache->learner, (double)cache->period_hits / cache->capacity);
        cache->penalty = expf((float)-cache->learner->rate);
        cache->period_left = cache->capacity;
        cache->period_hits = 0;
    }
    uint8_t queue = cache->queues.queue_of[block];
    if (queue == PROTECTED) {
        queue_refresh(&cache->queues, PROTECTED, block);
    } else if (queue == PROBATION) {
        protect(cache, block);
    } else {
        if (queue)
            admit_from_history(cache, block, queue);
        else
            admit_unknown(cache, block);
        return false;
    }
    count_lists_hit(&cache->counts, block);
    cache->period_hits++;
    return true;
}

DEFINE_POLICY(cacheus, .name = "cacheus");
