/*
 * The timeline's items on their way to the file, kept within a size.
 *
 * Nobody knows how long a trace will be, so items wait in a scratch file. Whenever their JSON
 * would pass the limit, the resolution grows and they are all merged again: the start of a trace
 * ends up as detailed as its end. A lane is the items of one kind on one track, and a run is those
 * neighbours in a lane that together last no longer than the resolution.
 */
#pragma once

#include "analysis/timeline/item.h"
#include "stctrace/failure.h"
#include "stctrace/map.h"

struct spool {
    FILE *file;
    char *folder; /* Of the scratch file; NULL for $TMPDIR. */
    struct map lanes;
    struct buffer json, texts;
    uint64_t limit;
    uint64_t size;  /* Of the JSON of what is in the file. */
    uint64_t floor; /* About the least that merging could make of it. */
    uint64_t item_count;
    int64_t resolution; /* 0 until something had to be merged. */
    int64_t latest;
    uint64_t lost; /* Events for which no merging could make room. */
    struct failure failure;
};

bool spool_open(struct spool *spool, const char *folder, uint64_t limit, struct failure *failure);
void spool_close(struct spool *spool);

void spool_add(struct spool *spool, const struct timeline_item *item);
void spool_add_fixed(struct spool *spool, struct buffer *json); /* Empties the buffer. */

/* False once what cannot be merged has had its share: add no more tracks or fixed items. */
bool spool_has_room(const struct spool *spool);

/* Ends the adding. */
void spool_rewind(struct spool *spool);

/* Appends the next item's JSON. False at the end, or with the spool's failure set. */
bool spool_render_next(struct spool *spool, struct buffer *out);
