/* Numbers, strings, buffers and descriptors. */
#include <limits.h>

#include "tracer/abi/formats/formats.h"

const struct format signed_format = {.kind = FORMAT_SIGNED};
const struct format unsigned_format = {.kind = FORMAT_UNSIGNED};
const struct format hex_format = {.kind = FORMAT_HEX};
const struct format octal_format = {.kind = FORMAT_OCTAL};
const struct format text_format = {.kind = FORMAT_TEXT};
const struct format address_format = {.kind = FORMAT_ADDRESS, SIZE(8, 4)};
const struct format int_format = {.kind = FORMAT_SIGNED, SIZE(4, 4)};
const struct format u32_format = {.kind = FORMAT_UNSIGNED, SIZE(4, 4)};
const struct format u64_format = {.kind = FORMAT_UNSIGNED, SIZE(8, 8)};

const struct format bytes_format = {.kind = FORMAT_BYTES};
const struct format hex8_format = {.kind = FORMAT_HEX, SIZE(1, 1)};
const struct format hex32_format = {.kind = FORMAT_HEX, SIZE(4, 4)};

static void show_error(struct decoder *decoder, struct datum datum)
{
    const char *name = errno_name((int)signed_in(datum));
    if (name)
        show_constant(decoder, RADIX_UNSIGNED, signed_in(datum), name);
    else
        print_unsigned(decoder->out, number_in(datum));
}

/* A number, or an error as the kernel returns it. */
static void show_status(struct decoder *decoder, struct datum datum)
{
    char text[32];
    int64_t status = signed_in(datum);
    if (!result_is_error(status) || !errno_name((int)-status)) {
        print_signed(decoder->out, status);
        return;
    }
    snprintf(text, sizeof text, "-%s", errno_name((int)-status));
    show_constant(decoder, RADIX_SIGNED, status, text);
}

static void show_text_data(struct decoder *decoder, struct datum datum)
{
    show_quoted(decoder, datum.bytes, datum.size, false);
}

const struct format error_format = {CUSTOM(show_error, 0)};
const struct format status_format = {CUSTOM(show_status, 0), SIZE(4, 4)};
const struct format text_data_format = {CUSTOM(show_text_data, 0), SIZE(1, 1)};

const struct format boxed_int_format = {BOXED(AS(signed), 4, 4)};
const struct format boxed_uint_format = {BOXED(AS(unsigned), 4, 4)};

const struct format boxed_ulong_format = {BOXED(AS(unsigned), 8, 4)};
const struct format boxed_s64_format = {BOXED(AS(signed), 8, 8)};
const struct format boxed_u64_format = {BOXED(AS(unsigned), 8, 8)};
const struct format boxed_address_format = {BOXED(AS(address), 8, 4)};

/* The tracer names the descriptors that are arguments by their kind; any other is ours to name. */
static void show_fd(struct decoder *decoder, struct datum datum)
{
    int fd = (int)signed_in(datum);
    enum argument_kind kind = decoder->slot < MAX_ARGUMENTS
                                  ? syscall_row(decoder->event->call)->arguments[decoder->slot].kind
                                  : ARG_INT;
    if (kind == ARG_FD || kind == ARG_DIRFD)
        show_descriptor(decoder, fd, 0);
    else
        show_nested_descriptor(decoder, fd);
}

const struct format fd_format = {CUSTOM(show_fd, 0), SIZE(4, 4)};
const struct format boxed_fd_format = {BOXED(AS(fd), 4, 4)};

static void show_fd_pair(struct decoder *decoder, struct datum datum)
{
    struct datum pair = peek_bytes(decoder, number_in(datum), 8);
    if (pair.size < 4) {
        print_address(decoder->out, number_in(datum));
        return;
    }
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (uint32_t i = 0; i < pair.size / 4 && show_item(decoder, i); i++) {
        int fd = (int)load(pair.bytes + 4 * i, 4);
        if (event_attachment_at(decoder->event, ATTACH_NAME, decoder->slot, i))
            show_descriptor(decoder, fd, i);
        else
            show_nested_descriptor(decoder, fd);
    }
    if (pair.size < 8)
        show_unreadable(decoder, number_in(datum) + 4);
    print_end(decoder->out);
}

const struct format fd_pair_format = {OUTPUT(show_fd_pair)};

