/*
 * The one registry of what the tracer has changed in an address space's code. Patches and
 * breakpoints both go through it, so neither has to know of the other.
 */
#pragma once

#include "tracer/tracee/tracee.h"

/* The change that starts at the address, or NULL. Valid until the next is made or undone. */
const struct code_change *code_change_at(const struct space *space, uint64_t address);

/* Whether any change depends on a byte from `start` up to `end`. */
bool code_is_changed(const struct space *space, uint64_t start, uint64_t end);

/* Reads code as it would be with no changes. Returns how many bytes could be read. */
size_t code_read_original(struct tracee *task, uint64_t address, uint8_t *bytes, size_t size);

/* Unless the change is of one byte, no other task of the space may be running. */
bool code_apply(struct tracee *task, const struct code_change *change);

/* Takes note of a change that is there already, or forgets one that is not. */
void code_record(struct space *space, const struct code_change *change);
void code_forget(struct space *space, uint64_t address);

enum code_kinds { CODE_PATCHES = 1 << 0, CODE_BREAKPOINTS = 1 << 1 };

/* Undoes the changes that depend on a range. What the program has written over them stays. */
void code_restore(struct tracees *tracees, struct tracee *task, uint64_t start, uint64_t end,
                  unsigned kinds);

void code_inherit(struct space *child, const struct space *parent);
