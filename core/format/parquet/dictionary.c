/* dictionary.c: loads, converts and caches dictionaries. */
#include "core/format/parquet/dictionary.h"

#include "core/format/parquet/convert.h"
#include "core/format/parquet/page_finder.h"
#include "core/format/parquet/values.h"

typedef struct {
    sv_dictionary base;
    void *entries;
    uint8_t *bytes; /* a copy of the page, if entries point into it */
    sv_arena arena;
    size_t size_bytes;
} dictionary;

typedef struct {
    const sv_pq_leaf *leaf;
    const sv_pq_page *page;
} dictionary_source;

static sv_status open_entries(const sv_pq_leaf *leaf, const sv_pq_page *page, sv_pq_values *out,
                              sv_error *err)
{
    const sv_pq_page_header *header = &page->header;
    if (header->type != SV_PQ_DICTIONARY_PAGE)
        return sv_fail(err, SV_CORRUPT, "a page needs a dictionary, and there is none");
    if (sv_pq_value_encoding(header) != SV_PQ_PLAIN)
        return sv_fail(err, SV_CORRUPT, "its dictionary has encoding %d", header->encoding);
    return sv_pq_values_open(out, leaf, page, err);
}

sv_status sv_pq_dictionary_page_pin(const sv_pq_chunk *chunk, sv_pq_window *window,
                                    uint64_t wanted_count, sv_cached **out, sv_error *err)
{
    sv_pq_window own = {.file = chunk->reader->base.file, .io = chunk->io};
    uint64_t offset = chunk->pages.offset;
    bool is_held = window && sv_pq_window_holds(window, offset);
    sv_cached *pin;
    sv_pq_wanted_page wanted = {offset, chunk->data_page_offset, wanted_count, false};
    sv_status status = sv_pq_page_pin(chunk, is_held ? window : &own, wanted, &pin, err);
    sv_pq_window_free(&own);
    SV_TRY(status);
    status = open_entries(chunk->leaf, sv_cached_value(pin), &(sv_pq_values){0}, err);
    if (status == SV_OK)
        *out = pin;
    else
        sv_cached_release(pin);
    return status;
}

sv_status sv_pq_dictionary_look_up(const sv_pq_leaf *leaf, const sv_pq_page *page,
                                   const sv_rows *codes, sv_arena *arena, void *to, sv_error *err)
{
    sv_pq_values entries = {0};
    sv_status status = open_entries(leaf, page, &entries, err);
    if (status == SV_OK)
        status = sv_pq_values_read(&entries, codes, arena, to, err);
    sv_pq_values_free(&entries);
    return status;
}

static size_t converted_bytes(const sv_pq_leaf *leaf, const sv_pq_page *page)
{
    size_t entry_bytes = page->value_count * sv_storage_bytes(leaf->storage);
    return entry_bytes + (leaf->storage == SV_STORAGE_BYTES ? page->values.size : 0);
}

bool sv_pq_dictionary_fits(const sv_pq_leaf *leaf, const sv_pq_page *page)
{
    return !page->body.is_mapped && !sv_spill_prefers_file(converted_bytes(leaf, page));
}

size_t sv_pq_dictionary_bytes(const sv_cached *pin)
{
    return ((const dictionary *)sv_cached_value(pin))->size_bytes;
}

static void destroy_dictionary(void *value)
{
    dictionary *d = value;
    sv_free(d->entries);
    sv_free(d->bytes);
    sv_arena_free(&d->arena);
    sv_free(d);
}

static sv_status convert_entries(const dictionary_source *source, sv_pq_values *values,
                                 dictionary *d, sv_error *err)
{
    sv_pq_page page = *source->page;
    d->size_bytes = converted_bytes(source->leaf, &page);
    if (sv_pq_leaf_borrows(source->leaf)) {
        d->bytes = sv_alloc(page.values.size);
        if (!d->bytes)
            return sv_fail_memory(err);
        page.values.data = memcpy(d->bytes, page.values.data, page.values.size);
    }
    SV_TRY(open_entries(source->leaf, &page, values, err));
    d->entries = sv_alloc_array(values->count, sv_storage_bytes(source->leaf->storage));
    if (!d->entries)
        return sv_fail_memory(err);
    d->base = (sv_dictionary){.id = sv_unique_id(), .length = values->count, .values = d->entries};
    return sv_pq_values_read(values, &(sv_rows){.count = values->count}, &d->arena, d->entries,
                             err);
}

static sv_status load_dictionary(void *context, void **value, sv_error *err)
{
    dictionary *d = *value = sv_alloc_zeroed(1, sizeof *d);
    if (!d)
        return sv_fail_memory(err);
    sv_pq_values values = {0};
    sv_status status = convert_entries(context, &values, d, err);
    sv_pq_values_free(&values);
    if (status != SV_OK)
        destroy_dictionary(d);
    return status;
}

static const sv_cache_kind dictionary_kind = {.destroy = destroy_dictionary, .is_transient = true};

