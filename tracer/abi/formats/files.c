/* Opening, moving, naming and watching files. */
#include <errno.h>

#include "tracer/abi/formats/formats.h"

enum {
    O_ACCMODE = 3,
    O_CREAT = 0x40,
    O_TMPFILE = 0x410000,
    O_DIRECTORY = 0x10000,
    MAX_HANDLE_SZ = 0x80
};

#define OPEN_FLAGS                                                                                 \
    N(O_CREAT, 0x40), N(O_EXCL, 0x80), N(O_NOCTTY, 0x100), N(O_TRUNC, 0x200), N(O_APPEND, 0x400),  \
        N(O_NONBLOCK, 0x800), N(O_SYNC, 0x101000), N(O_DSYNC, 0x1000), N(__O_SYNC, 04000000),      \
        N(O_DIRECT, 0x4000), N(O_LARGEFILE, 0100000), N(O_NOFOLLOW, 0x20000),                      \
        N(O_NOATIME, 0x40000), N(O_CLOEXEC, 0x80000), N(O_PATH, 0x200000), N(O_TMPFILE, 0x410000), \
        N(__O_TMPFILE, 020000000), N(O_DIRECTORY, 0x10000), N(FASYNC, 0x2000)

static const struct format open_access_format = {
    CHOICE(NULL, N(O_RDONLY, 0), N(O_WRONLY, 1), N(O_RDWR, 2), N(O_ACCMODE, 3))};
const struct format open_flags_format = {FLAGS_AFTER(AS(open_access), O_ACCMODE, OPEN_FLAGS)};
const struct format descriptor_flags_format = {FLAGS("O_???", OPEN_FLAGS)};

enum { CREATING = O_CREAT | (O_TMPFILE & ~O_DIRECTORY) };

static bool how_has_mode(const struct decoder *decoder, const uint8_t *how)
{
    (void)decoder;
    return (load(how, 8) & CREATING) || load(how + 8, 8);
}

const struct format mode_format = {LOW_BYTES(2, AS(octal))};
const struct format open_mode_format = {IF_FLAG(AS(mode), 1, CREATING)};
const struct format openat_mode_format = {IF_FLAG(AS(mode), 2, CREATING)};

static const struct format resolve_flags_format = {FLAGS(
    "RESOLVE_???", N(RESOLVE_NO_XDEV, 1), N(RESOLVE_NO_MAGICLINKS, 2), N(RESOLVE_NO_SYMLINKS, 4),
    N(RESOLVE_BENEATH, 8), N(RESOLVE_IN_ROOT, 0x10), N(RESOLVE_CACHED, 0x20))};
static const struct format how_format = {
    STRUCTURE(24, 24, MEMBER(flags, AT(0, 8), AS(open_flags)),
              MEMBER(mode, AT(8, 8), AS(octal), .present = how_has_mode),
              MEMBER(resolve, AT(16, 8), AS(resolve_flags)))};

const struct format open_how_format = {EXTENSIBLE(AS(how), 24, 3)};

#define AT_FLAGS                                                                                   \
    N(AT_SYMLINK_NOFOLLOW, 0x100), N(AT_REMOVEDIR, 0x200), N(AT_SYMLINK_FOLLOW, 0x400),            \
        N(AT_NO_AUTOMOUNT, 0x800), N(AT_EMPTY_PATH, 0x1000), N(AT_RECURSIVE, 0x8000)

const struct format at_flags_format = {FLAGS("AT_???", AT_FLAGS)};
static const struct format statx_sync_format = {FLAGS(NULL, N(AT_STATX_SYNC_AS_STAT, 0),
                                                      N(AT_STATX_FORCE_SYNC, 0x2000),
                                                      N(AT_STATX_DONT_SYNC, 0x4000))};
const struct format statx_flags_format = {FLAGS_APART(AS(statx_sync), 0x6000, NULL, AT_FLAGS)};
const struct format access_flags_format = {
    FLAGS("AT_???", N(AT_SYMLINK_NOFOLLOW, 0x100), N(AT_EACCESS, 0x200), N(AT_EMPTY_PATH, 0x1000))};
