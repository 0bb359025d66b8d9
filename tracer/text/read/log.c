/* A log from its first line to its last: whether it is one, and what each line is. */

#include <sys/wait.h>

#include "stctrace/system.h"
#include "tracer/text/read/state.h"
#include "tracer/text/read/value.h"

enum { LINES_TO_RECOGNISE = 200 };

int32_t log_name_tid(const char *path, size_t *stem_size)
{
    struct span name = span_of(path, strlen(path));
    if (!take_suffix(&name, ".gz"))
        take_suffix(&name, ".zst");
    const char *dot = memrchr(name.at, '.', span_size(name));
    if (!dot)
        return 0;
    int32_t tid;
    name.at = dot + 1;
    if (stem_size)
        *stem_size = (size_t)(dot - path);
    return take_tid(&name, &tid) && span_is_empty(name) ? tid : 0;
}

static bool read_signal(struct span text, int64_t *number)
{
    uint64_t value;
    if (!read_value(text, &value) || value == 0 || value >= 0x7f)
        return false;
    *number = (int64_t)value;
    return true;
}

static void handle_signal(struct log *log, struct logged_task *task)
{
    const struct line *line = current_line(log);
    struct span text = line->body;
    bool group_stop = take(&text, "stopped by ");
    take(&text, "{si_signo=");
    uint32_t stack = log_stack_of_line(log, CALL_UNKNOWN);
    struct event *event = log_begin_event(log, EVENT_SIGNAL, task, &line->prefix);
    event->stack = stack;
    event->signal.group_stop = group_stop;
    if (!read_signal(text, &event->signal.number)) {
        log_count_unreadable(log);
        return;
    }
    builder_attach(&log->decoder.builder, ATTACH_TEXT, SLOT_SUBJECT, line->body.at,
                   span_size(line->body));
    log_send_event(log);
}

static void handle_exit(struct log *log, struct logged_task *task)
{
    struct span text = current_line(log)->body;
    uint64_t status;
    int64_t signal_number;
    int32_t former;
    if (span_starts(text, "exited")) {
        log->exit_lines = EXITS_SHOWN;
        log->silent_exits |= !task->called_exit && task->tid == task->pid;
    }
    if (take(&text, "exited with ") && take_decimal(&text, &status))
        log_task_end(log, task, W_EXITCODE((int)(status & 0xff), 0), false);
    else if (take(&text, "killed by ") && read_signal(text, &signal_number))
        log_task_end(log, task,
                     (int)signal_number | (span_find(text, "(core dumped)") ? WCOREFLAG : 0),
                     false);
    else if (take(&text, "superseded by execve in pid ") && take_tid(&text, &former))
        log_handle_superseded(log, task, former);
    else
        log_count_unreadable(log);
}

/* What a task did between two attaches is not known, so it starts afresh. */
static void handle_attach(struct log *log, struct logged_task *known)
{
    if (known && known->has_lines && log_attaches_anew(log))
        log_task_end(log, known, 0, true);
    log_task_of_line(log);
}

static void handle_notice(struct log *log, const struct line *line)
{
    struct logged_task *task = find_task(log, line->prefix.tid);
    struct span text = line->body;
    int32_t threads;
    if (take(&text, " with ") && take_tid(&text, &threads))
        log->announced_threads += (uint64_t)threads - 1;
    if (line->kind == LINE_ATTACHED)
        handle_attach(log, task);
    else if (line->kind == LINE_DETACHED && task)
        log_task_end(log, task, task->exit_status, !task->called_exit);
    else if (line->kind == LINE_PERSONALITY && (task || (task = log->unprefixed)))
        task->abi = span_starts(line->body, "32")    ? ABI_I386
                    : span_starts(line->body, "x32") ? ABI_X32
                                                     : ABI_X86_64;
}

