/* The block statistics as curves of a few hundred points, for the page and for gnuplot alike. */
#pragma once

#include "analysis/blocks/block_results.h"

enum axis_unit { UNIT_COUNT, UNIT_PERCENT, UNIT_SECONDS, UNIT_BYTES };

struct axis {
    const char *label;
    enum axis_unit unit;
    bool logarithmic;
};

enum series_style { STYLE_LINE, STYLE_DASHES, STYLE_MARKED_LINE, STYLE_POINTS, STYLE_BARS };

/* The first three are the reference kinds; a policy's is COLOUR_POLICIES + its number. */
enum { COLOUR_FIRST = REFERENCE_KINDS, COLOUR_SECOND, COLOUR_POLICIES };

struct point {
    double x, y;
};

struct series {
    char name[64];
    enum series_style style;
    int colour;
    const char *panel; /* Series of one panel are adjacent. NULL if the figure is one piece. */
    ARRAY(struct point) points;
};

struct figure {
    const char *name; /* The Python pipeline's, where it has the figure. */
    const char *title;
    char note[200];
    struct axis x, y;
    ARRAY(struct series) series;
    const struct access_map *map; /* In place of series. */
};

enum { FIGURE_COUNT = 8 };

/* A figure has neither series nor map if the trace gives it nothing to show. */
void figures_build(struct figure figures[FIGURE_COUNT], const struct block_results *results);
void figures_free(struct figure figures[FIGURE_COUNT]);
