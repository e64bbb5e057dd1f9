#include "core/table/delta/delta.h"

#include <xxhash.h>

#include "core/table/delta/checkpoint.h"
#include "core/table/delta/commits.h"
#include "core/table/delta/evidence.h"
#include "core/table/delta/replay.h"
#include "core/table/delta/schema.h"
#include "core/table/delta/vectors.h"
#include "core/table/lake/access.h"

static sv_status recognise(const char *path, const sv_table_options *options,
                           const sv_waiter *waiter, bool *out, sv_error *err)
{
    *out = false;
    if (options->is_raw || options->metadata_file)
        return SV_OK;
    return sv_lake_has_directory(path, SV_DELTA_LOG, waiter, out, err);
}

/* A table that was dropped and made again has other files under the same names. */
static bool is_same_table(const sv_delta_snapshot *previous, const sv_log_listing *log,
                          const sv_waiter *waiter)
{
    const sv_log_file *now = sv_log_find(log, previous->version, previous->newest_name);
    return now && sv_listed_file_is(&now->listed, previous->newest, waiter);
}

/* Parts can be evicted, and must then be read again; but old log files are cleaned up. */
static bool has_all_parts(const sv_delta_snapshot *previous, const sv_log_listing *log)
{
    for (size_t i = 0; i < previous->lake.list_count; i++) {
        const sv_live_part *part = sv_delta_part(previous, i);
        if (!sv_log_find(log, part->log_version, part->log_name))
            return false;
    }
    return true;
}

/* Builds on `previous`, if there is one and the commits after it are all still there. */
static sv_status replay_log(sv_delta_snapshot *delta, const sv_delta_snapshot *previous,
                            const sv_log_listing *log, const sv_waiter *waiter, sv_error *err)
{
    sv_buffer plan = {0};
    if (previous && sv_log_plan(log, previous->version, delta->version, &plan, err) != SV_OK) {
        previous = NULL;
        plan.size = 0;
    }
    sv_status status = previous ? SV_OK : sv_log_plan(log, -1, delta->version, &plan, err);
    if (status == SV_OK)
        status = sv_delta_replay(delta, previous, (const sv_log_file *const *)plan.data,
                                 plan.size / sizeof(sv_log_file *), waiter, err);
    sv_buffer_free(&plan);
    return status;
}

static sv_status fill_from_log(sv_delta_snapshot *delta, const sv_table_options *options,
                               const sv_delta_snapshot *previous, const sv_log_listing *log,
                               const sv_waiter *waiter, bool *is_unchanged, sv_error *err)
{
    if (previous && !is_same_table(previous, log, waiter))
        previous = NULL;
    if (previous)
        sv_lake_inherit(&delta->lake, &previous->lake);
    SV_TRY(sv_delta_choose_version(&delta->lake, log, options->revision, waiter, &delta->version,
                                   err));
    if (previous && (previous->version > delta->version || !has_all_parts(previous, log)))
        previous = NULL;
    *is_unchanged = previous && previous->version == delta->version;
    if (*is_unchanged)
        return SV_OK;
    SV_TRY(replay_log(delta, previous, log, waiter, err));
    SV_TRY(sv_delta_make_schema(delta, options, err));
    sv_snapshot *snapshot = &delta->lake.public;
    snapshot->mtime = delta->newest->mtime;
    snapshot->version =
        XXH3_64bits_withSeed(&delta->newest->version, sizeof(uint64_t), snapshot->schema_version);
    return SV_OK;
}

static sv_status fill(sv_lake *lake, const sv_table_options *options, const sv_lake *previous,
                      const sv_waiter *waiter, bool *is_unchanged, sv_error *err)
{
    sv_log_listing log = {0};
    sv_status status = sv_log_list(lake, waiter, &log, err);
    if (status == SV_OK)
        status =
            fill_from_log((sv_delta_snapshot *)lake, options, (const sv_delta_snapshot *)previous,
                          &log, waiter, is_unchanged, err);
    sv_arena_free(&log.arena);
    return status;
}

static sv_status walk_part(sv_lake_walk *walk, sv_error *err)
{
    const sv_live_part *live = sv_delta_part((const sv_delta_snapshot *)walk->lake, walk->list);
    sv_cached *pin = NULL;
    SV_TRY(sv_actions_pin(&(sv_part_source){walk->lake, live->file, live->position, walk->waiter},
                          &pin, err));
    const sv_part *part = sv_cached_value(pin);
    sv_status status = SV_OK;
    for (size_t i = 0; status == SV_OK && i < live->live_count; i++)
        status = live->live[i].entry < sv_part_entry_count(part)
                     ? sv_walk_visit(walk, sv_part_entry(part, live->live[i].entry), err)
                     : sv_fail(err, SV_STALE, "%s changed while it was in use", live->log_name);
    sv_cached_release(pin);
    return status;
}

static const char *locate(const sv_lake *lake, const char *path, sv_arena *arena)
{
    (void)lake;
    (void)arena;
    return path; /* it was located when its action was parsed */
}

static sv_status load(const char *path, const sv_table_options *options,
                      const sv_snapshot *previous, const sv_waiter *waiter, const sv_snapshot **out,
                      sv_error *err)
{
    static const sv_lake_format format = {.walk = walk_part,
                                          .locate = locate,
                                          .summarise = sv_delta_summarise,
                                          .constants = sv_delta_constants,
                                          .find_deletes = sv_delta_find_deletes};
    static const sv_lake_kind kind = {&sv_delta_source, &format, sizeof(sv_delta_snapshot), fill};
    return sv_lake_load(&kind, path, options, previous, waiter, out, err);
}

/* All of the log counts, since history.txt shows every commit. */
static sv_status add_log_access(sv_lake_access *access, sv_error *err)
{
    const sv_delta_snapshot *delta = (const sv_delta_snapshot *)access->lake;
    sv_log_listing log = {0};
    sv_status status = sv_log_list(access->lake, access->waiter, &log, err);
    for (size_t i = 0; status == SV_OK && i < log.count; i++)
        status = sv_lake_access_location(access, log.files[i].listed.location, err);
    sv_arena_free(&log.arena);
    for (size_t i = 0; status == SV_OK && i < delta->lake.list_count; i++)
        status = sv_lake_access_file(access, sv_delta_part(delta, i)->file, err);
    return status;
}

static sv_status check_access(const sv_snapshot *snapshot, const sv_waiter *waiter,
                              sv_acl_checks *checks, sv_error *err)
{
    const sv_lake *lake = (const sv_lake *)snapshot;
    sv_access_plan plan = {add_log_access, lake->list_count, .has_vector_paths = true};
    return sv_lake_check_access(lake, &plan, waiter, checks, err);
}

static void destroy(sv_snapshot *snapshot)
{
    sv_delta_snapshot *delta = (sv_delta_snapshot *)snapshot;
    for (size_t i = 0; i < delta->lake.list_count; i++)
        sv_file_release(sv_delta_part(delta, i)->file);
    sv_buffer_free(&delta->parts);
    sv_file_release(delta->newest);
    sv_schema_free(&delta->lake.schema);
}

const sv_table_source sv_delta_source = {.own_steps = 1U << SV_STEP_MANIFEST,
                                         .recognise = recognise,
                                         .load = load,
                                         .select = sv_lake_select,
                                         .access = check_access,
                                         .history = sv_delta_history,
                                         .destroy = destroy};
