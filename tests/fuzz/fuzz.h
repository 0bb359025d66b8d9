/* What the two fuzz targets share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MAX_FUZZ_FILES = 4 };

/* Writes the file "input.NUMBER" in the working folder, counting from 1. */
void fuzz_write(size_t number, const void *data, size_t size);

/* Replays the first `count` such files into one kind of output, which `choice` picks. */
void fuzz_replay(size_t count, size_t choice, bool is_log);
