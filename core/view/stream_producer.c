/* stream_producer.c: the file is one unit, whose positions are byte offsets. So only one thread at
 * a time makes a new span, while others may read the earlier ones again. */
#include "core/view/stream_producer.h"

#include <unistd.h>

#include "core/io/temporary.h"
#include "core/view/select_table.h"

/* A stream whose reader pauses keeps its connection. So that others are never left without one,
 * any further stream fetches all of its rows at once. */
enum { MOST_PAUSABLE = 4 };
static atomic_int pausable_count;

#define MOST_BYTES_IN_MEMORY (64 * SV_KIB)

typedef struct {
    sv_producer public;
    const sv_view_file *file;
    sv_view_rows rows; /* its query's table is the stream; the limit counts down */
    uint64_t row_count;
    bool may_pause;
    atomic_bool is_started, is_finished;
    sv_error failure;

    sv_buffer small_file; /* all of the bytes, if they are one short span */
    int descriptor;       /* else they are in this temporary file */
    uint64_t size_bytes;
} stream_producer;

bool sv_stream_can_flow(const sv_view_file *file)
{
    const sv_view *view = sv_view_of(file->view);
    const sv_choices *choices = &view->choices;
    const sv_query *query = &choices->query, *within = query->within;
    bool needs_all_rows = choices->is_distinct || sv_choices_are_sorted(choices) ||
                          choices->must_have_rows || query->sample_share > 0 || query->offset > 0 ||
                          (within && (sv_query_has_window(within) || within->sample_share > 0));
    return file->format->is_stream && view->root->snapshot->source->can_stream && !needs_all_rows &&
           !sv_view_rows_are_cached(file->view);
}

static void end_query(stream_producer *self)
{
    sv_table_release(self->rows.query.table);
    self->rows.query.table = NULL;
    pausable_count -= self->may_pause;
    self->may_pause = false;
}

static sv_status start_query(stream_producer *self, const sv_waiter *waiter, sv_error *err)
{
    self->may_pause = ++pausable_count <= MOST_PAUSABLE;
    pausable_count -= !self->may_pause;
    sv_table_request request = {
        .columns = &self->rows.columns, .wants_stream = true, .waiter = waiter};
    return sv_query_select_table(&self->rows.query, sv_view_of(self->file->view)->root->snapshot,
                                 request, &self->rows.arena, err);
}

/* Unit 0 of a text format is its header. */
static sv_status write_units(sv_producer *format, size_t unit, const sv_waiter *waiter,
                             sv_buffer *to, sv_error *err)
{
    sv_status status = SV_OK;
    for (; status == SV_OK && unit < format->unit_count; unit++) {
        sv_span_request request = {.unit = unit,
                                   .end = SV_END_OF_UNIT,
                                   .soft_limit_bytes = SIZE_MAX,
                                   .needs_bytes = true,
                                   .waiter = waiter};
        sv_made_span made = {.end = SV_END_OF_UNIT};
        status = format->make(format, &request, &made, err);
        if (status == SV_OK && !to->data) {
            *to = made.bytes;
            continue;
        }
        if (status == SV_OK)
            status = sv_buffer_append(to, made.bytes.data, made.bytes.size, err);
        sv_buffer_free(&made.bytes);
    }
    return status;
}

static sv_status write_scan(stream_producer *self, const sv_view_rows *rows, bool is_first,
                            const sv_waiter *waiter, sv_buffer *to, sv_error *err)
{
    sv_producer *format = NULL;
    SV_TRY(sv_view_open_format(self->file, rows, self->row_count, &format, err));
    sv_status status = write_units(format, is_first ? 0 : 1, waiter, to, err);
    format->destroy(format);
    SV_TRY(status);
    for (size_t slice = 0; slice < sv_scan_slice_count(rows->scan); slice++) {
        uint32_t count = 0;
        SV_TRY(sv_scan_count_slice(rows->scan, slice, waiter, &count, err));
        self->row_count += count;
        if (self->rows.query.limit != SV_NO_LIMIT)
            self->rows.query.limit -= count;
    }
    return SV_OK;
}

static sv_status write_next_rows(stream_producer *self, const sv_waiter *waiter, sv_buffer *to,
                                 bool *is_last, sv_error *err)
{
    bool is_first = !atomic_exchange(&self->is_started, true);
    if (is_first)
        SV_TRY(start_query(self, waiter, err));
    sv_view_rows rows = self->rows;
    SV_TRY(sv_table_next(self->rows.query.table, waiter, &rows.query.table, is_last, err));
    sv_status status = sv_scan_open(&rows.query, &rows.scan, err);
    if (status == SV_OK)
        status = write_scan(self, &rows, is_first, waiter, to, err);
    sv_scan_close(rows.scan);
    sv_table_release(rows.query.table);
    *is_last |= self->rows.query.limit == 0;
    return status;
}

