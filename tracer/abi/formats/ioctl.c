/* The requests of ioctl. */
#include "tracer/abi/formats/formats.h"

static const struct format direction_format = {
    FLAGS(NULL, N(_IOC_NONE, 0), N(_IOC_READ, 2), N(_IOC_WRITE, 1))};

static void spell_unknown_request(struct decoder *decoder, struct datum datum)
{
    unsigned request = (unsigned)number_in(datum);
    print_symbols(decoder->out, "_IOC(");
    show_number(decoder, AS(direction), request >> 30);
    print_format(decoder->out, VALUE_SYMBOLS, ", %#x, %#x, %#x)", request >> 8 & 0xff,
                 request & 0xff, request >> 16 & 0x3fff);
}

static const struct format unknown_request_format = {SPELLED_BY(spell_unknown_request, RADIX_HEX)};
static const struct format small_number_format = {LOW_BYTES(4, AS(signed))};
static const struct format boxed_short_format = {BOXED(AS(unsigned), 2, 2)};
static const struct format boxed_long_format = {BOXED(AS(signed), 8, 4)};
static const struct format typed_byte_format = {POINTER_TO(AS(text_data), ON_ENTRY)};
static const struct format counter_scope_format = {
    FLAGS("PERF_IOC_FLAG_???", N(PERF_IOC_FLAG_GROUP, 1))};
static const struct format clone_range_format = {STRUCTURE(
    32, 32, MEMBER(src_fd, AT(0, 8), AS(fd)), MEMBER(src_offset, AT(8, 8), AS(unsigned)),
    MEMBER(src_length, AT(16, 8), AS(unsigned)), MEMBER(dest_offset, AT(24, 8), AS(unsigned)))};
static const struct format byte_range_format = {BOXED(AS(u64), 16, 16)};
static const struct format flow_format = {
    CHOICE("TC???", N(TCOOFF, 0), N(TCOON, 1), N(TCIOFF, 2), N(TCION, 3))};
static const struct format queue_format = {
    CHOICE("TC???", N(TCIFLUSH, 0), N(TCOFLUSH, 1), N(TCIOFLUSH, 2))};
static const struct format inode_flags_format = {BOXED(
    ANONYMOUS(FLAGS("FS_???_FL", N(FS_SECRM_FL, 1), N(FS_UNRM_FL, 2), N(FS_COMPR_FL, 4),
                    N(FS_SYNC_FL, 8), N(FS_IMMUTABLE_FL, 0x10), N(FS_APPEND_FL, 0x20),
                    N(FS_NODUMP_FL, 0x40), N(FS_NOATIME_FL, 0x80), N(FS_DIRTY_FL, 0x100),
                    N(FS_COMPRBLK_FL, 0x200), N(FS_NOCOMP_FL, 0x400), N(FS_ENCRYPT_FL, 0x800),
                    N(FS_INDEX_FL, 0x1000), N(FS_IMAGIC_FL, 0x2000), N(FS_JOURNAL_DATA_FL, 0x4000),
                    N(FS_NOTAIL_FL, 0x8000), N(FS_DIRSYNC_FL, 0x10000), N(FS_TOPDIR_FL, 0x20000),
                    N(FS_HUGE_FILE_FL, 0x40000), N(FS_EXTENT_FL, 0x80000),
                    N(FS_VERITY_FL, 0x100000), N(FS_EA_INODE_FL, 0x200000),
                    N(FS_EOFBLOCKS_FL, 0x400000), N(FS_NOCOW_FL, 0x800000), N(FS_DAX_FL, 0x2000000),
                    N(FS_INLINE_DATA_FL, 0x10000000), N(FS_PROJINHERIT_FL, 0x20000000),
                    N(FS_CASEFOLD_FL, 0x40000000), N(FS_RESERVED_FL, 0x80000000))),
    4, 4)};
static const struct format fiemap_flags_format = {FLAGS(
    "FIEMAP_FLAG_???", N(FIEMAP_FLAG_SYNC, 1), N(FIEMAP_FLAG_XATTR, 2), N(FIEMAP_FLAG_CACHE, 4))};
