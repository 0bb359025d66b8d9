#include "analysis/blocks/figures.h"

#include <math.h>

#include "stctrace/units.h"

enum { MAX_BARS = 400, CURVE_STEPS = 200, RANKS_PER_BIN_DIVISOR = 12 };

static const char *const kind_names[REFERENCE_KINDS] = {"all", "reads", "writes"};

struct series *figure_add_series(struct figure *figure, const char *name, enum series_style style,
                                 int colour)
{
    ARRAY_PUSH(figure->series, (struct series){.style = style, .colour = colour});
    struct series *series = &figure->series.items[figure->series.count - 1];
    snprintf(series->name, sizeof series->name, "%s", name);
    return series;
}

static void add_point(struct series *series, double x, double y)
{
    ARRAY_PUSH(series->points, (struct point){x, y});
}

static void put_in_panel(struct series *series, int kind)
{
    series->panel = kind + 1;
    snprintf(series->panel_name, sizeof series->panel_name, "%s", kind_names[kind]);
    snprintf(series->caption, sizeof series->caption, "%s", kind_names[kind]);
}

/* NULL if it is empty, or if it is "all" and would only repeat the reads or the writes. */
static const struct block_statistics *shown(const struct block_results *results, int kind)
{
    bool both = results->answers.read_references && results->answers.write_references;
    const struct block_statistics *statistics = results->statistics[kind];
    return statistics->references && (kind != ALL_REFERENCES || both) ? statistics : NULL;
}

/* Low ranks stand alone, and higher ones go in bins that are even on a logarithmic axis. */
static uint32_t next_rank(uint32_t rank)
{
    return rank + 1 + rank / RANKS_PER_BIN_DIVISOR;
}

static void build_map(struct figure *figure, const struct block_results *results, bool timed)
{
    const struct access_map *map = timed ? &results->by_time : &results->by_position;
    *figure = (struct figure){
        .name = timed ? "fileio.strace_realtime" : "fileio.strace_logicaltime",
        .title = timed ? "Access map by time" : "Access map by reference",
        .x = {timed ? "Time" : "Reference number", timed ? UNIT_SECONDS : UNIT_COUNT, false},
        .y = {.label = "Block, by first touch"},
        .map = map->columns ? map : NULL,
    };
    if (!map->columns && results->answers.references)
        snprintf(figure->note, sizeof figure->note, "The trace has no times.");
}

/* A bar is a mean, so that its area is the references, and blocks with none pull it down. */
static void build_counts(struct figure *figure, const struct block_results *results)
{
    *figure = (struct figure){.name = "blkdf1",
                              .title = "References to each block",
                              .x = {.label = "Block, by first touch"},
                              .y = {.label = "References"},
                              .stacked = true};
    uint32_t blocks = (uint32_t)results->answers.distinct, width = blocks / MAX_BARS + 1;
    if (width > 1)
        snprintf(figure->note, sizeof figure->note, "Each bar is the mean of %s blocks.",
                 human_count(width).text);
    for (int kind = 0; kind < REFERENCE_KINDS; kind++) {
        const struct block_statistics *statistics = shown(results, kind);
        if (!statistics)
            continue;
        struct series *series = figure_add_series(figure, kind_names[kind], STYLE_BARS, kind);
        put_in_panel(series, kind);
        snprintf(series->caption, sizeof series->caption, "%s: %s of %s blocks, at most %s to one",
                 kind_names[kind], human_count(statistics->distinct).text, human_count(blocks).text,
                 human_count(statistics->tiers.items[0].count).text);
        for (uint32_t first = 0; first < blocks; first += width) {
            uint32_t end = MIN(first + width, blocks);
            double sum = 0;
            for (uint32_t block = first; block < end; block++)
                sum += statistics->counts[block];
            add_point(series, first, sum / (end - first));
        }
    }
}

static void add_fit(struct figure *figure, const struct block_statistics *statistics, int kind)
{
    const struct zipf_fit *fit = &statistics->zipf;
    char name[64];
    snprintf(name, sizeof name, "Zipf %.2f (R\u00b2 %.2f)", fit->exponent, fit->quality);
    struct series *series = figure_add_series(figure, name, STYLE_DASHES, kind);
    add_point(series, 1, fit->scale);
    add_point(series, statistics->distinct, fit->scale / pow(statistics->distinct, fit->exponent));
}

