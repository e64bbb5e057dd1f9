#include "core/io/remote/lookup.h"

#include <errno.h>
#include <stdio.h>
#include <xxhash.h>

#include "core/base/cache.h"
#include "core/base/clock.h"
#include "core/io/path.h"
#include "core/io/remote/listing.h"
#include "core/io/remote/request.h"
#include "core/io/remote/s3_url.h"

/* The cache holds the latest one for each path. */
typedef struct {
    sv_key_listing listing;
    int64_t received_us;
} answer;

static _Atomic int64_t reuse_us;
static _Atomic uint64_t generation = 1; /* part of each key, so raising it forgets all answers */

/* One question about a normalized path, and the answer that it rests on. */
typedef struct {
    char path[PATH_MAX];
    const sv_waiter *waiter;
    uint64_t generation;
    sv_cached *pin;
    const sv_key_listing *listing;
    const char *below; /* from the listing's path to this one */
} lookup;

void sv_remote_reuse_answers(int64_t duration_us)
{
    reuse_us = duration_us;
}

void sv_remote_forget_answers(void)
{
    generation++;
}

sv_status sv_remote_resolve(const char *path, char to[PATH_MAX], sv_error *err)
{
    if (sv_path_is_s3(path))
        return sv_s3_normalize(path, to, err);
    return snprintf(to, PATH_MAX, "%s", path) < PATH_MAX
               ? SV_OK
               : sv_fail_errno(err, ENAMETOOLONG, "a URL");
}

static sv_status begin(lookup *self, const char *path, const sv_waiter *waiter, sv_error *err)
{
    *self = (lookup){.waiter = waiter, .generation = generation};
    if (!sv_path_is_remote(path))
        return sv_fail(err, SV_UNSUPPORTED,
                       "%s: a file's URL starts with s3:// or https://; mount any other store "
                       "with its own tool",
                       sv_path_shown(path, self->path));
    return sv_remote_resolve(path, self->path, err);
}

static bool is_bucket(const lookup *self)
{
    return sv_path_is_s3(self->path) && !*sv_s3_address_of(self->path).key;
}

static void destroy_answer(void *value)
{
    sv_key_listing_free(&((answer *)value)->listing);
    sv_free(value);
}

static sv_cache_key key_of(const lookup *self, size_t path_bytes)
{
    static const sv_cache_kind answers = {.destroy = destroy_answer};
    XXH128_hash_t hash = XXH3_128bits(self->path, path_bytes);
    return (sv_cache_key){
        .kind = &answers, .owner = self->generation, .part = {hash.low64, hash.high64}};
}

/* Takes the pin, which may be NULL. */
static void rest_on(lookup *self, sv_cached *pin, const char *below)
{
    sv_cached_release(self->pin);
    self->pin = pin;
    self->listing = pin ? &((const answer *)sv_cached_value(pin))->listing : NULL;
    self->below = below;
}

/* Looks among the recent answers for the path and its ancestors for one that will do. A web address
 * has no ancestors: /a and /a/b may both be files. */
static bool recall(lookup *self, bool (*will_do)(const sv_key_listing *listing, const char *below))
{
    const char *root = strstr(self->path, "://") + strlen("://");
    for (const char *end = strchr(root, '\0'); end;
         end = sv_path_is_s3(self->path) ? memrchr(root, '/', (size_t)(end - root)) : NULL) {
        sv_cache_key key = key_of(self, (size_t)(end - self->path));
        rest_on(self, sv_cache_find(&key), *end ? end + 1 : end);
        if (self->pin &&
            sv_now_us() - ((const answer *)sv_cached_value(self->pin))->received_us < reuse_us &&
            will_do(self->listing, self->below))
            return true;
    }
    rest_on(self, NULL, "");
    return false;
}

/* The context points to the answer's pointer, which becomes NULL. */
static sv_status hand_over(void *context, void **value, sv_error *err)
{
    (void)err;
    *value = *(answer **)context;
    *(answer **)context = NULL;
    return SV_OK;
}

