/* The block statistics as curves of a few hundred points, for the page and for gnuplot alike. */
#pragma once

#include "analysis/blocks/block_results.h"

enum axis_unit { UNIT_COUNT, UNIT_PERCENT, UNIT_SECONDS, UNIT_BYTES };

struct axis {
    const char *label;
    enum axis_unit unit;
    bool logarithmic;
};

enum series_style {
    STYLE_LINE,
    STYLE_DASHES,
    STYLE_MARKED_LINE,
    STYLE_POINTS,
    STYLE_DOTS,
    STYLE_BARS
};

/* The first three are the reference kinds; a policy's is COLOUR_POLICIES + its number. */
enum { COLOUR_FIRST = REFERENCE_KINDS, COLOUR_SECOND, COLOUR_POLICIES };

struct point {
    double x, y;
};

struct series {
    char name[64];
    enum series_style style;
    int colour;
    int panel; /* From 1, or 0 if the figure is one piece. Those of one are adjacent. */
    char panel_name[16], caption[160]; /* The caption may hold somebody else's text. */
    ARRAY(struct point) points;
};

struct figure {
    const char *name; /* The Python pipeline's, where it has the figure. */
    const char *title;
    char note[200];
    struct axis x, y;
    ARRAY(struct series) series;
    const struct access_map *map; /* In place of series. */
    bool stacked;                 /* The panels are rows, each with a y axis of its own. */
    double marker;                /* An x to point out, or 0. */
    char marker_label[64];
};

struct series *figure_add_series(struct figure *figure, const char *name, enum series_style style,
                                 int colour);
void figure_free(struct figure *figure);

enum { FIGURE_COUNT = 8 };

/* A figure has neither series nor map if the trace gives it nothing to show. */
void figures_build(struct figure figures[FIGURE_COUNT], const struct block_results *results);
void figures_free(struct figure figures[FIGURE_COUNT]);
