/* A task's memory. */
#pragma once

#include "tracer/tracee/tracee.h"

/* A descriptor that is opened while the task is dumpable stays usable once it is not. */
bool memory_open(struct tracee *task);

/* Returns how many bytes from the start could be read. */
size_t memory_read(struct tracee *task, uint64_t address, void *out, size_t size);

/* Works on private pages that the task itself cannot write, too. */
bool memory_write(struct tracee *task, uint64_t address, const void *bytes, size_t size);
