/* table_keys.c: the keys of [table], and those that [mount] can give to all tables. */
#include "conf/key.h"
#include "conf/values.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/mysql/url.h"

static sv_status set_path(const sv_key_target *target, const char *value, sv_error *err)
{
    if (target->table->path)
        return sv_fail(err, SV_INVALID, "a table has a path or a url, not both");
    if (!strcmp(target->key, "url") && !sv_path_is_url(value))
        return sv_fail(err, SV_INVALID, "write it as mysql://USER@HOST/DATABASE/TABLE");
    target->table->options.may_be_pattern = true;
    SV_TRY(sv_mysql_url_check(value, true, err));
    return sv_config_path(value, target->directory, sv_key_arena(target), &target->table->path,
                          err);
}

static sv_status add_sort(const sv_key_target *target, sv_bytes item, bool is_checked,
                          sv_error *err)
{
    sv_table_settings *table = target->table;
    sv_sort_setting sort = {
        .order = SV_ASCENDING, .is_checked = is_checked, .origin = target->origin};
    if (sv_config_cut_order(&item))
        sort.order = SV_DESCENDING;
    SV_TRY(sv_config_text(item, sv_key_arena(target), &sort.column, err));
    for (size_t i = 0; i < table->sort_count; i++)
        if (!strcmp(table->sorts[i].column, sort.column))
            return sv_fail(err, SV_INVALID, "the order of \"%s\" is already given", sort.column);
    table->sorts = sv_config_append(sv_key_arena(target), table->sorts, table->sort_count++, &sort,
                                    sizeof sort);
    return table->sorts ? SV_OK : sv_fail_memory(err);
}

/* A list is refused: it reads like ORDER BY, whose later columns are not in order by themselves,
 * and trusting them would lose rows. */
static sv_status set_sorted(const sv_key_target *target, const char *value, sv_error *err)
{
    sv_names items;
    SV_TRY(sv_config_split(value, sv_key_arena(target), &items, err));
    if (items.count > 1)
        return sv_fail(err, SV_INVALID,
                       "name one column: the first, if the table is ordered by several; repeat "
                       "the key for each column that is in order by itself");
    bool is_checked = strcmp(target->key, "sorted") != 0;
    return add_sort(target, sv_bytes_of(items.items[0]), is_checked, err);
}

static bool are_same_names(sv_names a, sv_names b)
{
    bool are_same = a.count == b.count;
    for (size_t i = 0; are_same && i < a.count; i++)
        are_same = !strcmp(a.items[i], b.items[i]);
    return are_same;
}

static sv_status set_index(const sv_key_target *target, const char *value, sv_error *err)
{
    sv_table_settings *table = target->table;
    sv_index_setting index = {.origin = target->origin};
    SV_TRY(sv_config_names(value, sv_key_arena(target), &index.columns, err));
    for (size_t i = 0; i < table->index_count; i++)
        if (are_same_names(table->indexes[i].columns, index.columns))
            return sv_fail(err, SV_INVALID, "this index is already given");
    table->indexes = sv_config_append(sv_key_arena(target), table->indexes, table->index_count++,
                                      &index, sizeof index);
    return table->indexes ? SV_OK : sv_fail_memory(err);
}

static sv_status set_text(const sv_key_target *target, const char *value, sv_error *err)
{
    sv_names columns;
    SV_TRY(sv_config_names(value, sv_key_arena(target), &columns, err));
    target->table->options.text_columns = columns.items;
    target->table->options.text_column_count = columns.count;
    target->table->text_origin = target->origin;
    return SV_OK;
}

static sv_status set_require(const sv_key_target *target, const char *value, sv_error *err)
{
    SV_TRY(sv_path_conceal(value, sv_key_arena(target), &value, err));
    return sv_key_name(value, &target->table->options.required_marker, err);
}

/* A relative path starts from the configuration's directory, like any other. A bare name is one in
 * the table's own metadata directory. */
static sv_status set_metadata(const sv_key_target *target, const char *value, sv_error *err)
{
    const char **file = &target->table->options.metadata_file;
    return strchr(value, '/')
               ? sv_config_path(value, target->directory, sv_key_arena(target), file, err)
               : sv_key_name(value, file, err);
}

const sv_config_key sv_table_keys[] = {
    {"path", SV_INI_SINGLE, .set = set_path},
    {"url", SV_INI_SINGLE, .set = set_path},
    {"assert_sorted", SV_INI_LIST, .set = set_sorted, .may_repeat = true},
    {"sorted", SV_INI_LIST, .set = set_sorted, .may_repeat = true},
    {"index", SV_INI_LIST, .set = set_index, .may_repeat = true},
    {"text", SV_INI_LIST, .set = set_text},
    {"require", SV_INI_SINGLE, .set = set_require},
    {"metadata", SV_INI_SINGLE, .set = set_metadata},
    {0},
};

static sv_table_options *options_of(const sv_key_target *target)
{
    return target->table ? &target->table->options : &target->settings->table_options;
}

static sv_status set_schema(const sv_key_target *target, const char *value, sv_error *err)
{
    bool is_last = false;
    SV_TRY(sv_config_either(value, "union", "last", &is_last, err));
    options_of(target)->schema_rule = is_last ? SV_SCHEMA_LAST : SV_SCHEMA_UNION;
    return SV_OK;
}

static sv_status set_raw(const sv_key_target *target, const char *value, sv_error *err)
{
    if (target->table)
        target->table->has_raw = true;
    return sv_config_switch(value, &options_of(target)->is_raw, err);
}

static sv_status set_roots(const sv_key_target *target, const char *value, sv_error *err)
{
    sv_names *roots = &options_of(target)->roots;
    SV_TRY(sv_config_names(value, sv_key_arena(target), roots, err));
    for (const char **root = (const char **)roots->items; root < roots->items + roots->count;
         root++)
        if (!sv_path_is_url(*root)) /* a URL is only compared with others, as it is written */
            SV_TRY(sv_config_path(*root, target->directory, sv_key_arena(target), root, err));
    return SV_OK;
}

static sv_status set_password_file(const sv_key_target *target, const char *value, sv_error *err)
{
    return sv_config_path(value, target->directory, sv_key_arena(target),
                          &options_of(target)->password_file, err);
}

static sv_status set_option_file(const sv_key_target *target, const char *value, sv_error *err)
{
    return sv_config_path(value, target->directory, sv_key_arena(target),
                          &options_of(target)->option_file, err);
}

const sv_config_key sv_source_keys[] = {
    {"schema", SV_INI_SINGLE, .set = set_schema},
    {"raw", SV_INI_FLAG, .set = set_raw},
    {"roots", SV_INI_LIST, .set = set_roots},
    {"password_file", SV_INI_SINGLE, .set = set_password_file},
    {"option_file", SV_INI_SINGLE, .set = set_option_file},
    {0},
};
