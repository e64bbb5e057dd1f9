/* file.h: one version of a file in a store. A read gives that version's bytes or fails, with
 * SV_STALE if the file has changed. read.h does the reading. Threads: any. */
#pragma once
#include "core/io/store.h"

/* Each stands for the version that its object describes; all are in one store. Opens nothing.
 * Release them one by one; their memory is freed with the last. */
SV_MUST_USE sv_status sv_files_new(const char *const *paths, const sv_object *objects, size_t count,
                                   sv_file **out, sv_error *err);

/* Stands for the version that is at the path now. */
SV_MUST_USE sv_status sv_file_open(const char *path, const sv_waiter *waiter, sv_file **out,
                                   sv_error *err);

/* A file that no path leads to. Its store needs only read and close, and gets a zeroed state. */
SV_MUST_USE sv_status sv_file_in_store(const sv_store *store, uint64_t size_bytes, sv_file **out,
                                       sv_error *err);

sv_file *sv_file_retain(sv_file *file);
void sv_file_release(sv_file *file); /* accepts NULL */

/* Exchanges the file for the one that was shared first for the same version, since footers and data
 * are cached by their sv_file. For callers that keep no file from one use to the next. */
SV_MUST_USE sv_status sv_file_share(sv_file **file, sv_error *err);

/* Whether the path still leads to this version. */
bool sv_file_is_current(const sv_file *file, const sv_waiter *waiter);

static inline bool sv_file_is_slow(const sv_file *file)
{
    return file->store->is_slow && file->store->is_slow(file);
}

/* For what outlasts the process; 0 if nothing about the file may. The file must have a path. */
static inline uint64_t sv_file_lasting_version(const sv_file *file)
{
    return file->store->lasting_version ? file->store->lasting_version(file) : file->version;
}

/* Reads all of a range that exists from the store itself, and so bypasses prefetching. */
SV_MUST_USE sv_status sv_file_read_directly(sv_file *file, uint64_t offset, size_t size_bytes,
                                            void *to, const sv_waiter *waiter, sv_error *err);
