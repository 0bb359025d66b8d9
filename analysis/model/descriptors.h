/* Open files and descriptor tables, shared and counted as the kernel does it. */
#pragma once

#include "analysis/model/files.h"
#include "stctrace/effect.h"

/* Events hold x86-64's values, whichever machine this is. */
enum {
    OPEN_WRITE_ONLY = 01,
    OPEN_READ_WRITE = 02,
    OPEN_CREATE = 0100,
    OPEN_EXCLUSIVE = 0200,
    OPEN_TRUNCATE = 01000,
    OPEN_APPEND = 02000,
    OPEN_DATA_SYNC = 010000,
    OPEN_DIRECTORY = 0200000,
    OPEN_NO_FOLLOW = 0400000,
    OPEN_CLOSE_ON_EXEC = 02000000,
    OPEN_PATH_ONLY = 010000000,
    OPEN_TEMPORARY = 020000000,
};

/* Where the last read, or the last write, through an open file lay. */
struct trail {
    uint64_t start, end, stride;
    bool begun;
};

static inline enum step follow_trail(struct trail *trail, uint64_t start, uint64_t end)
{
    uint64_t stride = start - trail->start;
    enum step step = !trail->begun                       ? STEP_FIRST
                     : start == trail->end               ? STEP_SEQUENTIAL
                     : stride && stride == trail->stride ? STEP_STRIDED
                                                         : STEP_RANDOM;
    *trail = (struct trail){start, end, stride, true};
    return step;
}

struct open_file {
    struct link *link;
    char *own_name; /* Of a pipe or a socket whose file is a pool of many. */
    uint64_t position, flags, last_length;
    uint64_t moved_at; /* The model's clock when a call last used the position. */
    uint32_t movers;   /* Such calls that are in flight. */
    uint32_t references, descriptors;
    bool position_known;
    bool witnessed;   /* The trace shows the call that made it. */
    bool unconfirmed; /* It goes by the path that was asked for, and no name has been seen yet. */
    bool sought;      /* A seek moved the position after the last access. */
    struct trail trails[2];
};

static inline struct file *file_of(const struct open_file *open)
{
    return open->link->file;
}

struct open_file *open_file_hold(struct open_file *open);
void open_file_release(struct open_file *open); /* Takes NULL. */
void open_file_relink(struct open_file *open, struct link *link);

struct descriptor_table {
    uint32_t references;
    uint32_t origin;     /* Tables copied from one another were given the same descriptors. */
    uint64_t low_closed; /* Which numbers below 64 can no longer be those. */
    struct map open_files, close_on_exec;
};

struct descriptor_table *table_create(uint32_t origin);
void table_release(struct descriptor_table *table);

/* Makes `*table` the caller's own. */
void table_unshare(struct descriptor_table **table);

static inline struct open_file *table_get(const struct descriptor_table *table, int fd)
{
    return map_get(&table->open_files, (uint32_t)fd);
}

static inline bool table_closes_on_exec(const struct descriptor_table *table, int fd)
{
    return map_get(&table->close_on_exec, (uint32_t)fd);
}

void table_install(struct descriptor_table *table, int fd, struct open_file *open, bool on_exec);
void table_set_close_on_exec(struct descriptor_table *table, int fd, bool on_exec);
void table_close(struct descriptor_table *table, int fd);
void table_exec(struct descriptor_table *table);

typedef ARRAY(int) descriptor_list;

/* The descriptors from `first` to `last`. Free its items. */
descriptor_list table_range(const struct descriptor_table *table, uint32_t first, uint32_t last);
