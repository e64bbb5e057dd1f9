/* values.c: reads the kinds of value that keys take. */
#include "conf/values.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "conf/ini_text.h"
#include "core/io/objects.h"
#include "core/io/path.h"

static bool is_quote(int character)
{
    return character == '"' || character == '\'';
}

sv_status sv_config_text(sv_bytes value, sv_arena *arena, const char **out, sv_error *err)
{
    value = sv_ini_trim(value);
    char *text = sv_arena_copy(arena, value.data, value.size);
    if (!text)
        return sv_fail_memory(err);
    *out = text;
    if (value.size < 2 || !is_quote(text[0]))
        return SV_OK;
    if (sv_ini_quoted_bytes(value, false) != value.size)
        return sv_fail(err, SV_INVALID, "quotes must enclose all of %.100s", text);
    for (size_t at = 1; at + 1 < value.size; at += value.data[at] == value.data[0] ? 2 : 1)
        *text++ = (char)value.data[at];
    *text = '\0';
    return SV_OK;
}

static size_t item_bytes(sv_bytes text)
{
    size_t at = 0;
    for (bool starts_part = true; at < text.size && !strchr(",\n", text.data[at]);) {
        uint8_t byte = text.data[at];
        size_t quoted =
            starts_part && is_quote(byte) ? sv_ini_quoted_bytes(sv_bytes_skip(text, at), false) : 0;
        starts_part = byte == ':' || (starts_part && sv_ini_is_blank(byte));
        at += SV_MAX(quoted, (size_t)1);
    }
    return at;
}

sv_status sv_config_split(const char *value, sv_arena *arena, sv_names *out, sv_error *err)
{
    size_t most = 1;
    const char *end = value;
    for (; *end; end++)
        most += *end == ',' || *end == '\n';
    const char **items = (const char **)sv_arena_alloc(arena, most, sizeof *items);
    if (!items)
        return sv_fail_memory(err);
    *out = (sv_names){items, 0};
    do {
        sv_bytes item = {(const uint8_t *)value, (size_t)(end - value)};
        value += item.size = item_bytes(item);
        item = sv_ini_trim(item);
        if (item.size == 0)
            return sv_fail(err, SV_INVALID, "the list has an empty item");
        items[out->count] = sv_arena_copy(arena, item.data, item.size);
        if (!items[out->count++])
            return sv_fail_memory(err);
        value += *value == '\n';
        value += *value == ',';
        value += *value == '\n';
    } while (*value);
    return SV_OK;
}

sv_status sv_config_names(const char *value, sv_arena *arena, sv_names *out, sv_error *err)
{
    SV_TRY(sv_config_split(value, arena, out, err));
    const char **names = (const char **)out->items;
    for (size_t i = 0; i < out->count; i++)
        SV_TRY(sv_config_text(sv_bytes_of(names[i]), arena, &names[i], err));
    const char **sorted =
        (const char **)sv_arena_copy(arena, (const void *)names, out->count * sizeof *names);
    if (!sorted)
        return sv_fail_memory(err);
    qsort((void *)sorted, out->count, sizeof *sorted, sv_compare_names);
    for (size_t i = 1; i < out->count; i++)
        if (!strcmp(sorted[i - 1], sorted[i]))
            return sv_fail(err, SV_INVALID, "\"%s\" is listed twice", sorted[i]);
    return SV_OK;
}

sv_status sv_config_path(const char *text, const char *base, sv_arena *arena, const char **out,
                         sv_error *err)
{
    char working_directory[PATH_MAX];
    if (text[0] == '\0')
        return sv_fail(err, SV_INVALID, "the path is empty");
    if (text[0] == '~' && (text[1] == '/' || text[1] == '\0'))
        return sv_fail(err, SV_INVALID, "\"~\" is not expanded; write the whole path");
    SV_TRY(sv_path_conceal(text, arena, &text, err));
    if (text[0] == '/' || sv_path_is_url(text))
        base = "";
    else if (!base && !(base = getcwd(working_directory, sizeof working_directory)))
        return sv_fail_errno(err, errno, "the working directory");
    bool needs_slash = *base && base[strlen(base) - 1] != '/';
    *out = sv_arena_printf(arena, "%s%s%s", base, needs_slash ? "/" : "", text);
    return *out ? SV_OK : sv_fail_memory(err);
}

