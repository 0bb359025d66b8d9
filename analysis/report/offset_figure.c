#include "analysis/report/offset_figure.h"

#include "stctrace/clock.h"

enum { PANELS = 3, CAPTION_COLUMNS = 64 };

/* A file with fewer than one in this many of the first one's accesses gets no panel. */
enum { LEAST_PART = 50 };

static uint64_t accesses_of(const struct file_result *file)
{
    const struct offset_sample *samples = file ? file->totals->offsets : NULL;
    return samples && samples[0].count + samples[1].count ? pair_sum(file->totals->traffic.calls)
                                                          : 0;
}

static void add_panel(struct figure *figure, const struct file_result *file, int panel, bool timed)
{
    struct buffer path = {0}, caption = {0};
    const char *name = path_text(file->file->name->path, &path);
    if (path.size > CAPTION_COLUMNS) {
        name += path.size - CAPTION_COLUMNS;
        name = strchr(name, '/') ? strchr(name, '/') : name;
        buffer_add_string(&caption, "...");
    }
    buffer_add_string(&caption, name);
    for (int write = 0; write < 2; write++) {
        const struct offset_sample *sample = &file->totals->offsets[write];
        if (!sample->count)
            continue;
        struct series *series = figure_add_series(figure, write ? "writes" : "reads", STYLE_DOTS,
                                                  write ? WRITE_REFERENCES : READ_REFERENCES);
        series->panel = panel;
        snprintf(series->caption, sizeof series->caption, "%s", buffer_string(&caption));
        for (size_t i = 0; i < sample->count; i++)
            ARRAY_PUSH(series->points,
                       (struct point){(double)sample->points[i].moment / (timed ? SECOND : 1),
                                      (double)sample->points[i].offset});
        if (sample->count == OFFSETS_KEPT)
            snprintf(figure->note, sizeof figure->note,
                     "A random sample: at most %d reads and %d writes of each file.", OFFSETS_KEPT,
                     OFFSETS_KEPT);
    }
    buffer_free(&path);
    buffer_free(&caption);
}

void offset_figure_build(struct figure *figure, const struct results *results)
{
    bool timed = results->tally->has_times;
    *figure = (struct figure){
        .name = "offsets",
        .title = "Offset of each access",
        .x = {timed ? "Time" : "Event number", timed ? UNIT_SECONDS : UNIT_COUNT, false},
        .y = {"Offset", UNIT_BYTES, false},
        .stacked = true,
    };
    const struct file_result *leaders[PANELS + 1] = {0};
    for (size_t i = 0; i < results->files.count; i++) {
        const struct file_result *file = &results->files.items[i];
        size_t place = PANELS;
        for (; place > 0 && accesses_of(file) > accesses_of(leaders[place - 1]); place--)
            leaders[place] = leaders[place - 1];
        leaders[place] = file;
    }
    for (int i = 0; i < PANELS && leaders[i]; i++)
        if (accesses_of(leaders[i]) >= accesses_of(leaders[0]) / LEAST_PART)
            add_panel(figure, leaders[i], i + 1, timed);
}
