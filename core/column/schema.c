#include "core/column/schema.h"

#include <stdio.h>
#include <xxhash.h>

typedef struct {
    size_t fields, leaves;
} census;

static sv_status count_fields(const sv_field *field, int depth, census *counts, sv_error *err)
{
    if (depth > SV_MAX_SCHEMA_DEPTH)
        return sv_fail(err, SV_TOO_BIG, "the schema nests deeper than the limit of %d levels",
                       SV_MAX_SCHEMA_DEPTH);
    counts->fields++;
    if (field->child_count == 0 && ++counts->leaves > SV_MAX_COLUMNS)
        return sv_fail(err, SV_TOO_BIG, "the schema has more than the limit of %d columns",
                       SV_MAX_COLUMNS);
    for (uint32_t i = 0; i < field->child_count; i++)
        SV_TRY(count_fields(&field->children[i], depth + 1, counts, err));
    return SV_OK;
}

/* A slot of the name table holds a field's id, and above it a few bits of its name's hash, which
 * spare most looks at other fields. A free slot is 0, which is the root's id and so no child's. */
enum { ID_BITS = 24, ID_MASK = (1 << ID_BITS) - 1 };
_Static_assert((SV_MAX_SCHEMA_DEPTH + 1) * SV_MAX_COLUMNS <= ID_MASK, "every id fits");

typedef struct {
    uint32_t *slot; /* that of the child, or else a free one */
    uint32_t tag;
} name_place;

static name_place find_name(const sv_schema *schema, const sv_field *parent, sv_bytes name)
{
    uint64_t at = XXH3_64bits_withSeed(name.data, name.size, parent->id);
    for (uint32_t tag = (uint32_t)(at >> 32) & ~(uint32_t)ID_MASK;; at++) {
        uint32_t *slot = &schema->name_slots[at & (schema->name_slot_count - 1)];
        const sv_field *field = (*slot ^ tag) <= ID_MASK ? schema->fields[*slot & ID_MASK] : NULL;
        if (*slot == 0 ||
            (field && field->parent == parent && sv_bytes_equal(sv_bytes_of(field->name), name)))
            return (name_place){slot, tag};
    }
}

static void link_field(sv_schema *schema, sv_field *field, const sv_field *parent)
{
    field->id = (uint32_t)schema->field_count;
    field->parent = parent;
    field->list_depth = 0;
    schema->fields[schema->field_count++] = field;
    if (parent) {
        field->list_depth = parent->list_depth + sv_type_repeats(&parent->type);
        name_place place = find_name(schema, parent, sv_bytes_of(field->name));
        if (*place.slot == 0)
            *place.slot = place.tag | field->id;
    }
    for (uint32_t i = 0; i < field->child_count; i++)
        link_field(schema, &field->children[i], field);
}

sv_status sv_schema_finish(sv_schema *schema, sv_error *err)
{
    census counts = {0};
    SV_TRY(count_fields(&schema->root, 0, &counts, err));
    schema->name_slot_count = 4;
    while (schema->name_slot_count < 2 * counts.fields)
        schema->name_slot_count *= 2;
    schema->name_slots = sv_arena_alloc(&schema->arena, schema->name_slot_count, sizeof(uint32_t));
    schema->fields = sv_arena_alloc(&schema->arena, counts.fields, sizeof *schema->fields);
    if (!schema->name_slots || !schema->fields)
        return sv_fail_memory(err);
    schema->root.name = "";
    schema->root.type = (sv_type){.kind = SV_KIND_STRUCT};
    schema->root.is_nullable = false;
    schema->field_count = 0;
    link_field(schema, &schema->root, NULL);
    return SV_OK;
}

void sv_schema_free(sv_schema *schema)
{
    sv_arena arena = schema->arena;
    *schema = (sv_schema){0};
    sv_arena_free(&arena);
}

const sv_field *sv_schema_child(const sv_schema *schema, const sv_field *parent, sv_bytes name)
{
    uint32_t id = *find_name(schema, parent, name).slot & ID_MASK;
    return id ? schema->fields[id] : NULL;
}

bool sv_field_equal(const sv_field *a, const sv_field *b)
{
    bool is_equal = strcmp(a->name, b->name) == 0 && sv_type_equal(&a->type, &b->type) &&
                    a->is_nullable == b->is_nullable && a->has_stable_id == b->has_stable_id &&
                    a->stable_id == b->stable_id && !a->unreadable == !b->unreadable &&
                    a->child_count == b->child_count;
    for (uint32_t i = 0; is_equal && i < a->child_count; i++)
        is_equal = sv_field_equal(&a->children[i], &b->children[i]);
    return is_equal;
}

static bool copy_text(const char **text, sv_arena *arena)
{
    return !*text || (*text = sv_arena_copy(arena, *text, strlen(*text)));
}

sv_status sv_field_copy(const sv_field *from, sv_arena *arena, sv_field *to, sv_error *err)
{
    const sv_field *children = from->children;
    *to = *from;
    if (!copy_text(&to->name, arena) || !copy_text(&to->stored_name, arena) ||
        !copy_text(&to->unreadable, arena) || !copy_text(&to->type.zone, arena) ||
        !copy_text(&to->type.crs, arena))
        return sv_fail_memory(err);
    to->children = to->child_count ? sv_arena_alloc(arena, to->child_count, sizeof *to) : NULL;
    if (to->child_count && !to->children)
        return sv_fail_memory(err);
    for (uint32_t i = 0; i < to->child_count; i++)
        SV_TRY(sv_field_copy(&children[i], arena, &to->children[i], err));
    return SV_OK;
}

bool sv_field_may_be_null(const sv_field *field)
{
    while (field && !field->is_nullable)
        field = field->parent;
    return field != NULL;
}

const char *sv_field_path(const sv_field *field, char to[SV_FIELD_PATH_BYTES])
{
    bool is_top = !field->parent || !field->parent->parent;
    size_t length = is_top ? 0 : strlen(sv_field_path(field->parent, to));
    snprintf(to + length, SV_FIELD_PATH_BYTES - length, "%s%s", is_top ? "" : ".", field->name);
    return to;
}

sv_status sv_field_add_context(const sv_field *field, sv_status status, sv_error *err)
{
    char path[SV_FIELD_PATH_BYTES];
    if (status != SV_OK)
        sv_error_prefix(err, "column \"%s\"", sv_field_path(field, path));
    return status;
}

sv_status sv_schema_columns(const sv_schema *schema, sv_arena *arena, sv_columns *out,
                            sv_error *err)
{
    const sv_field *root = &schema->root;
    sv_column *columns = sv_arena_alloc(arena, root->child_count, sizeof *columns);
    if (!columns)
        return sv_fail_memory(err);
    for (uint32_t i = 0; i < root->child_count; i++)
        columns[i] = (sv_column){root->children[i].name, &root->children[i]};
    *out = (sv_columns){columns, root->child_count};
    return SV_OK;
}
