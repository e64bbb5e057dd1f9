#include "core/table/footers.h"

#include <strings.h>

#include "core/base/pool.h"
#include "core/format/open.h"
#include "core/io/path.h"
#include "core/io/prefetch.h"
#include "core/table/outlines.h"

/* A batch is one task, and on a slow store one round of reads. */
enum { MOST_BATCH_FILES = 64 };
/* Roughly what a cached reader takes beyond its footer's bytes. */
enum { READER_BYTES = 1500 };

typedef struct {
    sv_footers *footers;
    sv_table_file *all_files;
    sv_failure *failures;  /* of all files; or NULL */
    sv_table_file **files; /* those to read */
    size_t count, batch_files;
    const sv_waiter *waiter;
    atomic_size_t footer_bytes; /* so far, as if all were cached */
    sv_mutex arena_lock;
} footer_load;

sv_format sv_name_format(const char *name)
{
    const char *dot = strrchr(name, '.');
    if (!dot)
        return SV_FORMAT_UNKNOWN;
    if (!strcasecmp(dot, ".parquet") || !strcasecmp(dot, ".parq") || !strcasecmp(dot, ".pq"))
        return SV_FORMAT_PARQUET;
    return strcasecmp(dot, ".orc") == 0 ? SV_FORMAT_ORC : SV_FORMAT_UNKNOWN;
}

sv_status sv_failure_keep(sv_failure *failure, sv_status status, sv_arena *arena, sv_error *err)
{
    if (status == SV_NO_MEMORY || status == SV_CANCELLED)
        return status;
    const char *message = sv_arena_printf(arena, "%s", err->message);
    if (!message)
        return sv_fail_memory(err);
    *failure = (sv_failure){status == SV_NOT_FOUND ? SV_STALE : status, message};
    return SV_OK;
}

/* The magic bytes decide, but an extension is nearly always right, and trying it first saves a
 * read. *out stays NULL for a file to skip. */
static sv_status open_by_content(const footer_load *self, const sv_table_file *entry,
                                 const sv_io *io, sv_cached **out, sv_error *err)
{
    sv_file *file = entry->file;
    /* Of many files, few will be read soon, so the data read with a footer is not worth caching. A
     * slow file is the exception: each dry run needs what the one before has fetched. */
    sv_intent intent =
        self->count > MOST_BATCH_FILES && !sv_file_is_slow(file) ? SV_FOOTER_ONLY : SV_FOR_READING;
    sv_format promised = sv_name_format(sv_path_name(entry->name)), found;
    if (promised != SV_FORMAT_UNKNOWN) {
        sv_status status = sv_reader_open_to(intent, file, promised, io, out, err);
        if (status != SV_CORRUPT && status != SV_UNSUPPORTED && status != SV_TOO_BIG)
            return status;
        sv_error first = *err;
        SV_TRY(sv_format_detect(file, io, &found, err));
        if (found == promised) {
            *err = first;
            return status;
        }
    } else {
        SV_TRY(sv_format_detect(file, io, &found, err));
        if (found == SV_FORMAT_UNKNOWN && self->failures)
            return SV_OK;
    }
    return sv_reader_open_to(intent, file, found, io, out, err);
}

/* ---- Stubs ----
 * A footer that is too much to cache leaves a stub, so that the next selection of a table's files
 * need not read it again. That is an sv_reader with no operations, and only what `describe` takes.
 */

static void destroy_stub(void *value)
{
    sv_file_schema_release(((sv_reader *)value)->schema);
    sv_free(value);
}

static sv_cache_key stub_key(const sv_file *file)
{
    static const sv_cache_kind kind = {.destroy = destroy_stub};
    return (sv_cache_key){.kind = &kind, .owner = file->id};
}

static sv_cached *find_stub(const sv_file *file)
{
    sv_cache_key key = stub_key(file);
    return sv_cache_find(&key);
}

