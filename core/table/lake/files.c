#include "core/table/lake/files.h"

#include <stdio.h>
#include <strings.h>
#include <xxhash.h>

#include "core/base/numbers.h"
#include "core/io/disk_cache.h"
#include "core/io/objects.h"
#include "core/io/path.h"
#include "core/io/prefetch.h"

/* The length of "scheme:" if a slash follows it; else 0. */
static size_t scheme_length(const char *path)
{
    size_t length =
        strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.");
    return length > 0 && path[length] == ':' && path[length + 1] == '/' ? length + 1 : 0;
}

bool sv_location_is_absolute(const char *path)
{
    return path[0] == '/' || scheme_length(path) > 0;
}

static bool take_prefix(const char **path, const char *prefix)
{
    if (strncasecmp(*path, prefix, strlen(prefix)) != 0)
        return false;
    *path += strlen(prefix);
    return true;
}

const char *sv_location_normalise(const char *path, sv_arena *arena)
{
    const char *rest = path;
    if (*path != '.' && !strchr(path, ':'))
        return path;
    if (take_prefix(&rest, "s3a://") || take_prefix(&rest, "s3n://"))
        return sv_arena_printf(arena, "s3://%s", rest);
    if (take_prefix(&rest, "file:///") || take_prefix(&rest, "file://localhost/"))
        return rest - 1;
    if (take_prefix(&rest, "file:/"))
        return *rest == '/' ? path : rest - 1; /* a second slash starts another host's name */
    return take_prefix(&rest, "./") && !sv_location_is_absolute(rest) ? rest : path;
}

const char *sv_path_below(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    while (length > 0 && directory[length - 1] == '/')
        length--;
    if (strncmp(path, directory, length) != 0 || path[length] != '/')
        return NULL;
    return path + length + strspn(path + length, "/");
}

static bool has_dot_segment(const char *path)
{
    for (const char *dot = path; (dot = strstr(dot, "/.")); dot++) {
        const char *end = dot + 2 + (dot[2] == '.');
        if (*end == '/' || *end == '\0')
            return true;
    }
    return false;
}

static bool is_allowed(const sv_lake *lake, const char *path)
{
    bool is_below = sv_path_below(path, lake->directory) != NULL;
    for (size_t i = 0; !is_below && i < lake->roots.count; i++)
        is_below = sv_path_below(path, lake->roots.items[i]) != NULL;
    return is_below && !has_dot_segment(path);
}

/* A URL is judged by its text alone, so that no other host or bucket is ever contacted. The message
 * for a path outside does not tell whether something is there. */
static sv_status find_allowed(const sv_lake *lake, const char *location, char real[PATH_MAX],
                              sv_error *err)
{
    char path[PATH_MAX];
    bool is_absolute = sv_location_is_absolute(location);
    if (snprintf(path, sizeof path, "%s%s%s", is_absolute ? "" : lake->directory,
                 is_absolute ? "" : "/", location) >= (int)sizeof path)
        return sv_fail(err, SV_TOO_BIG, "%.100s...: the path is longer than the limit of %d bytes",
                       sv_path_shown(location, real), PATH_MAX - 1);
    bool looks_allowed = is_allowed(lake, path);
    if (looks_allowed || path[0] == '/' || sv_path_is_s3(path)) {
        sv_status status = sv_resolve(path, real, err);
        if (status == SV_OK ? is_allowed(lake, real) : looks_allowed)
            return status == SV_NOT_FOUND ? err->status = SV_IO : status;
    }
    return sv_fail(err, SV_DENIED,
                   "%.500s leads outside the table's directory; to allow that, name its directory "
                   "in \"roots =\"",
                   sv_path_shown(location, real));
}

/* Resolving takes a system call for each segment, which is more than reading a small file does. */
static sv_status find_real(const sv_lake *lake, const char *location, const sv_listed_file *listed,
                           char real[PATH_MAX], sv_error *err)
{
    if (listed && listed->real_directory &&
        snprintf(real, PATH_MAX, "%s/%s", listed->real_directory, listed->name) < PATH_MAX)
        return SV_OK;
    return find_allowed(lake, location, real, err);
}

sv_status sv_lake_open_anew(const sv_lake *lake, const char *location, sv_file_hint hint,
                            const sv_waiter *waiter, sv_file **out, sv_error *err)
{
    char real[PATH_MAX];
    SV_TRY(find_real(lake, location, hint.listed, real, err));
    sv_object presumed = {.kind = SV_ENTRY_FILE, .size_bytes = hint.recorded_bytes};
    const sv_object *known = hint.listed ? hint.listed->object : NULL;
    if (!known && hint.recorded_bytes > 0 && sv_path_is_remote(real))
        known = &presumed;
    if (known)
        return sv_files_new(&(const char *){real}, known, 1, out, err);
    return sv_file_open(real, waiter, out, err);
}

typedef struct {
    const sv_lake *lake;
    const char *location;
    sv_file_hint hint;
    const sv_waiter *waiter;
} file_request;

static sv_status load_file(void *context, void **value, sv_error *err)
{
    const file_request *request = context;
    sv_file *file = NULL;
    SV_TRY(sv_lake_open_anew(request->lake, request->location, request->hint, request->waiter,
                             &file, err));
    *value = file;
    return SV_OK;
}

static void release_file(void *file)
{
    sv_file_release(file);
}

static sv_cache_key key_of(const sv_lake *lake, const char *location)
{
    static const sv_cache_kind kind = {.destroy = release_file};
    XXH128_hash_t hash = XXH3_128bits(location, strlen(location));
    return (sv_cache_key){.kind = &kind, .owner = lake->lineage, .part = {hash.low64, hash.high64}};
}

