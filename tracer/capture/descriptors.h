/*
 * Which descriptors the sinks have been told about. Any other is described from /proc before its
 * first use, so that the model never has to look there itself.
 */
#pragma once

#include "tracer/capture/state.h"

/* An entry holds these bits and, if the file has positions, a hash of its identity above them. */
enum {
    ENTRY_KNOWN = 1,
    ENTRY_DOUBTED = 2, /* Copied while other threads could have been changing the table. */
    ENTRY_SORTED = 4,  /* See twins.c. */
    ENTRY_HASH_SHIFT = 3,
};

struct known_descriptors {
    int users;
    ARRAY(uint64_t) entries; /* By descriptor; 0 if it is not known. */
    bool spans_spaces;       /* Tasks of several address spaces have shared it. */
    struct map sorted;       /* Lists of descriptors, by entry. */
    uint64_t last_search;

    /* The fast path's own copy of which are known, a byte each, or NULL. */
    uint8_t *gate;
    int gate_users;
    int replacements;     /* Calls to dup2 under way. Meanwhile no gate is opened. */
    bool gate_files_only; /* Pipes, sockets and devices have to stop. */
};

struct known_descriptors *descriptors_create(void);
struct known_descriptors *descriptors_share(struct known_descriptors *table);
struct known_descriptors *descriptors_copy(const struct known_descriptors *table);
void descriptors_release(struct known_descriptors *table);

/* A gate comes all shut, and goes so. The first may be given NULL. */
void descriptors_set_gate(struct known_descriptors *table, uint8_t *gate, bool files_only);
uint8_t *descriptors_remove_gate(struct known_descriptors *table);

void descriptors_after_exec(struct tracee *task);

/* Sends an EVENT_DESCRIPTOR unless the descriptor is known. */
void descriptors_require(struct capture *capture, struct tracee *task, int fd);

/* The same for each that the task's call uses. Returns whether that has opened a gate. */
bool descriptors_require_used(struct capture *capture, struct tracee *task);

/* These follow the task's call. */
void descriptors_before_call(struct capture *capture, struct tracee *task);
void descriptors_after_call(struct tracee *task);

/* And these a request of its: any at its submission, and an open at its completion. */
void descriptors_before_request(struct capture *capture, struct tracee *task,
                                const struct event *request);
void descriptors_after_request(struct tracee *task, const struct event *request);

void descriptors_end_call(struct tracee *task);

void warn_of_hidden_task(struct capture *capture, const struct tracee *task);
