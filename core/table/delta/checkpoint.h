/* checkpoint.h: reads the actions of a log file in either of its formats. */
#pragma once
#include "core/table/delta/actions.h"

/* Pins a part; sv_cached_value gives the sv_actions. A position counts bytes in a JSON file, and
 * rows in a Parquet checkpoint or sidecar. */
SV_MUST_USE sv_status sv_actions_pin(const sv_part_source *source, sv_cached **out, sv_error *err);

/* Fills an empty buffer with the position, a uint64_t, of each part of a checkpoint or a sidecar,
 * so that they can be read in parallel. Leaves it empty if only each part can tell the next. */
SV_MUST_USE sv_status sv_checkpoint_list_parts(const sv_part_source *source, sv_buffer *to,
                                               sv_error *err);
