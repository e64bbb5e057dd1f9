/* encoding.c: decodes Variant metadata and values, and encodes values. */
#include "core/format/variant/encoding.h"

#include "core/base/cursor.h"
#include "core/column/time_text.h"

enum { BASIC_PRIMITIVE, BASIC_SHORT_STRING, BASIC_OBJECT, BASIC_ARRAY };
enum { PRIMITIVE_NULL, PRIMITIVE_TRUE, PRIMITIVE_FALSE };

/* By type id. size_bytes is the value's; for text and binary, 0. */
static const struct {
    sv_type type;
    uint8_t size_bytes;
} primitives[] = {
    {{.kind = SV_KIND_NULL}, 0},
    {{.kind = SV_KIND_BOOLEAN}, 0},
    {{.kind = SV_KIND_BOOLEAN}, 0},
    {{.kind = SV_KIND_INTEGER, .bits = 8}, 1},
    {{.kind = SV_KIND_INTEGER, .bits = 16}, 2},
    {{.kind = SV_KIND_INTEGER, .bits = 32}, 4},
    {{.kind = SV_KIND_INTEGER, .bits = 64}, 8},
    {{.kind = SV_KIND_FLOAT, .bits = 64}, 8},
    {{.kind = SV_KIND_DECIMAL, .precision = SV_MAX_I128_PRECISION}, 4},
    {{.kind = SV_KIND_DECIMAL, .precision = SV_MAX_I128_PRECISION}, 8},
    {{.kind = SV_KIND_DECIMAL, .precision = SV_MAX_I128_PRECISION}, 16},
    {{.kind = SV_KIND_DATE}, 4},
    {{.kind = SV_KIND_TIMESTAMP, .bits = 64, .scale = 6, .is_utc = true}, 8},
    {{.kind = SV_KIND_TIMESTAMP, .bits = 64, .scale = 6}, 8},
    {{.kind = SV_KIND_FLOAT, .bits = 32}, 4},
    {{.kind = SV_KIND_BINARY}, 0},
    {{.kind = SV_KIND_TEXT}, 0},
    {{.kind = SV_KIND_TIME, .scale = 6}, 8},
    {{.kind = SV_KIND_TIMESTAMP, .bits = 64, .scale = 9, .is_utc = true}, 8},
    {{.kind = SV_KIND_TIMESTAMP, .bits = 64, .scale = 9}, 8},
    {{.kind = SV_KIND_UUID}, SV_UUID_BYTES},
};

/* From an array of little-endian numbers of 1 to 4 bytes. */
static size_t number_at(const uint8_t *numbers, unsigned size_bytes, size_t index)
{
    size_t number = 0;
    for (unsigned i = size_bytes; i-- > 0;)
        number = number << 8 | numbers[index * size_bytes + i];
    return number;
}

static sv_status take_number(sv_cursor *cursor, unsigned size_bytes, size_t *out, sv_error *err)
{
    const uint8_t *bytes = NULL;
    SV_TRY(sv_cursor_take(cursor, size_bytes, &bytes, err));
    *out = number_at(bytes, size_bytes, 0);
    return SV_OK;
}

static sv_status take_bytes(sv_cursor *cursor, size_t size, sv_bytes *out, sv_error *err)
{
    out->size = size;
    return sv_cursor_take(cursor, size, &out->data, err);
}

/* Takes the offsets and the data, once the count and the offsets' size are set. */
static sv_status take_items(sv_cursor *cursor, sv_variant_items *items, sv_error *err)
{
    SV_TRY(sv_cursor_take(cursor, (items->count + 1) * items->offset_bytes, &items->offsets, err));
    return take_bytes(cursor, number_at(items->offsets, items->offset_bytes, items->count),
                      &items->data, err);
}

sv_status sv_variant_decode_metadata(sv_bytes metadata, sv_variant_items *names, sv_error *err)
{
    sv_cursor cursor = {metadata.data, metadata.size, 0, "a Variant's metadata"};
    size_t header = 0;
    SV_TRY(take_number(&cursor, 1, &header, err));
    if ((header & 0xF) != 1)
        return sv_fail(err, SV_UNSUPPORTED, "a Variant has version %zu, and only 1 is known",
                       header & 0xF);
    *names = (sv_variant_items){.offset_bytes = (unsigned)(header >> 6) + 1};
    SV_TRY(take_number(&cursor, names->offset_bytes, &names->count, err));
    /* The specification's own examples leave out the only offset of an empty dictionary. */
    return names->count ? take_items(&cursor, names, err) : SV_OK;
}

