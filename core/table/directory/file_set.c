#include "core/table/directory/file_set.h"

#include <stdlib.h>
#include <xxhash.h>

#include "core/base/pool.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/table/directory/names.h"

/* A batch is one task, and one allocation of files. */
enum { BATCH_FILES = 64 };

typedef struct {
    sv_file_set *set;
    const sv_tree *tree;
    const sv_file_set *previous;
    const sv_waiter *waiter;
    sv_mutex arena_lock;
} search;

static int compare_to_found(const void *name, const void *found)
{
    return sv_path_compare(name, ((const sv_found *)found)->name);
}

/* Mostly no file has come or gone, and so it is in the same place as before. */
static const sv_found *find_previous(const sv_file_set *previous, const char *name, size_t index)
{
    if (index < previous->count && !strcmp(previous->entries[index].name, name))
        return &previous->entries[index];
    return bsearch(name, previous->entries, previous->count, sizeof(sv_found), compare_to_found);
}

static bool reuse_previous(const search *self, size_t index, const char *path,
                           const sv_object *object)
{
    const sv_file_set *previous = self->previous;
    sv_table_file *file = &self->set->files[index];
    const sv_found *found = previous ? find_previous(previous, file->name, index) : NULL;
    const sv_table_file *known = found ? &previous->files[found - previous->entries] : NULL;
    if (!known || !known->file || !sv_file_is_version(known->file, object) ||
        strcmp(known->file->path, path) != 0)
        return false;
    const char *name = file->name;
    *file = *known;
    file->name = name;
    sv_file_retain(file->file);
    sv_failure failure = previous->failures[found - previous->entries];
    if (!sv_failure_is_transient(failure))
        self->set->failures[index] = failure;
    return true;
}

static sv_status describe(const search *self, const sv_found *found, const char *path,
                          sv_object *out, sv_error *err)
{
    if (found->object) {
        *out = *found->object;
        return SV_OK;
    }
    sv_status status = sv_stat(path, self->waiter, out, err);
    /* Access to a shared listing is checked by the versions in it, so no other may be read. */
    if (status == SV_NOT_FOUND || (status == SV_OK && self->tree->listing_owner))
        return sv_fail(err, SV_STALE,
                       "the file changed or went away while its directory was listed");
    return status;
}

typedef struct {
    size_t count, indexes[BATCH_FILES];
    const char *paths[BATCH_FILES];
    sv_object objects[BATCH_FILES];
    sv_arena arena;
} new_files;

static sv_status look_at_entry(search *self, size_t index, new_files *made, sv_error *err)
{
    const sv_found *found = &self->set->entries[index];
    sv_failure *failure = &self->set->failures[index];
    sv_object *object = &made->objects[made->count];
    const char *path = found->directory ? sv_path_join(&made->arena, found->directory->real_path,
                                                       sv_path_name(found->name))
                                        : self->tree->real_path;
    sv_status status = path ? describe(self, found, path, object, err) : sv_fail_memory(err);
    if (status != SV_OK) {
        sv_lock(&self->arena_lock);
        status = sv_failure_keep(failure, status, &self->set->arena, err);
        sv_unlock(&self->arena_lock);
    } else if (object->kind != SV_ENTRY_FILE) {
        *failure = sv_skipped_because("it is not a regular file");
    } else if (object->size_bytes == 0 && found->directory) {
        *failure = sv_skipped_because("it is empty");
    } else if (!reuse_previous(self, index, path, object)) {
        made->paths[made->count] = path;
        made->indexes[made->count++] = index;
    }
    return status;
}

static sv_status add_files(const search *self, const new_files *made, sv_error *err)
{
    sv_file *files[BATCH_FILES];
    SV_TRY(sv_files_new(made->paths, made->objects, made->count, files, err));
    for (size_t i = 0; i < made->count; i++) {
        sv_table_file *file = &self->set->files[made->indexes[i]];
        file->file = files[i];
        /* Through links one file can have two names, and with them two sets of partition values. */
        files[i]->version = XXH3_64bits_withSeed(file->name, strlen(file->name), files[i]->version);
    }
    for (size_t i = 0; self->tree->listing_owner && i < made->count; i++)
        SV_TRY(sv_file_share(&self->set->files[made->indexes[i]].file, err));
    return SV_OK;
}

static sv_status look_at_batch(void *context, size_t number, sv_error *err)
{
    search *self = context;
    const sv_file_set *set = self->set;
    new_files made = {0};
    sv_status status = SV_OK;
    size_t end = SV_MIN((number + 1) * BATCH_FILES, set->count);
    for (size_t i = number * BATCH_FILES; status == SV_OK && i < end; i++)
        if (!set->files[i].file && set->failures[i].status == SV_OK) /* the task may run again */
            status = look_at_entry(self, i, &made, err);
    if (status == SV_OK)
        status = add_files(self, &made, err);
    sv_arena_free(&made.arena);
    return status;
}

