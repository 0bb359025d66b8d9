#include "analysis/report/event_tables.h"

#include "analysis/report/rows.h"
#include "stctrace/clock.h"

enum { DAY_SECONDS = 24 * 60 * 60 };

bool event_tables_open(struct event_tables *tables, const struct tally *tally,
                       struct failure *failure)
{
    const char *folder = tally->options->folder;
    tables->tally = tally;
    if (!output_open(&tables->calls, folder, "0parse.csv", failure) ||
        !output_open(&tables->accesses, folder, "2fileref.csv", failure) ||
        !output_open(&tables->blocks, folder, "fileio.strace.csv", failure))
        return false;
    fputs("time,time_interval,pid,operation,blocknum,inode,blk_offset\n", tables->blocks.stream);
    return true;
}

static void put_digits(char *text, int count, int64_t value)
{
    for (; count--; value /= 10)
        text[count] = (char)('0' + value % 10);
}

void clock_text(const struct tally *tally, int64_t time, char text[CLOCK_TEXT_SIZE])
{
    time = time < 0 ? 0 : time;
    int64_t offset = tally->time_base == TIME_EPOCH ? tally->utc_offset % DAY_SECONDS : 0;
    int64_t seconds = (time / SECOND + offset + DAY_SECONDS) % DAY_SECONDS;
    memcpy(text, "00:00:00.000000", CLOCK_TEXT_SIZE);
    put_digits(text, 2, seconds / 3600);
    put_digits(text + 3, 2, seconds / 60 % 60);
    put_digits(text + 6, 2, seconds % 60);
    put_digits(text + 9, 6, time % SECOND / MICROSECOND);
}

static void write_cells(FILE *stream, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        putc_unlocked(',', stream);
        write_decimal(stream, values[i]);
    }
}

void event_tables_add_access(struct event_tables *tables, const struct event *event,
                             const struct effect *effect, const struct access *access,
                             struct block_study *study, uint64_t block_count)
{
    const char *operation = access->write ? ",write" : ",read";
    uint32_t id = file_of(access->open)->id;
    char time[CLOCK_TEXT_SIZE], fraction[] = ".000000";
    clock_text(tables->tally, event->time, time);

    FILE *stream = tables->accesses.stream;
    fputs(time, stream);
    write_cells(stream, (int64_t[]){effect->process->pid, effect->process->parent_pid}, 2);
    fputs(operation, stream);
    write_cells(stream,
                (int64_t[]){access->fd, (int64_t)access->offset, (int64_t)access->length, id}, 4);
    putc_unlocked('\n', stream);

    stream = tables->blocks.stream;
    int64_t elapsed = (int64_t)tally_elapsed(tables->tally, event->time);
    put_digits(fraction + 1, 6, elapsed % SECOND / MICROSECOND);
    uint64_t first = access->offset / block_study_block_size(study);
    for (uint64_t block = first; block < first + block_count; block++) {
        fputs(time, stream);
        write_cells(stream, (int64_t[]){elapsed / SECOND}, 1);
        fputs(fraction, stream);
        write_cells(stream, (int64_t[]){effect->process->pid}, 1);
        fputs(operation, stream);
        write_cells(stream, (int64_t[]){block_study_number(study, id, block), id, (int64_t)block},
                    3);
        putc_unlocked('\n', stream);
    }
}

static void write_names(struct event_tables *tables, const struct file *file, FILE *stream)
{
    struct map written = {0};
    for (struct link *link = file->links; link; link = link->next) {
        if (map_get(&written, (uintptr_t)link->path))
            continue;
        map_put(&written, (uintptr_t)link->path, link);
        csv_write_bytes(stream, path_text(link->path, &tables->name), '\t');
        fprintf(stream, "\t%u\n", file->id);
    }
    map_free(&written);
}

bool event_tables_commit(struct event_tables *tables, const struct results *results,
                         struct failure *failure)
{
    struct output_file names;
    if (!output_open(&names, tables->tally->options->folder, "1inode.csv", failure))
        return false;
    fputs("filename\tinode\n", names.stream);
    for (size_t i = 0; i < results->files.count; i++)
        write_names(tables, results->files.items[i].file, names.stream);
    return output_commit(&names, failure) && output_commit(&tables->calls, failure) &&
           output_commit(&tables->accesses, failure) && output_commit(&tables->blocks, failure);
}

void event_tables_close(struct event_tables *tables)
{
    output_discard(&tables->calls);
    output_discard(&tables->accesses);
    output_discard(&tables->blocks);
    buffer_free(&tables->text);
    buffer_free(&tables->name);
}
