/* view_root.h: what a table's or a named view's directory stands for at one moment: a snapshot with
 * settings bound to it. Paths start from here and can reach nothing else. A root is immutable and
 * lives in the cache; a pin is a reference to it. */
#pragma once
#include <xxhash.h>

#include "core/view/choices.h"
#include "core/view/settings.h"

typedef struct {
    uint64_t id;
    /* These cover all that shapes a file's bytes but the source: settings and keys files. */
    uint64_t version;
    struct timespec mtime;
    uint64_t keys_version; /* of the keys files' content, and so the same in every process */
    uint64_t index_stamp;  /* changes with the table's indexes on disk */

    const char *name;
    const sv_settings *settings;
    const sv_snapshot *snapshot;
    double refresh_seconds;
    uint64_t list_limit_bytes;
    sv_query query;                /* the root's own rows, without a table */
    sv_columns columns;            /* all that paths may name */
    sv_choices choices;            /* that paths start from */
    const sv_view_settings *named; /* NULL for a table */
    const sv_column *file_columns; /* for each of its `files`, the column in the name, if any */
} sv_view_root;

static inline const sv_view_root *sv_view_root_of(const sv_cached *pin)
{
    return sv_cached_value(pin);
}

/* Changes whenever anything below the root might. */
static inline uint64_t sv_view_root_version(const sv_view_root *root)
{
    const sv_snapshot *snapshot = root->snapshot;
    uint64_t marks[] = {snapshot->version, (uint64_t)snapshot->mtime.tv_sec,
                        (uint64_t)snapshot->mtime.tv_nsec, root->index_stamp};
    return XXH3_64bits_withSeed(marks, sizeof marks, root->version);
}
