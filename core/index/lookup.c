#include "core/index/lookup.h"

#include <stdlib.h>

#include "core/format/open.h"
#include "core/scan/executor.h"
#include "core/scan/prune/planner.h"

/* A row found through an index costs about as much as this many rows of a scan. */
enum { SCANNED_ROWS_PER_CANDIDATE = 32 };
/* Up to FEW_CANDIDATES, a lookup is quick whatever the source's size. Beyond MOST_CANDIDATES, its
 * row numbers would take too much memory. */
enum { FEW_CANDIDATES = 1 << 15, MOST_CANDIDATES = 1 << 20, SMALL_FILE_ROWS = 1 << 14 };

/* The index's reader, answering for the table's fields that are its keys. */
typedef struct {
    sv_reader public;
    const sv_reader *stored;
    const sv_columns *keys;
} key_reader;

/* Any field but a key stands for the row numbers. */
static sv_chunk stored_chunk(const sv_chunk *chunk)
{
    const key_reader *self = (const key_reader *)chunk->reader;
    size_t position = sv_columns_position(self->keys, chunk->field);
    return (sv_chunk){self->stored, chunk->region, &self->stored->schema->root.children[position],
                      chunk->io};
}

static sv_status statistics(const sv_chunk *chunk, sv_arena *arena, sv_range_summaries *out,
                            sv_error *err)
{
    sv_chunk stored = stored_chunk(chunk);
    return stored.reader->ops->statistics(&stored, arena, out, err);
}

static sv_status pages(const sv_chunk *chunk, sv_arena *arena, sv_range_summaries *out,
                       sv_error *err)
{
    sv_chunk stored = stored_chunk(chunk);
    return stored.reader->ops->pages(&stored, arena, out, err);
}

static sv_status describe(const sv_chunk *chunk, sv_chunk_info *out, sv_error *err)
{
    sv_chunk stored = stored_chunk(chunk);
    return stored.reader->ops->describe(&stored, out, err);
}

static sv_status open_decoder(const sv_chunk *chunk, const sv_row_hint *hint, sv_decoder **out,
                              sv_error *err)
{
    sv_chunk stored = stored_chunk(chunk);
    return stored.reader->ops->open_decoder(&stored, hint, out, err);
}

static void leave_open(sv_reader *reader)
{
    (void)reader;
}

static sv_status read_row_numbers(const sv_region_context *where, const sv_selection *hits,
                                  sv_buffer *rows, sv_error *err)
{
    sv_chunk chunk = {where->substitute, where->region, NULL, where->io};
    sv_row_hint hint = sv_selection_hint(hits, 0);
    sv_decoder *decoder = NULL;
    SV_TRY(open_decoder(&chunk, &hint, &decoder, err));
    sv_status status = SV_OK;
    for (uint32_t at = 0; status == SV_OK && at < hits->count; at += SV_BATCH_ROWS) {
        sv_rows batch = sv_selection_rows(hits, 0, at, SV_MIN(hits->count - at, SV_BATCH_ROWS));
        sv_vector numbers;
        status = decoder->decode(decoder, &batch, &numbers, err);
        for (size_t i = 0; status == SV_OK && i < batch.count; i++) {
            sv_value number = sv_vector_get(&numbers, SV_STORAGE_I64, i);
            status = sv_buffer_append(rows, &number.i64, sizeof number.i64, err);
        }
    }
    decoder->close(decoder);
    return status;
}

static uint64_t count_candidates(const sv_plan *plan, const sv_region *region)
{
    return region->row_count - sv_verdicts_count(&plan->verdicts[0], SV_NONE, 0, region->row_count);
}

static bool is_worth_it(uint64_t candidates, uint64_t row_count)
{
    if (candidates <= FEW_CANDIDATES)
        return candidates <= row_count / 2 || row_count <= SMALL_FILE_ROWS;
    return candidates <= SV_MIN(row_count / SCANNED_ROWS_PER_CANDIDATE, MOST_CANDIDATES);
}

static sv_status search(const sv_index *index, sv_region_context where, sv_plan **plans,
                        sv_buffer *rows, sv_error *err)
{
    const sv_reader *reader = where.substitute;
    uint64_t candidates = 0;
    for (where.region = 0; where.region < reader->region_count; where.region++) {
        SV_TRY(sv_plan_make(&where, &plans[where.region], err));
        candidates += count_candidates(plans[where.region], &reader->regions[where.region]);
        if (!is_worth_it(candidates, reader->row_count))
            return sv_fail(err, SV_TOO_BIG, "a scan is cheaper");
    }
    for (where.region = 0; where.region < reader->region_count; where.region++) {
        const sv_region *region = &reader->regions[where.region];
        if (count_candidates(plans[where.region], region) == 0)
            continue;
        if (region->row_count > INT32_MAX)
            return sv_fail(err, SV_TOO_BIG, "a scan is cheaper");
        sv_selection hits = {0};
        SV_TRY(sv_index_verify(index, where.region, where.io, err));
        SV_TRY(sv_execute(&where, plans[where.region], 0,
                          &(sv_selection){.count = (uint32_t)region->row_count}, &hits, err));
        sv_status status = hits.count ? read_row_numbers(&where, &hits, rows, err) : SV_OK;
        sv_selection_free(&hits);
        SV_TRY(status);
    }
    return SV_OK;
}

sv_status sv_index_lookup(const sv_index *index, const sv_columns *keys, const sv_filter *filter,
                          const sv_region_context *source, sv_buffer *rows, sv_error *err)
{
    static const sv_reader_ops ops = {.statistics = statistics,
                                      .pages = pages,
                                      .describe = describe,
                                      .open_decoder = open_decoder,
                                      .close = leave_open};
    sv_cached *pin = NULL;
    SV_TRY(sv_reader_open(index->file, SV_FORMAT_PARQUET, source->io, &pin, err));
    key_reader reader = {.stored = sv_cached_value(pin), .keys = keys};
    reader.public = *reader.stored;
    reader.public.ops = &ops;

    /* These two steps read only the trailer, which is verified already. */
    sv_query query = {.table = source->query->table,
                      .filter = filter,
                      .off = ~(1U << SV_STEP_STATS | 1U << SV_STEP_PAGES)};
    sv_program program = {0};
    sv_region_context where = {
        .query = &query, .program = &program, .io = source->io, .substitute = &reader.public};
    sv_plan **plans = sv_alloc_zeroed(reader.public.region_count, sizeof *plans);
    sv_status status = plans ? sv_program_build(filter, &program, err) : sv_fail_memory(err);
    if (status == SV_OK)
        status = search(index, where, plans, rows, err);
    if (status == SV_OK && rows->size > 0)
        qsort(rows->data, rows->size / sizeof(uint64_t), sizeof(uint64_t), sv_compare_u64);

    for (size_t i = 0; plans && i < reader.public.region_count && plans[i]; i++)
        sv_plan_free(plans[i]);
    sv_free(plans);
    sv_program_free(&program);
    sv_cached_release(pin);
    return status;
}
