/* column_values.c: each slice gathers its values in a hash set, and then adds them to a shared one.
 * Of the slices that share a partition value, one is tried first: if it has a row, the rest are
 * never read. */
#include "core/view/column_values.h"
#include "core/base/lock.h"
#include "core/column/literal.h"
#include "core/scan/slice_reader.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

enum { FIRST_SLOT_COUNT = 64 };

typedef struct {
    sv_storage storage;
    sv_arena *arena; /* takes the values' bytes */
    sv_buffer values;
    size_t count;
    uint32_t *slots; /* a position among the values, plus 1; or 0 */
    size_t slot_count;
    bool has_nan, has_null, is_past_limit;
} value_set;

static sv_value *values_of(const value_set *set)
{
    return (sv_value *)set->values.data;
}

static void set_free(value_set *set)
{
    sv_buffer_free(&set->values);
    sv_free(set->slots);
}

static uint32_t *slot_of(const value_set *set, const sv_value *value)
{
    uint64_t hash = set->storage == SV_STORAGE_BYTES
                        ? XXH3_64bits(value->bytes.data, value->bytes.size)
                        : XXH3_64bits(value, sv_storage_bytes(set->storage));
    for (;; hash++) {
        uint32_t *slot = &set->slots[hash & (set->slot_count - 1)];
        if (!*slot || sv_value_compare(set->storage, &values_of(set)[*slot - 1], value) == 0)
            return slot;
    }
}

static sv_status set_grow(value_set *set, sv_error *err)
{
    size_t slot_count = SV_MAX(set->slot_count * 2, FIRST_SLOT_COUNT);
    uint32_t *slots = sv_alloc_zeroed(slot_count, sizeof *slots);
    if (!slots)
        return sv_fail_memory(err);
    sv_free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (size_t i = 0; i < set->count; i++)
        *slot_of(set, &values_of(set)[i]) = (uint32_t)i + 1;
    return SV_OK;
}

/* Past the limit this fails, which only serves to end the search. */
static sv_status check_count(value_set *set, sv_error *err)
{
    set->is_past_limit = set->count + set->has_nan + set->has_null > SV_MAX_COLUMN_VALUES;
    return set->is_past_limit ? sv_fail(err, SV_TOO_BIG, "too many values") : SV_OK;
}

static sv_status set_add(value_set *set, sv_value value, sv_error *err)
{
    if (set->storage == SV_STORAGE_F64 && isnan(value.f64)) {
        set->has_nan = true;
        return SV_OK;
    }
    if (set->storage == SV_STORAGE_F64 && value.f64 == 0)
        value.f64 = 0; /* -0.0 too */
    if (set->count * 2 >= set->slot_count)
        SV_TRY(set_grow(set, err));
    uint32_t *slot = slot_of(set, &value);
    if (*slot)
        return SV_OK;
    if (set->storage == SV_STORAGE_BYTES) {
        value.bytes.data = sv_arena_copy(set->arena, value.bytes.data, value.bytes.size);
        if (!value.bytes.data)
            return sv_fail_memory(err);
    }
    SV_TRY(sv_buffer_append(&set->values, &value, sizeof value, err));
    *slot = (uint32_t)++set->count;
    return check_count(set, err);
}

/* Which entries of the current dictionary were added already. */
typedef struct {
    uint64_t dictionary_id;
    sv_buffer flags;
} seen_codes;

static sv_status add_vector(value_set *set, const sv_vector *vector, seen_codes *seen,
                            sv_error *err)
{
    const sv_dictionary *dictionary = vector->dictionary;
    if (dictionary && (!seen->flags.data || dictionary->id != seen->dictionary_id)) {
        SV_TRY(sv_buffer_resize(&seen->flags, dictionary->length + 1, 1, err));
        memset(seen->flags.data, 0, seen->flags.size);
        seen->dictionary_id = dictionary->id;
    }
    for (size_t row = 0; row < vector->length; row++) {
        if (sv_vector_is_null(vector, row)) {
            set->has_null = true;
        } else if (!dictionary || !seen->flags.data[vector->codes[row]]) {
            SV_TRY(set_add(set, sv_vector_get(vector, set->storage, row), err));
            if (dictionary)
                seen->flags.data[vector->codes[row]] = 1;
        }
    }
    return SV_OK;
}