/* Reads digits and perhaps a fraction, whatever the locale. Returns the unit that follows, or
 * NULL if there is no number. */
static const char *read_number(const char *text, double *out)
{
    double divisor = 1;
    size_t digit_count = 0;
    *out = 0;
    for (bool in_fraction = false; isdigit((uint8_t)*text) || (*text == '.' && !in_fraction);
         text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        *out = *out * 10 + (*text - '0');
        divisor *= in_fraction ? 10 : 1;
        digit_count++;
    }
    *out /= divisor;
    return digit_count > 0 && digit_count < 20 ? text + strspn(text, " ") : NULL;
}

sv_status sv_config_size(const char *text, uint64_t *out_bytes, sv_error *err)
{
    static const char prefixes[] = "kmgt";
    double number;
    const char *unit = read_number(text, &number);
    const char *prefix = unit && *unit ? strchr(prefixes, tolower((uint8_t)*unit)) : NULL;
    if (prefix) {
        number *= (double)(SV_KIB << 10 * (prefix - prefixes));
        unit += 1 + (tolower((uint8_t)unit[1]) == 'i');
    }
    if (!unit || (*unit && strcasecmp(unit, "b") != 0) || (!prefix && strchr(text, '.')))
        return sv_fail(err, SV_INVALID, "\"%s\" is not a size, such as 512M or 1.5G", text);
    if (number >= 0x1p63)
        return sv_fail(err, SV_INVALID, "%s is too large", text);
    *out_bytes = (uint64_t)number;
    return SV_OK;
}

sv_status sv_config_seconds(const char *text, double *out, sv_error *err)
{
    static const double most_seconds = 1e9;
    const char *unit = read_number(text, out);
    if (unit && !strcasecmp(unit, "ms"))
        *out /= 1000;
    else if (!unit || (*unit && strcasecmp(unit, "s") != 0))
        return sv_fail(err, SV_INVALID, "\"%s\" is not a number of seconds, such as 1 or 0.5",
                       text);
    return *out <= most_seconds ? SV_OK : sv_fail(err, SV_INVALID, "%s is too long", text);
}

sv_status sv_config_count(const char *text, size_t most, size_t *out, sv_error *err)
{
    double number;
    const char *unit = read_number(text, &number);
    if (!unit || *unit || strchr(text, '.') || number > (double)most)
        return sv_fail(err, SV_INVALID, "\"%s\" is not a whole number from 0 to %zu", text, most);
    *out = (size_t)number;
    return SV_OK;
}

sv_status sv_config_either(const char *text, const char *first, const char *second, bool *is_second,
                           sv_error *err)
{
    *is_second = !strcasecmp(text, second);
    if (*is_second || !strcasecmp(text, first))
        return SV_OK;
    return sv_fail(err, SV_INVALID, "\"%s\" is neither %s nor %s", text, first, second);
}

sv_status sv_config_switch(const char *value, bool *is_on, sv_error *err)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < SV_COUNT_OF(words); i++) {
        *is_on = i % 2;
        if (!strcasecmp(value, words[i]))
            return SV_OK;
    }
    return sv_fail(err, SV_INVALID, "\"%s\" is not one of yes, no", value);
}

/* Cuts a last word off the item, if it is this one. */
static bool cut_word(sv_bytes *item, const char *word)
{
    size_t size = strlen(word);
    if (item->size <= size)
        return false;
    const char *tail = (const char *)item->data + item->size - size;
    if (!sv_ini_is_blank(tail[-1]) || strncasecmp(tail, word, size) != 0)
        return false;
    item->size -= size;
    return true;
}

bool sv_config_cut_order(sv_bytes *item)
{
    if (cut_word(item, "desc") || cut_word(item, "descending"))
        return true;
    if (!cut_word(item, "asc"))
        cut_word(item, "ascending");
    return false;
}

void *sv_config_append(sv_arena *arena, const void *items, size_t count, const void *item,
                       size_t item_bytes)
{
    uint8_t *longer = (uint8_t *)items;
    if ((count & (count - 1)) == 0) {
        longer = sv_arena_alloc(arena, SV_MAX(2 * count, (size_t)1), item_bytes);
        if (longer && count)
            memcpy(longer, items, count * item_bytes);
    }
    if (longer)
        memcpy(longer + count * item_bytes, item, item_bytes);
    return longer;
}
