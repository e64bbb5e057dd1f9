#include "core/catalog/place.h"

#include "core/base/percent.h"
#include "core/output/formats.h"
#include "core/view/options.h"
#include "core/view/recent_views.h"

typedef char segment[NAME_MAX + 1];

/* Copies the segment at the start of the text, and returns what follows it. One that is too long
 * for a table's name is copied as empty. */
static const char *take_segment(const char *text, segment to)
{
    size_t size_bytes = strcspn(text, "/"), copied_bytes = size_bytes <= NAME_MAX ? size_bytes : 0;
    memcpy(to, text, copied_bytes);
    to[copied_bytes] = '\0';
    return text + size_bytes;
}

/* An option that chooses a version holds for the whole path, wherever it stands. */
static sv_status find_revision(const char *below, sv_arena *arena, sv_revision *out, sv_error *err)
{
    *out = (sv_revision){0};
    for (const char *at = below; (at = strstr(at, "/@"));) {
        at += 2;
        sv_bytes name = {(const uint8_t *)at, strcspn(at, ".=/")};
        sv_revision found;
        if (!sv_option_is_revision(name, &found) || !at[name.size] || at[name.size] == '/')
            continue;
        if (out->kind != SV_REVISION_LATEST)
            return sv_fail(err, SV_INVALID, "give only one of @version, @asof and @ref, once");
        at += name.size + 1;
        sv_bytes value = {(const uint8_t *)at, strcspn(at, "/")};
        SV_TRY(sv_percent_decode_text(value, arena, &found.text, err));
        *out = found;
    }
    return SV_OK;
}

static sv_status descend(sv_cached *root, const char *below, const sv_waiter *waiter, sv_place *out,
                         sv_error *err)
{
    const char *slash = strrchr(below, '/');
    if (slash) {
        sv_cached *parent = NULL;
        SV_TRY(sv_view_open(root, (sv_bytes){(const uint8_t *)below, (size_t)(slash - below)},
                            waiter, &parent, err));
        sv_status status = sv_view_file_find(parent, slash + 1, waiter, &out->file, err);
        sv_cached_release(parent);
        if (status != SV_OK || out->file.format)
            return status;
    }
    return sv_view_open(root, sv_bytes_of(below), waiter, &out->view, err);
}

static sv_status enter_table(sv_table_handle *table, const char *below, const sv_request *request,
                             sv_place *out, sv_error *err)
{
    sv_arena arena = {0};
    sv_revision revision;
    sv_table_handle *earlier = NULL;
    sv_cached *root = NULL;
    sv_status status = find_revision(below, &arena, &revision, err);
    if (status == SV_OK && revision.kind != SV_REVISION_LATEST)
        status = sv_table_handle_at(table, revision, &earlier, err);
    if (status == SV_OK)
        status = sv_table_handle_open_table(earlier ? earlier : table, request, &root, err);
    if (status == SV_OK)
        status = descend(root, below, request->waiter, out, err);
    sv_cached_release(root);
    sv_table_handle_release(earlier);
    sv_arena_free(&arena);
    return status;
}

static sv_status enter_named_view(sv_table_registry *registry, const char *name, const char *below,
                                  const sv_request *request, sv_place *out, sv_error *err)
{
    sv_cached *root = NULL;
    SV_TRY(sv_table_registry_open(registry, name, request, SV_REDACTED, &root, err));
    sv_arena arena = {0};
    sv_revision revision;
    sv_status status = find_revision(below, &arena, &revision, err);
    if (status == SV_OK && revision.kind != SV_REVISION_LATEST)
        status = sv_fail(err, SV_INVALID, "only a named view's own keys can choose its version");
    if (status == SV_OK)
        status = descend(root, below, request->waiter, out, err);
    sv_cached_release(root);
    sv_arena_free(&arena);
    return status;
}

/* Only those who may enter a table learn which tables lie below it. */
static sv_status find_child(sv_table_handle *table, const char *name, const sv_request *request,
                            sv_table_handle **out, sv_error *err)
{
    *out = NULL;
    if (!name[0] || name[0] == '.' || name[0] == '@' || sv_output_format_find(name))
        return SV_OK;
    SV_TRY(sv_table_handle_admit(NULL, table, request, err));
    return sv_table_handle_child(table, name, request->waiter, out, err);
}

