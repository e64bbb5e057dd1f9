/* session.h: the settings in force, with credentials that are renewed before they expire, and the
 * regions that buckets turned out to be in. Threads: any. */
#pragma once
#include "core/base/pool.h"
#include "core/io/remote/aws_settings.h"

/* Makes the next request read the settings again. The first call also notes the working directory,
 * where relative paths start, since a daemon leaves it. */
void sv_session_reset(void);

/* The settings for a request to the bucket. *generation tells them apart from later ones. */
SV_MUST_USE sv_status sv_session_for_s3(const char *bucket, sv_long_wait *wait,
                                        sv_aws_settings *out, uint64_t *generation, sv_error *err);
SV_MUST_USE sv_status sv_session_for_web(sv_aws_settings *out, sv_error *err);

/* Notes that a server refused these credentials, so that fresh ones are looked for. */
void sv_session_reject(uint64_t generation);

void sv_session_set_region(const char *bucket, const char *region);

/* Tells apart the servers that requests for s3:// paths last went to. */
uint64_t sv_session_endpoint_hash(void);
