#include "tracer/abi/printer.h"

#include "stctrace/syscall.h"

void printer_start(struct printer *printer, const struct writer *writer, struct buffer *out)
{
    printer->writer = writer;
    printer->out = out;
    printer->unseen = printer->depth = 0;
    printer->truncated = false;
    printer->aside = 0;
    printer->kinds = 0;
    printer->split = SIZE_MAX;
    printer->levels[0] = (struct print_level){.value_start = out->size};
}

void printer_free(struct printer *printer)
{
    buffer_free(&printer->expression);
}

void print_begin(struct printer *printer, enum compound compound)
{
    if (!printer)
        return;
    printer->writer->begin(printer, compound);
    printer->depth++;
    *printer_level(printer) = (struct print_level){.compound = compound};
}

void print_end(struct printer *printer)
{
    if (!printer)
        return;
    printer->writer->end(printer);
    printer->depth--;
}

void print_field_as(struct printer *printer, enum field_kind kind, const char *name)
{
    if (!printer)
        return;
    struct print_level *level = printer_level(printer);
    printer->truncated |= kind == FIELD_MORE && level->compound != COMPOUND_STRUCTURE;
    printer->writer->field(printer, kind, name);
    level->fields++;
}

void print_value(struct printer *printer, const struct value *value)
{
    if (!printer)
        return;
    printer->truncated |= value->cut;
    printer->kinds |= 1U << value->kind;
    printer->writer->value(printer, value);
}

void print_signed(struct printer *printer, int64_t number)
{
    print_value(printer, &(struct value){VALUE_SIGNED, .number = (uint64_t)number});
}

void print_unsigned(struct printer *printer, uint64_t number)
{
    print_value(printer, &(struct value){VALUE_UNSIGNED, .number = number});
}

void print_hex(struct printer *printer, uint64_t number)
{
    print_value(printer, &(struct value){number ? VALUE_HEX : VALUE_UNSIGNED, .number = number});
}

static void print_text(struct printer *printer, enum value_kind kind, const char *text)
{
    if (printer && text[0])
        print_value(printer, &(struct value){kind, .text = text, .size = strlen(text)});
}

void print_address(struct printer *printer, uint64_t address)
{
    if (address)
        print_hex(printer, address);
    else
        print_text(printer, VALUE_NULL, "NULL");
}

void print_constant(struct printer *printer, const char *name)
{
    print_text(printer, VALUE_CONSTANT, name);
}

void print_notation(struct printer *printer, const char *text)
{
    print_text(printer, VALUE_NOTATION, text);
}

void print_symbols(struct printer *printer, const char *text)
{
    print_text(printer, VALUE_SYMBOLS, text);
}

void print_signal(struct printer *printer, int64_t number)
{
    if (signal_name(number))
        print_constant(printer, signal_name(number));
    else
        print_signed(printer, number);
}

void print_string(struct printer *printer, const void *bytes, size_t size, enum hex_strings hex,
                  bool cut)
{
    print_value(printer,
                &(struct value){VALUE_STRING, .text = bytes, .size = size, .hex = hex, .cut = cut});
}

void print_format(struct printer *printer, enum value_kind kind, const char *format, ...)
{
    if (!printer)
        return;
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_text(printer, kind, text);
}

void print_separator(struct printer *printer, bool *first, const char *separator)
{
    if (!*first)
        print_symbols(printer, separator);
    *first = false;
}
