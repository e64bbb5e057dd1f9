/* builder.h: makes the bytes of a data index: a Parquet file of (keys, row number), in order. */
#pragma once
#include "core/format/parquet/write/stream.h"
#include "core/index/descriptor.h"
#include "core/scan/scan.h"

/* Fails with SV_INVALID unless the columns can be keys. */
SV_MUST_USE sv_status sv_index_check_keys(const sv_columns *keys, sv_error *err);

typedef struct {
    sv_scan *scan;       /* with no filter, of the whole table or the subject's file */
    size_t first_slice;  /* of the subject's file, which has rows */
    const char *scratch; /* a directory for the sort's temporary file; NULL is $TMPDIR */
    sv_parquet_sink sink;
    void *context;
    const sv_waiter *waiter;
    _Atomic uint64_t *progress; /* grows by two for each row: when read, and when written */
} sv_index_job;

SV_MUST_USE sv_status sv_index_build(const sv_index_subject *subject, const sv_index_job *job,
                                     sv_error *err);

/* The slice after the last of this slice's file. */
size_t sv_index_next_file(const sv_scan *scan, size_t slice);
