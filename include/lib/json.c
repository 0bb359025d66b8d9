#include "stctrace/json.h"

#include "stctrace/utf8.h"

struct buffer *json_key(struct buffer *out, const char *key)
{
    buffer_add_byte(json_next(out), '"');
    buffer_add_string(out, key);
    buffer_add(out, "\":", 2);
    return out;
}

void json_bytes(struct buffer *out, const char *bytes, size_t size)
{
    size_t plain = 0;
    buffer_add_byte(out, '"');
    for (size_t i = 0; i < size;) {
        uint8_t byte = (uint8_t)bytes[i];
        uint32_t code;
        size_t length = utf8_decode(bytes + i, size - i, &code);
        if (length && byte >= ' ' && byte != '"' && byte != '\\' && byte != 0x7f) {
            i += length;
            continue;
        }
        buffer_add(out, bytes + plain, i - plain);
        if (byte == '"' || byte == '\\' || byte == '\n') {
            buffer_add(out, (char[]){'\\', (char)(byte == '\n' ? 'n' : bytes[i])}, 2);
        } else {
            buffer_add_string(out, length ? "\\u00" : "\\\\x");
            text_hex_digits(out, byte, 2);
        }
        plain = ++i;
    }
    if (plain < size)
        buffer_add(out, bytes + plain, size - plain);
    buffer_add_byte(out, '"');
}

void json_text_member(struct buffer *out, const char *key, const char *text)
{
    if (text && text[0])
        json_bytes(json_key(out, key), text, strlen(text));
}

void json_flag_member(struct buffer *out, const char *key, bool flag)
{
    if (flag)
        buffer_add_string(json_key(out, key), "true");
}
