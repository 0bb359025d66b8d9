#include "tracer/stack/python_code.h"

enum { LONGEST_NAME = 4096, CODE_UNIT = 2, TAG_BITS = 3 };

/* 3.9: pairs of how far to go in the code, and then by how many lines. */
static int64_t line_by_steps(const uint8_t *table, size_t size, int64_t line, int64_t offset)
{
    for (size_t i = 0; i + 1 < size && (offset -= table[i]) >= 0; i += 2)
        line += (int8_t)table[i + 1];
    return line;
}

/* 3.10: pairs of the length of a range, and how far its line is from the last. */
static int64_t line_by_ranges(const uint8_t *table, size_t size, int64_t line, int64_t offset)
{
    for (size_t i = 0; i + 1 < size && offset >= 0; offset -= table[i], i += 2)
        if ((int8_t)table[i + 1] != INT8_MIN)
            line += (int8_t)table[i + 1];
    return line;
}

/* Six bits a byte, the lowest first, with the sign in the lowest of all. */
static int64_t signed_varint(const uint8_t *bytes, size_t size)
{
    enum { BITS = 6, MORE = 1 << BITS, LONGEST = 6 };
    uint64_t number = 0;
    for (size_t i = 0; i < size && i < LONGEST; i++) {
        number |= (uint64_t)(bytes[i] % MORE) << i * BITS;
        if (!(bytes[i] & MORE))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* From 3.11 on: only an entry's first byte has the top bit. It holds a form and a length. */
static int64_t line_by_locations(const uint8_t *table, size_t size, int64_t line, int64_t offset)
{
    enum { FIRST_BYTE = 0x80, SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
    for (size_t i = 0; i < size && offset >= 0; i++) {
        if (!(table[i] & FIRST_BYTE))
            continue;
        int form = table[i] >> 3 & 0xf;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_varint(table + i + 1, size - i - 1);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        offset -= (int64_t)((table[i] & 7) + 1) * CODE_UNIT;
    }
    return line;
}

int64_t python_line_at(unsigned minor, const uint8_t *table, size_t size, int64_t first_line,
                       int64_t offset)
{
    return minor == 9    ? line_by_steps(table, size, first_line, offset)
           : minor == 10 ? line_by_ranges(table, size, first_line, offset)
                         : line_by_locations(table, size, first_line, offset);
}

/* A name's bytes that were not UTF-8 are kept as lone surrogates, and become bytes again here. */
static void add_character(struct buffer *out, uint32_t code)
{
    if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
        buffer_add_byte(out, (char)(code & 0xff));
        return;
    }
    int rest = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_add_byte(out, (char)((0xff80U >> rest | code >> 6 * rest) & 0xff));
    while (rest--)
        buffer_add_byte(out, (char)(0x80 | (code >> 6 * rest & 0x3f)));
}

static bool read_string(struct prefetcher *memory, const struct python_layout *layout,
                        uint64_t string, struct buffer *out)
{
    enum { WIDTH = 7, COMPACT = 8, ASCII = 16 };
    uint64_t state = prefetch_number(memory, string + layout->string.state, 4) >> layout->kind_bit;
    uint64_t length = prefetch_word(memory, string + layout->string.length), width = state & WIDTH;
    if (width != 1 && width != 2 && width != 4)
        return false;
    length = MIN(length, LONGEST_NAME);
    /* An instance of a subclass of str points to its characters. */
    uint64_t data = !(state & COMPACT) ? prefetch_word(memory, string + layout->string.wide_data)
                    : state & ASCII    ? string + layout->string.ascii_data
                                       : string + layout->string.wide_data;
    out->size = 0;
    if (state & ASCII) {
        if (!prefetch_read(memory, data, buffer_room(out, length), length))
            return false;
        out->size = length;
        return true;
    }
    for (uint64_t i = 0; i < length; i++) {
        uint32_t code = 0;
        if (!prefetch_read(memory, data + i * width, &code, width))
            return false;
        add_character(out, code);
    }
    return true;
}

/* By the type's name, since a program that embeds Python may have its own copy of the type. */
static bool is_code_object(struct prefetcher *memory, const struct python_layout *layout,
                           uint64_t object)
{
    char name[sizeof "code"];
    uint64_t type = prefetch_word(memory, object + layout->object.type);
    return prefetch_read(memory, prefetch_word(memory, type + layout->object.type_name), name,
                         sizeof name) &&
           memcmp(name, "code", sizeof name) == 0;
}

/* In bytes. It is negative before the first instruction has run. */
static int64_t instruction_offset(struct prefetcher *memory, const struct python_layout *layout,
                                  uint64_t frame, uint64_t code)
{
    if (layout->minor <= 10) {
        int64_t last = (int32_t)prefetch_number(memory, frame + layout->frame.instruction, 4);
        return layout->minor == 9 ? last : last * CODE_UNIT;
    }
    uint64_t bytecode = code + layout->code.bytecode;
    uint64_t index =
        layout->own_bytecode ? prefetch_number(memory, frame + layout->frame.bytecode_index, 4) : 0;
    if (index) { /* The array of copies starts with its length. */
        uint64_t copies = prefetch_word(memory, code + layout->code.bytecode_copies);
        bytecode = prefetch_word(memory, copies + (1 + index) * sizeof(uint64_t));
    }
    return (int64_t)(prefetch_word(memory, frame + layout->frame.instruction) - bytecode);
}

/* `table` is scratch space. */
static bool read_line(struct prefetcher *memory, const struct python_layout *layout, uint64_t frame,
                      uint64_t code, struct buffer *table, uint64_t *line)
{
    enum { LONGEST_CODE = 1 << 26 };
    uint64_t lines = prefetch_word(memory, code + layout->code.lines);
    uint64_t size = prefetch_word(memory, lines + layout->bytes.size);
    int64_t offset = instruction_offset(memory, layout, frame, code);
    table->size = 0;
    if (offset < -CODE_UNIT || offset > LONGEST_CODE || size > LONGEST_CODE ||
        !prefetch_read(memory, lines + layout->bytes.data, buffer_room(table, size), size))
        return false;
    int64_t first = (int32_t)prefetch_number(memory, code + layout->code.first_line, 4);
    int64_t found = python_line_at(layout->minor, (uint8_t *)table->bytes, size, first, offset);
    /* A module's first instruction is on line 0. */
    *line = (uint64_t)(found > 0 ? found : MAX(first, 0));
    return true;
}

bool python_place_of(struct prefetcher *memory, const struct python_layout *layout, uint64_t frame,
                     struct python_place *place)
{
    uint64_t code = prefetch_word(memory, frame + layout->frame.code) & ~(uint64_t)TAG_BITS;
    return is_code_object(memory, layout, code) &&
           read_line(memory, layout, frame, code, &place->file, &place->line) &&
           read_string(memory, layout, prefetch_word(memory, code + layout->code.file),
                       &place->file) &&
           read_string(memory, layout, prefetch_word(memory, code + layout->code.name),
                       &place->function);
}
