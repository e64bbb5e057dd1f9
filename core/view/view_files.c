#include "core/view/view_files.h"

#include "core/base/clock.h"
#include "core/mysql/url.h"
#include "core/view/recalling_producer.h"
#include "core/view/recent_views.h"
#include "core/view/resolve.h"
#include "core/view/view_producer.h"
#include "core/view/view_rows.h"

/* Roughly what a scan and a virtual file hold before they hold any rows. */
enum { WEIGHT_BYTES = 16384, WEIGHT_BYTES_PER_REGION = 512 };

typedef struct {
    const sv_view_file *file;
    const sv_waiter *waiter;
} wanted_file;

typedef struct {
    sv_vfile *file;
    const sv_table *table;       /* or NULL; lives as long as the file */
    const sv_producer *producer; /* the view's own; lives as long as the file */
    uint64_t id, view_id;
    struct timespec mtime; /* of that view */
    int64_t made_at_us;
} record;

static void destroy_record(void *value)
{
    sv_vfile_release(((record *)value)->file);
    sv_free(value);
}

/* Adds what the view's settings and its resolved filters contribute. */
static sv_entry entry_of(const sv_view *view, uint64_t source_version, struct timespec source_mtime)
{
    const sv_view_root *root = view->root;
    const sv_resolved *resolved = &view->choices.resolved;
    struct timespec mtime = sv_time_newest(sv_time_newest(root->mtime, source_mtime),
                                           (struct timespec){.tv_sec = resolved->since_seconds});
    uint64_t marks[] = {root->version, source_version, resolved->version, (uint64_t)mtime.tv_sec,
                        (uint64_t)mtime.tv_nsec};
    double seconds_left = sv_resolved_seconds_left(resolved);
    return (sv_entry){.version = XXH3_64bits(marks, sizeof marks),
                      .mtime = mtime,
                      .valid_seconds = SV_MAX(SV_MIN(root->refresh_seconds, seconds_left), 0)};
}

sv_entry sv_view_entry(const sv_view *view)
{
    return entry_of(view, sv_view_root_version(view->root), view->root->snapshot->mtime);
}

/* Rows and counts depend only on the source files that they draw on. Other reports may describe the
 * whole snapshot. */
static bool depends_on_its_table(const sv_view_file *file, const record *made)
{
    return file->format->needs >= SV_NEEDS_COUNT && made->table;
}

static bool is_database_result(const sv_view_file *file)
{
    return file->format->needs >= SV_NEEDS_COUNT && !file->format->is_stream &&
           sv_is_mysql_url(sv_view_of(file->view)->root->snapshot->path);
}

static sv_footprint footprint_of(const sv_view_file *file)
{
    return sv_view_rows_are_costly(sv_view_of(file->view), file->format->needs) ? SV_HOLDS_SPOOL
                                                                                : SV_IN_MEMORY;
}

static sv_status copy_record(void *original, void **value, sv_error *err)
{
    record *copy = *value = sv_alloc(sizeof *copy);
    if (!copy)
        return sv_fail_memory(err);
    *copy = *(const record *)original;
    sv_vfile_retain(copy->file);
    return SV_OK;
}

/* A new snapshot makes new views. Where one of them draws on the same files as its predecessor, it
 * takes over that one's virtual file, and so its size and the bytes that are made already. A
 * database's result is taken over until it is `refresh` old, so that a stat and an open agree. */
static sv_status reuse_earlier(const sv_view_file *file, uint64_t version, record *made,
                               sv_error *err)
{
    static const sv_cache_kind by_content = {.destroy = destroy_record};
    const sv_view *view = sv_view_of(file->view);
    sv_cache_key key = {.kind = &by_content,
                        .owner = view->path.low64,
                        .scope = version,
                        .part = {view->path.high64 + (uintptr_t)file->format, file->part}};
    sv_cached *pin = sv_cache_find(&key);
    const record *earlier = pin ? sv_cached_value(pin) : NULL;
    if (earlier && (earlier->table ? earlier->table->snapshot->is_stale
                                   : !sv_view_producer_has_fresh_rows(earlier->producer)))
        sv_cache_drop(&key);
    sv_cached_release(pin);
    SV_TRY(sv_recent_views_get(&key, footprint_of(file), copy_record, made, NULL, &pin, err));
    sv_vfile *fresh = made->file;
    *made = *(const record *)sv_cached_value(pin);
    sv_vfile_retain(made->file);
    sv_vfile_release(fresh);
    sv_cached_release(pin);
    return SV_OK;
}

static sv_status load_record(void *context, void **value, sv_error *err)
{
    const wanted_file *wanted = context;
    const sv_view *view = sv_view_of(wanted->file->view);
    record made = {.id = sv_unique_id(),
                   .view_id = view->id,
                   .mtime = sv_view_entry(view).mtime,
                   .made_at_us = sv_now_us()};
    sv_producer *producer = NULL;
    SV_TRY(sv_view_producer_new(wanted->file, wanted->waiter, &producer, &made.table, err));
    made.producer = producer;
    sv_producer_add_recall(wanted->file, made.table, wanted->waiter, &producer);
    SV_TRY(sv_vfile_new(producer, &made.file, err));
    sv_status status = SV_OK;
    if (depends_on_its_table(wanted->file, &made))
        status = reuse_earlier(wanted->file,
                               entry_of(view, made.table->version, made.table->mtime).version,
                               &made, err);
    else if (is_database_result(wanted->file))
        status = reuse_earlier(wanted->file, entry_of(view, 0, (struct timespec){0}).version, &made,
                               err);
    if (status == SV_OK)
        status = copy_record(&made, value, err);
    sv_vfile_release(made.file);
    return status;
}

