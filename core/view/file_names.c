#include "core/view/file_names.h"

#include "core/output/formats.h"
#include "core/view/value_names.h"
#include "core/view/view_rows.h"
#include <stdlib.h>

/* The kernel refuses a whole listing that holds a longer name. */
enum { MAX_NAME_BYTES = 1024 };

/* One name for each value of a column. */
typedef struct {
    const char *prefix;
    const sv_column *column;
    const char *suffix;
    const sv_output_format *format; /* NULL for the directories of @by */
} name_pattern;

static name_pattern pattern_of_choices(const sv_choices *choices)
{
    const sv_output_format *format = choices->each_format;
    return (name_pattern){"", &choices->by, format ? strchr(format->name, '.') : "", format};
}

static name_pattern pattern_of_setting(const sv_view_root *root, size_t index)
{
    const sv_file_setting *file = &root->named->files[index];
    return (name_pattern){file->name, &root->file_columns[index], file->suffix, file->format};
}

/* Leaves *out alone unless the name fits the pattern, with a value that is there. */
static sv_status find_value(sv_cached *view, name_pattern pattern, const char *name,
                            const sv_waiter *waiter, sv_view_file *out, sv_error *err)
{
    size_t name_bytes = strlen(name), prefix_bytes = strlen(pattern.prefix),
           suffix_bytes = strlen(pattern.suffix);
    if (name_bytes <= prefix_bytes + suffix_bytes ||
        strncmp(name, pattern.prefix, prefix_bytes) != 0 ||
        strcmp(name + name_bytes - suffix_bytes, pattern.suffix) != 0)
        return SV_OK;
    sv_cached *names = NULL;
    SV_TRY(sv_value_names_open(view, pattern.column, waiter, &names, err));
    sv_bytes stem = {(const uint8_t *)name + prefix_bytes,
                     name_bytes - prefix_bytes - suffix_bytes};
    const sv_value_name *found = sv_value_names_find(sv_cached_value(names), stem);
    sv_status status =
        found ? sv_view_narrow(view, pattern.column, found->segment, &out->view, err) : SV_OK;
    if (found && status == SV_OK)
        out->format = pattern.format;
    sv_cached_release(names);
    return status;
}

static sv_status find_configured(sv_cached *view, const char *name, bool has_value,
                                 const sv_waiter *waiter, sv_view_file *out, sv_error *err)
{
    const sv_view_root *root = sv_view_of(view)->root;
    for (size_t i = 0; root->named && i < root->named->file_count && !out->format; i++) {
        const sv_file_setting *file = &root->named->files[i];
        if (has_value && file->column)
            SV_TRY(find_value(view, pattern_of_setting(root, i), name, waiter, out, err));
        else if (!has_value && !file->column && !strcmp(name, file->name))
            out->format = file->format;
        out->is_checked_whole =
            out->format && (file->column || strcmp(name, file->format->name) != 0);
    }
    return SV_OK;
}

static sv_status find_format(sv_cached *view, const char *name, const sv_waiter *waiter,
                             sv_view_file *out, sv_error *err)
{
    const sv_choices *choices = &sv_view_of(view)->choices;
    if (choices->each_format)
        return find_value(view, pattern_of_choices(choices), name, waiter, out, err);
    if (choices->part_format) {
        out->format =
            sv_part_parse(choices->part_format, name, &out->part) ? choices->part_format : NULL;
        return SV_OK;
    }
    /* What `files` lists comes first: under {kind}.csv, data.csv holds the rows of kind "data". */
    SV_TRY(find_configured(view, name, false, waiter, out, err));
    sv_status status = find_configured(view, name, true, waiter, out, err);
    const sv_output_format *usual = sv_output_format_find(name);
    /* Where there are too many values to list, none of them takes a name. */
    if (out->format || !usual || (status != SV_OK && status != SV_TOO_BIG))
        return status;
    out->format = usual->shows_source && sv_view_of(view)->root->named ? NULL : usual;
    return SV_OK;
}

sv_status sv_view_file_find(sv_cached *view, const char *name, const sv_waiter *waiter,
                            sv_view_file *out, sv_error *err)
{
    *out = (sv_view_file){0};
    SV_TRY(find_format(view, name, waiter, out, err));
    if (out->format && !out->view)
        out->view = sv_cached_retain(view);
    return SV_OK;
}

