#include "core/io/prefetch.h"

#include "core/base/clock.h"
#include "core/base/lock.h"
#include "core/base/pool.h"
#include "core/base/thread.h"
#include "core/io/pieces.h"

enum { MOST_THREADS = 64, THREAD_IDLES_US = 1000000 };
/* A reader that has not waited for this long has gone or paused, and its failures are old news. */
enum { FAILURES_LAST_US = 1000000 };

/* A request costs far more than a system call, so a remote piece may be larger. */
#define MOST_LOCAL_PIECE_BYTES SV_MIB
#define MOST_REMOTE_PIECE_BYTES (16 * SV_MIB)
/* Metadata comes in small reads that lie close together, so each brings its whole block. */
#define SMALL_READ_BYTES (16 * SV_KIB)
#define BLOCK_BYTES (128 * SV_KIB)
/* A footer and the indexes before it grow with their file, and mostly fit in this share of it. */
enum { FILE_BYTES_PER_TAIL_BYTE = 256 };
#define MOST_TAIL_BYTES (4 * SV_MIB)

static struct {
    sv_mutex lock;
    pthread_cond_t has_work, fetched;
    sv_thread_group threads;
    size_t busy_count;
    atomic_bool is_stopping;
} queue = {.lock = SV_MUTEX(SV_LOCK_PREFETCH),
           .threads = SV_THREAD_GROUP,
           .has_work = PTHREAD_COND_INITIALIZER,
           .fetched = PTHREAD_COND_INITIALIZER};

size_t sv_prefetch_window_bytes(void)
{
    return sv_pieces_capacity_bytes() / 2;
}

static const void *reader_of(const sv_waiter *waiter)
{
    return waiter ? waiter->context : NULL;
}

typedef struct {
    sv_file *file;
    sv_extent extent;
    const sv_waiter *waiter;
} piece_load;

static sv_status load_piece(void *context, void **value, sv_error *err)
{
    const piece_load *load = context;
    uint8_t *bytes = *value = sv_alloc(load->extent.size_bytes);
    if (!bytes)
        return sv_fail_memory(err);
    sv_status status = sv_file_read_directly(load->file, load->extent.offset,
                                             load->extent.size_bytes, bytes, load->waiter, err);
    if (status != SV_OK)
        sv_free(bytes);
    return status;
}

static bool is_abandoned(void *context)
{
    return ((sv_piece *)context)->is_abandoned || queue.is_stopping;
}

/* From here on, call static functions with the lock held. */

/* The store has answered a request that began at that time, so those that failed before may work.
 */
static void forget_failures_before(int64_t started_us, const void *reader)
{
    for (sv_piece *piece = sv_pieces_oldest(SV_PIECE_FAILED), *next; piece; piece = next) {
        next = sv_piece_next(piece);
        if (piece->reader == reader && piece->failed_us <= started_us)
            sv_piece_forget(piece);
    }
}

static void forget_expired_failures(void)
{
    for (sv_piece *piece = sv_pieces_oldest(SV_PIECE_FAILED), *next; piece; piece = next) {
        next = sv_piece_next(piece);
        if (sv_now_us() > piece->expires_us)
            sv_piece_forget(piece);
    }
}

static void prolong_failures(const void *reader)
{
    for (sv_piece *piece = sv_pieces_oldest(SV_PIECE_FAILED); piece; piece = sv_piece_next(piece))
        if (piece->reader == reader)
            piece->expires_us = sv_now_us() + FAILURES_LAST_US;
}

/* Releases the lock meanwhile. The store's failure is kept for the read that needs the piece, since
 * meeting it again would repeat all of the store's retries. */