static sv_status make_stub(void *context, void **value, sv_error *err)
{
    const sv_table_file *file = context;
    size_t region_bytes = file->region_count * sizeof(sv_region);
    sv_reader *stub = *value = sv_alloc(sizeof *stub + region_bytes);
    if (!stub)
        return sv_fail_memory(err);
    *stub = (sv_reader){.format = file->format,
                        .schema = sv_file_schema_retain(file->stored_schema),
                        .regions = memcpy(stub + 1, file->regions, region_bytes),
                        .region_count = file->region_count,
                        .row_count = file->row_count};
    return SV_OK;
}

static void keep_stub(const sv_table_file *file)
{
    sv_cache_key key = stub_key(file->file);
    sv_cached *pin = NULL;
    if (sv_cache_get(&key, make_stub, (void *)file, &pin, &(sv_error){0}) == SV_OK)
        sv_cached_release(pin);
}

/* ---- Reading ---- */

/* Fetches these files' footers together, by dry runs. That takes up to three rounds of reads: the
 * magic bytes, the tail, and the rest of the footer. */
static sv_status prefetch_footers(const footer_load *self, size_t begin, size_t end, sv_error *err)
{
    sv_error ignored;
    sv_io dry_run = {.waiter = self->waiter, .is_dry_run = true};
    for (int round = 0; round < 3; round++) {
        for (size_t i = begin; i < end; i++) {
            sv_file *file = self->files[i]->file;
            SV_TRY(sv_prefetch_wait(file, self->waiter, err));
            sv_cached *pin = find_stub(file);
            if (pin || (sv_file_is_slow(file) &&
                        open_by_content(self, self->files[i], &dry_run, &pin, &ignored) == SV_OK))
                sv_cached_release(pin);
        }
    }
    return SV_OK;
}

static void describe(sv_table_file *file, const sv_reader *reader, const sv_schema *schema,
                     const sv_region *regions)
{
    file->stored_schema = schema;
    file->format = reader->format;
    file->row_count = reader->row_count;
    file->regions = regions;
    file->region_count = reader->region_count;
}

/* The file that a batch read last. Neighbouring files mostly share one schema object, which then
 * need not be looked up again. */
typedef struct {
    sv_cached *pin;
    const sv_schema *kept_schema;
} last_file;

/* Past a quarter of the budget, cached footers would only evict each other. */
static void limit_caching(footer_load *self, const sv_table_file *file, const sv_reader *reader)
{
    self->footer_bytes += reader->footer.size + READER_BYTES;
    if (self->footer_bytes < sv_memory_limit() / 4)
        return;
    if (!self->footers->is_read_once)
        keep_stub(file);
    sv_reader_forget(reader);
}

static sv_status read_footer(footer_load *self, sv_table_file *file, last_file *last, sv_error *err)
{
    sv_cached *pin = find_stub(file->file);
    bool is_stub = pin != NULL;
    if (!is_stub)
        SV_TRY(open_by_content(self, file, &(sv_io){.waiter = self->waiter}, &pin, err));
    if (!pin)
        return sv_fail(err, SV_NO_DATA, "it is neither Parquet nor ORC");
    const sv_reader *reader = sv_cached_value(pin);
    bool has_last_schema =
        last->pin && ((const sv_reader *)sv_cached_value(last->pin))->schema == reader->schema;
    sv_cached_release(last->pin);
    last->pin = pin;
    if (!has_last_schema)
        SV_TRY(sv_file_schema_set_intern(&self->footers->schemas, reader->schema,
                                         &last->kept_schema, err));
    sv_lock(&self->arena_lock);
    const sv_region *regions = sv_arena_copy(&self->footers->arena, reader->regions,
                                             reader->region_count * sizeof *regions);
    sv_unlock(&self->arena_lock);
    if (!regions)
        return sv_fail_memory(err);
    describe(file, reader, last->kept_schema, regions);
    self->footers->read_count++;
    if (!is_stub && self->count > MOST_BATCH_FILES)
        limit_caching(self, file, reader);
    return SV_OK;
}

/* Notes the failure as one file's, if the caller keeps failures. A failed remote request fails the
 * whole load instead: it was retried already, and each other file would take as long to fail. */
