/* Entries that nobody pins wait in one of two queues, oldest first: the main one, which only the
 * budget bounds, and a small one for transient entries on probation. A ghost remembers each entry
 * that probation evicts. An entry that is wanted again moves to the main queue if deserves_room. */
#include "core/base/cache.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "core/base/list.h"
#include "core/base/lock.h"
#include "core/base/numbers.h"
#include "core/base/pool.h"

#define MOST_PROBATION_BYTES (16 * SV_MIB)

/* Sizing a file and then reading it loads each page twice, which says nothing about a third. */
enum { EVICTIONS_BEFORE_PROMOTION = 2 };
enum { GHOST_COUNT = 1 << 15, FIRST_BUCKET_COUNT = 1 << 10 };

struct sv_cached {
    sv_cache_key key;
    uint64_t hash;
    void *value;
    size_t size_bytes;
    size_t pins;
    uint32_t idle_since; /* by cache.clock */
    bool is_loading, is_listed;
    atomic_bool is_on_probation; /* changes only under the lock */
    struct sv_cached *next_in_bucket;
    sv_link idle;
};

typedef struct {
    uint16_t tag, evictions;
    uint32_t idle_since;
} ghost;

static sv_cached *first_buckets[FIRST_BUCKET_COUNT];

static struct {
    sv_mutex lock;
    pthread_cond_t loaded, evicted;
    sv_cached **buckets;
    size_t bucket_count, entry_count;
    sv_link main, probation;
    size_t probation_bytes, kept_bytes;
    uint32_t clock; /* counts the times that an entry has become idle, and wraps */
    uint64_t evictions_begun, evictions_ended;
} cache = {.lock = SV_MUTEX(SV_LOCK_CACHE),
           .loaded = PTHREAD_COND_INITIALIZER,
           .evicted = PTHREAD_COND_INITIALIZER,
           .buckets = first_buckets,
           .bucket_count = FIRST_BUCKET_COUNT,
           .main = SV_EMPTY_LIST(cache.main),
           .probation = SV_EMPTY_LIST(cache.probation)};

static ghost ghosts[GHOST_COUNT];

/* The part of this thread's balance that other entries account for. */
static _Thread_local int64_t attributed_bytes;

uint64_t sv_unique_id(void)
{
    static atomic_uint_fast64_t last;
    return ++last;
}

static int64_t unattributed_bytes(void)
{
    return sv_memory_thread_balance() - attributed_bytes;
}

static size_t max_probation_bytes(void)
{
    return SV_MIN(sv_memory_limit() / 8, MOST_PROBATION_BYTES);
}

static uint64_t hash_key(const sv_cache_key *key)
{
    uint64_t words[] = {(uintptr_t)key->kind, key->owner, key->scope, key->part[0], key->part[1]};
    uint64_t hash = 0;
    for (size_t i = 0; i < SV_COUNT_OF(words); i++) {
        hash = (hash ^ words[i]) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 29;
    }
    return hash;
}

/* The pointer to the key's entry, or the NULL at the end of its bucket. */
static sv_cached **slot_of(const sv_cache_key *key, uint64_t hash)
{
    sv_cached **slot = &cache.buckets[hash & (cache.bucket_count - 1)];
    while (*slot && memcmp(&(*slot)->key, key, sizeof *key) != 0)
        slot = &(*slot)->next_in_bucket;
    return slot;
}

/* Outside the budget, since that might evict; if it fails, buckets just get longer. */
static void grow_buckets(void)
{
    size_t count = cache.bucket_count * 2;
    sv_cached **buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return;
    for (size_t i = 0; i < cache.bucket_count; i++) {
        for (sv_cached *entry = cache.buckets[i], *next; entry; entry = next) {
            next = entry->next_in_bucket;
            entry->next_in_bucket = buckets[entry->hash & (count - 1)];
            buckets[entry->hash & (count - 1)] = entry;
        }
    }
    if (cache.buckets != first_buckets)
        free(cache.buckets);
    cache.buckets = buckets;
    cache.bucket_count = count;
}

static void unlist(sv_cached *entry)
{
    if (entry->is_listed) {
        *slot_of(&entry->key, entry->hash) = entry->next_in_bucket;
        entry->is_listed = false;
        cache.entry_count--;
        if (entry->key.kind->is_transient && !entry->is_on_probation)
            cache.kept_bytes -= entry->size_bytes;
    }
}

static ghost *ghost_of(uint64_t hash)
{
    ghost *found = &ghosts[hash % GHOST_COUNT];
    if (found->tag != (uint16_t)(hash >> 48))
        *found = (ghost){.tag = (uint16_t)(hash >> 48)};
    return found;
}

