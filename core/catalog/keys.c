/* keys.c: splits a file into keys, however an editor or a spreadsheet saved it. The file is
 * read twice through a small window, so it never has to fit in memory beside its keys. */
#include "core/catalog/keys.h"

#include <xxhash.h>

#include "core/filter/parse/parse.h"
#include "core/view/redact.h"

enum { WINDOW_BYTES = 256 * 1024 };

typedef struct {
    sv_file *file;
    uint64_t *hash;
    uint64_t offset; /* of the first byte that is not in the window yet */
    sv_buffer window;
    size_t at;   /* of the next line, in the window */
    size_t line; /* the number of the last one taken */
    bool is_after_cr;
} reader;

static bool is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static bool is_space(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

static sv_bytes unread(const reader *self)
{
    return (sv_bytes){self->window.data + self->at, self->window.size - self->at};
}

/* Keeps what is unread, and at least doubles it, so that a long line is searched few times. */
static sv_status read_more(reader *self, sv_error *err)
{
    sv_buffer *window = &self->window;
    size_t kept_bytes = window->size - self->at;
    if (kept_bytes)
        memmove(window->data, window->data + self->at, kept_bytes);
    window->size = kept_bytes;
    self->at = 0;
    size_t wanted_bytes = SV_MAX(kept_bytes, (size_t)WINDOW_BYTES);
    size_t size_bytes = (size_t)SV_MIN(wanted_bytes, self->file->size_bytes - self->offset);
    SV_TRY(sv_buffer_reserve(window, size_bytes, err));
    SV_TRY(
        sv_file_read(self->file, self->offset, size_bytes, window->data + kept_bytes, NULL, err));
    *self->hash = XXH3_64bits_withSeed(window->data + kept_bytes, size_bytes, *self->hash);
    window->size += size_bytes;
    self->offset += size_bytes;
    return SV_OK;
}

static sv_status start(reader *self, sv_error *err)
{
    *self = (reader){
        .file = self->file, .hash = self->hash, .window = self->window, .at = self->window.size};
    SV_TRY(read_more(self, err));
    if (sv_bytes_start_with(unread(self), "\xFF\xFE") ||
        sv_bytes_start_with(unread(self), "\xFE\xFF"))
        return sv_fail(err, SV_INVALID, "the file is UTF-16; save it as UTF-8");
    self->at = sv_bytes_start_with(unread(self), "\xEF\xBB\xBF") ? 3 : 0;
    return SV_OK;
}

static sv_status take_line(reader *self, sv_bytes *line, sv_error *err)
{
    size_t size = 0;
    for (;;) {
        *line = unread(self);
        while (size < line->size && !is_line_end(line->data[size]))
            size++;
        if (size < line->size || self->offset == self->file->size_bytes)
            break;
        SV_TRY(read_more(self, err));
    }
    bool has_end = size < line->size, ends_with_cr = has_end && line->data[size] == '\r';
    self->line += size > 0 || ends_with_cr || !self->is_after_cr;
    self->is_after_cr = ends_with_cr;
    self->at += size + has_end;
    line->size = size;
    return SV_OK;
}

/* The key is empty at the file's end. */
static sv_status next_key(void *context, sv_bytes *key, sv_error *err)
{
    reader *self = context;
    do {
        SV_TRY(take_line(self, key, err));
        while (key->size && is_space(key->data[key->size - 1]))
            key->size--;
        while (key->size && is_space(key->data[0]))
            *key = sv_bytes_skip(*key, 1);
    } while (!key->size && (unread(self).size || self->offset < self->file->size_bytes));
    return SV_OK;
}

/* Reads from the start to the end, or until it has so many keys. */
static sv_status count_keys(reader *self, size_t most, sv_key_source *keys, sv_error *err)
{
    *keys = (sv_key_source){.next = next_key, .context = self};
    SV_TRY(start(self, err));
    for (sv_bytes key; keys->count < most; keys->count++) {
        SV_TRY(next_key(self, &key, err));
        if (!key.size)
            break;
        keys->total_bytes += key.size;
    }
    return SV_OK;
}

static sv_status open_keys(reader *self, sv_key_source *keys, sv_error *err)
{
    SV_TRY(count_keys(self, SV_MAX_KEYS + 1, keys, err));
    if (keys->count > SV_MAX_KEYS)
        return sv_fail(err, SV_TOO_BIG, "more than the limit of %d lines of keys", SV_MAX_KEYS);
    return start(self, err);
}

static void add_line_context(reader *self, size_t bad_key, sv_error *shown, sv_error *err)
{
    sv_key_source before;
    sv_error ignored;
    if (count_keys(self, bad_key + 1, &before, &ignored) != SV_OK)
        return;
    const char *path = self->file->path;
    sv_error_prefix(err, "%s:%zu", path, self->line);
    sv_error_set(shown, SV_INVALID, "%s:%zu: not a valid key; " SV_ASK_CHECK, path, self->line);
}

sv_status sv_keys_load(sv_file *file, const char *column, const sv_columns *columns,
                       sv_arena *arena, const sv_filter **out, uint64_t *hash, sv_error *shown,
                       sv_error *err)
{
    reader self = {.file = file, .hash = hash};
    sv_key_source keys;
    size_t bad_key = SIZE_MAX;
    sv_status status = open_keys(&self, &keys, err);
    if (status == SV_OK) {
        status = sv_filter_among(column, &keys, columns, arena, out, &bad_key, err);
    } else {
        sv_error_prefix(err, "%s", file->path);
        *shown = *err;
    }
    if (status == SV_INVALID && bad_key < keys.count)
        add_line_context(&self, bad_key, shown, err);
    sv_buffer_free(&self.window);
    return status;
}
