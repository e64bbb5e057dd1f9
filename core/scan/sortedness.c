#include "core/scan/sortedness.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "core/scan/batching.h"

#define IN_ORDER UINT64_MAX

sv_item sv_item_at(const sv_vector *vector, sv_storage storage, size_t row)
{
    if (sv_vector_is_null(vector, row))
        return (sv_item){.class = SV_ITEM_NULL};
    sv_value value = sv_vector_get(vector, storage, row);
    return (sv_item){storage == SV_STORAGE_F64 && isnan(value.f64) ? SV_ITEM_NAN : SV_ITEM_VALUE,
                     value};
}

/* One task decodes this many rows, so that a check can be cancelled and other scans get turns. */
#define PIECE_ROWS ((uint64_t)1 << 17)

/* Consecutive rows of one class, whose values are in order. */
typedef struct {
    uint64_t first_row;
    sv_item first, last;
    sv_buffer first_bytes, last_bytes;
} run;

/* How some rows go, up to the first that is out of order. Each class has one run at most. */
typedef struct {
    run runs[SV_ITEM_NULL + 1];
    size_t run_count;
    uint64_t first_wrong_row;
} outline;

typedef struct {
    sv_chunk chunk; /* its region is the first */
    size_t end_region;
    sv_order order;
    uint64_t column_hash;
} check;

typedef struct {
    const check *whole;
    size_t region;
    uint64_t first_row, end_row; /* in the region */
    uint64_t rows_before;        /* the region, among those that are checked */
    sv_cached *pin;              /* on its outline */
} piece;

static void free_outline(void *value)
{
    outline *self = value;
    for (size_t i = 0; i < self->run_count; i++) {
        sv_buffer_free(&self->runs[i].first_bytes);
        sv_buffer_free(&self->runs[i].last_bytes);
    }
    sv_free(self);
}

/* Adds the next row, or notes it as the first that is wrong. The item is only borrowed. */
static bool extend(outline *self, const check *wanted, const sv_item *item, uint64_t row)
{
    run *last = self->runs + self->run_count - (self->run_count > 0);
    bool fits = true;
    if (self->run_count == 0 || item->class != last->last.class) {
        for (size_t i = 0; i < self->run_count; i++)
            fits &= self->runs[i].first.class != item->class;
        if (fits)
            *(last = &self->runs[self->run_count++]) = (run){.first_row = row, .first = *item};
    } else if (item->class == SV_ITEM_VALUE) {
        int step = sv_value_compare(sv_type_storage(&wanted->chunk.field->type), &item->value,
                                    &last->last.value);
        fits = wanted->order == SV_ASCENDING ? step >= 0 : step <= 0;
    }
    if (fits)
        last->last = *item;
    else
        self->first_wrong_row = row;
    return fits;
}

/* Copies a value's bytes out of its batch, since the next batch takes their place. */
static sv_status keep_bytes(sv_item *item, sv_buffer *kept, sv_error *err)
{
    sv_bytes *bytes = &item->value.bytes;
    if (item->class != SV_ITEM_VALUE || bytes->data == kept->data)
        return SV_OK;
    kept->size = 0;
    SV_TRY(sv_buffer_append(kept, bytes->data, bytes->size, err));
    bytes->data = kept->data;
    return SV_OK;
}

static sv_status outline_batch(outline *self, const check *wanted, const sv_vector *vector,
                               uint64_t first_row, sv_error *err)
{
    sv_storage storage = sv_type_storage(&wanted->chunk.field->type);
    for (size_t i = 0; i < vector->length; i++) {
        sv_item item = sv_item_at(vector, storage, i);
        if (!extend(self, wanted, &item, first_row + i))
            break;
    }
    for (run *one = self->runs; storage == SV_STORAGE_BYTES && one < self->runs + self->run_count;
         one++) {
        SV_TRY(keep_bytes(&one->first, &one->first_bytes, err));
        SV_TRY(keep_bytes(&one->last, &one->last_bytes, err));
    }
    return SV_OK;
}