static void show_path(struct decoder *decoder, struct datum datum)
{
    const struct attachment *path = event_attachment(decoder->event, ATTACH_STRING, decoder->slot);
    if (!path) {
        print_address(decoder->out, number_in(datum));
        return;
    }
    show_quoted(decoder, path->data, smaller(path->size, PATH_MAX - 1),
                (path->flags & ATTACHMENT_TRUNCATED) || path->size >= PATH_MAX);
}

const struct format path_format = {CUSTOM(show_path, 0)};

static void show_string(struct decoder *decoder, struct datum datum)
{
    size_t limit = decoder->style->string_limit;
    const struct attachment *given = event_attachment(decoder->event, ATTACH_STRING, decoder->slot);
    if (!given) {
        show_string_at(decoder, number_in(datum), limit);
        return;
    }
    show_quoted(decoder, given->data, smaller(given->size, limit), given->size > limit);
}

const struct format string_format = {CUSTOM(show_string, ON_ENTRY)};

/* The next argument is the length. A datagram's result can be more than was copied. */
static uint64_t buffer_size(const struct decoder *decoder)
{
    uint64_t length = argument(decoder, decoder->slot + 1), result = argument(decoder, SLOT_RESULT);
    if (decoder->now == ON_ENTRY)
        return length;
    return syscall_row(decoder->event->call)->classes & CLASS_NETWORK ? smaller(result, length)
                                                                      : result;
}

static void show_buffer(struct decoder *decoder, struct datum datum)
{
    show_payload(decoder, number_in(datum), buffer_size(decoder));
}

static void show_random_bytes(struct decoder *decoder, struct datum datum)
{
    show_data(decoder, number_in(datum), buffer_size(decoder), HEX_ALWAYS);
}

const struct format buffer_in_format = {CUSTOM(show_buffer, ON_ENTRY)};
const struct format buffer_out_format = {OUTPUT(show_buffer)};
const struct format random_bytes_format = {OUTPUT(show_random_bytes)};

/* A read fills its buffers in order, and only as far as its result. */
static void show_iovec_base(struct decoder *decoder, struct datum datum)
{
    uint64_t length = load_word(decoder, datum.record, 1);
    bool sent = decoder->event->call == CALL_sendmmsg;
    if (decoder->now == ON_EXIT && !event_succeeded(decoder->event) && !sent) {
        print_address(decoder->out, number_in(datum));
        return;
    }
    if (decoder->now == ON_EXIT && !sent) {
        if (decoder->data_left == UINT64_MAX)
            decoder->data_left = argument(decoder, SLOT_RESULT);
        length = smaller(length, decoder->data_left);
        decoder->data_left -= length;
    }
    show_payload(decoder, number_in(datum), length);
}

static const struct format iovec_base_format = {CUSTOM(show_iovec_base, 0)};
const struct format iovec_format = {STRUCTURE(16, 8, MEMBER(iov_base, WORD(0), AS(iovec_base)),
                                              MEMBER(iov_len, WORD(1), AS(unsigned)))};
const struct format remote_iovec_format = {STRUCTURE(16, 8, MEMBER(iov_base, WORD(0), AS(address)),
                                                     MEMBER(iov_len, WORD(1), AS(unsigned)))};

/* The buffers are listed even if the read failed. The next argument is their count. */
static void show_filled_iovecs(struct decoder *decoder, struct datum datum)
{
    await_exit(decoder);
    show_vector(decoder, AS(iovec), number_in(datum), argument(decoder, decoder->slot + 1));
}

const struct format filled_iovecs_format = {CUSTOM(show_filled_iovecs, ON_EXIT),
                                            .target = AS(iovec)};

static void show_whole_string(struct decoder *decoder, struct datum datum)
{
    show_string_at(decoder, number_in(datum), PATH_MAX - 1);
}

const struct format whole_string_format = {CUSTOM(show_whole_string, ON_ENTRY)};

/* The result counts the NUL. */
static void show_returned_path(struct decoder *decoder, struct datum datum)
{
    uint64_t size = argument(decoder, SLOT_RESULT);
    show_string_at(decoder, number_in(datum), size ? smaller(size, PATH_MAX) - 1 : PATH_MAX - 1);
}

const struct format returned_path_format = {OUTPUT(show_returned_path)};
const struct format unused_format = {IF_FLAG(NULL, 0, 0)}; /* Never shown. */
