#include "core/index/descriptor.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "core/base/percent.h"
#include "core/format/open.h"
#include "core/scan/sortedness.h"

#define FORMAT_VERSION 1
#define NUMBER "%016" PRIx64

enum { NUMBER_BYTES = 16, PART_LINE_BYTES = 1 + 2 * NUMBER_BYTES + 1 };

uint64_t sv_index_keys_hash(const sv_columns *keys)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < keys->count; i++)
        hash = sv_hash_path(keys->items[i].field, sv_type_hash(&keys->items[i].field->type, hash));
    return hash;
}

static const sv_field *find_by_path(const sv_schema *schema, const sv_field *field)
{
    if (!field->parent)
        return &schema->root;
    const sv_field *parent = find_by_path(schema, field->parent);
    return parent ? sv_schema_child(schema, parent, sv_bytes_of(field->name)) : NULL;
}

/* In Iceberg and Delta Lake a key's name can pass to another column, while the file stays the same.
 */
typedef struct {
    enum { BY_PATH, STORED_FIELD, ABSENT_FIELD } kind;
    int64_t number; /* of the file's field; or the stable id of one that the file lacks */
} key_origin;

static key_origin origin_of(const sv_index_subject *subject, const sv_field *key)
{
    const sv_field *stored = sv_table_stored_field(subject->table, subject->file, key);
    const sv_field *namesake =
        find_by_path(subject->table->files[subject->file].stored_schema, key);
    if (stored)
        return stored == namesake ? (key_origin){BY_PATH, 0}
                                  : (key_origin){STORED_FIELD, stored->id};
    return namesake || key->has_stable_id ? (key_origin){ABSENT_FIELD, key->stable_id}
                                          : (key_origin){BY_PATH, 0};
}

uint64_t sv_index_subject_hash(const sv_index_subject *subject)
{
    uint64_t hash = sv_index_keys_hash(&subject->keys);
    for (size_t i = 0; i < subject->keys.count; i++) {
        key_origin origin = origin_of(subject, subject->keys.items[i].field);
        hash = XXH3_64bits_withSeed((int64_t[]){origin.kind, origin.number}, 2 * sizeof(int64_t),
                                    hash);
    }
    return hash;
}

sv_status sv_index_key_path(const sv_field *field, sv_buffer *to, sv_error *err)
{
    if (field->parent->parent) {
        SV_TRY(sv_index_key_path(field->parent, to, err));
        SV_TRY(sv_buffer_append(to, ".", 1, err));
    }
    return sv_percent_encode(sv_bytes_of(field->name), ".,", to, err);
}

static sv_status may_hold_infinity(const sv_reader *reader, const sv_field *field, bool *out,
                                   sv_error *err)
{
    sv_status status = SV_OK;
    for (size_t region = 0; status == SV_OK && !*out && region < reader->region_count; region++) {
        sv_arena arena = {0};
        sv_range_summaries ranges = {0};
        status =
            reader->ops->statistics(&(sv_chunk){reader, region, field, NULL}, &arena, &ranges, err);
        sv_summary known =
            status == SV_OK && ranges.count == 1 ? ranges.items[0].summary : SV_SUMMARY_UNKNOWN;
        *out = known.may_have_value &&
               (!known.has_min || !known.has_max || known.min.i64 == -SV_INFINITY_TICKS ||
                known.max.i64 == SV_INFINITY_TICKS);
        sv_arena_free(&arena);
    }
    return status;
}

/* Whether version 0.1 read other values from this field, so that its indexes must not be used. */
static sv_status was_misread(const sv_reader *reader, const sv_field *field, bool *out,
                             sv_error *err)
{
    sv_kind kind = field->type.kind;
    *out = (kind == SV_KIND_DATE || kind == SV_KIND_TIMESTAMP) &&
           reader->format == SV_FORMAT_PARQUET &&
           (sv_reader_metadata(reader, "writer.time.zone").data ||
            sv_reader_metadata(reader, "writer.date.proleptic").data);
    return kind == SV_KIND_DATE && field->type.has_infinity
               ? may_hold_infinity(reader, field, out, err)
               : SV_OK;
}

