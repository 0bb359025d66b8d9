#include "stctrace/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "stctrace/clock.h"

enum { BAR_WIDTH = 30 };

struct progress progress_start(const char *label, uint64_t total)
{
    return (struct progress){
        .label = label,
        .total = total,
        .next_draw = clock_nanoseconds(CLOCK_MONOTONIC) + 500 * MILLISECOND,
        .enabled = isatty(STDERR_FILENO),
    };
}

void progress_update(struct progress *progress, uint64_t done)
{
    int64_t now = progress->enabled ? clock_nanoseconds(CLOCK_MONOTONIC) : 0;
    if (now < progress->next_draw)
        return;
    progress->next_draw = now + 100 * MILLISECOND;
    progress->drawn = true;
    if (!progress->total) {
        fprintf(stderr, "\r%s: %.0f million\033[K", progress->label, (double)done / 1e6);
        return;
    }
    double share = done < progress->total ? (double)done / (double)progress->total : 1;
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(share * BAR_WIDTH) ? '#' : '.';
    fprintf(stderr, "\r%s [%s] %3.0f%%\033[K", progress->label, bar, 100 * share);
}

void progress_finish(struct progress *progress)
{
    if (progress->drawn)
        fputs("\r\033[K", stderr);
    progress->drawn = false;
}
