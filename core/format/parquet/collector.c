/* collector.c: values arrive without their NULLs, and are spread out once, at the end. */
#include "core/format/parquet/collector.h"

#include "core/format/parquet/bits.h"
#include "core/format/parquet/convert.h"
#include "core/format/parquet/dictionary.h"

/* A page stays pinned if the batch uses at least one in this many of its values. Otherwise they are
 * copied, so that a sparse batch cannot pin a whole chunk. */
enum { PINNED_SHARE = 4 };
/* A large dictionary is converted whole only when there is a lookup for one in this many entries.
 */
enum { CONVERTED_SHARE = 4, SMALL_DICTIONARY_LENGTH = 1024 };

static const sv_pq_leaf *leaf_of(const sv_pq_collector *c)
{
    return c->chunk->leaf;
}

static bool is_always_null(const sv_pq_collector *c)
{
    return leaf_of(c)->field->type.kind == SV_KIND_NULL;
}

static const sv_pq_page *dictionary_page_of(const sv_pq_collector *c)
{
    return c->dictionary_page ? sv_cached_value(c->dictionary_page) : NULL;
}

/* Keeps a large mapped page from becoming resident bit by bit. For a small one, the system call
 * would cost more than the batch. */
static void page_out_if_large(const sv_pq_page *page)
{
    if (page && page->body.size_bytes > SV_MIB)
        sv_pq_page_out(page);
}

void sv_pq_collector_begin(sv_pq_collector *collector)
{
    page_out_if_large(collector->page);
    page_out_if_large(dictionary_page_of(collector));
    sv_cached **pins = (sv_cached **)collector->pins.data;
    for (size_t i = 0; i < collector->pins.size / sizeof *pins; i++) {
        page_out_if_large(sv_cached_value(pins[i]));
        sv_cached_release(pins[i]);
    }
    collector->pins.size = 0;
    sv_arena_free(&collector->arena);
    collector->count = collector->count_before_page = 0;
    collector->is_encoded = false;
}

static sv_status leave_page(sv_pq_collector *c, sv_cached **pin, sv_error *err)
{
    size_t taken = c->count - c->count_before_page;
    if (taken == 0 || sv_pq_is_dictionary_encoded(&c->page->header) || !c->values.borrows)
        return SV_OK;
    if (taken * PINNED_SHARE < c->page->value_count)
        return sv_pq_detach((sv_bytes *)c->items.data + c->count_before_page, taken, &c->arena,
                            err);
    SV_TRY(sv_buffer_append(&c->pins, pin, sizeof *pin, err));
    *pin = NULL;
    return SV_OK;
}

sv_status sv_pq_collector_next_page(sv_pq_collector *collector, const sv_pq_page *page,
                                    sv_cached *previous, sv_error *err)
{
    sv_status status = leave_page(collector, &previous, err);
    page_out_if_large(collector->page);
    sv_cached_release(previous);
    collector->page = page;
    collector->is_page_open = false;
    collector->count_before_page = collector->count;
    return status;
}

sv_status sv_pq_collector_open(sv_pq_collector *collector, sv_error *err)
{
    const sv_pq_page *page = collector->page;
    if (collector->is_page_open)
        return SV_OK;
    collector->codes = page->codes;
    if (!sv_pq_is_dictionary_encoded(&page->header))
        SV_TRY(sv_pq_values_open(&collector->values, leaf_of(collector), page, err));
    else if (page->codes.width == SV_PQ_NO_CODE_WIDTH)
        return sv_fail(err, SV_CORRUPT, "a page's dictionary codes are damaged");
    collector->is_page_open = true;
    return SV_OK;
}

/* Makes room for more items after those taken so far, and points *out there. */
static sv_status grow_items(sv_pq_collector *c, size_t more_count, void **out, sv_error *err)
{
    size_t item_bytes = sv_storage_bytes(leaf_of(c)->storage);
    SV_TRY(sv_buffer_resize(&c->items, c->count + more_count, item_bytes, err));
    *out = c->items.data + c->count * item_bytes;
    return SV_OK;
}

static const sv_dictionary *dictionary_of(const sv_pq_collector *c)
{
    return sv_cached_value(c->dictionary);
}

