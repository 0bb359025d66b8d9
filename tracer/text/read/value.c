#include "tracer/text/read/value.h"

#include <linux/ioctl.h>
#include <sys/sysmacros.h>

#include "stctrace/clock.h"
#include "stctrace/memory.h"
#include "tracer/abi/formats/constants.h"
#include "tracer/text/read/syntax.h"

enum { NO_DIGIT = 16 };

static unsigned digit_value(char c)
{
    if (is_digit(c))
        return (unsigned)(c - '0');
    c |= 'a' - 'A';
    return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a' + 10) : NO_DIGIT;
}

/* Up to `limit` digits of `bits` bits each. */
static bool take_digits(struct span *text, unsigned bits, size_t limit, uint64_t *value)
{
    const char *at = text->at, *end = limit < span_size(*text) ? at + limit : text->end;
    uint64_t sum = 0;
    for (unsigned digit; at < end && (digit = digit_value(*at)) < 1U << bits; at++) {
        if (sum >> (64 - bits))
            return false;
        sum = sum << bits | digit;
    }
    if (at == text->at)
        return false;
    text->at = at;
    *value = sum;
    return true;
}

bool take_hexadecimal(struct span *text, uint64_t *value)
{
    return take_digits(text, 4, SIZE_MAX, value);
}

bool take_number(struct span *text, uint64_t *value)
{
    char first = span_first(*text);
    if (first > '0')
        return take_decimal(text, value);
    const char *start = text->at;
    bool negative = take(text, "-");
    bool read = span_first(*text) != '0' ? take_decimal(text, value)
                : take(text, "0x")       ? take_hexadecimal(text, value)
                                         : take_digits(text, 3, SIZE_MAX, value);
    if (!read)
        text->at = start;
    else if (negative)
        *value = -*value;
    return read;
}

bool take_seconds(struct span *text, int64_t *nanoseconds)
{
    static const uint32_t scales[] = {1000000000, 100000000, 10000000, 1000000, 100000,
                                      10000,      1000,      100,      10,      1};
    uint64_t seconds, fraction = 0;
    if (!take_decimal(text, &seconds) || seconds > MAX_SECONDS)
        return false;
    if (take(text, ".")) {
        const char *start = text->at;
        if (!take_decimal(text, &fraction) || (size_t)(text->at - start) >= COUNT_OF(scales))
            return false;
        fraction *= scales[text->at - start];
    }
    *nanoseconds = (int64_t)seconds * SECOND + (int64_t)fraction;
    return true;
}

static bool take_device(struct span *text, uint64_t *value)
{
    uint64_t major_number, minor_number;
    if (!take_number(text, &major_number) || !take(text, ", ") || !take_number(text, &minor_number))
        return false;
    *value = makedev((unsigned)major_number, (unsigned)minor_number);
    return take(text, ")");
}

/* "_IOC_READ|_IOC_WRITE, 0xee, 0xdd, 0x4)": direction, type, number and size. */
static bool take_request(struct span *text, uint64_t *value)
{
    uint64_t direction = 0, type, number, size;
    do {
        direction |= take(text, "_IOC_READ")    ? _IOC_READ
                     : take(text, "_IOC_WRITE") ? _IOC_WRITE
                                                : 0;
    } while (take(text, "|"));
    take(text, "_IOC_NONE");
    if (!take(text, ", ") || !take_number(text, &type) || !take(text, ", ") ||
        !take_number(text, &number) || !take(text, ", ") || !take_number(text, &size))
        return false;
    *value = _IOC(direction, type, number, size);
    return take(text, ")");
}

static bool take_name(struct span *text, uint64_t *value)
{
    bool known = false;
    do { /* An ioctl request can have several: "BTRFS_IOC_CLONE or FICLONE". */
        struct span name = take_word(text);
        if (span_is_empty(name))
            return known;
        if (span_is(name, "NULL")) {
            *value = 0;
            return true;
        }
        if (span_is(name, "makedev"))
            return take(text, "(") && take_device(text, value);
        if (span_is(name, "_IOC"))
            return take(text, "(") && take_request(text, value);
        known = known || constant_by_name(name.at, span_size(name), value);
    } while (take(text, " or "));
    return known;
}

static bool take_term(struct span *text, uint64_t *value)
{
    bool known = take_number(text, value) || take_name(text, value);
    if (span_is_empty(*text))
        return known;
    if (take(text, "<<")) {
        uint64_t shift;
        known = (take_number(text, &shift) || take_name(text, &shift)) && known && shift < 64;
        *value = known ? *value << shift : 0;
    }
    if (take(text, " /*"))
        take_through(text, "*/");
    return known;
}

bool read_value(struct span text, uint64_t *value)
{
    bool known = false;
    uint64_t sum = 0;
    do {
        uint64_t term = 0;
        if (take_term(&text, &term)) {
            sum |= term;
            known = true;
        }
    } while (take(&text, "|"));
    *value = sum;
    return known;
}

static char take_escape(struct span *text)
{
    static const char letters[] = "abtnvfr"; /* In the order of their codes, from 7. */
    uint64_t code;
    if (take_digits(text, 3, 3, &code))
        return (char)code;
    if (span_is_empty(*text))
        return '\\';
    char letter = *text->at++;
    if (letter == 'x' && take_digits(text, 4, 2, &code))
        return (char)code;
    const char *found = memchr(letters, letter, sizeof letters - 1);
    return (char)(found ? '\a' + (found - letters) : letter);
}

size_t span_unescape(struct span text, char *out)
{
    char *end = out;
    for (const char *backslash; (backslash = span_find_byte(text, '\\'));) {
        end = mempcpy(end, text.at, (size_t)(backslash - text.at));
        text.at = backslash + 1;
        *end++ = take_escape(&text);
    }
    memcpy(end, text.at, span_size(text));
    return (size_t)(end - out) + span_size(text);
}

bool read_quoted(struct span text, struct span *inside, bool *truncated)
{
    const char *quote = take(&text, "\"") ? closing_quote(text) : NULL;
    if (!quote)
        return false;
    *inside = (struct span){text.at, quote};
    *truncated = span_starts((struct span){quote + 1, text.end}, "...");
    return true;
}
