/* What is behind a figure of the summary: the files, calls or programs that add most to it. */
#pragma once

#include "analysis/compare/comparison.h"

/* Appends a sentence, or nothing if no table breaks the key down. Of a change, if there are two
 * runs. */
void word_causes(struct buffer *out, const struct comparison *comparison, const char *key,
                 bool rising);

enum measure_unit unit_of_key(const char *key);
