/* lookahead.h: tells prefetch.h what a scan will read of slow files: all columns of the slice in
 * hand at once, and those of ever more slices ahead while the scan goes on in order. For other
 * files it does nothing. Nothing here fails, since the scan itself will meet whatever is wrong. */
#pragma once
#include "core/base/lock.h"
#include "core/scan/slices.h"

typedef struct {
    size_t visits;    /* since the scan last jumped */
    size_t furthest;  /* the slice, among those visits */
    size_t announced; /* all slices up to this one have been announced */
} sv_scan_progress;

/* One for a scan's filtering, and one for its decoding. */
typedef struct {
    sv_mutex lock;
    sv_scan_progress progress;
    atomic_bool has_guessed; /* at what a region's plan will leave */
} sv_lookahead;

#define SV_NEW_LOOKAHEAD                                                                           \
    {                                                                                              \
        .lock = SV_MUTEX(SV_LOCK_SHARED)                                                           \
    }

bool sv_slice_is_slow(const sv_slices *slices, size_t slice);

typedef struct {
    const sv_slices *slices;
    size_t slice;
    bool is_last; /* the scan's limit is reached with it */
    const sv_waiter *waiter;
    /* What is about to be decoded; both NULL if the slice is about to be filtered. */
    const sv_columns *columns;
    const sv_row_hint *rows;
} sv_slice_visit;

/* Call before filtering or decoding a slow slice. */
void sv_look_ahead(sv_lookahead *state, const sv_slice_visit *visit);
