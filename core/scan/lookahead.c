/* Finding out what a slice needs takes reads itself: of its footer, indexes and dictionaries. So
 * that is done by dry runs (io.h), each of which gets one round of reads further than the last. */
#include "core/scan/lookahead.h"

#include "core/io/prefetch.h"

enum { MOST_SLICES_AHEAD = 32, MOST_ROUNDS = 4 };
/* Requests wait longer than local reads, and more of them can run at once. So a scan of a remote
 * file starts further ahead, but within a number of bytes that doubles with each slice it visits:
 * it may be for `head`. */
enum { REMOTE_SLICES_PER_VISIT = 16, MOST_REMOTE_SLICES_AHEAD = 64 };
#define FIRST_REMOTE_BYTES_AHEAD (4 * SV_MIB)
#define MOST_GUESSED_BYTES (2 * SV_MIB)
/* Saving one request is worth fetching this many more bytes. */
#define REQUEST_COST_BYTES (256 * SV_KIB)
/* Rows this close mostly share a page. */
enum { NEAR_ROWS = 4096 };

/* What to announce of one slice. */
typedef struct {
    const sv_slices *slices;
    size_t slice;
    const sv_columns *columns; /* NULL for those that the filter tests */
    const sv_row_hint *rows;   /* NULL for those that the plan leaves */
    bool expects_matches;      /* on most pages of the rows that are still to be tested */

    bool is_last;
    const sv_waiter *waiter;
    sv_lookahead *state;
    sv_io io;
    sv_reader *reader;
    sv_buffer extents;
    bool is_incomplete;
} need;

static sv_file *file_of(const sv_slices *slices, size_t slice)
{
    return slices->query.table->files[slices->items[slice].bounds.file].file;
}

bool sv_slice_is_slow(const sv_slices *slices, size_t slice)
{
    return sv_file_is_slow(file_of(slices, slice));
}

static bool is_remote(const need *self)
{
    return file_of(self->slices, self->slice)->store->is_remote;
}

/* A field that cannot be located yet does not hold up the others. */
static void locate_field(need *self, const sv_field *field, const sv_row_hint *rows)
{
    sv_region_context where = sv_slices_context(self->slices, self->slice, &self->io);
    sv_error ignored;
    sv_status status =
        self->reader ? SV_OK : sv_region_context_open(&where, &self->reader, &ignored);
    if (status == SV_OK) {
        sv_chunk chunk = {self->reader, where.region, field, where.io};
        status = self->reader->ops->locate(&chunk, rows, &self->extents, &ignored);
    }
    self->is_incomplete |= status != SV_OK;
}

static void locate_columns(need *self, const sv_row_hint *rows)
{
    for (size_t i = 0; self->columns && i < self->columns->count; i++)
        locate_field(self, self->columns->items[i].field, rows);
}

/* Without a plan, the inputs of every test. */
static void locate_inputs(need *self, const sv_plan *plan, const sv_row_hint *rows)
{
    for (size_t node = 0; node < self->slices->program.node_count; node++) {
        const sv_filter *filter = self->slices->program.nodes[node].filter;
        if (filter->kind != SV_FILTER_TEST ||
            (plan &&
             !sv_verdicts_count(&plan->verdicts[node], SV_SOME, rows->first_row, rows->end_row)))
            continue;
        for (size_t i = 0; i < filter->test->input_count; i++)
            locate_field(self, filter->test->inputs[i], rows);
    }
}

static bool is_wanted(const need *self, sv_verdict verdict)
{
    if (!self->columns)
        return verdict == SV_SOME;
    return verdict == SV_ALL || (verdict == SV_SOME && self->expects_matches);
}

/* Gives the next stretch of wanted runs from *run on, clipped to the slice. It may be empty. */
static sv_row_hint next_stretch(const need *self, const sv_verdicts *verdicts, sv_row_hint slice,
                                size_t *run)
{
    sv_row_hint stretch = {0};
    for (; *run < sv_run_count(verdicts); ++*run) {
        uint64_t first_row = SV_MAX(sv_run_start(verdicts, *run), slice.first_row);
        if (first_row >= slice.end_row ||
            (stretch.end_row && first_row - stretch.end_row > NEAR_ROWS))
            break;
        if (!is_wanted(self, sv_runs(verdicts)[*run].verdict))
            continue;
        stretch.first_row = stretch.end_row ? stretch.first_row : first_row;
        stretch.end_row = SV_MIN(sv_runs(verdicts)[*run].end_row, slice.end_row);
    }
    return stretch;
}

