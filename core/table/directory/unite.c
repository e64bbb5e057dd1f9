/* unite.c: unites all schemas at once, field by field from the root. Siblings are grouped by
 * sorting, so the work stays near the total number of fields. */
#include "core/table/directory/unite.h"

#include <stdlib.h>

#include "core/table/directory/nulls.h"
#include "core/table/directory/partition_type.h"
#include "core/table/directory/text_columns.h"
#include "core/table/schema/match.h"
#include "core/table/schema/widen.h"

/* How much say a field has in its united type. Only the highest rank present counts. */
typedef enum { RANK_UNTYPED, RANK_NO_VALUES, RANK_PARTITION, RANK_STORED } rank;

/* A schema that some files have, or the partition columns. */
typedef struct {
    const sv_schema *schema;
    const sv_table_file *first; /* its first file with rows, if any */
    bool *text_marks;           /* NULL if the options name none */
} source;

/* One source's version of a united field. */
typedef struct {
    const source *source;
    const sv_field *field;
    const sv_table_file *file; /* to name in a conflict */
    rank rank;
    size_t order;  /* of appearance, among the children of all versions of the parent */
    size_t repeat; /* its position if an earlier sibling has its name, else 0 */
} version;

typedef struct {
    version *items;
    size_t count;
} versions;

typedef struct {
    const sv_file_set *files;
    bool is_sample;
    sv_arena *arena; /* the united schema's */
    sv_arena scratch;
    source *sources;
    bool is_in_variant, has_variant_conflict;
} uniter;

static sv_type type_of(const version *one)
{
    const bool *marks = one->source->text_marks;
    bool may_be_text = !sv_type_is_nested(&one->field->type) &&
                       one->field->type.kind != SV_KIND_JSON &&
                       one->field->type.kind != SV_KIND_ENUM;
    return may_be_text && marks && marks[one->field->id] ? (sv_type){.kind = SV_KIND_TEXT}
                                                         : one->field->type;
}

static size_t count_stored(versions all)
{
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++)
        count += all.items[i].rank == RANK_STORED;
    return count;
}

/* The first of the highest rank. A float goes before other stored types, or two integer types
 * might widen to a decimal, which no float unites with. */
static const version *leading_version(versions all)
{
    const version *leader = all.items;
    for (const version *one = all.items; one < all.items + all.count; one++) {
        bool is_first_float = one->rank == RANK_STORED && one->field->type.kind == SV_KIND_FLOAT &&
                              leader->field->type.kind != SV_KIND_FLOAT;
        if (one->rank > leader->rank || is_first_float)
            leader = one;
    }
    return leader;
}

/* Returns the first version that does not fit, or NULL. */
static const version *widen_all(versions all, sv_type *out)
{
    *out = type_of(leading_version(all));
    for (const version *one = all.items; one < all.items + all.count; one++) {
        sv_type so_far = *out, own = type_of(one);
        if (one->rank == RANK_STORED && !sv_type_widen(&so_far, &own, out))
            return one;
    }
    return NULL;
}

/* Finds a file in which the version holds a value. With none, it has no say in the type. */
static sv_status find_file_with_value(const uniter *self, version *one, sv_error *err)
{
    const sv_file_set *set = self->files;
    for (const sv_table_file *file = one->source->first; file < set->files + set->count; file++) {
        if (file->stored_schema != one->source->schema)
            continue;
        bool has_value = false;
        one->file = file;
        sv_status status = sv_file_has_value(file, one->field, &has_value, err);
        if (status == SV_NO_MEMORY || status == SV_STALE)
            return status;
        if (status != SV_OK || has_value) /* damaged data may hold values too */
            return SV_OK;
    }
    one->rank = RANK_NO_VALUES;
    return SV_OK;
}

