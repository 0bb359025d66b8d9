#include "analysis/report/pipeline/event_tables.h"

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

const char *event_tables_clock(struct event_tables *tables, int64_t time)
{
    const struct tally *tally = tables->tally;
    tables->clock.size = 0;
    text_time_of_day(&tables->clock, time, tally->time_base == TIME_EPOCH ? tally->utc_offset : 0,
                     6);
    return buffer_string(&tables->clock);
}

static void write_cells(FILE *stream, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        putc_unlocked(',', stream);
        csv_write_number(stream, values[i]);
    }
}

void event_tables_add_access(struct event_tables *tables, const struct effect *effect,
                             const struct access *access, struct block_study *study,
                             uint64_t block_count)
{
    const char *operation = access->write ? ",write" : ",read";
    uint32_t id = access->file->id;
    const char *time = event_tables_clock(tables, access->start);

    FILE *stream = tables->accesses.stream;
    fputs(time, stream);
    write_cells(stream, (int64_t[]){effect->process->pid, effect->process->parent_pid}, 2);
    fputs(operation, stream);
    write_cells(stream,
                (int64_t[]){access->fd, (int64_t)access->offset, (int64_t)access->length, id}, 4);
    putc_unlocked('\n', stream);

    stream = tables->blocks.stream;
    buffer_add_byte(&tables->clock, ',');
    text_seconds(&tables->clock, (int64_t)tally_elapsed(tables->tally, access->start), 0, 6);
    time = buffer_string(&tables->clock);
    uint64_t first = access->offset / study->options.block_size;
    for (uint64_t block = first; block < first + block_count; block++) {
        fputs(time, stream);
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
    buffer_free(&tables->clock);
}
