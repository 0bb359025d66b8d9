/* The references laid out against time, or against their own number, in equal columns. */
#pragma once

#include "analysis/blocks/block_study.h"

enum { MAP_COLUMNS = 280, MAP_ROWS = 140, WORKING_SET_WINDOWS = 100 };

struct map_cell {
    uint32_t references[2];       /* Reads, then writes. */
    uint32_t blocks[2], files[2]; /* Of the last of each. */
};

struct access_map {
    uint32_t columns, rows; /* Block B is in row B * rows / distinct blocks. */
    double span;            /* Of all the columns, in seconds or in references. */
    struct map_cell *cells; /* Column by column. */
};

struct working_set {
    bool timed;
    uint32_t windows, peak;
    double span;
    uint32_t in_window[WORKING_SET_WINDOWS], so_far[WORKING_SET_WINDOWS]; /* Distinct blocks. */
};

void access_map_draw(struct access_map *map, struct block_study *study, bool timed);
void working_set_measure(struct working_set *set, struct block_study *study, bool timed);