/* A program may print "f(x) = 3" where strace would have put a pid or a time, or inside a call. */
static bool is_output(const struct log *log, const struct line *line)
{
    if (line->call != CALL_UNKNOWN || line->kind != LINE_CALL || line->prefix.tid ||
        line->prefix.flags)
        return false;
    return log->time_base != TIME_NONE || (log->last_task && log->last_task->pending.active);
}

static void note_first_call(struct log *log, const struct line *line)
{
    if (line->call == CALL_UNKNOWN) {
        if (ends_in_call_name(line->name))
            count_line(&log->glued_names, line);
        return;
    }
    call_set_add(&log->seen, line->call);
    log->ran_loader |= line_operation(line) == OP_OPEN && span_find(line->body, "\"/etc/ld.so.");
}

static void handle_call_line(struct log *log)
{
    if (is_output(log, current_line(log))) {
        count_line(&log->foreign_lines, current_line(log));
        return;
    }
    log->has_calls = true;
    if (!call_set_has(&log->seen, current_line(log)->call))
        note_first_call(log, current_line(log));
    struct logged_task *task = log_task_of_line(log);
    const struct syscall *row = syscall_row(current_line(log)->call);
    if ((row->result == RESULT_FD || row->operation == OP_CLOSE) && log->has_pids)
        log_follow_descriptors(log, task);
    if (current_line(log)->kind == LINE_CALL)
        log_handle_call(log, task);
    else
        log_handle_resumed(log, task);
    if (current_line(log)->ending == ENDING_DETACHED)
        log_task_end(log, task, 0, true);
    else if (task->called_exit && !task->pending.active)
        log_task_exiting(log, task);
}

static void handle_line(struct log *log, const struct line *line)
{
    switch (line->kind) {
    case LINE_CALL:
    case LINE_RESUMED:
        handle_call_line(log);
        break;
    case LINE_SIGNAL:
        handle_signal(log, log_task_of_line(log));
        break;
    case LINE_EXIT:
        handle_exit(log, log_task_of_line(log));
        break;
    case LINE_ATTACHED:
    case LINE_DETACHED:
    case LINE_PERSONALITY:
        handle_notice(log, line);
        break;
    case LINE_UNREADABLE:
        log_count_unreadable(log);
        break;
    case LINE_FOREIGN:
        count_line(&log->foreign_lines, line);
        break;
    case LINE_IGNORED:
        break;
    }
}

static bool step(struct source *source, struct consumer *consumer, struct failure *failure)
{
    struct log *log = (struct log *)source;
    const struct line_stream *stream = log->window.stream;
    log->consumer = consumer;
    if (!log->started) {
        log->started = true;
        struct event start = {EVENT_START, .start = {.source = SOURCE_LOG, log->time_base}};
        start.start.promises = log->needs.network ? PROMISE_NETWORK : 0;
        send_with_string(consumer, &start, SLOT_COMMAND, stream->name);
    }
    if (window_advance(&log->window)) {
        handle_line(log, current_line(log));
        return true;
    }
    MAP_FOR_EACH (entry, &log->tasks)
        log_abandon_call(log, entry->value, false);
    log_note_gaps(log);
    send_errors(&stream->failure, &stream->warning, consumer, failure);
    send_end(consumer, log->unparsed_lines);
    return false;
}

static void close_log(struct source *source)
{
    struct log *log = (struct log *)source;
    MAP_FOR_EACH (entry, &log->tasks) {
        buffer_free(&((struct logged_task *)entry->value)->pending.text);
        free(entry->value);
    }
    map_free(&log->tasks);
    log_frames_free(&log->frames);
    builder_free(&log->decoder.builder);
    window_close(&log->window);
    free(log);
}

/* What the beginning of a file holds. */
struct census {
    size_t lines, strace_lines, unknown_calls;
    size_t known_calls, damaged_lines;
    enum damage damage;
    const char *other_tracer;
    bool has_table;
};

