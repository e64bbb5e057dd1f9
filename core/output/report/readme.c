/* readme.c: README.txt, which tells a newcomer what is here and what to try next. */
#include <ctype.h>

#include "core/base/utf8.h"
#include "core/output/report/paths.h"
#include "core/output/report/report.h"
#include "core/output/report/report_text.h"

enum { MOST_NAME_WIDTH = 40, MOST_COLUMNS_TRIED = 16, MOST_EXAMPLE_BYTES = 40 };

static void write_summary(sv_report_text *report, const sv_output_request *subject)
{
    const sv_query *query = subject->query;
    const sv_snapshot *table = subject->snapshot;
    sv_report_printf(report, "%s ", subject->is_named_view ? "View" : "Table");
    sv_report_plain(report, sv_bytes_of(subject->name));
    if (!subject->is_named_view && table->has_totals)
        sv_report_printf(report, ": %s row%s in %s file%s, %s",
                         sv_figure_count(table->row_count).text, sv_plural(table->row_count),
                         sv_figure_count(table->file_count).text, sv_plural(table->file_count),
                         sv_figure_bytes(table->size_bytes).text);
    sv_report_printf(report, "\nFilter: ");
    sv_report_plain(report, sv_bytes_of(subject->filter ? subject->filter->text : "none"));
    sv_report_printf(report, "\n");
    if (query->sample_share > 0)
        sv_report_printf(report, "Sample: %g of the rows\n", query->sample_share);
    if (query->offset)
        sv_report_printf(report, "Offset: %s\n", sv_figure_count(query->offset).text);
    if (query->limit != SV_NO_LIMIT)
        sv_report_printf(report, "Limit: %s\n", sv_figure_count(query->limit).text);
    for (size_t i = 0; !subject->is_named_view && i < table->warnings.count; i++) {
        sv_report_printf(report, "Warning: ");
        sv_report_plain(report, sv_bytes_of(table->warnings.items[i]));
        sv_report_printf(report, "\n");
    }
}

static void write_columns(sv_report_text *report, const sv_columns *columns)
{
    size_t width = 0;
    for (size_t i = 0; i < columns->count; i++)
        width = SV_MAX(width, strnlen(columns->items[i].name, MOST_NAME_WIDTH));
    sv_report_printf(report, "\nColumns\n");
    for (size_t i = 0; i < columns->count; i++) {
        sv_report_printf(report, "  ");
        sv_report_plain(report, sv_bytes_of(columns->items[i].name));
        sv_report_tab(report, width + 4);
        sv_report_type(report, columns->items[i].field);
        sv_report_printf(report, "\n");
    }
}

static void write_files(sv_report_text *report, const sv_output_request *subject)
{
    sv_report_printf(
        report,
        "\nFiles, which open by name even if not listed\n"
        "  data.csv  data.tsv  data.jsonl  data.parquet   the rows\n"
        "  data.dat  copybook.cpy                         fixed-width records, with @widths\n"
        "  stream.csv  stream.tsv  stream.jsonl           the rows, for pipelines\n"
        "  count.txt  schema.json  schema.sql             how many rows; the columns\n"
        "  explain.txt  explain.json                      what a scan skips\n");
    if (!subject->is_named_view)
        sv_report_printf(
            report, "  layout.txt                                     how the source is stored\n");
    if (!subject->is_named_view && subject->snapshot->source->history)
        sv_report_printf(
            report, "  history.txt                                    versions for @version.N\n");
    sv_report_printf(report, "\nstream.* shows size 0, so programs that trust a size take it for "
                             "empty (DuckDB, DataFusion,\n"
                             "git, tar, rsync), and sort is slow on it: give them data.*.\n");
    if (subject->hides_data)
        sv_report_printf(
            report,
            "\nThis table is larger than list_limit, so data.csv and data.parquet are not listed\n"
            "here: `ls -l` would have to work out their sizes. They still open by name.\n");
}