/* Takes the listing, and rests on it. The requests were made outside the cache's loader, where no
 * other thread can come to wait for them. */
static sv_status publish(lookup *self, sv_key_listing *listing, sv_status status, sv_error *err)
{
    answer *made = status == SV_OK ? sv_alloc(sizeof *made) : NULL;
    if (!made) {
        sv_key_listing_free(listing);
        return status == SV_OK ? sv_fail_memory(err) : status;
    }
    sv_key_listing_sort(listing);
    *made = (answer){*listing, sv_now_us()};
    sv_cache_key key = key_of(self, strlen(self->path));
    /* Another thread may put its answer in between, and that may be older or less deep. */
    while (status == SV_OK && made) {
        sv_cached *pin = NULL;
        sv_cache_drop(&key);
        status = sv_cache_get(&key, hand_over, (void *)&made, &pin, err);
        rest_on(self, status == SV_OK ? pin : NULL, "");
    }
    if (made)
        destroy_answer(made);
    return status;
}

/* By a GET of one byte, since a signed link does not allow HEAD, and HEAD gives no error code. */
static sv_status ask_for_object(lookup *self, sv_error *err)
{
    sv_http_result result;
    sv_status status = sv_remote_get(
        &(sv_remote_request){.path = self->path, .size_bytes = 1, .to = &(uint8_t){0}},
        self->waiter, &result, err);
    sv_buffer_free(&result.body);
    SV_TRY(status);
    sv_version_tag version = sv_reply_version(&result.head, (sv_bytes){0});
    sv_s3_entry entry = {.key = "",
                         .version = version.text,
                         .modified_at = result.head.modified_at,
                         .size_bytes =
                             result.head.status == 416 ? 0 : sv_reply_object_bytes(&result.head)};
    char shown[PATH_MAX];
    if (entry.size_bytes == SV_UNKNOWN_SIZE)
        return sv_fail(err, SV_UNSUPPORTED, "%s: the server does not tell the file's size",
                       sv_path_shown(self->path, shown));
    sv_key_listing listing = {.depth = SV_LISTS_OBJECT};
    return publish(self, &listing, sv_key_listing_add(&listing, entry, err), err);
}

static sv_status add_page(const lookup *self, sv_key_listing *listing, sv_error *err)
{
    char prefix[PATH_MAX + 1];
    const char *key = sv_s3_address_of(self->path).key, *token = listing->next_token;
    snprintf(prefix, sizeof prefix, "%s%s", key, *key ? "/" : "");
    sv_buffer query = {0};
    sv_http_result result = {0};
    sv_status status =
        sv_s3_list_query(prefix, listing->depth == SV_LISTS_TREE, token, &query, err);
    if (status == SV_OK)
        status = sv_remote_get(
            &(sv_remote_request){.path = self->path, .query = (const char *)query.data},
            self->waiter, &result, err);
    if (status == SV_OK) {
        status = sv_s3_read_page((sv_bytes){result.body.data, result.body.size}, prefix,
                                 &listing->arena, &listing->entries, &listing->next_token, err);
        if (status == SV_OK && token && listing->next_token && !strcmp(token, listing->next_token))
            status = sv_fail(err, SV_IO, "the server repeats a page of the listing");
        if (status != SV_OK)
            sv_error_prefix(err, "%s", self->path);
    }
    sv_buffer_free(&query);
    sv_buffer_free(&result.body);
    return status;
}

static bool is_directory(const sv_key_listing *listing, const char *below)
{
    (void)below;
    return listing->depth != SV_LISTS_OBJECT;
}

/* Many tables fit in one page, subdirectories and all, which then answers every question about
 * them. Below a directory that was just listed this has already been tried. */
