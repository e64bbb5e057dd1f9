#include "core/scan/slices.h"

#include "core/scan/prune/planner.h"
#include "core/table/judge.h"

/* Large enough that threads seldom share a page or a dictionary, and small enough that a file
 * with one row group keeps them all busy. Parquet output follows these cuts. */
#define MOST_SLICE_ROWS ((uint64_t)1 << 17)
#define MOST_SLICE_RAW_BYTES (16 * SV_MIB)

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

static sv_status cut_region(const sv_region *region, sv_slice slice, bool matches_whole,
                            sv_buffer *slices, sv_error *err)
{
    uint64_t count = SV_MAX(divide_up(region->row_count, MOST_SLICE_ROWS),
                            divide_up(region->raw_bytes, MOST_SLICE_RAW_BYTES));
    count = SV_MIN(count, region->row_count);
    uint64_t rows_each = divide_up(region->row_count, count);
    if (count > sv_memory_limit() / sizeof(sv_slice_state))
        return sv_fail_memory(err);
    SV_TRY(sv_buffer_reserve(slices, count * sizeof(sv_slice_state), err));
    for (; slice.first_row < region->row_count; slice.first_row += slice.row_count) {
        slice.row_count = (uint32_t)SV_MIN(rows_each, region->row_count - slice.first_row);
        sv_slice_state state = {slice, matches_whole ? slice.row_count : SV_UNCOUNTED, 0};
        SV_TRY(sv_buffer_append(slices, &state, sizeof state, err));
    }
    return SV_OK;
}

static sv_status cut_table(const sv_query *query, sv_buffer *slices, sv_error *err)
{
    const sv_table *table = query->table;
    size_t regions_before = 0;
    bool judges_files = query->filter && !(query->off & 1U << SV_STEP_CONSTANT);
    sv_verdict verdict = query->filter ? SV_SOME : SV_ALL;
    size_t start = query->only_file ? (size_t)(query->only_file - table->files) : 0;
    size_t stop = query->only_file ? start + 1 : table->file_count;
    for (size_t number = start; number < stop; number++) {
        const sv_table_file *file = &table->files[number];
        if (judges_files && (number == start || !sv_table_files_share_constants(file, file - 1)))
            SV_TRY(sv_filter_judge_file(query->filter, file, table->schema, &verdict, NULL, err));
        bool is_all_live = !query->within && (!file->deletes || query->includes_deleted);
        bool matches_whole = verdict == SV_ALL && is_all_live && query->sample_share == 0;
        for (size_t i = 0; verdict != SV_NONE && i < file->region_count; i++) {
            sv_slice first = {.file = number, .region = i, .region_number = regions_before + i};
            SV_TRY(cut_region(&file->regions[i], first, matches_whole, slices, err));
        }
        regions_before += file->region_count;
    }
    sv_slice_state end = {.matches = SV_UNCOUNTED};
    return sv_buffer_append(slices, &end, sizeof end, err);
}

sv_status sv_slices_cut(const sv_query *query, sv_io_counts *counts, sv_slices *out, sv_error *err)
{
    *out = (sv_slices){.id = sv_unique_id(), .query = *query, .counts = counts};
    SV_TRY(sv_program_build(query->filter, &out->program, err));
    sv_buffer items = {0};
    sv_status status = cut_table(query, &items, err);
    out->items = (sv_slice_state *)items.data;
    if (status == SV_OK)
        out->count = items.size / sizeof(sv_slice_state) - 1;
    return status;
}

static void free_plan(void *plan)
{
    sv_plan_free(plan);
}

static sv_cache_key plan_key(const sv_slices *slices, size_t slice)
{
    static const sv_cache_kind plans = {.destroy = free_plan, .is_transient = true};
    return (sv_cache_key){
        .kind = &plans, .owner = slices->id, .part = {slices->items[slice].bounds.region_number}};
}

void sv_slices_free(sv_slices *slices)
{
    for (size_t slice = 0; slices->query.filter && slice < slices->count; slice++) {
        sv_cache_key key = plan_key(slices, slice);
        if (slices->items[slice].matches != SV_UNCOUNTED)
            sv_cache_drop(&key);
    }
    sv_program_free(&slices->program);
    sv_free(slices->items);
}

sv_region_context sv_slices_context(const sv_slices *slices, size_t slice, sv_io *io)
{
    const sv_slice *bounds = &slices->items[slice].bounds;
    return (sv_region_context){.query = &slices->query,
                               .program = &slices->program,
                               .scan_id = slices->id,
                               .file = bounds->file,
                               .region = bounds->region,
                               .io = io,
                               .asker_id = slices->asker_id};
}

sv_status sv_slices_add_context(const sv_slices *slices, size_t slice, sv_status status,
                                sv_error *err)
{
    return sv_table_add_context(slices->query.table, slices->items[slice].bounds.file, status, err);
}

static sv_status load_plan(void *where, void **value, sv_error *err)
{
    sv_plan *plan = NULL;
    SV_TRY(sv_plan_make(where, &plan, err));
    *value = plan;
    return SV_OK;
}

sv_status sv_slices_plan(const sv_slices *slices, size_t slice, sv_io *io, sv_cached **out,
                         sv_error *err)
{
    sv_region_context where = sv_slices_context(slices, slice, io);
    sv_cache_key key = plan_key(slices, slice);
    sv_status status = sv_cache_await(&key, load_plan, &where, sv_io_waiter(io), out, err);
    return sv_slices_add_context(slices, slice, status, err);
}