static sv_status write_key(const sv_index_subject *subject, const sv_reader *reader,
                           const sv_field *key, sv_buffer *text, sv_error *err)
{
    char type[SV_TYPE_NAME_BYTES];
    SV_TRY(sv_buffer_printf(text, err, "key "));
    SV_TRY(sv_index_key_path(key, text, err));
    SV_TRY(sv_buffer_printf(text, err, " %s", sv_type_name(&key->type, type)));
    key_origin origin = origin_of(subject, key);
    if (origin.kind != BY_PATH)
        SV_TRY(sv_buffer_printf(text, err, " %s %" PRId64,
                                origin.kind == STORED_FIELD ? "field" : "absent", origin.number));
    const sv_field *stored = sv_table_stored_field(subject->table, subject->file, key);
    bool is_corrected = false;
    if (stored)
        SV_TRY(was_misread(reader, reader->schema->fields[stored->id], &is_corrected, err));
    return sv_buffer_printf(text, err, "%s\n", is_corrected ? " corrected" : "");
}

/* All of the descriptor up to the trailer's checksum. */
static sv_status write_head(const sv_index_subject *subject, sv_buffer *text, sv_error *err)
{
    const sv_table_file *source = &subject->table->files[subject->file];
    sv_cached *pin = NULL;
    SV_TRY(sv_reader_open(source->file, source->format, NULL, &pin, err));
    const sv_reader *reader = sv_cached_value(pin);
    sv_status status =
        sv_buffer_printf(text, err, "version %d\nsource %" PRIu64 " %lld.%09ld " NUMBER "\n",
                         FORMAT_VERSION, source->file->size_bytes,
                         (long long)source->file->mtime.tv_sec, source->file->mtime.tv_nsec,
                         (uint64_t)XXH3_64bits(reader->footer.data, reader->footer.size));
    for (size_t i = 0; status == SV_OK && i < subject->keys.count; i++)
        status = write_key(subject, reader, subject->keys.items[i].field, text, err);
    sv_cached_release(pin);
    return status == SV_OK ? sv_buffer_printf(text, err, "trailer ") : status;
}

sv_status sv_index_descriptor_begin(const sv_index_subject *subject, sv_buffer *text, sv_error *err)
{
    SV_TRY(write_head(subject, text, err));
    return sv_buffer_printf(text, err, NUMBER, (uint64_t)0);
}

sv_status sv_index_descriptor_add_part(sv_buffer *text, sv_bytes part, sv_error *err)
{
    return sv_buffer_printf(text, err, "\n" NUMBER " " NUMBER, (uint64_t)part.size,
                            (uint64_t)XXH3_64bits(part.data, part.size));
}

/* Where the trailer's checksum stands in these bytes, with the lines of the parts after it. */
static sv_status find_checksum(const sv_index_subject *subject, sv_bytes bytes, size_t part_count,
                               size_t *at, sv_error *err)
{
    sv_buffer head = {0};
    sv_status status = write_head(subject, &head, err);
    const uint8_t *found =
        status == SV_OK ? memmem(bytes.data, bytes.size, head.data, head.size) : NULL;
    *at = found ? (size_t)(found - bytes.data) + head.size : 0;
    sv_buffer_free(&head);
    SV_TRY(status);
    if (!found)
        return sv_fail(err, SV_STALE, "the index was made of another version of the file");
    if (bytes.size - *at < NUMBER_BYTES + part_count * PART_LINE_BYTES)
        return sv_fail(err, SV_CORRUPT, "the index's descriptor is cut short");
    return SV_OK;
}

sv_status sv_index_descriptor_seal(const sv_index_subject *subject, sv_buffer *trailer,
                                   sv_error *err)
{
    size_t at = 0;
    SV_TRY(find_checksum(subject, (sv_bytes){trailer->data, trailer->size}, 0, &at, err));
    char digits[NUMBER_BYTES + 1];
    snprintf(digits, sizeof digits, NUMBER, (uint64_t)XXH3_64bits(trailer->data, trailer->size));
    memcpy(trailer->data + at, digits, NUMBER_BYTES);
    return SV_OK;
}

