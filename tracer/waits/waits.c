#include "tracer/waits/waits.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/arch/registers.h"
#include "tracer/capture/descriptor_detail.h"
#include "tracer/proc/page_cache.h"
#include "tracer/proc/procfs.h"
#include "tracer/waits/holders.h"

enum {
    MOST_LISTED = 3,
    MOST_WATCHED = 1024,
    /* Attaching stops a sleeper up to three times before it sleeps on. A new call takes more. */
    SWITCHES_OF_AN_ATTACH = 4,
};

struct wait_survey {
    struct process_census census;
    struct cpu_clocks clocks;
    struct sleeper sleeper;
    struct buffer subject, holder;
    struct event_builder builder;
};

void waits_remember(struct earlier_waits *earlier, pid_t tid)
{
    struct sleeper sleeper;
    if (!earlier->clocks)
        earlier->clocks = allocate(1, sizeof *earlier->clocks);
    if (!map_get(&earlier->by_tid, (uint64_t)tid) && sleeper_read(tid, earlier->clocks, &sleeper))
        map_put(&earlier->by_tid, (uint64_t)tid,
                memcpy(allocate(1, sizeof sleeper), &sleeper, sizeof sleeper));
}

void waits_forget(struct earlier_waits *earlier)
{
    MAP_FOR_EACH (entry, &earlier->by_tid)
        free(entry->value);
    map_free(&earlier->by_tid);
    if (earlier->clocks)
        cpu_clocks_free(earlier->clocks);
    free(earlier->clocks);
    earlier->clocks = NULL;
}

static bool is_pipe(pid_t tid, int fd)
{
    struct statx status;
    return statx(AT_FDCWD, proc_numbered_path(tid, "fd", fd).text, AT_STATX_DONT_SYNC, STATX_TYPE,
                 &status) == 0 &&
           S_ISFIFO(status.stx_mode);
}

/* Adds the descriptor's name, or a socket's addresses, and with `holder` who has its other end. */
static void add_descriptor(struct wait_survey *survey, int fd, struct buffer *holder)
{
    const struct sleeper *sleeper = &survey->sleeper;
    struct thread_group process = {.pid = sleeper->pid};
    struct tracee task = {.tid = sleeper->tid, .process = &process};
    struct destination place = {&survey->builder, SLOT_SUBJECT, 0};
    const struct event *facts = builder_begin(&survey->builder, EVENT_WAIT);
    if (!name_descriptor(sleeper->tid, fd, place)) {
        buffer_format(&survey->subject, "descriptor %d", fd);
        return;
    }
    if (strncmp(event_text(facts, SLOT_SUBJECT), "socket:", strlen("socket:")) == 0)
        attach_descriptor_detail(&task, fd, place);
    const char *name = event_text(facts, SLOT_SUBJECT);
    const char *ends = event_string(facts, ATTACH_DETAIL, SLOT_SUBJECT);
    buffer_add_string(&survey->subject, ends ? ends : name);
    if (!holder)
        return;
    const char *arrow =
        ends && strncmp(ends, "UNIX", strlen("UNIX")) == 0 ? strstr(ends, "->") : NULL;
    char link[PATH_MAX] = ""; /* With any " (deleted)", as other processes' links have it. */
    if (readlink(proc_numbered_path(sleeper->tid, "fd", fd).text, link, sizeof link - 1) <= 0)
        return;
    if (sleeper->call == CALL_flock || syscall_row(sleeper->call)->operation == OP_FCNTL)
        name_lock_holders(&survey->census, sleeper, fd, link, holder);
    else if (arrow)
        name_socket_peer(&survey->census, strtoull(arrow + 2, NULL, 10), holder);
    else if (is_pipe(sleeper->tid, fd))
        name_pipe_ends(&survey->census, sleeper, fd, link, holder);
}

