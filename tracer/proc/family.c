#include "tracer/proc/family.h"

#include <ctype.h>
#include <dirent.h>
#include <unistd.h>

#include "stctrace/map.h"

struct number_list proc_list_processes(void)
{
    struct number_list pids = {0};
    DIR *entries = opendir("/proc");
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (isdigit((unsigned char)entry->d_name[0]))
            ARRAY_PUSH(pids, (int)strtol(entry->d_name, NULL, 10));
    if (entries)
        closedir(entries);
    return pids;
}

pid_t proc_living_parent(pid_t pid)
{
    struct buffer status = {0};
    procfs_read(proc_path(pid, "status").text, &status);
    const char *state = procfs_field(&status, "State");
    bool lives = state && (*state != 'Z' || proc_number(&status, "Threads", 10) > 1);
    pid_t parent = lives ? (pid_t)proc_number(&status, "PPid", 10) : 0;
    buffer_free(&status);
    return parent;
}

size_t proc_add_children(struct number_list *processes, pid_t spared)
{
    struct number_list all = proc_list_processes();
    struct map listed = {0};
    size_t before = processes->count;
    for (size_t i = 0; i < before; i++)
        map_put(&listed, (uint64_t)processes->items[i], processes);
    for (size_t i = 0; i < all.count; i++) {
        pid_t pid = all.items[i];
        if (pid != getpid() && pid != spared && !map_get(&listed, (uint64_t)pid) &&
            map_get(&listed, (uint64_t)proc_living_parent(pid)))
            ARRAY_PUSH(*processes, pid);
    }
    map_free(&listed);
    free(all.items);
    return processes->count - before;
}
