/* All transfers run in one of libcurl's multi handles, and so share its connections, addresses and
 * parsed certificates. Only one thread at a time may use that handle. One of those that wait, the
 * driver, runs everybody's transfers until its own is done, and then wakes another. */
#include "core/io/remote/http.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <stdio.h>

#include "core/base/clock.h"
#include "core/base/list.h"
#include "core/base/lock.h"
#include "core/base/numbers.h"
#include "core/io/library.h"

enum { MOST_IDLE_CONNECTIONS = 64, MOST_REDIRECTS = 5, SLOWEST_BYTES_PER_SECOND = 1024 };

/* A page of 1,000 keys, each of the greatest length and fully escaped, takes under half of this. */
#define MOST_BODY_BYTES (8 * SV_MIB)
#define RECEIVE_BUFFER_BYTES (256 * SV_KIB)

#define CURL_FUNCTIONS(each)                                                                       \
    each(curl_global_init) each(curl_version_info) each(curl_easy_init) each(curl_easy_setopt)     \
        each(curl_easy_cleanup) each(curl_easy_strerror) each(curl_slist_append)                   \
            each(curl_slist_free_all) each(curl_multi_init) each(curl_multi_setopt)                \
                each(curl_multi_add_handle) each(curl_multi_remove_handle)                         \
                    each(curl_multi_perform) each(curl_multi_poll) each(curl_multi_wakeup)         \
                        each(curl_multi_info_read)

static bool start_curl(void);
SV_LAZY_LIBRARY(lib, "libcurl.so.4", CURL_FUNCTIONS, .package = "libcurl4",
                .initialize = start_curl);

typedef struct {
    const sv_http_request *request;
    sv_http_result *result;
    CURL *easy;
    struct curl_slist *headers;
    char cause[CURL_ERROR_SIZE];
    bool is_full;          /* it was stopped because the request's room is used up */
    sv_status body_status; /* or because of this failure */
    sv_error *err;

    /* Guarded by network.lock. */
    sv_link link;
    pthread_cond_t changed;
    bool is_started, is_abandoned, is_done;
    CURLcode code;
} transfer;

static struct {
    CURLM *multi;
    sv_mutex lock;
    sv_link transfers; /* those that are not done */
    bool has_driver;
} network = {.lock = SV_MUTEX(SV_LOCK_STORE), .transfers = SV_EMPTY_LIST(network.transfers)};

static bool start_curl(void)
{
    if (lib.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return false;
    network.multi = lib.curl_multi_init();
    return network.multi && lib.curl_multi_setopt(network.multi, CURLMOPT_MAXCONNECTS,
                                                  (long)MOST_IDLE_CONNECTIONS) == CURLM_OK;
}

static size_t take_header(char *data, size_t size, size_t count, void *context)
{
    transfer *self = context;
    sv_reply_add_line(&self->result->head, (sv_bytes){(const uint8_t *)data, size * count});
    return size * count;
}

/* Taking less than was offered stops the transfer. */
static size_t take_body(char *data, size_t size, size_t count, void *context)
{
    transfer *self = context;
    sv_http_result *result = self->result;
    size_t size_bytes = size * count;
    if (self->request->to && result->head.status / 100 == 2) {
        size_t taken = SV_MIN(size_bytes, self->request->room_bytes - result->received_bytes);
        memcpy(self->request->to + result->received_bytes, data, taken);
        result->received_bytes += taken;
        self->is_full = taken < size_bytes;
        return taken;
    }
    self->body_status =
        size_bytes > MOST_BODY_BYTES - result->body.size
            ? sv_fail(self->err, SV_TOO_BIG, "the server's reply is larger than %zu MiB",
                      MOST_BODY_BYTES / SV_MIB)
            : sv_buffer_append(&result->body, data, size_bytes, self->err);
    return self->body_status == SV_OK ? size_bytes : 0;
}

#define SET(option, value) (lib.curl_easy_setopt(self->easy, CURLOPT_##option, value) == CURLE_OK)

static bool set_transport(transfer *self)
{
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Or abandoning a transfer would wait for its name to be resolved, and all others with it. */
    (void)SET(QUICK_EXIT, 1L);
#endif
    /* HTTP/2 would put parallel requests on one connection, and stores limit each one's speed. */
    return SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) && SET(NOSIGNAL, 1L) &&
           SET(CONNECTTIMEOUT, (long)SV_CONNECT_TIMEOUT_SECONDS) &&
           SET(LOW_SPEED_TIME, (long)SV_STALL_TIMEOUT_SECONDS) &&
           SET(LOW_SPEED_LIMIT, (long)SLOWEST_BYTES_PER_SECOND) && SET(TCP_KEEPALIVE, 1L) &&
           SET(BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES) && SET(USERAGENT, "sievefs/" SV_VERSION);
}

/* libcurl parses the certificates again for each connection, unless a bundle is all it has. */
static bool set_trust(transfer *self)
{
    const char *bundle = self->request->ca_bundle;
    if (bundle[0] || lib.curl_version_info(CURLVERSION_NOW)->cainfo)
        (void)SET(CAPATH, NULL);
    return !bundle[0] || SET(CAINFO, bundle);
}

static bool set_redirects(transfer *self)
{
    if (!self->request->follows_redirects)
        return true;
    return SET(FOLLOWLOCATION, 1L) && SET(MAXREDIRS, (long)MOST_REDIRECTS) &&
#if LIBCURL_VERSION_NUM >= 0x075500
           SET(REDIR_PROTOCOLS_STR, "https");
#else
           SET(REDIR_PROTOCOLS, (long)CURLPROTO_HTTPS);
#endif
}

