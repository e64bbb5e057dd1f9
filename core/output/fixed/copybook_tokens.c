/* copybook_tokens.c: gathers each line with its continuation lines, then splits it into words. */
#include "core/output/fixed/copybook_tokens.h"

#include "core/column/ascii.h"

enum { SEQUENCE_COLUMNS = 6, LAST_COLUMN = 72, TAB_COLUMNS = 8, DOS_END_OF_FILE = 0x1A };

typedef struct {
    sv_source_form form;
    sv_arena *arena;
    sv_buffer *tokens;
    sv_error *err;
    uint32_t line;       /* the number of the line being read */
    sv_buffer columns;   /* that line, with spaces for its tabs */
    sv_buffer code;      /* what is not split yet: a line and its continuations */
    uint32_t code_line;  /* where that starts */
    uint8_t open_quote;  /* of a literal that is still open at its end, or 0 */
    const char *problem; /* ends the reading */
} tokenizer;

static sv_bytes skip_spaces(sv_bytes text)
{
    while (sv_text_take(&text, " "))
        continue;
    return text;
}

static uint8_t quote_after(uint8_t open_quote, uint8_t byte)
{
    if (open_quote)
        return byte == open_quote ? 0 : open_quote;
    return byte == '"' || byte == '\'' ? byte : 0;
}

static sv_status add_token(tokenizer *self, sv_cobol_token_kind kind, uint32_t line,
                           const char *text)
{
    sv_cobol_token token = {kind, line, text};
    return text ? sv_buffer_append(self->tokens, &token, sizeof token, self->err)
                : sv_fail_memory(self->err);
}

/* A period, comma or semicolon is punctuation only at the end of a word, unlike that in 1.5. */
static sv_status add_word(tokenizer *self, sv_bytes word)
{
    uint8_t last = word.data[word.size - 1];
    word.size -= last == '.' || last == ',' || last == ';';
    if (word.size > 0)
        SV_TRY(add_token(self, SV_COBOL_WORD, self->code_line,
                         sv_arena_copy(self->arena, word.data, word.size)));
    return last == '.' ? add_token(self, SV_COBOL_PERIOD, self->code_line, ".") : SV_OK;
}

static sv_status split_code(tokenizer *self)
{
    if (self->open_quote) {
        self->line = self->code_line;
        self->problem = "a literal has no closing quote";
        return SV_OK;
    }
    sv_bytes rest = {self->code.data, self->code.size};
    self->code.size = 0;
    while ((rest = skip_spaces(rest)).size > 0) {
        size_t size = 0;
        for (uint8_t quote = 0; size < rest.size && (quote || rest.data[size] != ' '); size++)
            quote = quote_after(quote, rest.data[size]);
        SV_TRY(add_word(self, (sv_bytes){rest.data, size}));
        rest = sv_bytes_skip(rest, size);
    }
    return SV_OK;
}

/* Leaves out a comment that starts with "*>". An open literal runs on to the right margin. */
static sv_status add_code(tokenizer *self, sv_bytes text, size_t margin_spaces)
{
    size_t size = 0;
    for (; size < text.size; size++) {
        if (!self->open_quote && sv_text_starts_with_word(sv_bytes_skip(text, size), "*>"))
            break;
        self->open_quote = quote_after(self->open_quote, text.data[size]);
    }
    while (!self->open_quote && size > 0 && text.data[size - 1] == ' ')
        size--;
    SV_TRY(sv_buffer_append(&self->code, text.data, size, self->err));
    return sv_buffer_printf(&self->code, self->err, "%*s",
                            self->open_quote ? (int)margin_spaces : 0, "");
}

static sv_status continue_code(tokenizer *self, sv_bytes text, size_t margin_spaces)
{
    if (self->open_quote && !sv_text_take(&text, (char[]){(char)self->open_quote, '\0'})) {
        self->problem = "a literal must go on after a quote";
        return SV_OK;
    }
    return add_code(self, text, margin_spaces);
}

