/* What the kernel says about files, folders and file systems. */
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "stctrace/system.h"
#include "tracer/abi/formats/formats.h"

const struct format file_type_format = {
    CHOICE(NULL, N(S_IFREG, 0x8000), N(S_IFDIR, 0x4000), N(S_IFCHR, 0x2000), N(S_IFBLK, 0x6000),
           N(S_IFIFO, 0x1000), N(S_IFLNK, 0xa000), N(S_IFSOCK, 0xc000)),
    .target = ANONYMOUS(FLAGS(NULL, N(S_ISUID, 0x800), N(S_ISGID, 0x400), N(S_ISVTX, 0x200)))};

static void spell_file_mode(struct decoder *decoder, struct datum datum)
{
    uint64_t mode = number_in(datum);
    const struct name *type = find_name(AS(file_type), mode & S_IFMT);

    if (type) {
        print_constant(decoder->out, type->text);
        print_symbols(decoder->out, "|");
    }
    if (mode & (S_ISUID | S_ISGID | S_ISVTX)) {
        show_number(decoder, AS(file_type)->target, mode & (S_ISUID | S_ISGID | S_ISVTX));
        print_symbols(decoder->out, "|");
    }
    show_number(decoder, AS(octal), mode & ~(uint64_t)(S_IFMT | S_ISUID | S_ISGID | S_ISVTX));
}

static void spell_device(struct decoder *decoder, struct datum datum)
{
    print_symbols(decoder->out, "makedev(");
    print_hex(decoder->out, major(number_in(datum)));
    print_symbols(decoder->out, ", ");
    print_hex(decoder->out, minor(number_in(datum)));
    print_symbols(decoder->out, ")");
}

static void show_file_mode(struct decoder *decoder, struct datum datum)
{
    static const struct format spelled = {SPELLED_BY(spell_file_mode, RADIX_OCTAL)};
    uint64_t type = number_in(datum) & S_IFMT;
    show_datum(decoder, type && !find_name(AS(file_type), type) ? AS(octal) : &spelled, datum);
}

const struct format file_mode_format = {CUSTOM(show_file_mode, 0)};
const struct format new_file_mode_format = {LOW_BYTES(2, AS(file_mode))};
const struct format device_format = {SPELLED_BY(spell_device, RADIX_HEX)};

static bool is_device_mode(uint64_t mode)
{
    return S_ISCHR(mode) || S_ISBLK(mode);
}

static bool mknod_makes_device(const struct decoder *decoder)
{
    return is_device_mode(argument(decoder, decoder->event->call == CALL_mknod ? 1 : 2));
}

const struct format mknod_device_format = {OPTIONAL(AS(device), mknod_makes_device)};

static bool is_device(const struct decoder *decoder, const uint8_t *stat)
{
    enum call_id call = decoder->event->call;
    if (call == CALL_oldstat || call == CALL_oldlstat || call == CALL_oldfstat)
        return is_device_mode(load(stat + 4, 2));
    bool is_large = call == CALL_stat64 || call == CALL_lstat64 || call == CALL_fstat64 ||
                    call == CALL_fstatat64;
    return is_device_mode(load(stat + (is_large ? 16 : decoder->narrow ? 8 : 24), 2));
}

static bool has_size(const struct decoder *decoder, const uint8_t *stat)
{
    return !is_device(decoder, stat);
}

/* Seconds, dated with the nanoseconds in the word after them. */
static void show_file_time(struct decoder *decoder, struct datum datum)
{
    print_signed(decoder->out, signed_in(datum));
    show_date_comment(decoder, signed_in(datum), load(datum.bytes + datum.size, datum.size), 9);
}

static const struct format file_time_format = {CUSTOM(show_file_time, 0)};

#define FILE_TIME(name, offset, size, narrow_offset)                                               \
    MEMBER(name, AT2(offset, size, narrow_offset, 4), AS(file_time), IN_FULL),                     \
        MEMBER(name##_nsec, AT2((offset) + (size), size, (narrow_offset) + 4, 4), AS(unsigned),    \
               IN_FULL)

#undef st_atime
#undef st_mtime
#undef st_ctime

