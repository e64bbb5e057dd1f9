/* page.c: from stored bytes to a page whose levels and values are told apart. */
#include "core/format/parquet/page.h"

#include <inttypes.h>

#include "core/format/parquet/bits.h"
#include "core/format/parquet/page_body.h"

enum { PREFETCH_BYTES = 1024 };
#define PAGE_OUT_BYTES (4 * SV_MIB)
/* Decompressing only the start of a smaller page is not worth the risk of having to do it again. */
#define MIN_PARTIAL_PAGE_BYTES (32 * SV_KIB)

typedef struct {
    sv_pq_page_source source;
    uint64_t wanted_rows;
    bool is_hot;
} page_request;

/* Takes V1 levels from the front of the page's values. */
static sv_status take_levels(sv_pq_page *page, int32_t encoding, uint8_t max_level, sv_hybrid *out,
                             sv_error *err)
{
    sv_cursor cursor = {page->values.data, page->values.size, .label = "the page"};
    unsigned width = sv_bits_needed(max_level);
    sv_bytes levels = {cursor.data, 0};
    if (width == 0) {
        *out = sv_hybrid_over(levels, 0);
    } else if (encoding == SV_PQ_RLE) {
        SV_TRY(sv_cursor_take(&cursor, sizeof(uint32_t), &levels.data, err));
        levels.size = sv_load_u32(levels.data);
        SV_TRY(sv_cursor_take(&cursor, levels.size, &levels.data, err));
        *out = sv_hybrid_over(levels, width);
    } else if (encoding == SV_PQ_BIT_PACKED) {
        uint64_t count = (uint64_t)page->header.level_count;
        levels.size = (count * width + 7) / 8;
        SV_TRY(sv_cursor_take(&cursor, levels.size, &levels.data, err));
        sv_bits_reverse_packing(page->body.data + (levels.data - page->body.data), width, count);
        *out = sv_hybrid_over_packed(levels, width);
    } else {
        return sv_fail(err, SV_CORRUPT, "its levels have encoding %d", encoding);
    }
    page->values = (sv_bytes){cursor.data + cursor.pos_bytes, sv_cursor_left(&cursor)};
    return SV_OK;
}

static sv_status find_levels(const sv_pq_leaf *leaf, sv_pq_page *page, sv_error *err)
{
    const sv_pq_page_header *header = &page->header;
    if (header->type == SV_PQ_DATA_PAGE) {
        SV_TRY(take_levels(page, header->repetition_encoding, leaf->max_repetition,
                           &page->repetitions, err));
        return take_levels(page, header->definition_encoding, leaf->max_definition,
                           &page->definitions, err);
    }
    sv_bytes repetitions = {page->body.data, (size_t)header->repetition_bytes};
    sv_bytes definitions = {page->body.data + repetitions.size, (size_t)header->definition_bytes};
    page->repetitions = sv_hybrid_over(repetitions, sv_bits_needed(leaf->max_repetition));
    page->definitions = sv_hybrid_over(definitions, sv_bits_needed(leaf->max_definition));
    return SV_OK;
}

/* Scattered NULLs make many short runs, which every reader of the page would have to walk. */
static sv_status flatten_definitions(sv_pq_page *page, sv_error *err)
{
    enum { MAX_GROWTH = 4 };
    sv_hybrid runs = page->definitions;
    uint64_t count = (uint64_t)page->header.level_count;
    uint64_t size_bytes = sv_hybrid_flat_bytes(&runs, count);
    if (size_bytes == 0 || size_bytes > runs.rest.size_bytes * MAX_GROWTH || page->body.is_mapped)
        return SV_OK;
    page->flat_definitions = sv_alloc(size_bytes);
    if (!page->flat_definitions)
        return sv_fail_memory(err);
    page->definitions =
        sv_hybrid_over_packed((sv_bytes){page->flat_definitions, size_bytes}, runs.width);
    return sv_hybrid_flatten(runs, count, page->flat_definitions, err);
}

/* Where the runs are not in the processor's cache, stepping over them costs more than picking the
 * codes does. Damaged runs stay as they are, and fail only the reader that comes to the damage. */
