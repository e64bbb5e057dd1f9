/* order.c: rows become records, a sorter orders them, and their payloads are written to a spool.
 *
 * With a limit, slices are read in waves, the most promising first. After each wave the key of the
 * last row wanted so far is the cutoff: rows beyond it are dropped, and slices whose bounds lie
 * beyond it are never read. If few rows are wanted, only the keys are read at first, and the other
 * columns just for the rows that win. */
#include "core/order/order.h"

#include <stdlib.h>

#include "core/filter/eval/derivation.h"
#include "core/order/drain.h"
#include "core/order/duplicates.h"
#include "core/order/presorted.h"
#include "core/order/slice_bounds.h"
#include "core/sort/unpacker.h"
#include "core/spool/source_metadata.h"
#include "core/spool/spool.h"
#include "core/table/judge.h"

/* Up to this limit, the keys are read first. */
enum { MOST_WINNERS = 1 << 17 };

typedef struct {
    sv_order_input input;
    uint64_t skipped_count, end_count; /* the rows wanted, by their numbers in the sorter */
    const sv_record_form *form;        /* of the records that are being read */
    sv_sorter *sorter;
    sv_sorter *all_rows; /* with is_distinct: the records are read into this one */

    sv_slice_rows *wave; /* what each task reads */
    sv_slice_bound *bounds;
    sv_buffer cutoff;  /* empty until enough rows are found */
    sv_buffer winners; /* their positions, as uint64_t */
    uint32_t *picks;
    sv_spool *spool;
    bool *gives_rows; /* by file */
} ordering;

/* Reading */

typedef struct {
    const ordering *job;
    sv_feed feed;
    sv_duplicate_filter duplicates;
    sv_buffer cutoff; /* a record of this slice, once that has enough rows by itself */
} slice_feed;

static sv_status feed_records(void *context, sv_record_batch *batch, sv_error *err)
{
    slice_feed *self = context;
    uint64_t cutoff_head = batch->cutoff.size ? sv_bytes_head(batch->cutoff) : 0;
    for (size_t i = 0; i < batch->records.count; i++) {
        sv_bytes record = batch->records.items[i], key = sv_record_key(record);
        if (batch->cutoff.size &&
            (sv_bytes_head(key) > cutoff_head || sv_bytes_compare(key, batch->cutoff) > 0))
            continue;
        sv_bytes compared =
            sv_record_payload(batch->printed.count ? batch->printed.items[i] : record);
        SV_TRY(self->job->all_rows
                   ? sv_duplicate_filter_add(&self->duplicates, compared, record, &self->feed, err)
                   : sv_feed_add(&self->feed, record, err));
    }
    if (self->feed.last_wanted.size == 0)
        return SV_OK;
    self->cutoff.size = 0; /* a copy, since the feed changes its own in mid-batch */
    SV_TRY(sv_buffer_append(&self->cutoff, self->feed.last_wanted.data, self->feed.last_wanted.size,
                            err));
    batch->cutoff = sv_record_key((sv_bytes){self->cutoff.data, self->cutoff.size});
    return SV_OK;
}

static sv_status feed_slice(void *context, size_t index, sv_error *err)
{
    const ordering *job = context;
    slice_feed self = {job, .feed.sorter = job->all_rows ? job->all_rows : job->sorter};
    sv_status status =
        sv_order_input_read(&job->input, job->form, job->wave[index], feed_records, &self, err);
    if (status == SV_OK)
        status = sv_duplicate_filter_flush(&self.duplicates, &self.feed, err);
    if (status == SV_OK)
        status = sv_feed_commit(&self.feed, err);
    sv_duplicate_filter_free(&self.duplicates);
    sv_feed_free(&self.feed);
    sv_buffer_free(&self.cutoff);
    return status;
}

static sv_status start_sorter(ordering *job, sv_error *err)
{
    sv_sorter_close(job->sorter);
    job->sorter = NULL;
    return sv_sorter_open((sv_sorter_options){.wanted_count = job->end_count}, &job->sorter, err);
}

/* Afterwards the sorter holds the candidates from this wave and from all before it. */
static sv_status read_wave(ordering *job, size_t task_count, sv_error *err)
{
    SV_TRY(sv_parallel_for(task_count, feed_slice, job, job->input.waiter, err));
    if (!job->all_rows)
        return SV_OK;
    SV_TRY(start_sorter(job, err));
    return sv_drop_duplicates(job->all_rows, job->sorter, job->input.waiter, err);
}

static sv_status read_all(ordering *job, sv_error *err)
{
    for (size_t i = 0; i < job->input.slice_count; i++)
        job->wave[i] = (sv_slice_rows){.slice = i};
    return read_wave(job, job->input.slice_count, err);
}

/* Draining the rows that are wanted */

static sv_drain drain_of(ordering *job)
{
    return (sv_drain){.sorter = job->sorter,
                      .skipped_count = job->skipped_count,
                      .end_count = job->end_count,
                      .chunk_bytes = sv_spool_part_bytes(&job->input.request->columns),
                      .context = job,
                      .waiter = job->input.waiter};
}