static sv_status try_whole_tree(lookup *self, bool *fits, sv_error *err)
{
    *fits = false;
    if (reuse_us == 0 || recall(self, is_directory))
        return SV_OK;
    sv_key_listing listing = {.depth = SV_LISTS_TREE};
    sv_status status = add_page(self, &listing, err);
    *fits = status == SV_OK && !listing.next_token;
    if (*fits)
        return publish(self, &listing, status, err);
    sv_key_listing_free(&listing);
    return status == SV_DENIED ? SV_OK : status; /* a policy may demand the delimiter */
}

static sv_status ask_for_first_page(lookup *self, sv_error *err)
{
    bool fits;
    SV_TRY(try_whole_tree(self, &fits, err));
    if (fits)
        return SV_OK;
    sv_key_listing listing = {.depth = SV_LISTS_CHILDREN};
    sv_status status = add_page(self, &listing, err);
    if (listing.next_token)
        listing.depth = SV_LISTS_FIRST_PAGE;
    return publish(self, &listing, status, err);
}

static bool is_first_page(const sv_key_listing *listing, const char *below)
{
    return listing->depth == SV_LISTS_FIRST_PAGE && !*below;
}

static sv_status add_all_pages(lookup *self, size_t most_pages, sv_key_listing *listing,
                               sv_error *err)
{
    if (listing->depth == SV_LISTS_CHILDREN && recall(self, is_first_page)) {
        const sv_buffer *entries = &self->listing->entries;
        for (size_t i = 0; i < entries->size / sizeof(sv_s3_entry); i++)
            SV_TRY(sv_key_listing_add(listing, ((const sv_s3_entry *)entries->data)[i], err));
        listing->next_token = self->listing->next_token;
    }
    for (size_t pages = 0; pages == 0 || listing->next_token; pages++) {
        if (pages == SV_MAX_LISTING_PAGES || pages == most_pages ||
            listing->entries.size / sizeof(sv_s3_entry) >= SV_MAX_LISTED_KEYS)
            return sv_fail(err, SV_TOO_BIG,
                           "%s: the listing passes the limit of %d keys or %d pages", self->path,
                           SV_MAX_LISTED_KEYS, SV_MAX_LISTING_PAGES);
        SV_TRY(add_page(self, listing, err));
    }
    return SV_OK;
}

static sv_status ask_for_listing(lookup *self, sv_listing_depth depth, size_t most_pages,
                                 sv_error *err)
{
    sv_key_listing listing = {.depth = depth};
    return publish(self, &listing, add_all_pages(self, most_pages, &listing, err), err);
}

static bool tells_presence(const sv_key_listing *listing, const char *below)
{
    return sv_key_listing_find(listing, below, &(sv_object){0}) != SV_IS_UNKNOWN;
}

/* A bucket exists even while it is empty. */
static sv_status describe(const lookup *self, sv_object *out, sv_error *err)
{
    char shown[PATH_MAX];
    if (sv_key_listing_find(self->listing, self->below, out) != SV_IS_PRESENT && !is_bucket(self))
        return sv_fail(err, SV_NOT_FOUND, "%s: no such object or prefix",
                       sv_path_shown(self->path, shown));
    if (out->kind == SV_ENTRY_DIRECTORY) {
        uint64_t identity = XXH3_64bits(self->path, strlen(self->path));
        memcpy(out->token, &identity, out->token_bytes = sizeof identity);
    }
    return SV_OK;
}

static sv_status stat_as(sv_entry_kind kind, lookup *self, sv_object *out, sv_error *err)
{
    SV_TRY(kind == SV_ENTRY_FILE ? ask_for_object(self, err) : ask_for_first_page(self, err));
    return describe(self, out, err);
}

/* Objects and prefixes take different requests, so the name decides which is tried first. Either
 * may be forbidden while the other is allowed, and an empty object may only mark a directory. */