sv_status sv_lake_pin_file(const sv_lake *lake, const char *location, sv_file_hint hint,
                           const sv_waiter *waiter, sv_cached **out, sv_error *err)
{
    sv_cache_key key = key_of(lake, location);
    /* A table's files should never change, but one may have been opened half-written, or since
     * been restored or vacuumed. Only for a local file is that cheap to check. */
    if ((*out = sv_cache_find(&key))) {
        const sv_file *known = sv_cached_value(*out);
        if (sv_path_is_remote(known->path) || sv_file_is_current(known, waiter))
            return SV_OK;
        sv_cached_release(*out);
        *out = NULL;
        sv_cache_drop(&key);
    }
    return sv_cache_await(&key, load_file, &(file_request){lake, location, hint, waiter}, waiter,
                          out, err);
}

sv_status sv_lake_open_file(const sv_lake *lake, const char *location, sv_file_hint hint,
                            const sv_waiter *waiter, sv_file **out, sv_error *err)
{
    sv_cached *pin = NULL;
    SV_TRY(sv_lake_pin_file(lake, location, hint, waiter, &pin, err));
    *out = sv_file_retain(sv_cached_value(pin));
    sv_cached_release(pin);
    return SV_OK;
}

void sv_lake_forget_file(const sv_lake *lake, const char *location)
{
    sv_cache_key key = key_of(lake, location);
    sv_cache_drop(&key);
}

size_t sv_lake_prefetch_end(const sv_lake *lake, size_t index, size_t count)
{
    enum { FILES_AHEAD = 64 };
    return index % FILES_AHEAD == 0 && sv_path_is_remote(lake->directory)
               ? SV_MIN(index + FILES_AHEAD, count)
               : index;
}

void sv_lake_prefetch(const sv_lake *lake, const char *location, sv_file_hint hint,
                      const sv_waiter *waiter)
{
    /* A file that is known already has been read, and what was made of it is probably cached. */
    sv_cache_key key = key_of(lake, location);
    sv_cached *pin = sv_cache_find(&key);
    sv_error ignored;
    if (!pin && sv_lake_pin_file(lake, location, hint, waiter, &pin, &ignored) == SV_OK)
        sv_prefetch_file(sv_cached_value(pin), waiter);
    sv_cached_release(pin);
}

void sv_lake_expect_opens(const sv_lake *lake, size_t count, const sv_waiter *waiter)
{
    enum { FEWEST_FILES = 16, FILES_PER_LISTING = 500 };
    if (count > FEWEST_FILES + lake->public.file_count / FILES_PER_LISTING)
        sv_list_ahead(lake->directory, SIZE_MAX, waiter);
}

/* Footers are fetched many at a time, but the pages of a listing one after another. So only a short
 * listing pays, and it is abandoned if the directory holds far more than the live files. */
void sv_lake_expect_footers(const sv_lake *lake, sv_file *const *files, size_t count,
                            size_t pruned_count, const sv_waiter *waiter)
{
    enum { FEWEST_FILES = 64, FILES_PER_REQUEST = 250, KEYS_PER_REQUEST = 1000 };
    size_t unknown_count = 0;
    for (size_t i = 0; sv_disk_cache_is_on() && i < count; i++)
        unknown_count += !sv_file_lasting_version(files[i]);
    size_t most_requests = 2 + unknown_count / FILES_PER_REQUEST;
    if (unknown_count > FEWEST_FILES && (count + pruned_count) / KEYS_PER_REQUEST < most_requests)
        sv_list_ahead(lake->directory, most_requests, waiter);
}

const char *sv_lake_path_of(const sv_lake *lake, const sv_file *file)
{
    const char *below = sv_path_below(file->path, lake->directory);
    return below ? below : file->path;
}

sv_status sv_lake_add_context(const sv_lake *lake, const sv_file *file, sv_status status,
                              sv_error *err)
{
    if (status != SV_OK && status != SV_CANCELLED)
        sv_error_prefix(err, "%s", sv_lake_path_of(lake, file));
    return status;
}

typedef struct {
    const char *directory, *real_directory;
    bool (*is_wanted)(const char *name);
    sv_arena *arena;
    sv_buffer *to;
} listing;

static sv_status add_listed(void *context, const sv_directory_entry *entry, sv_error *err)
{
    const listing *self = context;
    if (entry->kind == SV_ENTRY_DIRECTORY || !self->is_wanted(entry->name))
        return SV_OK;
    sv_listed_file file = {.location = sv_path_join(self->arena, self->directory, entry->name),
                           .real_directory = entry->may_be_link ? NULL : self->real_directory};
    if (!file.location ||
        (entry->object &&
         !(file.object = sv_arena_copy(self->arena, entry->object, sizeof *entry->object))))
        return sv_fail_memory(err);
    file.name = sv_path_name(file.location);
    return sv_buffer_append(self->to, &file, sizeof file, err);
}

sv_status sv_lake_list(const sv_lake *lake, const char *directory,
                       bool (*is_wanted)(const char *name), const sv_waiter *waiter,
                       sv_arena *arena, sv_buffer *to, sv_error *err)
{
    char real[PATH_MAX];
    sv_object itself;
    SV_TRY(find_allowed(lake, directory, real, err));
    listing self = {directory, sv_path_trim(arena, real), is_wanted, arena, to};
    return self.real_directory ? sv_list(real, waiter, &itself, add_listed, &self, err)
                               : sv_fail_memory(err);
}
