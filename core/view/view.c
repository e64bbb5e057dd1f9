/* view.c: resolves a path segment by segment. The kernel asks for each longer prefix in turn, so
 * each is cached, and costs one more segment. */
#include "core/view/view.h"

#include "core/filter/eval/derivation.h"
#include "core/output/formats.h"
#include "core/view/options.h"
#include "core/view/recent_views.h"
#include "core/view/redact.h"
#include "core/view/resolve.h"

/* More than fit in a path that a system call takes. Bounds the recursion of releasing parents. */
enum { MAX_DEPTH = 1024 };

typedef struct {
    sv_cached *parent;
    bool is_top;
    sv_bytes segment;
    const sv_column *column; /* the only one that the segment may name; or NULL */
    const sv_waiter *waiter;
} next_segment;

static void destroy_view(void *value)
{
    sv_view *view = value;
    sv_cached *parent = view->parent;

    sv_arena_free(&view->arena);
    sv_free(view);
    sv_cached_release(parent);
}

static sv_cache_key key_of(uint64_t owner, sv_bytes path)
{
    static const sv_cache_kind kind = {.destroy = destroy_view};
    XXH128_hash_t hash = XXH3_128bits(path.data, path.size);
    return (sv_cache_key){.kind = &kind, .owner = owner, .part = {hash.low64, hash.high64}};
}

/* Tells a column apart from another of its name: a named view's `files` may use one that it hides.
 */
static uint64_t column_tag(const sv_column *column)
{
    return column ? (uint64_t)sv_derivation_source(column->field)->id + 1 : 0;
}

static sv_status add_filter(sv_view *view, const char *segment, const next_segment *next,
                            sv_error *err)
{
    sv_view_root root = *view->root;
    if (next->column)
        root.columns = (sv_columns){next->column, 1};
    view->choices.by = (sv_column){0};
    view->choices.each_format = NULL;
    view->has_typed_filter |= !next->column;
    return sv_choices_add_filter(&view->choices, sv_filter_from_segment, segment, &root,
                                 next->waiter, &view->arena, err);
}

/* A table's sample is drawn by file name, and that may hold a hidden partition value. So below a
 * named view it is always drawn within the view's rows, even where those are all of the table's. */
static sv_status add_option(sv_view *view, const char *text, sv_error *err)
{
    const sv_view_root *root = view->root;
    SV_TRY(sv_option_apply(text, &root->columns, &view->arena, &view->choices, err));
    if (root->named && view->choices.query.sample_share > 0)
        view->choices.query.within = &root->query;
    return SV_OK;
}

static sv_status add_segment(sv_view *view, const next_segment *next, sv_error *err)
{
    if (view->depth > MAX_DEPTH)
        return sv_fail(err, SV_TOO_BIG, "more than the limit of %d segments in a path", MAX_DEPTH);
    const char *segment = sv_arena_copy(&view->arena, next->segment.data, next->segment.size);
    if (!segment)
        return sv_fail_memory(err);
    if (segment[0] == '\0' || segment[0] == '.' || sv_output_format_find(segment) ||
        (view->choices.each_format && !next->column))
        return sv_fail(err, SV_NOT_FOUND, "no directory \"%s\"", segment);
    return segment[0] == '@' ? add_option(view, segment + 1, err)
                             : add_filter(view, segment, next, err);
}

static sv_status load_view(void *context, void **value, sv_error *err)
{
    const next_segment *next = context;
    sv_view *view = sv_alloc_zeroed(1, sizeof *view);
    if (!view)
        return sv_fail_memory(err);
    view->id = sv_unique_id();
    view->parent = sv_cached_retain(next->parent);
    sv_status status = SV_OK;
    if (next->is_top) {
        view->root = sv_view_root_of(next->parent);
        view->choices = view->root->choices;
        view->path = XXH3_128bits(view->root->name, strlen(view->root->name));
    } else {
        const sv_view *parent = sv_view_of(next->parent);
        view->root = parent->root;
        view->depth = parent->depth + 1;
        view->path = XXH3_128bits_withSeed(next->segment.data, next->segment.size,
                                           parent->path.low64 + column_tag(next->column));
        view->path.high64 ^= parent->path.high64;
        view->choices = parent->choices;
        view->choices.query.has_siblings |= parent->has_listed_values;
        view->has_typed_filter = parent->has_typed_filter;
        status = add_segment(view, next, err);
    }
    if (status != SV_OK) {
        destroy_view(view);
        return status;
    }
    *value = view;
    return SV_OK;
}

/* A view whose "today" has passed is dropped, and lives on only in the files that are open. */
static sv_cached *find_current(const sv_cache_key *key)
{
    sv_cached *pin = sv_cache_find(key);
    const sv_view *view = pin ? sv_view_of(pin) : NULL;
    if (!view || view->depth == 0 || sv_resolved_seconds_left(&view->choices.resolved) > 0)
        return pin;
    sv_cache_drop(key);
    sv_cached_release(pin);
    return NULL;
}

static sv_status pin_view(const sv_cache_key *key, next_segment *next, sv_cached **out,
                          sv_error *err)
{
    *out = find_current(key);
    return *out ? SV_OK
                : sv_recent_views_get(key, SV_IN_MEMORY, load_view, next, next->waiter, out, err);
}

/* Pins the view of the longest prefix that is cached, or else that of none. */
static sv_status pin_prefix(sv_cached *root, sv_bytes *prefix, sv_cached **out, sv_error *err)
{
    for (;;) {
        sv_cache_key key = key_of(sv_view_root_of(root)->id, *prefix);
        if (prefix->size == 0)
            return pin_view(&key, &(next_segment){.parent = root, .is_top = true}, out, err);
        *out = find_current(&key);
        if (*out)
            return SV_OK;
        while (--prefix->size && prefix->data[prefix->size] != '/')
            continue;
    }
}

sv_status sv_view_open(sv_cached *root, sv_bytes path, const sv_waiter *waiter, sv_cached **out,
                       sv_error *err)
{
    sv_bytes prefix = path;
    sv_cached *view = NULL;
    SV_TRY(pin_prefix(root, &prefix, &view, err));
    while (prefix.size < path.size) {
        size_t start = prefix.size + 1;
        const uint8_t *slash = memchr(path.data + start, '/', path.size - start);
        prefix.size = slash ? (size_t)(slash - path.data) : path.size;
        sv_cache_key key = key_of(sv_view_root_of(root)->id, prefix);
        next_segment next = {
            .parent = view, .segment = {path.data + start, prefix.size - start}, .waiter = waiter};
        sv_status status = pin_view(&key, &next, &view, err);
        sv_cached_release(next.parent);
        SV_TRY(status);
    }
    *out = view;
    return SV_OK;
}

sv_status sv_view_narrow(sv_cached *parent, const sv_column *column, const char *segment,
                         sv_cached **out, sv_error *err)
{
    next_segment next = {.parent = parent, .segment = sv_bytes_of(segment), .column = column};
    sv_cache_key key = key_of(sv_view_of(parent)->id, next.segment);
    key.scope = column_tag(column);
    return pin_view(&key, &next, out, err);
}

bool sv_view_hides_data(const sv_view *view)
{
    const sv_view_root *root = view->root;
    return view->depth == 0 && !root->named &&
           (root->snapshot->size_bytes > root->list_limit_bytes || root->list_limit_bytes == 0);
}

sv_status sv_view_redact(const sv_view *view, sv_status status, sv_error *err)
{
    if (status != SV_OK && view->root->named)
        sv_error_redact(err);
    return status;
}