static sv_status keep_failure(footer_load *self, const sv_table_file *file, sv_status status,
                              sv_error *err)
{
    if (self->failures &&
        !((status == SV_IO || status == SV_DENIED) && sv_path_is_remote(file->file->path))) {
        sv_lock(&self->arena_lock);
        status = sv_failure_keep(&self->failures[file - self->all_files], status,
                                 &self->footers->arena, err);
        sv_unlock(&self->arena_lock);
    }
    if (status != SV_OK)
        sv_error_prefix(err, "%s", file->name);
    return status;
}

static bool is_done(const footer_load *self, const sv_table_file *file)
{
    return file->stored_schema ||
           (self->failures && self->failures[file - self->all_files].status != SV_OK);
}

static sv_status read_batch(void *context, size_t number, sv_error *err)
{
    footer_load *self = context;
    size_t begin = number * self->batch_files, end = SV_MIN(begin + self->batch_files, self->count);
    last_file last = {0};
    bool has_prefetched = false;
    sv_status status = SV_OK;
    for (size_t i = begin; status == SV_OK && i < end; i++) {
        sv_table_file *file = self->files[i];
        if (!has_prefetched && i + 1 < end && sv_file_is_slow(file->file)) {
            status = prefetch_footers(self, i, end, err);
            has_prefetched = true;
        }
        /* After a lack of memory the task runs again. */
        if (status == SV_OK && !is_done(self, file) &&
            (status = read_footer(self, file, &last, err)) != SV_OK)
            status = keep_failure(self, file, status, err);
    }
    sv_cached_release(last.pin);
    return status;
}

/* Reads the footers that are still needed, except those marked in `is_deferred`, if given. */
static sv_status read_files(footer_load *self, sv_table_file *const *files, size_t count,
                            const bool *is_deferred, sv_error *err)
{
    self->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_done(self, files[i]) && !(is_deferred && is_deferred[i]))
            self->files[self->count++] = files[i];
    bool is_remote = self->count > 0 && sv_path_is_remote(self->files[0]->file->path);
    self->batch_files = is_remote ? MOST_BATCH_FILES
                                  : SV_MIN(self->count / sv_pool_threads() + 1, MOST_BATCH_FILES);
    size_t batch_count = (self->count + self->batch_files - 1) / self->batch_files;
    return sv_parallel_for(batch_count, read_batch, self, self->waiter, err);
}

static sv_status recall_or_read(footer_load *self, sv_table_file *const *files, size_t count,
                                sv_error *err)
{
    bool *has_outline = sv_alloc_zeroed(count, sizeof *has_outline);
    if (!has_outline)
        return sv_fail_memory(err);
    sv_outlines outlines;
    sv_outlines_find(files, count, has_outline, &outlines);
    sv_status status = read_files(self, files, count, has_outline, err);
    if (status == SV_OK) {
        /* They count as read, since an explanation describes a first read. */
        self->footers->read_count += sv_outlines_apply(&outlines, &self->footers->arena);
        status = read_files(self, files, count, NULL, err); /* those whose model has failed */
    }
    if (status == SV_OK)
        sv_outlines_keep(&outlines);
    sv_outlines_free(&outlines);
    sv_free(has_outline);
    return status;
}

sv_status sv_footers_read(sv_footers *footers, sv_table_file *files, size_t count,
                          sv_failure *failures, const sv_waiter *waiter, sv_error *err)
{
    sv_table_file **wanted = (sv_table_file **)sv_alloc_array(count, 2 * sizeof *wanted);
    if (!wanted)
        return sv_fail_memory(err);
    footer_load self = {.footers = footers,
                        .files = wanted + count,
                        .all_files = files,
                        .failures = failures,
                        .waiter = waiter,
                        .arena_lock = SV_MUTEX(SV_LOCK_JOB)};
    size_t wanted_count = 0;
    for (size_t i = 0; i < count; i++) {
        const sv_reader *open = files[i].reader;
        if (open)
            describe(&files[i], open, open->schema, open->regions);
        else if (!is_done(&self, &files[i]))
            wanted[wanted_count++] = &files[i];
    }
    sv_status status = wanted_count ? recall_or_read(&self, wanted, wanted_count, err) : SV_OK;
    sv_free((void *)wanted);
    return status;
}

void sv_footers_free(sv_footers *footers)
{
    sv_arena_free(&footers->arena);
    sv_file_schema_set_free(&footers->schemas);
}
