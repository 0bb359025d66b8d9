/*
 * The sink of --top. The tracer only adds to the current period. A thread of the view's own takes
 * that away once a second, looks at what is blocked, and draws; so no terminal can hold up a task.
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "analysis/model/model.h"
#include "analysis/top/display.h"
#include "analysis/top/held_output.h"
#include "stctrace/clock.h"
#include "stctrace/output_file.h"

enum { POLL_MILLISECONDS = 100 };

struct top {
    struct sink sink;
    struct top_options options;
    const char *title;
    struct arena arena;
    bool holds_terminal, started;
    struct held_output held;
    pthread_t thread;
    int ending; /* An eventfd. */

    pthread_mutex_t lock; /* For the next two. */
    struct period *current;
    struct map commands; /* Of the living threads, by tid. The model keeps them to the end. */
};

/* The view's thread. */
struct viewer {
    struct consumer waits;
    struct top *top;
    struct display *display; /* NULL if it prints blocks. */
    struct map commands;
    struct period *taken, *shown;
    int64_t began, taken_at, shown_at;
    struct buffer text;
};

static void take_wait(struct consumer *consumer, const struct event *event)
{
    struct viewer *viewer = (struct viewer *)consumer;
    blocked_add(&viewer->taken->blocked, event, map_get(&viewer->commands, (uint32_t)event->tid));
}

static void take_period(struct viewer *viewer, int64_t now)
{
    struct top *top = viewer->top;
    struct period *fresh = allocate(1, sizeof *fresh);
    ARRAY(int32_t) tids = {0};
    pthread_mutex_lock(&top->lock);
    viewer->taken = top->current;
    top->current = fresh;
    viewer->commands = top->commands;
    viewer->commands.entries = allocate(top->commands.capacity, sizeof(struct map_entry));
    if (top->commands.capacity)
        memcpy(viewer->commands.entries, top->commands.entries,
               top->commands.capacity * sizeof(struct map_entry));
    pthread_mutex_unlock(&top->lock);

    period_close(viewer->taken, now - viewer->taken_at);
    viewer->taken_at = now;
    if (viewer->display && display_is_paused(viewer->display)) {
        period_destroy(viewer->taken);
    } else {
        MAP_FOR_EACH (entry, &viewer->commands)
            ARRAY_PUSH(tids, (int32_t)entry->key);
        top->options.survey_waits(top->options.context, tids.items, tids.count, &viewer->waits);
        period_destroy(viewer->shown);
        viewer->shown = viewer->taken;
        viewer->shown_at = now;
    }
    map_free(&viewer->commands);
    free(tids.items);
}

static void print_block(struct viewer *viewer)
{
    struct view view = {viewer->top->title, ORDER_BYTES, ALL_SECTIONS, "", SIZE_MAX, SIZE_MAX};
    struct buffer *text = &viewer->text;
    text->size = 0;
    layout_period(viewer->shown, &view, viewer->shown_at - viewer->began, text);
    size_t kept = 0;
    for (size_t i = 0, style_at = 0; i < text->size; i++) {
        char byte = text->bytes[i];
        if (i != style_at)
            text->bytes[kept++] = byte;
        style_at = byte == '\n' ? i + 1 : style_at;
    }
    text->bytes[kept++] = '\n';
    struct top *top = viewer->top;
    write_all(top->holds_terminal ? top->held.terminal : STDERR_FILENO, text->bytes, kept);
}

static void serve_display(struct viewer *viewer, bool changed)
{
    struct top *top = viewer->top;
    bool was_quit = display_was_quit(viewer->display);
    changed |= display_poll(viewer->display);
    if (!was_quit && display_was_quit(viewer->display))
        top->options.quit(top->options.context);
    if (changed)
        display_draw(viewer->display, viewer->shown, viewer->shown_at - viewer->began,
                     held_output_last_line(&top->held, &viewer->text));
}

