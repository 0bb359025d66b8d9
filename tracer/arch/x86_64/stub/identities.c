/* Asking the kernel which file a path or a descriptor stands for. */
#include "tracer/arch/x86_64/stub/stub_call.h"

#include <asm/stat.h>
#include <linux/stat.h>

enum { MAX_HANDLE = 128 };
enum file_kind {
    KIND_PIPE = 1,
    KIND_FOLDER = 4,
    KIND_REGULAR = 8,
    KIND_LINK = 10,
    KIND_SOCKET = 12
};

static inline bool is_a(enum file_kind kind, uint32_t mode)
{
    return mode >> 12 == kind;
}

/* Leaves the answer where the next piece would go. It never waits for a file server. */
static int64_t look_up(const struct stub_call *call, int fd, uint64_t path, uint64_t flags)
{
    return own_call((uint64_t)fd, path,
                    flags | AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT | AT_SYMLINK_NOFOLLOW,
                    STATX_BASIC_STATS | STATX_BTIME, (uint64_t)piece_room(call), __NR_statx);
}

/* Keeps that answer. A handle differs when an inode is reused: it is worth having, but not a stop.
 */
static void add_identity(struct stub_call *call, int index, int fd, uint64_t path, uint64_t flags)
{
    const struct statx *status = (const struct statx *)piece_room(call);
    add_piece(call, PIECE_STATX, index, USED_STATX_SIZE);
    if (!may_use(call, HELPER_HANDLE) ||
        !(is_a(KIND_REGULAR, status->stx_mode) || is_a(KIND_FOLDER, status->stx_mode)) ||
        (status->stx_mask & STATX_BTIME && status->stx_btime.tv_sec < stub_tables.settled_before))
        return;
    uint32_t *handle = (uint32_t *)piece_room(call), mount;
    handle[0] = MAX_HANDLE;
    if (own_call((uint64_t)fd, path, (uint64_t)handle, (uint64_t)&mount,
                 flags | stub_tables.handle_flags, __NR_name_to_handle_at) == 0)
        add_piece(call, PIECE_HANDLE, index, 8 + (handle[0] < MAX_HANDLE ? handle[0] : MAX_HANDLE));
}

static bool found_link(const struct stub_call *call)
{
    return is_a(KIND_LINK, ((const struct statx *)piece_room(call))->stx_mode);
}

/* The model can work out where a path leads only if no symbolic link is on the way. */
static bool has_plain_folders(struct stub_call *call, int side, bool kernel_read_it)
{
    char *start = call->next, *path = piece_room(call);
    bool is_one_name, plain = copy_path(call, side, kernel_read_it, &is_one_name);
    for (char *at = path + 1; plain && at < call->next && *at; at++) {
        if (*at != '/')
            continue;
        *at = '\0';
        plain = look_up(call, descriptor(call, side), (uint64_t)path, 0) != 0 || !found_link(call);
        *at = '/';
    }
    call->next = start;
    return plain;
}

/* Once the call has run, the path no longer leads to the file that it acted on. */
bool identify_paths(struct stub_call *call)
{
    if (!may_use(call, HELPER_STATX) || !may_use(call, HELPER_PATHS))
        return false;
    for (int side = 0; side < 2 && call->rule->path[side] >= 0; side++) {
        uint64_t path = call->args[call->rule->path[side]];
        if (call->rule->operation == OP_LINK && !side && flags_of(call))
            return false; /* It may go through /proc, or be no path at all. */
        int64_t looked = look_up(call, descriptor(call, side), path, 0);
        if (looked == 0) {
            if (call->rule->operation == OP_TRUNCATE && found_link(call))
                return false;
            add_identity(call, side, descriptor(call, side), path, 0);
        }
        if (!has_plain_folders(call, side, kernel_read_path(looked, 0)))
            return false;
    }
    return true;
}

static bool add_kernels_name(struct stub_call *call, int fd)
{
    /* A new process pays for each name on the way, and the tracer has been along the shorter. */
    static const char of_thread[] = "/proc/thread-self/fd/", of_leader[] = "/proc/self/fd/";
    bool leads = call->slot->settings.is_leader;
    const volatile char *folder = leads ? of_leader : of_thread;
    char link[sizeof of_thread + 10], *start = link + sizeof link;
    *--start = '\0';
    do
        *--start = (char)('0' + fd % 10);
    while (fd /= 10);
    for (size_t i = (leads ? sizeof of_leader : sizeof of_thread) - 1; i-- > 0;)
        *--start = folder[i];
    int64_t size = may_use(call, HELPER_NAME)
                       ? own_call((uint64_t)start, (uint64_t)piece_room(call), MAX_PATH_COPY, 0, 0,
                                  __NR_readlink)
                       : 0;
    if (size <= 0 || size == MAX_PATH_COPY)
        return false;
    add_piece(call, PIECE_NAME, 0, (uint64_t)size);
    return true;
}

/* A pipe or a socket is named after its inode. Asking for a name costs more than an open. */
bool identify_descriptor(struct stub_call *call, int index, int fd, bool name_is_derived)
{
    const void *status = piece_room(call);
    uint32_t mode;
    if (may_use(call, HELPER_STATX) && look_up(call, fd, (uint64_t) "", AT_EMPTY_PATH) == 0) {
        mode = ((const struct statx *)status)->stx_mode;
        add_identity(call, index, fd, (uint64_t) "", AT_EMPTY_PATH);
    } else if (may_use(call, HELPER_FSTAT) &&
               own_call((uint64_t)fd, (uint64_t)status, 0, 0, 0, __NR_fstat) == 0) {
        mode = ((const struct stat *)status)->st_mode;
        add_piece(call, PIECE_STAT, index, sizeof(struct stat));
    } else {
        return false;
    }
    if (call->rule->operation != OP_OPEN)
        name_is_derived = is_a(KIND_PIPE, mode) || is_a(KIND_SOCKET, mode);
    if (!name_is_derived && !add_kernels_name(call, fd))
        return false;
    set_gate(call, fd, 1);
    return true;
}
