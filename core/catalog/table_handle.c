#include "core/catalog/table_handle.h"

#include "core/catalog/access.h"
#include "core/catalog/bind_view.h"
#include "core/catalog/refresh.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/mysql/url.h"
#include "core/view/recent_views.h"
#include "core/view/redact.h"
#include "core/view/resolve.h"
#include <stdlib.h>

enum { ATTEMPTS_WHILE_CHANGING = 3 };

struct sv_table_handle {
    atomic_size_t references;
    uint64_t id;
    sv_config_version *config;
    sv_table_spec spec;
    const sv_view_settings *named;

    sv_refresh refresh; /* guards the next six */
    uint64_t root_id;   /* not a pin, so that an idle table can be evicted */
    sv_error failure;   /* of the last refresh; SV_OK if it went well */
    sv_error shown_failure;
    uint64_t table_root_id; /* what a named view was last bound to */
    bool has_acl_checks;
    sv_acl_checks checks;

    sv_refresh allowed_refresh;
    sv_allowed allowed;

    sv_refresh children_refresh;
    sv_arena children_arena;
    sv_table_entry *children; /* with files */
    size_t child_count;

    char texts[];
};

static sv_table_handle *new_handle(sv_config_version *config, double refresh_seconds,
                                   size_t text_bytes)
{
    sv_table_handle *handle = sv_alloc_zeroed(1, sizeof *handle + text_bytes);
    if (!handle)
        return NULL;
    atomic_init(&handle->references, 1);
    handle->config = sv_config_version_retain(config);
    handle->id = sv_unique_id();
    sv_refresh_init(&handle->refresh, refresh_seconds);
    sv_refresh_init(&handle->children_refresh, refresh_seconds);
    sv_refresh_init(&handle->allowed_refresh, config->settings.refresh_seconds);
    return handle;
}

sv_table_handle *sv_table_handle_of_table(sv_config_version *config, const sv_table_spec *spec)
{
    sv_table_spec copy = *spec;
    const char **texts[] = {&copy.name, &copy.path, &copy.revision.text};
    size_t text_bytes = 0;
    for (size_t i = 0; i < SV_COUNT_OF(texts); i++)
        text_bytes += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    sv_table_handle *handle =
        new_handle(config, sv_table_spec_refresh_seconds(spec, &config->settings), text_bytes);
    if (!handle)
        return NULL;
    char *next = handle->texts;
    for (size_t i = 0; i < SV_COUNT_OF(texts) && *texts[i]; i++) {
        char *kept = next;
        next = stpcpy(kept, *texts[i]) + 1;
        *texts[i] = kept;
    }
    handle->spec = copy;
    return handle;
}

sv_table_handle *sv_table_handle_of_named_view(sv_config_version *config,
                                               const sv_view_settings *named)
{
    sv_table_handle *handle = new_handle(config, config->settings.refresh_seconds, 0);
    if (handle) {
        handle->spec.name = named->name;
        handle->named = named;
    }
    return handle;
}

sv_table_handle *sv_table_handle_retain(sv_table_handle *handle)
{
    atomic_fetch_add(&handle->references, 1);
    return handle;
}

void sv_table_handle_release(sv_table_handle *handle)
{
    if (!handle || atomic_fetch_sub(&handle->references, 1) != 1)
        return;
    sv_view_root_drop(handle->root_id);
    sv_acl_checks_free(&handle->checks);
    sv_allowed_free(&handle->allowed);
    sv_arena_free(&handle->children_arena);
    sv_config_version_release(handle->config);
    sv_free(handle);
}

const sv_table_spec *sv_table_handle_spec(const sv_table_handle *handle)
{
    return &handle->spec;
}

const char *sv_table_handle_table_name(const sv_table_handle *handle)
{
    return handle->named->table;
}

static void release_handle(void *handle)
{
    sv_table_handle_release(handle);
}

typedef struct {
    sv_config_version *config;
    sv_table_spec spec;
} wanted_handle;

static sv_status load_handle(void *context, void **value, sv_error *err)
{
    const wanted_handle *wanted = context;
    *value = sv_table_handle_of_table(wanted->config, &wanted->spec);
    return *value ? SV_OK : sv_fail_memory(err);
}

/* Retains the handle of an earlier version of the table, or of a table below it. Paths can name any
 * number of these, so they are kept only as long as recent views are. */
