/* page.h: pages that are checked, decompressed and cached. */
#pragma once
#include "core/format/parquet/hybrid.h"
#include "core/format/parquet/page_header.h"
#include "core/format/spill.h"

typedef struct {
    sv_pq_page_header header;
    sv_hybrid definitions, repetitions; /* at their start */
    sv_hybrid codes;                    /* likewise, if it is dictionary-encoded */
    uint64_t value_count;               /* how many levels are not NULL; a dictionary's entries */
    uint64_t row_count;                 /* how many start a row; a dictionary's entries */
    bool starts_row;                    /* whether the first does */
    /* How many of those can be read: all, unless only the page's start has been decompressed. */
    uint64_t ready_value_count, ready_row_count;
    sv_bytes values; /* still encoded, with slack after them */
    /* Of plain byte arrays: a uint32_t for where each one's length is among the values, and one for
     * where the last ends. Empty for other values, and if some are missing. */
    sv_spill_block array_starts;
    sv_spill_block body;
    uint8_t *flat_definitions; /* owned; what `definitions` reads, if not the body */
} sv_pq_page;

/* The width of `codes` in a page that states none. */
enum { SV_PQ_NO_CODE_WIDTH = 255 };

static inline bool sv_pq_page_is_whole(const sv_pq_page *page)
{
    return page->ready_row_count == page->row_count;
}

#define SV_PQ_ALL_ROWS UINT64_MAX

typedef struct {
    uint64_t offset;
    uint64_t until;       /* is passed to sv_pq_window_get */
    uint64_t wanted_rows; /* from its start, which must be ready; or SV_PQ_ALL_ROWS */
    bool is_hot;          /* then it is worth laying out for many picks of single rows */
} sv_pq_wanted_page;

/* sv_cached_value gives the const sv_pq_page. */
SV_MUST_USE sv_status sv_pq_page_pin(const sv_pq_chunk *chunk, sv_pq_window *window,
                                     sv_pq_wanted_page wanted, sv_cached **out, sv_error *err);
/* Pins the page at this offset if it is cached, whole or not; else returns NULL. */
SV_MUST_USE sv_cached *sv_pq_page_find(const sv_pq_chunk *chunk, uint64_t offset);
/* Drops the page from the cache. For a dictionary page that has been converted. */
void sv_pq_page_drop(const sv_pq_chunk *chunk, uint64_t offset);

/* How much of the budget the page takes. Accepts NULL. */
static inline size_t sv_pq_page_budget_bytes(const sv_pq_page *page)
{
    return page ? sv_spill_block_budget_bytes(&page->body) +
                      sv_spill_block_budget_bytes(&page->array_starts)
                : 0;
}

/* As sv_spill_block_page_out. Accepts NULL. */
void sv_pq_page_out(const sv_pq_page *page);
