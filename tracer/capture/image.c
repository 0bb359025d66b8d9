#include "tracer/capture/image.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/arch/protocol.h"
#include "tracer/capture/emit.h"
#include "tracer/capture/identity.h"
#include "tracer/proc/mappings.h"
#include "tracer/proc/page_cache.h"
#include "tracer/proc/procfs.h"

void image_read_command(pid_t tid, struct buffer *command)
{
    procfs_read(proc_path(tid, "cmdline").text, command);
    if (command->size && command->bytes[command->size - 1] == '\0')
        command->size--;
}

void image_attach_command(struct event_builder *builder, pid_t tid)
{
    struct buffer command = {0};
    image_read_command(tid, &command);
    builder_attach(builder, ATTACH_STRING, SLOT_COMMAND, command.bytes, command.size);
    buffer_free(&command);
}

void image_attach_link(struct event_builder *builder, int slot, pid_t tid, const char *link)
{
    ssize_t length = readlink(proc_path(tid, link).text, builder_room(builder, PATH_MAX), PATH_MAX);
    if (length > 0)
        builder_commit(builder, ATTACH_STRING, slot, (size_t)length);
}

/* By its name if that still leads to it, since the maps file says less, and on btrfs other things.
 */
static void identify_mapped_file(struct capture *capture, pid_t tid,
                                 const struct proc_mapping *mapping)
{
    struct event_builder *builder = &capture->scratch;
    struct destination place = {builder, SLOT_SUBJECT, 0};
    if (identify_inode(capture, tid, mapping->name, mapping->device, mapping->inode, place))
        return;
    identify_path(capture, tid, AT_FDCWD, mapping->name, true, place);
    const struct file_identity *named = event_identity(&builder->event, SLOT_SUBJECT, 0);
    if (named && named->inode == mapping->inode)
        return;
    builder_detach_all(builder);
    struct file_identity identity = {
        .known = IDENTITY_DEVICE | IDENTITY_INODE,
        .device = mapping->device,
        .inode = mapping->inode,
    };
    attach_found_file(
        capture, tid,
        (struct found_file){mapping->name, strlen(mapping->name), &identity, NAME_AS_IN_PROC},
        place);
    for (size_t i = 0; mapping->deleted && i < builder->attachments.count; i++)
        if (builder->attachments.items[i].type == ATTACH_NAME)
            builder->attachments.items[i].flags |= ATTACHMENT_DELETED;
}

void image_send_mappings(struct capture *capture, struct tracee *task, bool anonymous_too)
{
    struct buffer maps = {0};
    struct proc_mapping mapping, previous = {0};
    procfs_read(proc_path(task->tid, "maps").text, &maps);
    for (char *cursor = maps.bytes; procfs_next_mapping(&cursor, &mapping);) {
        bool anonymous = mapping.name[0] != '/';
        if (anonymous && (!anonymous_too || mapping.name[0] == '['))
            continue;
        /* Segments of one file follow each other, and can keep its attachments. */
        if (anonymous || mapping.inode != previous.inode || mapping.device != previous.device) {
            emit_begin(capture, EVENT_MAPPING, task);
            if (!anonymous)
                identify_mapped_file(capture, task->tid, &mapping);
        }
        previous = mapping;
        task->space->has_large_mapping |=
            !anonymous && is_large_mapping(mapping.end - mapping.start, true);
        struct event *event = &capture->scratch.event;
        event->mapping.address = mapping.start;
        event->mapping.length = mapping.end - mapping.start;
        event->mapping.offset = mapping.offset;
        event->mapping.protection = (uint64_t)mapping.protection;
        event->mapping.map_flags =
            (mapping.shared ? MAP_SHARED : MAP_PRIVATE) | (anonymous ? MAP_ANONYMOUS : 0);
        emit_send(capture);
    }
    buffer_free(&maps);
}

void image_check_privileges(struct capture *capture, struct tracee *task)
{
    struct stat program, process;
    struct proc_path link = proc_path(task->tid, "exe");
    if (geteuid() == 0 || avoiding_fuse_faults() || stat(link.text, &program) != 0 ||
        !(program.st_mode & (S_ISUID | S_ISGID)) ||
        stat(proc_path(task->tid, "").text, &process) != 0)
        return;
    if (((program.st_mode & S_ISUID) && program.st_uid != process.st_uid) ||
        ((program.st_mode & S_ISGID) && program.st_gid != process.st_gid)) {
        char name[PATH_MAX] = "";
        ssize_t length = readlink(link.text, name, sizeof name - 1);
        emit_warning(capture,
                     "%s is setuid or setgid, but ran without those privileges; trace it as root, "
                     "with -u USER",
                     length > 0 ? name : "a program");
    }
}
