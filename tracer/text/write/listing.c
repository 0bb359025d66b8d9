/* The listing's sink: which tasks, calls and signals are shown, and when their text is written. */
#include <errno.h>
#include <libgen.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/arch/numbers.h"
#include "tracer/text/write/requests.h"
#include "tracer/text/write/state.h"

enum {
    DEFAULT_STRING_LIMIT = 32,
    DEFAULT_COLUMN = 40,
    SHARED_BUFFER = 1 << 16,
    OWN_BUFFER = 1 << 13
};

/* A line from the tracer itself on standard error. It is signed, unless it is in brackets. */
static __attribute__((format(printf, 2, 3))) void notify(struct listing *listing,
                                                         const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!listing->options->output) {
        listing_end_line(listing, listing->open_line, " <unfinished ...>");
        stream_drain(&listing->stream, &listing->failure);
    }
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    if (text[0] == '[')
        dprintf(STDERR_FILENO, "%s\n", text);
    else
        dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, text);
}

static bool gives_notice(const struct listing *listing, enum notice notice)
{
    return !(listing->hidden_notices & notice);
}

static void announce_attached(struct listing *listing)
{
    if (listing->attached_threads > 1)
        notify(listing, "Process %d attached with %d threads", listing->attached_pid,
               listing->attached_threads);
    else if (listing->attached_threads)
        notify(listing, "Process %d attached", listing->attached_pid);
    listing->attached_threads = 0;
}

/* The threads of a process that -p names follow it at once, and share its notice. */
static void note_attached(struct listing *listing, const struct event *event)
{
    if (listing->attached_threads && event->pid == listing->attached_pid) {
        listing->attached_threads++;
        return;
    }
    announce_attached(listing);
    listing->attached_pid = event->tid;
    listing->attached_threads = 1;
    if (event->task.creator_tid)
        announce_attached(listing);
}

static void add_task(struct listing *listing, const struct event *event)
{
    bool is_root = !event->task.creator_tid, from_log = listing->source == SOURCE_LOG;
    uint64_t key = host_key(event->host, event->tid);
    bool is_named = is_root && (event->tid == event->pid ||
                                listing->tasks.count <
                                    listing->options->attach_count + listing->options->launches ||
                                !listing->tasks.count);
    if (!(is_named || listing->options->follow || from_log) || map_get(&listing->tasks, key))
        return;
    struct listed_task *task = allocate(1, sizeof *task);
    const struct listed_task *creator =
        map_get(&listing->tasks, host_key(event->host, event->task.creator_tid));
    *task = (struct listed_task){
        .tid = event->tid, .abi = creator ? creator->abi : ABI_X86_64, .stream = &listing->stream};
    if (listing->separately) {
        bool append =
            listing->options->append || map_get(&listing->used_files, (uint32_t)event->tid);
        task->stream = allocate(1, sizeof *task->stream);
        *task->stream = stream_for_task(listing->options->output, event->tid, append);
        map_put(&listing->used_files, (uint32_t)event->tid, listing);
    }
    map_put(&listing->tasks, key, task);

    if (gives_notice(listing, NOTICE_ATTACH) && !from_log &&
        (!is_root || listing->source == SOURCE_ATTACH || listing->tasks.count > 1))
        note_attached(listing, event);
}

static void free_task(struct listing *listing, struct listed_task *task)
{
    listing_end_line(listing, task, " <unfinished ...>");
    if (listing->separately) {
        stream_close(task->stream, true, &listing->failure);
        free(task->stream);
    }
    free(task);
}

static bool hides_signal(const struct listing *listing, int64_t number)
{
    return number >= 1 && number <= 64 && (listing->options->hidden_signals >> (number - 1) & 1);
}

