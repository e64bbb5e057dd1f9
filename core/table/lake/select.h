/* select.h: finds the files that a filter may need, from a table's metadata alone, and opens only
 * those. Each format supplies the walk and the evidence. */
#pragma once
#include "core/table/lake/part.h"
#include "core/table/table.h"

/* A live file that the filter does not exclude. Its entry has no statistics any more. */
typedef struct {
    sv_lake_entry entry;
    const char *location;
    size_t list; /* in which it was found */
} sv_candidate;

/* What one list has yielded so far. */
typedef struct {
    const sv_lake *lake;
    size_t list;
    const sv_filter *filter; /* or NULL */
    const sv_waiter *waiter;
    sv_pruned pruned;
    sv_arena arena;
    sv_buffer candidates;
} sv_lake_walk;

/* Some rows to judge: one file's, or without an entry all of a list's. */
typedef struct {
    const sv_lake *lake;
    size_t list;
    const sv_lake_entry *entry;
    sv_arena *scratch;
} sv_subject;

typedef struct sv_lake_format {
    /* Calls sv_walk_visit for each live entry of walk->list. */
    sv_status (*walk)(sv_lake_walk *walk, sv_error *err);

    /* Starts to fetch what `walk` will read from a remote store. May be NULL. */
    void (*prefetch)(const sv_lake_walk *walk);

    /* The location (files.h) that a recorded path stands for; NULL on failure. */
    const char *(*locate)(const sv_lake *lake, const char *path, sv_arena *arena);

    /* Narrows the summary of a field that sv_lake_has_statistics to what the metadata proves. */
    void (*summarise)(const sv_subject *subject, const sv_field *field, sv_summary *summary);

    /* Whether the test holds in none of the rows, for a reason that no summary can express. May be
     * NULL. */
    bool (*refutes)(const sv_subject *subject, const sv_test *test);

    /* Appends an sv_constant for each of the file's partition values, with bytes in the arena. */
    sv_status (*constants)(const sv_lake *lake, const sv_candidate *file, sv_arena *arena,
                           sv_buffer *to, sv_error *err);

    /* Sets out[i] for each of the files that has deletes, and makes the table keep them alive. */
    sv_status (*find_deletes)(const sv_lake *lake, const sv_table_request *request,
                              const sv_candidate *files, size_t count, sv_table *table,
                              const sv_deletes **out, sv_error *err);
} sv_lake_format;

/* Keeps the entry if the filter may need it. */
SV_MUST_USE sv_status sv_walk_visit(sv_lake_walk *walk, const sv_lake_entry *entry, sv_error *err);

/* Whether the filter may need anything in the list, by what is known of it as a whole. */
SV_MUST_USE sv_status sv_walk_may_match(const sv_lake_walk *walk, bool *out, sv_error *err);

/* The candidates of some lists, in the order of their locations. Zeroed, it is empty. */
typedef struct {
    sv_candidate *items;
    size_t count;
    sv_pruned pruned;
    sv_lake_walk *walks;
    size_t walk_count;
} sv_candidates;

/* Walks the lists in parallel. Free *out on failure too. */
SV_MUST_USE sv_status sv_lake_gather(const sv_lake *lake, size_t first_list, size_t list_count,
                                     const sv_table_request *request, sv_candidates *out,
                                     sv_error *err);
void sv_candidates_free(sv_candidates *candidates);

/* A table source's select. */
SV_MUST_USE sv_status sv_lake_select(const sv_snapshot *snapshot, const sv_table_request *request,
                                     sv_table *table, sv_error *err);