/* The plan waits for a dictionary or an index. In a lookup, the first region that statistics leave
 * is the one that matches, so fetching its tested columns meanwhile saves a round trip. In any
 * other scan the guess wastes little, since it is made only once. */
static void guess_plan(need *self, sv_row_hint slice)
{
    if (self->columns || !is_remote(self) || self->state->has_guessed)
        return;
    size_t size_before = self->extents.size;
    locate_inputs(self, NULL, &slice);
    uint64_t size_bytes = 0;
    for (size_t at = size_before; at < self->extents.size; at += sizeof(sv_extent))
        size_bytes += ((const sv_extent *)(self->extents.data + at))->size_bytes;
    if (size_bytes == 0 || size_bytes > MOST_GUESSED_BYTES ||
        atomic_exchange(&self->state->has_guessed, true))
        self->extents.size = size_before;
}

static void locate_planned(need *self, sv_row_hint slice)
{
    sv_cached *pin = NULL;
    if (!self->slices->query.filter) { /* only its live rows are unknown */
        if (self->columns && self->expects_matches)
            locate_columns(self, &slice);
        return;
    }
    if (sv_slices_plan(self->slices, self->slice, &self->io, &pin, &(sv_error){0}) != SV_OK) {
        self->is_incomplete = true;
        guess_plan(self, slice);
        return;
    }
    const sv_plan *plan = sv_cached_value(pin);
    size_t run = sv_verdicts_find(plan->verdicts, slice.first_row);
    for (sv_row_hint rows; (rows = next_stretch(self, plan->verdicts, slice, &run)).end_row;) {
        if (self->columns)
            locate_columns(self, &rows);
        else
            locate_inputs(self, plan, &rows);
    }
    sv_cached_release(pin);
}

static void locate(need *self)
{
    const sv_slice_state *state = &self->slices->items[self->slice];
    uint64_t first_row = state->bounds.first_row;
    sv_row_hint whole = {.first_row = first_row, .end_row = first_row + state->bounds.row_count};
    uint32_t matches = state->matches;
    if (self->rows)
        locate_columns(self, self->rows);
    else if (self->columns && matches == state->bounds.row_count)
        locate_columns(self, &whole);
    else if (self->columns ? matches > 0 : matches == SV_UNCOUNTED)
        locate_planned(self, whole);
}

/* A region stores one column after another, so each slice of it alone would take a request per
 * column. Remote regions are therefore fetched in batches of slices that fill about half the
 * window. Returns the slice after the batch. */
static size_t end_of_batch(const need *self)
{
    const sv_slices *slices = self->slices;
    const sv_slice *first = &slices->items[self->slice].bounds;
    const sv_table_file *file = &slices->query.table->files[first->file];
    size_t end = self->slice + 1;
    if (!is_remote(self) || self->is_last)
        return end;
    const sv_region *region = &file->regions[first->region];
    size_t all_columns = SV_MAX(slices->query.table->columns.count, 1);
    size_t columns = self->columns ? SV_MIN(self->columns->count, all_columns) : 1;
    uint64_t size_bytes = region->stored_bytes / all_columns * columns;
    uint64_t batch_rows =
        region->row_count / (size_bytes / (sv_prefetch_window_bytes() / 2) + 1) + 1;
    while (end < slices->count && slices->items[end].bounds.region_number == first->region_number &&
           slices->items[end].bounds.first_row / batch_rows == first->first_row / batch_rows)
        end++;
    return end;
}

static uint64_t cost_in_bytes(const sv_buffer *extents, uint64_t size_bytes)
{
    return size_bytes + extents->size / sizeof(sv_extent) * REQUEST_COST_BYTES;
}

/* A few rows take a page and a dictionary from each column. In a small region, one request for
 * the whole columns is cheaper than two for each. Takes and returns the merged extents' size. */
static uint64_t widen_if_cheaper(need *self, uint64_t size_bytes)
{
    const sv_slice *slice = &self->slices->items[self->slice].bounds;
    const sv_table_file *file = &self->slices->query.table->files[slice->file];
    sv_buffer pages = self->extents;
    self->extents = (sv_buffer){0};
    locate_columns(self, &(sv_row_hint){.end_row = file->regions[slice->region].row_count});
    uint64_t whole_bytes = sv_extents_merge(&self->extents, file->file);
    if (!self->is_incomplete && whole_bytes <= sv_prefetch_window_bytes() / 2 &&
        cost_in_bytes(&self->extents, whole_bytes) < cost_in_bytes(&pages, size_bytes)) {
        sv_buffer_free(&pages);
        return whole_bytes;
    }
    sv_buffer_free(&self->extents);
    self->extents = pages;
    return size_bytes;
}

