/*
 * Why a command failed, as far as its calls tell. Most failed calls are routine, so this keeps
 * those that the failing process did not get past, shortly before it complained or ended.
 */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <xxhash.h>

#include "analysis/stats/results.h"
#include "stctrace/pattern.h"
#include "stctrace/units.h"

/* How many paths a process may go on to find after a failure that still explains its end. */
enum { FOUND_AFTER_A_PROBE = 1, FOUND_AFTER_A_MISS = 6, FOUND_AFTER_AN_ERROR = 400 };

enum { MAX_EXPLANATIONS = 3, MAX_FOLDERS_NAMED = 3 };

static bool ended_badly(const struct process *process)
{
    return process->exited && process->wait_status != 0;
}

static bool was_told_to_end(const struct process *process)
{
    int signal = WIFSIGNALED(process->wait_status) ? WTERMSIG(process->wait_status) : 0;
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGKILL;
}

/* An answer to a question, or a call to try again or another way. */
static bool is_routine(const struct failed_call *failure)
{
    enum operation operation = syscall_row(failure->call)->operation;
    switch (failure->error) {
    case EAGAIN:
    case EINTR:
    case ESPIPE:
    case ENOTTY:
    case ENOSYS:
        return true;
    case EBADF:
        return operation != OP_READ && operation != OP_WRITE;
    case ENXIO:
        return operation == OP_SEEK || strcmp(failure->path, "/dev/tty") == 0;
    case EINVAL:
    case EXDEV:
    case EOPNOTSUPP:
        return operation == OP_COPY || operation == OP_IOCTL || operation == OP_SEEK;
    default:
        /* Python and Node look for these on their own account. */
        return failure->harmless || is_optional_lookup(failure->path) ||
               pattern_matches(
                   "*/@(pyvenv.cfg|pybuilddir.txt|python3*.zip|*._pth|__pycache__/*|<*>|"
                   "*-packages|node_modules|.node_*|lib/node)",
                   failure->path);
    }
}

static bool is_miss(const struct failed_call *failure)
{
    return failure->error == ENOENT || failure->error == ENOTDIR || failure->error == EEXIST;
}

static bool is_in_command(const struct process *process, const char *path)
{
    const char *name = search_name(path), *command = process->command;
    size_t length = strlen(name);
    for (const char *at = command + strcspn(command, " "); length && (at = strstr(at, name)); at++)
        if (strchr(" /='\"<>", at[-1]) && strchr(" /;'\"", at[length]))
            return true;
    return false;
}

struct candidate {
    const struct failed_call *failure;
    int strength; /* Above 0 for an error or a name from the command line, below for an old miss. */
};

static int likeliest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = b->strength - a->strength;
    return order ? order : descending(a->failure->event, b->failure->event);
}

struct candidates {
    struct candidate *items;
    size_t count, capacity;
};

static uint64_t reach_of(const struct failed_call *failure)
{
    enum operation operation = syscall_row(failure->call)->operation;
    if (!is_miss(failure))
        return FOUND_AFTER_AN_ERROR;
    return operation == OP_STAT || operation == OP_LOOKUP ? FOUND_AFTER_A_PROBE
                                                          : FOUND_AFTER_A_MISS;
}

static struct candidates find_candidates(const struct results *results,
                                         const struct process_result *process)
{
    const struct failures *all = &results->tally->failures;
    const struct complaint *complaint = &process->totals->complaint;
    uint64_t progress = complaint->event ? complaint->found : process->totals->found;
    struct candidates found = {0};
    for (size_t i = 0; i < all->list.count; i++) {
        const struct failed_call *failure = all->list.items[i];
        if (failure->process != process->process->id || is_routine(failure) ||
            (is_miss(failure) && complaint->event && failure->event > complaint->event))
            continue;
        bool named = is_in_command(process->process, failure->path);
        uint64_t since = less(progress, failure->found);
        /* Programs make each folder of a path in turn, whether or not it is there. */
        bool on_the_way =
            failure->error == EEXIST && syscall_row(failure->call)->operation == OP_MAKE_NODE;
        if (since <= reach_of(failure) && !on_the_way)
            ARRAY_PUSH(found, (struct candidate){failure, named + !is_miss(failure)});
        else if (named && since <= FOUND_AFTER_AN_ERROR)
            ARRAY_PUSH(found, (struct candidate){failure, -1});
    }
    ARRAY_SORT(found, likeliest_first);
    return found;
}

/* One name may be tried in several places, and with several suffixes. */
static bool is_same_search(const struct failed_call *a, const struct failed_call *b)
{
    const char *name = search_name(a->path), *other = search_name(b->path);
    if (a->process != b->process)
        return false;
    if (a->error != ENOENT || b->error != ENOENT)
        return strcmp(a->path, b->path) == 0;
    return search_stem_length(name) == search_stem_length(other) &&
           strncmp(name, other, search_stem_length(name)) == 0;
}

