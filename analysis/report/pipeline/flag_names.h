/* The few constants that 0parse.csv spells out. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum flag_family { FLAGS_OPEN, FLAGS_MEMFD, FLAGS_CLONE, FLAGS_WHENCE, FLAGS_FCNTL };

/* "O_RDONLY|O_CLOEXEC". Bits with no name follow in hexadecimal. */
void flag_names_write(FILE *stream, enum flag_family family, uint64_t value);
