/* checkpoint.c: nested values become JSON text, so that one parser reads commits and checkpoints.
 */
#include "core/table/delta/checkpoint.h"

#include "core/column/value_text.h"
#include "core/format/open.h"
#include "core/table/lake/files.h"

enum { PATH, SIZE, PARTITION, VECTOR, STATISTICS, PARSED_STATISTICS, ADD_COLUMNS };

/* A batch of one column. Without a field, the file lacks the column, and every row is NULL. */
typedef struct {
    const sv_field *field;
    sv_decoder *decoder;
    sv_vector values;
    sv_buffer json; /* of the row that was converted last */
} column;

typedef struct {
    const sv_lake *lake;
    sv_actions *actions;
    const sv_reader *reader;
    size_t region;
    sv_row_hint rows;
    sv_io io;
} batch;

static sv_status put_json(const sv_field *field, const sv_vector *values, size_t row, sv_buffer *to,
                          sv_error *err);

static sv_status put_text(const char *text, sv_buffer *to, sv_error *err)
{
    return sv_buffer_append(to, text, strlen(text), err);
}

static sv_status put_leaf(const sv_type *type, sv_value value, sv_buffer *to, sv_error *err)
{
    if (!sv_type_is_scalar(type))
        return sv_json_append_string(value.bytes, to, err);
    const char *quote = type->kind == SV_KIND_INTEGER || type->kind == SV_KIND_BOOLEAN ? "" : "\"";
    SV_TRY(put_text(quote, to, err));
    SV_TRY(sv_value_append_text(type, &value, to, err));
    return put_text(quote, to, err);
}

static sv_status put_struct(const sv_field *field, const sv_vector *values, size_t row,
                            sv_buffer *to, sv_error *err)
{
    SV_TRY(put_text("{", to, err));
    for (uint32_t i = 0; i < field->child_count; i++) {
        SV_TRY(put_text(i ? "," : "", to, err));
        SV_TRY(sv_json_append_string(sv_bytes_of(field->children[i].name), to, err));
        SV_TRY(put_text(":", to, err));
        SV_TRY(put_json(&field->children[i], &values->children[i], row, to, err));
    }
    return put_text("}", to, err);
}

static sv_status put_elements(const sv_field *field, const sv_vector *values, size_t row,
                              sv_buffer *to, sv_error *err)
{
    bool is_map = field->type.kind == SV_KIND_MAP;
    SV_TRY(put_text(is_map ? "{" : "[", to, err));
    for (uint32_t at = values->offsets[row]; at < values->offsets[row + 1]; at++) {
        SV_TRY(put_text(at > values->offsets[row] ? "," : "", to, err));
        for (uint32_t i = 0; i < field->child_count; i++) {
            SV_TRY(put_text(i ? ":" : "", to, err));
            SV_TRY(put_json(&field->children[i], &values->children[i], at, to, err));
        }
    }
    return put_text(is_map ? "}" : "]", to, err);
}

static sv_status put_json(const sv_field *field, const sv_vector *values, size_t row, sv_buffer *to,
                          sv_error *err)
{
    if (sv_vector_is_null(values, row) || field->type.kind == SV_KIND_NULL)
        return put_text("null", to, err);
    if (sv_type_repeats(&field->type))
        return put_elements(field, values, row, to, err);
    if (sv_type_is_nested(&field->type))
        return put_struct(field, values, row, to, err);
    return put_leaf(&field->type, sv_vector_get(values, sv_type_storage(&field->type), row), to,
                    err);
}

static bool has_value(const column *one, size_t row)
{
    return one->field && one->field->type.kind != SV_KIND_NULL &&
           !sv_vector_is_null(&one->values, row);
}

/* The result is checked, since a map's keys need not be strings. */
static sv_status get_json(column *one, size_t row, sv_json *out, sv_error *err)
{
    *out = (sv_json){0};
    if (!has_value(one, row))
        return SV_OK;
    one->json.size = 0;
    SV_TRY(put_json(one->field, &one->values, row, &one->json, err));
    return sv_json_parse((sv_bytes){one->json.data, one->json.size}, out, err);
}

/* A zeroed value if it is NULL or of another type. */
static sv_value get_value(const column *one, size_t row, sv_storage storage)
{
    return has_value(one, row) && sv_type_storage(&one->field->type) == storage
               ? sv_vector_get(&one->values, storage, row)
               : (sv_value){.i128 = 0};
}

