/* A process's settings: prctl, arch_prctl, capabilities and credentials. */
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>

#include "tracer/abi/formats/formats.h"

const struct format uid_format = {CHOICE_OR(AS(unsigned), SPELLED("-1", UINT64_MAX)), SIZE(4, 4)};
const struct format old_uid_format = {CHOICE_OR(AS(unsigned), SPELLED("-1", UINT64_MAX)),
                                      SIZE(4, 2)};
const struct format boxed_uid_format = {BOXED(AS(uid), 4, 4)};
const struct format boxed_old_uid_format = {BOXED(AS(old_uid), 4, 2)};

/* With no room given, the call only counts the groups. */
static void show_groups_out(struct decoder *decoder, struct datum datum)
{
    if (await_exit(decoder) && (argument(decoder, 0) || !argument(decoder, SLOT_RESULT)))
        show_vector(decoder, decoder->event->call == CALL_getgroups32 ? AS(uid) : AS(old_uid),
                    number_in(datum), argument(decoder, SLOT_RESULT));
    else
        print_address(decoder->out, number_in(datum));
}

const struct format groups_out_format = {CUSTOM(show_groups_out, ON_EXIT)};

static const struct format capability_format = {CHOICE(
    "CAP_???", N(CAP_CHOWN, 0), N(CAP_DAC_OVERRIDE, 1), N(CAP_DAC_READ_SEARCH, 2), N(CAP_FOWNER, 3),
    N(CAP_FSETID, 4), N(CAP_KILL, 5), N(CAP_SETGID, 6), N(CAP_SETUID, 7), N(CAP_SETPCAP, 8),
    N(CAP_LINUX_IMMUTABLE, 9), N(CAP_NET_BIND_SERVICE, 10), N(CAP_NET_BROADCAST, 11),
    N(CAP_NET_ADMIN, 12), N(CAP_NET_RAW, 13), N(CAP_IPC_LOCK, 14), N(CAP_IPC_OWNER, 15),
    N(CAP_SYS_MODULE, 16), N(CAP_SYS_RAWIO, 17), N(CAP_SYS_CHROOT, 18), N(CAP_SYS_PTRACE, 19),
    N(CAP_SYS_PACCT, 20), N(CAP_SYS_ADMIN, 21), N(CAP_SYS_BOOT, 22), N(CAP_SYS_NICE, 23),
    N(CAP_SYS_RESOURCE, 24), N(CAP_SYS_TIME, 25), N(CAP_SYS_TTY_CONFIG, 26), N(CAP_MKNOD, 27),
    N(CAP_LEASE, 28), N(CAP_AUDIT_WRITE, 29), N(CAP_AUDIT_CONTROL, 30), N(CAP_SETFCAP, 31),
    N(CAP_MAC_OVERRIDE, 32), N(CAP_MAC_ADMIN, 33), N(CAP_SYSLOG, 34), N(CAP_WAKE_ALARM, 35),
    N(CAP_BLOCK_SUSPEND, 36), N(CAP_AUDIT_READ, 37), N(CAP_PERFMON, 38), N(CAP_BPF, 39),
    N(CAP_CHECKPOINT_RESTORE, 40))};

/* The low half of a set; the high half is twelve bytes on. */
static void show_capability_set(struct decoder *decoder, struct datum datum)
{
    uint64_t set = number_in(datum) | load(datum.bytes + 12, 4) << 32;
    bool first = true;
    for (const struct name *name = AS(capability)->names; name->text; name++) {
        if (set >> name->value & 1) {
            print_separator(decoder->out, &first, "|");
            print_format(decoder->out, VALUE_SYMBOLS, "1<<%s", name->text);
            set ^= UINT64_C(1) << name->value;
        }
    }
    if (set || first) {
        print_separator(decoder->out, &first, "|");
        print_hex(decoder->out, set >> 32);
    }
}

static const struct format capability_set_format = {CUSTOM(show_capability_set, 0)};
static const struct format capability_version_format = {
    CHOICE("_LINUX_CAPABILITY_VERSION_???", N(_LINUX_CAPABILITY_VERSION_1, 0x19980330),
           N(_LINUX_CAPABILITY_VERSION_2, 0x20071026), N(_LINUX_CAPABILITY_VERSION_3, 0x20080522))};
const struct format capability_header_format = {STRUCTURE(
    8, 8, MEMBER(version, AT(0, 4), AS(capability_version)), MEMBER(pid, AT(4, 4), AS(pid)))};
static const struct format capabilities_format = {
    STRUCTURE(24, 24, MEMBER(effective, AT(0, 4), AS(capability_set)),
              MEMBER(permitted, AT(4, 4), AS(capability_set)),
              MEMBER(inheritable, AT(8, 4), AS(capability_set)))};