/* Frees the list. */
static void add_descriptors(struct wait_survey *survey, struct number_list watched)
{
    for (size_t i = 0; i < watched.count && i < MOST_LISTED; i++) {
        buffer_add_string(&survey->subject, i ? ", " : "");
        add_descriptor(survey, watched.items[i], watched.count == 1 ? &survey->holder : NULL);
    }
    if (watched.count > MOST_LISTED)
        buffer_format(&survey->subject, " and %zu more", watched.count - MOST_LISTED);
    free(watched.items);
}

static struct number_list watched_by_poll(const struct sleeper *sleeper)
{
    struct pollfd entries[MOST_WATCHED];
    struct number_list watched = {0};
    size_t count = MIN((uint32_t)sleeper->registers[1], MOST_WATCHED);
    if (read_task_memory(sleeper->tid, sleeper->registers[0], entries, count * sizeof entries[0]))
        for (size_t i = 0; i < count; i++)
            if (entries[i].fd >= 0)
                ARRAY_PUSH(watched, entries[i].fd);
    return watched;
}

static struct number_list watched_by_select(const struct sleeper *sleeper)
{
    uint8_t sets[3][MOST_WATCHED / 8] = {0};
    struct number_list watched = {0};
    size_t count = MIN((uint32_t)sleeper->registers[0], MOST_WATCHED);
    for (int set = 0; set < 3; set++)
        if (sleeper->registers[1 + set])
            read_task_memory(sleeper->tid, sleeper->registers[1 + set], sets[set], (count + 7) / 8);
    for (size_t fd = 0; fd < count; fd++)
        if ((sets[0][fd / 8] | sets[1][fd / 8] | sets[2][fd / 8]) >> fd % 8 & 1)
            ARRAY_PUSH(watched, (int)fd);
    return watched;
}

static struct number_list watched_by_epoll(const struct sleeper *sleeper)
{
    static const char key[] = "\ntfd:";
    struct buffer info = {0};
    struct number_list watched = {0};
    procfs_read(proc_numbered_path(sleeper->tid, "fdinfo", (int)sleeper->registers[0]).text, &info);
    for (const char *line = buffer_string(&info); (line = strstr(line, key));)
        ARRAY_PUSH(watched, (int)strtol(line += strlen(key), NULL, 10));
    buffer_free(&info);
    return watched;
}

static void add_path(struct wait_survey *survey, uint64_t address)
{
    enum { PIECE = 64 }; /* Aligned, so that none reaches into a page that is not there. */
    char piece[PIECE];
    for (size_t size = 0, length = 0; length == size && survey->subject.size < PATH_MAX;
         address += size) {
        size = PIECE - address % PIECE;
        if (!read_task_memory(survey->sleeper.tid, address, piece, size))
            return;
        buffer_add(&survey->subject, piece, length = strnlen(piece, size));
    }
}

/* The first path or descriptor among the arguments. A copy can wait on either of its two. */
static void add_argument(struct wait_survey *survey)
{
    const struct sleeper *sleeper = &survey->sleeper;
    const struct syscall *row = syscall_row(sleeper->call);
    struct number_list used = {0};
    for (int slot = 0; slot < row->argument_count; slot++) {
        if (row->arguments[slot].kind == ARG_PATH && !used.count) {
            add_path(survey, sleeper->registers[slot]);
            return;
        }
        if (row->arguments[slot].kind == ARG_FD && (int)sleeper->registers[slot] >= 0)
            ARRAY_PUSH(used, (int)sleeper->registers[slot]);
    }
    add_descriptors(survey, used);
}