static sv_status stat_either(lookup *self, sv_object *out, sv_error *err)
{
    const char *name = sv_path_name(self->path);
    bool looks_like_file = strchr(name + 1, '.') && !strchr(name, '=');
    sv_status first = stat_as(looks_like_file ? SV_ENTRY_FILE : SV_ENTRY_DIRECTORY, self, out, err);
    bool may_be_marker = first == SV_OK && looks_like_file && out->size_bytes == 0;
    if (first != SV_NOT_FOUND && first != SV_DENIED && !may_be_marker)
        return first;
    sv_object other;
    sv_error other_err;
    sv_status second =
        stat_as(looks_like_file ? SV_ENTRY_DIRECTORY : SV_ENTRY_FILE, self, &other, &other_err);
    if (second == SV_NOT_FOUND || second == SV_DENIED)
        return first;
    if (second == SV_OK)
        *out = other;
    else
        *err = other_err;
    return second;
}

sv_status sv_remote_stat(const char *path, const sv_waiter *waiter, sv_object *out, sv_error *err)
{
    lookup self;
    SV_TRY(begin(&self, path, waiter, err));
    sv_status status = recall(&self, tells_presence) ? describe(&self, out, err)
                       : !sv_path_is_s3(path)        ? stat_as(SV_ENTRY_FILE, &self, out, err)
                       : is_bucket(&self)            ? stat_as(SV_ENTRY_DIRECTORY, &self, out, err)
                                                     : stat_either(&self, out, err);
    sv_cached_release(self.pin);
    return status;
}

bool sv_remote_recall(const char *path, sv_object *out)
{
    lookup self;
    if (begin(&self, path, NULL, &(sv_error){0}) != SV_OK || !recall(&self, tells_presence))
        return false;
    bool is_present = sv_key_listing_find(self.listing, self.below, out) == SV_IS_PRESENT;
    sv_cached_release(self.pin);
    return is_present;
}

static bool tells_children(const sv_key_listing *listing, const char *below)
{
    return sv_key_listing_has_children(listing, below) ||
           sv_key_listing_find(listing, below, &(sv_object){0}) == SV_IS_ABSENT;
}

static sv_status find_directory(lookup *self, sv_object *out, sv_error *err)
{
    char shown[PATH_MAX];
    if (!sv_path_is_s3(self->path))
        return sv_fail(err, SV_UNSUPPORTED, "%s: a web address must name one file",
                       sv_path_shown(self->path, shown));
    bool is_known = recall(self, tells_children);
    if (!is_known)
        SV_TRY(try_whole_tree(self, &is_known, err));
    if (!is_known)
        SV_TRY(ask_for_listing(self, SV_LISTS_CHILDREN, SIZE_MAX, err));
    SV_TRY(describe(self, out, err));
    return out->kind == SV_ENTRY_DIRECTORY
               ? SV_OK
               : sv_fail(err, SV_NOT_FOUND, "%s: no such prefix", self->path);
}

sv_status sv_remote_list(const char *path, const sv_waiter *waiter, sv_object *directory,
                         sv_entry_visitor visit, void *context, sv_error *err)
{
    lookup self;
    SV_TRY(begin(&self, path, waiter, err));
    sv_status status = find_directory(&self, directory, err);
    if (status == SV_OK)
        status = sv_key_listing_visit(self.listing, self.below, visit, context, err);
    else if (status == SV_NOT_FOUND)
        status = err->status = SV_STALE;
    /* An empty answer from the server itself may contradict the listing of the parent. */
    if (status == SV_STALE && self.listing && !*self.below)
        sv_remote_forget_answers();
    sv_cached_release(self.pin);
    return status;
}

void sv_remote_list_ahead(const char *path, size_t most_requests, const sv_waiter *waiter)
{
    lookup self;
    sv_error ignored; /* the listings that follow will meet the failure again */
    if (reuse_us == 0 || !sv_path_is_s3(path) || begin(&self, path, waiter, &ignored) != SV_OK)
        return;
    if (!recall(&self, sv_key_listing_has_tree))
        ask_for_listing(&self, SV_LISTS_TREE, most_requests, &ignored);
    sv_cached_release(self.pin);
}
