/* spool.c: row groups are stored wherever the file ends when they are ready, and the footer lists
 * them in their true order. Nothing is compressed: the file is short-lived, and mostly read back
 * from the page cache. */
#include "core/spool/spool.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/lock.h"
#include "core/format/parquet/write/writer.h"
#include "core/io/temporary.h"
#include "core/spool/spool_reader.h"

#define MOST_BYTES_IN_MEMORY (256 * SV_KIB)
#define PART_BYTES (3 * SV_MIB)
#define GROUP_BYTES (8 * SV_MIB)

enum { GROUP_ROWS = 1 << 17 };

typedef struct {
    uint64_t part_number, offset;
    sv_parquet_group *group;
} stored_group;

struct sv_spool {
    sv_arena arena;
    sv_field root;    /* a struct of the columns */
    sv_schema stored; /* the same, as the file has them */
    const sv_metadata_pair *pairs;
    size_t pair_count;
    sv_parquet_writer *writer;
    sv_spool_part *only_part; /* for sv_spool_add */

    sv_mutex lock;   /* for the rest */
    sv_buffer bytes; /* the file, until it has a descriptor */
    int descriptor;
    uint64_t size_bytes;
    sv_buffer groups; /* of stored_group */
};

struct sv_spool_part {
    sv_spool *spool;
    uint64_t number;
    sv_parquet_encoder *encoder; /* NULL between row groups */
    sv_buffer groups;            /* of stored_group, until they are committed */
};

static void free_groups(sv_buffer *groups)
{
    for (size_t i = 0; i < groups->size / sizeof(stored_group); i++)
        sv_parquet_group_free(((stored_group *)groups->data)[i].group);
    sv_buffer_free(groups);
}

/* The file */

static sv_status move_to_disk(sv_spool *spool, sv_error *err)
{
    if (spool->descriptor < 0)
        SV_TRY(sv_temporary_open(NULL, &spool->descriptor, err));
    SV_TRY(
        sv_write_at(spool->descriptor, (sv_bytes){spool->bytes.data, spool->bytes.size}, 0, err));
    sv_buffer_free(&spool->bytes);
    return SV_OK;
}

/* Appends to the file, and says where. Threads: any. */
static sv_status append(sv_spool *spool, sv_bytes bytes, uint64_t *offset, sv_error *err)
{
    sv_lock(&spool->lock);
    *offset = spool->size_bytes;
    bool fits = spool->descriptor < 0 && *offset + bytes.size <= MOST_BYTES_IN_MEMORY;
    sv_status status = fits ? sv_buffer_append(&spool->bytes, bytes.data, bytes.size, err)
                            : move_to_disk(spool, err);
    spool->size_bytes += status == SV_OK ? bytes.size : 0;
    sv_unlock(&spool->lock);
    if (status == SV_OK && !fits)
        status = sv_write_at(spool->descriptor, bytes, *offset, err);
    if (status == SV_IO)
        sv_error_prefix(err, "the rows' temporary file in $TMPDIR");
    return status;
}

/* Opening and closing */

/* In the spool, each field is simply stored, however its table came by its values. */
static void detach(sv_field *field)
{
    field->derivation = NULL;
    field->stored_name = NULL;
    field->aliases = (sv_names){0};
    field->is_hidden = field->matches_any_case = field->is_never_stored = false;
    for (uint32_t i = 0; i < field->child_count; i++)
        detach(&field->children[i]);
}

sv_status sv_spool_fields(const sv_columns *columns, sv_arena *arena, sv_field *root, sv_error *err)
{
    sv_field *fields = sv_arena_alloc(arena, columns->count, sizeof *fields);
    if (!fields)
        return sv_fail_memory(err);
    for (size_t i = 0; i < columns->count; i++) {
        sv_field renamed = *columns->items[i].field;
        renamed.name = columns->items[i].name;
        renamed.is_nullable = sv_field_may_be_null(columns->items[i].field);
        SV_TRY(sv_field_copy(&renamed, arena, &fields[i], err));
        detach(&fields[i]);
    }
    *root = (sv_field){.name = "",
                       .type.kind = SV_KIND_STRUCT,
                       .children = fields,
                       .child_count = (uint32_t)columns->count};
    return SV_OK;
}

