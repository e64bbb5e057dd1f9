#include "core/table/directory/remarks.h"

#include "core/column/ascii.h"

enum { MOST_SKIPPED_NAMES = 1000, MOST_WARNINGS = 20 };

typedef struct {
    sv_arena *arena;
    sv_buffer lines;
    size_t most, count; /* the count includes those left out */
} remarks;

static bool has_room(remarks *list)
{
    return ++list->count <= list->most;
}

static sv_status add_line(remarks *list, const char *line, sv_error *err)
{
    return line ? sv_buffer_append(&list->lines, (const void *)&line, sizeof line, err)
                : sv_fail_memory(err);
}

static sv_status finish(remarks *list, sv_status status, sv_names *out, sv_error *err)
{
    if (status == SV_OK && list->count > list->most)
        status = add_line(
            list, sv_arena_printf(list->arena, "and %zu more", list->count - list->most), err);
    if (status == SV_OK) {
        out->items =
            (const char *const *)sv_arena_copy(list->arena, list->lines.data, list->lines.size);
        out->count = out->items ? list->lines.size / sizeof(char *) : 0;
        status = out->items ? SV_OK : sv_fail_memory(err);
    }
    sv_buffer_free(&list->lines);
    return status;
}

static sv_status list_skipped(const sv_directory_snapshot *snapshot, remarks *list, sv_error *err)
{
    /* A lazy snapshot notes in its walk's entries what it learnt by opening them. */
    const sv_walk *walk = &snapshot->walk;
    for (size_t i = 0; i < sv_walk_count(walk); i++) {
        const sv_found *found = &sv_walk_entries(walk)[i];
        sv_failure failure = snapshot->is_lazy ? found->failure : snapshot->files.failures[i];
        if (sv_failure_is_skip(failure) && has_room(list))
            SV_TRY(add_line(
                list, sv_arena_printf(list->arena, "%s: %s", found->name, failure.message), err));
    }
    return SV_OK;
}

static uint32_t count_shared_columns(const sv_schema *a, const sv_schema *b)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < a->root.child_count; i++)
        count += sv_schema_child(b, &b->root, sv_bytes_of(a->root.children[i].name)) != NULL;
    return count;
}

/* A table that gains a few columns over time is normal. */
static bool look_unrelated(const sv_schema *a, const sv_schema *b)
{
    uint32_t shared = count_shared_columns(a, b);
    return shared < SV_MIN(a->root.child_count, b->root.child_count) ||
           2 * shared <= SV_MAX(a->root.child_count, b->root.child_count);
}

/* Partitions, and directories named by a date or a number, are parts of one table. */
static bool is_named_like_table(const char *name)
{
    return !sv_is_digit(name[0]) && !memchr(name, '=', strcspn(name, "/"));
}

static sv_status compare_neighbours(const sv_table_file *a, const sv_table_file *b, remarks *list,
                                    sv_error *err)
{
    size_t fork = 0; /* where the first names that differ start */
    for (size_t i = 0; a->name[i] && a->name[i] == b->name[i]; i++)
        fork = a->name[i] == '/' ? i + 1 : fork;
    const char *left = a->name + fork, *right = b->name + fork;
    if (!(strchr(left, '/') || strchr(right, '/')) || !is_named_like_table(left) ||
        !is_named_like_table(right) || !look_unrelated(a->stored_schema, b->stored_schema) ||
        !has_room(list))
        return SV_OK;
    return add_line(
        list,
        sv_arena_printf(list->arena,
                        "%.*s and %.*s have different columns and look like different tables, but "
                        "are read as one; each can also be opened by its name",
                        (int)(strchrnul(left, '/') - a->name), a->name,
                        (int)(strchrnul(right, '/') - b->name), b->name),
        err);
}

static sv_status list_warnings(const sv_directory_snapshot *snapshot, remarks *list, sv_error *err)
{
    const sv_file_set *set = &snapshot->files;
    const sv_table_file *last = NULL;
    for (size_t i = 0; i < set->count; i++) {
        const sv_table_file *file = &set->files[i];
        if (file->row_count == 0)
            continue;
        if (last && last->stored_schema != file->stored_schema && snapshot->tree.pattern.count == 0)
            SV_TRY(compare_neighbours(last, file, list, err));
        last = file;
    }
    for (size_t id = 1; id < snapshot->united.field_count; id++)
        if (snapshot->united.fields[id]->is_in_conflict && has_room(list))
            SV_TRY(add_line(list, snapshot->united.fields[id]->unreadable, err));
    for (size_t i = 0; i < set->count; i++) {
        sv_failure failure = set->failures[i];
        if (sv_failure_is_error(failure) && has_room(list))
            SV_TRY(add_line(list,
                            sv_arena_printf(list->arena, "views that may need %s fail: %s",
                                            set->entries[i].name, failure.message),
                            err));
    }
    return SV_OK;
}

sv_status sv_remarks_make(sv_directory_snapshot *snapshot, sv_error *err)
{
    sv_snapshot *public = &snapshot->public;
    remarks skipped = {.arena = &public->arena, .most = MOST_SKIPPED_NAMES};
    SV_TRY(finish(&skipped, list_skipped(snapshot, &skipped, err), &public->skipped, err));
    remarks warnings = {.arena = &public->arena, .most = MOST_WARNINGS};
    return finish(&warnings, list_warnings(snapshot, &warnings, err), &public->warnings, err);
}
