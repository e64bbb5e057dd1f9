/* adapter.h: a file's reader, seen through a table's schema. Fields are matched (match.h); values,
 * evidence and probes are converted (cast.h); a field that the file lacks is NULL, or a given
 * constant. Where nothing differs, the file's own decoder is handed out. */
#pragma once
#include "core/format/reader.h"
#include "core/table/schema/field_source.h"

/* Takes over the pin that keeps the stored reader alive, if any, on failure too. The schema and
 * the constants are borrowed until the result is closed by its ops->close. */
SV_MUST_USE sv_status sv_adapter_open(const sv_reader *stored, sv_cached *pin,
                                      const sv_schema *schema, sv_constants constants,
                                      sv_reader **out, sv_error *err);

/* Gives one summary for the whole chunk, which says that it holds nothing but NULLs. */
SV_MUST_USE sv_status sv_summary_without_values(const sv_chunk *chunk, sv_arena *arena,
                                                sv_range_summaries *out, sv_error *err);
