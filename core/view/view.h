/* view.h: a directory below a root, with its filters and options applied. A view lives in the
 * cache, and borrows from its parent, which it pins. Threads: any. */
#pragma once
#include <stdatomic.h>

#include "core/view/view_root.h"

typedef struct {
    uint64_t id;
    const sv_view_root *root;
    XXH128_hash_t path; /* of the names and segments that lead here */
    size_t depth;       /* segments below the root */
    sv_choices choices;
    bool has_typed_filter; /* one from a path's segment, and not just from a listed file's name */
    atomic_bool has_listed_values; /* as views or files, which are then likely to be read in turn */

    sv_cached *parent; /* a view, or at depth 0 the root */
    sv_arena arena;
} sv_view;

static inline sv_view *sv_view_of(const sv_cached *pin)
{
    return sv_cached_value(pin);
}

/* Pins the view at these segments below the root: "", or "/A", "/A/B" and so on. */
SV_MUST_USE sv_status sv_view_open(sv_cached *root, sv_bytes path, const sv_waiter *waiter,
                                   sv_cached **out, sv_error *err);

/* Pins the view of those of the parent's rows that pass a segment's filter on this column, which
 * need not be among those that paths may name. */
SV_MUST_USE sv_status sv_view_narrow(sv_cached *parent, const sv_column *column,
                                     const char *segment, sv_cached **out, sv_error *err);

/* Whether data.* is left out of the listing, to keep browsing cheap. */
bool sv_view_hides_data(const sv_view *view);

/* Keeps what a named view hides out of a failure from a lower layer, and passes the status on. */
sv_status sv_view_redact(const sv_view *view, sv_status status, sv_error *err);
