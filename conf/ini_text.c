/* ini_text.c: inih splits the settings, and the reader that feeds it makes up for what it cannot
 * do. inih cuts lines at 200 bytes and section names at 49, takes " ;" for a comment even in
 * quotes, takes any indented line for a continuation, and never reports an empty section. So the
 * reader joins a setting's lines and drops its comments, keeps the whole value aside for the
 * handler, and reports sections itself. */
#include "conf/ini_text.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>

#include "core/base/numbers.h"

enum { KEY_BYTES = 64 };

typedef struct {
    const sv_ini_handler *handler;
    const char *next; /* the text not yet read */
    size_t lines_read;
    size_t line; /* of the section or setting at hand, or of its faulty part */
    sv_buffer value;
    bool is_pending; /* inih has been given a setting, and has not called back */
    sv_status status;
    sv_error *err;
} feeder;

typedef struct {
    sv_bytes text; /* trimmed */
    size_t indent;
} text_line;

/* Text copied from a web page has these in place of spaces. */
static bool is_no_break_space(const uint8_t *two_bytes)
{
    return two_bytes[0] == 0xC2 && two_bytes[1] == 0xA0;
}

/* The size of the white space character that the text starts with, or 0. */
static size_t leading_space_bytes(sv_bytes text)
{
    if (text.size >= 2 && is_no_break_space(text.data))
        return 2;
    return text.size && isspace(text.data[0]);
}

static size_t trailing_space_bytes(sv_bytes text)
{
    if (text.size >= 2 && is_no_break_space(text.data + text.size - 2))
        return 2;
    return text.size && isspace(text.data[text.size - 1]);
}

sv_bytes sv_ini_trim(sv_bytes text)
{
    for (size_t size; (size = leading_space_bytes(text));)
        text = sv_bytes_skip(text, size);
    for (size_t size; (size = trailing_space_bytes(text));)
        text.size -= size;
    return text;
}

size_t sv_ini_quoted_bytes(sv_bytes text, bool has_backslash_escapes)
{
    for (size_t at = 1; at < text.size; at++) {
        bool is_quote = text.data[at] == text.data[0];
        if (is_quote && (at + 1 == text.size || text.data[at + 1] != text.data[0]))
            return at + 1;
        at += is_quote || (has_backslash_escapes && text.data[at] == '\\');
    }
    return 0;
}

/* Takes the next line that is neither blank nor a comment; returns false at the end. */
static bool take_line(feeder *self, text_line *out)
{
    while (*self->next) {
        const char *start = self->next, *end = strchrnul(start, '\n');
        self->next = *end ? end + 1 : end;
        self->lines_read++;
        out->text = sv_ini_trim((sv_bytes){(const uint8_t *)start, (size_t)(end - start)});
        out->indent = (size_t)(out->text.data - (const uint8_t *)start);
        if (out->text.size && out->text.data[0] != ';' && out->text.data[0] != '#')
            return true;
    }
    return false;
}

/* Copies what stands before the first "=" or ":", in lower case, and returns the rest, that sign
 * included. A line with neither may end in a comment. */
static sv_bytes split_key(sv_bytes text, char key[KEY_BYTES])
{
    size_t end = 0;
    while (end < text.size && !strchr("=:;#", text.data[end]))
        end++;
    sv_bytes name = sv_ini_trim((sv_bytes){text.data, end});
    name.size = SV_MIN(name.size, (size_t)KEY_BYTES - 1);
    for (size_t i = 0; i < name.size; i++)
        key[i] = (char)tolower(name.data[i]);
    key[name.size] = '\0';
    return sv_bytes_skip(text, end);
}

static bool starts_with_sign(sv_bytes text)
{
    return text.size && (text.data[0] == '=' || text.data[0] == ':');
}

/* The two bytes before `text` are readable, as a key stands before any value. "#" needs a space
 * after it too, so that #N/A is a value. */
static bool starts_comment(sv_bytes text)
{
    if (!trailing_space_bytes((sv_bytes){text.data - 2, 2}))
        return false;
    return text.data[0] == ';' ||
           (text.data[0] == '#' && (text.size == 1 || leading_space_bytes(sv_bytes_skip(text, 1))));
}

