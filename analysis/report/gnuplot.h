/* --figures: each figure as a gnuplot script, its data, and the picture that they make. */
#pragma once

#include "analysis/blocks/figures.h"
#include "analysis/stats/results.h"

/* Without gnuplot it writes the scripts and data, says what to install, and succeeds. */
bool gnuplot_write_figures(const struct results *report, const struct block_results *results,
                           struct failure *failure);

void gnuplot_write_data(FILE *stream, const struct figure *figure,
                        const struct block_results *results);
void gnuplot_write_script(FILE *stream, const struct figure *figure,
                          const struct block_results *results);
