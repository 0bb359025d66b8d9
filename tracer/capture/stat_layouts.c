#include "tracer/capture/stat_layouts.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "stctrace/system.h"
#include "tracer/abi/formats/formats.h"
#include "tracer/arch/protocol.h"

/* Where the fields of an identity are, going by the format in which a listing shows them. */
struct stat_layout {
    size_t size;
    struct member_place device, inode, mode, links, rdev, file_size;
};

/* The oldest structure cuts devices and inodes short, so `least` leaves those out. */
static struct member_place find_member(const struct format *format, bool narrow, const char *name,
                                       size_t least)
{
    const struct member *member = format->members;
    while (strcmp(member->name, name) != 0)
        member++;
    return member->place[narrow].size >= least ? member->place[narrow] : (struct member_place){0};
}

static const struct stat_layout *layout_of(enum call_id call, enum abi abi)
{
    static struct stat_layout layouts[CALL_COUNT][2];
    bool narrow = abi == ABI_I386;
    struct stat_layout *layout = &layouts[call][narrow];
    if (layout->size)
        return layout;
    const struct format *format =
        argument_format(call, syscall_row(call)->slot_of_role[ROLE_STAT])->target;
    *layout = (struct stat_layout){format->size[narrow],
                                   find_member(format, narrow, "st_dev", 4),
                                   find_member(format, narrow, "st_ino", 4),
                                   find_member(format, narrow, "st_mode", 0),
                                   find_member(format, narrow, "st_nlink", 0),
                                   find_member(format, narrow, "st_rdev", 4),
                                   find_member(format, narrow, "st_size", 0)};
    return layout;
}

size_t stat_size(enum call_id call, enum abi abi)
{
    return call == CALL_statx ? sizeof(struct statx) : layout_of(call, abi)->size;
}

static struct file_identity from_statx(const void *bytes)
{
    struct statx status;
    memcpy(&status, bytes, USED_STATX_SIZE);
    struct file_identity identity = {
        .known = IDENTITY_DEVICE | IDENTITY_RDEV,
        .device = makedev(status.stx_dev_major, status.stx_dev_minor),
        .rdev = makedev(status.stx_rdev_major, status.stx_rdev_minor),
        .inode = status.stx_ino,
        .mode = status.stx_mode,
        .size = status.stx_size,
        .links = status.stx_nlink,
    };
    identity.known |= status.stx_mask & STATX_INO ? IDENTITY_INODE : 0;
    identity.known |= status.stx_mask & STATX_TYPE ? IDENTITY_MODE : 0;
    identity.known |= status.stx_mask & STATX_SIZE ? IDENTITY_SIZE : 0;
    identity.known |= status.stx_mask & STATX_NLINK ? IDENTITY_LINKS : 0;
    return identity;
}

static uint64_t take(const char *bytes, struct member_place field, enum identity_field bit,
                     uint64_t *known)
{
    uint64_t value = 0;
    memcpy(&value, bytes + field.offset, field.size);
    *known |= field.size ? bit : 0;
    return value;
}

struct file_identity identity_from_stat(enum call_id call, enum abi abi, const void *bytes)
{
    if (call == CALL_statx)
        return from_statx(bytes);
    const struct stat_layout *layout = layout_of(call, abi);
    struct file_identity identity = {0};
    identity.device = take(bytes, layout->device, IDENTITY_DEVICE, &identity.known);
    identity.inode = take(bytes, layout->inode, IDENTITY_INODE, &identity.known);
    identity.mode = take(bytes, layout->mode, IDENTITY_MODE, &identity.known);
    identity.links = take(bytes, layout->links, IDENTITY_LINKS, &identity.known);
    identity.rdev = take(bytes, layout->rdev, IDENTITY_RDEV, &identity.known);
    identity.size = take(bytes, layout->file_size, IDENTITY_SIZE, &identity.known);
    return identity;
}
