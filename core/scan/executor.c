#include "core/scan/executor.h"

#include <stdlib.h>

#include "core/scan/batching.h"
#include "core/scan/history.h"

typedef struct {
    const sv_region_context *where;
    const sv_plan *plan;
    uint64_t first_row;
    sv_reader *reader; /* opened once a row needs a test */
} execution;

/* Each leaves *out for the caller to free, after a failure too. */
static sv_status evaluate(execution *self, size_t node, const sv_selection *rows, sv_selection *out,
                          sv_error *err);

static sv_chunk chunk_of(const execution *self, const sv_field *field)
{
    return (sv_chunk){self->reader, self->where->region, field, self->where->io};
}

static uint64_t region_rows(const execution *self)
{
    return self->reader->regions[self->where->region].row_count;
}

static sv_status input_bytes(const execution *self, const sv_test *test, uint64_t *out,
                             sv_error *err)
{
    *out = 0;
    for (size_t i = 0; i < test->input_count; i++) {
        sv_chunk chunk = chunk_of(self, test->inputs[i]);
        sv_chunk_info info = {0};
        SV_TRY(self->reader->ops->describe(&chunk, &info, err));
        *out += SV_MIN(info.raw_bytes, UINT64_MAX - *out);
    }
    return SV_OK;
}

typedef struct {
    sv_arena arena;
    sv_decoder **decoders;
    size_t open_count;
    sv_tester *tester;
} test_run;

static sv_status test_rows(execution *self, const sv_test *test, const sv_selection *rows,
                           test_run *run, sv_selection *out, sv_error *err)
{
    uint64_t raw_bytes = 0;
    SV_TRY(input_bytes(self, test, &raw_bytes, err));
    size_t batch_rows = sv_rows_per_batch(raw_bytes, region_rows(self), test->input_count);
    run->decoders = sv_arena_alloc(&run->arena, test->input_count, sizeof *run->decoders);
    sv_vector *inputs = sv_arena_alloc(&run->arena, test->input_count, sizeof *inputs);
    sv_row_hint *hints = sv_arena_alloc(&run->arena, test->input_count, sizeof *hints);
    if (!run->decoders || !inputs || !hints)
        return sv_fail_memory(err);
    SV_TRY(sv_tester_new(test, &run->tester, err));
    SV_TRY(sv_selection_reserve(out, rows->count, err));

    for (; run->open_count < test->input_count; run->open_count++) {
        sv_chunk chunk = chunk_of(self, test->inputs[run->open_count]);
        sv_row_hint *hint = &hints[run->open_count];
        *hint = sv_selection_hint(rows, self->first_row);
        hint->is_hot =
            sv_history_note_read(self->where, chunk.field) || self->where->query->has_siblings;
        SV_TRY(self->reader->ops->open_decoder(&chunk, hint, &run->decoders[run->open_count], err));
    }

    for (uint32_t at = 0; at < rows->count; at += batch_rows) {
        sv_rows batch =
            sv_selection_rows(rows, self->first_row, at, SV_MIN(batch_rows, rows->count - at));
        for (size_t i = 0; i < test->input_count; i++)
            SV_TRY(run->decoders[i]->decode(run->decoders[i], &batch, &inputs[i], err));
        uint32_t *hits = out->picks + out->count;
        size_t hit_count = 0;
        SV_TRY(sv_tester_run(run->tester, inputs, batch.count, hits, &hit_count, err));
        for (size_t i = 0; i < hit_count; i++)
            hits[i] = sv_selection_row(rows, at + hits[i]);
        out->count += hit_count;
    }
    return SV_OK;
}

static sv_status evaluate_test(execution *self, const sv_test *test, const sv_selection *rows,
                               sv_selection *out, sv_error *err)
{
    test_run run = {0};
    sv_status status = test_rows(self, test, rows, &run, out, err);
    for (size_t i = 0; i < run.open_count; i++)
        run.decoders[i]->close(run.decoders[i]);
    sv_tester_free(run.tester);
    sv_arena_free(&run.arena);
    return status;
}

/* Per row, where decoding a byte costs about as much as comparing a number. */
static sv_status estimate_cost(const execution *self, const sv_filter *filter, double *cost,
                               sv_error *err)
{
    for (size_t i = 0; i < filter->child_count; i++)
        SV_TRY(estimate_cost(self, filter->children[i], cost, err));
    if (filter->kind == SV_FILTER_TEST) {
        uint64_t raw_bytes = 0;
        SV_TRY(input_bytes(self, filter->test, &raw_bytes, err));
        *cost += filter->test->cost + (double)raw_bytes / (double)region_rows(self);
    }
    return SV_OK;
}

typedef struct {
    size_t node;
    double rank;
} ranked;

static int compare_ranks(const void *first, const void *second)
{
    const ranked *a = first, *b = second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->node < b->node ? -1 : 1;
}

/* First comes the child that costs least per row that it decides: for AND a row that fails, for
 * OR one that passes. An untried child is taken to decide half. */