/* Follows ">>SOURCE FORMAT IS FREE" and the like, and says whether the text is such a line. */
static bool follow_directive(tokenizer *self, sv_bytes text)
{
    static const char *const forms[SV_SOURCE_FORM_COUNT] = {"fixed", "variable", "free"};
    if (!sv_text_starts_with_word(text, ">>source") && !sv_text_starts_with_word(text, ">> source"))
        return false;
    for (; text.size > 0; text.data++, text.size--) {
        for (size_t form = 0; form < SV_COUNT_OF(forms); form++) {
            if (sv_text_starts_with_word(text, forms[form])) {
                self->form = (sv_source_form)form;
                return true;
            }
        }
    }
    return false;
}

/* Removes the margins, and returns the mark in column 7. */
static uint8_t strip_margins(const tokenizer *self, sv_bytes *text)
{
    if (self->form == SV_SOURCE_FREE)
        return ' ';
    size_t end = self->form == SV_SOURCE_FIXED ? SV_MIN(text->size, LAST_COLUMN) : text->size;
    if (end <= SEQUENCE_COLUMNS) {
        text->size = 0;
        return ' ';
    }
    uint8_t mark = text->data[SEQUENCE_COLUMNS];
    *text = (sv_bytes){text->data + SEQUENCE_COLUMNS + 1, end - SEQUENCE_COLUMNS - 1};
    bool is_debugging_line = sv_ascii_lower(mark) == 'd' && (text->size == 0 || *text->data == ' ');
    return is_debugging_line || mark == '/' ? '*' : mark;
}

static sv_status read_line(tokenizer *self, sv_bytes text)
{
    size_t margin_spaces = LAST_COLUMN - SV_MIN(text.size, LAST_COLUMN);
    if (sv_text_starts_with_word(skip_spaces(text), "*") ||
        follow_directive(self, skip_spaces(text)))
        return SV_OK;
    uint8_t mark = strip_margins(self, &text);
    text = skip_spaces(text);
    if (mark == '-')
        return continue_code(self, text, margin_spaces);
    if (mark != ' ' && mark != '*') {
        SV_TRY(split_code(self));
        if (!self->problem)
            self->problem = "column 7 must be blank, or hold * / - or D";
        return SV_OK;
    }
    if (mark == '*' || text.size == 0 || sv_text_starts_with_word(text, "*") ||
        follow_directive(self, text))
        return SV_OK;
    SV_TRY(split_code(self));
    self->code_line = self->line;
    return self->problem ? SV_OK : add_code(self, text, margin_spaces);
}

/* Moves the text's first line to self->columns. */
static sv_status take_line(tokenizer *self, sv_bytes *text)
{
    sv_buffer *columns = &self->columns;
    columns->size = 0;
    self->line++;
    while (text->size > 0 && !sv_text_take(text, "\n")) {
        uint8_t byte = *text->data++;
        text->size--;
        SV_TRY(sv_buffer_reserve(columns, TAB_COLUMNS, self->err));
        if (byte == '\f' || byte == DOS_END_OF_FILE)
            continue;
        if (byte == 0xC2 && sv_text_take(text, "\xA0"))
            byte = ' '; /* a no-break space, as in a copybook that was pasted from a web page */
        if (byte == '\0')
            self->problem = "a NUL byte";
        do
            columns->data[columns->size++] = byte == '\t' ? ' ' : byte;
        while (byte == '\t' && columns->size % TAB_COLUMNS != 0);
    }
    return SV_OK;
}

static sv_status read_lines(tokenizer *self, sv_bytes text)
{
    while (text.size > 0 && !self->problem) {
        SV_TRY(take_line(self, &text));
        if (!self->problem)
            SV_TRY(read_line(self, (sv_bytes){self->columns.data, self->columns.size}));
    }
    if (!self->problem)
        SV_TRY(split_code(self));
    if (self->problem)
        return add_token(self, SV_COBOL_ERROR, self->line, self->problem);
    return add_token(self, SV_COBOL_END, SV_MAX(self->code_line, 1), "");
}

sv_status sv_cobol_tokenize(sv_bytes text, sv_source_form form, sv_arena *arena, sv_buffer *tokens,
                            sv_error *err)
{
    tokenizer self = {.form = form, .arena = arena, .tokens = tokens, .err = err};
    sv_status status = read_lines(&self, text);
    sv_buffer_free(&self.columns);
    sv_buffer_free(&self.code);
    return status;
}
