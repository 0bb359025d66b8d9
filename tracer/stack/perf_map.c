#include "tracer/stack/perf_map.h"

#include <fcntl.h>
#include <search.h>
#include <unistd.h>
#include <xxhash.h>

#include "stctrace/clock.h"
#include "tracer/proc/page_cache.h"
#include "tracer/proc/procfs.h"

enum { LONGEST_LINE = 1 << 16, LARGEST_MAP = 1 << 30 };

/* Ranges that overlap count as equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct perf_symbol *a = left, *b = right;
    return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct perf_symbol *overlapping(const struct perf_map *map, struct perf_symbol range)
{
    struct perf_symbol **node = tfind(&range, &map->symbols, compare_ranges);
    return node ? *node : NULL;
}

/* Code that has been partly overwritten is gone as a whole. */
static void add_symbol(struct perf_map *map, struct perf_symbol symbol)
{
    for (struct perf_symbol *old; (old = overlapping(map, symbol));) {
        tdelete(old, &map->symbols, compare_ranges);
        free(old);
    }
    struct perf_symbol *kept = allocate(1, sizeof *kept);
    *kept = symbol;
    must_exist(tsearch(kept, &map->symbols, compare_ranges));
}

static void add_line(struct perf_map *map, char *line)
{
    char *after_start, *name;
    uint64_t start = strtoull(line, &after_start, 16), size = strtoull(after_start, &name, 16);
    if (after_start == line || name == after_start || *name != ' ' || start + size <= start)
        return;
    name += strspn(name, " ");
    name[strcspn(name, "\r\n")] = '\0';
    if (name[0])
        add_symbol(map, (struct perf_symbol){start, start + size, arena_string(&map->names, name)});
}

static void forget_symbols(struct perf_map *map)
{
    tdestroy(map->symbols, free);
    arena_free(&map->names);
    map->symbols = NULL;
    map->consumed = map->last_line_size = 0;
}

/* Java writes the file anew each time that it is asked to. The others append. */
static bool was_only_appended_to(const struct perf_map *map, FILE *file, char *line)
{
    size_t size = map->last_line_size;
    return fseeko(file, (off_t)(map->consumed - size), SEEK_SET) == 0 &&
           fread(line, 1, size, file) == size && XXH3_64bits(line, size) == map->last_line_hash;
}

static void read_lines(struct perf_map *map, FILE *file, bool grown)
{
    char *line = allocate(LONGEST_LINE, 1);
    if (!grown || !was_only_appended_to(map, file, line)) {
        forget_symbols(map);
        rewind(file);
    }
    /* A line with no end is still being written, or is too long. */
    for (bool whole = true; map->consumed < LARGEST_MAP && fgets(line, LONGEST_LINE, file);) {
        size_t size = strlen(line);
        bool ends = size && line[size - 1] == '\n';
        if (ends && whole) {
            map->consumed = (uint64_t)ftello(file);
            map->last_line_size = size;
            map->last_line_hash = XXH3_64bits(line, size);
            add_line(map, line);
        }
        whole = ends;
    }
    free(line);
}

/* The 22nd field of the stat file, in ticks since the boot. */
static int64_t start_time_of(pid_t pid, struct buffer *text)
{
    enum { FIELDS_AFTER_NAME = 20, TICK_OF_FILE_TIMES = SECOND / 100 };
    const char *field =
        procfs_read(proc_path(pid, "stat").text, text) ? strrchr(text->bytes, ')') : NULL;
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
        field = strchr(field + 1, ' ');
    int64_t ticks = field ? strtoll(field, NULL, 10) : 0;
    return clock_nanoseconds(CLOCK_REALTIME) - clock_nanoseconds(CLOCK_BOOTTIME) +
           ticks * (SECOND / sysconf(_SC_CLK_TCK)) - TICK_OF_FILE_TIMES;
}

static uint64_t last_number(const char *field)
{
    uint64_t number = 0;
    for (char *end; field && *field >= '0' && *field <= '9'; field = end + strspn(end, " \t"))
        number = strtoull(field, &end, 10);
    return number;
}

static void learn_of_process(struct perf_map *map, pid_t pid, pid_t tid)
{
    struct buffer text = {0};
    procfs_read(proc_path(tid, "status").text, &text);
    map->own_pid = (pid_t)last_number(procfs_field(&text, "NStgid"));
    map->own_pid = map->own_pid ? map->own_pid : pid;
    map->owner = (uid_t)last_number(procfs_field(&text, "Uid"));
    map->not_before = start_time_of(pid, &text);
    buffer_free(&text);
}

static int64_t modified_at(const struct stat *status)
{
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * SECOND + (uint64_t)status->st_mtim.tv_nsec);
}

/* Anyone can write to /tmp, and nobody clears these files away. */
static bool is_of_process(const struct perf_map *map, const struct stat *status)
{
    return S_ISREG(status->st_mode) && (status->st_uid == map->owner || status->st_uid == 0) &&
           modified_at(status) >= map->not_before;
}

bool perf_map_refresh(struct perf_map *map, pid_t pid, pid_t tid)
{
    if (!map->own_pid)
        learn_of_process(map, pid, tid);
    char path[sizeof(struct proc_path) + 32];
    snprintf(path, sizeof path, "%s/tmp/perf-%d.map", proc_path(tid, "root").text, map->own_pid);
    struct stat status;
    if (avoiding_fuse_faults() || lstat(path, &status) != 0 || !is_of_process(map, &status))
        return false;
    bool same_file = map->exists && status.st_ino == map->version.st_ino;
    if (same_file && status.st_size == map->version.st_size &&
        modified_at(&status) == modified_at(&map->version))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);
    struct stat opened;
    if (fd < 0)
        return false;
    FILE *file = must_exist(fdopen(fd, "r"));
    bool usable = fstat(fd, &opened) == 0 && is_of_process(map, &opened);
    if (usable) {
        read_lines(map, file, same_file && opened.st_size > map->version.st_size);
        map->exists = true;
        map->version = opened;
    }
    fclose(file);
    return usable;
}

const char *perf_map_find(const struct perf_map *map, uint64_t address)
{
    const struct perf_symbol *symbol =
        overlapping(map, (struct perf_symbol){.start = address, .end = address + 1});
    return symbol ? symbol->name : NULL;
}

void perf_map_free(struct perf_map *map)
{
    forget_symbols(map);
}
