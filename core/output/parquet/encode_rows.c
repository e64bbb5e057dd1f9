#include "core/output/parquet/encode_rows.h"

#include "core/scan/slice_reader.h"
#include "core/sort/records.h"

/* With hides_source, the encoder is settled after a batch's worth of rows, or after this much as
 * records are measured. A row that is larger by itself is settled alone. */
#define STEP_BYTES SV_MIB

typedef struct {
    const sv_encode_request *request;
    const sv_columns *columns;
    sv_parquet_encoder *encoder;
    bool is_full;
    size_t step_rows, step_bytes; /* since the encoder was settled */
    sv_buffer sizes;
} encoding;

static sv_status add_batch(encoding *self, const sv_batch *batch, sv_error *err)
{
    SV_TRY(sv_parquet_encoder_add(self->encoder, batch, err));
    self->is_full = sv_parquet_encoder_is_full(self->encoder);
    return SV_OK;
}

static sv_status add_in_steps(encoding *self, const sv_batch *batch, sv_error *err)
{
    SV_TRY(sv_buffer_resize(&self->sizes, batch->row_count, sizeof(size_t), err));
    size_t *sizes = (size_t *)self->sizes.data;
    sv_records_measure(&(sv_sort_layout){.payload = *self->columns}, batch, sizes);
    sv_row_range rows = {.is_unsettled = true};
    for (; rows.end < batch->row_count; rows.end++) {
        if (self->step_rows == SV_BATCH_ROWS ||
            (self->step_rows > 0 && self->step_bytes + sizes[rows.end] > STEP_BYTES)) {
            SV_TRY(sv_parquet_encoder_add_rows(self->encoder, batch, rows, err));
            SV_TRY(sv_parquet_encoder_settle(self->encoder, err));
            self->is_full = sv_parquet_encoder_is_full(self->encoder);
            if (self->is_full)
                return SV_OK;
            rows.first = rows.end;
            self->step_rows = self->step_bytes = 0;
        }
        self->step_rows++;
        self->step_bytes += sizes[rows.end];
    }
    return sv_parquet_encoder_add_rows(self->encoder, batch, rows, err);
}

static sv_status add_batches(encoding *self, sv_slice_reader *reader, sv_error *err)
{
    while (!self->is_full) {
        sv_batch batch;
        SV_TRY(sv_waiter_check(self->request->waiter, err));
        SV_TRY(sv_slice_reader_next(reader, &batch, err));
        if (batch.row_count == 0)
            break;
        SV_TRY(self->request->hides_source ? add_in_steps(self, &batch, err)
                                           : add_batch(self, &batch, err));
    }
    return SV_OK;
}

static sv_status add_slices(encoding *self, sv_error *err)
{
    const sv_encode_request *request = self->request;
    sv_scan *scan = request->source->scan;
    for (sv_row_run left = request->run; left.row_count > 0 && !self->is_full; left.first_slice++) {
        uint32_t count;
        SV_TRY(sv_scan_count_slice(scan, left.first_slice, request->waiter, &count, err));
        uint32_t begin = (uint32_t)SV_MIN(left.skipped_rows, count);
        uint32_t end = (uint32_t)SV_MIN(begin + left.row_count, count);
        left.skipped_rows -= begin;
        left.row_count -= end - begin;
        if (begin == end)
            continue;
        sv_slice_reader *reader;
        SV_TRY(sv_slice_reader_open(scan, left.first_slice, begin, end, self->columns,
                                    request->waiter, &reader, err));
        sv_status status = add_batches(self, reader, err);
        sv_slice_reader_close(reader);
        SV_TRY(status);
    }
    return SV_OK;
}

sv_status sv_encode_rows(const sv_encode_request *request, sv_buffer *to, sv_parquet_group **out,
                         sv_error *err)
{
    encoding self = {.request = request,
                     .columns =
                         request->copy ? &request->copy->rest_columns : &request->source->columns};
    SV_TRY(sv_parquet_encoder_open(request->writer, &self.encoder, err));
    if (request->copy)
        sv_parquet_encoder_limit_to_rest(self.encoder, request->copy);
    sv_status status = add_slices(&self, err);
    sv_buffer_free(&self.sizes);
    if (status == SV_OK)
        status = sv_parquet_encoder_finish(self.encoder, to, out, err);
    sv_parquet_encoder_close(self.encoder);
    return status;
}
