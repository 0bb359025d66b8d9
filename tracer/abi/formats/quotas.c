/* Disk quotas, in the kernel's common form and in that of XFS. */
#include "tracer/abi/formats/formats.h"

enum { COMMAND_SHIFT = 8, TYPE_MASK = 0xff };

static const struct format quota_type_format = {
    CHOICE("???QUOTA", N(USRQUOTA, 0), N(GRPQUOTA, 1), N(PRJQUOTA, 2))};
static const struct format quota_file_format = {CHOICE(
    "QFMT_VFS_???", N(QFMT_VFS_OLD, 1), N(QFMT_VFS_V0, 2), N(QFMT_OCFS2, 3), N(QFMT_VFS_V1, 4))};
static const struct format boxed_quota_file_format = {BOXED(AS(quota_file), 4, 4)};
static const struct format quota_flags_format = {
    FLAGS("DQF_???", N(DQF_ROOT_SQUASH, 1), N(DQF_SYS_FILE, 0x10000))};
static const struct format valid_settings_format = {
    FLAGS("IIF_???", N(IIF_BGRACE, 1), N(IIF_IGRACE, 2), N(IIF_FLAGS, 4))};
static const struct format quota_settings_format = {
    STRUCTURE(24, 24, FIELD(dqi_bgrace, 0, 8, unsigned), FIELD(dqi_igrace, 8, 8, unsigned),
              FIELD(dqi_flags, 16, 4, quota_flags), FIELD(dqi_valid, 20, 4, valid_settings))};
static const struct format valid_limits_format = {
    FLAGS("QIF_???", N(QIF_BLIMITS, 1), N(QIF_SPACE, 2), N(QIF_ILIMITS, 4), N(QIF_INODES, 8),
          N(QIF_BTIME, 0x10), N(QIF_ITIME, 0x20))};

#define LIMITS                                                                                     \
    FIELD(dqb_bhardlimit, 0, 8, unsigned), FIELD(dqb_bsoftlimit, 8, 8, unsigned),                  \
        FIELD(dqb_curspace, 16, 8, unsigned), FIELD(dqb_ihardlimit, 24, 8, unsigned),              \
        FIELD(dqb_isoftlimit, 32, 8, unsigned), FIELD(dqb_curinodes, 40, 8, unsigned),             \
        FIELD(dqb_btime, 48, 8, unsigned, IN_FULL), FIELD(dqb_itime, 56, 8, unsigned, IN_FULL),    \
        FIELD(dqb_valid, 64, 4, valid_limits, IN_FULL)

static const struct format quota_format = {STRUCTURE(72, 68, LIMITS)};
static const struct format next_quota_format = {
    STRUCTURE(72, 72, LIMITS, FIELD(dqb_id, 68, 4, unsigned))};

static const struct format xfs_modes_format = {
    FLAGS("FS_QUOTA_???", N(FS_QUOTA_UDQ_ACCT, 1), N(FS_QUOTA_UDQ_ENFD, 2), N(FS_QUOTA_GDQ_ACCT, 4),
          N(FS_QUOTA_GDQ_ENFD, 8), N(FS_QUOTA_PDQ_ACCT, 0x10), N(FS_QUOTA_PDQ_ENFD, 0x20))};
static const struct format xfs_types_format = {
    FLAGS("FS_???_QUOTA", N(FS_USER_QUOTA, 1), N(FS_PROJ_QUOTA, 2), N(FS_GROUP_QUOTA, 4))};
static const struct format boxed_xfs_modes_format = {BOXED(AS(xfs_modes), 4, 4)};
static const struct format boxed_xfs_types_format = {BOXED(AS(xfs_types), 4, 4)};
static const struct format xfs_quota_format = {STRUCTURE(
    112, 112, FIELD(d_version, 0, 1, signed), FIELD(d_flags, 1, 1, xfs_types),
    FIELD(d_fieldmask, 2, 2, hex), FIELD(d_id, 4, 4, unsigned),
    FIELD(d_blk_hardlimit, 8, 8, unsigned), FIELD(d_blk_softlimit, 16, 8, unsigned),
    FIELD(d_ino_hardlimit, 24, 8, unsigned), FIELD(d_ino_softlimit, 32, 8, unsigned),
    FIELD(d_bcount, 40, 8, unsigned), FIELD(d_icount, 48, 8, unsigned),
    FIELD(d_itimer, 56, 4, signed, IN_FULL), FIELD(d_btimer, 60, 4, signed, IN_FULL),
    FIELD(d_iwarns, 64, 2, unsigned, IN_FULL), FIELD(d_bwarns, 66, 2, unsigned, IN_FULL),
    FIELD(d_rtb_hardlimit, 72, 8, unsigned, IN_FULL),
    FIELD(d_rtb_softlimit, 80, 8, unsigned, IN_FULL), FIELD(d_rtbcount, 88, 8, unsigned, IN_FULL),
    FIELD(d_rtbtimer, 96, 4, signed, IN_FULL), FIELD(d_rtbwarns, 100, 2, unsigned, IN_FULL))};

#define QUOTA_FILE                                                                                 \
    FIELD(qfs_ino, 0, 8, unsigned), FIELD(qfs_nblks, 8, 8, unsigned),                              \
        FIELD(qfs_nextents, 16, 4, unsigned)

static const struct format xfs_file_format = {STRUCTURE(24, 20, QUOTA_FILE)};
static const struct format padded_file_format = {STRUCTURE(24, 24, QUOTA_FILE)};

