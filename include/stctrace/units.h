/* Numbers for people. A result lasts to the end of its expression: printf("%s", f(x).text). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct quantity {
    char text[32];
};

struct quantity human_bytes(uint64_t bytes);      /* "512 B", "4 KiB", "1.61 GiB" */
struct quantity human_count(uint64_t count);      /* "1,234,567" */
struct quantity human_time(uint64_t nanoseconds); /* "850 ns", "12.3 ms", "2 min 5 s" */
struct quantity human_share(double fraction);     /* "95%", "0.4%" */

/* "" for one and "s" for any other number. */
const char *plural(uint64_t count);

/*
 * "4096", "512B", "4K", "4kb", "4KiB", "1.5G": every unit is a power of 1024. `has_unit`, which
 * may be NULL, tells "2000" from "2000B". False if it is no size, or not a whole number of bytes.
 */
bool parse_size(const char *text, uint64_t *bytes, bool *has_unit);
