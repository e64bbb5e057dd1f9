/* values.h: reads the kinds of value that keys take. A wrong one is SV_INVALID, with a hint. */
#pragma once
#include "core/view/settings.h"

/* Copies trimmed text, without the quotes around it if it has them. */
SV_MUST_USE sv_status sv_config_text(sv_bytes value, sv_arena *arena, const char **out,
                                     sv_error *err);

/* Items between commas or line ends, as written. There is at least one, and none is empty. */
SV_MUST_USE sv_status sv_config_split(const char *value, sv_arena *arena, sv_names *out,
                                      sv_error *err);
/* The same without their quotes; none may be there twice. */
SV_MUST_USE sv_status sv_config_names(const char *value, sv_arena *arena, sv_names *out,
                                      sv_error *err);

/* An absolute path. A relative one starts from `base`, or if that is NULL, from the working
 * directory. Links stay unresolved, so a reload follows them anew. A URL loses its secrets, as by
 * sv_path_conceal. */
SV_MUST_USE sv_status sv_config_path(const char *text, const char *base, sv_arena *arena,
                                     const char **out, sv_error *err);

/* Such as 4096, 512M, 1.5 GiB or 64kb; every unit is a power of 1024. */
SV_MUST_USE sv_status sv_config_size(const char *text, uint64_t *out_bytes, sv_error *err);
/* Such as 1, 0.5, 2s or 250ms. */
SV_MUST_USE sv_status sv_config_seconds(const char *text, double *out, sv_error *err);
SV_MUST_USE sv_status sv_config_count(const char *text, size_t most, size_t *out, sv_error *err);
/* One of two words, in any letter case. */
SV_MUST_USE sv_status sv_config_either(const char *text, const char *first, const char *second,
                                       bool *is_second, sv_error *err);
/* Yes or no, or one of their usual synonyms. */
SV_MUST_USE sv_status sv_config_switch(const char *value, bool *is_on, sv_error *err);

/* Cuts "asc", "desc" or their long forms off an item. Returns whether it is descending. */
bool sv_config_cut_order(sv_bytes *item);

/* Gives an array in the arena that is one item longer, or NULL. It moves only at powers of two. */
SV_MUST_USE void *sv_config_append(sv_arena *arena, const void *items, size_t count,
                                   const void *item, size_t item_bytes);
