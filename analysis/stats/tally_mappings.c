/* The totals that come from mappings of files, and from their pages. */
#include "analysis/stats/counted_call.h"

void tally_mapping(struct tally *tally, const struct effect *effect)
{
    struct file_tally *totals = effect->map_length ? totals_of(tally, effect->subject->file) : NULL;
    if (!totals)
        return;
    struct file_extras *extras = extras_of(tally, totals);
    if (extras->maps++ == 0) { /* What samples stood in for, the calls now tell exactly. */
        extras->mapped_bytes = 0;
        extras->mapped = (struct extent){0};
    }
    extras->mapped_bytes = add_capped(extras->mapped_bytes, effect->map_length);
    extend(&extras->mapped, effect->map_offset, effect->map_length);
}

void tally_residency(struct tally *tally, const struct event *event, const struct effect *effect)
{
    struct file_tally *totals = effect->subject ? totals_of(tally, effect->subject->file) : NULL;
    if (!totals)
        return;
    struct file_extras *extras = extras_of(tally, totals);
    extras->sampled = true;
    extras->peak_resident_bytes = MAX(extras->peak_resident_bytes, event->residency.resident_bytes);
    /* The program and its loader are mapped by exec, which no call shows. */
    if (!extras->maps && event->residency.mapped_bytes > extras->mapped_bytes) {
        extras->mapped_bytes = capped(event->residency.mapped_bytes);
        extend(&extras->mapped, 0, extras->mapped_bytes);
    }
}

static struct page_use *pages_of(struct tally *tally, struct file_tally *totals)
{
    struct file_extras *extras = extras_of(tally, totals);
    if (!extras->pages)
        extras->pages = arena_take(&tally->arena, sizeof *extras->pages);
    return extras->pages;
}

void tally_touches(struct tally *tally, const struct event *event, const struct effect *effect)
{
    for (size_t i = 0; i < effect->access_count; i++) {
        const struct access *access = &effect->accesses[i];
        struct file_tally *totals = totals_of(tally, access->file);
        if (!totals)
            continue;
        struct counted_call call = begin_counting(tally, event, effect);
        struct page_use *pages = pages_of(tally, totals);
        use_of(&call, access->file, totals);
        range_set_add(&pages->touched[access->write], access->offset,
                      access->offset + access->length);
        totals->steps[access->step]++;
        offsets_add(&totals->offsets[access->write], &tally->offset_budget,
                    totals->traffic.calls[access->write] + ++pages->touches[access->write],
                    (struct placed_access){tally->now, access->offset});
        tally->has_touches = true;
    }
}

void tally_page_runs(struct tally *tally, const struct effect *effect)
{
    for (size_t i = 0; i < effect->page_run_count; i++) {
        const struct page_run *run = &effect->page_runs[i];
        struct file_tally *totals =
            file_has_offsets(run->file) ? totals_of(tally, run->file) : NULL;
        for (int write = 0; totals && write <= run->writable; write++)
            range_set_add(&pages_of(tally, totals)->possible[write], run->offset,
                          run->offset + run->length);
    }
}

void page_use_free(struct page_use *pages)
{
    for (int i = 0; pages && i < 2; i++) {
        free(pages->touched[i].ranges.items);
        free(pages->possible[i].ranges.items);
    }
}
