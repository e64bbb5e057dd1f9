#include "core/view/measures.h"

#include <stdlib.h>

#include "core/io/disk_cache.h"
#include "core/io/file.h"
#include "core/table/file_version.h"
#include "core/time/timezone.h"

bool sv_measures_apply(const sv_query *query)
{
    const sv_snapshot *snapshot = query->table->snapshot;
    if (!snapshot || snapshot->source->selects_by_query)
        return false;
    for (size_t i = 0; i < query->table->file_count; i++)
        if (query->table->files[i].reader) /* a spool, which has no version of its own */
            return false;
    /* An offset and a limit count rows across files, and so does a sample of a named view. */
    const sv_query *within = query->within;
    return !sv_query_has_window(query) &&
           !(within && (sv_query_has_window(within) || query->sample_share > 0));
}

/* Covers all that shapes the view's rows and bytes, but for the source file itself, with nothing
 * that differs from process to process. */
static XXH128_hash_t hash_view(const sv_view *view, const sv_table *table, uint64_t seed)
{
    uint64_t marks[] = {view->root->settings->fingerprint,
                        view->root->keys_version,
                        view->root->named != NULL,
                        view->path.low64,
                        view->path.high64,
                        view->choices.resolved.version,
                        table->snapshot->schema_version};
    return XXH3_128bits_withSeed(marks, sizeof marks, seed);
}

void sv_measures_share_selections(const sv_view *view, sv_scan *scan)
{
    const sv_query *query = sv_scan_query(scan);
    if (sv_measures_apply(query))
        sv_scan_share_selections(scan, hash_view(view, query->table, view->root->version));
}

static XXH128_hash_t hash_subject(const sv_measures_subject *subject)
{
    const sv_table_file *file = &subject->table->files[subject->file];
    XXH128_hash_t view = hash_view(subject->view, subject->table, 0);
    uint64_t marks[] = {view.low64, view.high64,
                        subject->format ? 1 + subject->format->text_format : 0,
                        sv_table_file_version(file), XXH3_64bits(file->name, strlen(file->name))};
    return XXH3_128bits(marks, sizeof marks);
}

static void free_measures(void *measures)
{
    sv_buffer_free(measures);
    sv_free(measures);
}

static sv_cache_key key_of(const sv_measures_subject *subject)
{
    static const sv_cache_kind kind = {.destroy = free_measures};
    XXH128_hash_t hash = hash_subject(subject);
    return (sv_cache_key){
        .kind = &kind, .owner = subject->view->root->version, .part = {hash.low64, hash.high64}};
}

static bool find_disk_key(const sv_measures_subject *subject, sv_disk_key *out)
{
    /* Asked first, since until the version is known the hash is this process's own. */
    if (!sv_disk_cache_is_on() ||
        !sv_file_lasting_version(subject->table->files[subject->file].file))
        return false;
    *out = hash_subject(subject);
    return true;
}

static sv_status copy_measures(void *context, void **value, sv_error *err)
{
    const sv_bytes *measures = context;
    sv_buffer *copy = *value = sv_alloc_zeroed(1, sizeof *copy);
    if (!copy)
        return sv_fail_memory(err);
    sv_status status = sv_buffer_append(copy, measures->data, measures->size, err);
    if (status != SV_OK)
        free_measures(copy);
    return status;
}

static sv_cached *keep_in_memory(const sv_cache_key *key, sv_bytes measures)
{
    sv_cached *pin = NULL;
    return sv_cache_get(key, copy_measures, &measures, &pin, &(sv_error){0}) == SV_OK ? pin : NULL;
}

/* Time zone rules shape the measures, but cannot be part of the key: which zones a source file
 * needs is known only once it is read. So an entry starts with a stamp of those in use. */
static void keep_on_disk(sv_disk_key key, const sv_buffer *measures)
{
    sv_buffer entry = {0};
    sv_error ignored;
    if (sv_timezone_stamp_append(&entry, &ignored) == SV_OK &&
        sv_buffer_append(&entry, measures->data, measures->size, &ignored) == SV_OK)
        sv_disk_cache_put(key, (sv_bytes){entry.data, entry.size});
    sv_buffer_free(&entry);
}

static int compare_measures(const void *left, const void *right)
{
    const sv_measure *a = left, *b = right;
    if (a->slice != b->slice)
        return a->slice < b->slice ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

sv_cached *sv_measures_find(const sv_measures_subject *subject)
{
    sv_cache_key key = key_of(subject);
    sv_cached *pin = sv_cache_find(&key);
    sv_disk_key disk_key;
    sv_buffer entry = {0};
    if (!pin && find_disk_key(subject, &disk_key) && sv_disk_cache_get(disk_key, &entry)) {
        sv_bytes measures = {entry.data, entry.size};
        if (sv_timezone_stamp_take(&measures))
            pin = keep_in_memory(&key, measures);
    }
    sv_buffer_free(&entry);
    return pin;
}

sv_cached *sv_measures_keep(const sv_measures_subject *subject, sv_buffer *measures)
{
    qsort(measures->data, measures->size / sizeof(sv_measure), sizeof(sv_measure),
          compare_measures);
    sv_cache_key key = key_of(subject);
    sv_cached *pin = keep_in_memory(&key, (sv_bytes){measures->data, measures->size});
    sv_disk_key disk_key;
    if (find_disk_key(subject, &disk_key))
        keep_on_disk(disk_key, measures);
    sv_buffer_free(measures);
    return pin;
}

const sv_measure *sv_measures_at(const sv_cached *pin, uint64_t slice, uint64_t begin)
{
    const sv_buffer *measures = pin ? sv_cached_value(pin) : NULL;
    return measures
               ? bsearch(&(sv_measure){.slice = slice, .begin = begin}, measures->data,
                         measures->size / sizeof(sv_measure), sizeof(sv_measure), compare_measures)
               : NULL;
}
