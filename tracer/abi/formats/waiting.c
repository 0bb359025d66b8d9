/* poll, select and epoll. */
#include "tracer/abi/formats/formats.h"

const struct format poll_events_format = {
    FLAGS("POLL???", N(POLLIN, 1), N(POLLPRI, 2), N(POLLOUT, 4), N(POLLERR, 8), N(POLLHUP, 0x10),
          N(POLLNVAL, 0x20), N(POLLRDNORM, 0x40), N(POLLRDBAND, 0x80), N(POLLWRNORM, 0x100),
          N(POLLWRBAND, 0x200), N(POLLMSG, 0x400), N(POLLREMOVE, 0x1000), N(POLLRDHUP, 0x2000),
          N(POLL_BUSY_LOOP, 0x8000))};

static bool is_watched(const struct decoder *decoder, const uint8_t *entry)
{
    (void)decoder;
    return (int)load(entry, 4) >= 0;
}

const struct format pollfd_format = {
    STRUCTURE(8, 8, MEMBER(fd, AT(0, 4), AS(fd)),
              MEMBER(events, AT(4, 2), AS(poll_events), .present = is_watched))};
static const struct format poll_answer_format = {
    STRUCTURE(8, 8, MEMBER(fd, AT(0, 4), AS(signed)), MEMBER(revents, AT(6, 2), AS(poll_events)))};

/* The kernel updates the timeout of all but plain poll. */
void show_time_left_in_result(struct decoder *decoder, bool *first, int slot)
{
    const struct format *timeout = argument_format(decoder->event->call, slot)->target;
    const uint8_t *left =
        timeout ? peek_all(decoder, argument(decoder, slot), size_of(decoder, timeout)) : NULL;
    if (!left && !(timeout && argument(decoder, slot) && (decoder->event->flags & KNOWN_CONTENTS)))
        return;
    print_symbols(decoder->out, *first ? " (left " : ", left ");
    if (left)
        show_datum(decoder, timeout, datum_at(left, 0, size_of(decoder, timeout)));
    else
        print_address(decoder->out, argument(decoder, slot));
    *first = false;
}

enum { MAX_WATCHED = 1 << 20 };

static void show_poll_result(struct decoder *decoder, struct datum datum)
{
    print_unsigned(decoder->out, number_in(datum));
    if (!number_in(datum)) {
        print_symbols(decoder->out, " (Timeout)");
        return;
    }
    struct datum all =
        peek_bytes(decoder, argument(decoder, 0), 8 * smaller(argument(decoder, 1), MAX_WATCHED));
    if (!argument(decoder, 0) || !argument(decoder, 1))
        return;
    size_t shown = 0;
    for (size_t offset = 0; offset + 8 <= all.size; offset += 8) {
        if (!load(all.bytes + offset + 6, 2))
            continue;
        if (!shown) {
            print_symbols(decoder->out, " (");
            print_begin(decoder->out, COMPOUND_ARRAY);
        }
        if (!show_item(decoder, shown++))
            break;
        show_datum(decoder, AS(poll_answer), datum_at(all.bytes, offset, 8));
    }
    size_t readable = all.size / 8;
    if (readable < smaller(argument(decoder, 1), MAX_WATCHED) && shown <= item_limit(decoder) &&
        (decoder->event->flags & KNOWN_CONTENTS) && !decoder->style->shallow) {
        if (!shown++) {
            print_symbols(decoder->out, " (");
            print_begin(decoder->out, COMPOUND_ARRAY);
        }
        print_item(decoder->out);
        print_address(decoder->out, argument(decoder, 0) + 8 * readable);
    }
    bool first = !shown;
    if (shown)
        print_end(decoder->out);
    show_time_left_in_result(decoder, &first, 2);
    print_symbols(decoder->out, first ? "" : ")");
}

const struct format poll_result_format = {CUSTOM(show_poll_result, ON_EXIT)};

