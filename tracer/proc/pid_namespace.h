/* Process ids of a task in another pid namespace. */
#pragma once

#include <sys/types.h>

/* Our id for the task, group or session that `viewer` knows as `id`; 0 if there is none. */
pid_t proc_translate_id(pid_t viewer, pid_t id);
