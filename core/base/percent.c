#include "core/base/percent.h"

#include "core/base/utf8.h"

int sv_hex_digit(int character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    int letter = character | 0x20;
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

int sv_hex_byte_at(sv_bytes text, size_t at)
{
    if (at + 2 > text.size)
        return -1;
    int high = sv_hex_digit(text.data[at]);
    int low = sv_hex_digit(text.data[at + 1]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}

sv_status sv_percent_decode(sv_bytes text, sv_arena *arena, sv_bytes *out, sv_error *err)
{
    uint8_t *decoded = sv_arena_alloc(arena, text.size + 1, 1);
    if (!decoded)
        return sv_fail_memory(err);
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++) {
        int escaped = text.data[at] == '%' ? sv_hex_byte_at(text, at + 1) : -1;
        decoded[size++] = escaped < 0 ? text.data[at] : (uint8_t)escaped;
        at += escaped < 0 ? 0 : 2;
    }
    *out = (sv_bytes){decoded, size};
    return SV_OK;
}

sv_status sv_percent_decode_text(sv_bytes text, sv_arena *arena, const char **out, sv_error *err)
{
    sv_bytes decoded;
    SV_TRY(sv_percent_decode(text, arena, &decoded, err));
    *out = (const char *)decoded.data;
    return strlen(*out) == decoded.size ? SV_OK : sv_fail(err, SV_INVALID, "a value holds %%00");
}

sv_status sv_percent_encode(sv_bytes text, const char *also, sv_buffer *to, sv_error *err)
{
    static const char digits[] = "0123456789ABCDEF";
    for (size_t at = 0; at < text.size;) {
        uint8_t byte = text.data[at];
        size_t length = sv_utf8_next(sv_bytes_skip(text, at), NULL);
        if (length == 0 || byte < ' ' || strchr("%/\x7F", byte) || strchr(also, byte)) {
            char escape[] = {'%', digits[byte >> 4], digits[byte & 15]};
            SV_TRY(sv_buffer_append(to, escape, sizeof escape, err));
            at++;
        } else {
            SV_TRY(sv_buffer_append(to, text.data + at, length, err));
            at += length;
        }
    }
    return SV_OK;
}
