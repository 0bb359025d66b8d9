/*
 * What ./run.sh traces: a small key-value store with habits worth finding. It loads a table and a
 * folder of small blobs, looks up popular keys from two threads, journals in tiny writes, rereads
 * its settings for every batch, and has a second process copy the blobs and the table for a backup.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 4096, CHUNK = 16 * PAGE, BATCHES = 120, LOOKUPS = 100, UPDATES = 10 };

enum { BLOBS = 400, BLOB = 8 * PAGE };

static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;

struct client {
    int table, journal;
    unsigned short random[3];
};

static int open_file(const char *name, int flags)
{
    int fd = open(name, flags | O_CLOEXEC, 0644);
    if (fd < 0)
        err(1, "%s", name);
    return fd;
}

static void expect(ssize_t moved, size_t wanted)
{
    if (moved != (ssize_t)wanted)
        err(1, "a read or write fell short");
}

static void write_settings(void)
{
    int fd = open_file("store.conf", O_WRONLY | O_CREAT | O_TRUNC);
    dprintf(fd, "page_size = %d\n", PAGE);
    close(fd);
}

static void read_settings(void)
{
    char text[256];
    int fd = open("local.conf", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fd = open_file("store.conf", O_RDONLY);
    while (read(fd, text, sizeof text) > 0)
        continue;
    close(fd);
}

static int load_table(void)
{
    static const char chunk[CHUNK];
    int table = open_file("table.db", O_RDWR | O_CREAT | O_TRUNC);
    for (int i = 0; i < PAGES * PAGE / CHUNK; i++)
        expect(write(table, chunk, CHUNK), CHUNK);
    return table;
}

static int open_blob(int number, int flags)
{
    char name[32];
    snprintf(name, sizeof name, "blobs/%03d", number);
    return open_file(name, flags);
}

/* Every tenth is then dropped from the page cache, so that the backup has to go to storage. */
static void load_blobs(void)
{
    static const char blob[BLOB];
    if (mkdir("blobs", 0755) != 0 && errno != EEXIST)
        err(1, "blobs");
    for (int i = 0; i < BLOBS; i++) {
        int fd = open_blob(i, O_WRONLY | O_CREAT | O_TRUNC);
        expect(write(fd, blob, BLOB), BLOB);
        if (i % 10 == 0 && fdatasync(fd) == 0)
            posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        close(fd);
    }
}

/* Ranks follow Zipf's law, and the popular pages move halfway through the run. */
static off_t choose_page(struct client *client, int batch)
{
    off_t rank = (off_t)pow(PAGES, erand48(client->random));
    return (rank + (batch < BATCHES / 2 ? PAGES / 8 : PAGES / 2)) % PAGES * PAGE;
}

static void look_up(struct client *client, int batch)
{
    char page[PAGE];
    expect(pread(client->table, page, PAGE, choose_page(client, batch)), PAGE);
}

static void update(struct client *client, int batch)
{
    static const char page[PAGE];
    off_t offset = choose_page(client, batch);
    pthread_mutex_lock(&journal_lock);
    expect(write(client->journal, &offset, sizeof offset), sizeof offset);
    pthread_mutex_unlock(&journal_lock);
    expect(pwrite(client->table, page, PAGE, offset), PAGE);
}

static void *serve(void *argument)
{
    struct client *client = argument;
    for (int batch = 0; batch < BATCHES; batch++) {
        read_settings();
        for (int i = 0; i < LOOKUPS; i++)
            look_up(client, batch);
        for (int i = 0; i < UPDATES; i++)
            update(client, batch);
        if (batch % 4 == 0 && fdatasync(client->journal) != 0)
            err(1, "journal.log");
    }
    return NULL;
}

static void copy(int from, int to)
{
    static char chunk[CHUNK];
    for (ssize_t got; (got = read(from, chunk, CHUNK)) > 0;)
        expect(write(to, chunk, (size_t)got), (size_t)got);
    close(from);
}

static int back_up(void)
{
    int to = open_file("backup.db", O_WRONLY | O_CREAT | O_TRUNC);
    copy(open_file("table.db", O_RDONLY), to);
    for (int i = 0; i < BLOBS; i++)
        copy(open_blob(i, O_RDONLY), to);
    return close(to) != 0;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(1, "usage: store FOLDER");
    if (strcmp(argv[1], "--backup") == 0)
        return back_up();
    if (chdir(argv[1]) != 0)
        err(1, "%s", argv[1]);
    write_settings();
    load_blobs();
    int table = load_table();
    int journal = open_file("journal.log", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);

    pid_t backup = fork();
    if (backup == 0) {
        execl("/proc/self/exe", "store", "--backup", (char *)NULL);
        err(1, "cannot start the backup");
    }
    int status;
    if (backup < 0 || waitpid(backup, &status, 0) != backup || status != 0)
        errx(1, "the backup failed");

    struct client clients[2] = {{table, journal, {1, 2, 3}}, {table, journal, {4, 5, 6}}};
    pthread_t second;
    if (pthread_create(&second, NULL, serve, &clients[1]) != 0)
        errx(1, "cannot start a thread");
    serve(&clients[0]);
    pthread_join(second, NULL);
    return 0;
}