static sv_status outline_rows(outline *self, const piece *wanted, sv_error *err)
{
    sv_chunk chunk = wanted->whole->chunk;
    chunk.region = wanted->region;
    size_t batch_rows = 0;
    SV_TRY(sv_batch_rows(&chunk, &batch_rows, err));
    sv_row_hint hint = {.first_row = wanted->first_row, .end_row = wanted->end_row};
    sv_decoder *decoder = NULL;
    SV_TRY(chunk.reader->ops->open_decoder(&chunk, &hint, &decoder, err));
    sv_status status = SV_OK;
    for (uint64_t row = hint.first_row;
         status == SV_OK && row < hint.end_row && self->first_wrong_row == IN_ORDER;
         row += batch_rows) {
        sv_rows rows = {.first = row, .count = SV_MIN(batch_rows, hint.end_row - row)};
        sv_vector vector;
        status = decoder->decode(decoder, &rows, &vector, err);
        if (status == SV_OK)
            status = outline_batch(self, wanted->whole, &vector, row, err);
    }
    decoder->close(decoder);
    return status;
}

static sv_status load_outline(void *wanted, void **value, sv_error *err)
{
    outline *self = *value = sv_alloc(sizeof *self);
    if (!self)
        return sv_fail_memory(err);
    *self = (outline){.first_wrong_row = IN_ORDER};
    sv_status status = outline_rows(self, wanted, err);
    if (status != SV_OK)
        free_outline(self);
    return status;
}

uint64_t sv_hash_path(const sv_field *field, uint64_t seed)
{
    for (; field; field = field->parent) {
        const char *name = field->stored_name ? field->stored_name : field->name;
        seed = XXH3_64bits_withSeed(name, strlen(name), seed + (uint32_t)field->stable_id);
    }
    return seed;
}

/* Says which values of the file the field gives. Its name does not: tables can share a file, and
 * match one name to different stored fields, or read one stored field as different types. */
static uint64_t hash_column(const sv_table *table, size_t file, const sv_field *field)
{
    const sv_field *stored = sv_table_stored_field(table, file, field);
    if (stored)
        return sv_type_hash(&field->type, stored->id);
    return sv_hash_path(field, table->snapshot ? table->snapshot->schema_version : table->id);
}

static sv_cache_key key_of(const sv_cache_kind *kind, const check *wanted, size_t region,
                           uint64_t number)
{
    return (sv_cache_key){
        .kind = kind,
        .owner = wanted->chunk.reader->file->id,
        .scope = sv_io_scope(wanted->chunk.io),
        .part = {wanted->column_hash + wanted->order, (uint64_t)region << 32 | number}};
}

/* Cached, so that the scans that check one file at the same time share the work. */
static sv_status outline_piece(void *pieces, size_t index, sv_error *err)
{
    static const sv_cache_kind outlines = {.destroy = free_outline, .is_transient = true};
    piece *wanted = (piece *)pieces + index;
    sv_cache_key key =
        key_of(&outlines, wanted->whole, wanted->region, wanted->first_row / PIECE_ROWS);
    return sv_cache_await(&key, load_outline, wanted, sv_io_waiter(wanted->whole->chunk.io),
                          &wanted->pin, err);
}

static uint64_t join_outlines(const check *wanted, const piece *pieces, size_t count)
{
    outline whole = {.first_wrong_row = IN_ORDER};
    for (const piece *one = pieces; one < pieces + count; one++) {
        const outline *part = sv_cached_value(one->pin);
        for (const run *next = part->runs; next < part->runs + part->run_count; next++) {
            if (!extend(&whole, wanted, &next->first, one->rows_before + next->first_row))
                return whole.first_wrong_row;
            whole.runs[whole.run_count - 1].last = next->last;
        }
        if (part->first_wrong_row != IN_ORDER)
            return one->rows_before + part->first_wrong_row;
    }
    return IN_ORDER;
}

static sv_status cut_pieces(const check *wanted, sv_buffer *pieces, sv_error *err)
{
    piece next = {.whole = wanted};
    for (next.region = wanted->chunk.region; next.region < wanted->end_region; next.region++) {
        uint64_t row_count = wanted->chunk.reader->regions[next.region].row_count;
        for (next.first_row = 0; next.first_row < row_count; next.first_row = next.end_row) {
            next.end_row = next.first_row + SV_MIN(PIECE_ROWS, row_count - next.first_row);
            SV_TRY(sv_buffer_append(pieces, &next, sizeof next, err));
        }
        next.rows_before += row_count;
    }
    return SV_OK;
}

