#include "core/io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/numbers.h"

sv_status sv_temporary_open(const char *directory, int *descriptor, sv_error *err)
{
    if (!directory && (!(directory = getenv("TMPDIR")) || !directory[0]))
        directory = "/tmp";
    /* A name, however briefly there, would change the directory's mtime. NFS needs one, though. */
    *descriptor = open(directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (*descriptor < 0 && errno == EOPNOTSUPP) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/.sievefs-XXXXXX", directory);
        if ((*descriptor = mkostemp(path, O_CLOEXEC)) >= 0)
            unlink(path);
    }
    if (*descriptor >= 0)
        return SV_OK;
    sv_fail_errno(err, errno, directory);
    return sv_fail(err, SV_IO, "cannot make a temporary file in %s", err->message);
}

sv_status sv_write_at(int descriptor, sv_bytes bytes, uint64_t offset, sv_error *err)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count =
            pwrite(descriptor, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return sv_fail_errno(err, errno, "cannot write");
        done += (size_t)SV_MAX(count, 0);
    }
    return SV_OK;
}

sv_status sv_temporary_read(int descriptor, uint64_t offset, size_t size_bytes, uint8_t *to,
                            sv_error *err)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pread(descriptor, to + done, size_bytes - done, (off_t)(offset + done)));
        if (count <= 0)
            return sv_fail_errno(err, count < 0 ? errno : EIO, "cannot read a temporary file");
        done += (size_t)count;
    }
    return SV_OK;
}

static sv_status read_descriptor(sv_file *file, uint64_t offset, size_t *size_bytes, void *to,
                                 const sv_waiter *waiter, sv_error *err)
{
    (void)waiter;
    return sv_temporary_read(*(int *)file->state, offset, *size_bytes, to, err);
}

static void close_descriptor(sv_file *file)
{
    close(*(int *)file->state);
}

sv_status sv_file_of_descriptor(int descriptor, uint64_t size_bytes, sv_file **out, sv_error *err)
{
    static const sv_store store = {
        .file_state_bytes = sizeof descriptor, .read = read_descriptor, .close = close_descriptor};
    sv_status status = sv_file_in_store(&store, size_bytes, out, err);
    if (status == SV_OK)
        *(int *)(*out)->state = descriptor;
    else
        close(descriptor);
    return status;
}

static sv_status read_bytes(sv_file *file, uint64_t offset, size_t *size_bytes, void *to,
                            const sv_waiter *waiter, sv_error *err)
{
    (void)waiter;
    (void)err;
    memcpy(to, ((const sv_buffer *)file->state)->data + offset, *size_bytes);
    return SV_OK;
}

static void free_bytes(sv_file *file)
{
    sv_buffer_free(file->state);
}

sv_status sv_file_of_bytes(sv_buffer *bytes, sv_file **out, sv_error *err)
{
    static const sv_store store = {
        .file_state_bytes = sizeof *bytes, .read = read_bytes, .close = free_bytes};
    sv_status status = sv_file_in_store(&store, bytes->size, out, err);
    if (status == SV_OK) {
        *(sv_buffer *)(*out)->state = *bytes;
        *bytes = (sv_buffer){0};
    }
    sv_buffer_free(bytes);
    return status;
}
