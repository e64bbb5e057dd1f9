/* json.h: reads JSON in place. A text is checked once, and values are then pieces of it, so nothing
 * is allocated however large it is, and a number keeps its digits until its type is known. */
#pragma once
#include "core/base/arena.h"
#include "core/base/buffer.h"

enum { SV_MAX_JSON_DEPTH = 400 }; /* a level of a table's schema takes three */

/* The text of one checked value. A zeroed one is absent; every function here accepts that, and
 * treats a value of the wrong kind alike. */
typedef sv_bytes sv_json;

/* Checks that the text is one value. Else it is SV_CORRUPT, or SV_TOO_BIG if it nests too deep. */
SV_MUST_USE sv_status sv_json_parse(sv_bytes text, sv_json *out, sv_error *err);

static inline bool sv_json_is_object(sv_json value)
{
    return value.size && *value.data == '{';
}

static inline bool sv_json_is_array(sv_json value)
{
    return value.size && *value.data == '[';
}

static inline bool sv_json_is_string(sv_json value)
{
    return value.size && *value.data == '"';
}

/* Whether it is neither absent nor null. */
static inline bool sv_json_is_set(sv_json value)
{
    return value.size && *value.data != 'n';
}

/* These take the next item from *rest, which starts as the array or object itself, and return
 * false when none is left. */
bool sv_json_next(sv_json *rest, sv_json *item);
bool sv_json_next_member(sv_json *rest, sv_json *key, sv_json *value);
size_t sv_json_length(sv_json array);

/* The first member of this name. */
sv_json sv_json_get(sv_json object, const char *name);
/* The same for several names, in one pass over the object. */
void sv_json_get_all(sv_json object, const char *const *names, size_t count, sv_json *out);

/* Whether it is a string with this content. */
bool sv_json_equals(sv_json value, const char *text);
/* The same, ignoring the case of ASCII letters. */
bool sv_json_is_word(sv_json value, const char *text);
/* Returns false unless it is an integer that fits. */
bool sv_json_integer(sv_json value, int64_t *out);
int64_t sv_json_integer_or(sv_json value, int64_t otherwise);

/* A string's content, or any other value as written; in the arena, with a NUL after it. Half a
 * surrogate pair becomes U+FFFD. */
SV_MUST_USE sv_status sv_json_text(sv_json value, sv_arena *arena, sv_bytes *out, sv_error *err);
/* The same for what must be a string without a NUL in it. `what` names it in the message. */
SV_MUST_USE sv_status sv_json_name(sv_json value, const char *what, sv_arena *arena,
                                   const char **out, sv_error *err);
/* Checks the JSON that a string holds, and keeps it in the arena. */
SV_MUST_USE sv_status sv_json_parse_string(sv_json string, sv_arena *arena, sv_json *out,
                                           sv_error *err);
