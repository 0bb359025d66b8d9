/* One file can be open thousands of times, so its descriptors are kept in the order kcmp gives. */
#include "tracer/capture/twins.h"
#include "tracer/proc/procfs.h"

#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SAME_FILE, SORTS_BEFORE };

static long compare_files(pid_t first_tid, int first_fd, pid_t second_tid, int second_fd)
{
    return syscall(SYS_kcmp, first_tid, second_tid, KCMP_FILE, first_fd, second_fd);
}

static size_t place_among(const struct number_list *sorted, pid_t owner, pid_t tid, int fd)
{
    size_t i;
    BINARY_SEARCH(i, sorted->count,
                  compare_files(owner, sorted->items[i], tid, fd) == SORTS_BEFORE);
    return i;
}

/* An entry loses its mark when it is written, so the list need not be told of that. */
static const struct number_list *sort_descriptors(const struct tracee *owner, uint64_t entry)
{
    struct known_descriptors *table = owner->descriptors;
    uint64_t *entries = table->entries.items;
    struct number_list *sorted = map_get(&table->sorted, entry);
    size_t kept = 0;
    for (size_t i = 0; sorted && i < sorted->count; i++)
        if (entries[sorted->items[i]] == (entry | ENTRY_SORTED))
            sorted->items[kept++] = sorted->items[i];
    if (sorted)
        sorted->count = kept;
    for (size_t fd = 0; fd < table->entries.count; fd++) {
        if (entries[fd] != entry)
            continue;
        if (!sorted)
            map_put(&table->sorted, entry, sorted = allocate(1, sizeof *sorted));
        size_t i = place_among(sorted, owner->tid, owner->tid, (int)fd);
        int *all = ARRAY_RESERVE(*sorted, sorted->count + 1);
        memmove(all + i + 1, all + i, (sorted->count++ - i) * sizeof *all);
        all[i] = (int)fd;
        entries[fd] |= ENTRY_SORTED;
    }
    return sorted;
}

static bool find_twin_in(const struct tracee *owner, uint64_t entry, struct event *event)
{
    const struct number_list *sorted = sort_descriptors(owner, entry);
    int fd = (int)event->descriptor.fd;
    size_t i = sorted ? place_among(sorted, owner->tid, event->tid, fd) : 0;
    if (!sorted || i == sorted->count ||
        compare_files(owner->tid, sorted->items[i], event->tid, fd) != SAME_FILE)
        return false;
    event->descriptor.twin_tid = owner->tid;
    event->descriptor.twin_fd = sorted->items[i];
    return true;
}

void find_twin(struct capture *capture, struct tracee *task, uint64_t entry, struct event *event)
{
    task->descriptors->last_search = ++capture->twin_search;
    if (find_twin_in(task, entry, event))
        return;
    MAP_FOR_EACH (item, &capture->tracees->tasks) {
        struct tracee *other = item->value;
        if (other->held || other->exiting ||
            other->descriptors->last_search == capture->twin_search)
            continue;
        other->descriptors->last_search = capture->twin_search;
        if (find_twin_in(other, entry, event))
            return;
    }
}

void twins_free(struct known_descriptors *table)
{
    MAP_FOR_EACH (item, &table->sorted) {
        free(((struct number_list *)item->value)->items);
        free(item->value);
    }
    map_free(&table->sorted);
}
