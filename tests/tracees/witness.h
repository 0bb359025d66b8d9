/*
 * The truth about random_io's transfers. It comes from the kernel, through calls that tell the
 * model nothing: fdinfo for the position and the inode, FIONREAD for the size.
 */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILES = 1 << 16 };

/* Shared by every process. A file's number is its place here: inode numbers are used again. */
static struct {
    _Atomic unsigned count;
    _Atomic unsigned long inodes[MAX_FILES];
} * files;

static const char *folder;

struct view {
    long position, size;
    unsigned long inode;
};

static int open_own(const char *name, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int fd = open(path, flags | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        abort();
    return fd;
}

/* False unless the descriptor is an open regular file. */
static bool look(int fd, struct view *view)
{
    char text[256] = "";
    int rest;
    if (ioctl(fd, FIONREAD, &rest) != 0)
        return false;
    snprintf(text, sizeof text, "/proc/thread-self/fdinfo/%d", fd);
    int info = open(text, O_RDONLY);
    ssize_t size = read(info, text, sizeof text - 1);
    close(info);
    if (size <= 0)
        abort();
    text[size] = '\0';
    const char *inode = strstr(text, "ino:");
    struct stat status = {0};
    if (!inode)
        fstat(fd, &status);
    view->inode = inode ? strtoul(inode + strlen("ino:"), NULL, 10) : status.st_ino;
    view->position = strtol(text + strlen("pos:"), NULL, 10);
    view->size = view->position + rest;
    return true;
}

static void note_created(int fd)
{
    struct view view;
    if (look(fd, &view))
        files->inodes[files->count++] = view.inode;
}

static void note(unsigned long inode, bool write, long offset, long length)
{
    unsigned file = files->count;
    while (file && files->inodes[file - 1] != inode)
        file--;
    int fd = open_own("truth", O_WRONLY | O_APPEND);
    dprintf(fd, "%u,%s,%ld,%ld\n", file, write ? "write" : "read", offset, length);
    close(fd);
}

/* A write that makes a file longer ends at its end. `offset` is -1 for the position. */
static void witness(int fd, const struct view *before, bool write, long offset, long length)
{
    struct view after;
    if (length <= 0 || !look(fd, &after))
        return;
    if (write && after.size > before->size)
        offset = after.size - length;
    note(after.inode, write, offset < 0 ? after.position - length : offset, length);
}
