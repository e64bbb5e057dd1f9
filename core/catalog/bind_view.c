#include "core/catalog/bind_view.h"

#include "core/base/clock.h"
#include "core/catalog/keys.h"
#include "core/output/fixed/record_writer.h"
#include "core/view/options.h"
#include "core/view/redact.h"
#include "core/view/resolve.h"
#include "core/view/result_source.h"

/* A named view in the making. */
typedef struct {
    sv_bound_root *root;
    const sv_view_root *table;
    const sv_view_settings *named;
    sv_choices choices; /* as its keys give them, on the table's columns */
    sv_columns output;
    const char *origin; /* of the setting at hand */
    const sv_waiter *waiter;
    sv_error *shown;
} binding;

static sv_status bind_keys(binding *self, size_t index, sv_error *err)
{
    sv_bound_root *root = self->root;
    const sv_keys_setting *keys = &self->named->keys[index];
    sv_status status = sv_file_open(keys->path, self->waiter, &root->keys_files[index], err);
    if (status != SV_OK) {
        /* It is the daemon that was denied, not the view's reader. */
        if (status == SV_DENIED)
            err->status = status = SV_IO;
        *self->shown = *err;
        return status;
    }
    sv_file *file = root->keys_files[index];
    root->public.mtime = sv_time_newest(root->public.mtime, file->mtime);
    root->public.version =
        XXH3_64bits_withSeed(&file->version, sizeof file->version, root->public.version);
    const sv_filter *filter = NULL, **all = &self->choices.query.filter;
    SV_TRY(sv_keys_load(file, keys->column, &self->table->columns, &root->arena, &filter,
                        &root->public.keys_version, self->shown, err));
    return sv_filter_and(*all, filter, &root->arena, all, err);
}

/* SQL, or else one filter in word form, so that a list can move here from a path as it is. */
static sv_status parse_where(const char *where, const sv_scope *scope, sv_arena *arena,
                             const sv_filter **out, sv_error *err)
{
    sv_status status = sv_filter_from_sql(where, scope, arena, out, err);
    if (status != SV_INVALID || strpbrk(where, " \t\n=<>~'\"()"))
        return status;
    sv_error as_words;
    status = sv_filter_from_segment(where, scope, arena, out, &as_words);
    if (status != SV_OK && status != SV_NOT_FOUND)
        *err = as_words;
    return status == SV_OK ? SV_OK : err->status;
}

/* A section may name one of its columns as it was before `rename`, or else by its new name. */
static sv_status find_own_column(const binding *self, const char *name, const sv_columns *old_names,
                                 sv_column *out, sv_error *err)
{
    sv_arena *arena = &self->root->arena;
    sv_status status = sv_column_select(sv_bytes_of(name), old_names, arena, out, err);
    sv_error ignored;
    if (status == SV_INVALID &&
        sv_column_select(sv_bytes_of(name), &self->output, arena, out, &ignored) == SV_OK)
        return SV_OK;
    return status;
}

static sv_status bind_column_option(binding *self, const sv_option_setting *option, sv_error *err)
{
    sv_column column;
    SV_TRY(find_own_column(self, option->column, &self->choices.columns, &column, err));
    if (sv_columns_position(&self->output, column.field) == self->output.count)
        return sv_fail(err, SV_INVALID, "\"%s\" is not one of the view's own columns", column.name);
    return sv_dialect_set_for_field(&self->choices.dialect, column.field, option->name,
                                    sv_bytes_of(option->values.items[0]), &self->root->arena, err);
}

static sv_status bind_options(binding *self, sv_error *err)
{
    const sv_view_settings *named = self->named;
    sv_arena *arena = &self->root->arena;
    for (size_t i = 0; i < named->option_count; i++) {
        const sv_option_setting *option = &named->options[i];
        self->origin = option->origin;
        if (!option->column)
            SV_TRY(sv_option_set(option->name, option->values, &self->table->columns, arena,
                                 &self->choices, err));
    }
    self->origin = named->origin;
    SV_TRY(sv_choices_output(&self->choices, arena, &self->output, err));
    for (size_t i = 0; i < named->option_count; i++) {
        const sv_option_setting *option = &named->options[i];
        self->origin = option->origin;
        if (option->column)
            SV_TRY(bind_column_option(self, option, err));
    }
    return SV_OK;
}

static sv_status bind_filters(binding *self, sv_error *err)
{
    const sv_view_settings *named = self->named;
    self->origin = named->where_origin;
    if (named->where)
        SV_TRY(sv_choices_add_filter(&self->choices, parse_where, named->where, self->table,
                                     self->waiter, &self->root->arena, err));
    for (size_t i = 0; i < named->keys_count; i++) {
        self->origin = named->keys[i].origin;
        SV_TRY(bind_keys(self, i, err));
    }
    return SV_OK;
}

/* Paths see only these columns from here on, in place of the output's. */
static sv_status replace_output(binding *self, sv_columns columns, sv_error *err)
{
    SV_TRY(sv_dialect_move_columns(&self->choices.dialect, &self->output, &columns,
                                   &self->root->arena, err));
    self->output = columns;
    return SV_OK;
}

static sv_status spool_result(binding *self, sv_error *err)
{
    sv_view_root *public = &self->root->public;
    const sv_snapshot *result = NULL;
    SV_TRY(
        sv_result_snapshot_new(public, &self->choices, self->output, self->waiter, &result, err));
    sv_snapshot_release(public->snapshot);
    public->snapshot = result;
    self->choices.query = (sv_query){.limit = SV_NO_LIMIT, .off = self->choices.query.off};
    self->choices.key_count = 0;
    return replace_output(self, result->columns, err);
}

