#include "core/scan/prune/verdicts.h"

sv_status sv_verdicts_extend(sv_verdicts *verdicts, uint64_t end_row, sv_verdict verdict,
                             sv_error *err)
{
    size_t count = sv_run_count(verdicts);
    if (end_row <= sv_run_start(verdicts, count))
        return SV_OK;
    if (count > 0 && sv_runs(verdicts)[count - 1].verdict == verdict)
        verdicts->storage.size -= sizeof(sv_run);
    return sv_buffer_append(&verdicts->storage, &(sv_run){end_row, verdict}, sizeof(sv_run), err);
}

void sv_verdicts_free(sv_verdicts *verdicts)
{
    sv_buffer_free(&verdicts->storage);
}

static sv_verdict merge_verdict(sv_verdict first, sv_merge how, sv_verdict second)
{
    switch (how) {
    case SV_MERGE_AND:
        return SV_MIN(first, second);
    case SV_MERGE_OR:
        return SV_MAX(first, second);
    case SV_MERGE_REFINE:
        return first == SV_SOME ? second : first;
    default:
        return first == SV_SOME && second == SV_SOME ? SV_SOME : SV_NONE;
    }
}

sv_status sv_verdicts_merge(sv_verdicts *verdicts, sv_merge how, const sv_verdicts *other,
                            sv_error *err)
{
    sv_verdicts merged = {0};
    for (size_t i = 0, j = 0; i < sv_run_count(verdicts) && j < sv_run_count(other);) {
        sv_run first = sv_runs(verdicts)[i], second = sv_runs(other)[j];
        uint64_t end_row = SV_MIN(first.end_row, second.end_row);
        sv_status status = sv_verdicts_extend(
            &merged, end_row, merge_verdict(first.verdict, how, second.verdict), err);
        if (status != SV_OK) {
            sv_verdicts_free(&merged);
            return status;
        }
        i += first.end_row == end_row;
        j += second.end_row == end_row;
    }
    sv_verdicts_free(verdicts);
    *verdicts = merged;
    return SV_OK;
}

size_t sv_verdicts_find(const sv_verdicts *verdicts, uint64_t row)
{
    size_t low = 0, high = sv_run_count(verdicts);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sv_runs(verdicts)[middle].end_row <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t sv_verdicts_count(const sv_verdicts *verdicts, sv_verdict verdict, uint64_t first_row,
                           uint64_t end_row)
{
    uint64_t count = 0, row = first_row;
    for (size_t i = sv_verdicts_find(verdicts, row); i < sv_run_count(verdicts) && row < end_row;
         i++) {
        uint64_t next = SV_MIN(sv_runs(verdicts)[i].end_row, end_row);
        count += sv_runs(verdicts)[i].verdict == verdict ? next - row : 0;
        row = next;
    }
    return count;
}
