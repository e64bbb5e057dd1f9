/* options.h: what a configuration or a path says about how to read a table. Plain data that
 * borrows everything; each source looks at its own part. */
#pragma once
#include <stdbool.h>

#include "core/base/names.h"

typedef enum {
    SV_SCHEMA_USUAL, /* the union for local tables, the last file's for remote ones */
    SV_SCHEMA_UNION,
    SV_SCHEMA_LAST,
} sv_schema_rule;

/* Which version of a table with a history to read. */
typedef struct {
    enum { SV_REVISION_LATEST, SV_REVISION_NUMBER, SV_REVISION_AS_OF, SV_REVISION_REF } kind;
    const char *text; /* the number, timestamp or name, as given */
} sv_revision;

typedef struct {
    const char *const *text_columns; /* to read as text */
    size_t text_column_count;
    const char *required_marker; /* SV_NOT_READY while this file is missing; or NULL */
    size_t depth; /* how many names the path goes below the table that asks for that marker */
    sv_schema_rule schema_rule;
    bool may_be_pattern; /* the path came from "path =", so it may be a glob or a template */

    bool is_raw;               /* read the files inside a Delta Lake or Iceberg table plainly */
    sv_names roots;            /* other directories in which its metadata may name files */
    const char *metadata_file; /* Iceberg's current one; or NULL */
    sv_revision revision;

    const char *password_file, *option_file; /* of a database; or NULL */
} sv_table_options;
