/* The options of prctl and arch_prctl. */
#include "tracer/abi/formats/formats.h"

enum { TASK_NAME_LENGTH = 15 };

static void show_task_name(struct decoder *decoder, struct datum datum)
{
    show_string_at(decoder, number_in(datum),
                   smaller(TASK_NAME_LENGTH, decoder->style->string_limit));
}

static void show_wide_signal(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, number_in(datum) > 128 ? AS(unsigned) : AS(signal), datum);
}

static const struct format boxed_kernel_address_format = {
    BOXED(ANONYMOUS(.kind = FORMAT_ADDRESS), 8, 8)};
static const struct format new_name_format = {CUSTOM(show_task_name, ON_ENTRY), .target = AS(text)};
static const struct format name_format = {OUTPUT(show_task_name), .target = AS(text)};
static const struct format boxed_signal_format = {BOXED(AS(signal), 4, 4)};
static const struct format dumpable_format = {
    CHOICE("SUID_DUMP_???", N(SUID_DUMP_DISABLE, 0), N(SUID_DUMP_USER, 1), N(SUID_DUMP_ROOT, 2))};
static const struct format alignment_format = {
    FLAGS("PR_UNALIGN_???", N(PR_UNALIGN_NOPRINT, 1), N(PR_UNALIGN_SIGBUS, 2))};
static const struct format boxed_alignment_format = {BOXED(AS(alignment), 4, 4)};
static const struct format counter_access_format = {
    CHOICE("PR_TSC_???", N(PR_TSC_ENABLE, 1), N(PR_TSC_SIGSEGV, 2))};
static const struct format boxed_counter_access_format = {BOXED(AS(counter_access), 4, 4)};
static const struct format secure_bits_format = {
    FLAGS("SECBIT_???", N(SECBIT_NOROOT, 1), N(SECBIT_NOROOT_LOCKED, 2),
          N(SECBIT_NO_SETUID_FIXUP, 4), N(SECBIT_NO_SETUID_FIXUP_LOCKED, 8),
          N(SECBIT_KEEP_CAPS, 0x10), N(SECBIT_KEEP_CAPS_LOCKED, 0x20),
          N(SECBIT_NO_CAP_AMBIENT_RAISE, 0x40), N(SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED, 0x80))};
static const struct format ptracer_name_format = {CHOICE_OR(AS(pid), N(PR_SET_PTRACER_ANY, -1)),
                                                  .radix = RADIX_SIGNED};
static const struct format ptracer_format = {LOW_BYTES(4, AS(ptracer_name))};
static const struct format fp_mode_format = {
    FLAGS("PR_FP_MODE_???", N(PR_FP_MODE_FR, 1), N(PR_FP_MODE_FRE, 2))};
static const struct format key_flags_format = {
    FLAGS("PR_PAC_???", N(PR_PAC_APIAKEY, 1), N(PR_PAC_APIBKEY, 2), N(PR_PAC_APDAKEY, 4),
          N(PR_PAC_APDBKEY, 8), N(PR_PAC_APGAKEY, 0x10))};
static const struct format memory_field_format = {
    CHOICE("PR_SET_MM_???", N(PR_SET_MM_START_CODE, 1), N(PR_SET_MM_END_CODE, 2),
           N(PR_SET_MM_START_DATA, 3), N(PR_SET_MM_END_DATA, 4), N(PR_SET_MM_START_STACK, 5),
           N(PR_SET_MM_START_BRK, 6), N(PR_SET_MM_BRK, 7), N(PR_SET_MM_ARG_START, 8),
           N(PR_SET_MM_ARG_END, 9), N(PR_SET_MM_ENV_START, 10), N(PR_SET_MM_ENV_END, 11),
           N(PR_SET_MM_AUXV, 12), N(PR_SET_MM_EXE_FILE, 13), N(PR_SET_MM_MAP, 14),
           N(PR_SET_MM_MAP_SIZE, 15))};
static const struct format dispatch_format = {
    CHOICE("PR_SYS_DISPATCH_???", N(PR_SYS_DISPATCH_OFF, 0), N(PR_SYS_DISPATCH_ON, 1))};
