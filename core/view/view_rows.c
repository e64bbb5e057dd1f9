#include "core/view/view_rows.h"

#include "core/base/clock.h"
#include "core/index/in_memory.h"
#include "core/view/measures.h"
#include "core/view/recent_views.h"
#include "core/view/select_table.h"

typedef struct {
    sv_cached *view;
    sv_output_needs needs;
    const sv_waiter *waiter;
} wanted_rows;

static void destroy_rows(void *value)
{
    sv_view_rows *rows = value;
    sv_scan_close(rows->scan);
    sv_table_release(rows->query.table);
    sv_arena_free(&rows->arena);
    sv_cached_release(rows->view);
    sv_free(rows);
}

/* A count does not depend on the order. */
static bool is_ordered(const sv_choices *choices, sv_output_needs needs)
{
    return (needs >= SV_NEEDS_COUNT && choices->is_distinct) ||
           (needs == SV_NEEDS_ROWS && sv_choices_are_sorted(choices));
}

static bool selects_by_query(const sv_view *view)
{
    return view->root->snapshot->source->selects_by_query;
}

bool sv_view_rows_are_costly(const sv_view *view, sv_output_needs needs)
{
    return is_ordered(&view->choices, needs) ||
           (needs >= SV_NEEDS_ALL_FILES && selects_by_query(view));
}

static sv_status select_table(const wanted_rows *wanted, sv_view_rows *rows,
                              const sv_order_request *order, sv_error *err)
{
    const sv_view *view = sv_view_of(wanted->view);
    sv_table_request request = {.wants_example = wanted->needs == SV_NEEDS_EXAMPLE,
                                .waiter = wanted->waiter};
    /* Parts of files are cut before pruning, so that every filter gets the same cuts. */
    if (wanted->needs < SV_NEEDS_EXPLANATION ||
        (view->choices.part_format && !order && !selects_by_query(view))) {
        SV_TRY(sv_query_pruning_filter(&rows->query, view->root->snapshot, &rows->arena,
                                       &request.tolerates, err));
        return sv_table_select(view->root->snapshot, &request, &rows->query.table, err);
    }
    size_t count = wanted->needs == SV_NEEDS_COUNT && !order ? 0 : rows->columns.count;
    size_t key_count = order ? order->key_count : 0;
    sv_column *read =
        sv_arena_alloc(&rows->arena, selects_by_query(view) ? count + key_count : 0, sizeof *read);
    if (!read)
        return sv_fail_memory(err);
    sv_columns columns = {read, count + key_count};
    for (size_t i = 0; selects_by_query(view) && i < columns.count; i++)
        read[i] = i < count ? rows->columns.items[i] : order->keys[i - count].column;
    request.columns = selects_by_query(view) ? &columns : NULL;
    return sv_query_select_table(&rows->query, view->root->snapshot, request, &rows->arena, err);
}

/* Replaces the rows' table by a spool of the sorted or distinct rows. */
static sv_status put_in_order(const wanted_rows *wanted, sv_view_rows *rows, sv_error *err)
{
    const sv_choices *choices = &sv_view_of(wanted->view)->choices;
    sv_order_request request;
    SV_TRY(sv_choices_order(choices, &rows->query, rows->columns, &rows->arena, &request, err));
    SV_TRY(select_table(wanted, rows, &request, err));
    const sv_table *spool = NULL;
    /* Parts are cut from the spool, also where the rows were in order already. */
    request.must_spool = choices->part_format != NULL;
    SV_TRY(sv_order_rows(&request, wanted->waiter, &spool, err));
    if (!spool) {
        rows->query.offset = request.offset;
        rows->query.limit = request.limit;
        return SV_OK;
    }
    sv_table_release(rows->query.table);
    rows->query = (sv_query){.table = spool, .limit = SV_NO_LIMIT};
    rows->columns = spool->columns;
    return sv_dialect_move_columns(&rows->dialect, &request.columns, &rows->columns, &rows->arena,
                                   err);
}