const struct format handle_flags_format = {FLAGS(
    "AT_???", RECENT(AT_HANDLE_FID, 0x200), N(AT_SYMLINK_FOLLOW, 0x400), N(AT_EMPTY_PATH, 0x1000))};
const struct format access_mode_format = {
    FLAGS("?_OK", N(F_OK, 0), N(R_OK, 4), N(W_OK, 2), N(X_OK, 1))};
const struct format rename_flags_format = {
    FLAGS("RENAME_??", N(RENAME_NOREPLACE, 1), N(RENAME_EXCHANGE, 2), N(RENAME_WHITEOUT, 4))};
const struct format whence_format = {CHOICE("SEEK_???", N(SEEK_SET, 0), N(SEEK_CUR, 1),
                                            N(SEEK_END, 2), N(SEEK_DATA, 3), N(SEEK_HOLE, 4))};
const struct format rwf_flags_format = {
    FLAGS("RWF_???", N(RWF_HIPRI, 1), N(RWF_DSYNC, 2), N(RWF_SYNC, 4), N(RWF_NOWAIT, 8),
          N(RWF_APPEND, 0x10), RECENT(RWF_NOAPPEND, 0x20), RECENT(RWF_ATOMIC, 0x40),
          RECENT(RWF_DONTCACHE, 0x80), RECENT(RWF_NOSIGNAL, 0x100))};
const struct format splice_flags_format = {FLAGS("SPLICE_F_???", N(SPLICE_F_MOVE, 1),
                                                 N(SPLICE_F_NONBLOCK, 2), N(SPLICE_F_MORE, 4),
                                                 N(SPLICE_F_GIFT, 8))};
const struct format file_advice_format = {CHOICE(
    "POSIX_FADV_???", N(POSIX_FADV_NORMAL, 0), N(POSIX_FADV_RANDOM, 1), N(POSIX_FADV_SEQUENTIAL, 2),
    N(POSIX_FADV_WILLNEED, 3), N(POSIX_FADV_DONTNEED, 4), N(POSIX_FADV_NOREUSE, 5))};
const struct format sync_range_flags_format = {
    FLAGS("SYNC_FILE_RANGE_???", N(SYNC_FILE_RANGE_WAIT_BEFORE, 1), N(SYNC_FILE_RANGE_WRITE, 2),
          N(SYNC_FILE_RANGE_WAIT_AFTER, 4))};
const struct format fallocate_flags_format = {
    FLAGS("FALLOC_FL_???", N(FALLOC_FL_KEEP_SIZE, 1), N(FALLOC_FL_PUNCH_HOLE, 2),
          N(FALLOC_FL_NO_HIDE_STALE, 4), N(FALLOC_FL_COLLAPSE_RANGE, 8),
          N(FALLOC_FL_ZERO_RANGE, 0x10), N(FALLOC_FL_INSERT_RANGE, 0x20),
          N(FALLOC_FL_UNSHARE_RANGE, 0x40), RECENT(FALLOC_FL_WRITE_ZEROES, 0x80))};
const struct format close_range_flags_format = {
    FLAGS("CLOSE_RANGE_???", N(CLOSE_RANGE_UNSHARE, 2), N(CLOSE_RANGE_CLOEXEC, 4))};
const struct format flock_operation_format = {
    FLAGS("LOCK_???", N(LOCK_SH, 1), N(LOCK_EX, 2), N(LOCK_NB, 4), N(LOCK_UN, 8),
          N(LOCK_MAND, 0x20), N(LOCK_RW, 0xc0), N(LOCK_READ, 0x40), N(LOCK_WRITE, 0x80))};
const struct format eventfd_flags_format = {
    FLAGS("EFD_???", N(EFD_SEMAPHORE, 1), N(EFD_CLOEXEC, 0x80000), N(EFD_NONBLOCK, 0x800))};
const struct format userfaultfd_flags_format = {
    FLAGS("UFFD_???", N(UFFD_USER_MODE_ONLY, 1), N(O_NONBLOCK, 0x800), N(O_CLOEXEC, 0x80000))};