static const struct format id_type_format = {CHOICE(
    "PIDTYPE_???", N(PIDTYPE_PID, 0), N(PIDTYPE_TGID, 1), N(PIDTYPE_PGID, 2), N(PIDTYPE_SID, 3))};
static const struct format speculation_format = {CHOICE("PR_SPEC_???", N(PR_SPEC_STORE_BYPASS, 0),
                                                        N(PR_SPEC_INDIRECT_BRANCH, 1),
                                                        N(PR_SPEC_L1D_FLUSH, 2))};
static const struct format speculation_state_format = {
    FLAGS("PR_SPEC_???", N(PR_SPEC_NOT_AFFECTED, 0), N(PR_SPEC_PRCTL, 1), N(PR_SPEC_ENABLE, 2),
          N(PR_SPEC_DISABLE, 4), N(PR_SPEC_FORCE_DISABLE, 8), N(PR_SPEC_DISABLE_NOEXEC, 0x10))};
static const struct format speculation_choice_format = {
    CHOICE("PR_SPEC_???", N(PR_SPEC_ENABLE, 2), N(PR_SPEC_DISABLE, 4), N(PR_SPEC_FORCE_DISABLE, 8),
           N(PR_SPEC_DISABLE_NOEXEC, 16))};
static const struct format kill_policy_format = {CHOICE(
    "PR_MCE_KILL_???", N(PR_MCE_KILL_LATE, 0), N(PR_MCE_KILL_EARLY, 1), N(PR_MCE_KILL_DEFAULT, 2))};

static const struct format address_keys_format = {FLAGS("PR_PAC_???", N(PR_PAC_APIAKEY, 1),
                                                        N(PR_PAC_APIBKEY, 2), N(PR_PAC_APDAKEY, 4),
                                                        N(PR_PAC_APDBKEY, 8))};
static const struct format tag_checks_format = {
    FLAGS(NULL, N(PR_MTE_TCF_NONE, 0), N(PR_MTE_TCF_SYNC, 2), N(PR_MTE_TCF_ASYNC, 4))};

static void spell_tagging(struct decoder *decoder, struct datum datum)
{
    uint64_t value = number_in(datum), tags = value >> 3 & 0xffff, rest = value >> 19 << 19;
    print_symbols(decoder->out, value & 1 ? "PR_TAGGED_ADDR_ENABLE|" : "!PR_TAGGED_ADDR_ENABLE|");
    show_number(decoder, AS(tag_checks), value & 6);
    if (tags)
        print_format(decoder->out, VALUE_SYMBOLS, "|%#jx<<PR_MTE_TAG_SHIFT", (uintmax_t)tags);
    if (rest)
        print_format(decoder->out, VALUE_SYMBOLS, "|%#jx", (uintmax_t)rest);
}

static const struct format tagging_format = {SPELLED_BY(spell_tagging, RADIX_HEX)};

/* Options whose second argument is a command of its own. */
#define SUBCOMMAND(number, commands, otherwise)                                                    \
    ANONYMOUS(OPERAND(number, AS(commands), 1, AS(otherwise)))

static const struct format ambient_format = {
    CHOICE("PR_CAP_AMBIENT_???", TAKES(PR_CAP_AMBIENT_IS_SET, 1, AS(capability)),
           TAKES(PR_CAP_AMBIENT_RAISE, 2, AS(capability)),
           TAKES(PR_CAP_AMBIENT_LOWER, 3, AS(capability)), N(PR_CAP_AMBIENT_CLEAR_ALL, 4))};
static const struct format seccomp_mode_format = {
    CHOICE("SECCOMP_MODE_???", N(SECCOMP_MODE_DISABLED, 0), BARE(SECCOMP_MODE_STRICT, 1),
           TAKES(SECCOMP_MODE_FILTER, 2, IN(filter_program)))};
static const struct format machine_check_format = {
    CHOICE("PR_MCE_KILL_???", N(PR_MCE_KILL_CLEAR, 0), TAKES(PR_MCE_KILL_SET, 1, AS(kill_policy)))};
static const struct format mapping_option_format = {CHOICE(
    "PR_SET_VMA_???", TAKES(PR_SET_VMA_ANON_NAME, 0, AS(address), AS(unsigned), AS(string)))};
