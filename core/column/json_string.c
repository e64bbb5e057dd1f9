/* json_string.c: text as a JSON string, with as few escapes as JSON allows. */
#include "core/base/utf8.h"
#include "core/column/byte_masks.h"
#include "core/column/value_text.h"

/* How many leading bytes need no escape. Those beyond ASCII count only if known to be valid. */
static size_t plain_size(sv_bytes text, bool is_valid)
{
    for (size_t at = 0;; at += 8) {
        uint64_t word = 0; /* past the end lie NULs, which stop the search */
        if (text.size - at >= 8)
            word = sv_load_u64(text.data + at);
        else
            for (size_t i = text.size; i > at; i--)
                word = word << 8 | text.data[i - 1];
        uint64_t stops = sv_bytes_below(word, ' ') | sv_bytes_matching(word, '"') |
                         sv_bytes_matching(word, '\\') | (is_valid ? 0 : word & SV_TOP_BITS);
        if (stops)
            return at + (size_t)__builtin_ctzll(stops) / 8;
    }
}

/* How many bytes one U+FFFD stands for: as Unicode advises, the longest start of a character. */
static size_t broken_size(sv_bytes text)
{
    size_t size_bytes = 1;
    while (size_bytes < SV_MIN(text.size, 3)) {
        uint8_t completed[4] = {0x80, 0x80, 0x80, 0x80};
        memcpy(completed, text.data, size_bytes + 1);
        if (sv_utf8_next((sv_bytes){completed, sizeof completed}, NULL) <= size_bytes)
            break;
        size_bytes++;
    }
    return size_bytes;
}

static sv_status append_escape(uint8_t byte, sv_buffer *to, sv_error *err)
{
    static const char escapes[128] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    if (escapes[byte])
        return sv_buffer_append(to, (char[]){'\\', escapes[byte]}, 2, err);
    char escape[] = {'\\', 'u', '0', '0', "01"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return sv_buffer_append(to, escape, sizeof escape, err);
}

/* Appends the text's first character, which is not plain, and says how many bytes it took. */
static sv_status append_special(sv_bytes text, size_t *taken_bytes, sv_buffer *to, sv_error *err)
{
    *taken_bytes = 1;
    if (text.data[0] < 0x80)
        return append_escape(text.data[0], to, err);
    *taken_bytes = sv_utf8_next(text, NULL);
    if (*taken_bytes)
        return sv_buffer_append(to, text.data, *taken_bytes, err);
    *taken_bytes = broken_size(text);
    return sv_buffer_append(to, SV_UTF8_REPLACEMENT, strlen(SV_UTF8_REPLACEMENT), err);
}

sv_status sv_json_append_string(sv_bytes text, sv_buffer *to, sv_error *err)
{
    bool is_valid = sv_utf8_is_valid(text);
    SV_TRY(sv_buffer_reserve(to, text.size + 2, err));
    to->data[to->size++] = '"';
    while (text.size > 0) {
        size_t taken_bytes = plain_size(text, is_valid);
        if (taken_bytes)
            SV_TRY(sv_buffer_append(to, text.data, taken_bytes, err));
        else
            SV_TRY(append_special(text, &taken_bytes, to, err));
        text = sv_bytes_skip(text, taken_bytes);
    }
    return sv_buffer_append(to, "\"", 1, err);
}
