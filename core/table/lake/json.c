#include "core/table/lake/json.h"

#include "core/base/percent.h"
#include "core/column/ascii.h"

static const char ESCAPE_LETTERS[] = "\"\\/bfnrt", ESCAPED_BYTES[] = "\"\\/\b\f\n\r\t";

/* Plain bytes stand for themselves in a string. Marks start or end a string, object or array. */
static const bool IS_PLAIN[256] = {
    [' ' ... '!'] = true, ['#' ... '['] = true, [']' ... 255] = true};
static const bool IS_MARK[256] = {
    ['"'] = true, ['{'] = true, ['}'] = true, ['['] = true, [']'] = true};

SV_INLINE void advance(sv_bytes *text, size_t count)
{
    *text = sv_bytes_skip(*text, count);
}

SV_INLINE bool is_space(uint8_t byte)
{
    return byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
}

SV_INLINE void skip_space(sv_bytes *text)
{
    while (text->size && is_space(*text->data))
        advance(text, 1);
}

/* Moves past the character and the space before it, if it comes next. */
SV_INLINE bool take(sv_bytes *text, uint8_t character)
{
    skip_space(text);
    if (text->size == 0 || *text->data != character)
        return false;
    advance(text, 1);
    return true;
}

static bool take_word(sv_bytes *text, const char *word)
{
    size_t size = strlen(word);
    if (text->size < size || memcmp(text->data, word, size) != 0)
        return false;
    advance(text, size);
    return true;
}

/* The UTF-16 unit of the \u escape that the text starts with, or -1. */
static int32_t escaped_unit(sv_bytes text)
{
    if (!take_word(&text, "\\u"))
        return -1;
    int high = sv_hex_byte_at(text, 0), low = sv_hex_byte_at(text, 2);
    return high < 0 || low < 0 ? -1 : high << 8 | low;
}

/* Where a run of plain bytes in a string ends. */
SV_INLINE const uint8_t *plain_end(const uint8_t *at, const uint8_t *end)
{
    while (at < end && IS_PLAIN[*at])
        at++;
    return at;
}

SV_INLINE bool check_string(sv_bytes *text)
{
    if (!take(text, '"'))
        return false;
    const uint8_t *end = text->data + text->size;
    for (const uint8_t *at = text->data; (at = plain_end(at, end)) < end; at += 2) {
        if (*at == '"') {
            advance(text, (size_t)(at + 1 - text->data));
            return true;
        }
        if (*at != '\\' || at + 1 == end || !at[1] ||
            (at[1] != '"' && !strchr(ESCAPE_LETTERS, at[1]) &&
             escaped_unit((sv_bytes){at, (size_t)(end - at)}) < 0))
            break;
    }
    return false;
}

SV_INLINE bool take_either(sv_bytes *text, uint8_t one, uint8_t other)
{
    bool is_next = text->size && (*text->data == one || *text->data == other);
    advance(text, is_next);
    return is_next;
}

SV_INLINE bool check_number(sv_bytes *text)
{
    take_either(text, '-', '-');
    if (sv_text_take_digits(text).size == 0 ||
        (take_either(text, '.', '.') && sv_text_take_digits(text).size == 0))
        return false;
    if (!take_either(text, 'e', 'E'))
        return true;
    take_either(text, '+', '-');
    return sv_text_take_digits(text).size > 0;
}

SV_INLINE bool check_scalar(sv_bytes *text)
{
    if (sv_json_is_string(*text))
        return check_string(text);
    if (text->size && *text->data < 'a')
        return check_number(text);
    sv_bytes rest = *text;
    bool is_word =
        take_word(&rest, "null") || take_word(&rest, "true") || take_word(&rest, "false");
    *text = rest;
    return is_word;
}

/* Not recursive, so that the text stays in registers. */
static sv_status check_value(sv_bytes *whole)
{
    uint8_t closers[SV_MAX_JSON_DEPTH];
    size_t depth = 0;
    sv_bytes text = *whole;
    sv_status status = SV_CORRUPT;
    for (;;) {
        if (depth > 0 && closers[depth - 1] == '}' && !(check_string(&text) && take(&text, ':')))
            break;
        uint8_t closer = take(&text, '{') ? '}' : take_either(&text, '[', '[') ? ']' : 0;
        if (closer && depth == SV_MAX_JSON_DEPTH)
            return SV_TOO_BIG;
        if (closer && !take(&text, closer)) {
            closers[depth++] = closer;
            continue;
        }
        if (!closer && !check_scalar(&text))
            break;
        while (depth > 0 && take(&text, closers[depth - 1]))
            depth--;
        if (depth == 0)
            status = SV_OK;
        if (depth == 0 || !take(&text, ','))
            break;
    }
    *whole = text;
    return status;
}