static bool set_signature(transfer *self)
{
    const sv_http_request *request = self->request;
    if (!request->access_key)
        return true;
    char scope[SV_MAX_REGION_BYTES + sizeof "aws:amz::s3"];
    snprintf(scope, sizeof scope, "aws:amz:%s:s3", request->region);
    return SET(AWS_SIGV4, scope) && SET(USERNAME, request->access_key) &&
           SET(PASSWORD, request->secret_key);
}

static bool prepare(transfer *self)
{
    for (const char *const *header = self->request->headers; *header; header++) {
        struct curl_slist *longer = lib.curl_slist_append(self->headers, *header);
        if (!longer)
            return false;
        self->headers = longer;
    }
    self->easy = lib.curl_easy_init();
    return self->easy && SET(URL, self->request->url) && SET(HTTPHEADER, self->headers) &&
           SET(HEADERFUNCTION, take_header) && SET(HEADERDATA, self) &&
           SET(WRITEFUNCTION, take_body) && SET(WRITEDATA, self) && SET(ERRORBUFFER, self->cause) &&
           set_transport(self) && set_trust(self) && set_redirects(self) && set_signature(self);
}

/* The next three are for the driver, with the lock held. */

static void finish(transfer *one, CURLcode code)
{
    lib.curl_multi_remove_handle(network.multi, one->easy);
    sv_list_remove(&one->link);
    one->code = code;
    one->is_done = true;
    pthread_cond_signal(&one->changed);
}

static void start_and_stop_transfers(void)
{
    for (sv_link *link = network.transfers.next; link != &network.transfers;) {
        transfer *one = SV_ITEM_OF(link, transfer, link);
        link = link->next;
        if (one->is_abandoned)
            finish(one, CURLE_ABORTED_BY_CALLBACK);
        else if (!one->is_started &&
                 lib.curl_multi_add_handle(network.multi, one->easy) != CURLM_OK)
            finish(one, CURLE_OUT_OF_MEMORY);
        else
            one->is_started = true;
    }
}

static void collect_finished(void)
{
    int left;
    for (const CURLMsg *message; (message = lib.curl_multi_info_read(network.multi, &left));) {
        sv_link *link = network.transfers.next;
        while (SV_ITEM_OF(link, transfer, link)->easy != message->easy_handle)
            link = link->next;
        finish(SV_ITEM_OF(link, transfer, link), message->data.result);
    }
}

/* Call with the lock held; it is released meanwhile. Returns at the deadline at the latest. */
static void drive(transfer *own, int64_t deadline_us)
{
    network.has_driver = true;
    start_and_stop_transfers();
    for (int64_t left_us; !own->is_done && (left_us = deadline_us - sv_now_us()) > 0;) {
        int running;
        sv_unlock(&network.lock);
        lib.curl_multi_poll(network.multi, NULL, 0, (int)(left_us / 1000) + 1, NULL);
        lib.curl_multi_perform(network.multi, &running);
        sv_lock(&network.lock);
        collect_finished();
        start_and_stop_transfers();
    }
    network.has_driver = false;
}

/* Returns once libcurl has let go of the transfer. Fails only if the waiter gave up. */
static sv_status run(transfer *self, sv_long_wait *wait, sv_error *err)
{
    sv_status status = SV_OK;
    sv_lock(&network.lock);
    sv_list_append(&network.transfers, &self->link);
    lib.curl_multi_wakeup(network.multi);
    while (!self->is_done) {
        if (network.has_driver)
            sv_wait_until(&self->changed, &network.lock, sv_now_us() + SV_POLL_US);
        else
            drive(self, sv_now_us() + SV_POLL_US);
        if (self->is_done || self->is_abandoned)
            continue;
        sv_unlock(&network.lock);
        status = sv_long_wait_poll(wait, err);
        sv_lock(&network.lock);
        self->is_abandoned = status != SV_OK;
    }
    if (!network.has_driver && !sv_list_is_empty(&network.transfers))
        pthread_cond_signal(&SV_ITEM_OF(network.transfers.next, transfer, link)->changed);
    sv_unlock(&network.lock);
    return status;
}

static bool is_transient(CURLcode code)
{
    return code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY ||
           code == CURLE_COULDNT_CONNECT || code == CURLE_SSL_CONNECT_ERROR ||
           code == CURLE_OPERATION_TIMEDOUT || code == CURLE_SEND_ERROR ||
           code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING || code == CURLE_PARTIAL_FILE;
}

static sv_status outcome_of(const transfer *self, sv_error *err)
{
    if (self->body_status != SV_OK) {
        *err = *self->err;
        return self->body_status;
    }
    if (self->code == CURLE_OK || self->is_full)
        return SV_OK;
    if (self->code == CURLE_UNSUPPORTED_PROTOCOL && self->result->head.status / 100 == 3)
        return sv_fail(err, SV_IO, "the server redirects to an address that is not https://");
    self->result->is_transient = is_transient(self->code);
    return sv_fail(err, SV_IO, "%s",
                   self->cause[0] ? self->cause : lib.curl_easy_strerror(self->code));
}

sv_status sv_http_get(const sv_http_request *request, sv_long_wait *wait, sv_http_result *out,
                      sv_error *err)
{
    *out = (sv_http_result){0};
    SV_TRY(sv_library_load(&lib_library, err));
    transfer self = {.request = request,
                     .result = out,
                     .err = &(sv_error){0}, /* the driver fills it while this thread uses `err` */
                     .changed = PTHREAD_COND_INITIALIZER};
    sv_status status = prepare(&self) ? run(&self, wait, err)
                                      : sv_fail(err, SV_IO, "libcurl cannot prepare a request");
    if (status == SV_OK)
        status = outcome_of(&self, err);
    lib.curl_easy_cleanup(self.easy);
    lib.curl_slist_free_all(self.headers);
    pthread_cond_destroy(&self.changed);
    return status;
}
