#include "analysis/report/disk_section.h"

#include "stctrace/units.h"

enum { MOST_PRINTED = 3 };

static const struct {
    const char *one, *many;
} operations[DISK_OTHER + 1] = {{"read", "reads"},
                                {"write", "writes"},
                                {"flush", "flushes"},
                                {"discard", "discards"},
                                {"other", "others"}};

void disk_section_print(struct screen *screen)
{
    const struct disks *disks = &screen->results->tally->disks;
    for (size_t i = 0; i < disks->count && i < MOST_PRINTED; i++) {
        const char *separator = ":";
        buffer_format(&screen->text, "Disk %s", disks->items[i].name);
        for (size_t operation = 0; operation < COUNT_OF(operations); operation++) {
            const struct disk_work *work = &disks->items[i].work[operation];
            if (!work->requests)
                continue;
            buffer_format(&screen->text, "%s %s %s", separator, human_count(work->requests).text,
                          work->requests == 1 ? operations[operation].one
                                              : operations[operation].many);
            if (work->bytes)
                buffer_format(&screen->text, " of %s", human_bytes(work->bytes).text);
            buffer_format(&screen->text, " (mean %s)",
                          human_time(work->time / work->requests).text);
            separator = ",";
        }
        buffer_add_byte(&screen->text, '.');
        screen_paragraph(screen, "", "   ");
    }
    if (disks->count > MOST_PRINTED)
        buffer_format(&screen->out, "   summary.json has %zu more disks.\n",
                      disks->count - MOST_PRINTED);
}

json_t *disk_section_json(const struct results *results)
{
    const struct disks *disks = &results->tally->disks;
    json_t *rows = must_exist(json_array());
    for (size_t i = 0; i < disks->count; i++) {
        for (size_t operation = 0; operation < COUNT_OF(operations); operation++) {
            const struct disk_work *work = &disks->items[i].work[operation];
            if (!work->requests)
                continue;
            struct row row = {.object = must_exist(json_object())};
            TEXT(&row, "device", disks->items[i].name);
            TEXT(&row, "operation", operations[operation].one);
            NUMBER(&row, "requests", work->requests);
            NUMBER(&row, "bytes", work->bytes);
            NUMBER(&row, "total_ns", work->time);
            NUMBER(&row, "max_ns", work->longest);
            json_array_append_new(rows, row.object);
        }
    }
    return rows;
}
