/* The machine's processes, and which descend from which. */
#pragma once

#include "tracer/proc/procfs.h"

/* The caller frees the items. */
struct number_list proc_list_processes(void);

/* 0 if the process is gone, or has nothing left that runs. */
pid_t proc_living_parent(pid_t pid);

/*
 * Appends the living children of the listed processes that are not listed themselves, and returns
 * how many those are. Repeated until it gives 0, it lists each parent before its descendants.
 * The caller is left out, and so is `spared`.
 */
size_t proc_add_children(struct number_list *processes, pid_t spared);
