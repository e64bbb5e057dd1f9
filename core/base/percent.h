/* percent.h: percent-encoding, as in paths and partition directories. */
#pragma once
#include "core/base/arena.h"
#include "core/base/buffer.h"

/* Decodes into the arena, with a NUL after the result. A % without two hex digits is itself. */
SV_MUST_USE sv_status sv_percent_decode(sv_bytes text, sv_arena *arena, sv_bytes *out,
                                        sv_error *err);

/* The same for text that is used as a C string: "%00" in it is SV_INVALID. */
SV_MUST_USE sv_status sv_percent_decode_text(sv_bytes text, sv_arena *arena, const char **out,
                                             sv_error *err);

/* Appends the text, encoding control characters, bytes above ASCII that are not UTF-8, "%", "/"
 * and every character in `also`. */
SV_MUST_USE sv_status sv_percent_encode(sv_bytes text, const char *also, sv_buffer *to,
                                        sv_error *err);

/* The value of a hex digit, or -1. */
int sv_hex_digit(int character);
/* The byte that two hex digits at this place spell, or -1. */
int sv_hex_byte_at(sv_bytes text, size_t at);
