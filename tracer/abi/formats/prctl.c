/* A process's settings: prctl, arch_prctl, capabilities and credentials. */
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>

#include "tracer/abi/formats/formats.h"

const struct format uid_format = {CHOICE_OR(AS(unsigned), {UINT64_MAX, "-1", NULL}), SIZE(4, 4)};
const struct format old_uid_format = {CHOICE_OR(AS(unsigned), {UINT64_MAX, "-1", NULL}),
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
    "CAP_???", N(CAP_CHOWN), N(CAP_DAC_OVERRIDE), N(CAP_DAC_READ_SEARCH), N(CAP_FOWNER),
    N(CAP_FSETID), N(CAP_KILL), N(CAP_SETGID), N(CAP_SETUID), N(CAP_SETPCAP),
    N(CAP_LINUX_IMMUTABLE), N(CAP_NET_BIND_SERVICE), N(CAP_NET_BROADCAST), N(CAP_NET_ADMIN),
    N(CAP_NET_RAW), N(CAP_IPC_LOCK), N(CAP_IPC_OWNER), N(CAP_SYS_MODULE), N(CAP_SYS_RAWIO),
    N(CAP_SYS_CHROOT), N(CAP_SYS_PTRACE), N(CAP_SYS_PACCT), N(CAP_SYS_ADMIN), N(CAP_SYS_BOOT),
    N(CAP_SYS_NICE), N(CAP_SYS_RESOURCE), N(CAP_SYS_TIME), N(CAP_SYS_TTY_CONFIG), N(CAP_MKNOD),
    N(CAP_LEASE), N(CAP_AUDIT_WRITE), N(CAP_AUDIT_CONTROL), N(CAP_SETFCAP), N(CAP_MAC_OVERRIDE),
    N(CAP_MAC_ADMIN), N(CAP_SYSLOG), N(CAP_WAKE_ALARM), N(CAP_BLOCK_SUSPEND), N(CAP_AUDIT_READ),
    N(CAP_PERFMON), N(CAP_BPF), N(CAP_CHECKPOINT_RESTORE))};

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
    CHOICE("_LINUX_CAPABILITY_VERSION_???", N(_LINUX_CAPABILITY_VERSION_1),
           N(_LINUX_CAPABILITY_VERSION_2), N(_LINUX_CAPABILITY_VERSION_3))};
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
static const struct format dumpable_format = {CHOICE(
    "SUID_DUMP_???", NEW(SUID_DUMP_DISABLE, 0), NEW(SUID_DUMP_USER, 1), NEW(SUID_DUMP_ROOT, 2))};
static const struct format dumpable_result_format = {ANNOTATED(AS(unsigned), AS(dumpable))};
static const struct format secure_bits_format = {
    FLAGS("SECBIT_???", N(SECBIT_NOROOT), N(SECBIT_NOROOT_LOCKED), N(SECBIT_NO_SETUID_FIXUP),
          N(SECBIT_NO_SETUID_FIXUP_LOCKED), N(SECBIT_KEEP_CAPS), N(SECBIT_KEEP_CAPS_LOCKED),
          N(SECBIT_NO_CAP_AMBIENT_RAISE), N(SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED))};
static const struct format ptracer_format = {
    CHOICE_OR(AS(signed), NEW(PR_SET_PTRACER_ANY, UINT64_MAX))};
static const struct format mapping_option_format = {
    CHOICE("PR_SET_VMA_???", N(PR_SET_VMA_ANON_NAME))};
static const struct format speculation_format = {CHOICE(
    "PR_SPEC_???", N(PR_SPEC_STORE_BYPASS), N(PR_SPEC_INDIRECT_BRANCH), N(PR_SPEC_L1D_FLUSH))};
static const struct format speculation_state_format = {
    FLAGS("PR_SPEC_???", N(PR_SPEC_NOT_AFFECTED), N(PR_SPEC_PRCTL), N(PR_SPEC_ENABLE),
          N(PR_SPEC_DISABLE), N(PR_SPEC_FORCE_DISABLE), N(PR_SPEC_DISABLE_NOEXEC))};
