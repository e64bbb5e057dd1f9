/* position_deletes.c: a delete file may cover many data files, so it is read once, and its
 * positions are cached as differences, which take a byte or two each. */
#include "core/table/iceberg/position_deletes.h"

#include <stdlib.h>
#include <xxhash.h>

#include "core/base/cursor.h"
#include "core/table/iceberg/column_reader.h"
#include "core/table/lake/files.h"
#include "core/table/lake/types.h"

enum { LONGEST_VARINT = 10 };

/* Consecutive rows of a delete file that name one data file. */
typedef struct {
    XXH128_hash_t hostless_path;
    uint64_t whole_path;
    bool has_host;
    size_t start, end; /* in `steps` */
} run;

typedef struct {
    sv_buffer runs;  /* by hostless_path */
    sv_buffer steps; /* varints: each position less the one before in its run, modulo 2^64 */
} positions;

typedef struct {
    sv_file *file;
    sv_io *io;
    sv_schema schema;
    sv_column_reader paths, rows;
    positions *to;
    sv_buffer last_path;
    uint64_t last_row;
} loading;

static run run_of_path(sv_bytes path)
{
    sv_bytes hostless = sv_path_without_host(path);
    return (run){.hostless_path = XXH3_128bits(hostless.data, hostless.size),
                 .whole_path = XXH3_64bits(path.data, path.size),
                 .has_host = sv_path_has_host(path)};
}

/* The lists in this file are sorted by the hash of a path, with which each of their items starts.
 */
static void sort_by_path(sv_buffer *list, size_t item_bytes)
{
    if (list->size)
        qsort(list->data, list->size / item_bytes, item_bytes, XXH128_cmp);
}