static sv_status gather_cutoff(void *context, sv_bytes record, sv_strings *chunk, sv_error *err)
{
    (void)chunk;
    sv_buffer *cutoff = &((ordering *)context)->cutoff;
    cutoff->size = 0;
    return sv_buffer_append(cutoff, record.data, sv_record_key(record).size, err);
}

static sv_status gather_winner(void *context, sv_bytes record, sv_strings *chunk, sv_error *err)
{
    (void)chunk;
    ordering *job = context;
    uint64_t position = sv_record_position(&job->form->layout, record);
    return sv_buffer_append(&job->winners, &position, sizeof position, err);
}

static sv_status gather_payload(void *context, sv_bytes record, sv_strings *chunk, sv_error *err)
{
    const ordering *job = context;
    size_t slice =
        sv_order_input_slice_at(&job->input, sv_record_position(&job->form->layout, record));
    job->gives_rows[sv_scan_slice(job->input.scan, slice)->file] = true;
    return sv_strings_add(chunk, sv_record_payload(record), err);
}

static sv_status spool_payloads(void *context, uint64_t number, const sv_strings *chunk,
                                sv_error *err)
{
    const ordering *job = context;
    sv_unpacker *unpacker = NULL;
    sv_spool_part *part = NULL;
    sv_status status = sv_unpacker_open(&job->input.request->columns, &unpacker, err);
    if (status == SV_OK)
        status = sv_spool_part_open(job->spool, number, &part, err);
    sv_batch batch = {0};
    for (size_t row = 0; status == SV_OK && row < sv_strings_count(chunk); row += batch.row_count) {
        status = sv_unpack(unpacker, chunk, row, &batch, err);
        if (status == SV_OK)
            status = sv_spool_part_add(part, &batch, err);
    }
    sv_unpacker_close(unpacker);
    if (status == SV_OK)
        status = sv_spool_part_commit(part, err);
    sv_spool_part_close(part);
    return status;
}

/* With a limit */

static sv_bytes cutoff_of(const ordering *job)
{
    return (sv_bytes){job->cutoff.data, job->cutoff.size};
}

static bool is_beyond_cutoff(const ordering *job, const sv_slice_bound *bound)
{
    return job->cutoff.size > 0 &&
           sv_bytes_compare(sv_slice_bound_bytes(bound), cutoff_of(job)) > 0;
}

/* The waves double in size, whatever the number of threads, so the same slices are read each time.
 */
static sv_status read_best_first(ordering *job, sv_error *err)
{
    size_t slice_count = job->input.slice_count;
    size_t first_wave = job->end_count == 1 ? 1 : 2;
    job->bounds = sv_alloc_array(slice_count, sizeof *job->bounds);
    if (!job->bounds)
        return sv_fail_memory(err);
    SV_TRY(sv_slice_bounds_find(&job->input, job->bounds, err));
    for (size_t done = 0;;) {
        size_t count = 0, most = SV_MIN(SV_MAX(done, first_wave), slice_count - done);
        for (; count < most && !is_beyond_cutoff(job, &job->bounds[done]); count++, done++)
            job->wave[count] = (sv_slice_rows){job->bounds[done].slice, .cutoff = cutoff_of(job)};
        if (count > 0)
            SV_TRY(read_wave(job, count, err));
        if (count < most || done == slice_count)
            return SV_OK;
        sv_drain drain = drain_of(job);
        drain.skipped_count = job->end_count - 1;
        drain.gather = gather_cutoff;
        SV_TRY(sv_drain_run(&drain, err));
    }
}

/* Makes a wave of the slices that hold winners, and returns its size. */
static size_t pick_winners(ordering *job, const uint64_t *positions, size_t count)
{
    const uint64_t *first_positions = job->input.first_positions;
    size_t task_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t slice = sv_order_input_slice_at(&job->input, positions[i]);
        if (task_count == 0 || job->wave[task_count - 1].slice != slice)
            job->wave[task_count++] = (sv_slice_rows){slice, .picks = &job->picks[i]};
        job->wave[task_count - 1].pick_count++;
        job->picks[i] = (uint32_t)(positions[i] - first_positions[slice]);
    }
    return task_count;
}

/* Replaces the sorter's keys by the whole records of just the rows that are wanted. */
static sv_status read_winners(ordering *job, sv_error *err)
{
    sv_drain drain = drain_of(job);
    drain.gather = gather_winner;
    SV_TRY(sv_drain_run(&drain, err));
    size_t count = job->winners.size / sizeof(uint64_t);
    if (count > 0)
        qsort(job->winners.data, count, sizeof(uint64_t), sv_compare_u64);
    job->picks = sv_alloc_array(count, sizeof *job->picks);
    if (!job->picks)
        return sv_fail_memory(err);
    job->skipped_count = 0;
    job->form = &job->input.whole;
    SV_TRY(start_sorter(job, err));
    return read_wave(job, pick_winners(job, (const uint64_t *)job->winners.data, count), err);
}

