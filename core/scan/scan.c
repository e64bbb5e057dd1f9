#include "core/scan/scan.h"

#include "core/scan/executor.h"
#include "core/scan/live_rows.h"
#include "core/scan/lookahead.h"
#include "core/scan/sortedness.h"
#include "core/table/file_version.h"

struct sv_scan {
    sv_slices slices;
    sv_scan *within; /* gives the live rows; or NULL */
    sv_lookahead filtering, decoding;
    sv_mutex lock; /* for `summed`, and each slice's matches_before */
    size_t summed;
    XXH128_hash_t shared_name; /* zeros unless it shares its selections */
};

static bool shares_selections(const sv_scan *scan)
{
    return scan->shared_name.low64 != 0;
}

/* The value is the sv_packed_selection of a slice's matches. */
static sv_cache_key selection_key(const sv_scan *scan, size_t slice)
{
    static const sv_cache_kind selections = {.destroy = sv_free};
    if (!shares_selections(scan))
        return (sv_cache_key){.kind = &selections, .owner = scan->slices.id, .part = {slice}};
    const sv_slice *bounds = sv_scan_slice(scan, slice);
    const sv_table_file *file = &scan->slices.query.table->files[bounds->file];
    uint64_t marks[] = {scan->shared_name.low64,
                        scan->shared_name.high64,
                        sv_table_file_version(file),
                        XXH3_64bits(file->name, strlen(file->name)),
                        bounds->region,
                        bounds->first_row};
    XXH128_hash_t hash = XXH3_128bits(marks, sizeof marks);
    return (sv_cache_key){.kind = &selections, .part = {hash.low64, hash.high64}};
}

void sv_scan_share_selections(sv_scan *scan, XXH128_hash_t name)
{
    for (; scan; scan = scan->within, name.high64++)
        scan->shared_name = name;
}

/* The query's `within`, with the table and the settings of the query itself. */
static sv_query live_query(const sv_query *query)
{
    sv_query live = *query->within;
    live.table = query->table;
    live.off = query->off;
    live.has_siblings = query->has_siblings;
    return live;
}

sv_status sv_scan_open_counted(const sv_query *query, sv_io_counts *counts, sv_scan **out,
                               sv_error *err)
{
    sv_query live = query->within ? live_query(query) : *query;
    if (query->within && !query->filter && query->sample_share == 0 && !sv_query_has_window(query))
        return sv_scan_open_counted(&live, counts, out, err);
    sv_scan *scan = sv_alloc(sizeof *scan);
    if (!scan)
        return sv_fail_memory(err);
    *scan = (sv_scan){.filtering = SV_NEW_LOOKAHEAD,
                      .decoding = SV_NEW_LOOKAHEAD,
                      .lock = SV_MUTEX(SV_LOCK_SHARED)};
    sv_status status = sv_slices_cut(query, counts, &scan->slices, err);
    if (status == SV_OK && query->within)
        status = sv_scan_open_counted(&live, counts, &scan->within, err);
    if (status == SV_OK && !counts && (query->filter || query->within))
        for (sv_scan *part = scan; part; part = part->within)
            part->slices.asker_id = scan->slices.id;
    if (status == SV_OK)
        *out = scan;
    else
        sv_scan_close(scan);
    return status;
}

sv_status sv_scan_open(const sv_query *query, sv_scan **out, sv_error *err)
{
    return sv_scan_open_counted(query, NULL, out, err);
}

static bool is_partial(const sv_slice_state *slice)
{
    uint32_t matches = slice->matches;
    return matches != 0 && matches < slice->bounds.row_count;
}

void sv_scan_close(sv_scan *scan)
{
    if (!scan)
        return;
    for (size_t slice = 0; slice < scan->slices.count; slice++) {
        const sv_slice_state *state = &scan->slices.items[slice];
        /* A shared selection stays for later scans, unless its count alone tells its rows. */
        if (state->matches == SV_UNCOUNTED || (shares_selections(scan) && is_partial(state)))
            continue;
        sv_cache_key key = selection_key(scan, slice);
        sv_cache_drop(&key);
    }
    sv_scan_close(scan->within);
    sv_slices_free(&scan->slices);
    sv_free(scan);
}

const sv_slices *sv_scan_slices(const sv_scan *scan)
{
    return &scan->slices;
}

const sv_query *sv_scan_query(const sv_scan *scan)
{
    return &scan->slices.query;
}

