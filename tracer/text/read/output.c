#include "tracer/text/read/output.h"

#include "tracer/text/read/value.h"

enum { MAX_EXACT_SIZE = 16 << 20, ENDING_REACH = 100, COMPARED_BYTES = 64 };

/* The data as strace shows it. */
struct shown_data {
    char start[COMPARED_BYTES]; /* Up to any byte that a terminal or a copy from one may change. */
    size_t start_size, size;
    bool whole;
};

/* From the beginning of the last argument to the end of the body; false if it is not there. */
static bool find_tail(const struct line *line, struct span *second, struct span *tail)
{
    *tail = line->body;
    *second = span_of(tail->at, 0);
    for (int i = 0; i < syscall_row(line->call)->argument_count - 1; i++) {
        struct item item;
        if (!take_item(tail, &item) || !take(tail, ","))
            return false;
        take_label(&item.text);
        *second = i == 1 ? item.text : *second;
    }
    take(tail, " ");
    take_label(tail);
    return true;
}

static struct shown_data data_in(struct span argument)
{
    struct shown_data data = {0};
    struct span inside;
    bool truncated;
    if (!read_quoted(argument, &inside, &truncated))
        return data;
    char *bytes = reallocate(NULL, span_size(inside) + 1, 1);
    data.size = span_unescape(inside, bytes);
    data.whole = !truncated;
    for (; data.start_size < MIN(data.size, COMPARED_BYTES) && bytes[data.start_size] >= ' ';
         data.start_size++)
        data.start[data.start_size] = bytes[data.start_size];
    free(bytes);
    return data;
}

static bool may_begin_with(struct span output, const struct shown_data *data)
{
    return span_size(output) >= data->start_size &&
           memcmp(output.at, data->start, data->start_size) == 0;
}

static bool ends_call(struct span text, uint64_t count)
{
    uint64_t result;
    if (span_starts(text, " <unfinished ...>") || span_starts(text, " <detached ...>"))
        return true;
    return (text.at = result_after(text)) && take_decimal(&text, &result) && result == count;
}

static bool is_bare_number(struct span text)
{
    uint64_t number;
    return take_number(&text, &number) && span_is_empty(text);
}

/* Where the arguments stop, in a call that has an ending. */
static const char *end_of_arguments(const struct line *line)
{
    bool has_result = line->ending == ENDING_RESULT || line->ending == ENDING_DOUBTFUL;
    const char *bracket = has_result ? last_result_bracket(line->body) : NULL;
    return bracket ? bracket : line->body.end;
}

static bool ends_after(const struct line *line, struct input *input, uint64_t count,
                       struct exact_output *output)
{
    size_t in_line = span_size(line->text) - output->start;
    output->ends_in_line = count <= in_line;
    output->end = output->start + MIN(count, in_line);
    if (output->ends_in_line)
        return ends_call((struct span){line->text.at + output->end, line->text.end}, count);
    output->ahead = count - in_line - 1;
    input_fill(input, output->ahead + ENDING_REACH);
    return output->ahead < input_available(input) &&
           ends_call((struct span){input->next + output->ahead, input->end}, count);
}

bool find_exact_output(const struct line *line, struct input *input, struct exact_output *output)
{
    struct span argument, tail;
    if (line->call != CALL_write || !find_tail(line, &argument, &tail))
        return false;
    struct shown_data data = data_in(argument);
    const char *end = end_of_arguments(line);
    bool looks_clean = line->ending != ENDING_NONE && end >= tail.at &&
                       is_bare_number((struct span){tail.at, end});
    /* Without data to compare, "242) = 2" is more likely a short write, except on a terminal. */
    bool may_be_terminal =
        (*line->body.at == '1' || *line->body.at == '2') && !is_digit(line->body.at[1]);
    if (looks_clean && !data.start_size && !may_be_terminal)
        return false;
    /* Output that begins with digits makes any beginning of the number a candidate. */
    for (uint64_t count = 0; is_digit(span_first(tail));) {
        count = 10 * count + (uint64_t)(*tail.at++ - '0');
        if (count == 0 || count > MAX_EXACT_SIZE ||
            (looks_clean && !data.start_size && tail.at + count > end))
            break;
        output->start = (size_t)(tail.at - line->text.at);
        if ((data.whole ? count == data.size : count > data.size) &&
            may_begin_with((struct span){tail.at, line->text.end}, &data) &&
            ends_after(line, input, count, output))
            return true;
    }
    return false;
}

static size_t take_expected(struct span tail, uint64_t expected)
{
    char digits[sizeof "18446744073709551615"];
    int size = snprintf(digits, sizeof digits, "%llu", (unsigned long long)expected);
    return span_starts(tail, digits) ? (size_t)size : 0;
}

/* The size of the last argument's text, by what the second says of it; or 0. */
static size_t size_by_data(const struct line *line, struct span argument, struct span tail)
{
    if (line->call == CALL_writev) {
        uint64_t count = 0;
        struct span list = list_inside(argument);
        for (struct item item; take_element(&list, &item); count++)
            if (span_starts(item.text, "..."))
                return 0;
        return count ? take_expected(tail, count) : 0;
    }
    struct shown_data data = data_in(argument);
    if (data.whole)
        return take_expected(tail, data.size);
    for (size_t size = 1; data.start_size && size <= span_size(tail) && is_digit(tail.at[size - 1]);
         size++)
        if (may_begin_with((struct span){tail.at + size, tail.end}, &data))
            return size;
    return 0;
}

struct span find_likely_output(const struct line *line, size_t newlines)
{
    struct span argument, tail, none = span_of(line->body.end, 0);
    const char *end = end_of_arguments(line);
    if (line->ending == ENDING_NONE || !find_tail(line, &argument, &tail) || end <= tail.at)
        return none;
    tail.end = end;
    struct span rest = tail, result = line->result;
    uint64_t value, written = 0;
    bool is_number = take_number(&rest, &value);
    while (!is_number && (is_capital(span_first(rest)) || take(&rest, "|")))
        take_word(&rest);
    if (is_number && take(&rest, " /*"))
        take_through(&rest, "*/");
    size_t longest = (size_t)(rest.at - tail.at);
    bool looks_clean = span_is_empty(rest) || span_starts(rest, " <unfinished");
    if (!longest || (looks_clean && !newlines && line->call != CALL_writev))
        return none;
    size_t size = size_by_data(line, argument, tail);
    if (!size && take_decimal(&result, &written) && !(looks_clean && !newlines))
        size = span_size(tail) + newlines - written;
    return (struct span){tail.at + (size && size <= longest ? size : longest), end};
}

static bool begins_returned_value(struct span text)
{
    return span_starts(text, "\"") || span_starts(text, "[{") || span_starts(text, "0x") ||
           span_starts(text, "NULL, ");
}

const char *find_echo(const struct line *line, struct span piece)
{
    struct span rest = line->body;
    struct item first;
    if (line->kind != LINE_CALL ||
        (line->call != CALL_read && line->call != CALL_wait4 && line->call != CALL_waitpid) ||
        !begins_returned_value(piece) || !take_item(&rest, &first) || !take(&rest, ", "))
        return NULL;
    return begins_returned_value(rest) ? NULL : rest.at;
}
