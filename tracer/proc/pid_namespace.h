/* Process ids of a task in another pid namespace. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Our id for the task, group or session that `viewer` knows as `id`; 0 if there is none. */
pid_t proc_translate_id(pid_t viewer, pid_t id);

/* False if the ids under /proc are not those that we use. True if there is no /proc at all. */
bool proc_is_of_our_namespace(void);
