/* The names of flags, errors and signals, looked up by name. Values are those of x86-64. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Any name that a listing can print for a number: "O_RDONLY", "ENOENT", "SIGRT_2", "S_IFREG". */
bool constant_by_name(const char *name, size_t length, uint64_t *value);
