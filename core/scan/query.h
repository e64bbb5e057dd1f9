/* query.h: which rows of a table are wanted, and what may be used to find them. Plain data that
 * borrows everything. */
#pragma once
#include "core/base/pool.h"
#include "core/filter/filter.h"
#include "core/table/step_names.h"
#include "core/table/table.h"

/* The configuration's word that each file is in order. NULLs and NaNs stand at an end. */
typedef struct {
    const sv_field *field; /* a leaf with no list above it */
    sv_order order;
    bool is_checked; /* assert_sorted: verified once per file version, and an error if false */
} sv_sort_claim;

struct sv_planner;
typedef sv_status (*sv_step)(struct sv_planner *planner, sv_error *err);

#define SV_NO_LIMIT UINT64_MAX

/* Rows are chosen in the order of these members: live rows, sample, filter, offset, limit. */
typedef struct sv_query {
    const sv_table *table;
    /* The live rows are those that this query gives, on the same table, or else those that are not
     * deleted. No test sees any other row, and no option turns that off. */
    const struct sv_query *within;
    bool includes_deleted;          /* for building a data index */
    const sv_table_file *only_file; /* likewise: one of the table's files; or NULL for all */
    double sample_share;            /* above 0; 0 keeps every row */
    const sv_filter *filter;        /* NULL keeps every row */
    uint64_t offset;
    uint64_t limit; /* SV_NO_LIMIT for none */
    sv_steps_off off;
    bool is_serial;    /* test in the order written */
    bool has_siblings; /* other queries of the same columns are about to follow */

    const sv_sort_claim *sort_claims;
    size_t sort_claim_count;
    sv_step index_step;               /* looks rows up in the indexes below; or NULL */
    const char *index_directory;      /* holds this table's data indexes; or NULL */
    const sv_columns *memory_indexes; /* the key columns of each index to keep in memory */
    size_t memory_index_count;
} sv_query;

static inline bool sv_query_has_window(const sv_query *query)
{
    return query->offset > 0 || query->limit != SV_NO_LIMIT;
}

/* The claim about this field, or NULL. */
static inline const sv_sort_claim *sv_query_claim(const sv_query *query, const sv_field *field)
{
    for (size_t i = 0; i < query->sort_claim_count; i++)
        if (query->sort_claims[i].field == field)
            return &query->sort_claims[i];
    return NULL;
}
