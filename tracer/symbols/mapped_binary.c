#include "tracer/symbols/mapped_binary.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xxhash.h>

#include "stctrace/system.h"
#include "tracer/proc/page_cache.h"
#include "tracer/proc/procfs.h"

enum { LARGEST_IMAGE = 256 << 20, FINGERPRINT_SIZE = 512 };

/* A FUSE server may be among the traced tasks, and would wait for us while we wait for it. */
static bool is_on_fuse(pid_t tid, const struct proc_mapping *mapping)
{
    static uint64_t harmless_device;
    if (!mapping->inode || (mapping->device == harmless_device && !avoiding_fuse_faults()))
        return false;
    bool on_fuse = proc_filesystem(tid, mapping->device) == FUSE_SUPER_MAGIC;
    harmless_device = on_fuse ? 0 : mapping->device;
    return on_fuse;
}

static int open_if_mapped(const struct proc_mapping *mapping, const char *start, const char *rest)
{
    struct buffer path = {0};
    buffer_format(&path, "%s%s", start, rest);
    int fd = open(path.bytes, O_PATH | O_CLOEXEC);
    buffer_free(&path);
    struct stat status;
    if (fd >= 0 &&
        (fstat(fd, &status) != 0 || status.st_ino != mapping->inode || !S_ISREG(status.st_mode))) {
        close(fd);
        return -1;
    }
    return fd;
}

/* A walk through /proc is slow, and most tasks see the files that we do. */
static int open_if_ours(const struct proc_mapping *mapping)
{
    struct stat status;
    bool same = stat(mapping->name, &status) == 0 && status.st_dev == mapping->device;
    return same ? open_if_mapped(mapping, "", mapping->name) : -1;
}

/* map_files is exact but needs privilege. A name starts at the task's root, or else at ours. */
static int locate(pid_t tid, const struct proc_mapping *mapping)
{
    int fd = avoiding_fuse_faults() ? -1 : open_if_ours(mapping);
    if (fd < 0)
        fd = open_if_mapped(mapping, proc_mapping_path(tid, mapping->start, mapping->end).text, "");
    if (fd >= 0)
        return fd;
    if (mapping->deleted)
        return open_if_mapped(mapping, proc_path(tid, "exe").text, "");
    fd = open_if_mapped(mapping, proc_path(tid, "root").text, mapping->name);
    return fd >= 0 ? fd : open_if_mapped(mapping, "", mapping->name);
}

struct mapped_binary mapped_binary_find(pid_t tid, const struct proc_mapping *mapping)
{
    struct mapped_binary found = {.tid = tid, .mapping = mapping, .fd = -1};
    uint64_t facts[] = {mapping->device, mapping->inode, 0, 0, 0};
    struct stat status;
    found.unsafe = is_on_fuse(tid, mapping);
    if (!found.unsafe && mapping->name[0] == '/')
        found.fd = locate(tid, mapping);
    if (found.fd >= 0 && fstat(found.fd, &status) == 0) {
        facts[2] = (uint64_t)status.st_size;
        facts[3] = (uint64_t)status.st_ctim.tv_sec;
        facts[4] = (uint64_t)status.st_ctim.tv_nsec;
    } else if (!found.unsafe) {
        char start[FINGERPRINT_SIZE] = {0};
        read_task_memory(tid, mapping->start, start, sizeof start);
        facts[2] = mapping->end - mapping->start;
        facts[3] = XXH3_64bits(start, sizeof start);
    }
    found.version = XXH3_64bits_withSeed(facts, sizeof facts,
                                         XXH3_64bits(mapping->name, strlen(mapping->name)));
    return found;
}

/* Puts the mapped parts back at their offsets. That is all of the vDSO, and of others the code. */
static struct binary *load_from_memory(const struct mapped_binary *found, const char *root)
{
    const struct proc_mapping *wanted = found->mapping;
    struct buffer maps = {0};
    ARRAY(char) image = {0};
    procfs_read(proc_path(found->tid, "maps").text, &maps);
    char *cursor = maps.bytes;
    for (struct proc_mapping part; procfs_next_mapping(&cursor, &part);) {
        uint64_t size = part.end - part.start, end = part.offset + size;
        if (part.inode != wanted->inode || strcmp(part.name, wanted->name) != 0 ||
            end > LARGEST_IMAGE || end <= image.count)
            continue;
        ARRAY_RESERVE(image, end);
        /* Segments share pages of the file, and the first copy is the one not yet relocated. */
        uint64_t known = image.count > part.offset ? image.count - part.offset : 0;
        if (read_task_memory(found->tid, part.start + known, image.items + part.offset + known,
                             size - known))
            image.count = end;
    }
    buffer_free(&maps);
    return image.items ? binary_from_image(image.items, image.count, root) : NULL;
}

struct binary *mapped_binary_load(const struct mapped_binary *found)
{
    if (found->unsafe)
        return NULL;
    struct proc_path root = proc_path(found->tid, "root");
    struct proc_path path = proc_numbered_path(getpid(), "fd", found->fd);
    int fd = found->fd < 0 ? -1 : open(path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return load_from_memory(found, root.text);
    struct binary *binary = binary_open(fd, found->mapping->name, root.text);
    close(fd);
    return binary;
}

void mapped_binary_release(struct mapped_binary *found)
{
    if (found->fd >= 0)
        close(found->fd);
    found->fd = -1;
}
