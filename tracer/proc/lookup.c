#include "tracer/proc/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stctrace/system.h"
#include "tracer/proc/procfs.h"

enum { MAX_SYMLINKS = 40, PLACE_ONLY = O_PATH | O_CLOEXEC };

struct walk {
    pid_t tid;
    int at; /* -1 once it has failed. */
    int symlinks_left;
};

static int open_root(pid_t tid)
{
    return open(proc_path(tid, "root").text, PLACE_ONLY);
}

static void move_to(struct walk *walk, int fd)
{
    close(walk->at);
    walk->at = fd;
}

static bool is_at_root(const struct walk *walk)
{
    struct statx here, root;
    return statx(walk->at, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &here) == 0 &&
           statx(AT_FDCWD, proc_path(walk->tid, "root").text, AT_STATX_DONT_SYNC, STATX_INO,
                 &root) == 0 &&
           here.stx_ino == root.stx_ino && here.stx_dev_major == root.stx_dev_major &&
           here.stx_dev_minor == root.stx_dev_minor;
}

static void walk_along(struct walk *walk, char *path);

/* A link in /proc may lead to a file that has no path, so only the kernel can follow it. */
static void step(struct walk *walk, const char *name)
{
    char *target = reallocate(NULL, PATH_MAX, 1);
    ssize_t size = readlinkat(walk->at, name, target, PATH_MAX - 1);
    bool means_self = strcmp(name, "self") == 0 || strcmp(name, "thread-self") == 0;
    struct statfs filesystem;
    bool in_proc = (size > 0 || means_self) && fstatfs(walk->at, &filesystem) == 0 &&
                   filesystem.f_type == PROC_SUPER_MAGIC;
    if (in_proc && means_self) {
        move_to(walk, open(proc_path(walk->tid, ".").text, PLACE_ONLY));
    } else if (in_proc || size <= 0) {
        move_to(walk, openat(walk->at, name, PLACE_ONLY));
    } else if (walk->symlinks_left-- == 0) {
        move_to(walk, -1);
    } else {
        target[size] = '\0';
        if (target[0] == '/')
            move_to(walk, open_root(walk->tid));
        walk_along(walk, target);
    }
    free(target);
}

static void walk_along(struct walk *walk, char *path)
{
    for (char *name; walk->at >= 0 && (name = strsep(&path, "/"));)
        if (*name && (strcmp(name, "..") != 0 || !is_at_root(walk)))
            step(walk, name);
}

int proc_open_path(pid_t tid, int dirfd, const char *path)
{
    struct proc_path start = path[0] == '/'      ? proc_path(tid, "root")
                             : dirfd == AT_FDCWD ? proc_path(tid, "cwd")
                                                 : proc_numbered_path(tid, "fd", dirfd);
    struct walk walk = {tid, open(start.text, PLACE_ONLY), MAX_SYMLINKS};
    path += strspn(path, "/");
    if (walk.at < 0 || !*path)
        return walk.at;
    /* With no link and no "..", a path means the same to everyone. */
    struct open_how how = {.flags = PLACE_ONLY, .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH};
    int fd = (int)syscall(SYS_openat2, walk.at, path, &how, sizeof how);
    if (fd >= 0 || errno == ENOENT) {
        move_to(&walk, fd);
        return fd;
    }
    char *copy = copy_string(path);
    walk_along(&walk, copy);
    free(copy);
    return walk.at;
}

bool proc_has_changed_root(pid_t tid)
{
    char root[2];
    return readlink(proc_path(tid, "root").text, root, sizeof root) > 1;
}

ino_t proc_mount_namespace(pid_t tid)
{
    struct stat status;
    return stat(proc_path(tid, "ns/mnt").text, &status) == 0 ? status.st_ino : 0;
}
