/* text_file.c: loads a text file as editors save it. */
#include "conf/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/numbers.h"

enum { MAX_FILE_MIB = 64 };

static sv_status read_all(int descriptor, const char *path, sv_buffer *out, sv_error *err)
{
    for (ssize_t got = -1; got != 0;) {
        if (out->size > MAX_FILE_MIB * SV_MIB)
            return sv_fail(err, SV_TOO_BIG, "%s is larger than the limit of %d MiB", path,
                           MAX_FILE_MIB);
        SV_TRY(sv_buffer_reserve(out, 4 * SV_KIB, err));
        got = read(descriptor, out->data + out->size, out->capacity - out->size);
        if (got < 0 && errno != EINTR)
            return sv_fail_errno(err, errno, path);
        out->size += got > 0 ? (size_t)got : 0;
    }
    return SV_OK;
}

static sv_status convert_from_utf16(const char *path, sv_buffer *text, sv_error *err)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return sv_fail_errno(err, errno, path);
    sv_buffer converted = {0};
    sv_status status = sv_buffer_reserve(&converted, 2 * text->size, err);
    char *from = (char *)text->data, *to = (char *)converted.data;
    size_t from_left = text->size, to_left = converted.capacity;
    if (status == SV_OK && iconv(converter, &from, &from_left, &to, &to_left) == (size_t)-1)
        status = sv_fail(err, SV_INVALID, "%s:1: broken UTF-16; save the file as UTF-8", path);
    iconv_close(converter);
    converted.size = converted.capacity - to_left;
    sv_buffer_free(text);
    *text = converted;
    return status;
}

static sv_status normalise(const char *path, sv_buffer *text, sv_error *err)
{
    sv_bytes saved = {text->data, text->size};
    if (sv_bytes_start_with(saved, "\xFF\xFE") || sv_bytes_start_with(saved, "\xFE\xFF"))
        SV_TRY(convert_from_utf16(path, text, err));
    size_t kept = 0, line = 1;
    bool has_mark = sv_bytes_start_with((sv_bytes){text->data, text->size}, "\xEF\xBB\xBF");
    for (size_t at = has_mark ? 3 : 0; at < text->size; at++) {
        uint8_t byte = text->data[at];
        if (byte == '\0')
            return sv_fail(err, SV_INVALID, "%s:%zu: a NUL byte; save the file as UTF-8 text", path,
                           line);
        if (byte == '\r' && at + 1 < text->size && text->data[at + 1] == '\n')
            continue;
        line += byte == '\r' || byte == '\n';
        text->data[kept++] = byte == '\r' ? '\n' : byte;
    }
    text->size = kept;
    SV_TRY(sv_buffer_reserve(text, 1, err));
    text->data[kept] = '\0';
    return SV_OK;
}

sv_status sv_text_file_load(const char *path, sv_buffer *out, struct timespec *mtime, sv_error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return sv_fail_errno(err, errno, path);
    struct stat status = {0};
    sv_status result = fstat(descriptor, &status) == 0 ? read_all(descriptor, path, out, err)
                                                       : sv_fail_errno(err, errno, path);
    close(descriptor);
    *mtime = status.st_mtim;
    return result == SV_OK ? normalise(path, out, err) : result;
}
