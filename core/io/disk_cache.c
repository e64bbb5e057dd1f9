/* disk_cache.c: each entry is one file, named by its key. A checksum tells a whole entry from one
 * that is damaged or still being written, so readers and writers need no lock and no rename. */
#include "core/io/disk_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/build_id.h"
#include "core/base/lock.h"
#include "core/base/numbers.h"
#include "core/io/disk_cache_space.h"

/* Entries get a folder of their own, so that making room never removes a user's files. */
#define FOLDER_NAME "sievefs-cache"
#define FORMAT_MARK "svcache1"

enum { MARK_BYTES = sizeof FORMAT_MARK - 1, NAME_BYTES = 33, ENTRIES_PER_LIMIT = 4 };

typedef struct {
    char directory[PATH_MAX];
    uint64_t limit_bytes;
    uint64_t program_version;
} setup;

static sv_mutex lock = SV_MUTEX(SV_LOCK_STORE);
static setup current;
static atomic_bool is_on;

void sv_disk_entry_trailer(sv_disk_key key, sv_bytes value, uint8_t to[SV_DISK_TRAILER_BYTES])
{
    memcpy(to, FORMAT_MARK, MARK_BYTES);
    sv_store_u64(to + MARK_BYTES,
                 XXH3_64bits_withSeed(value.data, value.size, XXH3_64bits(&key, sizeof key)));
}

bool sv_disk_entry_parse(sv_disk_key key, sv_bytes file, sv_bytes *value)
{
    if (file.size < SV_DISK_TRAILER_BYTES)
        return false;
    uint8_t expected[SV_DISK_TRAILER_BYTES];
    *value = (sv_bytes){file.data, file.size - sizeof expected};
    sv_disk_entry_trailer(key, *value, expected);
    return memcmp(file.data + value->size, expected, sizeof expected) == 0;
}

/* ---- The directory ---- */

/* Takes the descriptor that an open gave, and passes it on if the directory is safe. */
static sv_status check_private(int opened, const char *path, mode_t forbidden, int *out,
                               sv_error *err)
{
    if (opened < 0)
        return sv_fail_errno(err, errno, path);
    struct stat found;
    if (fstat(opened, &found) == 0 && found.st_uid == geteuid() && !(found.st_mode & forbidden)) {
        *out = opened;
        return SV_OK;
    }
    close(opened);
    return sv_fail(err, SV_INVALID,
                   "%s must belong to this user and be closed to others (mode 700)", path);
}

/* Opened and checked for each use, since it may be deleted or replaced at any time. */
static sv_status open_folder(const char *directory, int *out, sv_error *err)
{
    int top = -1, flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    SV_TRY(check_private(open(directory, flags), directory, S_IWGRP | S_IWOTH, &top, err));
    sv_status status = check_private(openat(top, FOLDER_NAME, flags | O_NOFOLLOW), FOLDER_NAME,
                                     S_IRWXG | S_IRWXO, out, err);
    close(top);
    return status;
}

/* Returns 0 or an errno. */
static int make_folder(const char *directory)
{
    char folder[PATH_MAX + sizeof FOLDER_NAME];
    snprintf(folder, sizeof folder, "%s/" FOLDER_NAME, directory);
    bool is_there = (mkdir(directory, S_IRWXU) == 0 || errno == EEXIST) &&
                    (mkdir(folder, S_IRWXU) == 0 || errno == EEXIST);
    return is_there ? 0 : errno;
}

static sv_status open_or_make_folder(const char *directory, int *out, sv_error *err)
{
    sv_status status = open_folder(directory, out, err);
    if (status == SV_OK || status == SV_INVALID)
        return status;
    int failure = make_folder(directory);
    if (failure == ENOSPC || failure == EDQUOT) /* there may be room later */
        return SV_OK;
    return failure ? sv_fail_errno(err, failure, directory) : open_folder(directory, out, err);
}

static sv_status find_program_version(uint64_t *out, sv_error *err)
{
    sv_bytes build_id = sv_build_id();
    if (build_id.size == 0)
        return sv_fail(err, SV_UNSUPPORTED, "this program was linked without --build-id");
    *out = XXH3_64bits(build_id.data, build_id.size);
    return SV_OK;
}

