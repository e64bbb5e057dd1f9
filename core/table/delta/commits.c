#include "core/table/delta/commits.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/table/delta/checkpoint.h"
#include "core/table/delta/snapshot.h"
#include "core/table/lake/history.h"

/* Pins the part with the commit's commitInfo, or else its last. */
static sv_status pin_commit_info(sv_part_source source, sv_cached **out, sv_error *err)
{
    for (;;) {
        SV_TRY(sv_actions_pin(&source, out, err));
        const sv_actions *actions = sv_cached_value(*out);
        if (actions->has_commit_info || !(source.position = actions->part.next_position))
            return SV_OK;
        sv_cached_release(*out);
    }
}

/* Gives the commit's time, and appends its line to the history if there is one. */
static sv_status read_commit(const sv_lake *lake, const sv_log_file *commit,
                             const sv_waiter *waiter, int64_t *time_ms, sv_buffer *history,
                             sv_error *err)
{
    sv_file *file = NULL;
    SV_TRY(sv_lake_open_file(lake, commit->listed.location,
                             (sv_file_hint){.listed = &commit->listed}, waiter, &file, err));
    sv_cached *pin = NULL;
    sv_status status = pin_commit_info((sv_part_source){lake, file, 0, waiter}, &pin, err);
    if (status == SV_OK) {
        const sv_actions *actions = sv_cached_value(pin);
        sv_i128 mtime_ms = (sv_i128)file->mtime.tv_sec * 1000 + file->mtime.tv_nsec / 1000000;
        *time_ms = actions->in_commit_time_ms ? actions->in_commit_time_ms : (int64_t)mtime_ms;
        char version[sizeof "9223372036854775807"];
        snprintf(version, sizeof version, "%" PRId64, commit->version);
        if (history)
            status =
                sv_history_append(history, sv_bytes_of(version), *time_ms, actions->operation, err);
        sv_cached_release(pin);
    }
    sv_file_release(file);
    return status;
}

/* Commits are in the order of their times, so a binary search reads few of them. */
static sv_status find_as_of(const sv_lake *lake, const sv_log_listing *log, int64_t time_ms,
                            const sv_waiter *waiter, int64_t *out, sv_error *err)
{
    *out = -1;
    for (size_t low = 0, high = log->count; low < high;) {
        size_t middle = low + (high - low) / 2, at = middle;
        while (at < high && log->files[at].kind != SV_LOG_COMMIT)
            at++;
        int64_t commit_ms = 0;
        if (at < high)
            SV_TRY(read_commit(lake, &log->files[at], waiter, &commit_ms, NULL, err));
        if (at < high && commit_ms <= time_ms) {
            *out = log->files[at].version;
            low = at + 1;
        } else {
            high = middle;
        }
    }
    return SV_OK;
}

/* The first version that the log can still rebuild. */
static int64_t oldest_version(const sv_log_listing *log)
{
    for (size_t i = 0; i < log->count; i++)
        if (log->files[i].first_version == 0)
            return log->files[i].version;
    return 0;
}

sv_status sv_delta_choose_version(const sv_lake *lake, const sv_log_listing *log,
                                  sv_revision revision, const sv_waiter *waiter, int64_t *out,
                                  sv_error *err)
{
    int64_t newest = log->files[log->count - 1].version, value = 0;
    *out = newest;
    if (revision.kind == SV_REVISION_LATEST)
        return SV_OK;
    if (revision.kind == SV_REVISION_REF)
        return sv_fail(err, SV_INVALID, "a Delta Lake table has no branches or tags");
    SV_TRY(sv_revision_value(revision, &value, err));
    int64_t oldest = oldest_version(log);
    if (revision.kind == SV_REVISION_AS_OF) {
        SV_TRY(find_as_of(lake, log, value, waiter, out, err));
        return *out < oldest ? sv_fail_before_history(revision, err) : SV_OK;
    }
    *out = value;
    if (value < oldest || value > newest)
        return sv_fail(err, SV_INVALID,
                       "the table has no version %" PRId64 ", only %" PRId64 " to %" PRId64, value,
                       oldest, newest);
    return SV_OK;
}

sv_status sv_delta_history(const sv_snapshot *snapshot, const sv_waiter *waiter, sv_buffer *to,
                           sv_error *err)
{
    const sv_delta_snapshot *delta = (const sv_delta_snapshot *)snapshot;
    sv_log_listing log = {0};
    SV_TRY(sv_buffer_printf(to, err, SV_HISTORY_HEADINGS));
    sv_status status = sv_log_list(&delta->lake, waiter, &log, err);
    int64_t oldest = oldest_version(&log), time_ms = 0;
    for (size_t i = 0; status == SV_OK && i < log.count; i++) {
        for (size_t ahead = i; ahead < sv_lake_prefetch_end(&delta->lake, i, log.count); ahead++)
            if (log.files[ahead].kind == SV_LOG_COMMIT)
                sv_lake_prefetch(&delta->lake, log.files[ahead].listed.location,
                                 (sv_file_hint){.listed = &log.files[ahead].listed}, waiter);
        const sv_log_file *file = &log.files[i];
        if (file->kind == SV_LOG_COMMIT && file->version >= oldest &&
            file->version <= delta->version)
            status = read_commit(&delta->lake, file, waiter, &time_ms, to, err);
    }
    sv_arena_free(&log.arena);
    return status;
}
