/* Which task a line belongs to, and the events that begin and end tasks. */
#include <sched.h>

#include "tracer/text/read/state.h"

/* With -z, a line of descendants can all print before the calls that made them. */
enum { MAX_UNSEEN_ANCESTORS = 32 };

struct event *log_begin_event(struct log *log, enum event_kind kind, const struct logged_task *task,
                              const struct prefix *prefix)
{
    struct event *event = builder_begin(&log->decoder.builder, kind);
    event->tid = task->tid;
    event->pid = task->pid;
    event->abi = prefix->narrow_ip ? ABI_I386 : task->abi;
    event->flags = prefix->flags;
    event->time = prefix->time;
    event->ip = prefix->ip;
    event->number = prefix->number;
    return event;
}

void log_send_event(struct log *log)
{
    log->consumer->event(log->consumer, &log->decoder.builder.event);
}

/* The time of the current line, if there is one, without what else its prefix says. */
static struct prefix moment(const struct log *log)
{
    const struct line *line = current_line(log);
    return line ? (struct prefix){.flags = line->prefix.flags & KNOWN_TIME,
                                  .time = line->prefix.time}
                : (struct prefix){0};
}

static struct logged_task *new_task(struct log *log, int32_t key)
{
    struct logged_task *task = allocate(1, sizeof *task);
    task->key = key;
    task->session = log->session;
    task->tid = task->pid = key ? key : STAND_IN_TID;
    map_put(&log->tasks, (uint64_t)key, task);
    return task;
}

static struct logged_task *add_root(struct log *log, int32_t key, bool is_stranger)
{
    struct logged_task *task = new_task(log, key);
    struct prefix now = moment(log);
    log->root_key = key;
    if (is_stranger)
        log->unprefixed = task;
    log_begin_event(log, EVENT_TASK, task, &now)->task.is_stranger = is_stranger;
    struct span name = current_line(log)->command_name;
    if (!span_is_empty(name))
        attach_unescaped(&log->decoder.builder, ATTACH_STRING, SLOT_COMMAND, name);
    if (log->tasks.count == 1)
        log_attach_cwd(log);
    log_send_event(log);
    return task;
}

static struct logged_task *add_child(struct log *log, int32_t key,
                                     const struct logged_task *creator, uint64_t clone_flags)
{
    struct logged_task *task = new_task(log, key);
    task->abi = creator->abi;
    task->parent_pid =
        clone_flags & (CLONE_THREAD | CLONE_PARENT) ? creator->parent_pid : creator->pid;
    if (clone_flags & CLONE_THREAD)
        task->pid = creator->pid;
    struct prefix now = moment(log);
    struct event *event = log_begin_event(log, EVENT_TASK, task, &now);
    event->task.creator_tid = creator->tid;
    event->task.parent_pid = task->parent_pid;
    event->task.clone_flags = clone_flags;
    log_send_event(log);
    return task;
}

/* strace leaves the pid out while it has one task. Others here died, or are yet to be seen. */
static int claim_to_line(const struct log *log, const struct logged_task *task,
                         const struct line *line)
{
    bool resumes =
        line->kind == LINE_RESUMED && task->pending.active && task->pending.call == line->call;
    return 8 * resumes + 4 * !task->called_exit + 2 * task->has_lines +
           (task->key == log->root_key);
}

static struct logged_task *unprefixed_task(struct log *log)
{
    if (log->unprefixed)
        return log->unprefixed;
    int best = -1;
    MAP_FOR_EACH (entry, &log->tasks) {
        int claim = claim_to_line(log, entry->value, current_line(log));
        if (claim > best) {
            best = claim;
            log->unprefixed = entry->value;
        }
    }
    if (!log->unprefixed)
        log->unprefixed = add_root(log, log_find_root_tid(log), log->session > 0);
    return log->unprefixed;
}

/* The first process was given a stand-in id; its lines may now begin to carry the real one. */
static void identify_root(struct log *log)
{
    struct logged_task *root = find_task(log, 0);
    int32_t key = root ? log_find_root_tid(log) : 0;
    if (!key || find_task(log, key))
        return;
    map_remove(&log->tasks, 0);
    root->key = log->root_key = key;
    map_put(&log->tasks, (uint64_t)key, root);
}

