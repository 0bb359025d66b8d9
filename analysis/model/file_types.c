#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "analysis/model/files.h"

const char *file_type_name(enum file_type type)
{
    static const char *const names[FILE_TYPE_COUNT] = {
        [FILE_UNKNOWN] = "unknown",
        [FILE_REGULAR] = "file",
        [FILE_BLOCK_DEVICE] = "block",
        [FILE_DIRECTORY] = "directory",
        [FILE_SYMLINK] = "symlink",
        [FILE_PIPE] = "pipe",
        [FILE_SOCKET] = "socket",
        [FILE_TERMINAL] = "terminal",
        [FILE_DEVICE] = "device",
        [FILE_PROC] = "proc",
        [FILE_SYS] = "sys",
        [FILE_MEMFD] = "memfd",
        [FILE_SHM] = "shm",
        [FILE_ANONYMOUS] = "anonymous",
    };
    return names[type];
}

/* `prefixes` has a space between each two. */
static bool starts_with_any(const char *text, const char *prefixes)
{
    while (*prefixes) {
        size_t length = strcspn(prefixes, " ");
        if (strncmp(text, prefixes, length) == 0)
            return true;
        prefixes += length + (prefixes[length] == ' ');
    }
    return false;
}

static enum file_type type_by_label(const char *name)
{
    if (starts_with_any(name, "pipe"))
        return FILE_PIPE;
    if (starts_with_any(name, "socket UNIX TCP UDP NETLINK RAW PACKET PING SCTP"))
        return FILE_SOCKET;
    if (starts_with_any(name, "."))
        return FILE_DIRECTORY;
    return starts_with_any(name, "<") ? FILE_UNKNOWN : FILE_ANONYMOUS;
}

static enum file_type type_in_dev(const char *name)
{
    if (strcmp(name, "shm") == 0 || strcmp(name, "mqueue") == 0)
        return FILE_SHM;
    if (starts_with_any(name, "pts tty ptmx console"))
        return FILE_TERMINAL;
    if (starts_with_any(name, "sd vd xvd nvme mmcblk loop dm- md mapper disk block nbd zram"))
        return FILE_BLOCK_DEVICE;
    return name[0] ? FILE_DEVICE : FILE_DIRECTORY;
}

static enum file_type type_by_name(const struct link *link)
{
    const struct path *path = link->path;
    if (!path->parent)
        return path->absolute ? FILE_DIRECTORY : type_by_label(path->name);
    const char *top = path_component(path, 1);
    if (strcmp(top, "proc") == 0)
        return FILE_PROC;
    if (strcmp(top, "sys") == 0)
        return FILE_SYS;
    if (strcmp(top, "dev") == 0)
        return type_in_dev(path_component(path, 2));
    if (starts_with_any(top, "memfd:"))
        return FILE_MEMFD;
    return link->removed && starts_with_any(top, "SYSV") ? FILE_SHM : FILE_REGULAR;
}

static enum file_type type_of_regular(const struct file_identity *identity, enum file_type named)
{
    if (!identity_has(identity, IDENTITY_FILESYSTEM))
        return named == FILE_PROC || named == FILE_SYS || named == FILE_MEMFD || named == FILE_SHM
                   ? named
                   : FILE_REGULAR;
    switch (identity->filesystem) {
    case PROC_SUPER_MAGIC:
    case NSFS_MAGIC:
    case BINFMTFS_MAGIC:
        return FILE_PROC;
    case SYSFS_MAGIC:
    case CGROUP_SUPER_MAGIC:
    case CGROUP2_SUPER_MAGIC:
    case DEBUGFS_MAGIC:
    case TRACEFS_MAGIC:
    case SECURITYFS_MAGIC:
    case SELINUX_MAGIC:
    case BPF_FS_MAGIC:
    case EFIVARFS_MAGIC:
        return FILE_SYS;
    default:
        return named == FILE_MEMFD || named == FILE_SHM ? named : FILE_REGULAR;
    }
}

static bool is_terminal(const struct file_identity *identity)
{
    unsigned driver = major(identity->rdev);
    return driver == 4 || driver == 5 || (driver >= 136 && driver <= 143);
}

static enum file_type type_by_mode(const struct file_identity *identity, enum file_type named)
{
    switch (identity->mode & S_IFMT) {
    case S_IFREG:
        return named == FILE_ANONYMOUS ? named : type_of_regular(identity, named);
    case S_IFDIR:
        return FILE_DIRECTORY;
    case S_IFLNK:
        return FILE_SYMLINK;
    case S_IFBLK:
        return FILE_BLOCK_DEVICE;
    case S_IFCHR:
        return named == FILE_TERMINAL || is_terminal(identity) ? FILE_TERMINAL : FILE_DEVICE;
    case S_IFIFO:
        return FILE_PIPE;
    case S_IFSOCK:
        return FILE_SOCKET;
    default:
        return identity_has(identity, IDENTITY_MODE) ? FILE_ANONYMOUS : named;
    }
}

void file_classify(struct file *file)
{
    file->type = type_by_mode(&file->identity, type_by_name(file->name));
}
