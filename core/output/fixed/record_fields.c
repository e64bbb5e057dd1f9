/* record_fields.c: pads text, converts values to COBOL's numbers, and fills in the FILLERs. Each
 * text is transcoded by itself, so that a field of an encoding with shift states stands alone. */
#include "core/output/fixed/record_fields.h"

#include <math.h>

#include "core/base/utf8.h"
#include "core/column/time_text.h"
#include "core/time/calendar.h"

/* The result is valid until the next call. */
static sv_status encode(const sv_record_encoder *encoder, sv_bytes text, sv_bytes *out,
                        sv_error *err)
{
    *out = text;
    if (!encoder->transcoder)
        return SV_OK;
    encoder->encoded->size = 0;
    SV_TRY(sv_transcoder_append(encoder->transcoder, text, encoder->encoded, err));
    *out = (sv_bytes){encoder->encoded->data, encoder->encoded->size};
    return SV_OK;
}

static void fill(uint8_t *to, size_t size_bytes, sv_bytes pattern)
{
    if (pattern.size == 1)
        memset(to, *pattern.data, size_bytes);
    else
        for (size_t i = 0; i < size_bytes; i++)
            to[i] = pattern.data[i % pattern.size];
}

static sv_status put_padded(const sv_record_encoder *encoder, sv_bytes encoded, bool aligns_right,
                            uint8_t *to, size_t width, sv_error *err)
{
    if (encoded.size > width)
        return sv_fail(err, SV_INVALID, "the value needs %zu bytes, and its width is %zu",
                       encoded.size, width);
    size_t spare_bytes = width - encoded.size;
    fill(aligns_right ? to : to + encoded.size, spare_bytes, encoder->space);
    if (encoded.size > 0)
        memcpy(aligns_right ? to + spare_bytes : to, encoded.data, encoded.size);
    return SV_OK;
}

/* The first characters of the text, up to a count and a size. An invalid byte counts as one. */
static sv_bytes first_characters(sv_bytes text, size_t most_count, size_t most_bytes)
{
    size_t size = 0;
    for (size_t count = 0; count < most_count && size < text.size; count++) {
        size_t next = sv_utf8_next(sv_bytes_skip(text, size), NULL);
        if (size + SV_MAX(next, 1) > most_bytes)
            break;
        size += SV_MAX(next, 1);
    }
    return (sv_bytes){text.data, size};
}

/* Cuts the text to the most characters that fit the width once they are encoded. */
static sv_status truncate_text(const sv_record_encoder *encoder, size_t width, sv_bytes *text,
                               sv_error *err)
{
    size_t most = width / encoder->space.size; /* no character is shorter than a space */
    *text = first_characters(*text, most, encoder->transcoder ? SIZE_MAX : width);
    for (size_t fitting = 0, tried = most; fitting < most; tried = (fitting + most + 1) / 2) {
        sv_bytes encoded;
        SV_TRY(encode(encoder, first_characters(*text, tried, SIZE_MAX), &encoded, err));
        if (encoded.size <= width)
            fitting = tried;
        else
            most = tried - 1;
    }
    *text = first_characters(*text, most, SIZE_MAX);
    return SV_OK;
}

static bool holds_line_break(sv_bytes text)
{
    return text.size > 0 &&
           (memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size));
}

/* The result is valid until the next call. */
static sv_status text_of(const sv_record_encoder *encoder, const sv_field_rules *rules,
                         const sv_field *field, const sv_vector *vector, size_t row, sv_bytes *out,
                         sv_error *err)
{
    encoder->text->size = 0;
    bool is_json;
    SV_TRY(sv_field_append_unquoted(rules, field, vector, row, encoder->text, &is_json, err));
    *out = (sv_bytes){encoder->text->data, encoder->text->size};
    return SV_OK;
}

/* In these functions, a vector of NULL stands for a NULL value. */
static sv_status put_text(const sv_record_encoder *encoder, const sv_field_rules *rules,
                          const sv_slot *slot, const sv_vector *vector, size_t row, uint8_t *to,
                          sv_error *err)
{
    const sv_type *type = &slot->field->type;
    sv_bytes text = encoder->null_text;
    if (vector)
        SV_TRY(text_of(encoder, rules, slot->field, vector, row, &text, err));
    if (vector && encoder->truncates && sv_type_may_be_cut(type))
        SV_TRY(truncate_text(encoder, slot->size_bytes, &text, err));
    if (encoder->has_line_ends && holds_line_break(text))
        return sv_fail(err, SV_INVALID, "the value holds a line break, which needs @eol.none");
    SV_TRY(encode(encoder, text, &text, err));
    return put_padded(encoder, text, sv_type_aligns_right(type), to, slot->size_bytes, err);
}

