#include "core/catalog/bind_table.h"

#include <stdio.h>

#include "core/catalog/sources.h"
#include "core/index/step_index.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/mysql/url.h"
#include "core/view/options.h"

/* Defaults for remote tables: each refresh costs requests, and sizing data.csv for `ls -l` would
 * download the table. */
enum { REMOTE_REFRESH_SECONDS = 60, REMOTE_LIST_LIMIT_BYTES = 0 };

static double remote_refresh_seconds(const sv_settings *settings)
{
    return settings->has_refresh ? settings->refresh_seconds : REMOTE_REFRESH_SECONDS;
}

double sv_listing_reuse_seconds(const sv_settings *settings)
{
    return SV_MIN(remote_refresh_seconds(settings) / 10, 10);
}

double sv_table_spec_refresh_seconds(const sv_table_spec *spec, const sv_settings *settings)
{
    if (!sv_path_is_url(spec->path))
        return settings->refresh_seconds;
    return remote_refresh_seconds(settings) -
           (sv_path_is_remote(spec->path) ? sv_listing_reuse_seconds(settings) : 0);
}

sv_table_options sv_table_spec_options(const sv_table_spec *spec, const sv_settings *settings)
{
    const sv_table_options *usual = &settings->table_options;
    sv_table_options own = spec->settings ? spec->settings->options : (sv_table_options){0};
    sv_table_options inherited = {.required_marker = own.required_marker, .depth = spec->depth};
    sv_table_options options = spec->depth > 0 ? inherited : own;
    options.schema_rule = own.schema_rule != SV_SCHEMA_USUAL ? own.schema_rule : usual->schema_rule;
    options.is_raw = spec->settings && spec->settings->has_raw ? own.is_raw : usual->is_raw;
    options.roots = own.roots.count ? own.roots : usual->roots;
    options.password_file = own.password_file ? own.password_file : usual->password_file;
    options.option_file = own.option_file ? own.option_file : usual->option_file;
    options.revision = spec->revision;
    return options;
}

/* A key of the section that only the other kind of table has, or NULL. Those that come from [mount]
 * do not count, since they are meant for whichever tables can use them. */
static const char *find_misplaced_key(const sv_table_settings *section, bool is_database)
{
    const sv_table_options *own = &section->options;
    const struct {
        const char *name;
        bool is_given, is_for_database;
    } keys[] = {{"require", own->required_marker != NULL, false},
                {"metadata", own->metadata_file != NULL, false},
                {"schema", own->schema_rule != SV_SCHEMA_USUAL, false},
                {"roots", own->roots.count > 0, false},
                {"raw", section->has_raw, false},
                {"password_file", own->password_file != NULL, true},
                {"option_file", own->option_file != NULL, true}};
    for (size_t i = 0; i < SV_COUNT_OF(keys); i++)
        if (keys[i].is_given && keys[i].is_for_database != is_database)
            return keys[i].name;
    return NULL;
}

static sv_status check_keys_apply(const sv_table_spec *spec, sv_error *err)
{
    bool is_database = sv_is_mysql_url(spec->path);
    const char *key = spec->settings ? find_misplaced_key(spec->settings, is_database) : NULL;
    if (!key)
        return SV_OK;
    return sv_fail(err, SV_UNSUPPORTED, "%s: the key %s does not apply to %s",
                   spec->settings->origin, key,
                   is_database ? "a database's table" : "a table of files");
}

static sv_status pick_keys(sv_bound_root *root, sv_names names, sv_columns *out, sv_error *err)
{
    SV_TRY(sv_columns_pick(names, &root->public.columns, &root->arena, out, err));
    for (size_t i = 0; i < out->count; i++)
        if (sv_type_is_nested(&out->items[i].field->type))
            return sv_fail(err, SV_INVALID, "column \"%s\" is nested, so it has no order",
                           out->items[i].name);
    return SV_OK;
}

static sv_status bind_claims_and_indexes(sv_bound_root *root, const sv_table_settings *settings,
                                         sv_error *err)
{
    sv_sort_claim *claims = sv_arena_alloc(&root->arena, settings->sort_count + 1, sizeof *claims);
    sv_columns *indexes = sv_arena_alloc(&root->arena, settings->index_count + 1, sizeof *indexes);
    if (!claims || !indexes)
        return sv_fail_memory(err);
    for (size_t i = 0; i < settings->sort_count; i++) {
        const sv_sort_setting *sort = &settings->sorts[i];
        sv_columns key;
        SV_TRY(sv_add_origin(sort->origin, pick_keys(root, (sv_names){&sort->column, 1}, &key, err),
                             err));
        claims[i] = (sv_sort_claim){key.items[0].field, sort->order, sort->is_checked};
    }
    for (size_t i = 0; i < settings->index_count; i++) {
        const sv_index_setting *index = &settings->indexes[i];
        SV_TRY(
            sv_add_origin(index->origin, pick_keys(root, index->columns, &indexes[i], err), err));
    }
    root->public.query.sort_claims = claims;
    root->public.query.sort_claim_count = settings->sort_count;
    root->public.query.memory_indexes = indexes;
    root->public.query.memory_index_count = settings->index_count;
    return SV_OK;
}

