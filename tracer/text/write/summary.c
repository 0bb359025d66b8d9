#include "tracer/text/write/summary.h"

#include <inttypes.h>

#include "stctrace/clock.h"
#include "stctrace/json.h"
#include "tracer/arch/numbers.h"

struct summary_row {
    const char *name;
    struct call_times times;
    uint64_t key; /* Larger comes first. */
    int number;
};

void summary_count(struct summary *summary, const struct event *call, bool wall_clock)
{
    if (!(call->flags & KNOWN_RESULT))
        return;
    const uint64_t *on_cpu = wall_clock ? NULL : event_words(call, SLOT_SUBJECT, 1);
    uint64_t time = on_cpu ? *on_cpu : call->duration > 0 ? (uint64_t)call->duration : 0;
    struct call_times *times = &summary->times[call->abi][call->call];
    if (!times->calls++ || time < times->least)
        times->least = time;
    times->most = MAX(times->most, time);
    times->total += time;
    times->errors += result_is_error(call->result);
}

static uint64_t mean(const struct call_times *times)
{
    return times->calls ? times->total / times->calls : 0;
}

static uint64_t sort_key(const struct call_times *times, enum summary_order order)
{
    const uint64_t keys[BY_NUMBER + 1] = {
        [BY_TOTAL_TIME] = times->total, [BY_LEAST_TIME] = times->least,
        [BY_MOST_TIME] = times->most,   [BY_MEAN_TIME] = mean(times),
        [BY_CALLS] = times->calls,      [BY_ERRORS] = times->errors};
    return keys[order];
}

static int compare_rows(const void *left, const void *right)
{
    const struct summary_row *a = left, *b = right;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    return a->number != b->number ? a->number - b->number : strcmp(a->name, b->name);
}

static int wider(int width, uint64_t number)
{
    int digits = snprintf(NULL, 0, "%" PRIu64, number);
    return MAX(digits, width);
}

struct widths {
    int seconds, mean, calls, errors;
};

static void write_row(struct buffer *out, const struct widths *widths,
                      const struct summary_row *row, uint64_t whole)
{
    const struct call_times *times = &row->times;
    double share = !row->name ? 100 : whole ? 100 * (double)times->total / (double)whole : 0;
    buffer_format(out, "%6.2f %*.6f %*" PRIu64 " %*" PRIu64 " %*.0" PRIu64 " %s\n", share,
                  widths->seconds, (double)times->total / SECOND, widths->mean,
                  mean(times) / MICROSECOND, widths->calls, times->calls, widths->errors,
                  times->errors, row->name ? row->name : "total");
}

static void write_table(struct buffer *out, const struct summary_row *rows, size_t count)
{
    static const char dashes[] = "--------------------------------";
    struct summary_row total = {0};
    int name_width = 16;
    for (size_t i = 0; i < count; i++) {
        total.times.calls += rows[i].times.calls;
        total.times.errors += rows[i].times.errors;
        total.times.total += rows[i].times.total;
        name_width = MAX(name_width, (int)strlen(rows[i].name));
    }
    struct widths widths = {wider(4, total.times.total / SECOND) + 7, 11,
                            wider(9, total.times.calls), wider(9, total.times.errors)};
    char rule[192];
    snprintf(rule, sizeof rule, "------ %.*s %.*s %.*s %.*s %.*s\n", widths.seconds, dashes,
             widths.mean, dashes, widths.calls, dashes, widths.errors, dashes, name_width, dashes);
    buffer_format(out, "%% time %*s %*s %*s %*s syscall\n%s", widths.seconds, "seconds",
                  widths.mean, "usecs/call", widths.calls, "calls", widths.errors, "errors", rule);
    for (size_t i = 0; i < count; i++)
        write_row(out, &widths, &rows[i], total.times.total);
    buffer_add_string(out, rule);
    write_row(out, &widths, &total, total.times.total);
}

static void write_objects(struct buffer *out, const struct summary_row *rows, size_t count,
                          enum abi abi)
{
    static const char *const names[ABI_COUNT] = {"x86_64", "i386", "x32", "aarch64", "arm"};
    for (size_t i = 0; i < count; i++) {
        buffer_add_byte(out, '{');
        json_text_member(out, "type", "summary");
        json_text_member(out, "abi", names[abi]);
        json_text_member(out, "name", rows[i].name);
        text_unsigned(json_key(out, "calls"), rows[i].times.calls);
        text_unsigned(json_key(out, "errors"), rows[i].times.errors);
        text_seconds(json_key(out, "seconds"), (int64_t)rows[i].times.total, 0, 9);
        buffer_add_string(out, "}\n");
    }
}

void summary_write(const struct summary *summary, const struct listing_options *options,
                   struct buffer *out)
{
    struct summary_row *rows = allocate(CALL_COUNT, sizeof *rows);
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        size_t count = 0;
        for (enum call_id call = 0; call < CALL_COUNT; call++) {
            const struct call_times *times = &summary->times[abi][call];
            if (times->calls)
                rows[count++] = (struct summary_row){
                    syscall_row(call)->name, *times, sort_key(times, options->order),
                    options->order == BY_NAME ? 0 : syscall_number(abi, call)};
        }
        qsort(rows, count, sizeof *rows, compare_rows);
        if (options->json) {
            write_objects(out, rows, count, abi);
        } else if (count) {
            if (abi == ABI_I386 || abi == ABI_X32)
                buffer_format(out, "System call usage summary for %s mode:\n",
                              abi == ABI_X32 ? "x32" : "32 bit");
            write_table(out, rows, count);
        }
    }
    free(rows);
}
