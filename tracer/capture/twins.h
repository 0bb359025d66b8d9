/* Finding another descriptor of the same open file, which shares its position. */
#pragma once

#include "tracer/capture/descriptors.h"

/* Fills in the twin of an EVENT_DESCRIPTOR, if it has one. `entry` is what its own will be. */
void find_twin(struct capture *capture, struct tracee *task, uint64_t entry, struct event *event);

void twins_free(struct known_descriptors *table);
