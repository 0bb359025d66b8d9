/*
 * What ./run.sh traces: a small key-value store with habits worth finding. It loads a table, looks
 * up popular keys from two threads, journals in tiny synchronous writes, rereads its settings for
 * every batch, and has a child scan the table for a backup.
 */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 4096, CHUNK = 16 * PAGE, BATCHES = 120, LOOKUPS = 100, UPDATES = 10 };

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
    expect(write(client->journal, &offset, sizeof offset), sizeof offset);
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

static void back_up(void)
{
    static char chunk[CHUNK];
    int from = open_file("table.db", O_RDONLY);
    int to = open_file("backup.db", O_WRONLY | O_CREAT | O_TRUNC);
    for (ssize_t got; (got = read(from, chunk, CHUNK)) > 0;)
        expect(write(to, chunk, (size_t)got), (size_t)got);
    close(from);
    close(to);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(1, "usage: store FOLDER");
    if (chdir(argv[1]) != 0)
        err(1, "%s", argv[1]);
    write_settings();
    int table = load_table();
    int journal = open_file("journal.log", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);

    pid_t backup = fork();
    if (backup == 0) {
        back_up();
        return 0;
    }
    struct client clients[2] = {{table, journal, {1, 2, 3}}, {table, journal, {4, 5, 6}}};
    pthread_t second;
    if (backup < 0 || pthread_create(&second, NULL, serve, &clients[1]) != 0)
        errx(1, "cannot start a process and a thread");
    serve(&clients[0]);
    pthread_join(second, NULL);
    int status;
    return waitpid(backup, &status, 0) != backup || status != 0;
}
