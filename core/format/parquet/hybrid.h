/* hybrid.h: the RLE and bit-packing hybrid, which holds levels, dictionary codes and booleans.
 * Numbers are asked for by index, never below one asked for before; runs in between are stepped
 * over. Asking past the end is SV_CORRUPT. A copy goes on from the same place independently. */
#pragma once
#include "core/base/cursor.h"
#include "core/format/reader.h"

typedef struct {
    sv_cursor rest; /* the runs after the current one */
    unsigned width;
    uint64_t run_start, run_end; /* the indexes in the current run */
    const uint8_t *packed;       /* its numbers; or NULL, if it repeats one */
    uint32_t repeated;
} sv_hybrid;

/* For a width of up to 32; with 0, every number is 0. The bytes need slack after them. */
sv_hybrid sv_hybrid_over(sv_bytes runs, unsigned width);
/* The same for bytes that are one packed run with no header. The width is not 0. */
sv_hybrid sv_hybrid_over_packed(sv_bytes packed, unsigned width);

/* The sum of `first` and a pick may wrap. */
SV_MUST_USE sv_status sv_hybrid_read(sv_hybrid *hybrid, const sv_rows *chosen, uint32_t *to,
                                     sv_error *err);
/* For a width of up to 8. */
SV_MUST_USE sv_status sv_hybrid_read_levels(sv_hybrid *hybrid, uint64_t first, size_t count,
                                            uint8_t *to, sv_error *err);
/* Adds to *total how many numbers from `first` to before `end` equal the value. */
SV_MUST_USE sv_status sv_hybrid_count(sv_hybrid *hybrid, uint64_t first, uint64_t end,
                                      uint32_t value, uint64_t *total, sv_error *err);

/* How many bytes sv_hybrid_flatten makes of this many numbers. */
static inline uint64_t sv_hybrid_flat_bytes(const sv_hybrid *hybrid, uint64_t count)
{
    return (count * hybrid->width + 7) / 8;
}

/* Writes the first `count` numbers as one packed run, in which each is found without a walk over
 * the runs before it. The width is not 0, and `to` needs slack. */
SV_MUST_USE sv_status sv_hybrid_flatten(sv_hybrid runs, uint64_t count, uint8_t *to, sv_error *err);
