/* files.h: turns the paths in a table's metadata into files. Those paths are untrusted: one that
 * leads out of the table's directory and its roots, in whatever way, is SV_DENIED.
 *
 * A location is a path relative to the table's directory, an absolute one, or a URL. */
#pragma once
#include "core/io/file.h"
#include "core/table/lake/lake.h"

/* Whether the path starts with a slash or a scheme. */
bool sv_location_is_absolute(const char *path);

/* Gives each place one spelling: drops "file:" and a leading "./", and turns s3a and s3n into s3.
 * The result is a part of the path, or lies in the arena; NULL on failure. */
SV_MUST_USE const char *sv_location_normalise(const char *path, sv_arena *arena);

/* What follows the directory and a slash in the path, or NULL if it is not below it. */
const char *sv_path_below(const char *path, const char *directory);

/* A file in a metadata directory. */
typedef struct {
    const char *location;
    const char *name;
    const char *real_directory; /* where it lies, resolved and allowed; NULL if it may be a link */
    const sv_object *object;    /* if the listing tells that much; else NULL */
} sv_listed_file;

/* What is known of a file without asking its store. A zeroed one knows nothing. */
typedef struct {
    const sv_listed_file *listed;
    /* Its size by the table's metadata, which saves a request to a remote store. If that is wrong,
     * reading is SV_STALE: then forget the file, and open it without. */
    uint64_t recorded_bytes;
} sv_file_hint;

/* Pins a file that never changes, such as a data file; sv_cached_value gives the sv_file. Every
 * snapshot of the lineage gets the same one, and so shares what is cached about it. */
SV_MUST_USE sv_status sv_lake_pin_file(const sv_lake *lake, const char *location, sv_file_hint hint,
                                       const sv_waiter *waiter, sv_cached **out, sv_error *err);
/* The same, as a reference for sv_file_release. */
SV_MUST_USE sv_status sv_lake_open_file(const sv_lake *lake, const char *location,
                                        sv_file_hint hint, const sv_waiter *waiter, sv_file **out,
                                        sv_error *err);
/* Opens the version that is there now. */
SV_MUST_USE sv_status sv_lake_open_anew(const sv_lake *lake, const char *location,
                                        sv_file_hint hint, const sv_waiter *waiter, sv_file **out,
                                        sv_error *err);

/* Makes the next sv_lake_pin_file ask the store again. */
void sv_lake_forget_file(const sv_lake *lake, const char *location);

/* Lets a loop over `count` small remote files fetch them in parallel. At each index, the loop calls
 * sv_lake_prefetch for the files from that index to before the result, which mostly are none. */
size_t sv_lake_prefetch_end(const sv_lake *lake, size_t index, size_t count);
void sv_lake_prefetch(const sv_lake *lake, const char *location, sv_file_hint hint,
                      const sv_waiter *waiter);

/* Before so many files are opened without a hint: lists a remote table, if that is cheaper. */
void sv_lake_expect_opens(const sv_lake *lake, size_t count, const sv_waiter *waiter);
/* Before the footers of these remote files are read: lists the table, if that is cheaper. The
 * listing tells the files' versions, without which the disk cache can hold nothing of them. */
void sv_lake_expect_footers(const sv_lake *lake, sv_file *const *files, size_t count,
                            size_t pruned_count, const sv_waiter *waiter);

/* The file's path below the table, or all of it if it lies elsewhere. */
const char *sv_lake_path_of(const sv_lake *lake, const sv_file *file);
/* Names the file in a failure on its way up, and returns the status. */
sv_status sv_lake_add_context(const sv_lake *lake, const sv_file *file, sv_status status,
                              sv_error *err);

/* Whether the listed file is still this version. */
static inline bool sv_listed_file_is(const sv_listed_file *listed, const sv_file *file,
                                     const sv_waiter *waiter)
{
    return listed->object ? sv_file_is_version(file, listed->object)
                          : sv_file_is_current(file, waiter);
}

/* Appends an sv_listed_file, with its parts in the arena, for each entry of a directory of the
 * table whose name is wanted. */
SV_MUST_USE sv_status sv_lake_list(const sv_lake *lake, const char *directory,
                                   bool (*is_wanted)(const char *name), const sv_waiter *waiter,
                                   sv_arena *arena, sv_buffer *to, sv_error *err);
