#include "core/table/iceberg/load.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/table/iceberg/metadata_files.h"
#include "core/table/iceberg/revisions.h"
#include "core/table/iceberg/schema.h"

enum { NEWEST_FORMAT_VERSION = 3 };

typedef struct {
    sv_iceberg *iceberg;
    const sv_iceberg *previous;
    const sv_table_options *options;
    const sv_waiter *waiter;
    sv_metadata_choice choice; /* empty if the options name the file */
    sv_buffer text;
    sv_table_metadata metadata;
    sv_json snapshot;
    sv_partition_spec *specs; /* by id */
    size_t spec_count;
} loading;

const char *sv_iceberg_locate(const sv_lake *lake, const char *path, sv_arena *arena)
{
    const char *normal = sv_location_normalise(path, arena);
    const char *below = normal ? sv_path_below(normal, ((const sv_iceberg *)lake)->location) : NULL;
    if (!below)
        return normal;
    return sv_location_is_absolute(below) ? sv_path_join(arena, lake->directory, below) : below;
}

static sv_status open_recorded(const sv_lake *lake, const char *path, const sv_waiter *waiter,
                               sv_file **out, sv_error *err)
{
    sv_arena arena = {0};
    const char *location = sv_iceberg_locate(lake, path, &arena);
    sv_status status = location
                           ? sv_lake_open_file(lake, location, (sv_file_hint){0}, waiter, out, err)
                           : sv_fail_memory(err);
    sv_arena_free(&arena);
    return status;
}

/* The configuration is trusted, so this file may lie anywhere. A bare name is in metadata/. */
static sv_status open_named(loading *self, const char *name, sv_error *err)
{
    sv_lake *lake = &self->iceberg->lake;
    const char *path =
        sv_location_is_absolute(name)
            ? sv_location_normalise(name, &self->choice.arena)
            : sv_arena_printf(&self->choice.arena, "%s/%s%s", lake->directory,
                              strchr(name, '/') ? "" : SV_METADATA_DIRECTORY "/", name);
    return path ? sv_file_open(path, self->waiter, &self->iceberg->metadata, err)
                : sv_fail_memory(err);
}

static sv_status open_metadata(loading *self, sv_error *err)
{
    sv_iceberg *iceberg = self->iceberg;
    sv_revision revision = self->options->revision;
    if (self->options->metadata_file) {
        SV_TRY(open_named(self, self->options->metadata_file, err));
    } else {
        SV_TRY(sv_metadata_choose(&iceberg->lake, self->waiter, &self->choice, err));
        const sv_listed_file *listed = &self->choice.chosen->listed;
        SV_TRY(sv_lake_open_anew(&iceberg->lake, listed->location, (sv_file_hint){.listed = listed},
                                 self->waiter, &iceberg->metadata, err));
    }
    size_t length = revision.kind == SV_REVISION_LATEST ? 0 : strlen(revision.text);
    iceberg->choice =
        XXH3_64bits_withSeed(revision.text, length, self->choice.hash + revision.kind);
    return SV_OK;
}

static sv_status check_format(const sv_table_metadata *metadata, sv_error *err)
{
    int64_t version = sv_json_integer_or(metadata->format_version, 0);
    if (version < 1)
        return sv_fail(err, SV_CORRUPT, "it has no format-version");
    if (version > NEWEST_FORMAT_VERSION)
        return sv_fail(err, SV_UNSUPPORTED, "Iceberg format version %" PRId64 " is not supported",
                       version);
    if (sv_json_length(metadata->encryption_keys) > 0 ||
        sv_json_is_set(sv_json_get(metadata->properties, "encryption.key-id")))
        return sv_fail(err, SV_UNSUPPORTED, "encrypted tables are not supported");
    return SV_OK;
}

static sv_status make_schema(loading *self, sv_json definition, sv_error *err)
{
    sv_iceberg *iceberg = self->iceberg;
    sv_lake *lake = &iceberg->lake;
    sv_json mapping = sv_json_get(self->metadata.properties, "schema.name-mapping.default");
    if (sv_json_is_set(mapping))
        SV_TRY(sv_json_parse_string(mapping, &lake->public.arena, &iceberg->name_mapping, err));
    SV_TRY(sv_iceberg_build_schema(definition, iceberg->name_mapping, &lake->schema,
                                   &iceberg->default_values, err));
    uint64_t hash = XXH3_64bits_withSeed(definition.data, definition.size,
                                         XXH3_64bits(mapping.data, mapping.size));
    SV_TRY(sv_lake_finish_schema(lake, self->options, hash, err));
    iceberg->defaults = sv_iceberg_bind_defaults(&lake->schema, &iceberg->default_values);
    return SV_OK;
}

