/* type.h: logical types, and the four ways in which their values are held in memory. Readers
 * widen on decoding, so that every later kernel is written at most four times. */
#pragma once
#include "core/base/buffer.h"
#include "core/base/numbers.h"

/* The order matters: several tests take a range of kinds. */
typedef enum {
    SV_KIND_NULL,      /* I64, and always NULL */
    SV_KIND_BOOLEAN,   /* I64: 0 or 1 */
    SV_KIND_INTEGER,   /* I64; I128 if unsigned with 64 bits */
    SV_KIND_DECIMAL,   /* unscaled: I64 to precision 18, I128 to 38, then BYTES (see below) */
    SV_KIND_FLOAT,     /* F64, widened exactly from 16 or 32 bits */
    SV_KIND_DATE,      /* I64: days since 1970-01-01, proleptic Gregorian */
    SV_KIND_TIME,      /* I64: ticks since midnight */
    SV_KIND_TIMESTAMP, /* ticks since 1970: I64, or I128 with 128 bits (INT96 and ORC, in ns) */
    SV_KIND_DURATION,  /* I64: ticks */
    SV_KIND_INTERVAL,  /* BYTES: months, days and milliseconds, each a little-endian uint32 */
    SV_KIND_TEXT,      /* BYTES, like the next four; not always valid UTF-8 */
    SV_KIND_JSON,
    SV_KIND_ENUM,
    SV_KIND_UUID,
    SV_KIND_BINARY,
    SV_KIND_STRUCT,
    SV_KIND_LIST,  /* one child */
    SV_KIND_MAP,   /* two children: key and value */
    SV_KIND_UNION, /* ORC's: an integer child "tag", then "field0", "field1"... */
} sv_kind;

/* A decimal of precision 39 to 76 is 32 bytes of big-endian two's complement with the top bit
 * inverted, so that bytewise order is numeric order. */
enum { SV_WIDE_DECIMAL_BYTES = 32 };
enum { SV_MAX_I64_PRECISION = 18, SV_MAX_I128_PRECISION = 38, SV_MAX_PRECISION = 76 };
enum { SV_INTERVAL_BYTES = 12, SV_UUID_BYTES = 16 };

/* What Parquet says of a binary or struct column beyond its values. */
typedef enum {
    SV_ANNOTATION_NONE,
    SV_ANNOTATION_GEOMETRY,
    SV_ANNOTATION_GEOGRAPHY,
    SV_ANNOTATION_VARIANT,
} sv_annotation;

/* In a date or 64-bit timestamp with has_infinity, this and its negative stand for infinity. */
#define SV_INFINITY_TICKS INT64_MAX

typedef struct {
    sv_kind kind;
    uint8_t bits;           /* integer: 8..64; float: 16, 32 or 64; timestamp: 64 or 128 */
    uint8_t precision;      /* decimal */
    uint8_t scale;          /* digits after the point: a decimal's, or a tick's (0, 3, 6 or 9) */
    bool is_unsigned;       /* integer */
    bool is_utc;            /* timestamp: an instant; time: only carried over to Parquet output */
    bool has_infinity;      /* date, timestamp */
    uint8_t edge_algorithm; /* geography: Parquet's number for it */
    /* Text: SV_KIND_NULL as a rule. A partition value prints as it is written, but may compare as
     * an INTEGER, a DECIMAL (of `scale` digits), a TIMESTAMP (by `is_utc`) or a BOOLEAN. */
    sv_kind compares_as;
    sv_annotation annotation;
    uint32_t fixed_size; /* binary: every value's size, or 0 */
    const char *zone;    /* timestamp: Arrow's time zone, or NULL; only carried over */
    const char *crs;     /* geometry, geography: NULL for the default; only carried over */
} sv_type;

typedef enum {
    SV_STORAGE_I64,
    SV_STORAGE_I128,
    SV_STORAGE_F64,
    SV_STORAGE_BYTES,
    SV_STORAGE_NESTED,
} sv_storage;

/* One value that is not NULL; its type says which member. */
typedef union {
    int64_t i64;
    sv_i128 i128;
    double f64;
    sv_bytes bytes;
} sv_value;

sv_storage sv_type_storage(const sv_type *type);
size_t sv_storage_bytes(sv_storage storage); /* of one item in a vector; 0 if nested */

static inline bool sv_type_is_nested(const sv_type *type)
{
    return type->kind >= SV_KIND_STRUCT;
}

static inline bool sv_type_repeats(const sv_type *type)
{
    return type->kind == SV_KIND_LIST || type->kind == SV_KIND_MAP;
}

/* Compares one level: children belong to fields. */
bool sv_type_equal(const sv_type *a, const sv_type *b);
/* Hashes all that sv_type_equal compares. Cache keys need this: unequal types can have one name. */
uint64_t sv_type_hash(const sv_type *type, uint64_t seed);

enum { SV_TYPE_NAME_BYTES = 40 };

/* Such as "int32", "decimal(9,2)", "timestamp(us, UTC)" or "struct". Returns `to`. */
const char *sv_type_name(const sv_type *type, char to[SV_TYPE_NAME_BYTES]);

/* Negative, zero or positive. Neither value may be NaN; -0.0 equals 0.0. */
int sv_value_compare(sv_storage storage, const sv_value *a, const sv_value *b);
