#include "analysis/stats/disks.h"

#include <stdio.h>

#include "stctrace/capped.h"

enum { MOST_DISKS = 1024 };

void disks_add(struct disks *disks, const struct event *request)
{
    struct disk_tally fresh = {0};
    snprintf(fresh.name, sizeof fresh.name, "%s", event_text(request, SLOT_SUBJECT));
    size_t i = 0;
    while (i < disks->count && strcmp(disks->items[i].name, fresh.name) != 0)
        i++;
    if (i == MOST_DISKS)
        return;
    if (i == disks->count)
        ARRAY_PUSH(*disks, fresh);
    struct disk_work *work = &disks->items[i].work[MIN(request->disk.operation, DISK_OTHER)];
    uint64_t time = (uint64_t)MAX(request->duration, 0);
    work->requests++;
    work->bytes = add_capped(work->bytes, capped(request->disk.length));
    work->time = add_capped(work->time, time);
    work->longest = MAX(work->longest, time);
}
