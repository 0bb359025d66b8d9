/* seccomp, its filters, and Landlock. */
#include "tracer/abi/formats/formats.h"

enum {
    BPF_LD = 0,
    BPF_LDX = 1,
    BPF_ALU = 4,
    BPF_JMP = 5,
    BPF_RET = 6,
    BPF_MISC = 7,
    BPF_MAXINSNS = 0x1000
};

static const struct format step_class_format = {
    CHOICE(NULL, N(BPF_LD, 0), N(BPF_LDX, 1), N(BPF_ST, 2), N(BPF_STX, 3), N(BPF_ALU, 4),
           N(BPF_JMP, 5), N(BPF_RET, 6), N(BPF_MISC, 7))};
static const struct format load_size_format = {
    CHOICE("BPF_???", N(BPF_W, 0), N(BPF_H, 8), N(BPF_B, 16))};
static const struct format load_mode_format = {CHOICE("BPF_???", N(BPF_IMM, 0), N(BPF_ABS, 32),
                                                      N(BPF_IND, 64), N(BPF_MEM, 96),
                                                      N(BPF_LEN, 128), N(BPF_MSH, 160))};
static const struct format source_format = {
    CHOICE("BPF_???", N(BPF_K, 0), N(BPF_X, 8), N(BPF_A, 16))};
static const struct format arithmetic_format = {
    CHOICE("BPF_???", N(BPF_ADD, 0), N(BPF_SUB, 16), N(BPF_MUL, 32), N(BPF_DIV, 48), N(BPF_OR, 64),
           N(BPF_AND, 80), N(BPF_LSH, 96), N(BPF_RSH, 112), N(BPF_NEG, 128), N(BPF_MOD, 144),
           N(BPF_XOR, 160))};
static const struct format jump_format = {CHOICE("BPF_???", N(BPF_JA, 0), N(BPF_JEQ, 16),
                                                 N(BPF_JGT, 32), N(BPF_JGE, 48), N(BPF_JSET, 64))};
static const struct format transfer_format = {CHOICE("BPF_???", N(BPF_TAX, 0), N(BPF_TXA, 128))};
static const struct format action_format = {CHOICE(
    "SECCOMP_RET_???", N(SECCOMP_RET_KILL_PROCESS, 0x80000000), N(SECCOMP_RET_KILL_THREAD, 0),
    N(SECCOMP_RET_TRAP, 0x30000), N(SECCOMP_RET_ERRNO, 0x50000),
    N(SECCOMP_RET_USER_NOTIF, 0x7fc00000), N(SECCOMP_RET_TRACE, 0x7ff00000),
    N(SECCOMP_RET_LOG, 0x7ffc0000), N(SECCOMP_RET_ALLOW, 0x7fff0000))};
static const struct format verdict_format = {.kind = FORMAT_FLAGS,
                                             .target = AS(action),
                                             .apart = true,
                                             .mask = 0xffff0000,
                                             .names = (const struct name[]){{0}}};

/* The two parts that follow the class in an instruction's code. */
static const struct {
    const struct format *format;
    uint16_t mask;
} code_parts[8][2] = {
    [BPF_LD] = {{AS(load_size), 0x18}, {AS(load_mode), 0xe0}},
    [BPF_LDX] = {{AS(load_size), 0x18}, {AS(load_mode), 0xe0}},
    [BPF_ALU] = {{AS(source), 0x08}, {AS(arithmetic), 0xf0}},
    [BPF_JMP] = {{AS(source), 0x08}, {AS(jump), 0xf0}},
    [BPF_RET] = {{AS(source), 0x18}},
    [BPF_MISC] = {{AS(transfer), 0xf8}},
};

static void show_step(struct decoder *decoder, struct datum datum)
{
    struct {
        uint16_t code;
        uint8_t jt, jf;
        uint32_t k;
    } step;
    memcpy(&step, datum.bytes, sizeof step);
    unsigned class = step.code & 7U;
    print_symbols(decoder->out, step.jt || step.jf ? "BPF_JUMP(" : "BPF_STMT(");
    show_number(decoder, AS(step_class), class);
    for (int i = 0; i < 2 && code_parts[class][i].format; i++) {
        print_symbols(decoder->out, "|");
        show_number(decoder, code_parts[class][i].format, step.code & code_parts[class][i].mask);
    }
    print_symbols(decoder->out, ", ");
    show_number(decoder,
                class == BPF_RET && !(syscall_row(decoder->event->call)->classes & CLASS_NETWORK)
                    ? AS(verdict)
                    : AS(hex),
                step.k);
    if (step.jt || step.jf)
        print_format(decoder->out, VALUE_SYMBOLS, ", %#x, %#x", step.jt, step.jf);
    print_symbols(decoder->out, ")");
}

const struct format filter_steps_format = {ARRAY_OF(ANONYMOUS(CUSTOM(show_step, 0), SIZE(8, 8))),
                                           SIZE(8, 8)};