static sv_status flatten_codes(sv_pq_page *page, sv_error *err)
{
    sv_hybrid runs = page->codes;
    uint64_t size_bytes = sv_hybrid_flat_bytes(&runs, page->value_count);
    if (size_bytes == 0 || size_bytes > runs.rest.size_bytes || page->body.is_mapped)
        return SV_OK;
    uint8_t *flat = sv_alloc(size_bytes), *in_place = page->body.data;
    if (!flat)
        return sv_fail_memory(err);
    in_place += runs.rest.data - page->body.data;
    if (sv_hybrid_flatten(runs, page->value_count, flat, &(sv_error){0}) == SV_OK)
        page->codes = sv_hybrid_over_packed(
            (sv_bytes){memcpy(in_place, flat, size_bytes), size_bytes}, runs.width);
    sv_free(flat);
    return SV_OK;
}

static sv_status find_codes(const page_request *request, sv_pq_page *page, sv_error *err)
{
    sv_bytes bytes = page->values;
    page->codes.width = SV_PQ_NO_CODE_WIDTH;
    if (!sv_pq_is_dictionary_encoded(&page->header) || bytes.size == 0 || bytes.data[0] > 32)
        return SV_OK;
    page->codes = sv_hybrid_over((sv_bytes){bytes.data + 1, bytes.size - 1}, bytes.data[0]);
    return request->is_hot ? flatten_codes(page, err) : SV_OK;
}

/* The header's own counts of NULLs and rows are not reliable. */
static sv_status count_levels(const sv_pq_leaf *leaf, sv_pq_page *page, sv_error *err)
{
    uint64_t count = (uint64_t)page->header.level_count, first = SV_MIN(count, (uint64_t)1);
    sv_hybrid definitions = page->definitions, repetitions = page->repetitions;
    SV_TRY(sv_hybrid_count(&definitions, 0, count, leaf->max_definition, &page->value_count, err));
    SV_TRY(sv_hybrid_count(&repetitions, 0, first, 0, &page->row_count, err));
    page->starts_row = page->row_count > 0;
    return sv_hybrid_count(&repetitions, first, count, 0, &page->row_count, err);
}

static bool is_partial(const sv_pq_page *page)
{
    return page->values.data + page->values.size < page->body.data + page->body.size_bytes;
}

/* Notes where each of the first `count` byte arrays starts, and returns how many are whole. */
static uint64_t step_over_arrays(const sv_pq_page *page, uint64_t count, uint32_t *starts)
{
    const uint8_t *data = page->values.data;
    uint64_t end = page->values.size, at = 0, found = 0;
    while (found < count && at <= end) {
        uint64_t stop = SV_MIN(at + PAGE_OUT_BYTES, end);
        /* Slack makes it safe to load a length before checking that it is there. */
        for (; found < count && at <= stop; found++) {
            __builtin_prefetch(data + SV_MIN(at + PREFETCH_BYTES, end));
            starts[found] = (uint32_t)at;
            at += sizeof(uint32_t) + (uint64_t)sv_load_u32(data + at);
        }
        sv_pq_page_out(page);
    }
    starts[found] = (uint32_t)at;
    return found - (at > end);
}

/* Stepping from length to length is done once, while the page is in the processor's cache. Each
 * view that finds the page cached then touches only its own values. */
static sv_status find_arrays(sv_pq_page *page, sv_error *err)
{
    uint64_t count = SV_MIN(page->value_count, page->values.size / sizeof(uint32_t));
    size_t size_bytes = (count + 1) * sizeof(uint32_t);
    SV_TRY(sv_spill_block_alloc(size_bytes, sv_spill_prefers_file(size_bytes), &page->array_starts,
                                err));
    uint64_t found = step_over_arrays(page, count, (uint32_t *)page->array_starts.data);
    if (is_partial(page))
        page->ready_value_count = found;
    else if (found < page->value_count)
        sv_spill_block_free(&page->array_starts);
    return SV_OK;
}

