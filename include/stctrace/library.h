/* Libraries that few runs need are loaded at their first use, so that others start no slower. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Given a macro LIST(X) that applies X to the names of functions,
 * `struct { LIST(LIBRARY_MEMBER) } table` can hold them, and `LIST(LIBRARY_NAME)` names them.
 */
#define LIBRARY_MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define LIBRARY_NAME(name) #name "\0"

/* False if the library is not installed, or lacks one of the functions. */
bool library_load(const char *file, const char *names, void *table);
