/* A logged call's memory, shown to the capture code as if the task had stopped. */
#pragma once

#include "tracer/abi/contents.h"
#include "tracer/fastpath/protocol.h"
#include "tracer/live/identity.h"

struct evidence {
    struct task *task;
    const struct rule *rule;
    int64_t result;
    enum call_phase phase;

    bool logged; /* Otherwise the task's own memory is read. */
    const struct exit_record *extras;
    size_t path_size, name_size;
};

static inline struct evidence evidence_in_task(struct task *task, const struct rule *rule,
                                               int64_t result)
{
    return (struct evidence){.task = task, .rule = rule, .result = result};
}

void evidence_from_record(struct evidence *evidence, const struct exit_record *record, size_t size);

struct memory_reader evidence_reader(struct evidence *evidence, enum call_phase phase);

/* Returns whether the stub has looked at the file that the call opened. */
bool evidence_opened_file(const struct evidence *evidence, struct file_identity *identity,
                          struct found_file *file);
