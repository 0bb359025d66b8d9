/* habits KIND bad|good: the same work in the current directory, with and without a costly habit. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 4096, BLOCKS = 1000 };

static char bytes[16 * BLOCK];

static void must(bool condition)
{
    if (!condition)
        abort();
}

static int make_file(const char *name, off_t size)
{
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    must(ftruncate(fd, size) == 0);
    return fd;
}

static void tiny_reads(bool bad)
{
    int fd = make_file("data", 8 * BLOCK);
    while (read(fd, bytes, bad ? 16 : BLOCK) > 0)
        continue;
}

static void tiny_writes(bool bad)
{
    FILE *stream = fdopen(make_file("data", 0), "w");
    for (int i = 0; i < 2000; i++)
        must(fprintf(stream, "line %d\n", i) > 0 && (!bad || fflush(stream) == 0));
    fclose(stream);
}

static void rereading(bool bad)
{
    int fd = make_file("data", BLOCKS * BLOCK);
    for (off_t i = 0; i < BLOCKS; i++)
        must(pread(fd, bytes, BLOCK, (bad ? i % 10 : i) * BLOCK) == BLOCK);
}

static void seeking(bool bad)
{
    int fd = make_file("data", BLOCKS * BLOCK);
    for (off_t i = 0; i < BLOCKS; i++) {
        off_t offset = i * 37 % BLOCKS * BLOCK;
        must(bad ? lseek(fd, offset, SEEK_SET) == offset && read(fd, bytes, BLOCK) == BLOCK
                 : pread(fd, bytes, BLOCK, offset) == BLOCK);
    }
}

static void syncing(bool bad)
{
    int fd = make_file("data", 0);
    for (int i = 1; i <= 30; i++)
        must(write(fd, bytes, BLOCK) == BLOCK && ((!bad && i < 30) || fdatasync(fd) == 0));
}

static void searching(bool bad)
{
    for (int i = 0; i < 40; i++) {
        char name[32];
        for (int place = 0; bad && place < 8; place++) {
            snprintf(name, sizeof name, "place%d/part%d.h", place, i);
            must(open(name, O_RDONLY) < 0);
        }
        snprintf(name, sizeof name, "part%d.h", i);
        close(make_file(name, 0));
    }
}

static void reopening(bool bad)
{
    int fd = make_file("data", 0);
    for (int i = 0; i < 300; i++) {
        if (bad) {
            close(fd);
            fd = open("data", O_WRONLY | O_APPEND);
        }
        must(write(fd, bytes, BLOCK) == BLOCK);
    }
}

static void leaking(bool bad)
{
    int fds[300];
    for (int i = 0; i < 300; i++) {
        char name[32];
        snprintf(name, sizeof name, "data%d", i);
        fds[i] = make_file(name, 0);
    }
    for (int i = 0; i < 300 && !bad; i++)
        close(fds[i]);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *kind;
        void (*run)(bool bad);
    } habits[] = {{"tiny-reads", tiny_reads},      {"tiny-writes", tiny_writes},
                  {"re-reading", rereading},       {"seek-then-read", seeking},
                  {"sync-every-write", syncing},   {"search-path-storm", searching},
                  {"open-close-churn", reopening}, {"descriptor-leak", leaking}};
    for (size_t i = 0; argc == 3 && i < sizeof habits / sizeof habits[0]; i++) {
        if (strcmp(argv[1], habits[i].kind) == 0) {
            habits[i].run(strcmp(argv[2], "bad") == 0);
            return 0;
        }
    }
    return 2;
}
