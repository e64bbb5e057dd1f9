/* file_set.h: what a walk has found, as versions of files with their footers. */
#pragma once
#include "core/table/directory/walk.h"

/* Neighbouring files with rows, one partition and one schema, which a filter on partition values
 * keeps or prunes together. Any other entry is a group by itself. */
typedef struct {
    uint64_t count, region_count, size_bytes, row_count;
} sv_file_group;

/* The arrays run in parallel. An entry without a failure is a file that can be read. */
typedef struct {
    const sv_found *entries; /* borrowed */
    sv_table_file *files;
    sv_failure *failures;
    uint32_t *schema_numbers;
    size_t count;

    sv_buffer groups; /* of sv_file_group, for all entries in order; made with the footers */
    sv_file_schema_set schemas; /* in order of first appearance */
    sv_footers footers;
    sv_arena arena;
} sv_file_set;

/* Finds the files' versions, but opens none. Of one that `previous`, which may be NULL, has in the
 * same version, it takes over all that is known. The set needs freeing even after a failure. */
SV_MUST_USE sv_status sv_file_set_make(const sv_tree *tree, const sv_found *entries, size_t count,
                                       const sv_file_set *previous, const sv_waiter *waiter,
                                       sv_file_set *out, sv_error *err);

/* Reads the footers that are not known. Afterwards the set no longer depends on `previous`. */
SV_MUST_USE sv_status sv_file_set_read_footers(sv_file_set *set, bool had_previous,
                                               const sv_waiter *waiter, sv_error *err);

/* Fails as the entry at this index does. */
sv_status sv_file_set_fail(const sv_file_set *set, size_t index, sv_error *err);

/* Adds the checks for reading every file. */
SV_MUST_USE sv_status sv_file_set_access(const sv_file_set *set, sv_acl_checks *checks,
                                         sv_error *err);

void sv_file_set_free(sv_file_set *set); /* accepts a zeroed one */