static void leave_queue(sv_cached *entry)
{
    sv_list_remove(&entry->idle);
    if (entry->is_on_probation)
        cache.probation_bytes -= entry->size_bytes;
}

static void pin(sv_cached *entry)
{
    if (entry->pins++ == 0)
        leave_queue(entry);
}

static void destroy(sv_cached *entry)
{
    int64_t before = unattributed_bytes();
    if (!entry->is_loading)
        sv_run_destructor(entry->key.kind->destroy, entry->value);
    sv_free(entry);
    attributed_bytes += unattributed_bytes() - before;
}

/* Call with the lock held; it is released meanwhile. */
static void evict_oldest(sv_link *queue)
{
    sv_cached *entry = SV_ITEM_OF(queue->next, sv_cached, idle);
    leave_queue(entry);
    unlist(entry);
    if (entry->is_on_probation) {
        ghost *left = ghost_of(entry->hash);
        left->evictions += left->evictions < UINT16_MAX;
        left->idle_since = entry->idle_since;
    }
    cache.evictions_begun++;
    sv_unlock(&cache.lock);
    destroy(entry);
    sv_lock(&cache.lock);
    cache.evictions_ended++;
    pthread_cond_broadcast(&cache.evicted);
}

/* Call with the lock held. What another thread is evicting is in no queue, yet its memory is about
 * to come free, and so may all that it pins. Returns false if there is no such thing. */
static bool await_eviction(void)
{
    uint64_t ended = cache.evictions_ended;
    if (cache.evictions_begun == ended)
        return false;
    while (cache.evictions_ended == ended)
        sv_wait(&cache.evicted, &cache.lock);
    return true;
}

/* Probation goes last: it is small, and running scans are about to use it. */
static bool reclaim(sv_shortage shortage)
{
    bool is_needed = shortage == SV_ROOM_NEEDED;
    sv_lock(&cache.lock);
    sv_link *queue = is_needed && sv_list_is_empty(&cache.main) ? &cache.probation : &cache.main;
    bool has_any = !sv_list_is_empty(queue);
    if (has_any)
        evict_oldest(queue);
    else if (is_needed)
        has_any = await_eviction();
    sv_unlock(&cache.lock);
    return has_any;
}

/* Call with the lock held. Gives NULL for a value that is missing or still loading. */
static sv_cached *pin_loaded(const sv_cache_key *key, uint64_t hash)
{
    sv_cached *entry = *slot_of(key, hash);
    if (!entry || entry->is_loading)
        return NULL;
    pin(entry);
    return entry;
}

/* Call with the lock held; it is released meanwhile. */
static sv_status await_other_load(const sv_cached *entry, sv_long_wait *wait, sv_error *err)
{
    int64_t poll_at_us = wait->started_us + SV_POLL_US;
    for (const sv_cached *other;
         (other = *slot_of(&entry->key, entry->hash)) && other->is_loading;) {
        if (sv_wait_until(&cache.loaded, &cache.lock, poll_at_us))
            continue;
        sv_unlock(&cache.lock);
        sv_status status = sv_long_wait_poll(wait, err);
        sv_lock(&cache.lock);
        SV_TRY(status);
        poll_at_us = sv_now_us() + SV_POLL_US;
    }
    return SV_OK;
}

/* Lists the entry as loading, unless another thread got there first: then pins that one. */
static sv_status claim(sv_cached *entry, const sv_waiter *waiter, sv_cached **other, sv_error *err)
{
    sv_long_wait wait = sv_long_wait_begin(waiter);
    sv_lock(&cache.lock);
    sv_status status = await_other_load(entry, &wait, err);
    if (status == SV_OK && !(*other = pin_loaded(&entry->key, entry->hash))) {
        if (++cache.entry_count > cache.bucket_count)
            grow_buckets();
        *slot_of(&entry->key, entry->hash) = entry;
        entry->is_listed = true;
        entry->is_on_probation = entry->key.kind->is_transient;
    }
    sv_unlock(&cache.lock);
    sv_long_wait_end(&wait);
    return status;
}

/* Call with the lock held. When scans go round more than fits, letting each page in would only
 * evict the one that is wanted next. So once the budget is nearly full, and such entries have a
 * fair share of it, another may replace only what has been idle for longer than it was itself. */
