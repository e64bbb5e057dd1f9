/* column.c: moves from page to page, and turns rows into positions among each page's values. A
 * leaf under no list has one level per row; under a list, repetition levels mark where rows start.
 */
#include "core/format/parquet/column.h"

#include "core/format/parquet/collector.h"
#include "core/format/parquet/readahead.h"
#include "core/format/parquet/rows.h"

enum { LEVEL_STEP = 1024 };

/* Levels of a repeated leaf that are unpacked and not used yet. */
typedef struct {
    uint8_t definitions[LEVEL_STEP], repetitions[LEVEL_STEP];
    size_t next, count;
} level_step;

struct sv_pq_column {
    sv_pq_chunk chunk;
    sv_row_hint hint;
    sv_row_hint wanted; /* the rows to read ahead for during this call */
    sv_row_hint asked;  /* the rows of this call */
    sv_pq_window window;
    sv_pq_page_finder finder;
    sv_pq_collector collector;

    sv_cached *pin;
    const sv_pq_page *page; /* NULL before the first */
    size_t page_number;
    sv_pq_location location;
    size_t streak; /* how many pages in a row have followed each other */

    sv_hybrid definitions, repetitions;
    uint64_t next_row;               /* the first that has not started */
    uint64_t next_level, next_value; /* within the page */
    level_step *step;

    sv_buffer batch_definitions, batch_repetitions, positions;
    size_t held_bytes; /* for sv_spill_record_held */
};

static sv_status fail_rows(sv_error *err)
{
    return sv_fail(err, SV_CORRUPT, "a page does not hold the rows that it should");
}

/* A hot column's page is made whole, unless it is damaged beyond the rows that are wanted now. */
static sv_status read_page(sv_pq_column *c, size_t number, const sv_pq_location *location,
                           sv_cached **out, sv_error *err)
{
    sv_pq_wanted_page wanted = {location->offset,
                                sv_pq_readahead(&c->finder, &c->wanted, number, *location),
                                SV_PQ_ALL_ROWS, c->hint.is_hot};
    if (wanted.is_hot) {
        sv_status status = sv_pq_page_pin(&c->chunk, &c->window, wanted, out, err);
        if (status != SV_CORRUPT)
            return status;
    }
    wanted.wanted_rows = sv_pq_rows_to_decompress(&c->hint, &c->asked, location);
    return sv_pq_page_pin(&c->chunk, &c->window, wanted, out, err);
}

static sv_status pin_page(sv_pq_column *c, size_t number, const sv_pq_location *location,
                          sv_cached **out, sv_error *err)
{
    *out = sv_pq_page_find(&c->chunk, location->offset);
    const sv_pq_page *found = *out ? sv_cached_value(*out) : NULL;
    if (!found || !sv_pq_page_is_whole(found)) {
        sv_cached_release(*out);
        SV_TRY(read_page(c, number, location, out, err));
    }
    if (c->hint.is_hot)
        sv_cached_keep(*out);
    return SV_OK;
}

static sv_status load_page(sv_pq_column *c, size_t number, const sv_pq_location *location,
                           sv_error *err)
{
    sv_cached *pin, *previous = c->pin;
    SV_TRY(pin_page(c, number, location, &pin, err));
    const sv_pq_page *page = sv_cached_value(pin);
    c->streak = c->page && number == c->page_number + 1 ? c->streak + 1 : 0;
    c->pin = pin;
    c->page = page;
    c->page_number = number;
    c->location = *location;
    c->definitions = page->definitions;
    c->repetitions = page->repetitions;
    c->next_row = location->first_row;
    c->next_level = c->next_value = 0;
    if (c->step)
        c->step->next = c->step->count = 0;
    SV_TRY(sv_pq_collector_next_page(&c->collector, page, previous, err));

    bool must_start_row = number == 0 || c->finder.indexed;
    if (!sv_pq_is_data_page(&page->header) || (must_start_row && !page->starts_row) ||
        page->row_count != location->end_row - location->first_row)
        return fail_rows(err);
    return SV_OK;
}

static bool has_prefixes(const sv_pq_page *page)
{
    return page->header.encoding == SV_PQ_DELTA_BYTE_ARRAY && page->value_count > 0;
}

static sv_status drain_page(sv_pq_column *c, sv_error *err)
{
    if (!has_prefixes(c->page))
        return SV_OK;
    SV_TRY(sv_pq_collector_open(&c->collector, err));
    return sv_pq_values_drain(&c->collector.values, err);
}