/* Takes a checked string. */
SV_INLINE const uint8_t *string_end(const uint8_t *start, const uint8_t *end)
{
    const uint8_t *at = plain_end(start + 1, end);
    while (end - at > 1 && *at != '"')
        at = plain_end(at + 2, end);
    return at < end ? at + 1 : end;
}

/* Takes a checked object or array. */
static const uint8_t *container_end(const uint8_t *at, const uint8_t *end)
{
    for (int depth = 0; at < end;) {
        if (!IS_MARK[*at]) {
            at++;
        } else if (*at == '"') {
            at = string_end(at, end);
        } else {
            depth += *at == '{' || *at == '[' ? 1 : -1;
            at++;
            if (depth == 0)
                break;
        }
    }
    return at;
}

/* Takes a checked number, true, false or null. */
SV_INLINE const uint8_t *bare_value_end(const uint8_t *at, const uint8_t *end)
{
    while (at < end && !is_space(*at) && *at != ',' && !IS_MARK[*at])
        at++;
    return at;
}

/* Takes a value from checked text. */
SV_INLINE sv_json take_value(sv_bytes *text)
{
    skip_space(text);
    const uint8_t *start = text->data, *end = start + text->size;
    if (sv_json_is_string(*text))
        end = string_end(start, end);
    else if (sv_json_is_object(*text) || sv_json_is_array(*text))
        end = container_end(start, end);
    else
        end = bare_value_end(start, end);
    sv_json value = {start, (size_t)(end - start)};
    advance(text, value.size);
    return value;
}

sv_status sv_json_parse(sv_bytes text, sv_json *out, sv_error *err)
{
    skip_space(&text);
    sv_bytes rest = text;
    sv_status status = check_value(&rest);
    sv_json value = {text.data, text.size - rest.size};
    skip_space(&rest);
    if (status == SV_TOO_BIG)
        return sv_fail(err, SV_TOO_BIG, "JSON nests deeper than the limit of %d levels",
                       SV_MAX_JSON_DEPTH);
    if (status != SV_OK || rest.size)
        return sv_fail(err, SV_CORRUPT, "damaged JSON near byte %zu", text.size - rest.size);
    *out = value;
    return SV_OK;
}

bool sv_json_next(sv_json *rest, sv_json *item)
{
    if (!(take(rest, '[') || take(rest, ',')) || take(rest, ']'))
        return false;
    *item = take_value(rest);
    return true;
}

SV_INLINE bool next_member(sv_json *rest, sv_json *key, sv_json *value)
{
    if (!(take(rest, '{') || take(rest, ',')) || take(rest, '}'))
        return false;
    *key = take_value(rest);
    take(rest, ':');
    *value = take_value(rest);
    return true;
}

bool sv_json_next_member(sv_json *rest, sv_json *key, sv_json *value)
{
    return next_member(rest, key, value);
}

size_t sv_json_length(sv_json array)
{
    size_t length = 0;
    for (sv_json item; sv_json_next(&array, &item);)
        length++;
    return length;
}

static bool has_content(sv_json value, const char *text, bool ignores_case);

/* Only a string with an escape needs to be decoded. */
SV_INLINE bool equals(sv_json value, const char *text)
{
    if (!sv_json_is_string(value))
        return false;
    const uint8_t *at = value.data + 1, *wanted = (const uint8_t *)text;
    for (; *at == *wanted && IS_PLAIN[*at]; at++)
        wanted++;
    return *at == '\\' ? has_content(value, text, false) : *at == '"' && !*wanted;
}

void sv_json_get_all(sv_json object, const char *const *names, size_t count, sv_json *out)
{
    memset(out, 0, count * sizeof *out);
    sv_json key, value;
    for (size_t left = count; left > 0 && next_member(&object, &key, &value);) {
        for (size_t i = 0; i < count; i++) {
            if (!out[i].size && equals(key, names[i])) {
                out[i] = value;
                left--;
            }
        }
    }
}

sv_json sv_json_get(sv_json object, const char *name)
{
    for (sv_json key, value; next_member(&object, &key, &value);)
        if (equals(key, name))
            return value;
    return (sv_json){0};
}