#define GRACE(wide, narrow)                                                                        \
    MEMBER(qs_btimelimit, AT2(wide, 4, narrow, 4), AS(signed), IN_FULL),                           \
        MEMBER(qs_itimelimit, AT2((wide) + 4, 4, (narrow) + 4, 4), AS(signed), IN_FULL),           \
        MEMBER(qs_rtbtimelimit, AT2((wide) + 8, 4, (narrow) + 8, 4), AS(signed), IN_FULL),         \
        MEMBER(qs_bwarnlimit, AT2((wide) + 12, 2, (narrow) + 12, 2), AS(unsigned), IN_FULL),       \
        MEMBER(qs_iwarnlimit, AT2((wide) + 14, 2, (narrow) + 14, 2), AS(unsigned), IN_FULL)

static const struct format xfs_state_format = {
    STRUCTURE(80, 68, FIELD(qs_version, 0, 1, signed), FIELD(qs_flags, 2, 2, xfs_modes, IN_FULL),
              MEMBER(qs_uquota, AT2(8, 24, 8, 20), AS(xfs_file), IN_FULL),
              MEMBER(qs_gquota, AT2(32, 24, 28, 20), AS(xfs_file), IN_FULL),
              MEMBER(qs_incoredqs, AT2(56, 4, 48, 4), AS(unsigned), IN_FULL), GRACE(60, 52))};
static const struct format xfs_versioned_state_format = {STRUCTURE(
    160, 160, FIELD(qs_version, 0, 1, signed), FIELD(qs_flags, 2, 2, xfs_modes, IN_FULL),
    FIELD(qs_incoredqs, 4, 4, unsigned, IN_FULL), FIELD(qs_uquota, 8, 24, padded_file, IN_FULL),
    FIELD(qs_gquota, 32, 24, padded_file, IN_FULL), FIELD(qs_pquota, 56, 24, padded_file, IN_FULL),
    GRACE(80, 80))};

// clang-format off
#define QUOTA(name, value, ...) {(uint64_t)(value) << COMMAND_SHIFT, #name, OPERANDS(NULL, __VA_ARGS__), false}
// clang-format on

static const struct format quota_operation_format = {CHOICE(
    "Q_???", QUOTA(Q_SYNC, 0x800001, NULL),
    QUOTA(Q_QUOTAON, 0x800002, AS(quota_file), AS(whole_string)), QUOTA(Q_QUOTAOFF, 0x800003, NULL),
    QUOTA(Q_GETFMT, 0x800004, NULL, OUT(boxed_quota_file)),
    QUOTA(Q_GETINFO, 0x800005, NULL, OUT(quota_settings)),
    QUOTA(Q_SETINFO, 0x800006, NULL, IN(quota_settings)),
    QUOTA(Q_GETQUOTA, 0x800007, AS(uid), OUT(quota)),
    QUOTA(Q_SETQUOTA, 0x800008, AS(uid), IN(quota)),
    QUOTA(Q_GETNEXTQUOTA, 0x800009, AS(uid), OUT(next_quota)),
    QUOTA(Q_XQUOTAON, 0x5801, NULL, IN(boxed_xfs_modes)),
    QUOTA(Q_XQUOTAOFF, 0x5802, NULL, IN(boxed_xfs_modes)),
    QUOTA(Q_XGETQUOTA, 0x5803, AS(uid), OUT(xfs_quota)),
    QUOTA(Q_XSETQLIM, 0x5804, AS(uid), IN(xfs_quota)),
    QUOTA(Q_XGETQSTAT, 0x5805, NULL, OUT(xfs_state)),
    QUOTA(Q_XQUOTARM, 0x5806, NULL, IN(boxed_xfs_types)), QUOTA(Q_XQUOTASYNC, 0x5807, NULL),
    QUOTA(Q_XGETQSTATV, 0x5808, NULL, OUT(xfs_versioned_state)),
    QUOTA(Q_XGETNEXTQUOTA, 0x5809, AS(uid), OUT(xfs_quota)))};

static void spell_quota_command(struct decoder *decoder, struct datum datum)
{
    uint64_t command = number_in(datum);
    const struct name *name = find_name(AS(quota_operation), command & ~(uint64_t)TYPE_MASK);
    print_symbols(decoder->out, "QCMD(");
    if (name) {
        print_constant(decoder->out, name->text);
    } else {
        print_hex(decoder->out, command >> COMMAND_SHIFT);
        print_format(decoder->out, VALUE_COMMENT, "Q_???");
    }
    print_symbols(decoder->out, ", ");
    show_number(decoder, AS(quota_type), command & TYPE_MASK);
    print_symbols(decoder->out, ")");
}

#define QUOTA_OPERAND(number, slot, otherwise)                                                     \
    OPERAND(number, AS(quota_operation), slot, otherwise), .mask = TYPE_MASK

const struct format quota_command_format = {SPELLED_BY(spell_quota_command, RADIX_UNSIGNED),
                                            .target = AS(quota_operation)};
const struct format quota_id_format = {QUOTA_OPERAND(1, 0, AS(uid))};
const struct format quota_data_format = {QUOTA_OPERAND(2, 0, AS(address))};
const struct format quota_fd_id_format = {QUOTA_OPERAND(1, 1, AS(uid))};
const struct format quota_fd_data_format = {QUOTA_OPERAND(2, 1, AS(address))};