sv_cached *sv_pq_dictionary_find(const sv_pq_chunk *chunk)
{
    sv_cache_key key = sv_pq_chunk_key(chunk, &dictionary_kind);
    return sv_cache_find(&key);
}

sv_status sv_pq_dictionary_convert(const sv_pq_chunk *chunk, const sv_pq_page *page,
                                   sv_cached **out, sv_error *err)
{
    sv_cache_key key = sv_pq_chunk_key(chunk, &dictionary_kind);
    SV_TRY(sv_cache_get(&key, load_dictionary, &(dictionary_source){chunk->leaf, page}, out, err));
    sv_pq_page_drop(chunk, chunk->pages.offset);
    return SV_OK;
}

static sv_status inspect_headers(const sv_pq_chunk *chunk, sv_pq_window *window, bool *is_complete,
                                 sv_error *err)
{
    uint64_t offset = chunk->pages.offset, previous_bytes = 0;
    *is_complete = true;
    for (uint64_t level_count = 0; *is_complete && level_count < chunk->level_count;) {
        sv_pq_page_header header;
        uint64_t until = sv_pq_walk_until(chunk, offset, previous_bytes);
        SV_TRY(sv_pq_page_header_read(chunk, window, offset, until, &header, err));
        if (sv_pq_is_data_page(&header)) {
            *is_complete = sv_pq_is_dictionary_encoded(&header);
            level_count += (uint64_t)header.level_count;
            previous_bytes = sv_pq_page_bytes(&header);
        }
        offset += sv_pq_page_bytes(&header);
    }
    return SV_OK;
}

static sv_status load_inspection(void *context, void **value, sv_error *err)
{
    const sv_pq_chunk *chunk = context;
    bool *is_complete = *value = sv_alloc(sizeof *is_complete);
    if (!is_complete)
        return sv_fail_memory(err);
    sv_pq_window window = {.file = chunk->reader->base.file, .io = chunk->io};
    sv_status status = inspect_headers(chunk, &window, is_complete, err);
    sv_pq_window_free(&window);
    if (status != SV_OK)
        sv_free(is_complete);
    return status;
}

/* A writer whose dictionary grows too large falls back to another encoding midway. */
static sv_status prove_complete(const sv_pq_chunk *chunk, bool *is_complete, sv_error *err)
{
    static const sv_cache_kind inspection_kind = {.destroy = sv_free};
    uint32_t level_encodings = 1U << SV_PQ_RLE | 1U << SV_PQ_BIT_PACKED;
    if (chunk->data_encodings) {
        *is_complete = !(chunk->data_encodings & ~SV_PQ_DICTIONARY_ENCODINGS);
        return SV_OK;
    }
    /* RLE is also an encoding of booleans. */
    *is_complete = (chunk->encodings & ~level_encodings) == 1U << SV_PQ_PLAIN_DICTIONARY &&
                   chunk->leaf->physical != SV_PQ_BOOLEAN;
    if (*is_complete)
        return SV_OK;
    sv_cache_key key = sv_pq_chunk_key(chunk, &inspection_kind);
    sv_cached *pin;
    SV_TRY(
        sv_cache_await(&key, load_inspection, (void *)chunk, sv_io_waiter(chunk->io), &pin, err));
    *is_complete = *(const bool *)sv_cached_value(pin);
    sv_cached_release(pin);
    return SV_OK;
}

/* Sets either the pin or the reason why there is none. */
static sv_status pin_if_complete(const sv_pq_chunk *chunk, sv_full_dictionary *out, sv_error *err)
{
    bool is_complete;
    SV_TRY(prove_complete(chunk, &is_complete, err));
    if (!is_complete) {
        out->why_not = "not every page uses the dictionary";
        return SV_OK;
    }
    out->pin = sv_pq_dictionary_find(chunk);
    if (out->pin)
        return SV_OK;
    sv_cached *pin;
    SV_TRY(sv_pq_dictionary_page_pin(chunk, NULL, SV_PQ_ALL_ROWS, &pin, err));
    const sv_pq_page *page = sv_cached_value(pin);
    sv_status status = SV_OK;
    if (sv_pq_dictionary_fits(chunk->leaf, page))
        status = sv_pq_dictionary_convert(chunk, page, &out->pin, err);
    else
        out->why_not = "the dictionary is too large for memory";
    sv_cached_release(pin);
    return status;
}

sv_status sv_pq_full_dictionary(const sv_pq_chunk *chunk, sv_full_dictionary *out, sv_error *err)
{
    *out = (sv_full_dictionary){.why_not = "no dictionary"};
    if (!sv_pq_chunk_has_dictionary(chunk) || chunk->leaf->field->type.kind == SV_KIND_NULL)
        return SV_OK;
    sv_full_dictionary found = {0};
    sv_status status = pin_if_complete(chunk, &found, err);
    if (status == SV_CORRUPT) /* a scan that needs these pages reports the damage */
        return SV_OK;
    SV_TRY(status);
    *out = found;
    out->dictionary = found.pin ? sv_cached_value(found.pin) : NULL;
    return SV_OK;
}