size_t sv_scan_slice_count(const sv_scan *scan)
{
    return scan->slices.count;
}

const sv_slice *sv_scan_slice(const sv_scan *scan, size_t slice)
{
    return &scan->slices.items[slice].bounds;
}

size_t sv_scan_find_region(const sv_scan *scan, size_t region_number)
{
    size_t low = 0, high = scan->slices.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (scan->slices.items[middle].bounds.region_number < region_number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    sv_scan *scan;
    size_t slice;
    const sv_waiter *waiter;
} slice_of_scan;

/* Both scans cut a region alike, but either may have left out files that the other has. Returns
 * false if the inner one has no such slice. */
static bool find_twin(const slice_of_scan *wanted, size_t *out)
{
    const sv_scan *scan = wanted->scan;
    size_t region_number = sv_scan_slice(scan, wanted->slice)->region_number;
    *out = sv_scan_find_region(scan->within, region_number) + wanted->slice -
           sv_scan_find_region(scan, region_number);
    return *out < scan->within->slices.count &&
           sv_scan_slice(scan->within, *out)->region_number == region_number;
}

/* A sample of another query's rows numbers only those, and across files, so that neither hidden
 * rows nor the files' names and ends have a say in it. */
static sv_status select_within(const slice_of_scan *wanted, sv_selection *out,
                               uint64_t *first_number, sv_error *err)
{
    sv_scan *within = wanted->scan->within;
    size_t twin = 0;
    if (!find_twin(wanted, &twin))
        return SV_OK;
    if (wanted->scan->slices.query.sample_share > 0)
        SV_TRY(sv_scan_count(within, twin, wanted->waiter, first_number, err));
    return sv_scan_select(within, twin, 0, UINT32_MAX, wanted->waiter, out, err);
}

static sv_status select_live(const slice_of_scan *wanted, sv_io *io, sv_selection *out,
                             sv_error *err)
{
    const sv_slices *slices = &wanted->scan->slices;
    const sv_query *query = &slices->query;
    const sv_slice *slice = &slices->items[wanted->slice].bounds;
    const sv_table_file *file = &query->table->files[slice->file];
    uint64_t first_number = 0;
    if (query->within)
        SV_TRY(select_within(wanted, out, &first_number, err));
    else if (file->deletes && !query->includes_deleted)
        SV_TRY(sv_slices_add_context(slices, wanted->slice,
                                     sv_rows_not_deleted(file, slice, io, out, err), err));
    else
        *out = (sv_selection){.count = slice->row_count};
    if (query->sample_share == 0)
        return SV_OK;
    if (!query->within) {
        first_number = slice->first_row;
        for (size_t region = 0; region < slice->region; region++)
            first_number += file->regions[region].row_count;
    }
    return sv_rows_sample(out, query->sample_share, query->within ? "" : file->name, first_number,
                          query->within != NULL, err);
}

/* Whether pruning leaves the slice no row, which spares it all further work. *plan stays NULL
 * without a filter, or if the rows that the scan lies within are ruled out already. */
static sv_status rule_out(const slice_of_scan *wanted, sv_io *io, sv_cached **plan, bool *out,
                          sv_error *err)
{
    sv_scan *scan = wanted->scan;
    slice_of_scan twin = {scan->within, 0, wanted->waiter};
    *out = scan->within && !find_twin(wanted, &twin.slice);
    if (scan->within && !*out) {
        sv_cached *twin_plan = NULL;
        SV_TRY(rule_out(&twin, io, &twin_plan, out, err));
        sv_cached_release(twin_plan);
    }
    const sv_query *query = &scan->slices.query;
    const sv_slice *slice = sv_scan_slice(scan, wanted->slice);
    if (*out || !query->filter)
        return SV_OK;
    /* Before the steps, so that a false assertion fails whichever values the filter asks for. */
    SV_TRY(sv_order_assert_file(query, slice->file, query->filter, wanted->waiter, err));
    if (sv_slice_is_slow(&scan->slices, wanted->slice))
        sv_look_ahead(&scan->filtering,
                      &(sv_slice_visit){.slices = &scan->slices,
                                        .slice = wanted->slice,
                                        .is_last = sv_scan_ends_with(scan, wanted->slice),
                                        .waiter = wanted->waiter});
    SV_TRY(sv_slices_plan(&scan->slices, wanted->slice, io, plan, err));
    const sv_plan *made = sv_cached_value(*plan);
    *out = sv_verdicts_count(made->verdicts, SV_NONE, slice->first_row,
                             slice->first_row + slice->row_count) == slice->row_count;
    return SV_OK;
}

static sv_status select_matches(const slice_of_scan *wanted, sv_selection *out, sv_error *err)
{
    const sv_slices *slices = &wanted->scan->slices;
    sv_io io = {slices->counts, wanted->waiter, false};
    sv_cached *plan = NULL;
    bool is_ruled_out = false;
    sv_status status = rule_out(wanted, &io, &plan, &is_ruled_out, err);
    if (status == SV_OK && !is_ruled_out)
        status = select_live(wanted, &io, out, err);
    if (status == SV_OK && plan && out->count > 0) {
        sv_selection live = *out;
        sv_region_context where = sv_slices_context(slices, wanted->slice, &io);
        status = sv_execute(&where, sv_cached_value(plan),
                            slices->items[wanted->slice].bounds.first_row, &live, out, err);
        sv_slices_add_context(slices, wanted->slice, status, err);
        sv_selection_free(&live);
    }
    sv_cached_release(plan);
    return status;
}

static sv_status load_selection(void *context, void **value, sv_error *err)
{
    const slice_of_scan *wanted = context;
    sv_selection rows = {0};
    sv_packed_selection *packed = NULL;
    sv_status status = select_matches(wanted, &rows, err);
    if (status == SV_OK)
        status = sv_selection_pack(&rows, sv_scan_slice(wanted->scan, wanted->slice)->row_count,
                                   &packed, err);
    *value = packed;
    sv_selection_free(&rows);
    return status;
}

/* Also notes how many rows match, or fails with SV_STALE if another number was noted before. */
static sv_status pin_selection(slice_of_scan wanted, sv_cached **out, sv_error *err)
{
    const sv_slices *slices = &wanted.scan->slices;
    sv_cache_key key = selection_key(wanted.scan, wanted.slice);
    SV_TRY(sv_cache_await(&key, load_selection, &wanted, wanted.waiter, out, err));
    uint32_t known = SV_UNCOUNTED, count = ((sv_packed_selection *)sv_cached_value(*out))->count;
    if (atomic_compare_exchange_strong(&slices->items[wanted.slice].matches, &known, count) ||
        known == count)
        return SV_OK;
    sv_cache_drop(&key);
    sv_cached_release(*out);
    sv_error_set(err, SV_STALE, "the rows that match changed while they were in use");
    return sv_slices_add_context(slices, wanted.slice, SV_STALE, err);
}

/* Counts the matches of the slice that lies `index` after the given one. */
static sv_status count_matches(void *context, size_t index, sv_error *err)
{
    slice_of_scan wanted = *(const slice_of_scan *)context;
    wanted.slice += index;
    sv_cached *selection = NULL;
    if (wanted.scan->slices.items[wanted.slice].matches == SV_UNCOUNTED)
        SV_TRY(pin_selection(wanted, &selection, err));
    sv_cached_release(selection);
    return SV_OK;
}

/* The number of the match at which the limit is reached. */
static uint64_t last_wanted(const sv_scan *scan)
{
    const sv_query *query = &scan->slices.query;
    return query->offset + SV_MIN(query->limit, UINT64_MAX - query->offset);
}

/* Sums the counts that are known. Returns how far that reaches, up to end_slice, with the sum. */
static size_t sum_known(sv_scan *scan, size_t end_slice, uint64_t *sum)
{
    sv_lock(&scan->lock);
    for (sv_slice_state *slice;
         (slice = &scan->slices.items[scan->summed])->matches != SV_UNCOUNTED;) {
        slice[1].matches_before = slice->matches_before + slice->matches;
        scan->summed++;
    }
    size_t reached = SV_MIN(scan->summed, end_slice);
    *sum = scan->slices.items[reached].matches_before;
    sv_unlock(&scan->lock);
    return reached;
}

/* The matches before end_slice, or at least as many as reach the limit. Under a limit it counts
 * in growing waves, so as to stop soon after. */
static sv_status sum_matches(sv_scan *scan, size_t end_slice, const sv_waiter *waiter,
                             uint64_t *sum, sv_error *err)
{
    for (size_t reached; (reached = sum_known(scan, end_slice, sum)) < end_slice;) {
        if (*sum >= last_wanted(scan))
            break;
        SV_TRY(sv_waiter_check(waiter, err));
        size_t wave = end_slice - reached;
        if (scan->slices.query.limit != SV_NO_LIMIT)
            wave = SV_MIN(wave, reached / 2 + 1);
        sv_status status = sv_parallel_for(wave, count_matches,
                                           &(slice_of_scan){scan, reached, waiter}, waiter, err);
        if (status == SV_OK)
            continue;
        sum_known(scan, end_slice, sum);
        if (*sum < last_wanted(scan)) /* else the damage lies beyond the limit, and is ignored */
            return status;
    }
    return SV_OK;
}

static uint64_t rows_given(const sv_scan *scan, uint64_t matches)
{
    return SV_MIN(matches - SV_MIN(matches, scan->slices.query.offset), scan->slices.query.limit);
}

sv_status sv_scan_count(sv_scan *scan, size_t end_slice, const sv_waiter *waiter, uint64_t *out,
                        sv_error *err)
{
    uint64_t matches = 0;
    SV_TRY(sum_matches(scan, end_slice, waiter, &matches, err));
    *out = rows_given(scan, matches);
    return SV_OK;
}

bool sv_scan_ends_with(sv_scan *scan, size_t slice)
{
    uint64_t matches = 0;
    if (scan->slices.query.limit != SV_NO_LIMIT)
        sum_known(scan, slice + 1, &matches);
    return rows_given(scan, matches) == scan->slices.query.limit;
}

/* Which of the slice's matches the offset and the limit leave: *count, after *skipped. */
static sv_status find_window(sv_scan *scan, size_t slice, const sv_waiter *waiter,
                             uint32_t *skipped, uint32_t *count, sv_error *err)
{
    *skipped = *count = 0;
    if (slice > 0 ? sv_scan_ends_with(scan, slice - 1) : scan->slices.query.limit == 0)
        return SV_OK;
    /* Its own first, while other workers are busy with the slices before. */
    sv_status status = count_matches(&(slice_of_scan){scan, slice, waiter}, 0, err);
    uint64_t before = 0;
    if (sv_query_has_window(&scan->slices.query)) {
        sv_error earlier;
        if (sum_matches(scan, slice, waiter, &before, &earlier) != SV_OK) {
            *err = earlier;
            return earlier.status;
        }
        if (before >= last_wanted(scan))
            return SV_OK;
    }
    SV_TRY(status);
    uint32_t matches = scan->slices.items[slice].matches;
    *skipped = (uint32_t)SV_MIN(
        scan->slices.query.offset - SV_MIN(scan->slices.query.offset, before), matches);
    *count = (uint32_t)(rows_given(scan, before + matches) - rows_given(scan, before));
    return SV_OK;
}

sv_status sv_scan_count_slice(sv_scan *scan, size_t slice, const sv_waiter *waiter, uint32_t *out,
                              sv_error *err)
{
    return find_window(scan, slice, waiter, &(uint32_t){0}, out, err);
}

sv_status sv_scan_select(sv_scan *scan, size_t slice, uint32_t begin, uint32_t end,
                         const sv_waiter *waiter, sv_selection *out, sv_error *err)
{
    uint32_t skipped = 0, count = 0;
    SV_TRY(find_window(scan, slice, waiter, &skipped, &count, err));
    end = SV_MIN(end, count);
    begin = SV_MIN(begin, end);
    *out = (sv_selection){.first = skipped + begin, .count = end - begin};
    if (begin == end || !is_partial(&scan->slices.items[slice]))
        return SV_OK;
    sv_cached *packed = NULL;
    SV_TRY(pin_selection((slice_of_scan){scan, slice, waiter}, &packed, err));
    sv_status status =
        sv_selection_unpack(sv_cached_value(packed), skipped + begin, skipped + end, out, err);
    sv_cached_release(packed);
    return status;
}

void sv_scan_will_decode(sv_scan *scan, size_t slice, const sv_columns *columns,
                         const sv_row_hint *rows, const sv_waiter *waiter)
{
    if (sv_slice_is_slow(&scan->slices, slice))
        sv_look_ahead(&scan->decoding,
                      &(sv_slice_visit){&scan->slices, slice, sv_scan_ends_with(scan, slice),
                                        waiter, columns, rows});
}
