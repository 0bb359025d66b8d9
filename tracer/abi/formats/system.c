/* The machine as a whole, and its mounts. */
#include <linux/bpf.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <linux/reboot.h>
#include <sys/random.h>

#include "tracer/abi/formats/formats.h"

const struct format utsname_format = {STRUCTURE(
    390, 390, MEMBER(sysname, AT(0, 65), AS(text)), MEMBER(nodename, AT(65, 65), AS(text)),
    MEMBER(release, AT(130, 65), AS(text), IN_FULL),
    MEMBER(version, AT(195, 65), AS(text), IN_FULL),
    MEMBER(machine, AT(260, 65), AS(text), IN_FULL),
    MEMBER(domainname, AT(325, 65), AS(text), IN_FULL))};
static const struct format loads_format = {
    BOXED(ANONYMOUS(.kind = FORMAT_UNSIGNED, SIZE(8, 4)), 24, 12)};
const struct format sysinfo_format = {STRUCTURE(
    112, 64, MEMBER(uptime, WORD(0), AS(unsigned)), MEMBER(loads, WORDS(1, 3), AS(loads)),
    MEMBER(totalram, WORD(4), AS(unsigned)), MEMBER(freeram, WORD(5), AS(unsigned)),
    MEMBER(sharedram, WORD(6), AS(unsigned)), MEMBER(bufferram, WORD(7), AS(unsigned)),
    MEMBER(totalswap, WORD(8), AS(unsigned)), MEMBER(freeswap, WORD(9), AS(unsigned)),
    MEMBER(procs, AT2(80, 2, 40, 2), AS(unsigned)), MEMBER(totalhigh, WORD(11), AS(unsigned)),
    MEMBER(freehigh, WORD(12), AS(unsigned)), MEMBER(mem_unit, AT2(104, 4, 52, 4), AS(unsigned)))};

const struct format random_flags_format = {
    FLAGS("GRND_???", N(GRND_NONBLOCK, 1), N(GRND_RANDOM, 2), N(GRND_INSECURE, 4))};

#define LOG_ACTION(name, number, ...)                                                              \
    {                                                                                              \
        number, "SYSLOG_ACTION_" #name, OPERANDS(NULL, __VA_ARGS__), false                         \
    }

static const struct format syslog_action_format = {
    CHOICE(NULL, LOG_ACTION(CLOSE, 0, NULL), LOG_ACTION(OPEN, 1, NULL),
           LOG_ACTION(READ, 2, AS(buffer_out), AS(signed)),
           LOG_ACTION(READ_ALL, 3, AS(buffer_out), AS(signed)),
           LOG_ACTION(READ_CLEAR, 4, AS(buffer_out), AS(signed)), LOG_ACTION(CLEAR, 5, NULL),
           LOG_ACTION(CONSOLE_OFF, 6, NULL), LOG_ACTION(CONSOLE_ON, 7, NULL),
           LOG_ACTION(CONSOLE_LEVEL, 8, AS(address), AS(signed)), LOG_ACTION(SIZE_UNREAD, 9, NULL),
           LOG_ACTION(SIZE_BUFFER, 10, NULL))};

static void show_syslog_type(struct decoder *decoder, struct datum datum)
{
    const struct name *action = find_name(AS(syslog_action), number_in(datum));
    print_signed(decoder->out, (int)signed_in(datum));
    print_format(decoder->out, VALUE_COMMENT, "%s", action ? action->text : "SYSLOG_ACTION_???");
}

const struct format syslog_type_format = {CUSTOM(show_syslog_type, 0)};
const struct format syslog_buffer_format = {OPERAND(1, AS(syslog_action), 0, AS(address))};
const struct format syslog_length_format = {OPERAND(2, AS(syslog_action), 0, AS(signed))};

const struct format module_flags_format = {FLAGS("O_???", N(O_NONBLOCK, 04000), N(O_TRUNC, 01000))};
const struct format load_flags_format = {
    FLAGS("MODULE_INIT_???", N(MODULE_INIT_IGNORE_MODVERSIONS, 1),
          N(MODULE_INIT_IGNORE_VERMAGIC, 2), N(MODULE_INIT_COMPRESSED_FILE, 4))};
const struct format swap_flags_format = {
    FLAGS_AFTER(AS(unsigned), 0x7fff, N(SWAP_FLAG_PREFER, 0x8000), N(SWAP_FLAG_DISCARD, 0x10000))};
