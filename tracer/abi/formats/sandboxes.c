/* seccomp, its filters, and Landlock. */
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>

#include "tracer/abi/formats/formats.h"

static const struct format step_class_format = {CHOICE(NULL, N(BPF_LD), N(BPF_LDX), N(BPF_ST),
                                                       N(BPF_STX), N(BPF_ALU), N(BPF_JMP),
                                                       N(BPF_RET), N(BPF_MISC))};
static const struct format load_size_format = {CHOICE("BPF_???", N(BPF_W), N(BPF_H), N(BPF_B))};
static const struct format load_mode_format = {
    CHOICE("BPF_???", N(BPF_IMM), N(BPF_ABS), N(BPF_IND), N(BPF_MEM), N(BPF_LEN), N(BPF_MSH))};
static const struct format source_format = {CHOICE("BPF_???", N(BPF_K), N(BPF_X), N(BPF_A))};
static const struct format arithmetic_format = {
    CHOICE("BPF_???", N(BPF_ADD), N(BPF_SUB), N(BPF_MUL), N(BPF_DIV), N(BPF_OR), N(BPF_AND),
           N(BPF_LSH), N(BPF_RSH), N(BPF_NEG), N(BPF_MOD), N(BPF_XOR))};
static const struct format jump_format = {
    CHOICE("BPF_???", N(BPF_JA), N(BPF_JEQ), N(BPF_JGT), N(BPF_JGE), N(BPF_JSET))};
static const struct format transfer_format = {CHOICE("BPF_???", N(BPF_TAX), N(BPF_TXA))};
static const struct format action_format = {
    CHOICE("SECCOMP_RET_???", N(SECCOMP_RET_KILL_PROCESS), N(SECCOMP_RET_KILL_THREAD),
           N(SECCOMP_RET_TRAP), N(SECCOMP_RET_ERRNO), N(SECCOMP_RET_USER_NOTIF),
           N(SECCOMP_RET_TRACE), N(SECCOMP_RET_LOG), N(SECCOMP_RET_ALLOW))};
static const struct format verdict_format = {.kind = FORMAT_FLAGS,
                                             .target = AS(action),
                                             .mask = SECCOMP_RET_ACTION_FULL,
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
    struct sock_filter step;
    memcpy(&step, datum.bytes, sizeof step);
    unsigned class = BPF_CLASS(step.code);
    print_symbols(decoder->out, step.jt || step.jf ? "BPF_JUMP(" : "BPF_STMT(");
    show_number(decoder, AS(step_class), class);
    for (int i = 0; i < 2 && code_parts[class][i].format; i++) {
        print_symbols(decoder->out, "|");
        show_number(decoder, code_parts[class][i].format, step.code & code_parts[class][i].mask);
    }
    print_symbols(decoder->out, ", ");
    show_number(decoder,
                class == BPF_RET && decoder->event->call != CALL_setsockopt ? AS(verdict) : AS(hex),
                step.k);
    if (step.jt || step.jf)
        print_format(decoder->out, VALUE_SYMBOLS, ", %#x, %#x", step.jt, step.jf);
    print_symbols(decoder->out, ")");
}

static void show_steps(struct decoder *decoder, struct datum datum)
{
    static const struct format step = {CUSTOM(show_step, 0), SIZE(8, 8)};
    if (decoder->style->unabridged)
        show_vector(decoder, &step, number_in(datum), smaller(load(datum.record, 2), BPF_MAXINSNS));
    else
        print_address(decoder->out, number_in(datum));
}

const struct format filter_program_format = {
    STRUCTURE(16, 8, MEMBER(len, AT(0, 2), AS(unsigned)),
              MEMBER(filter, WORD(1), ANONYMOUS(CUSTOM(show_steps, 0))))};
static const struct format filter_flags_format = {
    FLAGS("SECCOMP_FILTER_FLAG_???", N(SECCOMP_FILTER_FLAG_TSYNC), N(SECCOMP_FILTER_FLAG_LOG),
          N(SECCOMP_FILTER_FLAG_SPEC_ALLOW), N(SECCOMP_FILTER_FLAG_NEW_LISTENER),
          N(SECCOMP_FILTER_FLAG_TSYNC_ESRCH), N(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV))};
static const struct format boxed_action_format = {BOXED(AS(action), 4, 4)};
static const struct format notice_sizes_format = {
    STRUCTURE(6, 6, MEMBER(seccomp_notif, AT(0, 2), AS(unsigned)),
              MEMBER(seccomp_notif_resp, AT(2, 2), AS(unsigned)),
              MEMBER(seccomp_data, AT(4, 2), AS(unsigned)))};
const struct format seccomp_operation_format = {
    CHOICE("SECCOMP_SET_MODE_???", N(SECCOMP_SET_MODE_STRICT),
           TAKES(SECCOMP_SET_MODE_FILTER, AS(filter_flags), IN(filter_program)),
           TAKES(SECCOMP_GET_ACTION_AVAIL, AS(hex), IN(boxed_action)),
           TAKES(SECCOMP_GET_NOTIF_SIZES, AS(hex), OUT(notice_sizes)))};
const struct format seccomp_flags_format = {OPERAND(1, AS(seccomp_operation), 0, AS(hex))};
const struct format seccomp_argument_format = {OPERAND(2, AS(seccomp_operation), 0, AS(address))};

static const struct format file_rights_format = {
    FLAGS("LANDLOCK_ACCESS_FS_???", N(LANDLOCK_ACCESS_FS_EXECUTE), N(LANDLOCK_ACCESS_FS_WRITE_FILE),
          N(LANDLOCK_ACCESS_FS_READ_FILE), N(LANDLOCK_ACCESS_FS_READ_DIR),
          N(LANDLOCK_ACCESS_FS_REMOVE_DIR), N(LANDLOCK_ACCESS_FS_REMOVE_FILE),
          N(LANDLOCK_ACCESS_FS_MAKE_CHAR), N(LANDLOCK_ACCESS_FS_MAKE_DIR),
          N(LANDLOCK_ACCESS_FS_MAKE_REG), N(LANDLOCK_ACCESS_FS_MAKE_SOCK),
          N(LANDLOCK_ACCESS_FS_MAKE_FIFO), N(LANDLOCK_ACCESS_FS_MAKE_BLOCK),
          N(LANDLOCK_ACCESS_FS_MAKE_SYM), NEW(LANDLOCK_ACCESS_FS_REFER, 0x2000),
          NEW(LANDLOCK_ACCESS_FS_TRUNCATE, 0x4000), NEW(LANDLOCK_ACCESS_FS_IOCTL_DEV, 0x8000))};
static const struct format path_rule_format = {
    STRUCTURE(12, 12, MEMBER(allowed_access, AT(0, 8), AS(file_rights)),
              MEMBER(parent_fd, AT(8, 4), AS(fd)))};
const struct format landlock_ruleset_format = {
    STRUCTURE(8, 8, MEMBER(handled_access_fs, AT(0, 8), AS(file_rights)))};
const struct format landlock_flags_format = {
    FLAGS("LANDLOCK_CREATE_RULESET_???", N(LANDLOCK_CREATE_RULESET_VERSION))};
const struct format landlock_rule_format = {CHOICE("LANDLOCK_RULE_???",
                                                   TAKES(LANDLOCK_RULE_PATH_BENEATH, IN(path_rule)),
                                                   NEW(LANDLOCK_RULE_NET_PORT, 2))};
const struct format landlock_terms_format = {OPERAND(1, AS(landlock_rule), 1, AS(address))};
