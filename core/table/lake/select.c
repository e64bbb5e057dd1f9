#include "core/table/lake/select.h"

#include <stdlib.h>

#include "core/base/pool.h"
#include "core/io/path.h"
#include "core/table/footers.h"
#include "core/table/judge.h"
#include "core/table/lake/files.h"
#include "core/table/lake/types.h"

enum { FILES_PER_TASK = 32 };

/* The value of _file: a part of the location, or a URL without its secrets in `safe`. */
static const char *shown_path(const sv_lake *lake, const char *location, char safe[PATH_MAX])
{
    const char *below = sv_path_below(location, lake->directory);
    if (below)
        return below;
    return sv_location_is_absolute(location) ? sv_path_shown(location, safe) : location;
}

static bool find_summary(const void *context, const sv_field *field, sv_summary *out)
{
    const sv_subject *subject = context;
    const sv_lake *lake = subject->lake;
    *out = SV_SUMMARY_UNKNOWN;
    if (field != lake->file_column) {
        if (sv_lake_has_statistics(field))
            lake->format->summarise(subject, field, out);
    } else if (subject->entry && subject->list < lake->list_count) { /* not a delete file */
        const char *location = lake->format->locate(lake, subject->entry->path, subject->scratch);
        char safe[PATH_MAX];
        if (!location ||
            !(location = sv_arena_printf(subject->scratch, "%s", shown_path(lake, location, safe))))
            return false;
        sv_value path = {.bytes = sv_bytes_of(location)};
        *out = sv_summary_of_value(&field->type, &path);
    }
    return true;
}

static sv_status judge(const sv_subject *subject, const sv_filter *filter, bool *may_match,
                       sv_error *err)
{
    if (filter->kind == SV_FILTER_TEST) {
        const sv_lake_format *format = subject->lake->format;
        sv_verdict verdict = SV_SOME;
        SV_TRY(sv_filter_judge(filter, find_summary, subject, &verdict, NULL, err));
        *may_match =
            verdict != SV_NONE && !(format->refutes && format->refutes(subject, filter->test));
        return SV_OK;
    }
    bool is_and = filter->kind == SV_FILTER_AND;
    *may_match = is_and;
    for (size_t i = 0; i < filter->child_count && *may_match == is_and; i++)
        SV_TRY(judge(subject, filter->children[i], may_match, err));
    return SV_OK;
}

static sv_status judge_entry(const sv_lake_walk *walk, const sv_lake_entry *entry, bool *may_match,
                             sv_error *err)
{
    sv_arena scratch = {0};
    sv_subject subject = {walk->lake, walk->list, entry, &scratch};
    *may_match = true;
    sv_status status = walk->filter ? judge(&subject, walk->filter, may_match, err) : SV_OK;
    sv_arena_free(&scratch);
    return status;
}

sv_status sv_walk_may_match(const sv_lake_walk *walk, bool *out, sv_error *err)
{
    return judge_entry(walk, NULL, out, err);
}

sv_status sv_walk_visit(sv_lake_walk *walk, const sv_lake_entry *entry, sv_error *err)
{
    bool may_match;
    SV_TRY(judge_entry(walk, entry, &may_match, err));
    if (!may_match) {
        walk->pruned.file_count++;
        walk->pruned.size_bytes += entry->size_bytes;
        walk->pruned.rows[SV_STEP_MANIFEST] += (uint64_t)SV_MAX(entry->row_count, 0);
        return SV_OK;
    }
    sv_candidate kept = {.entry = *entry, .list = walk->list};
    kept.entry.statistics.size = 0;
    SV_TRY(sv_lake_entry_keep(&kept.entry, &walk->arena, err));
    if (!(kept.location = walk->lake->format->locate(walk->lake, kept.entry.path, &walk->arena)))
        return sv_fail_memory(err);
    return sv_buffer_append(&walk->candidates, &kept, sizeof kept, err);
}

static void clear_walk(sv_lake_walk *walk)
{
    sv_arena_free(&walk->arena);
    sv_buffer_free(&walk->candidates);
    walk->pruned = (sv_pruned){0};
}

static sv_status run_walk(void *context, size_t index, sv_error *err)
{
    const sv_candidates *all = context;
    sv_lake_walk *walk = &all->walks[index];
    const sv_lake_format *format = walk->lake->format;
    for (size_t i = index;
         format->prefetch && i < sv_lake_prefetch_end(walk->lake, index, all->walk_count); i++)
        format->prefetch(&all->walks[i]);
    clear_walk(walk); /* a task that ran out of memory is run again */
    return format->walk(walk, err);
}

