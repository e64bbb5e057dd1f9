/* The index step. An index answers any part of the filter that reads only its keys: a whole
 * node, or those children of an AND or OR that do. Each of these children is then given the
 * verdicts of all of them together, which gives their parent the same verdicts as their own would.
 */
#include <stdlib.h>

#include "core/index/in_memory.h"
#include "core/index/lookup.h"
#include "core/index/on_disk.h"
#include "core/index/step_index.h"

typedef struct {
    sv_columns keys;
    bool is_in_memory;
    size_t test_count; /* of the filter's tests that it can answer */
} candidate;

/* The indexes that this scan can use, best first. */
typedef struct {
    sv_arena arena;
    candidate *items;
    size_t count;
} candidates;

static size_t count_covered(const sv_filter *filter, const sv_columns *keys, bool *is_whole)
{
    size_t count = 0;
    for (size_t i = 0; i < filter->child_count; i++)
        count += count_covered(filter->children[i], keys, is_whole);
    if (filter->kind != SV_FILTER_TEST)
        return count;
    bool is_covered = filter->test->input_count > 0;
    for (size_t i = 0; i < filter->test->input_count; i++)
        is_covered &= sv_columns_position(keys, filter->test->inputs[i]) < keys->count;
    *is_whole &= is_covered;
    return is_covered;
}

static bool covers(const sv_columns *keys, const sv_filter *filter)
{
    bool is_whole = true;
    count_covered(filter, keys, &is_whole);
    return is_whole;
}

static int compare_candidates(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    if (a->test_count != b->test_count)
        return a->test_count > b->test_count ? -1 : 1;
    if (a->keys.count != b->keys.count)
        return a->keys.count < b->keys.count ? -1 : 1;
    return b->is_in_memory - a->is_in_memory;
}

static void free_candidates(void *value)
{
    sv_arena_free(&((candidates *)value)->arena);
    sv_free(value);
}

static sv_status list_candidates(const sv_query *query, candidates *list, sv_error *err)
{
    sv_columns *on_disk = NULL;
    size_t disk_count = 0;
    size_t memory_count = query->off & SV_OFF_MEMORY_INDEX ? 0 : query->memory_index_count;
    if (!(query->off & SV_OFF_DISK_INDEX))
        SV_TRY(sv_disk_indexes(query, &list->arena, &on_disk, &disk_count, err));
    list->items = sv_arena_alloc(&list->arena, memory_count + disk_count, sizeof(candidate));
    if (!list->items)
        return sv_fail_memory(err);
    for (size_t i = 0; i < memory_count + disk_count; i++) {
        candidate *next = &list->items[list->count];
        next->is_in_memory = i < memory_count;
        next->keys = next->is_in_memory ? query->memory_indexes[i] : on_disk[i - memory_count];
        next->test_count = count_covered(query->filter, &next->keys, &(bool){true});
        list->count += next->test_count > 0;
    }
    qsort(list->items, list->count, sizeof(candidate), compare_candidates);
    return SV_OK;
}

static sv_status load_candidates(void *query, void **value, sv_error *err)
{
    candidates *list = *value = sv_alloc_zeroed(1, sizeof *list);
    sv_status status = list ? list_candidates(query, list, err) : sv_fail_memory(err);
    if (list && status != SV_OK)
        free_candidates(list);
    return status;
}

/* What one index says about one part of the filter, for a whole file. */
typedef struct {
    enum { FOUND, TOO_COSTLY, UNUSABLE } outcome;
    sv_buffer rows;
} answer;

typedef struct {
    const sv_region_context *where;
    const candidate *candidate;
    const sv_filter *filter;
} question;

static void free_answer(void *value)
{
    sv_buffer_free(&((answer *)value)->rows);
    sv_free(value);
}

/* Whatever goes wrong with an index, the file can still be scanned. */
static sv_status load_answer(void *context, void **value, sv_error *err)
{
    const question *asked = context;
    const sv_region_context *where = asked->where;
    answer *found = *value = sv_alloc_zeroed(1, sizeof *found);
    if (!found)
        return sv_fail_memory(err);
    sv_index_subject subject = {where->query->table, where->file, asked->candidate->keys};
    /* An explanation waits for the index, so that it shows how scans will go once that is built. */
    bool is_explaining = sv_io_scope(where->io) != 0;
    sv_cached *index = NULL;
    sv_status status =
        asked->candidate->is_in_memory
            ? sv_memory_index_pin(&subject, is_explaining, sv_io_waiter(where->io), &index, err)
            : sv_disk_index_pin(where->query->index_directory, &subject, &index, err);
    found->outcome = UNUSABLE;
    if (status == SV_OK) {
        status = sv_index_lookup(sv_cached_value(index), &subject.keys, asked->filter, where,
                                 &found->rows, err);
        sv_cached_release(index);
        if (status == SV_OK || status == SV_TOO_BIG)
            found->outcome = status == SV_OK ? FOUND : TOO_COSTLY;
    }
    if (status != SV_CANCELLED && status != SV_WOULD_BLOCK)
        return SV_OK;
    free_answer(found); /* an interrupted or dry run says nothing about the index */
    return status;
}

