#include "core/io/path.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

const char *sv_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *sv_path_join(sv_arena *arena, const char *directory, const char *name)
{
    char *path = sv_arena_alloc(arena, strlen(directory) + strlen(name) + 2, 1);
    if (path)
        stpcpy(stpcpy(stpcpy(path, directory), "/"), name);
    return path;
}

char *sv_path_trim(sv_arena *arena, const char *path)
{
    size_t size_bytes = strlen(path);
    while (size_bytes > 1 && path[size_bytes - 1] == '/')
        size_bytes--;
    return sv_arena_copy(arena, path, size_bytes);
}

static bool has_scheme(const char *path, const char *scheme)
{
    return strncasecmp(path, scheme, strlen(scheme)) == 0;
}

bool sv_path_is_s3(const char *path)
{
    return has_scheme(path, "s3://") || has_scheme(path, "s3a://") || has_scheme(path, "s3n://");
}

bool sv_path_is_remote(const char *path)
{
    return sv_path_is_s3(path) || has_scheme(path, "https://") || has_scheme(path, "http://");
}

const char *sv_path_shown(const char *path, char to[PATH_MAX])
{
    size_t scheme_bytes = strcspn(path, ":/");
    if (strncmp(path + scheme_bytes, "://", 3) != 0) {
        snprintf(to, PATH_MAX, "%s", path);
        return to;
    }
    const char *host = path + scheme_bytes + 3;
    bool is_web = sv_path_is_remote(path) && !sv_path_is_s3(path);
    size_t authority_bytes = strcspn(host, is_web ? "/?#" : "/");
    /* A colon that starts no port starts a password, which may hold unescaped slashes. */
    const char *colon = host[0] == '[' ? NULL : memchr(host, ':', authority_bytes);
    if (colon && colon + 1 + strspn(colon + 1, "0123456789") < host + authority_bytes &&
        !memchr(host, '@', authority_bytes))
        authority_bytes = strcspn(host, "@") + (strchr(host, '@') != NULL);
    const char *at_sign = memrchr(host, '@', authority_bytes);
    host = at_sign ? at_sign + 1 : host;
    snprintf(to, PATH_MAX, "%.*s%.*s", (int)scheme_bytes + 3, path,
             (int)strcspn(host, sv_path_is_s3(path) ? "" : "?#"), host);
    return to;
}

bool sv_path_is_url(const char *path)
{
    if (*path == '/')
        return false;
    size_t scheme_bytes =
        strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    return scheme_bytes > 0 && strncmp(path + scheme_bytes, "://", 3) == 0;
}
