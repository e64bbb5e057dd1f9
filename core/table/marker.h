/* marker.h: the file that `require` names, which says that a table's writer has finished. */
#pragma once
#include "core/base/arena.h"
#include "core/io/store.h"

/* Whether `require` asks for a marker in each partition, rather than for one of the whole table. */
static inline bool sv_marker_is_per_partition(const char *marker)
{
    return marker[0] == '*' && marker[1] == '/';
}

/* Fails if this part of the marker holds a "*", which would be taken literally and never found. */
SV_MUST_USE sv_status sv_marker_refuse_pattern(const char *marker, const char *part, sv_error *err);

/* The path of a name in the directory so many levels above `path`; NULL on failure. */
SV_MUST_USE const char *sv_marker_path_above(const char *path, size_t levels, const char *name,
                                             sv_arena *arena);

/* Looks for a whole table's marker at `path`. SV_NOT_READY while it is missing. */
SV_MUST_USE sv_status sv_marker_check(const char *marker, const char *path, const char *table_name,
                                      const sv_waiter *waiter, sv_error *err);
