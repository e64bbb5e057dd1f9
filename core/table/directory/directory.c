#include "core/table/directory/directory.h"

#include <xxhash.h>

#include "core/base/clock.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/table/directory/partition_columns.h"
#include "core/table/directory/remarks.h"
#include "core/table/directory/select.h"
#include "core/table/directory/unite.h"

/* A file that changes under each of these attempts then fails only the views that need it. */
enum { ATTEMPTS_WHILE_CHANGING = 3 };

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed + 1;
}

static uint64_t hash_options(const char *path, const sv_table_options *options, bool is_lazy)
{
    uint64_t hash = hash_text(path, options->text_column_count << 1 | is_lazy);
    for (size_t i = 0; i < options->text_column_count; i++)
        hash = hash_text(options->text_columns[i], hash);
    return hash;
}

static uint64_t hash_schema(const sv_schema *schema, uint64_t hash)
{
    for (size_t id = 1; id < schema->field_count; id++) {
        const sv_field *field = schema->fields[id];
        uint32_t marks[] = {field->is_nullable,         field->is_hidden,
                            field->has_stable_id,       field->unreadable != NULL,
                            (uint32_t)field->stable_id, field->child_count};
        hash = XXH3_64bits_withSeed(marks, sizeof marks, sv_type_hash(&field->type, hash));
        hash = hash_text(field->name, hash);
    }
    return hash;
}

static sv_status fail_without_files(const sv_directory_snapshot *self, sv_error *err)
{
    return sv_fail(err, SV_NO_DATA, "%s %s no Parquet or ORC files",
                   self->tree.pattern.count ? self->public.path : self->tree.name,
                   self->tree.pattern.count ? "matches" : "holds");
}

static sv_status sum_files(sv_directory_snapshot *self, sv_error *err)
{
    sv_snapshot *snapshot = &self->public;
    const sv_file_set *set = &self->files;
    for (size_t i = 0; i < set->count; i++) {
        const sv_table_file *one = &set->files[i];
        uint64_t mark = (one->file ? one->file->version : 0) + set->failures[i].status;
        snapshot->version = hash_text(one->name, snapshot->version ^ mark);
        if (!one->file || set->failures[i].status != SV_OK)
            continue;
        if (__builtin_add_overflow(snapshot->row_count, one->row_count, &snapshot->row_count))
            return sv_fail(err, SV_CORRUPT, "%s claims more rows than can be counted", one->name);
        snapshot->file_count++;
        snapshot->size_bytes += one->file->size_bytes;
        snapshot->mtime = sv_time_newest(snapshot->mtime, one->file->mtime);
    }
    for (size_t i = 0; snapshot->file_count == 0 && i < set->count; i++)
        if (sv_failure_is_error(set->failures[i]))
            return sv_file_set_fail(set, i, err);
    return snapshot->file_count > 0 ? SV_OK : fail_without_files(self, err);
}

static sv_status find_all_files(sv_directory_snapshot *self, const sv_file_set *previous,
                                sv_error *err)
{
    sv_walk *walk = &self->walk;
    SV_TRY(sv_walk_all(walk, err));
    SV_TRY(sv_file_set_make(&self->tree, sv_walk_entries(walk), sv_walk_count(walk), previous,
                            walk->waiter, &self->files, err));
    self->files.footers.is_read_once = true;
    return sv_file_set_read_footers(&self->files, previous != NULL, walk->waiter, err);
}

/* Makes the entry the snapshot's only file, or else notes in it why it is none. */
static sv_status try_file(sv_directory_snapshot *self, sv_found *found, sv_error *err)
{
    sv_walk *walk = &self->walk;
    SV_TRY(sv_file_set_make(&self->tree, found, 1, NULL, walk->waiter, &self->files, err));
    SV_TRY(sv_file_set_read_footers(&self->files, false, walk->waiter, err));
    sv_failure failure = *self->files.failures;
    if (failure.status == SV_OK)
        return SV_OK;
    found->failure =
        (sv_failure){failure.status, sv_arena_printf(&walk->arena, "%s", failure.message)};
    sv_file_set_free(&self->files);
    return found->failure.message ? SV_OK : sv_fail_memory(err);
}