static sv_status make_stored_field(const sv_field *field, sv_arena *arena, sv_field *out,
                                   sv_error *err)
{
    *out = (sv_field){.name = "field",
                      .type = sv_type_repeats(&field->type)
                                  ? (sv_type){.kind = field->type.kind}
                                  : sv_parquet_exact_type(sv_type_storage(&field->type)),
                      .is_nullable = true,
                      .children = sv_arena_alloc(arena, field->child_count, sizeof *out),
                      .child_count = field->child_count};
    if (!out->children)
        return sv_fail_memory(err);
    for (uint32_t i = 0; i < field->child_count; i++)
        SV_TRY(make_stored_field(&field->children[i], arena, &out->children[i], err));
    return SV_OK;
}

static sv_status start_file(sv_spool *spool, const sv_columns *columns, sv_error *err)
{
    SV_TRY(sv_spool_fields(columns, &spool->arena, &spool->root, err));
    sv_field *root = &spool->stored.root;
    SV_TRY(make_stored_field(&spool->root, &spool->stored.arena, root, err));
    SV_TRY(sv_schema_finish(&spool->stored, err));
    sv_column *items = sv_arena_alloc(&spool->arena, columns->count, sizeof *items);
    if (!items)
        return sv_fail_memory(err);
    for (size_t i = 0; i < columns->count; i++)
        items[i] = (sv_column){root->children[i].name, &root->children[i]};
    sv_parquet_options options = {.codec = SV_CODEC_NONE,
                                  .group_rows = GROUP_ROWS,
                                  .group_bytes = sv_parquet_group_bytes_for(columns, GROUP_BYTES),
                                  .allows_null_keys = true};
    SV_TRY(
        sv_parquet_writer_new(&(sv_columns){items, columns->count}, &options, &spool->writer, err));
    return append(spool, (sv_bytes){(const uint8_t *)SV_PQ_MAGIC, SV_PQ_MAGIC_BYTES},
                  &(uint64_t){0}, err);
}

sv_status sv_spool_open(const sv_columns *columns, sv_spool **out, sv_error *err)
{
    sv_spool *spool = sv_alloc(sizeof *spool);
    if (!spool)
        return sv_fail_memory(err);
    *spool = (sv_spool){.lock = SV_MUTEX(SV_LOCK_JOB), .descriptor = -1};
    sv_status status = start_file(spool, columns, err);
    if (status == SV_OK)
        *out = spool;
    else
        sv_spool_close(spool);
    return status;
}

void sv_spool_set_metadata(sv_spool *spool, const sv_metadata_pair *pairs, size_t pair_count)
{
    spool->pairs = pairs;
    spool->pair_count = pair_count;
}

void sv_spool_close(sv_spool *spool)
{
    if (!spool)
        return;
    sv_spool_part_close(spool->only_part);
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    free_groups(&spool->groups);
    sv_buffer_free(&spool->bytes);
    sv_parquet_writer_free(spool->writer);
    sv_schema_free(&spool->stored);
    sv_arena_free(&spool->arena);
    sv_free(spool);
}

/* Parts */

size_t sv_spool_part_bytes(const sv_columns *columns)
{
    return sv_parquet_group_bytes_for(columns, PART_BYTES);
}

sv_status sv_spool_part_open(sv_spool *spool, uint64_t number, sv_spool_part **out, sv_error *err)
{
    sv_spool_part *part = sv_alloc(sizeof *part);
    if (!part)
        return sv_fail_memory(err);
    *part = (sv_spool_part){.spool = spool, .number = number};
    *out = part;
    return SV_OK;
}

