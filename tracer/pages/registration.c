/*
 * Registering mappings with a userfaultfd that no fault ever waits for. The kernel then maps one
 * page at a fault, and not its neighbours too; and it notes a write to a protected page by itself.
 */
#include "tracer/arch/registers.h"
#include "tracer/capture/emit.h"
#include "tracer/pages/state.h"
#include "tracer/tracee/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stctrace/system.h"

enum {
    USER_MODE_ONLY = 1,
    API_VERSION = 0xaa,
    PROTECTS_UNPOPULATED = 1 << 13,
    PROTECTS_ASYNCHRONOUSLY = 1 << 15
};
enum { REGISTER_TO_PROTECT = 1 << 1, PROTECT = 1 << 0, HUGE_PAGE = 2 << 20 };

/* Protecting takes 2 MiB of page tables for this much. */
#define ROOM_TO_GROW (UINT64_C(1) << 30)

static bool shake_hands(int fd)
{
    uint64_t api[3] = {API_VERSION, PROTECTS_UNPOPULATED | PROTECTS_ASYNCHRONOUSLY};
    return ioctl(fd, _IOWR(API_VERSION, 0x3f, uint64_t[3]), api) == 0;
}

/* In a child, since a filter that we have inherited might kill for it. */
int registration_try(void)
{
    int status = 0;
    pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        int fd = (int)syscall(SYS_userfaultfd, USER_MODE_ONLY);
        syscall(SYS_exit_group, fd >= 0 && shake_hands(fd) ? 0 : errno);
    }
    if (child < 0 || waitpid(child, &status, __WALL) != child)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

struct followed_mapping *followed_from(const struct touch_space *space, uint64_t address)
{
    size_t i;
    if (!space)
        return NULL;
    BINARY_SEARCH(i, space->mappings.count, space->mappings.items[i].end <= address);
    return i < space->mappings.count ? &space->mappings.items[i] : NULL;
}

static void insert(struct touch_space *space, struct followed_mapping mapping)
{
    const struct followed_mapping *next = followed_from(space, mapping.start);
    size_t place = next ? (size_t)(next - space->mappings.items) : space->mappings.count;
    struct followed_mapping *all = ARRAY_RESERVE(space->mappings, space->mappings.count + 1);
    memmove(all + place + 1, all + place, (space->mappings.count++ - place) * sizeof *all);
    all[place] = mapping;
}

static void split_at(struct touch_space *space, uint64_t address)
{
    struct followed_mapping *whole = followed_from(space, address);
    if (!whole || whole->start >= address)
        return;
    struct followed_mapping upper = *whole;
    upper.start = whole->end = address;
    whole->exact_end = MIN(whole->exact_end, address);
    insert(space, upper);
}

void registration_forget(struct touch_space *space, uint64_t start, uint64_t end)
{
    split_at(space, start);
    split_at(space, end);
    struct followed_mapping *first = followed_from(space, start), *last = first;
    if (!first)
        return;
    struct followed_mapping *all_end = space->mappings.items + space->mappings.count;
    while (last < all_end && last->start < end)
        last++;
    memmove(first, last, (size_t)(all_end - last) * sizeof *first);
    space->mappings.count -= (size_t)(last - first);
}

void registration_spoil(struct touch_space *space, uint64_t start, uint64_t end)
{
    split_at(space, start);
    split_at(space, end);
    for (struct followed_mapping *mapping = followed_from(space, start);
         mapping && mapping->start < end; mapping = followed_from(space, mapping->end))
        mapping->exact_end = 0;
}

/* Nameless shared memory is not file I/O, and a device's is not to be meddled with. */
static bool is_followed(const char *name)
{
    return name[0] == '/' && strncmp(name, "/memfd:", 7) != 0 && strncmp(name, "/SYSV", 5) != 0 &&
           (strncmp(name, "/dev/", 5) != 0 || strncmp(name, "/dev/shm/", 9) == 0);
}

/*
 * `size` is how much of the mapping the file fills. Protecting also keeps huge pages out of a
 * mapping that did not get MAP_STACK. Pages that are there already make it a bound.
 */
static void follow(struct pages *pages, struct tracee *task, struct followed_mapping mapping,
                   uint64_t size, bool may_get_huge_pages)
{
    struct touch_space *space = task->space->touches;
    uint64_t length = mapping.end - mapping.start;
    uint64_t protected =
        MIN(length, roundup(size, (uint64_t)getpagesize()) + (mapping.shared ? ROOM_TO_GROW : 0));
    bool protects = protected && (mapping.shared || (may_get_huge_pages && length >= HUGE_PAGE));
    uint64_t registration[4] = {mapping.start, length, REGISTER_TO_PROTECT};
    uint64_t protection[3] = {mapping.start, protected, PROTECT};
    bool registered =
        space->userfaultfd >= 0 &&
        ioctl(space->userfaultfd, _IOWR(API_VERSION, 0, uint64_t[4]), registration) == 0 &&
        (!protects ||
         ioctl(space->userfaultfd, _IOWR(API_VERSION, 6, uint64_t[3]), protection) == 0);
    mapping.exact_end = !registered ? 0 : mapping.shared ? mapping.start + protected : mapping.end;
    mapping.id = ++space->mapping_count;
    registration_forget(space, mapping.start, mapping.end);
    pages->spans.count = 0;
    if (registered)
        pagemap_scan(space->pagemap, mapping.start, mapping.end, &pages->spans);
    insert(space, mapping);
    for (size_t i = 0; i < pages->spans.count; i++)
        registration_spoil(space, pages->spans.items[i].start, pages->spans.items[i].end);
}

