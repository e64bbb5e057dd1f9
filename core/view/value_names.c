#include "core/view/value_names.h"

#include <stdlib.h>

#include "core/base/percent.h"
#include "core/output/report/paths.h"
#include "core/view/column_values.h"
#include "core/view/recent_views.h"
#include "core/view/select_table.h"

typedef struct {
    const sv_view *view;
    const sv_column *column;
    const sv_waiter *waiter;
    sv_value_names *names;
    sv_buffer text, encoded;
} listing;

static void destroy_names(void *value)
{
    sv_arena_free(&((sv_value_names *)value)->arena);
    sv_free(value);
}

/* Takes the text out of the buffer. */
static sv_status keep(listing *self, sv_buffer *text, const char **out, sv_error *err)
{
    *out = sv_arena_copy(&self->names->arena, text->data, text->size);
    text->size = 0;
    return *out ? SV_OK : sv_fail_memory(err);
}

/* A leading dot would hide the file, and a leading "@" is kept for NULL and for empty text. */
static sv_status make_stem(listing *self, const sv_value *value, const char **out, sv_error *err)
{
    SV_TRY(sv_value_append_text(&self->column->field->type, value, &self->text, err));
    sv_bytes text = {self->text.data, self->text.size};
    self->text.size = 0;
    *out = "@empty";
    if (text.size == 0)
        return SV_OK;
    size_t lead_bytes = text.data[0] == '.' || text.data[0] == '@';
    SV_TRY(sv_percent_encode((sv_bytes){text.data, lead_bytes}, ".@", &self->encoded, err));
    SV_TRY(sv_percent_encode(sv_bytes_skip(text, lead_bytes), "", &self->encoded, err));
    return keep(self, &self->encoded, out, err);
}

static sv_status add_test(listing *self, const char *test, const char *stem, sv_error *err)
{
    sv_value_name *name = &self->names->items[self->names->count++];
    name->stem = stem;
    SV_TRY(sv_path_append_column(self->column, &self->text, err));
    SV_TRY(sv_buffer_printf(&self->text, err, "%s", test));
    return keep(self, &self->text, &name->segment, err);
}

static int compare_stems(const void *a, const void *b)
{
    return strcmp(((const sv_value_name *)a)->stem, ((const sv_value_name *)b)->stem);
}

static sv_status name_values(listing *self, const sv_column_values *found, sv_error *err)
{
    sv_value_names *names = self->names;
    if (found->is_past_limit)
        return sv_fail(err, SV_TOO_BIG,
                       "more than the limit of %d entries under @by or @each; filter first",
                       SV_MAX_COLUMN_VALUES);
    names->items = sv_arena_alloc(&names->arena, found->count + 2, sizeof *names->items);
    if (!names->items)
        return sv_fail_memory(err);
    for (; names->count < found->count; names->count++) {
        const sv_value *value = &found->values[names->count];
        SV_TRY(sv_path_append_filter(self->column, "=", value, &self->text, err));
        SV_TRY(keep(self, &self->text, &names->items[names->count].segment, err));
        SV_TRY(make_stem(self, value, &names->items[names->count].stem, err));
    }
    if (found->has_nan)
        SV_TRY(add_test(self, ".is.nan", "nan", err));
    if (found->has_null)
        SV_TRY(add_test(self, ".is.null", "@null", err));
    names->by_stem =
        sv_arena_copy(&names->arena, names->items, names->count * sizeof *names->items);
    if (!names->by_stem)
        return sv_fail_memory(err);
    qsort(names->by_stem, names->count, sizeof *names->items, compare_stems);
    return SV_OK;
}

static sv_status select_table(const listing *self, sv_query *query, const sv_columns *columns,
                              sv_table_request request, sv_arena *arena, sv_error *err)
{
    request.waiter = self->waiter;
    SV_TRY(sv_choices_check_conflicts(&self->view->choices, columns, err));
    return sv_query_select_table(query, self->view->root->snapshot, request, arena, err);
}