static sv_status fetch(sv_piece *piece, const sv_waiter *waiter, sv_error *err)
{
    piece_load load = {piece->file, piece->extent, waiter};
    sv_cache_key key = sv_piece_key(piece);
    int64_t started_us = sv_now_us();
    piece->file = NULL;
    sv_piece_set_state(piece, SV_PIECE_FETCHING);
    sv_unlock(&queue.lock);
    sv_cached *pin = NULL;
    sv_status status = sv_cache_get(&key, load_piece, &load, &pin, err);
    sv_cached_release(status == SV_OK ? pin : NULL);
    sv_file_release(load.file);
    bool is_store_failure = status != SV_OK && status != SV_CANCELLED && status != SV_NO_MEMORY;
    sv_error *failure = is_store_failure ? sv_alloc(sizeof *failure) : NULL;
    sv_lock(&queue.lock);
    if (failure) {
        piece->failure = memcpy(failure, err, sizeof *failure);
        piece->failed_us = sv_now_us();
        piece->expires_us = piece->failed_us + FAILURES_LAST_US;
    }
    if (status == SV_OK)
        forget_failures_before(started_us, piece->reader);
    if (status == SV_OK || failure)
        sv_piece_set_state(piece, failure ? SV_PIECE_FAILED : SV_PIECE_UNREAD);
    else
        sv_piece_forget(piece);
    pthread_cond_broadcast(&queue.fetched);
    return status == SV_CANCELLED ? status : SV_OK;
}

/* Returns NULL if the thread should end instead. */
static sv_piece *await_piece(void)
{
    int64_t deadline_us = sv_now_us() + THREAD_IDLES_US;
    while (!queue.is_stopping && !sv_pieces_count(SV_PIECE_QUEUED) &&
           sv_wait_until(&queue.has_work, &queue.lock, deadline_us))
        continue;
    return queue.is_stopping ? NULL : sv_pieces_oldest(SV_PIECE_QUEUED);
}

/* Takes its own lock. */
static void *work(void *unused)
{
    (void)unused;
    sv_memory_spare_reserve(true);
    sv_lock(&queue.lock);
    for (sv_piece *piece; (piece = await_piece());) {
        queue.busy_count++;
        fetch(piece, &(sv_waiter){is_abandoned, piece}, &(sv_error){0});
        queue.busy_count--;
    }
    sv_thread_group_leave(&queue.threads);
    sv_unlock(&queue.lock);
    return NULL;
}

/* If no thread can be started, readers fetch the queued pieces themselves. */
static void wake_threads(void)
{
    size_t wanted = SV_MIN(queue.busy_count + sv_pieces_count(SV_PIECE_QUEUED), MOST_THREADS);
    while (queue.threads.count < wanted && sv_thread_group_add(&queue.threads, work) == 0)
        continue;
    for (size_t i = queue.busy_count; i < wanted; i++)
        pthread_cond_signal(&queue.has_work);
}

static void abandon_pieces(const void *reader)
{
    for (sv_piece *piece = sv_pieces_oldest(SV_PIECE_QUEUED), *next; piece; piece = next) {
        next = sv_piece_next(piece);
        if (piece->reader == reader)
            sv_piece_forget(piece);
    }
    for (sv_piece *piece = sv_pieces_oldest(SV_PIECE_FETCHING); piece; piece = sv_piece_next(piece))
        if (piece->reader == reader)
            piece->is_abandoned = true;
}

static void claim(sv_piece *piece, const sv_waiter *waiter)
{
    piece->reader = reader_of(waiter);
    piece->is_abandoned = false;
}

/* Releases the lock for a while, in which the piece may arrive, fail or be forgotten. */
static sv_status wait_for(sv_piece *pending, sv_long_wait *wait, sv_error *err)
{
    sv_status status;
    claim(pending, wait->waiter);
    if (pending->state == SV_PIECE_QUEUED) {
        status = fetch(pending, wait->waiter, err);
    } else {
        sv_wait_until(&queue.fetched, &queue.lock, sv_now_us() + SV_POLL_US);
        sv_unlock(&queue.lock);
        status = sv_long_wait_poll(wait, err);
        sv_lock(&queue.lock);
    }
    prolong_failures(reader_of(wait->waiter));
    if (status != SV_OK)
        abandon_pieces(reader_of(wait->waiter));
    return status;
}

/* A failure counts only for the reader that caused it, and only once: others try afresh. */
static bool is_of_use(const sv_piece *piece, const sv_waiter *waiter)
{
    if (piece->state == SV_PIECE_FAILED)
        return !piece->is_reported && piece->reader == reader_of(waiter);
    if (sv_piece_is_pending(piece))
        return true;
    sv_cache_key key = sv_piece_key(piece);
    sv_cached *pin = sv_cache_find(&key);
    sv_cached_release(pin);
    return pin != NULL;
}

