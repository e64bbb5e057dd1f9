/* derive.c: makes routes and derived fields. The schema's depth bounds the recursion. */
#include "core/filter/parse/derive.h"

#include "core/base/cache.h"
#include "core/base/percent.h"
#include "core/column/rounding.h"
#include "core/filter/parse/operators.h"
#include "core/filter/parse/parse.h"

static sv_status read_key(sv_hop *hop, sv_bytes text, sv_arena *arena, sv_error *err)
{
    const sv_type *type = &hop->container->children[0].type;
    if (sv_type_is_nested(type))
        return sv_fail(err, SV_INVALID, "a key that is itself nested cannot be looked up");
    text.data = sv_arena_copy(arena, text.data, text.size);
    if (!text.data)
        return sv_fail_memory(err);
    sv_status status = sv_literal_parse(type, text, arena, &hop->key, err);
    if (status == SV_INVALID)
        sv_error_prefix(err, "its key");
    return status;
}

sv_status sv_route_find(const sv_named *named, const sv_field *field, sv_arena *arena,
                        sv_route *out, sv_error *err)
{
    *out = (sv_route){.field = field,
                      .hops = sv_arena_alloc(arena, field->list_depth + 1, sizeof *out->hops)};
    if (!out->hops)
        return sv_fail_memory(err);
    for (; field->list_depth > 0; field = field->parent) {
        const sv_field *parent = field->parent;
        if (parent->list_depth == field->list_depth)
            continue;
        sv_hop *hop = &out->hops[parent->list_depth];
        *hop = (sv_hop){.container = parent, .is_lookup = field != parent->children};
        out->is_many |= !hop->is_lookup;
        if (hop->is_lookup)
            SV_TRY(read_key(hop, named->keys[parent->list_depth], arena, err));
    }
    return SV_OK;
}

/* Completes a field whose name, type and nullability are set. Caches are keyed by a field's id, so
 * it gets one that no schema reaches. */
static sv_status link_field(sv_field *field, const sv_field *parent, sv_derivation derivation,
                            sv_arena *arena, sv_error *err)
{
    field->id = (uint32_t)sv_unique_id() | UINT32_C(1) << 31;
    field->parent = parent;
    field->list_depth = parent ? parent->list_depth + sv_type_repeats(&parent->type) : 0;
    field->derivation = sv_arena_copy(arena, &derivation, sizeof derivation);
    field->children = sv_arena_alloc(arena, field->child_count, sizeof *field->children);
    return field->derivation && field->children ? SV_OK : sv_fail_memory(err);
}

static bool holds_roundable(const sv_field *field)
{
    bool holds = sv_type_is_roundable(&field->type);
    for (uint32_t i = 0; !holds && !sv_field_is_variant(field) && i < field->child_count; i++)
        holds = holds_roundable(&field->children[i]);
    return holds;
}

/* Makes *field, which has its name, a copy of the derivation's source. */
static sv_status copy_source(sv_field *field, const sv_field *parent, sv_derivation derivation,
                             sv_arena *arena, sv_error *err)
{
    const sv_field *source = derivation.source;
    derivation.is_rounded = derivation.is_rounded && holds_roundable(source);
    field->type =
        derivation.is_rounded ? sv_rounded_type(&source->type, derivation.places) : source->type;
    field->unreadable = source->unreadable;
    field->child_count = source->child_count;
    SV_TRY(link_field(field, parent, derivation, arena, err));
    for (uint32_t i = 0; i < source->child_count; i++) {
        derivation.source = &source->children[i];
        field->children[i] = (sv_field){.name = derivation.source->name,
                                        .is_nullable = derivation.source->is_nullable};
        SV_TRY(copy_source(&field->children[i], field, derivation, arena, err));
    }
    return SV_OK;
}

/* Gives the tree's top, and the field below its lists. */
static sv_status make_tree(const char *name, sv_derivation derivation, sv_arena *arena,
                           const sv_field **top, const sv_field **inner, sv_error *err)
{
    const sv_variant_query *query = derivation.variant;
    size_t list_count = query && query->is_for_test;
    for (size_t i = 0; i < derivation.hop_count; i++)
        list_count += !derivation.hops[i].is_lookup;
    const sv_field *parent = NULL;
    sv_field *field = sv_arena_alloc(arena, 1, sizeof *field);
    if (!field)
        return sv_fail_memory(err);
    *top = field;
    for (; list_count > 0;
         list_count--, parent = field, field = field->children, name = "element") {
        *field = (sv_field){
            .name = name, .type.kind = SV_KIND_LIST, .is_nullable = true, .child_count = 1};
        SV_TRY(link_field(field, parent, derivation, arena, err));
    }
    *inner = field;
    *field = (sv_field){.name = name, .is_nullable = true};
    if (!query)
        return copy_source(field, parent, derivation, arena, err);
    field->type = query->is_for_test
                      ? sv_variant_class_type(query->wanted)
                      : (sv_type){.kind = SV_KIND_JSON, .annotation = SV_ANNOTATION_VARIANT};
    return link_field(field, parent, derivation, arena, err);
}

static sv_status follow_route(const sv_named *named, const sv_field *field, sv_arena *arena,
                              sv_derivation *out, sv_error *err)
{
    sv_route route;
    SV_TRY(sv_route_find(named, field, arena, &route, err));
    *out = (sv_derivation){.source = field, .hops = route.hops, .hop_count = field->list_depth};
    return SV_OK;
}

