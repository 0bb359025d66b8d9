#include "tracer/live/stat_layouts.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* A width of 0 leaves a field out: the old structures cut devices and inodes short. */
struct field {
    uint8_t offset, width;
};

struct layout {
    size_t size;
    struct field device, inode, mode, links, rdev, file_size;
};

static const struct layout x86_64_stat = {144, {0, 8}, {8, 8}, {24, 4}, {16, 8}, {40, 8}, {48, 8}};
static const struct layout i386_stat64 = {96, {0, 8}, {88, 8}, {16, 4}, {20, 4}, {32, 8}, {44, 8}};
static const struct layout i386_stat = {64, {0, 4}, {4, 4}, {8, 2}, {10, 2}, {16, 4}, {20, 4}};
static const struct layout i386_old_stat = {32, {0, 0}, {0, 0}, {4, 2}, {6, 2}, {0, 0}, {16, 4}};

static const struct layout *layout_of(enum call_id call, enum abi abi)
{
    if (abi != ABI_I386)
        return &x86_64_stat;
    if (call == CALL_oldstat || call == CALL_oldlstat || call == CALL_oldfstat)
        return &i386_old_stat;
    return call == CALL_stat || call == CALL_lstat || call == CALL_fstat ? &i386_stat
                                                                         : &i386_stat64;
}

size_t stat_size(enum call_id call, enum abi abi)
{
    return call == CALL_statx ? sizeof(struct statx) : layout_of(call, abi)->size;
}

static struct file_identity from_statx(const void *bytes)
{
    struct statx status;
    memcpy(&status, bytes, sizeof status);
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

static uint64_t take(const char *bytes, struct field field, enum identity_field bit,
                     uint64_t *known)
{
    uint64_t value = 0;
    memcpy(&value, bytes + field.offset, field.width);
    *known |= field.width ? bit : 0;
    return value;
}

struct file_identity identity_from_stat(enum call_id call, enum abi abi, const void *bytes)
{
    if (call == CALL_statx)
        return from_statx(bytes);
    const struct layout *layout = layout_of(call, abi);
    struct file_identity identity = {0};
    identity.device = take(bytes, layout->device, IDENTITY_DEVICE, &identity.known);
    identity.inode = take(bytes, layout->inode, IDENTITY_INODE, &identity.known);
    identity.mode = take(bytes, layout->mode, IDENTITY_MODE, &identity.known);
    identity.links = take(bytes, layout->links, IDENTITY_LINKS, &identity.known);
    identity.rdev = take(bytes, layout->rdev, IDENTITY_RDEV, &identity.known);
    identity.size = take(bytes, layout->file_size, IDENTITY_SIZE, &identity.known);
    return identity;
}
