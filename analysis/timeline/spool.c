#include "analysis/timeline/spool.h"

#include <xxhash.h>

#include "stctrace/output_file.h"

struct spool_lane {
    struct timeline_item run; /* Its count is 0 if there is none. */
    struct buffer texts;
};

/* In the file, an item is followed by its texts, each with its NUL. */
struct spooled_item {
    struct timeline_item item;
    size_t texts_size;
};

bool spool_open(struct spool *spool, const char *folder, uint64_t limit, struct failure *failure)
{
    *spool = (struct spool){.limit = limit, .folder = folder ? copy_string(folder) : NULL};
    spool->file = scratch_open(folder, failure);
    return spool->file != NULL;
}

void spool_close(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    MAP_FOR_EACH (entry, &spool->lanes) {
        buffer_free(&((struct spool_lane *)entry->value)->texts);
        free(entry->value);
    }
    map_free(&spool->lanes);
    buffer_free(&spool->json);
    buffer_free(&spool->texts);
    free(spool->folder);
    *spool = (struct spool){0};
}

bool spool_has_room(const struct spool *spool)
{
    return spool->floor < spool->limit / 3 * 2;
}

static void pack_texts(struct buffer *texts, const struct timeline_item *item)
{
    texts->size = 0;
    for (size_t i = 0; i < ITEM_TEXTS; i++) {
        buffer_add_string(texts, item->texts[i] ? item->texts[i] : "");
        buffer_add_byte(texts, '\0');
    }
}

static void unpack_texts(struct timeline_item *item, const char *texts)
{
    for (size_t i = 0; i < ITEM_TEXTS; texts += strlen(texts) + 1)
        item->texts[i++] = texts;
}

static size_t measure(struct spool *spool, const struct timeline_item *item)
{
    if (item->json_size)
        return item->json_size;
    spool->json.size = 0;
    item_render(&spool->json, item);
    return spool->json.size;
}

static void fail(struct spool *spool)
{
    failure_set(&spool->failure, "cannot use the timeline's scratch file in %s: %m",
                spool->folder ? spool->folder : "$TMPDIR");
}

static void store(struct spool *spool, const struct timeline_item *item)
{
    struct spooled_item record = {.item = *item};
    record.item.json_size = measure(spool, item);
    spool->size += record.item.json_size;
    spool->item_count++;
    struct buffer *texts = &spool->json;
    pack_texts(texts, item);
    record.texts_size = texts->size;
    if (fwrite(&record, sizeof record, 1, spool->file) != 1 ||
        fwrite(texts->bytes, texts->size, 1, spool->file) != 1)
        fail(spool);
}

/* The item's texts last until the next call. */
static bool fetch(struct spool *spool, FILE *file, struct timeline_item *item)
{
    struct spooled_item record;
    if (fread(&record, sizeof record, 1, file) != 1 ||
        fread(buffer_room(&spool->texts, record.texts_size), record.texts_size, 1, file) != 1) {
        if (ferror(file))
            fail(spool);
        return false;
    }
    *item = record.item;
    unpack_texts(item, spool->texts.bytes);
    return true;
}

static struct spool_lane *lane_of(struct spool *spool, const struct timeline_item *item)
{
    const int64_t identity[] = {item->kind, item->track.pid, item->track.tid};
    uint64_t key = XXH3_64bits(identity, sizeof identity);
    if (item->kind == ITEM_RESIDENCY)
        key = XXH3_64bits_withSeed(item->texts[0], strlen(item->texts[0]), key);
    struct spool_lane *lane = map_get(&spool->lanes, key);
    if (!lane) {
        lane = allocate(1, sizeof *lane);
        map_put(&spool->lanes, key, lane);
        spool->floor += measure(spool, item);
    }
    return lane;
}

static void end_run(struct spool *spool, struct spool_lane *lane)
{
    if (lane->run.count)
        store(spool, &lane->run);
    lane->run.count = 0;
}

static bool fits_in_run(const struct timeline_item *run, const struct timeline_item *item,
                        int64_t resolution)
{
    return run->count && MAX(item->end, run->end) - MIN(item->start, run->start) <= resolution;
}

static void place(struct spool *spool, const struct timeline_item *item)
{
    struct spool_lane *lane = item->kind == ITEM_FIXED ? NULL : lane_of(spool, item);
    if (!lane || !spool->resolution) {
        store(spool, item);
    } else if (fits_in_run(&lane->run, item, spool->resolution)) {
        item_merge(&lane->run, item);
    } else {
        end_run(spool, lane);
        lane->run = *item;
        pack_texts(&lane->texts, item);
        unpack_texts(&lane->run, lane->texts.bytes);
    }
}

static void end_runs(struct spool *spool)
{
    MAP_FOR_EACH (entry, &spool->lanes)
        end_run(spool, entry->value);
}

static void return_to_start(struct spool *spool)
{
    if (fflush(spool->file) != 0 || fseek(spool->file, 0, SEEK_SET) != 0)
        fail(spool);
}

static void merge_again(struct spool *spool, int64_t resolution)
{
    FILE *fresh = scratch_open(spool->folder, &spool->failure), *old = spool->file;
    if (!fresh)
        return;
    return_to_start(spool);
    spool->file = fresh;
    spool->resolution = resolution;
    spool->size = spool->item_count = 0;
    for (struct timeline_item item; fetch(spool, old, &item);)
        place(spool, &item);
    end_runs(spool);
    fclose(old);
}

static bool is_all_merged(const struct spool *spool)
{
    return spool->resolution > spool->latest;
}

static void shrink_to(struct spool *spool, uint64_t size)
{
    end_runs(spool);
    while (spool->size > size && !is_all_merged(spool) && !failed(&spool->failure)) {
        /* Anything finer than the mean distance between items would gain little. */
        int64_t spacing = spool->latest / (int64_t)spool->item_count;
        int64_t finest = MAX(spool->resolution, spacing);
        merge_again(spool, finest > spool->latest / 2 ? spool->latest + 1 : 2 * finest + 1);
    }
}

void spool_add(struct spool *spool, const struct timeline_item *item)
{
    if (failed(&spool->failure))
        return;
    if (spool->size > spool->limit) {
        spool->lost += item->count;
        return;
    }
    if (item->kind == ITEM_FIXED)
        spool->floor += measure(spool, item);
    spool->latest = MAX(spool->latest, item->end);
    place(spool, item);
    /* A third of the room is won back, so that merging again stays a small part of the work. */
    if (spool->size > spool->limit)
        shrink_to(spool, spool->floor < spool->limit
                             ? spool->limit - (spool->limit - spool->floor) / 3
                             : spool->limit);
}

void spool_add_fixed(struct spool *spool, struct buffer *json)
{
    spool_add(spool,
              &(struct timeline_item){ITEM_FIXED, .count = 1, .texts = {buffer_string(json)}});
    json->size = 0;
}

void spool_rewind(struct spool *spool)
{
    shrink_to(spool, spool->limit);
    return_to_start(spool);
    spool->size = 0;
}

bool spool_render_next(struct spool *spool, struct buffer *out)
{
    for (struct timeline_item item; !failed(&spool->failure) && fetch(spool, spool->file, &item);) {
        if (item.json_size > spool->limit - spool->size) {
            spool->lost += item.count;
            continue;
        }
        spool->size += item.json_size;
        item_render(out, &item);
        return true;
    }
    return false;
}
