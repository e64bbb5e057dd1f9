/* memory.h: the process's one memory budget. Everything that grows with the data is allocated
 * here. At the limit, cached things are evicted; if that is not enough, the allocation fails.
 *
 * Every block is 16-byte aligned and followed by SV_SLACK_BYTES that may be read (their content
 * is unspecified) or scribbled on, so vector kernels need no scalar tail.
 * Threads: any. Eviction runs destructors on the allocating thread; see lock.h for the rules. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/base/error.h"

enum { SV_SLACK_BYTES = 64 };

/* These return NULL on failure, overflow included; report it with sv_fail_memory. */
SV_MUST_USE void *sv_alloc(size_t size_bytes);
SV_MUST_USE void *sv_alloc_array(size_t count, size_t item_bytes);
SV_MUST_USE void *sv_alloc_zeroed(size_t count, size_t item_bytes);
void sv_free(void *block);

/* Counts memory that is not allocated here, such as a mapping, against the budget. Returns false
 * if it does not fit. */
SV_MUST_USE bool sv_memory_charge(size_t size_bytes);
void sv_memory_refund(size_t size_bytes);

/* Says why this thread's last allocation failed, and which limit to raise. */
void sv_memory_explain_failure(sv_error *err);
SV_MUST_USE static inline sv_status sv_fail_memory(sv_error *err)
{
    sv_memory_explain_failure(err);
    return SV_NO_MEMORY;
}

void sv_memory_set_limit(size_t limit_bytes);
size_t sv_memory_limit(void);
/* Cached values are evicted once this much is used. It is below the limit while the process holds
 * much memory that it can neither count nor give back. */
size_t sv_memory_cache_limit(void);
size_t sv_memory_used(void); /* by live blocks, cached values included */

/* While this is on, the calling thread's allocations fail a little before the limit. A worker turns
 * it on for a task that it can retry. That leaves room for FUSE requests, which get no retry. */
void sv_memory_spare_reserve(bool is_spared);

typedef enum {
    SV_ROOM_WANTED, /* only the cache's limit is passed, so what is about to be used may stay */
    SV_ROOM_NEEDED, /* the allocation fails without it */
} sv_shortage;

/* Frees something cached, or returns false if nothing is left. */
typedef bool (*sv_reclaimer)(sv_shortage shortage);
void sv_memory_set_reclaimer(sv_reclaimer reclaim);

/* Bytes allocated less bytes freed by the calling thread. The cache reads it before and after a
 * load, to learn the value's size. */
int64_t sv_memory_thread_balance(void);

/* For fault injection: the nth allocation from now fails (1 is the next, 0 none), and if
 * is_lasting all later ones too. Returns whether the previous fault struck. */
bool sv_memory_inject_fault(uint64_t nth, bool is_lasting);
