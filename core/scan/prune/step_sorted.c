/* The sorted step. In an ordered column, the two ends of any stretch bound all that lies between,
 * so the test is judged by those, and a stretch that stays open is halved: the file into regions,
 * a region into blocks, a block into rows. That serves ranges, lists and prefixes alike. */
#include "core/scan/batching.h"
#include "core/scan/prune/step.h"
#include "core/scan/sortedness.h"

/* Past this, testing the rows is cheaper than halving. */
enum { MOST_HALVINGS_PER_BLOCK = 128 };

typedef struct {
    sv_planner *planner;
    const sv_test *test;
    sv_chunk chunk;
    sv_storage storage;
    sv_order order;
    sv_verdicts *found;

    sv_decoder *decoder;
    size_t block_rows;
    sv_vector block;
    uint64_t block_first_row;
    int halvings_left;
} search;

static sv_verdict judge_between(const search *self, const sv_item *first, const sv_item *last)
{
    if (first->class != last->class)
        return SV_SOME;
    bool has_values = first->class == SV_ITEM_VALUE, ascends = self->order == SV_ASCENDING;
    sv_summary summary = {.may_be_null = first->class == SV_ITEM_NULL,
                          .may_be_nan = first->class == SV_ITEM_NAN,
                          .may_have_value = has_values,
                          .has_min = has_values,
                          .has_max = has_values,
                          .min = ascends ? first->value : last->value,
                          .max = ascends ? last->value : first->value};
    if (has_values && sv_value_compare(self->storage, &summary.min, &summary.max) > 0)
        return SV_SOME; /* the claim is visibly false here */
    return sv_test_judge(self->test, &summary);
}

/* A value read from one row, with its bytes. */
typedef struct {
    sv_item item;
    uint8_t bytes[];
} sample;

static sv_status take_sample(sv_decoder *decoder, sv_storage storage, uint64_t row, sample **out,
                             sv_error *err)
{
    sv_vector vector;
    SV_TRY(decoder->decode(decoder, &(sv_rows){.first = row, .count = 1}, &vector, err));
    sv_item item = sv_item_at(&vector, storage, 0);
    bool has_bytes = storage == SV_STORAGE_BYTES && item.class == SV_ITEM_VALUE;
    sample *taken = *out = sv_alloc(sizeof *taken + (has_bytes ? item.value.bytes.size : 0));
    if (!taken)
        return sv_fail_memory(err);
    taken->item = item;
    if (has_bytes)
        taken->item.value.bytes.data =
            memcpy(taken->bytes, item.value.bytes.data, item.value.bytes.size);
    return SV_OK;
}

typedef struct {
    sv_chunk chunk;
    uint64_t row;
} place;

static sv_status load_sample(void *context, void **value, sv_error *err)
{
    const place *wanted = context;
    sv_row_hint hint = {.first_row = wanted->row, .end_row = wanted->row + 1};
    sv_decoder *decoder = NULL;
    SV_TRY(wanted->chunk.reader->ops->open_decoder(&wanted->chunk, &hint, &decoder, err));
    sample *taken = NULL;
    sv_status status =
        take_sample(decoder, sv_type_storage(&wanted->chunk.field->type), wanted->row, &taken, err);
    decoder->close(decoder);
    *value = taken;
    return status;
}

/* Cached, since the searches for all of a file's regions start from the same few. */
static sv_status sample_region(const search *self, size_t region, bool is_last_row, sv_cached **out,
                               sv_error *err)
{
    static const sv_cache_kind samples = {.destroy = sv_free};
    const sv_region_context *where = &self->planner->where;
    place wanted = {self->chunk,
                    is_last_row ? self->chunk.reader->regions[region].row_count - 1 : 0};
    wanted.chunk.region = region;
    sv_cache_key key = {.kind = &samples,
                        .owner = where->query->table->id,
                        .scope = sv_io_scope(where->io),
                        .part = {(uint64_t)where->file << 32 | self->chunk.field->id,
                                 (uint64_t)region << 1 | is_last_row}};
    return sv_cache_await(&key, load_sample, &wanted, sv_io_waiter(where->io), out, err);
}

/* Halves the file's regions, keeping the half with ours, until a verdict covers it. */
static sv_status search_file(const search *self, sv_verdict *out, sv_error *err)
{
    size_t low = 0, high = self->chunk.reader->region_count;
    sv_status status = SV_OK;
    while (status == SV_OK && *out == SV_SOME && high - low > 1) {
        sv_cached *first = NULL, *last = NULL;
        status = sample_region(self, low, false, &first, err);
        if (status == SV_OK)
            status = sample_region(self, high - 1, true, &last, err);
        if (status == SV_OK)
            *out = judge_between(self, sv_cached_value(first), sv_cached_value(last));
        sv_cached_release(first);
        sv_cached_release(last);
        size_t middle = low + (high - low) / 2;
        if (self->chunk.region < middle)
            high = middle;
        else
            low = middle;
    }
    return status;
}

static sv_status search_block(search *self, size_t begin, size_t end, sv_error *err)
{
    sv_item first = sv_item_at(&self->block, self->storage, begin);
    sv_item last = sv_item_at(&self->block, self->storage, end - 1);
    sv_verdict verdict = judge_between(self, &first, &last);
    if (verdict != SV_SOME || end - begin == 1 || self->halvings_left-- <= 0)
        return sv_verdicts_extend(self->found, self->block_first_row + end, verdict, err);
    size_t middle = begin + (end - begin) / 2;
    SV_TRY(search_block(self, begin, middle, err));
    return search_block(self, middle, end, err);
}

