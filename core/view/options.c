/* options.c: one function per option, and a table of them. */
#include "core/view/options.h"

#include "core/base/percent.h"
#include "core/base/utf8.h"
#include "core/filter/parse/name_hint.h"
#include "core/filter/parse/parse.h"
#include "core/output/formats.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    sv_names values; /* still percent-encoded: the items of a list, or else one or none */
    const sv_columns *columns;
    sv_arena *arena;
    sv_choices *choices;
} setting;

static sv_status decode(const setting *given, const char *text, const char **out, sv_error *err)
{
    return sv_percent_decode_text(sv_bytes_of(text), given->arena, out, err);
}

static sv_status decode_value(const setting *given, const char **out, sv_error *err)
{
    return decode(given, given->values.items[0], out, err);
}

static sv_status parse_count(const char *text, uint64_t *out, sv_error *err)
{
    if (!text[0] || text[strspn(text, "0123456789")])
        return sv_fail(err, SV_INVALID, "\"%s\" is not a count; write digits only", text);
    uint64_t count = 0;
    for (const char *at = text; *at; at++)
        if (__builtin_mul_overflow(count, 10, &count) ||
            __builtin_add_overflow(count, *at - '0', &count))
            return sv_fail(err, SV_INVALID, "%s is too large", text);
    *out = count;
    return SV_OK;
}

static sv_status set_count(const setting *given, uint64_t *out, sv_error *err)
{
    const char *text = NULL;
    SV_TRY(decode_value(given, &text, err));
    return parse_count(text, out, err);
}

static sv_status set_limit(const setting *given, sv_error *err)
{
    return set_count(given, &given->choices->query.limit, err);
}

static sv_status set_offset(const setting *given, sv_error *err)
{
    return set_count(given, &given->choices->query.offset, err);
}

static sv_status set_sample(const setting *given, sv_error *err)
{
    const char *text = NULL;
    SV_TRY(decode_value(given, &text, err));
    char *end = NULL;
    double share = strtod(text, &end);
    if (text[strspn(text, "0123456789.eE-")] || *end || !(share > 0 && share <= 1))
        return sv_fail(err, SV_INVALID,
                       "\"%s\" is not a share above 0 and up to 1; one row in a hundred is 0.01",
                       text);
    given->choices->query.sample_share = share;
    return SV_OK;
}

sv_status sv_columns_pick(sv_names names, const sv_columns *among, sv_arena *arena, sv_columns *out,
                          sv_error *err)
{
    sv_column *picked = sv_arena_alloc(arena, names.count, sizeof *picked);
    if (!picked)
        return sv_fail_memory(err);
    for (size_t i = 0; i < names.count; i++) {
        SV_TRY(sv_column_find(sv_bytes_of(names.items[i]), among, arena, &picked[i], err));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (picked[earlier].field == picked[i].field)
                return sv_fail(err, SV_INVALID, "column \"%s\" is named twice", picked[i].name);
    }
    *out = (sv_columns){picked, names.count};
    return SV_OK;
}

static sv_status find_ordered_column(const char *name, const sv_columns *among, sv_arena *arena,
                                     sv_column *out, sv_error *err)
{
    SV_TRY(sv_column_select(sv_bytes_of(name), among, arena, out, err));
    return sv_order_check_key(out, err);
}

static sv_status select_columns(const setting *given, sv_names names, sv_columns *out,
                                sv_error *err)
{
    return sv_columns_select(names.items, names.count, given->columns, given->arena, out, err);
}

static sv_status set_columns(const setting *given, sv_error *err)
{
    return select_columns(given, given->values, &given->choices->columns, err);
}

static sv_status set_drop(const setting *given, sv_error *err)
{
    return select_columns(given, given->values, &given->choices->dropped, err);
}

static sv_status set_rename(const setting *given, sv_error *err)
{
    size_t count = given->values.count;
    const char **old_names = sv_arena_alloc(given->arena, count, sizeof *old_names);
    const char **new_names = sv_arena_alloc(given->arena, count, sizeof *new_names);
    if (!old_names || !new_names)
        return sv_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *item = given->values.items[i], *colon = strrchr(item, ':');
        if (!colon || colon == item || !colon[1])
            return sv_fail(err, SV_INVALID, "\"%s\" is not OLD:NEW, such as id:NR", item);
        old_names[i] = sv_arena_copy(given->arena, item, (size_t)(colon - item));
        if (!old_names[i])
            return sv_fail_memory(err);
        SV_TRY(decode(given, colon + 1, &new_names[i], err));
        if (!sv_utf8_is_valid(sv_bytes_of(new_names[i])))
            return sv_fail(err, SV_INVALID, "the new name of \"%s\" is not UTF-8", old_names[i]);
    }
    given->choices->new_names = new_names;
    SV_TRY(select_columns(given, (sv_names){old_names, count}, &given->choices->renamed, err));
    if (given->choices->renamed.count != count)
        return sv_fail(err, SV_INVALID, "\"*\" stands for several columns; name each one");
    return SV_OK;
}

