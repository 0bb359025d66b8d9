/* A plain recording has no memory, only what the model wanted. This shows that much. */
#include <fcntl.h>
#include <sys/stat.h>

#include "tracer/abi/formats.h"

static void show_identity(struct decoder *decoder, const struct file_identity *identity)
{
    const char *prefix = decoder->event->call == CALL_statx ? "stx" : "st";
    put(decoder, "{");
    if (decoder->style->unabridged && decoder->event->call != CALL_statx &&
        (identity->known & IDENTITY_DEVICE)) {
        put(decoder, "st_dev=");
        show_number(decoder, AS(device), identity->device);
        put(decoder, ", ");
    }
    if (decoder->style->unabridged && (identity->known & IDENTITY_INODE))
        put_format(decoder, "%s_ino=%ju, ", prefix, (uintmax_t)identity->inode);
    if (identity->known & IDENTITY_MODE) {
        put_format(decoder, "%s_mode=", prefix);
        show_number(decoder, AS(file_mode), identity->mode);
        put(decoder, ", ");
    }
    if ((S_ISCHR(identity->mode) || S_ISBLK(identity->mode)) &&
        decoder->event->call != CALL_statx) {
        put(decoder, "st_rdev=");
        show_number(decoder, AS(device), identity->rdev);
        put(decoder, ", ");
    } else if (identity->known & IDENTITY_SIZE) {
        put_format(decoder, "%s_size=%ju, ", prefix, (uintmax_t)identity->size);
    }
    put(decoder, "...}");
}

static void show_pair(struct decoder *decoder, const uint64_t *pair)
{
    put(decoder, "[");
    show_descriptor(decoder, (int)pair[0], 0);
    put(decoder, ", ");
    show_descriptor(decoder, (int)pair[1], 1);
    put(decoder, "]");
}

bool show_from_role(struct decoder *decoder, const struct format *target)
{
    const struct event *call = decoder->event;
    int slot = decoder->slot;
    if (slot >= MAX_ARGUMENTS)
        return false;
    enum role role = syscall_row(call->call)->arguments[slot].role;
    const struct file_identity *identity = event_identity(call, slot, 0);
    const uint64_t *words = event_words(call, slot, role == ROLE_FD_PAIR ? 2 : 1);
    if (role == ROLE_STAT && identity) {
        show_identity(decoder, identity);
    } else if (role == ROLE_FD_PAIR && words) {
        show_pair(decoder, words);
    } else if (role == ROLE_FLAGS_POINTER && words) {
        put(decoder, "{flags=");
        show_number(decoder, target->members[0].format, words[0]);
        put(decoder, ", ...}");
    } else if (words && target->kind == FORMAT_BOXED && role != ROLE_VALUE) {
        show_number(decoder, target, words[0]);
    } else {
        return false;
    }
    return true;
}
