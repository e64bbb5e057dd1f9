#include "core/io/remote/web_url.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/lock.h"
#include "core/io/path.h"

/* Kept until the process ends, since a file may outlive the configuration that named it. */
typedef struct known_url {
    struct known_url *next;
    const char *url;
    char name[];
} known_url;

static sv_mutex lock = SV_MUTEX(SV_LOCK_STORE);
static known_url *known;

/* Call these two with the lock held. */

/* Outside the budget, which nothing may draw on under this lock. */
static sv_status remember(const char *url, const char *name, sv_error *err)
{
    known_url *added = malloc(sizeof *added + strlen(name) + strlen(url) + 2);
    if (!added)
        return sv_fail_errno(err, ENOMEM, name);
    added->url = memcpy(stpcpy(added->name, name) + 1, url, strlen(url) + 1);
    added->next = known;
    known = added;
    return SV_OK;
}

/* `host` is the rest of `shown`, after its scheme. */
static sv_status find_name(const char *url, const char *shown, const char *host,
                           char name[PATH_MAX], sv_error *err)
{
    unsigned number = 1;
    for (const known_url *one = known; one; one = one->next) {
        if (!strcmp(one->url, url)) {
            memcpy(name, one->name, strlen(one->name) + 1);
            return SV_OK;
        }
        number += !strcmp(strchr(one->name, '@') + 1, host);
    }
    snprintf(name, PATH_MAX, "%.*s%u@%s", (int)(host - shown), shown, number, host);
    return remember(url, name, err);
}

sv_status sv_web_url_conceal(const char *url, char name[PATH_MAX], sv_error *err)
{
    char shown[PATH_MAX];
    const char *host = strstr(sv_path_shown(url, shown), "://") + strlen("://");
    if (strlen(shown) > PATH_MAX / 2)
        return sv_fail(err, SV_TOO_BIG, "a URL is longer than %d bytes before its query",
                       PATH_MAX / 2);
    for (char *end = strchr(shown, '\0'); end > host && end[-1] == '/';)
        *--end = '\0';
    if (!strcmp(url, shown) || sv_web_url_reveal(url) != url) {
        memcpy(name, url, strlen(url) + 1);
        return SV_OK;
    }
    sv_lock(&lock);
    sv_status status = find_name(url, shown, host, name, err);
    sv_unlock(&lock);
    return status;
}

const char *sv_web_url_reveal(const char *name)
{
    sv_lock(&lock);
    const known_url *one = known;
    while (one && strcmp(one->name, name) != 0)
        one = one->next;
    sv_unlock(&lock);
    return one ? one->url : name;
}
