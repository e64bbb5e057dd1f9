/* choices.h: what the segments of a path, or the keys of a named view, have chosen so far. Plain
 * data that borrows everything.
 *
 * Whatever the order in which they are given, they act in this one: the query's sample and filter,
 * the sort, distinct, the offset and the limit. Columns are picked, dropped, and then renamed. */
#pragma once
#include "core/order/order.h"
#include "core/output/output.h"

/* What today, now, is.max and is.min stood for when a view's filters were parsed. */
typedef struct {
    uint64_t version;      /* a hash of the days, instants and extremes that filters resolved */
    int64_t since_seconds; /* the latest of those days' starts and instants; or 0 */
    int64_t until_seconds; /* when one of them changes; 0 for never */
} sv_resolved;

typedef struct {
    sv_query query;                       /* without a table; its offset and limit apply last */
    const sv_order_key *keys, *view_keys; /* the path's sort keys, then a named view's own */
    size_t key_count, view_key_count;
    bool is_distinct;

    sv_columns columns;
    sv_columns dropped;
    sv_columns renamed; /* under their old names */
    const char *const *new_names;

    sv_dialect dialect;
    sv_codec codec;
    bool must_have_rows;

    /* What the directory lists, if not its usual files: one view or one file for each value of a
     * column, or parts. */
    sv_column by;
    const sv_output_format *each_format, *part_format;
    uint64_t part_count; /* as asked for; 0 for parts of the usual size */

    sv_resolved resolved;
    unsigned given; /* which options were set, to refuse a second time */
} sv_choices;

static inline bool sv_choices_are_sorted(const sv_choices *choices)
{
    return choices->key_count + choices->view_key_count > 0;
}

/* The columns of the output, under their new names. SV_INVALID if none is left, or a new name is
 * taken. */
SV_MUST_USE sv_status sv_choices_output(const sv_choices *choices, sv_arena *arena, sv_columns *out,
                                        sv_error *err);

/* Fails if the table's files disagree on the type of a column that the rows depend on, or of one of
 * these. */
SV_MUST_USE sv_status sv_choices_check_conflicts(const sv_choices *choices,
                                                 const sv_columns *columns, sv_error *err);

/* Makes the request that sorts these columns of the query's rows and, under distinct, drops
 * repeated ones. The query's offset and limit move to the request, since they apply last. */
SV_MUST_USE sv_status sv_choices_order(const sv_choices *choices, sv_query *query,
                                       sv_columns columns, sv_arena *arena, sv_order_request *out,
                                       sv_error *err);

/* Wraps each column that the dialect rounds in a derived field that gives the rounded values. */
SV_MUST_USE sv_status sv_columns_round(const sv_columns *columns, const sv_dialect *dialect,
                                       sv_arena *arena, sv_columns *out, sv_error *err);
