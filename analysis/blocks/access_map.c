#include "analysis/blocks/access_map.h"

#include "stctrace/clock.h"

struct columns {
    uint32_t count;
    double span;
    uint32_t starts[MAP_COLUMNS + 1]; /* Positions; the last is the end of the trace. */
};

static struct columns divide(const struct block_study *study, uint32_t wanted, bool timed)
{
    uint32_t references = reference_count(&study->references);
    struct columns columns = {
        .count = timed || wanted < references ? wanted : references,
        .span = timed ? (double)study->times.latest / SECOND : references,
    };
    const struct time_mark *marks = study->times.marks.items;
    size_t mark = 0, mark_count = study->times.marks.count;
    for (uint32_t column = 1; column < columns.count; column++) {
        double start = columns.span * column / columns.count;
        while (timed && mark < mark_count && (double)marks[mark].time / SECOND < start)
            mark++;
        columns.starts[column] = !timed              ? (uint32_t)start
                                 : mark < mark_count ? marks[mark].position
                                                     : references;
    }
    columns.starts[columns.count] = references;
    return columns;
}

static void seek_column(struct word_reader *reader, const struct columns *columns, uint32_t column)
{
    reader->first = columns->starts[column];
    reader->end = columns->starts[column + 1];
}

void access_map_draw(struct access_map *map, struct block_study *study, bool timed)
{
    uint32_t blocks = study->references.distinct, rows = MIN(blocks, MAP_ROWS);
    struct columns columns = divide(study, MAP_COLUMNS, timed);
    *map = (struct access_map){columns.count, rows, columns.span,
                               allocate((size_t)columns.count * rows, sizeof *map->cells)};
    /* Rounded up, with enough bits that the product rounds down as the division would. */
    enum { SCALE_BITS = 54 };
    uint64_t scale = ((uint64_t)rows << SCALE_BITS) / blocks + 1;
    struct word_reader reader = {.store = &study->references.words};
    for (uint32_t column = 0; column < columns.count; column++) {
        struct map_cell *cells = &map->cells[column * rows];
        for (seek_column(&reader, &columns, column); word_reader_next(&reader);) {
            for (size_t i = 0; i < reader.count; i++) {
                uint32_t word = reader.words[i];
                struct map_cell *cell = &cells[reference_block(word) * scale >> SCALE_BITS];
                cell->references[reference_is_write(word)]++;
                cell->blocks[reference_is_write(word)] = reference_block(word);
            }
        }
        for (uint32_t row = 0; row < rows; row++)
            for (int write = 0; write < 2; write++)
                cells[row].files[write] = cells[row].references[write]
                                              ? block_study_file_of(study, cells[row].blocks[write])
                                              : NO_FILE;
    }
}

void working_set_measure(struct working_set *set, struct block_study *study, bool timed)
{
    struct columns columns = divide(study, WORKING_SET_WINDOWS, timed);
    *set = (struct working_set){.timed = timed, .windows = columns.count, .span = columns.span};
    uint8_t *last_window = allocate(study->references.distinct, 1); /* Counted from 1. */
    uint32_t so_far = 0;
    struct word_reader reader = {.store = &study->references.words};
    for (uint32_t window = 0; window < columns.count; window++) {
        uint32_t in_window = 0;
        for (seek_column(&reader, &columns, window); word_reader_next(&reader);) {
            for (size_t i = 0, count = reader.count; i < count; i++) {
                uint8_t *last = &last_window[reference_block(reader.words[i])];
                so_far += !*last;
                in_window += *last != window + 1;
                *last = (uint8_t)(window + 1);
            }
        }
        set->in_window[window] = in_window;
        set->so_far[window] = so_far;
        set->peak = MAX(in_window, set->peak);
    }
    free(last_window);
}
