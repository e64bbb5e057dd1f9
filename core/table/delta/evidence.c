#include "core/table/delta/evidence.h"

#include <math.h>

#include "core/column/literal.h"
#include "core/table/delta/schema.h"
#include "core/table/lake/types.h"

enum { MICROS_PER_MILLI = 1000, MICROS_PER_MINUTE = 60000000 };

/* Some writers spell a key in another case than the schema does. */
static sv_json find_partition_value(sv_json values, const char *name)
{
    sv_json value = sv_json_get(values, name);
    if (value.size)
        return value;
    for (sv_json key; sv_json_next_member(&values, &key, &value);)
        if (sv_json_is_word(key, name))
            return value;
    return (sv_json){0};
}

static sv_status read_partition_value(const sv_lake_entry *entry, const sv_field *field,
                                      sv_arena *arena, sv_value *out, bool *is_null, sv_error *err)
{
    sv_json value = find_partition_value(entry->partition, sv_physical_name(field));
    sv_bytes text = {0};
    if (sv_json_is_set(value))
        SV_TRY(sv_json_text(value, arena, &text, err));
    *is_null = text.size == 0 || field->type.kind == SV_KIND_NULL;
    out->bytes = text;
    if (*is_null || sv_type_storage(&field->type) == SV_STORAGE_BYTES)
        return SV_OK;
    sv_status status = sv_value_parse(&field->type, text, arena, out, err);
    if (status == SV_INVALID)
        status = err->status = SV_CORRUPT;
    return sv_field_add_context(field, status, err);
}

sv_status sv_delta_constants(const sv_lake *lake, const sv_candidate *file, sv_arena *arena,
                             sv_buffer *to, sv_error *err)
{
    const sv_delta_snapshot *delta = (const sv_delta_snapshot *)lake;
    for (size_t i = 0; i < delta->partition_count; i++) {
        sv_constant constant = {.field = delta->partition_columns[i]};
        bool is_null = false;
        SV_TRY(read_partition_value(&file->entry, constant.field, arena, &constant.value, &is_null,
                                    err));
        if (!is_null)
            SV_TRY(sv_buffer_append(to, &constant, sizeof constant, err));
    }
    return SV_OK;
}

/* Statistics nest as the schema does. */
static sv_json find_statistic(sv_json values, const sv_field *field)
{
    return field->parent
               ? sv_json_get(find_statistic(values, field->parent), sv_physical_name(field))
               : values;
}

static bool drop_suffix(sv_bytes *text, const char *suffix)
{
    size_t size = strlen(suffix);
    if (text->size < size || memcmp(text->data + text->size - size, suffix, size) != 0)
        return false;
    text->size -= size;
    return true;
}

/* A bound may be a prefix. U+FFFD may stand for whatever was cut in two, and writers append
 * characters to a maximum that do not always raise it enough. */
static bool read_text_bound(sv_bytes text, int side, sv_arena *scratch, sv_value *out)
{
    const uint8_t *replaced = memmem(text.data, text.size, "\xEF\xBF\xBD", 3);
    if (replaced)
        text.size = (size_t)(replaced - text.data);
    out->bytes = text;
    if (side < 0)
        return true;
    while (drop_suffix(&text, "\x7F") || drop_suffix(&text, "\xF4\x8F\xBF\xBF"))
        continue;
    return sv_bytes_after_prefix(text, scratch, &out->bytes);
}

/* Reads a minimum (side -1) or a maximum (side 1), widened as far as writers have erred. */
static bool read_bound(sv_json bound, const sv_type *type, int side, sv_arena *scratch,
                       sv_value *out)
{
    sv_bytes text;
    sv_error ignored;
    /* Parsing a literal of any type takes several times as long. */
    if (type->kind == SV_KIND_INTEGER && sv_json_integer(bound, &out->i64))
        return out->i64 >> (type->bits - 1) == out->i64 >> 63; /* whether it fits */
    if (!sv_json_is_set(bound) || sv_json_text(bound, scratch, &text, &ignored) != SV_OK)
        return false;
    if (type->kind == SV_KIND_TEXT)
        return sv_json_is_string(bound) && read_text_bound(text, side, scratch, out);
    if (sv_value_parse(type, text, scratch, out, &ignored) != SV_OK)
        return false;
    if (type->kind == SV_KIND_FLOAT) {
        /* The column may have been a float when the bound was printed. */
        float narrow = (float)out->f64;
        if (isfinite(narrow))
            out->f64 = nextafterf(narrow, (float)side * INFINITY);
        return !isnan(narrow);
    }
    if (type->kind != SV_KIND_TIMESTAMP)
        return true;
    /* Bounds are cut to milliseconds, and a zone's offset has been cut to minutes. */
    bool has_offset = type->is_utc && text.data[text.size - 1] != 'Z';
    int64_t slack = MICROS_PER_MILLI - 1 + (has_offset ? MICROS_PER_MINUTE : 0);
    return !__builtin_add_overflow(out->i64, side * slack, &out->i64);
}

static void summarise_statistics(const sv_subject *subject, const sv_field *field,
                                 sv_summary *summary)
{
    enum { MIN, MAX, NULLS, COUNT };
    sv_json parts[COUNT];
    sv_json_get_all(subject->entry->statistics,
                    (const char *const[]){"minValues", "maxValues", "nullCount"}, COUNT, parts);
    /* Both extremes stay true when rows are deleted. Writers differ on whether a field's count
     * includes the rows in which its struct is NULL. */
    int64_t null_count = sv_json_integer_or(find_statistic(parts[NULLS], field), -1);
    summary->may_be_null = null_count != 0 || field->parent->parent;
    if (null_count > 0 && null_count == subject->entry->row_count) {
        summary->may_have_value = summary->may_be_nan = false;
        return;
    }
    /* delta-rs has written decimals through doubles, and unscaled. */
    if (field->type.kind == SV_KIND_DECIMAL || field->origin == SV_DECLARED_BINARY)
        return;
    summary->has_min = read_bound(find_statistic(parts[MIN], field), &field->type, -1,
                                  subject->scratch, &summary->min);
    summary->has_max = read_bound(find_statistic(parts[MAX], field), &field->type, 1,
                                  subject->scratch, &summary->max);
    if (summary->has_min && summary->has_max &&
        sv_value_compare(sv_type_storage(&field->type), &summary->min, &summary->max) > 0)
        summary->has_min = summary->has_max = false;
}

void sv_delta_summarise(const sv_subject *subject, const sv_field *field, sv_summary *summary)
{
    if (field->type.kind == SV_KIND_NULL)
        return;
    if (!field->is_never_stored) {
        summarise_statistics(subject, field, summary);
        return;
    }
    sv_value value;
    bool is_null = false;
    sv_error ignored; /* the file is kept, and fails when it is added to the table */
    if (read_partition_value(subject->entry, field, subject->scratch, &value, &is_null, &ignored) ==
        SV_OK)
        *summary = sv_summary_of_value(&field->type, is_null ? NULL : &value);
}
