/* The requests of ioctl. */
#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/loop.h>
#include <linux/nsfs.h>
#include <linux/random.h>
#include <linux/sockios.h>

#include "tracer/abi/formats/formats.h"

static const struct format direction_format = {
    FLAGS(NULL, N(_IOC_NONE), N(_IOC_READ), N(_IOC_WRITE))};

static void show_unknown_request(struct decoder *decoder, struct datum datum)
{
    uint64_t request = number_in(datum);
    print_symbols(decoder->out, "_IOC(");
    show_number(decoder, AS(direction), _IOC_DIR(request));
    print_format(decoder->out, VALUE_SYMBOLS, ", %#x, %#x, %#x)", (unsigned)_IOC_TYPE(request),
                 (unsigned)_IOC_NR(request), (unsigned)_IOC_SIZE(request));
}

static const struct format unknown_request_format = {CUSTOM(show_unknown_request, 0)};
static const struct format source_fd_format = {LOW_BYTES(4, AS(signed))};
static const struct format clone_range_format = {STRUCTURE(
    32, 32, MEMBER(src_fd, AT(0, 8), AS(fd)), MEMBER(src_offset, AT(8, 8), AS(unsigned)),
    MEMBER(src_length, AT(16, 8), AS(unsigned)), MEMBER(dest_offset, AT(24, 8), AS(unsigned)))};
static const struct format flow_format = {
    CHOICE("TC???", N(TCOOFF), N(TCOON), N(TCIOFF), N(TCION))};
static const struct format queue_format = {CHOICE("TC???", N(TCIFLUSH), N(TCOFLUSH), N(TCIOFLUSH))};
static const struct format inode_flags_format = {
    BOXED(ANONYMOUS(FLAGS("FS_???_FL", N(FS_SECRM_FL), N(FS_UNRM_FL), N(FS_COMPR_FL), N(FS_SYNC_FL),
                          N(FS_IMMUTABLE_FL), N(FS_APPEND_FL), N(FS_NODUMP_FL), N(FS_NOATIME_FL),
                          N(FS_DIRTY_FL), N(FS_COMPRBLK_FL), N(FS_NOCOMP_FL), N(FS_ENCRYPT_FL),
                          N(FS_INDEX_FL), N(FS_IMAGIC_FL), N(FS_JOURNAL_DATA_FL), N(FS_NOTAIL_FL),
                          N(FS_DIRSYNC_FL), N(FS_TOPDIR_FL), N(FS_HUGE_FILE_FL), N(FS_EXTENT_FL),
                          N(FS_VERITY_FL), N(FS_EA_INODE_FL), N(FS_NOCOW_FL), N(FS_DAX_FL),
                          N(FS_INLINE_DATA_FL), N(FS_PROJINHERIT_FL), N(FS_CASEFOLD_FL))),
          4, 4)};
static const struct format fiemap_flags_format = {
    FLAGS("FIEMAP_FLAG_???", N(FIEMAP_FLAG_SYNC), N(FIEMAP_FLAG_XATTR), N(FIEMAP_FLAG_CACHE))};
static const struct format fiemap_request_format = {STRUCTURE(
    32, 32, MEMBER(fm_start, AT(0, 8), AS(unsigned)), MEMBER(fm_length, AT(8, 8), AS(unsigned)),
    MEMBER(fm_flags, AT(16, 4), AS(fiemap_flags)),
    MEMBER(fm_extent_count, AT(24, 4), AS(unsigned)))};
static const struct format fiemap_answer_format = {
    STRUCTURE(32, 32, MEMBER(fm_flags, AT(16, 4), AS(fiemap_flags)),
              MEMBER(fm_mapped_extents, AT(20, 4), AS(unsigned)))};

static const struct format extent_flags_format = {
    FLAGS("FIEMAP_EXTENT_???", N(FIEMAP_EXTENT_LAST), N(FIEMAP_EXTENT_UNKNOWN),
          N(FIEMAP_EXTENT_DELALLOC), N(FIEMAP_EXTENT_ENCODED), N(FIEMAP_EXTENT_DATA_ENCRYPTED),
          N(FIEMAP_EXTENT_NOT_ALIGNED), N(FIEMAP_EXTENT_DATA_INLINE), N(FIEMAP_EXTENT_DATA_TAIL),
          N(FIEMAP_EXTENT_UNWRITTEN), N(FIEMAP_EXTENT_MERGED), N(FIEMAP_EXTENT_SHARED))};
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
#define EITHER(other, name, operand) {name, #other " or " #name, OPERANDS(NULL, operand)}
// clang-format on

