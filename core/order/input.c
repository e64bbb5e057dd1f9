#include "core/order/input.h"

#include "core/column/literal.h"
#include "core/order/printed.h"
#include "core/order/slice_summary.h"
#include "core/scan/assertions.h"
#include "core/scan/slice_reader.h"

static bool compares_by_value(const sv_field *field)
{
    return field->type.compares_as != SV_KIND_NULL;
}

/* A key shares the vector of a payload column, unless its text must be converted first. */
static size_t find_vector(const sv_columns *payload, const sv_field *field)
{
    size_t at = 0;
    while (at < payload->count && (payload->items[at].field != field || compares_by_value(field)))
        at++;
    return at;
}

static sv_status make_form(sv_order_input *input, sv_columns payload, sv_record_form *form,
                           sv_error *err)
{
    const sv_order_request *request = input->request;
    sv_column *decoded =
        sv_arena_alloc(&input->arena, payload.count + request->key_count, sizeof *decoded);
    sv_sort_key *keys = sv_arena_alloc(&input->arena, request->key_count, sizeof *keys);
    if (!decoded || !keys)
        return sv_fail_memory(err);
    size_t count = 0;
    for (; count < payload.count; count++)
        decoded[count] = payload.items[count];
    for (size_t i = 0; i < request->key_count; i++) {
        const sv_order_key *key = &request->keys[i];
        sv_type type = sv_comparable_type(&key->column.field->type);
        size_t vector = find_vector(&payload, key->column.field);
        if (vector == payload.count)
            decoded[vector = count++] = key->column;
        keys[i] = (sv_sort_key){vector, sv_type_storage(&type), key->is_descending};
    }
    *form =
        (sv_record_form){.decoded = {decoded, count},
                         .layout = {.keys = keys,
                                    .key_count = request->key_count,
                                    .position_count = input->first_positions[input->slice_count],
                                    .payload = payload,
                                    .unifies_nan = request->is_distinct}};
    return SV_OK;
}

sv_status sv_order_input_open(sv_order_input *input, const sv_order_request *request,
                              const sv_waiter *waiter, sv_error *err)
{
    *input = (sv_order_input){.request = request, .waiter = waiter};
    SV_TRY(sv_scan_open(request->query, &input->scan, err));
    input->slice_count = sv_scan_slice_count(input->scan);
    uint64_t *positions = input->first_positions =
        sv_arena_alloc(&input->arena, input->slice_count + 1, sizeof *positions);
    if (!positions)
        return sv_fail_memory(err);
    for (size_t i = 0; i < input->slice_count; i++)
        positions[i + 1] = positions[i] + sv_scan_slice(input->scan, i)->row_count;
    if (request->is_distinct && request->styles)
        SV_TRY(sv_printed_columns(&request->columns, request->styles, &input->arena,
                                  &input->printed, err));
    SV_TRY(make_form(input, (sv_columns){0}, &input->keys_only, err));
    return make_form(input, request->columns, &input->whole, err);
}

void sv_order_input_close(sv_order_input *input)
{
    sv_scan_close(input->scan);
    sv_arena_free(&input->arena);
}

size_t sv_order_input_slice_at(const sv_order_input *input, uint64_t position)
{
    size_t slice = 0;
    for (size_t count = input->slice_count; count > 1; count -= count / 2)
        slice += input->first_positions[slice + count / 2] <= position ? count / 2 : 0;
    return slice;
}

typedef struct {
    const sv_order_input *input;
    const sv_record_form *form;
    sv_slice_summaries summaries;
    sv_vector *constants; /* stand in for the reader, if metadata proves every value */
    sv_slice_reader *reader;
    sv_record_batch batch;
    sv_buffer vectors; /* the batch's, with the converted keys in place of their text */
    sv_buffer values;  /* of those keys, SV_BATCH_ROWS each */
} reading;

/* Such text is a partition value, so a row nearly always repeats the one before. */
static sv_vector convert_text(const sv_type *type, const sv_vector *text, uint8_t *values)
{
    sv_type comparable = sv_comparable_type(type);
    size_t item_bytes = sv_storage_bytes(sv_type_storage(&comparable));
    sv_bytes before = {0};
    sv_value value = {0};
    for (size_t row = 0; row < text->length; row++) {
        if (sv_vector_is_null(text, row))
            continue;
        sv_bytes bytes = sv_vector_get(text, SV_STORAGE_BYTES, row).bytes;
        if (!sv_bytes_equal(bytes, before))
            value = sv_comparable_value(type, before = bytes);
        memcpy(values + row * item_bytes, &value, item_bytes);
    }
    return (sv_vector){.length = text->length, .nulls = text->nulls, .values = values};
}

