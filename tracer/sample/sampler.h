/* Samples of what no call shows: memory, CPU time and storage traffic, read from /proc. */
#pragma once

#include <sys/types.h>

#include "tracer/sample/residency.h"

struct sampler;

/* Events go to `consumer`. All times are those of events: nanoseconds since the epoch. */
struct sampler *sampler_create(struct consumer *consumer);
void sampler_destroy(struct sampler *sampler);

void sampler_add(struct sampler *sampler, pid_t pid, int64_t now);

/* The last look at a process that is about to exit or be let go. `tid` is a thread still in it. */
void sampler_sample_now(struct sampler *sampler, pid_t pid, pid_t tid, int64_t now);

/* At the exit stop of a thread whose process goes on: its switches and storage bytes go with it. */
void sampler_thread_ends(struct sampler *sampler, pid_t pid, pid_t tid);

/* At the entry of munmap: the last chance to count the resident pages of a file. */
void sampler_before_unmap(struct sampler *sampler, pid_t pid, uint64_t address, uint64_t length,
                          int64_t now);

void sampler_remove(struct sampler *sampler, pid_t pid);

/* Takes the samples that are due, within a small share of the time. Returns when to call again. */
int64_t sampler_tick(struct sampler *sampler, const struct catch_up *catch_up, int64_t now);
