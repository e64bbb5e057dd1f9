#include "core/table/lake/lake.h"

#include <xxhash.h>

#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/table/marker.h"

static const char FILE_COLUMN[] = "_file";

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text) + 1, seed) : seed + 1;
}

static sv_status resolve(sv_lake *lake, const char *path, const char **out, sv_error *err)
{
    char real[PATH_MAX];
    SV_TRY(sv_resolve(path, real, err));
    return (*out = sv_path_trim(&lake->public.arena, real)) ? SV_OK : sv_fail_memory(err);
}

/* A root that does not exist holds no files, and so needs no place in the list. */
static sv_status resolve_roots(sv_lake *lake, sv_names given, sv_error *err)
{
    const char **roots =
        (const char **)sv_arena_alloc(&lake->public.arena, given.count, sizeof *roots);
    if (!roots)
        return sv_fail_memory(err);
    lake->roots.items = roots;
    for (size_t i = 0; i < given.count; i++) {
        sv_status status = resolve(lake, given.items[i], &roots[lake->roots.count], err);
        if (status == SV_NO_MEMORY)
            return status;
        lake->roots.count += status == SV_OK;
    }
    return SV_OK;
}

/* A previous snapshot can be built on only if this hash is the same. */
static uint64_t hash_settings(const sv_lake *lake, const sv_table_options *options)
{
    uint64_t hash = hash_text(lake->directory, lake->roots.count);
    for (size_t i = 0; i < lake->roots.count; i++)
        hash = hash_text(lake->roots.items[i], hash);
    for (size_t i = 0; i < options->text_column_count; i++)
        hash = hash_text(options->text_columns[i], hash);
    return hash_text(options->metadata_file, hash);
}

static sv_status check_marker(sv_lake *lake, const char *marker, size_t depth,
                              const sv_waiter *waiter, sv_error *err)
{
    if (sv_marker_is_per_partition(marker) && depth > 0)
        return SV_OK; /* it is meant for the plain directories around this table */
    if (sv_marker_is_per_partition(marker))
        return sv_fail(
            err, SV_UNSUPPORTED,
            "require = %s: a Delta Lake or Iceberg table has no partition directories to "
            "mark; it shows only committed files",
            marker);
    const char *start = depth > 0 ? lake->public.path : lake->directory;
    const char *path = marker[0] == '/' || sv_path_is_remote(marker)
                           ? marker
                           : sv_marker_path_above(start, depth, marker, &lake->public.arena);
    return path ? sv_marker_check(marker, path, sv_path_name(lake->public.path), waiter, err)
                : sv_fail_memory(err);
}

static sv_status fill(const sv_lake_kind *kind, sv_lake *lake, const sv_table_options *options,
                      const sv_lake *previous, const sv_waiter *waiter, bool *is_unchanged,
                      sv_error *err)
{
    SV_TRY(resolve(lake, lake->public.path, &lake->directory, err));
    SV_TRY(resolve_roots(lake, options->roots, err));
    if (options->required_marker)
        SV_TRY(check_marker(lake, options->required_marker, options->depth, waiter, err));
    lake->format = kind->format;
    lake->settings_hash = hash_settings(lake, options);
    lake->lineage = sv_unique_id();
    /* After a file was found changed, nothing that is cached about the files can be relied on. */
    bool is_usable =
        previous && !previous->public.is_stale && previous->settings_hash == lake->settings_hash;
    return kind->fill(lake, options, is_usable ? previous : NULL, waiter, is_unchanged, err);
}

sv_status sv_lake_load(const sv_lake_kind *kind, const char *path, const sv_table_options *options,
                       const sv_snapshot *previous, const sv_waiter *waiter,
                       const sv_snapshot **out, sv_error *err)
{
    sv_lake *lake = sv_snapshot_new(kind->source, kind->snapshot_bytes, path);
    if (!lake)
        return sv_fail_memory(err);
    bool is_unchanged = false;
    sv_status status =
        fill(kind, lake, options, (const sv_lake *)previous, waiter, &is_unchanged, err);
    if (status == SV_OK)
        *out = sv_snapshot_retain(is_unchanged ? previous : &lake->public);
    sv_snapshot_release(&lake->public);
    return status;
}

