#include "core/table/directory/partition_columns.h"

#include "core/table/directory/partition_type.h"

typedef struct {
    const char *key;
    sv_buffer texts;   /* sv_bytes */
    size_t first_twin; /* the first column whose key is the same but for its letter case */
    bool keeps_case;   /* of a first twin: one path has two of the twins */
    size_t last_entry; /* of a first twin: one more than the last entry that had any of them */
} column;

typedef struct {
    sv_buffer list;
    column *items;
    size_t count;
} columns;

static sv_status find_or_add(columns *all, const char *key, column **out, sv_error *err)
{
    for (size_t i = 0; i < all->count; i++) {
        *out = &all->items[i];
        if (!strcmp((*out)->key, key))
            return SV_OK;
    }
    if (all->count == SV_MAX_PARTITION_COLUMNS)
        return sv_fail(err, SV_TOO_BIG, "the table has more than the limit of %d partition columns",
                       SV_MAX_PARTITION_COLUMNS);
    column added = {.key = key};
    while (added.first_twin < all->count &&
           sv_name_compare_any_case(all->items[added.first_twin].key, key) != 0)
        added.first_twin++;
    SV_TRY(sv_buffer_append(&all->list, &added, sizeof added, err));
    all->items = (column *)all->list.data;
    *out = &all->items[all->count++];
    return SV_OK;
}

static sv_status gather_values(const sv_found *entries, size_t count, columns *all, sv_error *err)
{
    const sv_partition *last = NULL;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].partition == last || sv_found_is_skipped(&entries[i]))
            continue;
        last = entries[i].partition;
        for (size_t level = 0; level < last->count; level++) {
            const sv_partition_value *given = &last->values[level];
            column *found = NULL;
            SV_TRY(find_or_add(all, given->key, &found, err));
            column *first = &all->items[found->first_twin];
            first->keeps_case |= first->last_entry == i + 1;
            first->last_entry = i + 1;
            if (!given->is_null)
                SV_TRY(sv_buffer_append(&found->texts, &given->text, sizeof given->text, err));
        }
    }
    return SV_OK;
}

/* Keys that differ only in letter case, and never share a path, are one column. */
static sv_status add_field(columns *all, size_t number, bool is_sample, sv_schema *schema,
                           sv_error *err)
{
    column *own = &all->items[number];
    bool merges = !all->items[own->first_twin].keeps_case;
    if (merges && own->first_twin != number)
        return SV_OK;
    sv_field field = {.name = own->key, .is_nullable = true};
    for (const column *twin = own + 1; merges && twin < all->items + all->count; twin++) {
        if (twin->first_twin != number)
            continue;
        field.matches_any_case = true;
        SV_TRY(sv_buffer_append(&own->texts, twin->texts.data, twin->texts.size, err));
    }
    SV_TRY(sv_partition_type((sv_bytes *)own->texts.data, own->texts.size / sizeof(sv_bytes),
                             is_sample, &field.type, err));
    return sv_field_copy(&field, &schema->arena, &schema->root.children[schema->root.child_count++],
                         err);
}

static sv_status make_schema(columns *all, bool is_sample, sv_schema *out, sv_error *err)
{
    out->root.children = sv_arena_alloc(&out->arena, all->count, sizeof(sv_field));
    if (!out->root.children)
        return sv_fail_memory(err);
    for (size_t i = 0; i < all->count; i++)
        SV_TRY(add_field(all, i, is_sample, out, err));
    return sv_schema_finish(out, err);
}

sv_status sv_partition_columns(const sv_found *entries, size_t count, bool is_sample,
                               sv_schema *out, sv_error *err)
{
    columns all = {0};
    sv_status status = gather_values(entries, count, &all, err);
    if (status == SV_OK)
        status = make_schema(&all, is_sample, out, err);
    for (size_t i = 0; i < all.count; i++)
        sv_buffer_free(&all.items[i].texts);
    sv_buffer_free(&all.list);
    return status;
}
