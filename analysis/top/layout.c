#include "analysis/top/layout.h"

#include "stctrace/clock.h"
#include "stctrace/units.h"

enum { BLOCK_ROWS = 8, WIDE = 100 };

struct ranked_rate {
    const struct rate *rate;
    uint64_t key;
};

struct layout {
    const struct period *period;
    const struct view *view;
    struct buffer *out, text;
    ARRAY(struct ranked_rate) rates[RATE_KINDS];
    struct blocked_threads blocked;
};

static uint64_t key_of(const struct rate *rate, enum rate_order order)
{
    const uint64_t keys[] = {[ORDER_BYTES] = rate->bytes[0] + rate->bytes[1],
                             [ORDER_READ] = rate->bytes[0],
                             [ORDER_WRITTEN] = rate->bytes[1],
                             [ORDER_CALLS] = rate->calls,
                             [ORDER_LATENCY] = rate->time / rate->calls,
                             [ORDER_NAME] = 0};
    return keys[order];
}

static int by_rank(const void *left, const void *right)
{
    const struct ranked_rate *a = left, *b = right;
    if (a->rate->stored != b->rate->stored)
        return b->rate->stored - a->rate->stored;
    return a->key != b->key ? descending(a->key, b->key) : strcmp(a->rate->name, b->rate->name);
}

static const char *describe_blocked(struct layout *layout, const struct blocked_thread *thread)
{
    layout->text.size = 0;
    blocked_name(thread, &layout->text);
    buffer_add_string(&layout->text, ": ");
    blocked_describe(thread, &layout->text);
    return buffer_string(&layout->text);
}

static void choose_rows(struct layout *layout)
{
    const struct view *view = layout->view;
    for (enum rate_kind kind = 0; kind < RATE_KINDS; kind++) {
        MAP_FOR_EACH (entry, &layout->period->rates[kind]) {
            const struct rate *rate = entry->value;
            if (rate->name && strstr(rate->name, view->filter))
                ARRAY_PUSH(layout->rates[kind],
                           (struct ranked_rate){rate, key_of(rate, view->order)});
        }
        ARRAY_SORT(layout->rates[kind], by_rank);
    }
    layout->blocked = blocked_digest(&layout->period->blocked);
    struct blocked_thread *threads = layout->blocked.list.items;
    size_t kept = 0;
    for (size_t i = 0; i < layout->blocked.list.count; i++)
        if (strstr(describe_blocked(layout, &threads[i]), view->filter))
            threads[kept++] = threads[i];
    layout->blocked.list.count = kept;
}

static size_t rows_of(const struct layout *layout, int section)
{
    if (layout->view->section != ALL_SECTIONS && layout->view->section != section)
        return 0;
    return section == SECTION_BLOCKED ? layout->blocked.list.count : layout->rates[section].count;
}

/* The sections take a row each in turn, so what one does not need goes to the others. */
static void share_height(const struct layout *layout, size_t shown[SECTIONS])
{
    enum { HEADER_LINES = 2 };
    size_t height = layout->view->height, left = height - MIN(height, HEADER_LINES);
    for (bool grew = true; grew;) {
        grew = false;
        for (int section = 0; section < SECTIONS; section++) {
            size_t cost = shown[section] ? 1 : 2; /* The first comes with a heading. */
            if (shown[section] == rows_of(layout, section) || cost > left ||
                (height == SIZE_MAX && shown[section] == BLOCK_ROWS))
                continue;
            shown[section]++;
            left -= cost;
            grew = true;
        }
    }
}

static void end_line(struct layout *layout, size_t used, const char *text)
{
    enum { LEAST_ROOM = 8 };
    text_fit(layout->out, text, MAX(layout->view->width, used + LEAST_ROOM) - used);
    buffer_add_byte(layout->out, '\n');
}

static struct quantity per_second(const struct layout *layout, uint64_t amount,
                                  struct quantity (*spell)(uint64_t))
{
    double rate = (double)amount * (double)SECOND / (double)layout->period->length;
    return amount ? spell(MAX((uint64_t)(rate + 0.5), 1)) : (struct quantity){"0"};
}

