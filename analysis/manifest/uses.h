/* Marks in the tree of names what each event did with them. */
#pragma once

#include "analysis/manifest/name_tree.h"
#include "stctrace/effect.h"

/* All zeros is a run that has done nothing. */
struct uses {
    struct name_tree tree;
    struct map by_link; /* The node behind each of the model's links. */
    struct buffer path;
};

void uses_add(struct uses *uses, const struct event *event, const struct effect *effect);
void uses_free(struct uses *uses);