/* Searches backwards and depth first. `untried` is a stack of indexes of the walk's entries. */
static sv_status search_last_file(sv_directory_snapshot *self, sv_buffer *untried, sv_error *err)
{
    sv_walk *walk = &self->walk;
    SV_TRY(sv_walk_start(walk, err));
    for (size_t seen = 0; self->files.count == 0;) {
        for (; seen < sv_walk_count(walk); seen++)
            SV_TRY(sv_buffer_append(untried, &seen, sizeof seen, err));
        if (untried->size == 0)
            break;
        untried->size -= sizeof(size_t);
        size_t index = ((const size_t *)untried->data)[untried->size / sizeof index];
        sv_found *found = &sv_walk_entries(walk)[index];
        SV_TRY(sv_waiter_check(walk->waiter, err));
        if (found->failure.status == SV_OK)
            SV_TRY(found->below ? sv_walk_expand(walk, index, err) : try_file(self, found, err));
    }
    return SV_OK;
}

static sv_status find_last_file(sv_directory_snapshot *self, sv_error *err)
{
    sv_buffer untried = {0};
    sv_status status = search_last_file(self, &untried, err);
    sv_buffer_free(&untried);
    for (size_t i = 0; status == SV_OK && self->files.count == 0 && i < sv_walk_count(&self->walk);
         i++) {
        const sv_found *found = &sv_walk_entries(&self->walk)[i];
        if (sv_failure_is_error(found->failure))
            return sv_fail(err, found->failure.status, "%s: %s", found->name,
                           found->failure.message);
    }
    return status;
}

static sv_status find_files(sv_directory_snapshot *self, const sv_table_options *options,
                            const sv_directory_snapshot *previous, const sv_waiter *waiter,
                            sv_error *err)
{
    sv_snapshot *snapshot = &self->public;
    SV_TRY(sv_tree_find(snapshot->path, options, waiter, &snapshot->arena, &self->tree, err));
    self->is_lazy = !self->tree.is_file && (options->schema_rule == SV_SCHEMA_USUAL
                                                ? sv_path_is_remote(snapshot->path)
                                                : options->schema_rule == SV_SCHEMA_LAST);
    self->tree.listing_owner = self->is_lazy ? sv_unique_id() : 0;
    self->walk = (sv_walk){.tree = &self->tree, .waiter = waiter};
    SV_TRY(sv_tree_check_marker(&self->tree, options->required_marker, waiter, err));
    sv_status status =
        self->is_lazy
            ? find_last_file(self, err)
            : find_all_files(self, previous && !previous->is_lazy ? &previous->files : NULL, err);
    /* A job that began meanwhile may have removed some of the files, and left others unfinished. */
    SV_TRY(sv_tree_check_marker(&self->tree, options->required_marker, waiter, err));
    SV_TRY(status);
    snapshot->schema_version = hash_options(snapshot->path, options, self->is_lazy);
    /* A lazy snapshot cannot know that what it has not listed is unchanged, so each is new. */
    snapshot->version = snapshot->schema_version + self->tree.listing_owner;
    snapshot->mtime = self->walk.mtime;
    snapshot->has_totals = !self->is_lazy;
    return sum_files(self, err);
}

static sv_status bind_partitions(sv_walk *walk, const sv_schema *schema, sv_error *err)
{
    for (size_t i = 0; i < sv_walk_count(walk); i++)
        SV_TRY(sv_partition_bind(sv_walk_entries(walk)[i].partition, schema, &walk->arena, err));
    return SV_OK;
}

static sv_status find_schema(sv_directory_snapshot *self, const sv_table_options *options,
                             sv_error *err)
{
    sv_walk *walk = &self->walk;
    /* A partition that holds only skipped files has no say in its column's type. */
    for (size_t i = 0; !self->is_lazy && i < self->files.count; i++)
        sv_walk_entries(walk)[i].failure = self->files.failures[i];
    sv_schema partitions = {0};
    sv_status status = sv_partition_columns(sv_walk_entries(walk), sv_walk_count(walk),
                                            self->is_lazy, &partitions, err);
    if (status == SV_OK)
        status =
            sv_unite_schemas(&self->files, &partitions, options, self->is_lazy, &self->united, err);
    sv_schema_free(&partitions);
    SV_TRY(status);
    const sv_field *last = self->united.fields[self->united.field_count - 1];
    self->file_column = last->is_hidden ? last : NULL;
    self->public.schema_version = hash_schema(&self->united, self->public.schema_version);
    SV_TRY(sv_snapshot_set_schema(&self->public, &self->united, err));
    SV_TRY(bind_partitions(walk, &self->united, err));
    return sv_remarks_make(self, err);
}