static bool may_fail_in(const sv_order_request *request, sv_match file)
{
    bool may_fail = request->query->filter && sv_filter_may_fail_in(request->query->filter, file);
    for (size_t i = 0; !may_fail && i < request->key_count; i++)
        may_fail = sv_match_may_fail(file, sv_derivation_source(request->keys[i].column.field));
    for (size_t i = 0; !may_fail && i < request->columns.count; i++)
        may_fail = sv_match_may_fail(file, sv_derivation_source(request->columns.items[i].field));
    return may_fail;
}

/* Which rows a limit leaves unread depends on bounds and counts that cover a named view's hidden
 * rows too. If reading a row can fail, then whether it does would reveal them. */
static bool must_read_every_row(const sv_order_request *request)
{
    const sv_table *table = request->query->table;
    for (size_t i = 0; request->query->within && i < table->file_count; i++) {
        const sv_schema *stored = table->files[i].stored_schema;
        bool is_new_schema = i == 0 || stored != table->files[i - 1].stored_schema;
        if (is_new_schema && may_fail_in(request, (sv_match){table->schema, stored}))
            return true;
    }
    return false;
}

static sv_status read_rows(ordering *job, sv_error *err)
{
    const sv_order_request *request = job->input.request;
    job->wave = sv_alloc_array(job->input.slice_count, sizeof *job->wave);
    if (!job->wave)
        return sv_fail_memory(err);
    SV_TRY(start_sorter(job, err));
    if (request->is_distinct)
        SV_TRY(sv_sorter_open((sv_sorter_options){0}, &job->all_rows, err));
    bool may_skip = !must_read_every_row(request);
    bool is_limited = may_skip && job->end_count < job->input.whole.layout.position_count;
    bool reads_keys_first = may_skip && !request->is_distinct && request->limit <= MOST_WINNERS &&
                            request->limit < job->input.whole.layout.position_count;
    job->form = reads_keys_first ? &job->input.keys_only : &job->input.whole;
    if (request->limit == 0)
        return SV_OK;
    SV_TRY(is_limited ? read_best_first(job, err) : read_all(job, err));
    return reads_keys_first ? read_winners(job, err) : SV_OK;
}

static sv_status write_spool(ordering *job, const sv_table **out, sv_error *err)
{
    const sv_order_request *request = job->input.request;
    const sv_table *table = request->query->table;
    job->gives_rows = sv_arena_alloc(&job->input.arena, table->file_count, sizeof *job->gives_rows);
    if (!job->gives_rows)
        return sv_fail_memory(err);
    SV_TRY(sv_spool_open(&request->columns, &job->spool, err));
    sv_drain drain = drain_of(job);
    drain.gather = gather_payload;
    drain.process = spool_payloads;
    SV_TRY(sv_drain_run(&drain, err));
    sv_sorter_close(job->sorter); /* the footer may need its memory */
    job->sorter = NULL;
    sv_copied_rows rows = {table, request->columns, job->gives_rows, .waiter = job->input.waiter};
    const sv_metadata_pair *pairs = NULL;
    size_t pair_count = 0;
    SV_TRY(sv_source_metadata(&rows, &job->input.arena, &pairs, &pair_count, err));
    sv_spool_set_metadata(job->spool, pairs, pair_count);
    return sv_spool_finish(job->spool, out, err);
}

static sv_status order(ordering *job, const sv_table **out, sv_error *err)
{
    const sv_order_request *request = job->input.request;
    bool is_presorted = false;
    if (!request->is_distinct && !request->must_spool && request->limit == SV_NO_LIMIT)
        SV_TRY(sv_is_presorted(&job->input, &is_presorted, err));
    if (is_presorted)
        return SV_OK;
    SV_TRY(read_rows(job, err));
    sv_sorter_close(job->all_rows); /* its disk space is not needed beside the spool's */
    job->all_rows = NULL;
    return write_spool(job, out, err);
}

sv_status sv_order_check_key(const sv_column *column, sv_error *err)
{
    const sv_type *type = &column->field->type;
    if (!sv_type_is_nested(type) && type->kind != SV_KIND_INTERVAL &&
        type->annotation != SV_ANNOTATION_VARIANT)
        return SV_OK;
    char name[SV_TYPE_NAME_BYTES];
    return sv_fail(err, SV_INVALID,
                   "column \"%s\" (%s) has no order; sort by a plain column or a struct's field",
                   column->name, sv_type_name(type, name));
}

sv_status sv_order_rows(const sv_order_request *request, const sv_waiter *waiter,
                        const sv_table **out, sv_error *err)
{
    *out = NULL;
    for (size_t i = 0; i < request->key_count; i++)
        SV_TRY(sv_order_check_key(&request->keys[i].column, err));
    ordering job = {.skipped_count = request->offset,
                    .end_count =
                        request->offset + SV_MIN(request->limit, UINT64_MAX - request->offset)};
    sv_status status = sv_order_input_open(&job.input, request, waiter, err);
    if (status == SV_OK)
        status = order(&job, out, err);
    sv_spool_close(job.spool);
    sv_sorter_close(job.sorter);
    sv_sorter_close(job.all_rows);
    sv_buffer_free(&job.cutoff);
    sv_buffer_free(&job.winners);
    sv_free(job.picks);
    sv_free(job.bounds);
    sv_free(job.wave);
    sv_order_input_close(&job.input);
    return status;
}
