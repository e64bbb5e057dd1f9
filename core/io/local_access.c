#include "core/io/local_access.h"

#include <errno.h>
#include <fts.h>
#include <linux/posix_acl.h>
#include <stdlib.h>
#include <sys/xattr.h>

#include "core/io/local_list.h"

typedef struct posix_acl_xattr_entry acl_entry;

/* Rules that we cannot evaluate, such as NFSv4's, admit the owner alone. */
static void read_entries(const char *path, mode_t mode, sv_acl *acl)
{
    ssize_t size = getxattr(path, SV_POSIX_ACL_ATTRIBUTE, (char *)acl + offsetof(sv_acl, header),
                            sizeof *acl - offsetof(sv_acl, header));
    if (size > (ssize_t)sizeof acl->header && acl->header.a_version == POSIX_ACL_XATTR_VERSION) {
        acl->entry_count = (uint32_t)(((size_t)size - sizeof acl->header) / sizeof(acl_entry));
        return;
    }
    bool is_plain =
        size < 0 && (errno == ENODATA ||
                     (errno == ENOTSUP && getxattr(path, SV_NFS4_ACL_ATTRIBUTE, NULL, 0) < 0));
    acl->entries[0] = (acl_entry){.e_tag = ACL_USER_OBJ, .e_perm = (mode >> 6) & 7};
    acl->entries[1] = (acl_entry){.e_tag = ACL_GROUP_OBJ, .e_perm = (mode >> 3) & 7};
    acl->entries[2] = (acl_entry){.e_tag = ACL_OTHER, .e_perm = mode & 7};
    acl->entry_count = is_plain ? 3 : 1;
}

static sv_status add_acl(sv_acl_checks *checks, const char *path, const struct stat *status,
                         sv_error *err)
{
    sv_acl acl = {.wanted = S_ISDIR(status->st_mode) ? ACL_EXECUTE : ACL_READ,
                  .uid = status->st_uid,
                  .gid = status->st_gid};
    read_entries(path, status->st_mode, &acl);
    return sv_acl_checks_add(checks, &acl, err);
}

static sv_status fail_changed(sv_error *err)
{
    return sv_fail(err, SV_STALE, "the source changed while access to it was checked");
}

/* The directories that count are those on the file's real path, not on a link to it. */
static sv_status add_ancestors(sv_acl_checks *checks, const char *path, sv_error *err)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return fail_changed(err);
    for (char *slash; (slash = strrchr(real, '/'));) {
        *slash = '\0';
        const char *directory = slash == real ? "/" : real;
        struct stat status;
        if (stat(directory, &status) != 0)
            return fail_changed(err);
        SV_TRY(add_acl(checks, directory, &status, err));
    }
    return SV_OK;
}

static bool share_directory(const char *a, const char *b)
{
    size_t size = (size_t)(strrchr(a, '/') - a);
    return (size_t)(strrchr(b, '/') - b) == size && memcmp(a, b, size) == 0;
}

sv_status sv_local_access(const sv_file *file, const sv_file **neighbour, sv_acl_checks *checks,
                          sv_error *err)
{
    struct stat status;
    if (lstat(file->path, &status) != 0)
        return fail_changed(err);
    bool is_link = S_ISLNK(status.st_mode);
    if (is_link && stat(file->path, &status) != 0)
        return fail_changed(err);
    sv_object now;
    sv_local_describe(&status, &now);
    if (!sv_file_is_version(file, &now))
        return fail_changed(err);
    SV_TRY(add_acl(checks, file->path, &status, err));
    if (is_link || !*neighbour || !share_directory((*neighbour)->path, file->path))
        SV_TRY(add_ancestors(checks, file->path, err));
    if (!is_link)
        *neighbour = file;
    return SV_OK;
}

/* Whether no table reads the entry. An underscore hides all but a partition such as _key=value, and
 * the logs that say which files a table has. */
static bool is_ignored(const FTSENT *entry)
{
    const char *name = entry->fts_name;
    bool is_partition = entry->fts_info != FTS_F && strchr(name, '=');
    bool is_log = !strcmp(name, "_delta_log") || !strcmp(name, "_spark_metadata");
    return name[0] == '.' || (name[0] == '_' && !is_partition && !is_log);
}

static sv_status add_walked(sv_acl_checks *checks, FTS *walk, FTSENT *entry, sv_error *err)
{
    if (entry->fts_level > 0 && is_ignored(entry)) {
        fts_set(walk, entry, FTS_SKIP);
        return SV_OK;
    }
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        return sv_fail(err, SV_DENIED, "permission denied");
    if (entry->fts_info != FTS_F && entry->fts_info != FTS_D)
        return SV_OK;
    SV_TRY(add_acl(checks, entry->fts_path, entry->fts_statp, err));
    return add_ancestors(checks, entry->fts_path, err);
}

sv_status sv_local_access_below(const char *path, sv_acl_checks *checks, sv_error *err)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return sv_fail_memory(err);
    sv_status status = SV_OK;
    for (FTSENT *entry; status == SV_OK && (entry = fts_read(walk));)
        status = add_walked(checks, walk, entry, err);
    fts_close(walk);
    return status;
}
