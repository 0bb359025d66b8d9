/* What is known of the pages of mappings: some were touched, some were present, some went unseen.
 */
#include "analysis/model/state.h"

enum { PAGE_BYTES = 4096 };

/* A page that was there is proof of a file that long, give or take the page. */
static uint64_t end_within_file(const struct file *file, uint64_t end, bool is_proven)
{
    uint64_t size = file_greatest_size(file);
    return file->size_known && size < end && (!is_proven || end - size < PAGE_BYTES) ? size : end;
}

static void add_run(struct model *model, const struct mapping *mapping, uint64_t start,
                    uint64_t end, bool unseen)
{
    struct file *file = mapping->link->file;
    uint64_t offset = add_capped(capped(mapping->offset), start - mapping->start);
    uint64_t last = end_within_file(file, add_capped(offset, capped(end - start)), !unseen);
    if (last <= offset)
        return;
    model->effect.page_runs = ARRAY_RESERVE(model->page_runs, model->effect.page_run_count + 1);
    model->page_runs.items[model->effect.page_run_count++] =
        (struct page_run){file, offset, last - offset, mapping->writable};
}

void end_mappings(struct model *model, struct address_space *space, uint64_t start, uint64_t end,
                  bool by_replacing)
{
    for (const struct mapping *mapping = space_find_from(space, start);
         mapping && mapping->start < end; mapping = space_find_from(space, mapping->end))
        if (!mapping->accounted && !(by_replacing && mapping->by_loader))
            add_run(model, mapping, MAX(start, mapping->start), MIN(end, mapping->end), true);
}

void apply_pages(struct model *model)
{
    const struct event *event = model->event;
    struct address_space *space = model->task->space;
    const struct attachment *runs = event_attachment(event, ATTACH_WORDS, SLOT_SUBJECT);
    const uint64_t *ends = runs ? runs->data : NULL;
    for (size_t i = 0; runs && i + 1 < runs->size / sizeof *ends; i += 2)
        for (const struct mapping *mapping = space_find_from(space, ends[i]);
             mapping && mapping->start < ends[i + 1] && ends[i] < ends[i + 1];
             mapping = space_find_from(space, mapping->end))
            add_run(model, mapping, MAX(ends[i], mapping->start), MIN(ends[i + 1], mapping->end),
                    false);
    if (event->pages.news == PAGES_PRESENT)
        return;
    struct mapping *mapping;
    for (struct mapping *last =
             space_isolate(space, event->pages.address,
                           end_of_pages(event->pages.address, event->pages.length), &mapping);
         mapping < last; mapping++) {
        mapping->accounted |= event->pages.news == PAGES_LAST;
        mapping->writable |= event->pages.news == PAGES_WRITABLE && mapping->shared;
    }
}

/* A fault past the end of a file brings a signal, and no page. */
void apply_touch(struct model *model)
{
    const struct event *event = model->event;
    uint64_t start = event->touch.address, end = end_of_pages(start, event->touch.length);
    for (struct mapping *mapping = space_find_from(model->task->space, start);
         mapping && mapping->start < end;
         mapping = space_find_from(model->task->space, mapping->end)) {
        struct file *file = mapping->link->file;
        uint64_t from = MAX(start, mapping->start),
                 offset = add_capped(capped(mapping->offset), from - mapping->start);
        uint64_t last =
            end_within_file(file, add_capped(offset, capped(MIN(end, mapping->end) - from)), true);
        bool write = event->touch.write;
        if (last <= offset)
            continue;
        file->accessed = true;
        *add_access(model) =
            (struct access){.file = file,
                            .link = mapping->link,
                            .offset = offset,
                            .length = last - offset,
                            .start = event->time,
                            .end = event->time,
                            .tid = event->tid,
                            .fd = -1,
                            .origin = ORIGIN_PAGE,
                            .step = follow_trail(&mapping->trails[write], offset, last),
                            .write = write,
                            .positioned = true,
                            .seekable = true};
    }
}

/* A log may end before its tasks do. */
void end_all_mappings(struct model *model)
{
    MAP_FOR_EACH (entry, &trace_of(model, model->event)->tasks)
        end_mappings(model, ((struct task *)entry->value)->space, 0, UINT64_MAX, false);
}
