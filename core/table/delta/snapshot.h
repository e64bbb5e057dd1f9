/* snapshot.h: one version of a Delta table. Private to this folder. */
#pragma once
#include "core/table/delta/actions.h"

/* The little that is kept of each live file; the rest is in its part. */
typedef struct {
    sv_file_key key;
    uint64_t size_bytes;
    int64_t live_rows; /* negative if unknown */
    uint32_t entry;    /* its number in the part */
} sv_live_file;

/* A part of a log file that adds some live files. */
typedef struct {
    sv_file *file; /* retained */
    uint64_t position;
    const sv_live_file *live;
    size_t live_count;
    /* The file of the log's listing that it comes from, which for a sidecar is the checkpoint. */
    int64_t log_version;
    const char *log_name;
} sv_live_part;

typedef struct {
    sv_lake lake;
    int64_t version;
    sv_file *newest; /* the last log file that was read; retained */
    const char *newest_name;
    sv_buffer parts;            /* of sv_live_part: the lake's lists */
    sv_json protocol, metadata; /* the actions in force */
    const sv_field **partition_columns;
    size_t partition_count;
} sv_delta_snapshot;

static inline const sv_live_part *sv_delta_part(const sv_delta_snapshot *delta, size_t index)
{
    return (const sv_live_part *)delta->parts.data + index;
}
