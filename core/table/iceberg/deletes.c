/* deletes.c: delete files are sorted by their scope and then by age. Those of one scope that apply
 * to a data file are then the newest, in one run, so nothing is kept for each pair of files. */
#include "core/table/iceberg/deletes.h"

#include <stdlib.h>
#include <xxhash.h>

#include "core/table/iceberg/equality_deletes.h"
#include "core/table/iceberg/equality_keys.h"
#include "core/table/iceberg/position_deletes.h"
#include "core/table/lake/files.h"

typedef struct {
    XXH128_hash_t scope;
    /* Twice the sequence number, plus 1 for position deletes: they apply to data of their own
     * commit too, and equality deletes only to older data. */
    uint64_t rank;
} place;

typedef struct {
    place place;
    const sv_candidate *found;
    /* Of this file and the later ones in its scope; known once it is opened. */
    uint64_t version;
    bool has_equality;
} sorted_file;

typedef struct {
    const sv_lake *lake;
    const sv_waiter *waiter;
    sv_table *table;
    sv_candidates found;
    sorted_file *sorted;
    sv_delete_file *files; /* in the same order; only those that apply are opened */
    const sv_equality_key *keys;
} matching;

static XXH128_hash_t file_scope(const char *path)
{
    sv_bytes hostless = sv_path_without_host(sv_bytes_of(path));
    return XXH3_128bits(hostless.data, hostless.size);
}

static XXH128_hash_t partition_scope(const sv_lake *lake, const sv_candidate *file)
{
    uint64_t spec = (uint64_t)sv_iceberg_manifest(lake, file->list)->spec_id;
    return XXH3_128bits_withSeed(file->entry.partition.data, file->entry.partition.size, ~spec);
}

static place place_of(const sv_lake *lake, const sv_candidate *file)
{
    const sv_delete_details *details = file->entry.deletes;
    bool is_equality = details->kind == SV_DELETES_EQUALITY;
    place out = {.rank = 2 * (uint64_t)file->entry.sequence + !is_equality};
    if (details->path)
        out.scope = file_scope(details->path);
    else if (!is_equality || !sv_iceberg_manifest(lake, file->list)->spec->is_unpartitioned)
        out.scope = partition_scope(lake, file);
    return out;
}

