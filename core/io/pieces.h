/* pieces.h: prefetch.c's record of which bytes are on their way or at hand. A piece is what one
 * read of the store fetches. Its bytes are in the cache, which may evict them unnoticed. No two
 * pieces of a file overlap.
 * Threads: only under prefetch.c's lock. Once that is released, any piece that is not being fetched
 * may be forgotten. */
#pragma once
#include "core/base/cache.h"
#include "core/base/list.h"
#include "core/io/extent.h"

typedef enum {
    SV_PIECE_QUEUED,
    SV_PIECE_FETCHING,
    SV_PIECE_FAILED,
    SV_PIECE_UNREAD,
    SV_PIECE_READ,        /* kept briefly, since neighbouring slices share some bytes */
    SV_PIECE_READ_REMOTE, /* kept for long, since nothing else caches it */
    SV_PIECE_STATES,
} sv_piece_state;

typedef struct {
    uint64_t file_id;
    sv_extent extent;
    sv_link link;       /* among the pieces in its state, oldest first */
    sv_file *file;      /* retained while queued */
    const void *reader; /* the context of the waiter that asked for it last */
    uint64_t served_bytes;
    uint64_t counted_scope;        /* of the last explanation that counted it as a request */
    sv_error *failure;             /* if failed */
    int64_t failed_us, expires_us; /* of that failure */
    sv_piece_state state;
    bool is_remote;
    atomic_bool is_abandoned; /* its reader gave up */
    bool is_missed;           /* a dry run needed it */
    bool is_reported;         /* a read has returned its failure */
} sv_piece;

static inline bool sv_piece_is_pending(const sv_piece *piece)
{
    return piece->state <= SV_PIECE_FETCHING;
}

/* How much may be pending or unread. */
size_t sv_pieces_capacity_bytes(void);

/* Queues a piece, making room for it among the unread ones. NULL if too much is pending. */
sv_piece *sv_pieces_add(sv_file *file, sv_extent extent);

/* The first of the file's pieces that overlaps the bytes from offset to end, or NULL. */
sv_piece *sv_pieces_find(const sv_file *file, uint64_t offset, uint64_t end);

/* These walk the pieces in one state, oldest first, up to a NULL. */
sv_piece *sv_pieces_oldest(sv_piece_state state);
sv_piece *sv_piece_next(const sv_piece *piece);
size_t sv_pieces_count(sv_piece_state state);

sv_cache_key sv_piece_key(const sv_piece *piece);
void sv_piece_set_state(sv_piece *piece, sv_piece_state state);
/* Marks it as read, and forgets the oldest read pieces beyond their share of the budget. */
void sv_piece_retire(sv_piece *piece);
void sv_piece_forget(sv_piece *piece);