static const struct format speculation_result_format = {ANNOTATED(AS(hex), AS(speculation_state))};
static const struct format ambient_format = {
    CHOICE("PR_CAP_AMBIENT_???", TAKES(PR_CAP_AMBIENT_IS_SET, AS(capability)),
           TAKES(PR_CAP_AMBIENT_RAISE, AS(capability)), TAKES(PR_CAP_AMBIENT_LOWER, AS(capability)),
           N(PR_CAP_AMBIENT_CLEAR_ALL))};
static const struct format ambient_capability_format = {OPERAND(1, AS(ambient), 1, AS(hex))};
static const struct format seccomp_mode_format = {
    CHOICE("SECCOMP_MODE_???", N(SECCOMP_MODE_DISABLED), BARE(SECCOMP_MODE_STRICT),
           TAKES(SECCOMP_MODE_FILTER, IN(filter_program)))};
static const struct format seccomp_program_format = {OPERAND(1, AS(seccomp_mode), 1, AS(hex))};

#define UNUSED3 AS(hex), AS(hex), AS(hex)

const struct format prctl_option_format = {CHOICE(
    "PR_???", TAKES(PR_SET_PDEATHSIG, AS(signal)), TAKES(PR_GET_PDEATHSIG, OUT(boxed_signal)),
    GIVES(PR_GET_DUMPABLE, AS(dumpable_result)), TAKES(PR_SET_DUMPABLE, AS(dumpable)),
    BARE(PR_GET_KEEPCAPS), TAKES(PR_SET_KEEPCAPS, AS(unsigned)), BARE(PR_GET_TIMING),
    TAKES(PR_SET_TIMING, AS(unsigned)), TAKES(PR_SET_NAME, AS(new_name)),
    TAKES(PR_GET_NAME, AS(name)), BARE(PR_GET_SECCOMP),
    TAKES(PR_SET_SECCOMP, AS(seccomp_mode), AS(seccomp_program)),
    TAKES(PR_CAPBSET_READ, AS(capability)), TAKES(PR_CAPBSET_DROP, AS(capability)),
    BARE(PR_GET_SECUREBITS), TAKES(PR_SET_SECUREBITS, AS(secure_bits)),
    TAKES(PR_SET_TIMERSLACK, AS(unsigned)), BARE(PR_GET_TIMERSLACK),
    BARE(PR_TASK_PERF_EVENTS_DISABLE), BARE(PR_TASK_PERF_EVENTS_ENABLE),
    TAKES(PR_SET_PTRACER, AS(ptracer)), TAKES(PR_SET_CHILD_SUBREAPER, AS(unsigned)),
    TAKES(PR_GET_CHILD_SUBREAPER, OUT(boxed_int)),
    TAKES(PR_SET_NO_NEW_PRIVS, AS(unsigned), UNUSED3),
    TAKES(PR_GET_TID_ADDRESS, OUT(boxed_address)), TAKES(PR_SET_THP_DISABLE, AS(unsigned), UNUSED3),
    TAKES(PR_CAP_AMBIENT, AS(ambient), AS(ambient_capability), AS(hex), AS(hex)),
    GIVES(PR_GET_SPECULATION_CTRL, AS(speculation_result), AS(speculation)),
    TAKES(PR_SET_SPECULATION_CTRL, AS(speculation), AS(speculation_state)),
    TAKES(PR_SET_VMA, AS(mapping_option), AS(address), AS(unsigned), AS(mapping_name)),
    N(PR_GET_NO_NEW_PRIVS), N(PR_GET_THP_DISABLE), N(PR_GET_UNALIGN), N(PR_SET_UNALIGN),
    N(PR_GET_FPEMU), N(PR_SET_FPEMU), N(PR_GET_FPEXC), N(PR_SET_FPEXC), N(PR_GET_ENDIAN),
    N(PR_SET_ENDIAN), N(PR_GET_TSC), N(PR_SET_TSC), N(PR_MCE_KILL), N(PR_MCE_KILL_GET),
    N(PR_SET_MM), N(PR_SET_FP_MODE), N(PR_GET_FP_MODE), N(PR_SVE_SET_VL), N(PR_SVE_GET_VL),
    N(PR_PAC_RESET_KEYS), N(PR_SET_TAGGED_ADDR_CTRL), N(PR_GET_TAGGED_ADDR_CTRL),
    N(PR_SET_IO_FLUSHER), N(PR_GET_IO_FLUSHER), N(PR_SET_SYSCALL_USER_DISPATCH), N(PR_SCHED_CORE),
    NEW(PR_SET_MDWE, 65), NEW(PR_GET_MDWE, 66), NEW(PR_SET_MEMORY_MERGE, 67),
    NEW(PR_GET_MEMORY_MERGE, 68), NEW(PR_FUTEX_HASH, 78), NEW(PR_GET_AUXV, 0x41555856))};
