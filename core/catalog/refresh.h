/* refresh.h: guards something that is read from the source and trusted for `refresh` seconds.
 * Whoever holds the lock refreshes it if that is due; others wait, and then share the result. */
#pragma once
#include <stdint.h>

#include "core/base/lock.h"
#include "core/base/pool.h"

typedef struct {
    sv_mutex lock;
    double refresh_seconds;
    double arrived_at; /* when the holder asked for the lock */
    double started_at, due_at;
} sv_refresh;

void sv_refresh_init(sv_refresh *refresh, double refresh_seconds);

SV_MUST_USE sv_status sv_refresh_lock(sv_refresh *refresh, const sv_waiter *waiter, sv_error *err);
void sv_refresh_unlock(sv_refresh *refresh);

/* The rest need the lock. */
bool sv_refresh_is_due(const sv_refresh *refresh);
void sv_refresh_start(sv_refresh *refresh);
/* Says whether the outcome holds until the next refresh is due. If not, the very next caller tries
 * again. */
void sv_refresh_finish(sv_refresh *refresh, bool holds);