static sv_value number_of(const sv_type *type, sv_bytes bytes)
{
    sv_value value = {.i128 = bytes.data[bytes.size - 1] & 0x80 ? -1 : 0};
    memcpy(&value, bytes.data, bytes.size);
    if (type->kind == SV_KIND_FLOAT && type->bits == 32) {
        float narrow;
        memcpy(&narrow, bytes.data, sizeof narrow);
        value.f64 = narrow;
    }
    return value;
}

static sv_status take_primitive(sv_cursor *cursor, size_t id, sv_variant_value *out, sv_error *err)
{
    if (id >= SV_COUNT_OF(primitives))
        return sv_fail(err, SV_UNSUPPORTED, "a Variant holds a value of the unknown type %zu", id);
    size_t size = primitives[id].size_bytes;
    out->shape = id == PRIMITIVE_NULL ? SV_VARIANT_NULL : SV_VARIANT_SCALAR;
    out->type = primitives[id].type;
    if (id <= PRIMITIVE_FALSE) {
        out->value.i64 = id == PRIMITIVE_TRUE;
        return SV_OK;
    }
    if (out->type.kind == SV_KIND_DECIMAL) {
        size_t scale = 0;
        SV_TRY(take_number(cursor, 1, &scale, err));
        if (scale > SV_MAX_I128_PRECISION)
            return sv_fail(err, SV_CORRUPT, "a Variant holds a decimal with a scale of %zu", scale);
        out->type.scale = (uint8_t)scale;
    }
    if (size == 0)
        SV_TRY(take_number(cursor, 4, &size, err));
    SV_TRY(take_bytes(cursor, size, &out->value.bytes, err));
    if (out->type.kind < SV_KIND_TEXT)
        out->value = number_of(&out->type, out->value.bytes);
    return SV_OK;
}

static sv_status take_container(sv_cursor *cursor, bool is_object, size_t header,
                                sv_variant_value *out, sv_error *err)
{
    bool is_large = header >> (is_object ? 4 : 2) & 1;
    out->shape = is_object ? SV_VARIANT_OBJECT : SV_VARIANT_ARRAY;
    out->items.offset_bytes = (header & 3) + 1;
    out->id_bytes = is_object ? (header >> 2 & 3) + 1 : 0;
    SV_TRY(take_number(cursor, is_large ? 4 : 1, &out->items.count, err));
    SV_TRY(sv_cursor_take(cursor, out->items.count * out->id_bytes, &out->name_ids, err));
    return take_items(cursor, &out->items, err);
}

sv_status sv_variant_decode(sv_bytes bytes, sv_variant_value *out, sv_error *err)
{
    sv_cursor cursor = {bytes.data, bytes.size, 0, "a Variant's value"};
    size_t first = 0;
    SV_TRY(take_number(&cursor, 1, &first, err));
    size_t basic_type = first & 3;
    size_t header = first >> 2;
    *out = (sv_variant_value){.shape = SV_VARIANT_SCALAR, .type.kind = SV_KIND_TEXT};
    if (basic_type == BASIC_PRIMITIVE)
        SV_TRY(take_primitive(&cursor, header, out, err));
    else if (basic_type == BASIC_SHORT_STRING)
        SV_TRY(take_bytes(&cursor, header, &out->value.bytes, err));
    else
        SV_TRY(take_container(&cursor, basic_type == BASIC_OBJECT, header, out, err));
    out->own_bytes = cursor.pos_bytes - out->items.data.size;
    return SV_OK;
}

/* An object's values may lie in any order, so the next offset does not say where one ends. */
sv_status sv_variant_item(const sv_variant_value *container, size_t index, sv_bytes *out,
                          sv_error *err)
{
    const sv_variant_items *items = &container->items;
    size_t start = number_at(items->offsets, items->offset_bytes, index);
    if (start >= items->data.size)
        return sv_fail(err, SV_CORRUPT, "an item of a Variant lies outside its object or array");
    *out = (sv_bytes){items->data.data + start, items->data.size - start};
    return SV_OK;
}

sv_status sv_variant_item_name(const sv_variant_value *object, size_t index,
                               const sv_variant_items *names, sv_bytes *out, sv_error *err)
{
    return sv_variant_name(names, number_at(object->name_ids, object->id_bytes, index), out, err);
}

sv_status sv_variant_name(const sv_variant_items *names, size_t id, sv_bytes *out, sv_error *err)
{
    if (id >= names->count)
        return sv_fail(err, SV_CORRUPT, "a Variant uses a name that its metadata lacks");
    size_t start = number_at(names->offsets, names->offset_bytes, id);
    size_t end = number_at(names->offsets, names->offset_bytes, id + 1);
    if (start > end || end > names->data.size)
        return sv_fail(err, SV_CORRUPT, "a name lies outside a Variant's metadata");
    *out = (sv_bytes){names->data.data + start, end - start};
    return SV_OK;
}

