#include "core/table/iceberg/metadata_files.h"

#include <stdlib.h>
#include <xxhash.h>

#include "core/column/ascii.h"
#include "core/io/read.h"
#include "core/table/iceberg/decompress.h"

static const char HINT[] = "version-hint.text";
static const char *const ENDINGS[] = {".gz.metadata.json", ".metadata.json", ".metadata.json.gz"};

enum { LONGEST_HINT_BYTES = 255, MOST_FILES_CHECKED = 8 };

/* The length of the name without its ending, or 0 if it is not a metadata file's. */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; name[0] != '.' && i < SV_COUNT_OF(ENDINGS); i++)
        if (length > strlen(ENDINGS[i]) &&
            strcmp(name + length - strlen(ENDINGS[i]), ENDINGS[i]) == 0)
            return length - strlen(ENDINGS[i]);
    return 0;
}

bool sv_is_metadata_name(const char *name)
{
    return stem_length(name) > 0;
}

static bool is_wanted(const char *name)
{
    return sv_is_metadata_name(name) || strcmp(name, HINT) == 0;
}

/* The N of "vN" or of "N-UUID". */
static int64_t number_of(const char *name)
{
    sv_bytes stem = {(const uint8_t *)name, stem_length(name)};
    bool has_prefix = sv_text_take(&stem, "v");
    sv_bytes digits = sv_text_take_digits(&stem);
    return digits.size && (stem.size == 0 || (!has_prefix && *stem.data == '-'))
               ? sv_digits_value(digits)
               : -1;
}

static int compare_files(const void *left, const void *right)
{
    const sv_metadata_file *a = left, *b = right;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return strcmp(a->listed.name, b->listed.name);
}

/* Gives the hint without the space around it; or nothing, if it is too long to be one. */
static sv_status read_hint(const sv_lake *lake, const sv_listed_file *listed,
                           const sv_waiter *waiter, char to[LONGEST_HINT_BYTES + 1], sv_error *err)
{
    sv_file *file = NULL;
    SV_TRY(sv_lake_open_anew(lake, listed->location, (sv_file_hint){.listed = listed}, waiter,
                             &file, err));
    size_t size = file->size_bytes <= LONGEST_HINT_BYTES ? file->size_bytes : 0;
    sv_status status = sv_file_read(file, 0, size, to, &(sv_io){.waiter = waiter}, err);
    sv_lake_add_context(lake, file, status, err);
    sv_file_release(file);
    to[size] = '\0';
    const char *start = to + strspn(to, " \t\r\n\xEF\xBB\xBF");
    size = strcspn(start, " \t\r\n");
    memmove(to, start, size);
    to[size] = '\0';
    return status;
}

static sv_status list_files(const sv_lake *lake, const sv_waiter *waiter, sv_buffer *listed,
                            char *hint, sv_metadata_choice *out, sv_error *err)
{
    SV_TRY(sv_lake_list(lake, SV_METADATA_DIRECTORY, is_wanted, waiter, &out->arena, listed, err));
    size_t count = listed->size / sizeof(sv_listed_file);
    if (!(out->files = sv_arena_alloc(&out->arena, count, sizeof *out->files)))
        return sv_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const sv_listed_file *one = (const sv_listed_file *)listed->data + i;
        out->hash += XXH3_64bits(one->name, strlen(one->name));
        if (sv_is_metadata_name(one->name)) {
            out->files[out->count++] = (sv_metadata_file){*one, number_of(one->name)};
            continue;
        }
        /* Writers remove the hint before they put the new one in its place, so it may be gone. */
        sv_status status = read_hint(lake, one, waiter, hint, err);
        if (status != SV_OK && status != SV_IO)
            return status;
        if (status == SV_IO)
            *hint = '\0';
    }
    qsort(out->files, out->count, sizeof *out->files, compare_files);
    out->hash = XXH3_64bits_withSeed(hint, strlen(hint), out->hash);
    return SV_OK;
}

static bool is_tied(const sv_metadata_choice *choice, const sv_metadata_file *file)
{
    return (file > choice->files && file[-1].number == file->number) ||
           (file + 1 < choice->files + choice->count && file[1].number == file->number);
}

/* A hint holds a number or a name. A vN file appears only once it is committed, and the hint is
 * written after that, so any that follow the hinted one count too. */