/* Replaces the query and the column by those of a spool of the ordered rows. */
static sv_status select_ordered(const listing *self, sv_query *query, sv_column *column,
                                sv_arena *arena, sv_error *err)
{
    const sv_choices *choices = &self->view->choices;
    sv_columns output = {0};
    if (choices->is_distinct)
        SV_TRY(sv_choices_output(choices, arena, &output, err));
    /* Distinct rows tell nothing of a column that is not among theirs. */
    bool is_distinct = sv_columns_position(&output, column->field) < output.count;
    sv_order_request request;
    SV_TRY(sv_choices_order(choices, query, is_distinct ? output : (sv_columns){column, 1}, arena,
                            &request, err));
    request.is_distinct = is_distinct;
    request.must_spool = true;
    SV_TRY(select_table(self, query, &request.columns, (sv_table_request){0}, arena, err));
    const sv_table *spool = NULL;
    SV_TRY(sv_order_rows(&request, self->waiter, &spool, err));
    sv_table_release(query->table);
    *query = (sv_query){.table = spool, .limit = SV_NO_LIMIT};
    *column = spool->columns.items[sv_columns_position(&request.columns, column->field)];
    return SV_OK;
}

/* Under an offset or a limit, a sort and @distinct decide which rows there are. Otherwise neither
 * changes which values are listed. */
static sv_status select_rows(const listing *self, sv_query *query, sv_column *column,
                             sv_arena *arena, sv_error *err)
{
    const sv_choices *choices = &self->view->choices;
    if ((sv_choices_are_sorted(choices) || choices->is_distinct) && sv_query_has_window(query))
        return select_ordered(self, query, column, arena, err);
    sv_columns listed = {self->column, 1};
    return select_table(self, query, &listed,
                        (sv_table_request){.columns = &listed, .wants_distinct = true}, arena, err);
}

static sv_status load_names(void *context, void **value, sv_error *err)
{
    listing *self = context;
    self->names = *value = sv_alloc_zeroed(1, sizeof *self->names);
    if (!self->names)
        return sv_fail_memory(err);
    sv_arena arena = {0};
    sv_query query = self->view->choices.query;
    sv_column column = *self->column;
    sv_scan *scan = NULL;
    sv_column_values found = {0};
    sv_status status = select_rows(self, &query, &column, &arena, err);
    if (status == SV_OK)
        status = sv_scan_open(&query, &scan, err);
    if (status == SV_OK)
        status = sv_column_values_find(scan, &column, self->waiter, &arena, &found, err);
    if (sv_view_redact(self->view, status, err) == SV_OK)
        status = name_values(self, &found, err);
    sv_scan_close(scan);
    sv_table_release(query.table);
    sv_arena_free(&arena);
    sv_buffer_free(&self->text);
    sv_buffer_free(&self->encoded);
    if (status != SV_OK)
        destroy_names(self->names);
    return status;
}

sv_status sv_value_names_open(sv_cached *view, const sv_column *column, const sv_waiter *waiter,
                              sv_cached **out, sv_error *err)
{
    static const sv_cache_kind kind = {.destroy = destroy_names};
    listing self = {.view = sv_view_of(view), .column = column, .waiter = waiter};
    sv_cache_key key = {.kind = &kind, .owner = self.view->id, .part = {(uintptr_t)column->field}};
    return sv_recent_views_get(&key, SV_IN_MEMORY, load_names, &self, waiter, out, err);
}

static int compare_to_stem(const void *stem, const void *name)
{
    return sv_bytes_compare(*(const sv_bytes *)stem,
                            sv_bytes_of(((const sv_value_name *)name)->stem));
}

const sv_value_name *sv_value_names_find(const sv_value_names *names, sv_bytes stem)
{
    return bsearch(&stem, names->by_stem, names->count, sizeof *names->by_stem, compare_to_stem);
}
