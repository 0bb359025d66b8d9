#include "tracer/proc/pagemap.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tracer/proc/procfs.h"

#define ENTRY_PRESENT (UINT64_C(1) << 63)
#define ENTRY_PROTECTED (UINT64_C(1) << 57)

/* PAGEMAP_SCAN of Linux 6.7. */
struct scan_request {
    uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
    uint64_t inverted, required, any_of, returned;
};

enum { CATEGORY_WRITTEN = 1 << 1, CATEGORY_PRESENT = 1 << 3, BATCH = 512 };

int pagemap_open(pid_t tid)
{
    return open(proc_path(tid, "pagemap").text, O_RDONLY | O_CLOEXEC);
}

static void add_span(page_spans *found, struct page_span span)
{
    struct page_span *last = found->count ? &found->items[found->count - 1] : NULL;
    if (last && last->end == span.start && last->written == span.written)
        last->end = span.end;
    else
        ARRAY_PUSH(*found, span);
}

static bool scan_by_reading(int pagemap, uint64_t start, uint64_t end, page_spans *found)
{
    uint64_t page = (uint64_t)getpagesize(), entries[BATCH];
    while (start < end) {
        size_t wanted = MIN((end - start + page - 1) / page, BATCH) * sizeof *entries;
        if (pread(pagemap, entries, wanted, (off_t)(start / page * sizeof *entries)) !=
            (ssize_t)wanted)
            return false;
        for (size_t i = 0; i < wanted / sizeof *entries; i++, start += page)
            if (entries[i] & ENTRY_PRESENT)
                add_span(found,
                         (struct page_span){start, start + page, !(entries[i] & ENTRY_PROTECTED)});
    }
    return true;
}

bool pagemap_scan(int pagemap, uint64_t start, uint64_t end, page_spans *found)
{
    struct {
        uint64_t start, end, categories;
    } regions[BATCH];
    while (start < end) {
        struct scan_request request = {sizeof request,
                                       .start = start,
                                       .end = end,
                                       .regions = (uintptr_t)regions,
                                       .region_count = BATCH,
                                       .required = CATEGORY_PRESENT,
                                       .returned = CATEGORY_WRITTEN};
        int count = ioctl(pagemap, _IOWR('f', 16, struct scan_request), &request);
        if (count < 0)
            return errno == ENOTTY && scan_by_reading(pagemap, start, end, found);
        for (int i = 0; i < count; i++)
            add_span(found, (struct page_span){regions[i].start, regions[i].end,
                                               regions[i].categories != 0});
        /* Some kernels set walk_end short of what they have returned. */
        start = count < BATCH ? end : regions[count - 1].end;
    }
    return true;
}

bool pagemap_is_written(int pagemap, uint64_t address)
{
    uint64_t entry = 0;
    return pread(pagemap, &entry, sizeof entry,
                 (off_t)(address / (uint64_t)getpagesize() * sizeof entry)) > 0 &&
           (entry & (ENTRY_PRESENT | ENTRY_PROTECTED)) == ENTRY_PRESENT;
}
