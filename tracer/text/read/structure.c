/* The structures and arrays that the model needs, each as the attachment that its role promises. */
#include <sys/sysmacros.h>

#include "tracer/text/read/decode.h"
#include "tracer/text/read/value.h"

enum { MAX_PASSED_DESCRIPTORS = 1024 };

/* statx gives a device as two fields, which come together. */
static uint64_t with_device_part(uint64_t device, struct span label, uint64_t value)
{
    if (span_ends(label, "_major"))
        return makedev((unsigned)value, minor(device));
    return span_ends(label, "_minor") ? makedev(major(device), (unsigned)value) : value;
}

/* 0 for a field that is no part of a file's identity. */
static enum identity_field identity_field(struct span label)
{
    if (!take_suffix(&label, "_major"))
        take_suffix(&label, "_minor");
    return span_is(label, "mode")    ? IDENTITY_MODE
           : span_is(label, "size")  ? IDENTITY_SIZE
           : span_is(label, "dev")   ? IDENTITY_DEVICE
           : span_is(label, "ino")   ? IDENTITY_INODE
           : span_is(label, "nlink") ? IDENTITY_LINKS
           : span_is(label, "rdev")  ? IDENTITY_RDEV
                                     : 0;
}

static void set_identity_field(struct file_identity *identity, enum identity_field field,
                               struct span label, uint64_t value)
{
    identity->known |= field;
    if (field == IDENTITY_MODE)
        identity->mode = value;
    else if (field == IDENTITY_SIZE)
        identity->size = value;
    else if (field == IDENTITY_DEVICE)
        identity->device = with_device_part(identity->device, label, value);
    else if (field == IDENTITY_INODE)
        identity->inode = value;
    else if (field == IDENTITY_LINKS)
        identity->links = value;
    else
        identity->rdev = with_device_part(identity->rdev, label, value);
}

/* A stat structure holds no strings, so each "=" in it ends the name of a field. */
static void attach_identity(struct event_builder *builder, int slot, struct span list)
{
    struct file_identity identity = {0};
    for (const char *sign; (sign = span_find_byte(list, '='));) {
        if (sign > list.at && (sign[-1] == 'd' || sign[-1] == 's' || sign[-1] == 'c')) {
            list.at = sign + 1; /* An owner, a count of blocks, or a time. */
            continue;
        }
        struct span label = {sign, sign};
        while (label.at > list.at && is_word_byte(label.at[-1]))
            label.at--;
        list.at = sign + 1;
        bool extended = take(&label, "stx_");
        enum identity_field field = extended || take(&label, "st_") ? identity_field(label) : 0;
        uint64_t value;
        if (field && read_value(list, &value))
            set_identity_field(&identity, field, label, value);
        if (!extended && (field == IDENTITY_SIZE || field == IDENTITY_RDEV))
            break; /* Only times are left. */
    }
    if (identity.known)
        builder_attach(builder, ATTACH_IDENTITY, slot, &identity, sizeof identity);
}

static bool read_field(struct span list, const char *name, uint64_t *value)
{
    for (struct item item; take_element(&list, &item);)
        if (span_is(take_label(&item.text), name))
            return read_value(item.text, value);
    return false;
}

static void attach_fields(struct event_builder *builder, int slot, struct span list,
                          const char *const *names, size_t count)
{
    uint64_t *words = builder_room(builder, count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        if (!read_field(list, names[i], &words[i]))
            return;
    builder_commit(builder, ATTACH_WORDS, slot, count * sizeof *words);
}

struct descriptors {
    uint64_t numbers[MAX_PASSED_DESCRIPTORS];
    uint32_t count;
};

static void take_descriptors(struct call_decoder *decoder, int slot, struct span *list,
                             struct descriptors *found)
{
    struct item item;
    while (found->count < MAX_PASSED_DESCRIPTORS && take_item(list, &item) &&
           take_number(&item.text, &found->numbers[found->count])) {
        attach_descriptor_name(decoder, item.decoration, slot, found->count++);
        if (!take(list, ","))
            break;
    }
}

/* Takes text through the next "cmsg_type=" that is not inside the data of a message. */
static bool take_control_type(struct span *text)
{
    struct span rest = *text;
    while (take_through(&rest, "cmsg_type=")) {
        const char *quote;
        while (text->at < rest.at &&
               (quote = span_find_byte((struct span){text->at, rest.at}, '"'))) {
            quote = closing_quote((struct span){quote + 1, text->end});
            text->at = quote ? quote + 1 : text->end;
        }
        if (text->at < rest.at) {
            *text = rest;
            return true;
        }
        rest = *text;
    }
    return false;
}

/* "cmsg_type=SCM_RIGHTS, cmsg_data=[3, 4]", once "[3, 4]" or "{3, 4}" without the name. */
static void take_rights(struct call_decoder *decoder, int slot, struct span text,
                        struct descriptors *found)
{
    while (take_control_type(&text)) {
        struct item type;
        if (!take_item(&text, &type) || !take(&text, ", "))
            return;
        if (!span_find(type.text, "SCM_RIGHTS") && !span_is(type.text, "0x1"))
            continue;
        take_label(&text);
        if (take(&text, "[") || take(&text, "{"))
            take_descriptors(decoder, slot, &text, found);
    }
}

static void attach_descriptors(struct call_decoder *decoder, enum role role, int slot,
                               struct span list)
{
    struct descriptors found;
    found.count = 0;
    if (role == ROLE_MESSAGE)
        take_rights(decoder, slot, list, &found);
    else
        take_descriptors(decoder, slot, &list, &found);
    if (found.count)
        builder_attach(&decoder->builder, ATTACH_WORDS, slot, found.numbers,
                       found.count * sizeof found.numbers[0]);
}

void attach_structure(struct call_decoder *decoder, enum role role, int slot, struct span value)
{
    static const char *const flags[] = {"flags"};
    static const char *const clone_range[] = {"src_fd", "src_offset", "src_length", "dest_offset"};
    struct event_builder *builder = &decoder->builder;
    struct span list = list_inside(value);
    uint64_t word;
    switch (role) {
    case ROLE_OFFSET_POINTER:
    case ROLE_OFFSET2_POINTER:
    case ROLE_RESULT_POINTER:
        if (take_number(&list, &word))
            builder_attach(builder, ATTACH_WORDS, slot, &word, sizeof word);
        break;
    case ROLE_FLAGS_POINTER:
        attach_fields(builder, slot, list, flags, COUNT_OF(flags));
        break;
    case ROLE_VALUE:
        if (event_value(&builder->event, ROLE_COMMAND, 0) == REQUEST_FICLONERANGE)
            attach_fields(builder, slot, list, clone_range, COUNT_OF(clone_range));
        break;
    case ROLE_STAT:
        attach_identity(builder, slot, list);
        break;
    case ROLE_FD_PAIR:
    case ROLE_MESSAGE:
        attach_descriptors(decoder, role, slot, list);
        break;
    default:
        break;
    }
}
