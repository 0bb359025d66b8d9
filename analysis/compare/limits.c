/* --fail-if: KEY>VALUE, and the like. */
#include <ctype.h>
#include <math.h>

#include "analysis/compare/causes.h"
#include "analysis/compare/wording.h"
#include "stctrace/clock.h"
#include "stctrace/syscall.h"

#define CALL_PREFIX "syscalls."

struct limit {
    const char *text;
    char key[96];
    bool above, or_equal;
    bool relative, in_percent; /* To the old run's figure. */
    long double value;
};

static bool parse_time(const char *text, long double *nanoseconds)
{
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {
        {"ns", 1}, {"us", MICROSECOND}, {"ms", MILLISECOND}, {"s", SECOND}, {"min", 60 * SECOND}};
    const char *unit = text + strspn(text, "0123456789.");
    char *end;
    long double number = strtold(text, &end);
    for (size_t i = 0; end == unit && i < COUNT_OF(units); i++) {
        if (strcmp(unit, units[i].name) == 0) {
            *nanoseconds = roundl(number * (long double)units[i].size);
            return true;
        }
    }
    return false;
}

static bool parse_value(struct limit *limit, const char *text)
{
    bool negative = *text == '-';
    limit->relative = negative || *text == '+';
    text += limit->relative;
    const char *unit = text + strspn(text, "0123456789.");
    char *end;
    uint64_t bytes = 0;
    limit->in_percent = limit->relative && strcmp(unit, "%") == 0;
    limit->value = strtold(text, &end);
    if (!isdigit((unsigned char)text[*text == '.']))
        return false;
    if (!*unit || limit->in_percent) {
        if (end != unit)
            return false;
    } else if (unit_of_key(limit->key) == UNIT_TIME) {
        if (!parse_time(text, &limit->value))
            return false;
    } else if (parse_size(text, &bytes, NULL)) {
        limit->value = (long double)bytes;
    } else {
        return false;
    }
    limit->value = negative ? -limit->value : limit->value;
    return true;
}

static bool parse_limit(struct limit *limit, const char *text, struct failure *failure)
{
    *limit = (struct limit){.text = text};
    const char *key = text + strspn(text, " "), *sign = strpbrk(key, "<>");
    if (!sign || sign == key)
        return FAIL(failure,
                    "--fail-if takes KEY>VALUE in quotes, such as 'bytes_read>100M'; got '%s'",
                    text);
    size_t length = (size_t)(sign - key);
    while (key[length - 1] == ' ')
        length--;
    snprintf(limit->key, sizeof limit->key, "%.*s", (int)MIN(length, sizeof limit->key - 1), key);
    limit->above = *sign++ == '>';
    limit->or_equal = *sign == '=';
    sign += limit->or_equal;
    return parse_value(limit, sign + strspn(sign, " ")) ||
           FAIL(failure,
                "--fail-if '%s': the value must be a number, a %s, or a change such as +10%%", text,
                unit_of_key(limit->key) == UNIT_TIME ? "time such as 500ms" : "size such as 100M");
}

enum figure_state { FIGURE_KNOWN, FIGURE_UNKNOWN, FIGURE_NOT_A_NUMBER, NO_SUCH_FIGURE };

/* "fsync" or "fsync.total_ns". A call that was never made has no row. */
static enum figure_state call_figure(const struct run_report *run, const char *key,
                                     long double *value)
{
    const struct sheet *table = &run->tables[TABLE_SYSCALLS];
    size_t length = strcspn(key, ".");
    int names = sheet_column(table, "name");
    int column = sheet_column(table, key[length] ? key + length + 1 : "calls");
    if (syscall_by_name(key, length) == CALL_UNKNOWN || column < 0 || column == names)
        return NO_SUCH_FIGURE;
    *value = 0;
    for (size_t row = 0; row < table->rows; row++) {
        const char *name = sheet_text(table, row, names);
        if (strncmp(name, key, length) != 0 || name[length])
            continue;
        *value = (long double)sheet_number(table, row, column);
        return sheet_text(table, row, column)[0] ? FIGURE_KNOWN : FIGURE_UNKNOWN;
    }
    return FIGURE_KNOWN;
}

static enum figure_state figure_of(const struct run_report *run, const char *key,
                                   long double *value)
{
    if (strncmp(key, CALL_PREFIX, strlen(CALL_PREFIX)) == 0)
        return call_figure(run, key + strlen(CALL_PREFIX), value);
    const json_t *member = run->summary;
    for (const char *end = key; member && *end; key = end + 1) {
        end = strchrnul(key, '.');
        member = json_object_getn(member, key, (size_t)(end - key));
    }
    if (json_is_array(member))
        *value = (long double)json_array_size(member);
    else if (json_is_integer(member))
        *value = (long double)json_integer_value(member);
    else if (json_is_real(member))
        *value = json_real_value(member);
    else
        return !member                ? NO_SUCH_FIGURE
               : json_is_null(member) ? FIGURE_UNKNOWN
                                      : FIGURE_NOT_A_NUMBER;
    return FIGURE_KNOWN;
}

