#include "core/index/builder.h"

#include "core/scan/slice_reader.h"
#include "core/sort/records.h"
#include "core/sort/sorter.h"
#include "core/sort/unpacker.h"

/* Small pages make a lookup read little. They grow for huge files, to keep the footer small. */
enum { LEAST_PAGE_ROWS = 2048, MOST_PAGES = 16384, PAGES_PER_GROUP = 32, MOST_KEYS = 32 };

typedef struct {
    const sv_index_subject *subject;
    const sv_index_job *job;
    sv_schema schema;
    sv_columns columns; /* the keys, then the row number */
    sv_sort_key sort_keys[MOST_KEYS];
    sv_sort_layout layout;
    sv_sorter *sorter;

    sv_merger *merger;
    sv_strings payloads; /* on their way to the stream */
    sv_unpacker *unpacker;
    sv_buffer descriptor_text;
    sv_parquet_property property;
    sv_parquet_stream *stream;

    sv_buffer last_part; /* held back, since the last of all is the trailer and must be sealed */
} builder;

sv_status sv_index_check_keys(const sv_columns *keys, sv_error *err)
{
    if (keys->count == 0 || keys->count > MOST_KEYS)
        return sv_fail(err, SV_INVALID, "an index takes 1 to %d columns", MOST_KEYS);
    for (const sv_column *key = keys->items; key < keys->items + keys->count; key++)
        if (sv_type_is_nested(&key->field->type) || key->field->derivation)
            return sv_fail(err, SV_INVALID,
                           "column \"%s\" %s; index a plain column or a struct's field", key->name,
                           key->field->derivation ? "is not stored" : "has no order");
    return SV_OK;
}

size_t sv_index_next_file(const sv_scan *scan, size_t slice)
{
    size_t file = sv_scan_slice(scan, slice)->file;
    while (slice < sv_scan_slice_count(scan) && sv_scan_slice(scan, slice)->file == file)
        slice++;
    return slice;
}

static sv_status feed_rows(const builder *self, size_t slice, sv_slice_reader *reader,
                           sv_records *records, sv_feed *feed, sv_error *err)
{
    const sv_slice *bounds = sv_scan_slice(self->job->scan, slice);
    uint64_t first_row = bounds->first_row;
    for (size_t region = 0; region < bounds->region; region++)
        first_row += self->subject->table->files[bounds->file].regions[region].row_count;
    size_t key_count = self->subject->keys.count;
    sv_vector vectors[MOST_KEYS + 1];
    uint64_t row_numbers[SV_BATCH_ROWS];
    for (sv_batch batch;; first_row += batch.row_count) {
        SV_TRY(sv_slice_reader_next(reader, &batch, err));
        if (batch.row_count == 0)
            break;
        for (size_t row = 0; row < batch.row_count; row++)
            row_numbers[row] = first_row + row;
        memcpy(vectors, batch.vectors, key_count * sizeof *vectors);
        vectors[key_count] = (sv_vector){.length = batch.row_count, .values = row_numbers};
        SV_TRY(sv_records_make(records, &self->layout, &(sv_batch){batch.row_count, vectors},
                               first_row, NULL, err));
        for (size_t row = 0; row < batch.row_count; row++)
            SV_TRY(sv_feed_add(feed, records->items[row], err));
    }
    SV_TRY(sv_feed_commit(feed, err));
    *self->job->progress += bounds->row_count;
    return SV_OK;
}

static sv_status feed_slice(void *context, size_t index, sv_error *err)
{
    const builder *self = context;
    size_t slice = self->job->first_slice + index;
    sv_slice_reader *reader = NULL;
    SV_TRY(sv_slice_reader_open(self->job->scan, slice, 0, UINT32_MAX, &self->subject->keys,
                                self->job->waiter, &reader, err));
    sv_feed feed = {.sorter = self->sorter};
    sv_records records = {0};
    sv_status status = feed_rows(self, slice, reader, &records, &feed, err);
    sv_records_free(&records);
    sv_feed_free(&feed);
    sv_slice_reader_close(reader);
    return status;
}

static sv_status make_schema(builder *self, sv_error *err)
{
    const sv_columns *keys = &self->subject->keys;
    sv_arena *arena = &self->schema.arena;
    sv_field *fields = sv_arena_alloc(arena, keys->count + 1, sizeof *fields);
    sv_column *columns = sv_arena_alloc(arena, keys->count + 1, sizeof *columns);
    if (!fields || !columns)
        return sv_fail_memory(err);
    for (size_t i = 0; i <= keys->count; i++) {
        bool is_key = i < keys->count;
        fields[i] =
            (sv_field){.name = is_key ? sv_arena_printf(arena, "key%zu", i) : "row",
                       .type = sv_parquet_exact_type(
                           is_key ? sv_type_storage(&keys->items[i].field->type) : SV_STORAGE_I64),
                       .is_nullable = is_key};
        if (!fields[i].name)
            return sv_fail_memory(err);
        columns[i] = (sv_column){fields[i].name, &fields[i]};
        if (is_key)
            self->sort_keys[i] = (sv_sort_key){i, sv_type_storage(&fields[i].type), false};
    }
    self->schema.root.children = fields;
    self->schema.root.child_count = (uint32_t)keys->count + 1;
    self->columns = (sv_columns){columns, keys->count + 1};
    self->layout = (sv_sort_layout){.keys = self->sort_keys,
                                    .key_count = keys->count,
                                    .position_count =
                                        self->subject->table->files[self->subject->file].row_count,
                                    .payload = self->columns,
                                    .unifies_nan = true};
    return sv_schema_finish(&self->schema, err);
}