/* The header's version says whether there are high halves. */
static void show_capabilities(struct decoder *decoder, struct datum datum)
{
    const uint8_t *header = peek_all(decoder, argument(decoder, 0), 8);
    if (decoder->event->call == CALL_capget && !await_output(decoder, datum))
        return;
    uint8_t sets[24] = {0};
    uint64_t version = header ? load(header, 4) : 0;
    size_t size = version == _LINUX_CAPABILITY_VERSION_1       ? 12
                  : find_name(AS(capability_version), version) ? 24
                                                               : 0;
    const uint8_t *given = peek_or_show_address(decoder, number_in(datum), size);
    if (given)
        show_datum(decoder, AS(capabilities), datum_at(memcpy(sets, given, size), 0, sizeof sets));
}

const struct format capability_data_format = {CUSTOM(show_capabilities, ON_ENTRY | ON_EXIT)};

enum { TASK_NAME_LENGTH = 15, MAPPING_NAME_LENGTH = 80 };

static void show_task_name(struct decoder *decoder, struct datum datum)
{
    show_string_at(decoder, number_in(datum),
                   smaller(TASK_NAME_LENGTH, decoder->style->string_limit));
}

static void show_mapping_name(struct decoder *decoder, struct datum datum)
{
    show_string_at(decoder, number_in(datum),
                   smaller(MAPPING_NAME_LENGTH, decoder->style->string_limit));
}

static const struct format new_name_format = {CUSTOM(show_task_name, ON_ENTRY)};
static const struct format name_format = {OUTPUT(show_task_name)};
static const struct format mapping_name_format = {CUSTOM(show_mapping_name, ON_ENTRY)};
static const struct format boxed_signal_format = {BOXED(AS(signal), 4, 4)};
static const struct format dumpable_format = {
    CHOICE("SUID_DUMP_???", N(SUID_DUMP_DISABLE, 0), N(SUID_DUMP_USER, 1), N(SUID_DUMP_ROOT, 2))};
static const struct format dumpable_result_format = {ANNOTATED(AS(unsigned), AS(dumpable))};
static const struct format secure_bits_format = {
    FLAGS("SECBIT_???", N(SECBIT_NOROOT, 1), N(SECBIT_NOROOT_LOCKED, 2),
          N(SECBIT_NO_SETUID_FIXUP, 4), N(SECBIT_NO_SETUID_FIXUP_LOCKED, 8),
          N(SECBIT_KEEP_CAPS, 0x10), N(SECBIT_KEEP_CAPS_LOCKED, 0x20),
          N(SECBIT_NO_CAP_AMBIENT_RAISE, 0x40), N(SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED, 0x80))};
static const struct format ptracer_format = {
    CHOICE_OR(AS(signed), N(PR_SET_PTRACER_ANY, UINT64_MAX))};
static const struct format mapping_option_format = {
    CHOICE("PR_SET_VMA_???", N(PR_SET_VMA_ANON_NAME, 0))};
static const struct format speculation_format = {CHOICE("PR_SPEC_???", N(PR_SPEC_STORE_BYPASS, 0),
                                                        N(PR_SPEC_INDIRECT_BRANCH, 1),
                                                        N(PR_SPEC_L1D_FLUSH, 2))};
static const struct format speculation_state_format = {
    FLAGS("PR_SPEC_???", N(PR_SPEC_NOT_AFFECTED, 0), N(PR_SPEC_PRCTL, 1), N(PR_SPEC_ENABLE, 2),
          N(PR_SPEC_DISABLE, 4), N(PR_SPEC_FORCE_DISABLE, 8), N(PR_SPEC_DISABLE_NOEXEC, 0x10))};
static const struct format speculation_result_format = {ANNOTATED(AS(hex), AS(speculation_state))};
static const struct format ambient_format = {
    CHOICE("PR_CAP_AMBIENT_???", TAKES(PR_CAP_AMBIENT_IS_SET, 1, AS(capability)),
           TAKES(PR_CAP_AMBIENT_RAISE, 2, AS(capability)),
           TAKES(PR_CAP_AMBIENT_LOWER, 3, AS(capability)), N(PR_CAP_AMBIENT_CLEAR_ALL, 4))};
static const struct format ambient_capability_format = {OPERAND(1, AS(ambient), 1, AS(hex))};
static const struct format seccomp_mode_format = {
    CHOICE("SECCOMP_MODE_???", N(SECCOMP_MODE_DISABLED, 0), BARE(SECCOMP_MODE_STRICT, 1),
           TAKES(SECCOMP_MODE_FILTER, 2, IN(filter_program)))};
