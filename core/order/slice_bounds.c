/* slice_bounds.c: a bound is the key of an imaginary row that has the best possible value of each
 * sort key, and the slice's first position. It ends before the first key of which nothing is known.
 */
#include "core/order/slice_bounds.h"

#include <math.h>
#include <stdlib.h>

#include "core/column/literal.h"
#include "core/order/slice_summary.h"

typedef struct {
    const sv_order_input *input;
    sv_slice_bound *bounds;
} search;

/* Makes a vector of one row, or leaves it empty if the summary sets no bound. */
static sv_status best_value(const sv_order_key *key, const sv_summary *summary, sv_arena *arena,
                            sv_vector *out, sv_error *err)
{
    const sv_type *type = &key->column.field->type;
    if (summary->may_have_value && !(key->is_descending ? summary->has_max : summary->has_min))
        return SV_OK;
    bool is_nan = !summary->may_have_value && summary->may_be_nan && type->kind == SV_KIND_FLOAT;
    uint8_t is_null = !summary->may_have_value && !is_nan;
    sv_value value = is_nan               ? (sv_value){.f64 = NAN}
                     : key->is_descending ? summary->max
                                          : summary->min;
    if (!is_null && type->compares_as != SV_KIND_NULL)
        value = sv_comparable_value(type, value.bytes);
    *out = (sv_vector){.length = 1,
                       .nulls = sv_arena_copy(arena, &is_null, 1),
                       .values = sv_arena_copy(arena, &value, sizeof value)};
    return out->nulls && out->values ? SV_OK : sv_fail_memory(err);
}

static sv_status make_bound(const sv_order_input *input, sv_slice_summaries *summaries,
                            sv_records *records, sv_slice_bound *bound, sv_error *err)
{
    const sv_order_request *request = input->request;
    sv_vector *vectors = sv_arena_alloc(&summaries->arena, request->key_count, sizeof *vectors);
    if (!vectors)
        return sv_fail_memory(err);
    sv_sort_layout layout = input->keys_only.layout;
    for (layout.key_count = 0; layout.key_count < request->key_count; layout.key_count++) {
        const sv_order_key *key = &request->keys[layout.key_count];
        sv_summary summary;
        SV_TRY(sv_slice_summarize(summaries, key->column.field, &summary, err));
        SV_TRY(best_value(key, &summary, &summaries->arena, &vectors[layout.key_count], err));
        if (vectors[layout.key_count].length == 0)
            break;
    }
    SV_TRY(sv_records_make(records, &layout, &(sv_batch){1, vectors},
                           input->first_positions[bound->slice], NULL, err));
    sv_bytes key = sv_record_key(records->items[0]);
    key.size -= layout.key_count < request->key_count ? sv_record_position_bytes(&layout) : 0;
    bound->size = (uint8_t)SV_MIN(key.size, sizeof bound->bytes);
    memcpy(bound->bytes, key.data, bound->size);
    return SV_OK;
}

static sv_status find_bound(void *context, size_t slice, sv_error *err)
{
    const search *self = context;
    sv_slice_summaries summaries = {self->input->request->query,
                                    sv_scan_slice(self->input->scan, slice),
                                    .io.waiter = self->input->waiter};
    sv_records records = {0};
    self->bounds[slice].slice = slice;
    sv_status status = make_bound(self->input, &summaries, &records, &self->bounds[slice], err);
    sv_records_free(&records);
    sv_slice_summaries_close(&summaries);
    return status;
}

static int compare_bounds(const void *first, const void *second)
{
    const sv_slice_bound *a = first, *b = second;
    int order = sv_bytes_compare(sv_slice_bound_bytes(a), sv_slice_bound_bytes(b));
    return order ? order : (a->slice > b->slice) - (a->slice < b->slice);
}

sv_status sv_slice_bounds_find(const sv_order_input *input, sv_slice_bound *bounds, sv_error *err)
{
    SV_TRY(sv_parallel_for(input->slice_count, find_bound, &(search){input, bounds}, input->waiter,
                           err));
    qsort(bounds, input->slice_count, sizeof *bounds, compare_bounds);
    return SV_OK;
}
