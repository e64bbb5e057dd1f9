#include "core/table/schema/cast.h"

#include <float.h>
#include <math.h>

#include "core/column/limbs.h"
#include "core/column/value_text.h"
#include "core/column/vector.h"
#include "core/table/schema/widen.h"
#include "core/time/calendar.h"

/* Up to here, every integer is a double. */
#define EXACT_DOUBLE_LIMIT ((int64_t)1 << DBL_MANT_DIG)

static bool is_number(const sv_type *type)
{
    return sv_type_is_exact_number(type) || type->kind == SV_KIND_FLOAT;
}

static bool is_wide(const sv_type *type)
{
    return type->kind == SV_KIND_DECIMAL && sv_type_storage(type) == SV_STORAGE_BYTES;
}

static bool is_bytes(const sv_type *type)
{
    return type->kind >= SV_KIND_TEXT && type->kind <= SV_KIND_BINARY;
}

/* The size that every value has, or 0. */
static size_t fixed_size(const sv_type *type)
{
    return type->kind == SV_KIND_UUID ? SV_UUID_BYTES : type->fixed_size;
}

static bool makes_text(sv_cast cast)
{
    return cast.to->kind == SV_KIND_TEXT && sv_type_is_scalar(cast.from);
}

/* ORC has no type for a time of day, so Iceberg stores its ticks as integers there. */
static bool is_integer_to_time(sv_cast cast)
{
    return cast.from->kind == SV_KIND_INTEGER && cast.from->bits == 64 &&
           cast.to->kind == SV_KIND_TIME;
}

static int added_digits(sv_cast cast)
{
    return is_integer_to_time(cast) ? 0 : cast.to->scale - cast.from->scale;
}

/* Whether the target has room for all the digits of an integer or a decimal. */
static bool keeps_digits(sv_cast cast)
{
    const sv_type *from = cast.from, *to = cast.to;
    if (to->kind == SV_KIND_DECIMAL)
        return to->scale >= from->scale && sv_type_whole_digits(to) >= sv_type_whole_digits(from);
    if (from->kind != SV_KIND_INTEGER)
        return false;
    return from->is_unsigned == to->is_unsigned ? to->bits >= from->bits
                                                : from->is_unsigned && to->bits > from->bits;
}

bool sv_cast_exists(sv_cast cast)
{
    const sv_type *from = cast.from, *to = cast.to;
    if (makes_text(cast) || is_integer_to_time(cast))
        return true;
    if (is_wide(from) || is_wide(to))
        return is_wide(to) && sv_type_is_exact_number(from) && keeps_digits(cast);
    if (is_number(from) && is_number(to))
        return (from->kind == SV_KIND_FLOAT) == (to->kind == SV_KIND_FLOAT) ||
               from->kind == SV_KIND_INTEGER || to->kind == SV_KIND_INTEGER;
    if (is_bytes(from) && is_bytes(to)) {
        bool has_uuid = from->kind == SV_KIND_UUID || to->kind == SV_KIND_UUID;
        bool has_text = sv_type_is_verbatim(from) || sv_type_is_verbatim(to);
        return to->compares_as == from->compares_as && !(has_uuid && has_text);
    }
    return from->kind == to->kind || (from->kind == SV_KIND_DATE && to->kind == SV_KIND_TIMESTAMP);
}

bool sv_cast_is_free(sv_cast cast)
{
    const sv_type *from = cast.from, *to = cast.to;
    if (makes_text(cast) || sv_type_storage(from) != sv_type_storage(to) || added_digits(cast))
        return false;
    if (is_bytes(to))
        return !fixed_size(to) || fixed_size(to) == fixed_size(from);
    if (to->kind == SV_KIND_FLOAT)
        return to->bits >= from->bits;
    if (sv_type_is_exact_number(to))
        return keeps_digits(cast);
    if (to->kind == SV_KIND_DATE) /* no finite date comes near the ticks of infinity */
        return to->has_infinity || !from->has_infinity;
    return (from->kind == to->kind || is_integer_to_time(cast)) &&
           from->has_infinity == to->has_infinity;
}

/* A change of unit between two types that are held as integers. */
typedef struct {
    sv_i128 factor, divisor; /* one of them is 1 */
    sv_i128 least, most;     /* of the result */
} rescaling;

