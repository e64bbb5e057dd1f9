#include "core/table/directory/discover.h"

#include <limits.h>
#include <stdlib.h>

#include "core/format/open.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/table/directory/names.h"
#include "core/table/directory/spark_log.h"
#include "core/table/directory/transactional.h"
#include "core/table/footers.h"

typedef struct {
    const char *source;
    const sv_waiter *waiter;
    bool is_raw;
    sv_arena *arena;
    sv_listing listing;
    sv_buffer tables; /* sv_table_entry */
} discovery;

static sv_status add_table(discovery *found, const char *path, const char *name, bool is_file,
                           sv_error *err)
{
    bool has_extension = is_file && sv_name_format(name) != SV_FORMAT_UNKNOWN;
    size_t name_bytes = has_extension ? (size_t)(strrchr(name, '.') - name) : strlen(name);
    sv_table_entry table = {sv_arena_copy(found->arena, name, name_bytes), path};
    if (!table.name)
        return sv_fail_memory(err);
    return sv_buffer_append(&found->tables, &table, sizeof table, err);
}

/* A file that cannot be read counts, so that asking for it says why. */
static sv_status may_hold_rows(const discovery *found, const char *path, const sv_object *object,
                               bool *out, sv_error *err)
{
    sv_file *file = NULL;
    sv_format format = SV_FORMAT_UNKNOWN;
    sv_status status = object ? sv_files_new(&path, object, 1, &file, err)
                              : sv_file_open(path, found->waiter, &file, err);
    if (status == SV_OK)
        status = sv_format_detect(file, &(sv_io){.waiter = found->waiter}, &format, err);
    sv_file_release(file);
    *out = status != SV_OK || format != SV_FORMAT_UNKNOWN;
    return status == SV_NO_MEMORY || status == SV_CANCELLED ? status : SV_OK;
}

static bool is_partition(const sv_directory_entry *entry)
{
    return entry->kind == SV_ENTRY_DIRECTORY && !sv_name_is_hidden(entry->name, true) &&
           sv_name_partition_sign(entry->name);
}

static sv_status add_entry(discovery *found, const sv_directory_entry *entry, sv_error *err)
{
    bool is_directory = entry->kind == SV_ENTRY_DIRECTORY;
    if (sv_name_is_hidden(entry->name, is_directory) || entry->kind == SV_ENTRY_OTHER)
        return SV_OK;
    const char *path = sv_path_join(found->arena, found->source, entry->name);
    if (!path)
        return sv_fail_memory(err);
    bool is_table = is_directory || sv_name_format(entry->name) != SV_FORMAT_UNKNOWN;
    if (!is_table && entry->kind == SV_ENTRY_FILE)
        SV_TRY(may_hold_rows(found, path, entry->object, &is_table, err));
    return is_table ? add_table(found, path, entry->name, !is_directory, err) : SV_OK;
}

static sv_status add_source_itself(discovery *found, bool is_file, sv_error *err)
{
    char resolved[PATH_MAX];
    const char *name = sv_path_name(found->source);
    if (!strcmp(name, ".") || !strcmp(name, "..")) {
        SV_TRY(sv_resolve(found->source, resolved, err));
        name = sv_path_name(resolved);
    }
    name += strspn(name, "."); /* a leading dot would hide it */
    found->tables.size = 0;
    return add_table(found, found->source, *name ? name : "table", is_file, err);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const sv_table_entry *)a)->name, ((const sv_table_entry *)b)->name);
}

/* Sorts, and gives clashing names their extensions back. Returns whether any name changed, since
 * it may now clash anew: a.orc with a.orc.parquet. */
static bool resolve_clashes(sv_table_entry *tables, size_t count)
{
    qsort(tables, count, sizeof *tables, compare_names);
    bool has_changed = false;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && !strcmp(tables[first].name, tables[end].name);)
            end++;
        for (size_t i = first; i < end && end - first > 1; i++) {
            const char *whole = sv_path_name(tables[i].path);
            has_changed |= strcmp(whole, tables[i].name) != 0;
            tables[i].name = whole;
        }
    }
    return has_changed;
}

static sv_status is_transactional(const discovery *found, bool *out, sv_error *err)
{
    const char *format = NULL;
    SV_TRY(sv_transactional_format(found->source, &found->listing, found->is_raw, found->waiter,
                                   &format, err));
    *out = format != NULL;
    return SV_OK;
}

