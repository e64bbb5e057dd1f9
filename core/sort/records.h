/* records.h: rows as byte strings for the sorter. A record is a key and a payload.
 *
 * - The key's bytewise order is the rows' order: by each sort key in turn, with values before NaN
 *   before NULL in either direction, and then by the row's position, which makes a sort stable.
 * - The payload holds the row's values exactly, and unpacker.h turns payloads back into batches.
 *   Equal rows have equal payloads. No key or payload is the start of a longer one. */
#pragma once
#include "core/column/schema.h"
#include "core/column/vector.h"

typedef struct {
    size_t vector; /* its place in a batch */
    sv_storage storage;
    bool is_descending;
} sv_sort_key;

typedef struct {
    const sv_sort_key *keys;
    size_t key_count;
    uint64_t position_count; /* every position is less than this */
    sv_columns payload;      /* these are a batch's first vectors */
    bool unifies_nan;        /* all NaNs get the same payload, whatever their bits */
} sv_sort_layout;

/* The records of one batch. Starts zeroed, and may be used again and again. */
typedef struct {
    sv_bytes *items; /* each is followed by slack */
    size_t count;
    sv_buffer bytes, rows, sizes;
} sv_records;

/* Row i has the position first_position + i, or with picks first_position + picks[i]. */
SV_MUST_USE sv_status sv_records_make(sv_records *records, const sv_sort_layout *layout,
                                      const sv_batch *batch, uint64_t first_position,
                                      const uint32_t *picks, sv_error *err);
void sv_records_free(sv_records *records);

/* Sets the most bytes that each row of the batch can take as a record, which follows from its
 * values alone. */
void sv_records_measure(const sv_sort_layout *layout, const sv_batch *batch, size_t *sizes);

/* A quick test by the first sort key: false only if every row's key would be greater than this one.
 */
bool sv_records_may_reach(const sv_sort_layout *layout, const sv_batch *batch, sv_bytes key);

/* A record ends with the size of its key. */
enum { SV_RECORD_TRAILER_BYTES = sizeof(uint32_t) };

static inline sv_bytes sv_record_key(sv_bytes record)
{
    return (sv_bytes){record.data,
                      sv_load_u32(record.data + record.size - SV_RECORD_TRAILER_BYTES)};
}

static inline sv_bytes sv_record_payload(sv_bytes record)
{
    size_t key_bytes = sv_record_key(record).size;
    return (sv_bytes){record.data + key_bytes, record.size - key_bytes - SV_RECORD_TRAILER_BYTES};
}

/* How many bytes at the end of a key hold the position. */
static inline size_t sv_record_position_bytes(const sv_sort_layout *layout)
{
    return (sv_bits_needed(layout->position_count | 1) + 7) / 8;
}

uint64_t sv_record_position(const sv_sort_layout *layout, sv_bytes record);
/* Whether the first sort key is NaN. */
bool sv_record_starts_with_nan(sv_bytes record);
