/* The page's figures and cache table. Their sizes are fixed: two full maps come to 1.7 MB. */
#include "analysis/blocks/figures.h"
#include "analysis/report/html.h"

enum { MAP_NAMES_BUDGET = 150000 };

static void add_axis(struct buffer *page, const char *key, const struct axis *axis)
{
    static const char *const units[] = {[UNIT_COUNT] = "count",
                                        [UNIT_PERCENT] = "percent",
                                        [UNIT_SECONDS] = "seconds",
                                        [UNIT_BYTES] = "bytes"};
    page_open(page, key, '{');
    page_text(page, "label", axis->label);
    page_text(page, "unit", units[axis->unit]);
    page_integer(page, "logarithmic", axis->logarithmic);
    buffer_add_byte(page, '}');
}

static void add_series(struct buffer *page, const struct series *series)
{
    static const char *const styles[] = {
        [STYLE_LINE] = "line",     [STYLE_DASHES] = "dashes", [STYLE_MARKED_LINE] = "marked_line",
        [STYLE_POINTS] = "points", [STYLE_DOTS] = "dots",     [STYLE_BARS] = "bars"};
    page_open(page, NULL, '{');
    page_text(page, "name", series->name);
    page_text(page, "style", styles[series->style]);
    page_text(page, "panel", series->panel_name);
    page_text(page, "caption", strcmp(series->caption, series->panel_name) ? series->caption : "");
    page_integer(page, "colour", (uint64_t)series->colour);
    page_open(page, "points", '[');
    for (size_t i = 0; i < series->points.count; i++) {
        page_open(page, NULL, '[');
        page_real(page, NULL, series->points.items[i].x);
        page_real(page, NULL, series->points.items[i].y);
        buffer_add_byte(page, ']');
    }
    buffer_add_byte(page, ']');
    buffer_add_byte(page, '}');
}

/* `files` gains the ids that the cells name. */
static void add_map(struct buffer *page, const struct access_map *map, struct map *files)
{
    page_open(page, "map", '{');
    page_integer(page, "columns", map->columns);
    page_integer(page, "rows", map->rows);
    page_real(page, "span", map->span);
    page_open(page, "cells", '[');
    for (uint32_t i = 0, previous = 0; i < map->columns * map->rows; i++) {
        struct map_cell *cell = &map->cells[i];
        if (!cell->references[0] && !cell->references[1])
            continue;
        page_integer(page, NULL, i - previous);
        page_integer(page, NULL, cell->references[0]);
        page_integer(page, NULL, cell->references[1]);
        for (int write = 0; write < 2; write++) {
            uint32_t file = cell->files[write];
            if (!cell->references[write])
                continue;
            /* A write's 0 stands for the read's file, where there is one. */
            page_integer(page, NULL,
                         file == NO_FILE || (write && file == cell->files[0]) ? 0 : file);
            if (file != NO_FILE)
                map_put(files, file, cell);
        }
        previous = i;
    }
    buffer_add_byte(page, ']');
    buffer_add_byte(page, '}');
}

static void add_figure(struct buffer *page, const struct figure *figure, struct map *files)
{
    page_open(page, NULL, '{');
    page_text(page, "name", figure->name);
    page_text(page, "title", figure->title);
    page_text(page, "note", figure->note);
    add_axis(page, "x", &figure->x);
    add_axis(page, "y", &figure->y);
    if (figure->marker > 0) {
        page_open(page, "marker", '{');
        page_real(page, "x", figure->marker);
        page_text(page, "label", figure->marker_label);
        buffer_add_byte(page, '}');
    }
    if (figure->map)
        add_map(page, figure->map, files);
    page_open(page, "series", '[');
    for (size_t i = 0; i < figure->series.count; i++)
        add_series(page, &figure->series.items[i]);
    buffer_add_byte(page, ']');
    buffer_add_byte(page, '}');
}

static void add_map_names(struct buffer *page, const struct model *model, const struct map *files)
{
    struct buffer path = {0};
    size_t limit = page->size + MAP_NAMES_BUDGET;
    page_open(page, "map_files", '{');
    MAP_FOR_EACH (entry, files) {
        if (page->size > limit)
            break;
        char id[24];
        snprintf(id, sizeof id, "%u", (uint32_t)entry->key);
        page_text(page, id, path_text(model_file(model, entry->key)->name->path, &path));
    }
    buffer_add_byte(page, '}');
    buffer_free(&path);
}

static void add_answers(struct buffer *page, const struct block_answers *answers)
{
    page_open(page, "blocks", '{');
    page_integer(page, "block_size", answers->block_size);
    page_integer(page, "references", answers->references);
    page_integer(page, "read_references", answers->read_references);
    page_integer(page, "write_references", answers->write_references);
    page_integer(page, "distinct", answers->distinct);
    page_integer(page, "cache_blocks", answers->cache_blocks);
    page_integer(page, "lru_cache_blocks", answers->lru_cache_blocks);
    page_integer(page, "peak_working_set", answers->peak_working_set);
    page_real(page, "hit_ratio", answers->hit_ratio);
    page_real(page, "best_hit_ratio", answers->best_hit_ratio);
    page_real(page, "top_tenth_share", answers->top_tenth_share);
    page_text(page, "verdict", cache_verdict_name(answers->verdict));
    page_text(page, "policy", answers->policy ? answers->policy : "");
    page_text(page, "sentence", answers->sentence);
    page_text(page, "caveat", answers->caveat);
    page_text(page, "estimate_note", answers->estimate_note);
    buffer_add_byte(page, '}');
}

static void add_cache(struct buffer *page, const struct block_results *blocks)
{
    page_open(page, "cache", '[');
    for (size_t i = 0; i < blocks->cache.rows.count; i++) {
        const struct cache_row *row = &blocks->cache.rows.items[i];
        if (!row->listed)
            continue;
        double error = 0;
        page_open(page, NULL, '{');
        page_integer(page, "blocks", row->blocks);
        page_open(page, "hit_ratios", '{');
        for (size_t policy = 0; policy < POLICY_COUNT; policy++) {
            if (has_policy(blocks->options->policies, policy))
                page_real(page, policies[policy]->name,
                          1 - row->misses[policy] / (double)blocks->answers.references);
            error = MAX(row->errors[policy], error);
        }
        buffer_add_byte(page, '}');
        page_real(page, "error", error);
        buffer_add_byte(page, '}');
    }
    buffer_add_byte(page, ']');
}

void page_add_blocks(struct buffer *page, const struct results *results,
                     const struct block_results *blocks)
{
    struct figure figures[FIGURE_COUNT];
    struct map files = {0};
    add_answers(page, &blocks->answers);
    add_cache(page, blocks);
    figures_build(figures, blocks);
    page_open(page, "figures", '[');
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        add_figure(page, &figures[i], &files);
    buffer_add_byte(page, ']');
    add_map_names(page, results->tally->model, &files);
    figures_free(figures);
    map_free(&files);
}
