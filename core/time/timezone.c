/* timezone.c: loads TZif files (RFC 8536). The C library is no use here: it knows one zone at a
 * time, for the whole process. */
#include "core/time/timezone.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/cursor.h"
#include "core/base/lock.h"
#include "core/base/memory.h"
#include "core/base/numbers.h"
#include "core/time/timezone_rule.h"

enum {
    MAX_NAME_BYTES = 64,
    MAX_FILE_BYTES = 64 * 1024,
    MAX_OFFSET_SECONDS = 26 * 3600,
    HEADER_BYTES = 44,
    TYPE_BYTES = 6,
};

typedef struct {
    int64_t unix_seconds;
    int32_t offset;
} transition;

struct sv_timezone {
    sv_timezone *next;
    char name[MAX_NAME_BYTES];
    uint64_t file_hash;    /* 0 for a fixed offset */
    sv_timezone_rule rule; /* from the last transition on */
    int32_t first_offset;
    size_t transition_count;
    transition transitions[];
};

static const sv_timezone utc;
static sv_mutex zones_lock = SV_MUTEX(SV_LOCK_SHARED);
static sv_timezone *zones;

/* One of a file's blocks of data: old files have only the first, whose times have 4 bytes. */
typedef struct {
    size_t time_bytes, time_count, type_count;
    const uint8_t *times, *type_indexes, *types;
    bool is_old;
} tzif_block;

static uint64_t load_count(const uint8_t *from)
{
    return __builtin_bswap32(sv_load_u32(from));
}

static sv_status fail_unknown(const char *name, sv_error *err)
{
    return sv_fail(err, SV_INVALID, "unknown time zone \"%.64s\"", name);
}

static sv_status read_block(sv_cursor *file, size_t time_bytes, tzif_block *out, sv_error *err)
{
    const uint8_t *header, *unused;
    SV_TRY(sv_cursor_take(file, HEADER_BYTES, &header, err));
    *out = (tzif_block){.time_bytes = time_bytes,
                        .time_count = load_count(header + 32),
                        .type_count = load_count(header + 36),
                        .is_old = header[4] == 0};
    if (memcmp(header, "TZif", 4) != 0 || out->type_count == 0)
        return sv_fail(err, SV_CORRUPT, "not a zone file");
    SV_TRY(sv_cursor_take(file, out->time_count * time_bytes, &out->times, err));
    SV_TRY(sv_cursor_take(file, out->time_count, &out->type_indexes, err));
    SV_TRY(sv_cursor_take(file, out->type_count * TYPE_BYTES, &out->types, err));
    uint64_t flag_bytes = load_count(header + 20) + load_count(header + 24);
    uint64_t leap_bytes = load_count(header + 28) * (time_bytes + 4);
    return sv_cursor_take(file, load_count(header + 40) + leap_bytes + flag_bytes, &unused, err);
}

static bool offset_of_type(const tzif_block *block, size_t type, int32_t *offset)
{
    if (type >= block->type_count)
        return false;
    *offset = (int32_t)load_count(block->types + type * TYPE_BYTES);
    return *offset >= -MAX_OFFSET_SECONDS && *offset <= MAX_OFFSET_SECONDS;
}

static bool fill_zone(const tzif_block *block, const char *footer, sv_timezone *zone)
{
    if (!offset_of_type(block, 0, &zone->first_offset))
        return false;
    zone->rule.standard_offset = zone->first_offset;
    zone->transition_count = block->time_count;
    for (size_t i = 0; i < block->time_count; i++) {
        const uint8_t *time = block->times + i * block->time_bytes;
        transition *change = &zone->transitions[i];
        change->unix_seconds = block->time_bytes == 4
                                   ? (int32_t)load_count(time)
                                   : (int64_t)__builtin_bswap64(sv_load_u64(time));
        if (!offset_of_type(block, block->type_indexes[i], &change->offset))
            return false;
        zone->rule.standard_offset = change->offset;
    }
    return *footer == '\0' || sv_timezone_rule_parse(footer, &zone->rule);
}

sv_status sv_timezone_parse(const char *name, char *content, size_t size_bytes, sv_timezone **out,
                            sv_error *err)
{
    sv_cursor file = {(const uint8_t *)content, size_bytes, 0, "zone file"};
    tzif_block block;
    if (read_block(&file, 4, &block, err) != SV_OK ||
        (!block.is_old && read_block(&file, 8, &block, err) != SV_OK))
        return fail_unknown(name, err);
    content[size_bytes] = '\0';
    char *footer = content + file.pos_bytes + (content[file.pos_bytes] == '\n');
    footer[strcspn(footer, "\n")] = '\0';

    *out = sv_alloc_zeroed(1, sizeof(sv_timezone) + block.time_count * sizeof(transition));
    if (!*out)
        return sv_fail_memory(err);
    if (fill_zone(&block, footer, *out))
        return SV_OK;
    sv_free(*out);
    return fail_unknown(name, err);
}

/* A name must stay inside the zone directory. "//" is refused because each name is loaded and kept,
 * so one file must not have endless names. "localtime" is refused as the machine's own zone. */
static bool is_zone_name(const char *name)
{
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-_/";
    return name[strspn(name, allowed)] == '\0' && name[0] != '/' && !strstr(name, "//") &&
           !strstr(name, "localtime");
}

static const char *zone_directory(void)
{
    const char *directory = getenv("TZDIR");
    return directory && *directory ? directory : "/usr/share/zoneinfo";
}