static bool is_worth_converting(const sv_pq_collector *c, size_t lookup_count)
{
    const sv_pq_leaf *leaf = leaf_of(c);
    uint64_t length = dictionary_page_of(c)->value_count;
    if (!sv_pq_page_is_whole(dictionary_page_of(c)) ||
        !sv_pq_dictionary_fits(leaf, dictionary_page_of(c)))
        return false;
    /* Values that were looked up before may point into the page, so it has to stay. */
    if (sv_pq_leaf_borrows(leaf) && c->looked_up_count > 0)
        return false;
    return length <= SMALL_DICTIONARY_LENGTH ||
           SV_MAX(c->looked_up_count + lookup_count, c->expected_count) >= length / CONVERTED_SHARE;
}

/* If these few codes are all that will be looked up, the page is decompressed only as far as the
 * largest. Should more codes come after all, the whole page replaces that part. */
static sv_status pin_dictionary_page(sv_pq_collector *c, const uint32_t *codes, size_t count,
                                     sv_error *err)
{
    enum { MAX_FEW_CODES = 1024 };
    bool are_all = !c->is_hot && !c->dictionary_page && count == c->expected_count;
    uint64_t wanted_count = are_all && count <= MAX_FEW_CODES
                                ? (uint64_t)sv_largest_u32(codes, count) + 1
                                : SV_PQ_ALL_ROWS;
    if (c->dictionary_page) /* the batch may point into it */
        SV_TRY(sv_buffer_append(&c->pins, &c->dictionary_page, sizeof c->dictionary_page, err));
    c->dictionary_page = NULL;
    return sv_pq_dictionary_page_pin(c->chunk, c->window, wanted_count, &c->dictionary_page, err);
}

static sv_status prepare_dictionary(sv_pq_collector *c, const uint32_t *codes, size_t count,
                                    sv_error *err)
{
    if (!c->dictionary && !c->dictionary_page)
        c->dictionary = sv_pq_dictionary_find(c->chunk);
    if (c->dictionary)
        return SV_OK;
    if (!c->dictionary_page || !sv_pq_page_is_whole(dictionary_page_of(c)))
        SV_TRY(pin_dictionary_page(c, codes, count, err));
    bool is_converting_due = is_worth_converting(c, count);
    c->looked_up_count += count;
    if (!is_converting_due)
        return SV_OK;
    SV_TRY(sv_pq_dictionary_convert(c->chunk, dictionary_page_of(c), &c->dictionary, err));
    sv_cached_release(c->dictionary_page);
    c->dictionary_page = NULL;
    return SV_OK;
}

static sv_status take_codes(sv_pq_collector *c, const sv_rows *chosen, sv_error *err)
{
    size_t kept_count = c->is_encoded ? c->count : 0;
    SV_TRY(sv_buffer_resize(&c->code_items, kept_count + chosen->count, sizeof(uint32_t), err));
    uint32_t *codes = (uint32_t *)c->code_items.data + kept_count;
    SV_TRY(sv_hybrid_read(&c->codes, chosen, codes, err));
    SV_TRY(prepare_dictionary(c, codes, chosen->count, err));
    uint64_t length = c->dictionary ? dictionary_of(c)->length : dictionary_page_of(c)->value_count;
    c->is_encoded |= c->count == 0 && c->dictionary;
    if (length >> c->codes.width == 0 && sv_largest_u32(codes, chosen->count) >= length)
        return sv_fail(err, SV_CORRUPT, "a code lies beyond the dictionary");
    if (c->is_encoded)
        return SV_OK;

    void *to;
    SV_TRY(grow_items(c, chosen->count, &to, err));
    if (!c->dictionary)
        return sv_pq_dictionary_look_up(leaf_of(c), dictionary_page_of(c),
                                        &(sv_rows){.picks = codes, .count = chosen->count},
                                        &c->arena, to, err);
    sv_values_gather(dictionary_of(c)->values, leaf_of(c)->storage, codes, chosen->count, to);
    return SV_OK;
}

