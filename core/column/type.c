#include "core/column/type.h"

#include <stdio.h>
#include <xxhash.h>

sv_storage sv_type_storage(const sv_type *type)
{
    switch (type->kind) {
    case SV_KIND_INTEGER:
        return type->is_unsigned && type->bits == 64 ? SV_STORAGE_I128 : SV_STORAGE_I64;
    case SV_KIND_DECIMAL:
        if (type->precision > SV_MAX_I128_PRECISION)
            return SV_STORAGE_BYTES;
        return type->precision > SV_MAX_I64_PRECISION ? SV_STORAGE_I128 : SV_STORAGE_I64;
    case SV_KIND_FLOAT:
        return SV_STORAGE_F64;
    case SV_KIND_TIMESTAMP:
        return type->bits == 128 ? SV_STORAGE_I128 : SV_STORAGE_I64;
    default:
        if (sv_type_is_nested(type))
            return SV_STORAGE_NESTED;
        return type->kind >= SV_KIND_INTERVAL ? SV_STORAGE_BYTES : SV_STORAGE_I64;
    }
}

size_t sv_storage_bytes(sv_storage storage)
{
    static const size_t sizes[] = {sizeof(int64_t), sizeof(sv_i128), sizeof(double),
                                   sizeof(sv_bytes), 0};
    return sizes[storage];
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool sv_type_equal(const sv_type *a, const sv_type *b)
{
    return a->kind == b->kind && a->bits == b->bits && a->precision == b->precision &&
           a->scale == b->scale && a->is_unsigned == b->is_unsigned && a->is_utc == b->is_utc &&
           a->has_infinity == b->has_infinity && a->compares_as == b->compares_as &&
           a->annotation == b->annotation && a->edge_algorithm == b->edge_algorithm &&
           a->fixed_size == b->fixed_size && is_same_text(a->zone, b->zone) &&
           is_same_text(a->crs, b->crs);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed + 1;
}

uint64_t sv_type_hash(const sv_type *type, uint64_t seed)
{
    uint32_t marks[] = {type->kind,           type->bits,        type->precision,
                        type->scale,          type->is_unsigned, type->is_utc,
                        type->has_infinity,   type->compares_as, type->annotation,
                        type->edge_algorithm, type->fixed_size};
    return hash_text(type->zone,
                     hash_text(type->crs, XXH3_64bits_withSeed(marks, sizeof marks, seed)));
}

const char *sv_type_name(const sv_type *type, char to[SV_TYPE_NAME_BYTES])
{
    static const char *const kinds[] = {"null",   "boolean", "int",       "decimal",  "float",
                                        "date",   "time",    "timestamp", "duration", "interval",
                                        "text",   "json",    "enum",      "uuid",     "binary",
                                        "struct", "list",    "map",       "union"};
    static const char *const units[] = {"s", "ms", "us", "ns"};
    const char *kind = kinds[type->kind], *unit = units[SV_MIN(type->scale / 3, 3)];
    switch (type->kind) {
    case SV_KIND_INTEGER:
        snprintf(to, SV_TYPE_NAME_BYTES, "%sint%d", type->is_unsigned ? "u" : "", type->bits);
        break;
    case SV_KIND_DECIMAL:
        snprintf(to, SV_TYPE_NAME_BYTES, "decimal(%d,%d)", type->precision, type->scale);
        break;
    case SV_KIND_FLOAT:
        snprintf(to, SV_TYPE_NAME_BYTES, "%s%s", type->bits == 64 ? "double" : kind,
                 type->bits == 16 ? "16" : "");
        break;
    case SV_KIND_TIME:
    case SV_KIND_TIMESTAMP:
    case SV_KIND_DURATION:
        snprintf(to, SV_TYPE_NAME_BYTES, "%s(%s%s)", kind, unit,
                 type->kind == SV_KIND_TIMESTAMP && type->is_utc ? ", UTC" : "");
        break;
    default:
        snprintf(to, SV_TYPE_NAME_BYTES, "%s", kind);
    }
    return to;
}

int sv_value_compare(sv_storage storage, const sv_value *a, const sv_value *b)
{
    switch (storage) {
    case SV_STORAGE_I64:
        return (a->i64 > b->i64) - (a->i64 < b->i64);
    case SV_STORAGE_I128:
        return (a->i128 > b->i128) - (a->i128 < b->i128);
    case SV_STORAGE_F64:
        return (a->f64 > b->f64) - (a->f64 < b->f64);
    default:
        return sv_bytes_compare(a->bytes, b->bytes);
    }
}