sv_status sv_listing_add(const char *name, bool is_directory, sv_buffer *to, sv_error *err)
{
    if (!name)
        return sv_fail_memory(err);
    if (strlen(name) > MAX_NAME_BYTES)
        return sv_fail(err, SV_TOO_BIG,
                       "a value under @by or @each is past the limit of %d bytes in a name",
                       MAX_NAME_BYTES);
    return sv_buffer_append(to, &(sv_listed){name, is_directory}, sizeof(sv_listed), err);
}

static sv_status list_values(sv_cached *view, name_pattern pattern, const sv_waiter *waiter,
                             sv_arena *arena, sv_buffer *to, sv_error *err)
{
    sv_cached *pin = NULL;
    SV_TRY(sv_value_names_open(view, pattern.column, waiter, &pin, err));
    const sv_value_names *names = sv_cached_value(pin);
    sv_view_of(view)->has_listed_values = true;
    sv_status status = SV_OK;
    for (size_t i = 0; status == SV_OK && i < names->count; i++) {
        const char *value = pattern.format ? names->items[i].stem : names->items[i].segment;
        status =
            sv_listing_add(sv_arena_printf(arena, "%s%s%s", pattern.prefix, value, pattern.suffix),
                           !pattern.format, to, err);
    }
    sv_cached_release(pin);
    return status;
}

static sv_status list_parts(sv_cached *view, const sv_waiter *waiter, sv_arena *arena,
                            sv_buffer *to, sv_error *err)
{
    sv_cached *rows = NULL;
    SV_TRY(sv_view_redact(sv_view_of(view),
                          sv_view_rows_open(view, SV_NEEDS_ROWS, waiter, &rows, err), err));
    const sv_parts *parts = &sv_view_rows_of(rows)->parts;
    char name[SV_PART_NAME_BYTES];
    sv_status status = SV_OK;
    for (size_t part = 0; status == SV_OK && part < parts->count; part++)
        status = sv_listing_add(sv_arena_printf(arena, "%s", sv_part_name(parts->file, part, name)),
                                false, to, err);
    sv_cached_release(rows);
    return status;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const sv_listed *)a)->name, ((const sv_listed *)b)->name);
}

/* A value may spell the name of another item of `files`, and one of the two would then be lost. */
static sv_status check_names_differ(const sv_buffer *listing, sv_arena *arena, sv_error *err)
{
    size_t count = listing->size / sizeof(sv_listed);
    sv_listed *sorted = sv_arena_copy(arena, listing->data, listing->size);
    if (!sorted)
        return sv_fail_memory(err);
    qsort(sorted, count, sizeof *sorted, compare_names);
    for (size_t i = 1; i < count; i++)
        if (compare_names(&sorted[i - 1], &sorted[i]) == 0)
            return sv_fail(
                err, SV_INVALID,
                "files: two files would be named \"%s\"; give each item a prefix of its own",
                sorted[i].name);
    return SV_OK;
}

static sv_status list_configured(sv_cached *view, const sv_waiter *waiter, sv_arena *arena,
                                 sv_buffer *to, sv_error *err)
{
    const sv_view_root *root = sv_view_of(view)->root;
    for (size_t i = 0; i < root->named->file_count; i++) {
        const sv_file_setting *file = &root->named->files[i];
        SV_TRY(file->column
                   ? list_values(view, pattern_of_setting(root, i), waiter, arena, to, err)
                   : sv_listing_add(sv_arena_printf(arena, "%s", file->name), false, to, err));
    }
    return check_names_differ(to, arena, err);
}

sv_status sv_view_list(sv_cached *view, const sv_waiter *waiter, sv_arena *arena, sv_buffer *to,
                       sv_error *err)
{
    static const char *const usual[] = {"README.txt", "data.csv", "data.parquet"};
    const sv_choices *choices = &sv_view_of(view)->choices;
    const sv_view_root *root = sv_view_of(view)->root;
    if (choices->by.field)
        return list_values(view, pattern_of_choices(choices), waiter, arena, to, err);
    if (choices->part_format)
        return list_parts(view, waiter, arena, to, err);
    if (root->named && root->named->file_count > 0)
        return list_configured(view, waiter, arena, to, err);
    size_t usual_count = sv_view_hides_data(sv_view_of(view)) ? 1 : SV_COUNT_OF(usual);
    for (size_t i = 0; i < usual_count; i++)
        SV_TRY(sv_listing_add(usual[i], false, to, err));
    return SV_OK;
}
