/* What ioctl tells file systems, block devices and loop devices. */
#include "tracer/abi/formats/formats.h"

const struct format trim_range_format = {STRUCTURE(
    24, 24, FIELD(start, 0, 8, hex), FIELD(len, 8, 8, unsigned), FIELD(minlen, 16, 8, unsigned))};

static const struct format extended_flags_format = {FLAGS(
    "FS_XFLAG_???", N(FS_XFLAG_REALTIME, 1), N(FS_XFLAG_PREALLOC, 2), N(FS_XFLAG_IMMUTABLE, 8),
    N(FS_XFLAG_APPEND, 0x10), N(FS_XFLAG_SYNC, 0x20), N(FS_XFLAG_NOATIME, 0x40),
    N(FS_XFLAG_NODUMP, 0x80), N(FS_XFLAG_RTINHERIT, 0x100), N(FS_XFLAG_PROJINHERIT, 0x200),
    N(FS_XFLAG_NOSYMLINKS, 0x400), N(FS_XFLAG_EXTSIZE, 0x800), N(FS_XFLAG_EXTSZINHERIT, 0x1000),
    N(FS_XFLAG_NODEFRAG, 0x2000), N(FS_XFLAG_FILESTREAM, 0x4000), N(FS_XFLAG_DAX, 0x8000),
    N(FS_XFLAG_COWEXTSIZE, 0x10000), N(FS_XFLAG_HASATTR, 0x80000000))};
const struct format extended_inode_format = {
    STRUCTURE(28, 28, FIELD(fsx_xflags, 0, 4, extended_flags), FIELD(fsx_extsize, 4, 4, unsigned),
              FIELD(fsx_nextents, 8, 4, unsigned, .present = is_answer),
              FIELD(fsx_projid, 12, 4, hex), FIELD(fsx_cowextsize, 16, 4, unsigned))};
const struct format label_format = {.kind = FORMAT_TEXT, SIZE(256, 256)};

static const struct format duplicate_format = {
    STRUCTURE(32, 32, FIELD(dest_fd, 0, 8, fd), FIELD(dest_offset, 8, 8, unsigned))};
static const struct format deduplicated_format = {
    STRUCTURE(32, 32, FIELD(bytes_deduped, 16, 8, unsigned), FIELD(status, 24, 4, signed))};
static const struct format original_format = {STRUCTURE(24, 24, FIELD(src_offset, 0, 8, unsigned),
                                                        FIELD(src_length, 8, 8, unsigned),
                                                        FIELD(dest_count, 16, 2, unsigned))};

static void show_deduplication(struct decoder *decoder, struct datum datum)
{
    size_t size = size_of(decoder, AS(original));
    const uint8_t *head = peek_or_show_address(decoder, number_in(datum), size);
    if (!head)
        return;
    uint64_t targets = number_in(datum) + size, count = load(head + 16, 2);
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, AS(original), datum_at(head, 0, size));
    print_field(decoder->out, "info");
    show_vector(decoder, AS(duplicate), targets, count);
    print_end(decoder->out);
    if (!await_exit(decoder))
        return;
    print_changed(decoder->out);
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    print_field(decoder->out, "info");
    show_vector(decoder, AS(deduplicated), targets, count);
    print_end(decoder->out);
}

const struct format deduplication_format = {CUSTOM(show_deduplication, ON_ENTRY | ON_EXIT),
                                            .target = AS(original)};

static const struct format partition_operation_format = {
    CHOICE("BLKPG_???", N(BLKPG_ADD_PARTITION, 1), N(BLKPG_DEL_PARTITION, 2),
           N(BLKPG_RESIZE_PARTITION, 3))};
static const struct format partition_format = {STRUCTURE(
    152, 148, FIELD(start, 0, 8, signed), FIELD(length, 8, 8, signed), FIELD(pno, 16, 4, signed),
    FIELD(devname, 20, 64, text), FIELD(volname, 84, 64, text))};
const struct format partition_change_format = {
    STRUCTURE(24, 16, FIELD(op, 0, 4, partition_operation), FIELD(flags, 4, 4, signed),
              FIELD(datalen, 8, 4, signed), MEMBER(data, AT2(16, 8, 12, 4), IN(partition)))};

static const struct format loop_flags_format = {
    FLAGS("LO_FLAGS_???", N(LO_FLAGS_READ_ONLY, 1), N(LO_FLAGS_AUTOCLEAR, 4),
          N(LO_FLAGS_PARTSCAN, 8), N(LO_FLAGS_DIRECT_IO, 0x10))};
static const struct format cipher_format = {
    CHOICE("LO_CRYPT_???", N(LO_CRYPT_NONE, 0), N(LO_CRYPT_XOR, 1), N(LO_CRYPT_DES, 2),
           N(LO_CRYPT_FISH2, 3), N(LO_CRYPT_BLOW, 4), N(LO_CRYPT_CAST128, 5), N(LO_CRYPT_IDEA, 6),
           N(LO_CRYPT_DUMMY, 9), N(LO_CRYPT_SKIPJACK, 10), N(LO_CRYPT_CRYPTOAPI, 18))};
static const struct format words_format = {ARRAY_OF(ANONYMOUS(.kind = FORMAT_HEX, SIZE(8, 8)))};

static bool shows_cipher(const struct decoder *decoder, const uint8_t *status)
{
    return decoder->style->unabridged || load(status + 44, 4);
}

static void show_loop_key(struct decoder *decoder, struct datum datum)
{
    show_quoted(decoder, datum.bytes, smaller(datum.size, load(datum.record + 48, 4)), false);
}

const struct format loop_status_format = {STRUCTURE(
    232, 232, FIELD(lo_device, 0, 8, device, IN_FULL), FIELD(lo_inode, 8, 8, unsigned, IN_FULL),
    FIELD(lo_rdevice, 16, 8, device, IN_FULL), FIELD(lo_offset, 24, 8, hex),
    FIELD(lo_sizelimit, 32, 8, unsigned, IN_FULL), FIELD(lo_number, 40, 4, unsigned),
    FIELD(lo_encrypt_type, 44, 4, cipher, .present = shows_cipher),
    FIELD(lo_encrypt_key_size, 48, 4, unsigned, .present = shows_cipher),
    FIELD(lo_flags, 52, 4, loop_flags), FIELD(lo_file_name, 56, 64, text),
    FIELD(lo_crypt_name, 120, 64, text, .present = shows_cipher),
    MEMBER(lo_encrypt_key, AT(184, 32), ANONYMOUS(CUSTOM(show_loop_key, 0)),
           .present = shows_cipher),
    FIELD(lo_init, 216, 16, words, IN_FULL))};
const struct format loop_setup_format = {
    STRUCTURE(304, 304, FIELD(fd, 0, 4, fd), FIELD(block_size, 4, 4, unsigned),
              FIELD(info, 8, 232, loop_status), FIELD(__reserved, 240, 64, words, UNLESS_ZERO))};
