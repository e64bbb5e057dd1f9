#include "core/io/remote/remote.h"

#include <inttypes.h>

#include "core/io/disk_cache.h"
#include "core/io/extent.h"
#include "core/io/path.h"
#include "core/io/remote/lookup.h"
#include "core/io/remote/request.h"
#include "core/io/remote/session.h"
#include "core/io/remote/web_url.h"

typedef struct {
    _Atomic(sv_version_tag *) first_seen; /* only for a file without a token */
} file_state;

static sv_version_tag expected_version(const sv_file *file)
{
    const sv_version_tag *seen = ((file_state *)file->state)->first_seen;
    sv_version_tag version = seen ? *seen : (sv_version_tag){""};
    memcpy(version.text, file->token.data, file->token.size);
    return version;
}

/* Of several threads at once, one decides. */
static sv_status adopt_version(const sv_file *file, sv_version_tag version, sv_error *err)
{
    sv_version_tag *seen = sv_alloc(sizeof *seen), *none = NULL;
    if (!seen)
        return sv_fail_memory(err);
    *seen = version;
    if (!atomic_compare_exchange_strong(&((file_state *)file->state)->first_seen, &none, seen))
        sv_free(seen);
    return SV_OK;
}

static sv_status fail_stale(sv_error *err)
{
    return sv_fail(err, SV_STALE, "the object changed or went away while it was in use");
}

/* The reply is checked as well, since not every server heeds If-Match. */
static sv_status check_version(sv_file *file, const sv_reply *reply, sv_error *err)
{
    uint64_t size_bytes = sv_reply_object_bytes(reply);
    if (reply->status == 416 || (size_bytes != SV_UNKNOWN_SIZE && size_bytes != file->size_bytes))
        return fail_stale(err);
    if (!expected_version(file).text[0])
        SV_TRY(adopt_version(file, sv_reply_version(reply, (sv_bytes){0}), err));
    sv_version_tag expected = expected_version(file);
    sv_version_tag found = sv_reply_version(reply, sv_bytes_of(expected.text));
    if (!found.text[0])
        return sv_fail(err, SV_UNSUPPORTED,
                       "the server names no version of the file, by ETag or Last-Modified, so a "
                       "change would go unseen");
    return strcmp(found.text, expected.text) == 0 ? SV_OK : fail_stale(err);
}

/* The status does not tell: some servers answer a range with 200 and a Content-Range. */
static sv_status check_range(const sv_http_result *result, uint64_t offset, sv_error *err)
{
    const sv_reply *reply = &result->head;
    if (!reply->has_range && reply->status == 200 && offset > 0)
        return sv_fail(err, SV_UNSUPPORTED, "the server does not support range requests");
    if (result->received_bytes == 0 ||
        (reply->has_range ? reply->range_offset != offset : reply->status != 200))
        return sv_fail(err, SV_IO, "the server answered %d without the bytes at offset %" PRIu64,
                       reply->status, offset);
    return SV_OK;
}

static sv_status fetch_range(sv_file *file, uint64_t offset, size_t *size_bytes, void *to,
                             const sv_waiter *waiter, sv_error *err)
{
    char path[PATH_MAX];
    SV_TRY(sv_remote_resolve(file->path, path, err));
    sv_version_tag version = expected_version(file);
    sv_remote_request request = {.path = path,
                                 .offset = offset,
                                 .size_bytes = *size_bytes,
                                 .to = to,
                                 .version = version.text};
    sv_http_result result;
    sv_status status = sv_remote_get(&request, waiter, &result, err);
    sv_buffer_free(&result.body);
    if (status != SV_OK && status != SV_NOT_FOUND && status != SV_STALE)
        return status;
    status = status == SV_OK ? check_version(file, &result.head, err) : fail_stale(err);
    if (status == SV_OK)
        status = check_range(&result, offset, err);
    if (status == SV_STALE)
        sv_remote_forget_answers();
    if (status != SV_OK)
        sv_error_prefix(err, "%s", sv_path_shown(file->path, path));
    *size_bytes = result.received_bytes;
    return status;
}