typedef struct {
    sv_scan *scan;
    const sv_column *column;
    const sv_waiter *waiter;
    sv_mutex lock;
    value_set found;
    sv_slices by_statistics; /* the same slices, planned from footers alone */
    bool *is_skipped;        /* by slice: its one value has been found */
} search;

static sv_status read_slice(const search *self, size_t slice, value_set *set, sv_error *err)
{
    sv_columns columns = {self->column, 1};
    sv_slice_reader *reader = NULL;
    SV_TRY(sv_slice_reader_open(self->scan, slice, 0, UINT32_MAX, &columns, self->waiter, &reader,
                                err));
    seen_codes seen = {0};
    sv_batch batch;
    sv_status status;
    while ((status = sv_slice_reader_next(reader, &batch, err)) == SV_OK && batch.row_count) {
        status = add_vector(set, &batch.vectors[0], &seen, err);
        if (status != SV_OK)
            break;
    }
    sv_buffer_free(&seen.flags);
    sv_slice_reader_close(reader);
    return status;
}

static sv_status merge(value_set *into, const value_set *from, sv_error *err)
{
    into->has_nan |= from->has_nan;
    into->has_null |= from->has_null;
    for (size_t i = 0; i < from->count; i++)
        SV_TRY(set_add(into, values_of(from)[i], err));
    return check_count(into, err);
}

static sv_status search_slice(void *context, size_t slice, sv_error *err)
{
    search *self = context;
    if (self->is_skipped[slice] || (slice > 0 && sv_scan_ends_with(self->scan, slice - 1)))
        return SV_OK;
    sv_arena arena = {0};
    value_set set = {.storage = self->found.storage, .arena = &arena};
    sv_status status = read_slice(self, slice, &set, err);
    if (status == SV_OK || set.is_past_limit) {
        sv_lock(&self->lock);
        status = merge(&self->found, &set, err);
        sv_unlock(&self->lock);
    }
    set_free(&set);
    sv_arena_free(&arena);
    return status;
}

/* Whether the column has one and the same value throughout both slices. */
static bool share_value(const search *self, size_t first, size_t second)
{
    const sv_table *table = sv_scan_query(self->scan)->table;
    const sv_field *field = self->column->field;
    sv_summary a, b;
    return sv_table_constant(table, sv_scan_slice(self->scan, first)->file, field, &a) &&
           sv_table_constant(table, sv_scan_slice(self->scan, second)->file, field, &b) &&
           a.has_min && b.has_min && sv_value_compare(self->found.storage, &a.min, &b.min) == 0;
}

/* Only chooses which slice is tried first, so a failure is left for the scan to report. */
static bool is_accepted_whole(const search *self, size_t slice)
{
    const sv_slice *rows = &self->by_statistics.items[slice].bounds;
    sv_cached *pin = NULL;
    if (sv_slices_plan(&self->by_statistics, slice, &(sv_io){.waiter = self->waiter}, &pin,
                       &(sv_error){0}) != SV_OK)
        return false;
    const sv_plan *plan = sv_cached_value(pin);
    uint64_t accepted = sv_verdicts_count(plan->verdicts, SV_ALL, rows->first_row,
                                          rows->first_row + rows->row_count);
    sv_cached_release(pin);
    return accepted == rows->row_count;
}

