#include "core/io/remote/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "core/io/path.h"
#include "core/io/remote/s3_reply.h"
#include "core/io/remote/s3_url.h"
#include "core/io/remote/session.h"
#include "core/io/remote/web_url.h"

enum { FIRST_BACKOFF_US = 50000, LONGEST_BACKOFF_US = 5000000, LAST_ATTEMPT_AFTER_US = 30000000 };

/* A cut reply that brought this much is progress, and the rest is asked for as a new request. */
#define USEFUL_BYTES (16 * SV_KIB)

/* S3 requires the hash of the request's body, which libcurl 7 leaves out. Ours are all empty. */
static const char empty_body_header[] =
    "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

typedef struct {
    const sv_remote_request *request;
    sv_http_result *result;
    sv_long_wait wait;
    bool is_s3;
    sv_s3_address address;
    sv_aws_settings settings;
    uint64_t generation;
    sv_buffer url;
    sv_s3_error error; /* of the last reply */
    bool has_changed_region, has_renewed_credentials;
} exchange;

static sv_status find_url(exchange *self, sv_error *err)
{
    const sv_remote_request *request = self->request;
    self->url.size = 0;
    if (!self->is_s3) {
        SV_TRY(sv_session_for_web(&self->settings, err));
        return sv_buffer_printf(&self->url, err, "%s", sv_web_url_reveal(request->path));
    }
    const char *bucket = self->address.bucket;
    SV_TRY(sv_session_for_s3(bucket, &self->wait, &self->settings, &self->generation, err));
    SV_TRY(sv_s3_url(&self->settings, bucket, request->query ? "" : self->address.key, &self->url,
                     err));
    return sv_buffer_printf(&self->url, err, "%s", request->query ? request->query : "");
}

/* S3's redirects are not followed, since the credentials would go with them. */
static sv_status send_request(exchange *self, sv_error *err)
{
    const sv_remote_request *request = self->request;
    const sv_aws_credentials *credentials = &self->settings.credentials;
    sv_http_request http = {.url = (const char *)self->url.data,
                            .ca_bundle = self->settings.ca_bundle,
                            .follows_redirects = !self->is_s3,
                            .to = request->to,
                            .room_bytes = request->size_bytes};
    const char **header = http.headers;
    char range[64], condition[SV_MAX_TOKEN_BYTES + 32], token[SV_MAX_SESSION_TOKEN_BYTES + 32];
    if (!request->query) {
        snprintf(range, sizeof range, "Range: bytes=%" PRIu64 "-%" PRIu64, request->offset,
                 request->offset + request->size_bytes - 1);
        *header++ = range;
    }
    if (request->version && request->version[0] == '"') {
        snprintf(condition, sizeof condition, "If-Match: %s", request->version);
        *header++ = condition;
    }
    if (credentials->access_key[0]) {
        http.region = self->settings.region;
        http.access_key = credentials->access_key;
        http.secret_key = credentials->secret_key;
        *header++ = empty_body_header;
    }
    if (credentials->session_token[0]) {
        snprintf(token, sizeof token, "x-amz-security-token: %s", credentials->session_token);
        *header = token;
    }
    return sv_http_get(&http, &self->wait, self->result, err);
}

static bool has_code(const exchange *self, const char *code)
{
    return !strcmp(self->error.code, code);
}

static sv_status judge_reply(exchange *self, sv_error *err)
{
    int code = self->result->head.status;
    if (code / 100 == 2 || (code == 416 && !self->request->query))
        return SV_OK;
    if (self->is_s3)
        self->error =
            sv_s3_read_error((sv_bytes){self->result->body.data, self->result->body.size});
    self->result->is_transient = code == 408 || code == 429 || (code / 100 == 5 && code != 501) ||
                                 has_code(self, "RequestTimeout");
    sv_status status = code == 404 || code == 410   ? SV_NOT_FOUND
                       : code == 401 || code == 403 ? SV_DENIED
                       : code == 412                ? SV_STALE
                                                    : SV_IO;
    bool is_anonymous = self->is_s3 && !self->settings.credentials.access_key[0];
    return sv_fail(err, status, "the server answered %d%s%s%s", code,
                   self->error.code[0] ? " " : "", self->error.code,
                   status == SV_DENIED && is_anonymous
                       ? " to an anonymous request: no AWS credentials are set"
                       : "");
}