const struct format stat_format = {
    STRUCTURE(144, 64, MEMBER(st_dev, WORD(0), AS(device), IN_FULL),
              MEMBER(st_ino, WORD(1), AS(unsigned), IN_FULL),
              MEMBER(st_mode, AT2(24, 4, 8, 2), AS(file_mode)),
              MEMBER(st_nlink, AT2(16, 8, 10, 2), AS(unsigned), IN_FULL),
              MEMBER(st_uid, AT2(28, 4, 12, 2), AS(unsigned), IN_FULL),
              MEMBER(st_gid, AT2(32, 4, 14, 2), AS(unsigned), IN_FULL),
              MEMBER(st_blksize, AT2(56, 8, 24, 4), AS(unsigned), IN_FULL),
              MEMBER(st_blocks, AT2(64, 8, 28, 4), AS(unsigned), IN_FULL),
              MEMBER(st_rdev, AT2(40, 8, 16, 4), AS(device), .present = is_device),
              MEMBER(st_size, AT2(48, 8, 20, 4), AS(unsigned), .present = has_size),
              FILE_TIME(st_atime, 72, 8, 32), FILE_TIME(st_mtime, 88, 8, 40),
              FILE_TIME(st_ctime, 104, 8, 48))};

const struct format stat64_format = {STRUCTURE(
    96, 96, MEMBER(st_dev, AT(0, 8), AS(device), IN_FULL),
    MEMBER(st_ino, AT(88, 8), AS(unsigned), IN_FULL), MEMBER(st_mode, AT(16, 4), AS(file_mode)),
    MEMBER(st_nlink, AT(20, 4), AS(unsigned), IN_FULL),
    MEMBER(st_uid, AT(24, 4), AS(unsigned), IN_FULL),
    MEMBER(st_gid, AT(28, 4), AS(unsigned), IN_FULL),
    MEMBER(st_blksize, AT(52, 4), AS(unsigned), IN_FULL),
    MEMBER(st_blocks, AT(56, 8), AS(unsigned), IN_FULL),
    MEMBER(st_rdev, AT(32, 8), AS(device), .present = is_device),
    MEMBER(st_size, AT(44, 8), AS(unsigned), .present = has_size), FILE_TIME(st_atime, 64, 4, 64),
    FILE_TIME(st_mtime, 72, 4, 72), FILE_TIME(st_ctime, 80, 4, 80))};

const struct format old_stat_format = {STRUCTURE(
    32, 32, MEMBER(st_dev, AT(0, 2), AS(device), IN_FULL),
    MEMBER(st_ino, AT(2, 2), AS(unsigned), IN_FULL), MEMBER(st_mode, AT(4, 2), AS(file_mode)),
    MEMBER(st_nlink, AT(6, 2), AS(unsigned), IN_FULL),
    MEMBER(st_uid, AT(8, 2), AS(unsigned), IN_FULL),
    MEMBER(st_gid, AT(10, 2), AS(unsigned), IN_FULL),
    MEMBER(st_rdev, AT(12, 2), AS(device), .present = is_device),
    MEMBER(st_size, AT(16, 4), AS(unsigned), .present = has_size),
    MEMBER(st_atime, AT(20, 4), AS(date), IN_FULL), MEMBER(st_mtime, AT(24, 4), AS(date), IN_FULL),
    MEMBER(st_ctime, AT(28, 4), AS(date), IN_FULL))};

const struct format statx_mask_format = {FLAGS(
    "STATX_???", N(STATX_ALL, 0xfff), N(STATX_BASIC_STATS, 0x7ff), N(STATX_TYPE, 1),
    N(STATX_MODE, 2), N(STATX_NLINK, 4), N(STATX_UID, 8), N(STATX_GID, 0x10), N(STATX_ATIME, 0x20),
    N(STATX_MTIME, 0x40), N(STATX_CTIME, 0x80), N(STATX_INO, 0x100), N(STATX_SIZE, 0x200),
    N(STATX_BLOCKS, 0x400), N(STATX_BTIME, 0x800), N(STATX_MNT_ID, 0x1000),
    N(STATX_DIOALIGN, 0x2000), RECENT(STATX_MNT_ID_UNIQUE, 0x4000), RECENT(STATX_SUBVOL, 0x8000),
    RECENT(STATX_WRITE_ATOMIC, 0x10000), RECENT(STATX_DIO_READ_ALIGN, 0x20000))};
