/* A task's memory. */
#pragma once

#include "tracer/tracee/tracee.h"

/* For a task that is about to stop being dumpable: a descriptor from before stays usable. */
void memory_keep_open(struct tracee *task);
void memory_close(struct space *space);

/* Returns how many bytes from the start could be read. */
size_t memory_read(struct tracee *task, uint64_t address, void *out, size_t size);

/* Works on private pages that the task itself cannot write, too. */
bool memory_write(struct tracee *task, uint64_t address, const void *bytes, size_t size);

/* Quicker, for pages that it can. */
bool memory_write_data(struct tracee *task, uint64_t address, const void *bytes, size_t size);