/* Returns how many items have the hash. They start at *first. */
static size_t find_by_path(const sv_buffer *list, size_t item_bytes, XXH128_hash_t path,
                           size_t *first)
{
    size_t count = list->size / item_bytes, low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (XXH128_cmp(list->data + middle * item_bytes, &path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = *first = low;
    while (end < count && XXH128_cmp(list->data + end * item_bytes, &path) == 0)
        end++;
    return end - low;
}

static sv_status start_run(loading *self, sv_bytes path, sv_error *err)
{
    run started = run_of_path(path);
    started.start = self->to->steps.size;
    self->last_row = self->last_path.size = 0;
    SV_TRY(sv_buffer_append(&self->last_path, path.data, path.size, err));
    return sv_buffer_append(&self->to->runs, &started, sizeof started, err);
}

static sv_status add_batch(loading *self, const sv_vector *paths, const sv_vector *rows,
                           sv_error *err)
{
    sv_buffer *steps = &self->to->steps, *runs = &self->to->runs;
    SV_TRY(sv_buffer_reserve(steps, rows->length * LONGEST_VARINT, err));
    for (size_t i = 0; i < rows->length; i++) {
        if (sv_vector_is_null(paths, i) || sv_vector_is_null(rows, i))
            return sv_fail(err, SV_CORRUPT, "a position delete lacks its file_path or pos");
        bool is_same_code = i > 0 && paths->dictionary && paths->codes[i] == paths->codes[i - 1];
        sv_bytes path = sv_vector_get(paths, SV_STORAGE_BYTES, i).bytes;
        if (!is_same_code &&
            (runs->size == 0 ||
             !sv_bytes_equal(path, (sv_bytes){self->last_path.data, self->last_path.size})))
            SV_TRY(start_run(self, path, err));
        uint64_t row = (uint64_t)sv_vector_get(rows, SV_STORAGE_I64, i).i64,
                 step = row - self->last_row;
        self->last_row = row;
        for (; step >= 0x80; step >>= 7)
            steps->data[steps->size++] = (uint8_t)(step | 0x80);
        steps->data[steps->size++] = (uint8_t)step;
        ((run *)(runs->data + runs->size))[-1].end = steps->size;
    }
    return SV_OK;
}

static sv_status open_columns(loading *self, sv_error *err)
{
    sv_field *root = &self->schema.root;
    SV_TRY(sv_lake_nest(root, SV_KIND_STRUCT, 2, &self->schema.arena, err));
    root->children[0] = (sv_field){.name = "file_path",
                                   .type.kind = SV_KIND_TEXT,
                                   .is_nullable = true,
                                   .has_stable_id = true,
                                   .stable_id = SV_DELETED_PATH_ID};
    root->children[1] = (sv_field){.name = "pos",
                                   .type = {.kind = SV_KIND_INTEGER, .bits = 64},
                                   .is_nullable = true,
                                   .has_stable_id = true,
                                   .stable_id = SV_DELETED_POSITION_ID};
    SV_TRY(sv_schema_finish(&self->schema, err));
    SV_TRY(sv_column_reader_open(self->file, SV_FORMAT_UNKNOWN, &self->schema, &root->children[0],
                                 (sv_constants){0}, self->io, &self->paths, err));
    return sv_column_reader_open(self->file, self->paths.reader->format, &self->schema,
                                 &root->children[1], (sv_constants){0}, self->io, &self->rows, err);
}

static sv_status read_positions(loading *self, sv_error *err)
{
    SV_TRY(open_columns(self, err));
    const sv_reader *reader = self->rows.reader;
    for (size_t region = 0; region < reader->region_count; region++) {
        uint64_t count = reader->regions[region].row_count;
        SV_TRY(sv_column_reader_seek(&self->paths, region, 0, count, err));
        SV_TRY(sv_column_reader_seek(&self->rows, region, 0, count, err));
        for (uint64_t row = 0; row < count; row += SV_BATCH_ROWS) {
            sv_vector paths, rows;
            SV_TRY(sv_column_reader_read(&self->paths, row, &paths, err));
            SV_TRY(sv_column_reader_read(&self->rows, row, &rows, err));
            SV_TRY(add_batch(self, &paths, &rows, err));
        }
    }
    sort_by_path(&self->to->runs, sizeof(run));
    return SV_OK;
}

static void destroy_positions(void *value)
{
    positions *self = value;
    sv_buffer_free(&self->runs);
    sv_buffer_free(&self->steps);
    sv_free(self);
}

static sv_status load_positions(void *context, void **value, sv_error *err)
{
    loading *self = context;
    if (!(self->to = sv_alloc_zeroed(1, sizeof *self->to)))
        return sv_fail_memory(err);
    sv_status status = read_positions(self, err);
    sv_column_reader_close(&self->paths);
    sv_column_reader_close(&self->rows);
    sv_schema_free(&self->schema);
    sv_buffer_free(&self->last_path);
    if (status == SV_OK)
        *value = self->to;
    else
        destroy_positions(self->to);
    return status;
}

static sv_status set_run(const positions *all, const run *one, sv_row_bits *to, sv_error *err)
{
    sv_cursor steps = {all->steps.data, one->end, one->start, "positions"};
    for (uint64_t row = 0, step = 0; sv_cursor_left(&steps) > 0; row += step) {
        SV_TRY(sv_cursor_varint(&steps, &step, err));
        SV_TRY(sv_row_bits_set(to, row + step, err));
    }
    return SV_OK;
}

static sv_status set_positions(const positions *all, const char *path, sv_row_bits *to,
                               sv_error *err)
{
    const run *runs = (const run *)all->runs.data, wanted = run_of_path(sv_bytes_of(path));
    size_t first, count = find_by_path(&all->runs, sizeof(run), wanted.hostless_path, &first);
    for (size_t i = first; i < first + count; i++)
        SV_TRY(runs[i].whole_path == wanted.whole_path
                   ? set_run(all, &runs[i], to, err)
                   : sv_check_other_host(runs[i].has_host, path, err));
    return SV_OK;
}

static sv_status pin_positions(const sv_delete_file *one, sv_io *io, sv_cached **out, sv_error *err)
{
    static const sv_cache_kind kind = {.destroy = destroy_positions};
    return sv_cache_await(&(sv_cache_key){.kind = &kind, .owner = one->file->id}, load_positions,
                          &(loading){.file = one->file, .io = io}, sv_io_waiter(io), out, err);
}

static sv_status apply_file(const sv_marking *marking, const sv_delete_file *one, sv_row_bits *to,
                            sv_error *err)
{
    const sv_file_deletes *deletes = (const sv_file_deletes *)marking->file->deletes;
    const sv_delete_details *details = &one->details;
    sv_cached *pin = NULL;
    sv_status status = details->kind == SV_DELETES_VECTOR
                           ? sv_read_stored_vector(one->file, details->offset, details->size_bytes,
                                                   details->cardinality, marking->io, to, err)
                           : pin_positions(one, marking->io, &pin, err);
    if (pin)
        status = set_positions(sv_cached_value(pin), deletes->path, to, err);
    sv_cached_release(pin);
    return sv_lake_add_context(deletes->lake, one->file, status, err);
}

/* Says that a delete file of a partition has positions for a data file. With a sorted list of
 * these, each data file need not look into every delete file. */
typedef struct {
    XXH128_hash_t hostless_path;
    size_t file; /* its place in the run */
} mention;

typedef struct {
    const sv_marking *marking;
    sv_delete_run files;
} listing;

static sv_status add_mentions(const listing *self, size_t file, sv_buffer *to, sv_error *err)
{
    const sv_lake *lake = ((const sv_file_deletes *)self->marking->file->deletes)->lake;
    const sv_delete_file *one = &self->files.items[file];
    sv_cached *pin = NULL;
    SV_TRY(sv_waiter_check(sv_io_waiter(self->marking->io), err));
    SV_TRY(sv_lake_add_context(lake, one->file, pin_positions(one, self->marking->io, &pin, err),
                               err));
    const sv_buffer *all = &((const positions *)sv_cached_value(pin))->runs;
    const run *runs = (const run *)all->data;
    sv_status status = SV_OK;
    for (size_t i = 0; status == SV_OK && i < all->size / sizeof *runs; i++)
        if (i == 0 || !XXH128_isEqual(runs[i - 1].hostless_path, runs[i].hostless_path))
            status =
                sv_buffer_append(to, &(mention){runs[i].hostless_path, file}, sizeof(mention), err);
    sv_cached_release(pin);
    return status;
}

static void destroy_mentions(void *value)
{
    sv_buffer_free(value);
    sv_free(value);
}

static sv_status load_mentions(void *context, void **value, sv_error *err)
{
    const listing *self = context;
    sv_buffer *list = sv_alloc_zeroed(1, sizeof *list);
    if (!list)
        return sv_fail_memory(err);
    sv_status status = SV_OK;
    for (size_t i = 0; status == SV_OK && i < self->files.count; i++)
        if (self->files.items[i].details.kind == SV_DELETES_POSITIONS)
            status = add_mentions(self, i, list, err);
    if (status != SV_OK) {
        destroy_mentions(list);
        return status;
    }
    sort_by_path(list, sizeof(mention));
    *value = list;
    return SV_OK;
}

static sv_status apply_partition(const sv_marking *marking, sv_row_bits *to, sv_error *err)
{
    static const sv_cache_kind kind = {.destroy = destroy_mentions};
    const sv_file_deletes *deletes = (const sv_file_deletes *)marking->file->deletes;
    sv_delete_run applying = deletes->runs[SV_SCOPE_PARTITION];
    if (applying.count == 0)
        return SV_OK;
    sv_delete_run files = sv_delete_run_with_older(applying);
    sv_cache_key key = sv_delete_run_key(&kind, files);
    sv_cached *pin = NULL;
    SV_TRY(sv_cache_await(&key, load_mentions, &(listing){marking, files},
                          sv_io_waiter(marking->io), &pin, err));
    const sv_buffer *list = sv_cached_value(pin);
    XXH128_hash_t path = run_of_path(sv_bytes_of(deletes->path)).hostless_path;
    size_t first, count = find_by_path(list, sizeof(mention), path, &first);
    sv_status status = SV_OK;
    for (size_t i = first; status == SV_OK && i < first + count; i++) {
        const sv_delete_file *one = files.items + ((const mention *)list->data)[i].file;
        if (one >= applying.items)
            status = apply_file(marking, one, to, err);
    }
    sv_cached_release(pin);
    return status;
}

sv_status sv_find_deleted_positions(const sv_marking *marking, sv_row_bits *to, sv_error *err)
{
    const sv_file_deletes *self = (const sv_file_deletes *)marking->file->deletes;
    if (self->vector)
        return apply_file(marking, self->vector, to, err);
    sv_delete_run own = self->runs[SV_SCOPE_FILE];
    for (size_t i = 0; i < own.count; i++)
        if (own.items[i].details.kind == SV_DELETES_POSITIONS)
            SV_TRY(apply_file(marking, &own.items[i], to, err));
    return apply_partition(marking, to, err);
}
