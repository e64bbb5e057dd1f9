/* selection.h: a set of a slice's rows, counted from the slice's start. A zeroed one is empty. */
#pragma once
#include "core/format/reader.h"

typedef struct {
    uint32_t count;
    uint32_t first;  /* without picks, the rows are consecutive from here */
    uint32_t *picks; /* ascending; owned */
} sv_selection;

static inline uint32_t sv_selection_row(const sv_selection *selection, uint32_t index)
{
    return selection->picks ? selection->picks[index] : selection->first + index;
}

/* Makes an empty selection with room for this many picks. */
SV_MUST_USE sv_status sv_selection_reserve(sv_selection *selection, uint32_t capacity,
                                           sv_error *err);
void sv_selection_free(sv_selection *selection);

/* The position of the first selected row at or after this one, or the count. */
uint32_t sv_selection_find(const sv_selection *selection, uint32_t row);

/* Appends from's rows at positions begin to before end. There must be room. */
void sv_selection_append(sv_selection *selection, const sv_selection *from, uint32_t begin,
                         uint32_t end);

/* Adds rows that the selection does not hold, and empties `more`, whatever the outcome. */
SV_MUST_USE sv_status sv_selection_unite(sv_selection *selection, sv_selection *more,
                                         sv_error *err);
/* Makes *out of the rows that are not in `some`, which is a subset. */
SV_MUST_USE sv_status sv_selection_subtract(const sv_selection *selection, const sv_selection *some,
                                            sv_selection *out, sv_error *err);

/* A selection in one block for sv_free, in whichever form is smaller: the form for the cache. */
typedef struct {
    uint32_t count;
    bool is_bitmap;
    uint64_t words[]; /* a bit for each row of the slice; or the picks; nothing if all are */
} sv_packed_selection;

SV_MUST_USE sv_status sv_selection_pack(const sv_selection *selection, uint32_t row_count,
                                        sv_packed_selection **out, sv_error *err);
/* The rows from number begin to before number end, which must exist. Not for all of a slice's. */
SV_MUST_USE sv_status sv_selection_unpack(const sv_packed_selection *packed, uint32_t begin,
                                          uint32_t end, sv_selection *out, sv_error *err);
/* The rows of the set bits from number begin to before number end, which must exist. */
SV_MUST_USE sv_status sv_selection_of_bits(const uint64_t *bits, uint32_t begin, uint32_t end,
                                           sv_selection *out, sv_error *err);

/* What decoders take: the selection, which is not empty, or `count` of its rows from position
 * `at`, for a slice that starts at first_row. Both borrow from it. */
sv_row_hint sv_selection_hint(const sv_selection *selection, uint64_t first_row);
sv_rows sv_selection_rows(const sv_selection *selection, uint64_t first_row, uint32_t at,
                          uint32_t count);
