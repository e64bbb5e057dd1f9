#include "core/order/printed.h"

/* Whether the style can print different values of the field alike. */
static bool merges_values(const sv_field *field, const sv_value_style *style)
{
    return sv_style_rounds(style, &field->type) || sv_style_pattern(style, &field->type);
}

/* A Variant's stored fields are not what is printed. */
static uint32_t printed_children(const sv_field *field)
{
    return field->type.annotation == SV_ANNOTATION_VARIANT ? 0 : field->child_count;
}

static bool retype(sv_field *field, const sv_value_style *style)
{
    bool is_changed = merges_values(field, style);
    if (is_changed)
        field->type = (sv_type){.kind = SV_KIND_TEXT};
    for (uint32_t i = 0; i < printed_children(field); i++)
        is_changed |= retype(&field->children[i], style);
    return is_changed;
}

sv_status sv_printed_columns(const sv_columns *columns, const sv_value_style *styles,
                             sv_arena *arena, sv_columns *out, sv_error *err)
{
    sv_column *items = sv_arena_alloc(arena, columns->count, sizeof *items);
    sv_field *fields = sv_arena_alloc(arena, columns->count, sizeof *fields);
    if (!items || !fields)
        return sv_fail_memory(err);
    bool is_changed = false;
    for (size_t i = 0; i < columns->count; i++) {
        SV_TRY(sv_field_copy(columns->items[i].field, arena, &fields[i], err));
        is_changed |= retype(&fields[i], &styles[i]);
        items[i] = (sv_column){columns->items[i].name, &fields[i]};
    }
    *out = (sv_columns){items, is_changed ? columns->count : 0};
    return SV_OK;
}

static sv_status print_leaf(const sv_type *type, const sv_value_style *style, sv_arena *arena,
                            sv_vector *vector, sv_error *err)
{
    sv_bytes *texts = sv_arena_alloc(arena, vector->length, sizeof *texts);
    uint8_t *scratch = sv_arena_alloc(arena, sv_scalar_text_bytes(type, style), 1);
    if (!texts || !scratch)
        return sv_fail_memory(err);
    for (size_t row = 0; row < vector->length; row++) {
        if (sv_vector_is_null(vector, row))
            continue;
        sv_value value = sv_vector_get(vector, sv_type_storage(type), row);
        texts[row].size = (size_t)(sv_put_scalar(scratch, type, &value, style) - scratch);
        texts[row].data = sv_arena_copy(arena, scratch, texts[row].size);
        if (!texts[row].data)
            return sv_fail_memory(err);
    }
    *vector = (sv_vector){.length = vector->length, .nulls = vector->nulls, .values = texts};
    return SV_OK;
}

static sv_status print(const sv_field *field, const sv_value_style *style, sv_arena *arena,
                       sv_vector *vector, sv_error *err)
{
    if (merges_values(field, style))
        return print_leaf(&field->type, style, arena, vector, err);
    if (printed_children(field) == 0)
        return SV_OK;
    sv_vector *children = sv_vector_copy_children(vector, field->child_count, arena);
    if (!children)
        return sv_fail_memory(err);
    for (uint32_t i = 0; i < field->child_count; i++)
        SV_TRY(print(&field->children[i], style, arena, &children[i], err));
    return SV_OK;
}

sv_status sv_printed_batch(const sv_columns *columns, const sv_value_style *styles,
                           const sv_batch *batch, sv_arena *arena, sv_batch *out, sv_error *err)
{
    sv_vector *vectors = sv_arena_copy(arena, batch->vectors, columns->count * sizeof *vectors);
    if (!vectors)
        return sv_fail_memory(err);
    for (size_t i = 0; i < columns->count; i++)
        SV_TRY(print(columns->items[i].field, &styles[i], arena, &vectors[i], err));
    *out = (sv_batch){batch->row_count, vectors};
    return SV_OK;
}