sv_status sv_lake_has_directory(const char *path, const char *name, const sv_waiter *waiter,
                                bool *out, sv_error *err)
{
    sv_arena arena = {0};
    const char *below = sv_path_join(&arena, path, name);
    sv_object found;
    /* The table's own directory comes first: a remote store then knows its entries. */
    sv_status status = below ? sv_stat(path, waiter, &found, err) : sv_fail_memory(err);
    if (status == SV_OK && found.kind == SV_ENTRY_DIRECTORY)
        status = sv_stat(below, waiter, &found, err);
    sv_arena_free(&arena);
    *out = status == SV_OK && found.kind == SV_ENTRY_DIRECTORY;
    return status == SV_NOT_FOUND ? SV_OK : status;
}

static sv_field *find_column(const sv_field *root, const char *name)
{
    for (uint32_t i = 0; i < root->child_count; i++)
        if (strcmp(root->children[i].name, name) == 0)
            return &root->children[i];
    return NULL;
}

/* Binary values and text have the same bytes, so partition values and bounds stay valid. */
static sv_status read_as_text(const sv_field *root, const char *name, sv_error *err)
{
    sv_field *column = find_column(root, name);
    if (!column || (column->type.kind != SV_KIND_BINARY && column->type.kind != SV_KIND_TEXT))
        return sv_fail(err, SV_INVALID,
                       "text = %s: a Delta Lake or Iceberg table declares its types, so this must "
                       "name a binary column",
                       name);
    column->type = (sv_type){.kind = SV_KIND_TEXT};
    return SV_OK;
}

static sv_status add_file_column(sv_lake *lake, sv_error *err)
{
    sv_field *root = &lake->schema.root;
    sv_field *columns = sv_arena_alloc(&lake->schema.arena, root->child_count + 1, sizeof *columns);
    if (!columns)
        return sv_fail_memory(err);
    memcpy(columns, root->children, root->child_count * sizeof *columns);
    root->children = columns;
    lake->file_column = &columns[root->child_count];
    columns[root->child_count++] =
        (sv_field){.name = FILE_COLUMN, .type.kind = SV_KIND_TEXT, .is_hidden = true};
    return SV_OK;
}

sv_status sv_lake_finish_schema(sv_lake *lake, const sv_table_options *options, uint64_t definition,
                                sv_error *err)
{
    const sv_field *root = &lake->schema.root;
    if (root->type.kind != SV_KIND_STRUCT || root->child_count == 0)
        return sv_fail(err, SV_NO_DATA, "the table has no columns");
    for (size_t i = 0; i < options->text_column_count; i++)
        SV_TRY(read_as_text(root, options->text_columns[i], err));
    if (!find_column(root, FILE_COLUMN))
        SV_TRY(add_file_column(lake, err));
    SV_TRY(sv_schema_finish(&lake->schema, err));
    lake->public.schema_version =
        XXH3_64bits_withSeed(&definition, sizeof definition, lake->settings_hash);
    return sv_snapshot_set_schema(&lake->public, &lake->schema, err);
}

sv_status sv_lake_warn(sv_lake *lake, const char *sentence, sv_error *err)
{
    sv_names *warnings = &lake->public.warnings;
    const char **items =
        (const char **)sv_arena_alloc(&lake->public.arena, warnings->count + 1, sizeof *items);
    if (!items || !sentence)
        return sv_fail_memory(err);
    for (size_t i = 0; i < warnings->count; i++)
        items[i] = warnings->items[i];
    items[warnings->count] = sentence;
    *warnings = (sv_names){items, warnings->count + 1};
    return SV_OK;
}
