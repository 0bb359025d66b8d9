/* A logged call's memory, shown to the capture code as if the task had stopped. */
#pragma once

#include "tracer/abi/contents.h"
#include "tracer/arch/protocol.h"
#include "tracer/capture/identity.h"

struct logged_memory {
    struct tracee *task;
    const struct rule *rule;
    int64_t result;
    enum call_phase phase;

    bool logged; /* Otherwise the task's own memory is read. */
    const struct exit_record *extras;
    size_t path_size, name_size;
};

static inline struct logged_memory memory_in_task(struct tracee *task, const struct rule *rule,
                                                  int64_t result)
{
    return (struct logged_memory){.task = task, .rule = rule, .result = result};
}

void memory_from_record(struct logged_memory *logged, const struct exit_record *record,
                        size_t size);

struct memory_reader logged_reader(struct logged_memory *logged, enum call_phase phase);

/* Returns whether the stub has looked at the file that the call opened. */
bool logged_opened_file(const struct logged_memory *logged, struct file_identity *identity,
                        struct found_file *file);