static bool is_outdated(const sv_view_file *file, const record *found)
{
    const sv_view_root *root = sv_view_of(file->view)->root;
    if (sv_view_producer_is_streaming(found->producer))
        return true;
    if (is_database_result(file) && found->view_id != sv_view_of(file->view)->id)
        return !sv_view_producer_has_fresh_rows(found->producer);
    /* A read that finds a file changed marks the snapshot that the file was first made from. */
    const sv_snapshot *first = found->table ? found->table->snapshot : NULL;
    if (first && first != root->snapshot && first->is_stale)
        return true;
    /* Indexes in memory come and go while the source stays the same, and explanations show that. */
    double age_seconds = (double)(sv_now_us() - found->made_at_us) / 1e6;
    uint64_t size_bytes;
    return file->format->needs == SV_NEEDS_EXPLANATION && root->query.memory_index_count &&
           age_seconds > SV_MAX(root->refresh_seconds, 1) &&
           sv_vfile_known_size(found->file, &size_bytes);
}

static sv_status pin_record(const sv_view_file *file, const sv_waiter *waiter, sv_cached **out,
                            sv_error *err)
{
    static const sv_cache_kind kind = {.destroy = destroy_record};
    sv_cache_key key = {.kind = &kind,
                        .owner = sv_view_of(file->view)->id,
                        .part = {(uintptr_t)file->format, file->part}};
    sv_cached *old = sv_cache_find(&key);
    if (old && is_outdated(file, sv_cached_value(old)))
        sv_cache_drop(&key);
    sv_status status = sv_recent_views_get(&key, footprint_of(file), load_record,
                                           &(wanted_file){file, waiter}, waiter, out, err);
    sv_cached_release(old);
    SV_TRY(status);
    const sv_table *table = ((const record *)sv_cached_value(*out))->table;
    sv_recent_views_pin(&key, *out,
                        WEIGHT_BYTES + (table ? table->region_count : 0) * WEIGHT_BYTES_PER_REGION);
    return SV_OK;
}

sv_status sv_view_file_lookup(const sv_view_file *file, const sv_waiter *waiter, sv_entry *out,
                              sv_error *err)
{
    const sv_view *view = sv_view_of(file->view);
    sv_cached *pin = NULL;
    SV_TRY(pin_record(file, waiter, &pin, err));
    const record *found = sv_cached_value(pin);
    sv_output_needs needs = file->format->needs;
    *out = depends_on_its_table(file, found)
               ? entry_of(view, found->table->version, found->table->mtime)
               : sv_view_entry(view);
    /* These may come out otherwise when they are made again from the same snapshot. */
    if (needs == SV_NEEDS_EXPLANATION ||
        (needs >= SV_NEEDS_ALL_FILES && view->root->snapshot->source->selects_by_query &&
         !file->format->is_stream))
        out->version = found->id;
    if (is_database_result(file))
        out->mtime = found->mtime;
    out->file = sv_vfile_retain(found->file);
    out->is_stream = file->format->is_stream;
    sv_cached_release(pin);
    return SV_OK;
}

/* Counts ever longer runs of slices, so that an early row ends the search early. */
static sv_status find_any_row(sv_cached *view, const sv_waiter *waiter, uint64_t *count,
                              sv_error *err)
{
    sv_cached *rows = NULL;
    bool by_query = sv_view_of(view)->root->snapshot->source->selects_by_query;
    SV_TRY(sv_view_rows_open(view, by_query ? SV_NEEDS_ROWS : SV_NEEDS_COUNT, waiter, &rows, err));
    sv_scan *scan = sv_view_rows_of(rows)->scan;
    sv_status status = SV_OK;
    for (size_t end = 0; status == SV_OK && *count == 0 && end < sv_scan_slice_count(scan);) {
        end = SV_MIN(end * 2 + 1, sv_scan_slice_count(scan));
        status = sv_scan_count(scan, end, waiter, count, err);
    }
    sv_cached_release(rows);
    return status;
}

sv_status sv_view_file_check(const sv_view_file *file, sv_vfile *opened, const sv_waiter *waiter,
                             sv_error *err)
{
    const sv_view *view = sv_view_of(file->view);
    if (view->choices.must_have_rows && file->format->needs == SV_NEEDS_ROWS) {
        uint64_t count = 0;
        SV_TRY(sv_view_redact(view, find_any_row(file->view, waiter, &count, err), err));
        if (count == 0)
            return sv_fail(err, SV_NO_DATA, "@nonempty: the view has no rows");
    }
    return file->is_checked_whole ? sv_vfile_size(opened, waiter, &(uint64_t){0}, err) : SV_OK;
}
