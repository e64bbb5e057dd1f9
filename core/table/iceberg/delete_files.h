/* delete_files.h: the delete files that apply to one data file. Private to this folder. */
#pragma once
#include "core/table/iceberg/snapshot.h"
#include "core/table/lake/deleted_rows.h"

/* A column of an equality delete's key. If it has been dropped, its schema is an earlier one. */
typedef struct {
    const sv_schema *schema;
    sv_constants defaults;
    const sv_field *field;
} sv_key_column;

typedef struct sv_equality_key {
    sv_bytes ids;     /* as the manifest has them */
    uint64_t version; /* of the ids and the columns' types */
    const sv_key_column *columns;
    size_t count;
    const struct sv_equality_key *next; /* among the table's */
} sv_equality_key;

typedef struct {
    sv_file *file;
    sv_delete_details details; /* without path and content */
    const sv_equality_key *key;
    size_t older_count; /* how many open files of its scope stand right before it in the array */
    /* Of the files and keys up to this one. The difference of two identifies those between. */
    uint64_t running_hash;
} sv_delete_file;

typedef struct {
    const sv_delete_file *items;
    size_t count;
} sv_delete_run;

/* Extends a run, which must not be empty, by the older delete files that other data files of its
 * scope need. All of those data files then share what is cached for the longer run. */
static inline sv_delete_run sv_delete_run_with_older(sv_delete_run run)
{
    return (sv_delete_run){run.items - run.items->older_count, run.items->older_count + run.count};
}

/* The cache key for a value that is computed from a run, which must not be empty. */
static inline sv_cache_key sv_delete_run_key(const sv_cache_kind *kind, sv_delete_run run)
{
    const sv_delete_file *first = run.items, *last = first + run.count - 1;
    uint64_t others_hash = last->running_hash - first->running_hash;
    return (sv_cache_key){.kind = kind,
                          .owner = first->file->id,
                          .part = {others_hash + (first->key ? first->key->version : 0)}};
}

/* A delete file names its data file, or applies to a partition, or to the whole table. */
enum { SV_SCOPE_FILE, SV_SCOPE_PARTITION, SV_SCOPE_TABLE, SV_SCOPE_COUNT };

typedef struct {
    sv_deletes public;
    const sv_lake *lake;
    const char *path; /* of the data file, as recorded */
    const sv_partition_spec *spec;
    sv_bytes partition;
    const sv_equality_key *keys;  /* NULL if no equality delete applies */
    const sv_delete_file *vector; /* if there is one, position delete files do not count */
    sv_delete_run runs[SV_SCOPE_COUNT];
} sv_file_deletes;

/* A recorded path without its scheme and host. Two that agree only in this part may or may not be
 * one file, and either guess could give wrong rows. */
static inline sv_bytes sv_path_without_host(sv_bytes path)
{
    const uint8_t *end = path.data + path.size, *slash = memchr(path.data, '/', path.size);
    if (!slash || slash == path.data || slash[-1] != ':')
        return path;
    if (end - slash > 1 && slash[1] == '/')
        slash = memchr(slash + 2, '/', (size_t)(end - slash - 2));
    return slash ? (sv_bytes){slash, (size_t)(end - slash)} : path;
}

/* Whether it names a host, as hdfs://name/a does and file:///a does not. */
static inline bool sv_path_has_host(sv_bytes path)
{
    sv_bytes rest = sv_path_without_host(path);
    return rest.data > path.data && rest.data[-1] != '/' && rest.data[-1] != ':';
}

/* For a delete that names the data file only if scheme and host are ignored. A path on some host is
 * simply another file than one with no scheme at all, as every other reader has it. */
SV_MUST_USE static inline sv_status sv_check_other_host(bool names_host, const char *path,
                                                        sv_error *err)
{
    if (names_host && path[0] == '/')
        return SV_OK;
    return sv_fail(
        err, SV_CORRUPT,
        "it names %.500s with another scheme or host, so it is unclear whether it applies", path);
}
