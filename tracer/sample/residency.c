#include "tracer/sample/residency.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xxhash.h>

#include "stctrace/system.h"
#include "tracer/proc/mappings.h"
#include "tracer/proc/procfs.h"

/* All the mappings of one file. The name in `first` lasts only as long as the reader's text. */
struct mapped_file {
    struct proc_mapping first;
    uint64_t mapped_bytes, resident_bytes;
};

static bool has_plain_device(const struct residency_reader *reader,
                             const struct proc_mapping *mapping)
{
    return major(mapping->device) != 0 || map_get(&reader->plain_devices, mapping->device);
}

/* In maps, a file of btrfs and its snapshot have one device and one inode. */
static uint64_t key_of(const struct residency_reader *reader, const struct proc_mapping *mapping)
{
    uint64_t key = XXH3_64bits_withSeed(&mapping->inode, sizeof mapping->inode, mapping->device);
    return has_plain_device(reader, mapping)
               ? key
               : XXH3_64bits_withSeed(mapping->name, strlen(mapping->name), key);
}

static void add_to_file(struct map *files, uint64_t key, const struct proc_mapping *mapping)
{
    struct mapped_file *file = map_get(files, key);
    if (!file) {
        file = allocate(1, sizeof *file);
        file->first = *mapping;
        map_put(files, key, file);
    }
    file->mapped_bytes += mapping->end - mapping->start;
    file->resident_bytes += mapping->resident_bytes;
}

static bool read_mappings(struct residency_reader *reader, pid_t tid, const char *name)
{
    return procfs_read(proc_path(tid, name).text, &reader->text) && reader->text.size > 0;
}

static void add_up(struct residency_reader *reader, struct process_sample *sample,
                   struct map *files)
{
    char *text = reader->text.bytes;
    sample->anonymous_mapped_bytes = sample->file_mapped_bytes = 0;
    for (struct proc_mapping mapping; procfs_next_mapping(&text, &mapping);) {
        if (strcmp(mapping.name, "/memfd:" ARENA_NAME) == 0)
            continue;
        if (!proc_mapping_is_file(&mapping)) {
            sample->anonymous_mapped_bytes += mapping.end - mapping.start;
            continue;
        }
        sample->file_mapped_bytes += mapping.end - mapping.start;
        if (files)
            add_to_file(files, key_of(reader, &mapping), &mapping);
    }
}

bool residency_read_sizes(struct residency_reader *reader, pid_t tid, struct process_sample *sample)
{
    if (!read_mappings(reader, tid, "maps"))
        return false;
    add_up(reader, sample, NULL);
    return true;
}

/*
 * Never waits for a file system, whose server may be a task that is waiting for the tracer. A
 * mapping pins every folder of its path in the kernel's cache, so a cached lookup finds it.
 */
static bool stat_under(const char *root, const struct proc_mapping *mapping, struct statx *status)
{
    int folder = open(root, O_PATH | O_CLOEXEC);
    if (folder < 0)
        return false;
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_CACHED};
    int fd = (int)syscall(SYS_openat2, folder, mapping->name + 1, &how, sizeof how);
    close(folder);
    if (fd < 0)
        return false;
    bool found = statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, status) == 0;
    close(fd);
    return found && status->stx_ino == mapping->inode;
}

/* The model knows files by what stat says, and btrfs and overlayfs tell maps another device. */
static uint64_t device_by_stat(struct residency_reader *reader, pid_t tid,
                               const struct proc_mapping *mapping)
{
    struct statx status;
    if (has_plain_device(reader, mapping) || mapping->deleted ||
        !(stat_under(proc_path(tid, "root").text, mapping, &status) ||
          stat_under("/", mapping, &status)))
        return mapping->device;
    uint64_t device = makedev(status.stx_dev_major, status.stx_dev_minor);
    if (device == mapping->device)
        map_put(&reader->plain_devices, device, reader);
    return device;
}

static const struct event *describe(struct residency_reader *reader, pid_t tid,
                                    const struct mapped_file *file, const struct event *stamp)
{
    struct event *event = builder_begin(&reader->builder, EVENT_RESIDENCY);
    *event = *stamp;
    event->kind = EVENT_RESIDENCY;
    event->residency.mapped_bytes = file->mapped_bytes;
    event->residency.resident_bytes = file->resident_bytes;
    builder_attach_string(&reader->builder, ATTACH_NAME, SLOT_SUBJECT, file->first.name)->flags =
        file->first.deleted ? ATTACHMENT_DELETED : 0;
    struct file_identity identity = {.known = IDENTITY_DEVICE | IDENTITY_INODE,
                                     .device = device_by_stat(reader, tid, &file->first),
                                     .inode = file->first.inode};
    builder_attach(&reader->builder, ATTACH_IDENTITY, SLOT_SUBJECT, &identity, sizeof identity);
    return event;
}

bool residency_read_files(struct residency_reader *reader, struct residency *residency, pid_t tid,
                          struct process_sample *sample, const struct event *stamp,
                          struct consumer *consumer)
{
    if (!read_mappings(reader, tid, "smaps"))
        return false;
    if (reader->catch_up)
        reader->catch_up->run(reader->catch_up->context);
    struct map files = {0};
    add_up(reader, sample, &files);
    MAP_FOR_EACH (entry, &files) {
        const struct mapped_file *file = entry->value;
        const struct mapped_file *old = map_get(&residency->files, entry->key);
        if (!old || old->mapped_bytes != file->mapped_bytes ||
            old->resident_bytes != file->resident_bytes)
            consumer->event(consumer, describe(reader, tid, file, stamp));
    }
    residency_free(residency);
    residency->files = files;
    return true;
}

void residency_free(struct residency *residency)
{
    MAP_FOR_EACH (entry, &residency->files)
        free(entry->value);
    map_free(&residency->files);
}

void residency_reader_free(struct residency_reader *reader)
{
    buffer_free(&reader->text);
    builder_free(&reader->builder);
    map_free(&reader->plain_devices);
}
