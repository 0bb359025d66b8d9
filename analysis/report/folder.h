/* The report's folder. It loses only the files that stctrace itself writes. */
#pragma once

#include "analysis/stats/results.h"

/* Makes it, with its parents, and checks that it takes files. `*made` counts those that are new. */
bool folder_prepare(const char *folder, unsigned *made, struct failure *failure);

/* Removes what folder_prepare() made, if it is still empty. */
void folder_abandon(const char *folder, unsigned made);

struct leftover {
    char *path;
    uint64_t inode;
};

/* An earlier run's files, by name and inode. Those that are not replaced have to go. */
struct leftovers {
    ARRAY(struct leftover) files;
};

struct leftovers leftovers_find(const char *folder);

/* Unless none has been replaced: the earlier report is then whole, and stays. Frees the list. */
void leftovers_remove(struct leftovers *leftovers);

/* All but the per-event tables. */
bool folder_write(const char *folder, const struct results *results,
                  const struct block_results *blocks, struct failure *failure);
