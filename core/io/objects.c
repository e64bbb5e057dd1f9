#include "core/io/objects.h"

#include "core/io/local.h"
#include "core/io/path.h"
#include "core/io/remote/lookup.h"
#include "core/io/remote/remote.h"
#include "core/io/remote/session.h"
#include "core/io/remote/web_url.h"

static const sv_store *local = &sv_local_store;

const sv_store *sv_store_of(const char *path)
{
    /* A database's URL gets the remote store too, for its rule that no local user has access. */
    return sv_path_is_url(path) ? &sv_remote_store : local;
}

sv_status sv_path_conceal(const char *path, sv_arena *arena, const char **out, sv_error *err)
{
    char name[PATH_MAX];
    *out = path;
    if (!sv_path_is_remote(path))
        return SV_OK;
    if (sv_path_is_s3(path)) /* this refuses one that holds credentials */
        return sv_resolve(path, name, err);
    SV_TRY(sv_web_url_conceal(path, name, err));
    *out = sv_arena_copy(arena, name, strlen(name));
    return *out ? SV_OK : sv_fail_memory(err);
}

sv_status sv_path_beside(const char *path, const char *name, sv_arena *arena, const char **out,
                         sv_error *err)
{
    if (!sv_path_is_remote(path) || sv_path_is_s3(path)) {
        *out = sv_arena_printf(arena, "%.*s%s", (int)(sv_path_name(path) - path), path, name);
        return *out ? SV_OK : sv_fail_memory(err);
    }
    const char *url = sv_web_url_reveal(path), *host = strstr(url, "://") + strlen("://");
    size_t rest_bytes = strcspn(host, "?#");
    const char *slash = memrchr(host, '/', rest_bytes), *end = slash ? slash : host + rest_bytes;
    const char *beside = sv_arena_printf(arena, "%.*s/%s", (int)(end - url), url, name);
    return beside ? sv_path_conceal(beside, arena, out, err) : sv_fail_memory(err);
}

void sv_remote_configure(int64_t reuse_us)
{
    sv_session_reset();
    sv_remote_reuse_answers(reuse_us);
    sv_remote_forget_answers();
}

void sv_store_replace_local(const sv_store *store)
{
    local = store;
}

sv_status sv_stat_existing(const char *path, const sv_waiter *waiter, sv_object *out, sv_error *err)
{
    sv_status status = sv_stat(path, waiter, out, err);
    return status == SV_NOT_FOUND ? err->status = SV_IO : status;
}
