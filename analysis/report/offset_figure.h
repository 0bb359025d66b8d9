/* The plot of offset against time. The access map numbers blocks by first touch, and so hides it.
 */
#pragma once

#include "analysis/blocks/figures.h"
#include "analysis/stats/results.h"

/* A panel for each of the few files with most accesses. */
void offset_figure_build(struct figure *figure, const struct results *results);
