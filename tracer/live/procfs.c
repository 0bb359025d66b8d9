#include "tracer/live/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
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

bool procfs_next_mapping(char **cursor, struct proc_mapping *mapping)
{
    char *field = strsep(cursor, "\n");
    if (!field || !*field)
        return false;
    mapping->start = strtoull(field, &field, 16);
    mapping->end = strtoull(field + 1, &field, 16);
    mapping->protection = (field[1] == 'r' ? PROT_READ : 0) | (field[2] == 'w' ? PROT_WRITE : 0) |
                          (field[3] == 'x' ? PROT_EXEC : 0);
    mapping->shared = field[4] == 's';
    mapping->offset = strtoull(field + 5, &field, 16);
    unsigned major = (unsigned)strtoul(field, &field, 16);
    mapping->device = makedev(major, (unsigned)strtoul(field + 1, &field, 16));
    mapping->inode = strtoull(field, &field, 10);
    mapping->name = field + strspn(field, " ");
    return true;
}