/* Returns false when the trace has ended. */
static bool rest(const struct viewer *viewer, int64_t until)
{
    struct pollfd sources[] = {
        {viewer->top->ending, POLLIN, 0},
        {viewer->display ? display_keyboard(viewer->display) : -1, POLLIN, 0}};
    int64_t left = (until - clock_nanoseconds(CLOCK_MONOTONIC)) / MILLISECOND + 1;
    poll(sources, COUNT_OF(sources), (int)MAX(MIN(left, POLL_MILLISECONDS), 0));
    return !sources[0].revents;
}

static void *run_viewer(void *argument)
{
    struct top *top = argument;
    struct viewer viewer = {.waits.event = take_wait, .top = top};
    viewer.began = viewer.taken_at = viewer.shown_at = clock_nanoseconds(CLOCK_MONOTONIC);
    period_close(viewer.shown = allocate(1, sizeof *viewer.shown), SECOND);
    if (top->holds_terminal && (viewer.display = display_open(top->held.terminal, top->title)))
        serve_display(&viewer, true);
    for (int64_t due = viewer.began + SECOND; rest(&viewer, due);) {
        int64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
        bool is_due = now >= due;
        if (is_due) {
            take_period(&viewer, now);
            due += ((now - due) / SECOND + 1) * SECOND;
        }
        bool has_output = top->holds_terminal && held_output_collect(&top->held);
        if (viewer.display)
            serve_display(&viewer, is_due || has_output);
        else if (is_due)
            print_block(&viewer);
    }
    if (viewer.display)
        display_close(viewer.display);
    period_destroy(viewer.shown);
    buffer_free(&viewer.text);
    return NULL;
}

/* Not before the trace starts: the command is forked until then. */
static void start_viewer(struct top *top, const struct event *start)
{
    const struct attachment *words = event_attachment(start, ATTACH_STRING, SLOT_COMMAND);
    if (!top->title)
        top->title = words ? arena_command(&top->arena, words->data, words->size) : "";
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    top->started = pthread_create(&top->thread, NULL, run_viewer, top) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!top->started)
        fputs("stctrace: --top shows nothing, for want of a thread\n", stderr);
}

static void take_event(struct sink *sink, const struct event *event, const struct effect *effect)
{
    struct top *top = (struct top *)sink;
    if (event->kind == EVENT_START && !top->started)
        start_viewer(top, event);
    pthread_mutex_lock(&top->lock);
    period_add(top->current, top->options.analysis, event, effect);
    if (event->kind == EVENT_EXEC || event->kind == EVENT_EXIT)
        map_remove(&top->commands,
                   (uint32_t)(event->kind == EVENT_EXEC ? event->exec.former_tid : event->tid));
    if ((event->kind == EVENT_TASK || event->kind == EVENT_EXEC) && effect->process)
        map_put(&top->commands, (uint32_t)event->tid, (void *)effect->process->command);
    pthread_mutex_unlock(&top->lock);
}

static void state_needs(struct sink *sink, struct needs *needs)
{
    (void)sink;
    needs->analysed_calls = needs->prompt = true;
}

static bool finish(struct sink *sink, struct failure *failure)
{
    (void)failure;
    struct top *top = (struct top *)sink;
    if (top->started && eventfd_write(top->ending, 1) == 0)
        pthread_join(top->thread, NULL);
    if (top->holds_terminal)
        held_output_end(&top->held);
    close(top->ending);
    period_destroy(top->current);
    map_free(&top->commands);
    arena_free(&top->arena);
    free(top);
    return true;
}

struct sink *top_open(const struct top_options *options, struct failure *failure)
{
    struct top *top = allocate(1, sizeof *top);
    *top = (struct top){.sink = {state_needs, take_event, NULL, finish, .uses_effects = true},
                        .options = *options,
                        .title = options->analysis->title,
                        .ending = eventfd(0, EFD_CLOEXEC),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .current = allocate(1, sizeof(struct period))};
    if (top->ending < 0)
        failure_set(failure, "--top cannot start: %m");
    else if (!display_is_possible() ||
             (top->holds_terminal = held_output_begin(&top->held, failure)))
        return &top->sink;
    finish(&top->sink, failure);
    return NULL;
}
