/* The listing's sink: which tasks, calls and signals are shown, and when their text is written. */
#include <errno.h>
#include <libgen.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/arch/numbers.h"
#include "tracer/text/write/state.h"

enum {
    DEFAULT_STRING_LIMIT = 32,
    DEFAULT_COLUMN = 40,
    SHARED_BUFFER = 1 << 16,
    OWN_BUFFER = 1 << 13
};

static bool prints_lines(const struct listing *listing)
{
    return listing->options->summary != SUMMARY_ONLY;
}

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
    bool is_named =
        is_root && (event->tid == event->pid ||
                    listing->tasks.count < listing->options->attach_count || !listing->tasks.count);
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
        (!is_root || listing->source == SOURCE_ATTACH))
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

static bool is_listed_path(const struct listing *listing, const char *name)
{
    for (size_t i = 0; name && i < listing->paths.count; i++)
        if (strcmp(listing->paths.items[i], name) == 0)
            return true;
    return false;
}

static const char *descriptor_name(struct listing *listing, const struct event *call, int slot)
{
    int fd = (int)call->args[slot];
    if (fd < 0 || !(call->flags & KNOWN_ARGUMENT(slot)))
        return NULL;
    const char *name = event_string(call, ATTACH_NAME, slot);
    struct descriptor_facts facts;
    return name ? name : effect_describe(listing->style.effect, fd, &facts) ? facts.name : NULL;
}

/* -P: a call is shown if it names one of the paths, or uses a descriptor that is open on one. */
static bool touches_paths(struct listing *listing, const struct event *call)
{
    const struct syscall *row = syscall_row(call->call);
    for (int slot = 0; slot < row->argument_count; slot++) {
        enum argument_kind kind = row->arguments[slot].kind;
        if (kind == ARG_PATH && is_listed_path(listing, event_string(call, ATTACH_STRING, slot)))
            return true;
        if ((kind == ARG_FD || kind == ARG_DIRFD) &&
            is_listed_path(listing, descriptor_name(listing, call, slot)))
            return true;
    }
    for (size_t i = 0; i < call->attachment_count; i++) {
        const struct attachment *name = &call->attachments[i];
        if (name->type == ATTACH_NAME && (name->index & NESTED_DESCRIPTOR) &&
            is_listed_path(listing, name->data))
            return true;
    }
    return false;
}

static bool is_selected(struct listing *listing, const struct event *call)
{
    return !call_set_has(&listing->options->hidden_calls[call->abi], call->call) &&
           (!listing->paths.count || touches_paths(listing, call));
}

/* With a filter on status, nothing can be shown before the result is known. */
static void on_entry(struct listing *listing, struct listed_task *task, const struct event *call)
{
    note_call(listing, task, call);
    task->selected = is_selected(listing, call);
    if (task->selected && listing->notation->entry && prints_lines(listing) &&
        !listing->options->hidden_statuses)
        listing->notation->entry(listing, task, call);
}

static void on_call(struct listing *listing, struct listed_task *task, const struct event *call)
{
    note_call(listing, task, call);
    bool withdrawn = call->flags & CALL_WITHDRAWN;
    if (task->half_shown || (!withdrawn && (task->selected || is_selected(listing, call)))) {
        if (listing->summary && !withdrawn)
            summary_count(listing->summary, call, listing->options->wall_clock);
        if (prints_lines(listing) && !(listing->options->hidden_statuses & status_of(call)))
            listing->notation->call(listing, task, call);
    }
    task->selected = false;
    if (call->call != CALL_restart_syscall)
        task->last_call = call->call;
}

static void on_task_event(struct listing *listing, struct listed_task *task,
                          const struct event *event)
{
    if (event->kind == EVENT_CALL)
        on_call(listing, task, event);
    else if (event->kind == EVENT_ENTER)
        on_entry(listing, task, event);
    else if (event->kind == EVENT_EXEC)
        on_exec(listing, task, event);
    else if (event->kind == EVENT_PROBE && prints_lines(listing))
        listing->notation->probe(listing, task, event);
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
        if (listing->attached_threads)
            announce_attached(listing);
        struct listed_task *task = map_get(&listing->tasks, host_key(event->host, event->tid));
        if (task && event->kind == EVENT_EXIT)
            on_task_exit(listing, task, event);
        else if (task)
            on_task_event(listing, task, event);
    }
}

static bool names_files(const struct listing_options *options)
{
    return options->paths.count ||
           (options->summary != SUMMARY_ONLY && (options->names || options->explain));
}

static void add_needs(struct sink *sink, struct needs *needs)
{
    const struct listing *listing = (struct listing *)sink;
    const struct listing_options *options = listing->options;
    struct call_set calls = {0};
    for (enum abi abi = 0; abi < ABI_COUNT; abi++)
        for (enum call_id call = 0; call < CALL_COUNT; call++)
            if (!call_set_has(&options->hidden_calls[abi], call))
                call_set_add(&calls, call);
    call_set_merge(&needs->calls, &calls);
    needs->analysed_calls |= names_files(options);
    needs->cpu_times |= options->summary && !options->wall_clock;
    if (!prints_lines(listing) && !options->paths.count)
        return;

    call_set_merge(&needs->contents, &calls);
    enum descriptor_names names = options->names         ? options->names
                                  : options->paths.count ? NAMES_PATHS
                                                         : NAMES_NONE;
    needs->descriptor_names = MAX(needs->descriptor_names, names);
    if (!prints_lines(listing))
        return;
    needs->in_step |= !options->output;
    needs->string_limit = MAX(needs->string_limit, listing->style.string_limit);
    needs->unabridged |= options->unabridged;
    if (options->stacks)
        call_set_merge(&needs->stacks, &calls);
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
    bool whole = failure_forward(failure, &listing->failure);

    for (size_t i = 0; i < listing->paths.count; i++)
        free(listing->paths.items[i]);
    free(listing->paths.items);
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

/* The kernel names a descriptor by its resolved path, so that is matched too. */
static void add_path(struct listing *listing, const char *path)
{
    ARRAY_PUSH(listing->paths, copy_string(path));
    char *resolved = realpath(path, NULL);
    if (!resolved)
        return;
    ARRAY_PUSH(listing->paths, resolved);
    if (strcmp(path, resolved) != 0 && gives_notice(listing, NOTICE_PATH_RESOLUTION))
        notify(listing, "Requested path \"%s\" resolved into \"%s\"", path, resolved);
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
        .sink = {add_needs, on_event, flush, finish,
                 .uses_effects =
                     names_files(options) || options->stacks || options->may_show_probes},
        .options = options,
        .notation = options->json ? &json_notation : &strace_notation,
        .style = {options->string_limit_given ? options->string_limit : DEFAULT_STRING_LIMIT,
                  options->unabridged, options->hex, options->names, NULL},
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
    for (size_t i = 0; i < options->paths.count; i++)
        add_path(listing, options->paths.items[i]);
    return &listing->sink;
}