static sv_status note_conflict(uniter *self, versions all, const version *misfit, sv_field *out,
                               sv_error *err)
{
    sv_type misfit_type = type_of(misfit), other_type, wider;
    const version *other = leading_version(all);
    for (size_t i = all.count; i-- > 0;) {
        other_type = type_of(&all.items[i]);
        if (all.items[i].rank == RANK_STORED && !sv_type_widen(&other_type, &misfit_type, &wider))
            other = &all.items[i];
    }
    other_type = type_of(other);
    bool are_scalars = !sv_type_is_nested(&misfit_type) && !sv_type_is_nested(&other_type);
    char path[SV_FIELD_PATH_BYTES], first[SV_TYPE_NAME_BYTES], second[SV_TYPE_NAME_BYTES];
    out->type = type_of(leading_version(all));
    out->is_in_conflict = true;
    out->unreadable =
        sv_arena_printf(&self->scratch, "column \"%s\" is %s in %s, but %s in %s%s",
                        sv_field_path(misfit->field, path), sv_type_name(&other_type, first),
                        other->file->name, sv_type_name(&misfit_type, second), misfit->file->name,
                        are_scalars ? "; the table's \"text\" setting reads it as text" : "");
    return out->unreadable ? SV_OK : sv_fail_memory(err);
}

/* A Variant's value keeps its own type, so a shredded 1 must not become 1.0. */
static bool agree_as_variant(versions all, const sv_type *united)
{
    for (const version *one = all.items; one < all.items + all.count; one++) {
        const sv_type *own = &one->field->type;
        bool are_integers = own->kind == SV_KIND_INTEGER && united->kind == SV_KIND_INTEGER;
        if (one->rank == RANK_STORED && !are_integers && !sv_type_equal(own, united))
            return false;
    }
    return true;
}

static sv_status unite_type(uniter *self, versions all, sv_field *out, sv_error *err)
{
    const version *misfit = widen_all(all, &out->type);
    if (self->is_in_variant) {
        self->has_variant_conflict |= misfit || !agree_as_variant(all, &out->type);
        return SV_OK;
    }
    for (size_t i = 0; misfit && i < all.count; i++)
        if (all.items[i].rank == RANK_STORED)
            SV_TRY(find_file_with_value(self, &all.items[i], err));
    misfit = misfit ? widen_all(all, &out->type) : NULL;
    return misfit ? note_conflict(self, all, misfit, out, err) : SV_OK;
}

static int compare_identity(const version *a, const version *b)
{
    int order = strcmp(a->field->name, b->field->name);
    return order ? order : (a->repeat > b->repeat) - (a->repeat < b->repeat);
}

static int compare_order(const version *a, const version *b)
{
    return (a->order > b->order) - (a->order < b->order);
}

static int compare_versions(const void *a, const void *b)
{
    int order = compare_identity(a, b);
    return order ? order : compare_order(a, b);
}

static int compare_in_any_case(const void *a, const void *b)
{
    int order = sv_name_compare_any_case(((const version *)a)->field->name,
                                         ((const version *)b)->field->name);
    return order ? order : compare_order(a, b);
}

static int compare_groups(const void *a, const void *b)
{
    return compare_order(((const versions *)a)->items, ((const versions *)b)->items);
}

static sv_status gather_children(uniter *self, versions parents, sv_kind kind, versions *out,
                                 sv_error *err)
{
    size_t most = 0;
    for (size_t i = 0; i < parents.count; i++)
        most += parents.items[i].field->child_count;
    bool has_one_source = most == parents.items->field->child_count; /* then nothing is matched */
    *out = (versions){sv_arena_alloc(&self->scratch, most, sizeof(version)), 0};
    if (!out->items)
        return sv_fail_memory(err);
    for (const version *parent = parents.items; parent < parents.items + parents.count; parent++) {
        for (uint32_t i = 0; parent->field->type.kind == kind && i < parent->field->child_count;
             i++) {
            version *child = &out->items[out->count];
            *child = *parent;
            child->field = &parent->field->children[i];
            child->order = out->count++;
            child->repeat =
                !has_one_source && sv_field_is_repeat(parent->source->schema, child->field) ? i : 0;
            if (child->field->type.kind == SV_KIND_NULL || child->field->unreadable)
                child->rank = RANK_UNTYPED;
        }
    }
    return SV_OK;
}

