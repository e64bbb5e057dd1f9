#include "core/io/local_list.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/numbers.h"

static sv_entry_kind kind_of_mode(mode_t mode)
{
    return S_ISDIR(mode) ? SV_ENTRY_DIRECTORY : S_ISREG(mode) ? SV_ENTRY_FILE : SV_ENTRY_OTHER;
}

void sv_local_describe(const struct stat *status, sv_object *out)
{
    sv_local_token token = {status->st_dev, status->st_ino, status->st_ctim};
    *out = (sv_object){.kind = kind_of_mode(status->st_mode),
                       .size_bytes = (uint64_t)status->st_size,
                       .mtime = status->st_mtim,
                       .token_bytes = sizeof token};
    memcpy(out->token, &token, sizeof token);
}

sv_status sv_local_stat(const char *path, const sv_waiter *waiter, sv_object *out, sv_error *err)
{
    (void)waiter;
    struct stat status;
    if (stat(path, &status) == 0) {
        sv_local_describe(&status, out);
        return SV_OK;
    }
    int cause = errno;
    sv_status failure = sv_fail_errno(err, cause, path);
    return cause == ENOENT || cause == ENOTDIR ? err->status = SV_NOT_FOUND : failure;
}

sv_status sv_local_resolve(const char *path, char to[PATH_MAX], sv_error *err)
{
    return realpath(path, to) ? SV_OK : sv_fail_errno(err, errno, path);
}

static sv_entry_kind kind_of(int directory, const struct dirent64 *entry)
{
    if (entry->d_type == DT_REG)
        return SV_ENTRY_FILE;
    if (entry->d_type == DT_DIR)
        return SV_ENTRY_DIRECTORY;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return SV_ENTRY_OTHER;
    struct stat status;
    if (fstatat(directory, entry->d_name, &status, 0) != 0) {
        /* After any other failure it counts as a file, so that reading it reports the cause. */
        bool leads_nowhere = errno == ENOENT || errno == ELOOP || errno == ENOTDIR;
        return leads_nowhere ? SV_ENTRY_BROKEN : SV_ENTRY_FILE;
    }
    return kind_of_mode(status.st_mode);
}

static sv_status visit_entries(int directory, const char *path, sv_entry_visitor visit,
                               void *context, sv_error *err)
{
    _Alignas(struct dirent64) char block[32 * SV_KIB];
    ssize_t size_bytes;
    while ((size_bytes = getdents64(directory, block, sizeof block)) != 0) {
        if (size_bytes < 0 && errno != EINTR)
            return sv_fail_errno(err, errno, path);
        for (ssize_t at = 0; at < size_bytes;) {
            const struct dirent64 *found = (const void *)(block + at);
            at += found->d_reclen;
            if (!strcmp(found->d_name, ".") || !strcmp(found->d_name, ".."))
                continue;
            sv_directory_entry entry = {.name = found->d_name,
                                        .kind = kind_of(directory, found),
                                        .may_be_link =
                                            found->d_type != DT_DIR && found->d_type != DT_REG};
            SV_TRY(visit(context, &entry, err));
        }
    }
    return SV_OK;
}

sv_status sv_local_list(const char *path, const sv_waiter *waiter, sv_object *directory,
                        sv_entry_visitor visit, void *context, sv_error *err)
{
    (void)waiter;
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0 && errno == ENOENT)
        return sv_fail(err, SV_STALE, "%s: the directory went away", path);
    if (descriptor < 0)
        return sv_fail_errno(err, errno, path);
    struct stat facts;
    sv_status status = fstat(descriptor, &facts) == 0 ? SV_OK : sv_fail_errno(err, errno, path);
    if (status == SV_OK) {
        sv_local_describe(&facts, directory);
        status = visit_entries(descriptor, path, visit, context, err);
    }
    close(descriptor);
    return status;
}