/* Forgets the useless pieces in the range, and returns whether the others cover it. */
static bool review(const sv_file *file, sv_extent range, const sv_waiter *waiter)
{
    forget_expired_failures();
    bool is_covered = true;
    uint64_t at = range.offset, end = sv_extent_end(range);
    for (sv_piece *piece; (piece = sv_pieces_find(file, at, end));) {
        if (!is_of_use(piece, waiter)) {
            sv_piece_forget(piece);
            continue;
        }
        is_covered &= piece->extent.offset <= at;
        at = sv_extent_end(piece->extent);
    }
    return is_covered && at >= end;
}

/* Queues what no piece covers yet, as far as there is room. */
static void cover(sv_file *file, sv_extent range, const sv_waiter *waiter)
{
    uint64_t most_bytes =
        SV_MIN(file->store->is_remote ? MOST_REMOTE_PIECE_BYTES : MOST_LOCAL_PIECE_BYTES,
               sv_prefetch_window_bytes());
    for (uint64_t at = range.offset, end = sv_extent_end(range); at < end;) {
        sv_piece *piece = sv_pieces_find(file, at, end);
        if (!piece || piece->extent.offset > at)
            piece = sv_pieces_add(
                file,
                (sv_extent){at, SV_MIN((piece ? piece->extent.offset : end) - at, most_bytes)});
        if (!piece)
            return;
        if (sv_piece_is_pending(piece))
            claim(piece, waiter);
        at = sv_extent_end(piece->extent);
    }
}

