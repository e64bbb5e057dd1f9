#include "core/scan/slice_reader.h"

#include "core/scan/batching.h"
#include "core/scan/history.h"

struct sv_slice_reader {
    sv_scan *scan;
    size_t slice;
    sv_io io;
    sv_selection rows;
    uint32_t next; /* position among the rows */
    size_t batch_rows;

    sv_reader *file;
    sv_row_hint hint, hot_hint;
    sv_columns columns;
    sv_decoder **decoders; /* opened when first needed */
    sv_rows batch;
    sv_vector *vectors;
};

static sv_status prepare(sv_slice_reader *self, const sv_columns *columns, sv_error *err)
{
    sv_region_context where = sv_slices_context(sv_scan_slices(self->scan), self->slice, &self->io);
    SV_TRY(sv_region_context_open(&where, &self->file, err));
    const sv_region *region = &self->file->regions[where.region];
    self->batch_rows = sv_rows_per_batch(region->raw_bytes, region->row_count, columns->count);
    self->hint = sv_selection_hint(&self->rows, sv_scan_slice(self->scan, self->slice)->first_row);
    self->hot_hint = self->hint;
    self->hot_hint.is_hot = true;
    sv_scan_will_decode(self->scan, self->slice, columns, &self->hint, self->io.waiter);
    self->decoders = sv_alloc_zeroed(columns->count, sizeof *self->decoders);
    self->vectors = sv_alloc_zeroed(columns->count, sizeof *self->vectors);
    if (!self->decoders || !self->vectors)
        return sv_fail_memory(err);
    self->columns = *columns;
    return SV_OK;
}

/* A decoder that fails is closed, so that the task can be tried again. */
static sv_status decode_column(void *context, size_t column, sv_error *err)
{
    sv_slice_reader *self = context;
    sv_decoder **decoder = &self->decoders[column];
    if (!*decoder) {
        sv_region_context where =
            sv_slices_context(sv_scan_slices(self->scan), self->slice, &self->io);
        sv_chunk chunk = {self->file, where.region, self->columns.items[column].field, where.io};
        sv_decoder *opened = NULL;
        /* Only scattered rows share their pages with the rows of sibling views. */
        bool is_hot = sv_history_note_read(&where, chunk.field) ||
                      (where.query->has_siblings && self->hint.picks);
        SV_TRY(self->file->ops->open_decoder(&chunk, is_hot ? &self->hot_hint : &self->hint,
                                             &opened, err));
        *decoder = opened;
    }
    sv_status status = (*decoder)->decode(*decoder, &self->batch, &self->vectors[column], err);
    if (status != SV_OK) {
        (*decoder)->close(*decoder);
        *decoder = NULL;
    }
    return status;
}

static sv_status decode_batch(sv_slice_reader *self, sv_error *err)
{
    /* A few rows cost a page and a dictionary per column, often in the only slice that has any. */
    if (self->batch.count == self->rows.count)
        return sv_parallel_for(self->columns.count, decode_column, self, self->io.waiter, err);
    for (size_t column = 0; column < self->columns.count; column++)
        SV_TRY(decode_column(self, column, err));
    return SV_OK;
}

/* Takes the rows, on failure too. */
static sv_status open_rows(sv_scan *scan, size_t slice, sv_selection rows,
                           const sv_columns *columns, const sv_waiter *waiter,
                           sv_slice_reader **out, sv_error *err)
{
    const sv_slices *slices = sv_scan_slices(scan);
    sv_slice_reader *self = sv_alloc(sizeof *self);
    if (!self) {
        sv_selection_free(&rows);
        return sv_fail_memory(err);
    }
    *self = (sv_slice_reader){
        .scan = scan, .slice = slice, .io = {slices->counts, waiter, false}, .rows = rows};
    sv_status status =
        rows.count ? sv_slices_add_context(slices, slice, prepare(self, columns, err), err) : SV_OK;
    if (status == SV_OK)
        *out = self;
    else
        sv_slice_reader_close(self);
    return status;
}

sv_status sv_slice_reader_open(sv_scan *scan, size_t slice, uint32_t begin, uint32_t end,
                               const sv_columns *columns, const sv_waiter *waiter,
                               sv_slice_reader **out, sv_error *err)
{
    sv_selection rows = {0};
    SV_TRY(sv_scan_select(scan, slice, begin, end, waiter, &rows, err));
    return open_rows(scan, slice, rows, columns, waiter, out, err);
}

sv_status sv_slice_reader_open_picks(sv_scan *scan, size_t slice, const uint32_t *numbers,
                                     uint32_t count, const sv_columns *columns,
                                     const sv_waiter *waiter, sv_slice_reader **out, sv_error *err)
{
    sv_selection all = {0}, rows = {0};
    SV_TRY(sv_scan_select(scan, slice, 0, UINT32_MAX, waiter, &all, err));
    sv_status status = sv_selection_reserve(&rows, count, err);
    for (; status == SV_OK && rows.count < count; rows.count++)
        rows.picks[rows.count] = sv_selection_row(&all, numbers[rows.count]);
    sv_selection_free(&all);
    return status == SV_OK ? open_rows(scan, slice, rows, columns, waiter, out, err) : status;
}

sv_status sv_slice_reader_next(sv_slice_reader *reader, sv_batch *out, sv_error *err)
{
    uint32_t count = SV_MIN(reader->batch_rows, reader->rows.count - reader->next);
    *out = (sv_batch){count, reader->vectors};
    if (count == 0)
        return SV_OK;
    reader->batch = sv_selection_rows(
        &reader->rows, sv_scan_slice(reader->scan, reader->slice)->first_row, reader->next, count);
    reader->next += count;
    return sv_slices_add_context(sv_scan_slices(reader->scan), reader->slice,
                                 decode_batch(reader, err), err);
}

void sv_slice_reader_close(sv_slice_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->columns.count; i++)
        if (reader->decoders[i])
            reader->decoders[i]->close(reader->decoders[i]);
    if (reader->file)
        reader->file->ops->close(reader->file);
    sv_selection_free(&reader->rows);
    sv_free(reader->decoders);
    sv_free(reader->vectors);
    sv_free(reader);
}
