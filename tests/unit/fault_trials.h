/* fault_trials.h: reads one path again and again from a cold start, with a fault at its first step,
 * then at its second, and so on. Each trial must give the usual bytes or the fault's own error,
 * work again once the fault is over, and give back all its memory and files. */
#pragma once
#include "tests/unit/unit.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>

#include "conf/config.h"
#include "core/io/disk_cache.h"
#include "core/io/pieces.h"
#include "core/io/prefetch.h"
#include "core/mysql/connections.h"
#include "tests/unit/catalog_reading.h"

typedef struct {
    const char *name;
    /* Makes the nth step from now fail (0 is none). Returns whether the previous fault struck. */
    bool (*inject)(uint64_t nth, int variant);
    int variant;
    sv_status status; /* the only failure that it may cause */
} fault;

typedef struct {
    const char *source, *configuration, *path;
    bool is_sized;       /* the size is asked for first, as by stat */
    const char *emptied; /* a directory to remove before each trial; or NULL */
    void (*warm_up)(sv_catalog *catalog, sv_buffer *scratch); /* or NULL */
} subject;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static inline int remove_tree(const char *path)
{
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline sv_status open_catalog(const subject *tried, sv_catalog **out, sv_error *err)
{
    sv_settings settings = SV_DEFAULT_SETTINGS;
    sv_status status = sv_config_load(tried->configuration, &settings, err);
    if (status == SV_OK)
        return sv_catalog_open(tried->source, &settings, out, err);
    sv_arena_free(&settings.arena);
    return status;
}

static inline sv_status read_subject(sv_catalog *catalog, const subject *tried, sv_buffer *to,
                                     sv_error *err)
{
    if (!tried->is_sized)
        return read_path(catalog, tried->path, to, err);
    sv_entry entry;
    uint64_t size_bytes = 0;
    SV_TRY(sv_catalog_lookup(catalog, tried->path, NULL, &entry, err));
    sv_status status = sv_vfile_size(entry.file, NULL, &size_bytes, err);
    sv_vfile_release(entry.file);
    SV_TRY(status);
    SV_TRY(read_path(catalog, tried->path, to, err));
    return size_bytes == to->size ? SV_OK : sv_fail(err, SV_INVALID, "a wrong size");
}

/* An explanation counts the work that was done, which grows when some is repeated. */
static inline bool is_right(const sv_buffer *got, const sv_buffer *expected)
{
    static const char key[] = "\"rows\": {\"total\"";
    const uint8_t *rows = memmem(expected->data, expected->size, key, strlen(key));
    if (!rows)
        return hold_same_bytes(got, expected);
    return memmem(got->data, got->size, rows, strcspn((const char *)rows, "}") + 1) != NULL;
}

/* Sockets are left out, since libcurl keeps them for later requests. */
static inline size_t open_file_count(void)
{
    enum { MOST_DESCRIPTORS = 24 }; /* the lowest free one is always taken */
    size_t count = 0;
    struct stat found;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        count +=
            fstat(descriptor, &found) == 0 && (S_ISREG(found.st_mode) || S_ISDIR(found.st_mode));
    return count;
}

static inline void stop_all_work(void)
{
    sv_pool_stop();
    sv_prefetch_stop();
    sv_cache_clear();
    sv_pool_stop(); /* a cursor that the cache held ends on a worker */
    sv_mysql_connections_close_idle();
}

/* Returns whether the memory in use falls to that level. */
static inline bool close_catalog(sv_catalog *catalog, size_t level_bytes)
{
    sv_catalog_close(catalog);
    sv_mysql_connections_close_idle();
    if (settled_memory(level_bytes) != level_bytes)
        stop_all_work();
    return sv_memory_used() == level_bytes;
}

static inline sv_status read_afresh(const subject *tried, sv_buffer *to, sv_error *err)
{
    sv_catalog *catalog = NULL;
    SV_TRY(open_catalog(tried, &catalog, err));
    sv_status status = read_subject(catalog, tried, to, err);
    sv_catalog_close(catalog);
    return status;
}

/* Returns whether it got as far as the fault. */
static inline bool survive(const subject *tried, const fault *kind, uint64_t nth,
                           const sv_buffer *expected, sv_buffer *got)
{
    sv_error err = {0};
    sv_catalog *catalog = NULL;
    size_t level_bytes = sv_memory_used(), file_count = open_file_count();
    if (tried->emptied)
        remove_tree(tried->emptied);
    /* Opening is the same for all paths, so it fails only for the root. */
    kind->inject(*tried->path ? 0 : nth, kind->variant);
    sv_status status = open_catalog(tried, &catalog, &err);
    if (tried->warm_up)
        tried->warm_up(catalog, got);
    if (*tried->path)
        kind->inject(nth, kind->variant);
    if (status == SV_OK)
        status = read_subject(catalog, tried, got, &err);
    bool struck = kind->inject(0, kind->variant);
    /* A second read would rightly share the fate of requests that are still under way. */
    while (sv_pieces_count(SV_PIECE_FETCHING) > 0)
        usleep(100);

    const char *wrong = NULL;
    if (status != SV_OK && (!struck || status != kind->status))
        wrong = "an error that is not the fault's";
    else if (status != SV_OK && catalog && read_subject(catalog, tried, got, &err) != SV_OK)
        wrong = "it still fails after the fault";
    else if (catalog && !is_right(got, expected))
        wrong = "wrong bytes";
    if (!close_catalog(catalog, level_bytes))
        wrong = "a leak of memory";
    if (!wrong && sv_disk_cache_is_on() &&
        (read_afresh(tried, got, &err) != SV_OK || !is_right(got, expected) ||
         !close_catalog(NULL, level_bytes)))
        wrong = "what it left in cache_dir misleads the next process";
    if (open_file_count() != file_count)
        wrong = "a leak of descriptors";
    if (wrong)
        fail_msg("\"%s\", %s, number %" PRIu64 ": %s (%s)", tried->path, kind->name, nth, wrong,
                 err.message);
    return struck;
}

/* Returns the number of faults. A stride above 1 tries only some steps, beginning with the first.
 */
static inline size_t fail_each_step(const subject *tried, const fault *kind, uint64_t first,
                                    uint64_t stride)
{
    sv_error err;
    sv_buffer expected = {0}, got = {0};
    assert_ok(read_afresh(tried, &expected, &err));
    assert_true(expected.size > 0);
    assert_ok(sv_buffer_printf(&expected, &err, "%s", "")); /* ends it as a string */
    assert_ok(sv_buffer_reserve(&got, 2 * expected.size, &err));
    stop_all_work();
    size_t fault_count = 0;
    while (survive(tried, kind, first + fault_count * stride, &expected, &got))
        fault_count++;
    sv_buffer_free(&expected);
    sv_buffer_free(&got);
    return fault_count;
}
