/* What a log says late, or only by implication: who made a task, and where the first one began. */
#include <sched.h>
#include <signal.h>

#include "tracer/text/read/state.h"
#include "tracer/text/read/value.h"

enum {
    THREAD_FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD,
    NEARBY_LINES = 2048, /* How soon one line follows another that it is the answer to. */
    CLUE_REACH = 256,    /* How far into a line a clue is looked for. */
};

static int32_t spawn_result(const struct line *line)
{
    return line_is_spawn(line) && line->ending == ENDING_RESULT ? line_result_tid(line) : 0;
}

static struct span head_of(struct span text)
{
    return span_size(text) > CLUE_REACH ? span_of(text.at, CLUE_REACH) : text;
}

static bool is_spawning(const struct logged_task *task)
{
    return task->pending.active && syscall_row(task->pending.call)->operation == OP_SPAWN &&
           !task->early_child;
}

static uint64_t pending_flags(const struct logged_task *task)
{
    const struct unfinished_call *pending = &task->pending;
    uint64_t flags = SIGCHLD;
    if (is_spawning(task))
        read_clone_flags(pending->call,
                         span_of(pending->text.bytes + pending->name_size,
                                 pending->text.size - pending->name_size),
                         &flags);
    return flags;
}

static struct logged_task *task_on(const struct log *log, const struct line *line)
{
    return find_task(log, line->prefix.tid ? line->prefix.tid : log->root_key);
}

/* Old versions print clone's arguments with its result, and new ones on entry. */
static struct origin origin_at(const struct log *log, const struct line *line)
{
    const struct logged_task *creator = task_on(log, line);
    struct origin origin = {.creator_key = line->prefix.tid, .has_creator = true};
    if (!read_clone_flags(line->call, line->body, &origin.clone_flags))
        origin.clone_flags = creator ? pending_flags(creator) : SIGCHLD;
    return origin;
}

static bool reaps(const struct line *line, int32_t tid)
{
    if (line_is_call(line))
        return (line->call == CALL_wait4 || line->call == CALL_waitpid) &&
               line_result_tid(line) == tid;
    struct span text = head_of(line->body);
    int32_t sender;
    return line->kind == LINE_SIGNAL && span_find(text, "SIGCHLD") &&
           take_through(&text, "si_pid=") && take_tid(&text, &sender) && sender == tid;
}

static bool only_a_process_would(const struct line *line)
{
    if (line->kind != LINE_CALL)
        return false;
    return line_operation(line) == OP_EXEC || line->call == CALL_exit_group ||
           line->call == CALL_set_tid_address ||
           (line->call == CALL_getpid && line_result_tid(line) == line->prefix.tid) ||
           span_find(head_of(line->body), "/etc/ld.so.");
}

/* Pids are handed out in order, so the process just below is the likeliest relative. */
static const struct logged_task *likeliest_creator(const struct log *log, int32_t tid)
{
    const struct logged_task *best = NULL;
    MAP_FOR_EACH (entry, &log->tasks) {
        const struct logged_task *task = entry->value;
        if (task->key < tid && !task->called_exit && task->session == log->session &&
            (!best || task->pid > best->pid || (task->pid == best->pid && task->tid < best->tid)))
            best = task;
    }
    const struct logged_task *last = log->last_task;
    return best || !last || last->session != log->session ? best : last;
}

/* A clone that is still running, as far as the look-ahead reaches. */
static const struct logged_task *unexplained_spawner(const struct log *log)
{
    MAP_FOR_EACH (entry, &log->tasks) {
        const struct logged_task *task = entry->value;
        if (is_spawning(task) && task->last_search != log->search_count)
            return task;
    }
    return NULL;
}

/* Inside a pid namespace, clone returns an id that no line carries. */
static bool may_be_inner_id(int32_t result, int32_t creator, int32_t child)
{
    return result > 0 && result < creator && child > creator;
}

/* strace leaves the pid out only while it has a single task, which a new child never is. */
static bool next_line_has_pid(struct log *log)
{
    const struct line *line;
    for (size_t i = 1; i < NEARBY_LINES && (line = log_line_at(log, i)); i++)
        if (line_is_of_task(line))
            return line->prefix.tid;
    return true;
}

bool log_attaches_anew(struct log *log)
{
    const struct line *line = current_line(log);
    return line->kind == LINE_ATTACHED &&
           (span_starts(line->body, " with ") || span_starts(line->body, " - interrupt") ||
            !next_line_has_pid(log));
}

static struct origin guess_origin(struct log *log, int32_t tid, bool is_process)
{
    const struct logged_task *creator = unexplained_spawner(log);
    if (creator)
        return (struct origin){creator->key, pending_flags(creator), .has_creator = true};
    if (log_attaches_anew(log)) {
        log->session++;
        log->has_calls = false;
    }
    creator = likeliest_creator(log, tid);
    if (!creator)
        return (struct origin){.is_stranger = log->session > 0};
    enum kinship kinship = is_process ? KIN_PROCESS : log_find_kinship(log, tid, creator->pid);
    if (kinship == KIN_STRANGER)
        return (struct origin){.is_stranger = true};
    return (struct origin){creator->key, kinship == KIN_PROCESS ? SIGCHLD : THREAD_FLAGS, true,
                           .is_guess = true};
}