static void on_task_exit(struct listing *listing, struct listed_task *task,
                         const struct event *event)
{
    int status = (int)event->exit.wait_status;
    bool shown = WIFSIGNALED(status) ? !hides_signal(listing, WTERMSIG(status))
                                     : gives_notice(listing, NOTICE_EXIT);
    if (!event->exit.detached && shown && prints_lines(listing))
        listing->notation->exit(listing, task, event);
    free_task(listing, map_remove(&listing->tasks, host_key(event->host, event->tid)));
    if (event->exit.detached && gives_notice(listing, NOTICE_ATTACH) &&
        listing->source != SOURCE_LOG)
        notify(listing, "Process %d detached", event->tid);
}

/* A thread that runs a new program takes over its leader's id, in the middle of the call. */
static void on_exec(struct listing *listing, struct listed_task *leader, const struct event *event)
{
    int32_t former_tid = (int32_t)event->exec.former_tid;
    if (former_tid == event->tid || !former_tid)
        return;
    struct listed_task *former = map_remove(&listing->tasks, host_key(event->host, former_tid));
    if (!former)
        return;
    char ending[48];
    snprintf(ending, sizeof ending, " <pid changed to %d ...>", event->tid);
    listing_end_line(listing, former, ending);
    if (prints_lines(listing) && gives_notice(listing, NOTICE_THREAD_EXECVE))
        listing->notation->superseded(listing, leader, event);
    leader->selected = former->selected;
    leader->half_shown = former->half_shown;
    free_task(listing, former);
}

static enum call_status status_of(const struct event *call)
{
    if (call->flags & CALL_DETACHED)
        return STATUS_DETACHED;
    if (!(call->flags & KNOWN_RESULT))
        return STATUS_UNFINISHED;
    return result_is_error(call->result) ? STATUS_FAILED : STATUS_SUCCESSFUL;
}

static void note_call(struct listing *listing, struct listed_task *task, const struct event *call)
{
    int number =
        call->flags & KNOWN_NUMBER ? (int)call->number : syscall_number(call->abi, call->call);
    task->last_number = number < 0 ? 0 : (uint32_t)(number & ~X32_CALL_BIT);
    if (call->abi != task->abi && gives_notice(listing, NOTICE_PERSONALITY) &&
        listing->source != SOURCE_LOG)
        notify(listing, "[ Process PID=%d runs in %s mode. ]", task->tid,
               call->abi == ABI_I386  ? "32 bit"
               : call->abi == ABI_X32 ? "x32"
                                      : "64 bit");
    task->abi = call->abi;
}

static bool is_selected(const struct listing *listing, const struct event *call)
{
    return !listing->satisfied &&
           call_is_selected(&listing->options->selection, call, listing->style.effect);
}

static void choose_style(struct listing *listing, const struct event *call)
{
    const struct listing_options *options = listing->options;
    listing->style.unabridged =
        options->unabridged || call_set_has(&options->unabridged_calls[call->abi], call->call);
    listing->style.shallow = call_set_has(&options->shallow_calls[call->abi], call->call);
    listing->style.raw = call_set_has(&options->raw_calls[call->abi], call->call);
}

/* With a filter on status, nothing can be shown before the result is known. */
static void on_entry(struct listing *listing, struct listed_task *task, const struct event *call)
{
    note_call(listing, task, call);
    choose_style(listing, call);
    task->selected = is_selected(listing, call);
    if (task->selected && listing->notation->entry && prints_lines(listing) &&
        !listing->options->hidden_statuses)
        listing->notation->entry(listing, task, call);
}

/* The model is not told of an injected success, but the program was. */
static struct event as_program_saw(const struct event *call)
{
    struct event seen = *call;
    const uint64_t *result = event_words(call, SLOT_RESULT, 1);
    if (result) {
        seen.result = (int64_t)*result;
        seen.flags |= KNOWN_RESULT;
    }
    return seen;
}

static void list_call(struct listing *listing, struct listed_task *task, const struct event *call)
{
    const struct listing_options *options = listing->options;
    if (listing->summary && !(call->flags & CALL_WITHDRAWN))
        summary_count(listing->summary, call, options);
    if (options->hidden_statuses & status_of(call))
        return;
    choose_style(listing, call);
    if (prints_lines(listing))
        listing->notation->call(listing, task, call);
    listing->satisfied |= ++listing->listed_calls == options->call_limit;
}