static sv_status end_group(sv_spool_part *part, sv_error *err)
{
    stored_group stored = {.part_number = part->number};
    sv_buffer bytes = {0};
    sv_status status = sv_parquet_encoder_finish(part->encoder, &bytes, &stored.group, err);
    sv_parquet_encoder_close(part->encoder);
    part->encoder = NULL;
    if (status == SV_OK)
        status = append(part->spool, (sv_bytes){bytes.data, bytes.size}, &stored.offset, err);
    if (status == SV_OK)
        status = sv_buffer_append(&part->groups, &stored, sizeof stored, err);
    if (status != SV_OK)
        sv_parquet_group_free(stored.group);
    sv_buffer_free(&bytes);
    return status;
}

sv_status sv_spool_part_add(sv_spool_part *part, const sv_batch *batch, sv_error *err)
{
    if (batch->row_count == 0)
        return SV_OK;
    if (!part->encoder)
        SV_TRY(sv_parquet_encoder_open(part->spool->writer, &part->encoder, err));
    SV_TRY(sv_parquet_encoder_add(part->encoder, batch, err));
    return sv_parquet_encoder_is_full(part->encoder) ? end_group(part, err) : SV_OK;
}

sv_status sv_spool_part_commit(sv_spool_part *part, sv_error *err)
{
    if (part->encoder)
        SV_TRY(end_group(part, err));
    sv_lock(&part->spool->lock);
    sv_status status =
        sv_buffer_append(&part->spool->groups, part->groups.data, part->groups.size, err);
    sv_unlock(&part->spool->lock);
    if (status == SV_OK)
        part->groups.size = 0;
    return status;
}

void sv_spool_part_close(sv_spool_part *part)
{
    if (!part)
        return;
    sv_parquet_encoder_close(part->encoder);
    free_groups(&part->groups);
    sv_free(part);
}

sv_status sv_spool_add(sv_spool *spool, const sv_batch *batch, sv_error *err)
{
    if (!spool->only_part)
        SV_TRY(sv_spool_part_open(spool, 0, &spool->only_part, err));
    return sv_spool_part_add(spool->only_part, batch, err);
}

/* Finishing */

static int compare_groups(const void *first, const void *second)
{
    const stored_group *a = first, *b = second;
    if (a->part_number != b->part_number)
        return a->part_number < b->part_number ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static sv_status write_trailer(sv_spool *spool, sv_error *err)
{
    stored_group *stored = (stored_group *)spool->groups.data;
    size_t count = spool->groups.size / sizeof *stored;
    sv_parquet_group **groups = sv_arena_alloc(&spool->arena, count, sizeof *groups);
    if (!groups)
        return sv_fail_memory(err);
    if (count > 0)
        qsort(stored, count, sizeof *stored, compare_groups);
    for (size_t i = 0; i < count; i++)
        sv_parquet_group_place(groups[i] = stored[i].group, stored[i].offset);
    sv_buffer bytes = {0};
    sv_status status = sv_parquet_write_trailer(
        spool->writer, &(sv_parquet_trailer){groups, count, .offset = spool->size_bytes}, &bytes,
        err);
    free_groups(&spool->groups);
    if (status == SV_OK)
        status = append(spool, (sv_bytes){bytes.data, bytes.size}, &(uint64_t){0}, err);
    sv_buffer_free(&bytes);
    return status;
}

sv_status sv_spool_finish(sv_spool *spool, const sv_table **out, sv_error *err)
{
    if (spool->only_part)
        SV_TRY(sv_spool_part_commit(spool->only_part, err));
    SV_TRY(write_trailer(spool, err));
    sv_file *file = NULL;
    int descriptor = spool->descriptor;
    spool->descriptor = -1;
    SV_TRY(descriptor >= 0 ? sv_file_of_descriptor(descriptor, spool->size_bytes, &file, err)
                           : sv_file_of_bytes(&spool->bytes, &file, err));
    sv_reader *reader = NULL;
    sv_status status =
        sv_spool_reader_open(file, &spool->root, spool->pairs, spool->pair_count, &reader, err);
    sv_file_release(file);
    return status == SV_OK ? sv_table_of_reader(reader, "a temporary file", out, err) : status;
}