static void show_steps(struct decoder *decoder, struct datum datum)
{

    if (decoder->style->unabridged)
        show_vector(decoder, AS(filter_steps)->target, number_in(datum),
                    smaller(load(datum.record, 2), BPF_MAXINSNS));
    else
        print_address(decoder->out, number_in(datum));
}

const struct format filter_program_format = {
    STRUCTURE(16, 8, MEMBER(len, AT(0, 2), AS(unsigned)),
              MEMBER(filter, WORD(1), ANONYMOUS(CUSTOM(show_steps, 0))))};
static const struct format filter_flags_format = {FLAGS(
    "SECCOMP_FILTER_FLAG_???", N(SECCOMP_FILTER_FLAG_TSYNC, 1), N(SECCOMP_FILTER_FLAG_LOG, 2),
    N(SECCOMP_FILTER_FLAG_SPEC_ALLOW, 4), N(SECCOMP_FILTER_FLAG_NEW_LISTENER, 8),
    N(SECCOMP_FILTER_FLAG_TSYNC_ESRCH, 0x10), N(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, 0x20))};
static const struct format boxed_action_format = {BOXED(AS(action), 4, 4)};
static const struct format notice_sizes_format = {
    STRUCTURE(6, 6, MEMBER(seccomp_notif, AT(0, 2), AS(unsigned)),
              MEMBER(seccomp_notif_resp, AT(2, 2), AS(unsigned)),
              MEMBER(seccomp_data, AT(4, 2), AS(unsigned)))};
const struct format seccomp_operation_format = {
    CHOICE("SECCOMP_SET_MODE_???", N(SECCOMP_SET_MODE_STRICT, 0),
           TAKES(SECCOMP_SET_MODE_FILTER, 1, AS(filter_flags), IN(filter_program)),
           TAKES(SECCOMP_GET_ACTION_AVAIL, 2, AS(hex), IN(boxed_action)),
           TAKES(SECCOMP_GET_NOTIF_SIZES, 3, AS(hex), OUT(notice_sizes)))};
const struct format seccomp_flags_format = {OPERAND(1, AS(seccomp_operation), 0, AS(hex))};
const struct format seccomp_argument_format = {OPERAND(2, AS(seccomp_operation), 0, AS(address))};

static const struct format file_rights_format = {FLAGS(
    "LANDLOCK_ACCESS_FS_???", N(LANDLOCK_ACCESS_FS_EXECUTE, 1), N(LANDLOCK_ACCESS_FS_WRITE_FILE, 2),
    N(LANDLOCK_ACCESS_FS_READ_FILE, 4), N(LANDLOCK_ACCESS_FS_READ_DIR, 8),
    N(LANDLOCK_ACCESS_FS_REMOVE_DIR, 0x10), N(LANDLOCK_ACCESS_FS_REMOVE_FILE, 0x20),
    N(LANDLOCK_ACCESS_FS_MAKE_CHAR, 0x40), N(LANDLOCK_ACCESS_FS_MAKE_DIR, 0x80),
    N(LANDLOCK_ACCESS_FS_MAKE_REG, 0x100), N(LANDLOCK_ACCESS_FS_MAKE_SOCK, 0x200),
    N(LANDLOCK_ACCESS_FS_MAKE_FIFO, 0x400), N(LANDLOCK_ACCESS_FS_MAKE_BLOCK, 0x800),
    N(LANDLOCK_ACCESS_FS_MAKE_SYM, 0x1000), N(LANDLOCK_ACCESS_FS_REFER, 0x2000),
    RECENT(LANDLOCK_ACCESS_FS_TRUNCATE, 0x4000), RECENT(LANDLOCK_ACCESS_FS_IOCTL_DEV, 0x8000))};
static const struct format path_rule_format = {
    STRUCTURE(12, 12, MEMBER(allowed_access, AT(0, 8), AS(file_rights)),
              MEMBER(parent_fd, AT(8, 4), AS(fd)))};
static const struct format ruleset_format = {
    STRUCTURE(8, 8, FIELD(handled_access_fs, 0, 8, file_rights))};

static void show_ruleset(struct decoder *decoder, struct datum datum)
{
    uint64_t size = argument(decoder, 1);
    const uint8_t *ruleset = peek_or_show_address(decoder, number_in(datum), size < 8 ? 0 : 8);
    if (!ruleset)
        return;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, AS(ruleset), datum_at(ruleset, 0, 8));
    if (size > 8)
        print_more(decoder->out);
    print_end(decoder->out);
}

const struct format landlock_ruleset_format = {CUSTOM(show_ruleset, ON_ENTRY),
                                               .target = AS(ruleset)};
const struct format landlock_flags_format = {
    FLAGS("LANDLOCK_CREATE_RULESET_???", N(LANDLOCK_CREATE_RULESET_VERSION, 1))};
const struct format landlock_rule_format = {
    CHOICE("LANDLOCK_RULE_???", TAKES(LANDLOCK_RULE_PATH_BENEATH, 1, IN(path_rule)),
           RECENT(LANDLOCK_RULE_NET_PORT, 2))};
const struct format landlock_terms_format = {OPERAND(1, AS(landlock_rule), 1, AS(address))};
