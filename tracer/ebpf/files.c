/* Files as the kernel's programs describe them. */
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>

#include "tracer/capture/emit.h"
#include "tracer/capture/network.h"
#include "tracer/ebpf/state.h"

enum { PIDFS = 0x50494446, MINOR_BITS = 20 };

uint64_t device_from_kernel(uint32_t device)
{
    return makedev(device >> MINOR_BITS, device & ((1U << MINOR_BITS) - 1));
}

/* A file system that keeps no generations has 0 for all. */
struct file_identity identity_of_inode(const struct inode_report *inode)
{
    bool is_stored = S_ISREG(inode->mode) || S_ISDIR(inode->mode);
    return (struct file_identity){
        .known = IDENTITY_DEVICE | IDENTITY_INODE | IDENTITY_MODE | IDENTITY_LINKS | IDENTITY_RDEV |
                 (S_ISBLK(inode->mode) ? 0 : IDENTITY_SIZE) |
                 (is_stored ? IDENTITY_FILESYSTEM : 0) |
                 (is_stored && inode->generation ? IDENTITY_GENERATION : 0),
        .device = device_from_kernel(inode->device),
        .inode = inode->number,
        .generation = is_stored ? inode->generation : 0,
        .mode = inode->mode,
        .size = S_ISBLK(inode->mode) ? 0 : inode->size,
        .links = inode->links,
        .rdev = device_from_kernel(inode->rdev),
        .filesystem = is_stored ? inode->filesystem : 0,
    };
}

/* As /proc does. Returns whether that would call it deleted. */
static bool make_up_name(const struct inode_report *inode, const char *own_name, struct buffer *out)
{
    uint64_t number = inode->number;
    switch (inode->filesystem) {
    case PIPEFS_MAGIC:
        buffer_format(out, "pipe:[%" PRIu64 "]", number);
        return false;
    case SOCKFS_MAGIC:
        buffer_format(out, "socket:[%" PRIu64 "]", number);
        return false;
    case NSFS_MAGIC:
        buffer_format(out, "namespace:[%" PRIu64 "]", number);
        return false;
    case PIDFS:
    case ANON_INODE_FS_MAGIC:
        buffer_format(out, "anon_inode:%s", inode->filesystem == PIDFS ? "[pidfd]" : own_name);
        return false;
    default:
        buffer_format(out, "/%s", own_name + (own_name[0] == '/'));
        return true;
    }
}

static void join_components(const char *start, const char *end, struct buffer *out)
{
    if (start == end)
        buffer_add_byte(out, '/');
    while (end > start) {
        const char *before = memrchr(start, '\0', (size_t)(end - 1 - start));
        const char *component = before ? before + 1 : start;
        buffer_add_byte(out, '/');
        buffer_add(out, component, (size_t)(end - 1 - component));
        end = component;
    }
}

struct found_file file_of_part(struct ebpf *ebpf, const struct report_part *part,
                               struct file_identity *identity)
{
    const struct file_part *file = (const void *)(part + 1);
    const char *names = (const char *)(file + 1), *end = (const char *)file + part->size;
    struct buffer *name = &ebpf->name;
    bool deleted = file->name_flags & NAME_DELETED;
    name->size = 0;
    if (file->name_flags & NAME_CUT)
        buffer_add_string(name, "/...");
    if (file->name_flags & NAME_MADE_UP)
        deleted = make_up_name(&file->inode, names < end ? names : "", name);
    else
        join_components(names, end, name);
    *identity = identity_of_inode(&file->inode);
    return (struct found_file){.name = buffer_string(name),
                               .name_length = name->size,
                               .identity = identity,
                               .form = deleted ? NAME_OF_REMOVED : NAME_OF_PRESENT};
}

void attach_file_part(struct ebpf *ebpf, const struct report_part *part, struct destination place)
{
    struct file_identity identity;
    attach_found_file(ebpf->capture, place.builder->event.tid, file_of_part(ebpf, part, &identity),
                      place);
}

void take_descriptor(struct ebpf *ebpf, struct tracee *task, struct report report)
{
    const struct descriptor_report *descriptor = (const void *)report.head;
    struct event_builder *builder = &ebpf->capture->scratch;
    struct event *event = report_begin_event(ebpf, EVENT_DESCRIPTOR, report);
    event->descriptor.fd = descriptor->fd;
    event->descriptor.offset = descriptor->position;
    event->descriptor.open_flags = descriptor->open_flags;
    attach_file_part(ebpf, find_part(report, PART_FILE, 0),
                     (struct destination){builder, SLOT_SUBJECT, 0});
    if (ebpf->capture->needs.network)
        attach_peer(task, (int)descriptor->fd, event_identity(event, SLOT_SUBJECT, 0), builder);
    emit_send(ebpf->capture);
}
