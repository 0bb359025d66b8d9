#include "tracer/text/read/damage.h"

#include "stctrace/memory.h"
#include "tracer/text/read/value.h"

bool argument_is_understood(struct span value)
{
    char first = span_first(value);
    if (first == '"') {
        const char *quote = closing_quote((struct span){value.at + 1, value.end});
        return !quote || quote + 1 == value.end ||
               !(is_word_byte(quote[1]) || strchr("/\"", quote[1]));
    }
    if ((uint8_t)first >= 0x80 || (first && strchr("&\\'`", first)))
        return false;
    take_word(&value);
    return !span_starts(value, ": ") && !span_starts(value, "&lt;");
}

/* `text` starts after "(" or "[". A line may have been cut before the other bracket. */
static void take_remark(struct span *text)
{
    for (struct item item; take_item(text, &item) && take(text, ",");)
        continue;
    text->at += !span_is_empty(*text);
}

bool result_tail_is_understood(struct span tail)
{
    if (span_first(tail) == '<') {
        struct span name = decoration_at(tail);
        tail.at = span_is_empty(name) ? tail.end : name.end;
    }
    for (bool first = true; take_blanks(&tail) && !span_is_empty(tail); first = false) {
        if (take(&tail, "(") || take(&tail, "["))
            take_remark(&tail);
        else if (first && is_capital(*tail.at))
            take_word(&tail);
        else if (!(take(&tail, "/*") ? take_through(&tail, "*/")
                                     : take(&tail, "<") && take_through(&tail, ">")))
            return false;
    }
    return span_is_empty(tail);
}

bool line_is_understood(const struct line *line)
{
    if (line->kind != LINE_CALL || line->ending != ENDING_RESULT)
        return true;
    struct line whole = *line;
    line_split(&whole);
    if (whole.ending != ENDING_RESULT)
        return !damage_of(line->text);
    for (int i = 0; i < whole.argument_count; i++) {
        take_label(&whole.arguments[i].text);
        if (!argument_is_understood(whole.arguments[i].text))
            return line_operation(line) == OP_NONE && !damage_of(line->text);
    }
    uint64_t value;
    return (take(&whole.result, "?") || take_number(&whole.result, &value)) &&
           result_tail_is_understood(whole.result);
}

const char *other_tracer_of(const struct line *line)
{
    bool has_name = line_is_call(line) || line->kind == LINE_UNREADABLE;
    struct span lead = {line->text.at, has_name ? line->name.at : line->text.end};
    if (span_find(lead, " strace.go:") || span_ends(lead, "] X "))
        return "is a gVisor debug log, whose \"strace\" lines are not strace's";
    struct span text = line->text;
    int64_t time;
    take_blanks(&text);
    if (take_seconds(&text, &time) && take(&text, " (") && span_find(text, " ms): "))
        return "is the output of perf trace; trace the program with stctrace or strace";
    if (span_starts(text, "SYSCALL[") && span_find(text, ") sys_"))
        return "is the output of valgrind --trace-syscalls; trace the program with stctrace or "
               "strace";
    if (span_starts(text, "# tracer: ") || span_find(lead, " syscalls:sys_enter_"))
        return "is the output of ftrace or perf script; trace the program with stctrace or strace";
    return NULL;
}

static bool has_any(struct span text, const char *const *marks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (span_find(text, marks[i]))
            return true;
    return false;
}

static bool has_second_call(struct span text)
{
    for (const char *bracket; (bracket = span_find_byte(text, ')')); text.at = bracket + 1) {
        const char *result = result_after((struct span){bracket, text.end});
        if (result)
            return last_result_bracket((struct span){result, text.end}) != NULL;
    }
    return false;
}

enum damage damage_of(struct span text)
{
    static const char *const markup[] = {"&quot;", "&lt;", "&gt;",   "&#",
                                         "&nbsp;", "<br",  "</span>"};
    /* strace escapes these. The first stands for curly quotes, long dashes and the ellipsis. */
    static const char *const typography[] = {"\xe2\x80", "\xc2\xab", "\xc2\xa0", "\xe2\x88\x92"};
    text = span_trimmed(text);
    if (span_starts(text, "{\"") || span_starts(text, "[{\"") ||
        (span_starts(text, "\"") && span_find(text, "\": \"")))
        return DAMAGE_JSON;
    if (has_any(text, markup, COUNT_OF(markup)))
        return DAMAGE_HTML;
    if (has_any(text, typography, COUNT_OF(typography)))
        return DAMAGE_TYPOGRAPHY;
    const char *quote = span_find_byte(text, '"'), *bracket = span_find_byte(text, '(');
    if (quote && bracket && quote < bracket &&
        span_find_byte((struct span){bracket, text.end}, '"'))
        return DAMAGE_QUOTING;
    return has_second_call(text) ? DAMAGE_LINE_ENDS : DAMAGE_UNKNOWN;
}

bool is_damaged_call(struct span text)
{
    const char *bracket = span_find_byte(text, '('), *name = bracket;
    if (!bracket || !span_find_byte((struct span){bracket, text.end}, '='))
        return false;
    while (name > text.at && is_word_byte(name[-1]))
        name--;
    return name < bracket && syscall_by_name(name, (size_t)(bracket - name)) != CALL_UNKNOWN &&
           damage_of(text) != DAMAGE_UNKNOWN;
}

const char *damage_advice(enum damage damage)
{
    static const char *const advice[DAMAGE_COUNT] = {
        [DAMAGE_JSON] = "its lines are wrapped in JSON; take the text out first, as with "
                        "jq -j .log or jq -r .message",
        [DAMAGE_HTML] = "it has HTML in it; use the page's raw text, or the original file",
        [DAMAGE_TYPOGRAPHY] = "a web page or an editor has changed its quotes, dots, dashes or "
                              "blanks; use the raw text, or the original file",
        [DAMAGE_QUOTING] = "its lines have been put in quotes, as by a logger or a spreadsheet; "
                           "take the text out first",
        [DAMAGE_LINE_ENDS] = "its line ends were lost, so that several calls share a line; use "
                             "the original file",
    };
    return advice[damage];
}