static sv_status make_rows(const wanted_rows *wanted, sv_view_rows *rows, sv_error *err)
{
    const sv_choices *choices = &sv_view_of(wanted->view)->choices;
    SV_TRY(sv_choices_output(choices, &rows->arena, &rows->columns, err));
    if (wanted->needs == SV_NEEDS_SCHEMA)
        return SV_OK;
    /* An explanation tells of the scan that feeds the sort, which no limit ends early. */
    if (wanted->needs == SV_NEEDS_EXPLANATION && is_ordered(choices, SV_NEEDS_ROWS)) {
        rows->query.offset = 0;
        rows->query.limit = SV_NO_LIMIT;
    }
    SV_TRY(is_ordered(choices, wanted->needs) ? put_in_order(wanted, rows, err)
                                              : select_table(wanted, rows, NULL, err));
    SV_TRY(sv_columns_round(&rows->columns, &rows->dialect, &rows->arena, &rows->rounded, err));
    const sv_query *query = &rows->query;
    if (choices->part_format)
        SV_TRY(sv_parts_cut(query->table, choices->part_format, choices->part_count, &rows->arena,
                            &rows->parts, err));
    for (size_t i = 0; wanted->needs >= SV_NEEDS_EXPLANATION && i < query->memory_index_count; i++)
        sv_memory_index_start(query->table, &query->memory_indexes[i]);
    SV_TRY(sv_scan_open(query, &rows->scan, err));
    if (wanted->needs >= SV_NEEDS_EXPLANATION)
        sv_measures_share_selections(sv_view_of(wanted->view), rows->scan);
    return SV_OK;
}

static sv_status load_rows(void *context, void **value, sv_error *err)
{
    const wanted_rows *wanted = context;
    const sv_choices *choices = &sv_view_of(wanted->view)->choices;
    sv_view_rows *rows = *value = sv_alloc(sizeof *rows);
    if (!rows)
        return sv_fail_memory(err);
    *rows = (sv_view_rows){.query = choices->query,
                           .dialect = choices->dialect,
                           .view = sv_cached_retain(wanted->view)};
    sv_status status = make_rows(wanted, rows, err);
    rows->made_at_us = sv_now_us();
    if (status != SV_OK)
        destroy_rows(rows);
    return status;
}

/* Maps a file's needs to those of the rows that serve it. Files that share rows share their scan,
 * which then filters only once. */
static sv_output_needs shared_needs(const sv_view *view, sv_output_needs needs)
{
    if (needs < SV_NEEDS_EXPLANATION)
        return needs;
    if (is_ordered(&view->choices, needs))
        return SV_NEEDS_ROWS;
    bool counts_apart = selects_by_query(view) || sv_choices_are_sorted(&view->choices);
    return needs == SV_NEEDS_COUNT && counts_apart ? needs : SV_NEEDS_EXPLANATION;
}

static sv_cache_key key_of(const sv_cached *view, sv_output_needs needs)
{
    static const sv_cache_kind kind = {.destroy = destroy_rows};
    return (sv_cache_key){.kind = &kind, .owner = sv_view_of(view)->id, .part = {needs}};
}

bool sv_view_rows_are_cached(const sv_cached *view)
{
    sv_cache_key key = key_of(view, shared_needs(sv_view_of(view), SV_NEEDS_ROWS));
    sv_cached *pin = sv_cache_find(&key);
    sv_cached_release(pin);
    return pin != NULL;
}

sv_status sv_view_rows_open(sv_cached *view, sv_output_needs needs, const sv_waiter *waiter,
                            sv_cached **out, sv_error *err)
{
    /* A count that the database made anew might disagree with the rows that it gave. */
    if (needs == SV_NEEDS_COUNT && selects_by_query(sv_view_of(view)) &&
        sv_view_rows_are_cached(view))
        needs = SV_NEEDS_ROWS;
    needs = shared_needs(sv_view_of(view), needs);
    sv_cache_key key = key_of(view, needs);
    return sv_recent_views_get(
        &key, sv_view_rows_are_costly(sv_view_of(view), needs) ? SV_HOLDS_SPOOL : SV_IN_MEMORY,
        load_rows, &(wanted_rows){view, needs, waiter}, waiter, out, err);
}
