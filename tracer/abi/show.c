/* Shows a value by its format, for every kind of format. */
#include <errno.h>
#include <inttypes.h>

#include "tracer/abi/decoder.h"

enum { MAX_ITEMS = 1 << 20 };

const struct format *resolve_format(const struct decoder *decoder, const struct format *format)
{
    while (format && (format->kind == FORMAT_OPERAND || format->kind == FORMAT_OPTIONAL)) {
        if (format->kind == FORMAT_OPTIONAL) {
            bool present = format->present ? format->present(decoder)
                                           : argument(decoder, format->slot) & format->mask;
            format = present ? format->target : NULL;
            continue;
        }
        const struct format *commands = resolve_format(decoder, format->selector);
        uint64_t value = (uint32_t)argument(decoder, format->slot) & ~format->mask;
        const struct name *command = commands->names ? find_name(commands, value) : NULL;
        format = command && command->operands ? command->operands[format->operand] : format->target;
    }
    return format;
}

const struct format *resolve_variant(const struct decoder *decoder, const struct format *format,
                                     const uint8_t *record)
{
    while (format && format->kind == FORMAT_VARIANT) {
        struct member_place place = format->place[decoder->narrow];
        const struct name *choice =
            find_name(format->selector, load(record + place.offset, place.size));
        format = choice && choice->operands ? choice->operands[format->operand] : format->target;
    }
    return format;
}

void show_named(struct decoder *decoder, const struct format *format, struct datum datum)
{
    bool naming = decoder->naming;
    decoder->naming = true;
    show_datum(decoder, format, datum);
    decoder->naming = naming;
}

static void show_annotated(struct decoder *decoder, const struct format *format, struct datum datum)
{
    show_datum(decoder, format->target, datum);
    const struct format *meaning = format->selector;
    if ((format->unless_raw && !spells_out(decoder)) ||
        (meaning->kind == FORMAT_CHOICE && !find_name(meaning, number_in(datum))) ||
        (meaning->kind == FORMAT_FLAGS && !meaning->target &&
         !has_names(meaning, number_in(datum))))
        return;
    print_symbols(decoder->out, " (");
    show_named(decoder, format->selector, datum);
    print_symbols(decoder->out, ")");
}

static void show_text(struct decoder *decoder, struct datum datum)
{
    size_t length = strnlen((const char *)datum.bytes, datum.size);
    bool endless = length && length == datum.size;
    show_quoted(decoder, datum.bytes, length - endless, endless);
}

void show_bytes(struct decoder *decoder, struct datum datum, enum hex_strings hex)
{
    size_t shown = smaller(datum.size, decoder->style->string_limit);
    print_string(decoder->out, datum.bytes, shown, hex, shown < datum.size);
}

bool is_zero(struct datum datum)
{
    for (size_t i = 0; i < datum.size; i++)
        if (datum.bytes[i])
            return false;
    return true;
}

void show_members(struct decoder *decoder, const struct format *structure, struct datum datum)
{
    bool abridged = false;
    for (const struct member *member = structure->members; member->format; member++) {
        struct member_place place = member->place[decoder->narrow];
        if (member->rule == IN_FULL && !decoder->style->unabridged) {
            abridged = true;
            continue;
        }
        if (!place.size || (size_t)place.offset + place.size > datum.size)
            continue;
        struct datum value = datum_at(datum.bytes, place.offset, place.size);
        uint64_t bits = number_in(value) >> member->bit & ((UINT64_C(1) << member->bits) - 1);
        if (member->bits)
            value = datum_of(&bits);
        const struct format *format = resolve_variant(decoder, member->format, datum.bytes);
        bool hides_zero = member->rule == UNLESS_ZERO ||
                          (member->rule == UNLESS_ZERO_OR_IN_FULL && !decoder->style->unabridged);
        if (!format || (hides_zero && is_zero(value)) ||
            (member->since && decoder->given_size <= member->since) ||
            (member->needs && !(load(datum.bytes + member->needs_at, 4) & member->needs)) ||
            (member->present && !member->present(decoder, datum.bytes)))
            continue;
        print_field_as(decoder->out, member->rule == UNLABELLED ? FIELD_UNLABELLED : FIELD_NAMED,
                       member->name);
        show_datum(decoder, format, value);
    }
    if (abridged)
        print_more(decoder->out);
}

void show_member(struct decoder *decoder, const char *name, const struct format *format,
                 struct datum datum)
{
    print_field(decoder->out, name);
    show_datum(decoder, format, datum);
}

void show_field(struct decoder *decoder, const char *name, const struct format *format,
                uint64_t number)
{
    print_field(decoder->out, name);
    show_number(decoder, format, number);
}

