#include "core/catalog/catalog.h"

#include "core/base/clock.h"
#include "core/base/lock.h"
#include "core/catalog/table_directory.h"
#include "core/io/disk_cache.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/view/recent_views.h"
#include "core/view/view_files.h"

/* A lookup that finds a file changed marks its snapshot as stale, so the next try takes another. */
enum { LOOKUP_ATTEMPTS = 3 };

struct sv_catalog {
    sv_mutex lock;
    sv_table_registry *registry;
};

static const sv_request anyone = {0};

static sv_table_registry *current_registry(sv_catalog *catalog)
{
    sv_lock(&catalog->lock);
    sv_table_registry *registry = sv_table_registry_retain(catalog->registry);
    sv_unlock(&catalog->lock);
    return registry;
}

static void configure_remote(const sv_settings *settings)
{
    sv_remote_configure((int64_t)(sv_listing_reuse_seconds(settings) * 1e6));
}

static sv_status new_registry(const char *source, sv_settings *settings, bool is_reload,
                              sv_table_registry **out, sv_error *err)
{
    sv_config_version *config = NULL;
    SV_TRY(sv_config_version_new(source, settings, is_reload, &config, err));
    SV_TRY(sv_table_registry_new(config, out, err));
    sv_status status = sv_disk_cache_configure(config->settings.cache_directory,
                                               config->settings.cache_limit_bytes, err);
    if (status != SV_OK) {
        sv_table_registry_release(*out);
        return status;
    }
    sv_pool_set_threads(config->settings.threads);
    sv_memory_set_limit(config->settings.memory_limit_bytes);
    return SV_OK;
}

sv_status sv_catalog_open(const char *source, sv_settings *settings, sv_catalog **out,
                          sv_error *err)
{
    sv_table_registry *registry = NULL;
    configure_remote(settings);
    SV_TRY(new_registry(source, settings, false, &registry, err));
    sv_catalog *catalog = sv_alloc(sizeof *catalog);
    if (!catalog) {
        sv_table_registry_release(registry);
        return sv_fail_memory(err);
    }
    catalog->lock = (sv_mutex)SV_MUTEX(SV_LOCK_SHARED);
    catalog->registry = registry;
    *out = catalog;
    return SV_OK;
}

sv_status sv_catalog_reload(sv_catalog *catalog, sv_settings *settings, sv_error *err)
{
    sv_table_registry *old = current_registry(catalog), *registry = NULL;
    sv_status status =
        new_registry(sv_table_registry_config(old)->source, settings, true, &registry, err);
    sv_table_registry_release(old);
    SV_TRY(status);
    configure_remote(&sv_table_registry_config(registry)->settings);
    sv_lock(&catalog->lock);
    old = catalog->registry;
    catalog->registry = registry;
    sv_unlock(&catalog->lock);
    sv_table_registry_release(old);
    sv_recent_views_unpin_all();
    return SV_OK;
}

void sv_catalog_close(sv_catalog *catalog)
{
    if (!catalog)
        return;
    sv_table_registry_release(catalog->registry);
    sv_recent_views_unpin_all();
    sv_cache_clear();
    sv_free(catalog);
}

/* Asking a remote store for a directory's time would cost a request, and tell nothing. */
static sv_entry directory_like(const char *path, const sv_settings *settings)
{
    sv_object found;
    sv_error ignored;
    bool is_there = path && !sv_path_is_url(path) && sv_stat(path, NULL, &found, &ignored) == SV_OK;
    return (sv_entry){.mtime = is_there ? found.mtime : settings->mtime,
                      .valid_seconds = settings->refresh_seconds};
}

/* A file's mtime is that of the source files which pruning leaves, and pruning looks at hidden rows
 * too. By varying a filter, a named view's reader could thus spell out hidden partition values and
 * bounds. Such a file takes the mtime of its directory, which no filter changes. */
static void conceal_pruning(const sv_view *view, sv_entry *file)
{
    if (!view->has_typed_filter || !view->root->choices.query.within)
        return;
    struct timespec mtime = sv_view_entry(view).mtime;
    /* Under "schema = last" a snapshot does not know all its files, but their changes must show. */
    bool may_miss_changes = !view->root->snapshot->source->history;
    file->mtime = may_miss_changes ? sv_time_newest(mtime, file->mtime) : mtime;
    file->version = XXH3_64bits_withSeed(&file->mtime, sizeof file->mtime, file->version);
}