static int compare_specs(const void *left, const void *right)
{
    int64_t a = ((const sv_partition_spec *)left)->id, b = ((const sv_partition_spec *)right)->id;
    return (a > b) - (a < b);
}

/* Version 1 may have just the fields of its only spec. */
static sv_status parse_specs(loading *self, sv_error *err)
{
    sv_arena *arena = &self->iceberg->lake.public.arena;
    sv_json rest = self->metadata.specs;
    if (!(self->specs = sv_arena_alloc(arena, sv_json_length(rest) + 1, sizeof *self->specs)))
        return sv_fail_memory(err);
    for (sv_json spec; sv_json_next(&rest, &spec);)
        SV_TRY(sv_partition_spec_parse(sv_json_integer_or(sv_json_get(spec, "spec-id"), 0),
                                       sv_json_get(spec, "fields"), arena,
                                       &self->specs[self->spec_count++], err));
    if (self->spec_count == 0)
        SV_TRY(sv_partition_spec_parse(0, self->metadata.only_spec, arena,
                                       &self->specs[self->spec_count++], err));
    qsort(self->specs, self->spec_count, sizeof *self->specs, compare_specs);
    return SV_OK;
}

static sv_status parse_metadata(loading *self, sv_error *err)
{
    sv_iceberg *iceberg = self->iceberg;
    sv_arena *arena = &iceberg->lake.public.arena;
    sv_json json, schema;
    SV_TRY(sv_metadata_read(iceberg->metadata, self->waiter, &self->text, &json, err));
    self->metadata = sv_table_metadata_of(json);
    SV_TRY(check_format(&self->metadata, err));
    SV_TRY(sv_json_name(self->metadata.location, "its location", arena, &iceberg->location, err));
    if (!(iceberg->location = sv_location_normalise(iceberg->location, arena)))
        return sv_fail_memory(err);
    iceberg->uuid = self->metadata.uuid;
    SV_TRY(sv_bytes_keep(&iceberg->uuid, arena, err));
    SV_TRY(sv_iceberg_choose_snapshot(&self->metadata, self->options->revision, &self->snapshot,
                                      &schema, err));
    SV_TRY(make_schema(self, schema, err));
    return parse_specs(self, err);
}

/* Version 1 may list a snapshot's manifests in place. Their own headers then tell their specs. */
static sv_status add_bare_manifest(loading *self, sv_json path, sv_error *err)
{
    sv_lake *lake = &self->iceberg->lake;
    sv_manifest manifest = {.file_count = -1, .row_count = -1};
    SV_TRY(sv_json_name(path, "a manifest's path", &lake->public.arena, &manifest.path, err));
    sv_part_source source = {.lake = lake, .waiter = self->waiter};
    SV_TRY(open_recorded(lake, manifest.path, self->waiter, &source.file, err));
    sv_cached *pin = NULL;
    sv_status status = sv_manifest_pin(&source, &pin, err);
    sv_file_release(source.file);
    SV_TRY(status);
    manifest.spec_id = ((const sv_manifest_part *)sv_cached_value(pin))->spec_id;
    sv_cached_release(pin);
    return sv_buffer_append(&self->iceberg->manifests, &manifest, sizeof manifest, err);
}

/* A number in the snapshot's summary, where they are strings; or -1. */
static int64_t summary_number(sv_json snapshot, const char *name)
{
    sv_json text = sv_json_get(sv_json_get(snapshot, "summary"), name);
    return sv_json_is_string(text)
               ? sv_json_integer_or((sv_bytes){text.data + 1, text.size - 2}, -1)
               : -1;
}

/* Avro has no end marker, so a list that lost all of its blocks looks like an empty table's. */
static bool is_cut_short(const loading *self)
{
    return self->iceberg->manifests.size == 0 &&
           summary_number(self->snapshot, "total-data-files") > 0;
}

static sv_status list_manifests(loading *self, sv_error *err)
{
    sv_iceberg *iceberg = self->iceberg;
    sv_lake *lake = &iceberg->lake;
    sv_json bare = sv_json_get(self->snapshot, "manifests"),
            list = sv_json_get(self->snapshot, "manifest-list");
    if (self->snapshot.size == 0 || (sv_json_is_array(bare) && !sv_json_is_set(list))) {
        for (sv_json path; sv_json_next(&bare, &path);)
            SV_TRY(add_bare_manifest(self, path, err));
        return SV_OK;
    }
    const char *path = NULL;
    SV_TRY(sv_json_name(list, "the snapshot's manifest-list", &lake->public.arena, &path, err));
    SV_TRY(open_recorded(lake, path, self->waiter, &iceberg->manifest_list, err));
    sv_status status = sv_manifest_list_read(iceberg->manifest_list, self->waiter,
                                             &lake->public.arena, &iceberg->manifests, err);
    if (status == SV_OK && is_cut_short(self))
        status = sv_fail(err, SV_CORRUPT, "it is cut short");
    return sv_lake_add_context(lake, iceberg->manifest_list, status, err);
}