static void on_call(struct listing *listing, struct listed_task *task, const struct event *call)
{
    struct event injected;
    if (call->flags & CALL_INJECTED) {
        injected = as_program_saw(call);
        call = &injected;
    }
    note_call(listing, task, call);
    if (task->half_shown ||
        (!(call->flags & CALL_WITHDRAWN) && (task->selected || is_selected(listing, call))))
        list_call(listing, task, call);
    task->selected = false;
    if (call->call != CALL_restart_syscall)
        task->last_call = call->call;
}

static bool shows_request(struct listing *listing, const struct event *request)
{
    unsigned hidden = listing->options->hidden_statuses;
    /* They go with io_uring_enter, whatever calls they are like. */
    struct call_selection by_file = listing->options->selection;
    memset(by_file.hidden_calls, 0, sizeof by_file.hidden_calls);
    return shows_requests(listing) && !listing->satisfied &&
           call_is_selected(&by_file, request, listing->style.effect) &&
           (!hidden || (request->kind == EVENT_REQUEST && !(hidden & status_of(request))));
}

static void on_task_event(struct listing *listing, struct listed_task *task,
                          const struct event *event)
{
    if (event->kind == EVENT_CALL)
        on_call(listing, task, event);
    else if (event->kind == EVENT_ENTER)
        on_entry(listing, task, event);
    else if (event->kind == EVENT_THREAD_NAME)
        snprintf(task->name, sizeof task->name, "%s", event_text(event, SLOT_SUBJECT));
    else if (event->kind == EVENT_EXEC)
        on_exec(listing, task, event);
    else if (event->kind == EVENT_PROBE && prints_lines(listing))
        listing->notation->probe(listing, task, event);
    else if (is_listed_request(event) && shows_request(listing, event))
        listing->notation->request(listing, task, event);
    else if (event->kind == EVENT_SIGNAL && prints_lines(listing) &&
             !hides_signal(listing, event->signal.number))
        listing->notation->signal(listing, task, event);

    /* On standard error, a task that waits for us should not get ahead of its own lines. */
    bool in_step = !listing->options->output && listing->source != SOURCE_LOG &&
                   !(event->flags & CALL_UNSTOPPED);
    if (in_step || task->stream->pending.size >= (listing->separately ? OWN_BUFFER : SHARED_BUFFER))
        stream_drain(task->stream, &listing->failure);
}

static void on_event(struct sink *sink, const struct event *event, const struct effect *effect)
{
    struct listing *listing = (struct listing *)sink;
    listing->started = true;
    listing->style.effect = effect;
    if (event->kind == EVENT_START) {
        stream_drain(&listing->stream, &listing->failure); /* Empties an old file. */
        listing->source = (enum source_kind)event->start.source;
        listing->utc_offset = event->start.time_base == TIME_EPOCH ? event->start.utc_offset : 0;
    } else if (event->kind == EVENT_TASK) {
        add_task(listing, event);
    } else if (event->kind == EVENT_NOTE) {
        const char *message = event_string(event, ATTACH_STRING, SLOT_MESSAGE);
        if (message && !listing->options->report_shows_notes)
            notify(listing, "warning: %s", message);
    } else if (event->kind != EVENT_DESCRIPTOR && event->kind != EVENT_MAPPING &&
               event->kind != EVENT_FRAME) {
        if (listing->attached_threads && event->kind != EVENT_THREAD_NAME)
            announce_attached(listing);
        struct listed_task *task = map_get(&listing->tasks, host_key(event->host, event->tid));
        if (task && event->kind == EVENT_EXIT)
            on_task_exit(listing, task, event);
        else if (task)
            on_task_event(listing, task, event);
    }
}

