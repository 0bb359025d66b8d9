#include "analysis/blocks/block_table.h"

#include <sys/mman.h>

/* Mapped, to have the groups aligned to cache lines and, in a large table, on huge pages. */
static struct block_group *map_groups(size_t count)
{
    size_t size = count * sizeof(struct block_group);
    void *groups = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (groups == MAP_FAILED)
        out_of_memory();
    madvise(groups, size, MADV_HUGEPAGE);
    return groups;
}

void block_table_grow(struct block_table *table)
{
    struct block_table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 256;
    table->groups = map_groups(table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.groups[i].key)
            *block_table_probe(table, old.groups[i].file, old.groups[i].key) = old.groups[i];
    block_table_free(&old);
}

void block_table_free(struct block_table *table)
{
    if (table->groups)
        munmap(table->groups, table->capacity * sizeof *table->groups);
}
