/* report_text.c: the small pieces that reports share. */
#include "core/output/report/report_text.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/utf8.h"
#include "core/column/value_text.h"

/* JSON itself lets DEL and U+0080 to U+009F stand, but a terminal acts on them. */
static void escape_controls(sv_report_text *report, sv_bytes json)
{
    for (size_t size; json.size; json = sv_bytes_skip(json, size)) {
        uint32_t code_point = 0;
        size = sv_utf8_next(json, &code_point);
        if (sv_is_control(code_point))
            sv_report_printf(report, "\\u%04x", code_point);
        else
            SV_REPORT_TRY(report, sv_buffer_append(report->to, json.data, size, report->err));
    }
}

void sv_report_json(sv_report_text *report, const char *text)
{
    sv_buffer json = {0};
    SV_REPORT_TRY(report, text ? sv_json_append_string(sv_bytes_of(text), &json, report->err)
                               : sv_buffer_printf(&json, report->err, "null"));
    if (report->status == SV_OK)
        escape_controls(report, (sv_bytes){json.data, json.size});
    sv_buffer_free(&json);
}

void sv_report_plain(sv_report_text *report, sv_bytes text)
{
    while (text.size) {
        uint32_t code_point = 0;
        size_t size = sv_utf8_next(text, &code_point);
        if (size == 0 || sv_is_control(code_point)) {
            sv_report_printf(report, "\\x%02X", text.data[0]);
            size = 1;
        } else {
            SV_REPORT_TRY(report, sv_buffer_append(report->to, text.data, size, report->err));
        }
        text = sv_bytes_skip(text, size);
    }
}

void sv_report_tab(sv_report_text *report, size_t column)
{
    size_t width = 0;
    for (size_t at = report->to->size; at > 0 && report->to->data[at - 1] != '\n'; at--)
        width += (report->to->data[at - 1] & 0xC0) != 0x80;
    sv_report_printf(report, "%*s", (int)(SV_MAX(column, width + 2) - width), "");
}

void sv_report_type(sv_report_text *report, const sv_field *field)
{
    char name[SV_TYPE_NAME_BYTES];
    sv_report_printf(report, "%s", sv_type_name(&field->type, name));
    bool has_names = field->type.kind != SV_KIND_LIST && field->type.kind != SV_KIND_MAP;
    for (uint32_t i = 0; i < field->child_count; i++) {
        sv_report_printf(report, "%s", i ? ", " : "<");
        if (has_names) {
            sv_report_plain(report, sv_bytes_of(field->children[i].name));
            sv_report_printf(report, ": ");
        }
        sv_report_type(report, &field->children[i]);
    }
    if (field->child_count)
        sv_report_printf(report, ">");
}

sv_figure sv_figure_count(uint64_t count)
{
    char digits[24];
    sv_figure figure = {0};
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            figure.text[to++] = ',';
        figure.text[to++] = digits[from];
    }
    return figure;
}

sv_figure sv_figure_bytes(uint64_t size_bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double size = (double)size_bytes;
    size_t unit = 0;
    for (; size >= 999.95; unit++)
        size /= 1000;
    sv_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", unit > 0, size, units[unit]);
    return figure;
}