/* A file that a table's metadata names comes without an ETag. A recent listing may tell it, and
 * so spare the read that otherwise would. */
static void adopt_listed_version(const sv_file *file)
{
    sv_object listed;
    sv_version_tag version = {""};
    if (!sv_remote_recall(file->path, &listed) || listed.size_bytes != file->size_bytes ||
        listed.token_bytes == 0)
        return;
    memcpy(version.text, listed.token, listed.token_bytes);
    adopt_version(file, version, &(sv_error){0});
}

/* The name of a URL with a query stands for that query only in this process, so the whole URL is
 * hashed. An s3:// path means another object at each endpoint. */
static uint64_t lasting_version(const sv_file *file)
{
    if (!expected_version(file).text[0] && sv_disk_cache_is_on())
        adopt_listed_version(file);
    sv_version_tag tag = expected_version(file);
    const char *url = sv_web_url_reveal(file->path);
    uint64_t marks[] = {file->version, XXH3_64bits(url, strlen(url)),
                        XXH3_64bits(tag.text, strlen(tag.text)),
                        sv_path_is_s3(url) ? sv_session_endpoint_hash() : 0};
    return tag.text[0] ? XXH3_64bits(marks, sizeof marks) : 0;
}

static bool find_range_key(const sv_file *file, sv_extent range, sv_disk_key *out)
{
    uint64_t marks[] = {sv_disk_cache_is_on() ? lasting_version(file) : 0, range.offset,
                        range.size_bytes};
    *out = XXH3_128bits(marks, sizeof marks);
    return marks[0] != 0;
}

static bool read_kept(sv_disk_key key, void *to, size_t *size_bytes)
{
    sv_buffer kept = {0};
    bool is_found = sv_disk_cache_get(key, &kept) && kept.size > 0 && kept.size <= *size_bytes;
    if (is_found)
        memcpy(to, kept.data, *size_bytes = kept.size);
    sv_buffer_free(&kept);
    return is_found;
}

/* An entry holds what the server gave when it was asked for exactly this range. */
static sv_status read_range(sv_file *file, uint64_t offset, size_t *size_bytes, void *to,
                            const sv_waiter *waiter, sv_error *err)
{
    sv_extent range = {offset, *size_bytes};
    sv_disk_key key;
    if (find_range_key(file, range, &key) && read_kept(key, to, size_bytes))
        return SV_OK;
    SV_TRY(fetch_range(file, offset, size_bytes, to, waiter, err));
    if (find_range_key(file, range, &key)) /* the reply may have told the version */
        sv_disk_cache_put(key, (sv_bytes){to, *size_bytes});
    return SV_OK;
}

static bool is_slow(const sv_file *file)
{
    (void)file;
    return true;
}

static void close_file(sv_file *file)
{
    sv_free(((file_state *)file->state)->first_seen);
}

/* The store knows the daemon's credentials, and none of the local users. */
static sv_status admit_nobody_below(const char *path, sv_acl_checks *checks, sv_error *err)
{
    (void)path;
    return sv_acl_checks_add(checks, &(sv_acl){0}, err);
}

static sv_status admit_nobody(const sv_file *file, const sv_file **neighbour, sv_acl_checks *checks,
                              sv_error *err)
{
    (void)neighbour;
    return admit_nobody_below(file->path, checks, err);
}

const sv_store sv_remote_store = {
    .file_state_bytes = sizeof(file_state),
    .is_remote = true,
    .stat = sv_remote_stat,
    .list = sv_remote_list,
    .list_ahead = sv_remote_list_ahead,
    .resolve = sv_remote_resolve,
    .read = read_range,
    .is_slow = is_slow,
    .lasting_version = lasting_version,
    .close = close_file,
    .access = admit_nobody,
    .access_below = admit_nobody_below,
};
