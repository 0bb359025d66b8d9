/* Shorthand for tests that trace a program into the report folder "out". */
#pragma once

#include "tests/support/shell.h"

#define TRACE "$STCTRACE --policies lru --out out "

/* Bash for scripts that drive processes: `until_true COMMAND...`, `status_of PID FIELD`. */
#define SCRIPT                                                                                     \
    "set -e; until_true() { for _ in $(seq 3000); do \"$@\" && return; sleep 0.01; done; "         \
    "echo \"never true: $*\" >&2; return 1; }; "                                                   \
    "status_of() { awk -v key=\"$2:\" '$1 == key { print $2 }' \"/proc/$1/status\"; }; "           \
    "status_is() { [[ $(status_of \"$1\" \"$2\" 2>/dev/null) == $3 ]]; }; "                        \
    "trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT; "

static inline long long file_figure(const char *name, const char *column)
{
    return csv_number("out/files.csv", "path", name, column);
}

static inline long long summary_figure(const char *key)
{
    return json_file_integer("out/summary.json", key);
}

static inline void assert_ok(struct outcome outcome)
{
    cr_assert(outcome.status == 0 && strcmp(outcome.out, "ok\n") == 0, "status %d: %s%s",
              outcome.status, outcome.out, outcome.err);
}

static inline void assert_one_line(struct outcome outcome, int status, const char *part)
{
    assert_contains(outcome.err, part);
    assert_number(count_lines(outcome.err), 1);
    assert_number(outcome.status, status);
}
