/* Makes file, descriptor and memory calls with good and bad arguments, for comparing listings. */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/io_uring.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <termios.h>
#include <utime.h>

#include "tests/tracees/varied.h"

static char buffer[4096];

static void transfers(int fd)
{
    static const char odd[] = "a\0"
                              "1\t\n\v\f\r\"\\\177\200\377<>\1"
                              "8 and more than thirty-two bytes";
    RAW(write, fd, odd, sizeof odd);
    RAW(write, fd, "text\n", 5);
    RAW(write, fd, "", 0);
    RAW(write, fd, NULL, 1);
    RAW(write, fd, BAD, 1);
    RAW(write, -1, "x", 1);
    RAW(write, fd, "12345678901234567890123456789012", 32);
    lseek(fd, -5, SEEK_END);
    lseek64(fd, 1LL << 33, SEEK_SET);
    RAW(lseek, fd, 0, 9);
    RAW(lseek, fd, -1, SEEK_SET);
    lseek(fd, 0, SEEK_SET);
    RAW(read, fd, BAD, 4);
    RAW(read, fd, buffer, 40);
    RAW(read, fd, buffer, 0);
    RAW(read, 99, buffer, -1);
    IGNORE(pread64(fd, buffer, 8, 1LL << 34));
    IGNORE(pwrite64(fd, "xy", 2, -1));
    struct iovec parts[40] = {{buffer, 3}, {NULL, 0}, {buffer + 8, 100}, {buffer + 200, 4}};
    IGNORE(preadv(fd, parts, 4, 60));
    IGNORE(readv(fd, parts, 40));
    IGNORE(readv(99, parts, 2));
    IGNORE(writev(fd, parts, 3));
    RAW(writev, fd, parts, 0);
    RAW(writev, fd, BAD, 2);
    IGNORE(pwritev2(fd, parts, 1, -1, RWF_DSYNC | RWF_APPEND));
    IGNORE(preadv2(fd, parts, 1, 2, 0x10000));
}

