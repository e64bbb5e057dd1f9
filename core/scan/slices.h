/* slices.h: a query's table cut into slices, with what is known about each so far: its region's
 * plan, and how many of its rows match. Threads: any. */
#pragma once
#include "core/scan/prune/plan.h"

typedef struct {
    size_t file;
    size_t region;        /* within the file */
    size_t region_number; /* within the table, or within the query's only_file */
    uint64_t first_row;   /* within the region */
    uint32_t row_count;
} sv_slice;

#define SV_UNCOUNTED UINT32_MAX

typedef struct {
    sv_slice bounds;
    _Atomic uint32_t matches; /* live rows that pass the sample and the filter, or SV_UNCOUNTED */
    uint64_t matches_before;  /* in earlier slices, once the scan has summed them */
} sv_slice_state;

typedef struct {
    uint64_t id; /* owns what is cached for this query alone */
    /* Who history.h counts as asking: a scan and those that it lies within are one. It is 0 for an
     * explanation, and for a scan of all rows, which kept pages would hardly speed up. */
    uint64_t asker_id;
    sv_query query;
    sv_program program;
    sv_io_counts *counts;  /* only an explanation has any */
    sv_slice_state *items; /* and one more, for the sum of all */
    size_t count;
} sv_slices;

/* Reads nothing. Free the result after a failure too. */
SV_MUST_USE sv_status sv_slices_cut(const sv_query *query, sv_io_counts *counts, sv_slices *out,
                                    sv_error *err);
void sv_slices_free(sv_slices *slices);

sv_region_context sv_slices_context(const sv_slices *slices, size_t slice, sv_io *io);

/* Pins the sv_plan of the slice's region. The query must have a filter. */
SV_MUST_USE sv_status sv_slices_plan(const sv_slices *slices, size_t slice, sv_io *io,
                                     sv_cached **out, sv_error *err);

/* Puts the name of the slice's file before the message of a failure, and passes the status on. */
sv_status sv_slices_add_context(const sv_slices *slices, size_t slice, sv_status status,
                                sv_error *err);
