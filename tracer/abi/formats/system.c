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
    FLAGS("GRND_???", N(GRND_NONBLOCK), N(GRND_RANDOM), N(GRND_INSECURE))};

#define LOG_ACTION(name, number, ...)                                                              \
    {                                                                                              \
        number, "SYSLOG_ACTION_" #name, OPERANDS(NULL, __VA_ARGS__)                                \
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

const struct format module_flags_format = {
    FLAGS("O_???", NEW(O_NONBLOCK, 04000), NEW(O_TRUNC, 01000))};
const struct format load_flags_format = {
    FLAGS("MODULE_INIT_???", NEW(MODULE_INIT_IGNORE_MODVERSIONS, 1),
          NEW(MODULE_INIT_IGNORE_VERMAGIC, 2), NEW(MODULE_INIT_COMPRESSED_FILE, 4))};
const struct format swap_flags_format = {FLAGS_AFTER(
    AS(unsigned), 0x7fff, NEW(SWAP_FLAG_PREFER, 0x8000), NEW(SWAP_FLAG_DISCARD, 0x10000))};
const struct format reboot_magic_format = {
    CHOICE("LINUX_REBOOT_MAGIC_???", N(LINUX_REBOOT_MAGIC1), N(LINUX_REBOOT_MAGIC2),
           N(LINUX_REBOOT_MAGIC2A), N(LINUX_REBOOT_MAGIC2B), N(LINUX_REBOOT_MAGIC2C))};
const struct format reboot_command_format = {
    CHOICE("LINUX_REBOOT_CMD_???", N(LINUX_REBOOT_CMD_RESTART), N(LINUX_REBOOT_CMD_HALT),
           N(LINUX_REBOOT_CMD_CAD_ON), N(LINUX_REBOOT_CMD_CAD_OFF), N(LINUX_REBOOT_CMD_POWER_OFF),
           TAKES(LINUX_REBOOT_CMD_RESTART2, AS(string)), N(LINUX_REBOOT_CMD_SW_SUSPEND),
           N(LINUX_REBOOT_CMD_KEXEC))};
const struct format reboot_argument_format = {OPERAND(1, AS(reboot_command), 2, NULL)};
const struct format perf_flags_format = {FLAGS("PERF_FLAG_???", N(PERF_FLAG_FD_NO_GROUP),
                                               N(PERF_FLAG_FD_OUTPUT), N(PERF_FLAG_PID_CGROUP),
                                               N(PERF_FLAG_FD_CLOEXEC))};
const struct format bpf_command_format = {
    CHOICE("BPF_???", N(BPF_MAP_CREATE), N(BPF_MAP_LOOKUP_ELEM), N(BPF_MAP_UPDATE_ELEM),
           N(BPF_MAP_DELETE_ELEM), N(BPF_MAP_GET_NEXT_KEY), N(BPF_PROG_LOAD), N(BPF_OBJ_PIN),
           N(BPF_OBJ_GET), N(BPF_PROG_ATTACH), N(BPF_PROG_DETACH), N(BPF_PROG_TEST_RUN),
           N(BPF_PROG_GET_NEXT_ID), N(BPF_MAP_GET_NEXT_ID), N(BPF_PROG_GET_FD_BY_ID),
           N(BPF_MAP_GET_FD_BY_ID), N(BPF_OBJ_GET_INFO_BY_FD), N(BPF_PROG_QUERY),
           N(BPF_RAW_TRACEPOINT_OPEN), N(BPF_BTF_LOAD), N(BPF_BTF_GET_FD_BY_ID), N(BPF_MAP_FREEZE),
           N(BPF_LINK_CREATE), N(BPF_LINK_UPDATE))};

static const struct format mount_bits_format = {
    FLAGS("MS_???", N(MS_RDONLY), N(MS_NOSUID), N(MS_NODEV), N(MS_NOEXEC), N(MS_SYNCHRONOUS),
          N(MS_REMOUNT), N(MS_MANDLOCK), N(MS_DIRSYNC), N(MS_NOSYMFOLLOW), N(MS_NOATIME),
          N(MS_NODIRATIME), N(MS_BIND), N(MS_MOVE), N(MS_REC), N(MS_SILENT), N(MS_POSIXACL),
          N(MS_UNBINDABLE), N(MS_PRIVATE), N(MS_SLAVE), N(MS_SHARED), N(MS_RELATIME),
          N(MS_KERNMOUNT), N(MS_I_VERSION), N(MS_STRICTATIME), N(MS_LAZYTIME), N(MS_SUBMOUNT),
          N(MS_NOREMOTELOCK), N(MS_NOSEC), N(MS_BORN), N(MS_ACTIVE), NEW(MS_NOUSER, 0x80000000))};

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
const struct format umount_flags_format = {FLAGS("MNT_???", NEW(MNT_FORCE, 1), NEW(MNT_DETACH, 2),
                                                 NEW(MNT_EXPIRE, 4), NEW(UMOUNT_NOFOLLOW, 8))};
const struct format open_tree_flags_format = {
    FLAGS("OPEN_TREE_???", N(OPEN_TREE_CLONE), NEW(OPEN_TREE_CLOEXEC, 02000000),
          NEW(AT_SYMLINK_NOFOLLOW, 0x100), NEW(AT_REMOVEDIR, 0x200), NEW(AT_SYMLINK_FOLLOW, 0x400),
          NEW(AT_NO_AUTOMOUNT, 0x800), NEW(AT_EMPTY_PATH, 0x1000), NEW(AT_RECURSIVE, 0x8000))};
const struct format move_mount_flags_format = {
    FLAGS("MOVE_MOUNT_???", N(MOVE_MOUNT_F_SYMLINKS), N(MOVE_MOUNT_F_AUTOMOUNTS),
          N(MOVE_MOUNT_F_EMPTY_PATH), N(MOVE_MOUNT_T_SYMLINKS), N(MOVE_MOUNT_T_AUTOMOUNTS),
          N(MOVE_MOUNT_T_EMPTY_PATH), N(MOVE_MOUNT_SET_GROUP))};
const struct format fsopen_flags_format = {FLAGS("FSOPEN_???", N(FSOPEN_CLOEXEC))};
const struct format fsmount_flags_format = {FLAGS("FSMOUNT_???", N(FSMOUNT_CLOEXEC))};
const struct format fspick_flags_format = {FLAGS("FSPICK_???", N(FSPICK_CLOEXEC),
                                                 N(FSPICK_SYMLINK_NOFOLLOW), N(FSPICK_NO_AUTOMOUNT),
                                                 N(FSPICK_EMPTY_PATH))};
const struct format fsconfig_command_format = {
    CHOICE("FSCONFIG_???", N(FSCONFIG_SET_FLAG), TAKES(FSCONFIG_SET_STRING, AS(string)),
           N(FSCONFIG_SET_BINARY), N(FSCONFIG_SET_PATH), N(FSCONFIG_SET_PATH_EMPTY),
           N(FSCONFIG_SET_FD), N(FSCONFIG_CMD_CREATE), N(FSCONFIG_CMD_RECONFIGURE))};
const struct format fsconfig_value_format = {OPERAND(1, AS(fsconfig_command), 1, AS(address))};
const struct format mount_attributes_format = {
    FLAGS("MOUNT_ATTR_???", N(MOUNT_ATTR_RDONLY), N(MOUNT_ATTR_NOSUID), N(MOUNT_ATTR_NODEV),
          N(MOUNT_ATTR_NOEXEC), N(MOUNT_ATTR_NOATIME), N(MOUNT_ATTR_STRICTATIME),
          N(MOUNT_ATTR_NODIRATIME), N(MOUNT_ATTR_IDMAP), N(MOUNT_ATTR_NOSYMFOLLOW))};
const struct format mount_attr_format = {STRUCTURE(
    32, 32, MEMBER(attr_set, AT(0, 8), AS(mount_attributes)),
    MEMBER(attr_clr, AT(8, 8), AS(mount_attributes)),
    MEMBER(propagation, AT(16, 8), AS(mount_bits)), MEMBER(userns_fd, AT(24, 8), AS(unsigned)))};