static const struct format statx_attributes_format = {
    FLAGS("STATX_ATTR_???", N(STATX_ATTR_COMPRESSED, 4), N(STATX_ATTR_IMMUTABLE, 0x10),
          N(STATX_ATTR_APPEND, 0x20), N(STATX_ATTR_NODUMP, 0x40), N(STATX_ATTR_ENCRYPTED, 0x800),
          N(STATX_ATTR_AUTOMOUNT, 0x1000), N(STATX_ATTR_MOUNT_ROOT, 0x2000),
          N(STATX_ATTR_VERITY, 0x100000), N(STATX_ATTR_DAX, 0x200000))};

static void show_statx_time(struct decoder *decoder, struct datum datum)
{
    int64_t seconds = (int64_t)load(datum.bytes, 8);
    uint64_t nanoseconds = load(datum.bytes + 8, 4);
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "tv_sec", AS(signed), (uint64_t)seconds);
    show_field(decoder, "tv_nsec", AS(unsigned), nanoseconds);
    print_end(decoder->out);
    show_date_comment(decoder, seconds, nanoseconds, 9);
}

static const struct format statx_time_format = {CUSTOM(show_statx_time, 0)};

const struct format statx_format = {
    STRUCTURE(256, 256, MEMBER(stx_mask, AT(0, 4), AS(statx_mask)),
              MEMBER(stx_blksize, AT(4, 4), AS(unsigned), IN_FULL),
              MEMBER(stx_attributes, AT(8, 8), AS(statx_attributes)),
              MEMBER(stx_nlink, AT(16, 4), AS(unsigned), IN_FULL, .needs = STATX_NLINK),
              MEMBER(stx_uid, AT(20, 4), AS(uid), IN_FULL, .needs = STATX_UID),
              MEMBER(stx_gid, AT(24, 4), AS(uid), IN_FULL, .needs = STATX_GID),
              MEMBER(stx_mode, AT(28, 2), AS(file_mode), .needs = STATX_TYPE | STATX_MODE),
              MEMBER(stx_ino, AT(32, 8), AS(unsigned), IN_FULL, .needs = STATX_INO),
              MEMBER(stx_size, AT(40, 8), AS(unsigned), .needs = STATX_SIZE),
              MEMBER(stx_blocks, AT(48, 8), AS(unsigned), IN_FULL, .needs = STATX_BLOCKS),
              MEMBER(stx_attributes_mask, AT(56, 8), AS(statx_attributes), IN_FULL),
              MEMBER(stx_atime, AT(64, 16), AS(statx_time), IN_FULL, .needs = STATX_ATIME),
              MEMBER(stx_btime, AT(80, 16), AS(statx_time), IN_FULL, .needs = STATX_BTIME),
              MEMBER(stx_ctime, AT(96, 16), AS(statx_time), IN_FULL, .needs = STATX_CTIME),
              MEMBER(stx_mtime, AT(112, 16), AS(statx_time), IN_FULL, .needs = STATX_MTIME),
              MEMBER(stx_rdev_major, AT(128, 4), AS(unsigned), IN_FULL),
              MEMBER(stx_rdev_minor, AT(132, 4), AS(unsigned), IN_FULL),
              MEMBER(stx_dev_major, AT(136, 4), AS(unsigned), IN_FULL),
              MEMBER(stx_dev_minor, AT(140, 4), AS(unsigned), IN_FULL),
              MEMBER(stx_mnt_id, AT(144, 8), AS(hex), IN_FULL, .needs = STATX_MNT_ID | 0x4000),
              MEMBER(stx_dio_mem_align, AT(152, 4), AS(unsigned), IN_FULL, .needs = 0x2000),
              MEMBER(stx_dio_offset_align, AT(156, 4), AS(unsigned), IN_FULL, .needs = 0x2000))};

