/* The index of constants holds whatever name the formats can print, found by walking them. */
#include "tracer/abi/formats/constants.h"

#include <pthread.h>

#include "stctrace/name_index.h"
#include "tracer/abi/formats/formats.h"

/* Names that custom formats write, or that other versions of strace do. */
static const struct name others[] = {N(AT_FDCWD, -100),
                                     N(IPC_64, 0x100),
                                     N(O_ASYNC, 0x2000),
                                     N(O_NDELAY, 0x800),
                                     N(MAP_ANON, 32),
                                     N(MAP_HUGE_SHIFT, 26),
                                     N(MFD_HUGE_SHIFT, 26),
                                     N(AT_STATX_SYNC_TYPE, 0x6000),
                                     N(FALLOC_FL_ALLOCATE_RANGE, 0),
                                     N(FUTEX_CLOCK_REALTIME, 256),
                                     {0}};

static struct name_entry entries[16384];
static struct name_index constants = {entries, 0, COUNT_OF(entries)};

static void index_format(const struct format *format);

/* Two ioctl requests can have one number, and are then shown as "A or B". */
static void index_names(const struct name *names)
{
    for (const struct name *name = names; name && name->text; name++) {
        for (const char *text = name->text; text;) {
            const char *next = strstr(text, " or ");
            name_index_add(&constants, text, next ? (size_t)(next - text) : strlen(text),
                           name->value);
            text = next ? next + strlen(" or ") : NULL;
        }
        for (int i = 0; name->operands && i < OPERAND_COUNT; i++)
            index_format(name->operands[i]);
    }
}

static void index_format(const struct format *format)
{
    if (!format)
        return;
    index_names(format->names);
    index_format(format->target);

    if (format->kind == FORMAT_OPERAND && format->operand == 1 && format->mask)
        index_format(format->selector);
    for (const struct member *member = format->members; member && member->format; member++)
        index_format(member->format);
}

static void index_text(const char *text, int number)
{
    if (text)
        name_index_add(&constants, text, strlen(text), (uint64_t)number);
}

static void index_constants(void)
{
    index_names(others);
    index_format(AS(file_type));
    index_format(AS(cmsg_type));
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        for (int slot = 0; slot < syscall_row(call)->argument_count; slot++)
            index_format(argument_format(call, slot));
    for (int number = 0; number <= MAX_ERRNO; number++) {
        index_text(errno_name(number), number);
        index_text(signal_name(number), number);
    }
}

bool constant_by_name(const char *name, size_t length, uint64_t *value)
{
    static pthread_once_t indexed = PTHREAD_ONCE_INIT;
    pthread_once(&indexed, index_constants);
    const struct name_entry *entry = name_index_probe(&constants, name, length);
    if (entry->text)
        *value = entry->value;
    return entry->text != NULL;
}