static void find_range(const sv_type *type, sv_i128 *least, sv_i128 *most)
{
    if (type->kind == SV_KIND_INTEGER) {
        *most = ((sv_i128)1 << (type->bits - !type->is_unsigned)) - 1;
        *least = type->is_unsigned ? 0 : -*most - 1;
    } else if (type->kind == SV_KIND_DECIMAL) {
        *most = sv_power_of_ten(type->precision) - 1;
        *least = -*most;
    } else if (sv_type_storage(type) == SV_STORAGE_I128) {
        *most = SV_I128_MAX;
        *least = -*most;
    } else {
        *most = type->has_infinity ? SV_INFINITY_TICKS - 1 : INT64_MAX;
        *least = type->has_infinity ? -*most : INT64_MIN;
    }
}

static rescaling rescaling_of(sv_cast cast)
{
    int digits = added_digits(cast);
    rescaling made = {.factor = sv_power_of_ten(SV_MAX(digits, 0)),
                      .divisor = sv_power_of_ten(SV_MAX(-digits, 0))};
    if (cast.from->kind == SV_KIND_DATE && cast.to->kind == SV_KIND_TIMESTAMP)
        made.factor *= SV_SECONDS_PER_DAY;
    find_range(cast.to, &made.least, &made.most);
    return made;
}

static sv_i128 integer_at(const void *values, sv_storage storage, size_t index)
{
    return storage == SV_STORAGE_I64 ? ((const int64_t *)values)[index]
                                     : ((const sv_i128 *)values)[index];
}

static void put_integer(void *values, sv_storage storage, size_t index, sv_i128 value)
{
    if (storage == SV_STORAGE_I64)
        ((int64_t *)values)[index] = (int64_t)value;
    else
        ((sv_i128 *)values)[index] = value;
}

/* Each of these kernels returns the index of the first value that would change, or the count. */

static size_t integers_to_doubles(const void *values, sv_storage storage, const uint8_t *nulls,
                                  size_t count, double *to)
{
    for (size_t i = 0; i < count; i++) {
        sv_i128 value = nulls && nulls[i] ? 0 : integer_at(values, storage, i);
        if (value >= -EXACT_DOUBLE_LIMIT && value <= EXACT_DOUBLE_LIMIT) {
            to[i] = (double)(int64_t)value;
            continue;
        }
        to[i] = (double)value;
        if ((sv_i128)to[i] != value)
            return i;
    }
    return count;
}

/* No kernel rounds to 16 bits, so only zero is known to fit there. */
static size_t count_exact_floats(const double *values, unsigned bits, const uint8_t *nulls,
                                 size_t count)
{
    for (size_t i = 0; bits < 64 && i < count; i++) {
        bool fits =
            !isfinite(values[i]) || values[i] == 0 ||
            (bits == 32 && fabs(values[i]) <= FLT_MAX && (double)(float)values[i] == values[i]);
        if (!fits && !(nulls && nulls[i]))
            return i;
    }
    return count;
}

static size_t to_floats(sv_cast cast, const void *values, const uint8_t *nulls, size_t count,
                        double *to)
{
    sv_storage from = sv_type_storage(cast.from);
    if (from == SV_STORAGE_F64)
        memcpy(to, values, count * sizeof *to);
    else
        count = integers_to_doubles(values, from, nulls, count, to);
    return count_exact_floats(to, cast.to->bits, nulls, count);
}

static bool whole_part_is_all(double value, sv_i128 *out)
{
    if (!(fabs(value) < 0x1p64) || value != trunc(value))
        return false;
    *out = (sv_i128)value;
    return true;
}

static size_t floats_to_integers(sv_cast cast, const double *values, const uint8_t *nulls,
                                 size_t count, void *to)
{
    sv_i128 least, most;
    find_range(cast.to, &least, &most);
    for (size_t i = 0; i < count; i++) {
        sv_i128 value = 0;
        if (!(nulls && nulls[i]) &&
            !(whole_part_is_all(values[i], &value) && value >= least && value <= most))
            return i;
        put_integer(to, sv_type_storage(cast.to), i, value);
    }
    return count;
}

/* Returns false if there is a remainder. Dividing 128 bits is slow, and seldom needed. */
static bool divide_exactly(sv_i128 *value, sv_i128 divisor)
{
    sv_i128 whole = *value;
    bool is_short = whole == (int64_t)whole && divisor == (int64_t)divisor;
    *value = is_short ? (int64_t)whole / (int64_t)divisor : whole / divisor;
    return *value * divisor == whole;
}

