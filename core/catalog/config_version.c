/* config_version.c: settles the paths that settings leave open, and counts who uses them. */
#include "core/catalog/config_version.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/cache.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/mysql/mysql.h"

static bool ends_in_dots(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

/* Links stay unresolved, so that pointing one elsewhere is seen like any other change. */
static sv_status make_absolute(const char *source, sv_arena *arena, const char **out, sv_error *err)
{
    char found[PATH_MAX] = "";
    if (source[0] != '/' && !getcwd(found, sizeof found))
        return sv_fail_errno(err, errno, source);
    const char *path = found[0] ? sv_path_join(arena, found, source) : source;
    if (!path || !(path = sv_path_trim(arena, path)))
        return sv_fail_memory(err);
    if (ends_in_dots(path)) {
        SV_TRY(sv_resolve(path, found, err));
        path = sv_arena_printf(arena, "%s", found);
    }
    *out = path;
    return path ? SV_OK : sv_fail_memory(err);
}

static sv_status settle_paths(sv_config_version *config, bool is_reload, sv_error *err)
{
    const char *source = config->source;
    sv_settings *settings = &config->settings;
    sv_object top;
    SV_TRY(sv_mysql_url_check(source, false, err));
    if (sv_path_is_url(source)) { /* a URL gets no default index_dir */
        SV_TRY(sv_path_conceal(source, &settings->arena, &source, err));
        /* A reload would ask with the old AWS settings, which it may be meant to correct. */
        if (sv_path_is_remote(source) && !is_reload)
            SV_TRY(sv_stat_existing(source, NULL, &top, err));
        if (sv_is_mysql_url(source)) /* a wrong login should fail the mount, and not each read */
            SV_TRY(sv_mysql_discover_tables(source, &settings->table_options, NULL,
                                            &settings->arena, &(sv_table_entry *){NULL},
                                            &(size_t){0}, err));
        config->source = sv_path_trim(&settings->arena, source);
        return config->source ? SV_OK : sv_fail_memory(err);
    }
    SV_TRY(sv_stat_existing(source, NULL, &top, err));
    SV_TRY(make_absolute(source, &settings->arena, &config->source, err));
    if (settings->index_directory)
        return SV_OK;
    const char *path = config->source;
    const char *end = top.kind == SV_ENTRY_DIRECTORY ? strchr(path, '\0') : strrchr(path, '/');
    settings->index_directory =
        sv_arena_printf(&settings->arena, "%.*s/.sievefs", (int)(end - path), path);
    return settings->index_directory ? SV_OK : sv_fail_memory(err);
}

sv_status sv_config_version_new(const char *source, sv_settings *settings, bool is_reload,
                                sv_config_version **out, sv_error *err)
{
    sv_config_version *config = sv_alloc(sizeof *config);
    if (!config) {
        sv_arena_free(&settings->arena);
        return sv_fail_memory(err);
    }
    *config = (sv_config_version){
        .references = 1, .id = sv_unique_id(), .source = source, .settings = *settings};
    settings->arena = (sv_arena){0};
    sv_status status = settle_paths(config, is_reload, err);
    if (status == SV_OK)
        *out = config;
    else
        sv_config_version_release(config);
    return status;
}

sv_config_version *sv_config_version_retain(sv_config_version *config)
{
    atomic_fetch_add(&config->references, 1);
    return config;
}

void sv_config_version_release(sv_config_version *config)
{
    if (!config || atomic_fetch_sub(&config->references, 1) != 1)
        return;
    sv_arena_free(&config->settings.arena);
    sv_free(config);
}
