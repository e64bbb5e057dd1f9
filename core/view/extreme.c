#include "core/view/extreme.h"

#include <math.h>

#include "core/filter/parse/parse.h"
#include "core/output/report/paths.h"
#include "core/scan/slice_reader.h"
#include "core/view/select_table.h"

typedef struct {
    const sv_view_root *root;
    const sv_column *column;
    bool is_max;
    const sv_waiter *waiter;
} wanted_extreme;

static sv_status take_value(const sv_vector *vector, const sv_type *type, sv_arena *arena,
                            sv_value *out, bool *has_value, sv_error *err)
{
    sv_storage storage = sv_type_storage(type);
    if (sv_vector_is_null(vector, 0))
        return SV_OK;
    *out = sv_vector_get(vector, storage, 0);
    *has_value = storage != SV_STORAGE_F64 || !isnan(out->f64);
    if (storage == SV_STORAGE_BYTES &&
        !(out->bytes.data = sv_arena_copy(arena, out->bytes.data, out->bytes.size)))
        return sv_fail_memory(err);
    return SV_OK;
}

typedef struct {
    const sv_table *table; /* of one column, and one row at most */
    sv_arena *arena;
    sv_value *out;
    bool *has_value;
} first_value;

static sv_status read_first_value(void *context, size_t unused, sv_error *err)
{
    (void)unused;
    const first_value *wanted = context;
    const sv_columns *columns = &wanted->table->columns;
    sv_scan *scan = NULL;
    sv_slice_reader *reader = NULL;
    sv_batch batch = {0};
    sv_status status = sv_scan_open(&(sv_query){.table = wanted->table, .limit = 1}, &scan, err);
    if (status == SV_OK && sv_scan_slice_count(scan) > 0)
        status = sv_slice_reader_open(scan, 0, 0, 1, columns, NULL, &reader, err);
    if (reader)
        status = sv_slice_reader_next(reader, &batch, err);
    if (status == SV_OK && batch.row_count > 0)
        status = take_value(batch.vectors, &columns->items[0].field->type, wanted->arena,
                            wanted->out, wanted->has_value, err);
    sv_slice_reader_close(reader);
    sv_scan_close(scan);
    return status;
}

/* An extreme is the first row of a sort, which skips each region whose bounds show that it cannot
 * hold that row. */
static sv_status search(const wanted_extreme *self, const sv_filter *bound, first_value *found,
                        sv_error *err)
{
    sv_choices choices = {.query = self->root->choices.query};
    sv_order_request request = {.query = &choices.query,
                                .columns = {self->column, 1},
                                .keys = &(sv_order_key){*self->column, self->is_max},
                                .key_count = 1,
                                .limit = 1,
                                .must_spool = true};
    SV_TRY(sv_filter_and(choices.query.filter, bound, found->arena, &choices.query.filter, err));
    SV_TRY(sv_choices_check_conflicts(&choices, &request.columns, err));
    SV_TRY(sv_query_select_table(
        &choices.query, self->root->snapshot,
        (sv_table_request){.columns = &request.columns, .waiter = self->waiter}, found->arena,
        err));
    sv_status status = sv_order_rows(&request, self->waiter, &found->table, err);
    sv_table_release(choices.query.table);
    SV_TRY(status);
    status = sv_parallel_for(1, read_first_value, found, self->waiter, err);
    sv_table_release(found->table);
    return status;
}

/* Makes the test "at least as extreme as this value". */
static sv_status make_bound(const wanted_extreme *self, const sv_value *value, sv_arena *arena,
                            const sv_filter **out, sv_error *err)
{
    sv_buffer text = {0};
    sv_status status =
        sv_path_append_filter(self->column, self->is_max ? ".ge." : ".le.", value, &text, err);
    const char *segment = status == SV_OK ? sv_arena_copy(arena, text.data, text.size) : NULL;
    sv_buffer_free(&text);
    SV_TRY(status);
    const sv_filter *filter = NULL;
    sv_scope scope = {.columns = &(sv_columns){self->column, 1}, .notes = &(sv_scope_notes){0}};
    SV_TRY(segment ? sv_filter_from_segment(segment, &scope, arena, &filter, err)
                   : sv_fail_memory(err));
    *out = filter;
    return SV_OK;
}

/* A bound from the partition of a file that the source has at hand. Under schema = last that is the
 * last one, so the latest day is found without listing the others. *out stays NULL without one. */
static sv_status guess_bound(const wanted_extreme *self, sv_arena *arena, const sv_filter **out,
                             sv_error *err)
{
    const sv_table *example = NULL;
    SV_TRY(sv_table_select(self->root->snapshot,
                           &(sv_table_request){.wants_example = true, .waiter = self->waiter},
                           &example, err));
    sv_summary partition;
    bool has_value =
        example->file_count > 0 &&
        sv_table_constant(example, example->file_count - 1, self->column->field, &partition) &&
        partition.has_min;
    sv_status status = has_value ? make_bound(self, &partition.min, arena, out, err) : SV_OK;
    sv_table_release(example);
    return status == SV_NO_MEMORY ? status : SV_OK; /* a value that no filter can name is no help */
}

sv_status sv_extreme_find(const sv_view_root *root, const sv_column *column, bool is_max,
                          const sv_waiter *waiter, sv_arena *arena, sv_value *out, bool *has_value,
                          sv_error *err)
{
    wanted_extreme wanted = {root, column, is_max, waiter};
    first_value found = {NULL, arena, out, has_value};
    *has_value = false;
    /* A bound would change which rows an offset or a limit leaves, and the rows of a query have no
     * partitions. */
    const sv_filter *bound = NULL;
    if (!sv_query_has_window(&root->query) && !root->snapshot->source->selects_by_query)
        SV_TRY(guess_bound(&wanted, arena, &bound, err));
    if (bound)
        SV_TRY(search(&wanted, bound, &found, err));
    return *has_value ? SV_OK : search(&wanted, NULL, &found, err);
}
