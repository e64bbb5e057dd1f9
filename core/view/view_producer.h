/* view_producer.h: joins a view's file to the producer of its bytes. */
#pragma once
#include "core/view/file_names.h"

/* Reads metadata, but scans nothing: rows that take a sort or a database's query are got when the
 * file is first read. The producer pins all that it needs. *table is what the file draws on, and
 * lives as long as the producer; or NULL, if that is not known yet. */
SV_MUST_USE sv_status sv_view_producer_new(const sv_view_file *file, const sv_waiter *waiter,
                                           sv_producer **out, const sv_table **table,
                                           sv_error *err);

/* Whether it serves only the readers that it has: it is a stream from a database that has begun and
 * is not complete. A new reader needs a new producer. Threads: any. */
bool sv_view_producer_is_streaming(const sv_producer *producer);

/* Whether its rows are younger than `refresh`, or are being got. Threads: any. */
bool sv_view_producer_has_fresh_rows(const sv_producer *producer);