static const struct format core_command_format = {CHOICE(
    "PR_SCHED_CORE_???",
    TAKES(PR_SCHED_CORE_GET, 0, ANONYMOUS(POINTER_TO(ANONYMOUS(BOXED(AS(hex), 8, 8)), ON_EXIT))),
    N(PR_SCHED_CORE_CREATE, 1), N(PR_SCHED_CORE_SHARE_TO, 2), N(PR_SCHED_CORE_SHARE_FROM, 3))};

static bool knows_speculation(const struct decoder *decoder)
{
    return find_name(AS(speculation), argument(decoder, 1));
}

static void show_speculation_choice(struct decoder *decoder, struct datum datum)
{
    show_datum(decoder, knows_speculation(decoder) ? AS(speculation_choice) : AS(hex), datum);
}

static bool has_result(const struct decoder *decoder)
{
    return argument(decoder, SLOT_RESULT);
}

#define MEANING(number, name) ANONYMOUS(ANNOTATED(AS(number), AS(name)))
#define SPELLED_MEANING(name) ANONYMOUS(ANNOTATED(AS(hex), AS(name)), .unless_raw = true)
#define FLAGS_RESULT(name) ANONYMOUS(OPTIONAL(SPELLED_MEANING(name), has_result))

#define UNUSED2 AS(hex), AS(hex)
#define UNUSED3 AS(hex), UNUSED2
#define UNUSED4 AS(hex), UNUSED3