static const struct format seccomp_program_format = {OPERAND(1, AS(seccomp_mode), 1, AS(hex))};

#define UNUSED3 AS(hex), AS(hex), AS(hex)

const struct format prctl_option_format = {CHOICE(
    "PR_???", TAKES(PR_SET_PDEATHSIG, 1, AS(signal)), TAKES(PR_GET_PDEATHSIG, 2, OUT(boxed_signal)),
    GIVES(PR_GET_DUMPABLE, 3, AS(dumpable_result)), TAKES(PR_SET_DUMPABLE, 4, AS(dumpable)),
    BARE(PR_GET_KEEPCAPS, 7), TAKES(PR_SET_KEEPCAPS, 8, AS(unsigned)), BARE(PR_GET_TIMING, 13),
    TAKES(PR_SET_TIMING, 14, AS(unsigned)), TAKES(PR_SET_NAME, 15, AS(new_name)),
    TAKES(PR_GET_NAME, 16, AS(name)), BARE(PR_GET_SECCOMP, 21),
    TAKES(PR_SET_SECCOMP, 22, AS(seccomp_mode), AS(seccomp_program)),
    TAKES(PR_CAPBSET_READ, 23, AS(capability)), TAKES(PR_CAPBSET_DROP, 24, AS(capability)),
    BARE(PR_GET_SECUREBITS, 27), TAKES(PR_SET_SECUREBITS, 28, AS(secure_bits)),
    TAKES(PR_SET_TIMERSLACK, 29, AS(unsigned)), BARE(PR_GET_TIMERSLACK, 30),
    BARE(PR_TASK_PERF_EVENTS_DISABLE, 31), BARE(PR_TASK_PERF_EVENTS_ENABLE, 32),
    TAKES(PR_SET_PTRACER, 0x59616d61, AS(ptracer)), TAKES(PR_SET_CHILD_SUBREAPER, 36, AS(unsigned)),
    TAKES(PR_GET_CHILD_SUBREAPER, 37, OUT(boxed_int)),
    TAKES(PR_SET_NO_NEW_PRIVS, 38, AS(unsigned), UNUSED3),
    TAKES(PR_GET_TID_ADDRESS, 40, OUT(boxed_address)),
    TAKES(PR_SET_THP_DISABLE, 41, AS(unsigned), UNUSED3),
    TAKES(PR_CAP_AMBIENT, 47, AS(ambient), AS(ambient_capability), AS(hex), AS(hex)),
    GIVES(PR_GET_SPECULATION_CTRL, 52, AS(speculation_result), AS(speculation)),
    TAKES(PR_SET_SPECULATION_CTRL, 53, AS(speculation), AS(speculation_state)),
    TAKES(PR_SET_VMA, 0x53564d41, AS(mapping_option), AS(address), AS(unsigned), AS(mapping_name)),
    N(PR_GET_NO_NEW_PRIVS, 39), N(PR_GET_THP_DISABLE, 42), N(PR_GET_UNALIGN, 5),
    N(PR_SET_UNALIGN, 6), N(PR_GET_FPEMU, 9), N(PR_SET_FPEMU, 10), N(PR_GET_FPEXC, 11),
    N(PR_SET_FPEXC, 12), N(PR_GET_ENDIAN, 19), N(PR_SET_ENDIAN, 20), N(PR_GET_TSC, 25),
    N(PR_SET_TSC, 26), N(PR_MCE_KILL, 33), N(PR_MCE_KILL_GET, 34), N(PR_SET_MM, 35),
    N(PR_SET_FP_MODE, 45), N(PR_GET_FP_MODE, 46), N(PR_SVE_SET_VL, 50), N(PR_SVE_GET_VL, 51),
    N(PR_PAC_RESET_KEYS, 54), N(PR_SET_TAGGED_ADDR_CTRL, 55), N(PR_GET_TAGGED_ADDR_CTRL, 56),
    N(PR_SET_IO_FLUSHER, 57), N(PR_GET_IO_FLUSHER, 58), N(PR_SET_SYSCALL_USER_DISPATCH, 59),
    N(PR_SCHED_CORE, 62), RECENT(PR_SET_MDWE, 65), RECENT(PR_GET_MDWE, 66),
    RECENT(PR_SET_MEMORY_MERGE, 67), RECENT(PR_GET_MEMORY_MERGE, 68), RECENT(PR_FUTEX_HASH, 78),
    RECENT(PR_GET_AUXV, 0x41555856))};