static sv_status to_verdicts(const sv_planner *planner, const sv_buffer *found, sv_verdicts *out,
                             sv_error *err)
{
    uint64_t first_row = 0;
    for (size_t region = 0; region < planner->where.region; region++)
        first_row += planner->reader->regions[region].row_count;
    const uint64_t *rows = (const uint64_t *)found->data;
    size_t count = found->size / sizeof *rows, at = 0;
    for (size_t end = count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (rows[middle] < first_row)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < count && rows[at] - first_row < planner->row_count; at++) {
        SV_TRY(sv_verdicts_extend(out, rows[at] - first_row, SV_NONE, err));
        SV_TRY(sv_verdicts_extend(out, rows[at] - first_row + 1, SV_ALL, err));
    }
    return sv_verdicts_extend(out, planner->row_count, SV_NONE, err);
}

/* One index at work on one region. */
typedef struct {
    sv_planner *planner;
    const candidate *candidate;
    sv_columns trusted_keys;
    bool is_unusable;
} index_use;

/* Leaves out the keys that are constant in the file. A table can give a file other partition
 * values without changing it, and its index would still hold the old ones. */
static sv_status find_trusted_keys(index_use *self, sv_error *err)
{
    const sv_region_context *where = &self->planner->where;
    const sv_columns *keys = &self->candidate->keys;
    sv_column *trusted = sv_arena_alloc(&self->planner->arena, keys->count, sizeof *trusted);
    if (!trusted)
        return sv_fail_memory(err);
    self->trusted_keys = (sv_columns){trusted, 0};
    for (const sv_column *key = keys->items; key < keys->items + keys->count; key++)
        if (!sv_table_constant(where->query->table, where->file, key->field, &(sv_summary){0}))
            trusted[self->trusted_keys.count++] = *key;
    return SV_OK;
}

static sv_status has_open_rows(const sv_planner *planner, size_t node, bool *out, sv_error *err)
{
    sv_verdicts open_rows = {0};
    sv_status status = sv_planner_open_rows(planner, node, &open_rows, err);
    *out |= status == SV_OK && sv_verdicts_count(&open_rows, SV_SOME, 0, planner->row_count) > 0;
    sv_verdicts_free(&open_rows);
    return status;
}

/* Asks about the filter that these nodes make up together. */
static sv_status consult(index_use *self, const sv_filter *filter, const size_t *nodes,
                         size_t count, sv_error *err)
{
    static const sv_cache_kind answers = {.destroy = free_answer, .is_transient = true};
    sv_planner *planner = self->planner;
    bool is_needed = false;
    for (size_t i = 0; i < count && !is_needed; i++)
        SV_TRY(has_open_rows(planner, nodes[i], &is_needed, err));
    if (!is_needed)
        return SV_OK;

    sv_cache_key key = {
        .kind = &answers,
        .owner = planner->where.scan_id,
        .scope = sv_index_keys_hash(&self->candidate->keys),
        .part = {planner->where.file << 1 | self->candidate->is_in_memory, nodes[0]}};
    sv_cached *pin = NULL;
    SV_TRY(sv_cache_get(&key, load_answer, &(question){&planner->where, self->candidate, filter},
                        &pin, err));
    const answer *found = sv_cached_value(pin);
    self->is_unusable |= found->outcome == UNUSABLE;
    sv_verdicts verdicts = {0};
    sv_status status = SV_OK;
    if (sv_planner_note(planner, found->outcome == FOUND,
                        found->outcome == TOO_COSTLY ? "the index would cost more than a scan"
                                                     : "the index is missing, stale or damaged")) {
        status = to_verdicts(planner, &found->rows, &verdicts, err);
        for (size_t i = 0; status == SV_OK && i < count; i++)
            status = sv_planner_learn(planner, nodes[i], &verdicts, err);
    }
    sv_verdicts_free(&verdicts);
    sv_cached_release(pin);
    return status;
}

static sv_status apply(index_use *self, size_t node, sv_error *err)
{
    const sv_filter_node *at = &self->planner->where.program->nodes[node];
    if (covers(&self->trusted_keys, at->filter))
        return consult(self, at->filter, &node, 1, err);
    size_t most = at->filter->child_count, count = 0;
    const sv_filter **filters = sv_arena_alloc(&self->planner->arena, most, sizeof *filters);
    size_t *nodes = sv_arena_alloc(&self->planner->arena, most, sizeof *nodes);
    if (!filters || !nodes)
        return sv_fail_memory(err);
    for (size_t i = 0; i < most; i++) {
        if (covers(&self->trusted_keys, at->filter->children[i])) {
            filters[count] = at->filter->children[i];
            nodes[count++] = at->first_child + i;
        } else {
            SV_TRY(apply(self, at->first_child + i, err));
        }
    }
    sv_filter together = {.kind = at->filter->kind, .children = filters, .child_count = count};
    return count ? consult(self, count > 1 ? &together : filters[0], nodes, count, err) : SV_OK;
}

sv_status sv_step_index(sv_planner *planner, sv_error *err)
{
    static const sv_cache_kind lists = {.destroy = free_candidates, .is_transient = true};
    sv_cache_key key = {.kind = &lists, .owner = planner->where.scan_id};
    sv_cached *pin = NULL;
    SV_TRY(sv_cache_get(&key, load_candidates, (void *)planner->where.query, &pin, err));
    const candidates *list = sv_cached_value(pin);
    planner->why_not = "no data index is on a filtered column";
    index_use self = {.planner = planner};
    sv_status status = SV_OK;
    for (size_t i = 0; status == SV_OK && i < list->count; i++) {
        self.candidate = &list->items[i];
        status = find_trusted_keys(&self, err);
        if (status == SV_OK)
            status = apply(&self, 0, err);
    }
    planner->plan->lacks_index = self.is_unusable && !planner->had_evidence;
    sv_cached_release(pin);
    return status;
}