static sv_status set_sort(const setting *given, sv_error *err)
{
    sv_order_key *keys = sv_arena_alloc(given->arena, given->values.count, sizeof *keys);
    if (!keys)
        return sv_fail_memory(err);
    for (size_t i = 0; i < given->values.count; i++) {
        const char *item = given->values.items[i];
        keys[i].is_descending = item[0] == '-';
        SV_TRY(find_ordered_column(item + keys[i].is_descending, given->columns, given->arena,
                                   &keys[i].column, err));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (!strcmp(keys[earlier].column.name, keys[i].column.name))
                return sv_fail(err, SV_INVALID, "column \"%s\" is named twice",
                               keys[i].column.name);
    }
    given->choices->keys = keys;
    given->choices->key_count = given->values.count;
    return SV_OK;
}

static sv_status set_distinct(const setting *given, sv_error *err)
{
    (void)err;
    given->choices->is_distinct = true;
    return SV_OK;
}

static sv_status set_by(const setting *given, sv_error *err)
{
    sv_column *by = &given->choices->by;
    if (by->field)
        return sv_fail(err, SV_INVALID, "it is given twice; choose a value of \"%s\" in between",
                       by->name);
    return find_ordered_column(given->values.items[0], given->columns, given->arena, by, err);
}

/* Reads the "csv" at the start of a value, and moves past it and the dot after it. */
static sv_status take_format(const char **text, const char *example, const sv_output_format **out,
                             sv_error *err)
{
    char name[32];
    size_t size_bytes = strcspn(*text, ".=");
    snprintf(name, sizeof name, "data.%.*s", (int)SV_MIN(size_bytes, sizeof name / 2), *text);
    *out = sv_output_format_find(name);
    *text += size_bytes + ((*text)[size_bytes] != '\0');
    return *out ? SV_OK
                : sv_fail(err, SV_INVALID,
                          "the format is csv, tsv, jsonl, dat or parquet, as in %s", example);
}

static sv_status set_each(const setting *given, sv_error *err)
{
    sv_choices *choices = given->choices;
    const char *text = given->values.items[0];
    SV_TRY(take_format(&text, "@each.csv.COLUMN", &choices->each_format, err));
    if (!text[0])
        return sv_fail(err, SV_INVALID, "it needs a column, as in @each.csv.COLUMN");
    choices->part_format = NULL;
    return find_ordered_column(text, given->columns, given->arena, &choices->by, err);
}

static sv_status set_parts(const setting *given, sv_error *err)
{
    sv_choices *choices = given->choices;
    const char *text = NULL;
    SV_TRY(decode_value(given, &text, err));
    bool has_count = strpbrk(text, ".=") != NULL;
    SV_TRY(take_format(&text, "@parts.csv.8", &choices->part_format, err));
    if (has_count)
        SV_TRY(parse_count(text, &choices->part_count, err));
    choices->by = (sv_column){0}; /* the later of the two decides what is listed */
    return has_count && choices->part_count == 0
               ? sv_fail(err, SV_INVALID, "there must be at least 1 part")
               : SV_OK;
}

static sv_status set_codec(const setting *given, sv_error *err)
{
    static const struct {
        const char *name;
        sv_codec codec;
    } codecs[] = {{"snappy", SV_CODEC_SNAPPY},
                  {"zstd", SV_CODEC_ZSTD},
                  {"gzip", SV_CODEC_GZIP},
                  {"none", SV_CODEC_NONE}};
    const char *name = NULL;
    SV_TRY(decode_value(given, &name, err));
    for (size_t i = 0; i < SV_COUNT_OF(codecs); i++) {
        if (strcmp(name, codecs[i].name) == 0) {
            given->choices->codec = codecs[i].codec;
            return SV_OK;
        }
    }
    return sv_fail(err, SV_INVALID, "no codec \"%s\"; choose snappy, zstd, gzip or none", name);
}

static sv_status set_off(const setting *given, sv_error *err)
{
    sv_names names = given->values;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = NULL;
        SV_TRY(decode(given, names.items[i], &name, err));
        SV_TRY(sv_steps_turn_off(&given->choices->query.off, sv_bytes_of(name), err));
    }
    return SV_OK;
}

static sv_status set_nonempty(const setting *given, sv_error *err)
{
    (void)err;
    given->choices->must_have_rows = true;
    return SV_OK;
}

static sv_status set_serial(const setting *given, sv_error *err)
{
    (void)err;
    given->choices->query.is_serial = true;
    return SV_OK;
}

/* The catalog has acted on it already. */
static sv_status skip_revision(const setting *given, sv_error *err)
{
    (void)given;
    (void)err;
    return SV_OK;
}

typedef struct {
    const char *name;
    const char *example; /* of a value; NULL if it takes none */
    sv_status (*set)(const setting *given, sv_error *err);
    bool is_list, may_repeat;
    sv_revision revision;
} option;

