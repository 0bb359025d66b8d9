#include "analysis/report/waiting.h"

#include "stctrace/units.h"

enum { MOST_ROWS = 12, MOST_IDLE_ROWS_OF_A_BUSY_RUN = 3, TIME_WIDTH = 11 };

/* Where the trace has I/O to show, threads that only wait for work are not the news. */
static size_t count_rows(const struct results *results, const struct blocked_threads *digest)
{
    size_t rows = 0, idle_rows = 0;
    for (; rows < digest->list.count && rows < MOST_ROWS; rows++) {
        idle_rows += digest->list.items[rows].idle;
        if (results->stored_files && idle_rows > MOST_IDLE_ROWS_OF_A_BUSY_RUN)
            break;
    }
    return rows;
}

void waiting_print(struct screen *screen)
{
    const struct blocked_threads *all = &screen->results->tally->blocked;
    struct blocked_threads digest = blocked_digest(all);
    size_t rows = count_rows(screen->results, &digest), left = all->list.count;
    if (rows)
        buffer_format(&screen->out, "%s%*s  thread, and its call at the end%s\n", screen->dim,
                      TIME_WIDTH, "blocked for", screen->plain);
    for (size_t i = 0; i < rows; i++) {
        const struct blocked_thread *thread = &digest.list.items[i];
        buffer_format(&screen->text, "%*s  ", TIME_WIDTH,
                      thread->duration < 0 ? "?" : human_time((uint64_t)thread->duration).text);
        blocked_name(thread, &screen->text);
        buffer_add_string(&screen->text, ": ");
        blocked_describe(thread, &screen->text);
        screen_paragraph(screen, "", "               ");
        left -= thread->alike;
    }
    if (left)
        buffer_format(&screen->out, "%*s  summary.json has %zu more.\n", TIME_WIDTH, "", left);
    blocked_free(&digest);
}

static void describe(struct row *row, const void *item)
{
    const struct blocked_thread *thread = item;
    NUMBER(row, "pid", thread->pid);
    NUMBER(row, "tid", thread->tid);
    TEXT(row, "call", thread->call);
    TEXT(row, "subject", thread->subject);
    TEXT(row, "other_side", thread->holder);
    NUMBER_IF(row, "blocked_ns", thread->duration >= 0, thread->duration);
}

json_t *waiting_json(const struct results *results)
{
    const struct blocked_threads *all = &results->tally->blocked;
    struct table table = {"blocked", describe, all->list.items, all->list.count,
                          sizeof *all->list.items};
    return table_json(results, table, SIZE_MAX);
}
