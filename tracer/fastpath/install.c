/* Mapping the stub, the shared memory and room for trampolines into an address space. */
#include <assert.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/fastpath/state.h"
#include "tracer/proc/mappings.h"
#include "tracer/proc/procfs.h"
#include "tracer/tracee/memory.h"

/* Near enough for a 32-bit jump, and far from where the kernel puts the program's next mappings. */
#define IDEAL_DISTANCE (UINT64_C(1280) << 20)
#define REACH (UINT64_C(1536) << 20)
#define STACK_ROOM (UINT64_C(128) << 20)

/* A segment's id means something else, or nothing, in another IPC namespace. */
static bool shares_our_segments(pid_t tid)
{
    struct stat ours, its;
    if (stat("/proc/self/ns/ipc", &ours) != 0)
        return true; /* The kernel has no such namespaces. */
    return stat(proc_path(tid, "ns/ipc").text, &its) == 0 && its.st_ino == ours.st_ino;
}

/* Under chroot, the stub would name files as the jail does, and stops as the host does. */
static bool has_our_root(pid_t tid)
{
    char root[2];
    return readlink(proc_path(tid, "root").text, root, sizeof root) == 1;
}

bool install_possible(const struct tracee *task)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    prlimit(task->tid, RLIMIT_AS, NULL, &limit);
    return limit.rlim_cur == RLIM_INFINITY && shares_our_segments(task->tid) &&
           has_our_root(task->tid);
}

/* The task cannot write there; the tracer does, through /proc. */
static bool map_code(struct remote *remote, uint64_t address, uint64_t size)
{
    return REMOTE_CALL(remote, mmap, address, size, PROT_READ | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
                       UINT64_MAX) == (int64_t)address;
}

bool install_stub(const struct fastpath *fastpath, struct remote *remote)
{
    struct tracee *task = remote->task;
    struct fast_space *space = task->space->fast;
    assert(stub_address(stub_end) <= STUB_SITES);
    if (!space->stub_mapped)
        space->stub_mapped = map_code(remote, STUB_BASE, STUB_END - STUB_BASE);
    if (space->stub_mapped && !space->stub_ready)
        space->stub_ready =
            REMOTE_CALL(remote, madvise, STUB_NEGATED_KEYS, STUB_END - STUB_NEGATED_KEYS,
                        MADV_WIPEONFORK) == 0 &&
            memory_write(task, STUB_BASE, stub_start, stub_address(stub_end) - STUB_BASE);
    /* Each time, since a child may have been forked just before a call was withheld. */
    return space->stub_ready &&
           memory_write(task, STUB_RULES, fastpath->offered, sizeof fastpath->offered);
}

static bool give_segment(int segment, pid_t tid)
{
    struct stat process;
    struct shmid_ds status;
    if (stat(proc_path(tid, "").text, &process) != 0 || shmctl(segment, IPC_STAT, &status) != 0)
        return false;
    status.shm_perm.uid = process.st_uid;
    return shmctl(segment, IPC_SET, &status) == 0;
}

/*
 * System V memory, because it needs no descriptor: one that the program did not expect, even for a
 * moment, would change the numbers that its other threads get. The segment is removed at once, and
 * Linux lets it be attached until its last user has gone.
 */
static void attach_segment(struct remote *remote, struct fast_space *space)
{
    int segment = shmget(IPC_PRIVATE, SHARED_SIZE, IPC_CREAT | SHM_NORESERVE | 0600);
    if (segment < 0)
        return;
    void *ours = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    if ((intptr_t)ours == -1)
        return;
    int64_t its = give_segment(segment, remote->task->tid)
                      ? REMOTE_CALL(remote, shmat, (uint64_t)segment)
                      : -1;
    if (result_is_error(its)) {
        shmdt(ours);
        return;
    }
    madvise(ours, SHARED_SIZE, MADV_DONTFORK);
    space->shared = ours;
    space->shared_address = (uint64_t)its;
}

bool install_shared_memory(struct remote *remote)
{
    struct fast_space *space = remote->task->space->fast;
    if (!space->shared && install_possible(remote->task))
        attach_segment(remote, space);
    if (space->shared && !space->shared_ready)
        space->shared_ready =
            REMOTE_CALL(remote, madvise, space->shared_address, SHARED_SIZE, MADV_DONTFORK) == 0 &&
            REMOTE_CALL(remote, madvise, space->shared_address, SHARED_SIZE, MADV_DONTDUMP) == 0;
    return space->shared_ready;
}

/*
 * Large reservations can fill all that is below a library, so there the room above will do too.
 * Not so for the executable, the lowest file of all: its heap grows into that.
 */
static uint64_t find_gap(pid_t tid, uint64_t near)
{
    uint64_t ideal = near > IDEAL_DISTANCE ? (near - IDEAL_DISTANCE) & ~(uint64_t)0xffff : 0;
    uint64_t free_from = STUB_END, found = 0, executable = 0;
    struct buffer maps = {0};
    struct proc_mapping next;
    procfs_read(proc_path(tid, "maps").text, &maps);
    for (char *cursor = maps.bytes; !found && procfs_next_mapping(&cursor, &next);) {
        uint64_t start = ideal > free_from ? ideal : free_from;
        uint64_t wanted = strcmp(next.name, "[stack]") == 0 ? STACK_ROOM : AREA_SIZE;
        if (start + wanted <= next.start && start < near + REACH - AREA_SIZE)
            found = start;
        executable = executable ? executable : next.inode;
        if (next.start <= near && near < next.end && next.inode == executable)
            break;
        free_from = next.end > free_from ? next.end : free_from;
    }
    buffer_free(&maps);
    return found;
}

bool install_trampoline_room(struct remote *remote, uint64_t near, uint64_t *room)
{
    struct fast_space *space = remote->task->space->fast;
    for (size_t i = 0; i < space->areas.count; i++) {
        struct trampoline_area *area = &space->areas.items[i];
        uint64_t distance = near > area->start ? near - area->start : area->start - near;
        if (distance < REACH && area->used < AREA_SIZE) {
            *room = area->start + area->used;
            area->used += TRAMPOLINE_SIZE;
            return true;
        }
    }
    *room = find_gap(remote->task->tid, near);
    if (!*room || !map_code(remote, *room, AREA_SIZE))
        return false;
    ARRAY_PUSH(space->areas, (struct trampoline_area){*room, TRAMPOLINE_SIZE});
    return true;
}
