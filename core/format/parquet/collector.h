/* collector.h: gathers the values of one leaf for one batch, page by page, and makes a vector of
 * them. They stay dictionary codes for as long as every page allows. */
#pragma once
#include "core/format/parquet/page.h"
#include "core/format/parquet/values.h"

/* Set the first four members and zero the rest. */
typedef struct {
    const sv_pq_chunk *chunk;
    sv_pq_window *window;
    bool is_hot;             /* as in sv_row_hint */
    uint64_t expected_count; /* a guess at how many values will be taken in all */

    const sv_pq_page *page;
    sv_pq_values values;
    sv_hybrid codes;
    bool is_page_open;

    sv_cached *dictionary, *dictionary_page; /* entries come from the page until it is converted */

    uint64_t looked_up_count;

    size_t count, count_before_page;
    bool is_encoded;
    sv_buffer items, code_items, nulls;
    sv_buffer pins; /* on the earlier pages that items point into */
    sv_arena arena;
} sv_pq_collector;

/* Forgets the batch before. */
void sv_pq_collector_begin(sv_pq_collector *collector);

/* Moves to the start of a page, and takes over the pin on the one before, which may be NULL. */
SV_MUST_USE sv_status sv_pq_collector_next_page(sv_pq_collector *collector, const sv_pq_page *page,
                                                sv_cached *previous, sv_error *err);
/* Prepares the page's values, if that has not happened yet. */
SV_MUST_USE sv_status sv_pq_collector_open(sv_pq_collector *collector, sv_error *err);

/* Adds values of the page, after any taken before. */
SV_MUST_USE sv_status sv_pq_collector_take(sv_pq_collector *collector, const sv_rows *chosen,
                                           sv_error *err);

/* Spreads the values over the leaf's slots among these definition levels. */
SV_MUST_USE sv_status sv_pq_collector_finish(sv_pq_collector *collector, const uint8_t *definitions,
                                             size_t level_count, sv_vector *out, sv_error *err);

/* How much of the budget its pages and dictionary take. */
size_t sv_pq_collector_held_bytes(const sv_pq_collector *collector);

void sv_pq_collector_free(sv_pq_collector *collector);
