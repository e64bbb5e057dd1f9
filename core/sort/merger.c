/* merger.c: a tournament tree. Each inner node remembers the loser of its match, so replacing the
 * winner takes one comparison per level. */
#include "core/sort/merger.h"

#include "core/column/vector.h"
#include "core/io/temporary.h"

typedef struct {
    sv_bytes head;     /* its first string; no data once it has none */
    sv_bytes buffered; /* what follows the head in memory */
    uint64_t offset, unread_bytes;
    sv_buffer block;
} run_reader;

/* A run's head. Its first eight bytes decide most matches. */
typedef struct {
    uint64_t word;
    const run_reader *reader;
} player;

struct sv_merger {
    int descriptor;
    size_t block_bytes, count;
    bool is_popped;
    player *tree; /* the winner, then the inner nodes: node n has the children 2n and 2n + 1 */
    run_reader readers[];
};

/* Reads on until this many bytes are buffered. */
static sv_status fill(const sv_merger *merger, run_reader *reader, size_t size_bytes, sv_error *err)
{
    sv_buffer *block = &reader->block;
    block->size = reader->buffered.size;
    if (block->data)
        memmove(block->data, reader->buffered.data, block->size);
    reader->buffered.data = block->data;
    size_t room =
        SV_MIN(SV_MAX(size_bytes, merger->block_bytes) - block->size, reader->unread_bytes);
    SV_TRY(sv_buffer_reserve(block, room, err));
    reader->buffered.data = block->data;
    SV_TRY(sv_temporary_read(merger->descriptor, reader->offset, room, block->data + block->size,
                             err));
    reader->buffered.size += room;
    reader->offset += room;
    reader->unread_bytes -= room;
    return reader->buffered.size < size_bytes
               ? sv_fail(err, SV_IO, "the temporary file for sorting is damaged")
               : SV_OK;
}

SV_INLINE sv_status advance(const sv_merger *merger, run_reader *reader, player *out, sv_error *err)
{
    sv_bytes *buffered = &reader->buffered;
    if (buffered->size == 0 && reader->unread_bytes == 0) {
        reader->head = (sv_bytes){0};
        sv_buffer_free(&reader->block);
        *out = (player){UINT64_MAX, reader};
        return SV_OK;
    }
    if (buffered->size < SV_RUN_LENGTH_BYTES)
        SV_TRY(fill(merger, reader, SV_RUN_LENGTH_BYTES, err));
    size_t size_bytes = SV_RUN_LENGTH_BYTES + (size_t)sv_load_u32(buffered->data);
    if (buffered->size < size_bytes)
        SV_TRY(fill(merger, reader, size_bytes, err));
    reader->head =
        (sv_bytes){buffered->data + SV_RUN_LENGTH_BYTES, size_bytes - SV_RUN_LENGTH_BYTES};
    *buffered = (sv_bytes){buffered->data + size_bytes, buffered->size - size_bytes};
    __builtin_prefetch(buffered->data + SV_SLACK_BYTES);
    *out = (player){sv_bytes_head(reader->head), reader};
    return SV_OK;
}

SV_INLINE bool beats(player a, player b)
{
    if (__builtin_expect(a.word != b.word, 1))
        return a.word < b.word;
    if (!a.reader->head.data || !b.reader->head.data)
        return a.reader->head.data != NULL;
    return sv_bytes_compare(a.reader->head, b.reader->head) < 0;
}

/* Plays all matches below the node. The runs are the nodes from `count` on. */
static sv_status play(sv_merger *merger, size_t node, player *winner, sv_error *err)
{
    if (node >= merger->count)
        return advance(merger, &merger->readers[node - merger->count], winner, err);
    player pair[2];
    SV_TRY(play(merger, 2 * node, &pair[0], err));
    SV_TRY(play(merger, 2 * node + 1, &pair[1], err));
    bool second_wins = beats(pair[1], pair[0]);
    *winner = pair[second_wins];
    merger->tree[node] = pair[!second_wins];
    return SV_OK;
}

sv_status sv_merger_open(const sv_sorted_run *runs, size_t count, int descriptor,
                         size_t block_bytes, sv_merger **out, sv_error *err)
{
    size_t reader_count = SV_MAX(count, 1); /* without runs, an empty one */
    sv_merger *merger =
        sv_alloc_zeroed(1, sizeof *merger + reader_count * (sizeof(run_reader) + sizeof(player)));
    if (!merger)
        return sv_fail_memory(err);
    merger->descriptor = descriptor;
    merger->block_bytes = block_bytes;
    merger->count = reader_count;
    merger->tree = (player *)(merger->readers + reader_count);
    for (size_t i = 0; i < count; i++)
        merger->readers[i] = runs[i].bytes
                                 ? (run_reader){.buffered = {runs[i].bytes, runs[i].size_bytes}}
                                 : (run_reader){.buffered.data = sv_only_slack,
                                                .offset = runs[i].offset,
                                                .unread_bytes = runs[i].size_bytes};
    sv_status status = play(merger, 1, &merger->tree[0], err);
    if (status == SV_OK)
        *out = merger;
    else
        sv_merger_close(merger);
    return status;
}

void sv_merger_close(sv_merger *merger)
{
    for (size_t i = 0; merger && i < merger->count; i++)
        sv_buffer_free(&merger->readers[i].block);
    sv_free(merger);
}

sv_status sv_merger_peek(sv_merger *merger, sv_bytes *out, sv_error *err)
{
    player *tree = merger->tree, winner = tree[0];
    if (merger->is_popped) {
        size_t run = (size_t)(winner.reader - merger->readers);
        SV_TRY(advance(merger, &merger->readers[run], &winner, err));
        for (size_t node = (merger->count + run) / 2; node > 0; node /= 2) {
            player pair[2] = {winner, tree[node]}; /* indexed, as a branch could not be predicted */
            bool second_wins = beats(pair[1], pair[0]);
            winner = pair[second_wins];
            tree[node] = pair[!second_wins];
        }
        tree[0] = winner;
        merger->is_popped = false;
    }
    *out = winner.reader->head;
    return SV_OK;
}

void sv_merger_pop(sv_merger *merger)
{
    merger->is_popped = true;
}
