#include "analysis/model/descriptors.h"

struct open_file *open_file_hold(struct open_file *open)
{
    open->references++;
    return open;
}

void open_file_release(struct open_file *open)
{
    if (!open || --open->references)
        return;
    free(open->own_name);
    free(open);
}

void open_file_relink(struct open_file *open, struct link *link)
{
    if (open->descriptors) {
        file_of(open)->open_files--;
        link->file->open_files++;
    }
    open->link = link;
}

static void add_descriptor(struct open_file *open)
{
    if (open_file_hold(open)->descriptors++ == 0)
        file_of(open)->open_files++;
}

static void drop_descriptor(struct open_file *open)
{
    if (open && --open->descriptors == 0)
        file_of(open)->open_files--;
    open_file_release(open);
}

struct descriptor_table *table_create(uint32_t origin)
{
    struct descriptor_table *table = allocate(1, sizeof *table);
    table->references = 1;
    table->origin = origin;
    return table;
}

static struct descriptor_table *table_copy(const struct descriptor_table *table)
{
    struct descriptor_table *copy = table_create(table->origin);
    copy->low_closed = table->low_closed;
    MAP_FOR_EACH (entry, &table->open_files) {
        int fd = (int)entry->key;
        table_install(copy, fd, entry->value, table_closes_on_exec(table, fd));
    }
    return copy;
}

void table_release(struct descriptor_table *table)
{
    if (--table->references)
        return;
    MAP_FOR_EACH (entry, &table->open_files)
        drop_descriptor(entry->value);
    map_free(&table->open_files);
    map_free(&table->close_on_exec);
    free(table);
}

void table_unshare(struct descriptor_table **table)
{
    if ((*table)->references == 1)
        return;
    (*table)->references--;
    *table = table_copy(*table);
}

void table_install(struct descriptor_table *table, int fd, struct open_file *open, bool on_exec)
{
    struct open_file *old = table_get(table, fd);
    add_descriptor(open);
    map_put(&table->open_files, (uint32_t)fd, open);
    table_set_close_on_exec(table, fd, on_exec);
    drop_descriptor(old);
}

void table_set_close_on_exec(struct descriptor_table *table, int fd, bool on_exec)
{
    if (on_exec && table_get(table, fd))
        map_put(&table->close_on_exec, (uint32_t)fd, table);
    else
        map_remove(&table->close_on_exec, (uint32_t)fd);
}

void table_close(struct descriptor_table *table, int fd)
{
    if (fd >= 0 && fd < 64)
        table->low_closed |= UINT64_C(1) << fd;
    map_remove(&table->close_on_exec, (uint32_t)fd);
    drop_descriptor(map_remove(&table->open_files, (uint32_t)fd));
}

descriptor_list table_range(const struct descriptor_table *table, uint32_t first, uint32_t last)
{
    descriptor_list list = {0};
    MAP_FOR_EACH (entry, &table->open_files)
        if (entry->key >= first && entry->key <= last)
            ARRAY_PUSH(list, (int)entry->key);
    return list;
}

void table_exec(struct descriptor_table *table)
{
    struct map doomed = table->close_on_exec;
    table->close_on_exec = (struct map){0};
    MAP_FOR_EACH (entry, &doomed)
        table_close(table, (int)entry->key);
    map_free(&doomed);
}
