/* Opening, moving, naming and watching files. */
#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/falloc.h>
#include <linux/openat2.h>
#include <sys/eventfd.h>
#include <sys/fanotify.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tracer/abi/formats/formats.h"

#define OPEN_FLAGS                                                                                 \
    N(O_CREAT), N(O_EXCL), N(O_NOCTTY), N(O_TRUNC), N(O_APPEND), N(O_NONBLOCK), N(O_SYNC),         \
        N(O_DSYNC), NEW(__O_SYNC, 04000000), N(O_DIRECT), NEW(O_LARGEFILE, 0100000),               \
        N(O_NOFOLLOW), N(O_NOATIME), N(O_CLOEXEC), N(O_PATH), N(O_TMPFILE),                        \
        NEW(__O_TMPFILE, 020000000), N(O_DIRECTORY), N(FASYNC)

static const struct format open_access_format = {
    CHOICE(NULL, N(O_RDONLY), N(O_WRONLY), N(O_RDWR), N(O_ACCMODE))};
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

static const struct format resolve_flags_format = {
    FLAGS("RESOLVE_???", N(RESOLVE_NO_XDEV), N(RESOLVE_NO_MAGICLINKS), N(RESOLVE_NO_SYMLINKS),
          N(RESOLVE_BENEATH), N(RESOLVE_IN_ROOT), N(RESOLVE_CACHED))};
const struct format open_how_format = {
    STRUCTURE(24, 24, MEMBER(flags, AT(0, 8), AS(open_flags)),
              MEMBER(mode, AT(8, 8), AS(octal), .present = how_has_mode),
              MEMBER(resolve, AT(16, 8), AS(resolve_flags)))};

#define AT_FLAGS                                                                                   \
    N(AT_SYMLINK_NOFOLLOW), N(AT_REMOVEDIR), N(AT_SYMLINK_FOLLOW), N(AT_NO_AUTOMOUNT),             \
        N(AT_EMPTY_PATH), N(AT_RECURSIVE)

const struct format at_flags_format = {FLAGS("AT_???", AT_FLAGS)};
static const struct format statx_sync_format = {
    FLAGS(NULL, N(AT_STATX_SYNC_AS_STAT), N(AT_STATX_FORCE_SYNC), N(AT_STATX_DONT_SYNC))};
const struct format statx_flags_format = {
    FLAGS_AFTER(AS(statx_sync), AT_STATX_SYNC_TYPE, AT_FLAGS)};
const struct format access_flags_format = {
    FLAGS("AT_???", N(AT_SYMLINK_NOFOLLOW), N(AT_EACCESS), N(AT_EMPTY_PATH))};
const struct format handle_flags_format = {
    FLAGS("AT_???", NEW(AT_HANDLE_FID, 0x200), N(AT_SYMLINK_FOLLOW), N(AT_EMPTY_PATH))};
const struct format access_mode_format = {FLAGS("?_OK", N(F_OK), N(R_OK), N(W_OK), N(X_OK))};
const struct format rename_flags_format = {
    FLAGS("RENAME_??", N(RENAME_NOREPLACE), N(RENAME_EXCHANGE), N(RENAME_WHITEOUT))};
const struct format whence_format = {
    CHOICE("SEEK_???", N(SEEK_SET), N(SEEK_CUR), N(SEEK_END), N(SEEK_DATA), N(SEEK_HOLE))};
const struct format rwf_flags_format = {FLAGS("RWF_???", N(RWF_HIPRI), N(RWF_DSYNC), N(RWF_SYNC),
                                              N(RWF_NOWAIT), N(RWF_APPEND), NEW(RWF_NOAPPEND, 0x20),
                                              NEW(RWF_ATOMIC, 0x40), NEW(RWF_DONTCACHE, 0x80),
                                              NEW(RWF_NOSIGNAL, 0x100))};
