/*
 * Which descriptors the sinks have been told about. Any other is described from /proc before its
 * first use, so that the model never has to look there itself.
 */
#pragma once

#include "tracer/live/tracer.h"

struct descriptor_table {
    int users;
    ARRAY(uint64_t) entries; /* By descriptor; 0 if it is not known. */
    bool spans_spaces;       /* Tasks of several address spaces have shared it. */
    uint64_t last_search;

    /* The fast path's own copy of which are known, a byte each, or NULL. */
    volatile uint8_t *gate;
    int replacements;     /* Calls to dup2 under way. Meanwhile no gate is opened. */
    bool gate_files_only; /* Pipes, sockets and devices have to stop. */
};

struct descriptor_table *descriptors_create(void);
struct descriptor_table *descriptors_share(struct descriptor_table *table);
struct descriptor_table *descriptors_copy(const struct descriptor_table *table);
void descriptors_release(struct descriptor_table *table);

/* The task is leaving the address space that holds the gate. */
void descriptors_drop_gate(struct task *task);

void descriptors_unshare(struct tracer *tracer, struct task *task);
void descriptors_after_exec(struct tracer *tracer, struct task *task);

/* Sends an EVENT_DESCRIPTOR unless the descriptor is known. */
void descriptors_require(struct tracer *tracer, struct task *task, int fd);

/* These follow the task's call. */
void descriptors_before_call(struct tracer *tracer, struct task *task);
void descriptors_after_call(struct tracer *tracer, struct task *task);

void descriptors_end_call(struct task *task);

void warn_of_hidden_task(struct tracer *tracer, const struct task *task);