static size_t rescale(sv_cast cast, const void *values, const uint8_t *nulls, size_t count,
                      void *to)
{
    rescaling by = rescaling_of(cast);
    sv_i128 least = by.least / by.factor, most = by.most / by.factor;
    sv_storage from = sv_type_storage(cast.from), storage = sv_type_storage(cast.to);
    for (size_t i = 0; i < count; i++) {
        sv_i128 value = nulls && nulls[i] ? 0 : integer_at(values, from, i);
        if (cast.from->has_infinity &&
            (value == SV_INFINITY_TICKS || value == -SV_INFINITY_TICKS)) {
            if (!cast.to->has_infinity || storage != SV_STORAGE_I64)
                return i;
        } else if ((by.divisor == 1 || divide_exactly(&value, by.divisor)) && value >= least &&
                   value <= most) {
            value *= by.factor;
        } else {
            return i;
        }
        put_integer(to, storage, i, value);
    }
    return count;
}

static size_t to_fixed_size(const sv_bytes *values, size_t size_bytes, const uint8_t *nulls,
                            size_t count, sv_bytes *to)
{
    for (size_t i = 0; i < count; i++) {
        to[i] = values[i];
        if (values[i].size != size_bytes && !(nulls && nulls[i]))
            return i;
    }
    return count;
}

/* The texts go behind the array that points to them. */
static size_t to_text(const sv_type *type, const void *values, const uint8_t *nulls, size_t count,
                      sv_bytes *to)
{
    static const sv_value_style standard;
    uint8_t *end = (uint8_t *)(to + count);
    for (size_t i = 0; i < count; i++) {
        sv_value value = sv_values_get(values, sv_type_storage(type), i);
        to[i].data = end;
        if (!(nulls && nulls[i]))
            end = sv_put_scalar(end, type, &value, &standard);
        to[i].size = (size_t)(end - to[i].data);
    }
    return count;
}

/* Two's complement, least significant limb first. */
static void load_limbs(const void *values, sv_storage storage, size_t index, uint64_t *limbs)
{
    if (storage == SV_STORAGE_BYTES) {
        sv_wide_load(((const sv_bytes *)values)[index].data, limbs);
        return;
    }
    sv_i128 value = integer_at(values, storage, index);
    memset(limbs, value < 0 ? 0xFF : 0, SV_WIDE_DECIMAL_BYTES);
    memcpy(limbs, &value, sizeof value);
}

/* Returns false on overflow. */
static bool multiply_limbs(uint64_t *limbs, uint64_t factor)
{
    bool is_negative = sv_wide_is_negative(limbs);
    uint64_t carry = sv_limbs_multiply(limbs, SV_WIDE_LIMBS, factor, 0);
    return carry == (is_negative ? factor - 1 : 0) && sv_wide_is_negative(limbs) == is_negative;
}

/* The digits go behind the array that points to them. */
static size_t to_wide(const void *values, sv_storage storage, int digits, const uint8_t *nulls,
                      size_t count, sv_bytes *to)
{
    uint8_t *bytes = (uint8_t *)(to + count);
    for (size_t i = 0; i < count; i++, bytes += SV_WIDE_DECIMAL_BYTES) {
        uint64_t limbs[SV_WIDE_LIMBS] = {0};
        if (!(nulls && nulls[i]))
            load_limbs(values, storage, i, limbs);
        for (int left = digits; left > 0; left -= SV_MAX_I64_PRECISION)
            if (!multiply_limbs(limbs,
                                (uint64_t)sv_power_of_ten(SV_MIN(left, SV_MAX_I64_PRECISION))))
                return i;
        sv_wide_store(bytes, limbs);
        to[i] = (sv_bytes){bytes, SV_WIDE_DECIMAL_BYTES};
    }
    return count;
}

static size_t converted_item_bytes(sv_cast cast)
{
    size_t behind_bytes = makes_text(cast)   ? SV_SCALAR_TEXT_BYTES
                          : is_wide(cast.to) ? SV_WIDE_DECIMAL_BYTES
                                             : 0;
    return sv_storage_bytes(sv_type_storage(cast.to)) + behind_bytes;
}

/* For a cast that is not free. */
static size_t convert(sv_cast cast, const void *values, const uint8_t *nulls, size_t count,
                      void *to)
{
    if (makes_text(cast))
        return to_text(cast.from, values, nulls, count, to);
    if (is_bytes(cast.to))
        return to_fixed_size(values, fixed_size(cast.to), nulls, count, to);
    if (is_wide(cast.to))
        return to_wide(values, sv_type_storage(cast.from), added_digits(cast), nulls, count, to);
    if (cast.to->kind == SV_KIND_FLOAT)
        return to_floats(cast, values, nulls, count, to);
    if (cast.from->kind == SV_KIND_FLOAT)
        return floats_to_integers(cast, values, nulls, count, to);
    return rescale(cast, values, nulls, count, to);
}

