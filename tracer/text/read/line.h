/* One line of a log, taken apart without regard to any other. */
#pragma once

#include "stctrace/event.h"
#include "tracer/text/read/syntax.h"

enum { MAX_PID = 1 << 22 };

enum line_kind {
    LINE_FOREIGN,    /* Not strace's: the program's output, or a shell's prompt. */
    LINE_UNREADABLE, /* It looks like a call. */
    LINE_IGNORED,    /* Blank, or strace's own with nothing to learn: a table, a dump. */
    LINE_CALL,
    LINE_RESUMED,
    LINE_SIGNAL,   /* The body is what stands between the dashes. */
    LINE_EXIT,     /* The body is what stands between the plus signs. */
    LINE_ATTACHED, /* A notice about the task `tid`, as are the next two. */
    LINE_DETACHED,
    LINE_PERSONALITY, /* The body is "32 bit mode. ]" or the like. */
};

enum ending {
    ENDING_NONE,     /* The line breaks off. */
    ENDING_DOUBTFUL, /* It ends in a result, but its brackets or quotes do not lead there. */
    ENDING_TOO_DEEP, /* It nests deeper than MAX_NESTING. */
    ENDING_RESULT,
    ENDING_UNFINISHED,
    ENDING_DETACHED,
};

/* What stands before the call's name. */
struct prefix {
    int32_t tid;    /* 0 if the line has none. */
    uint32_t flags; /* KNOWN_TIME, KNOWN_IP and KNOWN_NUMBER. */
    enum time_base time_base;
    uint32_t number;
    int64_t time;
    uint64_t ip;
    bool narrow_ip;
};

/* Every span lies within `text`, even an empty one. */
struct line {
    enum line_kind kind;
    enum ending ending;
    enum call_id call;
    uint32_t lead_size; /* Of someone else's text before strace's. */
    struct prefix prefix;
    const char *file;
    uint64_t number;

    struct span text, command_name, name;
    struct span body;   /* Of a call: after "(" or "resumed>", without "<unfinished ...>". */
    struct span result; /* After "= ". */
    struct span frames; /* The lines of -k, each with a newline before it. */
    int argument_count; /* 0 where nobody needs the call, and in a resumed half. */
    struct item arguments[MAX_ARGUMENTS]; /* The last holds any that come after it. */
};

/* Finds the arguments only of calls in `wanted`. Leaves `file` and `number` as they are. */
void line_parse(struct line *line, struct span text, const struct call_set *wanted);

/* Finds the arguments in the body and, unless the line is a first half, the result. */
void line_split(struct line *line);

/* Where a notice such as "strace: Process 7 attached" begins that ends the text; or NULL. */
const char *trailing_notice(struct span text);

/* Whether an unknown name could be a known one with other text before it. */
bool ends_in_call_name(struct span name);

/* Points the line at a copy of its text. */
void line_move(struct line *line, const char *copy);

static inline bool line_is_call(const struct line *line)
{
    return line->kind == LINE_CALL || line->kind == LINE_RESUMED;
}

/* A call, a signal or an exit. */
static inline bool line_is_of_task(const struct line *line)
{
    return line_is_call(line) || line->kind == LINE_SIGNAL || line->kind == LINE_EXIT;
}

static inline enum operation line_operation(const struct line *line)
{
    return syscall_row(line->call)->operation;
}

static inline bool line_is_spawn(const struct line *line)
{
    return line_is_call(line) && line_operation(line) == OP_SPAWN;
}

/* The result as a task's id; 0 if it cannot be one. */
int32_t line_result_tid(const struct line *line);

bool take_tid(struct span *text, int32_t *tid);

/* Takes all that may stand before a call's name, and fills in `prefix` and `command_name`. */
void take_prefix(struct span *text, struct line *line);