static sv_status check_pieces(const check *wanted, uint64_t *out, sv_error *err)
{
    sv_buffer list = {0};
    sv_status status = cut_pieces(wanted, &list, err);
    piece *pieces = (piece *)list.data;
    size_t count = list.size / sizeof *pieces;
    if (status == SV_OK)
        status = sv_parallel_for(count, outline_piece, pieces, sv_io_waiter(wanted->chunk.io), err);
    if (status == SV_OK)
        *out = join_outlines(wanted, pieces, count);
    for (size_t i = 0; i < count; i++)
        sv_cached_release(pieces[i].pin);
    sv_buffer_free(&list);
    return status;
}

static sv_status keep_row(void *row, void **value, sv_error *err)
{
    *value = sv_alloc(sizeof(uint64_t));
    if (!*value)
        return sv_fail_memory(err);
    memcpy(*value, row, sizeof(uint64_t));
    return SV_OK;
}

/* The work is done outside the loader, where other threads would have to wait for all of it. */
static sv_status find_first_wrong_row(const check *wanted, bool may_decode, uint64_t *out,
                                      sv_error *err)
{
    static const sv_cache_kind answers = {.destroy = sv_free};
    sv_cache_key key = key_of(&answers, wanted, wanted->chunk.region, wanted->end_region);
    sv_cached *answer = sv_cache_find(&key);
    if (!answer && may_decode) {
        SV_TRY(check_pieces(wanted, out, err));
        SV_TRY(sv_cache_get(&key, keep_row, out, &answer, err));
    }
    *out = answer ? *(const uint64_t *)sv_cached_value(answer) : 0;
    sv_cached_release(answer);
    return SV_OK;
}

sv_status sv_order_confirm(const sv_table *table, size_t file, const sv_chunk *chunk,
                           sv_order order, bool may_decode, bool *out, sv_error *err)
{
    check wanted = {*chunk, chunk->region + 1, order, hash_column(table, file, chunk->field)};
    uint64_t row = 0;
    SV_TRY(find_first_wrong_row(&wanted, may_decode, &row, err));
    *out = row == IN_ORDER;
    return SV_OK;
}

sv_status sv_order_assert(const sv_table *table, size_t file, const sv_reader *reader,
                          const sv_sort_claim *claim, const sv_waiter *waiter, sv_error *err)
{
    sv_io io = {.waiter = waiter};
    check wanted = {{reader, 0, claim->field, &io},
                    reader->region_count,
                    claim->order,
                    hash_column(table, file, claim->field)};
    uint64_t row = 0;
    SV_TRY(find_first_wrong_row(&wanted, true, &row, err));
    if (row == IN_ORDER)
        return SV_OK;
    char path[SV_FIELD_PATH_BYTES];
    return sv_fail(
        err, SV_CORRUPT, "column \"%s\": %s is false: row %" PRIu64 " is out of %s order",
        sv_field_path(claim->field, path), claim->is_checked ? "assert_sorted" : "sorted", row + 1,
        claim->order == SV_ASCENDING ? "ascending" : "descending");
}

static bool tests_alone(const sv_filter *filter, const sv_field *field)
{
    for (size_t i = 0; i < filter->child_count; i++)
        if (tests_alone(filter->children[i], field))
            return true;
    return filter->kind == SV_FILTER_TEST && filter->test->input_count == 1 &&
           filter->test->inputs[0] == field;
}

sv_status sv_order_assert_file(const sv_query *query, size_t file, const sv_filter *filter,
                               const sv_waiter *waiter, sv_error *err)
{
    sv_reader *reader = NULL;
    sv_status status = SV_OK;
    for (size_t i = 0; status == SV_OK && i < query->sort_claim_count; i++) {
        const sv_sort_claim *claim = &query->sort_claims[i];
        if (!claim->is_checked || query->off & 1U << SV_STEP_SORTED ||
            (filter && !tests_alone(filter, claim->field)))
            continue;
        if (!reader)
            status =
                sv_table_open_file(query->table, file, &(sv_io){.waiter = waiter}, &reader, err);
        if (status == SV_OK)
            status = sv_order_assert(query->table, file, reader, claim, waiter, err);
    }
    if (reader)
        reader->ops->close(reader);
    return sv_table_add_context(query->table, file, status, err);
}