sv_status sv_file_set_make(const sv_tree *tree, const sv_found *entries, size_t count,
                           const sv_file_set *previous, const sv_waiter *waiter, sv_file_set *out,
                           sv_error *err)
{
    *out = (sv_file_set){
        .entries = entries, .schemas = SV_EMPTY_FILE_SCHEMA_SET, .footers = SV_EMPTY_FOOTERS};
    out->files = sv_arena_alloc(&out->arena, count, sizeof *out->files);
    out->failures = sv_arena_alloc(&out->arena, count, sizeof *out->failures);
    out->schema_numbers = sv_arena_alloc(&out->arena, count, sizeof *out->schema_numbers);
    if (!out->files || !out->failures || !out->schema_numbers)
        return sv_fail_memory(err);
    for (; out->count < count; out->count++) {
        out->files[out->count].name = entries[out->count].name;
        out->failures[out->count] = entries[out->count].failure;
    }
    search self = {out, tree, previous, waiter, SV_MUTEX(SV_LOCK_JOB)};
    return sv_parallel_for((count + BATCH_FILES - 1) / BATCH_FILES, look_at_batch, &self, waiter,
                           err);
}

/* Copies what the entry may have borrowed from the previous set. */
static sv_status adopt(sv_file_set *set, size_t index, sv_error *err)
{
    sv_table_file *file = &set->files[index];
    sv_failure *failure = &set->failures[index];
    const void *copy;
    if (failure->status == SV_OK)
        copy = file->regions =
            sv_arena_copy(&set->arena, file->regions, file->region_count * sizeof(sv_region));
    else
        copy = failure->message = sv_arena_printf(&set->arena, "%s", failure->message);
    return copy ? SV_OK : sv_fail_memory(err);
}

static bool joins_group(const sv_file_set *set, size_t index)
{
    const sv_table_file *file = &set->files[index];
    return index > 0 && file->row_count > 0 && file[-1].row_count > 0 &&
           file->stored_schema == file[-1].stored_schema &&
           set->entries[index].partition == set->entries[index - 1].partition;
}

static sv_status make_groups(sv_file_set *set, sv_error *err)
{
    for (size_t i = 0; i < set->count; i++) {
        if (!joins_group(set, i))
            SV_TRY(sv_buffer_append(&set->groups, &(sv_file_group){0}, sizeof(sv_file_group), err));
        sv_file_group *group = (sv_file_group *)(set->groups.data + set->groups.size) - 1;
        const sv_table_file *file = &set->files[i];
        group->count++;
        group->region_count += file->region_count;
        group->size_bytes += file->file ? file->file->size_bytes : 0;
        group->row_count += file->row_count;
    }
    return SV_OK;
}

sv_status sv_file_set_read_footers(sv_file_set *set, bool had_previous, const sv_waiter *waiter,
                                   sv_error *err)
{
    bool is_named_file =
        set->count == 1 && !set->entries->directory && set->failures->status == SV_OK;
    SV_TRY(sv_footers_read(&set->footers, set->files, set->count,
                           is_named_file ? NULL : set->failures, waiter, err));
    for (size_t i = 0; i < set->count; i++) {
        sv_table_file *file = &set->files[i];
        if (had_previous)
            SV_TRY(adopt(set, i, err));
        if (!file->stored_schema)
            continue;
        /* Schemas are numbered here, so that the order does not depend on which thread won. */
        SV_TRY(sv_file_schema_set_share(&set->schemas, file->stored_schema, &set->schema_numbers[i],
                                        err));
        file->stored_schema =
            &sv_file_schema_set_get(&set->schemas, set->schema_numbers[i])->schema;
    }
    return make_groups(set, err);
}

sv_status sv_file_set_fail(const sv_file_set *set, size_t index, sv_error *err)
{
    return sv_fail(err, set->failures[index].status, "%s: %s", set->entries[index].name,
                   set->failures[index].message);
}

sv_status sv_file_set_access(const sv_file_set *set, sv_acl_checks *checks, sv_error *err)
{
    const sv_file *neighbour = NULL;
    for (size_t i = 0; i < set->count; i++) {
        const sv_file *file = set->files[i].file;
        if (!file || sv_failure_is_skip(set->failures[i]))
            continue;
        sv_status status = file->store->access(file, &neighbour, checks, err);
        /* A file that failed is never read, and may well be growing. */
        if (status != SV_OK && (status != SV_STALE || set->failures[i].status == SV_OK))
            return status;
    }
    return SV_OK;
}

void sv_file_set_free(sv_file_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        sv_file_release(set->files[i].file);
    sv_buffer_free(&set->groups);
    sv_footers_free(&set->footers);
    sv_file_schema_set_free(&set->schemas);
    sv_arena_free(&set->arena);
    *set = (sv_file_set){0};
}
