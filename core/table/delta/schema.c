#include "core/table/delta/schema.h"

#include <inttypes.h>
#include <strings.h>
#include <xxhash.h>

#include "core/column/literal.h"
#include "core/table/lake/types.h"

enum { NEWEST_READER_VERSION = 3 };

typedef enum { UNMAPPED, BY_NAME, BY_ID } column_mapping;

typedef struct {
    column_mapping mapping;
    sv_arena *arena;
} builder;

static const sv_named_type TYPES[] = {
    {"string", {.kind = SV_KIND_TEXT}},
    {"long", {.kind = SV_KIND_INTEGER, .bits = 64}},
    {"integer", {.kind = SV_KIND_INTEGER, .bits = 32}},
    {"short", {.kind = SV_KIND_INTEGER, .bits = 16}},
    {"byte", {.kind = SV_KIND_INTEGER, .bits = 8}},
    {"float", {.kind = SV_KIND_FLOAT, .bits = 32}},
    {"double", {.kind = SV_KIND_FLOAT, .bits = 64}},
    {"boolean", {.kind = SV_KIND_BOOLEAN}},
    {"binary", {.kind = SV_KIND_BINARY}},
    {"date", {.kind = SV_KIND_DATE}},
    {"timestamp", {.kind = SV_KIND_TIMESTAMP, .bits = 64, .scale = 6, .is_utc = true}},
    {"timestamp_ntz", {.kind = SV_KIND_TIMESTAMP, .bits = 64, .scale = 6}},
    {"void", {.kind = SV_KIND_NULL}},
};

static bool is_known_feature(sv_json feature)
{
    static const char *const known[] = {
        "columnMapping",
        "deletionVectors",
        "timestampNtz",
        "v2Checkpoint",
        "typeWidening",
        "typeWidening-preview",
        "vacuumProtocolCheck",
        "variantType",
        "variantType-preview",
        "variantShredding",
        "variantShredding-preview",
    };
    for (size_t i = 0; i < SV_COUNT_OF(known); i++)
        if (sv_json_equals(feature, known[i]))
            return true;
    return false;
}

static sv_status check_protocol(sv_json protocol, bool *allows_mapping, sv_error *err)
{
    int64_t version = sv_json_integer_or(sv_json_get(protocol, "minReaderVersion"), 0);
    if (version < 1)
        return sv_fail(err, SV_CORRUPT, "the Delta log has no valid protocol action");
    if (version > NEWEST_READER_VERSION)
        return sv_fail(err, SV_UNSUPPORTED, "Delta reader version %" PRId64 " is not supported",
                       version);
    *allows_mapping = version == 2;
    sv_json features = sv_json_get(protocol, "readerFeatures");
    for (sv_json feature; sv_json_next(&features, &feature);) {
        if (!is_known_feature(feature))
            return sv_fail(err, SV_UNSUPPORTED, "the Delta reader feature %.*s is not supported",
                           sv_quoted_bytes(feature), (const char *)feature.data);
        *allows_mapping |= sv_json_equals(feature, "columnMapping");
    }
    return SV_OK;
}

static sv_status read_mapping(sv_json metadata, column_mapping *out, sv_error *err)
{
    sv_json mode = sv_json_get(sv_json_get(metadata, "configuration"), "delta.columnMapping.mode");
    *out = sv_json_is_word(mode, "name") ? BY_NAME : sv_json_is_word(mode, "id") ? BY_ID : UNMAPPED;
    if (*out != UNMAPPED || !sv_json_is_set(mode) || sv_json_is_word(mode, "none"))
        return SV_OK;
    return sv_fail(err, SV_UNSUPPORTED, "the column mapping mode %.*s is not supported",
                   sv_quoted_bytes(mode), (const char *)mode.data);
}

static sv_status build_type(const builder *self, sv_json type, sv_field *out, sv_error *err);

static sv_status build_member(const builder *self, sv_json member, sv_field *out, sv_error *err)
{
    enum { NAME, TYPE, METADATA, COUNT };
    sv_json parts[COUNT];
    sv_json_get_all(member, (const char *const[]){"name", "type", "metadata"}, COUNT, parts);
    SV_TRY(sv_json_name(parts[NAME], "a column's name", self->arena, &out->name, err));
    out->matches_any_case = true;
    if (self->mapping != UNMAPPED)
        SV_TRY(sv_json_name(sv_json_get(parts[METADATA], "delta.columnMapping.physicalName"),
                            "a column's physical name", self->arena, &out->stored_name, err));
    if (self->mapping == BY_ID) {
        int64_t id = sv_json_integer_or(sv_json_get(parts[METADATA], "delta.columnMapping.id"), -1);
        if (id < 0 || id > INT32_MAX)
            return sv_fail(err, SV_CORRUPT, "column \"%.100s\" has no id", out->name);
        out->has_stable_id = true;
        out->stable_id = (int32_t)id;
    }
    return build_type(self, parts[TYPE], out, err);
}

