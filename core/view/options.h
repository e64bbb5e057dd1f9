/* options.h: the segments of a path that start with "@", and the same as keys of a named view.
 * Names resolve among the given columns only, and what the choices come to borrow lives in the
 * arena. Mistakes are SV_INVALID, with a hint. */
#pragma once
#include "core/table/options.h"
#include "core/view/choices.h"

/* Applies a segment, given without its "@". */
SV_MUST_USE sv_status sv_option_apply(const char *text, const sv_columns *columns, sv_arena *arena,
                                      sv_choices *choices, sv_error *err);

/* Applies an option that is not a dialect's by its name. Its values may be percent-encoded. */
SV_MUST_USE sv_status sv_option_set(const char *name, sv_names values, const sv_columns *columns,
                                    sv_arena *arena, sv_choices *choices, sv_error *err);

/* Whether this is the name of an option that chooses a table's version; *out then says which kind.
 * The catalog looks for these, since they decide which columns there are. */
bool sv_option_is_revision(sv_bytes name, sv_revision *out);

/* Finds stored columns or structs' fields, each once, among the given ones. */
SV_MUST_USE sv_status sv_columns_pick(sv_names names, const sv_columns *among, sv_arena *arena,
                                      sv_columns *out, sv_error *err);
