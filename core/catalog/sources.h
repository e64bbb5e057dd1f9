/* sources.h: picks the table source that reads a path. */
#pragma once
#include "core/table/source.h"

/* Takes a snapshot of the table at the path, by the first source that recognises it. `previous`
 * may be NULL. */
SV_MUST_USE sv_status sv_snapshot_load(const char *path, const sv_table_options *options,
                                       const sv_snapshot *previous, const sv_waiter *waiter,
                                       const sv_snapshot **out, sv_error *err);
