/* schema.h: checks a Delta table's protocol, and builds its schema. */
#pragma once
#include "core/table/delta/snapshot.h"

/* In a field's `origin`: the table declares it binary, even if it is read as text. */
enum { SV_DECLARED_BINARY = 1 };

/* Works from the snapshot's protocol and metadata actions. */
SV_MUST_USE sv_status sv_delta_make_schema(sv_delta_snapshot *delta,
                                           const sv_table_options *options, sv_error *err);

/* The name under which partition values and statistics know a field. */
static inline const char *sv_physical_name(const sv_field *field)
{
    return field->stored_name ? field->stored_name : field->name;
}
