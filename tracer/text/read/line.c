#include "tracer/text/read/line.h"

#include "stctrace/memory.h"
#include "tracer/text/read/header.h"
#include "tracer/text/read/value.h"

enum {
    MAX_STRAY_PREFIX = 200, /* Bytes of someone else's text before strace's on one line. */
    MAX_MARKER_SIZE = 64,   /* Of "<unfinished ...>" and its like. */
    MAX_NOTICE_SIZE = 100,
};

/* Names that older versions of strace, or other machines, give to calls in the table. */
static const struct {
    const char *name;
    enum call_id call;
} former_names[] = {
    {"pread", CALL_pread64}, {"pwrite", CALL_pwrite64},    {"_exit", CALL_exit},
    {"old_mmap", CALL_mmap}, {"fstatat", CALL_newfstatat}, {"llseek", CALL__llseek},
    {"clone2", CALL_clone},
};

static enum call_id call_named(struct span name)
{
    enum call_id call = syscall_by_name(name.at, span_size(name));
    for (size_t i = 0; call == CALL_UNKNOWN && i < COUNT_OF(former_names); i++)
        if (span_is(name, former_names[i].name))
            call = former_names[i].call;
    return call;
}

bool ends_in_call_name(struct span name)
{
    enum { SHORTEST_GLUED_WORD = 3 };
    if (span_size(name) > MAX_STRAY_PREFIX)
        return false;
    for (size_t at = SHORTEST_GLUED_WORD; at < span_size(name); at++)
        if (name.at[at - 1] != '_' && name.at[at] != '_' &&
            call_named((struct span){name.at + at, name.end}))
            return true;
    return false;
}

static bool take_call_name(struct span *text, struct line *line)
{
    struct span rest = *text;
    take(&rest, "64:"); /* This and "#64" mark a 64-bit call in an x32 program. */
    struct span name = take_word(&rest);
    if (span_is_empty(name)) {
        while (take(&rest, "?"))
            name.end++;
    }
    if (span_is_empty(name) || is_digit(*name.at))
        return false;
    take(&rest, "#64");
    line->name = name;
    *text = rest;
    return true;
}

/* Leaves `text` where the arguments stop. */
static bool take_arguments(struct span *text, struct line *line)
{
    struct item surplus;
    line->argument_count = 0;
    for (bool more = true; more;) {
        bool fits = line->argument_count < MAX_ARGUMENTS;
        struct item *item = fits ? &line->arguments[line->argument_count] : &surplus;
        if (!take_item(text, item))
            return false;
        more = take(text, ",");
        if (!more &&
            take_suffix(&item->text, "<unfinished ...>")) { /* The task died in the call. */
            item->text = span_trimmed(item->text);
            if (item->decoration.end > item->text.end)
                item->decoration = span_of(item->text.at, 0);
        }
        if (!more && span_is_empty(item->text))
            break;
        if (fits)
            line->argument_count++;
        else
            line->arguments[MAX_ARGUMENTS - 1].text.end = item->text.end;
    }
    return true;
}

static const char *find_result_from_end(struct line *line, enum ending ending)
{
    const char *bracket = last_result_bracket(line->body);
    line->ending = bracket ? ending : ENDING_NONE;
    if (bracket)
        line->result =
            (struct span){result_after((struct span){bracket, line->body.end}), line->body.end};
    return bracket;
}

void line_split(struct line *line)
{
    struct span rest = line->body;
    if (!take_arguments(&rest, line)) {
        line->ending = ENDING_TOO_DEEP;
        return;
    }
    if (line->ending == ENDING_UNFINISHED || line->ending == ENDING_DETACHED)
        return;
    const char *result = result_after(rest);
    if (result) {
        line->result = (struct span){result, rest.end};
        line->ending = ENDING_RESULT;
        return;
    }
    const char *bracket = find_result_from_end(line, ENDING_DOUBTFUL);
    if (bracket)
        take_arguments(&(struct span){line->body.at, bracket}, line);
}

static enum ending take_marker(struct span *body)
{
    size_t reach = span_size(*body) < MAX_MARKER_SIZE ? span_size(*body) : MAX_MARKER_SIZE;
    if (reach < 2 || body->end[-1] != '>')
        return ENDING_NONE;
    struct span marker = {memrchr(body->end - reach, '<', reach), body->end};
    if (!marker.at)
        return ENDING_NONE;
    enum ending ending = ENDING_UNFINISHED;
    if (span_is(marker, "<detached ...>"))
        ending = ENDING_DETACHED;
    else if (!span_starts(marker, "<unfinished") && !span_starts(marker, "<pid changed to ") &&
             !span_starts(marker, "<ptrace("))
        return ENDING_NONE;
    body->end = marker.at;
    take_suffix(body, " ");
    return ending;
}

static void parse_call(struct line *line, struct span body, const struct call_set *wanted)
{
    line->call = call_named(line->name);
    line->ending = take_marker(&body);
    line->body = body;
    if (line->kind == LINE_CALL &&
        (call_set_has(wanted, line->call) || span_size(body) > MAX_NESTING))
        line_split(line);
    else if (line->ending == ENDING_NONE)
        find_result_from_end(line, ENDING_RESULT);
}

