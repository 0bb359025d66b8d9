/*
 * The programs that run in the kernel, as one object. They only read: none changes a task, its
 * memory or the outcome of a call. Each leaves at once unless the task at hand is traced.
 */
#include "tracer/ebpf/kernel/probes.h"
#include "tracer/ebpf/kernel/waiting.h"

/* The kernel lends its tracing helpers only to code under a licence that goes with the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";
