/* cache.h: the process's one cache of immutable values that can be made again: footers,
 * dictionaries, pages, selections, spans. Values not in use are evicted, least recently used
 * first, when the memory budget runs short.
 *
 * Threads: any. Two threads that want the same missing value load it once; the second waits. A
 * loader may use the cache itself, provided that keys never depend on each other in a circle. */
#pragma once
#include "core/base/memory.h"
#include "core/base/waiter.h"

/* An id that nothing else in this process has had. Never 0. */
uint64_t sv_unique_id(void);

/* What kind of value an entry holds. Define one statically per kind; its address is part of
 * the key. */
typedef struct {
    void (*destroy)(void *value); /* may release and drop other values, but never allocates */
    /* For what a scan passes through once, such as pages. These get only a small share of the
     * budget, so that a long scan reuses warm memory, until they keep coming back. */
    bool is_transient;
} sv_cache_kind;

typedef struct {
    const sv_cache_kind *kind;
    uint64_t owner; /* an sv_unique_id, such as a file's */
    uint64_t scope; /* 0, or an sv_io's cache_scope */
    uint64_t part[2];
} sv_cache_key;

/* A pin on a cached value. */
typedef struct sv_cached sv_cached;

/* Makes the value. What it leaves allocated is taken as the value's size. */
typedef sv_status (*sv_cache_loader)(void *context, void **value, sv_error *err);

/* Pins the value, loading it if need be. A failure is not cached. */
SV_MUST_USE sv_status sv_cache_get(const sv_cache_key *key, sv_cache_loader load, void *context,
                                   sv_cached **out, sv_error *err);
/* The same for a load that may take long: the waiter can end the wait for another thread's. */
SV_MUST_USE sv_status sv_cache_await(const sv_cache_key *key, sv_cache_loader load, void *context,
                                     const sv_waiter *waiter, sv_cached **out, sv_error *err);

/* Pins the value if it is there already; else returns NULL. */
SV_MUST_USE sv_cached *sv_cache_find(const sv_cache_key *key);
void *sv_cached_value(const sv_cached *cached);
sv_cached *sv_cached_retain(sv_cached *cached);
void sv_cached_release(sv_cached *cached); /* accepts NULL */

/* Says that a transient value will be wanted again, so that it stays like any other. It may not
 * where that would only evict what is wanted sooner. Accepts NULL. */
void sv_cached_keep(sv_cached *cached);

/* Drops one value, or does so when its last pin goes. */
void sv_cache_drop(const sv_cache_key *key);
/* Drops every value that is not pinned. */
void sv_cache_clear(void);
