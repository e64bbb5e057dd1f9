/* evidence.c: the values under a map's key are among the map's values. The values at a Variant's
 * path are among those of a `typed_value`, if statistics prove that no `value` can hold one. */
#include "core/table/derived/evidence.h"

#include "core/table/derived/inputs.h"
#include "core/table/derived/rounded.h"
#include "core/table/derived/variant_builder.h"
#include "core/table/derived/variant_class.h"
#include "core/table/schema/adapter.h"

/* The leaf that holds every value of a derived field; or none, and why not. */
typedef struct {
    sv_chunk chunk;
    const sv_variant_query *query; /* if set, its values need converting to their class */
    bool is_other_class;           /* then the derived field has no values */
    const char *why_not;
} holder;

/* Without statistics, nothing is known. */
static sv_status summarize(const sv_chunk *chunk, const sv_field *field, sv_arena *arena,
                           sv_summary *out, sv_error *err)
{
    sv_chunk part = sv_chunk_for(chunk, field);
    sv_range_summaries ranges = {0};
    SV_TRY(chunk->reader->ops->statistics(&part, arena, &ranges, err));
    *out = ranges.count == 1 ? ranges.items[0].summary : SV_SUMMARY_UNKNOWN;
    return SV_OK;
}

/* Clears *is_empty unless the group's encoded part holds nothing but nulls, which are one zero
 * byte. */
static sv_status check_encoded_part(const sv_chunk *chunk, const sv_field *group, sv_arena *arena,
                                    bool *is_empty, sv_error *err)
{
    const sv_field *encoded = sv_variant_encoded_part(group);
    sv_summary summary;
    if (!encoded || !*is_empty)
        return SV_OK;
    SV_TRY(summarize(chunk, encoded, arena, &summary, err));
    *is_empty =
        !summary.may_have_value ||
        (summary.has_max && sv_bytes_equal(summary.max.bytes, (sv_bytes){sv_only_slack, 1}));
    return SV_OK;
}

/* Follows the path through the shredded groups. Gives no leaf if it leaves them. */
static sv_status find_typed_leaf(const sv_chunk *chunk, sv_arena *arena, const sv_field **out,
                                 bool *is_complete, sv_error *err)
{
    const sv_variant_query *query = chunk->field->derivation->variant;
    const sv_field *group = chunk->field->derivation->source;
    *out = NULL;
    *is_complete = true;
    for (size_t step = 0; group;) {
        const sv_field *typed = sv_variant_typed_part(group);
        bool is_at_end = step == query->step_count;
        sv_array_step in_array = is_at_end ? SV_ARRAY_PASS_THROUGH : sv_array_step_of(query, step);
        if (!typed)
            return SV_OK;
        /* Beside a shredded object, only an encoded array could lead further along the path. But
         * under a list, a key that only other files shred looks as if it were NULL throughout. */
        if (typed->type.kind != SV_KIND_STRUCT || in_array != SV_ARRAY_NO_MATCH ||
            group->list_depth > 0)
            SV_TRY(check_encoded_part(chunk, group, arena, is_complete, err));
        if (typed->type.kind == SV_KIND_LIST) {
            group = in_array == SV_ARRAY_NO_MATCH ? NULL : typed->children;
            step += in_array != SV_ARRAY_PASS_THROUGH;
        } else if (is_at_end) {
            *out = sv_variant_can_hold(&typed->type) ? typed : NULL;
            return SV_OK;
        } else {
            group = sv_variant_part(typed, query->path[step++]);
        }
    }
    return SV_OK;
}