static sv_status keep(stream_producer *self, sv_bytes bytes, bool is_last, sv_error *err)
{
    uint64_t offset = self->size_bytes;
    self->size_bytes += bytes.size;
    if (offset == 0 && is_last && bytes.size <= MOST_BYTES_IN_MEMORY)
        return sv_buffer_append(&self->small_file, bytes.data, bytes.size, err);
    if (self->descriptor < 0)
        SV_TRY(sv_temporary_open(NULL, &self->descriptor, err));
    sv_status status = sv_write_at(self->descriptor, bytes, offset, err);
    if (status != SV_OK)
        sv_error_prefix(err, "the rows' temporary file in $TMPDIR");
    return status;
}

/* Fetches more rows, and leaves their bytes in *to. A stream that may not pause fetches all the
 * rest into its temporary file, and leaves *to empty. */
static sv_status fetch(stream_producer *self, const sv_waiter *waiter, sv_buffer *to, sv_error *err)
{
    bool is_last = false;
    while (!is_last && to->size == 0) {
        SV_TRY(write_next_rows(self, waiter, to, &is_last, err));
        SV_TRY(keep(self, (sv_bytes){to->data, to->size}, is_last, err));
        if (!self->may_pause || to->size == 0)
            sv_buffer_free(to);
    }
    if (is_last)
        end_query(self);
    self->is_finished = is_last;
    return SV_OK;
}

static sv_status read_kept(const stream_producer *self, uint64_t begin, uint64_t end, sv_buffer *to,
                           sv_error *err)
{
    if (self->small_file.data)
        return sv_buffer_append(to, self->small_file.data + begin, end - begin, err);
    SV_TRY(sv_buffer_resize(to, end - begin, 1, err));
    return sv_temporary_read(self->descriptor, begin, to->size, to->data, err);
}

static sv_status make(sv_producer *producer, const sv_span_request *request, sv_made_span *out,
                      sv_error *err)
{
    stream_producer *self = (stream_producer *)producer;
    if (request->end != SV_END_OF_UNIT)
        return read_kept(self, request->begin, request->end, &out->bytes, err);
    if (self->failure.status == SV_OK && request->begin == self->size_bytes && !self->is_finished) {
        sv_status status = fetch(self, request->waiter, &out->bytes, err);
        if (status != SV_OK) {
            end_query(self);
            self->failure = *err;
            self->failure.status = status;
        }
    }
    if (self->failure.status == SV_CANCELLED)
        return sv_fail(err, SV_STALE, "the stream was left unread; open it again");
    if (self->failure.status != SV_OK)
        return (*err = self->failure).status;
    if (out->bytes.size == 0) {
        uint64_t size_bytes = SV_MIN(self->size_bytes - request->begin, request->soft_limit_bytes);
        SV_TRY(read_kept(self, request->begin, request->begin + size_bytes, &out->bytes, err));
    }
    uint64_t end = request->begin + out->bytes.size;
    out->end = self->is_finished && end == self->size_bytes ? SV_END_OF_UNIT : end;
    return SV_OK;
}

static void rest(sv_producer *producer)
{
    stream_producer *self = (stream_producer *)producer;
    if (self->rows.query.table)
        self->failure.status = SV_CANCELLED;
    end_query(self);
}

static void destroy(sv_producer *producer)
{
    stream_producer *self = (stream_producer *)producer;
    end_query(self);
    if (self->descriptor >= 0)
        close(self->descriptor);
    sv_buffer_free(&self->small_file);
    sv_arena_free(&self->rows.arena);
    sv_free(self);
}

sv_status sv_stream_producer_new(const sv_view_file *file, const sv_view_rows *example,
                                 sv_producer **out, sv_error *err)
{
    stream_producer *self = sv_alloc(sizeof *self);
    if (!self)
        return sv_fail_memory(err);
    *self = (stream_producer){
        .public = {.unit_count = 1, .make = make, .rest = rest, .destroy = destroy},
        .file = file,
        .rows = {.query = sv_view_of(file->view)->choices.query,
                 .columns = example->columns,
                 .rounded = example->rounded,
                 .dialect = example->dialect},
        .descriptor = -1};
    /* What these say of a whole result cannot be checked, or pay off, for a few of its rows. */
    self->rows.query.sort_claim_count = self->rows.query.memory_index_count = 0;
    self->rows.query.index_directory = NULL;
    *out = &self->public;
    return SV_OK;
}

bool sv_stream_is_unfinished(const sv_producer *producer)
{
    const stream_producer *self = (const stream_producer *)producer;
    return self->is_started && !self->is_finished;
}