/* Whether names that differ at most in letter case are one field: no file may have two of them.
 * The partition columns are in every file. The versions are in order of appearance. */
static bool are_one_field(versions alike)
{
    for (size_t i = 1; i < alike.count; i++)
        if (alike.items[i].source == alike.items[i - 1].source ||
            alike.items[i].rank == RANK_PARTITION)
            return false;
    return true;
}

static size_t group_by_exact_name(versions alike, versions *groups)
{
    qsort(alike.items, alike.count, sizeof(version), compare_versions);
    size_t count = 0;
    for (size_t i = 0; i < alike.count; i++) {
        if (i == 0 || compare_identity(&alike.items[i - 1], &alike.items[i]) != 0)
            groups[count++].items = &alike.items[i];
        groups[count - 1].count++;
    }
    return count;
}

/* Groups the versions of each child, in order of first appearance. */
static sv_status group_children(uniter *self, versions children, versions **out, size_t *count,
                                sv_error *err)
{
    versions *groups = *out = sv_arena_alloc(&self->scratch, children.count, sizeof *groups);
    if (!groups)
        return sv_fail_memory(err);
    if (children.count > 0 && children.items->source == children.items[children.count - 1].source) {
        /* One schema's fields are all different, and sorting thousands would slow its first read.
         */
        for (*count = 0; *count < children.count; ++*count)
            groups[*count] = (versions){&children.items[*count], 1};
        return SV_OK;
    }
    qsort(children.items, children.count, sizeof(version), compare_in_any_case);
    *count = 0;
    for (version *at = children.items, *end = at + children.count; at < end;) {
        versions alike = {at++, 1};
        for (; at < end && sv_name_compare_any_case(alike.items->field->name, at->field->name) == 0;
             at++)
            alike.count++;
        if (!self->is_in_variant && are_one_field(alike))
            groups[(*count)++] = alike;
        else
            *count += group_by_exact_name(alike, groups + *count);
    }
    qsort(groups, *count, sizeof *groups, compare_groups);
    return SV_OK;
}

/* Files that share no column with any before them are another table in the same directory. */
static sv_status check_overlap(uniter *self, const versions *columns, size_t column_count,
                               sv_error *err)
{
    size_t schema_count = sv_file_schema_set_count(&self->files->schemas);
    bool *overlaps = sv_arena_alloc(&self->scratch, schema_count + 1, sizeof *overlaps);
    if (!overlaps)
        return sv_fail_memory(err);
    for (const versions *column = columns; column < columns + column_count; column++) {
        bool was_seen = false;
        for (const version *one = column->items; one < column->items + column->count; one++) {
            overlaps[one->source - self->sources] |= was_seen;
            was_seen |= one->source->first != NULL;
        }
    }
    const sv_table_file *earliest = NULL;
    for (size_t i = 0; i < schema_count; i++) {
        const sv_table_file *first = self->sources[i].first;
        if (first && earliest && !overlaps[i])
            return sv_fail(err, SV_CORRUPT,
                           "%s and %s have no column in common; give each table a directory of "
                           "its own",
                           earliest->name, first->name);
        earliest = earliest ? earliest : first;
    }
    return SV_OK;
}

typedef struct {
    int32_t id;
    size_t group;
} id_use;

static int compare_id_uses(const void *a, const void *b)
{
    return (((const id_use *)a)->id > ((const id_use *)b)->id) -
           (((const id_use *)a)->id < ((const id_use *)b)->id);
}

/* These files are matched by name, so a field keeps its id only where that would find the same: if
 * every file gives it this id, and none gives the id to another field. */
