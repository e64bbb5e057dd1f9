/* dictionary.h: a chunk's dictionary, and the proof that it holds every value. */
#pragma once
#include "core/format/parquet/page.h"

/* Pins the page of a chunk's dictionary, with at least its first wanted_count entries ready. Those
 * are known to fit in it if their size is fixed. It reads through the window only if that holds
 * its start already. */
SV_MUST_USE sv_status sv_pq_dictionary_page_pin(const sv_pq_chunk *chunk, sv_pq_window *window,
                                                uint64_t wanted_count, sv_cached **out,
                                                sv_error *err);

/* Whether there is memory to convert all of the page's entries. If not, look them up in the page.
 */
bool sv_pq_dictionary_fits(const sv_pq_leaf *leaf, const sv_pq_page *page);

/* Converts the entries that the codes pick, in any order. Bytes borrow from the page or live in the
 * arena. */
SV_MUST_USE sv_status sv_pq_dictionary_look_up(const sv_pq_leaf *leaf, const sv_pq_page *page,
                                               const sv_rows *codes, sv_arena *arena, void *to,
                                               sv_error *err);

/* These pin the converted entries; sv_cached_value gives the const sv_dictionary. */
SV_MUST_USE sv_cached *sv_pq_dictionary_find(const sv_pq_chunk *chunk);
SV_MUST_USE sv_status sv_pq_dictionary_convert(const sv_pq_chunk *chunk, const sv_pq_page *page,
                                               sv_cached **out, sv_error *err);

/* About how much memory such entries take. */
size_t sv_pq_dictionary_bytes(const sv_cached *pin);

/* As sv_reader_ops.dictionary. */
SV_MUST_USE sv_status sv_pq_full_dictionary(const sv_pq_chunk *chunk, sv_full_dictionary *out,
                                            sv_error *err);
