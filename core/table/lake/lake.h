/* lake.h: what snapshots of Delta Lake and Iceberg tables have in common.
 *
 * In both formats, metadata files list the live data files. Those lists, with their statistics, can
 * outgrow memory, so a snapshot does not hold them: they are parsed in parts (part.h) that live in
 * the cache, and each selection (select.h) walks through them. */
#pragma once
#include "core/base/cache.h"
#include "core/table/source.h"

/* The first member of each format's snapshot. */
typedef struct {
    sv_snapshot public;
    const struct sv_lake_format *format;
    const char *directory;  /* resolved, so that a link flipped later changes nothing */
    sv_names roots;         /* resolved too */
    uint64_t settings_hash; /* of those two and of the options */
    /* An sv_unique_id that successive snapshots share while they are of the same table. Its files
     * never change, so what is cached under this id serves them all. */
    uint64_t lineage;

    sv_schema schema;
    const sv_field *file_column; /* or NULL, if the table has a column of that name */
    size_t list_count;           /* how many lists of data files there are to walk */
} sv_lake;

/* Fills in a snapshot that sv_lake_load has begun. `previous` is NULL or of the same directory and
 * options; call sv_lake_inherit once it is known to be of the same table. Sets *is_unchanged, and
 * may stop there, if `previous` will do. */
typedef sv_status (*sv_lake_loader)(sv_lake *lake, const sv_table_options *options,
                                    const sv_lake *previous, const sv_waiter *waiter,
                                    bool *is_unchanged, sv_error *err);

typedef struct {
    const sv_table_source *source;
    const struct sv_lake_format *format;
    size_t snapshot_bytes;
    sv_lake_loader fill;
} sv_lake_kind;

/* A table source's load. */
SV_MUST_USE sv_status sv_lake_load(const sv_lake_kind *kind, const char *path,
                                   const sv_table_options *options, const sv_snapshot *previous,
                                   const sv_waiter *waiter, const sv_snapshot **out, sv_error *err);

static inline void sv_lake_inherit(sv_lake *lake, const sv_lake *previous)
{
    lake->lineage = previous->lineage;
}

/* Whether the path has a subdirectory of this name. */
SV_MUST_USE sv_status sv_lake_has_directory(const char *path, const char *name,
                                            const sv_waiter *waiter, bool *out, sv_error *err);

/* Finishes lake->schema, whose columns have been built, adding _file. `definition` is a hash of
 * all that they were built from. */
SV_MUST_USE sv_status sv_lake_finish_schema(sv_lake *lake, const sv_table_options *options,
                                            uint64_t definition, sv_error *err);

/* Adds a sentence, which must live as long as the snapshot; NULL is a failed allocation. */
SV_MUST_USE sv_status sv_lake_warn(sv_lake *lake, const char *sentence, sv_error *err);