/* Does nothing unless the slice is the first of several in a row that share a value. */
static sv_status try_partition(void *context, size_t first, sv_error *err)
{
    search *self = context;
    if (first > 0 && share_value(self, first - 1, first))
        return SV_OK;
    size_t end = first + 1, tried = first;
    while (end < sv_scan_slice_count(self->scan) && share_value(self, first, end))
        end++;
    if (end == first + 1)
        return SV_OK;
    while (tried < end && !is_accepted_whole(self, tried))
        tried++;
    tried = tried < end ? tried : first;
    uint32_t row_count = 0;
    SV_TRY(sv_scan_count_slice(self->scan, tried, self->waiter, &row_count, err));
    for (size_t slice = first; row_count > 0 && slice < end; slice++)
        self->is_skipped[slice] = slice != tried;
    return SV_OK;
}

/* This is not done in three cases. Without a filter, a partition value costs no read anyway. Under
 * an offset or a limit, every slice must be counted. In a named view, hidden rows would decide
 * whether a slice that fails is read. */
static sv_status skip_repeated_partitions(search *self, sv_error *err)
{
    sv_query query = *sv_scan_query(self->scan);
    if (!query.filter || sv_query_has_window(&query) || query.within)
        return SV_OK;
    query.off |= ~(1U << SV_STEP_CONSTANT | 1U << SV_STEP_STATS);
    sv_status status = sv_slices_cut(&query, NULL, &self->by_statistics, err);
    if (status == SV_OK)
        status = sv_parallel_for(self->by_statistics.count, try_partition, self, self->waiter, err);
    sv_slices_free(&self->by_statistics);
    return status;
}

/* Some partition values compare by what they spell, so "07" and "7" are one. */
static int compare_in_filter(const sv_type *type, const sv_value *a, const sv_value *b)
{
    if (!type->compares_as)
        return sv_value_compare(sv_type_storage(type), a, b);
    sv_type compared = sv_comparable_type(type);
    sv_value first = sv_comparable_value(type, a->bytes),
             second = sv_comparable_value(type, b->bytes);
    return sv_value_compare(sv_type_storage(&compared), &first, &second);
}

static int compare_values(const void *a, const void *b, void *type)
{
    int order = compare_in_filter(type, a, b);
    return order ? order : sv_value_compare(sv_type_storage(type), a, b);
}

static sv_status put_in_order(const value_set *set, const sv_type *type, sv_column_values *out,
                              sv_error *err)
{
    sv_value *values = sv_arena_alloc(set->arena, set->count + 1, sizeof *values);
    if (!values)
        return sv_fail_memory(err);
    if (set->count)
        qsort_r(values_of(set), set->count, sizeof *values, compare_values, (void *)type);
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++)
        if (i == 0 || compare_in_filter(type, &values[count - 1], &values_of(set)[i]) != 0)
            values[count++] = values_of(set)[i];
    *out = (sv_column_values){values, count, set->has_nan, set->has_null, false};
    return SV_OK;
}

sv_status sv_column_values_find(sv_scan *scan, const sv_column *column, const sv_waiter *waiter,
                                sv_arena *arena, sv_column_values *out, sv_error *err)
{
    const sv_type *type = &column->field->type;
    search self = {.scan = scan,
                   .column = column,
                   .waiter = waiter,
                   .lock = SV_MUTEX(SV_LOCK_JOB),
                   .found = {.storage = sv_type_storage(type), .arena = arena}};
    self.is_skipped = sv_arena_alloc(arena, sv_scan_slice_count(scan), sizeof *self.is_skipped);
    sv_status status = self.is_skipped ? skip_repeated_partitions(&self, err) : sv_fail_memory(err);
    if (status == SV_OK)
        status = sv_parallel_for(sv_scan_slice_count(scan), search_slice, &self, waiter, err);
    if (self.found.is_past_limit) {
        *out = (sv_column_values){.is_past_limit = true};
        status = SV_OK;
    } else if (status == SV_OK) {
        status = put_in_order(&self.found, type, out, err);
    }
    set_free(&self.found);
    return status;
}