const struct format prctl_second_format = {OPERAND(1, AS(prctl_option), 0, AS(hex))};
const struct format prctl_third_format = {OPERAND(2, AS(prctl_option), 0, AS(hex))};
const struct format prctl_fourth_format = {OPERAND(3, AS(prctl_option), 0, AS(hex))};
const struct format prctl_fifth_format = {OPERAND(4, AS(prctl_option), 0, AS(hex))};
const struct format prctl_result_format = {OPERAND(OPERAND_RESULT, AS(prctl_option), 0, NULL)};

const struct format arch_prctl_code_format = {CHOICE(
    "ARCH_???", N(ARCH_SET_GS, 0x1001), N(ARCH_SET_FS, 0x1002),
    TAKES(ARCH_GET_FS, 0x1003, OUT(boxed_address)), TAKES(ARCH_GET_GS, 0x1004, OUT(boxed_address)),
    BARE(ARCH_GET_CPUID, 0x1011), N(ARCH_SET_CPUID, 0x1012), N(ARCH_GET_XCOMP_SUPP, 0x1021),
    N(ARCH_GET_XCOMP_PERM, 0x1022), N(ARCH_REQ_XCOMP_PERM, 0x1023), N(ARCH_MAP_VDSO_X32, 0x2001),
    N(ARCH_MAP_VDSO_32, 0x2002), N(ARCH_MAP_VDSO_64, 0x2003), RECENT(ARCH_SHSTK_ENABLE, 0x5001),
    RECENT(ARCH_SHSTK_DISABLE, 0x5002), RECENT(ARCH_SHSTK_LOCK, 0x5003),
    RECENT(ARCH_SHSTK_UNLOCK, 0x5004), RECENT(ARCH_SHSTK_STATUS, 0x5005))};
const struct format arch_prctl_argument_format = {OPERAND(1, AS(arch_prctl_code), 0, AS(hex))};

static void show_user_desc(struct decoder *decoder, struct datum datum)
{
    unsigned bits = (unsigned)load(datum.bytes + 12, 4);
    static const struct name fields[] = {
        SPELLED("seg_32bit", 0x1),        SPELLED("contents", 0x6),
        SPELLED("read_exec_only", 0x8),   SPELLED("limit_in_pages", 0x10),
        SPELLED("seg_not_present", 0x20), SPELLED("useable", 0x40)};
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "entry_number", AS(signed), (uint64_t)(int)load(datum.bytes, 4));
    for (size_t i = 1; i <= 2; i++) {
        print_field(decoder->out, i == 1 ? "base_addr" : "limit");
        print_format(decoder->out, VALUE_SYMBOLS, "%#08x", (unsigned)load(datum.bytes + 4 * i, 4));
    }
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        show_field(decoder, fields[i].text, AS(unsigned),
                   (bits & fields[i].value) >> __builtin_ctzll(fields[i].value));
    print_end(decoder->out);
}

const struct format user_desc_format = {CUSTOM(show_user_desc, 0), SIZE(16, 16)};

static void show_thread_area_result(struct decoder *decoder, struct datum datum)
{
    print_unsigned(decoder->out, number_in(datum));
    const uint8_t *entry = peek_all(decoder, argument(decoder, 0), 4);
    if (entry)
        print_format(decoder->out, VALUE_SYMBOLS, " (entry_number=%u)", (unsigned)load(entry, 4));
}

const struct format thread_area_result_format = {CUSTOM(show_thread_area_result, ON_EXIT)};

const struct format keyring_format = {
    CHOICE_OR(AS(signed), N(KEY_SPEC_THREAD_KEYRING, -1), N(KEY_SPEC_PROCESS_KEYRING, -2),
              N(KEY_SPEC_SESSION_KEYRING, -3), N(KEY_SPEC_USER_KEYRING, -4),
              N(KEY_SPEC_USER_SESSION_KEYRING, -5))};
const struct format keyctl_operation_format = {
    CHOICE("KEYCTL_???", N(KEYCTL_GET_KEYRING_ID, 0), N(KEYCTL_JOIN_SESSION_KEYRING, 1),
           N(KEYCTL_UPDATE, 2), N(KEYCTL_REVOKE, 3), N(KEYCTL_CHOWN, 4), N(KEYCTL_SETPERM, 5),
           N(KEYCTL_DESCRIBE, 6), N(KEYCTL_CLEAR, 7), N(KEYCTL_LINK, 8), N(KEYCTL_UNLINK, 9),
           N(KEYCTL_SEARCH, 10), N(KEYCTL_READ, 11), N(KEYCTL_SET_TIMEOUT, 15),
           N(KEYCTL_INVALIDATE, 21), N(KEYCTL_GET_PERSISTENT, 22))};