/* The type's id, or the number of ids if it has none. */
static size_t find_primitive(const sv_type *type)
{
    size_t id = PRIMITIVE_FALSE + 1;
    for (; id < SV_COUNT_OF(primitives); id++) {
        const sv_type *known = &primitives[id].type;
        bool fits = type->kind == SV_KIND_DECIMAL
                        ? primitives[id].size_bytes == sv_storage_bytes(sv_type_storage(type))
                    : type->kind == SV_KIND_TIMESTAMP
                        ? known->bits == type->bits && known->scale == type->scale &&
                              known->is_utc == type->is_utc
                        : known->bits == 0 || known->bits == type->bits;
        if (known->kind == type->kind && fits)
            break;
    }
    return id;
}

static sv_status append_byte(size_t byte, sv_buffer *to, sv_error *err)
{
    return sv_buffer_append(to, &(uint8_t){(uint8_t)byte}, 1, err);
}

sv_status sv_variant_encode_scalar(const sv_variant_value *scalar, sv_buffer *to, sv_error *err)
{
    const sv_type *type = &scalar->type;
    const sv_value *value = &scalar->value;
    char name[SV_TYPE_NAME_BYTES];
    if (scalar->shape != SV_VARIANT_SCALAR)
        return append_byte(PRIMITIVE_NULL << 2, to, err);
    if (type->kind == SV_KIND_BOOLEAN)
        return append_byte((value->i64 ? PRIMITIVE_TRUE : PRIMITIVE_FALSE) << 2, to, err);
    size_t id = find_primitive(type);
    if (id == SV_COUNT_OF(primitives))
        return sv_fail(err, SV_UNSUPPORTED, "a Variant is shredded as %s, which no Variant holds",
                       sv_type_name(type, name));
    SV_TRY(append_byte(id << 2, to, err));
    if (type->kind == SV_KIND_DECIMAL)
        SV_TRY(append_byte(type->scale, to, err));
    if (type->kind == SV_KIND_FLOAT && type->bits == 32)
        return sv_buffer_append(to, &(float){(float)value->f64}, sizeof(float), err);
    if (type->kind == SV_KIND_DATE &&
        sv_ticks_are_infinite(type, value->i64)) /* as DuckDB stores it */
        return sv_buffer_append(to, &(int32_t){value->i64 > 0 ? INT32_MAX : -INT32_MAX},
                                sizeof(int32_t), err);
    if (type->kind < SV_KIND_TEXT)
        return sv_buffer_append(to, value, primitives[id].size_bytes, err);
    if (type->kind != SV_KIND_UUID)
        SV_TRY(
            sv_buffer_append(to, &(uint32_t){(uint32_t)value->bytes.size}, sizeof(uint32_t), err));
    return sv_buffer_append(to, value->bytes.data, value->bytes.size, err);
}

/* Every number takes four bytes, so that the header's size is known before the items' sizes. */
sv_status sv_variant_begin_container(bool is_object, size_t count, sv_buffer *to,
                                     sv_variant_header *out, sv_error *err)
{
    enum { LARGE_OBJECT = BASIC_OBJECT | 0x1F << 2, LARGE_ARRAY = BASIC_ARRAY | 0x7 << 2 };
    size_t start = to->size;
    out->ids_at = start + 1 + sizeof(uint32_t);
    out->offsets_at = out->ids_at + (is_object ? count : 0) * sizeof(uint32_t);
    out->data_at = out->offsets_at + (count + 1) * sizeof(uint32_t);
    SV_TRY(sv_buffer_reserve(to, out->data_at - start, err));
    to->size = out->data_at;
    to->data[start] = is_object ? LARGE_OBJECT : LARGE_ARRAY;
    sv_store_u32(to->data + start + 1, (uint32_t)count);
    sv_store_u32(to->data + out->offsets_at, 0);
    return SV_OK;
}

sv_status sv_variant_end_item(const sv_variant_header *header, size_t index, size_t name_id,
                              sv_buffer *to, sv_error *err)
{
    size_t end = to->size - header->data_at;
    if (end > UINT32_MAX)
        return sv_fail(err, SV_TOO_BIG, "a Variant is larger than the limit of 4 GiB");
    if (header->ids_at < header->offsets_at)
        sv_store_u32(to->data + header->ids_at + index * sizeof(uint32_t), (uint32_t)name_id);
    sv_store_u32(to->data + header->offsets_at + (index + 1) * sizeof(uint32_t), (uint32_t)end);
    return SV_OK;
}
