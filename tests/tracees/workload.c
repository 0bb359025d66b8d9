/*
 * Jobs of a given size, for `make soak` and `make bench`. All but "files" read ./data.
 *
 * - reads COUNT [THREADS [BYTES]]: random preads, shared among threads that all live at once.
 * - files COUNT: makes and reads sparse files under ./tree.
 * - processes COUNT: children that run this program again, for one read.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 4096, FILES_PER_FOLDER = 1000, CHILDREN_AT_ONCE = 100, STACK = 256 << 10 };

struct reader {
    pthread_t thread;
    pthread_barrier_t *start;
    int fd;
    long count, bytes, blocks;
    unsigned seed;
};

static long must(long result, const char *what)
{
    if (result < 0)
        err(1, "%s", what);
    return result;
}

static void *read_randomly(void *argument)
{
    struct reader *reader = argument;
    char block[BLOCK];
    pthread_barrier_wait(reader->start);
    for (long i = 0; i < reader->count; i++) {
        off_t offset = rand_r(&reader->seed) % reader->blocks * BLOCK;
        must(pread(reader->fd, block, reader->bytes, offset), "pread");
    }
    return NULL;
}

static void make_reads(long count, long threads, long bytes)
{
    struct stat status;
    int fd = (int)must(open("data", O_RDONLY | O_CLOEXEC), "data");
    must(fstat(fd, &status), "data");
    if (status.st_size < BLOCK || threads < 1 || bytes > BLOCK)
        errx(1, "this needs a block of data, a thread, and reads of a block at most");
    struct reader readers[threads];
    pthread_barrier_t start;
    pthread_attr_t small;
    pthread_barrier_init(&start, NULL, threads);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK);
    for (long i = 0; i < threads; i++) {
        readers[i] = (struct reader){.start = &start,
                                     .fd = fd,
                                     .count = (count + i) / threads,
                                     .bytes = bytes,
                                     .blocks = status.st_size / BLOCK,
                                     .seed = i + 1};
        if (i > 0 && pthread_create(&readers[i].thread, &small, read_randomly, &readers[i]) != 0)
            errx(1, "cannot start thread %ld", i);
    }
    read_randomly(&readers[0]);
    for (long i = 1; i < threads; i++)
        pthread_join(readers[i].thread, NULL);
}

static void make_files(long count)
{
    char path[64], byte;
    must(mkdir("tree", 0777), "tree");
    for (long i = 0; i < count; i++) {
        int length = snprintf(path, sizeof path, "tree/%ld", i / FILES_PER_FOLDER);
        if (i % FILES_PER_FOLDER == 0)
            must(mkdir(path, 0777), path);
        snprintf(path + length, sizeof path - length, "/%ld.data", i);
        int fd = (int)must(open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666), path);
        must(ftruncate(fd, 1), path);
        must(read(fd, &byte, 1), path);
        close(fd);
    }
}

static void reap_child(void)
{
    int status;
    must(wait(&status), "wait");
    if (status != 0)
        errx(1, "a child failed");
}

static void make_processes(long count)
{
    long alive = 0;
    for (long i = 0; i < count; i++, alive++) {
        if (alive == CHILDREN_AT_ONCE)
            reap_child(), alive--;
        if (must(fork(), "fork") == 0)
            must(execl("/proc/self/exe", "workload", "reads", "1", NULL), "exec");
    }
    while (alive--)
        reap_child();
}

int main(int argc, char **argv)
{
    long numbers[] = {0, 1, BLOCK};
    for (int i = 2; i < argc && i < 5; i++)
        numbers[i - 2] = strtol(argv[i], NULL, 10);
    const char *job = argc > 2 ? argv[1] : "";
    if (strcmp(job, "reads") == 0)
        make_reads(numbers[0], numbers[1], numbers[2]);
    else if (strcmp(job, "files") == 0)
        make_files(numbers[0]);
    else if (strcmp(job, "processes") == 0)
        make_processes(numbers[0]);
    else
        errx(1, "usage: workload reads|files|processes COUNT");
    return 0;
}
