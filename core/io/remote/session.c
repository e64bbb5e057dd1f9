#include "core/io/remote/session.h"

#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/clock.h"
#include "core/base/lock.h"
#include "core/base/numbers.h"
#include "core/io/remote/credential_process.h"

enum { RENEW_AHEAD_SECONDS = 300, RENEW_AGAIN_SECONDS = 10, MOST_BUCKETS = 256 };

typedef struct {
    uint64_t bucket_hash;
    char region[SV_MAX_REGION_BYTES + 1];
} bucket_region;

static struct {
    sv_mutex lock;
    pthread_cond_t renewed;
    sv_aws_settings settings;
    uint64_t generation;
    bool is_valid, is_renewing;
    bool was_reset;           /* since the last renewal began to read the settings */
    sv_error failure;         /* of the last renewal; its status is SV_OK if there was none */
    int64_t renew_at;         /* in seconds since 1970, if the credentials expire */
    char directory[PATH_MAX]; /* never changes once it is set */
    bucket_region regions[MOST_BUCKETS]; /* the oldest is overwritten */
    size_t regions_learnt;
} session = {.lock = SV_MUTEX(SV_LOCK_STORE), .renewed = PTHREAD_COND_INITIALIZER};

/* Call the static functions with the lock held. */

static const char *start_directory(void)
{
    if (!session.directory[0] && !getcwd(session.directory, sizeof session.directory))
        session.directory[0] = '/';
    return session.directory;
}

static bool is_usable(void)
{
    int64_t expires_at = session.settings.credentials.expires_at;
    return session.is_valid && (!expires_at || time(NULL) < expires_at);
}

static bool is_due(void)
{
    return !is_usable() ||
           (session.settings.credentials.expires_at && time(NULL) >= session.renew_at);
}

/* Releases the lock meanwhile. Others go on with the old credentials for as long as those last. */
static sv_status renew(sv_long_wait *wait, sv_aws_settings *fresh, sv_error *err)
{
    const char *directory = start_directory();
    session.is_renewing = true;
    session.was_reset = false;
    sv_unlock(&session.lock);
    sv_status status = sv_aws_settings_read(directory, fresh, err);
    if (status == SV_OK && fresh->credential_process[0])
        status = sv_credential_process_run(fresh->credential_process, directory, wait,
                                           &fresh->credentials, err);
    sv_lock(&session.lock);
    session.is_renewing = false;
    pthread_cond_broadcast(&session.renewed);
    int64_t now = time(NULL), expires_at = fresh->credentials.expires_at;
    if (status == SV_OK && expires_at && expires_at <= now)
        status = sv_fail(err, SV_IO, "credential_process: its credentials have already expired");
    session.failure = status == SV_OK || status == SV_CANCELLED ? (sv_error){0} : *err;
    if (status != SV_OK) {
        session.renew_at = now + RENEW_AGAIN_SECONDS;
        return is_usable() && status != SV_CANCELLED ? SV_OK : status;
    }
    session.settings = *fresh;
    session.generation++;
    session.is_valid = !session.was_reset;
    session.renew_at = expires_at - SV_MIN((expires_at - now) / 2, RENEW_AHEAD_SECONDS);
    return SV_OK;
}

/* Those who wait share a failure, or each would run a hanging command in turn. */
static sv_status await_renewal(sv_long_wait *wait, sv_error *err)
{
    while (session.is_renewing && !is_usable()) {
        sv_wait_until(&session.renewed, &session.lock, sv_now_us() + SV_POLL_US);
        sv_unlock(&session.lock);
        sv_status status = sv_long_wait_poll(wait, err);
        sv_lock(&session.lock);
        SV_TRY(status);
        if (!session.is_renewing && !is_usable() && session.failure.status != SV_OK) {
            *err = session.failure;
            return err->status;
        }
    }
    return SV_OK;
}

static bucket_region *region_of(uint64_t bucket_hash)
{
    for (size_t i = 0; i < SV_MIN(session.regions_learnt, MOST_BUCKETS); i++)
        if (session.regions[i].bucket_hash == bucket_hash)
            return &session.regions[i];
    return NULL;
}

void sv_session_reset(void)
{
    sv_lock(&session.lock);
    start_directory();
    session.is_valid = false;
    session.was_reset = true;
    session.regions_learnt = 0;
    sv_unlock(&session.lock);
}

sv_status sv_session_for_s3(const char *bucket, sv_long_wait *wait, sv_aws_settings *out,
                            uint64_t *generation, sv_error *err)
{
    sv_lock(&session.lock);
    sv_status status = await_renewal(wait, err);
    if (status == SV_OK && !session.is_renewing && is_due())
        status = renew(wait, out, err);
    *out = session.settings;
    *generation = session.generation;
    const bucket_region *known = region_of(XXH3_64bits(bucket, strlen(bucket)));
    if (known)
        memcpy(out->region, known->region, sizeof out->region);
    sv_unlock(&session.lock);
    return status;
}

sv_status sv_session_for_web(sv_aws_settings *out, sv_error *err)
{
    sv_lock(&session.lock);
    const char *directory = start_directory();
    sv_unlock(&session.lock);
    return sv_web_settings_read(directory, out, err);
}

void sv_session_reject(uint64_t generation)
{
    sv_lock(&session.lock);
    if (session.generation == generation)
        session.is_valid = false;
    sv_unlock(&session.lock);
}

void sv_session_set_region(const char *bucket, const char *region)
{
    uint64_t hash = XXH3_64bits(bucket, strlen(bucket));
    sv_lock(&session.lock);
    bucket_region *known = region_of(hash);
    if (!known)
        known = &session.regions[session.regions_learnt++ % MOST_BUCKETS];
    known->bucket_hash = hash;
    snprintf(known->region, sizeof known->region, "%s", region);
    sv_unlock(&session.lock);
}

uint64_t sv_session_endpoint_hash(void)
{
    sv_lock(&session.lock);
    uint64_t hash = XXH3_64bits(session.settings.endpoint, strlen(session.settings.endpoint));
    sv_unlock(&session.lock);
    return hash;
}
