/* table_registry.c: joins what the configuration names with what the source holds. */
#include "core/catalog/table_registry.h"

#include <stdlib.h>

#include "core/catalog/refresh.h"
#include "core/mysql/mysql.h"
#include "core/view/redact.h"

typedef struct {
    sv_table_handle **items; /* sorted by name */
    size_t count;
} handle_list;

struct sv_table_registry {
    atomic_size_t references;
    sv_config_version *config;
    handle_list views;
    handle_list with_path; /* tables whose section has a `path` */
    sv_refresh refresh;
    handle_list discovered;
};

static int compare_handles(const void *a, const void *b)
{
    return strcmp(sv_table_handle_spec(*(sv_table_handle *const *)a)->name,
                  sv_table_handle_spec(*(sv_table_handle *const *)b)->name);
}

static int compare_name_with_handle(const void *name, const void *handle)
{
    return strcmp(name, sv_table_handle_spec(*(sv_table_handle *const *)handle)->name);
}

static sv_table_handle *handles_find(const handle_list *list, const char *name)
{
    sv_table_handle **found = list->count ? bsearch(name, list->items, list->count,
                                                    sizeof *list->items, compare_name_with_handle)
                                          : NULL;
    return found ? *found : NULL;
}

static sv_status handles_reserve(handle_list *list, size_t count, sv_error *err)
{
    list->items = sv_alloc_array(count + 1, sizeof *list->items);
    return list->items ? SV_OK : sv_fail_memory(err);
}

static sv_status handles_add(handle_list *list, sv_table_handle *handle, sv_error *err)
{
    if (!handle)
        return sv_fail_memory(err);
    list->items[list->count++] = handle;
    return SV_OK;
}

static void handles_free(handle_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        sv_table_handle_release(list->items[i]);
    sv_free(list->items);
}

static sv_status add_configured(sv_table_registry *registry, sv_error *err)
{
    sv_config_version *config = registry->config;
    const sv_settings *settings = &config->settings;
    SV_TRY(handles_reserve(&registry->views, settings->view_count, err));
    SV_TRY(handles_reserve(&registry->with_path, settings->table_count, err));
    for (size_t i = 0; i < settings->view_count; i++)
        SV_TRY(handles_add(&registry->views,
                           sv_table_handle_of_named_view(config, &settings->views[i]), err));
    for (size_t i = 0; i < settings->table_count; i++) {
        const sv_table_settings *table = &settings->tables[i];
        sv_table_spec spec = {.name = table->name, .path = table->path, .settings = table};
        if (table->path)
            SV_TRY(handles_add(&registry->with_path, sv_table_handle_of_table(config, &spec), err));
    }
    qsort(registry->views.items, registry->views.count, sizeof(sv_table_handle *), compare_handles);
    qsort(registry->with_path.items, registry->with_path.count, sizeof(sv_table_handle *),
          compare_handles);
    return SV_OK;
}

sv_status sv_table_registry_new(sv_config_version *config, sv_table_registry **out, sv_error *err)
{
    sv_table_registry *registry = sv_alloc(sizeof *registry);
    if (!registry) {
        sv_config_version_release(config);
        return sv_fail_memory(err);
    }
    *registry = (sv_table_registry){.references = 1, .config = config};
    sv_refresh_init(
        &registry->refresh,
        sv_table_spec_refresh_seconds(&(sv_table_spec){.path = config->source}, &config->settings));
    sv_status status = add_configured(registry, err);
    if (status == SV_OK)
        *out = registry;
    else
        sv_table_registry_release(registry);
    return status;
}

sv_table_registry *sv_table_registry_retain(sv_table_registry *registry)
{
    atomic_fetch_add(&registry->references, 1);
    return registry;
}

void sv_table_registry_release(sv_table_registry *registry)
{
    if (!registry || atomic_fetch_sub(&registry->references, 1) != 1)
        return;
    handles_free(&registry->views);
    handles_free(&registry->with_path);
    handles_free(&registry->discovered);
    sv_config_version_release(registry->config);
    sv_free(registry);
}

const sv_config_version *sv_table_registry_config(const sv_table_registry *registry)
{
    return registry->config;
}

static sv_table_handle *handle_for(sv_table_registry *registry, const sv_table_entry *entry)
{
    sv_table_handle *known = handles_find(&registry->discovered, entry->name);
    if (known && strcmp(sv_table_handle_spec(known)->path, entry->path) == 0)
        return sv_table_handle_retain(known);
    const sv_settings *settings = &registry->config->settings;
    sv_table_spec spec = {.name = entry->name, .path = entry->path};
    for (size_t i = 0; i < settings->table_count; i++)
        if (strcmp(settings->tables[i].name, entry->name) == 0)
            spec.settings = &settings->tables[i];
    return sv_table_handle_of_table(registry->config, &spec);
}

static sv_status discover(sv_table_registry *registry, const sv_waiter *waiter, sv_arena *arena,
                          handle_list *out, sv_error *err)
{
    sv_table_entry *entries = NULL;
    size_t count = 0;
    const char *source = registry->config->source;
    const sv_table_options *options = &registry->config->settings.table_options;
    SV_TRY(sv_is_mysql_url(source)
               ? sv_mysql_discover_tables(source, options, waiter, arena, &entries, &count, err)
               : sv_discover_tables(source, options->is_raw, waiter, arena, &entries, &count, err));
    SV_TRY(handles_reserve(out, count, err));
    for (size_t i = 0; i < count; i++)
        if (!handles_find(&registry->with_path, entries[i].name))
            SV_TRY(handles_add(out, handle_for(registry, &entries[i]), err));
    return SV_OK;
}

