#include "tracer/proc/pid_namespace.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/proc/procfs.h"

enum { MAX_LEVELS = 33, REQUEST_PARENT = 0xb702 };

/* One id in each namespace, from ours inwards. */
struct ids {
    pid_t at[MAX_LEVELS];
    int levels;
};

static struct ids read_ids(const struct buffer *status, const char *field)
{
    struct ids ids = {0};
    char *end;
    for (const char *text = procfs_field(status, field); text && ids.levels < MAX_LEVELS;
         text = end) {
        ids.at[ids.levels++] = (pid_t)strtol(text, &end, 10);
        if (*end != '\t')
            break;
    }
    return ids;
}

/* The inode of the namespace that lies `steps` outside the task's own; 0 if it cannot be had. */
static ino_t namespace_of(pid_t tid, int steps)
{
    int fd = open(proc_path(tid, "ns/pid").text, O_RDONLY | O_CLOEXEC);
    for (; fd >= 0 && steps > 0; steps--) {
        int parent = ioctl(fd, REQUEST_PARENT);
        close(fd);
        fd = parent;
    }
    struct stat status;
    ino_t inode = fd >= 0 && fstat(fd, &status) == 0 ? status.st_ino : 0;
    if (fd >= 0)
        close(fd);
    return inode;
}

struct id_search {
    pid_t id;
    int level;
    ino_t namespace;
    struct buffer status;
};

/* A group or a session can outlive the process that it is named after. */
static pid_t try_task(struct id_search *search, pid_t tid)
{
    static const char *const fields[] = {"NSpid", "NSpgid", "NSsid"};
    if (!procfs_read(proc_path(tid, "status").text, &search->status))
        return 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct ids ids = read_ids(&search->status, fields[i]);
        if (ids.levels > search->level && ids.at[search->level] == search->id &&
            namespace_of(tid, ids.levels - 1 - search->level) == search->namespace)
            return ids.at[0];
    }
    return 0;
}

static pid_t try_process(struct id_search *search, pid_t pid)
{
    struct number_list threads;
    pid_t found = 0;
    proc_list(pid, "task", &threads);
    for (size_t i = 0; i < threads.count && !found; i++)
        found = try_task(search, threads.items[i]);
    free(threads.items);
    return found;
}

static pid_t try_all(struct id_search *search)
{
    pid_t found = 0;
    DIR *entries = opendir("/proc");
    for (struct dirent *entry; entries && !found && (entry = readdir(entries));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && namespace_of(pid, 0) != namespace_of(getpid(), 0))
            found = try_process(search, pid);
    }
    if (entries)
        closedir(entries);
    return found;
}

pid_t proc_translate_id(pid_t viewer, pid_t id)
{
    struct id_search search = {.id = id};
    procfs_read(proc_path(viewer, "status").text, &search.status);
    search.level = read_ids(&search.status, "NSpid").levels - 1;
    pid_t found = search.level == 0 ? id : 0;
    if (search.level > 0 && (search.namespace = namespace_of(viewer, 0)) &&
        !(found = try_process(&search, viewer)))
        found = try_all(&search);
    buffer_free(&search.status);
    return found;
}

bool proc_is_of_our_namespace(void)
{
    struct buffer status = {0};
    if (!procfs_read("/proc/self/status", &status)) {
        buffer_free(&status);
        return access("/proc/1", F_OK) != 0; /* That of an inner namespace does not know us. */
    }
    const char *ids = procfs_field(&status, "NSpid");
    bool has_one_id = !ids || ids[strspn(ids, "0123456789")] == '\n';
    buffer_free(&status);
    return has_one_id;
}
