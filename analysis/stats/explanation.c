/*
 * Why a command failed, as far as its calls tell. Most failed calls are routine, so this keeps
 * those that the failing process did not get past, shortly before it complained or ended.
 */
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <sys/wait.h>
#include <xxhash.h>

#include "analysis/stats/results.h"
#include "stctrace/units.h"

/* How many files a process may open after a failure that still explains its end. */
enum { OPENS_AFTER_A_MISS = 3, OPENS_AFTER_AN_ERROR = 200 };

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
        /* Python looks for these as it starts, and for "<string>" to print a traceback. */
        return failure->harmless || is_optional_lookup(failure->path) ||
               fnmatch("*/@(pyvenv.cfg|pybuilddir.txt|python3*.zip|*._pth|__pycache__/*|<*>)",
                       failure->path, FNM_EXTMATCH) == 0;
    }
}

static bool is_miss(const struct failed_call *failure)
{
    return failure->error == ENOENT || failure->error == ENOTDIR || failure->error == EEXIST;
}

static bool is_in_command(const struct process *process, const char *path)
{
    const char *name = basename(path), *command = process->command;
    size_t length = strlen(name);
    for (const char *at = command + strcspn(command, " "); length && (at = strstr(at, name)); at++)
        if (strchr(" /='\"<>", at[-1]) && strchr(" /;'\"", at[length]))
            return true;
    return false;
}

struct candidate {
    const struct failed_call *failure;
    int strength; /* 1 for an error other than a miss, and 1 for a name from the command line. */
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

static struct candidates find_candidates(const struct results *results,
                                         const struct process_result *process)
{
    const struct failures *all = &results->tally->failures;
    const struct complaint *complaint = &process->totals->complaint;
    uint64_t opens = complaint->event ? complaint->opens : process->totals->opens;
    struct candidates found = {0};
    for (size_t i = 0; i < all->list.count; i++) {
        const struct failed_call *failure = all->list.items[i];
        if (failure->process != process->process->id || is_routine(failure))
            continue;
        bool named = is_in_command(process->process, failure->path), miss = is_miss(failure);
        bool late = complaint->event && failure->event > complaint->event;
        if (less(opens, failure->opens) <=
                (miss && !named ? OPENS_AFTER_A_MISS : OPENS_AFTER_AN_ERROR) &&
            !(miss && late))
            ARRAY_PUSH(found, (struct candidate){failure, named + !miss});
    }
    ARRAY_SORT(found, likeliest_first);
    return found;
}

static bool is_same_search(const struct failed_call *a, const struct failed_call *b)
{
    return a->error == b->error &&
           (a->error == ENOENT ? strcmp(basename(a->path), basename(b->path))
                               : strcmp(a->path, b->path)) == 0;
}

/* Words the candidate and the later ones that are like it, and takes those out. */
static void explain(struct results *results, struct candidates *found, size_t first)
{
    const struct failed_call *failure = found->items[first].failure;
    struct buffer text = {0}, folders = {0};
    struct map seen = {0};
    size_t places = 0;
    for (size_t i = found->count; i-- > first;) {
        const struct failed_call *other = found->items[i].failure;
        if (!other || !is_same_search(failure, other))
            continue;
        found->items[i].failure = NULL;
        size_t length = search_folder_length(other->path);
        if (map_index(&seen, XXH3_64bits(other->path, length)) == places &&
            places++ < MAX_FOLDERS_NAMED)
            buffer_format(&folders, "%s%.*s", places > 1 ? ", " : "", (int)MAX(length, 1),
                          other->path);
    }
    const char *name = errno_name(failure->error);
    if (places > 1) {
        buffer_format(&text, "%s: not found (ENOENT) in %s", basename(failure->path),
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
    map_free(&seen);
}

/* Once there is a strong candidate, the weak ones would only distract. */
static bool explain_process(struct results *results, const struct process_result *process)
{
    struct candidates found = find_candidates(results, process);
    for (size_t i = 0; i < found.count && results->explanations.count < MAX_EXPLANATIONS; i++)
        if (found.items[i].failure && (found.items[i].strength || !found.items[0].strength))
            explain(results, &found, i);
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
