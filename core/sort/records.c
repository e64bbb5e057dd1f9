/* records.c: every value starts with a compact integer (compact.h), or is the byte for NULL.
 *
 *                 In a key                                   In a payload
 *   64 bits       the number; a double's bits, reordered     the number; a double's bits
 *   128 bits      the upper half, then eight more bytes      the same
 *   bytes         0, the bytes with 1 after each 0, 0, 0     the length, then the bytes
 *   struct                                                   0, then its fields
 *   list, map                                                the length, then each item's fields
 *
 * A descending key holds the complement of the number or of the bytes. Records are written a
 * column at a time, each into room for the most that it could take. */
#include "core/sort/records.h"

#include <math.h>

#include "core/sort/compact.h"

enum {
    MOST_VALUE_BYTES = SV_COMPACT_MOST_BYTES + sizeof(uint64_t), /* but for a string's own */
    SHORT_BYTES = 32, /* shorter strings are copied as this many bytes, which needs no call */
    BLOCK_ROWS = 128, /* so that the records being written stay in the CPU's cache */
};

/* The rows that are being written. */
typedef struct {
    size_t first, count;
    uint8_t *ends[BLOCK_ROWS];
} block;

SV_INLINE uint8_t *put_wide(uint8_t *to, sv_i128 value)
{
    to = sv_compact_put(to, (int64_t)(value >> 64));
    sv_store_u64(to, __builtin_bswap64((uint64_t)value));
    return to + sizeof(uint64_t);
}

static uint8_t *put_escaped(uint8_t *to, sv_bytes value, bool is_descending)
{
    *to++ = SV_COMPACT_ZERO;
    uint8_t *start = to;
    for (const uint8_t *zero; (zero = memchr(value.data, 0, value.size));) {
        size_t size_bytes = (size_t)(zero + 1 - value.data);
        to = mempcpy(to, value.data, size_bytes);
        *to++ = 1;
        value = (sv_bytes){zero + 1, value.size - size_bytes};
    }
    to = mempcpy(mempcpy(to, value.data, value.size), "\0", 2);
    for (uint8_t *at = start; is_descending && at < to; at += sizeof(uint64_t))
        sv_store_u64(at, ~sv_load_u64(at));
    return to;
}

