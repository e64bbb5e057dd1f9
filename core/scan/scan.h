/* scan.h: runs a query, lazily and in any order.
 *
 * The table's rows are cut into slices: a region, or an even share of a large one. The cuts
 * depend on the files alone. Each slice is pruned and filtered when first asked about; its
 * selection is cached, and only the selected rows of other columns are ever decoded.
 * Counts and rows are those that the query gives.
 *
 * Threads: any. Messages name the file. */
#pragma once
#include <xxhash.h>

#include "core/scan/selection.h"
#include "core/scan/slices.h"

typedef struct sv_scan sv_scan;

/* Reads nothing. What the query borrows must outlive the scan. */
SV_MUST_USE sv_status sv_scan_open(const sv_query *query, sv_scan **out, sv_error *err);
/* The same, counting all that it reads. */
SV_MUST_USE sv_status sv_scan_open_counted(const sv_query *query, sv_io_counts *counts,
                                           sv_scan **out, sv_error *err);
void sv_scan_close(sv_scan *scan); /* accepts NULL */

/* Lets the scan use the selections that others of this name made of the same versions of files,
 * and leaves its own for them. The name must cover all else that chooses a file's rows. Call it
 * before the scan is used. */
void sv_scan_share_selections(sv_scan *scan, XXH128_hash_t name);

const sv_query *sv_scan_query(const sv_scan *scan);
const sv_slices *sv_scan_slices(const sv_scan *scan);

/* In table order. Files ruled out by their partition values have none, so a slice's position
 * depends on pruning; its bounds do not. */
size_t sv_scan_slice_count(const sv_scan *scan);
const sv_slice *sv_scan_slice(const sv_scan *scan, size_t slice);
/* The first slice at or after the table's region, or the count of slices. */
size_t sv_scan_find_region(const sv_scan *scan, size_t region_number);

/* How many rows the slice gives. Under an offset or a limit that counts the earlier slices too,
 * which is what the waiter can end. Remembered, so cheap to ask again. */
SV_MUST_USE sv_status sv_scan_count_slice(sv_scan *scan, size_t slice, const sv_waiter *waiter,
                                          uint32_t *out, sv_error *err);
/* How many rows all slices before end_slice give, counted in parallel. */
SV_MUST_USE sv_status sv_scan_count(sv_scan *scan, size_t end_slice, const sv_waiter *waiter,
                                    uint64_t *out, sv_error *err);
/* Whether the limit is already known to be reached by the end of this slice. Never scans. */
bool sv_scan_ends_with(sv_scan *scan, size_t slice);

/* The rows that the slice gives, from number `begin` to before number `end` or to the last. */
SV_MUST_USE sv_status sv_scan_select(sv_scan *scan, size_t slice, uint32_t begin, uint32_t end,
                                     const sv_waiter *waiter, sv_selection *out, sv_error *err);

/* Says that these rows are about to be decoded, so that a slow file is read ahead. */
void sv_scan_will_decode(sv_scan *scan, size_t slice, const sv_columns *columns,
                         const sv_row_hint *rows, const sv_waiter *waiter);