static size_t put_utf8(uint32_t point, uint8_t to[4])
{
    size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        to[i] = 0x80 | (point & 0x3F);
    to[0] = (uint8_t)(size == 1 ? point : 0xF00U >> size | point);
    return size;
}

/* Moves past the checked escape that the text starts with, and writes what it stands for. */
static size_t unescape(sv_bytes *text, uint8_t to[4])
{
    int32_t point = escaped_unit(*text);
    if (point < 0) {
        *to = (uint8_t)ESCAPED_BYTES[strchr(ESCAPE_LETTERS, text->data[1]) - ESCAPE_LETTERS];
        advance(text, 2);
        return 1;
    }
    advance(text, 6);
    int32_t low = escaped_unit(*text);
    if (point >> 10 == 0xD800 >> 10 && low >= 0xDC00 && low <= 0xDFFF) {
        point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
        advance(text, 6);
    }
    return put_utf8(point >= 0xD800 && point <= 0xDFFF ? 0xFFFD : (uint32_t)point, to);
}

static sv_bytes between_quotes(sv_json string)
{
    return (sv_bytes){string.data + 1, string.size - 2};
}

static bool has_content(sv_json value, const char *text, bool ignores_case)
{
    if (!sv_json_is_string(value))
        return false;
    for (sv_bytes rest = between_quotes(value); rest.size;) {
        uint8_t bytes[4] = {*rest.data};
        size_t size = 1;
        if (*bytes == '\\')
            size = unescape(&rest, bytes);
        else
            advance(&rest, 1);
        for (size_t i = 0; i < size; i++, text++)
            if (!*text || (ignores_case ? sv_ascii_lower((uint8_t)*text) != sv_ascii_lower(bytes[i])
                                        : (uint8_t)*text != bytes[i]))
                return false;
    }
    return !*text;
}

bool sv_json_equals(sv_json value, const char *text)
{
    return equals(value, text);
}

bool sv_json_is_word(sv_json value, const char *text)
{
    return has_content(value, text, true);
}

bool sv_json_integer(sv_json value, int64_t *out)
{
    int sign = sv_text_take(&value, "-") ? -1 : 1;
    int64_t number = 0;
    for (size_t i = 0; i < value.size; i++)
        if (!sv_is_digit(value.data[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, sign * (value.data[i] - '0'), &number))
            return false;
    if (value.size)
        *out = number;
    return value.size > 0;
}

int64_t sv_json_integer_or(sv_json value, int64_t otherwise)
{
    sv_json_integer(value, &otherwise);
    return otherwise;
}

/* Writes a checked string's content, which is never longer than the string. Returns its size. */
static size_t unescape_string(sv_json string, uint8_t *to)
{
    size_t size = 0;
    for (sv_bytes rest = between_quotes(string); rest.size;) {
        if (*rest.data != '\\') {
            to[size++] = *rest.data;
            advance(&rest, 1);
        } else if (rest.data[1] == '"') { /* by far the most common escape, in JSON within JSON */
            to[size++] = '"';
            advance(&rest, 2);
        } else {
            sv_bytes escape = rest; /* a copy, so that `rest` can stay in registers */
            size += unescape(&escape, to + size);
            rest = escape;
        }
    }
    return size;
}

sv_status sv_json_text(sv_json value, sv_arena *arena, sv_bytes *out, sv_error *err)
{
    uint8_t *text = sv_arena_alloc(arena, value.size + 1, 1);
    if (!text)
        return sv_fail_memory(err);
    *out = (sv_bytes){text, value.size};
    if (sv_json_is_string(value))
        out->size = unescape_string(value, text);
    else if (value.size)
        memcpy(text, value.data, value.size);
    return SV_OK;
}

sv_status sv_json_name(sv_json value, const char *what, sv_arena *arena, const char **out,
                       sv_error *err)
{
    sv_bytes text;
    if (!sv_json_is_string(value))
        return sv_fail(err, SV_CORRUPT, "%s is missing", what);
    SV_TRY(sv_json_text(value, arena, &text, err));
    if (memchr(text.data, 0, text.size))
        return sv_fail(err, SV_CORRUPT, "%s has a NUL in it", what);
    *out = (const char *)text.data;
    return SV_OK;
}

sv_status sv_json_parse_string(sv_json string, sv_arena *arena, sv_json *out, sv_error *err)
{
    sv_bytes text;
    SV_TRY(sv_json_text(string, arena, &text, err));
    return sv_json_parse(text, out, err);
}
