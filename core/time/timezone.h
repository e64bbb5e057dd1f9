/* timezone.h: offsets from UTC, by the zone files under $TZDIR or /usr/share/zoneinfo. The
 * process's own zone never matters. Threads: any. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "core/base/buffer.h"
#include "core/base/error.h"

/* Loaded once and kept until the process ends. */
typedef struct sv_timezone sv_timezone;

/* Takes a zone's name ("Europe/Berlin", "UTC") or a fixed offset ("+02:00", "GMT-08:00"). The
 * name is untrusted; an unknown one is SV_INVALID. */
SV_MUST_USE sv_status sv_timezone_find(const char *name, const sv_timezone **out, sv_error *err);

/* Reads a zone file's content, which it changes, and after which there must be room for a NUL. Free
 * the zone with sv_free. */
SV_MUST_USE sv_status sv_timezone_parse(const char *name, char *content, size_t size_bytes,
                                        sv_timezone **out, sv_error *err);

/* For results that outlast the process: a stamp describes the zone files loaded so far. Taking one
 * loads those zones and moves past it, and tells whether they are all the same here. */
SV_MUST_USE sv_status sv_timezone_stamp_append(sv_buffer *to, sv_error *err);
bool sv_timezone_stamp_take(sv_bytes *from);

/* Seconds to add to UTC for the wall clock at that instant. */
int32_t sv_timezone_offset(const sv_timezone *zone, int64_t unix_seconds);

/* Whether the offset is always 0. */
bool sv_timezone_is_utc(const sv_timezone *zone);