void show_change(struct decoder *decoder, int64_t before, int64_t after)
{
    print_signed(decoder->out, before);
    if (after != before) {
        print_changed(decoder->out);
        print_signed(decoder->out, after);
    }
}

bool show_item(struct decoder *decoder, size_t index)
{
    bool shown = index != item_limit(decoder);
    print_field_as(decoder->out, shown ? FIELD_UNLABELLED : FIELD_MORE, NULL);
    return shown;
}

void show_unreadable(struct decoder *decoder, uint64_t address)
{
    print_more(decoder->out);
    print_format(decoder->out, VALUE_COMMENT, "%#" PRIx64, address);
}

/* An item whose format has no size takes up the whole array: a number in brackets. */
static void show_array(struct decoder *decoder, const struct format *item, struct datum datum,
                       bool abridges)
{
    size_t size = size_of(decoder, item) ? size_of(decoder, item) : datum.size;
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t offset = 0; size && offset + size <= datum.size; offset += size) {
        if (!abridges)
            print_item(decoder->out);
        else if (!show_item(decoder, offset / size))
            break;
        show_datum(decoder, item, datum_at(datum.bytes, offset, size));
    }
    print_end(decoder->out);
}

void show_target(struct decoder *decoder, const struct format *target, uint64_t address)
{
    size_t size = size_of(decoder, target);
    const uint8_t *bytes = peek_or_show_address(decoder, address, size);
    if (bytes)
        show_datum(decoder, target, datum_at(bytes, 0, size));
}

void show_extension(struct decoder *decoder, uint64_t address, size_t known, uint64_t size)
{
    enum { MAX_SIZE = 4096 };
    if (size <= known)
        return;
    size_t extra = smaller(size - known, MAX_SIZE - known);
    const uint8_t *bytes = peek_all(decoder, address + known, extra);
    if (bytes && is_zero(datum_at(bytes, 0, extra)))
        return;
    print_field_as(decoder->out, FIELD_UNLABELLED, "extension");
    if (!bytes) {
        print_symbols(decoder->out, "???");
        return;
    }

    print_format(decoder->out, VALUE_NOTATION, "/* bytes %zu..%zu */ ", known, known + extra - 1);
    show_bytes(decoder, datum_at(bytes, 0, extra), HEX_ALWAYS);
}

static void show_extensible(struct decoder *decoder, const struct format *format, uint64_t address)
{
    uint64_t size = argument(decoder, format->slot);
    size_t known = size_of(decoder, format->target);
    const uint8_t *bytes =
        size < format->mask ? NULL : peek_extended(decoder, format->target, address, size);
    if (!bytes) {
        print_address(decoder->out, address);
        return;
    }
    print_begin(decoder->out, COMPOUND_STRUCTURE);
    show_members(decoder, format->target, datum_at(bytes, 0, known));
    show_extension(decoder, address, known, size);
    print_end(decoder->out);
}

static void show_pointer(struct decoder *decoder, const struct format *format, struct datum datum)
{
    uint64_t address = number_in(datum);
    if (format->timing == ON_EXIT && !await_output(decoder, datum))
        return;
    show_target(decoder, format->target, address);
    if (format->timing != (ON_ENTRY | ON_EXIT) || !address || !await_exit(decoder))
        return;
    size_t size = size_of(decoder, format->target);
    const uint8_t *bytes = decoder->event->result ? peek_all(decoder, address, size) : NULL;
    if (bytes) {
        print_changed(decoder->out);
        show_datum(decoder, format->target, datum_at(bytes, 0, size));
    }
}

void show_vector(struct decoder *decoder, const struct format *item, uint64_t address,
                 uint64_t count)
{
    size_t size = size_of(decoder, item);
    size_t shown = smaller(smaller(count, item_limit(decoder)), MAX_ITEMS);
    bool fits = count <= (UINT64_MAX - address) / size;
    struct datum all = peek_bytes(decoder, address, fits ? (shown + (shown < count)) * size : 0);
    if (!address || (count && all.size < size)) {
        print_address(decoder->out, address);
        return;
    }
    print_begin(decoder->out, COMPOUND_ARRAY);
    for (size_t i = 0; i < count; i++) {
        bool unreadable = (i + 1) * size > all.size;
        if (unreadable || i == shown) {
            if (unreadable)
                show_unreadable(decoder, address + i * size);
            else
                print_more(decoder->out);
            break;
        }
        print_item(decoder->out);
        show_datum(decoder, item, datum_at(all.bytes + i * size, 0, size));
    }
    print_end(decoder->out);
}

