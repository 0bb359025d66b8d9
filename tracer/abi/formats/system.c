/* The machine as a whole. */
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
static const struct format swap_bits_format = {
    FLAGS("SWAP_FLAG_???", N(SWAP_FLAG_PREFER, 0x8000), N(SWAP_FLAG_DISCARD, 0x10000),
          N(SWAP_FLAG_DISCARD_ONCE, 0x20000), N(SWAP_FLAG_DISCARD_PAGES, 0x40000))};

static void show_swap_flags(struct decoder *decoder, struct datum datum)
{
    uint64_t priority = number_in(datum) & 0x7fff;
    if (number_in(datum) != priority) {
        show_number(decoder, AS(swap_bits), number_in(datum) - priority);
        print_symbols(decoder->out, "|");
    }
    print_unsigned(decoder->out, priority);
}

/* The kernel takes no longer name. */
static void show_host_name(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, argument(decoder, 1) > 64 ? AS(address) : AS(buffer_in), datum);
}

const struct format swap_flags_format = {CUSTOM(show_swap_flags, 0), .target = AS(swap_bits)};
const struct format host_name_format = {CUSTOM(show_host_name, ON_ENTRY)};

static const struct format kexec_machine_format = {CHOICE(
    "KEXEC_ARCH_???", N(KEXEC_ARCH_DEFAULT, 0), N(KEXEC_ARCH_386, 0x30000),
    N(KEXEC_ARCH_68K, 0x40000), N(KEXEC_ARCH_PARISC, 0xf0000), N(KEXEC_ARCH_X86_64, 0x3e0000),
    N(KEXEC_ARCH_PPC, 0x140000), N(KEXEC_ARCH_PPC64, 0x150000), N(KEXEC_ARCH_IA_64, 0x320000),
    N(KEXEC_ARCH_ARM, 0x280000), N(KEXEC_ARCH_S390, 0x160000), N(KEXEC_ARCH_SH, 0x2a0000),
    N(KEXEC_ARCH_MIPS_LE, 0xa0000), N(KEXEC_ARCH_MIPS, 0x80000), N(KEXEC_ARCH_AARCH64, 0xb70000),
    N(KEXEC_ARCH_RISCV, 0xf30000), N(KEXEC_ARCH_LOONGARCH, 0x1020000))};
const struct format kexec_flags_format = {FLAGS_APART(AS(kexec_machine), 0xffff0000, "KEXEC_???",
                                                      N(KEXEC_ON_CRASH, 1),
                                                      N(KEXEC_PRESERVE_CONTEXT, 2))};
const struct format kexec_file_flags_format = {FLAGS("KEXEC_FILE_???", N(KEXEC_FILE_UNLOAD, 1),
                                                     N(KEXEC_FILE_ON_CRASH, 2),
                                                     N(KEXEC_FILE_NO_INITRAMFS, 4))};
const struct format kexec_segment_format = {
    STRUCTURE(32, 16, MEMBER(buf, WORD(0), AS(address)), MEMBER(bufsz, WORD(1), AS(unsigned)),
              MEMBER(mem, WORD(2), AS(address)), MEMBER(memsz, WORD(3), AS(unsigned)))};

static void show_command_line(struct decoder *decoder, struct datum datum)
{
    show_data(decoder, number_in(datum), argument(decoder, 2), decoder->style->hex);
}

const struct format command_line_format = {CUSTOM(show_command_line, ON_ENTRY)};
const struct format sysctl_request_format = {
    STRUCTURE(80, 40, MEMBER(name, WORD(0), AS(address)), MEMBER(nlen, AT2(8, 4, 4, 4), AS(signed)),
              MEMBER(oldval, WORD(2), AS(address)), MEMBER(oldlenp, WORD(3), AS(address)),
              MEMBER(newval, WORD(4), AS(address)), MEMBER(newlen, WORD(5), AS(unsigned)))};

const struct format reboot_magic_format = {
    CHOICE("LINUX_REBOOT_MAGIC_???", N(LINUX_REBOOT_MAGIC1, 0xfee1dead))};
const struct format reboot_second_magic_format = {
    CHOICE("LINUX_REBOOT_MAGIC_???", N(LINUX_REBOOT_MAGIC2, 0x28121969),
           N(LINUX_REBOOT_MAGIC2A, 0x5121996), N(LINUX_REBOOT_MAGIC2B, 0x16041998),
           N(LINUX_REBOOT_MAGIC2C, 0x20112000))};
const struct format reboot_command_format = {
    CHOICE("LINUX_REBOOT_CMD_???", N(LINUX_REBOOT_CMD_RESTART, 0x1234567),
           N(LINUX_REBOOT_CMD_HALT, 0xcdef0123), N(LINUX_REBOOT_CMD_CAD_ON, 0x89abcdef),
           N(LINUX_REBOOT_CMD_CAD_OFF, 0), N(LINUX_REBOOT_CMD_POWER_OFF, 0x4321fedc),
           TAKES(LINUX_REBOOT_CMD_RESTART2, 0xa1b2c3d4, AS(string)),
           N(LINUX_REBOOT_CMD_SW_SUSPEND, 0xd000fce2), N(LINUX_REBOOT_CMD_KEXEC, 0x45584543))};
const struct format reboot_argument_format = {OPERAND(1, AS(reboot_command), 2, NULL)};