static sv_status keep_stable_ids(uniter *self, const versions *groups, size_t version_count,
                                 sv_field *parent, sv_error *err)
{
    id_use *uses = sv_arena_alloc(&self->scratch, version_count, sizeof *uses);
    if (!uses)
        return sv_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < parent->child_count; i++) {
        sv_field *child = &parent->children[i];
        child->stable_id = groups[i].items->field->stable_id;
        child->has_stable_id = !self->is_sample;
        for (const version *one = groups[i].items; one < groups[i].items + groups[i].count; one++) {
            if (one->field->has_stable_id)
                uses[count++] = (id_use){one->field->stable_id, i};
            child->has_stable_id &=
                one->field->has_stable_id && one->field->stable_id == child->stable_id;
        }
    }
    qsort(uses, count, sizeof *uses, compare_id_uses);
    for (size_t first = 0, end; first < count; first = end) {
        bool is_shared = false;
        for (end = first; end < count && uses[end].id == uses[first].id; end++)
            is_shared |= uses[end].group != uses[first].group;
        for (size_t i = first; is_shared && i < end; i++)
            parent->children[uses[i].group].has_stable_id = false;
    }
    return SV_OK;
}

static sv_status unite_field(uniter *self, versions all, sv_field *out, sv_error *err);

static sv_status unite_children(uniter *self, versions parents, sv_field *out, sv_error *err)
{
    versions children, *groups;
    size_t count = 0, stored_parents = count_stored(parents);
    SV_TRY(gather_children(self, parents, out->type.kind, &children, err));
    SV_TRY(group_children(self, children, &groups, &count, err));
    if (!parents.items->field->parent)
        SV_TRY(check_overlap(self, groups, count, err));
    /* One more may be added: _file, or a Variant's value. */
    out->children = sv_arena_alloc(self->arena, count + 1, sizeof(sv_field));
    if (!out->children)
        return sv_fail_memory(err);
    out->child_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        const version *first = groups[i].items;
        char path[SV_FIELD_PATH_BYTES];
        if (first->repeat && first->repeat != i)
            return sv_fail(err, SV_CORRUPT,
                           "%s has two columns named \"%s\", which cannot be matched with those "
                           "of %s",
                           first->file->name, sv_field_path(first->field, path),
                           parents.items->file->name);
        SV_TRY(unite_field(self, groups[i], &out->children[i], err));
        bool is_key = out->type.kind == SV_KIND_MAP && i == 0;
        out->children[i].is_nullable |=
            !is_key && (self->is_sample || count_stored(groups[i]) < stored_parents);
    }
    return keep_stable_ids(self, groups, children.count, out, err);
}

/* Leaves a Variant without its shredded part, so that each file's is encoded whole on reading. */
static void make_plain(sv_field *variant)
{
    uint32_t kept = 0;
    bool has_value = false;
    for (uint32_t i = 0; i < variant->child_count; i++) {
        sv_field child = variant->children[i];
        bool is_value = !strcmp(child.name, "value");
        has_value |= is_value;
        child.is_nullable |= is_value;
        if (strcmp(child.name, "typed_value") != 0)
            variant->children[kept++] = child;
    }
    if (!has_value)
        variant->children[kept++] =
            (sv_field){.name = "value", .type.kind = SV_KIND_BINARY, .is_nullable = true};
    variant->child_count = kept;
}

static sv_status unite_variant(uniter *self, versions all, sv_field *out, sv_error *err)
{
    self->is_in_variant = true;
    self->has_variant_conflict = self->is_sample;
    SV_TRY(unite_children(self, all, out, err));
    self->is_in_variant = false;
    if (self->has_variant_conflict)
        make_plain(out);
    return SV_OK;
}

