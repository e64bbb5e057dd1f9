#include "core/base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/assert.h"
#include "core/base/blocks.h"
#include "core/base/lock.h"
#include "core/base/numbers.h"

/* Sanitizers check only memory from malloc, so their builds take large blocks from there too. */
#define USES_BLOCKS (!SV_IS_SANITIZED)

#define MALLOC_OVERHEAD_BYTES 16
/* The process may exceed the budget by 32 MiB. These three and the program's code share that. */
#define ALLOWED_OVERHEAD_BYTES (6 * SV_MIB)
#define TRIM_AFTER_BYTES (4 * SV_MIB)
#define MEASURE_AFTER_BYTES (2 * SV_MIB)
#define MOST_RESERVED_BYTES (16 * SV_MIB)
#define LARGEST_LIMIT_BYTES (SIZE_MAX / 4) /* so that sums of sizes cannot wrap */
#define REFUSED_BY_SYSTEM SIZE_MAX

typedef struct {
    _Alignas(16) size_t charged_bytes; /* against the budget */
} header;

static atomic_size_t limit = 512 * SV_MIB;
static atomic_size_t used;
/* Overhead is resident memory that the budget does not count, beyond what is allowed: holes between
 * malloc's blocks, stacks, and what libraries allocate. Its lasting part outlived a malloc_trim. */
static atomic_size_t overhead, lasting_overhead;
static atomic_size_t unmeasured_bytes; /* taken from malloc or the system since it was measured */
static _Atomic sv_reclaimer reclaimer;
static _Thread_local int64_t thread_balance;
static _Thread_local bool spares_reserve;
/* Why this thread's last allocation failed, until that is reported: the total that it needed,
 * REFUSED_BY_SYSTEM, or 0 if that is not known. */
static _Thread_local size_t needed_bytes;

static atomic_uint_fast64_t fault_countdown;
static atomic_bool fault_is_lasting, fault_struck;

static bool is_fault_due(void)
{
    if (atomic_load_explicit(&fault_countdown, memory_order_relaxed) == 0)
        return false;
    if (fault_struck)
        return fault_is_lasting;
    if (atomic_fetch_sub(&fault_countdown, 1) != 1)
        return false;
    fault_struck = true;
    fault_countdown = 1;
    return true;
}

bool sv_memory_inject_fault(uint64_t nth, bool is_lasting)
{
    fault_countdown = 0;
    bool struck = atomic_exchange(&fault_struck, false);
    fault_is_lasting = is_lasting;
    fault_countdown = nth;
    return struck;
}

static bool is_large(size_t charged_bytes)
{
    return USES_BLOCKS && charged_bytes >= SV_LARGE_BLOCK_BYTES;
}

static bool refuse(size_t bytes)
{
    needed_bytes = used + SV_MIN(bytes, LARGEST_LIMIT_BYTES);
    return false;
}

static bool reclaim_one(sv_shortage shortage)
{
    sv_reclaimer reclaim = reclaimer;
    return reclaim && reclaim(shortage);
}

static bool charge(size_t bytes)
{
    size_t most = limit;
    most -= spares_reserve ? SV_MIN(most / 8, MOST_RESERVED_BYTES) : 0;
    while (lasting_overhead && used + bytes > sv_memory_cache_limit() &&
           reclaim_one(SV_ROOM_WANTED))
        continue;
    for (size_t before = used;;) {
        if (before + bytes <= most) {
            if (atomic_compare_exchange_weak(&used, &before, before + bytes))
                return true;
            continue;
        }
        if (!reclaim_one(SV_ROOM_NEEDED) && used + bytes > most)
            return refuse(bytes);
        before = used;
    }
}

/* What is resident and belongs to no file. A sanitizer's own memory would drown that out. */
static size_t anonymous_bytes(void)
{
    size_t resident_pages = 0, file_pages = 0;
    FILE *counts = SV_IS_SANITIZED ? NULL : fopen("/proc/self/statm", "re");
    if (!counts)
        return 0;
    bool is_read = fscanf(counts, "%*u %zu %zu", &resident_pages, &file_pages) == 2;
    fclose(counts);
    return is_read ? (resident_pages - file_pages) * (size_t)getpagesize() : 0;
}

static size_t expected_bytes(void)
{
    return used + sv_blocks_idle_bytes() + ALLOWED_OVERHEAD_BYTES;
}

/* `coming_bytes` are charged already, but not mapped yet. Counting both before and after keeps what
 * other threads take or free meanwhile from passing for overhead. */
static size_t measure_overhead(size_t coming_bytes)
{
    size_t before = expected_bytes();
    size_t resident = anonymous_bytes() + coming_bytes;
    size_t after = expected_bytes();
    return resident - SV_MIN(resident, SV_MAX(before, after));
}

static size_t room_bytes(void)
{
    size_t most = limit, live = used;
    return most - SV_MIN(live, most);
}

/* Freed memory stays resident, in malloc and among the idle blocks, only while the budget has
 * room for it. */
static void trim_idle_blocks(void)
{
    size_t room = room_bytes(), taken = overhead;
    sv_blocks_trim(SV_MIN(room - SV_MIN(taken, room), limit / 4));
}

