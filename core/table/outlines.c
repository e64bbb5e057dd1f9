#include "core/table/outlines.h"

#include "core/io/disk_cache.h"
#include "core/io/file.h"

/* For fewer than LEAST_RUN_FILES, reading the entry would take longer than reading the footers. */
enum { LEAST_RUN_FILES = 16, USUAL_RUN_FILES = 128, MOST_RUN_FILES = 1024 };

typedef struct {
    size_t first, count;
    sv_disk_key key;
    sv_buffer entry; /* empty if there is none */
} run;

static size_t run_count(const sv_outlines *outlines)
{
    return outlines->runs.size / sizeof(run);
}

static run *run_at(const sv_outlines *outlines, size_t number)
{
    return (run *)outlines->runs.data + number;
}

bool sv_outlines_are_valid(sv_bytes entry, size_t file_count)
{
    if (entry.size / sizeof(sv_outline) < file_count)
        return false;
    const sv_outline *outlines = (const sv_outline *)entry.data;
    const sv_region *region = (const sv_region *)(outlines + file_count);
    size_t left_bytes = entry.size - file_count * sizeof *outlines;
    for (size_t i = 0; i < file_count; i++) {
        sv_outline one = outlines[i];
        bool has_format = one.format == SV_FORMAT_PARQUET || one.format == SV_FORMAT_ORC;
        if (one.model > i || (one.model < i && !has_format) ||
            one.region_count > left_bytes / sizeof *region)
            return false;
        left_bytes -= one.region_count * sizeof *region;
        for (uint64_t rows = 0; one.region_count-- > 0; rows += region++->row_count)
            if (region->row_count == 0 || region->row_count > INT64_MAX - rows)
                return false;
    }
    return left_bytes == 0;
}

/* Names decide where runs end, so a file that comes, changes or goes spoils only its own run. */
static size_t run_length(sv_table_file *const *files, size_t count)
{
    size_t most = SV_MIN(count, MOST_RUN_FILES), length = SV_MIN(count, LEAST_RUN_FILES);
    while (length < most &&
           XXH3_64bits(files[length]->name, strlen(files[length]->name)) % USUAL_RUN_FILES != 0)
        length++;
    return length;
}

static bool find_key(sv_table_file *const *files, size_t count, sv_disk_key *out)
{
    uint64_t versions[MOST_RUN_FILES];
    for (size_t i = 0; i < count; i++)
        if (!(versions[i] = sv_file_lasting_version(files[i]->file)))
            return false;
    *out = XXH3_128bits(versions, count * sizeof *versions);
    return true;
}

static void find_run(sv_outlines *self, size_t first, size_t count, bool *has_outline)
{
    run found = {.first = first, .count = count};
    if (count < LEAST_RUN_FILES || !find_key(self->files + first, count, &found.key))
        return;
    if (!sv_disk_cache_get(found.key, &found.entry) ||
        !sv_outlines_are_valid((sv_bytes){found.entry.data, found.entry.size}, count))
        sv_buffer_free(&found.entry);
    if (sv_buffer_append(&self->runs, &found, sizeof found, &(sv_error){0}) != SV_OK)
        sv_buffer_free(&found.entry);
    for (size_t i = 0; found.entry.size && i < count; i++)
        has_outline[first + i] = ((const sv_outline *)found.entry.data)[i].model != i;
}

void sv_outlines_find(sv_table_file *const *files, size_t count, bool *has_outline,
                      sv_outlines *out)
{
    *out = (sv_outlines){.files = files};
    for (size_t first = 0, length; sv_disk_cache_is_on() && first < count; first += length) {
        length = run_length(files + first, count - first);
        find_run(out, first, length, has_outline);
    }
}

static bool apply_outline(sv_outline outline, const sv_region *regions, const sv_table_file *model,
                          sv_arena *arena, sv_table_file *file)
{
    if (model == file || !model->stored_schema ||
        !(file->regions = sv_arena_copy(arena, regions, outline.region_count * sizeof *regions)))
        return false;
    file->stored_schema = model->stored_schema;
    file->format = (sv_format)outline.format;
    file->region_count = outline.region_count;
    file->row_count = 0;
    for (size_t i = 0; i < file->region_count; i++)
        file->row_count += regions[i].row_count;
    return true;
}

size_t sv_outlines_apply(const sv_outlines *outlines, sv_arena *arena)
{
    size_t count = 0;
    for (size_t number = 0; number < run_count(outlines); number++) {
        const run *one = run_at(outlines, number);
        if (one->entry.size == 0)
            continue;
        sv_table_file *const *files = outlines->files + one->first;
        const sv_outline *items = (const sv_outline *)one->entry.data;
        const sv_region *regions = (const sv_region *)(items + one->count);
        for (size_t i = 0; i < one->count; regions += items[i++].region_count)
            count += apply_outline(items[i], regions, files[items[i].model], arena, files[i]);
    }
    return count;
}

/* Equal schemas are one object. A file that failed has none, and so is tried again each time. */
static sv_outline outline_of(sv_table_file *const *files, uint32_t index)
{
    const sv_table_file *file = files[index];
    uint32_t model = file->stored_schema ? 0 : index;
    while (files[model]->stored_schema != file->stored_schema)
        model++;
    return (sv_outline){model, file->format, model < index ? file->region_count : 0};
}

static sv_status write_entry(sv_table_file *const *files, size_t count, sv_buffer *to,
                             sv_error *err)
{
    SV_TRY(sv_buffer_resize(to, count, sizeof(sv_outline), err));
    for (uint32_t i = 0; i < count; i++) {
        sv_outline outline = ((sv_outline *)to->data)[i] = outline_of(files, i);
        SV_TRY(
            sv_buffer_append(to, files[i]->regions, outline.region_count * sizeof(sv_region), err));
    }
    return SV_OK;
}

void sv_outlines_keep(const sv_outlines *outlines)
{
    for (size_t number = 0; number < run_count(outlines); number++) {
        const run *one = run_at(outlines, number);
        sv_buffer entry = {0};
        if (one->entry.size == 0 &&
            write_entry(outlines->files + one->first, one->count, &entry, &(sv_error){0}) == SV_OK)
            sv_disk_cache_put(one->key, (sv_bytes){entry.data, entry.size});
        sv_buffer_free(&entry);
    }
}

void sv_outlines_free(sv_outlines *outlines)
{
    for (size_t number = 0; number < run_count(outlines); number++)
        sv_buffer_free(&run_at(outlines, number)->entry);
    sv_buffer_free(&outlines->runs);
}