const struct format cachestat_range_format = {
    STRUCTURE(16, 16, MEMBER(off, AT(0, 8), AS(hex)), MEMBER(len, AT(8, 8), AS(unsigned)))};
const struct format cachestat_format = {STRUCTURE(
    40, 40, MEMBER(nr_cache, AT(0, 8), AS(unsigned)), MEMBER(nr_dirty, AT(8, 8), AS(unsigned)),
    MEMBER(nr_writeback, AT(16, 8), AS(unsigned)), MEMBER(nr_evicted, AT(24, 8), AS(unsigned)),
    MEMBER(nr_recently_evicted, AT(32, 8), AS(unsigned)))};

const struct format inotify_flags_format = {
    FLAGS("IN_???", N(IN_NONBLOCK, 0x800), N(IN_CLOEXEC, 0x80000))};
const struct format inotify_mask_format = {
    FLAGS("IN_???", N(IN_ACCESS, 1), N(IN_MODIFY, 2), N(IN_ATTRIB, 4), N(IN_CLOSE_WRITE, 8),
          N(IN_CLOSE_NOWRITE, 0x10), N(IN_OPEN, 0x20), N(IN_MOVED_FROM, 0x40), N(IN_MOVED_TO, 0x80),
          N(IN_CREATE, 0x100), N(IN_DELETE, 0x200), N(IN_DELETE_SELF, 0x400),
          N(IN_MOVE_SELF, 0x800), N(IN_UNMOUNT, 0x2000), N(IN_Q_OVERFLOW, 0x4000),
          N(IN_IGNORED, 0x8000), N(IN_ONLYDIR, 0x1000000), N(IN_DONT_FOLLOW, 0x2000000),
          N(IN_EXCL_UNLINK, 0x4000000), N(IN_MASK_CREATE, 0x10000000), N(IN_MASK_ADD, 0x20000000),
          N(IN_ISDIR, 0x40000000), N(IN_ONESHOT, 0x80000000))};

static const struct format fanotify_class_format = {CHOICE(
    "FAN_CLASS_???", N(FAN_CLASS_NOTIF, 0), N(FAN_CLASS_CONTENT, 4), N(FAN_CLASS_PRE_CONTENT, 8))};
const struct format fanotify_flags_format = {FLAGS_APART(
    AS(fanotify_class), 0xc, "FAN_???", N(FAN_CLOEXEC, 1), N(FAN_NONBLOCK, 2),
    N(FAN_UNLIMITED_QUEUE, 0x10), N(FAN_UNLIMITED_MARKS, 0x20), N(FAN_ENABLE_AUDIT, 0x40),
    N(FAN_REPORT_PIDFD, 0x80), N(FAN_REPORT_TID, 0x100), N(FAN_REPORT_FID, 0x200),
    N(FAN_REPORT_DIR_FID, 0x400), N(FAN_REPORT_NAME, 0x800), N(FAN_REPORT_TARGET_FID, 0x1000))};
const struct format fanotify_marking_format = {
    FLAGS("FAN_MARK_???", N(FAN_MARK_ADD, 1), N(FAN_MARK_REMOVE, 2), N(FAN_MARK_DONT_FOLLOW, 4),
          N(FAN_MARK_ONLYDIR, 8), N(FAN_MARK_MOUNT, 0x10), N(FAN_MARK_IGNORED_MASK, 0x20),
          N(FAN_MARK_IGNORED_SURV_MODIFY, 0x40), N(FAN_MARK_FLUSH, 0x80),
          N(FAN_MARK_FILESYSTEM, 0x100), N(FAN_MARK_EVICTABLE, 0x200), N(FAN_MARK_IGNORE, 0x400))};