static void add_header(struct layout *layout, int64_t elapsed)
{
    const struct period *period = layout->period;
    struct buffer *text = &layout->text;
    text->size = 0;
    buffer_format(text, "stctrace, second %jd: %s", (intmax_t)((elapsed + SECOND / 2) / SECOND),
                  layout->view->title);
    buffer_add_byte(layout->out, LINE_TITLE);
    end_line(layout, 0, text->bytes);
    buffer_format(layout->out, "%c", LINE_PLAIN);
    if (period->lost_events)
        buffer_format(layout->out, "%s events lost! ", human_count(period->lost_events).text);
    buffer_format(layout->out, "Each second: read %s, wrote %s, %s syncs, %s calls",
                  per_second(layout, period->stored.bytes[0], human_bytes).text,
                  per_second(layout, period->stored.bytes[1], human_bytes).text,
                  per_second(layout, period->stored.syncs, human_count).text,
                  per_second(layout, period->calls, human_count).text);
    uint64_t other = period->other.bytes[0] + period->other.bytes[1];
    if (other && layout->view->width >= WIDE)
        buffer_format(layout->out, "; %s through pipes and the like",
                      per_second(layout, other, human_bytes).text);
    buffer_add_byte(layout->out, '\n');
}

static void end_heading(struct layout *layout, int section, size_t shown)
{
    static const char *const names[SECTIONS] = {"file", "folder", "process", "thread and call"};
    buffer_format(layout->out, "  %s", names[section]);
    if (shown < rows_of(layout, section))
        buffer_format(layout->out, " (%zu of %zu)", shown, rows_of(layout, section));
    buffer_add_byte(layout->out, '\n');
}

/* A narrow terminal does without the syncs and the longest call, to leave room for the names. */
static void add_rates(struct layout *layout, enum rate_kind kind, size_t shown)
{
    struct buffer *out = layout->out;
    bool wide = layout->view->width >= WIDE;
    buffer_format(out, "%c%9s %9s %8s %7s", LINE_HEADING, "read/s", "write/s", "calls/s",
                  "latency");
    if (wide)
        buffer_format(out, " %7s %6s", "longest", "sync/s");
    end_heading(layout, (int)kind, shown);
    for (size_t i = 0; i < shown; i++) {
        const struct rate *rate = layout->rates[kind].items[i].rate;
        size_t start = out->size + 1;
        buffer_format(out, "%c%9s %9s %8s %7s", LINE_PLAIN,
                      per_second(layout, rate->bytes[0], human_bytes).text,
                      per_second(layout, rate->bytes[1], human_bytes).text,
                      per_second(layout, rate->calls, human_count).text,
                      human_time(rate->time / rate->calls).text);
        if (wide)
            buffer_format(out, " %7s %6s", human_time(rate->longest).text,
                          per_second(layout, rate->syncs, human_count).text);
        buffer_add_string(out, "  ");
        end_line(layout, out->size - start, rate->name);
    }
}

static void add_blocked(struct layout *layout, size_t shown)
{
    struct buffer *out = layout->out;
    buffer_format(out, "%c%11s", LINE_HEADING, "blocked for");
    end_heading(layout, SECTION_BLOCKED, shown);
    for (size_t i = 0; i < shown; i++) {
        const struct blocked_thread *thread = &layout->blocked.list.items[i];
        size_t start = out->size + 1;
        buffer_format(out, "%c%11s  ", LINE_PLAIN,
                      thread->duration < 0 ? "?" : human_time((uint64_t)thread->duration).text);
        end_line(layout, out->size - start, describe_blocked(layout, thread));
    }
}

void layout_period(const struct period *period, const struct view *view, int64_t elapsed,
                   struct buffer *out)
{
    struct layout layout = {.period = period, .view = view, .out = out};
    size_t shown[SECTIONS] = {0};
    choose_rows(&layout);
    share_height(&layout, shown);
    add_header(&layout, elapsed);
    for (enum rate_kind kind = 0; kind < RATE_KINDS; kind++) {
        if (shown[kind])
            add_rates(&layout, kind, shown[kind]);
        free(layout.rates[kind].items);
    }
    if (shown[SECTION_BLOCKED])
        add_blocked(&layout, shown[SECTION_BLOCKED]);
    blocked_free(&layout.blocked);
    buffer_free(&layout.text);
}