static const struct format fiemap_request_format = {STRUCTURE(
    32, 32, MEMBER(fm_start, AT(0, 8), AS(unsigned)), MEMBER(fm_length, AT(8, 8), AS(unsigned)),
    MEMBER(fm_flags, AT(16, 4), AS(fiemap_flags)),
    MEMBER(fm_extent_count, AT(24, 4), AS(unsigned)))};
static const struct format fiemap_answer_format = {
    STRUCTURE(32, 32, MEMBER(fm_flags, AT(16, 4), AS(fiemap_flags)),
              MEMBER(fm_mapped_extents, AT(20, 4), AS(unsigned)))};

static const struct format extent_flags_format = {
    FLAGS("FIEMAP_EXTENT_???", N(FIEMAP_EXTENT_LAST, 1), N(FIEMAP_EXTENT_UNKNOWN, 2),
          N(FIEMAP_EXTENT_DELALLOC, 4), N(FIEMAP_EXTENT_ENCODED, 8),
          N(FIEMAP_EXTENT_DATA_ENCRYPTED, 0x80), N(FIEMAP_EXTENT_NOT_ALIGNED, 0x100),
          N(FIEMAP_EXTENT_DATA_INLINE, 0x200), N(FIEMAP_EXTENT_DATA_TAIL, 0x400),
          N(FIEMAP_EXTENT_UNWRITTEN, 0x800), N(FIEMAP_EXTENT_MERGED, 0x1000),
          N(FIEMAP_EXTENT_SHARED, 0x2000))};
static const struct format extent_format = {STRUCTURE(
    56, 56, MEMBER(fe_logical, AT(0, 8), AS(unsigned)), MEMBER(fe_physical, AT(8, 8), AS(unsigned)),
    MEMBER(fe_length, AT(16, 8), AS(unsigned)), MEMBER(fe_flags, AT(40, 4), AS(extent_flags)))};

static void show_fiemap(struct decoder *decoder, struct datum datum)
{
    show_target(decoder, AS(fiemap_request), number_in(datum));
    const uint8_t *answer = await_exit(decoder) ? peek_all(decoder, number_in(datum), 32) : NULL;
    if (answer) {
        print_changed(decoder->out);
        print_begin(decoder->out, COMPOUND_STRUCTURE);
        show_members(decoder, AS(fiemap_answer), datum_at(answer, 0, 32));
        print_field_as(decoder->out, decoder->style->unabridged ? FIELD_NAMED : FIELD_MORE,
                       "fm_extents");
        if (decoder->style->unabridged)
            show_vector(decoder, AS(extent), number_in(datum) + 32,
                        smaller(load(answer + 20, 4), load(answer + 24, 4)));
        print_end(decoder->out);
    }
}

static const struct format fiemap_format = {CUSTOM(show_fiemap, ON_ENTRY | ON_EXIT)};

// clang-format off
/* For a number that two drivers use: which is meant depends on the descriptor. */
#define EITHER(other, name, value, operand) {value, #other " or " #name, OPERANDS(NULL, operand), false}
// clang-format on