static void copies(int fd)
{
    int other = creat("copy", 0640), ends[2];
    off_t offset = 2;
    off64_t from = 1, to = 5;
    IGNORE(pipe2(ends, O_CLOEXEC | O_NONBLOCK));
    sendfile(other, fd, &offset, 7);
    sendfile64(other, fd, &from, 3);
    sendfile(other, fd, NULL, 3);
    sendfile(99, fd, &offset, 3);
    offset = 9999;
    sendfile(other, fd, &offset, 3);
    copy_file_range(fd, &from, other, &to, 4, 0);
    copy_file_range(fd, NULL, other, NULL, 4, 7);
    splice(fd, &from, ends[1], NULL, 4, SPLICE_F_MOVE | SPLICE_F_MORE);
    tee(ends[0], ends[1], 1, SPLICE_F_NONBLOCK);
    ioctl(ends[0], FIONREAD, buffer);
    ioctl(other, FICLONE, fd);
    ioctl(other, FICLONERANGE, &(struct file_clone_range){fd, 0, 4096, 8192});
    fsync(other);
    fdatasync(other);
    sync_file_range(other, 0, 4096, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    fallocate(other, FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE, 0, 10);
    fallocate(other, 0, -1, -2);
    IGNORE(ftruncate(other, 3));
    IGNORE(ftruncate64(other, -3));
    IGNORE(truncate64("copy", 1LL << 32));
    posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    readahead(fd, 1, 2);
    flock(fd, LOCK_EX | LOCK_NB);
    close(other);
    RAW(close_range, ends[0], ends[1], 0);
    RAW(close_range, 100, ~0U, 4);
}

static void descriptors(int fd)
{
    int ends[2];
    struct flock lock = {F_WRLCK, SEEK_SET, 1, 2, 0};
    RAW(open, "file", O_RDONLY | O_NOFOLLOW | O_NOATIME | O_SYNC | O_ASYNC, 0777);
    RAW(open, "odd \"<name>\303\251\n", O_WRONLY | O_CREAT | O_EXCL | O_DSYNC, 04);
    RAW(open, ".", O_TMPFILE | O_RDWR, 0600);
    RAW(open, ".", O_PATH | O_DIRECTORY | O_CLOEXEC | 0x40000000);
    RAW(open, NULL, 3);
    RAW(open, BAD, -1, -1);
    RAW(openat, -5, "", 0);
    RAW(openat2, AT_FDCWD, "file", &(struct open_how){.resolve = RESOLVE_BENEATH}, 24);
    RAW(openat2, AT_FDCWD, "made", &(struct open_how){O_CREAT | O_RDWR, 0644, 0}, 24);
    RAW(openat2, AT_FDCWD, "made", BAD, 24);
    RAW(pipe, ends);
    RAW(pipe2, BAD, 0x10);
    IGNORE(dup(fd));
    dup2(fd, 40);
    dup3(ends[0], 40, O_CLOEXEC);
    eventfd(3, EFD_CLOEXEC | EFD_SEMAPHORE);
    RAW(eventfd, -1);
    int sealed = memfd_create("a name that is more than thirty-two bytes long", MFD_ALLOW_SEALING);
    close(memfd_create("huge", MFD_HUGETLB | 21 << 26));
    const int commands[][2] = {{F_DUPFD, 50},
                               {F_DUPFD_CLOEXEC, 0},
                               {F_GETFD},
                               {F_SETFD, FD_CLOEXEC},
                               {F_GETFD},
                               {F_SETFD, 0},
                               {F_GETFL},
                               {F_SETFL, O_NONBLOCK | O_APPEND},
                               {F_SETOWN, 0},
                               {F_SETSIG, 10},
                               {F_GETSIG},
                               {F_GETLEASE},
                               {F_SETLEASE, F_UNLCK},
                               {F_NOTIFY, DN_CREATE},
                               {F_GETPIPE_SZ},
                               {F_SETPIPE_SZ, 4096},
                               {F_GET_SEALS},
                               {F_ADD_SEALS, F_SEAL_GROW},
                               {F_GET_SEALS},
                               {999, 5}};
    for (size_t i = 0; i < sizeof commands / sizeof commands[0]; i++)
        fcntl(sealed, commands[i][0], commands[i][1]);
    fcntl(fd, F_GETOWN);
    fcntl(fd, F_SETLK, &lock);
    fcntl(fd, F_GETLK, &lock);
    fcntl(99, F_GETLK, &lock);
    fcntl64(fd, F_OFD_SETLK, &(struct flock64){F_RDLCK, SEEK_CUR, 100, 0, 0});
    ioctl(fd, FIOCLEX);
    ioctl(fd, FIONCLEX);
    ioctl(fd, FIONBIO, &(int){1});
    ioctl(fd, FS_IOC_GETFLAGS, buffer);
    ioctl(0, FS_IOC_FIEMAP, &(struct fiemap){.fm_length = 100});
    ioctl(fd, BLKGETSIZE64, buffer);
    ioctl(fd, _IOWR(0xee, 0xdd, int), 5);
    ioctl(fd, 0x7777, 0);
}

static void terminals(void)
{
    struct termios settings;
    int master = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    tcgetattr(0, &settings);
    tcgetattr(master, &settings);
    tcsetattr(master, TCSADRAIN, &settings);
    cfmakeraw(&settings);
    tcsetattr(master, TCSANOW, &settings);
    ioctl(master, TIOCSWINSZ, &(struct winsize){24, 80, 0, 0});
    ioctl(master, TIOCGWINSZ, buffer);
    ioctl(master, TIOCSPTLCK, &(int){0});
    ioctl(master, TIOCGPGRP, buffer);
    tcflush(master, TCIOFLUSH);
    tcdrain(master);
    close(master);
}

static void names(int fd)
{
    struct stat status;
    umask(027);
    mkdir("folder", 01777);
    int folder = open("folder", O_RDONLY | O_DIRECTORY);
    mkdirat(folder, "inner", 0);
    mknod("fifo", S_IFIFO | S_ISGID | 0600, 0);
    mknodat(99, "null", S_IFCHR | 0600, makedev(1, 3));
    IGNORE(symlink("a target that is longer than thirty-two bytes", "link"));
    IGNORE(symlinkat("file", folder, "link"));
    IGNORE(readlink("link", buffer, sizeof buffer));
    IGNORE(readlinkat(folder, "link", buffer, 2));
    IGNORE(link("file", "second"));
    IGNORE(linkat(AT_FDCWD, "file", folder, "third", AT_SYMLINK_FOLLOW));
    rename("second", "fourth");
    renameat2(folder, "third", AT_FDCWD, "fourth", RENAME_NOREPLACE);
    renameat2(folder, "third", AT_FDCWD, "fourth", 0x100);
    RAW(getdents64, folder, buffer, sizeof buffer);
    RAW(getdents64, folder, buffer, sizeof buffer);
    RAW(getdents64, fd, buffer, sizeof buffer);
    lseek(folder, 0, SEEK_SET);
    RAW(getdents, folder, buffer, sizeof buffer);
    unlinkat(folder, "inner", AT_REMOVEDIR);
    unlink("copy");
    rmdir("folder");
    chmod("file", 06755);
    IGNORE(fchown(fd, -1, -1));
    IGNORE(fchownat(folder, "link", 12345, -1, 0x10000));
    RAW(utime, "file", &(struct utimbuf){1000000000, 0});
    RAW(utimes, "file", (struct timeval[]){{1, 2}, {3, 0}});
    futimens(fd, (struct timespec[]){{0, UTIME_OMIT}, {1500000000, 5}});
    utimensat(AT_FDCWD, "link", NULL, AT_SYMLINK_NOFOLLOW);
    RAW(stat, "/dev/null", buffer);
    RAW(lstat, "link", buffer);
    RAW(fstat, fd, buffer);
    RAW(fstat, fd, BAD);
    stat("missing", &status);
    fstatat(AT_FDCWD, "fifo", &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT);
    RAW(statx, AT_FDCWD, "file", 0, STATX_BASIC_STATS, buffer);
    RAW(statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_ALL, buffer);
    RAW(statx, AT_FDCWD, "/sys", AT_STATX_FORCE_SYNC, STATX_SIZE | STATX_MODE, buffer);
    RAW(statfs, "/proc", buffer);
    IGNORE(access("file", R_OK | X_OK));
    RAW(faccessat, folder, "x", F_OK);
    RAW(faccessat2, AT_FDCWD, "file", 8, AT_EACCESS);
    setxattr("file", "user.a", "value", 6, XATTR_CREATE);
    fsetxattr(fd, "user.b", "\1\2", 2, 0);
    getxattr("file", "user.a", buffer, sizeof buffer);
    getxattr("file", "user.a", NULL, 0);
    listxattr("file", buffer, sizeof buffer);
    removexattr("file", "user.c");
    inotify_add_watch(inotify_init1(IN_CLOEXEC), ".", IN_CREATE | IN_CLOSE | IN_ONLYDIR);
    IGNORE(fchdir(folder));
    IGNORE(getcwd(buffer, sizeof buffer));
    IGNORE(getcwd(buffer, 1));
    IGNORE(chdir(".."));
    memset(buffer, 'n', sizeof buffer);
    RAW(chdir, buffer);
    unlink("file");
    fstat(fd, &status);
}

static void memory(int fd)
{
    unsigned char resident[2];
    char *shared = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
    IGNORE(mmap(NULL, 0, PROT_NONE, MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 4096));
    IGNORE(mmap(NULL, 0, 0x40, MAP_PRIVATE | MAP_HUGETLB | 30 << MAP_HUGE_SHIFT, 99, 0));
    msync(shared, 4096, MS_SYNC | MS_INVALIDATE);
    mprotect(shared, 4096, PROT_READ);
    madvise(shared, 4096, MADV_WILLNEED);
    madvise(shared, 4096, 999);
    mincore(shared, 4096, resident);
    mlock2(shared, 1, MLOCK_ONFAULT);
    munlock(shared, 1);
    mremap(shared, 4096, 0, MREMAP_MAYMOVE | MREMAP_FIXED, shared);
    munmap(mremap(shared, 4096, 16384, MREMAP_MAYMOVE), 16384);

    aio_context_t context = 0;
    struct iocb request = {.aio_lio_opcode = IOCB_CMD_PWRITE,
                           .aio_fildes = fd,
                           .aio_buf = (unsigned long)"data",
                           .aio_nbytes = 4};
    RAW(io_setup, 2, &context);
    RAW(io_submit, context, 1, (struct iocb *[]){&request});
    RAW(io_getevents, context, 1, 1, buffer, NULL);
    RAW(io_destroy, context);
    RAW(io_uring_setup, 2, &(struct io_uring_params){0});
    RAW(io_uring_setup, 0, &(struct io_uring_params){.flags = IORING_SETUP_CLAMP});
}

int main(void)
{
    int fd = open("file", O_RDWR | O_CREAT | O_TRUNC, 0644);
    transfers(fd);
    copies(fd);
    descriptors(fd);
    terminals();
    names(fd);
    memory(fd);
    syscall(499, 1L, 2L, 3L, 4L, 5L, 0L);
    return 0;
}