static bool has_stale_file(const sv_file_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->failures[i].status == SV_STALE)
            return true;
    return false;
}

/* Leaves *out to be released, on failure too. */
static sv_status find_settled_files(const char *path, const sv_table_options *options,
                                    const sv_directory_snapshot *previous, const sv_waiter *waiter,
                                    sv_directory_snapshot **out, sv_error *err)
{
    for (int attempt = 0;
         attempt == 0 || (attempt < ATTEMPTS_WHILE_CHANGING && has_stale_file(&(*out)->files));
         attempt++) {
        sv_directory_snapshot *before = *out;
        *out = sv_snapshot_new(&sv_directory_source, sizeof **out, path);
        sv_status status = *out ? find_files(*out, options, before ? before : previous, waiter, err)
                                : sv_fail_memory(err);
        sv_snapshot_release((sv_snapshot *)before);
        SV_TRY(status);
    }
    return SV_OK;
}

static bool is_unchanged(const sv_snapshot *now, const sv_snapshot *before)
{
    return before && now->version == before->version && now->mtime.tv_sec == before->mtime.tv_sec &&
           now->mtime.tv_nsec == before->mtime.tv_nsec;
}

static sv_status load(const char *path, const sv_table_options *options,
                      const sv_snapshot *previous, const sv_waiter *waiter, const sv_snapshot **out,
                      sv_error *err)
{
    sv_directory_snapshot *self = NULL;
    sv_status status = find_settled_files(path, options, (const sv_directory_snapshot *)previous,
                                          waiter, &self, err);
    if (status == SV_OK && is_unchanged(&self->public, previous))
        *out = sv_snapshot_retain(previous);
    else if (status == SV_OK && (status = find_schema(self, options, err)) == SV_OK)
        *out = sv_snapshot_retain(&self->public);
    sv_snapshot_release((sv_snapshot *)self);
    return status;
}

static void destroy_walk(sv_walk *walk)
{
    if (walk)
        sv_walk_free(walk);
    sv_free(walk);
}

/* Lists the whole tree, since a caller must be allowed to read all of a table to read any of it. */
static sv_status walk_for_access(sv_directory_snapshot *self, const sv_waiter *waiter,
                                 sv_error *err)
{
    sv_walk *walk = sv_alloc(sizeof *walk), *none = NULL;
    if (!walk)
        return sv_fail_memory(err);
    *walk = (sv_walk){.tree = &self->tree, .waiter = waiter};
    sv_status status = sv_walk_all(walk, err);
    if (status == SV_OK)
        status = bind_partitions(walk, &self->united, err);
    if (status != SV_OK || !atomic_compare_exchange_strong(&self->checked_walk, &none, walk))
        destroy_walk(walk);
    return status;
}

static sv_status check_access(const sv_snapshot *snapshot, const sv_waiter *waiter,
                              sv_acl_checks *checks, sv_error *err)
{
    sv_directory_snapshot *self = (sv_directory_snapshot *)snapshot;
    const char *path = self->tree.real_path;
    if (sv_path_is_remote(path))
        return sv_store_of(path)->access_below(path, checks, err);
    if (!self->is_lazy)
        return sv_file_set_access(&self->files, checks, err);
    if (!self->checked_walk)
        SV_TRY(walk_for_access(self, waiter, err));
    const sv_walk *walk = self->checked_walk;
    sv_file_set all;
    sv_status status = sv_file_set_make(&self->tree, sv_walk_entries(walk), sv_walk_count(walk),
                                        NULL, waiter, &all, err);
    if (status == SV_OK)
        status = sv_file_set_access(&all, checks, err);
    sv_file_set_free(&all);
    return status == SV_OK ? sv_file_set_access(&self->files, checks, err) : status;
}

static void destroy(sv_snapshot *snapshot)
{
    sv_directory_snapshot *self = (sv_directory_snapshot *)snapshot;
    destroy_walk(self->checked_walk);
    sv_file_set_free(&self->files);
    sv_walk_free(&self->walk);
    sv_schema_free(&self->united);
}

const sv_table_source sv_directory_source = {
    .load = load, .select = sv_directory_select, .access = check_access, .destroy = destroy};
