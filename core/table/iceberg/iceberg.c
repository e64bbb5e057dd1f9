#include "core/table/iceberg/iceberg.h"

#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/table/iceberg/deletes.h"
#include "core/table/iceberg/evidence.h"
#include "core/table/iceberg/load.h"
#include "core/table/iceberg/metadata_files.h"
#include "core/table/iceberg/revisions.h"
#include "core/table/lake/access.h"

static sv_status note_metadata_file(void *is_found, const sv_directory_entry *entry, sv_error *err)
{
    (void)err;
    *(bool *)is_found |= sv_is_metadata_name(entry->name);
    return SV_OK;
}

static sv_status recognise(const char *path, const sv_table_options *options,
                           const sv_waiter *waiter, bool *out, sv_error *err)
{
    bool has_directory = false;
    *out = options->metadata_file && !options->is_raw;
    if (!*out && !options->is_raw)
        SV_TRY(sv_lake_has_directory(path, SV_METADATA_DIRECTORY, waiter, &has_directory, err));
    if (!has_directory)
        return SV_OK;
    sv_arena arena = {0};
    sv_object directory;
    const char *below = sv_path_join(&arena, path, SV_METADATA_DIRECTORY);
    sv_status status = below ? sv_list(below, waiter, &directory, note_metadata_file, out, err)
                             : sv_fail_memory(err);
    sv_arena_free(&arena);
    return status;
}

static sv_status visit_entries(sv_lake_walk *walk, const sv_manifest *manifest, const sv_part *part,
                               sv_error *err)
{
    for (size_t i = 0; i < sv_part_entry_count(part); i++) {
        sv_lake_entry entry = *sv_part_entry(part, i);
        if (manifest->has_deletes != (entry.deletes != NULL))
            return sv_fail(err, SV_CORRUPT, "it mixes data files and delete files");
        if (entry.sequence == SV_SEQUENCE_MISSING && manifest->sequence > 0)
            return sv_fail(err, SV_CORRUPT, "an existing entry has no sequence number");
        if (entry.sequence < 0)
            entry.sequence = manifest->sequence;
        SV_TRY(sv_walk_visit(walk, &entry, err));
    }
    return SV_OK;
}

static sv_status visit_parts(sv_lake_walk *walk, const sv_manifest *manifest, sv_file *file,
                             sv_error *err)
{
    sv_part_source source = {walk->lake, file, 0, walk->waiter};
    int64_t count = 0;
    do {
        sv_cached *pin = NULL;
        SV_TRY(sv_manifest_pin(&source, &pin, err));
        const sv_part *part = sv_cached_value(pin);
        sv_status status = visit_entries(walk, manifest, part, err);
        source.position = part->next_position;
        count += (int64_t)sv_part_entry_count(part);
        sv_cached_release(pin);
        /* Avro has no end marker, so nothing else would show that blocks were cut off. */
        if (status == SV_OK && !source.position && count < manifest->file_count &&
            file->size_bytes < manifest->size_bytes)
            status = sv_fail(err, SV_CORRUPT, "it is cut short");
        SV_TRY(sv_lake_add_context(walk->lake, file, status, err));
    } while (source.position);
    return SV_OK;
}

static sv_status visit_manifest(sv_lake_walk *walk, const char *location, uint64_t recorded_bytes,
                                sv_error *err)
{
    sv_file *file = NULL;
    SV_TRY(sv_lake_open_file(walk->lake, location, (sv_file_hint){.recorded_bytes = recorded_bytes},
                             walk->waiter, &file, err));
    sv_status status = visit_parts(walk, sv_iceberg_manifest(walk->lake, walk->list), file, err);
    sv_file_release(file);
    return status;
}

static sv_status walk_manifest(sv_lake_walk *walk, sv_error *err)
{
    const sv_manifest *manifest = sv_iceberg_manifest(walk->lake, walk->list);
    bool may_match = true;
    SV_TRY(sv_walk_may_match(walk, &may_match, err));
    if (!may_match) {
        walk->pruned.file_count = (uint64_t)SV_MAX(manifest->file_count, 0);
        walk->pruned.rows[SV_STEP_MANIFEST] = (uint64_t)SV_MAX(manifest->row_count, 0);
        return SV_OK;
    }
    sv_arena arena = {0};
    const char *location = sv_iceberg_locate(walk->lake, manifest->path, &arena);
    sv_status status =
        location ? visit_manifest(walk, location, manifest->size_bytes, err) : sv_fail_memory(err);
    if (status == SV_STALE && walk->candidates.size == 0 && walk->pruned.file_count == 0) {
        sv_lake_forget_file(walk->lake, location); /* its recorded size may be wrong */
        status = visit_manifest(walk, location, 0, err);
    }
    sv_arena_free(&arena);
    return status;
}