/* A pattern decides the digits, if there is one; otherwise they run from the year downwards. */
static sv_status put_temporal(const sv_record_encoder *encoder, const sv_value_style *style,
                              const sv_slot *slot, const sv_value *value, uint8_t *to,
                              sv_error *err)
{
    const sv_type *type = &slot->field->type;
    const sv_picture *picture = &slot->entry->picture;
    bool has_pattern = sv_style_pattern(style, type) != NULL;
    if (type->kind == SV_KIND_DATE && !has_pattern && value->i64 >= 0 && value->i64 <= INT32_MAX) {
        sv_date date = sv_date_of_days(value->i64); /* the usual case, without going through text */
        sv_number digits = {.limbs = {(uint64_t)((date.year * 100 + date.month) * 100 + date.day)}};
        return sv_picture_put_number(picture, &encoder->numbers, digits, to, err);
    }
    sv_buffer *text = encoder->text;
    text->size = 0;
    SV_TRY(sv_value_append_styled(type, value, has_pattern ? style : &encoder->digits_style, text,
                                  err));
    sv_status status = sv_picture_put_numeral(picture, &encoder->numbers,
                                              (sv_bytes){text->data, text->size}, to, err);
    if (status != SV_OK && has_pattern)
        sv_error_prefix(err, "by its pattern");
    return status;
}

static sv_status put_number(const sv_record_encoder *encoder, const sv_field_rules *rules,
                            const sv_slot *slot, const sv_vector *vector, size_t row, uint8_t *to,
                            sv_error *err)
{
    const sv_type *type = &slot->field->type;
    const sv_picture *picture = &slot->entry->picture;
    if (!vector) {
        if (!encoder->has_zero_for_null)
            return sv_fail(err, SV_INVALID,
                           "a numeric field cannot hold NULL; null = 0 writes zero");
        return sv_picture_put_number(picture, &encoder->numbers, (sv_number){0}, to, err);
    }
    if (sv_type_is_verbatim(type)) {
        sv_bytes text;
        SV_TRY(text_of(encoder, rules, slot->field, vector, row, &text, err));
        return sv_picture_put_numeral(picture, &encoder->numbers, text, to, err);
    }
    sv_value value = sv_vector_get(vector, sv_type_storage(type), row);
    if (type->kind >= SV_KIND_DATE && type->kind <= SV_KIND_TIMESTAMP)
        return put_temporal(encoder, &rules->style, slot, &value, to, err);
    if (type->kind == SV_KIND_FLOAT && !isfinite(value.f64))
        return sv_fail(err, SV_INVALID, "a numeric field cannot hold nan or inf");
    sv_number number = sv_number_of(type, &value);
    if (sv_style_rounds(&rules->style, type)) {
        sv_number_round_in_turn(&number, &rules->style.rounding);
        sv_number_round(&number, picture->scale);
    }
    return sv_picture_put_number(picture, &encoder->numbers, number, to, err);
}

/* The occurrences that a list is too short for are NULL. */
static sv_status put_list(const sv_record_encoder *encoder, const sv_field_rules *rules,
                          const sv_slot *slot, const sv_vector *vector, size_t row, uint8_t *to,
                          sv_error *err)
{
    size_t occurs = slot->entry->occurs;
    size_t first = vector ? vector->offsets[row] : 0;
    size_t count = vector ? vector->offsets[row + 1] - first : 0;
    if (count > occurs)
        return sv_fail(err, SV_INVALID, "the list has %zu elements, for OCCURS %zu", count, occurs);
    for (size_t i = 0; i < occurs; i++, to += slot->size_bytes / occurs) {
        for (size_t j = 0; j < slot->element_slot_count; j++) {
            const sv_slot *part = &slot->element_slots[j];
            SV_TRY(sv_record_put_slot(encoder, rules, part, i < count ? vector->children : NULL,
                                      first + i, to + part->offset_bytes, err));
        }
    }
    return SV_OK;
}

sv_status sv_record_put_slot(const sv_record_encoder *encoder, const sv_field_rules *rules,
                             const sv_slot *slot, const sv_vector *vector, size_t row, uint8_t *to,
                             sv_error *err)
{
    for (size_t step = 0; vector && step < slot->path_length; step++)
        vector = &vector->children[slot->path[step]];
    if (vector && (slot->field->type.kind == SV_KIND_NULL || sv_vector_is_null(vector, row)))
        vector = NULL;
    if (slot->element_slots)
        return put_list(encoder, rules, slot, vector, row, to, err);
    sv_status status = sv_slot_is_numeric(slot)
                           ? put_number(encoder, rules, slot, vector, row, to, err)
                           : put_text(encoder, rules, slot, vector, row, to, err);
    if (status == SV_INVALID && slot->entry)
        sv_error_prefix(err, "%s", slot->entry->name);
    return status;
}

