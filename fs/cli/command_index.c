/* command_index.c: sievefs index, which builds, lists and drops data indexes on disk. */
#include <inttypes.h>
#include <stdio.h>

#include "core/index/on_disk.h"
#include "core/view/options.h"
#include "fs/cli/command.h"
#include "fs/cli/progress.h"
#include "fs/log.h"

enum { LIST_SWITCH, DROP_SWITCH };

typedef struct {
    const sv_invocation *invocation;
    const char *table;
    const char *columns; /* NULL: all */
    sv_arena arena;
    sv_progress progress;
    _Atomic uint64_t half_rows_done;
    uint64_t row_count;
} indexing;

static sv_status find_keys(indexing *self, const sv_query *query, sv_columns *out, sv_error *err)
{
    char *rest = sv_arena_printf(&self->arena, "%s", self->columns);
    const char **names = sv_arena_alloc(&self->arena, strlen(self->columns) + 1, sizeof *names);
    if (!rest || !names)
        return sv_fail_memory(err);
    size_t count = 0;
    while (rest)
        names[count++] = strsep(&rest, ",");
    return sv_columns_pick((sv_names){names, count}, &query->table->columns, &self->arena, out,
                           err);
}

typedef struct {
    char text[SV_LINE_BYTES / 2]; /* such as "orders status,priority" */
} index_name;

static index_name name_of(const indexing *self, const sv_columns *keys)
{
    index_name name;
    snprintf(name.text, sizeof name.text, "%s", self->table);
    for (size_t i = 0; i < keys->count; i++) {
        size_t used = strlen(name.text);
        snprintf(name.text + used, sizeof name.text - used, "%c%s", i ? ',' : ' ',
                 keys->items[i].name);
    }
    return name;
}

/* A file without rows gets no index. */
static size_t count_indexable(const sv_table *table)
{
    size_t count = 0;
    for (size_t file = 0; file < table->file_count; file++)
        count += table->files[file].row_count > 0;
    return count;
}

static void print_state(const indexing *self, const sv_query *query, const sv_columns *keys)
{
    size_t current_count = 0;
    uint64_t total_bytes = 0;
    for (size_t file = 0; file < query->table->file_count; file++) {
        uint64_t size_bytes = 0;
        if (sv_disk_index_is_current(query->index_directory,
                                     &(sv_index_subject){query->table, file, *keys}, &size_bytes)) {
            current_count++;
            total_bytes += size_bytes;
        }
    }
    sv_print_line("%s: current for %zu of %zu files, %" PRIu64 " bytes", name_of(self, keys).text,
                  current_count, count_indexable(query->table), total_bytes);
}

static bool show_progress(void *context)
{
    indexing *self = context;
    sv_progress_update(&self->progress, self->half_rows_done / 2, self->row_count);
    return false;
}

static sv_status build(indexing *self, const sv_query *query, const sv_columns *keys, sv_error *err)
{
    size_t built_count = 0;
    self->row_count = query->table->row_count;
    sv_progress_start(&self->progress, "rows indexed");
    sv_status status = sv_disk_index_update(query, keys, &(sv_waiter){show_progress, self},
                                            &self->half_rows_done, &built_count, err);
    sv_progress_clear(&self->progress);
    SV_TRY(status);
    sv_print_line("%s: built for %zu of %zu files", name_of(self, keys).text, built_count,
                  count_indexable(query->table));
    return SV_OK;
}

static sv_status use_table(void *context, const sv_query *query, sv_error *err)
{
    indexing *self = context;
    sv_columns named, *indexes = &named;
    size_t count = 1;
    SV_TRY(self->columns ? find_keys(self, query, &named, err)
                         : sv_disk_indexes(query, &self->arena, &indexes, &count, err));
    for (size_t i = 0; i < count; i++) {
        if (self->invocation->has_switch[LIST_SWITCH]) {
            print_state(self, query, &indexes[i]);
        } else if (self->invocation->has_switch[DROP_SWITCH]) {
            SV_TRY(sv_disk_index_drop(query, &indexes[i], err));
            sv_print_line("%s: dropped", name_of(self, &indexes[i]).text);
        } else {
            SV_TRY(build(self, query, &indexes[i], err));
        }
    }
    return SV_OK;
}

/* Goes on after a table that fails, so that it hides no other from --list. */
static bool use_tables(indexing *self, sv_catalog *catalog)
{
    sv_names tables = {&self->invocation->operands[1], 1}, views;
    sv_error err;
    if (self->invocation->operand_count == 1 &&
        sv_catalog_names(catalog, &self->arena, &tables, &views, &err) != SV_OK) {
        sv_log_failure(NULL, &err);
        return false;
    }
    bool went_well = true;
    for (size_t i = 0; i < tables.count; i++) {
        self->table = tables.items[i];
        if (sv_catalog_with_table(catalog, self->table, use_table, self, &err) != SV_OK) {
            sv_log_failure(self->table, &err);
            went_well = false;
        }
    }
    return went_well;
}

static int run(const sv_invocation *invocation)
{
    bool lists = invocation->has_switch[LIST_SWITCH], drops = invocation->has_switch[DROP_SWITCH];
    size_t least_operands = lists ? 1 : drops ? 2 : 3;
    if ((lists && drops) || invocation->operand_count < least_operands) {
        sv_log(LOG_ERR, "%s", lists ? "--list and --drop exclude each other" : "too few arguments");
        return SV_EXIT_USAGE;
    }
    indexing self = {.invocation = invocation,
                     .columns = invocation->operand_count == 3 ? invocation->operands[2] : NULL};
    sv_catalog *catalog = NULL;
    sv_error err;
    if (sv_options_open_catalog(&invocation->options, invocation->operands[0], &catalog, &err) !=
        SV_OK) {
        sv_log_failure(NULL, &err);
        return SV_EXIT_FAILURE;
    }
    bool went_well = use_tables(&self, catalog);
    sv_catalog_close(catalog);
    sv_arena_free(&self.arena);
    return went_well && fflush(stdout) == 0 ? SV_EXIT_OK : SV_EXIT_FAILURE;
}

const sv_command sv_index_command = {
    .name = "index",
    .synopsis = "[-c FILE] [--list | --drop] SOURCE [TABLE [COL[,COL...]]]",
    .summary = "Build a data index for each file that lacks a current one; or list or drop them.",
    .switches = {[LIST_SWITCH] = "--list", [DROP_SWITCH] = "--drop"},
    .min_operands = 1,
    .max_operands = 3,
    .run = run,
};