static sv_status unite_field(uniter *self, versions all, sv_field *out, sv_error *err)
{
    sv_field united = {.name = all.items->field->name,
                       .matches_any_case = self->is_sample && !self->is_in_variant};
    SV_TRY(unite_type(self, all, &united, err));
    rank highest = leading_version(all)->rank;
    united.origin = highest == RANK_PARTITION ? SV_ORIGIN_PARTITION : 0;
    for (const version *one = all.items; one < all.items + all.count; one++) {
        united.is_nullable |= one->rank == highest && one->field->is_nullable;
        united.matches_any_case |=
            one->field->matches_any_case || strcmp(one->field->name, united.name) != 0;
        if (!united.unreadable && (one->source->first || highest == RANK_UNTYPED))
            united.unreadable = one->field->unreadable;
    }
    SV_TRY(sv_field_copy(&united, self->arena, out, err));
    if (out->type.annotation == SV_ANNOTATION_VARIANT && !self->is_in_variant)
        return unite_variant(self, all, out, err);
    return sv_type_is_nested(&out->type) ? unite_children(self, all, out, err) : SV_OK;
}

static sv_status mark_text(uniter *self, source *one, const sv_table_options *options,
                           sv_error *err)
{
    if (options->text_column_count == 0)
        return SV_OK;
    one->text_marks = sv_arena_alloc(&self->scratch, one->schema->field_count, sizeof(bool));
    if (!one->text_marks)
        return sv_fail_memory(err);
    sv_text_columns_mark(options, one->schema, one->text_marks);
    return SV_OK;
}

static size_t count_leaves(const sv_field *field)
{
    size_t count = field->child_count == 0;
    for (uint32_t i = 0; i < field->child_count; i++)
        count += count_leaves(&field->children[i]);
    return count;
}

static void add_file_column(sv_field *root)
{
    static const sv_field column = {
        .name = "_file", .type.kind = SV_KIND_TEXT, .is_hidden = true, .is_never_stored = true};
    for (uint32_t i = 0; i < root->child_count; i++)
        if (sv_name_compare_any_case(root->children[i].name, column.name) == 0)
            return;
    if (count_leaves(root) < SV_MAX_COLUMNS)
        root->children[root->child_count++] = column;
}

static sv_status gather_roots(uniter *self, const sv_schema *partitions,
                              const sv_table_options *options, versions *out, sv_error *err)
{
    const sv_file_set *set = self->files;
    size_t schema_count = sv_file_schema_set_count(&set->schemas);
    *out = (versions){sv_arena_alloc(&self->scratch, schema_count + 1, sizeof(version)),
                      schema_count + 1};
    self->sources = sv_arena_alloc(&self->scratch, out->count, sizeof(source));
    if (!out->items || !self->sources)
        return sv_fail_memory(err);
    for (size_t i = set->count; i-- > 0;) {
        if (set->files[i].stored_schema)
            out->items[set->schema_numbers[i]].file = &set->files[i];
        if (set->files[i].row_count || self->is_sample)
            self->sources[set->schema_numbers[i]].first = &set->files[i];
    }
    for (size_t i = 0; i < out->count; i++) {
        source *one = &self->sources[i];
        one->schema =
            i < schema_count ? &sv_file_schema_set_get(&set->schemas, i)->schema : partitions;
        SV_TRY(mark_text(self, one, options, err));
        out->items[i].source = one;
        out->items[i].field = &one->schema->root;
        out->items[i].rank = one->first ? RANK_STORED : RANK_NO_VALUES;
    }
    out->items[schema_count].rank = RANK_PARTITION;
    return SV_OK;
}

sv_status sv_unite_schemas(const sv_file_set *files, const sv_schema *partitions,
                           const sv_table_options *options, bool is_sample, sv_schema *out,
                           sv_error *err)
{
    uniter self = {.files = files, .is_sample = is_sample, .arena = &out->arena};
    versions roots;
    out->root.type.kind = SV_KIND_STRUCT;
    sv_status status = gather_roots(&self, partitions, options, &roots, err);
    if (status == SV_OK)
        status = unite_children(&self, roots, &out->root, err);
    sv_arena_free(&self.scratch);
    SV_TRY(status);
    add_file_column(&out->root);
    SV_TRY(sv_schema_finish(out, err));
    return sv_text_columns_check(options, out, err);
}
