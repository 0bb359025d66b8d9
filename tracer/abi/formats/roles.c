/* A plain recording has no memory, only what the model wanted. This shows that much. */
#include <sys/stat.h>

#include "tracer/abi/formats/formats.h"

static void show_identity(struct decoder *decoder, const struct file_identity *identity)
{
    bool extended = decoder->event->call == CALL_statx, in_full = decoder->style->unabridged;
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    if (in_full && !extended && (identity->known & IDENTITY_DEVICE))
        show_field(decoder, "st_dev", AS(device), identity->device);
    if (in_full && (identity->known & IDENTITY_INODE))
        show_field(decoder, extended ? "stx_ino" : "st_ino", AS(unsigned), identity->inode);
    if (identity->known & IDENTITY_MODE)
        show_field(decoder, extended ? "stx_mode" : "st_mode", AS(file_mode), identity->mode);
    if ((S_ISCHR(identity->mode) || S_ISBLK(identity->mode)) && !extended)
        show_field(decoder, "st_rdev", AS(device), identity->rdev);
    else if (identity->known & IDENTITY_SIZE)
        show_field(decoder, extended ? "stx_size" : "st_size", AS(unsigned), identity->size);
    print_more(decoder->out);
    print_end(decoder->out);
}

static void show_pair(struct decoder *decoder, const uint64_t *pair)
{
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (uint32_t i = 0; i < 2; i++) {
        print_item(decoder->out);
        show_descriptor(decoder, (int)pair[i], i);
    }
    print_end(decoder->out);
}

static bool has_memory(const struct event *call, int slot)
{
    for (size_t i = 0; i < call->attachment_count; i++) {
        const struct attachment *copy = &call->attachments[i];
        if (copy->slot == slot &&
            (copy->type == ATTACH_MEMORY_IN || copy->type == ATTACH_MEMORY_OUT))
            return true;
    }
    return false;
}

bool show_from_role(struct decoder *decoder, const struct format *format)
{
    const struct event *call = decoder->event;
    int slot = decoder->slot;
    enum role role = syscall_row(call->call)->arguments[slot].role;
    if (decoder->event->flags & KNOWN_CONTENTS || !format->timing || role == ROLE_VALUE ||
        has_memory(call, slot))
        return false;
    const struct file_identity *identity = role == ROLE_STAT ? event_identity(call, slot, 0) : NULL;
    const uint64_t *words = event_words(call, slot, role == ROLE_FD_PAIR ? 2 : 1);
    bool boxed = format->target && format->target->kind == FORMAT_BOXED;
    bool has_flags = role == ROLE_FLAGS_POINTER && format->target && format->target->members;
    if (!identity && !(words && (role == ROLE_FD_PAIR || has_flags || boxed)))
        return false;
    if (format->timing == ON_EXIT && !await_exit(decoder))
        return false;
    if (identity) {
        show_identity(decoder, identity);
    } else if (role == ROLE_FD_PAIR) {
        show_pair(decoder, words);
    } else if (boxed) {
        show_number(decoder, format->target, words[0]);
    } else {
        print_begin(decoder->out, COMPOUND_STRUCTURE);
        show_field(decoder, "flags", format->target->members[0].format, words[0]);
        print_more(decoder->out);
        print_end(decoder->out);
    }
    return true;
}
