/* Reading which pages of a task's mappings are present, and reporting them. */
#include "tracer/capture/emit.h"
#include "tracer/pages/state.h"

#include <unistd.h>

static void add_run(struct pages *pages, uint64_t start, uint64_t end)
{
    if (pages->runs.count && pages->runs.items[pages->runs.count - 1] == start) {
        pages->runs.items[pages->runs.count - 1] = end;
        return;
    }
    ARRAY_PUSH(pages->runs, start);
    ARRAY_PUSH(pages->runs, end);
}

/* The part of a span that is known exactly makes touches, and the rest a bound. */
static void take_span(struct pages *pages, struct tracee *task, struct page_span span)
{
    while (span.start < span.end) {
        const struct followed_mapping *mapping = followed_from(task->space->touches, span.start);
        bool inside = mapping && mapping->start <= span.start,
             exact = inside && span.start < mapping->exact_end;
        uint64_t end = !mapping ? span.end
                                : MIN(span.end, exact    ? mapping->exact_end
                                                : inside ? mapping->end
                                                         : mapping->start);
        if (exact)
            touches_take_span(pages, task, mapping,
                              (struct page_span){span.start, end, span.written});
        else
            add_run(pages, span.start, end);
        span.start = end;
    }
}

/* To scan all memory would cost as much as the heap is large. */
static bool scan_files(struct pages *pages, const struct tracee *task, int pagemap)
{
    struct buffer maps = {0};
    struct proc_mapping mapping;
    uint64_t start = 0, end = 0;
    bool scanned = procfs_read(proc_path(task->tid, "maps").text, &maps) && maps.size;
    for (char *cursor = maps.bytes; scanned && procfs_next_mapping(&cursor, &mapping);) {
        if (!proc_mapping_is_file(&mapping))
            continue;
        if (mapping.start != end) {
            scanned = pagemap_scan(pagemap, start, end, &pages->spans);
            start = mapping.start;
        }
        end = mapping.end;
    }
    buffer_free(&maps);
    return scanned && pagemap_scan(pagemap, start, end, &pages->spans);
}

/* If the pages cannot be read, nothing is sent, and the whole of each mapping will count. */
void scan_range(struct pages *pages, struct tracee *task, uint64_t start, uint64_t end,
                enum page_news news)
{
    struct touch_space *touches = task->space->touches;
    bool has_own = touches && touches->pagemap >= 0;
    int pagemap = has_own ? touches->pagemap : pagemap_open(task->tid);
    pages->spans.count = pages->runs.count = 0;
    bool scanned =
        pagemap >= 0 && (end == UINT64_MAX ? scan_files(pages, task, pagemap)
                                           : pagemap_scan(pagemap, start, end, &pages->spans));
    if (!has_own && pagemap >= 0)
        close(pagemap);
    /* The faults that brought these pages have all been sampled by now. */
    if (touches) {
        touches_take_faults(pages);
        if (news == PAGES_LAST)
            touches_decide(pages, task->space, 0, start, end);
    }
    if (!scanned)
        return;
    for (size_t i = 0; i < pages->spans.count; i++)
        take_span(pages, task, pages->spans.items[i]);
    if (news != PAGES_LAST && !pages->runs.count)
        return;
    struct event *event = emit_begin(pages->capture, EVENT_PAGES, task);
    event->pages.address = start;
    event->pages.length = MIN(end - start, INT64_MAX);
    event->pages.news = news;
    builder_attach(&pages->capture->scratch, ATTACH_WORDS, SLOT_SUBJECT, pages->runs.items,
                   pages->runs.count * sizeof *pages->runs.items);
    emit_send(pages->capture);
}
