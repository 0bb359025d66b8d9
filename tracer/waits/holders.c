#include "tracer/waits/holders.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/proc/family.h"
#include "tracer/proc/page_cache.h"

enum { MOST_NAMED = 3 };

void census_free(struct process_census *census)
{
    free(census->descriptors.items);
    free(census->processes.items);
    arena_free(&census->names);
}

static void count_descriptors_of(struct process_census *census, pid_t pid)
{
    struct number_list open;
    char name[PATH_MAX];
    proc_list(pid, "fd", &open);
    for (size_t i = 0; i < open.count; i++) {
        ssize_t length =
            readlink(proc_numbered_path(pid, "fd", open.items[i]).text, name, sizeof name - 1);
        name[MAX(length, 0)] = '\0';
        ARRAY_PUSH(
            census->descriptors,
            (struct counted_descriptor){pid, open.items[i], arena_string(&census->names, name)});
    }
    free(open.items);
}

static int by_name(const void *left, const void *right)
{
    const struct counted_descriptor *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : a->pid - b->pid;
}

typedef bool descriptor_test(const struct counted_descriptor *descriptor, int wanted);

/* The processes that have a descriptor of this name which passes the test, if there is one. */
static struct number_list find_users(struct process_census *census, const char *name,
                                     descriptor_test *test, int wanted)
{
    if (!census->has_descriptors) {
        struct number_list all = proc_list_processes();
        for (size_t i = 0; i < all.count; i++)
            if (all.items[i] != getpid())
                count_descriptors_of(census, all.items[i]);
        free(all.items);
        ARRAY_SORT(census->descriptors, by_name);
        census->has_descriptors = true;
    }
    const struct counted_descriptor *all = census->descriptors.items;
    struct number_list users = {0};
    size_t i;
    BINARY_SEARCH(i, census->descriptors.count, strcmp(all[i].name, name) < 0);
    for (; i < census->descriptors.count && strcmp(all[i].name, name) == 0; i++)
        if ((!users.count || users.items[users.count - 1] != all[i].pid) &&
            (!test || test(&all[i], wanted)))
            ARRAY_PUSH(users, all[i].pid);
    return users;
}

static void add_task(struct buffer *out, pid_t tid)
{
    struct buffer name = {0};
    procfs_read(proc_path(tid, "comm").text, &name);
    buffer_format(out, "%d (%.*s)", tid, (int)strcspn(buffer_string(&name), "\n"), name.bytes);
    buffer_free(&name);
}

/* Frees the list. */
static void add_tasks(struct buffer *out, const char *phrase, struct number_list tasks)
{
    for (size_t i = 0; i < tasks.count && i < MOST_NAMED; i++) {
        buffer_add_string(out, i ? ", " : phrase);
        add_task(out, tasks.items[i]);
    }
    if (tasks.count > MOST_NAMED)
        buffer_format(out, " and %zu more", tasks.count - MOST_NAMED);
    free(tasks.items);
}

/*
 * A line of /proc/locks is "7: POSIX ADVISORY WRITE PID MAJOR:MINOR:INODE START END". The requests
 * that the lock blocks follow it, with "->" after the number. A lock of an open file has no pid.
 */
static pid_t find_blocker(pid_t waiter, uint64_t inode)
{
    enum { PID_WORD = 3, FILE_WORD, WORDS };
    struct buffer locks = {0};
    pid_t holder = 0, found = 0;
    procfs_read("/proc/locks", &locks);
    for (char *rest = buffer_string(&locks), *line; !found && (line = strsep(&rest, "\n"));) {
        char *arrow = strstr(line, "->"), *start = arrow ? arrow : line, *words[WORDS], *next;
        strtok_r(start, " ", &next);
        for (int i = 0; i < WORDS; i++)
            words[i] = strtok_r(NULL, " ", &next);
        const char *number = words[FILE_WORD] ? strrchr(words[FILE_WORD], ':') : NULL;
        if (!number)
            continue;
        pid_t pid = (pid_t)strtol(words[PID_WORD], NULL, 10);
        if (!arrow)
            holder = pid;
        else if ((pid == waiter || pid < 0) && strtoull(number + 1, NULL, 10) == inode)
            found = holder;
    }
    buffer_free(&locks);
    return found;
}

static bool holds_lock(const struct counted_descriptor *descriptor, int by_flock)
{
    struct buffer info = {0};
    procfs_read(proc_numbered_path(descriptor->pid, "fdinfo", descriptor->fd).text, &info);
    const char *locks = strstr(buffer_string(&info), "\nlock:");
    bool holds = locks && (by_flock ? strstr(locks, " FLOCK ") != NULL
                                    : strstr(locks, " POSIX ") || strstr(locks, " OFDLCK "));
    buffer_free(&info);
    return holds;
}