static const struct format filesystem_format = {CHOICE(
    NULL, N(ADFS_SUPER_MAGIC, 0xadf5), N(AFFS_SUPER_MAGIC, 0xadff), N(AFS_SUPER_MAGIC, 0x5346414f),
    N(AUTOFS_SUPER_MAGIC, 391), N(CEPH_SUPER_MAGIC, 0xc36400), N(CODA_SUPER_MAGIC, 0x73757245),
    N(CRAMFS_MAGIC, 0x28cd3d45), N(CRAMFS_MAGIC_WEND, 0x453dcd28), N(DEBUGFS_MAGIC, 0x64626720),
    N(SECURITYFS_MAGIC, 0x73636673), N(SELINUX_MAGIC, 0xf97cff8c), N(SMACK_MAGIC, 0x43415d53),
    N(RAMFS_MAGIC, 0x858458f6), N(TMPFS_MAGIC, 0x1021994), N(HUGETLBFS_MAGIC, 0x958458f6),
    N(SQUASHFS_MAGIC, 0x73717368), N(ECRYPTFS_SUPER_MAGIC, 0xf15f), N(EFS_SUPER_MAGIC, 0x414a53),
    N(EROFS_SUPER_MAGIC_V1, 0xe0f5e1e2), N(EXT2_SUPER_MAGIC, 0xef53),
    N(XENFS_SUPER_MAGIC, 0xabba1974), N(BTRFS_SUPER_MAGIC, 0x9123683e),
    N(NILFS_SUPER_MAGIC, 0x3434), N(F2FS_SUPER_MAGIC, 0xf2f52010), N(HPFS_SUPER_MAGIC, 0xf995e849),
    N(ISOFS_SUPER_MAGIC, 0x9660), N(JFFS2_SUPER_MAGIC, 0x72b6), N(XFS_SUPER_MAGIC, 0x58465342),
    N(PSTOREFS_MAGIC, 0x6165676c), N(EFIVARFS_MAGIC, 0xde5e81e4), N(HOSTFS_SUPER_MAGIC, 0xc0ffee),
    N(OVERLAYFS_SUPER_MAGIC, 0x794c7630), N(FUSE_SUPER_MAGIC, 0x65735546),
    N(MINIX_SUPER_MAGIC, 0x137f), N(MINIX_SUPER_MAGIC2, 0x138f), N(MINIX2_SUPER_MAGIC, 0x2468),
    N(MINIX2_SUPER_MAGIC2, 0x2478), N(MINIX3_SUPER_MAGIC, 0x4d5a), N(MSDOS_SUPER_MAGIC, 0x4d44),
    N(EXFAT_SUPER_MAGIC, 0x2011bab0), N(NCP_SUPER_MAGIC, 0x564c), N(NFS_SUPER_MAGIC, 0x6969),
    N(OCFS2_SUPER_MAGIC, 0x7461636f), N(OPENPROM_SUPER_MAGIC, 0x9fa1), N(QNX4_SUPER_MAGIC, 47),
    N(QNX6_SUPER_MAGIC, 0x68191122), N(AFS_FS_MAGIC, 0x6b414653),
    N(REISERFS_SUPER_MAGIC, 0x52654973), N(SMB_SUPER_MAGIC, 0x517b),
    N(CIFS_SUPER_MAGIC, 0xff534d42), N(SMB2_SUPER_MAGIC, 0xfe534d42),
    N(CGROUP_SUPER_MAGIC, 0x27e0eb), N(CGROUP2_SUPER_MAGIC, 0x63677270),
    N(RDTGROUP_SUPER_MAGIC, 0x7655821), N(TRACEFS_MAGIC, 0x74726163), N(V9FS_MAGIC, 0x1021997),
    N(BDEVFS_MAGIC, 0x62646576), N(DAXFS_MAGIC, 0x64646178), N(BINFMTFS_MAGIC, 0x42494e4d),
    N(DEVPTS_SUPER_MAGIC, 0x1cd1), N(BINDERFS_SUPER_MAGIC, 0x6c6f6f70),
    N(FUTEXFS_SUPER_MAGIC, 0xbad1dea), N(PIPEFS_MAGIC, 0x50495045), N(PROC_SUPER_MAGIC, 0x9fa0),
    N(SOCKFS_MAGIC, 0x534f434b), N(SYSFS_MAGIC, 0x62656572), N(USBDEVICE_SUPER_MAGIC, 0x9fa2),
    N(MTD_INODE_FS_MAGIC, 0x11307854), N(ANON_INODE_FS_MAGIC, 0x9041934),
    N(BTRFS_TEST_MAGIC, 0x73727279), N(NSFS_MAGIC, 0x6e736673), N(BPF_FS_MAGIC, 0xcafe4a11),
    N(AAFS_MAGIC, 0x5a3c69f0), N(ZONEFS_MAGIC, 0x5a4f4653), N(UDF_SUPER_MAGIC, 0x15013346),
    N(DMA_BUF_MAGIC, 0x444d4142), N(DEVMEM_MAGIC, 0x454d444d), N(SECRETMEM_MAGIC, 0x5345434d),
    N(MQUEUE_MAGIC, 0x19800202), N(CONFIGFS_MAGIC, 0x62656570), N(ZFS_SUPER_MAGIC, 0x2fc12fc1))};