static void build_popularity(struct figure *figure, const struct block_results *results)
{
    *figure = (struct figure){.name = "blkdf2",
                              .title = "Popularity",
                              .x = {"Rank of the block", UNIT_COUNT, true},
                              .y = {"References", UNIT_COUNT, true}};
    for (int kind = 0; kind < REFERENCE_KINDS; kind++) {
        const struct block_statistics *statistics = shown(results, kind);
        if (!statistics)
            continue;
        struct series *series = figure_add_series(figure, kind_names[kind], STYLE_POINTS, kind);
        uint32_t last = statistics->distinct;
        for (uint32_t rank = 1; rank < last; rank = next_rank(rank))
            add_point(series, rank, tier_of_rank(statistics, rank)->count);
        add_point(series, last, tier_of_rank(statistics, last)->count);
        if (statistics->zipf.quality > 0)
            add_fit(figure, statistics, kind);
    }
}

static void build_concentration(struct figure *figure, const struct block_results *results)
{
    *figure = (struct figure){.name = "blkdf2_cdf",
                              .title = "Concentration",
                              .x = {"Busiest share of the blocks", UNIT_PERCENT, false},
                              .y = {"Share of the references", UNIT_PERCENT, false}};
    for (int kind = 0; kind < REFERENCE_KINDS; kind++) {
        const struct block_statistics *statistics = shown(results, kind);
        if (!statistics)
            continue;
        struct series *series = figure_add_series(figure, kind_names[kind], STYLE_LINE, kind);
        for (int tenths = 0; tenths <= 1000; tenths += tenths < 20 ? 1 : 10)
            add_point(series, tenths / 10.0, 100 * share_of_top(statistics, tenths / 1000.0));
    }
}

/* The smallest cache in which LRU gets this share of the possible hits. */
static uint32_t size_for(const struct block_statistics *all, double share)
{
    uint32_t size = 1;
    for (double hits = all->recency[0]; hits < share * (all->references - all->distinct); size++)
        hits += all->recency[size];
    return size;
}

static void add_lru_curve(struct series *series, const struct block_statistics *all,
                          uint32_t smallest, double block_size)
{
    uint32_t hits = 0, next = smallest, widest = all->distinct / CURVE_STEPS + 1;
    for (uint32_t size = 1; size <= all->distinct; size++) {
        hits += all->recency[size - 1];
        if (size < next && size < all->distinct)
            continue;
        add_point(series, size * block_size, 100.0 * hits / all->references);
        next = next_rank(size) < size + widest ? next_rank(size) : size + widest;
    }
}

static void build_hit_ratios(struct figure *figure, const struct block_results *results)
{
    *figure = (struct figure){.name = "blkdf3",
                              .title = "Hit ratio against cache size",
                              .x = {"Cache size", UNIT_BYTES, false},
                              .y = {"Hit ratio", UNIT_PERCENT, false}};
    const struct block_statistics *all = results->statistics[ALL_REFERENCES];
    if (results->answers.estimated)
        snprintf(figure->note, sizeof figure->note,
                 "All but lru and mru are estimates, with a measured error of up to %.2f points.",
                 100 * results->answers.error);
    if (!all->references)
        return;
    /* A curve that does most of its rising early needs a logarithmic axis to show its knee. */
    double block_size = (double)results->answers.block_size;
    figure->x.logarithmic = all->distinct >= 100 && size_for(all, 0.6) < all->distinct / 4;
    uint32_t smallest = (uint32_t)MIN(size_for(all, 0.1), results->cache.rows.items[0].blocks);
    if (results->answers.verdict == CACHE_SIZED) {
        figure->marker = (double)results->answers.lru_cache_blocks * block_size;
        snprintf(figure->marker_label, sizeof figure->marker_label, "lru: %d%% of hits at %s",
                 ENOUGH_PERCENT, human_bytes((uint64_t)figure->marker).text);
    }
    for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
        if (!has_policy(results->options->policies, policy))
            continue;
        struct series *series = figure_add_series(figure, policies[policy]->name, STYLE_MARKED_LINE,
                                                  COLOUR_POLICIES + (int)policy);
        if (policy == POLICY_lru) {
            series->style = STYLE_LINE;
            add_lru_curve(series, all, smallest, block_size);
            continue;
        }
        for (size_t i = 0; i < results->cache.rows.count; i++) {
            const struct cache_row *row = &results->cache.rows.items[i];
            if (row->listed)
                add_point(series, (double)row->blocks * block_size,
                          100 - 100.0 * row->misses[policy] / all->references);
        }
    }
}