static sv_status decode_rows(batch *self, const sv_row_hint *hint, column *out, sv_error *err)
{
    sv_chunk chunk = {self->reader, self->region, out->field, &self->io};
    SV_TRY(self->reader->ops->open_decoder(&chunk, hint, &out->decoder, err));
    sv_rows rows = {.first = hint->first_row, .count = hint->end_row - hint->first_row};
    return out->decoder->decode(out->decoder, &rows, &out->values, err);
}

static sv_status read_column(batch *self, const sv_field *parent, const char *name, column *out,
                             sv_error *err)
{
    out->field = sv_schema_child(self->reader->schema, parent, sv_bytes_of(name));
    return out->field ? decode_rows(self, &self->rows, out, err) : SV_OK;
}

static void close_column(column *one)
{
    if (one->decoder)
        one->decoder->close(one->decoder);
    sv_buffer_free(&one->json);
}

static sv_status take_add(batch *self, const sv_field *parent, column *columns, size_t row,
                          sv_arena *scratch, sv_error *err)
{
    sv_add_action add = {.path = get_value(&columns[PATH], row, SV_STORAGE_BYTES).bytes,
                         .size_bytes = get_value(&columns[SIZE], row, SV_STORAGE_I64).i64,
                         .statistics =
                             get_value(&columns[STATISTICS], row, SV_STORAGE_BYTES).bytes};
    SV_TRY(get_json(&columns[PARTITION], row, &add.partition_values, err));
    SV_TRY(get_json(&columns[VECTOR], row, &add.vector, err));
    /* Some writers store a vector of NULLs for none. */
    if (sv_json_is_object(add.vector) && !sv_json_is_set(sv_json_get(add.vector, "storageType")))
        add.vector = (sv_json){0};
    if (add.statistics.size == 0) {
        column *parsed = &columns[PARSED_STATISTICS]; /* decoded only if some row needs it */
        if (!parsed->field)
            SV_TRY(read_column(self, parent, "stats_parsed", parsed, err));
        SV_TRY(get_json(parsed, row, &add.statistics, err));
    }
    return sv_actions_add(self->actions, self->lake, &add, scratch, err);
}

static sv_status read_adds(batch *self, const sv_field *parent, sv_error *err)
{
    static const char *const names[] = {"path", "size", "partitionValues", "deletionVector",
                                        "stats"};
    column columns[ADD_COLUMNS] = {0};
    sv_arena scratch = {0};
    sv_status status = SV_OK;
    for (size_t i = 0; status == SV_OK && i < SV_COUNT_OF(names); i++)
        status = read_column(self, parent, names[i], &columns[i], err);
    if (status == SV_OK && !columns[PATH].field)
        status = sv_fail(err, SV_CORRUPT, "it has no column add.path");
    for (size_t row = 0; status == SV_OK && row < columns[PATH].values.length; row++)
        if (has_value(&columns[PATH], row))
            status = take_add(self, parent, columns, row, &scratch, err);
    for (size_t i = 0; i < ADD_COLUMNS; i++)
        close_column(&columns[i]);
    sv_arena_free(&scratch);
    return status;
}

/* Narrows the rows to those from the first to the last that has this member of an action. */
static sv_status find_rows(batch *self, const sv_field *action, const char *member,
                           sv_row_hint *rows, sv_error *err)
{
    column one = {0};
    sv_status status = read_column(self, action, member, &one, err);
    size_t first = 0, end = status == SV_OK ? one.values.length : 0;
    while (first < end && !has_value(&one, first))
        first++;
    while (first < end && !has_value(&one, end - 1))
        end--;
    if (one.field)
        *rows =
            (sv_row_hint){.first_row = rows->first_row + first, .end_row = rows->first_row + end};
    close_column(&one);
    return status;
}

/* Reads an action other than add. These are rare and have many members, so `required_member`, if
 * given, is decoded first to find their rows. An action that lacks that member is missed, so give
 * one only for an action whose absence fails the table. */
static sv_status read_others(batch *self, const char *name, const char *quoted_name,
                             const char *required_member, sv_error *err)
{
    const sv_schema *schema = self->reader->schema;
    column one = {.field = sv_schema_child(schema, &schema->root, sv_bytes_of(name))};
    sv_row_hint rows = self->rows;
    if (!one.field)
        return SV_OK;
    if (required_member && one.field->type.kind == SV_KIND_STRUCT)
        SV_TRY(find_rows(self, one.field, required_member, &rows, err));
    sv_status status = rows.first_row < rows.end_row ? decode_rows(self, &rows, &one, err) : SV_OK;
    for (size_t row = 0; status == SV_OK && row < one.values.length; row++) {
        sv_json action;
        if ((status = get_json(&one, row, &action, err)) == SV_OK)
            status =
                sv_actions_take(self->actions, self->lake, sv_bytes_of(quoted_name), action, err);
    }
    close_column(&one);
    return status;
}