static sv_status fail_changed(sv_cast cast, sv_value value, sv_error *err)
{
    char type[SV_TYPE_NAME_BYTES];
    sv_buffer text = {0};
    sv_status status = sv_value_append_text(cast.from, &value, &text, err);
    if (status == SV_OK)
        status = sv_fail(err, SV_CORRUPT,
                         "the value %.*s would change as %s, the type of this column in the table",
                         (int)SV_MIN(text.size, (size_t)SV_SCALAR_TEXT_BYTES),
                         (const char *)text.data, sv_type_name(cast.to, type));
    sv_buffer_free(&text);
    return status;
}

sv_status sv_cast_values(sv_cast cast, const void *values, const uint8_t *nulls, size_t count,
                         sv_buffer *to, sv_error *err)
{
    to->size = 0;
    SV_TRY(sv_buffer_reserve(to, count * converted_item_bytes(cast), err));
    size_t done = convert(cast, values, nulls, count, to->data);
    if (done < count)
        return fail_changed(cast, sv_values_get(values, sv_type_storage(cast.from), done), err);
    return SV_OK;
}

static bool has_gaps_as_double(sv_cast cast, const sv_value *bound)
{
    if (cast.to->kind != SV_KIND_FLOAT)
        return false;
    sv_i128 value = integer_at(bound, sv_type_storage(cast.from), 0);
    return cast.to->bits < 64 || value < -EXACT_DOUBLE_LIMIT || value > EXACT_DOUBLE_LIMIT;
}

/* Moves the bounds outwards, to whole ticks of a coarser unit. */
static void loosen_bounds(sv_cast cast, sv_summary *summary)
{
    sv_i128 divisor = sv_power_of_ten(-added_digits(cast)), least, most;
    sv_storage storage = sv_type_storage(cast.from);
    sv_i128 min = integer_at(&summary->min, storage, 0),
            max = integer_at(&summary->max, storage, 0);
    find_range(cast.from, &least, &most);
    if (min < least + divisor || max > most - divisor)
        return;
    put_integer(&summary->min, storage, 0, min - (min % divisor + divisor) % divisor);
    put_integer(&summary->max, storage, 0, max + (divisor - max % divisor) % divisor);
}

sv_status sv_cast_summary(sv_cast cast, sv_summary *summary, sv_arena *arena, sv_error *err)
{
    summary->may_be_nan &= cast.from->kind == SV_KIND_FLOAT;
    if (sv_cast_is_free(cast))
        return SV_OK;
    summary->may_have_value |= summary->may_be_nan && cast.to->kind != SV_KIND_FLOAT;
    /* Without bounds the rows are read, so a value that would change is reported. */
    bool is_usable = summary->has_min && summary->has_max && !is_bytes(cast.to) &&
                     cast.from->kind != SV_KIND_FLOAT;
    if (is_usable && added_digits(cast) < 0)
        loosen_bounds(cast, summary);
    sv_value *bounds[] = {&summary->min, &summary->max};
    for (size_t i = 0; i < SV_COUNT_OF(bounds) && is_usable; i++) {
        void *converted = sv_arena_alloc(arena, 1, converted_item_bytes(cast));
        if (!converted)
            return sv_fail_memory(err);
        is_usable =
            !has_gaps_as_double(cast, bounds[i]) && convert(cast, bounds[i], NULL, 1, converted);
        *bounds[i] = sv_values_get(converted, sv_type_storage(cast.to), 0);
    }
    summary->has_min = summary->has_max = is_usable;
    return SV_OK;
}

static sv_cast inverse(sv_cast cast)
{
    return (sv_cast){cast.to, cast.from};
}

bool sv_cast_is_reversible(sv_cast cast)
{
    return !makes_text(cast) && !is_wide(cast.to) && sv_cast_exists(inverse(cast)) &&
           !(cast.from->kind == SV_KIND_FLOAT && cast.from->bits == 16);
}

bool sv_cast_reverse(sv_cast cast, const sv_value *value, sv_value *out)
{
    *out = *value;
    return sv_cast_is_free(inverse(cast)) || convert(inverse(cast), value, NULL, 1, out);
}
