/* spool.h: rows that are written once, and then scanned like any table. They go to a Parquet file
 * without a name in $TMPDIR, or stay in memory if they are few. Every type and value comes back
 * exactly. A full disk is SV_IO.
 *
 * After a failure of the spool or of a part, only close it. */
#pragma once
#include "core/table/table.h"

typedef struct sv_spool sv_spool;

/* Makes a struct of the fields that a spool of these columns has, for a schema that is not finished
 * yet. */
SV_MUST_USE sv_status sv_spool_fields(const sv_columns *columns, sv_arena *arena, sv_field *root,
                                      sv_error *err);

/* Copies the columns' names and fields. Two columns may have the same name. */
SV_MUST_USE sv_status sv_spool_open(const sv_columns *columns, sv_spool **out, sv_error *err);
/* Appends a batch with one vector for each column. Threads: one at a time. */
SV_MUST_USE sv_status sv_spool_add(sv_spool *spool, const sv_batch *batch, sv_error *err);
/* The key-value metadata that the table's reader will show. It is borrowed until the spool is
 * finished. */
void sv_spool_set_metadata(sv_spool *spool, const sv_metadata_pair *pairs, size_t pair_count);
/* Gives a table of one file, whose columns stand for the spool's by position. It outlives the
 * spool, and its disk space is freed by the last sv_table_release. */
SV_MUST_USE sv_status sv_spool_finish(sv_spool *spool, const sv_table **out, sv_error *err);
void sv_spool_close(sv_spool *spool); /* accepts NULL */

/* In place of sv_spool_add, several threads may each write a part. The table holds the parts in
 * the order of their numbers. A part counts only once it is committed, so a task that fails can
 * write its part again. */
typedef struct sv_spool_part sv_spool_part;

/* A good size for the values of a part, which never shares a region with another. */
size_t sv_spool_part_bytes(const sv_columns *columns);

SV_MUST_USE sv_status sv_spool_part_open(sv_spool *spool, uint64_t number, sv_spool_part **out,
                                         sv_error *err);
SV_MUST_USE sv_status sv_spool_part_add(sv_spool_part *part, const sv_batch *batch, sv_error *err);
SV_MUST_USE sv_status sv_spool_part_commit(sv_spool_part *part, sv_error *err);
void sv_spool_part_close(sv_spool_part *part); /* accepts NULL */