/* What to fetch for a read that no piece covers. It may be nothing. */
static sv_extent range_to_fetch(const sv_file *file, sv_extent range, bool is_dry_run)
{
    uint64_t offset = range.offset, end = sv_extent_end(range);
    if (file->store->is_remote && end == file->size_bytes) {
        offset = SV_MIN(offset, end - SV_MIN(end / FILE_BYTES_PER_TAIL_BYTE, MOST_TAIL_BYTES));
    } else if (range.size_bytes < SMALL_READ_BYTES) {
        offset = offset / BLOCK_BYTES * BLOCK_BYTES;
        end = SV_MIN((end + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES, file->size_bytes);
    } else if (!is_dry_run && !file->store->is_remote) {
        end = offset; /* the system caches it, so it goes straight to the reader */
    }
    return (sv_extent){offset, end - offset <= sv_prefetch_window_bytes() ? end - offset : 0};
}

/* Returns whether any of the range is not at hand, and marks the pieces that will bring it. */
static bool mark_missed(const sv_file *file, sv_extent range)
{
    bool has_missed = false;
    uint64_t at = range.offset, end = sv_extent_end(range);
    for (sv_piece *piece; at < end && (piece = sv_pieces_find(file, at, at + 1));) {
        piece->is_missed = sv_piece_is_pending(piece);
        has_missed |= piece->is_missed || piece->state == SV_PIECE_FAILED;
        at = sv_extent_end(piece->extent);
    }
    return has_missed || at < end;
}

/* An explanation counts each piece that it uses, whenever that was fetched. The one at the file's
 * end is the footer's, which it counts by itself. */
static void count_use(sv_piece *piece, const sv_file *file, uint64_t size_bytes, const sv_io *io)
{
    if (piece->is_remote && sv_io_scope(io) && piece->counted_scope != sv_io_scope(io)) {
        piece->counted_scope = sv_io_scope(io);
        io->counts->requests += sv_extent_end(piece->extent) < file->size_bytes;
    }
    piece->served_bytes += size_bytes;
    if (piece->served_bytes + SV_OVERSHOOT_BYTES >= piece->extent.size_bytes)
        sv_piece_retire(piece);
}

/* Copies as far as pieces reach from the start of the range, and leaves the rest of it there. */
static sv_status serve(const sv_file *file, sv_extent *range, uint8_t **to, const sv_io *io,
                       sv_long_wait *wait, sv_error *err)
{
    for (sv_piece *piece;
         range->size_bytes && (piece = sv_pieces_find(file, range->offset, range->offset + 1));) {
        if (sv_piece_is_pending(piece)) {
            SV_TRY(wait_for(piece, wait, err));
            continue;
        }
        if (piece->state == SV_PIECE_FAILED) {
            piece->is_reported = true;
            *err = *piece->failure;
            return err->status;
        }
        sv_cache_key key = sv_piece_key(piece);
        sv_cached *pin = sv_cache_find(&key);
        if (!pin)
            break;
        uint64_t skipped_bytes = range->offset - piece->extent.offset;
        uint64_t size_bytes = SV_MIN(piece->extent.size_bytes - skipped_bytes, range->size_bytes);
        count_use(piece, file, size_bytes, io);
        sv_unlock(&queue.lock);
        *to = mempcpy(*to, (const uint8_t *)sv_cached_value(pin) + skipped_bytes, size_bytes);
        sv_cached_release(pin);
        sv_lock(&queue.lock);
        *range = (sv_extent){range->offset + size_bytes, range->size_bytes - size_bytes};
    }
    return SV_OK;
}

sv_status sv_prefetch_read(sv_file *file, sv_extent range, uint8_t *to, const sv_io *io,
                           sv_error *err)
{
    bool is_dry_run = io && io->is_dry_run;
    sv_long_wait wait = sv_long_wait_begin(sv_io_waiter(io));
    sv_lock(&queue.lock);
    if (!review(file, range, wait.waiter))
        cover(file, range_to_fetch(file, range, is_dry_run), wait.waiter);
    bool has_missed = is_dry_run && mark_missed(file, range);
    if (is_dry_run || queue.threads.count > 0)
        wake_threads();
    sv_status status = has_missed ? SV_OK : serve(file, &range, &to, io, &wait, err);
    sv_unlock(&queue.lock);
    sv_long_wait_end(&wait);
    if (status != SV_OK || range.size_bytes == 0)
        return status;
    if (is_dry_run)
        return sv_fail(err, SV_WOULD_BLOCK, "the bytes are not at hand yet");
    if (io && io->counts)
        io->counts->requests += file->store->is_remote;
    return sv_file_read_directly(file, range.offset, range.size_bytes, to, wait.waiter, err);
}

/* What is announced again will be read again, so it must not be the first to be forgotten. */
static void mark_unread(const sv_file *file, sv_extent range)
{
    uint64_t at = range.offset;
    for (sv_piece *piece; (piece = sv_pieces_find(file, at, sv_extent_end(range)));) {
        piece->served_bytes = 0;
        if (piece->state >= SV_PIECE_UNREAD)
            sv_piece_set_state(piece, SV_PIECE_UNREAD);
        at = sv_extent_end(piece->extent);
    }
}

/* Takes its own lock. */
static void announce(sv_file *file, const sv_extent *extents, size_t count, const sv_waiter *waiter)
{
    uint64_t left_bytes = sv_prefetch_window_bytes();
    sv_lock(&queue.lock);
    for (size_t i = 0; i < count && left_bytes > 0; i++) {
        sv_extent range = {extents[i].offset, SV_MIN(extents[i].size_bytes, left_bytes)};
        review(file, range, waiter);
        mark_unread(file, range);
        cover(file, range, waiter);
        left_bytes -= range.size_bytes;
    }
    wake_threads();
    sv_unlock(&queue.lock);
}

void sv_prefetch_announce(sv_file *file, const sv_buffer *extents, const sv_waiter *waiter)
{
    announce(file, (const sv_extent *)extents->data, extents->size / sizeof(sv_extent), waiter);
}

void sv_prefetch_file(sv_file *file, const sv_waiter *waiter)
{
    if (sv_file_is_slow(file))
        announce(file, &(sv_extent){0, file->size_bytes}, 1, waiter);
}

sv_status sv_prefetch_wait(const sv_file *file, const sv_waiter *waiter, sv_error *err)
{
    sv_long_wait wait = sv_long_wait_begin(waiter);
    sv_status status = SV_OK;
    uint64_t at = 0;
    sv_lock(&queue.lock);
    for (sv_piece *piece;
         status == SV_OK && (piece = sv_pieces_find(file, at, file->size_bytes));) {
        if (piece->is_missed && sv_piece_is_pending(piece))
            status = wait_for(piece, &wait, err);
        else
            at = sv_extent_end(piece->extent);
    }
    sv_unlock(&queue.lock);
    sv_long_wait_end(&wait);
    return status;
}

void sv_prefetch_stop(void)
{
    sv_lock(&queue.lock);
    queue.is_stopping = true;
    pthread_cond_broadcast(&queue.has_work);
    sv_thread_group_join(&queue.threads, &queue.lock);
    for (sv_piece_state state = 0; state < SV_PIECE_STATES; state++)
        while (sv_pieces_count(state))
            sv_piece_forget(sv_pieces_oldest(state));
    queue.is_stopping = false;
    sv_unlock(&queue.lock);
}
