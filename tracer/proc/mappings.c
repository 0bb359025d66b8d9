#include "tracer/proc/mappings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "stctrace/system.h"

/* Ends the line with a NUL, and returns the next. */
static char *cut_line(char *line)
{
    char *end = strchrnul(line, '\n');
    if (*end)
        *end++ = '\0';
    return end;
}

/* Reads a number and steps over the one character that follows it. */
static uint64_t take_number(char **cursor, int base)
{
    uint64_t number = strtoull(*cursor, cursor, base);
    *cursor += **cursor != '\0';
    return number;
}

static void take_name(char *name, struct proc_mapping *mapping)
{
    static const char deleted[] = " (deleted)", newline[] = "\\012";
    size_t length = strlen(name);
    if (length > strlen(deleted) && strcmp(name + length - strlen(deleted), deleted) == 0) {
        name[length - strlen(deleted)] = '\0';
        mapping->deleted = true;
    }
    for (char *at = name; (at = strstr(at, newline)); at++) {
        *at = '\n';
        memmove(at + 1, at + strlen(newline), strlen(at + strlen(newline)) + 1);
    }
    mapping->name = name;
}

bool procfs_next_mapping(char **cursor, struct proc_mapping *mapping)
{
    static const char permissions[] = "rwxp ", resident[] = "Rss:";
    char *line = *cursor;
    *cursor = cut_line(line);
    *mapping = (struct proc_mapping){0};
    mapping->start = take_number(&line, 16);
    mapping->end = take_number(&line, 16);
    if (strlen(line) < strlen(permissions))
        return false;
    mapping->protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
                          (line[2] == 'x' ? PROT_EXEC : 0);
    mapping->shared = line[3] == 's';
    line += strlen(permissions);
    mapping->offset = take_number(&line, 16);
    unsigned major = (unsigned)take_number(&line, 16);
    unsigned minor = (unsigned)take_number(&line, 16);
    mapping->device = makedev(major, minor);
    mapping->inode = take_number(&line, 10);
    take_name(line + strspn(line, " "), mapping);

    /* The details of smaps begin with a capital, and addresses never do. */
    for (; **cursor >= 'A' && **cursor <= 'Z'; *cursor = cut_line(*cursor))
        if (strncmp(*cursor, resident, strlen(resident)) == 0)
            mapping->resident_bytes = strtoull(*cursor + strlen(resident), NULL, 10) * 1024;
    return true;
}

/* PROCMAP_QUERY of Linux 6.11, which spares the kernel the printing of every mapping. */
struct mapping_query {
    uint64_t size, query_flags, address;
    uint64_t start, end, flags, page_size, offset, inode;
    uint32_t major, minor, name_size, build_id_size;
    uint64_t name, build_id;
};

static bool query_mapping(int maps, uint64_t address, struct proc_mapping *mapping,
                          struct buffer *text)
{
    enum { SHARED = 8 };
    text->size = 0;
    char *name = buffer_room(text, PATH_MAX);
    struct mapping_query query = {sizeof query, .address = address, .name_size = PATH_MAX,
                                  .name = (uintptr_t)name};
    *name = '\0';
    if (ioctl(maps, _IOWR('f', 17, struct mapping_query), &query) != 0)
        return false;
    *mapping = (struct proc_mapping){query.start,
                                     query.end,
                                     query.offset,
                                     makedev(query.major, query.minor),
                                     query.inode,
                                     .protection =
                                         (int)(query.flags & (PROT_READ | PROT_WRITE | PROT_EXEC)),
                                     .shared = query.flags & SHARED};
    take_name(name, mapping);
    return true;
}

bool proc_find_mapping(pid_t tid, uint64_t address, struct proc_mapping *mapping,
                       struct buffer *text)
{
    struct proc_path path = proc_path(tid, "maps");
    int maps = open(path.text, O_RDONLY | O_CLOEXEC);
    bool found = maps >= 0 && query_mapping(maps, address, mapping, text);
    if (maps >= 0)
        close(maps);
    if (!found && procfs_read(path.text, text))
        for (char *cursor = text->bytes; !found && procfs_next_mapping(&cursor, mapping);)
            found = mapping->start <= address && address < mapping->end;
    return found;
}

/* From mountinfo and not from statfs, which would wait for a file server. */
uint64_t proc_filesystem(pid_t tid, uint64_t device)
{
    static const struct {
        const char *name;
        uint64_t magic;
    } types[] = {{"proc ", PROC_SUPER_MAGIC},
                 {"nsfs ", NSFS_MAGIC},
                 {"binfmt_misc ", BINFMTFS_MAGIC},
                 {"sysfs ", SYSFS_MAGIC},
                 {"cgroup ", CGROUP_SUPER_MAGIC},
                 {"cgroup2 ", CGROUP2_SUPER_MAGIC},
                 {"debugfs ", DEBUGFS_MAGIC},
                 {"tracefs ", TRACEFS_MAGIC},
                 {"securityfs ", SECURITYFS_MAGIC},
                 {"selinuxfs ", SELINUX_MAGIC},
                 {"bpf ", BPF_FS_MAGIC},
                 {"efivarfs ", EFIVARFS_MAGIC},
                 {"fusectl ", SYSFS_MAGIC},
                 {"fuse", FUSE_SUPER_MAGIC},
                 {"tmpfs ", TMPFS_MAGIC},
                 {"ext", EXT4_SUPER_MAGIC},
                 {"xfs ", XFS_SUPER_MAGIC},
                 {"btrfs ", BTRFS_SUPER_MAGIC},
                 {"overlay ", OVERLAYFS_SUPER_MAGIC},
                 {"nfs", NFS_SUPER_MAGIC}};
    struct buffer mounts = {0};
    uint64_t magic = 0;
    char wanted[32];
    snprintf(wanted, sizeof wanted, " %u:%u /", major(device), minor(device));
    procfs_read(proc_path(tid, "mountinfo").text, &mounts);
    for (char *rest = mounts.bytes, *line; !magic && (line = strsep(&rest, "\n"));) {
        const char *numbers = strstr(line, wanted), *type = strstr(line, " - ");
        for (size_t i = 0;
             !magic && numbers && type && numbers < strchr(line, '/') && i < COUNT_OF(types); i++)
            magic = strncmp(type + strlen(" - "), types[i].name, strlen(types[i].name)) == 0
                        ? types[i].magic
                        : 0;
    }
    buffer_free(&mounts);
    return magic;
}

bool proc_mapping_is_file(const struct proc_mapping *mapping)
{
    const char *name = mapping->name;
    bool shared_memory = mapping->deleted && (strncmp(name, "/SYSV", strlen("/SYSV")) == 0 ||
                                              strcmp(name, "/anon_hugepage") == 0 ||
                                              strcmp(name, "/memfd:" ARENA_NAME) == 0);
    return name[0] == '/' && !shared_memory && strcmp(name, "/dev/zero") != 0;
}

struct proc_path proc_mapping_path(pid_t tid, uint64_t start, uint64_t end)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, start,
             end);
    return path;
}

bool proc_is_whole_file_mapping(pid_t tid, uint64_t address, uint64_t length)
{
    uint64_t page = (uint64_t)getpagesize(), end = (address + length + page - 1) / page * page;
    char first;
    return readlink(proc_mapping_path(tid, address, end).text, &first, 1) > 0;
}
