/* measures.h: what a view found by scanning one source file, kept for later views of the same path.
 * Measures belong to the file's version and to all else that shapes its rows and bytes, and not to
 * a snapshot, so they outlast changes to the table's other files, and with cache_dir the process.
 * Failing to find or to keep them costs only time, and so is never reported. Threads: any. */
#pragma once
#include "core/view/view.h"

/* A run of the rows that one slice gives, with its bytes in some format, or else its row count. */
typedef struct {
    uint64_t slice;      /* within the file */
    uint64_t begin, end; /* as a span's */
    uint64_t amount;
} sv_measure;

typedef struct {
    const sv_view *view;
    const sv_table *table;
    size_t file;
    const sv_output_format *format; /* a text format; NULL for row counts */
} sv_measures_subject;

/* Whether each file's part of the rows is the same whichever other files the table has. */
bool sv_measures_apply(const sv_query *query);

/* Makes the selections of a new scan of the view's rows outlast changes in the same way, though
 * only in memory. */
void sv_measures_share_selections(const sv_view *view, sv_scan *scan);

/* Pins the subject's measures, or returns NULL. */
sv_cached *sv_measures_find(const sv_measures_subject *subject);

/* Takes a buffer of sv_measure in any order. Pins what is kept, or returns NULL. */
sv_cached *sv_measures_keep(const sv_measures_subject *subject, sv_buffer *measures);

/* The one that begins there, or NULL. Accepts a NULL pin. */
const sv_measure *sv_measures_at(const sv_cached *pin, uint64_t slice, uint64_t begin);