static const option options[] = {
    {"cols", "a,b", set_columns, .is_list = true},
    {"drop", "a,b", set_drop, .is_list = true},
    {"rename", "old:new", set_rename, .is_list = true},
    {"sort", "a,-b", set_sort, .is_list = true},
    {"distinct", .set = set_distinct},
    {"sample", "0.01", .set = set_sample},
    {"limit", "10", .set = set_limit},
    {"offset", "10", .set = set_offset},
    {"by", "COLUMN", set_by, .may_repeat = true},
    {"each", "csv.COLUMN", .set = set_each},
    {"parts", "csv", .set = set_parts},
    {"nonempty", .set = set_nonempty},
    {"codec", "zstd", .set = set_codec},
    {"off", "all", set_off, .is_list = true, .may_repeat = true},
    {"serial", .set = set_serial},
    {"version", "3", skip_revision, .revision.kind = SV_REVISION_NUMBER},
    {"asof", "2026-12-24", skip_revision, .revision.kind = SV_REVISION_AS_OF},
    {"ref", "main", skip_revision, .revision.kind = SV_REVISION_REF},
};

static const option *find_option(sv_bytes name)
{
    for (const option *known = options; known < options + SV_COUNT_OF(options); known++)
        if (sv_bytes_equal(name, sv_bytes_of(known->name)))
            return known;
    return NULL;
}

bool sv_option_is_revision(sv_bytes name, sv_revision *out)
{
    const option *known = find_option(name);
    if (known)
        *out = known->revision;
    return known && known->set == skip_revision;
}

static sv_status fail_unknown(const char *name, sv_error *err)
{
    sv_column names[SV_COUNT_OF(options) + SV_DIALECT_OPTION_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < SV_COUNT_OF(options); i++)
        names[count++] = (sv_column){.name = options[i].name};
    for (size_t i = 0; i < SV_DIALECT_OPTION_COUNT; i++)
        names[count++] = (sv_column){.name = sv_dialect_option_name(i)};
    char hint[SV_MESSAGE_BYTES / 2];
    sv_name_write_hint(&(sv_columns){names, count}, name, hint, sizeof hint);
    return sv_fail(err, SV_INVALID, "no option \"%s\"; %s", name, hint);
}

sv_status sv_option_set(const char *name, sv_names values, const sv_columns *columns,
                        sv_arena *arena, sv_choices *choices, sv_error *err)
{
    const option *known = find_option(sv_bytes_of(name));
    choices->given |= 1U << (known - options);
    return known->set(&(setting){values, columns, arena, choices}, err);
}

static sv_status split_value(const option *known, const char *value, sv_arena *arena, sv_names *out,
                             sv_error *err)
{
    size_t count = value != NULL;
    for (const char *at = value; known->is_list && *at; at++)
        count += *at == ',';
    const char **items = sv_arena_alloc(arena, count, sizeof *items);
    char *rest = sv_arena_printf(arena, "%s", value ? value : "");
    if (!items || !rest)
        return sv_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        items[i] = strsep(&rest, known->is_list ? "," : "");
    *out = (sv_names){items, count};
    return SV_OK;
}

static sv_status check_use(const option *known, const char *value, const sv_choices *choices,
                           sv_error *err)
{
    if (choices->given >> (known - options) & 1 && !known->may_repeat)
        return sv_fail(err, SV_INVALID, "@%s is given twice", known->name);
    if (known->example && !value)
        return sv_fail(err, SV_INVALID, "@%s needs a value, as in @%s.%s", known->name, known->name,
                       known->example);
    if (!known->example && value)
        return sv_fail(err, SV_INVALID, "@%s takes no value", known->name);
    return SV_OK;
}

sv_status sv_option_apply(const char *text, const sv_columns *columns, sv_arena *arena,
                          sv_choices *choices, sv_error *err)
{
    size_t name_bytes = strcspn(text, ".=");
    const char *name = sv_arena_copy(arena, text, name_bytes);
    const char *value = text[name_bytes] ? text + name_bytes + 1 : NULL;
    if (!name)
        return sv_fail_memory(err);
    const option *known = find_option(sv_bytes_of(name));
    sv_status status;
    if (known) {
        sv_names values;
        SV_TRY(check_use(known, value, choices, err));
        SV_TRY(split_value(known, value, arena, &values, err));
        status = sv_option_set(name, values, columns, arena, choices, err);
    } else {
        sv_bytes decoded;
        if (value)
            SV_TRY(sv_percent_decode(sv_bytes_of(value), arena, &decoded, err));
        status = sv_dialect_set(&choices->dialect, name, value ? &decoded : NULL, err);
    }
    if (status == SV_INVALID)
        sv_error_prefix(err, "@%s", name);
    return status == SV_NOT_FOUND ? fail_unknown(name, err) : status;
}