/* A column to show filters on, and if metadata offers one, a value of it. */
typedef struct {
    const sv_column *column;
    const sv_value *value;
} example_value;

static bool is_short(const sv_field *field, const sv_value *value)
{
    return sv_type_storage(&field->type) != SV_STORAGE_BYTES ||
           (field->type.kind == SV_KIND_TEXT && value->bytes.size <= MOST_EXAMPLE_BYTES);
}

static sv_status find_value(const sv_reader *reader, const sv_columns *columns, sv_io *io,
                            sv_arena *arena, example_value *out, sv_error *err)
{
    for (size_t i = 0; i < SV_MIN(columns->count, MOST_COLUMNS_TRIED); i++) {
        const sv_column *column = &columns->items[i];
        if (sv_type_is_nested(&column->field->type) || column->field->unreadable ||
            !column->name[0] || strlen(column->name) > MOST_EXAMPLE_BYTES)
            continue;
        sv_chunk chunk = {.reader = reader, .field = column->field, .io = io};
        sv_range_summaries ranges = {0};
        SV_TRY(reader->ops->statistics(&chunk, arena, &ranges, err));
        const sv_summary *summary = ranges.count ? &ranges.items[0].summary : NULL;
        if (summary && summary->has_min && is_short(column->field, &summary->min)) {
            *out = (example_value){column, &summary->min};
            break;
        }
    }
    return SV_OK;
}

/* Starts a path in a buffer of its own, so that end_example can quote it as a whole. */
static sv_report_text start_example(sv_report_text *report, const sv_output_request *subject,
                                    sv_buffer *path)
{
    sv_report_text example = {path, report->err, report->status};
    sv_report_printf(&example, "%s/", subject->name);
    return example;
}

static bool is_plain_in_shell(uint8_t byte)
{
    return (byte < 0x80 && isalnum(byte)) || (byte && strchr("/._@%=,:+-", byte));
}

/* Writes the path as one word of a shell, so that it can be pasted into one whatever it holds. Only
 * bash's $'...' can spell a control character on one line. */
static void end_example(sv_report_text *report, const sv_report_text *example)
{
    sv_bytes path = {example->to->data, example->to->size};
    report->status = example->status;
    bool is_plain = true, is_printable = true;
    for (size_t i = 0; i < path.size; i++)
        is_plain &= is_plain_in_shell(path.data[i]);
    for (size_t at = 0, size; at < path.size && is_printable; at += size) {
        uint32_t code_point = 0;
        size = sv_utf8_next((sv_bytes){path.data + at, path.size - at}, &code_point);
        is_printable = size > 0 && !sv_is_control(code_point);
    }
    sv_report_printf(report, "  %s%s",
                     is_plain       ? ""
                     : is_printable ? "'"
                                    : "$'",
                     path.size && path.data[0] == '-' ? "./" : "");
    for (size_t i = 0; i < path.size; i++) {
        if (is_printable && path.data[i] == '\'')
            sv_report_printf(report, "'\\''");
        else
            sv_report_printf(report,
                             is_printable || is_plain_in_shell(path.data[i]) ? "%c" : "\\x%02X",
                             path.data[i]);
    }
    sv_report_printf(report, "%s\n", is_plain ? "" : "'");
    sv_buffer_free(example->to);
}

static void write_column_example(sv_report_text *report, const sv_output_request *subject,
                                 const char *before, const sv_column *column, const char *after)
{
    sv_report_text example = start_example(report, subject, &(sv_buffer){0});
    sv_report_printf(&example, "%s", before);
    if (column)
        SV_REPORT_TRY(&example, sv_path_append_column(column, example.to, example.err));
    sv_report_printf(&example, "%s", after);
    end_example(report, &example);
}

static void write_value_example(sv_report_text *report, const sv_output_request *subject,
                                example_value found, const char *operator_text, const char *after)
{
    sv_report_text example = start_example(report, subject, &(sv_buffer){0});
    SV_REPORT_TRY(&example, sv_path_append_filter(found.column, operator_text, found.value,
                                                  example.to, example.err));
    sv_report_printf(&example, "%s", after);
    end_example(report, &example);
}