static sv_status look_up_file(const sv_view_file *file, const sv_waiter *waiter, sv_entry *out,
                              sv_error *err)
{
    SV_TRY(sv_view_file_lookup(file, waiter, out, err));
    conceal_pruning(sv_view_of(file->view), out);
    return SV_OK;
}

/* For a trusted caller, a table's own directory needs no snapshot, so `ls -l` of the root reads no
 * footer. */
static sv_status look_up(sv_table_registry *registry, const char *path, const sv_request *request,
                         sv_entry *out, sv_error *err)
{
    const sv_config_version *config = sv_table_registry_config(registry);
    if (!path[0]) {
        *out = directory_like(config->source, &config->settings);
        return SV_OK;
    }
    sv_place found;
    sv_status status = sv_place_find(registry, path, SV_FIND_TABLE, request, &found, err);
    if (found.file.format)
        status = look_up_file(&found.file, request->waiter, out, err);
    else if (found.view)
        *out = sv_view_entry(sv_view_of(found.view));
    else
        *out = directory_like(found.table ? sv_table_handle_spec(found.table)->path : NULL,
                              &config->settings);
    if (status != SV_OK && !found.file.format)
        status = sv_table_directory_readme(&found, status, request->waiter, out, err);
    sv_place_free(&found);
    return status;
}

sv_status sv_catalog_lookup(sv_catalog *catalog, const char *path, const sv_request *request,
                            sv_entry *out, sv_error *err)
{
    sv_table_registry *registry = current_registry(catalog);
    sv_status status = SV_STALE;
    for (int attempt = 0; attempt < LOOKUP_ATTEMPTS && status == SV_STALE; attempt++)
        status = look_up(registry, path, request ? request : &anyone, out, err);
    sv_table_registry_release(registry);
    return status;
}

sv_status sv_catalog_check_open(sv_catalog *catalog, const char *path, sv_vfile *opened,
                                const sv_request *request, sv_error *err)
{
    request = request ? request : &anyone;
    sv_table_registry *registry = current_registry(catalog);
    sv_place found;
    sv_entry readme = {0};
    sv_status status = sv_place_find(registry, path, SV_FIND_TABLE, request, &found, err);
    if (found.file.format)
        status = sv_view_file_check(&found.file, opened, request->waiter, err);
    else if (status != SV_OK)
        status = sv_table_directory_readme(&found, status, request->waiter, &readme, err);
    sv_vfile_release(readme.file);
    sv_place_free(&found);
    sv_table_registry_release(registry);
    return status;
}

static sv_status list_root(sv_table_registry *registry, const sv_request *request, sv_arena *arena,
                           sv_listed **out, size_t *count, sv_error *err)
{
    sv_names names;
    SV_TRY(sv_table_registry_names(registry, SV_EXPOSED, request->waiter, arena, &names, err));
    *count = 0;
    *out = sv_arena_alloc(arena, names.count + 1, sizeof **out);
    if (!*out)
        return sv_fail_memory(err);
    for (size_t i = 0; i < names.count; i++) {
        sv_status status = sv_table_registry_admit(registry, names.items[i], request, err);
        if (status == SV_OK)
            (*out)[(*count)++] = (sv_listed){names.items[i], true};
        else if (status == SV_CANCELLED || status == SV_NO_MEMORY)
            return status;
    }
    return SV_OK;
}

static sv_status list_view(sv_table_registry *registry, const char *path, const sv_request *request,
                           sv_arena *arena, sv_listed **out, size_t *count, sv_error *err)
{
    sv_place found;
    sv_buffer listed = {0};
    sv_status status = sv_place_find(registry, path, SV_FIND_VIEW, request, &found, err);
    if (found.file.format)
        status = sv_fail(err, SV_NOT_FOUND, "%s is not a directory", sv_path_name(path));
    else if (found.view)
        status = sv_view_list(found.view, request->waiter, arena, &listed, err);
    status = sv_table_directory_list(&found, status, request->waiter, arena, &listed, err);
    *count = listed.size / sizeof **out;
    if (status == SV_OK && !(*out = sv_arena_copy(arena, listed.data, listed.size)))
        status = sv_fail_memory(err);
    sv_buffer_free(&listed);
    sv_place_free(&found);
    return status;
}

