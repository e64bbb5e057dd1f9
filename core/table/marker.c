#include "core/table/marker.h"

#include "core/io/objects.h"
#include "core/io/path.h"

sv_status sv_marker_refuse_pattern(const char *marker, const char *part, sv_error *err)
{
    if (!strchr(part, '*'))
        return SV_OK;
    return sv_fail(err, SV_UNSUPPORTED,
                   "require = %s: a marker is no pattern; only */NAME asks for one in each "
                   "partition",
                   marker);
}

const char *sv_marker_path_above(const char *path, size_t levels, const char *name, sv_arena *arena)
{
    size_t size_bytes = strlen(path);
    while (levels > 0 && size_bytes > 0)
        levels -= path[--size_bytes] == '/';
    return sv_arena_printf(arena, "%.*s/%s", (int)size_bytes, path, name);
}

sv_status sv_marker_check(const char *marker, const char *path, const char *table_name,
                          const sv_waiter *waiter, sv_error *err)
{
    sv_object found;
    sv_error cause;
    sv_status status = sv_stat(path, waiter, &found, &cause);
    if (status == SV_NOT_FOUND) { /* a name that exists is no pattern, whatever characters it has */
        char shown[PATH_MAX];
        sv_path_shown(marker, shown);
        SV_TRY(sv_marker_refuse_pattern(shown, shown, err));
        return sv_fail(err, SV_NOT_READY, "%s is not ready: its marker %s is missing", table_name,
                       shown);
    }
    if (status != SV_OK)
        *err = cause;
    return status;
}
