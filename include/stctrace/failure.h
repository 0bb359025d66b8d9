/* A user's error on its way to the command line, which prints it. Bugs are assertions instead. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

struct failure {
    char message[1024]; /* One line that names the cause and the cure; empty if nothing failed. */
};

/* Keeps the first failure, since later ones follow from it. */
static inline __attribute__((format(printf, 2, 3))) void failure_set(struct failure *failure,
                                                                     const char *format, ...)
{
    if (failure->message[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
}

/* For `return FAIL(failure, "cannot open %s: %m", path);` */
#define FAIL(failure, ...) (failure_set(failure, __VA_ARGS__), false)

static inline bool failed(const struct failure *failure)
{
    return failure->message[0] != '\0';
}

/* Passes on a failure that was kept for later. Returns true if there was none. */
static inline bool failure_forward(struct failure *to, const struct failure *kept)
{
    return !failed(kept) || FAIL(to, "%s", kept->message);
}
