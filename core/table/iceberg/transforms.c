#include "core/table/iceberg/transforms.h"

#include <math.h>

#include "core/column/ascii.h"
#include "core/table/iceberg/values.h"
#include "core/table/lake/types.h"
#include "core/time/calendar.h"

enum { FIRST_PARTITION_ID = 1000, SECONDS_PER_HOUR = 3600 };

static void read_transform(sv_bytes text, sv_partition_field *out)
{
    static const char *const names[] = {
        [SV_TRANSFORM_VOID] = "void",      [SV_TRANSFORM_IDENTITY] = "identity",
        [SV_TRANSFORM_BUCKET] = "bucket[", [SV_TRANSFORM_TRUNCATE] = "truncate[",
        [SV_TRANSFORM_YEAR] = "year",      [SV_TRANSFORM_MONTH] = "month",
        [SV_TRANSFORM_DAY] = "day",        [SV_TRANSFORM_HOUR] = "hour"};
    for (sv_transform kind = SV_TRANSFORM_VOID; kind <= SV_TRANSFORM_HOUR; kind++) {
        if (!sv_text_starts_with_word(text, names[kind]))
            continue;
        sv_bytes rest = {text.data + strlen(names[kind]), text.size - strlen(names[kind])};
        out->width = sv_digits_value(sv_text_take_digits(&rest));
        if (kind == SV_TRANSFORM_BUCKET || kind == SV_TRANSFORM_TRUNCATE
                ? out->width > 0 && out->width <= INT32_MAX && sv_text_is_word(rest, "]")
                : sv_text_is_word(text, names[kind]))
            out->transform = kind;
    }
}

sv_status sv_partition_spec_parse(int64_t id, sv_json fields, sv_arena *arena,
                                  sv_partition_spec *out, sv_error *err)
{
    enum { SOURCE, ID, TRANSFORM, COUNT };
    sv_partition_field *items = sv_arena_alloc(arena, sv_json_length(fields), sizeof *items);
    if (!items)
        return sv_fail_memory(err);
    *out = (sv_partition_spec){.id = id, .fields = items, .is_unpartitioned = true};
    for (sv_json field; sv_json_next(&fields, &field); out->count++) {
        sv_json parts[COUNT];
        sv_json_get_all(field, (const char *const[]){"source-id", "field-id", "transform"}, COUNT,
                        parts);
        sv_partition_field *item = &items[out->count];
        item->source_id = sv_json_integer_or(parts[SOURCE], -1);
        item->id = (int32_t)sv_json_integer_or(parts[ID], FIRST_PARTITION_ID + (int64_t)out->count);
        sv_bytes name;
        SV_TRY(sv_json_text(parts[TRANSFORM], arena, &name, err));
        read_transform(name, item);
        out->is_unpartitioned &= item->transform == SV_TRANSFORM_VOID;
    }
    return SV_OK;
}

/* The first second of a year, month, day or hour, counted from 1970. */
static sv_i128 start_of_period(sv_transform transform, int64_t period)
{
    if (transform == SV_TRANSFORM_HOUR || transform == SV_TRANSFORM_DAY)
        return (sv_i128)period *
               (transform == SV_TRANSFORM_HOUR ? SECONDS_PER_HOUR : SV_SECONDS_PER_DAY);
    int64_t months = transform == SV_TRANSFORM_YEAR ? period * 12 : period;
    int64_t years = sv_floor_divide(months, 12);
    sv_date first = {1970 + years, (int)(months - years * 12) + 1, 1};
    return (sv_i128)sv_days_of_date(first) * SV_SECONDS_PER_DAY;
}

static bool bound_of_period(sv_transform transform, const sv_type *source, sv_bytes bytes,
                            bool is_upper, sv_value *out)
{
    sv_value period;
    if ((source->kind != SV_KIND_TIMESTAMP &&
         (source->kind != SV_KIND_DATE || transform == SV_TRANSFORM_HOUR)) ||
        !sv_iceberg_decode(&(sv_type){.kind = SV_KIND_INTEGER, .bits = 64}, bytes, &period) ||
        period.i64 != (int32_t)period.i64)
        return false;
    /* Iceberg 0.10 and earlier put values before 1970 one partition too high. */
    int64_t earliest = period.i64 <= 0 ? period.i64 - 1 : period.i64;
    sv_i128 second = start_of_period(transform, is_upper ? period.i64 + 1 : earliest);
    sv_i128 bound = source->kind == SV_KIND_DATE ? second / SV_SECONDS_PER_DAY
                                                 : second * sv_power_of_ten(source->scale);
    out->i64 = (int64_t)(bound - is_upper);
    return out->i64 == bound - is_upper;
}

