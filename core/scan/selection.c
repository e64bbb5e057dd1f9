#include "core/scan/selection.h"

sv_status sv_selection_reserve(sv_selection *selection, uint32_t capacity, sv_error *err)
{
    *selection = (sv_selection){.picks = sv_alloc_array(capacity, sizeof(uint32_t))};
    return selection->picks ? SV_OK : sv_fail_memory(err);
}

void sv_selection_free(sv_selection *selection)
{
    sv_free(selection->picks);
    *selection = (sv_selection){0};
}

uint32_t sv_selection_find(const sv_selection *selection, uint32_t row)
{
    if (!selection->picks)
        return SV_MIN(row - SV_MIN(row, selection->first), selection->count);
    uint32_t low = 0, high = selection->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (selection->picks[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sv_selection_append(sv_selection *selection, const sv_selection *from, uint32_t begin,
                         uint32_t end)
{
    uint32_t *to = selection->picks + selection->count;
    if (from->picks)
        memcpy(to, from->picks + begin, (end - begin) * sizeof *to);
    else
        for (uint32_t row = from->first + begin; row < from->first + end; row++)
            *to++ = row;
    selection->count += end - begin;
}

static sv_status merge(const sv_selection *a, const sv_selection *b, sv_selection *out,
                       sv_error *err)
{
    SV_TRY(sv_selection_reserve(out, a->count + b->count, err));
    uint32_t i = 0, j = 0;
    while (i < a->count && j < b->count) {
        uint32_t from_a = sv_selection_row(a, i), from_b = sv_selection_row(b, j);
        out->picks[out->count++] = SV_MIN(from_a, from_b);
        i += from_a < from_b;
        j += from_a >= from_b;
    }
    sv_selection_append(out, a, i, a->count);
    sv_selection_append(out, b, j, b->count);
    return SV_OK;
}

sv_status sv_selection_unite(sv_selection *selection, sv_selection *more, sv_error *err)
{
    sv_selection old = *selection;
    sv_status status = SV_OK;
    if (old.count == 0) {
        *selection = *more;
        *more = old;
    } else if (more->count > 0) {
        status = merge(&old, more, selection, err);
        sv_selection_free(&old);
    }
    sv_selection_free(more);
    return status;
}

sv_status sv_selection_subtract(const sv_selection *selection, const sv_selection *some,
                                sv_selection *out, sv_error *err)
{
    SV_TRY(sv_selection_reserve(out, selection->count - some->count + 1, err));
    uint32_t i = 0;
    for (uint32_t j = 0; j < some->count; i++) {
        uint32_t row = sv_selection_row(selection, i);
        bool is_taken = row == sv_selection_row(some, j);
        out->picks[out->count] = row;
        out->count += !is_taken;
        j += is_taken;
    }
    sv_selection_append(out, selection, i, selection->count);
    return SV_OK;
}

sv_status sv_selection_pack(const sv_selection *selection, uint32_t row_count,
                            sv_packed_selection **out, sv_error *err)
{
    uint32_t count = selection->count < row_count ? selection->count : 0;
    size_t pick_bytes = count * sizeof(uint32_t),
           bitmap_bytes = (row_count / 64 + 1) * sizeof(uint64_t);
    sv_packed_selection *packed = *out =
        sv_alloc_zeroed(1, sizeof *packed + SV_MIN(pick_bytes, bitmap_bytes));
    if (!packed)
        return sv_fail_memory(err);
    packed->count = selection->count;
    packed->is_bitmap = bitmap_bytes < pick_bytes;
    if (!packed->is_bitmap)
        sv_selection_append(&(sv_selection){.picks = (uint32_t *)packed->words}, selection, 0,
                            count);
    for (uint32_t i = 0; packed->is_bitmap && i < count; i++) {
        uint32_t row = sv_selection_row(selection, i);
        packed->words[row / 64] |= (uint64_t)1 << row % 64;
    }
    return SV_OK;
}

sv_status sv_selection_unpack(const sv_packed_selection *packed, uint32_t begin, uint32_t end,
                              sv_selection *out, sv_error *err)
{
    if (packed->is_bitmap)
        return sv_selection_of_bits(packed->words, begin, end, out, err);
    SV_TRY(sv_selection_reserve(out, end - begin, err));
    sv_selection_append(out, &(sv_selection){.picks = (uint32_t *)packed->words}, begin, end);
    return SV_OK;
}

sv_status sv_selection_of_bits(const uint64_t *bits, uint32_t begin, uint32_t end,
                               sv_selection *out, sv_error *err)
{
    SV_TRY(sv_selection_reserve(out, end - begin, err));
    for (uint32_t at = 0, number = 0; number < end; at++)
        for (uint64_t word = bits[at]; word && number < end; word &= word - 1, number++)
            if (number >= begin)
                out->picks[number - begin] = at * 64 + (uint32_t)__builtin_ctzll(word);
    out->count = end - begin;
    return SV_OK;
}

sv_row_hint sv_selection_hint(const sv_selection *selection, uint64_t first_row)
{
    uint32_t first = sv_selection_row(selection, 0);
    uint32_t end = sv_selection_row(selection, selection->count - 1) + 1;
    if (end - first == selection->count)
        return (sv_row_hint){.first_row = first_row + first, .end_row = first_row + end};
    return (sv_row_hint){first_row, first_row + end, selection->picks, selection->count, false};
}

sv_rows sv_selection_rows(const sv_selection *selection, uint64_t first_row, uint32_t at,
                          uint32_t count)
{
    uint32_t first = sv_selection_row(selection, at);
    if (sv_selection_row(selection, at + count - 1) - first == count - 1)
        return (sv_rows){.first = first_row + first, .count = count};
    return (sv_rows){first_row, selection->picks + at, count};
}