/* A recording may hold less than is now asked for; the copy is then shown as cut short. */
void show_data(struct decoder *decoder, uint64_t address, uint64_t size, enum hex_strings hex)
{
    size_t wanted = smaller(size, decoder->style->string_limit);
    struct datum data = peek_data(decoder, address, wanted);
    if (!decoder->out)
        return;
    bool faulted = decoder->event->result == -EFAULT;
    if (!address || (wanted && !data.size) || (decoder->faulted && data.size < wanted) ||
        (faulted && size && (!wanted || data.size < wanted))) {
        print_address(decoder->out, address);
        return;
    }
    print_string(decoder->out, data.bytes, data.size, hex, data.size < size);
}

void show_string_at(struct decoder *decoder, uint64_t address, size_t limit)
{
    struct datum text = peek_string(decoder, address, limit + 1);
    if (!text.size || (decoder->faulted && text.size <= limit)) {
        print_address(decoder->out, address);
        return;
    }
    size_t length = strnlen((const char *)text.bytes, text.size);
    show_quoted(decoder, text.bytes, smaller(length, limit), length == text.size);
}

static void show_explained(struct decoder *decoder, const struct format *format, struct datum datum)
{
    const struct decoding_style *usual = decoder->style;
    struct decoding_style style = *usual;
    style.constants = spells_out(decoder) ? CONSTANTS_BOTH : CONSTANTS_RAW;
    decoder->style = &style;
    show_datum(decoder, format->target, datum);
    decoder->style = usual;
}

static void show_spelled(struct decoder *decoder, const struct format *format, struct datum datum)
{
    bool opened;
    if (decoder->out && begin_names(decoder, format->radix, datum, &opened)) {
        format->show(decoder, datum);
        end_names(decoder, opened);
    }
}

static void show_scalar(struct decoder *decoder, const struct format *format, struct datum datum)
{
    switch (format->kind) {
    case FORMAT_SIGNED:
        return print_signed(decoder->out, signed_in(datum));
    case FORMAT_UNSIGNED:
        return print_unsigned(decoder->out, number_in(datum));
    case FORMAT_HEX:
        return print_hex(decoder->out, number_in(datum));
    case FORMAT_OCTAL:
        return print_format(decoder->out, VALUE_SYMBOLS, "%#03" PRIo64, number_in(datum));
    case FORMAT_CHOICE:
        return show_choice(decoder, format, datum);
    case FORMAT_FLAGS:
        return show_flags(decoder, format, number_in(datum));
    case FORMAT_EXPLAINED:
        return show_explained(decoder, format, datum);
    case FORMAT_ANNOTATED:
        return show_annotated(decoder, format, datum);
    case FORMAT_BYTES:
        return show_bytes(decoder, datum, HEX_ALWAYS);
    case FORMAT_TEXT:
        return show_text(decoder, datum);
    default:
        return print_address(decoder->out, number_in(datum));
    }
}

void show_datum(struct decoder *decoder, const struct format *format, struct datum datum)
{
    switch (format->kind) {
    case FORMAT_STRUCTURE:
        print_begin(decoder->out, COMPOUND_STRUCTURE);
        show_members(decoder, format, datum);
        return print_end(decoder->out);
    case FORMAT_ARRAY:
    case FORMAT_BOXED:
        return show_array(decoder, format->target, datum, format->kind == FORMAT_ARRAY);
    case FORMAT_POINTER:
        return show_pointer(decoder, format, datum);
    case FORMAT_EXTENSIBLE:
        return show_extensible(decoder, format, number_in(datum));
    case FORMAT_VECTOR:
        if (format->timing == ON_ENTRY || await_exit(decoder) ||
            (format->slot != SLOT_RESULT && !argument(decoder, format->slot)))
            show_vector(decoder, format->target, number_in(datum), argument(decoder, format->slot));
        else
            print_address(decoder->out, number_in(datum));
        return;
    case FORMAT_SPELLED:
        return show_spelled(decoder, format, datum);
    case FORMAT_LOW_BYTES:
        datum.size = smaller(datum.size, format->size[0]);
        return show_datum(decoder, format->target, datum);
    case FORMAT_OUTPUT:
        if (await_output(decoder, datum))
            format->show(decoder, datum);
        return;
    case FORMAT_CUSTOM:
        return format->show(decoder, datum);
    default:
        if (decoder->out)
            show_scalar(decoder, format, datum);
    }
}

void show_number(struct decoder *decoder, const struct format *format, uint64_t number)
{
    show_datum(decoder, format, datum_of(&number));
}