static int compare_places(const void *left, const void *right)
{
    const place *a = left, *b = right;
    int order = XXH128_cmp(&a->scope, &b->scope);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

static size_t count_before(const matching *self, place wanted)
{
    size_t low = 0, high = self->found.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_places(&self->sorted[middle].place, &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many lie in this scope or an earlier one. */
static size_t count_through(const matching *self, XXH128_hash_t scope)
{
    size_t count = count_before(self, (place){scope, UINT64_MAX});
    while (count < self->found.count && XXH128_isEqual(self->sorted[count].place.scope, scope))
        count++;
    return count;
}

static sv_status open_file(matching *self, size_t index, sv_error *err)
{
    const sv_candidate *found = self->sorted[index].found;
    const sv_delete_details *details = found->entry.deletes;
    sv_delete_file *file = &self->files[index];
    sv_cached *pin = NULL;
    SV_TRY(
        sv_lake_pin_file(self->lake, found->location, (sv_file_hint){0}, self->waiter, &pin, err));
    SV_TRY(sv_table_hold(self->table, pin, err));
    file->file = sv_cached_value(pin);
    file->details = (sv_delete_details){.kind = details->kind,
                                        .offset = details->offset,
                                        .size_bytes = details->size_bytes,
                                        .cardinality = details->cardinality};
    if (details->kind != SV_DELETES_EQUALITY)
        return SV_OK;
    sv_status status = sv_equality_key_find(self->lake, details->content, self->table, &self->keys,
                                            &file->key, err);
    return sv_lake_add_context(self->lake, file->file, status, err);
}

/* Opens the delete files from `first` to before `end`. All runs of a scope have the same end, so
 * the last ones may be open already. It goes backwards, as each version covers the later files. */
static sv_status open_run(matching *self, size_t first, size_t end, sv_error *err)
{
    size_t opened = first;
    while (opened < end && !self->files[opened].file)
        opened++;
    for (size_t i = opened; i-- > first;) {
        SV_TRY(open_file(self, i, err));
        const sv_delete_file *file = &self->files[i];
        sorted_file *one = &self->sorted[i];
        uint64_t marks[] = {file->file->version, file->details.offset, file->details.cardinality,
                            file->key ? file->key->version : 0};
        one->version = XXH3_64bits(marks, sizeof marks) + (i + 1 < end ? one[1].version : 0);
        one->has_equality = file->key || (i + 1 < end && one[1].has_equality);
    }
    return SV_OK;
}

/* Looks through the delete files that name the data file. */
static sv_status find_vector(const matching *self, sv_file_deletes *deletes, sv_error *err)
{
    sv_delete_run run = deletes->runs[SV_SCOPE_FILE];
    for (const sv_delete_file *one = run.items; one < run.items + run.count; one++) {
        sv_status status = SV_OK;
        const char *named = self->sorted[one - self->files].found->entry.deletes->path;
        if (strcmp(named, deletes->path) != 0)
            status = sv_check_other_host(one->details.kind != SV_DELETES_VECTOR &&
                                             sv_path_has_host(sv_bytes_of(named)),
                                         deletes->path, err);
        else if (one->details.kind == SV_DELETES_VECTOR && deletes->vector)
            status = sv_fail(err, SV_CORRUPT, "it is a second deletion vector for %.500s",
                             deletes->path);
        SV_TRY(sv_lake_add_context(self->lake, one->file, status, err));
        if (one->details.kind == SV_DELETES_VECTOR)
            deletes->vector = one;
    }
    return SV_OK;
}

static sv_status mark(const sv_deletes *self, const sv_table_file *file, size_t region,
                      uint64_t first_row, uint32_t row_count, uint64_t *bits, sv_io *io,
                      sv_error *err)
{
    sv_marking marking = {file, region, first_row, row_count, bits, io};
    SV_TRY(sv_mark_by_position(&marking, sv_find_deleted_positions, err));
    return ((const sv_file_deletes *)self)->keys
               ? sv_mark_by_window(&marking, sv_find_equal_rows, err)
               : SV_OK;
}

static sv_status match_file(matching *self, const sv_candidate *file, const sv_deletes **out,
                            sv_error *err)
{
    const sv_lake *lake = self->lake;
    XXH128_hash_t scopes[SV_SCOPE_COUNT] = {file_scope(file->entry.path),
                                            partition_scope(lake, file)};
    /* Position deletes go by the recorded path, and a partition value can be part of a key. */
    uint64_t marks[] = {lake->public.schema_version,
                        XXH3_64bits(file->entry.path, strlen(file->entry.path)),
                        XXH3_64bits(file->entry.partition.data, file->entry.partition.size)};
    sv_file_deletes deletes = {.public = {XXH3_64bits(marks, sizeof marks), mark},
                               .lake = lake,
                               .path = file->entry.path,
                               .spec = sv_iceberg_manifest(lake, file->list)->spec,
                               .partition = file->entry.partition};
    bool has_any = false, has_equality = false;
    for (size_t scope = 0; scope < SV_SCOPE_COUNT; scope++) {
        size_t first =
            count_before(self, (place){scopes[scope], 2 * (uint64_t)file->entry.sequence + 1});
        size_t end = count_through(self, scopes[scope]);
        SV_TRY(open_run(self, first, end, err));
        deletes.runs[scope] = (sv_delete_run){self->files + first, end - first};
        if (first < end) {
            has_any = true;
            has_equality |= self->sorted[first].has_equality;
            deletes.public.version += self->sorted[first].version;
        }
    }
    if (!has_any)
        return SV_OK;
    deletes.keys = has_equality ? self->keys : NULL;
    SV_TRY(find_vector(self, &deletes, err));
    sv_arena *arena = &self->table->arena;
    SV_TRY(sv_bytes_keep(&deletes.partition, arena, err));
    deletes.path = sv_arena_copy(arena, deletes.path, strlen(deletes.path));
    *out = sv_arena_copy(arena, &deletes, sizeof deletes);
    return deletes.path && *out ? SV_OK : sv_fail_memory(err);
}

static sv_status sort_files(matching *self, sv_error *err)
{
    size_t count = self->found.count;
    sv_lake_expect_opens(self->lake, count, self->waiter);
    self->sorted = sv_alloc_array(count, sizeof *self->sorted);
    self->files = sv_arena_alloc(&self->table->arena, count, sizeof *self->files);
    if (!self->sorted || !self->files)
        return sv_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        self->sorted[i] = (sorted_file){.place = place_of(self->lake, &self->found.items[i]),
                                        .found = &self->found.items[i]};
    qsort(self->sorted, count, sizeof *self->sorted, compare_places);
    return SV_OK;
}

/* Sets the older_count and running_hash of each open file. Call it once all that apply are open. */
static void link_neighbours(matching *self)
{
    for (size_t i = 1; i < self->found.count; i++) {
        sv_delete_file *one = &self->files[i];
        if (!one->file || !one[-1].file ||
            !XXH128_isEqual(self->sorted[i].place.scope, self->sorted[i - 1].place.scope))
            continue;
        uint64_t marks[] = {one->file->id, one->key ? one->key->version : 0, one[-1].file->id};
        one->older_count = one[-1].older_count + 1;
        one->running_hash = one[-1].running_hash + XXH3_64bits(marks, sizeof marks);
    }
}

/* Only delete files of partitions that the filter excludes are left out, and the data files that
 * those apply to are left out with them. */
sv_status sv_iceberg_find_deletes(const sv_lake *lake, const sv_table_request *request,
                                  const sv_candidate *files, size_t count, sv_table *table,
                                  const sv_deletes **out, sv_error *err)
{
    matching self = {.lake = lake, .waiter = request->waiter, .table = table};
    size_t manifest_count = ((const sv_iceberg *)lake)->manifest_count - lake->list_count;
    if (manifest_count == 0)
        return SV_OK;
    sv_status status =
        sv_lake_gather(lake, lake->list_count, manifest_count, request, &self.found, err);
    if (status == SV_OK)
        status = sort_files(&self, err);
    for (size_t i = 0; status == SV_OK && i < count; i++)
        status = match_file(&self, &files[i], &out[i], err);
    if (status == SV_OK)
        link_neighbours(&self);
    sv_free(self.sorted);
    sv_candidates_free(&self.found);
    return status;
}
