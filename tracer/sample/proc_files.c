#include "tracer/sample/proc_files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { READ_SIZE = 16384, PATH_SIZE = 96 };

bool proc_read(struct buffer *text, const char *path_format, ...)
{
    char path[PATH_SIZE];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t got;
    text->size = 0;
    while ((got = read(fd, buffer_room(text, READ_SIZE), READ_SIZE)) > 0)
        text->size += (size_t)got;
    close(fd);
    buffer_string(text);
    return got == 0 && text->size > 0;
}

bool proc_field(const char *text, const char *label, uint64_t *value)
{
    const char *line = strstr(text, label);
    if (line)
        *value = strtoull(line + strlen(label), NULL, 10);
    return line != NULL;
}

/* Ends the line with a NUL, and returns the next. */
static char *cut_line(char *line)
{
    char *end = strchrnul(line, '\n');
    if (*end)
        *end++ = '\0';
    return end;
}

/* Reads a number and steps over the one character that follows it. */
static uint64_t take_number(char **cursor, int base)
{
    uint64_t number = strtoull(*cursor, cursor, base);
    *cursor += **cursor != '\0';
    return number;
}

static void take_name(char *name, struct proc_mapping *mapping)
{
    static const char deleted[] = " (deleted)", newline[] = "\\012";
    size_t length = strlen(name);
    if (length > strlen(deleted) && strcmp(name + length - strlen(deleted), deleted) == 0) {
        name[length - strlen(deleted)] = '\0';
        mapping->deleted = true;
    }
    for (char *at = name; (at = strstr(at, newline)); at++) {
        *at = '\n';
        memmove(at + 1, at + strlen(newline), strlen(at + strlen(newline)) + 1);
    }
    mapping->name = name;
}

bool proc_next_mapping(char **cursor, struct proc_mapping *mapping)
{
    static const char permissions[] = "rwxp ", resident[] = "Rss:";
    char *line = *cursor;
    *cursor = cut_line(line);
    *mapping = (struct proc_mapping){0};
    mapping->start = take_number(&line, 16);
    mapping->end = take_number(&line, 16);
    if (strlen(line) < strlen(permissions))
        return false;
    mapping->executable = line[2] == 'x';
    line += strlen(permissions);
    mapping->offset = take_number(&line, 16);
    unsigned major = (unsigned)take_number(&line, 16);
    unsigned minor = (unsigned)take_number(&line, 16);
    mapping->device = makedev(major, minor);
    mapping->inode = take_number(&line, 10);
    take_name(line + strspn(line, " "), mapping);

    /* The details of smaps begin with a capital, and addresses never do. */
    for (; **cursor >= 'A' && **cursor <= 'Z'; *cursor = cut_line(*cursor))
        if (strncmp(*cursor, resident, strlen(resident)) == 0)
            mapping->resident_bytes = strtoull(*cursor + strlen(resident), NULL, 10) * 1024;
    return true;
}

bool proc_mapping_is_file(const struct proc_mapping *mapping)
{
    const char *name = mapping->name;
    bool shared_memory = mapping->deleted && (strncmp(name, "/SYSV", strlen("/SYSV")) == 0 ||
                                              strcmp(name, "/anon_hugepage") == 0);
    return name[0] == '/' && !shared_memory && strcmp(name, "/dev/zero") != 0;
}

/* A mapping pins every folder of its path in the kernel's cache, so a cached lookup finds it. */
static int locate_in(const char *root, const struct proc_mapping *mapping)
{
    int folder = open(root, O_PATH | O_CLOEXEC);
    if (folder < 0)
        return -1;
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_CACHED};
    int fd = (int)syscall(SYS_openat2, folder, mapping->name + 1, &how, sizeof how);
    close(folder);

    /* The device is not compared: on btrfs and overlayfs, maps and stat disagree about it. */
    struct statx status;
    if (fd >= 0 && (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) != 0 ||
                    status.stx_ino != mapping->inode)) {
        close(fd);
        return -1;
    }
    return fd;
}

int proc_locate_mapped_file(pid_t tid, const struct proc_mapping *mapping)
{
    if (mapping->name[0] != '/' || mapping->deleted)
        return -1;
    /* A name starts at our root if the file can be reached from there, and else at the task's. */
    char root[PATH_SIZE];
    snprintf(root, sizeof root, "/proc/%d/root", tid);
    int fd = locate_in(root, mapping);
    return fd >= 0 ? fd : locate_in("/", mapping);
}
