/*
 * Faults and CPU time are kept by the kernel for the whole process. The others are summed here,
 * thread by thread: /proc/PID/io includes reaped children, and /proc/PID/status counts the
 * switches of the leader alone.
 */
#include "tracer/sample/counters.h"

#include <dirent.h>

#include "stctrace/clock.h"
#include "tracer/sample/proc_files.h"

struct thread_counters {
    uint64_t voluntary_switches, involuntary_switches, read_bytes, written_bytes;
};

/* The kernel's clocks of a process. The first two advance by timer ticks, and the last is exact. */
enum cpu_clock { TICKS_IN_ALL, TICKS_IN_USER_MODE, TIME_SCHEDULED };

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

static void add_growth(const char *text, const char *label, uint64_t *counted, uint64_t *total)
{
    uint64_t value;
    if (!proc_field(text, label, &value))
        return;
    if (value > *counted)
        *total += value - *counted;
    *counted = value;
}

static bool read_resident_sizes(const char *status, struct process_sample *sample)
{
    uint64_t anonymous, file, shared;
    if (!proc_field(status, "\nRssAnon:", &anonymous) || !proc_field(status, "\nRssFile:", &file) ||
        !proc_field(status, "\nRssShmem:", &shared))
        return false;
    sample->anonymous_resident_bytes = anonymous * 1024;
    sample->file_resident_bytes = file * 1024;
    sample->resident_bytes = (anonymous + file + shared) * 1024;
    return true;
}

/* True if the thread could be read and has an address space, which a zombie leader has not. */
static bool read_thread(struct counters *counters, pid_t tid, struct buffer *text)
{
    struct process_sample *sample = &counters->sample;
    if (!proc_read(text, "/proc/%d/task/%d/io", counters->pid, tid))
        return false;
    struct thread_counters *thread = map_get(&counters->threads, (uint64_t)tid);
    if (!thread) {
        thread = allocate(1, sizeof *thread);
        map_put(&counters->threads, (uint64_t)tid, thread);
    }
    add_growth(text->bytes, "\nread_bytes:", &thread->read_bytes, &sample->storage_read_bytes);
    add_growth(text->bytes, "\nwrite_bytes:", &thread->written_bytes,
               &sample->storage_written_bytes);

    if (!proc_read(text, "/proc/%d/task/%d/status", counters->pid, tid))
        return false;
    add_growth(text->bytes, "\nvoluntary_ctxt_switches:", &thread->voluntary_switches,
               &sample->voluntary_switches);
    add_growth(text->bytes, "\nnonvoluntary_ctxt_switches:", &thread->involuntary_switches,
               &sample->involuntary_switches);
    return read_resident_sizes(text->bytes, sample);
}

void counters_update_thread(struct counters *counters, pid_t tid, struct buffer *scratch)
{
    read_thread(counters, tid, scratch);
}

/* Keeps the entry of a thread that is still there; the others are dropped after the round. */
static pid_t visit_thread(struct counters *counters, pid_t tid, struct map *present,
                          struct buffer *text)
{
    bool usable = read_thread(counters, tid, text);
    struct thread_counters *thread = map_remove(&counters->threads, (uint64_t)tid);
    if (thread)
        map_put(present, (uint64_t)tid, thread);
    return usable ? tid : 0;
}

static pid_t read_threads(struct counters *counters, bool several, struct buffer *text)
{
    struct map present = {0};
    pid_t reader = 0;
    if (several) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d/task", counters->pid);
        DIR *folder = opendir(path);
        if (!folder)
            return 0;
        for (const struct dirent *entry; (entry = readdir(folder));) {
            pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
            if (tid > 0 && !map_get(&present, (uint64_t)tid) &&
                visit_thread(counters, tid, &present, text) && !reader)
                reader = tid;
        }
        closedir(folder);
    } else {
        reader = visit_thread(counters, counters->pid, &present, text);
    }
    counters_free(counters);
    counters->threads = present;
    return reader;
}

pid_t counters_update(struct counters *counters, struct buffer *scratch)
{
    if (!update_times(counters->pid, &counters->sample) ||
        !proc_read(scratch, "/proc/%d/stat", counters->pid))
        return 0;
    counters->sample.minor_faults = stat_field(scratch->bytes, STAT_MINOR_FAULTS);
    counters->sample.major_faults = stat_field(scratch->bytes, STAT_MAJOR_FAULTS);
    return read_threads(counters, stat_field(scratch->bytes, STAT_THREADS) > 1, scratch);
}

void counters_free(struct counters *counters)
{
    MAP_FOR_EACH (entry, &counters->threads)
        free(entry->value);
    map_free(&counters->threads);
}
