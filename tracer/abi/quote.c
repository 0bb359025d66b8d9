#include "tracer/abi/quote.h"

static const char hex_digits[] = "0123456789abcdef";

static bool is_white(uint8_t byte)
{
    return byte >= '\t' && byte <= '\r';
}

static bool is_binary(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] > '~' || (bytes[i] < ' ' && !is_white(bytes[i])))
            return true;
    return false;
}

static char *hex_escape(char *to, uint8_t byte)
{
    *to++ = '\\';
    *to++ = 'x';
    *to++ = hex_digits[byte >> 4];
    *to++ = hex_digits[byte & 15];
    return to;
}

/* As short as it can be without taking in a digit that follows. */
static char *octal_escape(char *to, uint8_t byte, bool before_digit)
{
    *to++ = '\\';
    if (before_digit || byte >> 6)
        *to++ = (char)('0' + (byte >> 6));
    if (before_digit || byte >> 3)
        *to++ = (char)('0' + (byte >> 3 & 7));
    *to++ = (char)('0' + (byte & 7));
    return to;
}

void text_escaped(struct buffer *out, const void *bytes, size_t size, enum hex_strings hex,
                  bool in_angles)
{
    const uint8_t *from = bytes;
    char *to = buffer_room(out, 4 * size);
    bool all_hex = hex == HEX_ALWAYS || (hex == HEX_IF_BINARY && is_binary(from, size));
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = from[i];
        bool printable = byte >= ' ' && byte <= '~' && !(in_angles && (byte == '<' || byte == '>'));
        if (all_hex || (hex == HEX_BYTES && !printable && !is_white(byte))) {
            to = hex_escape(to, byte);
        } else if (printable) {
            if (byte == '"' || byte == '\\')
                *to++ = '\\';
            *to++ = (char)byte;
        } else if (is_white(byte)) {
            *to++ = '\\';
            *to++ = "tnvfr"[byte - '\t'];
        } else {
            to = octal_escape(to, byte, i + 1 < size && from[i + 1] >= '0' && from[i + 1] <= '7');
        }
    }
    out->size = (size_t)(to - out->bytes);
}

void text_name(struct buffer *out, const char *before, const char *name)
{
    buffer_add_string(out, before);
    text_escaped(out, name, strlen(name), HEX_NEVER, false);
}

void text_quoted(struct buffer *out, const void *bytes, size_t size, enum hex_strings hex)
{
    buffer_add_byte(out, '"');
    text_escaped(out, bytes, size, hex, false);
    buffer_add_byte(out, '"');
}

void text_harmless(struct buffer *out, const char *text, size_t size)
{
    char *to = buffer_room(out, 4 * size);
    for (size_t i = 0; i < size; i++) {
        if (text[i] >= ' ' && text[i] <= '~')
            *to++ = text[i];
        else
            to = octal_escape(to, (uint8_t)text[i], true);
    }
    out->size = (size_t)(to - out->bytes);
}
