/* When the pages of a task's mappings are looked at. */
#include "tracer/arch/protocol.h"
#include "tracer/arch/registers.h"
#include "tracer/capture/emit.h"
#include "tracer/pages/state.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* The kernel may take a page back before its mapping ends, so all are looked at now and then. */
#define SURVEY_PERIOD SECOND
#define FAULT_PERIOD (2 * MILLISECOND)
#define SECOND_FAULT_TIME (200 * MILLISECOND)

enum { TIME_PER_SURVEY_TIME = 200 };

struct pages *pages_create(struct tracees *tracees, struct capture *capture)
{
    if (!capture->needs.analysed_calls || !(capture->needs.samples || capture->needs.touches))
        return NULL;
    struct pages *pages = allocate(1, sizeof *pages);
    pages->tracees = tracees;
    pages->capture = capture;
    pages->touch_error = capture->needs.touches ? registration_try() : 0;
    pages->touches = capture->needs.touches = capture->needs.touches && !pages->touch_error;
    pages->next_survey = tracees_now(tracees) + SURVEY_PERIOD;
    capture->promises |= PROMISE_PAGES;
    return pages;
}

void pages_destroy(struct pages *pages)
{
    if (!pages)
        return;
    faults_destroy(pages->faults);
    free(pages->spans.items);
    free(pages->runs.items);
    free(pages->batch.items);
    free(pages);
}

/* A space gets its userfaultfd at its first call. */
static void begin_space(const struct pages *pages, struct space *space)
{
    if (!pages->touches || space->touches)
        return;
    space->touches = allocate(1, sizeof *space->touches);
    space->touches->userfaultfd = space->touches->pagemap = -1;
    space->has_large_mapping = space->awaits_call = true;
}

void pages_add_root(struct pages *pages, struct tracee *task)
{
    if (!pages)
        return;
    task->space->has_large_mapping |= !pages->tracees->launched;
    if (pages->touch_error)
        emit_warning(pages->capture, "--touches gives only upper bounds here: it needs %s (%s)",
                     pages->touch_error == EINVAL ? "Linux 6.7" : "userfaultfd",
                     strerror(pages->touch_error));
    if (!pages->touches)
        return;
    begin_space(pages, task->space);
    int error = faults_follow(&pages->faults, task->tid);
    if (error)
        emit_warning(pages->capture,
                     "the order of touched pages and their threads are not known: that needs perf, "
                     "and a kernel.perf_event_paranoid of 2 or less (%s)",
                     strerror(error));
}

void pages_on_exec(struct pages *pages, struct tracee *task)
{
    if (pages)
        begin_space(pages, task->space);
}

void pages_on_fork(struct pages *pages, struct tracee *child, const struct tracee *parent)
{
    const struct touch_space *from = parent->space->touches;
    child->space->has_large_mapping = parent->space->has_large_mapping;
    if (!pages || !from)
        return;
    begin_space(pages, child->space);
    for (size_t i = 0; i < from->mappings.count; i++)
        ARRAY_PUSH(child->space->touches->mappings, from->mappings.items[i]);
    registration_spoil(child->space->touches, 0, UINT64_MAX);
}

void pages_free_space(struct touch_space *space)
{
    if (!space)
        return;
    if (space->userfaultfd >= 0)
        close(space->userfaultfd);
    if (space->pagemap >= 0)
        close(space->pagemap);
    MAP_FOR_EACH (entry, &space->undecided)
        free(entry->value);
    map_free(&space->undecided);
    map_free(&space->touched);
    free(space->mappings.items);
    free(space);
}

/* Most short processes map only libraries and their locale, and are spared the look at their end.
 */
void pages_note_call(struct pages *pages, struct tracee *task)
{
    const struct event *call = &task->call.event;
    enum operation operation = syscall_row(call->call)->operation;
    if (!pages || (operation != OP_MAP && operation != OP_REMAP) ||
        task->space->has_large_mapping || !event_succeeded(call))
        return;
    uint64_t length = call->args[operation == OP_MAP ? 1 : 2],
             flags = operation == OP_MAP ? call->args[3] : 0;
    if (flags & MAP_ANONYMOUS || !is_large_mapping(length, flags & MAP_DENYWRITE))
        return;
    struct buffer name = {0};
    struct proc_mapping mapping;
    task->space->has_large_mapping =
        proc_find_mapping(task->tid, (uint64_t)call->result, &mapping, &name) &&
        proc_mapping_is_file(&mapping) &&
        is_large_mapping(length, strstr(mapping.name, "/lib/locale/"));
    buffer_free(&name);
}

