/*
 * The scheduler notes when a thread last ran, by a clock of that CPU which leaves out interrupts
 * and stolen time. The only way to read that clock is to run there, and look at one's own note.
 */
#include "tracer/waits/sleeper.h"

#include <sched.h>

#include "stctrace/clock.h"
#include "tracer/arch/numbers.h"
#include "tracer/arch/registers.h"
#include "tracer/proc/procfs.h"

static int64_t last_ran(const char *path, struct buffer *text)
{
    procfs_read(path, text);
    const char *line = strstr(buffer_string(text), "\nse.exec_start");
    const char *colon = line ? strchr(line, ':') : NULL;
    if (!colon)
        return 0;
    char *point;
    int64_t milliseconds = strtoll(colon + 1, &point, 10);
    return milliseconds * MILLISECOND + (*point == '.' ? strtoll(point + 1, NULL, 10) : 0);
}

static size_t last_cpu(pid_t tid, struct buffer *text)
{
    enum { FIELDS_AFTER_NAME = 37 };
    procfs_read(proc_thread_path(tid, tid, "stat").text, text);
    const char *field = strrchr(buffer_string(text), ')');
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoul(field, NULL, 10) : CPU_SETSIZE;
}

/* 0 if we may not run there. */
static int64_t measure_offset(size_t cpu, struct buffer *text)
{
    cpu_set_t before, only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_getaffinity(0, sizeof before, &before) != 0 ||
        sched_setaffinity(0, sizeof only, &only) != 0)
        return 0;
    clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID); /* This brings the note up to date. */
    int64_t clock = last_ran("/proc/thread-self/sched", text);
    int64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    sched_setaffinity(0, sizeof before, &before);
    return clock ? (now - clock) | 1 : 0;
}

static int64_t find_asleep_since(pid_t tid, struct cpu_clocks *clocks, struct buffer *text)
{
    size_t cpu = last_cpu(tid, text);
    int64_t clock = last_ran(proc_path(tid, "sched").text, text);
    if (!clock || cpu >= CPU_SETSIZE)
        return 0;
    int64_t *offset = map_get(&clocks->offsets, cpu);
    if (!offset) {
        map_put(&clocks->offsets, cpu, offset = allocate(1, sizeof *offset));
        *offset = measure_offset(cpu, text);
    }
    return *offset ? clock + *offset : 0;
}

/* The auxiliary vector starts with a small number, which has a 64-bit word to itself or not. */
static enum abi abi_of_program(pid_t tid, struct buffer *text)
{
    uint64_t first = 0;
    if (procfs_read(proc_path(tid, "auxv").text, text) && text->size >= sizeof first)
        memcpy(&first, text->bytes, sizeof first);
    return native_abis[first > UINT32_MAX].abi;
}

/* A call that has been interrupted goes on under another number, with the same arguments. */
static enum call_id restarted_call(pid_t tid, struct buffer *text)
{
    procfs_read(proc_path(tid, "wchan").text, text);
    return strstr(text->bytes, "nanosleep") ? CALL_clock_nanosleep
           : strstr(text->bytes, "futex")   ? CALL_futex
           : strstr(text->bytes, "poll")    ? CALL_poll
                                            : CALL_restart_syscall;
}

/* "NUMBER", six arguments, the stack pointer and the instruction's address. False if it runs. */
static bool read_call(struct sleeper *sleeper, struct buffer *text)
{
    procfs_read(proc_path(sleeper->tid, "syscall").text, text);
    char *rest;
    long number = strtol(buffer_string(text), &rest, 10);
    if (rest == text->bytes || number < 0)
        return text->bytes[0] != 'r';
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        sleeper->registers[i] = strtoull(rest, &rest, 16);
    strtoull(rest, &rest, 16);
    if (!strtoull(rest, NULL, 16))
        return false; /* A worker of the kernel's, as io_uring has. */
    sleeper->in_call = true;
    sleeper->abi = abi_of_program(sleeper->tid, text);
    sleeper->call = syscall_by_number(sleeper->abi, (uint64_t)number);
    if (sleeper->call == CALL_restart_syscall) {
        sleeper->call = restarted_call(sleeper->tid, text);
        sleeper->was_restarted = true;
    }
    return true;
}

bool sleeper_read(pid_t tid, struct cpu_clocks *clocks, struct sleeper *sleeper)
{
    struct buffer text = {0};
    procfs_read(proc_path(tid, "status").text, &text);
    const char *state = procfs_field(&text, "State");
    *sleeper = (struct sleeper){.tid = tid,
                                .pid = (pid_t)proc_number(&text, "Tgid", 10),
                                .state = *(state ? state : "R"),
                                .switches = proc_number(&text, "voluntary_ctxt_switches", 10)};
    bool sleeps = strchr("SDTt", sleeper->state) && read_call(sleeper, &text);
    if (sleeps)
        sleeper->asleep_since = find_asleep_since(tid, clocks, &text);
    sleeper->seen_at = clock_nanoseconds(CLOCK_MONOTONIC);
    sleeper->asleep_since = MIN(sleeper->asleep_since, sleeper->seen_at);
    buffer_free(&text);
    return sleeps;
}

void cpu_clocks_free(struct cpu_clocks *clocks)
{
    MAP_FOR_EACH (entry, &clocks->offsets)
        free(entry->value);
    map_free(&clocks->offsets);
}
