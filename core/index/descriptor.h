/* descriptor.h: the text in an index's footer that ties it to one version of its source, and the
 * checksums that cover its every byte. docs/architecture.md has the format. */
#pragma once
#include "core/table/table.h"

#define SV_INDEX_DESCRIPTOR_KEY "sievefs.index"

/* Which index: these keys of one of a table's files. */
typedef struct {
    const sv_table *table;
    size_t file;
    sv_columns keys;
} sv_index_subject;

/* A hash of the keys' paths and types, for cache keys. */
uint64_t sv_index_keys_hash(const sv_columns *keys);

/* The same, and of which fields of the subject's file they are. */
uint64_t sv_index_subject_hash(const sv_index_subject *subject);

/* Appends the field's path with its names percent-encoded, so that dots only separate. */
SV_MUST_USE sv_status sv_index_key_path(const sv_field *field, sv_buffer *to, sv_error *err);

/* Starts a descriptor. The text is followed by a NUL. */
SV_MUST_USE sv_status sv_index_descriptor_begin(const sv_index_subject *subject, sv_buffer *text,
                                                sv_error *err);
/* Adds the next row group; the first includes the file's leading magic. */
SV_MUST_USE sv_status sv_index_descriptor_add_part(sv_buffer *text, sv_bytes part, sv_error *err);
/* Fills in the trailer's checksum, within the trailer. */
SV_MUST_USE sv_status sv_index_descriptor_seal(const sv_index_subject *subject, sv_buffer *trailer,
                                               sv_error *err);

typedef struct {
    uint64_t offset, size_bytes, hash;
} sv_index_part;

/* An index whose trailer is sound and current. */
typedef struct {
    sv_file *file;
    sv_index_part parts[]; /* by region */
} sv_index;

/* Retains the file. SV_STALE if it was made of something else; SV_CORRUPT if it is damaged. */
SV_MUST_USE sv_status sv_index_open(const sv_index_subject *subject, sv_file *file, sv_index **out,
                                    sv_error *err);
void sv_index_close(void *index); /* accepts NULL */

/* Checks a region's bytes, which must come before any use of its rows. */
SV_MUST_USE sv_status sv_index_verify(const sv_index *index, size_t region, sv_io *io,
                                      sv_error *err);