static sv_status put_initial_value(const sv_record_encoder *encoder, const sv_copybook_entry *entry,
                                   uint8_t *to, sv_error *err)
{
    const sv_initial_value *value = &entry->value;
    size_t width = entry->size_bytes[encoder->numbers.compiler];
    if (entry->picture.is_numeric && value->kind <= SV_INITIAL_NUMBER)
        return sv_picture_put_numeral(&entry->picture, &encoder->numbers,
                                      value->kind ? value->bytes : sv_bytes_of("0"), to, err);
    sv_bytes bytes = value->bytes;
    if (value->kind != SV_INITIAL_BYTES)
        SV_TRY(encode(encoder, bytes, &bytes, err));
    if (!value->repeats || bytes.size == 0)
        return put_padded(encoder, bytes, false, to, width, err);
    fill(to, width, bytes);
    return SV_OK;
}

/* Writes what a program's own copy of the entry would hold before any MOVE. */
static sv_status put_fillers(const sv_record_encoder *encoder, const sv_copybook_entry *entry,
                             uint8_t *to, sv_error *err)
{
    sv_cobol_compiler compiler = encoder->numbers.compiler;
    if (!entry->first_child && entry->has_fields)
        return SV_OK;
    if (!entry->first_child || entry->value.kind != SV_INITIAL_NONE) {
        sv_status status = put_initial_value(encoder, entry, to, err);
        if (status != SV_OK) {
            sv_error_prefix(err, "the VALUE on line %u of the copybook", entry->line);
            return status;
        }
    } else {
        uint8_t *at = to;
        for (const sv_copybook_entry *child = entry->first_child; child; child = child->next) {
            SV_TRY(put_fillers(encoder, child, at, err));
            at += sv_copybook_entry_bytes(child, compiler);
        }
    }
    for (size_t i = 1; i < entry->occurs; i++)
        memcpy(to + i * entry->size_bytes[compiler], to, entry->size_bytes[compiler]);
    return SV_OK;
}

static sv_status make_blank(sv_record_encoder *encoder, const sv_record_layout *layout,
                            sv_bytes line_end, sv_arena *arena, sv_error *err)
{
    SV_TRY(encode(encoder, line_end, &line_end, err));
    uint8_t *blank = sv_arena_alloc(arena, layout->size_bytes + line_end.size, 1);
    if (!blank)
        return sv_fail_memory(err);
    if (line_end.size > 0)
        memcpy(blank + layout->size_bytes, line_end.data, line_end.size);
    encoder->blank = (sv_bytes){blank, layout->size_bytes + line_end.size};
    return layout->copybook ? put_fillers(encoder, &layout->copybook->record, blank, err) : SV_OK;
}

static sv_status init_numbers(sv_record_encoder *encoder, const sv_dialect *dialect, sv_error *err)
{
    sv_bytes marks;
    SV_TRY(encode(encoder, sv_bytes_of("0+-"), &marks, err));
    if (marks.size != 3 || (marks.data[0] != '0' && marks.data[0] != 0xF0))
        return sv_fail(err, SV_INVALID,
                       "a copybook needs the digits of ASCII or EBCDIC, which %s does not have",
                       dialect->encoding);
    encoder->numbers =
        (sv_number_encoding){marks.data[0], marks.data[1], marks.data[2], dialect->compiler};
    encoder->has_zero_for_null = strcmp(dialect->null_marker, "0") == 0;
    static const char *const patterns[] = {"YYYYMMDD", "hhmmss.fffffffff",
                                           "YYYYMMDDhhmmss.fffffffff"};
    sv_value_style *style = &encoder->digits_style;
    style->zone = dialect->style.zone;
    for (size_t i = 0; i < SV_COUNT_OF(patterns); i++)
        SV_TRY(sv_time_pattern_parse(patterns[i], (sv_kind)(SV_KIND_DATE + i), &style->patterns[i],
                                     err));
    return SV_OK;
}

static sv_status init_space(sv_record_encoder *encoder, const sv_dialect *dialect,
                            const sv_record_layout *layout, sv_arena *arena, sv_error *err)
{
    sv_bytes space;
    SV_TRY(encode(encoder, sv_bytes_of(" "), &space, err));
    encoder->space = (sv_bytes){sv_arena_copy(arena, space.data, space.size), space.size};
    if (!encoder->space.data)
        return sv_fail_memory(err);
    for (size_t i = 0; i < layout->slot_count; i++)
        if (space.size == 0 || layout->slots[i].size_bytes % space.size != 0)
            return sv_fail(err, SV_INVALID, "in %s, each width must be a multiple of %zu bytes",
                           dialect->encoding, space.size);
    return SV_OK;
}

sv_status sv_record_encoder_init(sv_record_encoder *encoder, const sv_dialect *dialect,
                                 const sv_record_layout *layout, sv_bytes line_end, sv_arena *arena,
                                 sv_error *err)
{
    encoder->truncates = dialect->truncates;
    encoder->has_line_ends = line_end.size > 0;
    encoder->null_text = sv_bytes_of(layout->copybook ? "" : dialect->null_marker);
    if (layout->copybook)
        SV_TRY(init_numbers(encoder, dialect, err));
    SV_TRY(init_space(encoder, dialect, layout, arena, err));
    return make_blank(encoder, layout, line_end, arena, err);
}
