#include "core/index/in_memory.h"

#include "core/base/clock.h"
#include "core/base/lock.h"
#include "core/index/builder.h"
#include "core/io/temporary.h"

/* After a round of building, the next must wait this many times as long as that took. */
enum { REST_FACTOR = 10 };
enum { MOST_HISTORIES = 1024 };

static const sv_cache_kind indexes = {.destroy = sv_index_close};

static sv_cache_key key_of(const sv_index_subject *subject)
{
    return (sv_cache_key){.kind = &indexes,
                          .owner = subject->table->files[subject->file].file->id,
                          .part = {sv_index_subject_hash(subject)}};
}

/* All of one index's files get half of the budget; the rest are scanned. */
static size_t most_bytes(void)
{
    return sv_memory_limit() / 2;
}

typedef struct {
    sv_index_subject subject;
    sv_index_job job;
} file_build;

static sv_status keep_part(void *bytes, sv_bytes part, sv_error *err)
{
    if (((sv_buffer *)bytes)->size + part.size > most_bytes())
        return sv_fail_memory(err);
    return sv_buffer_append(bytes, part.data, part.size, err);
}

static sv_status load_index(void *context, void **value, sv_error *err)
{
    file_build *self = context;
    sv_buffer bytes = {0};
    _Atomic uint64_t progress = 0;
    sv_index_job job = self->job;

    job.sink = keep_part;
    job.context = &bytes;

    job.progress = &progress;
    sv_file *file = NULL;
    sv_index *index = NULL;
    sv_status status = sv_index_build(&self->subject, &job, err);
    if (status == SV_OK)
        status = sv_file_of_bytes(&bytes, &file, err);
    if (status == SV_OK)
        status = sv_index_open(&self->subject, file, &index, err);
    sv_buffer_free(&bytes);
    sv_file_release(file);
    *value = index;
    return status;
}

static sv_status open_scan(file_build *self, const sv_table_file *only_file, sv_error *err)
{
    SV_TRY(sv_index_check_keys(&self->subject.keys, err));
    sv_query query = {.table = self->subject.table,
                      .includes_deleted = true,
                      .only_file = only_file,
                      .limit = SV_NO_LIMIT};
    return sv_scan_open(&query, &self->job.scan, err);
}

/* When one index was last built, for one set of a table's files. */
typedef struct {
    uint64_t table_version, keys_hash;
    _Atomic int64_t due_at_us; /* for the next round: 0 before the first, INT64_MAX during one */
    atomic_size_t end_file;    /* from here on, no file's index has ever fitted */
} history;

/* Kept outside the cache: evicting an index must not also erase the time of its next rebuild. */
static history histories[MOST_HISTORIES];
static sv_mutex histories_lock = SV_MUTEX(SV_LOCK_SHARED);

/* A round of building. It takes one file per turn, so that other work goes on in between. */
typedef struct {
    sv_job job;
    file_build next;
    size_t kept_bytes;
    history *past;
    int64_t started_at_us;
    sv_column keys[];
} background;

static void free_background(background *self)
{
    sv_scan_close(self->next.job.scan);
    sv_table_release(self->next.subject.table);
    sv_free(self);
}

static void end_background(background *self)
{
    int64_t now_us = sv_now_us();
    self->past->due_at_us = now_us + REST_FACTOR * (now_us - self->started_at_us);
    free_background(self);
}

static void build_next(sv_job *job)
{
    background *self = (background *)job;
    sv_index_job *next = &self->next.job;
    sv_error err;
    if (next->first_slice == sv_scan_slice_count(next->scan) || self->kept_bytes > most_bytes() ||
        sv_waiter_check(&sv_until_pool_stops, &err) != SV_OK) {
        end_background(self);
        return;
    }
    self->next.subject.file = sv_scan_slice(next->scan, next->first_slice)->file;
    sv_cache_key key = key_of(&self->next.subject);
    sv_cached *pin = NULL;
    if (sv_cache_get(&key, load_index, &self->next, &pin, &err) == SV_OK) {
        self->past->end_file = SV_MAX(self->past->end_file, self->next.subject.file + 1);
        self->kept_bytes += ((const sv_index *)sv_cached_value(pin))->file->size_bytes;
    }
    sv_cached_release(pin);
    next->first_slice = sv_index_next_file(next->scan, next->first_slice);
    if (sv_pool_submit(job, &err) != SV_OK)
        end_background(self);
}

static bool start_background(const sv_index_subject *wanted, history *past)
{
    background *self = sv_alloc_zeroed(1, sizeof *self + wanted->keys.count * sizeof(sv_column));
    if (!self)
        return false;
    for (size_t i = 0; i < wanted->keys.count; i++) /* names that live as long as the table */
        self->keys[i] = (sv_column){wanted->keys.items[i].field->name, wanted->keys.items[i].field};
    self->job.run = build_next;
    self->past = past;
    self->started_at_us = sv_now_us();
    self->next.job.waiter = &sv_until_pool_stops;
    self->next.subject = (sv_index_subject){.table = sv_table_retain(wanted->table),
                                            .keys = {self->keys, wanted->keys.count}};
    sv_error ignored;
    if (open_scan(&self->next, NULL, &ignored) == SV_OK &&
        sv_pool_submit(&self->job, &ignored) == SV_OK)
        return true;
    free_background(self);
    return false;
}

/* Call with the lock held. A new history replaces the one that has been due for longest; NULL
 * if all are in the middle of a round. */
static history *history_of(const sv_index_subject *subject)
{
    uint64_t keys_hash = sv_index_keys_hash(&subject->keys);
    history *oldest = histories;
    for (history *at = histories; at < histories + MOST_HISTORIES; at++) {
        if (at->table_version == subject->table->version && at->keys_hash == keys_hash)
            return at;
        oldest = at->due_at_us < oldest->due_at_us ? at : oldest;
    }
    if (oldest->due_at_us == INT64_MAX)
        return NULL;
    oldest->table_version = subject->table->version;
    oldest->keys_hash = keys_hash;
    oldest->due_at_us = 0;
    oldest->end_file = 0;
    return oldest;
}

/* Starts the first round; or another, if the subject's file has lost its index and the wait is
 * over. */
static void build_if_due(const sv_index_subject *wanted)
{
    sv_lock(&histories_lock);
    history *past = history_of(wanted);
    int64_t due_at_us = past ? past->due_at_us : 0;
    bool is_due =
        past && (due_at_us == 0 || (wanted->file < past->end_file && sv_now_us() >= due_at_us));
    if (is_due)
        past->due_at_us = INT64_MAX;
    sv_unlock(&histories_lock);
    if (is_due && !start_background(wanted, past))
        past->due_at_us = due_at_us;
}

void sv_memory_index_start(const sv_table *table, const sv_columns *keys)
{
    build_if_due(&(sv_index_subject){table, SIZE_MAX, *keys});
}

sv_status sv_memory_index_pin(const sv_index_subject *subject, bool may_build,
                              const sv_waiter *waiter, sv_cached **out, sv_error *err)
{
    sv_cache_key key = key_of(subject);
    *out = sv_cache_find(&key);
    if (*out)
        return SV_OK;
    if (!may_build) {
        build_if_due(subject);
        return sv_fail(err, SV_NOT_READY, "the index is not built yet");
    }
    file_build self = {.subject = *subject, .job.waiter = waiter};
    SV_TRY(open_scan(&self, &subject->table->files[subject->file], err));
    sv_status status = sv_cache_get(&key, load_index, &self, out, err);
    sv_scan_close(self.job.scan);
    return status;
}