static sv_status take_values(sv_pq_collector *c, const sv_rows *chosen, sv_error *err)
{
    void *to;
    SV_TRY(grow_items(c, chosen->count, &to, err));
    if (c->is_encoded)
        sv_values_gather(dictionary_of(c)->values, leaf_of(c)->storage,
                         (const uint32_t *)c->code_items.data, c->count, c->items.data);
    c->is_encoded = false;
    return sv_pq_values_read(&c->values, chosen, &c->arena, to, err);
}

sv_status sv_pq_collector_take(sv_pq_collector *collector, const sv_rows *chosen, sv_error *err)
{
    if (chosen->count == 0 || is_always_null(collector))
        return SV_OK;
    SV_TRY(sv_pq_collector_open(collector, err));
    SV_TRY(sv_pq_is_dictionary_encoded(&collector->page->header)
               ? take_codes(collector, chosen, err)
               : take_values(collector, chosen, err));
    collector->count += chosen->count;
    return SV_OK;
}

/* Returns the number of slots. */
static size_t mark_nulls(const sv_pq_collector *c, const uint8_t *definitions, size_t level_count,
                         uint8_t *nulls)
{
    const sv_pq_leaf *leaf = leaf_of(c);
    uint8_t slot_level = sv_pq_node_of(c->chunk->reader->schema, leaf->field)->slot_level;
    int present_level = is_always_null(c) ? -1 : leaf->max_definition;
    size_t count = 0;
    for (size_t i = 0; i < level_count; i++) {
        uint8_t level = definitions[i];
        nulls[count] = level != present_level;
        count += level >= slot_level;
    }
    return count;
}

static sv_status add_nulls(sv_pq_collector *c, size_t length, sv_error *err)
{
    static const sv_bytes no_bytes = {sv_only_slack, 0};
    sv_storage storage = leaf_of(c)->storage;
    bool holds_bytes = !c->is_encoded && storage == SV_STORAGE_BYTES;
    size_t item_bytes = c->is_encoded ? sizeof(uint32_t) : sv_storage_bytes(storage);
    sv_buffer *items = c->is_encoded ? &c->code_items : &c->items;
    SV_TRY(sv_buffer_resize(items, length + 1, item_bytes, err));
    sv_values_spread(items->data, item_bytes, c->count, c->nulls.data, length,
                     holds_bytes ? (const void *)&no_bytes : sv_only_slack);
    return SV_OK;
}

sv_status sv_pq_collector_finish(sv_pq_collector *collector, const uint8_t *definitions,
                                 size_t level_count, sv_vector *out, sv_error *err)
{
    *out = (sv_vector){.length = level_count};
    if (collector->count < level_count) {
        SV_TRY(sv_buffer_resize(&collector->nulls, level_count, 1, err));
        out->length = mark_nulls(collector, definitions, level_count, collector->nulls.data);
        SV_TRY(add_nulls(collector, out->length, err));
        out->nulls = collector->count < out->length ? collector->nulls.data : NULL;
    }
    if (collector->is_encoded) {
        out->dictionary = dictionary_of(collector);
        out->codes = (const uint32_t *)collector->code_items.data;
    } else {
        out->values = collector->items.data;
    }
    return SV_OK;
}

size_t sv_pq_collector_held_bytes(const sv_pq_collector *collector)
{
    return sv_pq_page_budget_bytes(collector->page) +
           sv_pq_page_budget_bytes(dictionary_page_of(collector)) +
           (collector->dictionary ? sv_pq_dictionary_bytes(collector->dictionary) : 0);
}

void sv_pq_collector_free(sv_pq_collector *collector)
{
    sv_pq_collector_begin(collector);
    sv_pq_page_out(collector->page);
    sv_pq_page_out(dictionary_page_of(collector));
    sv_pq_values_free(&collector->values);
    if (collector->is_hot) {
        sv_cached_keep(collector->dictionary);
        sv_cached_keep(collector->dictionary_page);
    }
    sv_cached_release(collector->dictionary);
    sv_cached_release(collector->dictionary_page);
    sv_buffer_free(&collector->items);
    sv_buffer_free(&collector->code_items);
    sv_buffer_free(&collector->nulls);
    sv_buffer_free(&collector->pins);
}
