/* Calls, whole or in halves, and what they do to tasks. */
#include <signal.h>
#include <sys/wait.h>

#include "stctrace/system.h"
#include "tracer/text/read/state.h"
#include "tracer/text/read/value.h"

/* One call on its way to the consumer. */
struct parsed_call {
    const struct line *line;
    uint32_t flags, stack;
    int32_t former_tid; /* Of a thread whose exec made it the leader, or 0. */
};

void log_count_unreadable(struct log *log)
{
    const struct line *line = current_line(log);
    struct span text = {line->text.at, line->frames.at};
    log->damages |= 1U << damage_of(text);
    note_unreadable_line(log->consumer, &log->unparsed_lines, line->file, line->number, text.at,
                         span_size(text));
}

uint32_t log_stack_of_line(struct log *log, enum call_id call)
{
    struct span frames = current_line(log)->frames;
    if (span_is_empty(frames) || !call_set_has(&log->needs.stacks, call))
        return 0;
    return log_frames_add(&log->frames, frames, log->consumer);
}

static bool has_result(const struct line *line)
{
    return line->ending == ENDING_RESULT || line->ending == ENDING_DOUBTFUL;
}

static void send_call(struct log *log, const struct logged_task *task, enum event_kind kind,
                      const struct parsed_call *call)
{
    const struct line *line = call->line;
    if (!call_set_has(&log->wanted, line->call))
        return;
    bool with_text = call_set_has(&log->needs.contents, line->call);
    struct event *event = log_begin_event(log, kind, task, &line->prefix);
    event->call = line->call;
    event->flags |= call->flags;
    event->stack = call->stack;
    bool understood = read_call_arguments(&log->decoder, line);
    if (log->needs.network && is_socket_call(line->call))
        count_socket_call(&log->decoder, line);
    if (with_text)
        attach_argument_texts(&log->decoder, line);
    if (has_result(line) && !(understood && read_call_result(&log->decoder, line, with_text))) {
        log_count_unreadable(log);
        if (!(call->flags & CALL_WAS_ENTERED))
            return;
    }
    log_send_event(log);
}

static void send_exec(struct log *log, struct logged_task *task, const struct parsed_call *call)
{
    struct prefix now = current_line(log)->prefix;
    now.flags &= KNOWN_TIME;
    now.ip = now.number = 0;
    task->pid = task->tid;
    log_begin_event(log, EVENT_EXEC, task, &now)->exec.former_tid =
        call->former_tid ? call->former_tid : task->tid;
    if (call->line)
        attach_program(&log->decoder, call->line);
    log_send_event(log);
}

static void note_exit_call(struct logged_task *task, const struct line *line)
{
    struct span text = line->argument_count ? line->arguments[0].text : line->name;
    uint64_t status = 0;
    take_label(&text);
    take_number(&text, &status);
    task->called_exit = true;
    task->exit_status = W_EXITCODE((int)(status & 0xff), 0);
}

static void finish_call(struct log *log, struct logged_task *task, const struct parsed_call *call)
{
    const struct line *line = call->line;
    enum operation operation = line_operation(line);

    if (line->call == CALL_exit || line->call == CALL_exit_group)
        note_exit_call(task, line);
    bool replaced = operation == OP_EXEC && has_result(line) && span_first(line->result) == '0';
    if (replaced || call->former_tid)
        send_exec(log, task, call);
    if (operation == OP_SPAWN) {
        uint64_t flags;
        bool is_current = line == current_line(log);
        if (has_result(line))
            log_task_spawned(log, task,
                             read_clone_flags(line->call, line->body, &flags) ? flags : SIGCHLD);
        task->early_child = 0;
        line = is_current ? current_line(log) : line;
    }
    send_call(log, task, EVENT_CALL, &(struct parsed_call){line, call->flags, call->stack, 0});
}

/* The pending call, with whatever has been added to its text, as a line. */
static void recall(const struct unfinished_call *pending, enum ending ending, struct line *line)
{
    struct span text = span_of(pending->text.bytes, pending->text.size);
    *line = (struct line){
        .kind = LINE_CALL, .ending = ending, .call = pending->call, .prefix = pending->prefix};
    line->name = span_of(text.at, pending->name_size);
    line->body = (struct span){line->name.end, text.end};
    line->result = span_of(text.end, 0);
    line_split(line);
}

