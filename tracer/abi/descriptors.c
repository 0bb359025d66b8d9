/* Descriptors as -y and -yy show them. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "tracer/abi/decoder.h"

static enum descriptor_decoding kind_of_detail(const char *detail)
{
    if (strncmp(detail, "char ", strlen("char ")) == 0 ||
        strncmp(detail, "block ", strlen("block ")) == 0)
        return DECODE_DEVICE;
    return strncmp(detail, "pid:", strlen("pid:")) == 0 ? DECODE_PIDFD : DECODE_SOCKET;
}

/* A device's detail follows its name; that of a socket or a pidfd takes the name's place. */
static void put_name(struct decoder *decoder, const char *name, const char *detail, bool deleted)
{
    unsigned wanted = decoder->style->descriptors;
    if (detail && !(wanted & kind_of_detail(detail)))
        detail = NULL;
    if (detail || (name[0] && (wanted & DECODE_PATH)))
        print_value(decoder->out,
                    &(struct value){VALUE_FILE, .text = name,
                                    .size = name[0] == '/' || !detail ? strlen(name) : 0,
                                    .detail = detail, .hex = decoder->style->hex,
                                    .deleted = deleted});
}

static const char *device_detail(const struct file_identity *identity, char *text, size_t size)
{
    if (!identity || !(identity->known & IDENTITY_RDEV) ||
        (!S_ISCHR(identity->mode) && !S_ISBLK(identity->mode)))
        return NULL;
    snprintf(text, size, "%s %u:%u", S_ISCHR(identity->mode) ? "char" : "block",
             major(identity->rdev), minor(identity->rdev));
    return text;
}

/* A result has a name of its own, unless it is a copy that the fast path has made. */
static int descriptor_in_model(const struct decoder *decoder, int fd)
{
    if (decoder->slot != SLOT_RESULT)
        return fd;
    return decoder->event->flags & CALL_UNSTOPPED ? (int)event_value(decoder->event, ROLE_FD, -1)
                                                  : -1;
}

void show_descriptor_name(struct decoder *decoder, int fd, uint32_t index)
{
    if (!decoder->style->descriptors || (fd < 0 && fd != AT_FDCWD))
        return;
    const struct event *event = decoder->event;
    const struct attachment *name = event_attachment_at(event, ATTACH_NAME, decoder->slot, index);
    const struct effect *effect = decoder->style->effect;
    bool detailed = decoder->style->descriptors != DECODE_PATH;
    struct descriptor_facts facts;
    char device[32];
    const struct attachment *given =
        detailed ? event_attachment_at(event, ATTACH_DETAIL, decoder->slot, index) : NULL;
    if (given && !name) {
        put_name(decoder, "", given->data, false);
    } else if (name) {
        const char *detail = given ? given->data
                                   : device_detail(event_identity(event, decoder->slot, index),
                                                   device, sizeof device);
        put_name(decoder, name->data, detailed ? detail : NULL, name->flags & ATTACHMENT_DELETED);
    } else if (effect && effect_describe(effect, descriptor_in_model(decoder, fd), &facts)) {
        const char *detail = detailed ? device_detail(facts.identity, device, sizeof device) : NULL;
        put_name(decoder, facts.name, detail, facts.deleted);
    }
}

void show_descriptor(struct decoder *decoder, int fd, uint32_t index)
{
    if (!decoder->out)
        return;
    bool is_cwd = fd == AT_FDCWD && decoder->slot < MAX_ARGUMENTS &&
                  syscall_row(decoder->event->call)->arguments[decoder->slot].kind == ARG_DIRFD;
    if (is_cwd)
        show_constant(decoder, RADIX_SIGNED, fd, "AT_FDCWD");
    else
        print_signed(decoder->out, fd);
    if (fd >= 0 || is_cwd)
        show_descriptor_name(decoder, fd, index);
}

void show_nested_descriptor(struct decoder *decoder, int fd)
{
    uint32_t index = NESTED_DESCRIPTOR | (uint32_t)fd;
    const struct memory_reader *memory = decoder->memory;
    if (decoder->capturing == decoder->now && decoder->style->descriptors && fd >= 0 &&
        memory->describe)
        memory->describe(memory->context, decoder->builder, fd, decoder->slot, index);
    show_descriptor(decoder, fd, index);
}