static sv_status find_related(sv_table_handle *table, sv_table_spec spec, const char *text,
                              sv_table_handle **out, sv_error *err)
{
    static const sv_cache_kind handles = {.destroy = release_handle};
    XXH128_hash_t hash = XXH3_128bits_withSeed(text, strlen(text), spec.revision.kind);
    sv_cache_key key = {.kind = &handles, .owner = table->id, .part = {hash.low64, hash.high64}};
    sv_cached *pin = NULL;
    SV_TRY(sv_recent_views_get(&key, SV_IN_MEMORY, load_handle,
                               &(wanted_handle){table->config, spec}, NULL, &pin, err));
    *out = sv_table_handle_retain(sv_cached_value(pin));
    sv_cached_release(pin);
    return SV_OK;
}

sv_status sv_table_handle_at(sv_table_handle *table, sv_revision revision, sv_table_handle **out,
                             sv_error *err)
{
    sv_table_spec spec = table->spec;
    spec.revision = revision;
    return find_related(table, spec, revision.text, out, err);
}

sv_status sv_table_handle_children(sv_table_handle *table, bool with_files, const sv_waiter *waiter,
                                   sv_arena *arena, sv_table_entry **out, size_t *count,
                                   sv_error *err)
{
    sv_table_options options = sv_table_spec_options(&table->spec, &table->config->settings);
    *count = 0;
    if (sv_is_mysql_url(table->spec.path))
        return SV_OK;
    return sv_discover_children(table->spec.path, &options, with_files, waiter, arena, out, count,
                                err);
}

static int compare_to_entry(const void *name, const void *entry)
{
    return strcmp(name, ((const sv_table_entry *)entry)->name);
}

/* A data file is listed without its extension, but answers to its whole name too. */
static const sv_table_entry *child_named(const sv_table_handle *table, const char *name)
{
    const sv_table_entry *child =
        table->child_count
            ? bsearch(name, table->children, table->child_count, sizeof *child, compare_to_entry)
            : NULL;
    for (size_t i = 0; !child && strchr(name, '.') && i < table->child_count; i++)
        if (!strcmp(name, sv_path_name(table->children[i].path)))
            child = &table->children[i];
    return child;
}

/* Call with children_refresh locked. */
static sv_status find_child(sv_table_handle *table, const char *name, const sv_waiter *waiter,
                            sv_arena *arena, sv_table_handle **out, sv_error *err)
{
    if (sv_refresh_is_due(&table->children_refresh)) {
        sv_refresh_start(&table->children_refresh);
        sv_arena_free(&table->children_arena);
        sv_status status = sv_table_handle_children(table, true, waiter, &table->children_arena,
                                                    &table->children, &table->child_count, err);
        sv_refresh_finish(&table->children_refresh, status == SV_OK);
        SV_TRY(status);
    }
    const sv_table_entry *child = child_named(table, name);
    if (!child)
        return SV_OK;
    sv_table_spec spec = {.name = sv_path_join(arena, table->spec.name, child->name),
                          .path = child->path,
                          .settings = table->spec.settings,
                          .depth = table->spec.depth + 1};
    return spec.name ? find_related(table, spec, child->path, out, err) : sv_fail_memory(err);
}

sv_status sv_table_handle_child(sv_table_handle *table, const char *name, const sv_waiter *waiter,
                                sv_table_handle **out, sv_error *err)
{
    *out = NULL;
    SV_TRY(sv_refresh_lock(&table->children_refresh, waiter, err));
    sv_arena arena = {0};
    sv_status status = find_child(table, name, waiter, &arena, out, err);
    sv_refresh_unlock(&table->children_refresh);
    sv_arena_free(&arena);
    return status;
}

static sv_status deny(sv_error *err)
{
    return sv_fail(err, SV_DENIED, "permission denied");
}

/* Any other failure is a fault in the source, and is remembered until the next refresh. */
static bool is_transient(sv_status status)
{
    return status == SV_CANCELLED || status == SV_NO_MEMORY || status == SV_STALE ||
           status == SV_IO;
}

/* Records how a refresh ended. After a failure any old root stays, to speed up the next try. */
static void finish_refresh(sv_table_handle *handle, sv_status status, sv_cached *fresh_root,
                           sv_cached **root)
{
    handle->failure.status = status;
    sv_refresh_finish(&handle->refresh, !is_transient(status));
    if (status != SV_OK)
        return;
    if (sv_view_root_of(fresh_root)->id != handle->root_id)
        sv_view_root_drop(handle->root_id);
    handle->root_id = sv_view_root_of(fresh_root)->id;
    sv_cached_release(*root);
    *root = fresh_root;
}