static sv_status find_ready_values(const sv_pq_leaf *leaf, sv_pq_page *page, sv_error *err)
{
    page->ready_value_count = page->value_count;
    if (leaf->physical == SV_PQ_BYTE_ARRAY && sv_pq_value_encoding(&page->header) == SV_PQ_PLAIN)
        return find_arrays(page, err);
    if (is_partial(page))
        page->ready_value_count = SV_MIN(page->value_count, page->values.size / leaf->value_bytes);
    return SV_OK;
}

/* After the wanted rows, each spare value makes at least one more row ready. */
static sv_status find_ready_rows(const page_request *request, sv_pq_page *page, sv_error *err)
{
    page->ready_row_count = page->row_count;
    if (!is_partial(page))
        return SV_OK;
    uint64_t wanted_values = 0;
    sv_hybrid definitions = page->definitions;
    if (!sv_pq_is_data_page(&page->header))
        wanted_values = request->wanted_rows;
    else
        SV_TRY(sv_hybrid_count(&definitions, 0, request->wanted_rows,
                               request->source.chunk->leaf->max_definition, &wanted_values, err));
    if (wanted_values > page->ready_value_count)
        return sv_fail(err, SV_CORRUPT, "its start does not hold the wanted rows");
    /* The last row never counts as ready, so whoever reads every row checks the whole page. */
    page->ready_row_count =
        SV_MIN(request->wanted_rows + page->ready_value_count - wanted_values, page->row_count - 1);
    return SV_OK;
}

static void clear_page(sv_pq_page *page)
{
    sv_spill_block_free(&page->array_starts);
    sv_spill_block_free(&page->body);
    sv_free(page->flat_definitions);
}

static sv_status build_page(const page_request *request, size_t wanted_bytes, sv_pq_page *page,
                            sv_error *err)
{
    const sv_pq_page_header *header = &request->source.header;
    const sv_pq_leaf *leaf = request->source.chunk->leaf;
    size_t made_bytes,
        level_bytes = (size_t)header->definition_bytes + (size_t)header->repetition_bytes;
    clear_page(page);
    *page = (sv_pq_page){.header = *header};
    SV_TRY(sv_pq_body_load(&request->source, wanted_bytes, &page->body, &made_bytes, err));
    page->values = (sv_bytes){page->body.data + level_bytes, made_bytes - level_bytes};
    if (sv_pq_is_data_page(header)) {
        SV_TRY(find_levels(leaf, page, err));
        SV_TRY(flatten_definitions(page, err));
        SV_TRY(count_levels(leaf, page, err));
        SV_TRY(find_codes(request, page, err));
    } else {
        page->value_count = page->row_count = (uint64_t)header->level_count;
    }
    SV_TRY(find_ready_values(leaf, page, err));
    return find_ready_rows(request, page, err);
}

/* How much to decompress for the wanted rows, if values are of about equal size; or SIZE_MAX for
 * all. Only plain values can be read from a part of their page, and a checksum covers all of it. */
static size_t guess_wanted_bytes(const page_request *request)
{
    const sv_pq_page_header *header = &request->source.header;
    const sv_pq_leaf *leaf = request->source.chunk->leaf;
    uint64_t raw_bytes = (uint64_t)header->raw_bytes, row_count = (uint64_t)header->level_count;
    if (request->wanted_rows >= row_count || raw_bytes < MIN_PARTIAL_PAGE_BYTES ||
        header->has_crc || sv_pq_value_encoding(header) != SV_PQ_PLAIN || leaf->max_repetition ||
        leaf->physical == SV_PQ_BOOLEAN || request->source.prefers_file)
        return SIZE_MAX;
    uint64_t margin_bytes = raw_bytes / 32 + row_count * sv_bits_needed(leaf->max_definition) / 8;
    uint64_t wanted_bytes = raw_bytes * request->wanted_rows / row_count + margin_bytes;
    return wanted_bytes < raw_bytes / 8 * 7 ? wanted_bytes : SIZE_MAX;
}

static void destroy_page(void *page)
{
    clear_page(page);
    sv_free(page);
}