static void write_examples(sv_report_text *report, const sv_output_request *subject,
                           example_value found)
{
    sv_report_printf(report, "\nPaths to try, from the mount point\n");
    write_column_example(report, subject, "@limit.10", NULL, "/data.csv");
    if (found.value) {
        write_value_example(report, subject, found, "=", "/data.csv");
        write_value_example(report, subject, found, ".gt.", "/count.txt");
        write_value_example(report, subject, found, ".le.", "/explain.txt");
    }
    if (found.column) {
        write_column_example(report, subject, "", found.column, ".not.is.null/data.parquet");
        write_column_example(report, subject, "@cols.", found.column, "/@limit.10/data.tsv");
    }
}

static const sv_column *first_short_named(const sv_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].name[0] && strlen(columns->items[i].name) <= MOST_EXAMPLE_BYTES)
            return &columns->items[i];
    return NULL;
}

static void write_examples_from_metadata(sv_report_text *report, const sv_output_request *subject,
                                         sv_io *io)
{
    const sv_table *table = subject->query->table;
    example_value found = {first_short_named(&subject->path_columns), NULL};
    size_t file = 0;
    while (file < table->file_count && table->files[file].region_count == 0)
        file++;
    sv_reader *reader = NULL;
    sv_arena arena = {0};
    /* The statistics of a file with deletes may hold a deleted row's value. */
    if (!subject->is_named_view && file < table->file_count && !table->files[file].deletes) {
        sv_status status = report->status;
        SV_REPORT_TRY(report, sv_table_open_file(table, file, io, &reader, report->err));
        SV_REPORT_TRY(report,
                      find_value(reader, &subject->path_columns, io, &arena, &found, report->err));
        if (status == SV_OK)
            sv_table_add_context(table, file, report->status, report->err);
    }
    write_examples(report, subject, found);
    sv_arena_free(&arena);
    if (reader)
        reader->ops->close(reader);
}

static void write_syntax(sv_report_text *report)
{
    sv_report_printf(
        report, "\nEach directory in a path is a filter or an option\n"
                "  symbols   COL=V  COL!=V  COL<V  COL<=V  COL>V  COL>=V\n"
                "  words     COL.gt.V  COL.in.A,B  COL.between.A,B  COL.starts.V  COL.is.null\n"
                "  SQL       COL > 5 and (OTHER like 'A%%' or OTHER is null)\n"
                "  dates     COL=yesterday  COL.ge.today-7d  COL.on.2026-12  COL.is.max\n"
                "  columns   @cols.A,B  @drop.A,B  @rename.A:NEW\n"
                "  rows      @sort.A,-B  @distinct  @sample.0.01  @limit.N  @offset.N  @nonempty\n"
                "  listings  @by.COL  @each.csv.COL  @parts.csv  @parts.parquet\n"
                "  text      @header.no  @sep.tab  @null.TEXT  @quote.all  @eol.crlf  @excel\n"
                "            @decimal.comma  @encoding.NAME  @bool.10  @binary.hex  @tz.ZONE\n"
                "            @date.DD.MM.YYYY  @time.hhmm  @timestamp.YYYYMMDD-hhmmss  @round.2\n"
                "  records   @widths.8,20  @truncate  @eol.none\n"
                "  others    @codec.zstd  @off.STEP  @serial\n"
                "\nIf a path fails, .errors at the mount point says why.\n");
}

sv_status sv_report_readme(const sv_output_request *subject, const sv_waiter *waiter, sv_buffer *to,
                           sv_error *err)
{
    sv_report_text *report = &(sv_report_text){to, err, SV_OK};
    write_summary(report, subject);
    write_columns(report, &subject->columns);
    write_files(report, subject);
    write_examples_from_metadata(report, subject, &(sv_io){.waiter = waiter});
    write_syntax(report);
    return report->status;
}