const struct format prctl_option_format = {CHOICE(
    "PR_???", TAKES(PR_SET_PDEATHSIG, 1, ANONYMOUS(CUSTOM(show_wide_signal, 0))),
    TAKES(PR_GET_PDEATHSIG, 2, OUT(boxed_signal)),
    GIVES(PR_GET_DUMPABLE, 3, MEANING(unsigned, dumpable)), TAKES(PR_SET_DUMPABLE, 4, AS(dumpable)),
    TAKES(PR_GET_UNALIGN, 5, OUT(boxed_alignment)), TAKES(PR_SET_UNALIGN, 6, INT_AS(alignment)),
    BARE(PR_GET_KEEPCAPS, 7), TAKES(PR_SET_KEEPCAPS, 8, AS(unsigned)),
    TAKES(PR_GET_FPEMU, 9, OUT(boxed_uint)), TAKES(PR_SET_FPEMU, 10, AS(unsigned)),
    TAKES(PR_GET_FPEXC, 11, OUT(boxed_uint)), TAKES(PR_SET_FPEXC, 12, AS(unsigned)),
    BARE(PR_GET_TIMING, 13), TAKES(PR_SET_TIMING, 14, AS(unsigned)),
    TAKES(PR_SET_NAME, 15, AS(new_name)), TAKES(PR_GET_NAME, 16, AS(name)),
    TAKES(PR_GET_ENDIAN, 19, OUT(boxed_uint)), TAKES(PR_SET_ENDIAN, 20, AS(unsigned)),
    BARE(PR_GET_SECCOMP, 21),
    TAKES(PR_SET_SECCOMP, 22, AS(seccomp_mode), SUBCOMMAND(1, seccomp_mode, hex),
          SUBCOMMAND(2, seccomp_mode, hex), SUBCOMMAND(3, seccomp_mode, hex)),
    TAKES(PR_CAPBSET_READ, 23, AS(capability)), TAKES(PR_CAPBSET_DROP, 24, AS(capability)),
    TAKES(PR_GET_TSC, 25, OUT(boxed_counter_access)), TAKES(PR_SET_TSC, 26, INT_AS(counter_access)),
    GIVES(PR_GET_SECUREBITS, 27, FLAGS_RESULT(secure_bits)),
    TAKES(PR_SET_SECUREBITS, 28, AS(secure_bits)), TAKES(PR_SET_TIMERSLACK, 29, AS(unsigned)),
    BARE(PR_GET_TIMERSLACK, 30), BARE(PR_TASK_PERF_EVENTS_DISABLE, 31),
    BARE(PR_TASK_PERF_EVENTS_ENABLE, 32),
    TAKES(PR_MCE_KILL, 33, AS(machine_check), SUBCOMMAND(1, machine_check, hex), UNUSED2),
    GIVES(PR_MCE_KILL_GET, 34, MEANING(unsigned, kill_policy), UNUSED4),
    TAKES(PR_SET_MM, 35, INT_AS(memory_field), UNUSED3),
    TAKES(PR_SET_PTRACER, 0x59616d61, AS(ptracer)), TAKES(PR_SET_CHILD_SUBREAPER, 36, AS(unsigned)),
    TAKES(PR_GET_CHILD_SUBREAPER, 37, OUT(boxed_uint)),
    TAKES(PR_SET_NO_NEW_PRIVS, 38, AS(unsigned), UNUSED3), N(PR_GET_NO_NEW_PRIVS, 39),
    TAKES(PR_GET_TID_ADDRESS, 40, OUT(boxed_kernel_address)),
    TAKES(PR_SET_THP_DISABLE, 41, AS(unsigned), UNUSED3), N(PR_GET_THP_DISABLE, 42),
    N(PR_MPX_ENABLE_MANAGEMENT, 43), N(PR_MPX_DISABLE_MANAGEMENT, 44),
    TAKES(PR_SET_FP_MODE, 45, INT_AS(fp_mode)), GIVES(PR_GET_FP_MODE, 46, FLAGS_RESULT(fp_mode)),
    TAKES(PR_CAP_AMBIENT, 47, AS(ambient), SUBCOMMAND(1, ambient, hex), UNUSED2),
    GIVES(PR_SVE_SET_VL, 50, AS(hex), AS(hex)), GIVES(PR_SVE_GET_VL, 51, AS(hex)),
    GIVES(PR_GET_SPECULATION_CTRL, 52,
          ANONYMOUS(OPTIONAL(MEANING(hex, speculation_state), knows_speculation)), AS(speculation)),
    TAKES(PR_SET_SPECULATION_CTRL, 53, AS(speculation),
          ANONYMOUS(CUSTOM(show_speculation_choice, 0), .target = AS(speculation_choice))),
    TAKES(PR_PAC_RESET_KEYS, 54, AS(key_flags), UNUSED3),
    TAKES(PR_SET_TAGGED_ADDR_CTRL, 55, AS(tagging), UNUSED3),
    GIVES(PR_GET_TAGGED_ADDR_CTRL, 56, SPELLED_MEANING(tagging), UNUSED4),
    TAKES(PR_SET_IO_FLUSHER, 57, AS(unsigned), UNUSED3), N(PR_GET_IO_FLUSHER, 58),
    TAKES(PR_SET_SYSCALL_USER_DISPATCH, 59, AS(dispatch), UNUSED2, AS(address)),
    TAKES(PR_PAC_SET_ENABLED_KEYS, 60, AS(address_keys), AS(address_keys), UNUSED2),
    GIVES(PR_PAC_GET_ENABLED_KEYS, 61, FLAGS_RESULT(address_keys), UNUSED4),
    TAKES(PR_SCHED_CORE, 62, INT_AS(core_command), AS(pid),
          ANONYMOUS(LOW_BYTES(4, ANONYMOUS(EXPLAINED(AS(id_type))))),
          SUBCOMMAND(1, core_command, address)),
    GIVES(PR_SME_SET_VL, 63, AS(hex), AS(hex)), GIVES(PR_SME_GET_VL, 64, AS(hex)),
    TAKES(PR_SET_VMA, 0x53564d41, AS(mapping_option), SUBCOMMAND(1, mapping_option, hex),
          SUBCOMMAND(2, mapping_option, hex), SUBCOMMAND(3, mapping_option, hex)),
    RECENT(PR_SET_MDWE, 65), RECENT(PR_GET_MDWE, 66), RECENT(PR_SET_MEMORY_MERGE, 67),
    RECENT(PR_GET_MEMORY_MERGE, 68), RECENT(PR_FUTEX_HASH, 78), RECENT(PR_GET_AUXV, 0x41555856))};
const struct format prctl_second_format = {OPERAND(1, AS(prctl_option), 0, AS(hex))};
const struct format prctl_third_format = {OPERAND(2, AS(prctl_option), 0, AS(hex))};
const struct format prctl_fourth_format = {OPERAND(3, AS(prctl_option), 0, AS(hex))};
const struct format prctl_fifth_format = {OPERAND(4, AS(prctl_option), 0, AS(hex))};
const struct format prctl_result_format = {OPERAND(OPERAND_RESULT, AS(prctl_option), 0, NULL)};

