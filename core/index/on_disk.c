/* Finding and opening indexes on disk. on_disk_update.c changes them. */
#include "core/index/on_disk.h"

#include <stdlib.h>

#include "core/format/open.h"
#include "core/index/paths.h"
#include "core/io/objects.h"

typedef struct {
    sv_arena *arena;
    sv_buffer names;
} folder_list;

static sv_status add_folder(void *context, const sv_directory_entry *entry, sv_error *err)
{
    folder_list *list = context;
    const char *name = sv_arena_printf(list->arena, "%s", entry->name);
    return name ? sv_buffer_append(&list->names, (const void *)&name, sizeof name, err)
                : sv_fail_memory(err);
}

static sv_status find_keys(const sv_query *query, folder_list *list, sv_columns **out,
                           size_t *count, sv_error *err)
{
    sv_status status =
        sv_list(query->index_directory, NULL, &(sv_object){0}, add_folder, list, err);
    const char **names = (const char **)list->names.data;
    size_t name_count = list->names.size / sizeof *names;
    if (status != SV_OK || name_count == 0) /* indexes that cannot be read are as good as none */
        return status == SV_NO_MEMORY ? status : SV_OK;
    qsort((void *)names, name_count, sizeof *names, sv_compare_names);
    sv_columns *found = *out = sv_arena_alloc(list->arena, name_count, sizeof *found);
    if (!found)
        return sv_fail_memory(err);
    for (size_t i = 0; i < name_count; i++) {
        SV_TRY(
            sv_index_folder_keys(names[i], query->table->schema, list->arena, &found[*count], err));
        *count += found[*count].count > 0;
    }
    return SV_OK;
}

sv_status sv_disk_indexes(const sv_query *query, sv_arena *arena, sv_columns **out, size_t *count,
                          sv_error *err)
{
    *count = 0;
    folder_list list = {.arena = arena};
    sv_status status =
        sv_has_index_directory(query) ? find_keys(query, &list, out, count, err) : SV_OK;
    sv_buffer_free(&list.names);
    return status;
}

typedef struct {
    const sv_index_subject *subject;
    sv_file *file;
} opening;

/* A dry run and the real run after it must share one sv_file, since bytes that are read ahead are
 * kept under its id. */
static sv_status load_index(void *context, void **value, sv_error *err)
{
    opening *wanted = context;
    SV_TRY(sv_file_share(&wanted->file, err));
    sv_index *index = NULL;
    sv_status status = sv_index_open(wanted->subject, wanted->file, &index, err);
    *value = index;
    return status;
}

sv_status sv_disk_index_pin(const char *directory, const sv_index_subject *subject, sv_cached **out,
                            sv_error *err)
{
    static const sv_cache_kind indexes = {.destroy = sv_index_close};
    const sv_table_file *source = &subject->table->files[subject->file];
    if (!directory || sv_path_is_remote(directory))
        return sv_fail(err, SV_NOT_FOUND, "there is no index_dir");
    char name[SV_INDEX_NAME_BYTES];
    sv_buffer path = {0};
    opening wanted = {.subject = subject};
    sv_status status = sv_index_folder(directory, &subject->keys, &path, err);
    if (status == SV_OK)
        status = sv_buffer_printf(&path, err, "/%s", sv_index_name(source, name));
    if (status == SV_OK)
        status = sv_file_open((const char *)path.data, NULL, &wanted.file, err);
    sv_buffer_free(&path);
    SV_TRY(status);

    sv_cache_key key = {.kind = &indexes,
                        .owner = source->file->id,
                        .part = {sv_index_subject_hash(subject), wanted.file->version}};
    status = sv_cache_get(&key, load_index, &wanted, out, err);
    sv_file_release(wanted.file);
    return status;
}

static sv_status verify_whole(const sv_index *index, sv_error *err)
{
    sv_cached *reader = NULL;
    SV_TRY(sv_reader_open(index->file, SV_FORMAT_PARQUET, NULL, &reader, err));
    size_t region_count = ((const sv_reader *)sv_cached_value(reader))->region_count;
    sv_cached_release(reader);
    for (size_t region = 0; region < region_count; region++)
        SV_TRY(sv_index_verify(index, region, NULL, err));
    return SV_OK;
}

bool sv_disk_index_is_current(const char *directory, const sv_index_subject *subject,
                              uint64_t *size_bytes)
{
    sv_error err;
    sv_cached *pin = NULL;
    if (sv_disk_index_pin(directory, subject, &pin, &err) != SV_OK)
        return false;
    const sv_index *index = sv_cached_value(pin);
    bool is_sound = verify_whole(index, &err) == SV_OK;
    *size_bytes = index->file->size_bytes;
    sv_cached_release(pin);
    return is_sound;
}