static bool check_limit(const char *text, const struct run_report *blank, bool comparing,
                        struct failure *failure)
{
    struct limit limit;
    long double value;
    if (!parse_limit(&limit, text, failure))
        return false;
    enum figure_state state = figure_of(blank, limit.key, &value);
    if (state == NO_SUCH_FIGURE || state == FIGURE_NOT_A_NUMBER)
        return FAIL(failure,
                    "--fail-if: %s is %s summary.json; try bytes_read, syncs, calls or duration_ns",
                    limit.key, state == NO_SUCH_FIGURE ? "no key of" : "not a number in");
    const char *call = strncmp(limit.key, CALL_PREFIX, strlen(CALL_PREFIX)) == 0
                           ? limit.key + strlen(CALL_PREFIX)
                           : NULL;
    if (call && !(syscall_row(syscall_by_name(call, strcspn(call, ".")))->classes & CLASS_ANALYSED))
        return FAIL(failure, "--fail-if: the report does not count the call in %s", limit.key);
    return !limit.relative || comparing ||
           FAIL(failure, "--fail-if '%s' is about a change, and so goes with --compare", text);
}

bool limits_check(const struct text_list *limits, const struct run_report *blank, bool comparing,
                  struct failure *failure)
{
    for (size_t i = 0; i < limits->count; i++)
        if (!check_limit(limits->items[i], blank, comparing, failure))
            return false;
    return true;
}

static bool limit_holds(const struct limit *limit, const long double figures[SIDES])
{
    long double figure = figures[NEW], bound = limit->value;
    if (limit->in_percent) { /* With no division, so that +10% of 10 is just 11. */
        figure *= 100;
        bound = figures[OLD] * (100 + limit->value);
    } else if (limit->relative) {
        bound += figures[OLD];
    }
    return figure == bound ? limit->or_equal : (figure > bound) == limit->above;
}

static void word_figures(struct buffer *out, const struct limit *limit,
                         const long double figures[SIDES], bool both)
{
    enum measure_unit unit = unit_of_key(limit->key);
    bool whole = true;
    for (enum side side = OLD; side < SIDES; side++)
        whole &= figures[side] >= 0 && figures[side] <= INT64_MAX &&
                 figures[side] == floorl(figures[side]);
    buffer_format(out, "%s %s ", limit->key, both ? "went" : "is");
    if (!whole && both)
        buffer_format(out, "%Lg -> %Lg", figures[OLD], figures[NEW]);
    else if (!whole)
        buffer_format(out, "%Lg", figures[NEW]);
    else if (both)
        word_change(out, unit, (uint64_t[]){(uint64_t)figures[OLD], (uint64_t)figures[NEW]});
    else
        buffer_add_string(out, human_value(unit, (uint64_t)figures[NEW]).text);
    buffer_add_string(out, unit == UNIT_TIME ? ", and times are noisy." : ".");
}

/* A limit on the figure itself is about all that makes it up, and not about what has changed. */
static void report_limit(const struct limit *limit, const struct comparison *comparison,
                         const long double figures[SIDES])
{
    struct comparison *alone = limit->relative || comparison->alone
                                   ? NULL
                                   : comparison_make(NULL, comparison->runs[NEW], NULL);
    struct buffer text = {0};
    buffer_format(&text, "--fail-if '%s' holds: ", limit->text);
    word_figures(&text, limit, figures, limit->relative);
    word_causes(&text, alone ? alone : comparison, limit->key, figures[NEW] >= figures[OLD]);
    print_line(stderr, "stctrace: ", buffer_string(&text));
    buffer_free(&text);
    if (alone)
        comparison_free(alone);
}

bool limits_judge(const struct text_list *limits, const struct comparison *comparison, bool *held,
                  struct failure *failure)
{
    bool judged = true;
    for (size_t i = 0; i < limits->count; i++) {
        struct limit limit;
        long double figures[SIDES] = {0};
        bool known = parse_limit(&limit, limits->items[i], failure);
        for (enum side side = limit.relative ? OLD : NEW; known && side < SIDES; side++)
            known = figure_of(comparison->runs[side], limit.key, &figures[side]) == FIGURE_KNOWN ||
                    FAIL(failure, "--fail-if '%s' cannot be checked: %s has no figure for %s",
                         limit.text, comparison->alone ? "this run" : comparison->names[side],
                         limit.key);
        judged &= known;
        if (known && limit_holds(&limit, figures)) {
            *held = true;
            report_limit(&limit, comparison, figures);
        }
    }
    return judged;
}