static sv_status order_children(const execution *self, const sv_filter_node *parent, ranked *order,
                                sv_error *err)
{
    for (size_t i = 0; i < parent->filter->child_count; i++) {
        const sv_filter_node *child = &self->where->program->nodes[parent->first_child + i];
        order[i] = (ranked){.node = parent->first_child + i};
        if (self->where->query->is_serial || self->plan->tests_every_row)
            continue;
        SV_TRY(estimate_cost(self, child->filter, &order[i].rank, err));
        double passed = (double)child->rows_passed + 1;
        double passing = passed / SV_MAX((double)child->rows_tested + 2, passed + 1);
        order[i].rank /= parent->filter->kind == SV_FILTER_AND ? 1 - passing : passing;
    }
    qsort(order, parent->filter->child_count, sizeof *order, compare_ranks);
    return SV_OK;
}

/* Runs a child on the undecided rows, and makes *left of those that are still undecided. */
static sv_status evaluate_child(execution *self, size_t child, bool is_and,
                                const sv_selection *undecided, sv_selection *left,
                                sv_selection *accepted, sv_error *err)
{
    if (is_and)
        return evaluate(self, child, undecided, left, err);
    sv_selection hits = {0};
    sv_status status = evaluate(self, child, undecided, &hits, err);
    if (status == SV_OK)
        status = sv_selection_subtract(undecided, &hits, left, err);
    if (status == SV_OK)
        status = sv_selection_unite(accepted, &hits, err);
    sv_selection_free(&hits);
    return status;
}

static sv_status evaluate_children(execution *self, const sv_filter_node *parent,
                                   const sv_selection *rows, sv_selection *out, sv_error *err)
{
    bool is_and = parent->filter->kind == SV_FILTER_AND;
    ranked *order = sv_alloc_array(parent->filter->child_count, sizeof *order);
    sv_status status = order ? order_children(self, parent, order, err) : sv_fail_memory(err);
    sv_selection undecided = {0};
    for (size_t i = 0; status == SV_OK && i < parent->filter->child_count; i++) {
        sv_selection left = {0};
        status =
            evaluate_child(self, order[i].node, is_and, i ? &undecided : rows, &left, out, err);
        sv_selection_free(&undecided);
        undecided = left;
        if (undecided.count == 0)
            break;
    }
    if (is_and)
        *out = undecided;
    else
        sv_selection_free(&undecided);
    sv_free(order);
    return status;
}

static sv_status evaluate_open(execution *self, size_t node, const sv_selection *rows,
                               sv_selection *out, sv_error *err)
{
    if (rows->count == 0)
        return SV_OK;
    if (!self->reader)
        SV_TRY(sv_region_context_open(self->where, &self->reader, err));
    sv_filter_node *at = &self->where->program->nodes[node];
    SV_TRY(at->filter->kind == SV_FILTER_TEST
               ? evaluate_test(self, at->filter->test, rows, out, err)
               : evaluate_children(self, at, rows, out, err));
    at->rows_tested += rows->count;
    at->rows_passed += out->count;
    return SV_OK;
}

/* Copies the rows that have this verdict. */
static sv_status take_rows(const execution *self, const sv_verdicts *verdicts, sv_verdict verdict,
                           const sv_selection *rows, sv_selection *out, sv_error *err)
{
    uint64_t end_row = self->first_row + sv_selection_row(rows, rows->count - 1) + 1;
    uint64_t most = sv_verdicts_count(verdicts, verdict, self->first_row, end_row);
    if (most == 0)
        return SV_OK;
    SV_TRY(sv_selection_reserve(out, SV_MIN(most, rows->count), err));
    size_t run = sv_verdicts_find(verdicts, self->first_row);
    for (uint32_t begin = 0, end; begin < rows->count; begin = end, run++) {
        uint64_t run_end = SV_MIN(sv_runs(verdicts)[run].end_row, end_row);
        end = sv_selection_find(rows, (uint32_t)(run_end - self->first_row));
        if (sv_runs(verdicts)[run].verdict == verdict)
            sv_selection_append(out, rows, begin, end);
    }
    return SV_OK;
}

static sv_status evaluate(execution *self, size_t node, const sv_selection *rows, sv_selection *out,
                          sv_error *err)
{
    const sv_verdicts *verdicts = &self->plan->verdicts[node];
    sv_run run =
        sv_runs(verdicts)[sv_verdicts_find(verdicts, self->first_row + sv_selection_row(rows, 0))];
    bool is_one_run = run.end_row > self->first_row + sv_selection_row(rows, rows->count - 1);
    if (is_one_run && run.verdict == SV_SOME)
        return evaluate_open(self, node, rows, out, err);
    if (is_one_run && run.verdict == SV_ALL && !rows->picks) {
        *out = *rows;
        return SV_OK;
    }

    sv_selection open_rows = {0}, accepted = {0};
    sv_status status = take_rows(self, verdicts, SV_SOME, rows, &open_rows, err);
    if (status == SV_OK)
        status = evaluate_open(self, node, &open_rows, out, err);
    sv_selection_free(&open_rows);
    if (status == SV_OK)
        status = take_rows(self, verdicts, SV_ALL, rows, &accepted, err);
    return status == SV_OK ? sv_selection_unite(out, &accepted, err) : status;
}

sv_status sv_execute(const sv_region_context *where, const sv_plan *plan, uint64_t first_row,
                     const sv_selection *rows, sv_selection *out, sv_error *err)
{
    execution self = {.where = where, .plan = plan, .first_row = first_row};
    *out = (sv_selection){0};
    sv_status status = evaluate(&self, 0, rows, out, err);
    if (self.reader)
        self.reader->ops->close(self.reader);
    if (status != SV_OK)
        sv_selection_free(out);
    return status;
}