static struct census take_census(struct log *log)
{
    struct census census = {0};
    const struct line *line;
    while (census.strace_lines < LINES_TO_RECOGNISE &&
           (line = window_peek(&log->window, census.lines))) {
        census.lines++;
        census.has_table |= span_starts(line->text, "% time");
        if (!census.other_tracer && !census.strace_lines)
            census.other_tracer = other_tracer_of(line);
        enum damage damage = line->kind == LINE_UNREADABLE ? damage_of(line->text) : DAMAGE_UNKNOWN;
        census.damaged_lines += damage != DAMAGE_UNKNOWN;
        census.damage = census.damage ? census.damage : damage;
        if (!line_is_of_task(line))
            continue;
        census.known_calls += line->call != CALL_UNKNOWN;
        if (line_is_call(line) && line->call == CALL_UNKNOWN &&
            !span_starts(line->name, "syscall_") && !span_starts(line->name, "SYS_"))
            census.unknown_calls++;
        else
            census.strace_lines++;
        if (log->time_base == TIME_NONE && (line->prefix.flags & KNOWN_TIME))
            log->time_base = line->prefix.time_base;
    }
    return census;
}

static bool recognise(struct log *log, struct failure *failure)
{
    const struct line_stream *stream = log->window.stream;
    struct census census = take_census(log);
    if (failed(&stream->failure))
        return FAIL(failure, "%s", stream->failure.message);
    if (census.other_tracer)
        return FAIL(failure, "%s %s", stream->name, census.other_tracer);
    if (census.damaged_lines && !census.known_calls)
        return FAIL(failure, "cannot read %s: %s", stream->name, damage_advice(census.damage));
    if (census.strace_lines > 0 && census.strace_lines >= census.unknown_calls)
        return true;
    if (failed(&stream->warning))
        return FAIL(failure, "%s", stream->warning.message);
    if (census.lines == 0)
        return FAIL(failure, "%s is empty", stream->name);
    if (census.unknown_calls)
        return FAIL(failure, "%s is no strace log: most of its calls are not Linux system calls",
                    stream->name);
    if (census.has_table)
        return FAIL(failure, "%s has only the table of strace -c; -C keeps the calls too",
                    stream->name);
    return FAIL(failure,
                "%s is no strace log and no recording (for block numbers, add --format blocks)",
                stream->name);
}

static bool is_wanted(const struct needs *needs, enum call_id call)
{
    const struct syscall *row = syscall_row(call);
    bool modelled =
        (row->classes & CLASS_ANALYSED) || row->operation != OP_NONE || row->result == RESULT_FD;
    return (needs->analysed_calls && modelled) || call_set_has(&needs->calls, call) ||
           call_set_has(&needs->contents, call);
}

static struct log *new_log(const struct needs *needs)
{
    struct log *log = allocate(1, sizeof *log);
    log->source = (struct source){step, close_log};
    log->needs = *needs;
    for (enum call_id call = CALL_UNKNOWN; call < CALL_COUNT; call++) {
        enum operation operation = syscall_row(call)->operation;
        if (is_wanted(needs, call))
            call_set_add(&log->wanted, call);
        if (operation == OP_SPAWN || operation == OP_EXEC || call == CALL_getcwd ||
            call == CALL_exit || call == CALL_exit_group)
            call_set_add(&log->parsed, call);
    }
    call_set_merge(&log->parsed, &log->wanted);
    return log;
}

static struct source *begin(struct log *log, struct line_stream *stream, struct failure *failure)
{
    if (!stream) {
        free(log);
        return NULL;
    }
    window_open(&log->window, stream);
    if (recognise(log, failure))
        return &log->source;
    close_log(&log->source);
    return NULL;
}

struct source *log_open(struct input *input, const struct needs *needs, struct failure *failure)
{
    struct log *log = new_log(needs);
    return begin(log, single_file_open(input, &log->parsed), failure);
}

struct source *log_set_open(const struct log_file *files, size_t count, const struct needs *needs,
                            uint64_t *bytes_read, struct failure *failure)
{
    struct log *log = new_log(needs);
    return begin(log, file_set_open(files, count, &log->parsed, bytes_read, failure), failure);
}
