/*
 * Faults and CPU time are kept by the kernel for the whole process. The others are summed here,
 * thread by thread: /proc/PID/io includes reaped children, and /proc/PID/status counts the
 * switches of the leader alone.
 */
#include "tracer/sample/counters.h"

#include "stctrace/clock.h"
#include "tracer/proc/procfs.h"

struct thread_counters {
    uint64_t voluntary_switches, involuntary_switches, read_bytes, written_bytes;
    char name[32]; /* 15 bytes, some of them escaped. */
    bool renamed;
};

/* The kernel's clocks of a process. The first two advance by timer ticks, and the last is exact. */
enum cpu_clock { TICKS_IN_ALL, TICKS_IN_USER_MODE, TIME_SCHEDULED };

enum { MANY_THREADS = 8 };

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_MINOR_FAULTS = 10, STAT_MAJOR_FAULTS = 12, STAT_THREADS = 20 };

static bool read_clock(pid_t pid, enum cpu_clock clock, uint64_t *nanoseconds)
{
    struct timespec time;
    if (clock_gettime((clockid_t)(~(unsigned)pid << 3 | clock), &time) != 0)
        return false;
    *nanoseconds = (uint64_t)(time.tv_sec * SECOND + time.tv_nsec);
    return true;
}

bool counters_cpu_time(pid_t pid, uint64_t *nanoseconds)
{
    return read_clock(pid, TIME_SCHEDULED, nanoseconds);
}

/* Splits the exact time as getrusage() does. In stat, most of a build would round to zero. */
static bool update_times(pid_t pid, struct process_sample *sample)
{
    uint64_t total, user_ticks, ticks;
    if (!counters_cpu_time(pid, &total) || !read_clock(pid, TICKS_IN_USER_MODE, &user_ticks) ||
        !read_clock(pid, TICKS_IN_ALL, &ticks))
        return false;
    if (total <= sample->user_time + sample->system_time)
        return true;
    double share = ticks > user_ticks ? (double)(ticks - user_ticks) / (double)ticks : 0;
    uint64_t system = (uint64_t)((double)total * share);
    if (system > total - sample->user_time)
        system = total - sample->user_time;
    if (system > sample->system_time)
        sample->system_time = system;
    sample->user_time = total - sample->system_time;
    return true;
}

static uint64_t stat_field(const char *text, int number)
{
    const char *at = strrchr(text, ')');
    for (int field = STAT_STATE; at && field <= number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

static void add_growth(const struct buffer *text, const char *name, uint64_t *counted,
                       uint64_t *total)
{
    uint64_t value = proc_number(text, name, 10);
    if (value > *counted)
        *total += value - *counted;
    *counted = value;
}

static bool read_resident_sizes(const struct buffer *status, struct process_sample *sample)
{
    if (!procfs_field(status, "VmRSS"))
        return false;
    sample->resident_bytes = proc_number(status, "VmRSS", 10) * 1024;
    sample->anonymous_resident_bytes = proc_number(status, "RssAnon", 10) * 1024;
    sample->file_resident_bytes = proc_number(status, "RssFile", 10) * 1024;
    return true;
}

static void read_name(const struct buffer *status, struct thread_counters *thread)
{
    char name[sizeof thread->name];
    const char *field = procfs_field(status, "Name");
    snprintf(name, sizeof name, "%.*s", field ? (int)strcspn(field, "\n") : 0, field ? field : "");
    thread->renamed |= strcmp(name, thread->name) != 0;
    memcpy(thread->name, name, sizeof name);
}

const char *counters_take_new_name(struct counters *counters, pid_t tid)
{
    struct thread_counters *thread = map_get(&counters->threads, (uint64_t)tid);
    if (!thread || !thread->renamed || tid == counters->pid)
        return NULL;
    thread->renamed = false;
    return thread->name;
}

/* True if the thread could be read and has an address space, which a zombie leader has not. */
static bool read_thread(struct counters *counters, pid_t tid, struct buffer *text)
{
    struct process_sample *sample = &counters->sample;
    if (!procfs_read(proc_thread_path(counters->pid, tid, "io").text, text))
        return false;
    struct thread_counters *thread = map_get(&counters->threads, (uint64_t)tid);
    if (!thread) {
        thread = allocate(1, sizeof *thread);
        map_put(&counters->threads, (uint64_t)tid, thread);
    }
    add_growth(text, "read_bytes", &thread->read_bytes, &sample->storage_read_bytes);
    add_growth(text, "write_bytes", &thread->written_bytes, &sample->storage_written_bytes);

    if (!procfs_read(proc_thread_path(counters->pid, tid, "status").text, text))
        return false;
    add_growth(text, "voluntary_ctxt_switches", &thread->voluntary_switches,
               &sample->voluntary_switches);
    add_growth(text, "nonvoluntary_ctxt_switches", &thread->involuntary_switches,
               &sample->involuntary_switches);
    read_name(text, thread);
    return read_resident_sizes(text, sample);
}

void counters_update_thread(struct counters *counters, pid_t tid, struct buffer *scratch)
{
    read_thread(counters, tid, scratch);
}

/* Forgets the threads that have gone. */
static pid_t read_threads(struct counters *counters, const pid_t *tids, size_t count,
                          struct buffer *text)
{
    struct map present = {0};
    pid_t reader = 0;
    for (size_t i = 0; i < count; i++) {
        if (map_get(&present, (uint64_t)tids[i]))
            continue;
        if (read_thread(counters, tids[i], text) && !reader)
            reader = tids[i];
        struct thread_counters *thread = map_remove(&counters->threads, (uint64_t)tids[i]);
        if (thread)
            map_put(&present, (uint64_t)tids[i], thread);
    }
    counters_free(counters);
    counters->threads = present;
    return counters->reader = reader;
}

pid_t counters_update(struct counters *counters, bool thorough, struct buffer *scratch)
{
    if (!update_times(counters->pid, &counters->sample) ||
        !procfs_read(proc_path(counters->pid, "stat").text, scratch))
        return 0;
    counters->sample.minor_faults = stat_field(scratch->bytes, STAT_MINOR_FAULTS);
    counters->sample.major_faults = stat_field(scratch->bytes, STAT_MAJOR_FAULTS);
    uint64_t threads = stat_field(scratch->bytes, STAT_THREADS);
    if (threads <= 1)
        return read_threads(counters, &counters->pid, 1, scratch);
    if (threads > MANY_THREADS && !thorough && counters->reader &&
        read_thread(counters, counters->reader, scratch))
        return counters->reader;
    struct number_list tids;
    if (!proc_list(counters->pid, "task", &tids))
        return 0;
    pid_t reader = read_threads(counters, tids.items, tids.count, scratch);
    free(tids.items);
    return reader;
}

void counters_free(struct counters *counters)
{
    MAP_FOR_EACH (entry, &counters->threads)
        free(entry->value);
    map_free(&counters->threads);
}