static const sv_metadata_file *follow_hint(const sv_metadata_choice *choice, const char *hint,
                                           bool *is_named)
{
    const sv_metadata_file *end = choice->files + choice->count, *found = NULL;
    int64_t number = -1;
    *is_named = !sv_json_integer(sv_bytes_of(hint), &number) || number < 0;
    for (const sv_metadata_file *file = choice->files; file < end; file++) {
        const char *name = file->listed.name;
        bool is_hinted =
            *is_named ? !strcmp(name, hint) ||
                            sv_bytes_equal(sv_bytes_of(hint),
                                           (sv_bytes){(const uint8_t *)name, stem_length(name)})
                      : file->number == number;
        bool is_next = found && found->listed.name[0] == 'v' && name[0] == 'v' &&
                       file->number == found->number + 1;
        if (is_hinted || is_next)
            found = file;
    }
    return found;
}

sv_status sv_metadata_choose(const sv_lake *lake, const sv_waiter *waiter, sv_metadata_choice *out,
                             sv_error *err)
{
    char hint[LONGEST_HINT_BYTES + 1] = "";
    sv_buffer listed = {0};
    sv_status status = list_files(lake, waiter, &listed, hint, out, err);
    sv_buffer_free(&listed);
    SV_TRY(status);
    if (out->count == 0)
        return sv_fail(err, SV_STALE, "the table's metadata files went away");
    bool is_named = false;
    out->chosen = follow_hint(out, hint, &is_named);
    out->is_guess = !out->chosen;
    if (out->is_guess)
        out->chosen = &out->files[out->count - 1];
    if ((out->is_guess || !is_named) && is_tied(out, out->chosen))
        return sv_fail(err, SV_CORRUPT,
                       "%.200s and another metadata file have the same number; name the current "
                       "one with \"metadata =\"",
                       out->chosen->listed.location);
    return SV_OK;
}

sv_status sv_metadata_read(sv_file *file, const sv_waiter *waiter, sv_buffer *text, sv_json *out,
                           sv_error *err)
{
    if (file->size_bytes > SV_MAX_METADATA_BYTES)
        return sv_fail(err, SV_TOO_BIG, "it is larger than the limit of %zu MiB",
                       SV_MAX_METADATA_BYTES / SV_MIB);
    SV_TRY(sv_buffer_resize(text, file->size_bytes, 1, err));
    SV_TRY(sv_file_read(file, 0, text->size, text->data, &(sv_io){.waiter = waiter}, err));
    if (text->size >= 2 && memcmp(text->data, "\x1F\x8B", 2) == 0) {
        sv_buffer stored = *text;
        *text = (sv_buffer){0};
        sv_status status = sv_decompress_unsized(sv_metadata_codec_named(sv_bytes_of("gzip")),
                                                 (sv_bytes){stored.data, stored.size}, text, err);
        sv_buffer_free(&stored);
        SV_TRY(status);
    }
    return sv_json_parse((sv_bytes){text->data, text->size}, out, err);
}

/* A file that cannot be read, such as a failed attempt's, proves nothing. */
static sv_status check_uuid(const sv_lake *lake, const sv_listed_file *other, sv_json uuid,
                            const sv_waiter *waiter, sv_error *err)
{
    sv_file *file = NULL;
    sv_buffer text = {0};
    sv_json metadata = {0};
    sv_status status = sv_lake_open_anew(lake, other->location, (sv_file_hint){.listed = other},
                                         waiter, &file, err);
    if (status == SV_OK)
        status = sv_metadata_read(file, waiter, &text, &metadata, err);
    sv_json other_uuid = sv_json_get(metadata, "table-uuid");
    bool differs = sv_json_is_string(other_uuid) && !sv_bytes_equal(other_uuid, uuid);
    sv_buffer_free(&text);
    sv_file_release(file);
    if (differs)
        return sv_fail(
            err, SV_CORRUPT,
            "%.200s belongs to another table; name the current metadata file with \"metadata =\"",
            other->location);
    return status == SV_CANCELLED || status == SV_NO_MEMORY ? status : SV_OK;
}

/* Reading every file would cost too much. Another table's files nearly always repeat a number of
 * ours, or else have the lowest number or the second highest, so only those are read. */
sv_status sv_metadata_check_alone(const sv_lake *lake, const sv_metadata_choice *choice,
                                  sv_json uuid, sv_json metadata_log, const sv_waiter *waiter,
                                  sv_error *err)
{
    if (!choice->is_guess || !sv_json_is_string(uuid))
        return SV_OK;
    for (size_t i = 0, checked = 0; i + 1 < choice->count && checked < MOST_FILES_CHECKED; i++) {
        const sv_metadata_file *file = &choice->files[i];
        const char *name = file->listed.name;
        if ((i > 0 && i + 2 < choice->count && !is_tied(choice, file)) ||
            (metadata_log.size && memmem(metadata_log.data, metadata_log.size, name, strlen(name))))
            continue;
        SV_TRY(check_uuid(lake, &file->listed, uuid, waiter, err));
        checked++;
    }
    return SV_OK;
}
