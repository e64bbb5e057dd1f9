/* equality_deletes.c: joins a window of data rows with windows of deleted keys, so that memory is
 * bounded however many there are of either. A key is held as a 128-bit hash of its values.
 *
 * A streaming writer leaves thousands of small delete files. Their keys are merged, or each data
 * file would have to open each of them. */
#include "core/table/iceberg/equality_deletes.h"

#include <math.h>
#include <xxhash.h>

#include "core/table/iceberg/column_reader.h"
#include "core/table/iceberg/evidence.h"
#include "core/table/lake/files.h"

/* Larger files are worth opening one by one, since their statistics may exclude them. */
enum { LEAST_MERGED_FILES = 8, MOST_ROWS_PER_MERGED_FILE = 1024 };

/* The keys of some rows, in one allocation. */
typedef struct {
    size_t count, slot_count;
    uint32_t *slots; /* a hash table: 1 more than the first row with each key, or 0 */
    XXH128_hash_t keys[];
} key_set;

/* The keys of neighbouring delete files, newest first. Those that apply to a data file are then
 * the first so many. */
typedef struct {
    key_set *set;    /* NULL if the files are too large to merge */
    uint32_t ends[]; /* by file, oldest first: how many keys it and the newer ones have */
} merged_keys;

/* The key columns of one file. */
typedef struct {
    const sv_equality_key *key;
    sv_column_reader *columns;
    size_t region; /* this and the next two: the rows to hash */
    uint64_t first_row, end_row;
} key_reader;

/* The work for one window of data and one key. */
typedef struct {
    const sv_marking *window;
    sv_arena arena;
    key_reader data;
    sv_summary *summaries; /* of the data's region, per key column */
    key_set *rows;         /* made once some delete file may match */
    uint8_t *is_hit;       /* by the value of a slot of `rows`: whether that key is deleted */
} join;

static uint32_t *find_slot(const key_set *set, XXH128_hash_t key)
{
    for (size_t at = (uint32_t)key.low64 * set->slot_count >> 32;;
         at = at + 1 < set->slot_count ? at + 1 : 0)
        if (set->slots[at] == 0 || XXH128_isEqual(set->keys[set->slots[at] - 1], key))
            return &set->slots[at];
}

/* NULL equals NULL here, and NaN equals NaN. */
static XXH128_hash_t extend_key(XXH128_hash_t key, const sv_vector *values, sv_storage storage,
                                size_t row)
{
    uint64_t words[5] = {key.low64, key.high64, sv_vector_is_null(values, row)};
    if (!words[2]) {
        sv_value value = sv_vector_get(values, storage, row);
        if (storage == SV_STORAGE_F64 && isnan(value.f64))
            value.f64 = NAN;
        XXH128_hash_t bytes =
            storage == SV_STORAGE_BYTES ? XXH3_128bits(value.bytes.data, value.bytes.size) : key;
        memcpy(&words[3], storage == SV_STORAGE_BYTES ? (void *)&bytes : &value,
               sv_storage_bytes(storage));
    }
    return XXH3_128bits(words, sizeof words);
}

/* Extends the keys, which start as zeros, by each column in turn. */
static sv_status hash_rows(const key_reader *from, XXH128_hash_t *keys, sv_error *err)
{
    for (sv_column_reader *column = from->columns; column < from->columns + from->key->count;
         column++) {
        sv_storage storage = sv_type_storage(&column->field->type);
        SV_TRY(sv_column_reader_seek(column, from->region, from->first_row, from->end_row, err));
        for (size_t done = 0; done < from->end_row - from->first_row; done += SV_BATCH_ROWS) {
            sv_vector values;
            SV_TRY(sv_column_reader_read(column, from->first_row + done, &values, err));
            for (size_t i = 0; i < values.length; i++)
                keys[done + i] = extend_key(keys[done + i], &values, storage, i);
        }
    }
    return SV_OK;
}

static key_set *new_set(size_t count)
{
    size_t slot_count = 2 * count;
    key_set *set = sv_alloc_zeroed(1, sizeof *set + count * sizeof *set->keys +
                                          slot_count * sizeof *set->slots);
    if (set)
        *set = (key_set){count, slot_count, (uint32_t *)(set->keys + count)};
    return set;
}

static void fill_slots(key_set *set)
{
    for (size_t row = set->count; row > 0; row--)
        *find_slot(set, set->keys[row - 1]) = (uint32_t)row;
}

