/* rounded.c: rounds vectors and summaries. The schema's depth bounds the recursion. */
#include "core/table/derived/rounded.h"

#include "core/column/rounding.h"

/* A rounded decimal may have narrower storage, which holds only what fits the precision. */
static bool can_round(const sv_derivation *derivation, const sv_value *value)
{
    const sv_type *type = &derivation->source->type;
    sv_type rounded = sv_rounded_type(type, derivation->places);
    return sv_type_storage(&rounded) == sv_type_storage(type) ||
           sv_decimal_fits_precision(type, value);
}

static sv_status round_leaf(const sv_derivation *derivation, sv_vector *vector, sv_arena *arena,
                            sv_error *err)
{
    const sv_type *type = &derivation->source->type;
    sv_storage storage = sv_type_storage(type);
    size_t item_bytes = sv_storage_bytes(storage);
    uint8_t *flat = sv_arena_alloc(arena, vector->length, item_bytes);
    if (!flat)
        return sv_fail_memory(err);
    for (size_t i = 0; i < vector->length; i++) {
        if (sv_vector_is_null(vector, i))
            continue;
        sv_value value = sv_vector_get(vector, storage, i);
        if (!can_round(derivation, &value))
            return sv_fail(err, SV_CORRUPT, "a decimal has more digits than its precision");
        memcpy(flat + i * item_bytes, &value, item_bytes);
    }
    *vector = (sv_vector){.length = vector->length, .nulls = vector->nulls};
    return sv_values_round(type, derivation->places, flat, vector->length, arena, &vector->values,
                           err);
}

sv_status sv_rounded_vector(const sv_field *field, sv_vector *vector, sv_arena *arena,
                            sv_error *err)
{
    if (!field->derivation->is_rounded)
        return SV_OK;
    if (sv_type_is_roundable(&field->type))
        return sv_field_add_context(field, round_leaf(field->derivation, vector, arena, err), err);
    sv_vector *children = sv_vector_copy_children(vector, field->child_count, arena);
    if (!children)
        return sv_fail_memory(err);
    for (uint32_t i = 0; i < field->child_count; i++)
        SV_TRY(sv_rounded_vector(&field->children[i], &children[i], arena, err));
    return SV_OK;
}

static sv_status round_bound(const sv_derivation *derivation, bool *has_bound, sv_value *bound,
                             sv_arena *arena, sv_error *err)
{
    const sv_type *type = &derivation->source->type;
    sv_type rounded = sv_rounded_type(type, derivation->places);
    const void *result = NULL;
    *has_bound = *has_bound && can_round(derivation, bound);
    if (!*has_bound)
        return SV_OK;
    SV_TRY(sv_values_round(type, derivation->places, bound, 1, arena, &result, err));
    *bound = sv_values_get(result, sv_type_storage(&rounded), 0);
    return SV_OK;
}

sv_status sv_rounded_summary(const sv_derivation *derivation, sv_summary *summary, sv_arena *arena,
                             sv_error *err)
{
    SV_TRY(round_bound(derivation, &summary->has_min, &summary->min, arena, err));
    return round_bound(derivation, &summary->has_max, &summary->max, arena, err);
}