static bool needs_refresh(const sv_table_handle *handle, const sv_cached *root)
{
    const sv_view_root *held = root ? sv_view_root_of(root) : NULL;
    bool is_outdated =
        !held || held->snapshot->is_stale || sv_resolved_seconds_left(&held->choices.resolved) <= 0;
    return sv_refresh_is_due(&handle->refresh) || (handle->failure.status == SV_OK && is_outdated);
}

static void refresh_table(sv_table_handle *handle, const sv_waiter *waiter, sv_cached **root)
{
    sv_cached *fresh_root = NULL;
    sv_refresh_start(&handle->refresh);
    sv_status status = sv_view_root_of_table(handle->config, &handle->spec, *root, waiter,
                                             &fresh_root, &handle->failure);
    /* A configured table stays listed, so its missing source is a failure worth a message. */
    if (status == SV_NOT_FOUND && handle->spec.settings && handle->spec.settings->path)
        status = SV_IO;
    finish_refresh(handle, status, fresh_root, root);
    handle->has_acl_checks = false;
}

/* ACLs are read right after a snapshot, since they must describe the same files. */
static sv_status refresh_with_acl_checks(sv_table_handle *handle, const sv_waiter *waiter,
                                         sv_cached **root, sv_error *err)
{
    sv_status status = SV_STALE;
    for (int i = 0; status == SV_STALE && i < ATTEMPTS_WHILE_CHANGING; i++) {
        refresh_table(handle, waiter, root);
        SV_TRY(sv_waiter_check(waiter, err));
        const sv_snapshot *snapshot =
            handle->failure.status == SV_OK ? sv_view_root_of(*root)->snapshot : NULL;
        sv_acl_checks_free(&handle->checks);
        status = snapshot ? snapshot->source->access(snapshot, waiter, &handle->checks, err)
                          : sv_store_of(handle->spec.path)
                                ->access_below(handle->spec.path, &handle->checks, err);
    }
    handle->has_acl_checks = status == SV_OK;
    return status;
}

static sv_status pass_acl_checks(sv_table_handle *handle, const sv_request *request,
                                 sv_cached **root, sv_error *err)
{
    if (needs_refresh(handle, *root) || !handle->has_acl_checks)
        SV_TRY(refresh_with_acl_checks(handle, request->waiter, root, err));
    return sv_acl_checks_admit(&handle->checks, request->caller) ? SV_OK : deny(err);
}

static sv_status open_table(sv_table_handle *handle, const sv_request *request, sv_cached **root,
                            sv_error *err)
{
    if (!sv_caller_is_trusted(request->caller))
        SV_TRY(pass_acl_checks(handle, request, root, err));
    else if (needs_refresh(handle, *root))
        refresh_table(handle, request->waiter, root);
    if (handle->failure.status != SV_OK)
        *err = handle->failure;
    return handle->failure.status;
}

static sv_status unlock_with(sv_table_handle *handle, sv_status status, sv_cached *root,
                             sv_cached **out)
{
    sv_refresh_unlock(&handle->refresh);
    if (status == SV_OK)
        *out = root;
    else
        sv_cached_release(root);
    return status;
}

sv_status sv_table_handle_open_table(sv_table_handle *handle, const sv_request *request,
                                     sv_cached **out, sv_error *err)
{
    SV_TRY(sv_refresh_lock(&handle->refresh, request->waiter, err));
    sv_cached *root = sv_view_root_find(handle->root_id);
    sv_status status = open_table(handle, request, &root, err);
    return unlock_with(handle, status, root, out);
}

static sv_status check_allowed(sv_table_handle *handle, const sv_request *request, bool *is_allowed,
                               sv_error *err)
{
    *is_allowed = sv_caller_is_trusted(request->caller);
    if (*is_allowed || !handle)
        return SV_OK;
    SV_TRY(sv_refresh_lock(&handle->allowed_refresh, request->waiter, err));
    sv_status status = SV_OK;
    if (sv_refresh_is_due(&handle->allowed_refresh)) {
        sv_refresh_start(&handle->allowed_refresh);
        status = sv_allowed_resolve(handle->named->allow, &handle->allowed, err);
        sv_refresh_finish(&handle->allowed_refresh, status == SV_OK);
    }
    *is_allowed = status == SV_OK && sv_allowed_admit(&handle->allowed, request->caller);
    sv_refresh_unlock(&handle->allowed_refresh);
    return status;
}

