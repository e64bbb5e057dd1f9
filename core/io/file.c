#include "core/io/file.h"

#include <xxhash.h>

#include "core/base/cache.h"
#include "core/io/objects.h"

/* Files that were made together follow this in one allocation, each with its state, token and
 * path behind it. */
typedef struct {
    _Alignas(uint64_t) atomic_size_t live_count;
} file_block;

typedef struct {
    sv_file public;
    file_block *block;
    atomic_size_t references;
} counted_file;

static size_t record_bytes(const sv_store *store, const char *path, const sv_object *object)
{
    size_t size_bytes =
        sizeof(counted_file) + store->file_state_bytes + object->token_bytes + strlen(path) + 1;
    return (size_bytes + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
}

static uint64_t version_of(const char *path, const sv_object *object)
{
    uint64_t marks[] = {object->size_bytes, (uint64_t)object->mtime.tv_sec,
                        (uint64_t)object->mtime.tv_nsec,
                        XXH3_64bits(object->token, object->token_bytes)};
    return XXH3_64bits_withSeed(marks, sizeof marks, XXH3_64bits(path, strlen(path)));
}

static sv_status new_files(const sv_store *store, const char *const *paths,
                           const sv_object *objects, size_t count, sv_file **out, sv_error *err)
{
    size_t size_bytes = sizeof(file_block);
    for (size_t i = 0; i < count; i++)
        size_bytes += record_bytes(store, paths[i], &objects[i]);
    file_block *block = sv_alloc_zeroed(1, size_bytes);
    if (!block)
        return sv_fail_memory(err);
    block->live_count = count;
    uint8_t *next = (uint8_t *)(block + 1);
    for (size_t i = 0; i < count; i++) {
        const sv_object *object = &objects[i];
        counted_file *file = (counted_file *)next;
        uint8_t *token = (uint8_t *)(file + 1) + store->file_state_bytes;
        *file = (counted_file){
            .public = {.id = sv_unique_id(),
                       .version = version_of(paths[i], object),
                       .path = memcpy(token + object->token_bytes, paths[i], strlen(paths[i])),
                       .size_bytes = object->size_bytes,
                       .mtime = object->mtime,
                       .token = {memcpy(token, object->token, object->token_bytes),
                                 object->token_bytes},
                       .store = store,
                       .state = file + 1},
            .block = block,
            .references = 1};
        out[i] = &file->public;
        next += record_bytes(store, paths[i], object);
    }
    return SV_OK;
}

sv_status sv_files_new(const char *const *paths, const sv_object *objects, size_t count,
                       sv_file **out, sv_error *err)
{
    return count ? new_files(sv_store_of(paths[0]), paths, objects, count, out, err) : SV_OK;
}

sv_status sv_file_open(const char *path, const sv_waiter *waiter, sv_file **out, sv_error *err)
{
    sv_object object;
    SV_TRY(sv_stat_existing(path, waiter, &object, err));
    if (object.kind != SV_ENTRY_FILE)
        return sv_fail(err, SV_IO, "%s: not a regular file", path);
    return sv_files_new(&path, &object, 1, out, err);
}

sv_status sv_file_in_store(const sv_store *store, uint64_t size_bytes, sv_file **out, sv_error *err)
{
    SV_TRY(
        new_files(store, &(const char *){""}, &(sv_object){.size_bytes = size_bytes}, 1, out, err));
    (*out)->version = (*out)->id; /* it has no path or time to tell it from others */
    return SV_OK;
}

sv_file *sv_file_retain(sv_file *file)
{
    ((counted_file *)file)->references++;
    return file;
}

void sv_file_release(sv_file *file)
{
    counted_file *self = (counted_file *)file;
    if (!self || --self->references > 0)
        return;
    file->store->close(file);
    if (--self->block->live_count == 0)
        sv_free(self->block);
}

static void release_file(void *value)
{
    sv_file_release(value);
}

static sv_status retain_file(void *context, void **value, sv_error *err)
{
    (void)err;
    *value = sv_file_retain(context);
    return SV_OK;
}

sv_status sv_file_share(sv_file **file, sv_error *err)
{
    static const sv_cache_kind kind = {.destroy = release_file};
    sv_cache_key key = {.kind = &kind, .part = {(*file)->version}};
    sv_cached *pin = NULL;
    SV_TRY(sv_cache_get(&key, retain_file, *file, &pin, err));
    sv_file *shared = sv_file_retain(sv_cached_value(pin));
    sv_cached_release(pin);
    sv_file_release(*file);
    *file = shared;
    return SV_OK;
}

bool sv_file_is_current(const sv_file *file, const sv_waiter *waiter)
{
    sv_object now;
    sv_error ignored;
    return sv_stat(file->path, waiter, &now, &ignored) == SV_OK && sv_file_is_version(file, &now);
}

sv_status sv_file_read_directly(sv_file *file, uint64_t offset, size_t size_bytes, void *to,
                                const sv_waiter *waiter, sv_error *err)
{
    for (size_t done = 0, got; done < size_bytes; done += got) {
        got = size_bytes - done;
        SV_TRY(file->store->read(file, offset + done, &got, (uint8_t *)to + done, waiter, err));
    }
    return SV_OK;
}
