/* For the tests of probes and of the console. */
#pragma once

#include <string.h>

#include "tests/support/shell.h"

#define PROBED "\"$TRACEES/probed\""

static inline int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}
