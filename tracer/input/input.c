#include "tracer/input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "tracer/input/codec.h"

/* A buffer starts small, since thousands of files may be open, and grows as it is used. */
enum { FIRST_CAPACITY = 8 << 10, BUSY_CAPACITY = 128 << 10, LEAST_ROOM = 4 << 10 };
enum { MAX_COMPRESSIONS = 2 };

struct file_codec {
    struct codec codec;
    int fd;
    uint64_t *bytes_read;
};

static size_t read_file(struct codec *codec, struct input *owner, char *out, size_t room)
{
    struct file_codec *file = (struct file_codec *)codec;
    for (;;) {
        ssize_t size = read(file->fd, out, room);
        if (size >= 0) {
            if (file->bytes_read)
                *file->bytes_read += (uint64_t)size;
            return (size_t)size;
        }
        if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = file->fd, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            failure_set(&owner->failure, "cannot read %s: %m", owner->name);
            return 0;
        }
    }
}

static void close_file(struct codec *codec)
{
    close(((struct file_codec *)codec)->fd);
}

static struct input new_input(const char *name, struct codec *codec)
{
    char *bytes = reallocate(NULL, FIRST_CAPACITY, 1);
    return (struct input){.name = name,
                          .next = bytes,
                          .end = bytes,
                          .bytes = bytes,
                          .capacity = FIRST_CAPACITY,
                          .line_end = '\n',
                          .codec = codec};
}

struct input *input_of_codec(const char *name, struct codec *codec)
{
    struct input *input = allocate(1, sizeof *input);
    *input = new_input(name, codec);
    return input;
}

/* From here on, what the input would have delivered goes through the codec. */
static void add_stage(struct input *input, struct codec *codec)
{
    codec->inner = allocate(1, sizeof *codec->inner);
    *codec->inner = *input;
    *input = new_input(input->name, codec);
}

static struct codec *choose_decompressor(struct input *input)
{
    if (input_starts_with(input, "\x1f\x8b", 2))
        return gzip_codec();
    /* pzstd begins with a skippable frame. */
    if (input_starts_with(input, "\x28\xb5\x2f\xfd", 4) ||
        input_starts_with(input, "\x50\x2a\x4d\x18", 4))
        return zstd_codec();
    return NULL;
}

struct input *input_open(const char *path, uint64_t *bytes_read, struct failure *failure)
{
    bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard input" : path;
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        failure_set(failure, "cannot open %s: %m", name);
        return NULL;
    }
    struct file_codec *file = allocate(1, sizeof *file);
    *file = (struct file_codec){{.read = read_file, .close = close_file}, fd, bytes_read};
    struct input *input = input_of_codec(name, &file->codec);
    struct codec *codec;
    for (int i = 0; i < MAX_COMPRESSIONS && (codec = choose_decompressor(input)); i++)
        add_stage(input, codec);
    if (failure_forward(failure, &input->failure))
        return input;
    input_close(input);
    return NULL;
}

void input_close(struct input *input)
{
    while (input) {
        struct input *inner = input->codec->inner;
        input->codec->close(input->codec);
        free(input->codec);
        free(input->bytes);
        free(input);
        input = inner;
    }
}

static void make_room(struct input *input)
{
    size_t kept = input_available(input);
    if ((size_t)(input->bytes + input->capacity - input->end) >= LEAST_ROOM)
        return;
    memmove(input->bytes, input->next, kept);
    if (input->capacity < BUSY_CAPACITY || input->capacity - kept < input->capacity / 4) {
        input->capacity *= 2;
        input->bytes = reallocate(input->bytes, input->capacity, 1);
    }
    input->next = input->bytes;
    input->end = input->bytes + kept;
}

bool input_fill(struct input *input, size_t size)
{
    while (input_available(input) < size && !input->ended) {
        make_room(input);
        size_t room = (size_t)(input->bytes + input->capacity - input->end);
        size_t made = input->codec->read(input->codec, input, input->end, room);
        input->end += made;
        input->ended = made == 0;
        const struct input *inner = input->codec->inner;
        if (input->ended && inner) {
            input->damaged |= inner->damaged;
            failure_forward(&input->failure, &inner->failure);
        }
    }
    return input_available(input) >= size;
}

void input_expect_text(struct input *input)
{
    bool big_endian = input_starts_with(input, "\xfe\xff", 2);
    if (big_endian || input_starts_with(input, "\xff\xfe", 2)) {
        struct codec *codec = utf16_codec(big_endian);
        if (codec)
            add_stage(input, codec);
    }
    if (input_starts_with(input, "\xef\xbb\xbf", 3))
        input->next += 3;
    /* A progress meter also writes bare returns, so only a file without any newline counts. */
    while (!memchr(input->next, '\n', input_available(input))) {
        if (input_available(input) >= BUSY_CAPACITY ||
            !input_fill(input, input_available(input) + 1)) {
            if (memchr(input->next, '\r', input_available(input)))
                input->line_end = '\r';
            break;
        }
    }
}

/* Reads on until the line at `length`, and LINE_PEEK bytes after it, are there. Returns its end. */
static size_t complete_line(struct input *input, size_t length)
{
    while (length <= MAX_LINE_SIZE && input_fill(input, length + 1)) {
        char *end = memchr(input->next + length, input->line_end, input_available(input) - length);
        length = (size_t)((end ? end : input->end) - input->next);
        if (end) {
            input_fill(input, length + 1 + LINE_PEEK);
            break;
        }
    }
    return length;
}

char *input_line(struct input *input, size_t *size)
{
    char *end = memchr(input->next, input->line_end, input_available(input));
    size_t length =
        end && input->end - end > LINE_PEEK ? (size_t)(end - input->next) : complete_line(input, 0);
    if (length > MAX_LINE_SIZE) {
        failure_set(&input->failure, "%s: line %" PRIu64 " is longer than %d MiB", input->name,
                    input->line_number + 1, MAX_LINE_SIZE >> 20);
        input->next = input->end;
        input->ended = true;
    }
    if (input->next == input->end)
        return NULL;
    char *line = input->next;
    input->next += length + (length < input_available(input));
    input->line_number++;
    while (length && line[length - 1] == '\r')
        length--;
    *size = length;
    return line;
}

char *input_peek_line(struct input *input, size_t *offset, size_t *size)
{
    size_t end = complete_line(input, *offset);
    if (*offset >= input_available(input) || end > MAX_LINE_SIZE)
        return NULL;
    char *line = input->next + *offset;
    for (*size = end - *offset; *size && line[*size - 1] == '\r';)
        --*size;
    *offset = end + 1;
    return line;
}

void input_skip(struct input *input, size_t size)
{
    for (const char *end = input->next + size; input->next < end;)
        input->line_number += *input->next++ == input->line_end;
}
