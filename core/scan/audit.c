#include "core/scan/audit.h"

#include <inttypes.h>

#include "core/column/value_text.h"
#include "core/scan/batching.h"
#include "core/scan/sortedness.h"

typedef struct {
    sv_chunk chunk;
    sv_storage storage;
    bool has_bloom;
    sv_arena arena;
    sv_range_summaries statistics, pages; /* each from the range of the current row on */
} audit;

static sv_status contradiction(const audit *self, uint64_t row, const char *evidence, sv_error *err)
{
    char path[SV_FIELD_PATH_BYTES];
    return sv_fail(err, SV_CORRUPT,
                   "column \"%s\": row %" PRIu64 " of row group %zu contradicts %s",
                   sv_field_path(self->chunk.field, path), row, self->chunk.region, evidence);
}

static const sv_summary *summary_at(sv_range_summaries *ranges, uint64_t row)
{
    for (; ranges->count > 0 && ranges->items->end_row <= row; ranges->count--)
        ranges->items++;
    return ranges->count > 0 ? &ranges->items->summary : NULL;
}

static bool allows(const sv_summary *summary, sv_storage storage, const sv_item *item)
{
    if (!summary)
        return true;
    if (item->class != SV_ITEM_VALUE)
        return item->class == SV_ITEM_NULL ? summary->may_be_null : summary->may_be_nan;
    return summary->may_have_value &&
           !(summary->has_min && sv_value_compare(storage, &item->value, &summary->min) < 0) &&
           !(summary->has_max && sv_value_compare(storage, &item->value, &summary->max) > 0);
}

static bool exceeds_precision(const sv_type *type, const sv_value *value)
{
    if (type->kind != SV_KIND_DECIMAL)
        return false;
    uint8_t text[SV_SCALAR_TEXT_BYTES];
    const uint8_t *end = sv_put_scalar(text, type, value, &(sv_value_style){0});
    size_t digits = 0;
    for (const uint8_t *at = text; at < end; at++)
        digits += *at >= (digits ? '0' : '1') && *at <= '9';
    return digits > type->precision;
}

static sv_status audit_bloom(const audit *self, uint64_t row, const sv_value *value, sv_error *err)
{
    sv_arena arena = {0};
    sv_range_summaries ranges = {0};
    sv_status status = self->chunk.reader->ops->bloom(&self->chunk, value, 1, &arena, &ranges, err);
    const sv_summary *summary = status == SV_OK ? summary_at(&ranges, row) : NULL;
    if (summary && !summary->may_have_value)
        status = contradiction(self, row, "its bloom filter", err);
    sv_arena_free(&arena);
    return status;
}

/* Audits the items from `begin` to before `end`, which lie `depth` lists above the leaf. */
static sv_status audit_items(audit *self, uint64_t row, const sv_vector *vector, uint32_t depth,
                             size_t begin, size_t end, sv_error *err)
{
    if (depth > 0)
        return audit_items(self, row, vector->children, depth - 1, vector->offsets[begin],
                           vector->offsets[end], err);
    for (size_t i = begin; i < end; i++) {
        sv_item item = sv_item_at(vector, self->storage, i);
        if (!allows(summary_at(&self->statistics, row), self->storage, &item))
            return contradiction(self, row, "its statistics", err);
        if (!allows(summary_at(&self->pages, row), self->storage, &item))
            return contradiction(self, row, "the statistics of its page", err);
        if (item.class == SV_ITEM_VALUE && exceeds_precision(&self->chunk.field->type, &item.value))
            return contradiction(self, row,
                                 "its type: it has more digits than the precision allows", err);
        if (self->has_bloom && item.class == SV_ITEM_VALUE)
            SV_TRY(audit_bloom(self, row, &item.value, err));
    }
    return SV_OK;
}

static sv_status audit_data(audit *self, sv_error *err)
{
    const sv_chunk *chunk = &self->chunk;
    sv_row_hint hint = {.end_row = chunk->reader->regions[chunk->region].row_count};
    size_t batch_rows = 0;
    SV_TRY(sv_batch_rows(chunk, &batch_rows, err));
    sv_decoder *decoder = NULL;
    SV_TRY(chunk->reader->ops->open_decoder(chunk, &hint, &decoder, err));
    sv_status status = SV_OK;
    for (uint64_t row = 0; status == SV_OK && row < hint.end_row; row += batch_rows) {
        sv_rows rows = {.first = row, .count = SV_MIN(batch_rows, hint.end_row - row)};
        sv_vector vector;
        status = decoder->decode(decoder, &rows, &vector, err);
        for (size_t i = 0; status == SV_OK && self->storage != SV_STORAGE_NESTED && i < rows.count;
             i++)
            status = audit_items(self, row + i, &vector, chunk->field->list_depth, i, i + 1, err);
    }
    decoder->close(decoder);
    return status;
}

static sv_status audit_chunk(audit *self, bool is_deep, sv_error *err)
{
    const sv_reader_ops *ops = self->chunk.reader->ops;
    sv_chunk_info info = {0};
    SV_TRY(ops->describe(&self->chunk, &info, err));
    SV_TRY(ops->statistics(&self->chunk, &self->arena, &self->statistics, err));
    SV_TRY(ops->pages(&self->chunk, &self->arena, &self->pages, err));
    self->has_bloom = info.has_bloom;
    return is_deep ? audit_data(self, err) : SV_OK;
}

typedef struct {
    const sv_reader *reader;
    bool is_deep;
} file_audit;

/* Leaves one by one, and nested columns whole, to see that their leaves agree. */
static sv_status audit_region(void *context, size_t region, sv_error *err)
{
    const file_audit *file = context;
    const sv_schema *schema = file->reader->schema;
    for (size_t id = 1; id < schema->field_count; id++) {
        const sv_field *field = schema->fields[id];
        if (sv_type_is_nested(&field->type) && field->parent != &schema->root)
            continue;
        audit self = {.chunk = {file->reader, region, field, NULL},
                      .storage = sv_type_storage(&field->type)};
        sv_status status = audit_chunk(&self, file->is_deep, err);
        sv_arena_free(&self.arena);
        SV_TRY(status);
    }
    return SV_OK;
}

sv_status sv_audit_file(const sv_query *query, size_t file, bool is_deep, sv_error *err)
{
    sv_reader *reader = NULL;
    sv_status status = sv_table_open_file(query->table, file, NULL, &reader, err);
    if (status == SV_OK)
        status = sv_parallel_for(reader->region_count, audit_region, &(file_audit){reader, is_deep},
                                 NULL, err);
    for (size_t i = 0; status == SV_OK && i < query->sort_claim_count; i++)
        if (is_deep || query->sort_claims[i].is_checked)
            status = sv_order_assert(query->table, file, reader, &query->sort_claims[i], NULL, err);
    if (reader)
        reader->ops->close(reader);
    return sv_table_add_context(query->table, file, status, err);
}