/* Some writers start a page with a prefix of the previous page's last value. Such a page can only
 * be decoded after all the pages before it. */
static sv_status enter_carrying_page(sv_pq_column *c, size_t number, const sv_pq_location *location,
                                     sv_error *err)
{
    bool follows = c->page && c->page_number < number && has_prefixes(c->page);
    size_t earlier = follows ? c->page_number + 1 : 0;
    if (follows) {
        SV_TRY(drain_page(c, err));
    } else {
        SV_TRY(load_page(c, number, location, err));
        if (!has_prefixes(c->page))
            return SV_OK;
        SV_TRY(sv_pq_collector_open(&c->collector, err));
        if (!sv_pq_values_need_previous(&c->collector.values))
            return SV_OK;
        c->collector.values.last.size = 0;
    }
    for (; earlier < number; earlier++) {
        sv_pq_location earlier_location;
        SV_TRY(sv_pq_page_finder_get(&c->finder, earlier, &earlier_location, err));
        SV_TRY(load_page(c, earlier, &earlier_location, err));
        SV_TRY(drain_page(c, err));
    }
    return load_page(c, number, location, err);
}

static sv_status enter_page(sv_pq_column *c, size_t number, const sv_pq_location *location,
                            sv_error *err)
{
    if (sv_pq_may_carry_prefixes(c->chunk.reader->provenance))
        return enter_carrying_page(c, number, location, err);
    c->collector.values.last.size = 0;
    return load_page(c, number, location, err);
}

static bool has_asked_rows_ready(const sv_pq_column *c)
{
    uint64_t ready_end = c->location.first_row + c->page->ready_row_count;
    return ready_end == c->location.end_row ||
           !sv_row_hint_wants(&c->asked, ready_end, c->location.end_row);
}

/* Makes the current page the one in which the row starts, at or before that row. */
static sv_status seek_page(sv_pq_column *c, uint64_t row, sv_error *err)
{
    if (c->page && row >= c->next_row && row < c->location.end_row && has_asked_rows_ready(c))
        return SV_OK;
    size_t number;
    sv_pq_location location;
    uint64_t until = sv_pq_readahead_unseen(&c->chunk, &c->wanted);
    SV_TRY(sv_pq_page_finder_find(&c->finder, row, until, &number, err));
    SV_TRY(sv_pq_page_finder_get(&c->finder, number, &location, err));
    return enter_page(c, number, &location, err);
}

/* Counts the values up to this level of a flat page. */
static inline sv_status skip_levels(sv_pq_column *c, uint64_t level, sv_error *err)
{
    uint64_t first = c->next_level;
    c->next_level = level;
    return sv_hybrid_count(&c->definitions, first, level, c->chunk.leaf->max_definition,
                           &c->next_value, err);
}

static sv_status read_nullable_range(sv_pq_column *c, const sv_rows *levels, uint8_t *definitions,
                                     sv_error *err)
{
    SV_TRY(skip_levels(c, levels->first, err));
    sv_hybrid ahead = c->definitions;
    SV_TRY(sv_hybrid_read_levels(&ahead, levels->first, levels->count, definitions, err));
    uint64_t first = c->next_value;
    SV_TRY(skip_levels(c, levels->first + levels->count, err));
    return sv_pq_collector_take(&c->collector, &(sv_rows){first, NULL, c->next_value - first}, err);
}

/* Unpacks the levels between picks that are close together, and only counts those between others.
 */
static sv_status read_nullable_picks(sv_pq_column *c, const sv_rows *levels, uint8_t *definitions,
                                     sv_error *err)
{
    enum { MAX_UNPACKED = 512, WIDEST_UNPACKED_GAP = 16 };
    SV_TRY(sv_buffer_resize(&c->positions, levels->count, sizeof(uint32_t), err));
    uint32_t *positions = (uint32_t *)c->positions.data;
    uint8_t present = c->chunk.leaf->max_definition;
    size_t value_count = 0;
    for (size_t done = 0; done < levels->count;) {
        const uint32_t *picks = levels->picks + done;
        size_t count = 1;
        while (done + count < levels->count && picks[count] - picks[0] < MAX_UNPACKED &&
               picks[count] - picks[count - 1] <= WIDEST_UNPACKED_GAP)
            count++;
        uint8_t unpacked[MAX_UNPACKED];
        uint32_t ranks[MAX_UNPACKED];
        size_t length = picks[count - 1] - picks[0] + 1;
        SV_TRY(skip_levels(c, levels->first + picks[0], err));
        SV_TRY(sv_hybrid_read_levels(&c->definitions, c->next_level, length, unpacked, err));
        uint32_t rank = (uint32_t)c->next_value;
        for (size_t i = 0; i < length; i++) {
            ranks[i] = rank;
            rank += unpacked[i] == present;
        }
        for (size_t i = 0; i < count; i++, done++) {
            size_t at = picks[i] - picks[0];
            positions[value_count] = ranks[at];
            definitions[done] = unpacked[at];
            value_count += unpacked[at] == present;
        }
        c->next_value = rank;
        c->next_level += length;
    }
    return sv_pq_collector_take(&c->collector, &(sv_rows){0, positions, value_count}, err);
}

