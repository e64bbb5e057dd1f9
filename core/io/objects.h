/* objects.h: asks the store that a path belongs to. store.h has each operation's contract. */
#pragma once
#include "core/base/arena.h"
#include "core/io/store.h"

const sv_store *sv_store_of(const char *path);

/* Every path that a user gives goes through this before any other use. An https:// URL comes back
 * without its password and query, which only the store remembers, so that no message or name can
 * show them. Other paths come back as they are. */
SV_MUST_USE sv_status sv_path_conceal(const char *path, sv_arena *arena, const char **out,
                                      sv_error *err);

/* The path of a name beside a file. For a web address, that is a relative reference as in RFC 3986:
 * it keeps the user and password, concealed again, but not the query. */
SV_MUST_USE sv_status sv_path_beside(const char *path, const char *name, sv_arena *arena,
                                     const char **out, sv_error *err);

/* Call this when the configuration is loaded, and first before a daemon leaves its directory. The
 * AWS settings are then read anew, and a remote listing answers further questions for reuse_us. */
void sv_remote_configure(int64_t reuse_us);

/* For tests: serves local paths from this store, which may wrap the usual one. */
void sv_store_replace_local(const sv_store *store);

SV_MUST_USE static inline sv_status sv_stat(const char *path, const sv_waiter *waiter,
                                            sv_object *out, sv_error *err)
{
    return sv_store_of(path)->stat(path, waiter, out, err);
}

SV_MUST_USE static inline sv_status sv_list(const char *path, const sv_waiter *waiter,
                                            sv_object *directory, sv_entry_visitor visit,
                                            void *context, sv_error *err)
{
    return sv_store_of(path)->list(path, waiter, directory, visit, context, err);
}

static inline void sv_list_ahead(const char *path, size_t most_requests, const sv_waiter *waiter)
{
    const sv_store *store = sv_store_of(path);
    if (store->list_ahead)
        store->list_ahead(path, most_requests, waiter);
}

SV_MUST_USE static inline sv_status sv_resolve(const char *path, char to[PATH_MAX], sv_error *err)
{
    return sv_store_of(path)->resolve(path, to, err);
}

/* As sv_stat, for what has to be there: a missing path is a failure to read, SV_IO. */
SV_MUST_USE sv_status sv_stat_existing(const char *path, const sv_waiter *waiter, sv_object *out,
                                       sv_error *err);