static sv_status attempt(exchange *self, sv_error *err)
{
    sv_http_result *result = self->result;
    sv_buffer_free(&result->body);
    *result = (sv_http_result){0};
    self->error = (sv_s3_error){"", ""};
    SV_TRY(sv_long_wait_poll(&self->wait, err));
    SV_TRY(find_url(self, err));
    sv_status status = send_request(self, err);
    if (result->is_transient && result->received_bytes >= USEFUL_BYTES)
        return SV_OK;
    return status == SV_OK ? judge_reply(self, err) : status;
}

/* A bucket in another region names it, with a redirect or with a complaint about the signature. */
static bool change_region(exchange *self)
{
    const sv_reply *head = &self->result->head;
    const char *region = head->bucket_region[0] ? head->bucket_region : self->error.region;
    if (!self->is_s3 || self->has_changed_region ||
        (head->status / 100 != 3 && head->status != 400) || !region[0] ||
        !strcmp(region, self->settings.region))
        return false;
    sv_session_set_region(self->address.bucket, region);
    return self->has_changed_region = true;
}

/* Another program may have put fresh ones in the credentials file. */
static bool renew_credentials(exchange *self)
{
    if (self->has_renewed_credentials ||
        !(has_code(self, "ExpiredToken") || has_code(self, "InvalidToken") ||
          has_code(self, "TokenRefreshRequired") || has_code(self, "InvalidAccessKeyId") ||
          has_code(self, "SignatureDoesNotMatch")))
        return false;
    sv_session_reject(self->generation);
    return self->has_renewed_credentials = true;
}

/* Doubles each time. Half of it is random, so that parallel requests do not return together. */
static int64_t backoff_us(const exchange *self, unsigned failures)
{
    int64_t now_us = sv_now_us();
    int64_t longest_us =
        SV_MIN((int64_t)FIRST_BACKOFF_US << SV_MIN(failures - 1, 16), LONGEST_BACKOFF_US);
    int64_t jitter_us = (int64_t)(XXH3_64bits(&now_us, sizeof now_us) % (uint64_t)(longest_us / 2));
    return SV_MAX(longest_us - jitter_us,
                  self->result->head.retry_after_seconds * (int64_t)1000000);
}

static sv_status sleep_until(int64_t until_us, sv_long_wait *wait, sv_error *err)
{
    for (int64_t left_us; (left_us = until_us - sv_now_us()) > 0;) {
        usleep((useconds_t)SV_MIN(left_us, SV_POLL_US));
        SV_TRY(sv_long_wait_poll(wait, err));
    }
    return SV_OK;
}

static sv_status attempt_with_retries(exchange *self, sv_error *err)
{
    for (unsigned failures = 0;;) {
        sv_status status = attempt(self, err);
        if (status == SV_OK)
            return SV_OK;
        if (change_region(self) || renew_credentials(self))
            continue;
        if (!self->result->is_transient)
            return status;
        int64_t next_us = sv_now_us() + backoff_us(self, ++failures);
        if (failures >= self->settings.max_attempts ||
            next_us - self->wait.started_us > LAST_ATTEMPT_AFTER_US) {
            sv_error_prefix(err, "gave up after %u attempt%s", failures, failures == 1 ? "" : "s");
            return status;
        }
        SV_TRY(sleep_until(next_us, &self->wait, err));
    }
}

sv_status sv_remote_get(const sv_remote_request *request, const sv_waiter *waiter,
                        sv_http_result *out, sv_error *err)
{
    *out = (sv_http_result){0};
    exchange self = {.request = request,
                     .result = out,
                     .wait = sv_long_wait_begin(waiter),
                     .is_s3 = sv_path_is_s3(request->path)};
    if (self.is_s3)
        self.address = sv_s3_address_of(request->path);
    sv_status status = attempt_with_retries(&self, err);
    sv_long_wait_end(&self.wait);
    sv_buffer_free(&self.url);
    char shown[PATH_MAX];
    if (status != SV_OK && status != SV_CANCELLED)
        sv_error_prefix(err, "%s", sv_path_shown(request->path, shown));
    return status;
}