void pages_drain(struct pages *pages)
{
    if (pages && pages->touches)
        touches_take_faults(pages);
}

int64_t pages_poll(struct pages *pages, int64_t now)
{
    if (!pages)
        return INT64_MAX;
    bool surveys = now >= pages->next_survey;
    pages_drain(pages);
    if (!surveys && !pages->touches)
        return pages->next_survey - now;
    MAP_FOR_EACH (entry, &pages->tracees->tasks) {
        struct tracee *task = entry->value;
        if (task->held || task != LIST_FIRST(&task->space->tasks))
            continue;
        if (task->space->touches && task->space->touches->undecided.count)
            touches_decide(pages, task->space, now - SECOND_FAULT_TIME, 0, 0);
        if (surveys && task->space->has_large_mapping && !task->exiting && !task->departed &&
            !task->space->is_ending)
            scan_range(pages, task, 0, UINT64_MAX, PAGES_PRESENT);
    }
    if (surveys)
        pages->next_survey =
            now + MAX(SURVEY_PERIOD, (tracees_now(pages->tracees) - now) * TIME_PER_SURVEY_TIME);
    return pages->touches ? FAULT_PERIOD : pages->next_survey - now;
}

void pages_end_space(struct pages *pages, struct tracee *task)
{
    if (pages && task->space->has_large_mapping && pages->tracees->phase != TRACER_STARTING)
        scan_range(pages, task, 0, UINT64_MAX, PAGES_LAST);
}

static uint64_t end_of_range(const struct event *call)
{
    uint64_t end = call->args[0] + roundup(call->args[1], (uint64_t)getpagesize());
    return end < call->args[0] || end == UINT64_MAX ? call->args[0] : end;
}

/* Whether the range that the call names is, or begins with, a mapping that is worth a look. */
static bool names_file_mapping(const struct tracee *task, bool must_be_shared)
{
    const struct event *call = &task->call.event;
    const struct followed_mapping *followed = followed_from(task->space->touches, call->args[0]);
    if (followed && followed->start < end_of_range(call) && !must_be_shared)
        return true;
    if (!task->space->has_large_mapping)
        return false;
    struct buffer name = {0};
    struct proc_mapping mapping;
    bool found = proc_find_mapping(task->tid, call->args[0], &mapping, &name) &&
                 proc_mapping_is_file(&mapping) && (mapping.shared || !must_be_shared);
    buffer_free(&name);
    return found;
}

static bool replaces_mapping(const struct event *call)
{
    enum operation operation = syscall_row(call->call)->operation;
    return operation == OP_UNMAP || operation == OP_REMAP ||
           (operation == OP_MAP && (call->args[3] & (MAP_FIXED | MAP_DENYWRITE)) == MAP_FIXED);
}

static bool drops_pages(const struct event *call)
{
    uint64_t advice = call->call == CALL_madvise ? call->args[2] : 0;
    return advice == ADVICE_DONT_NEED || advice == ADVICE_DONT_NEED_LOCKED ||
           advice == ADVICE_REMOVE || advice == ADVICE_PAGE_OUT;
}

static bool fills_pages(const struct event *call)
{
    return call->call == CALL_mlock || call->call == CALL_mlock2 ||
           (call->call == CALL_madvise &&
            (call->args[2] == ADVICE_POPULATE_READ || call->args[2] == ADVICE_POPULATE_WRITE));
}

static bool makes_writable(const struct event *call)
{
    return (call->call == CALL_mprotect || call->call == CALL_pkey_mprotect) &&
           call->args[2] & PROT_WRITE;
}

static bool shares_space_with_others(const struct tracee *task)
{
    SPACE_FOR_EACH (other, task->space)
        if (other->process != task->process)
            return true;
    return false;
}

