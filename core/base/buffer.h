/* buffer.h: an owning, growing run of bytes, and a borrowed view of one. A zeroed buffer is
 * empty and ready. It also serves as a growing array of any item type. */
#pragma once
#include <string.h>

#include "core/base/memory.h"

typedef struct {
    const uint8_t *data;
    size_t size;
} sv_bytes;

typedef struct {
    uint8_t *data; /* followed by SV_SLACK_BYTES, once reserved */
    size_t size;
    size_t capacity;
} sv_buffer;

SV_MUST_USE sv_status sv_buffer_grow(sv_buffer *buffer, size_t more_bytes, sv_error *err);

/* Makes room for more_bytes beyond the size. Afterwards data is never NULL. */
SV_MUST_USE static inline sv_status sv_buffer_reserve(sv_buffer *buffer, size_t more_bytes,
                                                      sv_error *err)
{
    if (buffer->data && more_bytes <= buffer->capacity - buffer->size)
        return SV_OK;
    return sv_buffer_grow(buffer, more_bytes, err);
}

/* Sets the size to count items, keeping the old content; new bytes are unspecified. */
SV_MUST_USE sv_status sv_buffer_resize(sv_buffer *buffer, size_t count, size_t item_bytes,
                                       sv_error *err);
SV_MUST_USE sv_status sv_buffer_append(sv_buffer *buffer, const void *data, size_t size_bytes,
                                       sv_error *err);
/* Appends text, and leaves a NUL after it that the size does not count. */
SV_MUST_USE sv_status sv_buffer_printf(sv_buffer *buffer, sv_error *err, const char *format, ...)
    SV_PRINTF(3, 4);
/* Frees the bytes and leaves the buffer empty. */
void sv_buffer_free(sv_buffer *buffer);

static inline sv_bytes sv_bytes_of(const char *text)
{
    return (sv_bytes){(const uint8_t *)text, strlen(text)};
}

/* What follows the first `count` bytes, which must be there. */
static inline sv_bytes sv_bytes_skip(sv_bytes bytes, size_t count)
{
    return (sv_bytes){bytes.data + count, bytes.size - count};
}

static inline bool sv_bytes_start_with(sv_bytes bytes, const char *prefix)
{
    return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

/* Bytewise order: negative, zero or positive. */
static inline int sv_bytes_compare(sv_bytes a, sv_bytes b)
{
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool sv_bytes_equal(sv_bytes a, sv_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
