#include "core/table/directory/tree.h"

#include <strings.h>

#include "core/base/numbers.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/table/directory/transactional.h"
#include "core/table/marker.h"

/* Finds the segment at which a pattern starts, or gives NULL. A name that exists is no pattern,
 * whatever characters it has. */
static sv_status find_pattern(const char *path, const sv_waiter *waiter, sv_arena *arena,
                              const char **out, sv_error *err)
{
    if (!strncasecmp(path, "http://", strlen("http://")) ||
        !strncasecmp(path, "https://", strlen("https://")))
        return SV_OK; /* the web has no listings, and its "?" starts a query */
    for (const char *at = path; (at = sv_pattern_find_wildcard(at));) {
        at = strchrnul(at, '/');
        const char *literal = sv_arena_copy(arena, path, (size_t)(at - path));
        if (!literal)
            return sv_fail_memory(err);
        sv_object found;
        sv_status status = sv_stat(literal, waiter, &found, err);
        if (status == SV_NOT_FOUND) {
            *out = path + (sv_path_name(literal) - literal);
            break;
        }
        SV_TRY(status);
    }
    return SV_OK;
}

static sv_status split_path(const char **path, const sv_waiter *waiter, sv_arena *arena,
                            sv_pattern *out, sv_error *err)
{
    const char *pattern = NULL;
    SV_TRY(find_pattern(*path, waiter, arena, &pattern, err));
    if (!pattern)
        return SV_OK;
    SV_TRY(sv_pattern_parse(pattern, arena, out, err));
    const char *start =
        pattern == *path ? "." : sv_arena_copy(arena, *path, (size_t)(pattern - *path));
    *path = start ? sv_path_trim(arena, start) : NULL;
    return *path ? SV_OK : sv_fail_memory(err);
}

/* A table below a table is ready as a whole if it lies at or below a partition's marker. The top
 * table's own marker counts only for the files beside it. */
static sv_status find_marker_above(sv_tree *tree, const char *path, size_t depth,
                                   const sv_waiter *waiter, sv_arena *arena, sv_error *err)
{
    size_t nearest = tree->is_file ? 1 : 0;
    const char *marker_path = NULL;
    sv_status status = SV_NOT_FOUND;
    for (size_t level = SV_MAX(depth - 1, nearest) + 1;
         status == SV_NOT_FOUND && level-- > nearest;) {
        marker_path = sv_marker_path_above(path, level, tree->partition_marker, arena);
        status =
            marker_path ? sv_stat(marker_path, waiter, &(sv_object){0}, err) : sv_fail_memory(err);
    }
    if (status != SV_OK && status != SV_NOT_FOUND)
        return status;
    if (status == SV_OK || tree->is_file) {
        tree->marker_path = marker_path;
        tree->partition_marker = NULL;
    }
    return SV_OK;
}

/* The marker of a table that is one file lies beside it. */
static sv_status place_marker(sv_tree *tree, const char *path, const char *marker, size_t depth,
                              const sv_waiter *waiter, sv_arena *arena, sv_error *err)
{
    if (sv_marker_is_per_partition(marker)) {
        if (tree->is_file && depth == 0)
            return sv_fail(err, SV_UNSUPPORTED,
                           "require = %s: a table of one file has no partition directories",
                           marker);
        SV_TRY(sv_marker_refuse_pattern(marker, sv_path_name(marker), err));
        tree->partition_marker = sv_arena_printf(arena, "%s", sv_path_name(marker));
        if (!tree->partition_marker)
            return sv_fail_memory(err);
        return depth > 0 ? find_marker_above(tree, path, depth, waiter, arena, err) : SV_OK;
    }
    if (marker[0] == '/' || sv_path_is_remote(marker))
        tree->marker_path = sv_arena_printf(arena, "%s", marker);
    else if (depth > 0)
        tree->marker_path = sv_marker_path_above(path, depth, marker, arena);
    else if (tree->is_file)
        return sv_path_beside(path, marker, arena, &tree->marker_path, err);
    else
        tree->marker_path = sv_path_join(arena, tree->real_path, marker);
    return tree->marker_path ? SV_OK : sv_fail_memory(err);
}

sv_status sv_tree_find(const char *path, const sv_table_options *options, const sv_waiter *waiter,
                       sv_arena *arena, sv_tree *out, sv_error *err)
{
    *out =
        (sv_tree){.is_raw = options->is_raw, .object = sv_arena_alloc(arena, 1, sizeof(sv_object))};
    if (!out->object)
        return sv_fail_memory(err);
    if (options->may_be_pattern)
        SV_TRY(split_path(&path, waiter, arena, &out->pattern, err));
    char real[PATH_MAX];
    SV_TRY(sv_resolve(path, real, err));
    SV_TRY(sv_stat_existing(real, waiter, out->object, err));
    out->name = sv_path_name(path);
    out->real_path = sv_arena_printf(arena, "%s", real);
    if (!out->real_path)
        return sv_fail_memory(err);
    out->is_file = out->object->kind != SV_ENTRY_DIRECTORY && out->pattern.count == 0;
    if (!out->is_file && !out->is_raw)
        SV_TRY(sv_refuse_inside_lake(real, NULL, waiter, err));
    return options->required_marker ? place_marker(out, path, options->required_marker,
                                                   options->depth, waiter, arena, err)
                                    : SV_OK;
}

sv_status sv_tree_check_marker(const sv_tree *tree, const char *marker, const sv_waiter *waiter,
                               sv_error *err)
{
    if (!tree->marker_path)
        return SV_OK;
    const char *shown = sv_marker_is_per_partition(marker) ? sv_path_name(marker) : marker;
    return sv_marker_check(shown, tree->marker_path, tree->name, waiter, err);
}
