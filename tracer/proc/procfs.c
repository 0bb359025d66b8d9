#include "tracer/proc/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

struct proc_path proc_path(pid_t tid, const char *name)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", tid, name);
    return path;
}

struct proc_path proc_numbered_path(pid_t tid, const char *folder, int number)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s/%d", tid, folder, number);
    return path;
}

struct proc_path proc_thread_path(pid_t pid, pid_t tid, const char *name)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/task/%d/%s", pid, tid, name);
    return path;
}

bool procfs_read(const char *path, struct buffer *content)
{
    enum { CHUNK = 4096 };
    content->size = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = -1;
    if (fd >= 0) {
        while ((got = read(fd, buffer_room(content, CHUNK), CHUNK)) > 0)
            content->size += (size_t)got;
        close(fd);
    }
    buffer_string(content);
    return got == 0;
}

const char *procfs_field(const struct buffer *content, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = content->bytes; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
    }
    return NULL;
}

uint64_t proc_number(const struct buffer *content, const char *name, int base)
{
    const char *field = procfs_field(content, name);
    return field ? strtoull(field, NULL, base) : 0;
}

uint64_t proc_status(pid_t tid, const char *name, int base)
{
    struct buffer status = {0};
    procfs_read(proc_path(tid, "status").text, &status);
    uint64_t value = proc_number(&status, name, base);
    buffer_free(&status);
    return value;
}

char proc_state(pid_t tid)
{
    struct buffer status = {0};
    procfs_read(proc_path(tid, "status").text, &status);
    const char *field = procfs_field(&status, "State");
    char state = *(field ? field : "");
    buffer_free(&status);
    return state;
}

bool procfs_read_schedule(int fd, struct schedule_times *times)
{
    char text[80] = "", *rest;
    if (fd < 0 || pread(fd, text, sizeof text - 1, 0) <= 0)
        return false;
    times->running = strtoull(text, &rest, 10);
    times->queued = strtoull(rest, &rest, 10);
    /* The third counts its turns on a CPU. A kernel that keeps no statistics gives zeros. */
    return strtoull(rest, NULL, 10) > 0;
}

bool proc_list(pid_t pid, const char *folder, struct number_list *numbers)
{
    *numbers = (struct number_list){0};
    DIR *entries = opendir(proc_path(pid, folder).text);
    if (!entries)
        return false;
    for (struct dirent *entry; (entry = readdir(entries));)
        if (entry->d_name[0] != '.')
            ARRAY_PUSH(*numbers, (int)strtol(entry->d_name, NULL, 10));
    closedir(entries);
    return true;
}

size_t proc_namespace_ids(pid_t tid, pid_t ids[static MAX_NAMESPACE_DEPTH])
{
    struct buffer status = {0};
    size_t depth = 0;
    procfs_read(proc_path(tid, "status").text, &status);
    const char *next = procfs_field(&status, "NSpid");
    for (char *end; next && *next != '\n' && depth < MAX_NAMESPACE_DEPTH; next = end) {
        ids[depth] = (pid_t)strtol(next, &end, 10);
        if (end == next)
            break;
        depth++;
    }
    buffer_free(&status);
    return depth;
}