sv_status sv_catalog_list(sv_catalog *catalog, const char *path, const sv_request *request,
                          sv_arena *arena, sv_listed **out, size_t *count, sv_error *err)
{
    request = request ? request : &anyone;
    sv_table_registry *registry = current_registry(catalog);
    sv_status status = path[0] ? list_view(registry, path, request, arena, out, count, err)
                               : list_root(registry, request, arena, out, count, err);
    sv_table_registry_release(registry);
    return status;
}

sv_status sv_catalog_with_table(sv_catalog *catalog, const char *name,
                                sv_status (*use)(void *context, const sv_query *query,
                                                 sv_error *err),
                                void *context, sv_error *err)
{
    sv_table_registry *registry = current_registry(catalog);
    sv_table_handle *table = NULL;
    sv_cached *root = NULL;
    sv_status status = sv_place_find_table(registry, name, &table, err);
    if (status == SV_OK)
        status = sv_table_handle_open_table(table, &anyone, &root, err);
    sv_query query = status == SV_OK ? sv_view_root_of(root)->query : (sv_query){0};
    if (status == SV_OK)
        status = sv_table_select(sv_view_root_of(root)->snapshot, &(sv_table_request){0},
                                 &query.table, err);
    if (status == SV_OK)
        status = use(context, &query, err);
    sv_table_release(query.table);
    sv_cached_release(root);
    sv_table_handle_release(table);
    sv_table_registry_release(registry);
    return status;
}

sv_status sv_catalog_names(sv_catalog *catalog, sv_arena *arena, sv_names *tables, sv_names *views,
                           sv_error *err)
{
    sv_table_registry *registry = current_registry(catalog);
    sv_status status = sv_table_registry_names(registry, SV_TABLES, NULL, arena, tables, err);
    if (status == SV_OK)
        status = sv_table_registry_names(registry, SV_NAMED_VIEWS, NULL, arena, views, err);
    sv_table_registry_release(registry);
    return status;
}

/* Finds what lets a view's directory open, but makes its files fail. */
static sv_status check_view_files(const sv_view_root *root, sv_error *err)
{
    const sv_view_settings *named = root->named;
    const sv_dialect *dialect = &root->choices.dialect;
    for (size_t i = 0; !dialect->widths.size && !dialect->copybook && i < named->file_count; i++)
        if (!strcmp(strchr(named->files[i].format->name, '.'), ".dat"))
            return sv_fail(err, SV_INVALID, "%s: %s needs the key widths or copybook",
                           named->files[i].origin, named->files[i].format->name);
    return sv_choices_check_conflicts(&root->choices, &root->columns, err);
}

sv_status sv_catalog_check_view(sv_catalog *catalog, const char *name, const sv_waiter *waiter,
                                sv_error *err)
{
    sv_table_registry *registry = current_registry(catalog);
    sv_cached *root = NULL;
    sv_status status = sv_table_registry_open(registry, name, &(sv_request){.waiter = waiter},
                                              SV_IN_FULL, &root, err);
    const sv_view_settings *named = status == SV_OK ? sv_view_root_of(root)->named : NULL;
    if (named && (status = sv_allowed_check(named->allow, err)) != SV_OK)
        sv_error_prefix(err, "%s", named->allow_origin);
    if (named && status == SV_OK)
        status = check_view_files(sv_view_root_of(root), err);
    sv_cached_release(root);
    sv_table_registry_release(registry);
    return status;
}

void sv_catalog_check_sections(sv_catalog *catalog,
                               void (*report)(void *context, const sv_error *fault), void *context)
{
    sv_table_registry *registry = current_registry(catalog);
    const sv_settings *settings = &sv_table_registry_config(registry)->settings;
    for (size_t i = 0; i < settings->table_count; i++) {
        const sv_table_settings *section = &settings->tables[i];
        sv_table_handle *table = NULL;
        sv_error fault;
        sv_status status =
            sv_table_registry_find_table(registry, section->name, NULL, &table, &fault);
        sv_table_handle_release(table);
        if (status == SV_NOT_FOUND)
            sv_error_set(&fault, SV_INVALID, "%s: the source has no table \"%s\"", section->origin,
                         section->name);
        if (status != SV_OK)
            report(context, &fault);
    }
    sv_table_registry_release(registry);
}