/* A wrong digit gives a wrong number, which the checksums then catch. */
static uint64_t read_number(const uint8_t *digits)
{
    uint64_t number = 0;
    for (int i = 0; i < NUMBER_BYTES; i++)
        number = number << 4 | (uint64_t)sv_hex_digit(digits[i]);
    return number;
}

/* Checks a part's hash. If the hash is stored in the part, at checksum_at, it counts as zeros. */
static sv_status verify(sv_file *file, const sv_index_part *part, uint64_t checksum_at, sv_io *io,
                        sv_error *err)
{
    uint8_t *bytes = NULL;
    SV_TRY(sv_file_read_new(file, part->offset, part->size_bytes, &bytes, io, err));
    if (checksum_at >= part->offset && checksum_at - part->offset < part->size_bytes)
        memset(bytes + (checksum_at - part->offset), '0', NUMBER_BYTES);
    bool is_sound = XXH3_64bits(bytes, part->size_bytes) == part->hash;
    sv_free(bytes);
    return is_sound ? SV_OK : sv_fail(err, SV_CORRUPT, "the index fails its checksum");
}

static sv_status read_descriptor(const sv_index_subject *subject, const sv_reader *reader,
                                 sv_index *index, sv_error *err)
{
    enum { BYTES_AFTER_FOOTER = 8 };
    size_t at = 0;
    SV_TRY(find_checksum(subject, reader->footer, reader->region_count, &at, err));
    const uint8_t *line = reader->footer.data + at + NUMBER_BYTES;
    uint64_t offset = 0, file_bytes = reader->file->size_bytes;
    for (size_t i = 0; i < reader->region_count; i++, line += PART_LINE_BYTES) {
        index->parts[i] =
            (sv_index_part){offset, read_number(line + 1), read_number(line + 2 + NUMBER_BYTES)};
        offset += index->parts[i].size_bytes;
    }
    sv_index_part trailer = {offset, file_bytes - offset, read_number(reader->footer.data + at)};
    SV_TRY(verify(reader->file, &trailer,
                  file_bytes - BYTES_AFTER_FOOTER - reader->footer.size + at, NULL, err));

    const sv_field *root = &reader->schema->root;
    bool fits = root->child_count == subject->keys.count + 1 &&
                reader->row_count == subject->table->files[subject->file].row_count;
    for (size_t i = 0; fits && i < root->child_count; i++)
        fits = sv_type_storage(&root->children[i].type) ==
               (i < subject->keys.count ? sv_type_storage(&subject->keys.items[i].field->type)
                                        : SV_STORAGE_I64);
    return fits ? SV_OK : sv_fail(err, SV_CORRUPT, "the index does not fit its descriptor");
}

sv_status sv_index_open(const sv_index_subject *subject, sv_file *file, sv_index **out,
                        sv_error *err)
{
    sv_cached *pin = NULL;
    SV_TRY(sv_reader_open(file, SV_FORMAT_PARQUET, NULL, &pin, err));
    const sv_reader *reader = sv_cached_value(pin);
    sv_index *index = sv_alloc(sizeof *index + reader->region_count * sizeof(sv_index_part));
    sv_status status = index ? read_descriptor(subject, reader, index, err) : sv_fail_memory(err);
    sv_cached_release(pin);
    if (status == SV_OK) {
        index->file = sv_file_retain(file);
        *out = index;
    } else {
        sv_free(index);
    }
    return status;
}

void sv_index_close(void *index)
{
    if (index)
        sv_file_release(((sv_index *)index)->file);
    sv_free(index);
}

sv_status sv_index_verify(const sv_index *index, size_t region, sv_io *io, sv_error *err)
{
    return verify(index->file, &index->parts[region], UINT64_MAX, io, err);
}
