/*
 * For tests that run commands. Each runs in a scratch folder of its own, with $STCTRACE (the
 * program), $TRACEES (the built tests/tracees) and $SOURCE (the checkout) set:
 *
 *     TestSuite(name, .init = enter_scratch, .fini = leave_scratch);
 */
#pragma once

#include <criterion/criterion.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

void enter_scratch(void);
void leave_scratch(void);

/* The strings, like all that this header returns, last until leave_scratch(). */
struct outcome {
    int status; /* 128 + N after signal N. */
    const char *out, *err;
};

/* Runs a bash command with pipefail and no standard input. */
struct outcome shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, but the test fails unless the status is 0. */
struct outcome must_run(const char *format, ...) __attribute__((format(printf, 1, 2)));

const char *read_text(const char *path);
void write_text(const char *path, const char *text);
int count_lines(const char *text);

/* What columns.awk prints for these conditions and names of columns. */
const char *csv_columns(const char *path, const char *words);

/* A cell of the first row whose `key_column` ends with `key`; NULL if there is no such row. */
const char *csv_cell(const char *path, const char *key_column, const char *key, const char *column);

/* The same as a number. The row must exist. */
long long csv_number(const char *path, const char *key_column, const char *key, const char *column);

/* A top-level integer of a JSON file. */
long long json_file_integer(const char *path, const char *key);

/* The function test_NAME of tests/e2e/SUITE.sh. list_tests.awk writes the calls of this. */
void run_shell_test(const char *suite, const char *name);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_ = (text), *part_ = (part);                                              \
        cr_assert(strstr(whole_, part_), "no \"%s\" in:\n%.4000s", part_, whole_);                 \
    } while (0)

#define assert_number(actual, expected)                                                            \
    do {                                                                                           \
        long long actual_ = (long long)(actual), expected_ = (long long)(expected);                \
        cr_assert(actual_ == expected_, "%s is %lld, not %lld", #actual, actual_, expected_);      \
    } while (0)

#define assert_str(actual, expected)                                                               \
    do {                                                                                           \
        const char *actual_ = (actual), *expected_ = (expected);                                   \
        cr_assert(actual_ &&strcmp(actual_, expected_) == 0, "got \"%.4000s\", not \"%s\"",        \
                  actual_ ? actual_ : "(null)", expected_);                                        \
    } while (0)