static void follow_present(struct pages *pages, struct tracee *task,
                           const struct proc_mapping *mapping, bool made_private)
{
    follow(pages, task,
           (struct followed_mapping){mapping->start, mapping->end, .shared = mapping->shared,
                                     .made_private = made_private},
           MIN(mapping->end - mapping->start, 16 * ROOM_TO_GROW), true);
}

static int take_descriptor(struct tracee *task, struct remote *remote)
{
    int64_t theirs = REMOTE_CALL(remote, userfaultfd, O_CLOEXEC | USER_MODE_ONLY);
    if (theirs < 0)
        return (int)theirs;
    int process = (int)syscall(SYS_pidfd_open, task->process->pid, 0);
    int own = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, theirs, 0);
    int error = own >= 0 && shake_hands(own) ? 0 : errno;
    REMOTE_CALL(remote, close, (uint64_t)theirs);
    if (process >= 0)
        close(process);
    if (error && own >= 0)
        close(own);
    return error ? -error : own;
}

/* Until the task has closed its descriptor again, another thread would be given other numbers. */
enum remote_outcome registration_begin(struct pages *pages, struct tracee *task)
{
    struct touch_space *space = task->space->touches;
    struct remote remote;
    remote_begin(&remote, pages->tracees, task);
    bool has_filter = task->process->sandboxed || (!pages->tracees->launched && !task->filtered &&
                                                   proc_status(task->tid, "Seccomp", 10));
    const char *obstacle = has_filter                                   ? "it is in a sandbox"
                           : task->call.event.abi != native_abis[0].abi ? "it is a 32-bit program"
                           : !stop_others(pages->tracees, task, STOP_UNNOTICED)
                               ? "its threads were busy"
                               : NULL;
    int fd = obstacle ? -1 : take_descriptor(task, &remote);
    if (fd < 0 && remote.outcome != REMOTE_INTERRUPTED)
        emit_warning(
            pages->capture,
            "--touches could not follow process %d, whose mapped pages are only upper bounds: %s",
            task->process->pid, obstacle ? obstacle : strerror(-fd));
    if (fd < 0)
        return remote_end(&remote);
    space->userfaultfd = fd;
    space->pagemap = pagemap_open(task->tid);
    struct buffer maps = {0};
    struct proc_mapping mapping;
    procfs_read(proc_path(task->tid, "maps").text, &maps);
    for (char *cursor = maps.bytes; procfs_next_mapping(&cursor, &mapping);) {
        const struct followed_mapping *inherited = followed_from(space, mapping.start);
        if (is_followed(mapping.name))
            follow_present(pages, task, &mapping,
                           inherited && inherited->start <= mapping.start &&
                               inherited->made_private);
    }
    buffer_free(&maps);
    return remote_end(&remote);
}

static void set_flags(const struct tracee *task, uint64_t flags)
{
    const struct event *call = &task->call.event;
    struct registers registers;
    if (!registers_get(task->tid, &registers))
        return;
    registers_set_argument(&registers, call->abi, event_slot(call, ROLE_FLAGS), flags);
    registers_set(task->tid, &registers);
}

/*
 * MAP_STACK keeps huge pages out. A shared mapping that can never be written cannot be registered,
 * but a private one shows the same bytes for as long as it is not written either.
 */
void registration_edit_map(struct tracee *task)
{
    const struct event *call = &task->call.event;
    struct proc_path link =
        proc_numbered_path(task->tid, "fd", (int)event_value(call, ROLE_FD, -1));
    uint64_t flags = (uint64_t)event_value(call, ROLE_FLAGS, 0);
    char name[16] = "";
    struct statx file;
    struct stat descriptor;
    task->mapping.follows =
        task->space->touches->userfaultfd >= 0 && call->abi == native_abis[0].abi &&
        readlink(link.text, name, sizeof name - 1) > 0 && is_followed(name) &&
        statx(AT_FDCWD, link.text, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &file) == 0 &&
        S_ISREG(file.stx_mode) && lstat(link.text, &descriptor) == 0;
    if (!task->mapping.follows)
        return;
    task->mapping.file_size = file.stx_size;
    task->mapping.made_private = (flags & MAP_TYPE) == MAP_SHARED &&
                                 !(descriptor.st_mode & S_IWUSR) &&
                                 !(event_value(call, ROLE_PROTECTION, 0) & PROT_WRITE);
    set_flags(task,
              (task->mapping.made_private ? flags ^ MAP_SHARED ^ MAP_PRIVATE : flags) | MAP_STACK);
}

void registration_after_call(struct pages *pages, struct tracee *task, int64_t result)
{
    const struct event *call = &task->call.event;
    bool maps = syscall_row(call->call)->operation == OP_MAP;
    uint64_t flags = (uint64_t)event_value(call, ROLE_FLAGS, 0),
             offset = (uint64_t)event_value(call, ROLE_OFFSET, 0);
    if (maps)
        set_flags(task, flags);
    if (result_is_error(result))
        return;
    uint64_t start = (uint64_t)result,
             end = start + roundup(call->args[maps ? 1 : 2], (uint64_t)getpagesize());
    struct buffer name = {0};
    struct proc_mapping moved;
    if (maps) {
        bool shared = (flags & MAP_TYPE) != MAP_PRIVATE && !task->mapping.made_private;
        follow(pages, task,
               (struct followed_mapping){start, end, .shared = shared,
                                         .made_private = task->mapping.made_private},
               task->mapping.file_size - MIN(offset, task->mapping.file_size), false);
    } else if (proc_find_mapping(task->tid, start, &moved, &name)) {
        moved.start = start;
        moved.end = end;
        follow_present(pages, task, &moved, task->mapping.made_private);
    }
    buffer_free(&name);
}