static struct logged_task *adopt(struct log *log, int32_t key)
{
    int32_t keys[MAX_UNSEEN_ANCESTORS + 1] = {key};
    struct origin origins[MAX_UNSEEN_ANCESTORS];
    struct logged_task *task = NULL;
    int count = 0;
    for (; !task && count < MAX_UNSEEN_ANCESTORS; count++) {
        origins[count] = log_find_origin(log, keys[count]);
        if (!origins[count].has_creator)
            break;
        keys[count + 1] = origins[count].creator_key;
        task = keys[count + 1] ? find_task(log, keys[count + 1]) : unprefixed_task(log);
    }
    if (!task)
        task =
            add_root(log, keys[count], count < MAX_UNSEEN_ANCESTORS && origins[count].is_stranger);
    while (count-- > 0) {
        struct logged_task *creator = task;
        if ((task = find_task(log, keys[count])))
            continue;
        if (!origins[count].is_guess)
            creator->early_child = keys[count];
        else if (log->announced_threads && (origins[count].clone_flags & CLONE_THREAD))
            log->announced_threads--;
        else
            count_line(&log->guessed_tasks, current_line(log));
        task = add_child(log, keys[count], creator, origins[count].clone_flags);
    }
    return task;
}

static struct logged_task *prefixed_task(struct log *log, int32_t key)
{
    struct logged_task *task = find_task(log, key);
    if (!task) {
        identify_root(log);
        task = find_task(log, key);
    }
    /* What strace attaches to before it prints any call was running already. */
    if (!task && current_line(log)->kind == LINE_ATTACHED && !log->has_calls)
        return add_root(log, key, log->session > 0);
    return task ? task : adopt(log, key);
}

struct logged_task *log_task_of_line(struct log *log)
{
    const struct line *line = current_line(log);
    int32_t key = line->prefix.tid;
    bool is_notice = !line_is_of_task(line);
    struct logged_task *task = log->last_task;
    if (!key)
        task = unprefixed_task(log);
    else if (!task || task->key != key)
        task = prefixed_task(log, key);
    if (is_notice)
        return task;
    if (key) {
        log->has_pids = true;
        log->unprefixed = NULL;
    }
    task->has_lines = true;
    task->session = log->session;
    return log->last_task = task;
}

void log_task_spawned(struct log *log, struct logged_task *creator, uint64_t clone_flags)
{
    int32_t result = line_result_tid(current_line(log));

    if (creator->early_child || result == 0 || result == creator->key)
        return;
    int32_t key = log_find_child_key(log, creator, result);
    if (!key) {
        log->untraced_children++;
        return;
    }
    struct logged_task *former = find_task(log, key);
    if (former && (former == creator || !former->called_exit) && former->has_lines &&
        former->pid == creator->pid)
        return; /* Its creator was guessed, and this line came too late to help. */
    if (former)
        log_task_end(log, former, former->exit_status, false);
    add_child(log, key, creator, clone_flags);
}

void log_task_remove(struct log *log, struct logged_task *task)
{
    if (log->last_task == task)
        log->last_task = NULL;
    if (log->unprefixed == task)
        log->unprefixed = NULL;
    map_remove(&log->tasks, (uint64_t)task->key);
    buffer_free(&task->pending.text);
    free(task);
}

void log_task_end(struct log *log, struct logged_task *task, int wait_status, bool detached)
{
    log_abandon_call(log, task, detached);
    const struct line *line = current_line(log);
    struct prefix now = line && line->kind == LINE_EXIT ? line->prefix : moment(log);
    struct event *event = log_begin_event(log, EVENT_EXIT, task, &now);
    event->exit.wait_status = wait_status;
    event->exit.detached = detached;
    log_send_event(log);
    log_task_remove(log, task);
    log->session += detached;
    log->has_calls &= !detached || log->tasks.count;
}

/* With -qq, and before strace 4.7, no line confirms an exit. */
void log_task_exiting(struct log *log, struct logged_task *task)
{
    if (log->exit_lines == EXITS_UNKNOWN) {
        const struct line *line;
        log->exit_lines = EXITS_HIDDEN;
        for (size_t i = 0; log->exit_lines == EXITS_HIDDEN && (line = window_peek(&log->window, i));
             i++)
            if (line->kind == LINE_EXIT && span_starts(line->body, "exited"))
                log->exit_lines = EXITS_SHOWN;
    }
    /* A leader that leaves by itself keeps its pid for a thread that calls exec. */
    bool lingers =
        task->tid == task->pid && current_line(log)->call == CALL_exit && log->tasks.count > 1;
    if (log->exit_lines == EXITS_HIDDEN && !lingers)
        log_task_end(log, task, task->exit_status, false);
}
