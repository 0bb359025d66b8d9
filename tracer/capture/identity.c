#include "tracer/capture/identity.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "stctrace/system.h"
#include "tracer/capture/stat_layouts.h"
#include "tracer/proc/lookup.h"
#include "tracer/proc/mappings.h"
#include "tracer/proc/page_cache.h"
#include "tracer/proc/procfs.h"

#ifndef AT_HANDLE_FID
#define AT_HANDLE_FID 0x200
#endif

#define FUSE_DEVICE makedev(10, 229)

static const char deleted_suffix[] = " (deleted)";

static bool forgoes_handles;

void identity_forgo_handles(void)
{
    forgoes_handles = true;
}

static bool get_handle(const char *path, int flags, union handle_room *room)
{
    int mount;
    room->handle.handle_bytes = MAX_HANDLE_SZ;
    return name_to_handle_at(AT_FDCWD, path, &room->handle, &mount, flags) == 0;
}

int identity_handle_flags(void)
{
    static int flags = -1;
    union handle_room room;
    if (flags < 0)
        flags = get_handle("/", AT_HANDLE_FID, &room) || errno != EINVAL ? AT_HANDLE_FID : 0;
    return flags;
}

int64_t identity_settled_before(void)
{
    static int64_t second;
    return second ? second : (second = time(NULL) - 1);
}

struct file_identity identity_of_file(const struct statx *status, const struct file_handle *handle)
{
    struct file_identity identity = identity_from_stat(CALL_statx, ABI_X86_64, status);
    if (!S_ISREG(identity.mode) && !S_ISDIR(identity.mode))
        return identity;
    if (handle) {
        identity.generation = (uint32_t)XXH3_64bits(handle->f_handle, handle->handle_bytes);
        identity.known |= IDENTITY_GENERATION;
    }
    if (status->stx_mask & STATX_BTIME &&
        (handle || status->stx_btime.tv_sec < identity_settled_before())) {
        identity.birth =
            (uint32_t)XXH3_64bits(&status->stx_btime, offsetof(struct statx_timestamp, __reserved));
        identity.known |= IDENTITY_BIRTH;
    }
    return identity;
}