static bool is_filter(sv_table_handle *table, const char *name, const sv_request *request)
{
    char below[sizeof(segment) + 1] = "/";
    memcpy(below + 1, name, strlen(name));
    sv_place found = {0};
    sv_error ignored;
    bool is = enter_table(table, below, request, &found, &ignored) == SV_OK;
    sv_place_free(&found);
    return is;
}

/* Decides whether the next segment names a table below this one, and sets *child if so. Otherwise
 * it follows the rest of the path in this table.
 *
 * A segment that parses as a filter is one, even if a subdirectory has its name. But parsing needs
 * the table's schema, which for a whole warehouse takes long to read. So a segment that has none of
 * a filter's characters is looked for among the subdirectories first. */
static sv_status step_down(sv_place *out, sv_place_goal goal, const sv_request *request,
                           sv_table_handle **child, sv_error *err)
{
    segment name = "";
    if (out->rest[0])
        take_segment(out->rest + 1, name);
    else if (goal == SV_FIND_TABLE)
        return sv_table_handle_admit(NULL, out->table, request, err);
    if (!strpbrk(name, " .=<>~\"(")) {
        SV_TRY(find_child(out->table, name, request, child, err));
        return *child ? SV_OK : enter_table(out->table, out->rest, request, out, err);
    }
    sv_status status = enter_table(out->table, out->rest, request, out, err);
    sv_error ignored;
    if (status == SV_OK || status == SV_CANCELLED || status == SV_NO_MEMORY ||
        find_child(out->table, name, request, child, &ignored) != SV_OK || !*child)
        return status;
    if (!is_filter(out->table, name, request))
        return SV_OK;
    sv_table_handle_release(*child);
    *child = NULL;
    return status;
}

static sv_status try_to_find(sv_table_registry *registry, const char *path, sv_place_goal goal,
                             const sv_request *request, sv_place *out, sv_error *err)
{
    segment name;
    *out = (sv_place){.rest = take_segment(path, name)};
    if (sv_table_registry_has_named_view(registry, name) ||
        sv_table_registry_config(registry)->settings.exposes_only_views) {
        if (goal == SV_FIND_TABLE && !out->rest[0])
            return sv_table_registry_admit(registry, name, request, err);
        return enter_named_view(registry, name, out->rest, request, out, err);
    }
    SV_TRY(sv_table_registry_find_table(registry, name, request->waiter, &out->table, err));
    for (;;) {
        sv_table_handle *child = NULL;
        SV_TRY(step_down(out, goal, request, &child, err));
        if (!child)
            return SV_OK;
        sv_table_handle_release(out->table);
        out->table = child;
        out->rest = take_segment(out->rest + 1, name);
    }
}

sv_status sv_place_find(sv_table_registry *registry, const char *path, sv_place_goal goal,
                        const sv_request *request, sv_place *out, sv_error *err)
{
    sv_status status = try_to_find(registry, path, goal, request, out, err);
    if (status != SV_NO_MEMORY)
        return status;
    /* Recent files may be all that keeps an old snapshot or list of keys in memory. */
    sv_place_free(out);
    sv_recent_views_unpin_all();
    return try_to_find(registry, path, goal, request, out, err);
}

void sv_place_free(sv_place *place)
{
    sv_cached_release(place->view);
    sv_cached_release(place->file.view);
    sv_table_handle_release(place->table);
    *place = (sv_place){0};
}

sv_status sv_place_find_table(sv_table_registry *registry, const char *names, sv_table_handle **out,
                              sv_error *err)
{
    segment name;
    const char *rest = take_segment(names, name);
    SV_TRY(sv_table_registry_find_table(registry, name, NULL, out, err));
    while (rest[0]) {
        sv_table_handle *parent = *out;
        rest = take_segment(rest + 1, name);
        sv_status status = sv_table_handle_child(parent, name, NULL, out, err);
        sv_table_handle_release(parent);
        SV_TRY(status);
        if (!*out)
            return sv_fail(err, SV_NOT_FOUND, "no table \"%s\"", names);
    }
    return SV_OK;
}