static sv_status find_holder(const sv_chunk *chunk, sv_arena *arena, holder *out, sv_error *err)
{
    const sv_derivation *derivation = chunk->field->derivation;
    const sv_variant_query *query = derivation->variant;
    *out = (holder){.chunk = sv_chunk_for(chunk, derivation->source), .query = query};
    if (sv_type_is_nested(&chunk->field->type) ||
        (query && (!query->is_for_test || query->wanted >= SV_CLASS_CONTAINER)))
        out->why_not = "computed from a nested value";
    if (out->why_not || !query)
        return SV_OK;
    const sv_field *leaf = NULL;
    bool is_complete = false;
    sv_summary summary;
    SV_TRY(find_typed_leaf(chunk, arena, &leaf, &is_complete, err));
    out->why_not = "not shredded";
    if (!leaf)
        return SV_OK;
    SV_TRY(summarize(chunk, leaf, arena, &summary, err));
    /* Statistics also show that this file shreds the path, and not just others of the table. */
    bool is_stored = summary.has_min || summary.has_max || !summary.may_have_value;
    out->why_not = !is_stored                            ? "no statistics of its shredded values"
                   : !is_complete && summary.may_be_null ? "only partly shredded"
                                                         : NULL;
    out->chunk.field = leaf;
    out->is_other_class = sv_variant_class_of(&leaf->type, query) != query->wanted;
    return SV_OK;
}

/* Bloom filters and dictionaries need a leaf that holds the very same values. */
static sv_status find_exact_holder(const sv_chunk *chunk, sv_arena *arena, holder *out,
                                   sv_error *err)
{
    SV_TRY(find_holder(chunk, arena, out, err));
    if (chunk->field->derivation->is_rounded)
        out->why_not = "rounded";
    else if (out->is_other_class && !out->why_not)
        out->why_not = "compared as another type than it is shredded as";
    return SV_OK;
}

sv_status sv_derived_summaries(const sv_chunk *chunk, bool by_page, sv_arena *arena,
                               sv_range_summaries *out, sv_error *err)
{
    const sv_reader_ops *ops = chunk->reader->ops;
    const sv_derivation *derivation = chunk->field->derivation;
    holder found;
    SV_TRY(find_holder(chunk, arena, &found, err));
    *out = (sv_range_summaries){.why_not = found.why_not};
    if (found.why_not)
        return SV_OK;
    if (found.is_other_class)
        return sv_summary_without_values(chunk, arena, out, err);
    SV_TRY((by_page ? ops->pages : ops->statistics)(&found.chunk, arena, out, err));
    for (size_t i = 0; i < out->count; i++) {
        sv_summary *summary = &out->items[i].summary;
        summary->may_be_null |= derivation->hop_count > 0 || found.query;
        if (derivation->is_rounded)
            SV_TRY(sv_rounded_summary(derivation, summary, arena, err));
        if (found.query && summary->has_min)
            SV_TRY(sv_variant_class_convert(&found.chunk.field->type, &summary->min, arena, err));
        if (found.query && summary->has_max)
            SV_TRY(sv_variant_class_convert(&found.chunk.field->type, &summary->max, arena, err));
    }
    return SV_OK;
}

sv_status sv_derived_bloom(const sv_chunk *chunk, const sv_value *values, size_t value_count,
                           sv_arena *arena, sv_range_summaries *out, sv_error *err)
{
    holder found;
    SV_TRY(find_exact_holder(chunk, arena, &found, err));
    *out = (sv_range_summaries){.why_not = found.why_not};
    if (out->why_not)
        return SV_OK;
    sv_value *probes = sv_arena_alloc(arena, value_count, sizeof *probes);
    size_t count = 0;
    if (!probes)
        return sv_fail_memory(err);
    for (size_t i = 0; i < value_count; i++) {
        probes[count] = values[i];
        count += !found.query || sv_variant_class_revert(&found.chunk.field->type, &probes[count]);
    }
    return count ? chunk->reader->ops->bloom(&found.chunk, probes, count, arena, out, err)
                 : sv_summary_without_values(chunk, arena, out, err);
}

sv_status sv_derived_dictionary(const sv_chunk *chunk, sv_full_dictionary *out, sv_error *err)
{
    holder found;
    sv_arena arena = {0};
    sv_status status = find_exact_holder(chunk, &arena, &found, err);
    sv_arena_free(&arena);
    SV_TRY(status);
    if (!found.why_not && found.query && !sv_variant_class_is_like(&found.chunk.field->type))
        found.why_not = "compared as another type than it is shredded as";
    *out = (sv_full_dictionary){.why_not = found.why_not};
    return found.why_not ? SV_OK : chunk->reader->ops->dictionary(&found.chunk, out, err);
}