static sv_status is_inside_lake(const discovery *found, bool *out, sv_error *err)
{
    char real[PATH_MAX];
    SV_TRY(sv_resolve(found->source, real, err));
    sv_status status = sv_refuse_inside_lake(real, NULL, found->waiter, err);
    *out = status == SV_UNSUPPORTED;
    return *out ? SV_OK : status;
}

/* A directory inside a lake is one table, which is then refused. Split into a table for each file,
 * it would show deleted rows. The top of a lake is one table even with is_raw. */
static sv_status find_tables(discovery *found, bool is_raw, sv_error *err)
{
    const sv_listing *listing = &found->listing;
    sv_object top;
    SV_TRY(sv_stat_existing(found->source, found->waiter, &top, err));
    if (top.kind != SV_ENTRY_DIRECTORY)
        return add_source_itself(found, true, err);
    SV_TRY(sv_listing_read(found->source, 0, found->waiter, &found->listing, err));
    bool is_one_table = false;
    SV_TRY(is_transactional(found, &is_one_table, err));
    is_one_table |=
        sv_listing_find(listing, "_SUCCESS") || sv_listing_find(listing, SV_SPARK_LOG_NAME);
    for (size_t i = 0; i < listing->count; i++)
        is_one_table |= is_partition(&listing->entries[i]);
    if (!is_one_table && !is_raw)
        SV_TRY(is_inside_lake(found, &is_one_table, err));
    if (is_one_table)
        return add_source_itself(found, false, err);
    for (size_t i = 0; i < listing->count; i++)
        SV_TRY(add_entry(found, &listing->entries[i], err));
    return SV_OK;
}

static sv_status find_children(discovery *found, bool with_files, sv_error *err)
{
    sv_object top;
    sv_status status = sv_stat(found->source, found->waiter, &top, err);
    if (status != SV_OK || top.kind != SV_ENTRY_DIRECTORY)
        return status == SV_NOT_FOUND ? SV_OK : status;
    bool has_none = false;
    if (!found->is_raw)
        SV_TRY(is_inside_lake(found, &has_none, err));
    if (has_none)
        return SV_OK;
    SV_TRY(sv_listing_read(found->source, 0, found->waiter, &found->listing, err));
    SV_TRY(is_transactional(found, &has_none, err));
    for (size_t i = 0; !has_none && i < found->listing.count; i++) {
        const sv_directory_entry *entry = &found->listing.entries[i];
        if ((with_files || entry->kind == SV_ENTRY_DIRECTORY) && !is_partition(entry) &&
            !sv_name_is_stray(entry->name))
            SV_TRY(add_entry(found, entry, err));
    }
    return SV_OK;
}

static sv_status finish(discovery *found, sv_status status, sv_table_entry **out, size_t *count,
                        sv_error *err)
{
    if (status == SV_OK) {
        *count = found->tables.size / sizeof(sv_table_entry);
        *out = sv_arena_copy(found->arena, found->tables.data, found->tables.size);
        status = *out ? SV_OK : sv_fail_memory(err);
    }
    while (status == SV_OK && resolve_clashes(*out, *count))
        continue;
    sv_buffer_free(&found->tables);
    sv_listing_free(&found->listing);
    return status;
}

sv_status sv_discover_tables(const char *source, bool is_raw, const sv_waiter *waiter,
                             sv_arena *arena, sv_table_entry **out, size_t *count, sv_error *err)
{
    discovery found = {.source = sv_path_trim(arena, source), .waiter = waiter, .arena = arena};
    return finish(&found, found.source ? find_tables(&found, is_raw, err) : sv_fail_memory(err),
                  out, count, err);
}

sv_status sv_discover_children(const char *path, const sv_table_options *options, bool with_files,
                               const sv_waiter *waiter, sv_arena *arena, sv_table_entry **out,
                               size_t *count, sv_error *err)
{
    discovery found = {.source = sv_path_trim(arena, path),
                       .waiter = waiter,
                       .is_raw = options->is_raw,
                       .arena = arena};
    return finish(&found,
                  found.source ? find_children(&found, with_files, err) : sv_fail_memory(err), out,
                  count, err);
}
