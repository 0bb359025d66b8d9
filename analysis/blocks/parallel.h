#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Calls job(context, 0) to job(context, count - 1), taking them in order on as many cores as pay.
 * A job is taken to go through about `references` references over `blocks` blocks.
 */
void run_in_parallel(void (*job)(void *context, size_t index), void *context, size_t count,
                     uint64_t references, uint64_t blocks);