static enum line_kind parse_notice(struct line *line, struct span text)
{
    int32_t *tid = &line->prefix.tid;
    if (take(&text, "[ Process PID=") && take_tid(&text, tid) && take(&text, " runs in ")) {
        line->body = text;
        return LINE_PERSONALITY;
    }
    if (!take(&text, "Process ") || !take_tid(&text, tid))
        return LINE_FOREIGN;
    if (take(&text, " attached")) {
        line->body = text;
        return LINE_ATTACHED;
    }
    if (take(&text, " detached"))
        return LINE_DETACHED;
    return take(&text, " resumed") || take(&text, " suspended") ? LINE_IGNORED : LINE_FOREIGN;
}

/* strace signs a message with the path that it was run by. */
static const char *signature_before(struct span text)
{
    if (!take_suffix(&text, "strace: ") && !take_suffix(&text, "stctrace: "))
        return text.end;
    const char *start = text.end;
    if (span_ends(text, "/"))
        for (const char *at = text.end;
             at > text.at && (is_word_byte(at[-1]) || strchr("/.-", at[-1])); at--)
            if (at[-1] == '/' || at[-1] == '.')
                start = at - 1;
    return start;
}

static enum line_kind find_notice(struct line *line, struct span text, const char **start)
{
    struct span tail = text;
    if (span_size(tail) > MAX_NOTICE_SIZE)
        tail.at = tail.end - MAX_NOTICE_SIZE;
    const char *word = span_find(tail, "[ Process PID=");
    if (!word && !(word = span_find(tail, "Process ")))
        return LINE_FOREIGN;
    struct span notice = {word, text.end};
    if (span_find_byte(notice, '"') || span_find_byte(notice, '\\'))
        return LINE_FOREIGN;
    *start = signature_before((struct span){text.at, word});
    return parse_notice(line, notice);
}

const char *trailing_notice(struct span text)
{
    struct line line;
    const char *start = NULL;
    return find_notice(&line, text, &start) == LINE_FOREIGN ? NULL : start;
}

/* The rows of -c, dumps, frames that follow no call, explanations, and strace's complaints. */
static bool is_aside(struct span text)
{
    static const char *const starts[] = {"% time", "------",   "System call usage summary",
                                         "| ",     "* ",       "> /",
                                         "# ",     "strace: ", "stctrace: "};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts(text, starts[i]))
            return true;
    struct span name = text;
    while (is_digit(span_first(name)) || (!span_is_empty(name) && strchr(" .,", *name.at)))
        name.at++;
    return span_is_empty(text) ||
           (name.at > text.at && (span_is(name, "total") || call_named(name)));
}

static enum line_kind parse_from(struct line *line, struct span rest, const struct call_set *wanted)
{
    line->command_name = line->name = line->body = line->result = span_of(rest.at, 0);
    line->call = CALL_UNKNOWN;
    line->ending = ENDING_NONE;
    line->argument_count = 0;
    take_prefix(&rest, line);
    line->kind = take(&rest, "<... ") ? LINE_RESUMED : LINE_CALL;
    if (take_call_name(&rest, line)) {
        if (line->kind == LINE_CALL ? !take(&rest, "(") : !take(&rest, " resumed>"))
            return LINE_FOREIGN;
        parse_call(line, rest, wanted);
        return line->kind;
    }
    if (take(&rest, "*** ")) /* stctrace's line for an asynchronous request. */
        return span_ends(rest, "} ***") ? LINE_IGNORED : LINE_FOREIGN;
    bool is_exit = take(&rest, "+++ ");
    if (is_exit ? !take_suffix(&rest, " +++") : !take(&rest, "--- "))
        return LINE_FOREIGN;
    if (!is_exit && !take_suffix(&rest, " ---") && !span_find(rest, " {si_signo="))
        return LINE_FOREIGN;
    line->body = rest;
    if (is_exit)
        return LINE_EXIT;
    return span_find(rest, "SIG") || span_find(rest, "si_signo=") ? LINE_SIGNAL : LINE_FOREIGN;
}

/* A header has numbers too, so after one, only strace's own widths make a pid or a time. */
static bool is_straces_number(struct span lead, struct span text)
{
    enum { PID_WIDTH = 5, INTERVAL_WIDTH = 6, EPOCH_DIGITS = 9 };
    struct span rest = text, quoting = lead;
    uint64_t number;
    while (take(&quoting, ">") || take_blanks(&quoting))
        continue;
    if (span_is_empty(quoting) || !take_decimal(&rest, &number))
        return true;
    size_t digits = (size_t)(rest.at - text.at);
    if (span_starts(rest, ":"))
        return !ends_in_date(lead) &&
               !(span_ends(lead, "T") && span_size(lead) > 1 && is_digit(lead.end[-2]));
    if (digits >= EPOCH_DIGITS || span_starts(rest, "<"))
        return true;
    if (span_starts(rest, ".")) {
        while (take_suffix(&lead, " "))
            digits++;
        return digits >= INTERVAL_WIDTH;
    }
    take_blanks(&rest);
    return !is_word_byte(lead.end[-1]) && rest.at - text.at > PID_WIDTH;
}

