/* verdicts.h: a verdict for every row of a region, as runs. Normal form: no run is empty, and
 * neighbours differ. A zeroed list is empty and ready to be extended. */
#pragma once
#include "core/column/summary.h"

typedef struct {
    uint64_t end_row; /* it starts where the one before ends */
    sv_verdict verdict;
} sv_run;

typedef struct {
    sv_buffer storage;
} sv_verdicts;

static inline const sv_run *sv_runs(const sv_verdicts *verdicts)
{
    return (const sv_run *)verdicts->storage.data;
}

static inline size_t sv_run_count(const sv_verdicts *verdicts)
{
    return verdicts->storage.size / sizeof(sv_run);
}

static inline uint64_t sv_run_start(const sv_verdicts *verdicts, size_t run)
{
    return run ? sv_runs(verdicts)[run - 1].end_row : 0;
}

/* Gives the verdict to the rows from the list's end up to end_row, if there are any. */
SV_MUST_USE sv_status sv_verdicts_extend(sv_verdicts *verdicts, uint64_t end_row,
                                         sv_verdict verdict, sv_error *err);
void sv_verdicts_free(sv_verdicts *verdicts);

typedef enum {
    SV_MERGE_AND,
    SV_MERGE_OR,
    SV_MERGE_REFINE, /* the other list settles what this one leaves open */
    SV_MERGE_OPEN,   /* SV_SOME where both are, else SV_NONE */
} sv_merge;

/* Merges another list over the same rows into *verdicts. */
SV_MUST_USE sv_status sv_verdicts_merge(sv_verdicts *verdicts, sv_merge how,
                                        const sv_verdicts *other, sv_error *err);

/* The run that holds the row, or the count of runs. */
size_t sv_verdicts_find(const sv_verdicts *verdicts, uint64_t row);

/* How many rows from first_row to before end_row have this verdict. */
uint64_t sv_verdicts_count(const sv_verdicts *verdicts, sv_verdict verdict, uint64_t first_row,
                           uint64_t end_row);