static bool deserves_room(const sv_cached *entry)
{
    size_t limit = sv_memory_cache_limit(), headroom_bytes = 3 * max_probation_bytes();
    if (sv_memory_used() + headroom_bytes <= limit || cache.kept_bytes < limit / 4 ||
        sv_list_is_empty(&cache.main))
        return true;
    const ghost *left = ghost_of(entry->hash);
    const sv_cached *oldest = SV_ITEM_OF(cache.main.next, sv_cached, idle);
    return left->evictions > 0 && cache.clock - left->idle_since < cache.clock - oldest->idle_since;
}

/* Call with the lock held, for a pinned entry that will be wanted again. */
static void try_to_keep(sv_cached *entry)
{
    if (entry->is_on_probation && entry->is_listed && deserves_room(entry)) {
        entry->is_on_probation = false;
        cache.kept_bytes += entry->size_bytes;
    }
}

static bool keeps_coming_back(const sv_cached *entry)
{
    return entry->is_on_probation && entry->key.scope == 0 &&
           ghost_of(entry->hash)->evictions >= EVICTIONS_BEFORE_PROMOTION;
}

sv_status sv_cache_get(const sv_cache_key *key, sv_cache_loader load, void *context,
                       sv_cached **out, sv_error *err)
{
    return sv_cache_await(key, load, context, NULL, out, err);
}

sv_status sv_cache_await(const sv_cache_key *key, sv_cache_loader load, void *context,
                         const sv_waiter *waiter, sv_cached **out, sv_error *err)
{
    *out = sv_cache_find(key);
    if (*out)
        return SV_OK;
    sv_memory_set_reclaimer(reclaim);
    int64_t before = unattributed_bytes();
    sv_cached *entry = sv_alloc(sizeof *entry);
    if (!entry)
        return sv_fail_memory(err);
    *entry = (sv_cached){.key = *key, .hash = hash_key(key), .pins = 1, .is_loading = true};
    sv_status status = claim(entry, waiter, out, err);
    if (status != SV_OK || *out) {
        sv_free(entry);
        return status;
    }

    status = load(context, &entry->value, err);
    int64_t size_bytes = unattributed_bytes() - before;
    attributed_bytes += size_bytes;
    sv_lock(&cache.lock);
    entry->size_bytes = (size_t)SV_MAX(size_bytes, (int64_t)sizeof *entry);
    if (status == SV_OK)
        entry->is_loading = false;
    else
        unlist(entry);
    if (keeps_coming_back(entry))
        try_to_keep(entry);
    pthread_cond_broadcast(&cache.loaded);
    sv_unlock(&cache.lock);
    if (status == SV_OK)
        *out = entry;
    else
        destroy(entry);
    return status;
}

sv_cached *sv_cache_find(const sv_cache_key *key)
{
    uint64_t hash = hash_key(key);
    sv_lock(&cache.lock);
    sv_cached *entry = pin_loaded(key, hash);
    sv_unlock(&cache.lock);
    return entry;
}

void *sv_cached_value(const sv_cached *cached)
{
    return cached->value;
}

sv_cached *sv_cached_retain(sv_cached *cached)
{
    sv_lock(&cache.lock);
    pin(cached);
    sv_unlock(&cache.lock);
    return cached;
}

void sv_cached_release(sv_cached *cached)
{
    if (!cached)
        return;
    sv_lock(&cache.lock);
    bool is_idle = --cached->pins == 0;
    bool is_dropped = is_idle && !cached->is_listed;
    if (is_idle && !is_dropped) {
        cached->idle_since = ++cache.clock;
        sv_list_append(cached->is_on_probation ? &cache.probation : &cache.main, &cached->idle);
        cache.probation_bytes += cached->is_on_probation ? cached->size_bytes : 0;
        /* The newest stays, however large: the next slice of its row group wants it. */
        while (cache.probation_bytes > max_probation_bytes() &&
               cache.probation.next != cache.probation.previous)
            evict_oldest(&cache.probation);
    }
    sv_unlock(&cache.lock);
    if (is_dropped)
        destroy(cached);
}

void sv_cached_keep(sv_cached *cached)
{
    if (!cached || !cached->is_on_probation)
        return;
    sv_lock(&cache.lock);
    try_to_keep(cached);
    sv_unlock(&cache.lock);
}

void sv_cache_drop(const sv_cache_key *key)
{
    uint64_t hash = hash_key(key);
    sv_lock(&cache.lock);
    sv_cached *entry = pin_loaded(key, hash);
    if (entry)
        unlist(entry);
    sv_unlock(&cache.lock);
    sv_cached_release(entry);
}

void sv_cache_clear(void)
{
    while (reclaim(SV_ROOM_NEEDED))
        continue;
}