/* The program's own userfaultfd could not register what ours has. */
static void give_up_touches(struct pages *pages, struct tracee *task, const char *reason)
{
    struct touch_space *space = task->space->touches;
    if (space->userfaultfd < 0)
        return;
    scan_range(pages, task, 0, UINT64_MAX, PAGES_PRESENT);
    registration_spoil(space, 0, UINT64_MAX);
    close(space->userfaultfd);
    space->userfaultfd = -1;
    emit_warning(pages->capture,
                 "--touches stopped following process %d, whose later mapped pages are only upper "
                 "bounds: %s",
                 task->process->pid, reason);
}

enum remote_outcome pages_before_call(struct pages *pages, struct tracee *task)
{
    const struct event *call = &task->call.event;
    struct touch_space *touches = task->space->touches;
    bool is_first = task->space->awaits_call;
    task->space->awaits_call = task->space->is_ending = task->mapping.follows = false;
    if (!pages || pages->tracees->phase != TRACER_TRACING)
        return REMOTE_UNTOUCHED;
    enum remote_outcome outcome = is_first ? registration_begin(pages, task) : REMOTE_UNTOUCHED;
    if (outcome != REMOTE_UNTOUCHED)
        return outcome;
    uint64_t start = call->args[0], end = end_of_range(call);
    if (syscall_row(call->call)->operation == OP_EXEC && !shares_space_with_others(task)) {
        pages_end_space(pages, task);
        task->space->is_ending = true;
    } else if (replaces_mapping(call) || drops_pages(call)) {
        if ((touches || is_large_mapping(end - start, false) || drops_pages(call)) &&
            names_file_mapping(task, false))
            scan_range(pages, task, start, end, drops_pages(call) ? PAGES_PRESENT : PAGES_LAST);
    } else if (makes_writable(call) && names_file_mapping(task, true)) {
        struct event *event = emit_begin(pages->capture, EVENT_PAGES, task);
        event->pages.address = start;
        event->pages.length = end - start;
        event->pages.news = PAGES_WRITABLE;
        emit_send(pages->capture);
    } else if (touches && fills_pages(call) && names_file_mapping(task, false)) {
        scan_range(pages, task, start, end, PAGES_PRESENT);
        registration_spoil(touches, start, end);
    } else if (touches && (call->call == CALL_userfaultfd || call->call == CALL_mlockall)) {
        give_up_touches(pages, task,
                        call->call == CALL_mlockall ? "it locks its memory"
                                                    : "it uses userfaultfd itself");
    }
    return REMOTE_UNTOUCHED;
}

static bool was_made_private(const struct touch_space *space, uint64_t start, uint64_t end)
{
    for (const struct followed_mapping *mapping = followed_from(space, start);
         mapping && mapping->start < end; mapping = followed_from(space, mapping->end))
        if (mapping->made_private)
            return true;
    return false;
}

void pages_on_entry(struct tracee *task)
{
    const struct event *call = &task->call.event;
    struct touch_space *touches = task->space->touches;
    enum operation operation = syscall_row(call->call)->operation;
    struct registers registers;
    if (!touches)
        return;
    if (operation == OP_MAP && !(call->args[3] & MAP_ANONYMOUS)) {
        registration_edit_map(task);
    } else if (operation == OP_REMAP) {
        const struct followed_mapping *old = followed_from(touches, call->args[0]);
        task->mapping.follows = old && old->start <= call->args[0];
        task->mapping.made_private = task->mapping.follows && old->made_private;
    } else if (makes_writable(call) &&
               was_made_private(touches, call->args[0], end_of_range(call)) &&
               registers_get(task->tid, &registers)) {
        /* As it would for the shared mapping that the program asked for. */
        registers_leave_call(&registers);
        registers_set_result(&registers, -EACCES);
        registers_set(task->tid, &registers);
    }
    if (replaces_mapping(call))
        registration_forget(touches, call->args[0], end_of_range(call));
    task->awaiting_exit |= task->mapping.follows;
}

void pages_on_exit(struct pages *pages, struct tracee *task, int64_t result)
{
    task->mapping.follows = false;
    registration_after_call(pages, task, result);
}