/* Returns how many there are. */
static size_t name_folders(const struct failures *all, const struct failed_call *failure,
                           struct buffer *text)
{
    struct map seen = {0};
    size_t count = 0;
    for (size_t i = 0; i < all->list.count; i++) {
        const struct failed_call *other = all->list.items[i];
        if (other->harmless || !is_same_search(failure, other))
            continue;
        size_t length = search_folder_length(other->path);
        if (map_index(&seen, XXH3_64bits(other->path, length)) == count &&
            count++ < MAX_FOLDERS_NAMED)
            buffer_format(text, "%s%.*s", count > 1 ? ", " : "", (int)MAX(length, 1), other->path);
    }
    map_free(&seen);
    return count;
}

/* Words the candidate and the later ones that are like it, and takes those out. */
static void explain(struct results *results, struct candidates *found, size_t first)
{
    const struct failed_call *failure = found->items[first].failure;
    struct buffer text = {0}, folders = {0};
    size_t places = name_folders(&results->tally->failures, failure, &folders);
    for (size_t i = first; i < found->count; i++)
        if (found->items[i].failure && is_same_search(failure, found->items[i].failure))
            found->items[i].failure = NULL;
    const char *name = errno_name(failure->error);
    if (places > 1) {
        buffer_format(&text, "%s: not found (ENOENT) in %s", search_name(failure->path),
                      buffer_string(&folders));
        if (places > MAX_FOLDERS_NAMED)
            buffer_format(&text, " or %zu more", places - MAX_FOLDERS_NAMED);
    } else {
        buffer_format(&text, "%s%s%s: %s (%s)", syscall_row(failure->call)->name,
                      failure->path[0] ? " " : "", failure->path, strerror(failure->error),
                      name ? name : "unknown");
    }
    ARRAY_PUSH(results->explanations, (struct explanation){failure, results_keep(results, &text)});
    buffer_free(&folders);
}

/* Beside a strong candidate, weak ones would only distract; so would misses that it got past. */
static bool explain_process(struct results *results, const struct process_result *process)
{
    struct candidates found = find_candidates(results, process);
    struct candidate first = found.count ? found.items[0] : (struct candidate){0};
    for (size_t i = 0; i < found.count && results->explanations.count < MAX_EXPLANATIONS; i++) {
        const struct candidate *next = &found.items[i];
        if (next->failure && (next->strength > 0 || (next->strength == first.strength &&
                                                     next->failure->found == first.failure->found)))
            explain(results, &found, i);
    }
    free(found.items);
    return results->explanations.count;
}

/* The one that ended last, of the children that failed. A process's descendants follow it. */
static const struct process_result *failed_child(const struct results *results,
                                                 const struct process_result *parent)
{
    const struct process_result *end = results->processes.items + results->processes.count;
    const struct process_result *last = NULL;
    for (const struct process_result *at = parent + 1; at < end && at->depth > parent->depth; at++)
        if (at->depth == parent->depth + 1 && ended_badly(at->process) &&
            !was_told_to_end(at->process) && (!last || at->end >= last->end))
            last = at;
    return last;
}

static void describe_end(struct buffer *text, const struct process *process)
{
    int status = process->wait_status;
    const char *signal = WIFSIGNALED(status) ? signal_name(WTERMSIG(status)) : NULL;
    if (WIFSIGNALED(status))
        buffer_format(text, "was killed by %s", signal ? signal : "a signal");
    else
        buffer_format(text, "exited with status %d", WEXITSTATUS(status));
}

void results_explain_failure(struct results *results)
{
    enum { DEEPEST = 32 };
    const struct process_result *chain[DEEPEST];
    size_t depth = 0;
    results->outcome = "";
    if (!results->processes.count || !ended_badly(results->processes.items->process))
        return;
    struct buffer text = {0};
    buffer_add_string(&text, "The command ");
    describe_end(&text, results->processes.items->process);
    if (!was_told_to_end(results->processes.items->process))
        for (const struct process_result *at = results->processes.items; at && depth < DEEPEST;
             at = failed_child(results, at))
            chain[depth++] = at;
    size_t culprit = depth;
    while (culprit && !explain_process(results, chain[culprit - 1]))
        culprit--;
    size_t named = culprit ? culprit : depth;
    if (named > 1) {
        buffer_format(&text, ", after process %d (%s) ", chain[named - 1]->process->pid,
                      chain[named - 1]->name);
        describe_end(&text, chain[named - 1]->process);
    }
    buffer_add_string(&text, culprit ? ". Its last failures:"
                             : depth ? ". No failed call on a file explains it; -f -Z lists the "
                                       "failures of all calls."
                                     : ".");
    results->outcome = results_keep(results, &text);
}