const struct format fanotify_events_format = {
    FLAGS("FAN_???", N(FAN_ACCESS, 1), N(FAN_MODIFY, 2), N(FAN_ATTRIB, 4), N(FAN_CLOSE_WRITE, 8),
          N(FAN_CLOSE_NOWRITE, 0x10), N(FAN_OPEN, 0x20), N(FAN_MOVED_FROM, 0x40),
          N(FAN_MOVED_TO, 0x80), N(FAN_CREATE, 0x100), N(FAN_DELETE, 0x200),
          N(FAN_DELETE_SELF, 0x400), N(FAN_MOVE_SELF, 0x800), N(FAN_OPEN_EXEC, 0x1000),
          N(FAN_Q_OVERFLOW, 0x4000), N(FAN_FS_ERROR, 0x8000), N(FAN_OPEN_PERM, 0x10000),
          N(FAN_ACCESS_PERM, 0x20000), N(FAN_OPEN_EXEC_PERM, 0x40000), N(FAN_DIR_MODIFY, 0x80000),
          N(FAN_ONDIR, 0x40000000), N(FAN_EVENT_ON_CHILD, 0x8000000), N(FAN_RENAME, 0x10000000))};
const struct format fanotify_folder_format = {CHOICE_OR(AS(fd), N(FAN_NOFD, -1)),
                                              .radix = RADIX_SIGNED};
const struct format secret_flags_format = {FLAGS(NULL, N(O_CLOEXEC, 0x80000))};

enum { HANDLE_HEAD = 8 };

/* What follows a handle's size: its type, and that many bytes. */
static void put_handle_body(struct decoder *decoder, const uint8_t *head, uint64_t address)
{
    size_t size = smaller(load(head, 4), MAX_HANDLE_SZ);
    show_field(decoder, "handle_type", AS(signed), (uint64_t)(int)load(head + 4, 4));
    const uint8_t *bytes = peek_all(decoder, address + HANDLE_HEAD, size);
    print_field(decoder->out, "f_handle");
    if (bytes || !size)
        print_string(decoder->out, bytes, size, HEX_ALWAYS, size < load(head, 4));
    else
        print_symbols(decoder->out, "???");
}

static void show_handle(struct decoder *decoder, struct datum datum)
{
    uint64_t address = number_in(datum);
    const uint8_t *head = peek_or_show_address(decoder, address, HANDLE_HEAD);
    if (!head)
        return;
    uint64_t room = load(head, 4);
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "handle_bytes", AS(unsigned), room);
    bool filled = decoder->event->call != CALL_name_to_handle_at;
    if (!filled) {
        filled = await_exit(decoder);
        head = filled || decoder->event->result == -EOVERFLOW
                   ? peek_all(decoder, address, HANDLE_HEAD)
                   : NULL;
    }
    if (head && load(head, 4) != room) {
        print_changed(decoder->out);
        print_unsigned(decoder->out, load(head, 4));
    }
    if (head && filled)
        put_handle_body(decoder, head, address);
    print_end(decoder->out);
}

const struct format handle_format = {CUSTOM(show_handle, ON_ENTRY | ON_EXIT)};

/* A C string is shown without its NUL. With no room given, getxattr only reports a size. */
static void show_xattr_value(struct decoder *decoder, struct datum datum)
{
    enum { MAX_VALUE = 65536 };
    uint64_t address = number_in(datum), room = argument(decoder, decoder->slot + 1);
    uint64_t size = decoder->now == ON_EXIT ? argument(decoder, SLOT_RESULT) : room;
    size_t limit = decoder->style->string_limit;
    if ((size && !room) || size > MAX_VALUE) {
        print_address(decoder->out, address);
        return;
    }
    struct datum value = size <= limit + 1 ? peek_data(decoder, address, size) : (struct datum){0};
    if (size && value.size == size && !value.bytes[size - 1])
        show_quoted(decoder, value.bytes, size - 1, false);
    else
        show_data(decoder, address, size, decoder->style->hex);
}

static void show_xattr_list(struct decoder *decoder, struct datum datum)
{
    await_exit(decoder);
    show_datum(decoder, argument(decoder, decoder->slot + 1) ? AS(buffer_out) : AS(address), datum);
}

const struct format xattr_value_format = {CUSTOM(show_xattr_value, ON_ENTRY)};
const struct format xattr_result_format = {OUTPUT(show_xattr_value)};
const struct format xattr_list_format = {CUSTOM(show_xattr_list, ON_EXIT)};
const struct format xattr_flags_format = {
    FLAGS("XATTR_???", N(XATTR_CREATE, 1), N(XATTR_REPLACE, 2))};
