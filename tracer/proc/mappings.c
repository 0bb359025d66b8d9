#include "tracer/proc/mappings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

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

bool procfs_next_mapping(char **cursor, struct proc_mapping *mapping)
{
    static const char permissions[] = "rwxp ", resident[] = "Rss:";
    char *line = *cursor;
    *cursor = cut_line(line);
    *mapping = (struct proc_mapping){0};
    mapping->start = take_number(&line, 16);
    mapping->end = take_number(&line, 16);
    if (strlen(line) < strlen(permissions))
        return false;
    mapping->protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
                          (line[2] == 'x' ? PROT_EXEC : 0);
    mapping->shared = line[3] == 's';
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

struct proc_path proc_mapping_path(pid_t tid, uint64_t start, uint64_t end)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, start,
             end);
    return path;
}

bool proc_is_whole_file_mapping(pid_t tid, uint64_t address, uint64_t length)
{
    uint64_t page = (uint64_t)getpagesize(), end = (address + length + page - 1) / page * page;
    char first;
    return readlink(proc_mapping_path(tid, address, end).text, &first, 1) > 0;
}
