#include "core/view/result_source.h"

#include "core/spool/spool.h"
#include "core/view/recent_views.h"
#include "core/view/select_table.h"

typedef struct {
    sv_snapshot public;
    uint64_t view_hash; /* of the view's settings, keys files and resolved filters */
    const sv_snapshot *source;
    /* The files that gave the version, or NULL. Later snapshots of the view that draw on the same
     * files share the spool. They are held because a lazy source may find others if asked again. */
    const sv_table *files;
    sv_choices choices;
    sv_columns columns;
    sv_schema schema;
} result_snapshot;

typedef struct {
    const result_snapshot *snapshot;
    const sv_waiter *waiter;
} wanted_spool;

static sv_status make_spool(const wanted_spool *wanted, sv_query *query, sv_arena *arena,
                            const sv_table **out, sv_error *err)
{
    const result_snapshot *self = wanted->snapshot;
    sv_order_request request;
    SV_TRY(sv_choices_order(&self->choices, query, self->columns, arena, &request, err));
    request.must_spool = true;
    if (self->files)
        query->table = sv_table_retain(self->files);
    else
        SV_TRY(sv_query_select_table(query, self->source,
                                     (sv_table_request){.waiter = wanted->waiter}, arena, err));
    return sv_order_rows(&request, wanted->waiter, out, err);
}

static sv_status load_spool(void *context, void **value, sv_error *err)
{
    const wanted_spool *wanted = context;
    sv_query query = wanted->snapshot->choices.query;
    sv_arena arena = {0};
    sv_status status = make_spool(wanted, &query, &arena, (const sv_table **)value, err);
    sv_table_release(query.table);
    sv_arena_free(&arena);
    return status;
}

static void release_spool(void *table)
{
    sv_table_release(table);
}

static sv_cache_key spool_key(const result_snapshot *self)
{
    static const sv_cache_kind spools = {.destroy = release_spool};
    return (sv_cache_key){.kind = &spools, .owner = self->view_hash, .scope = self->public.version};
}

static sv_status select_spool(const sv_snapshot *snapshot, const sv_table_request *request,
                              sv_table *table, sv_error *err)
{
    const result_snapshot *self = (const result_snapshot *)snapshot;
    table->mtime = snapshot->mtime;
    if (request->wants_example)
        return SV_OK;
    sv_cache_key key = spool_key(self);
    sv_cached *pin = NULL;
    SV_TRY(sv_recent_views_get(&key, SV_HOLDS_SPOOL, load_spool,
                               &(wanted_spool){self, request->waiter}, request->waiter, &pin, err));
    SV_TRY(sv_table_hold(table, pin, err));
    const sv_table *spool = sv_cached_value(pin);
    sv_table_file file = {.file = spool->files[0].file, .name = spool->files[0].name};
    SV_TRY(sv_table_open_file(spool, 0, NULL, &file.reader, err));
    return sv_table_add(table, &file, err);
}

static void destroy(sv_snapshot *snapshot)
{
    result_snapshot *self = (result_snapshot *)snapshot;
    sv_cache_key key = spool_key(self);
    if (!self->files)
        sv_cache_drop(&key);
    sv_schema_free(&self->schema);
    sv_table_release(self->files);
    sv_snapshot_release(self->source);
}

/* Keeps only names and types. The source's field ids and derivations mean nothing in a spool. */
static void forget_origin(sv_field *field)
{
    *field = (sv_field){.name = field->name,
                        .type = field->type,
                        .is_nullable = field->is_nullable,
                        .children = field->children,
                        .child_count = field->child_count};
    for (uint32_t i = 0; i < field->child_count; i++)
        forget_origin(&field->children[i]);
}

static sv_status make_schema(result_snapshot *self, sv_error *err)
{
    sv_schema *schema = &self->schema;
    SV_TRY(sv_spool_fields(&self->columns, &schema->arena, &schema->root, err));
    forget_origin(&schema->root);
    SV_TRY(sv_schema_finish(schema, err));
    return sv_snapshot_set_schema(&self->public, schema, err);
}

/* The result depends only on the files that the view's filter leaves. Where those cannot be told,
 * it depends on the whole source, and any failure comes again when its rows are read. */
static sv_status find_version(result_snapshot *self, const sv_waiter *waiter, sv_error *err)
{
    sv_query query = self->choices.query;
    query.limit = SV_NO_LIMIT; /* it applies after the sort, so the first files are not enough */
    sv_arena arena = {0};
    sv_status status =
        self->source->source->selects_by_query
            ? SV_UNSUPPORTED
            : sv_query_select_table(&query, self->source, (sv_table_request){.waiter = waiter},
                                    &arena, err);
    self->files = status == SV_OK ? sv_table_retain(query.table) : NULL;
    self->public.version = self->files ? self->files->version : sv_unique_id();
    self->public.mtime = self->files ? self->files->mtime : self->source->mtime;
    self->public.schema_version = self->public.version;
    sv_table_release(query.table);
    sv_arena_free(&arena);
    return status == SV_CANCELLED || status == SV_NO_MEMORY ? status : SV_OK;
}

sv_status sv_result_snapshot_new(const sv_view_root *root, const sv_choices *choices,
                                 sv_columns columns, const sv_waiter *waiter,
                                 const sv_snapshot **out, sv_error *err)
{
    static const sv_table_source results = {
        .selects_by_query = true, .select = select_spool, .destroy = destroy};
    SV_TRY(sv_choices_check_conflicts(choices, &columns, err));
    result_snapshot *self = sv_snapshot_new(&results, sizeof *self, root->snapshot->path);
    if (!self)
        return sv_fail_memory(err);
    uint64_t marks[] = {root->version, choices->resolved.version,
                        XXH3_64bits(root->name, strlen(root->name))};
    self->view_hash = XXH3_64bits(marks, sizeof marks);
    self->source = sv_snapshot_retain(root->snapshot);
    self->choices = *choices;
    self->columns = columns;
    sv_status status = find_version(self, waiter, err);
    if (status == SV_OK)
        status = make_schema(self, err);
    if (status == SV_OK)
        *out = &self->public;
    else
        sv_snapshot_release(&self->public);
    return status;
}