/* A call is known by its whole name, so neither fopen nor svr4_exit has text before it. */
static bool may_be_name(struct span lead)
{
    const char *at = lead.end;
    while (at > lead.at && is_word_byte(at[-1]))
        if (is_capital(*--at))
            return span_ends(lead, "_"); /* As in ltrace's SYS_read. */
    return at < lead.end && !is_digit(*at);
}

static bool may_start_at(struct span text, const char *at)
{
    struct span lead = {text.at, at}, rest = {at, text.end};
    if (is_blank(*at))
        return false;
    if (is_digit(*at))
        return !is_digit(at[-1]) && at[-1] != '.' && is_straces_number(lead, rest);
    if (*at == '[')
        return !is_word_byte(at[-1]) || span_starts(rest, "[pid ");
    return !is_word_byte(*at) || !may_be_name(lead);
}

/* Output with no newline, a logger's header or a mail's "> " can come before strace's text. */
static bool parse_after_stray_text(struct line *line, struct span text,
                                   const struct call_set *wanted)
{
    const char *bracket = span_find_byte(text, '(');
    const char *quote = span_find_byte(text, '"');
    for (const char *at = text.at + 1; at < text.end && at - text.at <= MAX_STRAY_PREFIX; at++) {
        if (bracket && quote && at > quote && quote > bracket)
            break; /* The rest of a call that lost its beginning: its strings prove nothing. */
        if (!may_start_at(text, at))
            continue;
        line->kind = parse_from(line, (struct span){at, text.end}, wanted);
        if (line_is_call(line) ? line->call != CALL_UNKNOWN : line->kind != LINE_FOREIGN) {
            line->lead_size = (uint32_t)(at - text.at);
            return true;
        }
    }
    return false;
}

static bool ends_like_a_call(struct span text)
{
    return take_marker(&text) != ENDING_NONE || last_result_bracket(text);
}

/* " | 00000  68 69  hi |", whose data may be anything. */
static bool is_dump(struct span text)
{
    uint64_t offset;
    return take(&text, " | ") && take_hexadecimal(&text, &offset) && take(&text, "  ") &&
           span_ends(text, "|");
}

static void parse_unusual(struct line *line, struct span text, const struct call_set *wanted)
{
    if (is_dump(text)) {
        line->kind = LINE_IGNORED;
        return;
    }
    bool prefixed = line->prefix.tid || line->prefix.flags;
    bool unknown_call = line_is_call(line) && line->ending != ENDING_NONE;
    if (unknown_call && (prefixed || line->kind == LINE_RESUMED))
        return;
    bool call_like = ends_like_a_call(text) || (line_is_call(line) && prefixed);
    if ((call_like || span_first(text) == '>' || span_ends(text, " +++") ||
         span_ends(text, " ---")) &&
        parse_after_stray_text(line, text, wanted))
        return;
    line->kind = parse_from(line, text, wanted);
    if (unknown_call || (line_is_call(line) && prefixed))
        return;
    const char *start;
    line->prefix = (struct prefix){0};
    line->kind = find_notice(line, text, &start);
    if (line->kind == LINE_FOREIGN && is_aside(span_trimmed(text)))
        line->kind = LINE_IGNORED;
    else if (line->kind == LINE_FOREIGN && call_like)
        line->kind = LINE_UNREADABLE;
}

void line_parse(struct line *line, struct span text, const struct call_set *wanted)
{
    line->text = text;
    line->lead_size = 0;
    line->frames = span_of(text.end, 0);
    while (text.at < text.end && is_blank(text.end[-1]))
        text.end--;
    line->kind = parse_from(line, text, wanted);
    if (line_is_call(line) ? line->call == CALL_UNKNOWN : line->kind == LINE_FOREIGN)
        parse_unusual(line, text, wanted);
}

static void move_span(struct span *span, const char *from, const char *to)
{
    *span = (struct span){to + (span->at - from), to + (span->end - from)};
}

void line_move(struct line *line, const char *copy)
{
    const char *old = line->text.at;
    struct span *spans[] = {&line->text, &line->command_name, &line->name,
                            &line->body, &line->result,       &line->frames};
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        move_span(spans[i], old, copy);
    for (int i = 0; i < line->argument_count; i++) {
        move_span(&line->arguments[i].text, old, copy);
        move_span(&line->arguments[i].decoration, old, copy);
    }
}

int32_t line_result_tid(const struct line *line)
{
    struct span text = line->result, translated = text;
    uint64_t tid;
    if (take_through(&translated, "/* ") && span_find(translated, " in strace's PID NS"))
        text = translated;
    return take_number(&text, &tid) && tid <= MAX_PID ? (int32_t)tid : 0;
}
