/* keys.h: a named view's `keys` file, one value per line, as a filter. */
#pragma once
#include "core/filter/filter.h"
#include "core/io/read.h"

enum { SV_MAX_KEYS = 10000000 };

/* Ignores a byte order mark, blank lines, and spaces around a key. If the fault lies in the file,
 * *shown says where, without the key or the column, which the view may hide. Mixes the file's
 * content into *hash. */
SV_MUST_USE sv_status sv_keys_load(sv_file *file, const char *column, const sv_columns *columns,
                                   sv_arena *arena, const sv_filter **out, uint64_t *hash,
                                   sv_error *shown, sv_error *err);