typedef struct {
    const char *path;
    uint64_t stamp;
} index_stamp;

static uint64_t stamp_of(const sv_object *folder)
{
    return XXH3_64bits(folder->token, folder->token_bytes);
}

static sv_status stamp_folder(void *context, const sv_directory_entry *entry, sv_error *err)
{
    index_stamp *self = context;
    char path[PATH_MAX];
    sv_object folder;
    snprintf(path, sizeof path, "%s/%s", self->path, entry->name);
    if (sv_stat(path, NULL, &folder, err) == SV_OK)
        self->stamp += stamp_of(&folder);
    return SV_OK;
}

/* Changes whenever an index is added to, replaced in or dropped from one of the directory's
 * folders. That changes no rows, but it does change plans and reports. */
static uint64_t stamp_of_indexes(const char *path)
{
    index_stamp self = {.path = path};
    sv_object directory;
    sv_error ignored;
    if (!path || sv_list(path, NULL, &directory, stamp_folder, &self, &ignored) != SV_OK)
        return 0;
    return self.stamp + stamp_of(&directory);
}

/* A table below another has slashes in its name. They are encoded, so that its indexes lie beside
 * its parent's and not among them. */
static sv_status find_index_directory(sv_bound_root *root, sv_error *err)
{
    const char *indexes = root->public.settings->index_directory;
    char *name = sv_arena_printf(&root->arena, "%s", root->public.name);
    for (char *slash; name && (slash = strchr(name, '/'));)
        name = sv_arena_printf(&root->arena, "%.*s%%2F%s", (int)(slash - name), name, slash + 1);
    if (!name || (indexes && !(root->public.query.index_directory =
                                   sv_path_join(&root->arena, indexes, name))))
        return sv_fail_memory(err);
    return SV_OK;
}

static sv_status bind_table(sv_bound_root *root, const sv_table_spec *spec, sv_error *err)
{
    sv_view_root *public = &root->public;
    const sv_settings *settings = public->settings;
    public->name = sv_arena_printf(&root->arena, "%s", spec->name);
    if (!public->name)
        return sv_fail_memory(err);
    public->refresh_seconds = sv_table_spec_refresh_seconds(spec, settings);
    public->list_limit_bytes = !settings->has_list_limit && sv_path_is_url(spec->path)
                                   ? REMOTE_LIST_LIMIT_BYTES
                                   : settings->list_limit_bytes;
    SV_TRY(find_index_directory(root, err));
    public->index_stamp = stamp_of_indexes(public->query.index_directory);
    /* Columns may have had other names, or another order, in earlier versions. */
    if (spec->settings && spec->depth == 0 && spec->revision.kind == SV_REVISION_LATEST)
        SV_TRY(bind_claims_and_indexes(root, spec->settings, err));
    public->choices =
        (sv_choices){.query = public->query, .columns = public->columns, .codec = SV_CODEC_SNAPPY};
    sv_columns *shown = &public->choices.columns;
    while (shown->count > 0 && shown->items[shown->count - 1].field->is_hidden)
        shown->count--;
    return SV_OK;
}

sv_status sv_view_root_of_table(sv_config_version *config, const sv_table_spec *spec,
                                sv_cached *previous, const sv_waiter *waiter, sv_cached **out,
                                sv_error *err)
{
    SV_TRY(check_keys_apply(spec, err));
    const sv_view_root *old = previous ? sv_view_root_of(previous) : NULL;
    sv_table_options options = sv_table_spec_options(spec, &config->settings);
    const sv_snapshot *snapshot = NULL;
    sv_status status =
        sv_snapshot_load(spec->path, &options, old ? old->snapshot : NULL, waiter, &snapshot, err);
    if (status == SV_INVALID && options.text_column_count &&
        spec->revision.kind == SV_REVISION_LATEST)
        sv_error_prefix(err, "%s", spec->settings->text_origin);
    SV_TRY(status);
    ((sv_snapshot *)snapshot)->is_stale = false;
    if (old && snapshot == old->snapshot &&
        old->index_stamp == stamp_of_indexes(old->query.index_directory)) {
        *out = sv_cached_retain(previous);
    } else {
        sv_query query = {
            .limit = SV_NO_LIMIT, .off = config->settings.off, .index_step = sv_step_index};
        sv_bound_root *root =
            sv_bound_root_new(config, (sv_view_root){.version = config->id,
                                                     .settings = &config->settings,
                                                     .snapshot = snapshot,
                                                     .query = query,
                                                     .columns = snapshot->columns});
        status = root ? sv_bound_root_publish(root, bind_table(root, spec, err), out, err)
                      : sv_fail_memory(err);
    }
    sv_snapshot_release(snapshot);
    return status;
}