static sv_status send_last_part(builder *self, sv_error *err)
{
    sv_bytes part = {self->last_part.data, self->last_part.size};
    self->last_part.size = 0;
    return part.size ? self->job->sink(self->job->context, part, err) : SV_OK;
}

static sv_status take_part(void *context, sv_bytes part, sv_error *err)
{
    builder *self = context;
    SV_TRY(send_last_part(self, err));
    SV_TRY(sv_index_descriptor_add_part(&self->descriptor_text, part, err));
    self->property.value = (const char *)self->descriptor_text.data;
    return sv_buffer_append(&self->last_part, part.data, part.size, err);
}

static sv_status flush_payloads(builder *self, sv_error *err)
{

    sv_batch batch;
    SV_TRY(sv_unpack(self->unpacker, &self->payloads, 0, &batch, err));
    SV_TRY(sv_parquet_stream_add(self->stream, &batch, err));
    *self->job->progress += batch.row_count;
    sv_strings_clear(&self->payloads);
    return sv_waiter_check(self->job->waiter, err);
}

static sv_status write_records(builder *self, sv_error *err)
{
    for (bool was_nan = false;; sv_merger_pop(self->merger)) {
        sv_bytes record;
        SV_TRY(sv_merger_peek(self->merger, &record, err));
        if (!record.data)
            return flush_payloads(self, err);
        if (sv_record_starts_with_nan(record) !=
            was_nan) { /* a row group with a NaN has no bounds */
            SV_TRY(flush_payloads(self, err));
            SV_TRY(sv_parquet_stream_cut(self->stream, err));
            was_nan = !was_nan;
        }
        SV_TRY(sv_strings_add(&self->payloads, sv_record_payload(record), err));
        if (sv_strings_count(&self->payloads) == LEAST_PAGE_ROWS ||
            sv_unpack_has_batch(0, self->payloads.bytes.size))
            SV_TRY(flush_payloads(self, err));
    }
}

static sv_status build(builder *self, sv_error *err)
{
    const sv_index_job *job = self->job;
    SV_TRY(sv_index_descriptor_begin(self->subject, &self->descriptor_text, err));
    SV_TRY(make_schema(self, err));
    SV_TRY(sv_sorter_open((sv_sorter_options){job->scratch, .spares_memory = true}, &self->sorter,
                          err));
    SV_TRY(sv_parallel_for(sv_index_next_file(job->scan, job->first_slice) - job->first_slice,
                           feed_slice, self, job->waiter, err));

    size_t page_rows = SV_MAX(self->layout.position_count / MOST_PAGES, LEAST_PAGE_ROWS);
    self->property =
        (sv_parquet_property){SV_INDEX_DESCRIPTOR_KEY, (const char *)self->descriptor_text.data};
    sv_parquet_options options = {.codec = SV_CODEC_SNAPPY,
                                  .page_rows = page_rows,
                                  .group_rows = page_rows * PAGES_PER_GROUP,
                                  .group_bytes = SV_MIN(sv_memory_limit() / 16, 8 * SV_MIB),
                                  .properties = &self->property,
                                  .property_count = 1};
    SV_TRY(sv_unpacker_open(&self->columns, &self->unpacker, err));
    SV_TRY(sv_parquet_stream_open(&self->columns, &options, take_part, self, &self->stream, err));
    SV_TRY(sv_sorter_merge(self->sorter, job->waiter, &self->merger, err));
    SV_TRY(write_records(self, err));
    SV_TRY(sv_parquet_stream_finish(self->stream, err));
    SV_TRY(sv_index_descriptor_seal(self->subject, &self->last_part, err));
    return send_last_part(self, err);
}

sv_status sv_index_build(const sv_index_subject *subject, const sv_index_job *job, sv_error *err)
{
    builder self = {.subject = subject, .job = job};
    sv_status status = build(&self, err);
    sv_parquet_stream_close(self.stream);
    sv_unpacker_close(self.unpacker);
    sv_strings_free(&self.payloads);
    sv_merger_close(self.merger);
    sv_sorter_close(self.sorter);
    sv_schema_free(&self.schema);
    sv_buffer_free(&self.descriptor_text);
    sv_buffer_free(&self.last_part);
    return status;
}
