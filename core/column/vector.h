/* vector.h: the values of one field for a batch of rows. A vector borrows everything, and its
 * field says how to read it.
 *
 * - A leaf is flat (values) or encoded (codes into a dictionary); that may change per batch.
 * - A struct or union has one child per field, each as long as itself and NULL wherever it is.
 *   A union's alternatives are NULL where the tag does not choose them.
 * - A list or map has offsets into its children. offsets[0] is 0, the last is the children's
 *   length, and a NULL row is empty.
 * - What lies under a NULL is harmless to use: any number, empty bytes, a code in range.
 * - Every array is aligned for its items. Every array, and every sv_bytes value even if empty,
 *   is followed by at least SV_SLACK_BYTES that may be read. */
#pragma once
#include "core/base/arena.h"
#include "core/column/type.h"

typedef struct {
    uint64_t id; /* an sv_unique_id, so that results per entry can be cached */
    size_t length;
    const void *values; /* none is NULL; may be unsorted, repeated or unused */
} sv_dictionary;

typedef struct sv_vector {
    size_t length;
    const uint8_t *nulls; /* 1 where the row is NULL, else 0; or no array if none is */
    const void *values;   /* int64_t, sv_i128, double or sv_bytes */
    const sv_dictionary *dictionary;
    const uint32_t *codes;
    const uint32_t *offsets; /* length + 1 */
    const struct sv_vector *children;
} sv_vector;

/* Some rows of a view: one vector per column, all of row_count. */
typedef struct {
    size_t row_count;
    const sv_vector *vectors;
} sv_batch;

enum { SV_BATCH_ROWS = 4096 }; /* the most rows in a batch; lists' children may be longer */

/* Zeros to point at, for an empty array or value that still needs its slack. */
extern const _Alignas(sv_i128) uint8_t sv_only_slack[SV_SLACK_BYTES];

/* The first eight bytes of a value that has slack, padded with zeros. Where two of these differ,
 * they order their values. */
static inline uint64_t sv_bytes_head(sv_bytes value)
{
    uint64_t head = __builtin_bswap64(sv_load_u64(value.data));
    return value.size < 8 ? head & ~(UINT64_MAX >> (8 * value.size)) : head;
}

/* For a loop over values that lie scattered in memory, as the survivors of a filter do. */
static inline void sv_prefetch_ahead(const sv_bytes *values, size_t index, size_t count)
{
    enum { VALUES_AHEAD = 16 };
    if (index + VALUES_AHEAD < count) {
        __builtin_prefetch(values[index + VALUES_AHEAD].data);
        __builtin_prefetch(values[index + VALUES_AHEAD].data + SV_SLACK_BYTES - 1);
    }
}

static inline bool sv_vector_is_null(const sv_vector *vector, size_t row)
{
    return vector->nulls && vector->nulls[row];
}

static inline sv_value sv_values_get(const void *values, sv_storage storage, size_t index)
{
    sv_value value = {.i128 = 0};
    if (storage == SV_STORAGE_I64 || storage == SV_STORAGE_F64)
        memcpy(&value, (const int64_t *)values + index, sizeof(int64_t));
    else
        memcpy(&value, (const sv_i128 *)values + index, sizeof(sv_i128));
    return value;
}

/* One value of a leaf, flat or encoded. For slow paths. */
static inline sv_value sv_vector_get(const sv_vector *vector, sv_storage storage, size_t row)
{
    if (vector->dictionary)
        return sv_values_get(vector->dictionary->values, storage, vector->codes[row]);
    return sv_values_get(vector->values, storage, row);
}

/* Copies values[indexes[i]] to to[i]. */
void sv_values_gather(const void *values, sv_storage storage, const uint32_t *indexes, size_t count,
                      void *to);

/* Moves value_count items of 1, 4, 8 or 16 bytes apart, in place, and puts the filler at the rows
 * that are NULL. Overwrites the item after the last row. */
void sv_values_spread(void *items, size_t item_bytes, size_t value_count, const uint8_t *nulls,
                      size_t row_count, const void *filler);

/* Gives the vector its own copy of its `count` children, for the caller to change. NULL if the
 * arena has no room. */
sv_vector *sv_vector_copy_children(sv_vector *vector, size_t count, sv_arena *arena);

/* Points *out at a leaf's values as a flat array, decoding them into *scratch if they are encoded.
 */
SV_MUST_USE sv_status sv_vector_flatten(const sv_vector *vector, sv_storage storage,
                                        sv_buffer *scratch, const void **out, sv_error *err);
