/* In order: pid, <command>, SELinux context, time, relative time, call number, address. */
#include "stctrace/clock.h"
#include "tracer/text/read/line.h"
#include "tracer/text/read/value.h"

/* A time with fewer seconds than this is taken for -r's; the reader of the file may know better. */
#define EARLIEST_EPOCH_TIME (100000000 * SECOND)

enum { MAX_BRACKET_SIZE = 256, WIDTH_OF_A_NUMBER = 4 };

bool take_tid(struct span *text, int32_t *tid)
{
    uint64_t number;
    if (!take_decimal(text, &number) || number == 0 || number > MAX_PID)
        return false;
    *tid = (int32_t)number;
    return true;
}

static void take_pid(struct span *text, struct line *line, bool indented)
{
    struct span rest = *text, command_name = line->command_name;
    bool bracketed = take(&rest, "[pid");
    uint64_t tid;
    if (bracketed)
        take_blanks(&rest);
    if (!take_decimal(&rest, &tid) || tid == 0 || tid > MAX_PID)
        return;
    if (take(&rest, "<")) {
        command_name.at = rest.at;
        if (!(command_name.end = span_find_byte(rest, '>')))
            return;
        rest.at = command_name.end + 1;
    }
    if (bracketed ? !take(&rest, "]") : !is_blank(span_first(rest)))
        return;
    bool is_line_number = indented && !bracketed && span_first(rest) == '\t'; /* From cat -n. */
    if (!is_line_number) {
        line->prefix.tid = (int32_t)tid;
        line->command_name = command_name;
    }
    take_blanks(&rest);
    text->at = rest.at;
}

/* Takes "09:". */
static bool take_clock_field(struct span *text, int limit, int64_t *sum)
{
    const char *at = text->at;
    if (span_size(*text) < 3 || !is_digit(at[0]) || !is_digit(at[1]) || at[2] != ':')
        return false;
    int value = 10 * (at[0] - '0') + at[1] - '0';
    *sum = 60 * (*sum + value);
    text->at += 3;
    return value < limit;
}

static bool take_time_of_day(struct span *text, int64_t *time)
{
    int64_t seconds = 0;
    if (!take_clock_field(text, 24, &seconds) || !take_clock_field(text, 60, &seconds) ||
        !take_seconds(text, time) || *time > 61 * SECOND)
        return false;
    *time += seconds * SECOND;
    return true;
}

static bool take_time(struct span *text, struct prefix *prefix)
{
    struct span rest = *text;
    int64_t time;
    bool of_day = span_size(rest) > 2 && rest.at[2] == ':';
    if (!(of_day ? take_time_of_day(&rest, &time) : take_seconds(&rest, &time)) ||
        !take_blanks(&rest))
        return false;
    if (take(&rest, "(+") && take_through(&rest, ")"))
        take_blanks(&rest);
    prefix->flags |= KNOWN_TIME;
    prefix->time = time;
    prefix->time_base = of_day                       ? TIME_OF_DAY
                        : time < EARLIEST_EPOCH_TIME ? TIME_RELATIVE
                                                     : TIME_EPOCH;
    *text = rest;
    return true;
}

/* "[  3]" of -n, "[00007f0011223344]" of -i, or "[user_t]". Others, such as "[0]", are headers. */
static bool take_bracket(struct span *text, struct prefix *prefix)
{
    size_t reach = span_size(*text) < MAX_BRACKET_SIZE ? span_size(*text) : MAX_BRACKET_SIZE;
    struct span inside = {text->at + 1, memchr(text->at, ']', reach)};
    if (!inside.end || span_starts(inside, "pid "))
        return false;
    struct span rest = {inside.end + 1, text->end};
    if (!take_blanks(&rest))
        return false;
    size_t width = span_size(inside);
    uint64_t value;
    take_blanks(&inside);
    struct span address = inside;
    bool is_context = !span_find_byte(inside, ' ') &&
                      (prefix->tid || span_ends(inside, "_t") || span_find(inside, "_t:") ||
                       span_starts(inside, "????????"));
    if ((span_size(inside) == 8 || span_size(inside) == 16) && take_hexadecimal(&address, &value) &&
        span_is_empty(address)) {
        prefix->flags |= KNOWN_IP;
        prefix->ip = value;
        prefix->narrow_ip = width == 8;
    } else if (width >= WIDTH_OF_A_NUMBER && take_decimal(&inside, &value) &&
               span_is_empty(inside)) {
        prefix->flags |= KNOWN_NUMBER;
        prefix->number = (uint32_t)value;
    } else if (!is_context) {
        return false;
    }
    *text = rest;
    return true;
}

void take_prefix(struct span *text, struct line *line)
{
    struct prefix *prefix = &line->prefix;
    *prefix = (struct prefix){0};
    bool indented = take_blanks(text);
    take_pid(text, line, indented);
    if (indented && !prefix->tid)
        take_pid(text, line, false);
    for (;;) {
        char first = span_first(*text);
        bool timed = prefix->flags & KNOWN_TIME;
        if (first == '[' ? !take_bracket(text, prefix)
                         : timed || !is_digit(first) || !take_time(text, prefix))
            return;
    }
}