typedef enum { ANNOUNCED, INCOMPLETE, TOO_FAR } outcome;

/* Announces the slice with the rest of its batch, unless they take more than most_bytes each. */
static outcome announce(need wanted, uint64_t most_bytes)
{
    sv_file *file = file_of(wanted.slices, wanted.slice);
    if (!sv_file_is_slow(file))
        return ANNOUNCED;
    wanted.io =
        (sv_io){.counts = wanted.slices->counts, .waiter = wanted.waiter, .is_dry_run = true};
    size_t first = wanted.slice, end = end_of_batch(&wanted);
    for (; wanted.slice < end; wanted.slice++, wanted.rows = NULL)
        locate(&wanted);
    wanted.slice = first;
    uint64_t size_bytes = sv_extents_merge(&wanted.extents, file);
    if (is_remote(&wanted) && wanted.columns && wanted.extents.size > sizeof(sv_extent))
        size_bytes = widen_if_cheaper(&wanted, size_bytes);
    if (wanted.reader)
        wanted.reader->ops->close(wanted.reader);
    bool is_too_far = size_bytes / (end - first) > most_bytes;
    if (!is_too_far)
        sv_prefetch_announce(file, &wanted.extents, wanted.waiter);
    sv_buffer_free(&wanted.extents);
    if (is_too_far)
        return TOO_FAR;
    return wanted.is_incomplete ? INCOMPLETE : ANNOUNCED;
}

/* Workers take slices a little out of order, and pass over those without matches. */
static sv_scan_progress note_visit(sv_lookahead *state, size_t slice)
{
    size_t slack = 2 * sv_pool_threads();
    sv_scan_progress *progress = &state->progress;
    sv_lock(&state->lock);
    if (slice + slack < progress->furthest || slice > progress->announced + slack)
        *progress = (sv_scan_progress){0};
    progress->visits++;
    progress->furthest = SV_MAX(progress->furthest, slice);
    progress->announced = SV_MAX(progress->announced, slice);
    sv_scan_progress now = *progress;
    sv_unlock(&state->lock);
    return now;
}

static void announce_ahead(need wanted)
{
    sv_lookahead *state = wanted.state;
    sv_scan_progress now = note_visit(state, wanted.slice);
    /* An explanation counts the bytes that it reads, and that must not depend on the device. */
    if (wanted.slices->counts || wanted.is_last)
        return;
    size_t depth = SV_MIN(2 * (now.visits - 1), MOST_SLICES_AHEAD);
    uint64_t ahead_bytes = sv_prefetch_window_bytes();
    if (is_remote(&wanted)) {
        depth = SV_MIN(REMOTE_SLICES_PER_VISIT * now.visits, MOST_REMOTE_SLICES_AHEAD);
        ahead_bytes = SV_MIN(FIRST_REMOTE_BYTES_AHEAD << SV_MIN(now.visits - 1, 16), ahead_bytes);
    }
    size_t last = SV_MIN(now.furthest + depth, wanted.slices->count - 1), announced = now.announced;
    wanted.rows = NULL;
    outcome result = ANNOUNCED;
    for (wanted.slice = announced + 1; wanted.slice <= last && result != TOO_FAR; wanted.slice++) {
        /* The slices before it are taken to be of its size. */
        result = announce(wanted, ahead_bytes / (wanted.slice - now.furthest));
        announced += result == ANNOUNCED && wanted.slice == announced + 1;
    }
    sv_lock(&state->lock);
    if (state->progress.announced >= now.announced)
        state->progress.announced = SV_MAX(state->progress.announced, announced);
    sv_unlock(&state->lock);
}

void sv_look_ahead(sv_lookahead *state, const sv_slice_visit *visit)
{
    const sv_slice_state *current = &visit->slices->items[visit->slice];
    need wanted = {.slices = visit->slices,
                   .slice = visit->slice,
                   .columns = visit->columns,
                   .rows = visit->rows,
                   .expects_matches =
                       visit->columns && current->matches > current->bounds.row_count / NEAR_ROWS,
                   .is_last = visit->is_last,
                   .waiter = visit->waiter,
                   .state = state};
    outcome result = announce(wanted, UINT64_MAX);
    announce_ahead(wanted);
    for (int round = 1; round < MOST_ROUNDS && result == INCOMPLETE; round++) {
        if (sv_prefetch_wait(file_of(wanted.slices, wanted.slice), wanted.waiter, &(sv_error){0}) !=
            SV_OK)
            return;
        result = announce(wanted, UINT64_MAX);
    }
}