static void prefetch_manifest(const sv_lake_walk *walk)
{
    const sv_manifest *manifest = sv_iceberg_manifest(walk->lake, walk->list);
    sv_arena arena = {0};
    const char *location = sv_iceberg_locate(walk->lake, manifest->path, &arena);
    bool may_match = false;
    sv_error ignored;
    if (location && sv_walk_may_match(walk, &may_match, &ignored) == SV_OK && may_match)
        sv_lake_prefetch(walk->lake, location,
                         (sv_file_hint){.recorded_bytes = manifest->size_bytes}, walk->waiter);
    sv_arena_free(&arena);
}

static sv_status load(const char *path, const sv_table_options *options,
                      const sv_snapshot *previous, const sv_waiter *waiter, const sv_snapshot **out,
                      sv_error *err)
{
    static const sv_lake_format format = {.walk = walk_manifest,
                                          .prefetch = prefetch_manifest,
                                          .locate = sv_iceberg_locate,
                                          .summarise = sv_iceberg_summarise,
                                          .refutes = sv_iceberg_refutes,
                                          .constants = sv_iceberg_constants,
                                          .find_deletes = sv_iceberg_find_deletes};
    static const sv_lake_kind kind = {&sv_iceberg_source, &format, sizeof(sv_iceberg),
                                      sv_iceberg_fill};
    return sv_lake_load(&kind, path, options, previous, waiter, out, err);
}

static sv_status add_metadata_access(sv_lake_access *access, sv_error *err)
{
    const sv_iceberg *iceberg = (const sv_iceberg *)access->lake;
    SV_TRY(sv_lake_access_file(access, iceberg->metadata, err));
    if (iceberg->manifest_list)
        SV_TRY(sv_lake_access_file(access, iceberg->manifest_list, err));
    sv_status status = SV_OK;
    for (size_t i = 0; status == SV_OK && i < iceberg->manifest_count; i++) {
        sv_arena arena = {0};
        const char *location =
            sv_iceberg_locate(access->lake, sv_iceberg_manifest(access->lake, i)->path, &arena);
        status = location ? sv_lake_access_location(access, location, err) : sv_fail_memory(err);
        sv_arena_free(&arena);
    }
    return status;
}

static sv_status check_access(const sv_snapshot *snapshot, const sv_waiter *waiter,
                              sv_acl_checks *checks, sv_error *err)
{
    const sv_iceberg *iceberg = (const sv_iceberg *)snapshot;
    sv_access_plan plan = {.add_metadata = add_metadata_access,
                           .list_count = iceberg->manifest_count};
    return sv_lake_check_access(&iceberg->lake, &plan, waiter, checks, err);
}

static sv_status write_history(const sv_snapshot *snapshot, const sv_waiter *waiter, sv_buffer *to,
                               sv_error *err)
{
    const sv_iceberg *iceberg = (const sv_iceberg *)snapshot;
    sv_buffer text = {0};
    sv_json json;
    sv_status status = sv_metadata_read(iceberg->metadata, waiter, &text, &json, err);
    if (status == SV_OK) {
        sv_table_metadata metadata = sv_table_metadata_of(json);
        status = sv_iceberg_write_history(&metadata, to, err);
    }
    sv_buffer_free(&text);
    return sv_lake_add_context(&iceberg->lake, iceberg->metadata, status, err);
}

static void destroy(sv_snapshot *snapshot)
{
    sv_iceberg *iceberg = (sv_iceberg *)snapshot;
    sv_file_release(iceberg->metadata);
    sv_file_release(iceberg->manifest_list);
    sv_buffer_free(&iceberg->default_values);
    sv_buffer_free(&iceberg->manifests);
    sv_schema_free(&iceberg->lake.schema);
}

const sv_table_source sv_iceberg_source = {.own_steps = 1U << SV_STEP_MANIFEST,
                                           .recognise = recognise,
                                           .load = load,
                                           .select = sv_lake_select,
                                           .access = check_access,
                                           .history = write_history,
                                           .destroy = destroy};
