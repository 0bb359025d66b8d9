/* The warnings about what a log lacked, once all of it has been read. */
#include <inttypes.h>

#include "tracer/text/read/state.h"

static void note_count(struct log *log, const struct line_counts *counts, const char *what)
{
    if (counts->count)
        send_note(log->consumer, "%s: %s: %" PRIu64 ", the first at line %" PRIu64,
                  counts->first_file, what, counts->count, counts->first_number);
}

/* The list ends with CALL_UNKNOWN. */
static bool has_any(const struct log *log, const enum call_id *calls)
{
    while (*calls && !call_set_has(&log->seen, *calls))
        calls++;
    return *calls;
}

#define HAS_ANY(log, ...) has_any(log, (const enum call_id[]){__VA_ARGS__, CALL_UNKNOWN})

/* Whether calls are missing that no program does without. */
static bool was_made_with_a_list(const struct log *log)
{
    if (HAS_ANY(log, CALL_brk, CALL_mprotect, CALL_arch_prctl, CALL_set_tid_address))
        return false;
    return (log->silent_exits && !HAS_ANY(log, CALL_exit, CALL_exit_group)) ||
           (log->ran_loader && !HAS_ANY(log, CALL_exit_group) &&
            !HAS_ANY(log, CALL_mmap, CALL_mmap2)) ||
           (log->ran_loader && !HAS_ANY(log, CALL_close));
}

static void note_list(struct log *log)
{
    static const struct {
        const char *what;
        enum call_id calls[8];
    } kinds[] = {
        {"opens", {CALL_open, CALL_openat, CALL_openat2}},
        {"reads", {CALL_read}},
        {"writes", {CALL_write}},
        {"pread and pwrite", {CALL_pread64, CALL_pwrite64}},
        {"vector calls",
         {CALL_readv, CALL_writev, CALL_preadv, CALL_pwritev, CALL_preadv2, CALL_pwritev2}},
        {"copies", {CALL_copy_file_range, CALL_sendfile, CALL_sendfile64, CALL_splice}},
        {"seeks", {CALL_lseek, CALL__llseek}},
        {"syncs", {CALL_fsync, CALL_fdatasync}},
        {"mappings", {CALL_mmap, CALL_mmap2}},
        {"renames", {CALL_rename, CALL_renameat, CALL_renameat2}},
        {"removals", {CALL_unlink, CALL_unlinkat}},
    };
    struct buffer missing = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!has_any(log, kinds[i].calls))
            buffer_format(&missing, "%s%s", missing.size ? ", " : "", kinds[i].what);
    if (missing.size)
        send_note(log->consumer,
                  "%s was made with a list of calls (-e trace=), and may lack the program's %s",
                  log->window.stream->name, missing.bytes);
    buffer_free(&missing);
}

void log_note_gaps(struct log *log)
{
    const struct line_stream *stream = log->window.stream;
    const char *name = stream->name;
    struct consumer *consumer = log->consumer;
    if (log->unparsed_lines > QUOTED_LINES)
        send_note(consumer, "%s: %" PRIu64 " lines in all could not be read", name,
                  log->unparsed_lines);
    for (enum damage damage = DAMAGE_UNKNOWN + 1; damage < DAMAGE_COUNT; damage++)
        if (log->damages >> damage & 1)
            send_note(consumer, "%s: %s", name, damage_advice(damage));
    note_count(log, &log->foreign_lines, "lines passed over as not strace's");
    note_count(log, &log->glued_names, "unknown calls, which may be known ones after other text");
    if (!log->needs.analysed_calls)
        return;
    note_count(log, &log->lone_halves, "calls whose first half, with its arguments, is missing");
    note_count(log, &log->guessed_tasks, "tasks whose creator is a guess, since no clone shows it");
    if (log->untraced_children)
        send_note(consumer,
                  "%s: child processes or threads whose calls are missing (strace -f follows "
                  "them): %" PRIu64,
                  name, log->untraced_children);
    if (was_made_with_a_list(log))
        note_list(log);
    if (stream->order_is_assumed)
        send_note(consumer,
                  "%s: without times (strace -tt), each child of -ff is taken to end before its "
                  "parent goes on",
                  name);
    else if (log->time_base == TIME_NONE)
        send_note(consumer,
                  "%s has no times (strace -tt adds them), so only the order of its calls is known",
                  name);
}
