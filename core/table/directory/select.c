#include "core/table/directory/select.h"

#include <stdio.h>

#include "core/base/clock.h"
#include "core/column/literal.h"
#include "core/table/directory/snapshot.h"
#include "core/table/judge.h"

typedef struct {
    const sv_directory_snapshot *snapshot;
    const sv_table_request *request;
    sv_table *table;
    const sv_filter *pruning_filter; /* the request's, unless that step is turned off */
    bool uses_file_column;
    const sv_directory *noted; /* the last to count towards the table's mtime */

    /* What is being judged. The file is NULL if only its path is known. */
    const sv_found *found;
    const sv_table_file *file;
    char name_bound[PATH_MAX];
} selection;

static const sv_filter *rows_wanted(const sv_table_request *request)
{
    return request->filter ? request->filter : request->tolerates;
}

static bool filter_uses(const sv_filter *filter, const sv_field *field)
{
    bool uses = false;
    for (size_t i = 0; filter && !uses && i < filter->child_count; i++)
        uses = filter_uses(filter->children[i], field);
    for (size_t i = 0; filter && filter->kind == SV_FILTER_TEST && i < filter->test->input_count;
         i++)
        uses |= filter->test->inputs[i] == field;
    return uses;
}

/* The value of _file. Being in an arena, it has slack after it. */
static sv_value path_below_table(const sv_found *found)
{
    return (sv_value){
        .bytes = sv_bytes_of(found->directory ? strchr(found->name, '/') + 1 : found->name)};
}

/* The paths below a directory "a" lie between "a" and "a0", since "0" follows the slash. */
static bool summarise_name(const selection *self, sv_summary *out)
{
    sv_value name = path_below_table(self->found);
    *out = sv_summary_of_value(&self->snapshot->file_column->type, &name);
    if (self->found->below)
        out->max.bytes = sv_bytes_of(self->name_bound);
    return name.bytes.size + 1 < sizeof self->name_bound;
}

static bool find_summary(const void *context, const sv_field *field, sv_summary *out)
{
    const selection *self = context;
    if (field == self->snapshot->file_column)
        return summarise_name(self, out);
    if (self->file)
        return sv_table_file_constant(self->file, self->snapshot->public.schema, field, out);
    return sv_partition_summary(self->found->partition, field, out);
}

static sv_status judge(selection *self, const sv_filter *filter, const sv_found *found,
                       const sv_table_file *file, bool *keeps, sv_error *err)
{
    self->found = found;
    self->file = file;
    if (found->below && self->uses_file_column)
        snprintf(self->name_bound, sizeof self->name_bound, "%s0",
                 (const char *)path_below_table(found).bytes.data);
    sv_verdict verdict = SV_SOME;
    SV_TRY(sv_filter_judge(filter, find_summary, self, &verdict, NULL, err));
    *keeps = verdict != SV_NONE;
    return SV_OK;
}

/* A partition value that the file would show, but that its column cannot hold; or NULL. */
static const sv_partition_value *find_misfit(const selection *self, const sv_partition *partition,
                                             const sv_table_file *file)
{
    sv_match match = {self->snapshot->public.schema, file->stored_schema};
    for (size_t i = 0; i < partition->count && file->row_count > 0; i++) {
        const sv_partition_value *given = &partition->values[i];
        if (given->is_misfit && !given->field->unreadable && !sv_match_field(match, given->field))
            return given;
    }
    return NULL;
}

static sv_status fail_misfit(const selection *self, const char *name,
                             const sv_partition_value *given, sv_error *err)
{
    char type[SV_TYPE_NAME_BYTES];
    sv_type comparable = sv_comparable_type(&given->field->type);
    return sv_fail(err, SV_CORRUPT,
                   "%s: the value \"%.*s\" does not fit partition column \"%s\", which is %s%s",
                   name, sv_quoted_bytes(given->text), (const char *)given->text.data, given->key,
                   sv_type_name(&comparable, type),
                   self->snapshot->is_lazy
                       ? " under schema = last; the table's \"text\" setting reads it as text"
                       : " in other files");
}

/* Reports an entry's failure unless the filter rules the entry out. That holds with pruning turned
 * off too, since pruning must not change an answer. */
static sv_status check_failed(selection *self, const sv_file_set *set, size_t index,
                              const sv_partition_value *misfit, sv_error *err)
{
    bool is_needed = false;
    if (!self->request->wants_example && !sv_failure_is_skip(set->failures[index]))
        SV_TRY(
            judge(self, rows_wanted(self->request), &set->entries[index], NULL, &is_needed, err));
    if (!is_needed)
        return SV_OK;
    if (misfit)
        return fail_misfit(self, set->entries[index].name, misfit, err);
    if (set->failures[index].status == SV_IO) /* worth another try */
        ((sv_snapshot *)&self->snapshot->public)->is_stale = true;
    return sv_file_set_fail(set, index, err);
}