const struct format prctl_second_format = {OPERAND(1, AS(prctl_option), 0, AS(hex))};
const struct format prctl_third_format = {OPERAND(2, AS(prctl_option), 0, AS(hex))};
const struct format prctl_fourth_format = {OPERAND(3, AS(prctl_option), 0, AS(hex))};
const struct format prctl_fifth_format = {OPERAND(4, AS(prctl_option), 0, AS(hex))};
const struct format prctl_result_format = {OPERAND(OPERAND_RESULT, AS(prctl_option), 0, NULL)};

const struct format arch_prctl_code_format = {CHOICE(
    "ARCH_???", NEW(ARCH_SET_GS, 0x1001), NEW(ARCH_SET_FS, 0x1002),
    {0x1003, "ARCH_GET_FS", OPERANDS(NULL, OUT(boxed_address))},
    {0x1004, "ARCH_GET_GS", OPERANDS(NULL, OUT(boxed_address))},
    {0x1011, "ARCH_GET_CPUID", OPERANDS(NULL)}, NEW(ARCH_SET_CPUID, 0x1012),
    NEW(ARCH_GET_XCOMP_SUPP, 0x1021), NEW(ARCH_GET_XCOMP_PERM, 0x1022),
    NEW(ARCH_REQ_XCOMP_PERM, 0x1023), NEW(ARCH_MAP_VDSO_X32, 0x2001), NEW(ARCH_MAP_VDSO_32, 0x2002),
    NEW(ARCH_MAP_VDSO_64, 0x2003), NEW(ARCH_SHSTK_ENABLE, 0x5001), NEW(ARCH_SHSTK_DISABLE, 0x5002),
    NEW(ARCH_SHSTK_LOCK, 0x5003), NEW(ARCH_SHSTK_UNLOCK, 0x5004), NEW(ARCH_SHSTK_STATUS, 0x5005))};
const struct format arch_prctl_argument_format = {OPERAND(1, AS(arch_prctl_code), 0, AS(hex))};

static void show_user_desc(struct decoder *decoder, struct datum datum)
{
    unsigned bits = (unsigned)load(datum.bytes + 12, 4);
    static const struct name fields[] = {
        {0x1, "seg_32bit", NULL},        {0x6, "contents", NULL},
        {0x8, "read_exec_only", NULL},   {0x10, "limit_in_pages", NULL},
        {0x20, "seg_not_present", NULL}, {0x40, "useable", NULL}};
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

const struct format keyring_format = {CHOICE_OR(
    AS(signed), N(KEY_SPEC_THREAD_KEYRING), N(KEY_SPEC_PROCESS_KEYRING),
    N(KEY_SPEC_SESSION_KEYRING), N(KEY_SPEC_USER_KEYRING), N(KEY_SPEC_USER_SESSION_KEYRING))};
const struct format keyctl_operation_format = {
    CHOICE("KEYCTL_???", N(KEYCTL_GET_KEYRING_ID), N(KEYCTL_JOIN_SESSION_KEYRING), N(KEYCTL_UPDATE),
           N(KEYCTL_REVOKE), N(KEYCTL_CHOWN), N(KEYCTL_SETPERM), N(KEYCTL_DESCRIBE),
           N(KEYCTL_CLEAR), N(KEYCTL_LINK), N(KEYCTL_UNLINK), N(KEYCTL_SEARCH), N(KEYCTL_READ),
           N(KEYCTL_SET_TIMEOUT), N(KEYCTL_INVALIDATE), N(KEYCTL_GET_PERSISTENT))};