static const struct format feature_format = {
    CHOICE("XFEATURE_???", N(XFEATURE_FP, 0), N(XFEATURE_SSE, 1), N(XFEATURE_YMM, 2),
           N(XFEATURE_BNDREGS, 3), N(XFEATURE_BNDCSR, 4), N(XFEATURE_OPMASK, 5),
           N(XFEATURE_ZMM_Hi256, 6), N(XFEATURE_Hi16_ZMM, 7),
           N(XFEATURE_PT_UNIMPLEMENTED_SO_FAR, 8), N(XFEATURE_PKRU, 9), N(XFEATURE_PASID, 10),
           N(XFEATURE_LBR, 15), N(XFEATURE_XTILE_CFG, 17), N(XFEATURE_XTILE_DATA, 18))};
static const struct format features_format = {FLAGS(
    "XFEATURE_MASK_???", N(XFEATURE_MASK_FPSSE, 3), N(XFEATURE_MASK_FP, 1), N(XFEATURE_MASK_SSE, 2),
    N(XFEATURE_MASK_YMM, 4), N(XFEATURE_MASK_BNDREGS, 8), N(XFEATURE_MASK_BNDCSR, 0x10),
    N(XFEATURE_MASK_AVX512, 0xe0), N(XFEATURE_MASK_OPMASK, 0x20), N(XFEATURE_MASK_ZMM_Hi256, 0x40),
    N(XFEATURE_MASK_Hi16_ZMM, 0x80), N(XFEATURE_MASK_PT, 0x100), N(XFEATURE_MASK_PKRU, 0x200),
    N(XFEATURE_MASK_PASID, 0x400), N(XFEATURE_MASK_LBR, 0x8000), N(XFEATURE_MASK_XTILE, 0x60000),
    N(XFEATURE_MASK_XTILE_CFG, 0x20000), N(XFEATURE_MASK_XTILE_DATA, 0x40000))};
static const struct format explained_feature_format = {EXPLAINED(AS(feature))};
static const struct format boxed_features_format = {
    BOXED(ANONYMOUS(EXPLAINED(AS(features))), 8, 8)};

const struct format arch_prctl_code_format = {
    CHOICE("ARCH_???", N(ARCH_SET_GS, 0x1001), N(ARCH_SET_FS, 0x1002),
           TAKES(ARCH_GET_FS, 0x1003, OUT(boxed_address)),
           TAKES(ARCH_GET_GS, 0x1004, OUT(boxed_address)), BARE(ARCH_GET_CPUID, 0x1011),
           N(ARCH_SET_CPUID, 0x1012), TAKES(ARCH_GET_XCOMP_SUPP, 0x1021, OUT(boxed_features)),
           TAKES(ARCH_GET_XCOMP_PERM, 0x1022, OUT(boxed_features)),
           GIVES(ARCH_REQ_XCOMP_PERM, 0x1023, FLAGS_RESULT(features), AS(explained_feature)),
           TAKES(ARCH_GET_XCOMP_GUEST_PERM, 0x1024, OUT(boxed_features)),
           GIVES(ARCH_REQ_XCOMP_GUEST_PERM, 0x1025, FLAGS_RESULT(features), AS(explained_feature)),
           N(ARCH_MAP_VDSO_X32, 0x2001), N(ARCH_MAP_VDSO_32, 0x2002), N(ARCH_MAP_VDSO_64, 0x2003),
           RECENT(ARCH_SHSTK_ENABLE, 0x5001), RECENT(ARCH_SHSTK_DISABLE, 0x5002),
           RECENT(ARCH_SHSTK_LOCK, 0x5003), RECENT(ARCH_SHSTK_UNLOCK, 0x5004),
           RECENT(ARCH_SHSTK_STATUS, 0x5005))};
const struct format arch_prctl_argument_format = {OPERAND(1, AS(arch_prctl_code), 0, AS(hex))};

const struct format arch_prctl_result_format = {
    OPERAND(OPERAND_RESULT, AS(arch_prctl_code), 0, NULL)};
