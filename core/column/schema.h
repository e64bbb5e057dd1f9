/* schema.h: a tree of named, typed fields. Build the tree in the schema's arena, starting from a
 * zeroed schema, then finish it; from then on it is immutable and must not move. */
#pragma once
#include "core/base/arena.h"
#include "core/base/names.h"
#include "core/column/type.h"

enum { SV_MAX_SCHEMA_DEPTH = 100, SV_MAX_COLUMNS = 100000 };

typedef struct sv_field {
    const char *name; /* a list's child is "element"; a map's are "key" and "value" */
    sv_type type;
    bool is_nullable; /* by itself: it is also NULL wherever an ancestor is */
    bool is_hidden;   /* a column that appears only where it is named, such as _file */
    /* The number by which Parquet, Iceberg and Delta Lake know a field whatever its name. */
    bool has_stable_id;
    int32_t stable_id;
    /* How a table's field is found in its files, where ids do not say. */
    const char *stored_name; /* what the files call it, if not `name`; else NULL */
    sv_names aliases;        /* further names to try; a copy borrows them */
    bool matches_any_case;   /* failing those, the name in another letter case will do */
    bool is_never_stored;    /* its values are constants, whatever the files store */

    bool is_in_conflict;    /* unreadable because the table's files disagree on its type */
    const char *unreadable; /* why its values cannot be read, which fails only its users; or NULL */
    /* How its values are computed from a stored field; NULL for a field of a schema. */
    const struct sv_derivation *derivation;
    struct sv_field *children;
    uint32_t child_count;
    uint32_t origin; /* for the builder's own use, such as the format's column number */

    /* Set by sv_schema_finish. */
    uint32_t id;         /* position in pre-order; the root is 0 */
    uint32_t list_depth; /* how many ancestors are lists or maps */
    const struct sv_field *parent;
} sv_field;

typedef struct {
    sv_arena arena;
    sv_field root; /* a struct of the top-level columns */

    /* Set by sv_schema_finish. */
    const sv_field **fields; /* by id */
    size_t field_count;
    uint32_t *name_slots;
    size_t name_slot_count;
} sv_schema;

/* Numbers and links the fields. Past SV_MAX_SCHEMA_DEPTH levels or SV_MAX_COLUMNS leaves it is
 * SV_TOO_BIG. */
SV_MUST_USE sv_status sv_schema_finish(sv_schema *schema, sv_error *err);
void sv_schema_free(sv_schema *schema);

/* The parent's first child with exactly this name, or NULL. Takes constant time. */
const sv_field *sv_schema_child(const sv_schema *schema, const sv_field *parent, sv_bytes name);

/* Compares names, types, nullability and children. */
bool sv_field_equal(const sv_field *a, const sv_field *b);
/* Copies a subtree into the arena, for a schema that is not finished yet. */
SV_MUST_USE sv_status sv_field_copy(const sv_field *from, sv_arena *arena, sv_field *to,
                                    sv_error *err);
/* Whether the field or an ancestor is nullable. */
bool sv_field_may_be_null(const sv_field *field);

enum { SV_FIELD_PATH_BYTES = 256 };

/* The dotted path for messages, cut short if need be. Returns `to`. */
const char *sv_field_path(const sv_field *field, char to[SV_FIELD_PATH_BYTES]);
/* Names the field in a failure on its way up, and returns the status. */
sv_status sv_field_add_context(const sv_field *field, sv_status status, sv_error *err);

/* A column of a view: a field with no list or map above it, under the name that it shows. */
typedef struct {
    const char *name;
    const sv_field *field;
} sv_column;

typedef struct {
    const sv_column *items;
    size_t count;
} sv_columns;

/* The position of the field among the columns, or their count. */
static inline size_t sv_columns_position(const sv_columns *columns, const sv_field *field)
{
    size_t at = 0;
    while (at < columns->count && columns->items[at].field != field)
        at++;
    return at;
}

/* Lists the schema's top level in the arena. */
SV_MUST_USE sv_status sv_schema_columns(const sv_schema *schema, sv_arena *arena, sv_columns *out,
                                        sv_error *err);