const struct format splice_flags_format = {FLAGS(
    "SPLICE_F_???", N(SPLICE_F_MOVE), N(SPLICE_F_NONBLOCK), N(SPLICE_F_MORE), N(SPLICE_F_GIFT))};
const struct format file_advice_format = {
    CHOICE("POSIX_FADV_???", N(POSIX_FADV_NORMAL), N(POSIX_FADV_RANDOM), N(POSIX_FADV_SEQUENTIAL),
           N(POSIX_FADV_WILLNEED), N(POSIX_FADV_DONTNEED), N(POSIX_FADV_NOREUSE))};
const struct format sync_range_flags_format = {
    FLAGS("SYNC_FILE_RANGE_???", N(SYNC_FILE_RANGE_WAIT_BEFORE), N(SYNC_FILE_RANGE_WRITE),
          N(SYNC_FILE_RANGE_WAIT_AFTER))};
const struct format fallocate_flags_format = {FLAGS(
    "FALLOC_FL_???", N(FALLOC_FL_KEEP_SIZE), N(FALLOC_FL_PUNCH_HOLE), N(FALLOC_FL_NO_HIDE_STALE),
    N(FALLOC_FL_COLLAPSE_RANGE), N(FALLOC_FL_ZERO_RANGE), N(FALLOC_FL_INSERT_RANGE),
    N(FALLOC_FL_UNSHARE_RANGE), NEW(FALLOC_FL_WRITE_ZEROES, 0x80))};
const struct format close_range_flags_format = {
    FLAGS("CLOSE_RANGE_???", N(CLOSE_RANGE_UNSHARE), N(CLOSE_RANGE_CLOEXEC))};
const struct format flock_operation_format = {FLAGS("LOCK_???", N(LOCK_SH), N(LOCK_EX), N(LOCK_NB),
                                                    N(LOCK_UN), N(LOCK_MAND), N(LOCK_RW),
                                                    N(LOCK_READ), N(LOCK_WRITE))};
const struct format eventfd_flags_format = {
    FLAGS("EFD_???", N(EFD_SEMAPHORE), N(EFD_CLOEXEC), N(EFD_NONBLOCK))};
const struct format userfaultfd_flags_format = {
    FLAGS("UFFD_???", NEW(UFFD_USER_MODE_ONLY, 1), N(O_NONBLOCK), N(O_CLOEXEC))};

const struct format cachestat_range_format = {
    STRUCTURE(16, 16, MEMBER(off, AT(0, 8), AS(hex)), MEMBER(len, AT(8, 8), AS(unsigned)))};
const struct format cachestat_format = {STRUCTURE(
    40, 40, MEMBER(nr_cache, AT(0, 8), AS(unsigned)), MEMBER(nr_dirty, AT(8, 8), AS(unsigned)),
    MEMBER(nr_writeback, AT(16, 8), AS(unsigned)), MEMBER(nr_evicted, AT(24, 8), AS(unsigned)),
    MEMBER(nr_recently_evicted, AT(32, 8), AS(unsigned)))};

const struct format inotify_flags_format = {FLAGS("IN_???", N(IN_NONBLOCK), N(IN_CLOEXEC))};
const struct format inotify_mask_format = {
    FLAGS("IN_???", N(IN_ACCESS), N(IN_MODIFY), N(IN_ATTRIB), N(IN_CLOSE_WRITE),
          N(IN_CLOSE_NOWRITE), N(IN_OPEN), N(IN_MOVED_FROM), N(IN_MOVED_TO), N(IN_CREATE),
          N(IN_DELETE), N(IN_DELETE_SELF), N(IN_MOVE_SELF), N(IN_UNMOUNT), N(IN_Q_OVERFLOW),
          N(IN_IGNORED), N(IN_ONLYDIR), N(IN_DONT_FOLLOW), N(IN_EXCL_UNLINK), N(IN_MASK_CREATE),
          N(IN_MASK_ADD), N(IN_ISDIR), N(IN_ONESHOT))};

