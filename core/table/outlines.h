/* outlines.h: keeps in the disk cache what a table needs of many footers, so that another process
 * need not open their files. One local footer is as quick to read as an entry, so each entry is for
 * a run of neighbouring files, and is found by the versions of them all.
 *
 * Schemas are not stored. An outline names an earlier file of its run that has the same schema, and
 * only that file's footer is read. Nothing here fails: a file without an outline is just read. */
#pragma once
#include "core/table/table_file.h"

/* An entry holds one for each file of its run, and then all of their regions. */
typedef struct {
    uint32_t model; /* the first file in the run with this schema; itself if it has to be read */
    uint32_t format;
    uint64_t region_count;
} sv_outline;

/* Zeroed, it is empty. */
typedef struct {
    sv_table_file *const *files;
    sv_buffer runs;
} sv_outlines;

/* Looks for the files' outlines, and marks in `has_outline` each file that needs no read if its
 * model can be read. Borrows the files. */
void sv_outlines_find(sv_table_file *const *files, size_t count, bool *has_outline,
                      sv_outlines *out);

/* Describes the files whose models have been read, with regions in the arena. Returns how many. */
size_t sv_outlines_apply(const sv_outlines *outlines, sv_arena *arena);

/* Once all footers are read, stores the runs that were not found. */
void sv_outlines_keep(const sv_outlines *outlines);

void sv_outlines_free(sv_outlines *outlines);

/* Whether the bytes, which must be aligned, are an entry for so many files. Public for tests. */
bool sv_outlines_are_valid(sv_bytes entry, size_t file_count);