const struct format reboot_magic_format = {
    CHOICE("LINUX_REBOOT_MAGIC_???", N(LINUX_REBOOT_MAGIC1, 0xfee1dead),
           N(LINUX_REBOOT_MAGIC2, 0x28121969), N(LINUX_REBOOT_MAGIC2A, 0x5121996),
           N(LINUX_REBOOT_MAGIC2B, 0x16041998), N(LINUX_REBOOT_MAGIC2C, 0x20112000))};
const struct format reboot_command_format = {
    CHOICE("LINUX_REBOOT_CMD_???", N(LINUX_REBOOT_CMD_RESTART, 0x1234567),
           N(LINUX_REBOOT_CMD_HALT, 0xcdef0123), N(LINUX_REBOOT_CMD_CAD_ON, 0x89abcdef),
           N(LINUX_REBOOT_CMD_CAD_OFF, 0), N(LINUX_REBOOT_CMD_POWER_OFF, 0x4321fedc),
           TAKES(LINUX_REBOOT_CMD_RESTART2, 0xa1b2c3d4, AS(string)),
           N(LINUX_REBOOT_CMD_SW_SUSPEND, 0xd000fce2), N(LINUX_REBOOT_CMD_KEXEC, 0x45584543))};
const struct format reboot_argument_format = {OPERAND(1, AS(reboot_command), 2, NULL)};
const struct format perf_flags_format = {
    FLAGS("PERF_FLAG_???", N(PERF_FLAG_FD_NO_GROUP, 1), N(PERF_FLAG_FD_OUTPUT, 2),
          N(PERF_FLAG_PID_CGROUP, 4), N(PERF_FLAG_FD_CLOEXEC, 8))};
const struct format bpf_command_format = {CHOICE(
    "BPF_???", N(BPF_MAP_CREATE, 0), N(BPF_MAP_LOOKUP_ELEM, 1), N(BPF_MAP_UPDATE_ELEM, 2),
    N(BPF_MAP_DELETE_ELEM, 3), N(BPF_MAP_GET_NEXT_KEY, 4), N(BPF_PROG_LOAD, 5), N(BPF_OBJ_PIN, 6),
    N(BPF_OBJ_GET, 7), N(BPF_PROG_ATTACH, 8), N(BPF_PROG_DETACH, 9), N(BPF_PROG_TEST_RUN, 10),
    N(BPF_PROG_GET_NEXT_ID, 11), N(BPF_MAP_GET_NEXT_ID, 12), N(BPF_PROG_GET_FD_BY_ID, 13),
    N(BPF_MAP_GET_FD_BY_ID, 14), N(BPF_OBJ_GET_INFO_BY_FD, 15), N(BPF_PROG_QUERY, 16),
    N(BPF_RAW_TRACEPOINT_OPEN, 17), N(BPF_BTF_LOAD, 18), N(BPF_BTF_GET_FD_BY_ID, 19),
    N(BPF_MAP_FREEZE, 22), N(BPF_LINK_CREATE, 28), N(BPF_LINK_UPDATE, 29))};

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
        print_symbols(decoder->out, flags ? "MS_MGC_VAL|" : "MS_MGC_VAL");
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
const struct format fsconfig_command_format = {
    CHOICE("FSCONFIG_???", N(FSCONFIG_SET_FLAG, 0), TAKES(FSCONFIG_SET_STRING, 1, AS(string)),
           N(FSCONFIG_SET_BINARY, 2), N(FSCONFIG_SET_PATH, 3), N(FSCONFIG_SET_PATH_EMPTY, 4),
           N(FSCONFIG_SET_FD, 5), N(FSCONFIG_CMD_CREATE, 6), N(FSCONFIG_CMD_RECONFIGURE, 7))};
const struct format fsconfig_value_format = {OPERAND(1, AS(fsconfig_command), 1, AS(address))};
const struct format mount_attributes_format = {
    FLAGS("MOUNT_ATTR_???", N(MOUNT_ATTR_RDONLY, 1), N(MOUNT_ATTR_NOSUID, 2),
          N(MOUNT_ATTR_NODEV, 4), N(MOUNT_ATTR_NOEXEC, 8), N(MOUNT_ATTR_NOATIME, 0x10),
          N(MOUNT_ATTR_STRICTATIME, 0x20), N(MOUNT_ATTR_NODIRATIME, 0x80),
          N(MOUNT_ATTR_IDMAP, 0x100000), N(MOUNT_ATTR_NOSYMFOLLOW, 0x200000))};
const struct format mount_attr_format = {STRUCTURE(
    32, 32, MEMBER(attr_set, AT(0, 8), AS(mount_attributes)),
    MEMBER(attr_clr, AT(8, 8), AS(mount_attributes)),
    MEMBER(propagation, AT(16, 8), AS(mount_bits)), MEMBER(userns_fd, AT(24, 8), AS(unsigned)))};