static void trim_malloc(size_t coming_bytes)
{
    size_t measured = measure_overhead(coming_bytes), lasting = lasting_overhead;
    if (measured > SV_MAX(room_bytes(), lasting) + TRIM_AFTER_BYTES) {
        malloc_trim(0);
        lasting = measured = measure_overhead(coming_bytes);
    }
    lasting_overhead = SV_MIN(lasting, measured);
    overhead = measured;
}

static bool is_time_to_measure(size_t taken_bytes)
{
    return atomic_fetch_add(&unmeasured_bytes, taken_bytes) + taken_bytes >= MEASURE_AFTER_BYTES &&
           atomic_exchange(&unmeasured_bytes, 0) >= MEASURE_AFTER_BYTES;
}

static header *take_small(size_t charged_bytes)
{
    if (is_time_to_measure(charged_bytes)) {
        trim_malloc(charged_bytes);
        trim_idle_blocks();
    }
    return malloc(charged_bytes - MALLOC_OVERHEAD_BYTES);
}

/* Room is made before fresh memory is mapped, so that both are never resident at once. */
static header *take_large(size_t charged_bytes)
{
    header *block = sv_block_reuse(charged_bytes);
    if (!block && is_time_to_measure(charged_bytes))
        trim_malloc(charged_bytes);
    trim_idle_blocks();
    return block ? block : sv_block_map(charged_bytes);
}

static bool may_allocate(size_t size_bytes)
{
    return size_bytes > limit ? refuse(size_bytes) : !is_fault_due();
}

void *sv_alloc(size_t size_bytes)
{
    SV_ASSERT(!sv_holds_lock_after(SV_IN_DESTRUCTOR - 1));
    if (!may_allocate(size_bytes))
        return NULL;
    size_t charged = size_bytes + sizeof(header) + SV_SLACK_BYTES + MALLOC_OVERHEAD_BYTES;
    if (is_large(charged))
        charged = sv_block_size(charged);
    if (!charge(charged))
        return NULL;
    header *block = is_large(charged) ? take_large(charged) : take_small(charged);
    if (!block) {
        used -= charged;
        needed_bytes = REFUSED_BY_SYSTEM;
        return NULL;
    }
    *block = (header){charged};
    thread_balance += (int64_t)charged;
    return block + 1;
}

void sv_free(void *block)
{
    if (!block)
        return;
    header *start = (header *)block - 1;
    size_t charged = start->charged_bytes;
    if (is_large(charged))
        sv_block_put(start, charged);
    else
        free(start);
    used -= charged;
    thread_balance -= (int64_t)charged;
}

bool sv_memory_charge(size_t size_bytes)
{
    SV_ASSERT(!sv_holds_lock_after(SV_IN_DESTRUCTOR - 1));
    if (!may_allocate(size_bytes) || !charge(size_bytes))
        return false;
    thread_balance += (int64_t)size_bytes;
    return true;
}

void sv_memory_refund(size_t size_bytes)
{
    used -= size_bytes;
    thread_balance -= (int64_t)size_bytes;
}

void *sv_alloc_array(size_t count, size_t item_bytes)
{
    size_t size_bytes;
    return __builtin_mul_overflow(count, item_bytes, &size_bytes) ? NULL : sv_alloc(size_bytes);
}

void *sv_alloc_zeroed(size_t count, size_t item_bytes)
{
    void *block = sv_alloc_array(count, item_bytes);
    return block ? memset(block, 0, count * item_bytes) : NULL;
}

/* The allocation that failed is seldom the last: a large value is still to be decompressed and
 * written as text, into a buffer that doubles. */
static size_t advised_mib(size_t needed_mib)
{
    enum { HEADROOM = 8 };
    size_t mib = 1;
    while (mib < HEADROOM * needed_mib)
        mib *= 2;
    return mib;
}

void sv_memory_explain_failure(sv_error *err)
{
    size_t needed = needed_bytes, needed_mib = needed / SV_MIB + 1;
    needed_bytes = 0;
    if (needed == REFUSED_BY_SYSTEM) {
        sv_fail_errno(err, ENOMEM, "the system gave less than memory_limit");
        return;
    }
    sv_error_set(err, SV_NO_MEMORY, "needs more memory than memory_limit (%zu MiB) allows",
                 limit / SV_MIB);
    if (needed > 0 && needed < LARGEST_LIMIT_BYTES)
        sv_error_set(err, SV_NO_MEMORY, "%s; try memory_limit = %zuM", err->message,
                     advised_mib(needed_mib));
}

void sv_memory_set_limit(size_t limit_bytes)
{
    limit = SV_MIN(limit_bytes, LARGEST_LIMIT_BYTES);
    while (used > limit && reclaim_one(SV_ROOM_NEEDED))
        continue;
    trim_malloc(0);
    trim_idle_blocks();
}

size_t sv_memory_limit(void)
{
    return limit;
}

size_t sv_memory_cache_limit(void)
{
    size_t most = limit, lasting = lasting_overhead;
    return most - SV_MIN(lasting, most / 2); /* with no cache at all, scans would crawl */
}

size_t sv_memory_used(void)
{
    return used;
}

void sv_memory_spare_reserve(bool is_spared)
{
    spares_reserve = is_spared;
}

void sv_memory_set_reclaimer(sv_reclaimer reclaim)
{
    reclaimer = reclaim;
}

int64_t sv_memory_thread_balance(void)
{
    return thread_balance;
}
