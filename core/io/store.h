/* store.h: the interface to a place where sources lie, such as the local file system. Nothing
 * outside this folder asks the system about a source: it calls objects.h and file.h, which pick the
 * store by the path. Threads: any. */
#pragma once
#include <limits.h>
#include <time.h>

#include "core/io/acl.h"
#include "core/io/io.h"

typedef enum {
    SV_ENTRY_FILE,
    SV_ENTRY_DIRECTORY,
    SV_ENTRY_OTHER,  /* a pipe, socket or device */
    SV_ENTRY_BROKEN, /* a link that leads nowhere */
} sv_entry_kind;

enum { SV_MAX_TOKEN_BYTES = 127 };

/* What is at a path at one moment. Links are followed. */
typedef struct {
    sv_entry_kind kind;
    uint64_t size_bytes;
    struct timespec mtime;
    /* With the size and the mtime, this changes whenever the content might. Only the store knows
     * what it holds. */
    uint8_t token[SV_MAX_TOKEN_BYTES];
    uint8_t token_bytes;
} sv_object;

typedef struct {
    const char *name;
    sv_entry_kind kind;
    bool may_be_link;
    const sv_object *object; /* if the listing tells that much; else NULL */
} sv_directory_entry;

typedef sv_status (*sv_entry_visitor)(void *context, const sv_directory_entry *entry,
                                      sv_error *err);

/* One version of a file. See file.h. */
typedef struct {
    uint64_t id;      /* an sv_unique_id: the owner of what is cached about this version */
    uint64_t version; /* a hash of the path, the size, the mtime and the token */
    const char *path;
    uint64_t size_bytes;
    struct timespec mtime;
    sv_bytes token;
    const struct sv_store *store;
    void *state; /* the store's own: file_state_bytes, zeroed at first */
} sv_file;

typedef struct sv_store {
    size_t file_state_bytes;
    bool is_remote; /* each read is a request, and the system caches none of them */

    /* SV_NOT_FOUND if nothing is at the path. */
    sv_status (*stat)(const char *path, const sv_waiter *waiter, sv_object *out, sv_error *err);

    /* Describes the directory, then visits every entry but "." and "..", in no order. SV_STALE if
     * it has gone. */
    sv_status (*list)(const char *path, const sv_waiter *waiter, sv_object *directory,
                      sv_entry_visitor visit, void *context, sv_error *err);

    /* A hint that much of what is below the path is about to be listed or described. The store
     * gives up if finding it all takes more requests than this. May be NULL. */
    void (*list_ahead)(const char *path, size_t most_requests, const sv_waiter *waiter);

    /* Gives the one path of the object that has no link and no ".." in it. */
    sv_status (*resolve)(const char *path, char to[PATH_MAX], sv_error *err);

    /* Reads from 1 to *size_bytes bytes of a range that exists, and leaves their number there.
     * They are this version's, or else it fails with SV_STALE. */
    sv_status (*read)(sv_file *file, uint64_t offset, size_t *size_bytes, void *to,
                      const sv_waiter *waiter, sv_error *err);

    /* Whether reads keep a thread waiting, so that they are worth making ahead of time. */
    bool (*is_slow)(const sv_file *file);

    /* A hash of the file's version that is the same in every process, or 0 while too little is
     * known to give one. NULL if the file's own `version` is that. */
    uint64_t (*lasting_version)(const sv_file *file);

    /* Lets go of what the file's state holds. May run as a destructor (lock.h). */
    void (*close)(sv_file *file);

    /* Adds the checks that a caller must pass to read the file; SV_STALE if it has changed.
     * `neighbour` starts as NULL, and lets a run of files share the work on their directory. */
    sv_status (*access)(const sv_file *file, const sv_file **neighbour, sv_acl_checks *checks,
                        sv_error *err);

    /* The same for everything at or below a path, where nothing says which files count. */
    sv_status (*access_below)(const char *path, sv_acl_checks *checks, sv_error *err);
} sv_store;

static inline bool sv_file_is_version(const sv_file *file, const sv_object *object)
{
    return file->size_bytes == object->size_bytes && file->mtime.tv_sec == object->mtime.tv_sec &&
           file->mtime.tv_nsec == object->mtime.tv_nsec &&
           sv_bytes_equal(file->token, (sv_bytes){object->token, object->token_bytes});
}