static sv_status load_page(void *context, void **value, sv_error *err)
{
    const page_request *request = context;
    sv_pq_page *page = *value = sv_alloc_zeroed(1, sizeof *page);
    if (!page)
        return sv_fail_memory(err);
    size_t wanted_bytes = guess_wanted_bytes(request);
    sv_status status = build_page(request, wanted_bytes, page, err);
    if (status == SV_CORRUPT && wanted_bytes != SIZE_MAX) /* the guess may have been too low */
        status = build_page(request, SIZE_MAX, page, err);
    if (status != SV_OK) {
        destroy_page(page);
        return status;
    }
    if (sv_pq_is_data_page(&page->header))
        sv_io_count_page(request->source.chunk->io);
    sv_pq_page_out(page);
    return SV_OK;
}

/* A page in a file is not transient: it costs the budget little, and making it again costs much. */
static sv_cache_key page_key(const sv_pq_chunk *chunk, uint64_t offset, bool prefers_file)
{
    static const sv_cache_kind in_memory = {.destroy = destroy_page, .is_transient = true};
    static const sv_cache_kind in_file = {.destroy = destroy_page};
    sv_cache_key key = sv_pq_chunk_key(chunk, prefers_file ? &in_file : &in_memory);
    key.part[1] = offset;
    return key;
}

static sv_status read_page(page_request *request, sv_pq_window *window, uint64_t until,
                           sv_cached **out, sv_error *err)
{
    sv_pq_page_source *source = &request->source;
    /* A page too large for one read ahead is better read at once, when its size is known. */
    uint64_t header_until = until > source->offset + sv_pq_max_readahead_bytes() ? 0 : until;
    SV_TRY(sv_pq_page_header_read(source->chunk, window, source->offset, header_until,
                                  &source->header, err));
    source->prefers_file = sv_spill_prefers_file((size_t)source->header.raw_bytes);
    source->stored = NULL;
    /* Read outside the loader, or the window's buffer would count as part of the page. */
    uint64_t page_bytes = sv_pq_page_bytes(&source->header);
    if (!sv_spill_prefers_file(page_bytes) || page_bytes <= sv_pq_max_readahead_bytes()) {
        sv_bytes bytes;
        SV_TRY(sv_pq_window_get(window, source->offset, page_bytes, until, &bytes, err));
        source->stored = bytes.data + source->header.header_bytes;
    }
    sv_cache_key key = page_key(source->chunk, source->offset, source->prefers_file);
    sv_status status =
        sv_cache_await(&key, load_page, request, sv_io_waiter(source->chunk->io), out, err);
    sv_pq_window_shrink(window);
    if (status == SV_CORRUPT)
        sv_error_prefix(err, "the page at byte %" PRIu64, source->offset);
    return status;
}

sv_cached *sv_pq_page_find(const sv_pq_chunk *chunk, uint64_t offset)
{
    sv_cache_key in_memory = page_key(chunk, offset, false),
                 in_file = page_key(chunk, offset, true);
    sv_cached *pin = sv_cache_find(&in_memory);
    return pin ? pin : sv_cache_find(&in_file);
}

sv_status sv_pq_page_pin(const sv_pq_chunk *chunk, sv_pq_window *window, sv_pq_wanted_page wanted,
                         sv_cached **out, sv_error *err)
{
    page_request request = {
        {.chunk = chunk, .offset = wanted.offset}, wanted.wanted_rows, wanted.is_hot};
    for (;;) {
        *out = sv_pq_page_find(chunk, wanted.offset);
        if (!*out)
            SV_TRY(read_page(&request, window, wanted.until, out, err));
        const sv_pq_page *page = sv_cached_value(*out);
        if (page->ready_row_count >= SV_MIN(wanted.wanted_rows, page->row_count))
            return SV_OK;
        /* A page that is wanted a second time is likely to be wanted again, so it is made whole. */
        sv_pq_page_drop(chunk, wanted.offset);
        sv_cached_release(*out);
        request.wanted_rows = SV_PQ_ALL_ROWS;
    }
}

void sv_pq_page_drop(const sv_pq_chunk *chunk, uint64_t offset)
{
    sv_cache_key key = page_key(chunk, offset, false);
    sv_cache_drop(&key);
}

void sv_pq_page_out(const sv_pq_page *page)
{
    if (!page)
        return;
    sv_spill_block_page_out(&page->body);
    sv_spill_block_page_out(&page->array_starts);
}
