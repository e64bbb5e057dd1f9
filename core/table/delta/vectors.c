#include "core/table/delta/vectors.h"

#include <xxhash.h>

#include "core/table/lake/deleted_rows.h"
#include "core/table/lake/files.h"

typedef struct {
    sv_deletes public;
    const sv_lake *lake;
    sv_file *file; /* NULL if it is inline */
    sv_bytes content;
    uint64_t offset, size_bytes, cardinality;
} vector;

static sv_status read_vector(const sv_marking *marking, sv_row_bits *to, sv_error *err)
{
    const vector *self = (const vector *)marking->file->deletes;
    if (!self->file)
        return sv_roaring_read(self->content, self->cardinality, to, err);
    sv_status status =
        sv_read_stored_vector(self->file, self->offset, self->size_bytes + SV_VECTOR_FRAME_BYTES,
                              self->cardinality, marking->io, to, err);
    return sv_lake_add_context(self->lake, self->file, status, err);
}

static sv_status mark(const sv_deletes *self, const sv_table_file *file, size_t region,
                      uint64_t first_row, uint32_t row_count, uint64_t *bits, sv_io *io,
                      sv_error *err)
{
    (void)self;
    return sv_mark_by_position(&(sv_marking){file, region, first_row, row_count, bits, io},
                               read_vector, err);
}

static sv_status open_vector(const sv_lake *lake, const sv_delete_details *details,
                             const sv_waiter *waiter, sv_table *table, vector *out, sv_error *err)
{
    *out = (vector){.public.mark = mark,
                    .lake = lake,
                    .content = details->content,
                    .offset = details->offset,
                    .size_bytes = details->size_bytes,
                    .cardinality = details->cardinality};
    SV_TRY(sv_bytes_keep(&out->content, &table->arena, err));
    if (details->path) {
        sv_cached *pin = NULL;
        SV_TRY(sv_lake_pin_file(lake, details->path, (sv_file_hint){0}, waiter, &pin, err));
        out->file = sv_cached_value(pin);
        SV_TRY(sv_table_hold(table, pin, err));
    }
    uint64_t marks[] = {out->file ? out->file->version
                                  : XXH3_64bits(out->content.data, out->content.size),
                        out->offset, out->size_bytes, out->cardinality};
    out->public.version = XXH3_64bits(marks, sizeof marks);
    return SV_OK;
}

sv_status sv_delta_find_deletes(const sv_lake *lake, const sv_table_request *request,
                                const sv_candidate *files, size_t count, sv_table *table,
                                const sv_deletes **out, sv_error *err)
{
    size_t stored_count = 0;
    for (size_t i = 0; i < count; i++)
        stored_count += files[i].entry.deletes && files[i].entry.deletes->path;
    sv_lake_expect_opens(lake, stored_count, request->waiter);
    for (size_t i = 0; i < count; i++) {
        if (!files[i].entry.deletes)
            continue;
        vector *one = sv_arena_alloc(&table->arena, 1, sizeof *one);
        if (!one)
            return sv_fail_memory(err);
        SV_TRY(open_vector(lake, files[i].entry.deletes, request->waiter, table, one, err));
        out[i] = &one->public;
    }
    return SV_OK;
}
