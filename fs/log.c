/* log.c: makes untrusted text safe to show as one line, and writes it out. */
#include "fs/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/base/utf8.h"

enum { ESCAPE_BYTES = sizeof "\\x00" - 1, SHOWN_PATH_BYTES = SV_LINE_BYTES / 2 };

static const char ellipsis[] = "...";
static atomic_bool uses_syslog;

/* The length of the first character, or 0 if its first byte must be escaped. */
static size_t printable_bytes(sv_bytes text)
{
    uint32_t code = 0;
    size_t size = sv_utf8_next(text, &code);
    return code < 0x20 || (code >= 0x7F && code < 0xA0) ? 0 : size;
}

/* Appends the text, cut so that the line stays below limit_bytes. */
static void append_escaped(sv_line *line, const char *text, size_t limit_bytes)
{
    size_t used = strlen(line->text);
    sv_bytes rest = sv_bytes_of(text);
    while (rest.size > 0 && used + ESCAPE_BYTES + sizeof ellipsis <= limit_bytes) {
        size_t size = printable_bytes(rest);
        if (size > 0) {
            memcpy(line->text + used, rest.data, size);
            used += size;
        } else {
            used += (size_t)snprintf(line->text + used, ESCAPE_BYTES + 1, "\\x%02X", *rest.data);
            size = 1;
        }
        rest = sv_bytes_skip(rest, size);
    }
    snprintf(line->text + used, SV_LINE_BYTES - used, "%s", rest.size > 0 ? ellipsis : "");
}

void sv_line_of_failure(const char *path, const sv_error *err, sv_line *out)
{
    out->text[0] = '\0';
    if (path) {
        append_escaped(out, path[0] ? path : "/", SHOWN_PATH_BYTES);
        append_escaped(out, ": ", SV_LINE_BYTES);
    }
    append_escaped(out, err->message, SV_LINE_BYTES);
}

void sv_log_line(int priority, const sv_line *line)
{
    if (uses_syslog)
        syslog(priority, "%s", line->text);
    else
        dprintf(fileno(stderr), "sievefs: %s\n", line->text);
}

SV_PRINTF(2, 0) static void format_line(sv_line *out, const char *format, va_list arguments)
{
    char text[SV_LINE_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    out->text[0] = '\0';
    append_escaped(out, text, SV_LINE_BYTES);
}

void sv_log(int priority, const char *format, ...)
{
    sv_line line;
    va_list arguments;
    va_start(arguments, format);
    format_line(&line, format, arguments);
    va_end(arguments);
    sv_log_line(priority, &line);
}

void sv_print_line(const char *format, ...)
{
    sv_line line;
    va_list arguments;
    va_start(arguments, format);
    format_line(&line, format, arguments);
    va_end(arguments);
    puts(line.text);
}

void sv_log_failure(const char *path, const sv_error *err)
{
    sv_line line;
    sv_line_of_failure(path, err, &line);
    sv_log_line(LOG_ERR, &line);
}

void sv_log_to_syslog(void)
{
    openlog("sievefs", LOG_PID, LOG_DAEMON);
    uses_syslog = true;
}