/* Gives each manifest its spec, and moves those of data files to the front. */
static sv_status arrange_manifests(loading *self, sv_error *err)
{
    sv_iceberg *iceberg = self->iceberg;
    sv_manifest *manifests = (sv_manifest *)iceberg->manifests.data;
    iceberg->manifest_count = iceberg->manifests.size / sizeof *manifests;
    for (size_t i = 0; i < iceberg->manifest_count; i++) {
        sv_manifest one = manifests[i];
        one.spec = bsearch(&(sv_partition_spec){.id = one.spec_id}, self->specs, self->spec_count,
                           sizeof *self->specs, compare_specs);
        if (!one.spec)
            return sv_fail(err, SV_CORRUPT, "%.500s has the unknown partition spec %" PRId64,
                           one.path, one.spec_id);
        size_t place = one.has_deletes ? i : iceberg->lake.list_count++;
        manifests[i] = manifests[place];
        manifests[place] = one;
    }
    return SV_OK;
}

/* With delete files, only reading them would tell how many rows are live. */
static void sum_manifests(loading *self)
{
    const sv_iceberg *iceberg = self->iceberg;
    sv_snapshot *totals = &self->iceberg->lake.public;
    int64_t size_bytes =
        self->snapshot.size ? summary_number(self->snapshot, "total-files-size") : 0;
    totals->size_bytes = (uint64_t)size_bytes;
    totals->has_totals = size_bytes >= 0 && iceberg->manifest_count == iceberg->lake.list_count;
    for (size_t i = 0; totals->has_totals && i < iceberg->manifest_count; i++) {
        const sv_manifest *one = sv_iceberg_manifest(&iceberg->lake, i);
        totals->file_count += (uint64_t)one->file_count;
        totals->row_count += (uint64_t)one->row_count;
        totals->has_totals = one->file_count >= 0 && one->row_count >= 0;
    }
}

/* A table that was dropped and made again may have other files under the same names. */
static bool is_same_table(const sv_iceberg *now, const sv_iceberg *previous)
{
    bool was_rewritten = strcmp(now->metadata->path, previous->metadata->path) == 0 &&
                         now->metadata->version != previous->metadata->version;
    return !was_rewritten && now->uuid.size && sv_bytes_equal(now->uuid, previous->uuid);
}

static sv_status fill(loading *self, bool *is_unchanged, sv_error *err)
{
    sv_iceberg *iceberg = self->iceberg;
    const sv_iceberg *previous = self->previous;
    sv_lake *lake = &iceberg->lake;
    SV_TRY(open_metadata(self, err));
    *is_unchanged = previous && previous->choice == iceberg->choice &&
                    previous->metadata->version == iceberg->metadata->version;
    if (*is_unchanged)
        return SV_OK;
    sv_status status = parse_metadata(self, err);
    SV_TRY(status == SV_INVALID ? status
                                : sv_lake_add_context(lake, iceberg->metadata, status, err));
    SV_TRY(sv_metadata_check_alone(lake, &self->choice, iceberg->uuid, self->metadata.metadata_log,
                                   self->waiter, err));
    if (previous && is_same_table(iceberg, previous))
        sv_lake_inherit(lake, &previous->lake);
    SV_TRY(list_manifests(self, err));
    SV_TRY(arrange_manifests(self, err));
    sum_manifests(self);
    if (iceberg->manifest_count > lake->list_count) { /* equality deletes may use dropped columns */
        iceberg->schemas = self->metadata.schemas;
        SV_TRY(sv_bytes_keep(&iceberg->schemas, &lake->public.arena, err));
    }
    lake->public.mtime = iceberg->metadata->mtime;
    uint64_t marks[] = {iceberg->metadata->version, iceberg->choice};
    lake->public.version = XXH3_64bits_withSeed(marks, sizeof marks, lake->public.schema_version);
    if (!self->choice.is_guess)
        return SV_OK;
    return sv_lake_warn(lake,
                        sv_arena_printf(&lake->public.arena,
                                        "%s has the highest number, but no catalog confirmed that "
                                        "it is current; \"metadata =\" names the file to read.",
                                        self->choice.chosen->listed.location),
                        err);
}

sv_status sv_iceberg_fill(sv_lake *lake, const sv_table_options *options, const sv_lake *previous,
                          const sv_waiter *waiter, bool *is_unchanged, sv_error *err)
{
    loading self = {.iceberg = (sv_iceberg *)lake,
                    .previous = (const sv_iceberg *)previous,
                    .options = options,
                    .waiter = waiter};
    sv_status status = fill(&self, is_unchanged, err);
    sv_arena_free(&self.choice.arena);
    sv_buffer_free(&self.text);
    return status;
}