static sv_status read_flat(sv_pq_column *c, const sv_rows *rows, sv_error *err)
{
    SV_TRY(sv_buffer_resize(&c->batch_definitions, rows->count, 1, err));
    for (size_t done = 0; done < rows->count;) {
        SV_TRY(seek_page(c, sv_pq_row_at(rows, done), err));
        sv_rows levels = sv_pq_rows_before(rows, done, c->location.end_row);
        c->next_row = sv_pq_row_at(&levels, levels.count - 1) + 1;
        levels.first -= c->location.first_row;
        uint8_t *definitions = c->batch_definitions.data + done;
        if (c->page->value_count == c->page->row_count) {
            memset(definitions, c->chunk.leaf->max_definition, levels.count);
            SV_TRY(sv_pq_collector_take(&c->collector, &levels, err));
        } else if (levels.picks) {
            SV_TRY(read_nullable_picks(c, &levels, definitions, err));
        } else {
            SV_TRY(read_nullable_range(c, &levels, definitions, err));
        }
        done += levels.count;
    }
    return SV_OK;
}

/* Leaves the step empty at the end of the page. */
static sv_status unpack_step(sv_pq_column *c, sv_error *err)
{
    level_step *step = c->step;
    uint64_t first = c->next_level;
    step->next = 0;
    step->count = SV_MIN((uint64_t)c->page->header.level_count - first, (uint64_t)LEVEL_STEP);
    c->next_level += step->count;
    SV_TRY(sv_hybrid_read_levels(&c->repetitions, first, step->count, step->repetitions, err));
    return sv_hybrid_read_levels(&c->definitions, first, step->count, step->definitions, err);
}

/* Goes through the step until the end row is about to start, keeping what it passes if asked. */
static sv_status pass_levels(sv_pq_column *c, uint64_t end_row, bool keeps, sv_error *err)
{
    level_step *step = c->step;
    uint8_t present = c->chunk.leaf->max_definition;
    uint64_t row = c->next_row;
    size_t first = step->next, at = first, value_count = 0;
    for (; at < step->count; at++) {
        uint64_t started = row + (step->repetitions[at] == 0);
        if (started > end_row)
            break;
        row = started;
        value_count += step->definitions[at] == present;
    }
    sv_rows values = {.first = c->next_value, .count = value_count};
    step->next = at;
    c->next_row = row;
    c->next_value += value_count;
    if (!keeps)
        return SV_OK;
    SV_TRY(sv_buffer_append(&c->batch_definitions, step->definitions + first, at - first, err));
    SV_TRY(sv_buffer_append(&c->batch_repetitions, step->repetitions + first, at - first, err));
    return sv_pq_collector_take(&c->collector, &values, err);
}

/* Passes levels until the end row is about to start. A row may go on in the next page, unless the
 * offset index says that none does. */
static sv_status pass_rows(sv_pq_column *c, uint64_t end_row, bool keeps, sv_error *err)
{
    for (;;) {
        SV_TRY(pass_levels(c, end_row, keeps, err));
        if (c->step->next < c->step->count)
            return SV_OK;
        SV_TRY(unpack_step(c, err));
        if (c->step->count > 0)
            continue;
        if (c->next_row == end_row && c->finder.indexed)
            return SV_OK;
        sv_pq_location next;
        SV_TRY(sv_pq_page_finder_get(&c->finder, c->page_number + 1, &next, err));
        if (next.size_bytes == 0)
            return c->next_row == end_row ? SV_OK : fail_rows(err);
        SV_TRY(enter_page(c, c->page_number + 1, &next, err));
    }
}