/* A flock belongs to an open file. It outlives the process that took it, and may be shared. */
void name_lock_holders(struct process_census *census, const struct sleeper *sleeper, int fd,
                       const char *name, struct buffer *out)
{
    struct statx status = {0};
    statx(AT_FDCWD, proc_numbered_path(sleeper->tid, "fd", fd).text, AT_STATX_DONT_SYNC, STATX_INO,
          &status);
    bool by_flock = sleeper->call == CALL_flock;
    pid_t taker = find_blocker(sleeper->pid, status.stx_ino);
    struct number_list holders = {0};
    if (by_flock || taker <= 0)
        holders = find_users(census, name, holds_lock, by_flock);
    if (!holders.count && taker > 0 && proc_state(taker))
        ARRAY_PUSH(holders, taker);
    add_tasks(out, "the lock is held by ", holders);
}

/* The permissions of the link say how the descriptor is open. */
static bool is_open_for(const struct counted_descriptor *descriptor, int permission)
{
    struct stat link;
    return lstat(proc_numbered_path(descriptor->pid, "fd", descriptor->fd).text, &link) == 0 &&
           link.st_mode & (mode_t)permission;
}

void name_pipe_ends(struct process_census *census, const struct sleeper *sleeper, int fd,
                    const char *name, struct buffer *out)
{
    bool writes = syscall_row(sleeper->call)->operation == OP_WRITE ||
                  !is_open_for(&(struct counted_descriptor){sleeper->tid, fd, name}, S_IRUSR);
    add_tasks(out, writes ? "the reading end is open in " : "the writing end is open in ",
              find_users(census, name, is_open_for, writes ? S_IRUSR : S_IWUSR));
}

void name_socket_peer(struct process_census *census, uint64_t peer_inode, struct buffer *out)
{
    char name[32];
    snprintf(name, sizeof name, "socket:[%" PRIu64 "]", peer_inode);
    add_tasks(out, "the other end is open in ", find_users(census, name, NULL, 0));
}

/* Whether the sleeper, in its own pid namespace, knows the task by this id. */
static bool goes_by_id(const struct sleeper *sleeper, pid_t tid, pid_t id)
{
    pid_t ids[MAX_NAMESPACE_DEPTH];
    size_t depth = proc_namespace_ids(sleeper->tid, ids);
    return depth && proc_namespace_ids(tid, ids) >= depth && ids[depth - 1] == id;
}

void name_children(struct process_census *census, const struct sleeper *sleeper, pid_t id,
                   struct buffer *out)
{
    if (!census->has_parents) {
        struct number_list all = proc_list_processes();
        for (size_t i = 0; i < all.count; i++)
            ARRAY_PUSH(census->processes,
                       (struct counted_process){all.items[i], proc_living_parent(all.items[i])});
        free(all.items);
        census->has_parents = true;
    }
    struct number_list children = {0};
    for (size_t i = 0; i < census->processes.count; i++) {
        const struct counted_process *process = &census->processes.items[i];
        if (process->parent == sleeper->pid && (id <= 0 || goes_by_id(sleeper, process->pid, id)))
            ARRAY_PUSH(children, process->pid);
    }
    add_tasks(out, children.count == 1 ? "its child " : "its children ", children);
}

static pid_t find_thread(const struct sleeper *sleeper, pid_t id, bool in_any_process)
{
    struct number_list threads = {0};
    pid_t found = 0;
    if (id <= 0)
        return 0;
    if (goes_by_id(sleeper, id, id))
        return in_any_process || (pid_t)proc_status(id, "Tgid", 10) == sleeper->pid ? id : 0;
    proc_list(sleeper->pid, "task", &threads);
    for (size_t i = 0; i < threads.count && !found; i++)
        found = goes_by_id(sleeper, threads.items[i], id) ? threads.items[i] : 0;
    free(threads.items);
    return found;
}

/*
 * A robust or priority-inheriting mutex has its owner in the word itself, as the kernel demands.
 * glibc's plain one has 2 there when it is contended, and the owner two words on.
 */
void name_futex_owner(const struct sleeper *sleeper, struct buffer *out)
{
    enum { CONTENDED = 2 };
    struct {
        uint32_t word, recursions, owner, users;
    } mutex;
    uint32_t operation = (uint32_t)sleeper->registers[1],
             expected = (uint32_t)sleeper->registers[2];
    uint32_t command = operation & (uint32_t)FUTEX_CMD_MASK;
    bool shared = !(operation & FUTEX_PRIVATE_FLAG);
    if (!read_task_memory(sleeper->tid, sleeper->registers[0], &mutex, sizeof mutex))
        return;
    pid_t named = (pid_t)(mutex.word & FUTEX_TID_MASK), owner = 0;
    const char *phrase = "the mutex is held by thread ";
    if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 ||
        (expected & FUTEX_WAITERS && mutex.owner == (uint32_t)named)) {
        owner = find_thread(sleeper, named, shared);
    } else if (expected == CONTENDED && mutex.word == CONTENDED) {
        owner = find_thread(sleeper, (pid_t)mutex.owner, shared && mutex.users == 1);
    } else if (shared && expected == (uint32_t)named && expected > CONTENDED) {
        owner = find_thread(sleeper, named, false);
        phrase = "the end of thread ";
    }
    if (!owner)
        return;
    buffer_add_string(out, phrase);
    add_task(out, owner);
}
