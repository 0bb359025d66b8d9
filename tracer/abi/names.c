/* Constants and flags, by name, by number or both. */
#include <inttypes.h>

#include "tracer/abi/decoder.h"

const struct name *find_name(const struct format *choice, uint64_t value)
{
    for (const struct name *name = choice->names; name->text; name++)
        if (name->value == value)
            return name;
    return NULL;
}

static void put_number(struct decoder *decoder, enum radix radix, struct datum number)
{
    if (radix == RADIX_SIGNED)
        print_signed(decoder->out, signed_in(number));
    else if (radix == RADIX_UNSIGNED)
        print_unsigned(decoder->out, number_in(number));
    else if (radix == RADIX_BYTES)
        print_string(decoder->out, number.bytes, number.size, HEX_ALWAYS, false);
    else if (radix == RADIX_OCTAL)
        print_format(decoder->out, VALUE_SYMBOLS, "%#03" PRIo64, number_in(number));
    else
        print_hex(decoder->out, number_in(number));
}

bool begin_names(struct decoder *decoder, enum radix radix, struct datum number, bool *opened)
{
    *opened = false;
    if (decoder->style->constants == CONSTANTS_NAMED || decoder->naming || radix == RADIX_NEVER)
        return true;
    put_number(decoder, radix, number);
    if (decoder->style->constants == CONSTANTS_RAW)
        return false;
    print_aside(decoder->out, true);
    print_notation(decoder->out, " /* ");
    return decoder->naming = *opened = true;
}

void end_names(struct decoder *decoder, bool opened)
{
    if (opened) {
        print_notation(decoder->out, " */");
        print_aside(decoder->out, false);
        decoder->naming = false;
    }
}

static void put_name(struct decoder *decoder, enum radix radix, struct datum number,
                     const char *name)
{
    bool opened;
    if (begin_names(decoder, radix, number, &opened)) {
        print_constant(decoder->out, name);
        end_names(decoder, opened);
    }
}

void show_constant(struct decoder *decoder, enum radix radix, int64_t number, const char *name)
{
    put_name(decoder, radix, datum_of(&number), name);
}

static void put_unknown(struct decoder *decoder, const struct format *format, struct datum number)
{
    put_number(decoder, format->radix == RADIX_NEVER ? RADIX_HEX : format->radix, number);
    if (format->unknown &&
        (decoder->style->constants != CONSTANTS_RAW || format->radix == RADIX_NEVER))
        print_format(decoder->out, VALUE_COMMENT, "%s", format->unknown);
}

void show_choice(struct decoder *decoder, const struct format *format, struct datum datum)
{
    const struct name *name = find_name(format, number_in(datum));
    if (!name && signed_in(datum) < 0)
        name = find_name(format, (uint64_t)signed_in(datum));
    if (name)
        put_name(decoder, format->radix, datum, name->text);
    else if (format->target)
        show_datum(decoder, format->target, datum);
    else
        put_unknown(decoder, format, datum);
}

static bool is_among(const struct name *name, uint64_t flags)
{
    return name->value && (flags & name->value) == name->value;
}

bool has_names(const struct format *format, uint64_t flags)
{
    for (const struct name *name = format->names; name->text; name++)
        if (flags ? is_among(name, flags) : !name->value)
            return true;
    return false;
}

/* A name that covers several bits has to come before those of its parts. */
static void put_bits(struct decoder *decoder, const struct format *format, uint64_t flags,
                     bool first)
{
    if (!flags && first)
        print_constant(decoder->out, find_name(format, 0)->text);
    for (const struct name *name = format->names; flags && name->text; name++) {
        if (is_among(name, flags)) {
            print_separator(decoder->out, &first, "|");
            print_constant(decoder->out, name->text);
            flags &= ~name->value;
        }
    }
    if (flags) {
        print_separator(decoder->out, &first, "|");
        print_hex(decoder->out, flags);
    }
}

void show_flags(struct decoder *decoder, const struct format *format, uint64_t flags)
{
    const struct format *first = format->target;
    bool opened;
    if (first && format->apart) {
        show_number(decoder, first, flags & format->mask);
        flags &= ~format->mask;
        if (!flags)
            return;
        print_symbols(decoder->out, "|");
        first = NULL;
    }
    if (!first && !has_names(format, flags)) {
        if (flags)
            put_unknown(decoder, format, datum_of(&flags));
        else
            print_unsigned(decoder->out, 0);
    } else if (begin_names(decoder, format->radix, datum_of(&flags), &opened)) {
        if (first)
            show_number(decoder, first, flags & format->mask);
        put_bits(decoder, format, first ? flags & ~format->mask : flags, !first);
        end_names(decoder, opened);
    }
}
