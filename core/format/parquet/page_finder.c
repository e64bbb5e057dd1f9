/* page_finder.c: the offset index, or a walk that grows on demand. */
#include "core/format/parquet/page_finder.h"
#include "core/base/lock.h"

typedef struct {
    sv_mutex lock;
    sv_buffer locations;
    uint64_t offset, previous_bytes; /* of the next page, and of the one before it */
    uint64_t level_count, row_count; /* so far */
} walk;

static void destroy_walk(void *value)
{
    walk *w = value;
    sv_buffer_free(&w->locations);
    sv_free(w);
}

static sv_status start_walk(void *context, void **value, sv_error *err)
{
    const sv_pq_page_finder *finder = context;
    walk *w = *value = sv_alloc(sizeof *w);
    if (!w)
        return sv_fail_memory(err);
    *w = (walk){.lock = SV_MUTEX(SV_LOCK_JOB), .offset = finder->chunk->pages.offset};
    return SV_OK;
}

sv_status sv_pq_page_finder_open(const sv_pq_chunk *chunk, sv_pq_window *window, bool counts_rows,
                                 sv_pq_page_finder *out, sv_error *err)
{
    static const sv_cache_kind walk_kind = {.destroy = destroy_walk};
    *out = (sv_pq_page_finder){.chunk = chunk, .window = window, .trusts_row_counts = true};
    if (!counts_rows && chunk->offset_index.size_bytes) {
        SV_TRY(sv_pq_offset_index_pin(chunk, &out->pin, err));
        const sv_buffer *locations = sv_cached_value(out->pin);
        if (locations->size) {
            out->indexed = (const sv_pq_location *)locations->data;
            out->indexed_count = locations->size / sizeof(sv_pq_location);
            return SV_OK;
        }
        sv_pq_page_finder_close(out);
    }
    out->trusts_row_counts = !counts_rows && chunk->leaf->max_repetition > 0 &&
                             sv_pq_trusts_page_rows(chunk->reader->provenance);
    sv_cache_key key = sv_pq_chunk_key(chunk, &walk_kind);
    key.part[1] = out->trusts_row_counts;
    return sv_cache_get(&key, start_walk, out, &out->pin, err);
}

void sv_pq_page_finder_close(sv_pq_page_finder *finder)
{
    sv_cached_release(finder->pin);
    finder->pin = NULL;
}

uint64_t sv_pq_walk_until(const sv_pq_chunk *chunk, uint64_t offset, uint64_t previous_bytes)
{
    /* Where pages are small, reading across them is cheaper than a read for each header. */
    enum { SMALL_PAGE_BYTES = 4 << 10, STRIDE_BYTES = 32 << 10 };
    uint64_t end = chunk->pages.offset + chunk->pages.size_bytes;
    if (chunk->pages.size_bytes <= STRIDE_BYTES)
        return end;
    bool is_small = previous_bytes > 0 && previous_bytes <= SMALL_PAGE_BYTES;
    return is_small ? SV_MIN(offset + STRIDE_BYTES, end) : 0;
}

/* Only the levels of a repeated column's V1 page tell how many rows start in it. */
static sv_status count_rows(const sv_pq_page_finder *finder, uint64_t offset,
                            const sv_pq_page_header *header, uint64_t *out, sv_error *err)
{
    if (finder->chunk->leaf->max_repetition == 0) {
        *out = (uint64_t)header->level_count;
    } else if (finder->trusts_row_counts && header->type == SV_PQ_DATA_PAGE_V2) {
        *out = (uint64_t)header->row_count;
    } else {
        sv_cached *pin;
        uint64_t until = offset + sv_pq_page_bytes(header) + SV_PQ_USUAL_HEADER_BYTES;
        sv_pq_wanted_page wanted = {offset, until, SV_PQ_ALL_ROWS, false};
        SV_TRY(sv_pq_page_pin(finder->chunk, finder->window, wanted, &pin, err));
        *out = ((const sv_pq_page *)sv_cached_value(pin))->row_count;
        sv_cached_release(pin);
    }
    return SV_OK;
}

static sv_status add_page(const sv_pq_page_finder *finder, walk *w, const sv_pq_page_header *header,
                          sv_error *err)
{
    const sv_pq_chunk *chunk = finder->chunk;
    uint64_t row_count, level_count = w->level_count + (uint64_t)header->level_count;
    SV_TRY(count_rows(finder, w->offset, header, &row_count, err));
    sv_pq_location page = {w->offset, sv_pq_page_bytes(header), w->row_count,
                           w->row_count + row_count};
    if (level_count > chunk->level_count || page.end_row > chunk->row_count ||
        (level_count == chunk->level_count && page.end_row < chunk->row_count))
        return sv_fail(err, SV_CORRUPT, "its pages and the footer disagree on the number of rows");
    SV_TRY(sv_buffer_append(&w->locations, &page, sizeof page, err));
    w->level_count = level_count;
    w->row_count = page.end_row;
    return SV_OK;
}

/* Call with the lock held. A failure leaves the walk as it was. */
static sv_status step(const sv_pq_page_finder *finder, walk *w, uint64_t until, sv_error *err)
{
    uint64_t stride_until = sv_pq_walk_until(finder->chunk, w->offset, w->previous_bytes);
    sv_pq_page_header header;
    SV_TRY(sv_pq_page_header_read(finder->chunk, finder->window, w->offset,
                                  SV_MAX(until, stride_until), &header, err));
    if (sv_pq_is_data_page(&header) && header.level_count > 0) {
        SV_TRY(add_page(finder, w, &header, err));
        w->previous_bytes = sv_pq_page_bytes(&header);
    }
    w->offset += sv_pq_page_bytes(&header);
    return SV_OK;
}

static size_t search(const sv_pq_location *pages, size_t count, uint64_t row)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (pages[middle].end_row <= row)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static size_t walked_count(const walk *w)
{
    return w->locations.size / sizeof(sv_pq_location);
}

sv_status sv_pq_page_finder_find(sv_pq_page_finder *finder, uint64_t row, uint64_t until,
                                 size_t *out, sv_error *err)
{
    if (finder->indexed) {
        *out = search(finder->indexed, finder->indexed_count, row);
        return SV_OK;
    }
    walk *w = sv_cached_value(finder->pin);
    sv_status status = SV_OK;
    sv_lock(&w->lock);
    while (status == SV_OK && w->row_count <= row)
        status = step(finder, w, w->row_count == row ? until : 0, err);
    *out = search((const sv_pq_location *)w->locations.data, walked_count(w), row);
    sv_unlock(&w->lock);
    return status;
}

sv_status sv_pq_page_finder_get(sv_pq_page_finder *finder, size_t number, sv_pq_location *out,
                                sv_error *err)
{
    *out = (sv_pq_location){0};
    if (finder->indexed) {
        if (number < finder->indexed_count)
            *out = finder->indexed[number];
        return SV_OK;
    }
    walk *w = sv_cached_value(finder->pin);
    sv_status status = SV_OK;
    sv_lock(&w->lock);
    while (status == SV_OK && walked_count(w) <= number &&
           w->level_count < finder->chunk->level_count)
        status = step(finder, w, 0, err);
    if (number < walked_count(w))
        *out = ((const sv_pq_location *)w->locations.data)[number];
    sv_unlock(&w->lock);
    return status;
}