/* The column in a file's name may be one that the files themselves leave out. */
static sv_status bind_file_column(const binding *self, const char *name,
                                  const sv_columns *unrounded, bool is_spooled, sv_column *out,
                                  sv_error *err)
{
    SV_TRY(find_own_column(self, name, &self->table->columns, out, err));
    for (size_t i = 0; i < unrounded->count; i++)
        if (unrounded->items[i].field == out->field || self->output.items[i].field == out->field) {
            *out = self->output.items[i];
            return sv_order_check_key(out, err);
        }
    if (is_spooled)
        return sv_fail(
            err, SV_INVALID,
            "with distinct, or a sort and a limit, \"%s\" must be one of the view's columns",
            out->name);
    return sv_order_check_key(out, err);
}

static sv_status bind_files(binding *self, const sv_columns *unrounded, bool is_spooled,
                            sv_error *err)
{
    const sv_view_settings *named = self->named;
    sv_column *columns = sv_arena_alloc(&self->root->arena, named->file_count, sizeof *columns);
    if (!columns)
        return sv_fail_memory(err);
    self->root->public.file_columns = columns;
    for (size_t i = 0; i < named->file_count; i++) {
        self->origin = named->files[i].origin;
        if (named->files[i].column)
            SV_TRY(bind_file_column(self, named->files[i].column, unrounded, is_spooled,
                                    &columns[i], err));
    }
    return SV_OK;
}

/* Sets the choices that paths start from. The view's own query becomes the one that theirs lies
 * within, so they can only narrow it. */
static void start_paths(const binding *self)
{
    sv_view_root *public = &self->root->public;
    const sv_choices *own = &self->choices;
    public->query = own->query;
    public->columns = self->output;
    public->choices = (sv_choices){.query = own->query,
                                   .view_keys = own->keys,
                                   .view_key_count = own->key_count,
                                   .columns = self->output,
                                   .dialect = own->dialect,
                                   .codec = own->codec,
                                   .must_have_rows = own->must_have_rows,
                                   .resolved = own->resolved};
    public->choices.dialect.given =
        0; /* a path may override it, which shows no other row or column */
    sv_query *query = &public->choices.query;
    if (query->filter || query->sample_share > 0 || sv_query_has_window(query))
        query->within = &public->query;
    query->filter = NULL;
    query->sample_share = 0;
    query->offset = 0;
    query->limit = SV_NO_LIMIT;
}

static sv_status bind_view(binding *self, sv_error *err)
{
    const sv_view_settings *named = self->named;
    sv_bound_root *root = self->root;
    root->public.name = named->name;
    root->public.mtime = root->public.settings->mtime;
    root->keys_files =
        (sv_file **)sv_arena_alloc(&root->arena, named->keys_count + 1, sizeof(sv_file *));
    if (!root->keys_files)
        return sv_fail_memory(err);
    self->choices.dialect = named->dialect;
    SV_TRY(bind_options(self, err));
    SV_TRY(bind_filters(self, err));
    self->origin = named->origin;
    SV_TRY(sv_record_layout_check(&self->choices.dialect, &self->output, err));
    sv_columns unrounded = self->output, rounded;
    SV_TRY(sv_columns_round(&unrounded, &self->choices.dialect, &root->arena, &rounded, err));
    SV_TRY(replace_output(self, rounded, err));
    bool is_spooled = self->choices.is_distinct ||
                      (self->choices.key_count > 0 && sv_query_has_window(&self->choices.query));
    if (is_spooled)
        SV_TRY(spool_result(self, err));
    SV_TRY(bind_files(self, &unrounded, is_spooled, err));
    start_paths(self);
    return SV_OK;
}

bool sv_view_root_is_current(const sv_view_root *public, const sv_cached *table_root)
{
    const sv_bound_root *root = (const sv_bound_root *)public;
    for (size_t i = 0; i < public->named->keys_count; i++)
        if (!sv_file_is_current(root->keys_files[i], NULL))
            return false;
    return root->table_root == table_root &&
           sv_resolved_seconds_left(&public->choices.resolved) > 0;
}

sv_status sv_view_root_of_named_view(const sv_view_settings *named, sv_cached *table_root,
                                     const sv_waiter *waiter, sv_cached **out, sv_error *shown,
                                     sv_error *err)
{
    const sv_bound_root *table = sv_cached_value(table_root);
    binding self = {.root = sv_bound_root_new(table->config, table->public),
                    .table = &table->public,
                    .named = named,
                    .choices = table->public.choices,
                    .origin = named->origin,
                    .waiter = waiter,
                    .shown = shown};
    shown->status = SV_OK;
    if (self.root) {
        self.root->public.named = named;
        self.root->table_root = sv_cached_retain(table_root);
    }
    sv_status status = self.root ? sv_bound_root_publish(self.root, bind_view(&self, err), out, err)
                                 : sv_fail_memory(err);
    if (status == SV_OK)
        return SV_OK;
    if (shown->status == SV_OK) {
        *shown = *err;
        sv_error_redact(shown);
        sv_error_prefix(shown, "%s", self.origin);
    }
    return sv_add_origin(self.origin, status, err);
}