static sv_status open_at(sv_table_handle *table, sv_revision revision, const sv_request *request,
                         sv_cached **out, sv_error *err)
{
    if (revision.kind == SV_REVISION_LATEST)
        return sv_table_handle_open_table(table, request, out, err);
    SV_TRY(sv_table_handle_at(table, revision, &table, err));
    sv_status status = sv_table_handle_open_table(table, request, out, err);
    sv_table_handle_release(table);
    return status;
}

static sv_status open_table_of(sv_table_handle *handle, sv_table_handle *table,
                               const sv_request *request, sv_cached **out, sv_error *err)
{
    bool is_allowed = false;
    SV_TRY(check_allowed(handle, request, &is_allowed, err));
    sv_request for_table = {is_allowed ? NULL : request->caller, request->waiter};
    sv_status status =
        table ? open_at(table, handle->named->revision, &for_table, out, err) : SV_NOT_FOUND;
    if (status != SV_NOT_FOUND)
        return status;
    if (!is_allowed)
        return deny(err);
    return sv_fail(err, SV_INVALID, "%s: no table \"%s\"", handle->named->table_origin,
                   handle->named->table);
}

static void refresh_named_view(sv_table_handle *handle, sv_cached *table_root,
                               const sv_waiter *waiter, sv_cached **root)
{
    sv_refresh_start(&handle->refresh);
    handle->table_root_id = sv_view_root_of(table_root)->id;
    if (*root && sv_view_root_is_current(sv_view_root_of(*root), table_root)) {
        finish_refresh(handle, SV_OK, sv_cached_retain(*root), root);
        return;
    }
    /* The old one goes first: the budget may not hold two long lists of keys. */
    sv_cached_release(*root);
    sv_view_root_drop(handle->root_id);
    *root = NULL;
    sv_cached *fresh_root = NULL;
    sv_status status = sv_view_root_of_named_view(handle->named, table_root, waiter, &fresh_root,
                                                  &handle->shown_failure, &handle->failure);
    finish_refresh(handle, status, fresh_root, root);
}

static sv_status open_named_root(sv_table_handle *handle, sv_cached *table_root,
                                 const sv_waiter *waiter, sv_disclosure disclosure, sv_cached **out,
                                 sv_error *err)
{
    SV_TRY(sv_refresh_lock(&handle->refresh, waiter, err));
    sv_cached *root = sv_view_root_find(handle->root_id);
    if (needs_refresh(handle, root) || handle->table_root_id != sv_view_root_of(table_root)->id)
        refresh_named_view(handle, table_root, waiter, &root);
    if (handle->failure.status != SV_OK)
        *err = disclosure == SV_IN_FULL ? handle->failure : handle->shown_failure;
    return unlock_with(handle, handle->failure.status, root, out);
}

sv_status sv_table_handle_open_named_view(sv_table_handle *handle, sv_table_handle *table,
                                          const sv_request *request, sv_disclosure disclosure,
                                          sv_cached **out, sv_error *err)
{
    sv_cached *table_root = NULL;
    sv_status status = open_table_of(handle, table, request, &table_root, err);
    bool is_redacted =
        disclosure == SV_REDACTED && (table || !sv_caller_is_trusted(request->caller));
    if (status == SV_OK)
        status = open_named_root(handle, table_root, request->waiter,
                                 sv_caller_is_trusted(request->caller) ? SV_IN_FULL : disclosure,
                                 out, err);
    else if (is_redacted)
        sv_error_redact(err);
    if (status == SV_INVALID && !table && is_redacted)
        sv_error_prefix(err, "%s", handle->named->table_origin);
    sv_cached_release(table_root);
    return status;
}

sv_status sv_table_handle_admit(sv_table_handle *view, sv_table_handle *table,
                                const sv_request *request, sv_error *err)
{
    bool is_allowed = false;
    SV_TRY(check_allowed(view, request, &is_allowed, err));
    if (is_allowed || !table)
        return is_allowed ? SV_OK : deny(err);
    SV_TRY(sv_refresh_lock(&table->refresh, request->waiter, err));
    sv_cached *root = sv_view_root_find(table->root_id);
    sv_status status = pass_acl_checks(table, request, &root, err);
    sv_refresh_unlock(&table->refresh);
    sv_cached_release(root);
    return status;
}