static void flush(struct sink *sink)
{
    struct listing *listing = (struct listing *)sink;
    announce_attached(listing);
    if (!listing->separately)
        stream_drain(&listing->stream, &listing->failure);
    else
        MAP_FOR_EACH (entry, &listing->tasks)
            stream_drain(((struct listed_task *)entry->value)->stream, &listing->failure);
}

static bool finish(struct sink *sink, struct failure *failure)
{
    struct listing *listing = (struct listing *)sink;
    MAP_FOR_EACH (entry, &listing->tasks)
        free_task(listing, entry->value);
    if (listing->summary)
        summary_write(listing->summary, listing->options, &listing->stream.pending);
    stream_close(&listing->stream, listing->started, &listing->failure);
    bool survives = listing->options->survives_errors && failed(&listing->failure);
    if (survives)
        dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, listing->failure.message);
    bool whole = survives || failure_forward(failure, &listing->failure);
    printer_free(&listing->printer);
    map_free(&listing->tasks);
    map_free(&listing->used_files);
    buffer_free(&listing->text);
    free(listing->summary);
    free(listing);
    return whole;
}

static bool check_options(const struct listing_options *options, struct failure *failure)
{
    if (options->wall_clock && !options->summary)
        return FAIL(failure, "-w goes with -c or -C");
    if (options->column_count && !options->summary)
        return FAIL(failure, "-U goes with -c or -C");
    if (!options->separately || !options->output)
        return true;
    if (options->summary)
        return FAIL(failure, "-c and -C make one table, and -ff a file for each task; use -f");
    if (is_command(options->output))
        return FAIL(failure, "-ff writes files, and cannot feed a command; use -f");
    char *path = copy_string(options->output);
    bool writable = access(dirname(path), W_OK | X_OK) == 0 ||
                    FAIL(failure, "cannot write the listing to %s.PID: %m", options->output);
    free(path);
    return writable;
}

static void tell_of_path(struct listing *listing, const struct selected_path *path)
{
    if (path->resolved && strcmp(path->given, path->resolved) != 0 &&
        gives_notice(listing, NOTICE_PATH_RESOLUTION))
        notify(listing, "Requested path \"%s\" resolved into \"%s\"", path->given, path->resolved);
}

static bool wants_colour(const struct listing *listing)
{
    if (listing->options->colour != COLOUR_AUTO)
        return listing->options->colour == COLOUR_ALWAYS;
    return !listing->separately && terminal_takes_colour(listing->stream.fd);
}

struct sink *listing_open(const struct listing_options *options, struct failure *failure)
{
    if (!check_options(options, failure))
        return NULL;
    struct listing *listing = allocate(1, sizeof *listing);
    bool quiet =
        !options->notices_chosen && (options->output ? !options->attach_count : options->json);
    *listing = (struct listing){
        .sink = {listing_add_needs, on_event, flush, finish,
                 .uses_effects =
                     listing_names_files(options) || options->stacks || options->may_show_probes},
        .options = options,
        .notation = options->json ? &json_notation : &strace_notation,
        .style = {.string_limit =
                      options->string_limit_given ? options->string_limit : DEFAULT_STRING_LIMIT,
                  .hex = options->hex,
                  .constants = options->constants,
                  .descriptors = options->descriptors,
                  .ids = options->ids},
        .result_column = options->column_given ? options->column : DEFAULT_COLUMN,
        .hidden_notices = quiet ? NOTICE_ATTACH | NOTICE_PERSONALITY : options->hidden_notices,
        .separately = options->separately && options->output,
        .summary = options->summary ? allocate(1, sizeof(struct summary)) : NULL,
    };
    if (!stream_open(&listing->stream, listing->separately ? NULL : options->output,
                     options->append, failure)) {
        finish(&listing->sink, failure);
        return NULL;
    }
    listing->coloured = wants_colour(listing);
    for (size_t i = 0; i < options->selection.paths.count; i++)
        tell_of_path(listing, &options->selection.paths.items[i]);
    return &listing->sink;
}