/* On success, the discovered tables are current and locked. */
static sv_status lock_discovered(sv_table_registry *registry, const sv_waiter *waiter,
                                 sv_error *err)
{
    SV_TRY(sv_refresh_lock(&registry->refresh, waiter, err));
    if (!sv_refresh_is_due(&registry->refresh))
        return SV_OK;
    sv_arena arena = {0};
    handle_list found = {0};
    sv_refresh_start(&registry->refresh);
    sv_status status = discover(registry, waiter, &arena, &found, err);
    sv_refresh_finish(&registry->refresh, status == SV_OK);
    sv_arena_free(&arena);
    if (status != SV_OK) {
        handles_free(&found);
        sv_refresh_unlock(&registry->refresh);
        return status;
    }
    handles_free(&registry->discovered);
    registry->discovered = found;
    return SV_OK;
}

static sv_status unite_names(const handle_list *const lists[3], sv_arena *arena, sv_names *out,
                             sv_error *err)
{
    size_t total = lists[0]->count + lists[1]->count + lists[2]->count, count = 0;
    const char **names = sv_arena_alloc(arena, total + 1, sizeof *names);
    if (!names)
        return sv_fail_memory(err);
    for (size_t list = 0; list < 3; list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            const char *name = sv_table_handle_spec(lists[list]->items[i])->name;
            if (list > 0 && handles_find(lists[0], name))
                continue;
            names[count] = sv_arena_printf(arena, "%s", name);
            if (!names[count++])
                return sv_fail_memory(err);
        }
    }
    qsort(names, count, sizeof *names, sv_compare_names);
    *out = (sv_names){names, count};
    return SV_OK;
}

sv_status sv_table_registry_names(sv_table_registry *registry, sv_table_registry_part part,
                                  const sv_waiter *waiter, sv_arena *arena, sv_names *out,
                                  sv_error *err)
{
    static const handle_list none = {0};
    if (part == SV_NAMED_VIEWS ||
        (part == SV_EXPOSED && registry->config->settings.exposes_only_views))
        return unite_names((const handle_list *[]){&registry->views, &none, &none}, arena, out,
                           err);
    const handle_list *lists[] = {part == SV_TABLES ? &none : &registry->views,
                                  &registry->with_path, &registry->discovered};
    SV_TRY(lock_discovered(registry, waiter, err));
    sv_status status = unite_names(lists, arena, out, err);
    sv_refresh_unlock(&registry->refresh);
    return status;
}

static sv_status fail_no_table(const char *name, sv_error *err)
{
    return sv_fail(err, SV_NOT_FOUND, "no table or view \"%s\"", name);
}

sv_status sv_table_registry_find_table(sv_table_registry *registry, const char *name,
                                       const sv_waiter *waiter, sv_table_handle **out,
                                       sv_error *err)
{
    sv_table_handle *handle = handles_find(&registry->with_path, name);
    if (handle) {
        *out = sv_table_handle_retain(handle);
        return SV_OK;
    }
    SV_TRY(lock_discovered(registry, waiter, err));
    handle = handles_find(&registry->discovered, name);
    if (handle)
        *out = sv_table_handle_retain(handle);
    sv_refresh_unlock(&registry->refresh);
    return handle ? SV_OK : fail_no_table(name, err);
}

bool sv_table_registry_has_named_view(const sv_table_registry *registry, const char *name)
{
    return handles_find(&registry->views, name) != NULL;
}

/* Lends the named view with this name, if any, and retains the table. Only a view may lack one. */
static sv_status find_exposed(sv_table_registry *registry, const char *name,
                              const sv_waiter *waiter, sv_disclosure disclosure,
                              sv_table_handle **view, sv_table_handle **table, sv_error *err)
{
    *view = handles_find(&registry->views, name);
    if (!*view && registry->config->settings.exposes_only_views)
        return fail_no_table(name, err);
    if (!*view)
        return sv_table_registry_find_table(registry, name, waiter, table, err);
    sv_status status = sv_table_registry_find_table(registry, sv_table_handle_table_name(*view),
                                                    waiter, table, err);
    if (status == SV_OK || status == SV_NOT_FOUND)
        return SV_OK;
    if (disclosure == SV_REDACTED)
        sv_error_redact(err);
    return status;
}

sv_status sv_table_registry_open(sv_table_registry *registry, const char *name,
                                 const sv_request *request, sv_disclosure disclosure,
                                 sv_cached **out, sv_error *err)
{
    sv_table_handle *view = NULL, *table = NULL;
    SV_TRY(find_exposed(registry, name, request->waiter, disclosure, &view, &table, err));
    sv_status status =
        view ? sv_table_handle_open_named_view(view, table, request, disclosure, out, err)
             : sv_table_handle_open_table(table, request, out, err);
    sv_table_handle_release(table);
    return status;
}

sv_status sv_table_registry_admit(sv_table_registry *registry, const char *name,
                                  const sv_request *request, sv_error *err)
{
    sv_table_handle *view = NULL, *table = NULL;
    SV_TRY(find_exposed(registry, name, request->waiter, SV_REDACTED, &view, &table, err));
    sv_status status = sv_table_handle_admit(view, table, request, err);
    sv_table_handle_release(table);
    return status;
}