static const struct format filesystem_flags_format = {
    FLAGS("ST_???", N(ST_VALID, 0x20), N(ST_RDONLY, 1), N(ST_NOSUID, 2), N(ST_NODEV, 4),
          N(ST_NOEXEC, 8), N(ST_SYNCHRONOUS, 0x10), N(ST_MANDLOCK, 0x40), N(ST_NOATIME, 0x400),
          N(ST_NODIRATIME, 0x800), N(ST_RELATIME, 0x1000), N(ST_NOSYMFOLLOW, 0x2000))};

static const struct format fsid_format = {
    STRUCTURE(8, 8, MEMBER(val, AT(0, 8), ANONYMOUS(ARRAY_OF(AS(hex32)))))};

enum { FLAGS_ARE_VALID = 0x20 };

static bool has_valid_flags(const struct decoder *decoder, const uint8_t *statfs)
{
    return load(statfs + (decoder->narrow ? 44 : 80), 4) & FLAGS_ARE_VALID;
}

const struct format statfs_format = {STRUCTURE(
    120, 64, MEMBER(f_type, WORD(0), AS(filesystem)), MEMBER(f_bsize, WORD(1), AS(unsigned)),
    MEMBER(f_blocks, WORD(2), AS(unsigned)), MEMBER(f_bfree, WORD(3), AS(unsigned)),
    MEMBER(f_bavail, WORD(4), AS(unsigned)), MEMBER(f_files, WORD(5), AS(unsigned)),
    MEMBER(f_ffree, WORD(6), AS(unsigned)), MEMBER(f_fsid, AT2(56, 8, 28, 8), AS(fsid)),
    MEMBER(f_namelen, AT2(64, 8, 36, 4), AS(unsigned)),
    MEMBER(f_frsize, AT2(72, 8, 40, 4), AS(unsigned)),
    MEMBER(f_flags, AT2(80, 8, 44, 4), AS(filesystem_flags), .present = has_valid_flags))};
static const struct format statfs64_format = {STRUCTURE(
    84, 84, MEMBER(f_type, AT(0, 4), AS(filesystem)), MEMBER(f_bsize, AT(4, 4), AS(unsigned)),
    MEMBER(f_blocks, AT(8, 8), AS(unsigned)), MEMBER(f_bfree, AT(16, 8), AS(unsigned)),
    MEMBER(f_bavail, AT(24, 8), AS(unsigned)), MEMBER(f_files, AT(32, 8), AS(unsigned)),
    MEMBER(f_ffree, AT(40, 8), AS(unsigned)), MEMBER(f_fsid, AT(48, 8), AS(fsid)),
    MEMBER(f_namelen, AT(56, 4), AS(unsigned)), MEMBER(f_frsize, AT(60, 4), AS(unsigned)),
    MEMBER(f_flags, AT(64, 4), AS(filesystem_flags), .needs = FLAGS_ARE_VALID, .needs_at = 64))};