/* Takes a key_reader, and gives a key_set for sv_free. */
static sv_status load_keys(void *context, void **value, sv_error *err)
{
    const key_reader *from = context;
    key_set *set = new_set(from->end_row - from->first_row);
    sv_status status = set ? hash_rows(from, set->keys, err) : sv_fail_memory(err);
    if (status != SV_OK) {
        sv_free(set);
        return status;
    }
    fill_slots(set);
    *value = set;
    return SV_OK;
}

static void close_columns(key_reader *reader)
{
    for (size_t i = 0; reader->columns && i < reader->key->count; i++)
        sv_column_reader_close(&reader->columns[i]);
    sv_free(reader->columns);
}

static sv_status open_data_column(join *self, size_t index, sv_error *err)
{
    const sv_table_file *file = self->window->file;
    const sv_file_deletes *deletes = (const sv_file_deletes *)file->deletes;
    const sv_key_column *column = &self->data.key->columns[index];
    sv_buffer values = {0};
    sv_status status = sv_iceberg_absent_values(column->schema, column->defaults, deletes->spec,
                                                deletes->partition, &self->arena, &values, err);
    sv_constants constants = {sv_arena_copy(&self->arena, values.data, values.size),
                              values.size / sizeof(sv_constant)};
    sv_buffer_free(&values);
    SV_TRY(status);
    if (!constants.items)
        return sv_fail_memory(err);
    SV_TRY(sv_column_reader_open(file->file, file->format, column->schema, column->field, constants,
                                 self->window->io, &self->data.columns[index], err));
    return sv_column_reader_summarise(&self->data.columns[index], self->data.region, &self->arena,
                                      &self->summaries[index], err);
}

static sv_status open_data(join *self, sv_error *err)
{
    if (self->data.columns)
        return SV_OK;
    size_t count = self->data.key->count;
    self->data.columns = sv_alloc_zeroed(count, sizeof(sv_column_reader));
    self->summaries = sv_arena_alloc(&self->arena, count, sizeof(sv_summary));
    if (!self->data.columns || !self->summaries)
        return sv_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        SV_TRY(open_data_column(self, i, err));
    return SV_OK;
}

static sv_status open_deletes(const sv_delete_file *file, sv_io *io, key_reader *out, sv_error *err)
{
    *out = (key_reader){.key = file->key,
                        .columns = sv_alloc_zeroed(file->key->count, sizeof(sv_column_reader))};
    if (!out->columns)
        return sv_fail_memory(err);
    for (size_t i = 0; i < file->key->count; i++) {
        const sv_key_column *column = &file->key->columns[i];
        sv_format format = i ? out->columns->reader->format : SV_FORMAT_UNKNOWN;
        SV_TRY(sv_column_reader_open(file->file, format, column->schema, column->field,
                                     (sv_constants){0}, io, &out->columns[i], err));
        if (!out->columns[i].is_stored)
            return sv_field_add_context(
                column->field,
                sv_fail(err, SV_CORRUPT, "it is part of the key, but not in the file"), err);
    }
    return SV_OK;
}

static bool may_share_value(const sv_type *type, const sv_summary *a, const sv_summary *b)
{
    sv_storage storage = sv_type_storage(type);
    if ((a->may_be_null && b->may_be_null) ||
        (type->kind == SV_KIND_FLOAT && a->may_be_nan && b->may_be_nan))
        return true;
    return a->may_have_value && b->may_have_value &&
           !(a->has_min && b->has_max && sv_value_compare(storage, &a->min, &b->max) > 0) &&
           !(b->has_min && a->has_max && sv_value_compare(storage, &b->min, &a->max) > 0);
}

static sv_status may_match(const join *self, const key_reader *deletes, bool *out, sv_error *err)
{
    sv_arena arena = {0};
    sv_status status = SV_OK;
    *out = true;
    for (size_t i = 0; *out && i < deletes->key->count; i++) {
        const sv_column_reader *column = &deletes->columns[i];
        sv_summary summary;
        status = sv_column_reader_summarise(column, deletes->region, &arena, &summary, err);
        *out =
            status == SV_OK && may_share_value(&column->field->type, &self->summaries[i], &summary);
    }
    sv_arena_free(&arena);
    return status;
}

