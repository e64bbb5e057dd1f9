#include "core/table/lake/access.h"

#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/table/lake/files.h"

sv_status sv_lake_access_file(sv_lake_access *access, sv_file *file, sv_error *err)
{
    SV_TRY(file->store->access(file, &access->neighbour, access->checks, err));
    if (access->neighbour == file && access->last != file) {
        sv_file_release(access->last);
        access->last = sv_file_retain(file);
    }
    return SV_OK;
}

static sv_status add_directories(sv_lake_access *access, sv_error *err)
{
    const sv_lake *lake = access->lake;
    if (access->covers_directory)
        return SV_OK;
    access->covers_directory = true;
    for (size_t i = 0; i < lake->roots.count; i++)
        SV_TRY(sv_store_of(lake->roots.items[i])
                   ->access_below(lake->roots.items[i], access->checks, err));
    return sv_store_of(lake->directory)->access_below(lake->directory, access->checks, err);
}

/* A missing or damaged file must not fail the access check, since its message would then reach a
 * caller who may not read the table. The check covers all of the table's directories instead. */
static sv_status cover_failure(sv_lake_access *access, sv_status status, sv_error *err)
{
    bool is_transient = status == SV_CANCELLED || status == SV_NO_MEMORY || status == SV_STALE;
    return status == SV_OK || is_transient ? status : add_directories(access, err);
}

sv_status sv_lake_access_location(sv_lake_access *access, const char *location, sv_error *err)
{
    sv_file *file = NULL;
    SV_TRY(sv_waiter_check(access->waiter, err));
    sv_status status =
        sv_lake_open_file(access->lake, location, (sv_file_hint){0}, access->waiter, &file, err);
    if (status == SV_OK)
        status = sv_lake_access_file(access, file, err);
    sv_file_release(file);
    return cover_failure(access, status, err);
}

static sv_status add_list(sv_lake_access *access, const sv_access_plan *plan, size_t list,
                          sv_error *err)
{
    sv_candidates found = {0};
    sv_table_request everything = {.waiter = access->waiter};
    sv_status status =
        cover_failure(access, sv_lake_gather(access->lake, list, 1, &everything, &found, err), err);
    for (size_t i = 0; status == SV_OK && i < found.count; i++) {
        const sv_delete_details *deletes = found.items[i].entry.deletes;
        status = sv_lake_access_location(access, found.items[i].location, err);
        if (status == SV_OK && plan->has_vector_paths && deletes && deletes->path)
            status = sv_lake_access_location(access, deletes->path, err);
    }
    sv_candidates_free(&found);
    return status;
}

sv_status sv_lake_check_access(const sv_lake *lake, const sv_access_plan *plan,
                               const sv_waiter *waiter, sv_acl_checks *checks, sv_error *err)
{
    sv_lake_access access = {.lake = lake, .waiter = waiter, .checks = checks};
    if (sv_path_is_remote(lake->directory)) /* a remote store's answer is the same for every file */
        return add_directories(&access, err);
    sv_status status = plan->add_metadata(&access, err);
    for (size_t i = 0; status == SV_OK && i < plan->list_count; i++)
        status = add_list(&access, plan, i, err);
    sv_file_release(access.last);
    if (status == SV_STALE) /* such as by chmod; the next snapshot must open the files anew */
        ((sv_snapshot *)&lake->public)->is_stale = true;
    return status;
}