/* A named view's column may be a field of a Variant already. The name's path then continues that
 * column's own, so nothing outside the column can be reached. */
static sv_status look_into_variant(const sv_named *named, const sv_field *variant,
                                   sv_variant_query query, sv_arena *arena, sv_derivation *out,
                                   sv_error *err)
{
    sv_variant_query before = {0};
    if (sv_type_is_nested(&variant->type)) {
        SV_TRY(follow_route(named, variant, arena, out, err));
    } else {
        *out = *variant->derivation;
        before = *out->variant;
    }
    sv_bytes *path = sv_arena_alloc(arena, before.step_count + named->step_count, sizeof *path);
    if (!path)
        return sv_fail_memory(err);
    query.path = path;
    query.step_count = 0;
    for (size_t i = 0; i < before.step_count; i++)
        path[query.step_count++] = before.path[i];
    for (size_t i = named->starts_at_root; i < named->step_count; i++)
        path[query.step_count++] = named->path[i];
    out->variant = sv_arena_copy(arena, &query, sizeof query);
    return out->variant ? SV_OK : sv_fail_memory(err);
}

sv_status sv_derive_test_input(const sv_named *named, const sv_field *variant,
                               sv_variant_query query, sv_arena *arena, const sv_field **out,
                               sv_error *err)
{
    sv_derivation derivation;
    const sv_field *top = NULL;
    query.is_for_test = true;
    SV_TRY(look_into_variant(named, variant, query, arena, &derivation, err));
    return make_tree(named->column->name, derivation, arena, &top, out, err);
}

typedef struct {
    sv_buffer plain, escaped;
} dotted_name;

static sv_status add_step(dotted_name *name, const char *dot, sv_bytes step, sv_error *err)
{
    SV_TRY(sv_buffer_printf(&name->plain, err, "%s%.*s", dot, (int)step.size,
                            (const char *)step.data));
    SV_TRY(sv_buffer_printf(&name->escaped, err, "%s", dot));
    if (sv_is_operator_word(step)) {
        SV_TRY(sv_buffer_printf(&name->escaped, err, "%%%02X", step.data[0]));
        step = sv_bytes_skip(step, 1);
    }
    return sv_percent_encode(step, " !\"'(,.<=>@~", &name->escaped, err);
}

/* A list's "element" is left out. */
static sv_status add_steps_to(const sv_named *named, const sv_field *field, dotted_name *name,
                              sv_error *err)
{
    const sv_field *parent = field->parent;
    if (field == named->column->field)
        return add_step(name, "", sv_bytes_of(named->column->name), err);
    SV_TRY(add_steps_to(named, parent, name, err));
    if (parent->type.kind == SV_KIND_LIST)
        return SV_OK;
    bool is_key = parent->type.kind == SV_KIND_MAP;
    return add_step(name, ".", is_key ? named->keys[parent->list_depth] : sv_bytes_of(field->name),
                    err);
}

static sv_status make_names(const sv_named *named, sv_arena *arena, const char **plain,
                            const char **escaped, sv_error *err)
{
    dotted_name name = {0};
    sv_status status = add_steps_to(named, named->field, &name, err);
    for (size_t i = 0; status == SV_OK && i < named->step_count; i++)
        status = add_step(&name, ".", named->path[i], err);
    *plain = sv_arena_copy(arena, name.plain.data, name.plain.size);
    *escaped = sv_arena_copy(arena, name.escaped.data, name.escaped.size);
    sv_buffer_free(&name.plain);
    sv_buffer_free(&name.escaped);
    return status == SV_OK && !(*plain && *escaped) ? sv_fail_memory(err) : status;
}

sv_status sv_derive_column(const sv_named *named, sv_arena *arena, sv_column *out, sv_error *err)
{
    sv_derivation derivation;
    const sv_field *inner = NULL;
    const char *escaped_name = NULL;
    *out = (sv_column){.field = named->field};
    SV_TRY(make_names(named, arena, &out->name, &escaped_name, err));
    if (named->step_count > 0)
        SV_TRY(
            look_into_variant(named, named->field, (sv_variant_query){0}, arena, &derivation, err));
    else if (named->field->list_depth == 0)
        return SV_OK;
    else if (sv_field_is_variant(named->field) && !sv_type_is_nested(&named->field->type))
        derivation = *named->field->derivation; /* so that look_into_variant finds its path */
    else
        SV_TRY(follow_route(named, named->field, arena, &derivation, err));
    derivation.escaped_name = escaped_name;
    return make_tree(out->name, derivation, arena, &out->field, &inner, err);
}

sv_status sv_column_rounded(const sv_column *column, unsigned places, sv_arena *arena,
                            sv_column *out, sv_error *err)
{
    sv_derivation derivation = {
        .source = column->field, .is_rounded = true, .places = (uint8_t)places};
    *out = *column;
    if (!holds_roundable(derivation.source))
        return SV_OK;
    sv_field *field = sv_arena_alloc(arena, 1, sizeof *field);
    if (!field)
        return sv_fail_memory(err);
    *field = (sv_field){.name = out->name, .is_nullable = sv_field_may_be_null(derivation.source)};
    out->field = field;
    return copy_source(field, NULL, derivation, arena, err);
}