static sv_status hash_data(join *self, sv_error *err)
{
    if (!self->rows) {
        void *rows = NULL;
        SV_TRY(load_keys(&self->data, &rows, err));
        self->rows = rows;
    }
    if (!self->is_hit && !(self->is_hit = sv_arena_alloc(&self->arena, self->rows->count + 1, 1)))
        return sv_fail_memory(err);
    return SV_OK;
}

/* Only the first `count` deleted keys apply. Looks up the smaller side in the larger. */
static void mark_shared(join *self, const key_set *deleted, size_t count)
{
    const key_set *rows = self->rows;
    if (count <= rows->count) {
        for (size_t i = 0; i < count; i++)
            self->is_hit[*find_slot(rows, deleted->keys[i])] = 1;
        return;
    }
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t slot = *find_slot(deleted, rows->keys[i]);
        if (slot && slot <= count)
            self->is_hit[*find_slot(rows, rows->keys[i])] = 1;
    }
}

static sv_status join_region(join *self, const sv_file *file, key_reader *deletes, sv_error *err)
{
    static const sv_cache_kind kind = {.destroy = sv_free};
    SV_TRY(hash_data(self, err));
    uint64_t count = deletes->columns->reader->regions[deletes->region].row_count;
    for (deletes->first_row = 0; deletes->first_row < count;
         deletes->first_row = deletes->end_row) {
        deletes->end_row = SV_MIN(deletes->first_row + SV_WINDOW_ROWS, count);
        sv_cache_key key = {.kind = &kind,
                            .owner = file->id,
                            .part = {deletes->key->version,
                                     deletes->region << 32 | deletes->first_row / SV_WINDOW_ROWS}};
        sv_cached *pin = NULL;
        SV_TRY(sv_waiter_check(sv_io_waiter(self->window->io), err));
        SV_TRY(sv_cache_await(&key, load_keys, deletes, sv_io_waiter(self->window->io), &pin, err));
        mark_shared(self, sv_cached_value(pin), deletes->end_row - deletes->first_row);
        sv_cached_release(pin);
    }
    return SV_OK;
}

static sv_status join_file(join *self, const sv_delete_file *file, sv_error *err)
{
    key_reader deletes;
    sv_status status = open_deletes(file, self->window->io, &deletes, err);
    for (; status == SV_OK && deletes.region < deletes.columns->reader->region_count;
         deletes.region++) {
        bool is_needed = false;
        status = may_match(self, &deletes, &is_needed, err);
        if (is_needed)
            status = join_region(self, file->file, &deletes, err);
    }
    close_columns(&deletes);
    return status;
}

static const sv_file_deletes *deletes_of(const join *self)
{
    return (const sv_file_deletes *)self->window->file->deletes;
}

static sv_status join_each_file(join *self, sv_delete_run files, sv_error *err)
{
    for (const sv_delete_file *one = files.items; one < files.items + files.count; one++) {
        if (one->key != self->data.key)
            continue;
        SV_TRY(open_data(self, err));
        SV_TRY(
            sv_lake_add_context(deletes_of(self)->lake, one->file, join_file(self, one, err), err));
    }
    return SV_OK;
}

typedef struct {
    const join *join;
    sv_delete_run files;
} merging;

/* Adds the file's rows to *count. Hashes them too if there is a set, whose room was counted. */
static sv_status add_file(const merging *self, const sv_delete_file *file, key_set *to,
                          size_t *count, sv_error *err)
{
    if (file->key != self->join->data.key)
        return SV_OK;
    sv_io *io = self->join->window->io;
    SV_TRY(sv_waiter_check(sv_io_waiter(io), err));
    key_reader from;
    sv_status status = open_deletes(file, io, &from, err);
    for (; status == SV_OK && from.region < from.columns->reader->region_count; from.region++) {
        from.end_row = from.columns->reader->regions[from.region].row_count;
        if (to && from.end_row > to->count - *count)
            status = sv_fail(err, SV_STALE, "it changed while it was read");
        else if (to && from.end_row > 0)
            status = hash_rows(&from, to->keys + *count, err);
        *count += SV_MIN(from.end_row, SV_WINDOW_ROWS + 1); /* so that the sum cannot wrap */
    }
    close_columns(&from);
    return sv_lake_add_context(deletes_of(self->join)->lake, file->file, status, err);
}