static size_t set_bits(const struct decoder *decoder)
{
    return (int64_t)argument(decoder, 0) < 0 ? 0 : smaller(argument(decoder, 0), MAX_WATCHED);
}

/* The kernel reads whole words. */
static size_t set_size(const struct decoder *decoder)
{
    size_t word = word_size(decoder);
    return (set_bits(decoder) + 8 * word - 1) / (8 * word) * word;
}

static bool is_member(const uint8_t *set, size_t fd)
{
    return set[fd / 8] >> fd % 8 & 1;
}

static void show_fd_set(struct decoder *decoder, struct datum datum)
{
    const uint8_t *set = peek_or_show_address(decoder, number_in(datum), set_size(decoder));
    if (!set)
        return;
    print_begin(decoder->out, COMPOUND_SET);
    for (size_t fd = 0; fd < set_bits(decoder); fd++) {
        if (is_member(set, fd)) {
            print_item(decoder->out);
            show_nested_descriptor(decoder, (int)fd);
        }
    }
    print_end(decoder->out);
}

const struct format fd_set_format = {CUSTOM(show_fd_set, ON_ENTRY)};

static void show_select_result(struct decoder *decoder, struct datum datum)
{
    static const char *const labels[] = {"in [", "out [", "except ["};
    print_unsigned(decoder->out, number_in(datum));
    if (!number_in(datum)) {
        print_symbols(decoder->out, " (Timeout)");
        return;
    }
    bool first = true;
    uint64_t left = number_in(datum);
    for (int i = 0; i < 3; i++) {
        const uint8_t *set = peek_all(decoder, argument(decoder, i + 1), set_size(decoder));
        bool empty = true;
        for (size_t fd = 0; set && left && fd < set_bits(decoder); fd++) {
            if (!is_member(set, fd))
                continue;
            if (empty)
                print_symbols(decoder->out, first ? " (" : ", ");
            print_symbols(decoder->out, empty ? labels[i] : " ");
            print_unsigned(decoder->out, fd);
            first = empty = false;
            left--;
        }
        print_symbols(decoder->out, empty ? "" : "]");
    }
    show_time_left_in_result(decoder, &first, 4);
    print_symbols(decoder->out, first ? "" : ")");
}

const struct format select_result_format = {CUSTOM(show_select_result, ON_EXIT)};

static const struct format epoll_events_format = {FLAGS(
    "EPOLL???", N(EPOLLIN, 1), N(EPOLLPRI, 2), N(EPOLLOUT, 4), N(EPOLLERR, 8), N(EPOLLHUP, 0x10),
    N(EPOLLNVAL, 0x20), N(EPOLLRDNORM, 0x40), N(EPOLLRDBAND, 0x80), N(EPOLLWRNORM, 0x100),
    N(EPOLLWRBAND, 0x200), N(EPOLLMSG, 0x400), N(EPOLLRDHUP, 0x2000), N(EPOLLEXCLUSIVE, 0x10000000),
    N(EPOLLWAKEUP, 0x20000000), N(EPOLLONESHOT, 0x40000000), N(EPOLLET, 0x80000000))};
static const struct format epoll_data_format = {
    STRUCTURE(8, 8, MEMBER(u32, AT(0, 4), AS(unsigned)), MEMBER(u64, AT(0, 8), AS(unsigned)))};
const struct format epoll_event_format = {STRUCTURE(
    12, 12, MEMBER(events, AT(0, 4), AS(epoll_events)), MEMBER(data, AT(4, 8), AS(epoll_data)))};

const struct format epoll_flags_format = {FLAGS("EPOLL_???", N(EPOLL_CLOEXEC, 0x80000))};
const struct format epoll_operation_format = {CHOICE("EPOLL_CTL_???", N(EPOLL_CTL_ADD, 1),
                                                     TAKES(EPOLL_CTL_DEL, 2, AS(address)),
                                                     N(EPOLL_CTL_MOD, 3))};
const struct format epoll_change_format = {OPERAND(1, AS(epoll_operation), 1, IN(epoll_event))};
