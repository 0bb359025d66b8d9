/*
 * Threads share their descriptors, so a number stands for one file at a time in all of them. Where
 * a log has no clone for a task, this finds out whether the task can be a thread of some process.
 */
#include "tracer/text/read/state.h"
#include "tracer/text/read/value.h"

enum { EXAMINED_LINES = 2048 };

struct mention {
    enum { MENTION_NONE, MENTION_MADE, MENTION_CLOSED, MENTION_USED } kind;
    unsigned fd;
    struct span name; /* From -y. */
};

static struct mention mention_on(const struct line *line)
{
    const struct syscall *row = syscall_row(line->call);
    struct mention none = {0};
    struct span text = line->body, result = line->result;
    uint64_t fd;
    if (row->result == RESULT_FD) {
        if (line->call == CALL_dup2 || line->call == CALL_dup3 || !take_decimal(&result, &fd) ||
            fd >= FOLLOWED_DESCRIPTORS)
            return none;
        return (struct mention){MENTION_MADE, .fd = (unsigned)fd};
    }

    take_label(&text);
    if (line->kind != LINE_CALL || row->arguments[0].kind != ARG_FD || !take_number(&text, &fd) ||
        fd >= FOLLOWED_DESCRIPTORS)
        return none;
    return (struct mention){row->operation == OP_CLOSE ? MENTION_CLOSED : MENTION_USED,
                            (unsigned)fd,
                            span_first(text) == '<' ? decoration_at(text) : span_of(text.at, 0)};
}

static bool holds(const struct logged_task *leader, unsigned fd)
{
    return leader->held[fd / 64] >> fd % 64 & 1;
}

void log_follow_descriptors(struct log *log, struct logged_task *task)
{
    struct mention mention = mention_on(current_line(log));
    struct logged_task *leader = task->tid == task->pid ? task : find_task(log, task->pid);
    uint64_t bit = UINT64_C(1) << mention.fd % 64;
    if (leader && mention.kind == MENTION_MADE)
        leader->held[mention.fd / 64] |= bit;
    else if (leader && mention.kind == MENTION_CLOSED)
        leader->held[mention.fd / 64] &= ~bit;
}

enum party { PARTY_NEITHER, PARTY_PROCESS, PARTY_NEWCOMER };

struct number_state {
    enum party holder;
    enum party displaced; /* It held the number when the other side was given it too. */
    bool from_before;     /* The process has held it since before the newcomer's first line. */
    struct span names[PARTY_NEWCOMER + 1];
};

static bool same_text(struct span a, struct span b)
{
    return span_size(a) == span_size(b) && memcmp(a.at, b.at, span_size(a)) == 0;
}

/* Whether the side goes on with a file that, in a thread, the other would have replaced. */
static bool contradicts(struct number_state *number, enum party side, const struct mention *mention,
                        bool shows_close)
{
    enum party other = side == PARTY_PROCESS ? PARTY_NEWCOMER : PARTY_PROCESS;
    if (mention->kind == MENTION_MADE) {
        bool displaces = number->holder == other;
        *number = (struct number_state){side, displaces ? other : PARTY_NEITHER,
                                        .from_before = displaces && number->from_before};
        return false;
    }
    struct span own = number->names[side], others = number->names[other];
    if (span_is_empty(mention->name))
        return number->displaced == side;
    number->names[side] = mention->name;
    if (!own.at || !same_text(own, mention->name)) {
        number->names[other] = own.at ? (struct span){0} : others;
        return number->displaced == side && !(others.at && same_text(others, mention->name));
    }
    return number->displaced == side ||
           (shows_close && others.at && !same_text(others, mention->name));
}

static bool shows_close(struct log *log)
{
    const struct line *line = NULL;
    if (call_set_has(&log->seen, CALL_close))
        return true;
    for (size_t i = 0; i < EXAMINED_LINES && (line = log_line_at(log, i)); i++)
        if (line->call == CALL_close)
            return true;
    return false;
}

enum kinship log_find_kinship(struct log *log, int32_t tid, int32_t pid)
{
    struct number_state numbers[FOLLOWED_DESCRIPTORS] = {0};
    const struct logged_task *leader = find_task(log, pid);
    for (unsigned fd = 0; leader && fd < FOLLOWED_DESCRIPTORS; fd++)
        if (holds(leader, fd))
            numbers[fd] = (struct number_state){PARTY_PROCESS, .from_before = true};
    window_peek(&log->window, 0); /* From here on, the current line stays where it is. */
    bool closes_are_shown = shows_close(log);
    const struct line *line;
    for (size_t i = 0; i < EXAMINED_LINES && (line = log_line_at(log, i)); i++) {
        struct mention mention = line_is_call(line) ? mention_on(line) : (struct mention){0};
        const struct logged_task *task = find_task(log, line->prefix.tid);
        if (mention.kind == MENTION_NONE || (task && task->pid != pid))
            continue;
        struct number_state *number = &numbers[mention.fd];
        enum party side = line->prefix.tid == tid ? PARTY_NEWCOMER : PARTY_PROCESS;
        if (mention.kind == MENTION_CLOSED) /* Perhaps by a thread that is yet to be met. */
            *number = (struct number_state){0};
        else if ((task || side == PARTY_NEWCOMER) &&
                 contradicts(number, side, &mention, closes_are_shown))
            return number->from_before && closes_are_shown ? KIN_STRANGER : KIN_PROCESS;
    }
    return KIN_THREAD;
}