/* Cached attributes will do, and asking for fresh ones could wait on a traced file server. */
static bool read_identity(const char *path, bool follow, struct file_identity *identity)
{
    struct statx status;
    int flags = AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT | (follow ? 0 : AT_SYMLINK_NOFOLLOW);
    if (statx(AT_FDCWD, path, flags, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return false;
    union handle_room room;
    *identity = identity_of_file(&status, NULL);
    if ((S_ISREG(identity->mode) || S_ISDIR(identity->mode)) &&
        !(identity->known & IDENTITY_BIRTH) && !forgoes_handles &&
        get_handle(path, identity_handle_flags() | (follow ? AT_SYMLINK_FOLLOW : 0), &room))
        *identity = identity_of_file(&status, &room.handle);
    return true;
}

static void add_filesystem(struct capture *capture, pid_t tid, struct file_identity *identity)
{
    enum { OF_NO_NOTE = 1 };
    if (identity->known & IDENTITY_FILESYSTEM)
        return;
    uintptr_t type = (uintptr_t)map_get(&capture->filesystems, identity->device);
    if (!type && (S_ISREG(identity->mode) || S_ISDIR(identity->mode))) {
        type = proc_filesystem(tid, identity->device);
        map_put(&capture->filesystems, identity->device, (void *)(type ? type : OF_NO_NOTE));
    }
    if (type > OF_NO_NOTE) {
        identity->filesystem = type;
        identity->known |= IDENTITY_FILESYSTEM;
    }
}

static bool seems_deleted(struct found_file file)
{
    size_t suffix = sizeof deleted_suffix - 1;
    return file.name_length > suffix &&
           memcmp(file.name + file.name_length - suffix, deleted_suffix, suffix) == 0;
}

/* A file can also be called "x (deleted)". */
static bool is_deleted(struct found_file file)
{
    if (!seems_deleted(file))
        return false;
    if ((file.identity && file.identity->links == 0) || avoiding_fuse_faults())
        return true;
    char *name = must_exist(strndup(file.name, file.name_length));
    struct stat status;
    bool exists =
        lstat(name, &status) == 0 && (!file.identity || status.st_ino == file.identity->inode);
    free(name);
    return !exists;
}

static void attach(struct found_file file, struct destination place)
{
    if (file.name) {
        bool has_suffix = file.form == NAME_AS_IN_PROC && is_deleted(file);
        bool deleted = has_suffix || file.form == NAME_OF_REMOVED;
        size_t length = file.name_length - (has_suffix ? sizeof deleted_suffix - 1 : 0);
        struct attachment *name =
            builder_attach(place.builder, ATTACH_NAME, place.slot, file.name, length);
        name->index = place.index;
        name->flags = deleted ? ATTACHMENT_DELETED : 0;
    }
    if (file.identity) {
        if (S_ISCHR(file.identity->mode) && file.identity->rdev == FUSE_DEVICE)
            avoid_fuse_faults();
        builder_attach(place.builder, ATTACH_IDENTITY, place.slot, file.identity,
                       sizeof *file.identity)
            ->index = place.index;
    }
}

void attach_found_file(struct capture *capture, pid_t tid, struct found_file file,
                       struct destination place)
{
    char label[sizeof "socket:[]" + 20];
    uint64_t mode = file.identity ? file.identity->mode : 0;
    enum operation operation = syscall_row(place.builder->event.call)->operation;
    if (!file.name && (S_ISFIFO(mode) || S_ISSOCK(mode)) &&
        (operation == OP_NEW_FD || operation == OP_NEW_FD_PAIR)) {
        file.name = label;
        file.name_length =
            (size_t)snprintf(label, sizeof label, "%s:[%ju]", S_ISFIFO(mode) ? "pipe" : "socket",
                             (uintmax_t)file.identity->inode);
    }
    if (file.identity)
        add_filesystem(capture, tid, file.identity);
    attach(file, place);
}

static struct proc_path descriptor_link(pid_t tid, int fd)
{
    return fd == AT_FDCWD ? proc_path(tid, "cwd") : proc_numbered_path(tid, "fd", fd);
}

static struct found_file read_name(const char *link, char name[static PATH_MAX])
{
    ssize_t length = readlink(link, name, PATH_MAX);
    return length > 0 ? (struct found_file){name, (size_t)length, NULL, NAME_AS_IN_PROC}
                      : (struct found_file){0};
}

bool identify_descriptor(struct capture *capture, pid_t tid, int fd, struct destination place)
{
    struct proc_path link = descriptor_link(tid, fd);
    struct file_identity identity;
    if (!read_identity(link.text, true, &identity))
        return false;
    char name[PATH_MAX];
    struct found_file file = read_name(link.text, name);
    file.identity = &identity;
    attach_found_file(capture, tid, file, place);
    return true;
}

bool name_descriptor(pid_t tid, int fd, struct destination place)
{
    char name[PATH_MAX];
    struct proc_path link = descriptor_link(tid, fd);
    struct found_file file = read_name(link.text, name);
    struct file_identity identity;
    if (seems_deleted(file) && read_identity(link.text, true, &identity))
        file.identity = &identity;
    attach(file, place);
    return file.name != NULL;
}

/* Cuts the last name off the path, and returns it. What is left leads to its folder. */
static const char *cut_last_name(char *path, const char **folder)
{
    for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';)
        path[--size] = '\0';
    char *slash = strrchr(path, '/');
    *folder = !slash ? "" : slash == path ? "/" : path;
    if (slash)
        *slash = '\0';
    return slash ? slash + 1 : path;
}

void identify_path(struct capture *capture, pid_t tid, int dirfd, const char *path, bool follow,
                   struct destination place)
{
    /* A lookup could wait for a traced file server, which in turn waits for the tracer. */
    if (avoiding_fuse_faults())
        return;
    char *copy = copy_string(path), name[PATH_MAX];
    const char *last = follow ? "" : cut_last_name(copy, &path);
    int fd = proc_open_path(tid, dirfd, path);
    if (fd >= 0) {
        struct buffer reachable = {0}, resolved = {0};
        buffer_add_string(&reachable, proc_numbered_path(getpid(), "fd", fd).text);
        struct found_file file = read_name(buffer_string(&reachable), name);
        if (*last)
            buffer_format(&reachable, "/%s", last);
        if (*last && file.name) {
            buffer_format(&resolved, "%.*s/%s", file.name_length > 1 ? (int)file.name_length : 0,
                          name, last);
            file = (struct found_file){resolved.bytes, resolved.size, NULL, NAME_AS_IN_PROC};
        }
        struct file_identity identity;
        if (read_identity(buffer_string(&reachable), !*last, &identity))
            file.identity = &identity;
        attach_found_file(capture, tid, file, place);
        buffer_free(&reachable);
        buffer_free(&resolved);
        close(fd);
    }
    free(copy);
}

bool identify_inode(struct capture *capture, pid_t tid, const char *name, uint64_t device,
                    uint64_t inode, struct destination place)
{
    struct file_identity identity;
    if (avoiding_fuse_faults() || !read_identity(name, false, &identity) ||
        identity.device != device || identity.inode != inode)
        return false;
    attach_found_file(capture, tid,
                      (struct found_file){name, strlen(name), &identity, NAME_AS_IN_PROC}, place);
    return true;
}
