/* Values as strace writes them, plain or in colour. */
#include "tracer/abi/printer.h"

static void begin(struct printer *printer, enum compound compound)
{
    if (compound == COMPOUND_ALL_BUT)
        buffer_add_byte(printer->out, '~');
    if (compound != COMPOUND_ARGUMENTS)
        buffer_add_byte(printer->out, compound == COMPOUND_STRUCTURE ? '{' : '[');
}

static void end(struct printer *printer)
{
    enum compound compound = printer_level(printer)->compound;
    if (compound != COMPOUND_ARGUMENTS)
        buffer_add_byte(printer->out, compound == COMPOUND_STRUCTURE ? '}' : ']');
}

static void field(struct printer *printer, enum field_kind kind, const char *name)
{
    const struct print_level *level = printer_level(printer);
    struct buffer *out = printer->out;
    if (kind == FIELD_CHANGED)
        buffer_add_string(out, " => ");
    else if (level->fields && level->compound >= COMPOUND_SET)
        buffer_add_byte(out, ' ');
    else if (level->fields)
        buffer_add(out, ", ", 2);
    if (kind == FIELD_MORE) {
        buffer_add_string(out, "...");
    } else if (kind == FIELD_NAMED) {
        text_harmless(out, name, strlen(name));
        buffer_add_byte(out, '=');
    }
}

static void write_file(struct buffer *out, const struct value *file)
{
    buffer_add_byte(out, '<');
    if (file->size)
        text_escaped(out, file->text, file->size, file->hex, true);
    if (file->detail) {
        buffer_add_string(out, file->size ? "<" : "");
        text_harmless(out, file->detail, strlen(file->detail));
        buffer_add_string(out, file->size ? ">" : "");
    }
    buffer_add_string(out, file->deleted ? ">(deleted)" : ">");
}

static void write_plain(struct printer *printer, const struct value *value)
{
    struct buffer *out = printer->out;
    if (value->logged) {
        text_harmless(out, value->text, value->size);
    } else if (value->kind == VALUE_STRING) {
        if (value->abstract)
            buffer_add_byte(out, '@');
        text_quoted(out, value->text, value->size, value->hex);
        if (value->cut)
            buffer_add(out, "...", 3);
    } else if (value->kind == VALUE_FILE || value->kind == VALUE_PROCESS) {
        write_file(out, value);
    } else if (value->kind == VALUE_COMMENT) {
        buffer_format(out, " /* %s */", value->text);
    } else if (value->text) {
        buffer_add(out, value->text, value->size);
    } else if (value->kind == VALUE_SIGNED) {
        text_signed(out, (int64_t)value->number);
    } else if (value->kind == VALUE_UNSIGNED) {
        text_unsigned(out, value->number);
    } else {
        text_hex(out, value->number);
    }
}

static void write_coloured(struct printer *printer, const struct value *value)
{
    static const char *const colours[] = {
        [VALUE_NULL] = COLOUR_CONSTANT, [VALUE_CONSTANT] = COLOUR_CONSTANT,
        [VALUE_COMMENT] = COLOUR_ASIDE, [VALUE_STRING] = COLOUR_STRING,
        [VALUE_FILE] = COLOUR_FILE,     [VALUE_PROCESS] = COLOUR_FILE};
    const char *colour = colours[value->kind];
    if (colour)
        buffer_add_string(printer->out, colour);
    write_plain(printer, value);
    if (colour) {
        buffer_add_string(printer->out, COLOUR_END);
        printer->unseen += strlen(colour) + strlen(COLOUR_END);
    }
}

const struct writer text_writer = {begin, field, write_plain, end};
const struct writer colour_writer = {begin, field, write_coloured, end};
