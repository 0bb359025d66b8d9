/* Mounting file systems. */
#include "tracer/abi/formats/formats.h"

enum {
    MS_BIND = 0x1000,
    MS_MOVE = 0x2000,
    MS_SHARED = 0x100000,
    MS_PRIVATE = 0x40000,
    MS_SLAVE = 0x80000,
    MS_UNBINDABLE = 0x20000,
    MS_REMOUNT = 0x20
};
#define MS_MGC_MSK 0xffff0000U
#define MS_MGC_VAL 0xc0ed0000U

static const struct format mount_bits_format = {FLAGS(
    "MS_???", N(MS_RDONLY, 1), N(MS_NOSUID, 2), N(MS_NODEV, 4), N(MS_NOEXEC, 8),
    N(MS_SYNCHRONOUS, 0x10), N(MS_REMOUNT, 0x20), N(MS_MANDLOCK, 0x40), N(MS_DIRSYNC, 0x80),
    N(MS_NOSYMFOLLOW, 0x100), N(MS_NOATIME, 0x400), N(MS_NODIRATIME, 0x800), N(MS_BIND, 0x1000),
    N(MS_MOVE, 0x2000), N(MS_REC, 0x4000), N(MS_SILENT, 0x8000), N(MS_POSIXACL, 0x10000),
    N(MS_UNBINDABLE, 0x20000), N(MS_PRIVATE, 0x40000), N(MS_SLAVE, 0x80000), N(MS_SHARED, 0x100000),
    N(MS_RELATIME, 0x200000), N(MS_KERNMOUNT, 0x400000), N(MS_I_VERSION, 0x800000),
    N(MS_STRICTATIME, 0x1000000), N(MS_LAZYTIME, 0x2000000), N(MS_SUBMOUNT, 0x4000000),
    N(MS_NOREMOTELOCK, 0x8000000), N(MS_NOSEC, 0x10000000), N(MS_BORN, 0x20000000),
    N(MS_ACTIVE, 0x40000000), N(MS_NOUSER, 0x80000000))};

/* Old programs put a magic number in the top half. */
static uint64_t without_magic(uint64_t flags)
{
    return (flags & MS_MGC_MSK) == MS_MGC_VAL ? flags & ~(uint64_t)MS_MGC_MSK : flags;
}

static void show_mount_flags(struct decoder *decoder, struct datum datum)
{
    uint64_t flags = without_magic(number_in(datum));
    bool has_magic = flags != number_in(datum);
    if (has_magic)
        show_constant(decoder, RADIX_HEX, MS_MGC_VAL, "MS_MGC_VAL");
    print_symbols(decoder->out, has_magic && flags ? "|" : "");
    if (flags || !has_magic)
        show_number(decoder, AS(mount_bits), flags);
}

/* The kernel ignores the type and the data when no file system is being made. */
static void show_mount_text(struct decoder *decoder, struct datum datum)
{
    uint64_t ignoring = MS_BIND | MS_MOVE | MS_SHARED | MS_PRIVATE | MS_SLAVE | MS_UNBINDABLE;
    uint64_t flags = without_magic(argument(decoder, 3));
    bool ignored = flags & MS_REMOUNT ? decoder->slot == 2 : flags & ignoring;
    show_datum(decoder, ignored ? AS(address) : AS(string), datum);
}

const struct format mount_flags_format = {CUSTOM(show_mount_flags, 0), .target = AS(mount_bits)};
const struct format mount_text_format = {CUSTOM(show_mount_text, ON_ENTRY)};
const struct format umount_flags_format = {
    FLAGS("MNT_???", N(MNT_FORCE, 1), N(MNT_DETACH, 2), N(MNT_EXPIRE, 4), N(UMOUNT_NOFOLLOW, 8))};
const struct format open_tree_flags_format = {
    FLAGS("OPEN_TREE_???", N(OPEN_TREE_CLONE, 1), N(OPEN_TREE_CLOEXEC, 02000000),
          N(AT_SYMLINK_NOFOLLOW, 0x100), N(AT_REMOVEDIR, 0x200), N(AT_SYMLINK_FOLLOW, 0x400),
          N(AT_NO_AUTOMOUNT, 0x800), N(AT_EMPTY_PATH, 0x1000), N(AT_RECURSIVE, 0x8000))};
const struct format move_mount_flags_format = {FLAGS(
    "MOVE_MOUNT_???", N(MOVE_MOUNT_F_SYMLINKS, 1), N(MOVE_MOUNT_F_AUTOMOUNTS, 2),
    N(MOVE_MOUNT_F_EMPTY_PATH, 4), N(MOVE_MOUNT_T_SYMLINKS, 0x10), N(MOVE_MOUNT_T_AUTOMOUNTS, 0x20),
    N(MOVE_MOUNT_T_EMPTY_PATH, 0x40), N(MOVE_MOUNT_SET_GROUP, 0x100))};
