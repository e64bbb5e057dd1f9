/* footers.h: reads the footers of a table's files in parallel, and keeps the little that a table
 * needs of each. */
#pragma once
#include "core/table/schema/file_schema.h"
#include "core/table/table_file.h"

/* Holds what the files' stored_schema and regions point to. */
typedef struct {
    sv_arena arena;
    sv_file_schema_set schemas;
    atomic_size_t read_count;
    bool is_read_once; /* by a snapshot, which keeps what it learns and will not ask again */
} sv_footers;

#define SV_EMPTY_FOOTERS                                                                           \
    {                                                                                              \
        .schemas = SV_EMPTY_FILE_SCHEMA_SET                                                        \
    }

/* Why one file of a table gives no rows. Zeroed, nothing is wrong with it. */
typedef struct {
    sv_status status;
    const char *message; /* without the file's name */
} sv_failure;

/* For a file that is passed over, and so fails nobody. The text is static. */
static inline sv_failure sv_skipped_because(const char *why)
{
    return (sv_failure){SV_NO_DATA, why};
}

static inline bool sv_failure_is_skip(sv_failure failure)
{
    return failure.status == SV_NO_DATA;
}

static inline bool sv_failure_is_error(sv_failure failure)
{
    return failure.status != SV_OK && !sv_failure_is_skip(failure);
}

/* Whether a second try at the same version of the file might go better. */
static inline bool sv_failure_is_transient(sv_failure failure)
{
    return failure.status == SV_IO || failure.status == SV_DENIED || failure.status == SV_STALE;
}

/* Keeps the failure that *err describes, and returns SV_OK. One that is not the file's fault, such
 * as a lack of memory, is returned instead. */
SV_MUST_USE sv_status sv_failure_keep(sv_failure *failure, sv_status status, sv_arena *arena,
                                      sv_error *err);

/* Fills in each file that has no stored_schema yet. Failures name the file. With `failures`, which
 * has an item for each file, a file's failure is kept there instead, and files that have one are
 * left alone; a file that is neither Parquet nor ORC by its name or its content is then skipped. */
SV_MUST_USE sv_status sv_footers_read(sv_footers *footers, sv_table_file *files, size_t count,
                                      sv_failure *failures, const sv_waiter *waiter, sv_error *err);
void sv_footers_free(sv_footers *footers);

/* The format that a name's extension promises, or SV_FORMAT_UNKNOWN. */
sv_format sv_name_format(const char *name);
