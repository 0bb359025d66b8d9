/* A shell's patterns, with ksh's @(a|b), ?(a|b) and +(a|b). A star matches slashes too. */
#pragma once

#include <stdbool.h>

bool pattern_matches(const char *pattern, const char *text);

/* The same without the help of glibc's FNM_EXTMATCH, which musl lacks. */
bool pattern_matches_unaided(const char *pattern, const char *text);