const struct format fsopen_flags_format = {FLAGS("FSOPEN_???", N(FSOPEN_CLOEXEC, 1))};
const struct format fsmount_flags_format = {FLAGS("FSMOUNT_???", N(FSMOUNT_CLOEXEC, 1))};
const struct format fspick_flags_format = {
    FLAGS("FSPICK_???", N(FSPICK_CLOEXEC, 1), N(FSPICK_SYMLINK_NOFOLLOW, 2),
          N(FSPICK_NO_AUTOMOUNT, 4), N(FSPICK_EMPTY_PATH, 8))};

static void show_binary(struct decoder *decoder, struct datum datum)
{
    enum { MAX_SIZE = 1 << 20 };
    if (argument(decoder, 4) > MAX_SIZE)
        print_address(decoder->out, number_in(datum));
    else
        show_data(decoder, number_in(datum), argument(decoder, 4), HEX_ALWAYS);
}

static void show_folder(struct decoder *decoder, struct datum datum)
{
    if (signed_in(datum) == -100)
        show_constant(decoder, RADIX_SIGNED, -100, "AT_FDCWD");
    else
        show_nested_descriptor(decoder, (int)signed_in(datum));
}

static const struct format binary_format = {CUSTOM(show_binary, ON_ENTRY)};
static const struct format folder_format = {CUSTOM(show_folder, 0)};
const struct format fsconfig_command_format = {
    CHOICE("FSCONFIG_???", TAKES(FSCONFIG_SET_FLAG, 0, AS(string), AS(address), AS(signed)),
           TAKES(FSCONFIG_SET_STRING, 1, AS(string), AS(string), AS(signed)),
           TAKES(FSCONFIG_SET_BINARY, 2, AS(string), AS(binary), AS(signed)),
           TAKES(FSCONFIG_SET_PATH, 3, AS(string), AS(whole_string), AS(folder)),
           TAKES(FSCONFIG_SET_PATH_EMPTY, 4, AS(string), AS(whole_string), AS(folder)),
           TAKES(FSCONFIG_SET_FD, 5, AS(string), AS(address), AS(fd)), N(FSCONFIG_CMD_CREATE, 6),
           N(FSCONFIG_CMD_RECONFIGURE, 7), RECENT(FSCONFIG_CMD_CREATE_EXCL, 8))};
const struct format fsconfig_key_format = {OPERAND(1, AS(fsconfig_command), 1, AS(address))};
const struct format fsconfig_value_format = {OPERAND(2, AS(fsconfig_command), 1, AS(address))};
const struct format fsconfig_extra_format = {OPERAND(3, AS(fsconfig_command), 1, AS(signed))};
const struct format mount_attributes_format = {
    FLAGS("MOUNT_ATTR_???", N(MOUNT_ATTR_RDONLY, 1), N(MOUNT_ATTR_NOSUID, 2),
          N(MOUNT_ATTR_NODEV, 4), N(MOUNT_ATTR_NOEXEC, 8), N(MOUNT_ATTR_NOATIME, 0x10),
          N(MOUNT_ATTR_STRICTATIME, 0x20), N(MOUNT_ATTR_NODIRATIME, 0x80),
          RECENT(MOUNT_ATTR_IDMAP, 0x100000), RECENT(MOUNT_ATTR_NOSYMFOLLOW, 0x200000))};

static void show_user_namespace(struct decoder *decoder, struct datum datum)
{
    enum { MAPS_IDS = 0x100000 };
    bool used = (load(datum.record, 8) | load(datum.record + 8, 8)) & MAPS_IDS;
    show_datum(decoder, used && number_in(datum) <= INT32_MAX ? AS(fd) : AS(unsigned), datum);
}

static const struct format propagation_format = {
    CHOICE("MS_???", N(MS_UNBINDABLE, 0x20000), N(MS_PRIVATE, 0x40000), N(MS_SLAVE, 0x80000),
           N(MS_SHARED, 0x100000))};
static const struct format changed_attributes_format = {
    FLAGS("MOUNT_ATTR_???", N(MOUNT_ATTR_RDONLY, 1), N(MOUNT_ATTR_NOSUID, 2),
          N(MOUNT_ATTR_NODEV, 4), N(MOUNT_ATTR_NOEXEC, 8), N(MOUNT_ATTR_NOATIME, 0x10),
          N(MOUNT_ATTR_STRICTATIME, 0x20), N(MOUNT_ATTR_NODIRATIME, 0x80),
          N(MOUNT_ATTR_IDMAP, 0x100000), N(MOUNT_ATTR_NOSYMFOLLOW, 0x200000))};
static const struct format mount_change_format = {STRUCTURE(
    32, 32, FIELD(attr_set, 0, 8, changed_attributes), FIELD(attr_clr, 8, 8, changed_attributes),
    MEMBER(propagation, AT(16, 8), AS(propagation)),
    MEMBER(userns_fd, AT(24, 8), ANONYMOUS(CUSTOM(show_user_namespace, 0))))};
const struct format mount_attr_format = {EXTENSIBLE(AS(mount_change), 32, 4)};
const struct format mount_setattr_flags_format = {
    FLAGS("AT_???", N(AT_SYMLINK_NOFOLLOW, 0x100), N(AT_NO_AUTOMOUNT, 0x800),
          N(AT_EMPTY_PATH, 0x1000), N(AT_RECURSIVE, 0x8000))};