/* Cuts the comment off one line of a value. Outside SQL, a quote counts only where an item
 * starts, so that a path may hold an apostrophe. */
static sv_status drop_comment(sv_bytes *text, sv_ini_syntax syntax, sv_error *err)
{
    bool starts_item = true;
    size_t at = 0;
    while (at < text->size) {
        uint8_t byte = text->data[at];
        bool may_be_character = syntax == SV_INI_CHARACTER && at == 0;
        size_t size = 1;
        if ((byte == '\'' || byte == '"') && (starts_item || syntax == SV_INI_SQL)) {
            bool has_escapes = syntax == SV_INI_SQL && byte == '\'' && at > 0 &&
                               tolower(text->data[at - 1]) == 'e' &&
                               (at == 1 || !isalnum(text->data[at - 2]));
            size = sv_ini_quoted_bytes(sv_bytes_skip(*text, at), has_escapes);
            if (size == 0 && !may_be_character)
                return sv_fail(err, SV_INVALID, "the quote %c is not closed on its line", byte);
        } else if (!may_be_character && starts_comment(sv_bytes_skip(*text, at))) {
            break;
        }
        if (!sv_ini_is_blank(byte))
            starts_item = syntax == SV_INI_LIST && (byte == ',' || byte == ':');
        at += SV_MAX(size, (size_t)1);
    }
    *text = sv_ini_trim((sv_bytes){text->data, at});
    return SV_OK;
}

static bool may_continue(sv_ini_syntax syntax)
{
    return syntax == SV_INI_LIST || syntax == SV_INI_SQL;
}

/* Adds one line to the value, and says whether it ends in a backslash that continues it. */
static sv_status add_to_value(feeder *self, sv_bytes text, sv_ini_syntax syntax,
                              bool *has_backslash, sv_error *err)
{
    text = sv_ini_trim(text);
    SV_TRY(drop_comment(&text, syntax, err));
    *has_backslash = may_continue(syntax) && text.size && text.data[text.size - 1] == '\\';
    text = sv_ini_trim((sv_bytes){text.data, text.size - *has_backslash});
    return sv_buffer_printf(&self->value, err, "%s%.*s", self->value.size && text.size ? "\n" : "",
                            (int)text.size, (const char *)text.data);
}

/* Whether SQL stops where more must follow, so that the next line cannot be a setting. */
static bool is_unfinished(const sv_buffer *sql)
{
    const char *start = (const char *)sql->data, *word = start + sql->size;
    if (sql->size == 0 || word[-1] == '(')
        return true;
    while (word > start && (isalnum((uint8_t)word[-1]) || word[-1] == '_'))
        word--;
    return !strcasecmp(word, "and") || !strcasecmp(word, "or") || !strcasecmp(word, "not");
}

static sv_status check_continuation(const feeder *self, const char *key, sv_ini_syntax syntax,
                                    sv_bytes text, sv_error *err)
{
    if (!may_continue(syntax))
        return sv_fail(err, SV_INVALID,
                       "an indented line continues \"%s\", which takes only one line; remove the "
                       "indentation",
                       key);
    char other[KEY_BYTES];
    sv_bytes rest = split_key(text, other);
    if (rest.size && rest.data[0] == '=' &&
        self->handler->syntax_of(self->handler->context, other) != SV_INI_UNKNOWN &&
        !(syntax == SV_INI_SQL && is_unfinished(&self->value)))
        return sv_fail(err, SV_INVALID,
                       "\"%s\" could be a key or continue \"%s\"; remove the indentation", other,
                       key);
    return SV_OK;
}

/* A value goes on over the lines that are indented further than its key. */
static sv_status read_value(feeder *self, const char *key, sv_ini_syntax syntax, size_t indent,
                            sv_bytes first, sv_error *err)
{
    bool has_backslash;
    SV_TRY(add_to_value(self, first, syntax, &has_backslash, err));
    size_t key_line = self->line;
    feeder ahead = *self;
    text_line line;
    while (take_line(&ahead, &line) && line.text.data[0] != '[' &&
           (has_backslash || line.indent > indent)) {
        self->next = ahead.next;
        self->line = self->lines_read = ahead.lines_read;
        SV_TRY(check_continuation(self, key, syntax, line.text, err));
        SV_TRY(add_to_value(self, line.text, syntax, &has_backslash, err));
    }
    if (has_backslash)
        return sv_fail(err, SV_INVALID, "nothing follows the \\ at the end of the line");
    self->line = key_line;
    return SV_OK;
}