/* Every field but a map's key is nullable, since some file may lack it. */
static sv_status build_type(const builder *self, sv_json type, sv_field *out, sv_error *err)
{
    enum { KIND, FIELDS, ELEMENT, KEY, VALUE, STORED, COUNT };
    static const char *const names[] = {"type",    "fields",    "elementType",
                                        "keyType", "valueType", "sqlType"};
    sv_json parts[COUNT];
    sv_json_get_all(type, names, COUNT, parts);
    out->is_nullable = true;
    if (sv_json_equals(parts[KIND], "struct")) {
        SV_TRY(sv_lake_nest(out, SV_KIND_STRUCT, sv_json_length(parts[FIELDS]), self->arena, err));
        sv_field *child = out->children;
        for (sv_json member; sv_json_next(&parts[FIELDS], &member);)
            SV_TRY(build_member(self, member, child++, err));
        return SV_OK;
    }
    if (sv_json_equals(parts[KIND], "array")) {
        SV_TRY(sv_lake_nest(out, SV_KIND_LIST, 1, self->arena, err));
        return build_type(self, parts[ELEMENT], &out->children[0], err);
    }
    if (sv_json_equals(parts[KIND], "map")) {
        SV_TRY(sv_lake_nest(out, SV_KIND_MAP, 2, self->arena, err));
        SV_TRY(build_type(self, parts[KEY], &out->children[0], err));
        out->children[0].is_nullable = false;
        return build_type(self, parts[VALUE], &out->children[1], err);
    }
    if (sv_json_equals(parts[KIND], "udt")) /* Spark's user-defined types, such as its vectors */
        return build_type(self, parts[STORED], out, err);
    const char *name = NULL;
    SV_TRY(sv_json_name(parts[KIND].size ? parts[KIND] : type, "a column's type", self->arena,
                        &name, err));
    SV_TRY(sv_lake_set_type(out, name, TYPES, SV_COUNT_OF(TYPES), self->arena, err));
    out->origin = out->type.kind == SV_KIND_BINARY ? SV_DECLARED_BINARY : 0;
    out->is_never_stored = out->type.kind == SV_KIND_NULL;
    return SV_OK;
}

static sv_field *find_column(const sv_schema *schema, const char *name)
{
    const sv_field *exact = sv_schema_child(schema, &schema->root, sv_bytes_of(name));
    if (exact)
        return (sv_field *)exact;
    for (uint32_t i = 0; i < schema->root.child_count; i++)
        if (strcasecmp(schema->root.children[i].name, name) == 0)
            return &schema->root.children[i];
    return NULL;
}

static sv_status find_partition_columns(sv_delta_snapshot *delta, sv_json names, sv_error *err)
{
    sv_lake *lake = &delta->lake;
    sv_arena *arena = &lake->public.arena;
    delta->partition_columns =
        (const sv_field **)sv_arena_alloc(arena, sv_json_length(names), sizeof(sv_field *));
    if (!delta->partition_columns)
        return sv_fail_memory(err);
    bool has_instant = false;
    for (sv_json item; sv_json_next(&names, &item);) {
        const char *name = NULL;
        SV_TRY(sv_json_name(item, "a partition column's name", arena, &name, err));
        sv_field *column = find_column(&lake->schema, name);
        if (!column || column == lake->file_column || sv_type_is_nested(&column->type) ||
            column->is_never_stored)
            return sv_fail(err, SV_CORRUPT, "the table cannot be partitioned by \"%.100s\"", name);
        column->is_never_stored = true;
        has_instant |= column->type.is_utc;
        delta->partition_columns[delta->partition_count++] = column;
    }
    return has_instant ? sv_lake_warn(lake,
                                      "Delta Lake does not record the writer's time zone, so "
                                      "timestamp partition values without one are taken as UTC.",
                                      err)
                       : SV_OK;
}

sv_status sv_delta_make_schema(sv_delta_snapshot *delta, const sv_table_options *options,
                               sv_error *err)
{
    sv_lake *lake = &delta->lake;
    builder self = {.arena = &lake->schema.arena};
    bool allows_mapping = false;
    SV_TRY(check_protocol(delta->protocol, &allows_mapping, err));
    if (allows_mapping)
        SV_TRY(read_mapping(delta->metadata, &self.mapping, err));
    sv_json text = sv_json_get(delta->metadata, "schemaString"), schema;
    sv_json partitions = sv_json_get(delta->metadata, "partitionColumns");
    if (!sv_json_is_string(text))
        return sv_fail(err, SV_CORRUPT, "the Delta log has no metaData action with a schema");
    sv_status status = sv_json_parse_string(text, self.arena, &schema, err);
    if (status == SV_OK)
        status = build_type(&self, schema, &lake->schema.root, err);
    if (status != SV_OK) {
        sv_error_prefix(err, "the schema in the Delta log");
        return status;
    }
    uint64_t definition = XXH3_64bits_withSeed(schema.data, schema.size, self.mapping);
    for (sv_json rest = partitions, name; sv_json_next(&rest, &name);)
        definition = XXH3_64bits_withSeed(name.data, name.size, definition);
    SV_TRY(sv_lake_finish_schema(lake, options, definition, err));
    return find_partition_columns(delta, partitions, err);
}