/* The file's own directory counts towards the view's mtime. So do those above it, up to one in
 * which a new partition might be excluded by the filter. */
static void note_directories(selection *self, const sv_found *found)
{
    if (found->directory == self->noted)
        return;
    self->noted = found->directory;
    size_t tested = found->partition->count;
    while (tested > 0 &&
           !filter_uses(self->request->filter, found->partition->values[tested - 1].field))
        tested--;
    for (const sv_directory *at = found->directory; at; at = at->parent) {
        if (at != found->directory && (self->uses_file_column || at->partition->count < tested))
            break;
        self->table->mtime = sv_time_newest(self->table->mtime, at->mtime);
    }
}

static sv_status add_file(selection *self, const sv_found *found, sv_table_file file, sv_error *err)
{
    const sv_field *file_column = self->snapshot->file_column;
    if (file_column) {
        size_t count = file.constants.count;
        sv_constant *constants = sv_arena_alloc(&self->table->arena, count + 1, sizeof *constants);
        if (!constants)
            return sv_fail_memory(err);
        memcpy(constants, file.constants.items, count * sizeof *constants);
        constants[count] = (sv_constant){file_column, path_below_table(found)};
        file.constants = (sv_constants){constants, count + 1};
    }
    return sv_table_add(self->table, &file, err);
}

static void count_pruned(sv_pruned *pruned, sv_file_group group)
{
    pruned->file_count += group.count;
    pruned->region_count += group.region_count;
    pruned->size_bytes += group.size_bytes;
    pruned->rows[SV_STEP_CONSTANT] += group.row_count;
}

static bool has_example(const selection *self)
{
    const sv_table *table = self->table;
    return self->request->wants_example && table->file_count > 0 &&
           table->files[table->file_count - 1].region_count > 0;
}

/* The first file stands for the group, unless the filter tells files apart by their names. */
static sv_status select_group(selection *self, const sv_file_set *set, size_t first,
                              sv_file_group group, sv_error *err)
{
    const sv_partition *partition = set->entries[first].partition;
    const sv_partition_value *misfit = find_misfit(self, partition, &set->files[first]);
    bool keeps = true;
    for (size_t i = first; i < first + group.count && !has_example(self); i++) {
        if (set->failures[i].status != SV_OK || misfit) {
            SV_TRY(check_failed(self, set, i, misfit, err));
            continue;
        }
        const sv_found *found = &set->entries[i];
        sv_table_file file = set->files[i];
        file.constants = partition->constants;
        if (i == first || self->uses_file_column)
            SV_TRY(judge(self, self->pruning_filter, found, &file, &keeps, err));
        if (keeps) {
            note_directories(self, found);
            SV_TRY(add_file(self, found, file, err));
        } else if (self->uses_file_column) {
            count_pruned(
                &self->table->pruned,
                (sv_file_group){1, file.region_count, file.file->size_bytes, file.row_count});
        } else {
            count_pruned(&self->table->pruned, group);
            break;
        }
    }
    return SV_OK;
}

static sv_status select_from(selection *self, const sv_file_set *set, sv_error *err)
{
    const sv_file_group *group = (const sv_file_group *)set->groups.data;
    for (size_t first = 0; first < set->count && !has_example(self); first += group++->count)
        SV_TRY(select_group(self, set, first, *group, err));
    return SV_OK;
}

/* What a lazy snapshot finds for one table. */
typedef struct {
    selection *selection; /* only while it is made */
    sv_walk walk;
    sv_file_set files;
} lazy_files;

static void destroy_lazy_files(void *value)
{
    lazy_files *lazy = value;
    sv_file_set_free(&lazy->files);
    sv_walk_free(&lazy->walk);
    sv_free(lazy);
}

static sv_status judge_path(void *context, const sv_found *found, bool *keeps, sv_error *err)
{
    lazy_files *lazy = context;
    selection *self = lazy->selection;
    SV_TRY(
        sv_partition_bind(found->partition, self->snapshot->public.schema, &lazy->walk.arena, err));
    SV_TRY(judge(self, self->pruning_filter, found, NULL, keeps, err));
    if (!*keeps && found->object) {
        self->table->pruned.file_count++;
        self->table->pruned.size_bytes += found->object->size_bytes;
    }
    return SV_OK;
}

static sv_status find_lazy_entries(lazy_files *lazy, sv_error *err)
{
    const sv_walk *checked = lazy->selection->snapshot->checked_walk;
    if (!checked)
        return sv_walk_all(&lazy->walk, err);
    lazy->walk.directories_listed = checked->directories_listed;
    for (size_t i = 0; i < sv_walk_count(checked); i++) {
        const sv_found *found = &sv_walk_entries(checked)[i];
        bool keeps = false;
        SV_TRY(judge_path(lazy, found, &keeps, err));
        if (keeps)
            SV_TRY(sv_buffer_append(&lazy->walk.list, found, sizeof *found, err));
    }
    return SV_OK;
}