static bool bound_of_truncation(int64_t width, const sv_type *source, sv_bytes bytes, bool is_upper,
                                sv_arena *arena, sv_value *out)
{
    if (!sv_iceberg_decode(source, bytes, out))
        return false;
    if (source->kind == SV_KIND_TEXT || source->kind == SV_KIND_BINARY)
        return !is_upper || sv_bytes_after_prefix(bytes, arena, &out->bytes);
    if (source->kind != SV_KIND_INTEGER && source->kind != SV_KIND_DECIMAL)
        return false;
    int64_t more = is_upper ? width - 1 : 0;
    if (sv_type_storage(source) == SV_STORAGE_I128)
        return !__builtin_add_overflow(out->i128, more, &out->i128);
    return !__builtin_add_overflow(out->i64, more, &out->i64);
}

static bool find_bound(const sv_partition_field *field, const sv_type *source, sv_bytes bytes,
                       bool is_upper, sv_arena *arena, sv_value *out)
{
    if (field->transform == SV_TRANSFORM_IDENTITY)
        return sv_iceberg_decode(source, bytes, out) &&
               !(source->kind == SV_KIND_FLOAT && isnan(out->f64));
    if (field->transform == SV_TRANSFORM_TRUNCATE)
        return bound_of_truncation(field->width, source, bytes, is_upper, arena, out);
    return field->transform >= SV_TRANSFORM_YEAR &&
           bound_of_period(field->transform, source, bytes, is_upper, out);
}

/* Truncating one of the least integers wraps around to one of the greatest, which is then no
 * multiple of the width. */
static bool has_wrapped(const sv_partition_field *field, const sv_type *source, sv_bytes upper)
{
    sv_value value;
    return field->transform == SV_TRANSFORM_TRUNCATE && source->kind == SV_KIND_INTEGER &&
           sv_iceberg_decode(source, upper, &value) && value.i64 % field->width != 0;
}

void sv_transform_bounds(const sv_partition_field *field, const sv_type *source, sv_bytes lower,
                         sv_bytes upper, sv_arena *arena, sv_summary *out)
{
    out->has_min = !has_wrapped(field, source, upper) &&
                   find_bound(field, source, lower, false, arena, &out->min);
    out->has_max = find_bound(field, source, upper, true, arena, &out->max);
}

static uint32_t rotate_left(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t scramble(uint32_t word)
{
    return rotate_left(word * 0xCC9E2D51, 15) * 0x1B873593;
}

/* MurmurHash3 for x86, with 32 bits and a seed of 0. */
static uint32_t murmur3(sv_bytes bytes)
{
    uint32_t hash = 0, tail = 0;
    size_t whole = bytes.size & ~(size_t)3;
    for (size_t at = 0; at < whole; at += 4)
        hash = rotate_left(hash ^ scramble(sv_load_u32(bytes.data + at)), 13) * 5 + 0xE6546B64;
    for (size_t at = bytes.size; at > whole; at--)
        tail = tail << 8 | bytes.data[at - 1];
    hash ^= scramble(tail) ^ (uint32_t)bytes.size;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
}

int64_t sv_bucket_of(const sv_type *type, const sv_value *value, int64_t bucket_count)
{
    uint8_t number[sizeof(sv_i128)];
    sv_bytes bytes = {number, sizeof(int64_t)};
    sv_storage storage = sv_type_storage(type);
    if (type->kind == SV_KIND_DECIMAL) {
        sv_u128 unscaled = (sv_u128)(storage == SV_STORAGE_I64 ? value->i64 : value->i128);
        for (size_t i = sizeof number; i-- > 0; unscaled >>= 8)
            number[i] = (uint8_t)unscaled;
        bytes = sv_shortest_big_endian((sv_bytes){number, sizeof number});
    } else if (storage == SV_STORAGE_BYTES) {
        bytes = value->bytes;
        /* Old Java mis-hashed the characters above U+FFFF, which these bytes start. */
        for (size_t i = 0; type->kind == SV_KIND_TEXT && i < bytes.size; i++)
            if (bytes.data[i] >= 0xF0)
                return -1;
    } else if (storage == SV_STORAGE_I64 && type->kind != SV_KIND_BOOLEAN) {
        /* Nanoseconds are hashed as microseconds. */
        sv_store_u64(number,
                     (uint64_t)(type->scale == 9 ? sv_floor_divide(value->i64, 1000) : value->i64));
    } else {
        return -1;
    }
    return (murmur3(bytes) & INT32_MAX) % bucket_count;
}