static sv_status convert_keys(reading *self, sv_batch *batch, sv_error *err)
{
    const sv_columns *decoded = &self->form->decoded;
    size_t first = self->form->layout.payload.count, stride = batch->row_count * sizeof(sv_value);
    self->vectors.size = 0;
    SV_TRY(
        sv_buffer_append(&self->vectors, batch->vectors, decoded->count * sizeof(sv_vector), err));
    sv_vector *vectors = (sv_vector *)self->vectors.data;
    for (size_t i = first; i < decoded->count; i++) {
        if (!compares_by_value(decoded->items[i].field))
            continue;
        SV_TRY(sv_buffer_resize(&self->values, decoded->count - first, stride, err));
        vectors[i] = convert_text(&decoded->items[i].field->type, &vectors[i],
                                  self->values.data + (i - first) * stride);
    }
    batch->vectors = vectors;
    return SV_OK;
}

static sv_status make_printed(reading *self, const sv_batch *batch, sv_error *err)
{
    const sv_order_request *request = self->input->request;
    sv_sort_layout layout = {.payload = self->input->printed, .unifies_nan = true};
    sv_arena arena = {0};
    sv_batch printed;
    sv_status status =
        sv_printed_batch(&request->columns, request->styles, batch, &arena, &printed, err);
    if (status == SV_OK)
        status = sv_records_make(&self->batch.printed, &layout, &printed, 0, NULL, err);
    sv_arena_free(&arena);
    return status;
}

/* Looking at metadata pays only under a limit, where one slice may be all that is read. */
static sv_status open_rows(reading *self, sv_slice_rows rows, uint32_t count, sv_error *err)
{
    const sv_order_input *input = self->input;
    const sv_columns *columns = &self->form->decoded;
    if (input->request->limit != SV_NO_LIMIT)
        SV_TRY(sv_slice_constant_vectors(&self->summaries, columns, &self->constants, err));
    if (self->constants)
        return SV_OK;
    if (rows.picks)
        return sv_slice_reader_open_picks(input->scan, rows.slice, rows.picks, count, columns,
                                          input->waiter, &self->reader, err);
    return sv_slice_reader_open(input->scan, rows.slice, 0, count, columns, input->waiter,
                                &self->reader, err);
}

static sv_status next_batch(reading *self, uint32_t left_count, sv_batch *out, sv_error *err)
{
    if (self->reader)
        return sv_slice_reader_next(self->reader, out, err);
    *out = (sv_batch){SV_MIN(left_count, SV_BATCH_ROWS), self->constants};
    for (size_t i = 0; i < self->form->decoded.count; i++)
        self->constants[i].length = out->row_count;
    return SV_OK;
}

static sv_status read_rows(reading *self, sv_slice_rows rows, uint32_t count, sv_records_taker take,
                           void *context, sv_error *err)
{
    SV_TRY(open_rows(self, rows, count, err));
    uint64_t first_position = self->input->first_positions[rows.slice];
    sv_batch batch = {0};
    for (uint32_t done = 0; done < count && !self->batch.is_enough; done += batch.row_count) {
        SV_TRY(next_batch(self, count - done, &batch, err));
        SV_TRY(convert_keys(self, &batch, err));
        if (self->batch.cutoff.size > 0 &&
            !sv_records_may_reach(&self->form->layout, &batch, self->batch.cutoff))
            continue;
        SV_TRY(sv_records_make(&self->batch.records, &self->form->layout, &batch,
                               first_position + (rows.picks ? 0 : done),
                               rows.picks ? rows.picks + done : NULL, err));
        if (self->input->printed.count > 0)
            SV_TRY(make_printed(self, &batch, err));
        SV_TRY(take(context, &self->batch, err));
    }
    return SV_OK;
}

sv_status sv_order_input_read(const sv_order_input *input, const sv_record_form *form,
                              sv_slice_rows rows, sv_records_taker take, void *context,
                              sv_error *err)
{
    uint32_t count = 0;
    SV_TRY(sv_scan_count_slice(input->scan, rows.slice, input->waiter, &count, err));
    if (count == 0)
        return SV_OK;
    SV_TRY(sv_scan_check_assertions(input->scan, rows.slice, rows.slice, rows.slice + 1,
                                    input->waiter, err));
    reading self = {input, form,
                    .summaries = {input->request->query, sv_scan_slice(input->scan, rows.slice),
                                  .io.waiter = input->waiter},
                    .batch.cutoff = rows.cutoff};
    sv_status status =
        read_rows(&self, rows, rows.picks ? rows.pick_count : count, take, context, err);
    sv_slice_reader_close(self.reader);
    sv_slice_summaries_close(&self.summaries);
    sv_records_free(&self.batch.records);
    sv_records_free(&self.batch.printed);
    sv_buffer_free(&self.vectors);
    sv_buffer_free(&self.values);
    return status;
}
