#include "tracer/live/memory_budget.h"
#include "stctrace/memory.h"
#include "tracer/proc/procfs.h"

#include <sys/resource.h>
#include <unistd.h>

static struct memory_budget read_use(void)
{
    enum { SIZE, DATA = 5, FIELDS };
    struct buffer text = {0};
    uint64_t bytes[FIELDS];
    procfs_read("/proc/self/statm", &text);
    char *cursor = text.bytes;
    for (int i = 0; i < FIELDS; i++)
        bytes[i] = strtoul(cursor, &cursor, 10) * (uint64_t)getpagesize();
    buffer_free(&text);
    return (struct memory_budget){bytes[DATA], bytes[SIZE]};
}

/* The least memory.max of our control group and of those above it. */
static uint64_t group_limit(void)
{
    struct buffer groups = {0}, path = {0}, text = {0};
    uint64_t least = UINT64_MAX;
    procfs_read("/proc/self/cgroup", &groups);
    const char *line = strstr(groups.bytes, "0::/"), *group = line ? line + strlen("0::") : "";
    for (size_t length = strcspn(group, "\n") + 1; length-- > 0;) {
        if (group[length] != '/' && group[length] != '\n')
            continue;
        path.size = 0;
        buffer_format(&path, "/sys/fs/cgroup%.*s/memory.max", (int)length, group);
        procfs_read(path.bytes, &text);
        uint64_t limit = strtoull(text.bytes, NULL, 10);
        least = limit ? MIN(least, limit) : least;
    }
    buffer_free(&groups);
    buffer_free(&path);
    buffer_free(&text);
    return least;
}

static uint64_t halfway(uint64_t used, unsigned resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return used + (MAX(limit.rlim_cur, used) - used) / 2;
}

struct memory_budget memory_budget_find(void)
{
    struct memory_budget use = read_use();
    uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
    uint64_t most_data = use.data_bytes + MIN(physical, group_limit()) / 2;
    return (struct memory_budget){MIN(most_data, halfway(use.data_bytes, RLIMIT_DATA)),
                                  halfway(use.address_bytes, RLIMIT_AS)};
}

bool memory_budget_is_spent(const struct memory_budget *budget)
{
    struct memory_budget use = read_use();
    return use.data_bytes > budget->data_bytes || use.address_bytes > budget->address_bytes;
}
