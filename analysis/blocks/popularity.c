/* Blocks by count. N references allow at most sqrt(2N) different counts, so tiers are few. */
#include <math.h>

#include "analysis/blocks/block_statistics.h"
#include "stctrace/map.h"

enum { MIN_RANKS_TO_FIT = 5, FIT_POINTS = 100 };

static int by_falling_count(const void *left, const void *right)
{
    return descending(((const struct tier *)left)->count, ((const struct tier *)right)->count);
}

static void find_tiers(struct block_statistics *statistics, uint32_t blocks)
{
    struct map indices = {0}; /* From a count to its tier. */
    for (uint32_t block = 0; block < blocks; block++) {
        uint32_t count = statistics->counts[block];
        if (!count)
            continue;
        size_t index = map_index(&indices, count);
        if (index == statistics->tiers.count)
            ARRAY_PUSH(statistics->tiers, (struct tier){.count = count});
        statistics->tiers.items[index].blocks++;
    }
    map_free(&indices);
    ARRAY_SORT(statistics->tiers, by_falling_count);
    for (size_t i = 0; i < statistics->tiers.count; i++) {
        statistics->tiers.items[i].above = statistics->distinct;
        statistics->distinct += statistics->tiers.items[i].blocks;
    }
}

/* Least squares on a log-log scale. The ranks are evenly spaced on it, or the tail would decide. */
static struct zipf_fit fit_zipf(const struct block_statistics *statistics)
{
    double sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, sum_yy = 0;
    for (int i = 0; i < FIT_POINTS; i++) {
        uint32_t rank = (uint32_t)lround(pow(statistics->distinct, i / (FIT_POINTS - 1.0)));
        double x = log(rank), y = log(tier_of_rank(statistics, rank)->count);
        sum_x += x;
        sum_y += y;
        sum_xx += x * x;
        sum_xy += x * y;
        sum_yy += y * y;
    }
    double spread_x = sum_xx - sum_x * sum_x / FIT_POINTS;
    double spread_y = sum_yy - sum_y * sum_y / FIT_POINTS;
    double covariance = sum_xy - sum_x * sum_y / FIT_POINTS, slope = covariance / spread_x;
    if (slope >= 0 || spread_y <= 0)
        return (struct zipf_fit){0};
    return (struct zipf_fit){exp((sum_y - slope * sum_x) / FIT_POINTS), -slope,
                             fmin(slope * covariance / spread_y, 1)};
}

void measure_popularity(struct block_statistics *statistics, uint32_t blocks)
{
    find_tiers(statistics, blocks);
    if (statistics->distinct >= MIN_RANKS_TO_FIT && statistics->tiers.count > 1)
        statistics->zipf = fit_zipf(statistics);
}

const struct tier *tier_of_count(const struct block_statistics *statistics, uint32_t count)
{
    /* Most blocks have low counts, and the last tiers tend to be 3, 2, 1. */
    size_t tiers = statistics->tiers.count;
    if (count <= tiers && statistics->tiers.items[tiers - count].count == count)
        return &statistics->tiers.items[tiers - count];
    return bsearch(&(struct tier){.count = count}, statistics->tiers.items, tiers,
                   sizeof(struct tier), by_falling_count);
}

const struct tier *tier_of_rank(const struct block_statistics *statistics, uint32_t rank)
{
    size_t after;
    BINARY_SEARCH(after, statistics->tiers.count, statistics->tiers.items[after].above < rank);
    return &statistics->tiers.items[after - 1];
}

uint32_t *blocks_by_popularity(const struct block_statistics *statistics)
{
    uint32_t *order = allocate(statistics->distinct, sizeof *order);
    uint32_t *placed = allocate(statistics->tiers.count, sizeof *placed);
    for (uint32_t block = 0, left = statistics->distinct; left; block++) {
        if (!statistics->counts[block])
            continue;
        const struct tier *tier = tier_of_count(statistics, statistics->counts[block]);
        order[tier->above + placed[tier - statistics->tiers.items]++] = block;
        left--;
    }
    free(placed);
    return order;
}

double share_of_top(const struct block_statistics *statistics, double share)
{
    double blocks = share * statistics->distinct, references = 0;
    for (size_t i = 0; i < statistics->tiers.count; i++) {
        const struct tier *tier = &statistics->tiers.items[i];
        if (tier->above >= blocks)
            break;
        references += fmin(blocks - tier->above, tier->blocks) * tier->count;
    }
    return references / statistics->references;
}

void block_statistics_destroy(struct block_statistics *statistics)
{
    free(statistics->counts);
    free(statistics->tiers.items);
    free(statistics->recency);
    free(statistics->frequency);
    free(statistics->recency_order);
    free(statistics);
}