static sv_status merge(const merging *self, merged_keys *to, sv_error *err)
{
    size_t most = SV_MIN(self->files.count * MOST_ROWS_PER_MERGED_FILE, SV_WINDOW_ROWS), count = 0;
    for (size_t i = 0; i < self->files.count; i++) {
        SV_TRY(add_file(self, &self->files.items[i], NULL, &count, err));
        if (count > most)
            return SV_OK;
    }
    if (!(to->set = new_set(count)))
        return sv_fail_memory(err);
    count = 0;
    for (size_t i = self->files.count; i-- > 0;) {
        SV_TRY(add_file(self, &self->files.items[i], to->set, &count, err));
        to->ends[i] = (uint32_t)count;
    }
    fill_slots(to->set);
    return SV_OK;
}

static void destroy_merged(void *value)
{
    sv_free(((merged_keys *)value)->set);
    sv_free(value);
}

static sv_status load_merged(void *context, void **value, sv_error *err)
{
    const merging *self = context;
    merged_keys *merged =
        sv_alloc_zeroed(1, sizeof *merged + self->files.count * sizeof *merged->ends);
    if (!merged)
        return sv_fail_memory(err);
    sv_status status = merge(self, merged, err);
    if (status == SV_OK)
        *value = merged;
    else
        destroy_merged(merged);
    return status;
}

static sv_status pin_merged(const join *self, sv_delete_run files, sv_cached **out, sv_error *err)
{
    static const sv_cache_kind kind = {.destroy = destroy_merged};
    sv_cache_key key = sv_delete_run_key(&kind, files);
    key.part[1] = self->data.key->version;
    return sv_cache_await(&key, load_merged, &(merging){self, files},
                          sv_io_waiter(self->window->io), out, err);
}

static sv_status join_merged(join *self, const merged_keys *merged, size_t older_count,
                             sv_error *err)
{
    if (merged->ends[older_count] == 0)
        return SV_OK;
    SV_TRY(open_data(self, err));
    SV_TRY(hash_data(self, err));
    mark_shared(self, merged->set, merged->ends[older_count]);
    return SV_OK;
}

/* The first `older_count` files do not apply to this data file. They are merged all the same, so
 * that one merge serves every data file. Files too large to merge are tried in halves. */
static sv_status join_neighbours(join *self, sv_delete_run files, size_t older_count, sv_error *err)
{
    if (older_count >= files.count)
        return SV_OK;
    if (files.count < LEAST_MERGED_FILES)
        return join_each_file(
            self, (sv_delete_run){files.items + older_count, files.count - older_count}, err);
    sv_cached *pin = NULL;
    SV_TRY(pin_merged(self, files, &pin, err));
    const merged_keys *merged = sv_cached_value(pin);
    bool is_merged = merged->set != NULL;
    sv_status status = is_merged ? join_merged(self, merged, older_count, err) : SV_OK;
    sv_cached_release(pin);
    if (is_merged)
        return status;
    size_t half = files.count / 2;
    SV_TRY(join_neighbours(self, (sv_delete_run){files.items, half}, older_count, err));
    return join_neighbours(self, (sv_delete_run){files.items + half, files.count - half},
                           older_count - SV_MIN(older_count, half), err);
}

static sv_status join_files(join *self, sv_row_bits *to, sv_error *err)
{
    for (size_t scope = SV_SCOPE_PARTITION; scope <= SV_SCOPE_TABLE; scope++) {
        sv_delete_run run = deletes_of(self)->runs[scope];
        if (run.count > 0)
            SV_TRY(
                join_neighbours(self, sv_delete_run_with_older(run), run.items->older_count, err));
    }
    for (size_t row = 0; self->is_hit && row < self->rows->count; row++)
        if (self->is_hit[*find_slot(self->rows, self->rows->keys[row])])
            SV_TRY(sv_row_bits_set(to, row, err));
    return SV_OK;
}

sv_status sv_find_equal_rows(const sv_marking *window, sv_row_bits *to, sv_error *err)
{
    const sv_file_deletes *deletes = (const sv_file_deletes *)window->file->deletes;
    for (const sv_equality_key *key = deletes->keys; key; key = key->next) {
        join self = {.window = window,
                     .data = {key, NULL, window->region, window->first_row,
                              window->first_row + window->row_count}};
        sv_status status = join_files(&self, to, err);
        close_columns(&self.data);
        sv_free(self.rows);
        sv_arena_free(&self.arena);
        SV_TRY(status);
    }
    return SV_OK;
}