/* An integer that orders as the double with these bits does, and is the same for -0.0 and 0.0. */
SV_INLINE int64_t ordered_bits(int64_t bits)
{
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

SV_INLINE uint8_t *put_key(uint8_t *to, sv_storage storage, sv_value value, bool is_descending)
{
    int64_t complement = is_descending ? -1 : 0;
    if (storage == SV_STORAGE_BYTES)
        return put_escaped(to, value.bytes, is_descending);
    if (storage == SV_STORAGE_I128)
        return put_wide(to, value.i128 ^ complement);
    if (storage == SV_STORAGE_F64 && isnan(value.f64)) {
        *to = SV_COMPACT_NAN;
        return to + 1;
    }
    return sv_compact_put(to, (storage == SV_STORAGE_F64 ? ordered_bits(value.i64) : value.i64) ^
                                  complement);
}

SV_INLINE uint8_t *put_payload(uint8_t *to, sv_storage storage, sv_value value, bool unifies_nan)
{
    if (storage == SV_STORAGE_I128)
        return put_wide(to, value.i128);
    if (storage == SV_STORAGE_F64 && unifies_nan && isnan(value.f64))
        value.f64 = NAN;
    if (storage != SV_STORAGE_BYTES)
        return sv_compact_put(to, value.i64);
    to = sv_compact_put(to, (int64_t)value.bytes.size);
    if (value.bytes.size <= SHORT_BYTES)
        memcpy(to, value.bytes.data, SHORT_BYTES);
    else
        memcpy(to, value.bytes.data, value.bytes.size);
    return to + value.bytes.size;
}

/* `option` is is_descending for a key, and unifies_nan for a payload. */
SV_INLINE void put_leaves_as(block *rows, sv_vector vector, sv_storage storage, bool is_key,
                             bool option)
{
    const void *values = vector.dictionary ? vector.dictionary->values : vector.values;
    for (size_t i = 0, row = rows->first, count = rows->count; i < count; i++, row++) {
        if (sv_vector_is_null(&vector, row)) {
            *rows->ends[i]++ = SV_COMPACT_NULL;
            continue;
        }
        sv_value value =
            sv_values_get(values, storage, vector.dictionary ? vector.codes[row] : row);
        rows->ends[i] = is_key ? put_key(rows->ends[i], storage, value, option)
                               : put_payload(rows->ends[i], storage, value, option);
    }
}

/* Makes a loop of its own for each storage. */
SV_INLINE void put_leaves(block *rows, const sv_vector *vector, sv_storage storage, bool is_key,
                          bool option)
{
    if (storage == SV_STORAGE_I64)
        put_leaves_as(rows, *vector, SV_STORAGE_I64, is_key, option);
    else if (storage == SV_STORAGE_F64)
        put_leaves_as(rows, *vector, SV_STORAGE_F64, is_key, option);
    else if (storage == SV_STORAGE_I128)
        put_leaves_as(rows, *vector, SV_STORAGE_I128, is_key, option);
    else
        put_leaves_as(rows, *vector, SV_STORAGE_BYTES, is_key, option);
}

static uint8_t *put_nested(uint8_t *to, const sv_field *field, const sv_vector *vector, size_t row,
                           bool unifies_nan)
{
    if (sv_vector_is_null(vector, row)) {
        *to = SV_COMPACT_NULL;
        return to + 1;
    }
    if (!sv_type_is_nested(&field->type)) {
        sv_storage storage = sv_type_storage(&field->type);
        return put_payload(to, storage, sv_vector_get(vector, storage, row), unifies_nan);
    }
    bool repeats = sv_type_repeats(&field->type);
    size_t first = repeats ? vector->offsets[row] : row;
    size_t end = repeats ? vector->offsets[row + 1] : row + 1;
    to = sv_compact_put(to, repeats ? (int64_t)(end - first) : 0);
    for (size_t item = first; item < end; item++)
        for (uint32_t i = 0; i < field->child_count; i++)
            to = put_nested(to, &field->children[i], &vector->children[i], item, unifies_nan);
    return to;
}

static size_t most_bytes_of(sv_storage storage)
{
    return storage == SV_STORAGE_I128 ? MOST_VALUE_BYTES : SV_COMPACT_MOST_BYTES;
}

static sv_bytes bytes_at(const sv_vector *vector, size_t row)
{
    return sv_vector_is_null(vector, row) ? (sv_bytes){sv_only_slack, 0}
                                          : sv_vector_get(vector, SV_STORAGE_BYTES, row).bytes;
}

/* The most that a field's values from `first` to before `end` take in a payload. */
static size_t measure(const sv_field *field, const sv_vector *vector, size_t first, size_t end)
{
    sv_storage storage = sv_type_storage(&field->type);
    size_t size_bytes = (end - first) * most_bytes_of(storage);
    for (size_t row = first; storage == SV_STORAGE_BYTES && row < end; row++)
        size_bytes += bytes_at(vector, row).size;
    if (sv_type_repeats(&field->type) && first < end) {
        first = vector->offsets[first];
        end = vector->offsets[end];
    }
    for (uint32_t i = 0; first < end && i < field->child_count; i++)
        size_bytes += measure(&field->children[i], &vector->children[i], first, end);
    return size_bytes;
}

void sv_records_measure(const sv_sort_layout *layout, const sv_batch *batch, size_t *sizes)
{
    memset(sizes, 0, batch->row_count * sizeof *sizes);
    size_t fixed_bytes = sizeof(uint64_t) + SV_RECORD_TRAILER_BYTES + SHORT_BYTES;
    for (const sv_sort_key *key = layout->keys; key < layout->keys + layout->key_count; key++) {
        fixed_bytes += most_bytes_of(key->storage);
        for (size_t row = 0; key->storage == SV_STORAGE_BYTES && row < batch->row_count; row++)
            sizes[row] += 2 * bytes_at(&batch->vectors[key->vector], row).size;
    }
    for (size_t column = 0; column < layout->payload.count; column++) {
        const sv_field *field = layout->payload.items[column].field;
        const sv_vector *vector = &batch->vectors[column];
        sv_storage storage = sv_type_storage(&field->type);
        fixed_bytes += most_bytes_of(storage);
        for (size_t row = 0; storage == SV_STORAGE_BYTES && row < batch->row_count; row++)
            sizes[row] += bytes_at(vector, row).size;
        for (size_t row = 0; storage == SV_STORAGE_NESTED && row < batch->row_count; row++)
            sizes[row] += measure(field, vector, row, row + 1);
    }
    for (size_t row = 0; row < batch->row_count; row++)
        sizes[row] += fixed_bytes;
}

static void put_column(block *rows, const sv_field *field, const sv_vector *vector,
                       bool unifies_nan)
{
    if (!sv_type_is_nested(&field->type)) {
        put_leaves(rows, vector, sv_type_storage(&field->type), false, unifies_nan);
        return;
    }
    for (size_t i = 0; i < rows->count; i++)
        rows->ends[i] = put_nested(rows->ends[i], field, vector, rows->first + i, unifies_nan);
}

static void put_block(block *rows, const sv_sort_layout *layout, const sv_batch *batch,
                      uint64_t first_position, const uint32_t *picks, sv_bytes *items)
{
    for (const sv_sort_key *key = layout->keys; key < layout->keys + layout->key_count; key++)
        put_leaves(rows, &batch->vectors[key->vector], key->storage, true, key->is_descending);
    size_t position_bytes = sv_record_position_bytes(layout);
    uint32_t key_sizes[BLOCK_ROWS];
    size_t count = rows->count;
    for (size_t i = 0, row = rows->first; i < count; i++, row++) {
        uint64_t position = first_position + (picks ? picks[row] : row);
        sv_store_u64(rows->ends[i], __builtin_bswap64(position << (64 - 8 * position_bytes)));
        rows->ends[i] += position_bytes;
        key_sizes[i] = (uint32_t)(rows->ends[i] - items[row].data);
    }
    for (size_t i = 0; i < layout->payload.count; i++)
        put_column(rows, layout->payload.items[i].field, &batch->vectors[i], layout->unifies_nan);
    for (size_t i = 0, row = rows->first; i < count; i++, row++) {
        sv_store_u32(rows->ends[i], key_sizes[i]);
        items[row].size = (size_t)(rows->ends[i] - items[row].data) + SV_RECORD_TRAILER_BYTES;
    }
}

sv_status sv_records_make(sv_records *records, const sv_sort_layout *layout, const sv_batch *batch,
                          uint64_t first_position, const uint32_t *picks, sv_error *err)
{
    size_t count = batch->row_count;
    records->count = records->bytes.size = 0;
    SV_TRY(sv_buffer_resize(&records->rows, count, sizeof(sv_bytes), err));
    SV_TRY(sv_buffer_resize(&records->sizes, count, sizeof(size_t), err));
    sv_bytes *items = records->items = (sv_bytes *)records->rows.data;
    size_t *sizes = (size_t *)records->sizes.data, total_bytes = 0;
    sv_records_measure(layout, batch, sizes);
    for (size_t row = 0; row < count; row++)
        total_bytes += sizes[row];
    SV_TRY(sv_buffer_reserve(&records->bytes, total_bytes, err));
    uint8_t *next = records->bytes.data;
    block rows;
    for (rows.first = 0; rows.first < count; rows.first += BLOCK_ROWS) {
        rows.count = SV_MIN(count - rows.first, BLOCK_ROWS);
        for (size_t i = 0; i < rows.count; i++) {
            items[rows.first + i].data = rows.ends[i] = next;
            next += sizes[rows.first + i];
        }
        put_block(&rows, layout, batch, first_position, picks, items);
    }
    records->count = count;
    return SV_OK;
}

/* NULL and NaN come after any number, so whatever their bits say, no row is lost. */
bool sv_records_may_reach(const sv_sort_layout *layout, const sv_batch *batch, sv_bytes key)
{
    const sv_sort_key *first = layout->keys;
    if (layout->key_count == 0 || sv_storage_bytes(first->storage) != sizeof(int64_t) ||
        key.data[0] >= SV_COMPACT_NAN)
        return true;
    int64_t greatest = sv_compact_take(&key.data), complement = first->is_descending ? -1 : 0;
    const sv_vector *vector = &batch->vectors[first->vector];
    const void *values = vector->dictionary ? vector->dictionary->values : vector->values;
    for (size_t row = 0; row < batch->row_count; row++) {
        int64_t number =
            sv_values_get(values, SV_STORAGE_I64, vector->dictionary ? vector->codes[row] : row)
                .i64;
        if (((first->storage == SV_STORAGE_F64 ? ordered_bits(number) : number) ^ complement) <=
            greatest)
            return true;
    }
    return false;
}

void sv_records_free(sv_records *records)
{
    sv_buffer_free(&records->bytes);
    sv_buffer_free(&records->rows);
    sv_buffer_free(&records->sizes);
}

uint64_t sv_record_position(const sv_sort_layout *layout, sv_bytes record)
{
    size_t size_bytes = sv_record_position_bytes(layout);
    const uint8_t *start = record.data + sv_record_key(record).size - size_bytes;
    return __builtin_bswap64(sv_load_u64(start)) >> (64 - 8 * size_bytes);
}

bool sv_record_starts_with_nan(sv_bytes record)
{
    return record.data[0] == SV_COMPACT_NAN;
}