const struct format ioctl_request_format = {CHOICE_OR(
    AS(unknown_request), TAKES(TCGETS, OUT(termios)), EITHER(SNDCTL_TMR_START, TCSETS, IN(termios)),
    EITHER(SNDCTL_TMR_STOP, TCSETSW, IN(termios)),
    EITHER(SNDCTL_TMR_CONTINUE, TCSETSF, IN(termios)), TAKES(TCGETS2, OUT(termios2)),
    TAKES(TCSETS2, IN(termios2)), TAKES(TCSETSW2, IN(termios2)), TAKES(TCSETSF2, IN(termios2)),
    TAKES(TCSBRK, AS(signed)), TAKES(TCSBRKP, AS(signed)), TAKES(TCXONC, AS(flow)),
    TAKES(TCFLSH, AS(queue)), BARE(TIOCEXCL), BARE(TIOCNXCL), TAKES(TIOCSCTTY, AS(signed)),
    TAKES(TIOCGPGRP, OUT(boxed_int)), TAKES(TIOCSPGRP, IN(boxed_int)),
    TAKES(TIOCOUTQ, OUT(boxed_int)), TAKES(TIOCGWINSZ, OUT(winsize)),
    TAKES(TIOCSWINSZ, IN(winsize)), TAKES(TIOCMGET, OUT(modem_lines)),
    TAKES(TIOCMBIS, IN(modem_lines)), TAKES(TIOCMBIC, IN(modem_lines)),
    TAKES(TIOCMSET, IN(modem_lines)), BARE(TIOCCONS), BARE(TIOCNOTTY),
    TAKES(TIOCPKT, IN(boxed_int)), TAKES(TIOCSETD, IN(boxed_int)), TAKES(TIOCGETD, OUT(boxed_int)),
    BARE(TIOCSBRK), BARE(TIOCCBRK), TAKES(TIOCGSID, OUT(boxed_int)),
    TAKES(TIOCGPTN, OUT(boxed_int)), TAKES(TIOCSPTLCK, IN(boxed_int)),
    TAKES(TIOCGDEV, OUT(boxed_int)), N(TCGETA), N(TIOCGPTPEER), N(TIOCSTI), N(TIOCLINUX),
    N(TIOCGSERIAL), N(TIOCSSERIAL), N(TIOCSIG), TAKES(FIONREAD, OUT(boxed_int)),
    TAKES(FIONBIO, IN(boxed_int)), TAKES(FIOASYNC, IN(boxed_int)), BARE(FIONCLEX), BARE(FIOCLEX),
    N(FIOQSIZE), N(FIBMAP), N(FIGETBSZ), N(FITRIM), N(FIDEDUPERANGE), N(FS_IOC_FSGETXATTR),
    N(FS_IOC_FSSETXATTR), N(FS_IOC_GETVERSION), N(FS_IOC_GETFSLABEL), BARE(FIFREEZE), BARE(FITHAW),
    EITHER(BTRFS_IOC_CLONE, FICLONE, AS(source_fd)),
    EITHER(BTRFS_IOC_CLONE_RANGE, FICLONERANGE, IN(clone_range)),
    TAKES(FS_IOC_GETFLAGS, OUT(inode_flags)), TAKES(FS_IOC_SETFLAGS, IN(inode_flags)),
    TAKES(FS_IOC32_GETFLAGS, OUT(inode_flags)), TAKES(FS_IOC32_SETFLAGS, IN(inode_flags)),
    TAKES(FS_IOC_FIEMAP, AS(fiemap)), TAKES(BLKROGET, OUT(boxed_int)),
    TAKES(BLKROSET, IN(boxed_int)), BARE(BLKRRPART), TAKES(BLKGETSIZE, OUT(boxed_ulong)),
    BARE(BLKFLSBUF), TAKES(BLKRAGET, OUT(boxed_ulong)), TAKES(BLKSSZGET, OUT(boxed_int)),
    TAKES(BLKBSZGET, OUT(boxed_int)), TAKES(BLKGETSIZE64, OUT(boxed_u64)),
    {_IOR(0x12, 114, uint32_t), "BLKGETSIZE64", OPERANDS(NULL, OUT(boxed_u64))},
    TAKES(BLKIOMIN, OUT(boxed_uint)), TAKES(BLKIOOPT, OUT(boxed_uint)),
    TAKES(BLKALIGNOFF, OUT(boxed_int)), TAKES(BLKPBSZGET, OUT(boxed_uint)), N(BLKDISCARD),
    N(BLKZEROOUT), TAKES(LOOP_SET_FD, AS(source_fd)), BARE(LOOP_CLR_FD), BARE(LOOP_CTL_GET_FREE),
    N(LOOP_SET_STATUS64), N(LOOP_GET_STATUS64), N(LOOP_CONFIGURE),
    TAKES(RNDGETENTCNT, OUT(boxed_int)), BARE(NS_GET_USERNS), BARE(NS_GET_PARENT),
    BARE(NS_GET_NSTYPE), TAKES(SIOCGIFCONF, AS(interface_list)),
    TAKES(SIOCGIFNAME, AS(interface_request)), TAKES(SIOCGIFINDEX, AS(interface_request)),
    TAKES(SIOCGIFFLAGS, AS(interface_request)), TAKES(SIOCSIFFLAGS, AS(interface_request)),
    TAKES(SIOCGIFADDR, AS(interface_request)), TAKES(SIOCGIFDSTADDR, AS(interface_request)),
    TAKES(SIOCGIFBRDADDR, AS(interface_request)), TAKES(SIOCGIFNETMASK, AS(interface_request)),
    TAKES(SIOCGIFMTU, AS(interface_request)), TAKES(SIOCGIFMETRIC, AS(interface_request)),
    TAKES(SIOCGIFTXQLEN, AS(interface_request)), TAKES(SIOCGIFHWADDR, AS(interface_request)),
    N(SIOCSIFADDR), N(SIOCSIFMTU), N(SIOCETHTOOL), N(SIOCADDRT), N(SIOCDELRT), N(SIOCOUTQNSD))};
const struct format ioctl_argument_format = {OPERAND(1, AS(ioctl_request), 1, AS(hex))};
