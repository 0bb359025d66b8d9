#include <asm/hwcap2.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <x86intrin.h>

#include "stctrace/clock.h"
#include "tracer/arch/stamps.h"
#include "tracer/proc/procfs.h"

/* The kernel stops offering the counter as a clock once it finds that the cores disagree. */
static bool kernel_trusts_counter(void)
{
    struct buffer sources = {0};
    procfs_read("/sys/devices/system/clocksource/clocksource0/available_clocksource", &sources);
    bool trusted = strncmp(sources.bytes, "tsc ", 4) == 0 || strstr(sources.bytes, " tsc ");
    buffer_free(&sources);
    return trusted;
}

bool stamps_usable(void)
{
    int mode = 0;
    return (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) && __builtin_cpu_supports("sse4.2") &&
           prctl(PR_GET_TSC, &mode) == 0 && mode == PR_TSC_ENABLE && kernel_trusts_counter();
}

uint64_t stamp_now(void)
{
    _mm_lfence();
    uint64_t stamp = __rdtsc();
    _mm_lfence();
    return stamp;
}

void stamp_clock_update(struct stamp_clock *clock)
{
    enum { PREEMPTED_TICKS = 2000, TRIES = 3 };
    for (int try = 0; try < TRIES; try++) {
        uint64_t before = stamp_now();
        clock->time = clock_nanoseconds(CLOCK_MONOTONIC);
        clock->stamp = stamp_now();
        if (clock->stamp - before < PREEMPTED_TICKS)
            break;
    }
    if (!clock->first_stamp) {
        clock->first_stamp = clock->stamp;
        clock->first_time = clock->time;
        return;
    }
    clock->nanoseconds_per_tick =
        (double)(clock->time - clock->first_time) / (double)(clock->stamp - clock->first_stamp);
}
