/* refresh.c: when to look at the source again, and who does. */
#include "core/catalog/refresh.h"

#include <math.h>

#include "core/base/clock.h"
#include "core/base/lock.h"
#include "core/base/numbers.h"

static double now_seconds(void)
{
    return (double)sv_now_us() / 1e6;
}

static void expire(sv_refresh *refresh)
{
    refresh->started_at = refresh->due_at = -INFINITY;
}

void sv_refresh_init(sv_refresh *refresh, double refresh_seconds)
{
    *refresh = (sv_refresh){.refresh_seconds = refresh_seconds};
    refresh->lock = (sv_mutex)SV_MUTEX(SV_LOCK_REFRESH);
    expire(refresh);
}

sv_status sv_refresh_lock(sv_refresh *refresh, const sv_waiter *waiter, sv_error *err)
{
    double arrived_at = now_seconds();
    while (!sv_lock_until(&refresh->lock, sv_now_us() + SV_POLL_MS * 1000))
        SV_TRY(sv_waiter_check(waiter, err));
    refresh->arrived_at = arrived_at;
    return SV_OK;
}

void sv_refresh_unlock(sv_refresh *refresh)
{
    sv_unlock(&refresh->lock);
}

bool sv_refresh_is_due(const sv_refresh *refresh)
{
    return refresh->arrived_at >= refresh->due_at;
}

void sv_refresh_start(sv_refresh *refresh)
{
    refresh->started_at = now_seconds();
}

void sv_refresh_finish(sv_refresh *refresh, bool holds)
{
    if (!holds) {
        expire(refresh);
        return;
    }
    /* A load that takes longer than `refresh` would be due again as it ends, and the lookup of each
     * segment of a path would repeat it. So a pause follows each load. */
    double now = now_seconds();
    double rest_seconds = SV_MIN(refresh->refresh_seconds, now - refresh->started_at);
    refresh->due_at = SV_MAX(refresh->started_at + refresh->refresh_seconds, now + rest_seconds);
}