static void add_estimator(struct figure *figure, const struct block_statistics *statistics,
                          int kind, bool recency)
{
    const uint32_t *ranks = recency ? statistics->recency : statistics->frequency;
    struct series *series = figure_add_series(figure, recency ? "recency" : "frequency",
                                              STYLE_POINTS, recency ? COLOUR_FIRST : COLOUR_SECOND);
    put_in_panel(series, kind);
    for (uint32_t first = 1, rank = 1; first <= statistics->distinct; first = rank) {
        double references = 0;
        for (; rank < next_rank(first) && rank <= statistics->distinct; rank++)
            references += ranks[rank - 1];
        if (references > 0)
            add_point(series, first + (rank - first - 1) / 2.0, references / (rank - first));
    }
}

static void build_estimators(struct figure *figure, const struct block_results *results)
{
    *figure = (struct figure){.name = "blkdf4",
                              .title = "Recency and frequency estimators",
                              .x = {"Rank at the time of the reference", UNIT_COUNT, true},
                              .y = {"References at each rank", UNIT_COUNT, true}};
    for (int kind = 0; kind < REFERENCE_KINDS; kind++) {
        const struct block_statistics *statistics = shown(results, kind);
        if (statistics && statistics->references > statistics->distinct) {
            add_estimator(figure, statistics, kind, true);
            add_estimator(figure, statistics, kind, false);
        }
    }
    if (results->answers.references)
        snprintf(figure->note, sizeof figure->note, "%s",
                 figure->series.count ? "Above the lowest ranks, a point is the mean of a range."
                                      : "No block is used twice.");
}

static void build_working_set(struct figure *figure, const struct block_results *results)
{
    const struct working_set *set = &results->working_set;
    *figure = (struct figure){.name = "working_set",
                              .title = "Working set",
                              .x = {set->timed ? "Time" : "Reference number",
                                    set->timed ? UNIT_SECONDS : UNIT_COUNT, false},
                              .y = {"Distinct blocks", UNIT_BYTES, false}};
    if (!set->windows)
        return;
    double width = set->span / set->windows, block = (double)results->answers.block_size;
    char name[64];
    uint64_t references = (uint64_t)round(width);
    if (set->timed)
        snprintf(name, sizeof name, "in each %s", human_time((uint64_t)(width * 1e9)).text);
    else
        snprintf(name, sizeof name, "in each %s reference%s", human_count(references).text,
                 plural(references));
    struct series *series = figure_add_series(figure, name, STYLE_LINE, COLOUR_FIRST);
    for (uint32_t i = 0; i < set->windows; i++)
        add_point(series, (i + 1) * width, set->in_window[i] * block);
    series = figure_add_series(figure, "so far", STYLE_DASHES, COLOUR_SECOND);
    for (uint32_t i = 0; i < set->windows; i++)
        add_point(series, (i + 1) * width, set->so_far[i] * block);
}

void figures_build(struct figure figures[FIGURE_COUNT], const struct block_results *results)
{
    build_map(figures++, results, true);
    build_map(figures++, results, false);
    build_counts(figures++, results);
    build_popularity(figures++, results);
    build_concentration(figures++, results);
    build_hit_ratios(figures++, results);
    build_estimators(figures++, results);
    build_working_set(figures, results);
}

void figure_free(struct figure *figure)
{
    for (size_t i = 0; i < figure->series.count; i++)
        free(figure->series.items[i].points.items);
    free(figure->series.items);
}

void figures_free(struct figure figures[FIGURE_COUNT])
{
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        figure_free(&figures[i]);
}
