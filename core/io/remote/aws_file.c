#include "core/io/remote/aws_file.h"

#include <strings.h>

typedef struct {
    sv_aws_section section; /* its text is what is left to read */
    bool is_inside, has_entered;
    sv_bytes parent; /* the last key that was not nested */
    size_t parent_indent;
} cursor;

static sv_bytes trim(sv_bytes text)
{
    while (text.size && text.data[0] <= ' ')
        text = sv_bytes_skip(text, 1);
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

/* Returns what comes before the first of the separators, and leaves what follows it. */
static sv_bytes take_until(sv_bytes *text, const char *separators)
{
    size_t size = 0;
    while (size < text->size && !(text->data[size] && strchr(separators, text->data[size])))
        size++;
    sv_bytes taken = {text->data, size};
    *text = sv_bytes_skip(*text, size + (size < text->size));
    return taken;
}

static bool is_word(sv_bytes text, const char *word)
{
    return text.size == strlen(word) && strncasecmp((const char *)text.data, word, text.size) == 0;
}

static bool is_header_of(sv_bytes header, const sv_aws_section *section)
{
    if (*section->kind && !is_word(take_until(&header, " \t"), section->kind))
        return false;
    sv_bytes name = trim(header);
    if (name.size >= 2 && (name.data[0] == '"' || name.data[0] == '\'') &&
        name.data[name.size - 1] == name.data[0])
        name = (sv_bytes){name.data + 1, name.size - 2};
    return sv_bytes_equal(name, sv_bytes_of(section->name));
}

static cursor start(sv_aws_section section)
{
    if (sv_bytes_start_with(section.text, "\xEF\xBB\xBF")) /* a byte order mark */
        section.text = sv_bytes_skip(section.text, 3);
    return (cursor){.section = section, .parent_indent = SIZE_MAX};
}

/* Gives the section's next setting. The parent is empty unless the setting is nested. */
static bool next_setting(cursor *self, sv_bytes *parent, sv_bytes *key, sv_bytes *value)
{
    while (self->section.text.size) {
        sv_bytes whole = take_until(&self->section.text, "\n"), line = trim(whole);
        if (line.size == 0 || line.data[0] == '#' || line.data[0] == ';')
            continue;
        if (line.data[0] == '[') {
            line = sv_bytes_skip(line, 1);
            self->is_inside = is_header_of(trim(take_until(&line, "]")), &self->section);
            self->has_entered |= self->is_inside;
            self->parent_indent = SIZE_MAX;
        } else if (self->is_inside) {
            size_t indent = (size_t)(line.data - whole.data);
            bool is_nested = indent > self->parent_indent;
            *key = trim(take_until(&line, "=:"));
            *value = trim(line);
            *parent = is_nested ? self->parent : sv_bytes_of("");
            if (!is_nested) {
                self->parent = *key;
                self->parent_indent = value->size ? SIZE_MAX : indent;
            }
            return true;
        }
    }
    return false;
}

bool sv_aws_section_exists(sv_aws_section section)
{
    cursor self = start(section);
    sv_bytes parent, key, value;
    next_setting(&self, &parent, &key, &value);
    return self.has_entered;
}

sv_bytes sv_aws_section_get(sv_aws_section section, const char *parent, const char *key)
{
    cursor self = start(section);
    sv_bytes found = sv_bytes_of("");
    for (sv_bytes its_parent, its_key, value; next_setting(&self, &its_parent, &its_key, &value);)
        if (is_word(its_parent, parent) && is_word(its_key, key))
            found = value;
    return found;
}
