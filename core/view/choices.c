#include "core/view/choices.h"

#include "core/filter/eval/derivation.h"
#include "core/filter/parse/parse.h"

/* The position of the column with this name, or the count. */
static size_t find_name(const sv_columns *columns, const char *name)
{
    size_t at = 0;
    while (at < columns->count && strcmp(columns->items[at].name, name) != 0)
        at++;
    return at;
}

static sv_status check_new_names(const sv_choices *choices, const sv_columns *output, sv_error *err)
{
    for (size_t i = 0; i < choices->renamed.count; i++) {
        const char *name = choices->new_names[i];
        size_t uses = 0;
        for (size_t at = 0; at < output->count; at++)
            uses += strcmp(output->items[at].name, name) == 0;
        if (uses > 1)
            return sv_fail(err, SV_INVALID, "rename: two columns would be named \"%s\"", name);
    }
    return SV_OK;
}

static bool is_part_of(const sv_field *field, const sv_field *whole)
{
    while (field &&
           (field = field->derivation ? field->derivation->source : field->parent) != whole)
        continue;
    return field != NULL;
}

/* A field that was picked goes with the column that it is part of. */
static bool is_dropped(const sv_choices *choices, const sv_column *column)
{
    for (size_t i = 0; i < choices->dropped.count; i++)
        if (is_part_of(column->field, choices->dropped.items[i].field))
            return true;
    return find_name(&choices->dropped, column->name) < choices->dropped.count;
}

/* Dropping or renaming a field inside a column of the output would silently do nothing. */
static sv_status check_not_inside(const char *option, const sv_column *named,
                                  const sv_choices *choices, sv_error *err)
{
    for (size_t i = 0; i < choices->columns.count; i++) {
        const sv_column *whole = &choices->columns.items[i];
        if (is_part_of(named->field, whole->field) && !is_dropped(choices, whole))
            return sv_fail(err, SV_INVALID,
                           "%s: \"%s\" is part of a column; pick that column's fields first, as in "
                           "@cols.%s.*",
                           option, named->name, whole->name);
    }
    return SV_OK;
}

static sv_status check_fields_named(const sv_choices *choices, sv_error *err)
{
    for (size_t i = 0; i < choices->dropped.count; i++)
        SV_TRY(check_not_inside("drop", &choices->dropped.items[i], choices, err));
    for (size_t i = 0; i < choices->renamed.count; i++) {
        const sv_column *renamed = &choices->renamed.items[i];
        if (find_name(&choices->columns, renamed->name) == choices->columns.count)
            SV_TRY(check_not_inside("rename", renamed, choices, err));
    }
    return SV_OK;
}

sv_status sv_choices_output(const sv_choices *choices, sv_arena *arena, sv_columns *out,
                            sv_error *err)
{
    *out = choices->columns;
    if (choices->dropped.count == 0 && choices->renamed.count == 0)
        return SV_OK;
    sv_column *items = sv_arena_alloc(arena, choices->columns.count, sizeof *items);
    if (!items)
        return sv_fail_memory(err);
    *out = (sv_columns){items, 0};
    for (size_t i = 0; i < choices->columns.count; i++) {
        sv_column column = choices->columns.items[i];
        if (is_dropped(choices, &column))
            continue;
        size_t renamed = find_name(&choices->renamed, column.name);
        if (renamed < choices->renamed.count)
            column.name = choices->new_names[renamed];
        items[out->count++] = column;
    }
    if (out->count == 0 && choices->dropped.count)
        return sv_fail(err, SV_INVALID, "drop: no column is left");
    SV_TRY(check_fields_named(choices, err));
    return check_new_names(choices, out, err);
}

static sv_status check_tree(const sv_field *field, sv_error *err)
{
    if (field->is_in_conflict)
        return sv_fail(err, SV_CORRUPT, "%s", field->unreadable);
    for (uint32_t i = 0; i < field->child_count; i++)
        SV_TRY(check_tree(&field->children[i], err));
    return SV_OK;
}

static sv_status check_field(const sv_field *field, sv_error *err)
{
    field = sv_derivation_source(field);
    for (const sv_field *above = field->parent; above; above = above->parent)
        if (above->is_in_conflict)
            return check_tree(above, err);
    return check_tree(field, err);
}

static sv_status check_filter(const sv_filter *filter, sv_error *err)
{
    for (size_t i = 0; filter && i < filter->child_count; i++)
        SV_TRY(check_filter(filter->children[i], err));
    for (size_t i = 0; filter && filter->kind == SV_FILTER_TEST && i < filter->test->input_count;
         i++)
        SV_TRY(check_field(filter->test->inputs[i], err));
    return SV_OK;
}

sv_status sv_choices_check_conflicts(const sv_choices *choices, const sv_columns *columns,
                                     sv_error *err)
{
    SV_TRY(check_filter(choices->query.filter, err));
    for (const sv_query *query = choices->query.within; query; query = query->within)
        SV_TRY(check_filter(query->filter, err));
    for (size_t i = 0; i < choices->key_count; i++)
        SV_TRY(check_field(choices->keys[i].column.field, err));
    for (size_t i = 0; i < choices->view_key_count; i++)
        SV_TRY(check_field(choices->view_keys[i].column.field, err));
    for (size_t i = 0; columns && i < columns->count; i++)
        SV_TRY(check_field(columns->items[i].field, err));
    return SV_OK;
}

sv_status sv_choices_order(const sv_choices *choices, sv_query *query, sv_columns columns,
                           sv_arena *arena, sv_order_request *out, sv_error *err)
{
    size_t key_count = choices->key_count + choices->view_key_count;
    sv_order_key *keys = sv_arena_alloc(arena, key_count, sizeof *keys);
    sv_value_style *styles = sv_arena_alloc(arena, columns.count, sizeof *styles);
    if (!keys || !styles)
        return sv_fail_memory(err);
    /* A named view's own keys break the ties of the path's. */
    for (size_t i = 0; i < key_count; i++)
        keys[i] =
            i < choices->key_count ? choices->keys[i] : choices->view_keys[i - choices->key_count];
    for (size_t i = 0; i < columns.count; i++)
        styles[i] = sv_dialect_style_of(&choices->dialect, columns.items[i].field);
    *out = (sv_order_request){.query = query,
                              .columns = columns,
                              .keys = keys,
                              .key_count = key_count,
                              .is_distinct = choices->is_distinct,
                              .styles = styles,
                              .offset = query->offset,
                              .limit = query->limit};
    query->offset = 0;
    query->limit = SV_NO_LIMIT;
    return SV_OK;
}

sv_status sv_columns_round(const sv_columns *columns, const sv_dialect *dialect, sv_arena *arena,
                           sv_columns *out, sv_error *err)
{
    *out = *columns;
    if (dialect->style.rounding.count == 0 && !dialect->field_settings)
        return SV_OK;
    sv_column *items = sv_arena_copy(arena, columns->items, columns->count * sizeof *items);
    if (!items)
        return sv_fail_memory(err);
    out->items = items;
    for (size_t i = 0; i < columns->count; i++) {
        sv_rounding rounding = sv_dialect_style_of(dialect, columns->items[i].field).rounding;
        if (rounding.count > 0)
            SV_TRY(sv_column_rounded(&columns->items[i], rounding.places[rounding.count - 1], arena,
                                     &items[i], err));
    }
    return SV_OK;
}
