/* C++ names as programmers write them, if libstdc++ is installed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All zeros is ready for use. */
struct demangler {
    bool looked_for;
    char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
};

/* A copy to be freed; the name as it is if it is not C++. */
char *demangle_name(struct demangler *demangler, const char *name);
