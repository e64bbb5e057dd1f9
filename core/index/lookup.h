/* lookup.h: asks a data index which rows of its source pass a filter. The index is pruned and
 * filtered by the same planner and executor as any file, so it is never loaded whole. */
#pragma once
#include "core/index/descriptor.h"
#include "core/scan/prune/plan.h"

/* The filter reads only the keys. Appends the ascending row numbers, as uint64_t, to *rows.
 * SV_TOO_BIG if that would cost more than scanning the source. */
SV_MUST_USE sv_status sv_index_lookup(const sv_index *index, const sv_columns *keys,
                                      const sv_filter *filter, const sv_region_context *source,
                                      sv_buffer *rows, sv_error *err);