/* `after` is the sample of the last row, or of the one after it, which bounds as well. */
static sv_status search_rows(search *self, uint64_t begin, uint64_t end, const sample *first,
                             const sample *after, sv_error *err)
{
    sv_verdict verdict = judge_between(self, &first->item, &after->item);
    if (verdict != SV_SOME)
        return sv_verdicts_extend(self->found, end, verdict, err);
    if (end - begin <= self->block_rows) {
        sv_rows rows = {.first = begin, .count = end - begin};
        SV_TRY(self->decoder->decode(self->decoder, &rows, &self->block, err));
        self->block_first_row = begin;
        self->halvings_left = MOST_HALVINGS_PER_BLOCK;
        return search_block(self, 0, rows.count, err);
    }
    uint64_t middle = begin + (end - begin) / 2;
    sample *between = NULL;
    SV_TRY(take_sample(self->decoder, self->storage, middle, &between, err));
    sv_status status = search_rows(self, begin, middle, first, between, err);
    if (status == SV_OK)
        status = search_rows(self, middle, end, between, after, err);
    sv_free(between);
    return status;
}

static sv_status search_run(search *self, uint64_t begin, uint64_t end, sv_error *err)
{
    SV_TRY(sv_verdicts_extend(self->found, begin, SV_SOME, err));
    /* Only the first row is sure to be wanted, so nothing should be read ahead. */
    sv_row_hint hint = {
        .first_row = begin, .end_row = end, .picks = &(uint32_t){0}, .pick_count = 1};
    SV_TRY(self->chunk.reader->ops->open_decoder(&self->chunk, &hint, &self->decoder, err));
    sample *first = NULL, *last = NULL;
    sv_status status = take_sample(self->decoder, self->storage, begin, &first, err);
    if (status == SV_OK)
        status = take_sample(self->decoder, self->storage, end - 1, &last, err);
    if (status == SV_OK)
        status = search_rows(self, begin, end, first, last, err);
    sv_free(first);
    sv_free(last);
    self->decoder->close(self->decoder);
    return status;
}

static sv_status has_bounds(const search *self, bool *out, sv_error *err)
{
    sv_range_summaries ranges = {0};
    if (!(self->planner->where.query->off & 1U << SV_STEP_STATS))
        SV_TRY(
            self->chunk.reader->ops->statistics(&self->chunk, &self->planner->arena, &ranges, err));
    *out = ranges.count > 0 && ranges.items[0].summary.has_min;
    return SV_OK;
}

static sv_status follow_claim(search *self, const sv_sort_claim *claim, sv_verdict *on_region,
                              sv_error *err)
{
    self->order = claim->order;
    bool is_bounded = false; /* if so, the stats step has searched the file already */
    SV_TRY(has_bounds(self, &is_bounded, err));
    return is_bounded ? SV_OK : search_file(self, on_region, err);
}

/* Writers record orders that they never check, so the file's own claim must be confirmed. That
 * decodes the chunk, which is worth it only when most of it would be scanned anyway. */
static sv_status follow_file(search *self, const sv_verdicts *open_rows, sv_error *err)
{
    sv_chunk_info info = {0};
    SV_TRY(self->chunk.reader->ops->describe(&self->chunk, &info, err));
    if (info.claimed_order == SV_UNORDERED)
        return SV_OK;
    uint64_t row_count = self->planner->row_count;
    bool is_worth_it = sv_verdicts_count(open_rows, SV_SOME, 0, row_count) > row_count / 2;
    bool is_confirmed = false;
    const sv_region_context *where = &self->planner->where;
    SV_TRY(sv_order_confirm(where->query->table, where->file, &self->chunk, info.claimed_order,
                            is_worth_it, &is_confirmed, err));
    if (sv_planner_note(self->planner, is_confirmed, "the file's claim of order is not confirmed"))
        self->order = info.claimed_order;
    return SV_OK;
}

static sv_status judge(sv_planner *planner, const sv_test *test, const sv_verdicts *open_rows,
                       sv_verdicts *found, sv_error *err)
{
    const sv_field *field = test->input_count == 1 ? test->inputs[0] : NULL;
    if (!field || field->list_depth > 0 || sv_type_is_nested(&field->type) ||
        field->type.compares_as)
        return SV_OK;
    search self = {.planner = planner,
                   .test = test,
                   .chunk = sv_planner_chunk(planner, field),
                   .storage = sv_type_storage(&field->type),
                   .found = found};
    const sv_sort_claim *claim = sv_query_claim(planner->where.query, field);
    sv_verdict on_region = SV_SOME;
    SV_TRY(claim ? follow_claim(&self, claim, &on_region, err)
                 : follow_file(&self, open_rows, err));
    if (!sv_planner_note(planner, self.order != SV_UNORDERED, NULL))
        return SV_OK;
    if (on_region != SV_SOME)
        return sv_verdicts_extend(found, planner->row_count, on_region, err);

    SV_TRY(sv_batch_rows(&self.chunk, &self.block_rows, err));
    for (size_t i = 0; i < sv_run_count(open_rows); i++)
        if (sv_runs(open_rows)[i].verdict == SV_SOME)
            SV_TRY(
                search_run(&self, sv_run_start(open_rows, i), sv_runs(open_rows)[i].end_row, err));
    return SV_OK;
}

sv_status sv_step_sorted(sv_planner *planner, sv_error *err)
{
    planner->why_not = "no filtered column is known to be sorted";
    return sv_planner_judge_tests(planner, judge, err);
}