static sv_status read_zone_file(const char *name, char *to, size_t *size_bytes, sv_error *err)
{
    char path[PATH_MAX];
    int path_bytes = snprintf(path, sizeof path, "%s/%s", zone_directory(), name);
    if (!is_zone_name(name) || (size_t)path_bytes >= sizeof path)
        return fail_unknown(name, err);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t got_bytes = descriptor < 0 ? -1 : 1;
    for (*size_bytes = 0; got_bytes > 0; *size_bytes += (size_t)SV_MAX(got_bytes, 0))
        got_bytes = read(descriptor, to + *size_bytes, MAX_FILE_BYTES - *size_bytes);
    int cause = got_bytes < 0 ? errno : 0;
    if (descriptor >= 0)
        close(descriptor);
    if (cause == ENOENT || cause == ENOTDIR || cause == EISDIR)
        return fail_unknown(name, err);
    return cause ? sv_fail_errno(err, cause, path) : SV_OK;
}

/* Takes "+2", "+02", "+0200" or "+02:00", alone or after "GMT" or "UTC". Plus is east. */
static bool parse_fixed_offset(const char *text, int32_t *offset)
{
    if (strncmp(text, "GMT", 3) == 0 || strncmp(text, "UTC", 3) == 0)
        text += 3;
    if (*text != '+' && *text != '-')
        return false;
    const char *digits = "0123456789";
    size_t digit_count = strspn(text + 1, digits);
    if (digit_count == 0 || digit_count > 4)
        return false;
    char *rest;
    long clock = strtol(text + 1, &rest, 10) * (digit_count <= 2 ? 100 : 1);
    if (digit_count <= 2 && *rest == ':' && strspn(rest + 1, digits) == 2)
        clock += strtol(rest + 1, &rest, 10);
    *offset = (int32_t)((clock / 100 * 3600 + clock % 100 * 60) * (*text == '-' ? -1 : 1));
    return *rest == '\0' && clock < 2400 && clock % 100 < 60;
}

static sv_status load_zone(const char *name, sv_timezone **out, sv_error *err)
{
    int32_t offset;
    if (parse_fixed_offset(name, &offset)) {
        *out = sv_alloc_zeroed(1, sizeof(sv_timezone));
        if (!*out)
            return sv_fail_memory(err);
        (*out)->rule.standard_offset = offset;
        return SV_OK;
    }
    char *content = sv_alloc(MAX_FILE_BYTES + 1);
    if (!content)
        return sv_fail_memory(err);
    size_t size_bytes = 0;
    sv_status status = read_zone_file(name, content, &size_bytes, err);
    uint64_t hash = XXH3_64bits(content, size_bytes) | 1;
    if (status == SV_OK)
        status = sv_timezone_parse(name, content, size_bytes, out, err);
    if (status == SV_OK)
        (*out)->file_hash = hash;
    sv_free(content);
    return status;
}

static sv_status find_or_load(const char *name, const sv_timezone **out, sv_error *err)
{
    sv_timezone *zone = zones;
    while (zone && strcmp(zone->name, name) != 0)
        zone = zone->next;
    if (!zone) {
        SV_TRY(load_zone(name, &zone, err));
        memcpy(zone->name, name, strlen(name) + 1);
        zone->next = zones;
        zones = zone;
    }
    *out = zone;
    return SV_OK;
}

sv_status sv_timezone_find(const char *name, const sv_timezone **out, sv_error *err)
{
    /* These work on a machine with no zone files. */
    static const char *const utc_names[] = {"UTC", "GMT", "Z", "Etc/UTC", "Etc/GMT"};
    for (size_t i = 0; i < SV_COUNT_OF(utc_names); i++)
        if (strcmp(name, utc_names[i]) == 0) {
            *out = &utc;
            return SV_OK;
        }
    if (strlen(name) >= MAX_NAME_BYTES)
        return fail_unknown(name, err);
    sv_lock(&zones_lock);
    sv_status status = find_or_load(name, out, err);
    sv_unlock(&zones_lock);
    return status;
}

/* A stamp has a name, a NUL and a hash for each zone file, and ends with an empty name. */
sv_status sv_timezone_stamp_append(sv_buffer *to, sv_error *err)
{
    sv_lock(&zones_lock);
    const sv_timezone *zone = zones; /* the list grows only at its front */
    sv_unlock(&zones_lock);
    for (; zone; zone = zone->next) {
        if (!zone->file_hash)
            continue;
        SV_TRY(sv_buffer_append(to, zone->name, strlen(zone->name) + 1, err));
        SV_TRY(sv_buffer_append(to, &zone->file_hash, sizeof zone->file_hash, err));
    }
    return sv_buffer_append(to, "", 1, err);
}

bool sv_timezone_stamp_take(sv_bytes *from)
{
    for (;;) {
        const char *name = (const char *)from->data;
        if (from->size == 0 || !memchr(name, '\0', from->size))
            return false;
        *from = sv_bytes_skip(*from, strlen(name) + 1);
        if (!name[0])
            return true;
        const sv_timezone *zone;
        if (from->size < sizeof zone->file_hash ||
            sv_timezone_find(name, &zone, &(sv_error){0}) != SV_OK ||
            zone->file_hash != sv_load_u64(from->data))
            return false;
        *from = sv_bytes_skip(*from, sizeof zone->file_hash);
    }
}

int32_t sv_timezone_offset(const sv_timezone *zone, int64_t unix_seconds)
{
    size_t low = 0, high = zone->transition_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (zone->transitions[middle].unix_seconds <= unix_seconds)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == zone->transition_count)
        return sv_timezone_rule_offset(&zone->rule, unix_seconds);
    return low == 0 ? zone->first_offset : zone->transitions[low - 1].offset;
}

bool sv_timezone_is_utc(const sv_timezone *zone)
{
    return zone->transition_count == 0 && !zone->rule.has_summer && zone->rule.standard_offset == 0;
}
