/*
 * Values as JSON. What a field is may show only after its first value has been written: a second
 * makes it an expression, which is a string, and a file or a change makes it an object.
 */
#include "stctrace/json.h"
#include "tracer/abi/printer.h"

static void wrap_value(struct printer *printer, const char *opening)
{
    struct buffer *out = printer->out;
    size_t start = printer_level(printer)->value_start, size = strlen(opening);
    buffer_room(out, size);
    memmove(out->bytes + start + size, out->bytes + start, out->size - start);
    memcpy(out->bytes + start, opening, size);
    out->size += size;
}

static void end_value(struct printer *printer)
{
    const struct print_level *level = printer_level(printer);
    if (level->value_start == printer->out->size)
        buffer_add_string(printer->out, "null");
}

static void end_field(struct printer *printer)
{
    struct print_level *level = printer_level(printer);
    end_value(printer);
    for (; level->changes; level->changes--)
        buffer_add_byte(printer->out, '}');
}

static bool is_object(enum compound compound)
{
    return compound <= COMPOUND_STRUCTURE;
}

static void begin(struct printer *printer, enum compound compound)
{
    buffer_add_string(printer->out, compound == COMPOUND_ALL_BUT ? "{\"all_but\":["
                                    : is_object(compound)        ? "{"
                                                                 : "[");
}

static void end(struct printer *printer)
{
    enum compound compound = printer_level(printer)->compound;
    end_field(printer);
    buffer_add_string(printer->out, compound == COMPOUND_ALL_BUT ? "]}"
                                    : is_object(compound)        ? "}"
                                                                 : "]");
}

static void field(struct printer *printer, enum field_kind kind, const char *name)
{
    struct print_level *level = printer_level(printer);
    struct buffer *out = printer->out;
    if (kind == FIELD_CHANGED) {
        end_value(printer);
        wrap_value(printer, "{\"in\":");
        json_key(out, "out");
        level->changes++;
    } else {
        end_field(printer);
        if (kind == FIELD_MORE)
            return;
        json_next(out);
    }
    if (kind != FIELD_CHANGED && is_object(level->compound)) {
        if (name)
            json_bytes(out, name, strlen(name));
        else
            buffer_format(out, "\"%zu\"", level->fields);
        buffer_add_byte(out, ':');
    }
    level->value_start = out->size;
    level->values = 0;
}

static void write_file(struct printer *printer, const struct value *file)
{
    struct buffer *out = printer->out;
    wrap_value(printer, file->kind == VALUE_FILE ? "{\"fd\":" : "{\"pid\":");
    if (file->size)
        json_bytes(json_key(out, "name"), file->text, file->size);
    json_text_member(out, file->size ? "detail" : "name", file->detail);
    json_flag_member(out, "deleted", file->deleted);
    buffer_add_byte(out, '}');
}

static void write_string(struct printer *printer, const struct value *string)
{
    struct buffer *bytes = &printer->expression;
    bytes->size = 0;
    buffer_add(bytes, "@", string->abstract);
    buffer_add(bytes, string->text, string->size);
    json_bytes(printer->out, buffer_string(bytes), bytes->size);
}

/* Octal and hexadecimal numbers stay text: they are modes, masks and addresses. */
static void write_part(struct printer *printer, const struct value *value)
{
    struct print_level *level = printer_level(printer);
    struct buffer *out = printer->out, *text = &printer->expression;
    if (!level->values++)
        text->size = 0;
    if (value->text && (value->kind > VALUE_HEX || value->logged))
        buffer_add(text, value->text, value->size);
    else if (value->kind == VALUE_SIGNED)
        text_signed(text, (int64_t)value->number);
    else if (value->kind == VALUE_UNSIGNED)
        text_unsigned(text, value->number);
    else
        text_hex(text, value->number);

    out->size = level->value_start;
    if (level->values == 1 && value->kind == VALUE_NULL)
        buffer_add_string(out, "null");
    else if (level->values == 1 && value->kind < VALUE_HEX)
        buffer_add(out, text->bytes, text->size);
    else
        json_bytes(out, text->bytes, text->size);
}

static void write_value(struct printer *printer, const struct value *value)
{
    if (printer->aside)
        return;
    if (value->kind == VALUE_FILE || value->kind == VALUE_PROCESS)
        write_file(printer, value);
    else if (value->kind == VALUE_STRING)
        write_string(printer, value);
    else if (value->kind != VALUE_NOTATION && value->kind != VALUE_COMMENT)
        write_part(printer, value);
}

const struct writer json_writer = {begin, field, write_value, end};
