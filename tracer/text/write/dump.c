#include "tracer/text/write/dump.h"

#include "tracer/abi/transfers.h"

enum { ROW = 16, LEAST_OFFSET_DIGITS = 5 };

struct dump {
    struct transfer_visitor visitor;
    struct buffer *out;
};

static void put_message(struct transfer_visitor *visitor, size_t index, uint64_t buffers)
{
    buffer_format(((struct dump *)visitor)->out, " = %ju buffers in vector %zu\n",
                  (uintmax_t)buffers, index);
}

static void put_buffer(struct transfer_visitor *visitor, size_t index, uint64_t size)
{
    buffer_format(((struct dump *)visitor)->out, " * %ju bytes in buffer %zu\n", (uintmax_t)size,
                  index);
}

static void put_pair(char *to, uint8_t byte)
{
    to[0] = "0123456789abcdef"[byte >> 4];
    to[1] = "0123456789abcdef"[byte & 15];
}

static void put_row(struct buffer *out, const uint8_t *bytes, size_t count)
{
    enum { TEXT = 2 + 3 * ROW + 2, END = TEXT + ROW };
    char row[END];
    memset(row, ' ', sizeof row);
    for (size_t i = 0; i < count; i++) {
        put_pair(row + 2 + 3 * i + (i >= ROW / 2), bytes[i]);
        row[TEXT + i] = (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
    }
    buffer_add(out, row, sizeof row);
    buffer_add_string(out, " |\n");
}

static void put_rows(struct transfer_visitor *visitor, struct datum data)
{
    struct buffer *out = ((struct dump *)visitor)->out;
    size_t digits = LEAST_OFFSET_DIGITS;
    while ((data.size - 1) >> 4 * digits)
        digits++;
    for (size_t offset = 0; offset < data.size; offset += ROW) {
        buffer_add_string(out, " | ");
        text_hex_digits(out, offset, digits);
        put_row(out, data.bytes + offset, smaller(ROW, data.size - offset));
    }
}

static void put_digits(struct transfer_visitor *visitor, struct datum data)
{
    struct buffer *out = ((struct dump *)visitor)->out;
    char *to = buffer_room(out, 2 * data.size);
    for (size_t i = 0; i < data.size; i++)
        put_pair(to + 2 * i, data.bytes[i]);
    out->size += 2 * data.size;
}

static void walk(const struct event *call, struct dump dump)
{
    struct decoder decoder = decoder_begin(NULL, call, NULL);
    walk_transfer(&decoder, &dump.visitor);
}

void write_dump(struct buffer *out, const struct event *call)
{
    walk(call, (struct dump){{put_message, put_buffer, put_rows}, out});
}

void write_dump_digits(struct buffer *out, const struct event *call)
{
    walk(call, (struct dump){{.data = put_digits}, out});
}