const struct format ioctl_request_format = {CHOICE_OR(
    AS(unknown_request), TAKES(TCGETS, 0x5401, OUT(termios)),
    EITHER(SNDCTL_TMR_START, TCSETS, 0x5402, IN(termios)),
    EITHER(SNDCTL_TMR_STOP, TCSETSW, 0x5403, IN(termios)),
    EITHER(SNDCTL_TMR_CONTINUE, TCSETSF, 0x5404, IN(termios)),
    TAKES(TCGETS2, 0x802c542a, OUT(termios2)), TAKES(TCSETS2, 0x402c542b, IN(termios2)),
    TAKES(TCSETSW2, 0x402c542c, IN(termios2)), TAKES(TCSETSF2, 0x402c542d, IN(termios2)),
    TAKES(TCSBRK, 0x5409, AS(small_number)), TAKES(TCSBRKP, 0x5425, AS(small_number)),
    TAKES(TCXONC, 0x540a, AS(flow)), TAKES(TCFLSH, 0x540b, AS(queue)), BARE(TIOCEXCL, 0x540c),
    BARE(TIOCNXCL, 0x540d), TAKES(TIOCSCTTY, 0x540e, AS(small_number)),
    TAKES(TIOCGPGRP, 0x540f, OUT(boxed_group)), TAKES(TIOCSPGRP, 0x5410, IN(boxed_group)),
    TAKES(TIOCOUTQ, 0x5411, OUT(boxed_int)), TAKES(TIOCGWINSZ, 0x5413, OUT(winsize)),
    TAKES(TIOCSWINSZ, 0x5414, IN(winsize)), TAKES(TIOCMGET, 0x5415, OUT(modem_lines)),
    TAKES(TIOCMBIS, 0x5416, IN(modem_lines)), TAKES(TIOCMBIC, 0x5417, IN(modem_lines)),
    TAKES(TIOCMSET, 0x5418, IN(modem_lines)), BARE(TIOCCONS, 0x541d), BARE(TIOCNOTTY, 0x5422),
    TAKES(TIOCPKT, 0x5420, IN(boxed_int)), TAKES(TIOCSETD, 0x5423, IN(boxed_int)),
    TAKES(TIOCGETD, 0x5424, OUT(boxed_int)), BARE(TIOCSBRK, 0x5427), BARE(TIOCCBRK, 0x5428),
    TAKES(TIOCGSID, 0x5429, OUT(boxed_int)), TAKES(TIOCGPTN, 0x80045430, OUT(boxed_int)),
    TAKES(TIOCSPTLCK, 0x40045431, IN(boxed_int)), TAKES(TIOCGDEV, 0x80045432, OUT(boxed_int)),
    TAKES(TCGETA, 0x5405, OUT(termio)), TAKES(TCSETA, 0x5406, IN(termio)),
    TAKES(TCSETAW, 0x5407, IN(termio)), TAKES(TCSETAF, 0x5408, IN(termio)),
    TAKES(TIOCGLCKTRMIOS, 0x5456, OUT(termios)), TAKES(TIOCSLCKTRMIOS, 0x5457, IN(termios)),
    TAKES(TIOCGSOFTCAR, 0x5419, OUT(boxed_int)), TAKES(TIOCSSOFTCAR, 0x541a, IN(boxed_int)),
    TAKES(TIOCGEXCL, 0x80045440, OUT(boxed_int)), BARE(TIOCVHANGUP, 0x5437),
    N(TIOCGPKT, 0x80045438), N(TIOCGPTLCK, 0x80045439), N(TIOCSERCONFIG, 0x5453),
    N(TIOCGPTPEER, 0x5441), TAKES(TIOCSTI, 0x5412, AS(typed_byte)), N(TIOCLINUX, 0x541c),
    N(TIOCGSERIAL, 0x541e), N(TIOCSSERIAL, 0x541f), N(TIOCSIG, 0x40045436),
    TAKES(FIONREAD, 0x541b, OUT(boxed_int)), TAKES(FIONBIO, 0x5421, IN(boxed_int)),
    TAKES(FIOASYNC, 0x5452, IN(boxed_int)), BARE(FIONCLEX, 0x5450), BARE(FIOCLEX, 0x5451),
    N(FIOQSIZE, 0x5460), N(FIBMAP, 1), N(FIGETBSZ, 2), TAKES(FITRIM, 0xc0185879, IN(trim_range)),
    EITHER(BTRFS_IOC_FILE_EXTENT_SAME, FIDEDUPERANGE, 0xc0189436, AS(deduplication)),
    TAKES(FS_IOC_FSGETXATTR, 0x801c581f, OUT(extended_inode)),
    TAKES(FS_IOC_FSSETXATTR, 0x401c5820, IN(extended_inode)), N(FS_IOC_GETVERSION, 0x80087601),
    TAKES(FS_IOC_GETFSLABEL, 0x81009431, OUT(label)),
    TAKES(FS_IOC_SETFSLABEL, 0x41009432, IN(label)), BARE(FIFREEZE, 0xc0045877),
    BARE(FITHAW, 0xc0045878), EITHER(BTRFS_IOC_CLONE, FICLONE, REQUEST_FICLONE, AS(small_number)),
    EITHER(BTRFS_IOC_CLONE_RANGE, FICLONERANGE, REQUEST_FICLONERANGE, IN(clone_range)),
    TAKES(FS_IOC_GETFLAGS, 0x80086601, OUT(inode_flags)),
    TAKES(FS_IOC_SETFLAGS, 0x40086602, IN(inode_flags)),
    TAKES(FS_IOC32_GETFLAGS, 0x80046601, OUT(inode_flags)),
    TAKES(FS_IOC32_SETFLAGS, 0x40046602, IN(inode_flags)),
    TAKES(FS_IOC_FIEMAP, 0xc020660b, AS(fiemap)), TAKES(BLKROGET, 0x125e, OUT(boxed_int)),
    TAKES(BLKROSET, 0x125d, IN(boxed_int)), BARE(BLKRRPART, 0x125f),
    TAKES(BLKGETSIZE, 0x1260, OUT(boxed_ulong)), BARE(BLKFLSBUF, 0x1261),
    TAKES(BLKRASET, 0x1262, AS(unsigned)), TAKES(BLKRAGET, 0x1263, OUT(boxed_long)),
    TAKES(BLKFRASET, 0x1264, AS(unsigned)), TAKES(BLKFRAGET, 0x1265, OUT(boxed_long)),
    TAKES(BLKSECTGET, 0x1267, OUT(boxed_short)), TAKES(BLKROTATIONAL, 0x127e, OUT(boxed_short)),
    TAKES(BLKDISCARDZEROES, 0x127c, OUT(boxed_uint)), TAKES(BLKSECDISCARD, 0x127d, IN(byte_range)),
    TAKES(BLKBSZSET, 0x40081271, IN(boxed_int)), TAKES(BLKGETDISKSEQ, 0x80081280, OUT(boxed_u64)),
    TAKES(BLKPG, 0x1269, IN(partition_change)), TAKES(BLKSSZGET, 0x1268, OUT(boxed_int)),
    TAKES(BLKBSZGET, 0x80081270, OUT(boxed_int)), TAKES(BLKGETSIZE64, 0x80081272, OUT(boxed_u64)),
    TAKES(BLKGETSIZE64, 0x80041272, OUT(boxed_u64)), TAKES(BLKIOMIN, 0x1278, OUT(boxed_uint)),
    TAKES(BLKIOOPT, 0x1279, OUT(boxed_uint)), TAKES(BLKALIGNOFF, 0x127a, OUT(boxed_int)),
    TAKES(BLKPBSZGET, 0x127b, OUT(boxed_uint)), TAKES(BLKDISCARD, 0x1277, IN(byte_range)),
    TAKES(BLKZEROOUT, 0x127f, IN(byte_range)), TAKES(LOOP_SET_FD, 0x4c00, AS(small_number)),
    BARE(LOOP_CLR_FD, 0x4c01), BARE(LOOP_CTL_GET_FREE, 0x4c82),
    TAKES(LOOP_SET_STATUS, 0x4c02, AS(address)), TAKES(LOOP_GET_STATUS, 0x4c03, AS(address)),
    TAKES(LOOP_SET_STATUS64, 0x4c04, IN(loop_status)),
    TAKES(LOOP_GET_STATUS64, 0x4c05, OUT(loop_status)),
    TAKES(LOOP_CHANGE_FD, 0x4c06, AS(small_number)), BARE(LOOP_SET_CAPACITY, 0x4c07),
    TAKES(LOOP_SET_DIRECT_IO, 0x4c08, AS(unsigned)),
    TAKES(LOOP_SET_BLOCK_SIZE, 0x4c09, AS(unsigned)), TAKES(LOOP_CONFIGURE, 0x4c0a, IN(loop_setup)),
    TAKES(LOOP_CTL_ADD, 0x4c80, AS(small_number)), TAKES(LOOP_CTL_REMOVE, 0x4c81, AS(small_number)),
    TAKES(RNDGETENTCNT, 0x80045200, OUT(boxed_int)),
    TAKES(RNDADDTOENTCNT, 0x40045201, IN(boxed_int)), BARE(RNDCLEARPOOL, 0x5206),
    BARE(RNDRESEEDCRNG, 0x5207), TAKES(PERF_EVENT_IOC_ENABLE, 0x2400, INT_AS(counter_scope)),
    TAKES(PERF_EVENT_IOC_DISABLE, 0x2401, INT_AS(counter_scope)),
    TAKES(PERF_EVENT_IOC_REFRESH, 0x2402, AS(small_number)),
    TAKES(PERF_EVENT_IOC_RESET, 0x2403, INT_AS(counter_scope)),
    TAKES(PERF_EVENT_IOC_PERIOD, 0x40082404, IN(boxed_u64)),
    TAKES(PERF_EVENT_IOC_SET_OUTPUT, 0x2405, AS(fd)),
    TAKES(PERF_EVENT_IOC_SET_FILTER, 0x40082406, AS(string)),
    TAKES(PERF_EVENT_IOC_ID, 0x80082407, OUT(boxed_u64)),
    TAKES(PERF_EVENT_IOC_SET_BPF, 0x40042408, AS(fd)),
    TAKES(PERF_EVENT_IOC_PAUSE_OUTPUT, 0x40042409, AS(unsigned)),
    TAKES(INOTIFY_IOC_SETNEXTWD, 0x40044900, AS(small_number)),
    TAKES(NS_GET_OWNER_UID, 0xb704, OUT(boxed_uid)), BARE(NS_GET_USERNS, 0xb701),
    BARE(NS_GET_PARENT, 0xb702), BARE(NS_GET_NSTYPE, 0xb703),
    TAKES(SIOCGIFCONF, 0x8912, AS(interface_list)),
    TAKES(SIOCGIFNAME, 0x8910, AS(interface_request)),
    TAKES(SIOCGIFINDEX, 0x8933, AS(interface_request)),
    TAKES(SIOCGIFFLAGS, 0x8913, AS(interface_request)),
    TAKES(SIOCSIFFLAGS, 0x8914, AS(interface_request)),
    TAKES(SIOCGIFADDR, 0x8915, AS(interface_request)),
    TAKES(SIOCGIFDSTADDR, 0x8917, AS(interface_request)),
    TAKES(SIOCGIFBRDADDR, 0x8919, AS(interface_request)),
    TAKES(SIOCGIFNETMASK, 0x891b, AS(interface_request)),
    TAKES(SIOCGIFMTU, 0x8921, AS(interface_request)),
    TAKES(SIOCGIFMETRIC, 0x891d, AS(interface_request)),
    TAKES(SIOCGIFTXQLEN, 0x8942, AS(interface_request)),
    TAKES(SIOCGIFHWADDR, 0x8927, AS(interface_request)),
    TAKES(SIOCSIFADDR, 0x8916, AS(interface_request)),
    TAKES(SIOCSIFDSTADDR, 0x8918, AS(interface_request)),
    TAKES(SIOCSIFBRDADDR, 0x891a, AS(interface_request)),
    TAKES(SIOCSIFNETMASK, 0x891c, AS(interface_request)),
    TAKES(SIOCSIFMETRIC, 0x891e, AS(interface_request)),
    TAKES(SIOCSIFMTU, 0x8922, AS(interface_request)),
    TAKES(SIOCSIFNAME, 0x8923, AS(interface_request)),
    TAKES(SIOCSIFHWADDR, 0x8924, AS(interface_request)),
    TAKES(SIOCSIFTXQLEN, 0x8943, AS(interface_request)), TAKES(FIOSETOWN, 0x8901, IN(boxed_int)),
    TAKES(SIOCSPGRP, 0x8902, IN(boxed_int)), TAKES(FIOGETOWN, 0x8903, OUT(boxed_int)),
    TAKES(SIOCGPGRP, 0x8904, OUT(boxed_int)), TAKES(SIOCATMARK, 0x8905, OUT(boxed_int)),
    TAKES(SIOCETHTOOL, 0x8946, AS(address)), TAKES(SIOCADDRT, 0x890b, AS(address)),
    TAKES(SIOCDELRT, 0x890c, AS(address)), TAKES(SIOCOUTQNSD, 0x894b, OUT(boxed_int)))};
const struct format ioctl_argument_format = {OPERAND(1, AS(ioctl_request), 1, AS(hex))};
