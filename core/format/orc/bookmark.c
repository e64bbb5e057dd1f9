/* bookmark.c: a bookmark holds, for each stream in turn, an rle_state and the rest of the current
 * run. */
#include "core/format/orc/bookmark.h"

typedef struct {
    uint64_t stored_offset, skip_bytes; /* after the run */
    size_t rest_count;
    unsigned bit_count;
    uint8_t bits;
} rle_state;

static bool holds_integers(const sv_orc_rle_stream *rle)
{
    return rle->coding == SV_ORC_SIGNED || rle->coding == SV_ORC_UNSIGNED;
}

static size_t rest_bytes(const sv_orc_rle_stream *rle, const rle_state *state)
{
    return state->rest_count * (holds_integers(rle) ? sizeof(int64_t) : 1);
}

static sv_status save_stream(sv_orc_rle_stream *rle, sv_buffer *to, sv_error *err)
{
    rle_state state = {.rest_count = rle->run.length - rle->run.used,
                       .bit_count = rle->bit_count,
                       .bits = rle->bits};
    sv_orc_stream_tell(&rle->stream, &state.stored_offset, &state.skip_bytes);
    int64_t rest[SV_ORC_PASS_WITH_SLACK];
    sv_orc_picks all = sv_orc_pick_all(state.rest_count);
    SV_TRY(holds_integers(rle) ? sv_orc_read_integers(rle, &all, rest, err)
                               : sv_orc_read_bytes(rle, all.total, (uint8_t *)rest, err));
    rle->run.used -= state.rest_count;
    SV_TRY(sv_buffer_append(to, &state, sizeof state, err));
    return sv_buffer_append(to, rest, rest_bytes(rle, &state), err);
}

static sv_status restore_stream(sv_orc_rle_stream *rle, const uint8_t **from, sv_error *err)
{
    rle_state state;
    memcpy(&state, *from, sizeof state);
    rle->list.size = 0;
    SV_TRY(sv_buffer_append(&rle->list, *from + sizeof state, rest_bytes(rle, &state), err));
    *from += sizeof state + rest_bytes(rle, &state);
    rle->list.size = 0; /* the run keeps the count */
    rle->run = (sv_orc_run){.shape = holds_integers(rle) ? SV_ORC_LISTED : SV_ORC_PACKED,
                            .length = state.rest_count,
                            .packed = rle->list.data};
    rle->bit_count = state.bit_count;
    rle->bits = state.bits;
    return sv_orc_stream_seek(&rle->stream, state.stored_offset, state.skip_bytes, err);
}

static sv_status save_node(sv_orc_node *node, sv_buffer *to, sv_error *err)
{
    for (size_t i = 0; i < SV_ORC_ROW_STREAMS; i++)
        if (node->column.streams[i].coding != SV_ORC_UNUSED)
            SV_TRY(save_stream(&node->column.streams[i], to, err));
    for (size_t i = 0; i < node->child_count; i++)
        SV_TRY(save_node(&node->children[i], to, err));
    return SV_OK;
}

static sv_status restore_node(sv_orc_node *node, const uint8_t **from, sv_error *err)
{
    for (size_t i = 0; i < SV_ORC_ROW_STREAMS; i++)
        if (node->column.streams[i].coding != SV_ORC_UNUSED)
            SV_TRY(restore_stream(&node->column.streams[i], from, err));
    for (size_t i = 0; i < node->child_count; i++)
        SV_TRY(restore_node(&node->children[i], from, err));
    return SV_OK;
}

static sv_status make_bookmark(void *root, void **value, sv_error *err)
{
    sv_buffer saved = {0};
    sv_status status = save_node(root, &saved, err);
    if (status == SV_OK)
        *value = saved.data;
    else
        sv_buffer_free(&saved);
    return status;
}

static sv_cache_key key_of(const sv_chunk *chunk, size_t group)
{
    static const sv_cache_kind kind = {.destroy = sv_free};
    /* A union's tag shares the union's origin but has fewer streams, so it needs its own key. */
    uint64_t field = 2 * (uint64_t)chunk->field->origin + sv_orc_is_tag(chunk->field);
    return sv_orc_cache_key(&kind, chunk, (uint64_t)chunk->region << 32 | field, group);
}

sv_status sv_orc_bookmark_leave(const sv_chunk *chunk, sv_orc_node *root, size_t group,
                                sv_error *err)
{
    sv_cache_key key = key_of(chunk, group);
    sv_cached *pin;
    SV_TRY(sv_cache_get(&key, make_bookmark, root, &pin, err));
    sv_cached_release(pin);
    return SV_OK;
}

sv_status sv_orc_bookmark_follow(const sv_chunk *chunk, sv_orc_node *root, size_t group,
                                 bool *is_found, sv_error *err)
{
    sv_cache_key key = key_of(chunk, group);
    sv_cached *pin = sv_cache_find(&key);
    *is_found = pin != NULL;
    if (!pin)
        return SV_OK;
    const uint8_t *from = sv_cached_value(pin);
    sv_status status = restore_node(root, &from, err);
    sv_cached_release(pin);
    return status;
}