/* Parts are even shares of a region, so that they keep threads equally busy. */
static uint64_t rows_per_part(const sv_region *region)
{
    uint64_t part_count = (region->row_count - 1) / SV_BATCH_ROWS + 1;
    return (region->row_count - 1) / part_count + 1;
}

/* A checkpoint's removes are only reminders for a vacuum, and so are not read. */
static sv_status read_batch(batch *self, uint64_t position, sv_error *err)
{
    const sv_reader *reader = self->reader;
    if (position >= reader->row_count)
        return SV_OK;
    uint64_t row = position;
    while (row >= reader->regions[self->region].row_count)
        row -= reader->regions[self->region++].row_count;
    const sv_region *region = &reader->regions[self->region];
    uint64_t count = SV_MIN(region->row_count - row, rows_per_part(region));
    self->rows = (sv_row_hint){.first_row = row, .end_row = row + count};
    if (position + count < reader->row_count)
        self->actions->part.next_position = position + count;
    const sv_field *add =
        sv_schema_child(reader->schema, &reader->schema->root, sv_bytes_of("add"));
    if (add && add->type.kind != SV_KIND_STRUCT)
        return sv_fail(err, SV_CORRUPT, "its column add is not a struct");
    if (add)
        SV_TRY(read_adds(self, add, err));
    SV_TRY(read_others(self, "protocol", "\"protocol\"", "minReaderVersion", err));
    SV_TRY(read_others(self, "metaData", "\"metaData\"", "schemaString", err));
    return read_others(self, "sidecar", "\"sidecar\"", NULL, err);
}

static sv_status parse_parquet(const sv_part_source *source, sv_part *out, sv_error *err)
{
    batch self = {.lake = source->lake, .actions = (sv_actions *)out, .io.waiter = source->waiter};
    sv_cached *pin = NULL;
    SV_TRY(sv_reader_open(source->file, SV_FORMAT_PARQUET, &self.io, &pin, err));
    self.reader = sv_cached_value(pin);
    sv_status status = read_batch(&self, source->position, err);
    sv_cached_release(pin);
    return status;
}

static bool is_json(const sv_file *file)
{
    const char *extension = strrchr(file->path, '.');
    return extension && !strcmp(extension, ".json");
}

/* A footer may claim any number of rows, so past a limit the parts are left to be found in turn. */
static sv_status list_parts(const sv_reader *reader, sv_buffer *to, sv_error *err)
{
    enum { MOST_PARTS = 4096 };
    uint64_t position = 0;
    for (size_t i = 0; i < reader->region_count; i++) {
        uint64_t end = position + reader->regions[i].row_count;
        for (; position < end;
             position += SV_MIN(rows_per_part(&reader->regions[i]), end - position)) {
            if (to->size / sizeof position == MOST_PARTS) {
                to->size = 0;
                return SV_OK;
            }
            SV_TRY(sv_buffer_append(to, &position, sizeof position, err));
        }
    }
    return SV_OK;
}

sv_status sv_checkpoint_list_parts(const sv_part_source *source, sv_buffer *to, sv_error *err)
{
    if (is_json(source->file))
        return SV_OK;
    sv_cached *pin = NULL;
    sv_status status = sv_reader_open(source->file, SV_FORMAT_PARQUET,
                                      &(sv_io){.waiter = source->waiter}, &pin, err);
    SV_TRY(sv_lake_add_context(source->lake, source->file, status, err));
    status = list_parts(sv_cached_value(pin), to, err);
    sv_cached_release(pin);
    return status;
}

sv_status sv_actions_pin(const sv_part_source *source, sv_cached **out, sv_error *err)
{
    static const sv_part_kind json = {
        {.destroy = sv_part_destroy}, sizeof(sv_actions), sv_actions_parse_json};
    static const sv_part_kind parquet = {
        {.destroy = sv_part_destroy}, sizeof(sv_actions), parse_parquet};
    return sv_part_pin(is_json(source->file) ? &json : &parquet, source, out, err);
}