/* The kernel takes only its own size. */
static void show_sized_statfs(struct decoder *decoder, struct datum datum)
{
    if (argument(decoder, 1) == size_of(decoder, AS(statfs64)))
        show_target(decoder, AS(statfs64), number_in(datum));
    else
        print_address(decoder->out, number_in(datum));
}

const struct format sized_statfs_format = {OUTPUT(show_sized_statfs), .target = AS(statfs64)};

static const struct format entry_type_format = {
    CHOICE("DT_???", N(DT_UNKNOWN, 0), N(DT_FIFO, 1), N(DT_CHR, 2), N(DT_DIR, 4), N(DT_BLK, 6),
           N(DT_REG, 8), N(DT_LNK, 10), N(DT_SOCK, 12), N(DT_WHT, 14))};
static const struct format dirent_format = {
    STRUCTURE(18, 10, MEMBER(d_ino, WORD(0), AS(unsigned)), MEMBER(d_off, WORD(1), AS(unsigned)),
              MEMBER(d_reclen, AT2(16, 2, 8, 2), AS(unsigned)))};
static const struct format dirent64_format = {STRUCTURE(
    19, 19, MEMBER(d_ino, AT(0, 8), AS(unsigned)), MEMBER(d_off, AT(8, 8), AS(unsigned)),
    MEMBER(d_reclen, AT(16, 2), AS(unsigned)), MEMBER(d_type, AT(18, 1), AS(entry_type)))};

/* The older form keeps the type in its last byte. */
static void show_entry(struct decoder *decoder, const struct format *head, struct datum entry)
{
    size_t name = size_of(decoder, head);
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, head, entry);
    show_member(decoder, "d_name", AS(text), datum_at(entry.bytes, name, entry.size - name));
    if (head == AS(dirent)) {
        show_member(decoder, "d_type", AS(entry_type), datum_at(entry.bytes, entry.size - 1, 1));
    }
    print_end(decoder->out);
}

/* Counts the entries, or lists them. Returns how many bytes they took. */
static size_t walk_entries(struct decoder *decoder, const struct format *head, struct datum all,
                           bool listed, size_t *count)
{
    size_t offset = 0, least = size_of(decoder, head);
    while (offset + least <= all.size) {
        size_t size = load(all.bytes + offset + head->members[2].place[decoder->narrow].offset, 2),
               left = all.size - offset;
        ++*count;
        if (listed) {
            print_item(decoder->out);
            show_entry(decoder, head, datum_at(all.bytes, offset, MAX(smaller(size, left), least)));
        }
        if (size < least || size > left)
            print_format(decoder->out, VALUE_COMMENT, "d_reclen %zu bytes %s",
                         size < least ? least - size : size - left,
                         size < least ? "underflow" : "overflow");
        if (size < least)
            break;
        offset += smaller(size, left);
    }
    return offset;
}

static void show_dirents(struct decoder *decoder, struct datum datum)
{
    const struct format *head = decoder->event->call == CALL_getdents ? AS(dirent) : AS(dirent64);
    uint64_t size = argument(decoder, SLOT_RESULT);
    struct datum all = peek_bytes(decoder, number_in(datum), size);
    bool known =
        all.size == size || ((decoder->event->flags & KNOWN_CONTENTS) && !decoder->style->shallow);
    size_t count = 0;
    if (!decoder->out)
        return;
    if (!known || size > argument(decoder, 2) || (decoder->style->unabridged && all.size < size)) {
        print_address(decoder->out, number_in(datum));
    } else if (decoder->style->unabridged && size && size < size_of(decoder, head)) {
        show_bytes(decoder, all, HEX_ALWAYS);

    } else if (decoder->style->unabridged) {
        print_begin(decoder->out, COMPOUND_ARRAY);
        if (walk_entries(decoder, head, all, true, &count) < size)
            print_more(decoder->out);
        print_end(decoder->out);
    } else {
        print_address(decoder->out, number_in(datum));
        bool whole = walk_entries(decoder, head, all, false, &count) == size;
        print_format(decoder->out, VALUE_COMMENT, "%zu%s entries", count, whole ? "" : "+");
    }
}

const struct format dirents_format = {OUTPUT(show_dirents)};