static sv_status read_repeated(sv_pq_column *c, const sv_rows *rows, sv_error *err)
{
    if (!c->step)
        c->step = sv_alloc_zeroed(1, sizeof *c->step);
    if (!c->step)
        return sv_fail_memory(err);
    c->batch_definitions.size = c->batch_repetitions.size = 0;
    for (size_t done = 0; done < rows->count;) {
        uint64_t first_row = sv_pq_row_at(rows, done++), end_row = first_row + 1;
        for (; done < rows->count && sv_pq_row_at(rows, done) == end_row; done++)
            end_row++;
        SV_TRY(seek_page(c, first_row, err));
        SV_TRY(pass_rows(c, first_row, false, err));
        SV_TRY(pass_rows(c, end_row, true, err));
    }
    if (c->batch_definitions.size > UINT32_MAX)
        return sv_fail(err, SV_TOO_BIG, "a few rows hold more than 4 billion list items");
    return SV_OK;
}

static sv_status read_rows(sv_pq_column *c, const sv_rows *rows, bool counts_rows, sv_error *err)
{
    if (!c->finder.pin)
        SV_TRY(sv_pq_page_finder_open(&c->chunk, &c->window, counts_rows, &c->finder, err));
    sv_pq_collector_begin(&c->collector);
    return c->chunk.leaf->max_repetition ? read_repeated(c, rows, err) : read_flat(c, rows, err);
}

/* A hint without picks covers rows that may never be asked for. So a call for scattered rows reads
 * ahead only for its own rows, until such calls turn out to need page after page. */
static void choose_wanted(sv_pq_column *c, const sv_rows *rows)
{
    enum { CONVINCING_STREAK = 2 };
    uint64_t end_row = sv_pq_row_at(rows, rows->count - 1) + 1;
    bool is_hinted = rows->first >= c->hint.first_row && end_row <= c->hint.end_row;
    c->asked = (sv_row_hint){rows->first, end_row, rows->picks, rows->count, false};
    bool follows_hint =
        is_hinted && (c->hint.picks || !rows->picks || c->streak >= CONVINCING_STREAK);
    c->wanted = follows_hint ? c->hint : c->asked;
    c->collector.expected_count =
        c->wanted.picks ? c->wanted.pick_count : c->wanted.end_row - c->wanted.first_row;
}

static sv_status read_batch(sv_pq_column *c, const sv_rows *rows, sv_pq_column_batch *out,
                            sv_error *err)
{
    choose_wanted(c, rows);
    sv_status status = read_rows(c, rows, false, err);
    if (status == SV_CORRUPT && c->finder.trusts_row_counts) {
        /* The offset index or the V2 headers may be wrong while the pages are sound. */
        sv_pq_page_finder_close(&c->finder);
        c->page = NULL;
        status = read_rows(c, rows, true, err);
    }
    SV_TRY(status);
    sv_spill_record_held(&c->held_bytes,
                         c->window.buffer.capacity + sv_pq_collector_held_bytes(&c->collector));
    out->definitions = c->batch_definitions.data;
    out->repetitions = c->batch_repetitions.data;
    out->level_count = c->batch_definitions.size;
    return sv_pq_collector_finish(&c->collector, out->definitions, out->level_count, &out->vector,
                                  err);
}

sv_status sv_pq_column_read(sv_pq_column *column, const sv_rows *rows, sv_pq_column_batch *out,
                            sv_error *err)
{
    return sv_pq_chunk_add_context(&column->chunk, read_batch(column, rows, out, err), err);
}

sv_status sv_pq_column_open(const sv_chunk *source, size_t leaf, const sv_row_hint *hint,
                            sv_pq_column **out, sv_error *err)
{
    sv_pq_chunk chunk;
    SV_TRY(sv_pq_chunk_of_leaf(source, leaf, &chunk, err));
    sv_pq_column *c = *out = sv_alloc(sizeof *c);
    if (!c)
        return sv_fail_memory(err);
    *c = (sv_pq_column){
        .chunk = chunk,
        .hint = *hint,
        .window = {.file = source->reader->file, .io = source->io},
        .collector = {.chunk = &c->chunk, .window = &c->window, .is_hot = hint->is_hot},
    };
    return SV_OK;
}

void sv_pq_column_close(sv_pq_column *column)
{
    if (!column)
        return;
    sv_spill_record_held(&column->held_bytes, 0);
    sv_pq_collector_free(&column->collector);
    sv_cached_release(column->pin);
    sv_pq_page_finder_close(&column->finder);
    sv_pq_window_free(&column->window);
    sv_free(column->step);
    sv_buffer_free(&column->batch_definitions);
    sv_buffer_free(&column->batch_repetitions);
    sv_buffer_free(&column->positions);
    sv_free(column);
}