static const struct format fanotify_class_format = {
    CHOICE("FAN_CLASS_???", N(FAN_CLASS_NOTIF), N(FAN_CLASS_CONTENT), N(FAN_CLASS_PRE_CONTENT))};
const struct format fanotify_flags_format = {FLAGS_AFTER(
    AS(fanotify_class), FAN_CLASS_CONTENT | FAN_CLASS_PRE_CONTENT, N(FAN_CLOEXEC), N(FAN_NONBLOCK),
    N(FAN_UNLIMITED_QUEUE), N(FAN_UNLIMITED_MARKS), N(FAN_ENABLE_AUDIT), N(FAN_REPORT_PIDFD),
    N(FAN_REPORT_TID), N(FAN_REPORT_FID), N(FAN_REPORT_DIR_FID), N(FAN_REPORT_NAME))};
const struct format fanotify_marking_format = {
    FLAGS("FAN_MARK_???", N(FAN_MARK_ADD), N(FAN_MARK_REMOVE), N(FAN_MARK_DONT_FOLLOW),
          N(FAN_MARK_ONLYDIR), N(FAN_MARK_MOUNT), N(FAN_MARK_IGNORED_MASK),
          N(FAN_MARK_IGNORED_SURV_MODIFY), N(FAN_MARK_FLUSH), N(FAN_MARK_FILESYSTEM))};
const struct format fanotify_events_format = {
    FLAGS("FAN_???", N(FAN_ACCESS), N(FAN_MODIFY), N(FAN_ATTRIB), N(FAN_CLOSE_WRITE),
          N(FAN_CLOSE_NOWRITE), N(FAN_OPEN), N(FAN_MOVED_FROM), N(FAN_MOVED_TO), N(FAN_CREATE),
          N(FAN_DELETE), N(FAN_DELETE_SELF), N(FAN_MOVE_SELF), N(FAN_OPEN_EXEC), N(FAN_Q_OVERFLOW),
          N(FAN_OPEN_PERM), N(FAN_ACCESS_PERM), N(FAN_OPEN_EXEC_PERM), N(FAN_ONDIR),
          N(FAN_EVENT_ON_CHILD))};

/* What follows a handle's size: its type, and that many bytes. */
static void put_handle_body(struct decoder *decoder, const uint8_t *head, uint64_t address)
{
    size_t size = smaller(load(head, 4), MAX_HANDLE_SZ);
    show_field(decoder, "handle_type", AS(signed), (uint64_t)(int)load(head + 4, 4));
    const uint8_t *bytes = peek_all(decoder, address + sizeof(struct file_handle), size);
    if (bytes) {
        print_field(decoder->out, "f_handle");
        print_string(decoder->out, bytes, size, HEX_ALWAYS, false);
    }
}

static void show_handle(struct decoder *decoder, struct datum datum)
{
    uint64_t address = number_in(datum);
    const uint8_t *head = peek_or_show_address(decoder, address, sizeof(struct file_handle));
    if (!head)
        return;
    uint64_t room = load(head, 4);
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_field(decoder, "handle_bytes", AS(unsigned), room);
    bool filled = decoder->event->call != CALL_name_to_handle_at;
    if (!filled) {
        filled = await_exit(decoder);
        head = filled || decoder->event->result == -EOVERFLOW
                   ? peek_all(decoder, address, sizeof(struct file_handle))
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
    uint64_t address = number_in(datum), room = argument(decoder, decoder->slot + 1);
    uint64_t size = decoder->now == ON_EXIT ? argument(decoder, SLOT_RESULT) : room;
    const uint8_t *value =
        room && size <= decoder->style->string_limit ? peek_all(decoder, address, size) : NULL;
    if (size && !room)
        print_address(decoder->out, address);
    else if (value && !value[size - 1])
        show_quoted(decoder, value, size - 1, false);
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
const struct format xattr_flags_format = {FLAGS("XATTR_???", N(XATTR_CREATE), N(XATTR_REPLACE))};