/* Returns whether the thread waits for one thing, and not for whatever work may come. */
static bool describe_call(struct wait_survey *survey)
{
    const struct sleeper *sleeper = &survey->sleeper;
    const uint64_t *registers = sleeper->registers;
    switch (sleeper->call) {
    case CALL_poll:
    case CALL_ppoll:
    case CALL_ppoll_time64:
        add_descriptors(survey, watched_by_poll(sleeper));
        return false;
    case CALL_select:
    case CALL__newselect:
    case CALL_pselect6:
    case CALL_pselect6_time64:
        add_descriptors(survey, watched_by_select(sleeper));
        return false;
    case CALL_epoll_wait:
    case CALL_epoll_pwait:
    case CALL_epoll_pwait2:
        add_descriptors(survey, watched_by_epoll(sleeper));
        return false;
    case CALL_futex:
    case CALL_futex_time64:
        name_futex_owner(sleeper, &survey->holder);
        return survey->holder.size;
    case CALL_wait4:
    case CALL_waitpid:
        name_children(&survey->census, sleeper, (pid_t)registers[0], &survey->holder);
        return false;
    case CALL_waitid:
        name_children(&survey->census, sleeper, registers[0] == P_PID ? (pid_t)registers[1] : 0,
                      &survey->holder);
        return false;
    default:
        add_argument(survey);
        return survey->subject.size && sleeper->call != CALL_accept &&
               sleeper->call != CALL_accept4;
    }
}

static void add_kernel_function(struct wait_survey *survey)
{
    struct buffer name = {0};
    procfs_read(proc_path(survey->sleeper.tid, "wchan").text, &name);
    if (name.size > 1)
        buffer_format(&survey->holder, "in the kernel's %s", name.bytes);
    buffer_free(&name);
}

/* Being attached to wakes a sleeper, and may turn its call into restart_syscall. */
static void recall(const struct earlier_waits *earlier, struct sleeper *sleeper)
{
    const struct sleeper *before = map_get(&earlier->by_tid, (uint64_t)sleeper->tid);
    if (!before || sleeper->switches - before->switches > SWITCHES_OF_AN_ATTACH ||
        (sleeper->call != before->call && !sleeper->was_restarted))
        return;
    sleeper->call = before->call;
    sleeper->asleep_since = before->asleep_since ? before->asleep_since : before->seen_at;
    if (before->state == 'T' && sleeper->state == 't')
        sleeper->state = 'T';
}

static void send_wait(struct wait_survey *survey, struct consumer *consumer)
{
    const struct sleeper *sleeper = &survey->sleeper;
    survey->subject.size = survey->holder.size = 0;
    bool specific = sleeper->state != 'S';
    if (sleeper->state == 'T')
        buffer_add_string(&survey->holder, "stopped by a signal");
    else if (sleeper->in_call)
        specific |= describe_call(survey);
    if (!survey->holder.size && (sleeper->state == 'D' || !sleeper->in_call))
        add_kernel_function(survey);

    struct event *event = builder_begin(&survey->builder, EVENT_WAIT);
    event->tid = sleeper->tid;
    event->pid = sleeper->pid;
    event->call = sleeper->state == 'T' ? CALL_UNKNOWN : sleeper->call;
    event->abi = sleeper->abi;
    event->wait.duration = sleeper->asleep_since ? sleeper->seen_at - sleeper->asleep_since : -1;
    event->wait.idle = !specific;
    builder_attach_string(&survey->builder, ATTACH_STRING, SLOT_SUBJECT,
                          buffer_string(&survey->subject));
    builder_attach_string(&survey->builder, ATTACH_STRING, SLOT_MESSAGE,
                          buffer_string(&survey->holder));
    consumer->event(consumer, event);
}

void waits_survey(const struct earlier_waits *earlier, const pid_t *tids, size_t count,
                  struct consumer *consumer)
{
    struct wait_survey survey = {0};
    for (size_t i = 0; i < count; i++) {
        if (!sleeper_read(tids[i], &survey.clocks, &survey.sleeper))
            continue;
        recall(earlier, &survey.sleeper);
        if (survey.sleeper.state != 't') /* Otherwise it waits for a tracer. */
            send_wait(&survey, consumer);
    }
    census_free(&survey.census);
    cpu_clocks_free(&survey.clocks);
    buffer_free(&survey.subject);
    buffer_free(&survey.holder);
    builder_free(&survey.builder);
}