static int compare_locations(const void *a, const void *b)
{
    return strcmp(((const sv_candidate *)a)->location, ((const sv_candidate *)b)->location);
}

static sv_status merge_walks(sv_candidates *self, sv_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < self->walk_count; i++)
        count += self->walks[i].candidates.size / sizeof(sv_candidate);
    if (!(self->items = sv_alloc_array(count, sizeof(sv_candidate))))
        return sv_fail_memory(err);
    for (sv_lake_walk *walk = self->walks; walk < self->walks + self->walk_count; walk++) {
        if (walk->candidates.size)
            memcpy(self->items + self->count, walk->candidates.data, walk->candidates.size);
        self->count += walk->candidates.size / sizeof(sv_candidate);
        sv_buffer_free(&walk->candidates);
        self->pruned.file_count += walk->pruned.file_count;
        self->pruned.size_bytes += walk->pruned.size_bytes;
        self->pruned.rows[SV_STEP_MANIFEST] += walk->pruned.rows[SV_STEP_MANIFEST];
    }
    qsort(self->items, self->count, sizeof(sv_candidate), compare_locations);
    return SV_OK;
}

sv_status sv_lake_gather(const sv_lake *lake, size_t first_list, size_t list_count,
                         const sv_table_request *request, sv_candidates *out, sv_error *err)
{
    if (!(out->walks = sv_alloc_array(list_count, sizeof(sv_lake_walk))))
        return sv_fail_memory(err);
    const sv_filter *filter = request->off & 1U << SV_STEP_MANIFEST ? NULL : request->filter;
    for (; out->walk_count < list_count; out->walk_count++)
        out->walks[out->walk_count] = (sv_lake_walk){.lake = lake,
                                                     .list = first_list + out->walk_count,
                                                     .filter = filter,
                                                     .waiter = request->waiter};
    SV_TRY(sv_parallel_for(list_count, run_walk, out, request->waiter, err));
    return merge_walks(out, err);
}

void sv_candidates_free(sv_candidates *candidates)
{
    for (size_t i = 0; i < candidates->walk_count; i++)
        clear_walk(&candidates->walks[i]);
    sv_free(candidates->walks);
    sv_free(candidates->items);
    *candidates = (sv_candidates){0};
}

typedef struct {
    const sv_lake *lake;
    const sv_table_request *request;
    sv_candidates found;
    sv_file **files;            /* per candidate */
    const sv_deletes **deletes; /* per candidate */
    sv_buffer constants;        /* of the file being added */
    bool distrusts_sizes;
} selection;

static sv_status open_files(void *context, size_t task, sv_error *err)
{
    selection *self = context;
    size_t end = SV_MIN((task + 1) * FILES_PER_TASK, self->found.count);
    for (size_t i = task * FILES_PER_TASK; i < end; i++) {
        const sv_candidate *one = &self->found.items[i];
        char safe[PATH_MAX];
        if (i > 0 && compare_locations(one, one - 1) == 0)
            return sv_fail(err, SV_CORRUPT, "the table lists %.500s twice",
                           sv_path_shown(one->location, safe));
        if (!self->files[i])
            SV_TRY(sv_lake_open_file(
                self->lake, one->location,
                (sv_file_hint){.recorded_bytes = self->distrusts_sizes ? 0 : one->entry.size_bytes},
                self->request->waiter, &self->files[i], err));
    }
    return SV_OK;
}

static sv_status open_all(selection *self, sv_error *err)
{
    return sv_parallel_for((self->found.count + FILES_PER_TASK - 1) / FILES_PER_TASK, open_files,
                           self, self->request->waiter, err);
}

/* Remote files were opened by their recorded sizes. Reading the footers shows whether those are
 * right, and costs nothing more, since the table needs them next. */