static setup current_setup(void)
{
    sv_lock(&lock);
    setup copy = current;
    sv_unlock(&lock);
    return copy;
}

static sv_status prepare(const char *directory, setup *next, sv_error *err)
{
    if (snprintf(next->directory, sizeof next->directory, "%s", directory) >= PATH_MAX)
        return sv_fail_errno(err, ENAMETOOLONG, "the path");
    if (!next->program_version)
        SV_TRY(find_program_version(&next->program_version, err));
    int folder = -1;
    SV_TRY(open_or_make_folder(directory, &folder, err));
    if (folder >= 0)
        close(folder);
    return SV_OK;
}

sv_status sv_disk_cache_configure(const char *directory, uint64_t limit_bytes, sv_error *err)
{
    setup next = current_setup();
    next.limit_bytes = limit_bytes;
    if (directory && prepare(directory, &next, err) != SV_OK) {
        sv_error_prefix(err, "cache_dir");
        return err->status;
    }
    sv_lock(&lock);
    current = next;
    is_on = directory != NULL;
    sv_unlock(&lock);
    return SV_OK;
}

bool sv_disk_cache_is_on(void)
{
    return is_on;
}

/* ---- Entries ---- */

typedef struct {
    int folder;
    uint64_t limit_bytes;
    sv_disk_key key; /* with the program's version in it */
    char name[NAME_BYTES];
} place;

static bool open_place(sv_disk_key key, bool may_make, place *out)
{
    if (!is_on)
        return false;
    setup used = current_setup();
    *out = (place){.folder = -1,
                   .limit_bytes = used.limit_bytes,
                   .key = XXH3_128bits_withSeed(&key, sizeof key, used.program_version)};
    snprintf(out->name, sizeof out->name, "%016" PRIx64 "%016" PRIx64, out->key.high64,
             out->key.low64);
    sv_error ignored;
    sv_status status = may_make ? open_or_make_folder(used.directory, &out->folder, &ignored)
                                : open_folder(used.directory, &out->folder, &ignored);
    return status == SV_OK && out->folder >= 0;
}

static bool read_entry(int file, sv_disk_key key, sv_buffer *out)
{
    struct stat found;
    if (fstat(file, &found) != 0 ||
        (uint64_t)found.st_size > SV_MAX_DISK_ENTRY_BYTES + SV_DISK_TRAILER_BYTES ||
        sv_buffer_reserve(out, (size_t)found.st_size, &(sv_error){0}) != SV_OK)
        return false;
    ssize_t got = TEMP_FAILURE_RETRY(pread(file, out->data, (size_t)found.st_size, 0));
    sv_bytes value;
    if (got < 0 || !sv_disk_entry_parse(key, (sv_bytes){out->data, (size_t)got}, &value))
        return false;
    out->size = value.size;
    futimens(file, NULL); /* the least recently used go first */
    return true;
}

bool sv_disk_cache_get(sv_disk_key key, sv_buffer *out)
{
    place at;
    if (!open_place(key, false, &at))
        return false;
    int file = openat(at.folder, at.name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(at.folder);
    if (file < 0)
        return false;
    bool is_whole = read_entry(file, at.key, out);
    close(file);
    return is_whole;
}

static void write_entry(const place *at, sv_bytes value)
{
    uint8_t trailer[SV_DISK_TRAILER_BYTES];
    sv_disk_entry_trailer(at->key, value, trailer);
    unlinkat(at->folder, at->name, 0); /* a damaged one */
    int file =
        openat(at->folder, at->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    struct iovec parts[] = {{(void *)value.data, value.size}, {trailer, sizeof trailer}};
    if (writev(file, parts, SV_COUNT_OF(parts)) != (ssize_t)(value.size + sizeof trailer))
        unlinkat(at->folder, at->name, 0);
    close(file);
}

void sv_disk_cache_put(sv_disk_key key, sv_bytes value)
{
    place at;
    if (!open_place(key, true, &at))
        return;
    if (value.size <= SV_MIN(SV_MAX_DISK_ENTRY_BYTES, at.limit_bytes / ENTRIES_PER_LIMIT) &&
        sv_disk_space_claim(at.folder, value.size + SV_DISK_TRAILER_BYTES, at.limit_bytes))
        write_entry(&at, value);
    close(at.folder);
}
