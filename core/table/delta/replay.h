/* replay.h: works out which files are live after some log files. */
#pragma once
#include "core/table/delta/log_files.h"
#include "core/table/delta/snapshot.h"

/* Applies the files, oldest first, to `previous` or to nothing. Fills in the snapshot's parts, its
 * totals, `newest`, and the protocol and metadata. */
SV_MUST_USE sv_status sv_delta_replay(sv_delta_snapshot *delta, const sv_delta_snapshot *previous,
                                      const sv_log_file *const *files, size_t count,
                                      const sv_waiter *waiter, sv_error *err);
