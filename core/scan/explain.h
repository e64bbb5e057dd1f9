/* explain.h: runs a query with cold caches, and counts what it skips and reads. */
#pragma once
#include "core/scan/prune/plan.h"

typedef struct {
    const sv_filter *filter; /* a test */
    uint64_t rows_tested;    /* 0: metadata settled it, or other filters left it nothing */
    uint64_t rows_passed;
    sv_push push; /* if there is a statement */
} sv_test_counts;

typedef struct {
    uint64_t files_total, files_scanned;
    uint64_t regions_total, regions_scanned;
    uint64_t rows_total;
    uint64_t rows_scanned;   /* the total less every step's rows_skipped */
    uint64_t rows_unreached; /* of those scanned, left alone because the limit was reached */
    uint64_t rows_matched;   /* that the view gives */
    uint64_t pages_read;
    uint64_t directories_listed, footers_read; /* to find the files */
    uint64_t requests;                         /* to a remote store, those included */
    uint64_t bytes_total, bytes_read;
    uint64_t files_without_index; /* scanned for want of a current, sound data index */
    sv_steps_off step_set;        /* a bit for each step that the table has */
    sv_step_counts steps[SV_STEP_COUNT];
    sv_test_counts *tests; /* in the order written */
    size_t test_count;
    const char *statement; /* that a database ran; or NULL */
} sv_explanation;

SV_MUST_USE sv_status sv_explain(const sv_query *query, const sv_columns *columns,
                                 const sv_waiter *waiter, sv_arena *arena, sv_explanation *out,
                                 sv_error *err);
