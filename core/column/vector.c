#include "core/column/vector.h"

_Static_assert(sizeof(sv_bytes) == sizeof(sv_i128), "values are 8 or 16 bytes wide");

const _Alignas(sv_i128) uint8_t sv_only_slack[SV_SLACK_BYTES] = {0};

static inline void gather(const uint8_t *values, size_t item_bytes, const uint32_t *indexes,
                          size_t count, uint8_t *to)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * item_bytes, values + indexes[i] * item_bytes, item_bytes);
}

void sv_values_gather(const void *values, sv_storage storage, const uint32_t *indexes, size_t count,
                      void *to)
{
    if (sv_storage_bytes(storage) == sizeof(int64_t))
        gather(values, sizeof(int64_t), indexes, count, to);
    else
        gather(values, sizeof(sv_i128), indexes, count, to);
}

/* Works from the back, and stops once the remaining items are in place. The filler is stored after
 * the last row, so choosing between it and a value is arithmetic on an index, not a branch. */
static inline void spread(uint8_t *items, size_t item_bytes, size_t value_count,
                          const uint8_t *nulls, size_t row_count, const void *filler)
{
    memcpy(items + row_count * item_bytes, filler, item_bytes);
    for (size_t row = row_count; row > value_count;) {
        size_t is_null = nulls[--row];
        value_count -= 1 - is_null;
        size_t from = value_count + ((row_count - value_count) & (0 - is_null));
        memmove(items + row * item_bytes, items + from * item_bytes, item_bytes);
    }
}

void sv_values_spread(void *items, size_t item_bytes, size_t value_count, const uint8_t *nulls,
                      size_t row_count, const void *filler)
{
    /* Constant sizes turn each copy into one move. */
    if (item_bytes == 1)
        spread(items, 1, value_count, nulls, row_count, filler);
    else if (item_bytes == 4)
        spread(items, 4, value_count, nulls, row_count, filler);
    else if (item_bytes == 8)
        spread(items, 8, value_count, nulls, row_count, filler);
    else
        spread(items, 16, value_count, nulls, row_count, filler);
}

sv_vector *sv_vector_copy_children(sv_vector *vector, size_t count, sv_arena *arena)
{
    sv_vector *children = sv_arena_copy(arena, vector->children, count * sizeof *children);
    if (children)
        vector->children = children;
    return children;
}

sv_status sv_vector_flatten(const sv_vector *vector, sv_storage storage, sv_buffer *scratch,
                            const void **out, sv_error *err)
{
    *out = vector->values;
    if (vector->dictionary) {
        SV_TRY(sv_buffer_resize(scratch, vector->length, sv_storage_bytes(storage), err));
        sv_values_gather(vector->dictionary->values, storage, vector->codes, vector->length,
                         scratch->data);
        *out = scratch->data;
    }
    return SV_OK;
}