void log_abandon_call(struct log *log, struct logged_task *task, bool detached)
{
    if (!task->pending.active)
        return;
    task->pending.active = false;
    struct line line;
    recall(&task->pending, ENDING_UNFINISHED, &line);
    uint32_t flags = CALL_WAS_ENTERED | (detached ? CALL_DETACHED : 0);
    finish_call(log, task, &(struct parsed_call){&line, flags, task->pending.stack, 0});
}

static void suspend_call(struct log *log, struct logged_task *task, const struct parsed_call *call)
{
    const struct line *line = call->line;
    struct unfinished_call *pending = &task->pending;
    *pending = (struct unfinished_call){
        true, line->call, line->prefix, call->stack, span_size(line->name), pending->text};
    pending->text.size = 0;
    buffer_add(&pending->text, line->name.at, span_size(line->name));
    if (call_set_has(&log->parsed, line->call))
        buffer_add(&pending->text, line->body.at, span_size(line->body));
    if (line->call == CALL_exit || line->call == CALL_exit_group)
        note_exit_call(task, line);
    send_call(log, task, EVENT_ENTER, call);
}

void log_handle_call(struct log *log, struct logged_task *task)
{
    log_abandon_call(log, task, false);
    const struct line *line = current_line(log);
    struct parsed_call call = {.line = line, .stack = log_stack_of_line(log, line->call)};
    call.flags = line->ending == ENDING_DETACHED ? CALL_DETACHED : 0;
    if (line->ending == ENDING_UNFINISHED)
        suspend_call(log, task, &call);
    else
        finish_call(log, task, &call);
}

static bool is_in_exec(const struct logged_task *task)
{
    return task->pending.active && syscall_row(task->pending.call)->operation == OP_EXEC;
}

void log_handle_superseded(struct log *log, struct logged_task *leader, int32_t former_key)
{
    struct logged_task *former = find_task(log, former_key);
    log_abandon_call(log, leader, false);
    leader->called_exit = false;
    /* A thread that is inside its exec is dealt with when the call resumes. */
    if (!former || former == leader)
        return;
    former->pid = leader->pid;
    if (is_in_exec(former))
        return;
    log_abandon_call(log, former, false);
    send_exec(log, leader, &(struct parsed_call){.former_tid = former->tid});
    log_task_remove(log, former);
}

/* The second half of a thread's exec comes under the leader's id. Returns the thread's. */
static int32_t take_over_exec(struct log *log, struct logged_task *leader)
{
    struct logged_task *former = NULL;
    MAP_FOR_EACH (entry, &log->tasks) {
        struct logged_task *task = entry->value;
        if (task->pid == leader->pid && is_in_exec(task))
            former = task;
    }
    if (!former)
        return 0;
    log_abandon_call(log, leader, false);
    struct unfinished_call idle = leader->pending;
    leader->pending = former->pending;
    former->pending = idle;
    int32_t former_tid = former->tid;
    log_task_remove(log, former);
    return former_tid;
}

/* The log began, or was cut, between the halves: only the result can be used. */
static void handle_lone_half(struct log *log, struct logged_task *task)
{
    log_abandon_call(log, task, false);
    const struct line *line = current_line(log);
    if (!has_result(line))
        return;
    count_line(&log->lone_halves, line);
    finish_call(log, task,
                &(struct parsed_call){.line = line, .stack = log_stack_of_line(log, line->call)});
}

void log_handle_resumed(struct log *log, struct logged_task *task)
{
    const struct line *line = current_line(log);
    struct unfinished_call *pending = &task->pending;
    int32_t former_tid =
        line_operation(line) == OP_EXEC && !is_in_exec(task) ? take_over_exec(log, task) : 0;
    if (!pending->active || pending->call != line->call || pending->text.size > MAX_LINE_SIZE) {
        handle_lone_half(log, task);
        return;
    }
    if (!call_set_has(&log->parsed, line->call)) {
        pending->active = line->ending == ENDING_UNFINISHED;
        return;
    }
    buffer_add(&pending->text, line->body.at, span_size(line->body));
    if (!has_result(line))
        return;
    struct line whole;
    recall(pending, ENDING_NONE, &whole);
    if (!has_result(&whole))
        log_count_unreadable(log);
    pending->active = false;
    uint32_t stack = log_stack_of_line(log, line->call);
    finish_call(log, task,
                &(struct parsed_call){&whole, CALL_WAS_ENTERED, stack ? stack : pending->stack,
                                      former_tid});
}