struct origin log_find_origin(struct log *log, int32_t tid)
{
    struct origin inner = {0};
    bool is_process = false;
    size_t limit = log->tasks.count ? SIZE_MAX : NEARBY_LINES;
    const struct line *line;
    log->search_count++;
    for (size_t i = 0; i < limit && (line = log_line_at(log, i)); i++) {
        if (line->prefix.tid == tid) {
            is_process = is_process || only_a_process_would(line);
            if (line->kind == LINE_EXIT && limit == SIZE_MAX)
                limit = i + NEARBY_LINES;
        } else if (spawn_result(line) == tid) {
            return origin_at(log, line);
        } else if (line_is_spawn(line) && line->kind == LINE_RESUMED) {
            struct logged_task *other = task_on(log, line);
            if (!other || !is_spawning(other) || other->last_search == log->search_count)
                continue;
            other->last_search = log->search_count;
            if (!inner.has_creator && may_be_inner_id(spawn_result(line), other->key, tid))
                inner = origin_at(log, line);
        } else if (reaps(line, tid) && !unexplained_spawner(log) && log->tasks.count) {
            return (struct origin){line->prefix.tid, SIGCHLD, .has_creator = true,
                                   .is_guess = true};
        }
    }
    return inner.has_creator ? inner : guess_origin(log, tid, is_process);
}

static int32_t own_tid(const struct line *line)
{
    bool tells = line->call == CALL_set_tid_address || line->call == CALL_gettid ||
                 line->call == CALL_getpid;
    return line_is_call(line) && tells ? line_result_tid(line) : 0;
}

static void gather_children(struct log *log, size_t limit, struct map *children)
{
    const struct line *line;
    for (size_t i = 0; i < limit && (line = log_line_at(log, i)); i++) {
        int32_t child = line->kind == LINE_ATTACHED ? line->prefix.tid : spawn_result(line);
        if (child)
            map_put(children, (uint64_t)child, log);
    }
}

/* The lowest pid in sight that belongs to no task yet, and that no clone returns. */
static int32_t lowest_unclaimed_tid(struct log *log, size_t limit, int32_t above)
{
    struct map children = {0};
    gather_children(log, limit, &children);
    int32_t lowest = 0;
    const struct line *line;
    for (size_t i = 0; i < limit && (line = log_line_at(log, i)); i++) {
        int32_t tid = line->prefix.tid;
        if (line_is_of_task(line) && tid > above && (!lowest || tid < lowest) &&
            !find_task(log, tid) && !map_get(&children, (uint64_t)tid))
            lowest = tid;
    }
    map_free(&children);
    return lowest;
}

int32_t log_find_root_tid(struct log *log)
{
    int32_t tid = lowest_unclaimed_tid(log, SIZE_MAX, 0);
    if (tid || log->tasks.count)
        return tid;
    const struct line *line;
    for (size_t i = 0; !tid && (line = log_line_at(log, i)) && !line->prefix.tid; i++)
        tid = own_tid(line);
    return tid ? tid : log_name_tid(log->window.stream->name, NULL);
}

/* Any task's line, if `tid` is 0. */
static bool appears_soon(struct log *log, int32_t tid)
{
    const struct line *line;
    for (size_t i = 1; i < NEARBY_LINES && (line = log_line_at(log, i)); i++)
        if (line->prefix.tid && (!tid || line->prefix.tid == tid))
            return true;
    return false;
}

int32_t log_find_child_key(struct log *log, const struct logged_task *creator, int32_t result)
{
    const struct line_stream *stream = log->window.stream;
    if (stream->has_task && stream->has_task(stream, result))
        return result;
    if (!stream->has_task && !log->has_pids) {
        /* Whether -f was given is settled by the first child. */
        log->has_pids = log->untraced_children == 0 && appears_soon(log, 0);
        if (!log->has_pids)
            return 0;
    }
    if (result < creator->key && !appears_soon(log, result)) {
        int32_t outer = lowest_unclaimed_tid(log, NEARBY_LINES, creator->key);
        if (outer)
            return outer;
    }
    return stream->has_task ? 0 : result;
}

static bool attach_folder_of(struct log *log, const struct line *line)
{
    const struct item *first = &line->arguments[0];
    struct span text = first->text, folder = first->decoration;
    bool truncated = false;
    take_label(&text);
    if (line->call == CALL_getcwd ? !read_quoted(text, &folder, &truncated) || truncated
                                  : !(span_starts(text, "AT_FDCWD") || span_starts(text, "-100")) ||
                                        !take(&folder, "<") || !take_suffix(&folder, ">"))
        return false;
    attach_unescaped(&log->decoder.builder, ATTACH_STRING, SLOT_CWD, folder);
    return true;
}

void log_attach_cwd(struct log *log)
{
    const struct line *line;
    for (size_t i = 0; (line = log_line_at(log, i)); i++) {
        if (line->kind != LINE_CALL)
            continue;
        if (line_operation(line) == OP_CHDIR ||
            (line->argument_count && attach_folder_of(log, line)))
            return;
    }
}