/* Writes the line that inih gets: the setting up to its value. */
static sv_status read_setting(feeder *self, text_line line, char *to, size_t to_bytes,
                              sv_error *err)
{
    char key[KEY_BYTES];
    sv_bytes rest = split_key(line.text, key);
    sv_ini_syntax syntax = self->handler->syntax_of(self->handler->context, key);
    bool is_bare_flag = syntax == SV_INI_FLAG && !starts_with_sign(rest);
    snprintf(to, to_bytes, "%s%s", key, is_bare_flag || starts_with_sign(rest) ? "=" : "");
    self->is_pending = true;
    SV_TRY(sv_buffer_printf(&self->value, err, "%s", is_bare_flag ? "yes" : ""));
    if (syntax == SV_INI_UNKNOWN || !starts_with_sign(rest))
        return SV_OK;
    if (syntax == SV_INI_SINGLE &&
        sv_bytes_equal(sv_ini_trim(sv_bytes_skip(rest, 1)), sv_bytes_of(";")))
        return sv_fail(err, SV_INVALID, "\";\" could be a value or a comment; write \";\" or \"\"");
    return read_value(self, key, syntax, line.indent, sv_bytes_skip(rest, 1), err);
}

static sv_status read_section(feeder *self, sv_bytes text, sv_error *err)
{
    size_t end = 1;
    while (end < text.size && text.data[end] != ']') {
        size_t quoted =
            text.data[end] == '"' ? sv_ini_quoted_bytes(sv_bytes_skip(text, end), false) : 0;
        end += SV_MAX(quoted, (size_t)1);
    }
    if (end == text.size)
        return sv_fail(err, SV_INVALID, "the section's name lacks its \"]\"");
    sv_bytes rest = sv_ini_trim(sv_bytes_skip(text, end + 1));
    if (rest.size && rest.data[0] != ';' && rest.data[0] != '#')
        return sv_fail(err, SV_INVALID, "only a comment may follow a section's name");
    sv_bytes header = sv_ini_trim((sv_bytes){text.data + 1, end - 1});
    SV_TRY(sv_buffer_printf(&self->value, err, "%.*s", (int)header.size, header.data));
    return self->handler->section(self->handler->context, (char *)self->value.data, self->line,
                                  err);
}

/* Ends the input after the first failure, inih's own too, so that `line` stays on it. */
static char *feed_line(char *to, int to_bytes, void *stream)
{
    feeder *self = stream;
    text_line line;
    while (self->status == SV_OK && !self->is_pending && take_line(self, &line)) {
        self->line = self->lines_read;
        self->value.size = 0;
        if (line.text.data[0] == '[') {
            self->status = read_section(self, line.text, self->err);
        } else {
            self->status = read_setting(self, line, to, (size_t)to_bytes, self->err);
            return self->status == SV_OK ? to : NULL;
        }
    }
    return NULL;
}

static int take_setting(void *user, const char *section, const char *key, const char *empty_value)
{
    (void)section, (void)empty_value;
    feeder *self = user;
    self->is_pending = false;
    self->status = self->handler->setting(self->handler->context, key, (char *)self->value.data,
                                          self->line, self->err);
    return self->status == SV_OK;
}

sv_status sv_ini_parse(const char *text, const sv_ini_handler *handler, size_t *line, sv_error *err)
{
    feeder self = {.handler = handler, .next = text, .err = err};
    int result = ini_parse_stream(feed_line, &self, take_setting, &self);
    sv_buffer_free(&self.value);
    *line = self.line;
    if (self.status != SV_OK)
        return self.status;
    if (result < 0)
        return sv_fail_memory(err);
    if (result > 0 || self.is_pending)
        return sv_fail(err, SV_INVALID,
                       "expected \"key = value\" or \"[section]\"; indent a line that continues "
                       "the one above");
    return SV_OK;
}