/* Without a filter, the first few files may hold all the rows that are wanted. */
static sv_status open_lazy_files(lazy_files *lazy, sv_error *err)
{
    const sv_walk *walk = &lazy->walk;
    const sv_table_request *request = lazy->selection->request;
    size_t all = sv_walk_count(walk);
    for (size_t count = request->row_limit && !request->filter ? 1 : all;; count *= 16) {
        sv_file_set_free(&lazy->files);
        SV_TRY(sv_file_set_make(walk->tree, sv_walk_entries(walk), SV_MIN(count, all), NULL,
                                walk->waiter, &lazy->files, err));
        SV_TRY(sv_file_set_read_footers(&lazy->files, false, walk->waiter, err));
        uint64_t wanted = request->row_limit;
        for (size_t i = 0; i < lazy->files.count; i++)
            wanted -= SV_MIN(wanted, lazy->files.files[i].row_count);
        if (count >= all || wanted == 0)
            return SV_OK;
    }
}

static sv_status find_lazy_files(lazy_files *lazy, sv_error *err)
{
    sv_walk *walk = &lazy->walk;
    SV_TRY(find_lazy_entries(lazy, err));
    for (size_t i = 0; i < sv_walk_count(walk); i++) /* the walk does not judge what it skips */
        SV_TRY(sv_partition_bind(sv_walk_entries(walk)[i].partition,
                                 lazy->selection->snapshot->public.schema, &walk->arena, err));
    return open_lazy_files(lazy, err);
}

static sv_status load_lazy_files(void *context, void **value, sv_error *err)
{
    selection *self = context;
    lazy_files *lazy = *value = sv_alloc(sizeof *lazy);
    if (!lazy)
        return sv_fail_memory(err);
    *lazy = (lazy_files){.selection = self,
                         .walk = {.tree = &self->snapshot->tree,
                                  .waiter = self->request->waiter,
                                  .judge = judge_path,
                                  .context = lazy}};
    sv_status status = find_lazy_files(lazy, err);
    if (status != SV_OK)
        destroy_lazy_files(lazy);
    return status;
}

static bool has_file(const sv_file_set *set, const sv_file *file)
{
    for (size_t i = set->count; i-- > 0;)
        if (set->files[i].file && set->files[i].file->version == file->version)
            return true;
    return false;
}

/* Adds the work of finding the schema to that of the walk, counting nothing twice. */
static sv_status count_lazy_work(selection *self, const lazy_files *lazy, sv_error *err)
{
    const sv_file_set *last = &self->snapshot->files;
    sv_pruned *pruned = &self->table->pruned;
    pruned->footers_read =
        lazy->files.footers.read_count + !has_file(&lazy->files, last->files->file);
    pruned->directories_listed = lazy->walk.directories_listed;
    for (const sv_directory *at = last->entries->directory;
         at->parent && !self->snapshot->checked_walk; at = at->parent) {
        sv_found found = {.name = at->name,
                          .directory = at->parent,
                          .below = (sv_directory *)at,
                          .partition = at->partition};
        bool keeps = false;
        SV_TRY(judge(self, self->pruning_filter, &found, NULL, &keeps, err));
        pruned->directories_listed += !keeps;
    }
    return SV_OK;
}

static sv_status select_lazily(selection *self, sv_error *err)
{
    /* No other table will ask for this value. It is cached so that the table can hold it. */
    static const sv_cache_kind kind = {.destroy = destroy_lazy_files};
    sv_cache_key key = {.kind = &kind, .owner = self->table->id};
    sv_cached *pin = NULL;
    SV_TRY(sv_cache_get(&key, load_lazy_files, self, &pin, err));
    sv_cache_drop(&key);
    const lazy_files *lazy = sv_cached_value(pin);
    SV_TRY(sv_table_hold(self->table, pin, err));
    SV_TRY(count_lazy_work(self, lazy, err));
    return select_from(self, &lazy->files, err);
}

sv_status sv_directory_select(const sv_snapshot *snapshot, const sv_table_request *request,
                              sv_table *table, sv_error *err)
{
    const sv_directory_snapshot *directory = (const sv_directory_snapshot *)snapshot;
    selection self = {
        .snapshot = directory,
        .request = request,
        .table = table,
        .pruning_filter = request->off & 1U << SV_STEP_CONSTANT ? NULL : request->filter,
        .uses_file_column = filter_uses(rows_wanted(request), directory->file_column)};
    table->pruned.directories_listed = directory->walk.directories_listed;
    table->pruned.footers_read = snapshot->file_count;
    if (directory->is_lazy && !request->wants_example)
        SV_TRY(select_lazily(&self, err));
    else
        SV_TRY(select_from(&self, &directory->files, err));
    if (table->file_count == 0) /* then its last file may just have been removed */
        table->mtime = snapshot->mtime;
    return SV_OK;
}
