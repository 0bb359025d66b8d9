/*
 * Gives the files of two runs labels that are equal where the files correspond. A name that both
 * runs have stands for itself. Of the rest, those that a program made up get a pattern, as "cc*.s".
 */
#pragma once

#include <stdbool.h>

#include "stctrace/arena.h"
#include "stctrace/map.h"

enum side { OLD, NEW, SIDES };

struct run_file {
    const char *path;
    enum side side;
    bool created, removed, directory;

    const char *label;
    bool matched; /* The other run has a file with this label. */

    /* While it is being labelled. */
    const char *rest;
    const char *key;
};

/* `ids` holds each run's process and thread ids as keys. */
void label_files(struct run_file *files, size_t count, const struct map ids[SIDES],
                 struct arena *arena);
