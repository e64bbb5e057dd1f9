/* sortedness.h: confirms that a column is in order, by decoding it. In order means that its values
 * never turn back, and that its NULLs stand together, as do its NaNs and its other values. */
#pragma once
#include "core/scan/query.h"

typedef enum { SV_ITEM_VALUE, SV_ITEM_NAN, SV_ITEM_NULL } sv_item_class;

typedef struct {
    sv_item_class class;
    sv_value value;
} sv_item;

sv_item sv_item_at(const sv_vector *vector, sv_storage storage, size_t row);

/* For cache keys that outlive a snapshot: a field's number changes as files join its table. */
uint64_t sv_hash_path(const sv_field *field, uint64_t seed);

/* Whether a chunk of the table's file is in order. The answer is remembered for the file's version;
 * unless may_decode is set, an answer that is not remembered is "no". */
SV_MUST_USE sv_status sv_order_confirm(const sv_table *table, size_t file, const sv_chunk *chunk,
                                       sv_order order, bool may_decode, bool *out, sv_error *err);

/* Fails with SV_CORRUPT unless the whole file keeps the claim. Remembered in the same way. */
SV_MUST_USE sv_status sv_order_assert(const sv_table *table, size_t file, const sv_reader *reader,
                                      const sv_sort_claim *claim, const sv_waiter *waiter,
                                      sv_error *err);

/* Checks the query's assert_sorted claims on one file: those on the columns that this filter tests
 * alone, or with a NULL filter all. Turning the sorted step off turns this off too. */
SV_MUST_USE sv_status sv_order_assert_file(const sv_query *query, size_t file,
                                           const sv_filter *filter, const sv_waiter *waiter,
                                           sv_error *err);