static sv_status confirm_sizes(selection *self, sv_error *err)
{
    size_t count = self->found.count;
    sv_table_file *files = sv_alloc_array(count, sizeof *files);
    if (!files)
        return sv_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        files[i] = (sv_table_file){.file = self->files[i],
                                   .name = sv_lake_path_of(self->lake, self->files[i])};
    sv_lake_expect_footers(self->lake, self->files, count, self->found.pruned.file_count,
                           self->request->waiter);
    sv_footers footers = SV_EMPTY_FOOTERS;
    sv_status status = sv_footers_read(&footers, files, count, NULL, self->request->waiter, err);
    sv_footers_free(&footers);
    for (size_t i = 0; status == SV_STALE && i < count; i++) {
        if (files[i].stored_schema)
            continue;
        sv_file_release(self->files[i]);
        self->files[i] = NULL;
        sv_lake_forget_file(self->lake, self->found.items[i].location);
    }
    sv_free(files);
    if (status != SV_STALE)
        return status;
    self->distrusts_sizes = true;
    sv_lake_expect_opens(self->lake, count, self->request->waiter);
    return open_all(self, err);
}

static sv_status add_file(selection *self, size_t index, sv_table *table, sv_error *err)
{
    const sv_lake *lake = self->lake;
    const sv_candidate *one = &self->found.items[index];
    char safe[PATH_MAX];
    const char *shown = shown_path(lake, one->location, safe);
    sv_value path = {.bytes.size = strlen(shown)};
    const char *name = sv_location_is_absolute(shown)
                           ? sv_arena_copy(&table->arena, shown, path.bytes.size)
                           : sv_path_join(&table->arena, sv_path_name(lake->public.path), shown);
    if (!name)
        return sv_fail_memory(err);
    path.bytes.data = (const uint8_t *)name + strlen(name) - path.bytes.size;

    self->constants.size = 0;
    sv_status status = lake->format->constants(lake, one, &table->arena, &self->constants, err);
    if (status != SV_OK) {
        sv_error_prefix(err, "%s", name);
        return status;
    }
    sv_constant file_path = {.field = lake->file_column, .value = path};
    if (lake->file_column)
        SV_TRY(sv_buffer_append(&self->constants, &file_path, sizeof file_path, err));
    sv_table_file file = {
        .file = self->files[index],
        .name = name,
        .constants = {sv_arena_copy(&table->arena, self->constants.data, self->constants.size),
                      self->constants.size / sizeof(sv_constant)},
        .deletes = self->deletes[index]};
    return file.constants.items ? sv_table_add(table, &file, err) : sv_fail_memory(err);
}

/* For an example, the first file that is found will do. */
static sv_status gather_example(selection *self, sv_error *err)
{
    for (size_t i = 0; self->found.count == 0 && i < self->lake->list_count; i++) {
        sv_candidates_free(&self->found);
        SV_TRY(sv_lake_gather(self->lake, i, 1, self->request, &self->found, err));
    }
    self->found.count = SV_MIN(self->found.count, 1);
    return SV_OK;
}

static sv_status fill_table(selection *self, sv_table *table, sv_error *err)
{
    const sv_lake *lake = self->lake;
    const sv_table_request *request = self->request;
    SV_TRY(request->wants_example
               ? gather_example(self, err)
               : sv_lake_gather(lake, 0, lake->list_count, request, &self->found, err));
    size_t count = self->found.count;
    if (count > SV_MAX_TABLE_FILES)
        return sv_fail(err, SV_TOO_BIG, "the view needs more than the limit of %d files",
                       SV_MAX_TABLE_FILES);
    table->pruned = self->found.pruned;
    table->mtime = lake->public.mtime;
    self->files = (sv_file **)sv_alloc_zeroed(count, sizeof *self->files);
    self->deletes = (const sv_deletes **)sv_alloc_zeroed(count, sizeof *self->deletes);
    if (!self->files || !self->deletes)
        return sv_fail_memory(err);
    SV_TRY(open_all(self, err));
    if (sv_path_is_remote(lake->directory) ||
        (count > 0 && sv_path_is_remote(self->files[0]->path)))
        SV_TRY(confirm_sizes(self, err));
    if (count > 0)
        SV_TRY(lake->format->find_deletes(lake, request, self->found.items, count, table,
                                          self->deletes, err));
    for (size_t i = 0; i < count; i++)
        SV_TRY(add_file(self, i, table, err));
    return SV_OK;
}

sv_status sv_lake_select(const sv_snapshot *snapshot, const sv_table_request *request,
                         sv_table *table, sv_error *err)
{
    selection self = {.lake = (const sv_lake *)snapshot, .request = request};
    sv_status status = fill_table(&self, table, err);
    for (size_t i = 0; self.files && i < self.found.count; i++)
        sv_file_release(self.files[i]);
    sv_free((void *)self.files);
    sv_free((void *)self.deletes);
    sv_buffer_free(&self.constants);
    sv_candidates_free(&self.found);
    return status;
}
