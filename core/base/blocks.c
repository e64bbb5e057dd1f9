#include "core/base/blocks.h"

#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/lock.h"
#include "core/base/numbers.h"

enum { MOST_EXTENTS = 1024 };

/* Mapping with pages in place halves their cost, but a huge block may never be filled. */
#define MOST_POPULATED_BYTES (32 * SV_MIB)

typedef struct {
    uint8_t *start;
    size_t size_bytes;
} extent;

static struct {
    sv_mutex lock;
    extent extents[MOST_EXTENTS]; /* by address; no two touch */
    size_t count;
    size_t total_bytes;
} idle = {.lock = SV_MUTEX(SV_LOCK_BLOCKS)};

size_t sv_block_size(size_t wanted_bytes)
{
    size_t page_bytes = (size_t)getpagesize();
    return (wanted_bytes + page_bytes - 1) & ~(page_bytes - 1);
}

/* The smallest extent of at least this size, or NULL. */
static extent *best_fit(size_t size_bytes)
{
    extent *best = NULL;
    for (extent *at = idle.extents; at < idle.extents + idle.count; at++)
        if (at->size_bytes >= size_bytes && (!best || at->size_bytes < best->size_bytes))
            best = at;
    return best;
}

static void remove_extent(extent *at)
{
    idle.count--;
    memmove(at, at + 1, (size_t)(idle.extents + idle.count - at) * sizeof *at);
}

static uint8_t *cut_from(extent *at, size_t size_bytes)
{
    uint8_t *block = at->start;
    at->start += size_bytes;
    at->size_bytes -= size_bytes;
    idle.total_bytes -= size_bytes;
    if (at->size_bytes == 0)
        remove_extent(at);
    return block;
}

void *sv_block_reuse(size_t size_bytes)
{
    sv_lock(&idle.lock);
    extent *fit = best_fit(size_bytes);
    void *block = fit ? cut_from(fit, size_bytes) : NULL;
    sv_unlock(&idle.lock);
    return block;
}

void *sv_block_map(size_t size_bytes)
{
    int flags =
        MAP_PRIVATE | MAP_ANONYMOUS | (size_bytes <= MOST_POPULATED_BYTES ? MAP_POPULATE : 0);
    void *block = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

/* Unmapping the middle of a mapping fails when the process has too many. */
static void give_back(void *block, size_t size_bytes)
{
    if (munmap(block, size_bytes) != 0)
        madvise(block, size_bytes, MADV_DONTNEED);
}

/* Returns false if the list is full. */
static bool add_extent(extent freed)
{
    extent *end = idle.extents + idle.count, *after = idle.extents;
    while (after < end && (uintptr_t)after->start < (uintptr_t)freed.start)
        after++;
    extent *before = after > idle.extents ? after - 1 : NULL;
    bool joins_before = before && before->start + before->size_bytes == freed.start;
    bool joins_after = after < end && freed.start + freed.size_bytes == after->start;
    if (joins_before) {
        before->size_bytes += freed.size_bytes + (joins_after ? after->size_bytes : 0);
        if (joins_after)
            remove_extent(after);
    } else if (joins_after) {
        *after = (extent){freed.start, freed.size_bytes + after->size_bytes};
    } else if (idle.count < MOST_EXTENTS) {
        memmove(after + 1, after, (size_t)(end - after) * sizeof *after);
        *after = freed;
        idle.count++;
    } else {
        return false;
    }
    idle.total_bytes += freed.size_bytes;
    return true;
}

void sv_block_put(void *block, size_t size_bytes)
{
    sv_lock(&idle.lock);
    bool is_kept = add_extent((extent){block, size_bytes});
    sv_unlock(&idle.lock);
    if (!is_kept)
        give_back(block, size_bytes);
}

size_t sv_blocks_idle_bytes(void)
{
    sv_lock(&idle.lock);
    size_t total_bytes = idle.total_bytes;
    sv_unlock(&idle.lock);
    return total_bytes;
}

/* The smallest go first: they are the least likely to serve. */
void sv_blocks_trim(size_t most_bytes)
{
    sv_lock(&idle.lock);
    while (idle.total_bytes > most_bytes) {
        extent *smallest = best_fit(0);
        size_t size_bytes =
            SV_MIN(smallest->size_bytes, sv_block_size(idle.total_bytes - most_bytes));
        uint8_t *block = cut_from(smallest, size_bytes);
        sv_unlock(&idle.lock);
        give_back(block, size_bytes);
        sv_lock(&idle.lock);
    }
    sv_unlock(&idle.lock);
}
