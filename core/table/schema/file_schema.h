/* file_schema.h: the distinct schemas among a table's files. Each is copied once, however many
 * files and snapshots share it, so that it outlives the footer that it came from. */
#pragma once
#include <stdatomic.h>

#include "core/base/lock.h"
#include "core/column/schema.h"

typedef struct {
    sv_schema schema;
    uint64_t hash;
    atomic_size_t references;
} sv_file_schema;

enum { SV_FILE_SCHEMA_BUCKETS = 256 };

/* Retains its schemas, and numbers them from 0 as they come. Threads: any may add. */
typedef struct {
    sv_mutex lock;
    sv_buffer members;
    uint32_t buckets[SV_FILE_SCHEMA_BUCKETS]; /* the newest member's number plus one, or 0 */
} sv_file_schema_set;

#define SV_EMPTY_FILE_SCHEMA_SET                                                                   \
    {                                                                                              \
        .lock = SV_MUTEX(SV_LOCK_JOB)                                                              \
    }

/* Gives the set's copy of the schema, making one if need be. */
SV_MUST_USE sv_status sv_file_schema_set_intern(sv_file_schema_set *set, const sv_schema *schema,
                                                const sv_schema **out, sv_error *err);

/* Lets a set's copy outlive the set. */
const sv_schema *sv_file_schema_retain(const sv_schema *copy);
void sv_file_schema_release(const sv_schema *copy);

/* The functions below are for one thread at a time.
 *
 * Gives the number in this set of a schema from another set, adding it unless an equal one is here.
 */
SV_MUST_USE sv_status sv_file_schema_set_share(sv_file_schema_set *set, const sv_schema *copy,
                                               uint32_t *number, sv_error *err);
size_t sv_file_schema_set_count(const sv_file_schema_set *set);
sv_file_schema *sv_file_schema_set_get(const sv_file_schema_set *set, size_t number);
void sv_file_schema_set_free(sv_file_schema_set *set);
