/* copybook_entries.c: a recursive descent, whose depth the 49 levels bound. */
#include "core/output/fixed/copybook_entries.h"

#include "core/base/percent.h"
#include "core/column/ascii.h"
#include "core/column/literal_number.h"

enum { LAST_LEVEL = 49, CONDITION_LEVEL = 88 };

typedef struct {
    const sv_cobol_token *next;
    uint32_t line; /* for a message: that of the last token looked at */
    sv_arena *arena;
    sv_error *err;
} parser;

/* Whether the token is one of these words, which are separated by spaces, in any letter case. */
static bool is_any_of(const sv_cobol_token *token, const char *words)
{
    size_t size = strlen(token->text);
    for (const char *word = words; token->kind == SV_COBOL_WORD && *word; word += *word == ' ') {
        size_t word_size = strcspn(word, " ");
        if (word_size == size && strncasecmp(word, token->text, size) == 0)
            return true;
        word += word_size;
    }
    return false;
}

static bool accept(parser *self, const char *words)
{
    bool is_there = is_any_of(self->next, words);
    self->next += is_there;
    return is_there;
}

static sv_status fail_expecting(parser *self, const char *wanted)
{
    const sv_cobol_token *found = self->next;
    self->line = found->line;
    if (found->kind == SV_COBOL_ERROR)
        return sv_fail(self->err, SV_INVALID, "%s", found->text);
    if (found->kind == SV_COBOL_END)
        return sv_fail(self->err, SV_INVALID, "the file ends before %s", wanted);
    return sv_fail(self->err, SV_INVALID, "expected %s, and found \"%.40s\"", wanted, found->text);
}

static sv_status take_word(parser *self, const char *wanted, const char **out)
{
    if (self->next->kind != SV_COBOL_WORD)
        return fail_expecting(self, wanted);
    self->line = self->next->line;
    *out = self->next++->text;
    return SV_OK;
}

/* The value of a token that is all digits, or else -1. */
static int64_t number_in(const sv_cobol_token *token)
{
    sv_bytes rest = sv_bytes_of(token->text);
    sv_bytes digits = sv_text_take_digits(&rest);
    return token->kind == SV_COBOL_WORD && rest.size == 0 ? sv_digits_value(digits) : -1;
}

static sv_status parse_picture(parser *self, sv_copybook_entry *entry)
{
    const char *text = NULL;
    accept(self, "IS");
    SV_TRY(take_word(self, "a picture", &text));
    return sv_picture_parse(text, &entry->picture, self->err);
}

#define PACKED_WORDS "COMP-3 COMPUTATIONAL-3 PACKED-DECIMAL"
#define BINARY_WORDS "COMP COMPUTATIONAL COMP-4 COMPUTATIONAL-4 BINARY"
#define NATIVE_WORDS "COMP-5 COMPUTATIONAL-5"

static sv_status parse_usage(parser *self, sv_copybook_entry *entry)
{
    static const char *const usages[] = {[SV_USAGE_DISPLAY] = "DISPLAY",
                                         [SV_USAGE_PACKED] = PACKED_WORDS,
                                         [SV_USAGE_BINARY] = BINARY_WORDS,
                                         [SV_USAGE_NATIVE] = NATIVE_WORDS};
    if (accept(self, "USAGE"))
        accept(self, "IS");
    for (size_t i = 0; i < SV_COUNT_OF(usages); i++) {
        if (accept(self, usages[i])) {
            entry->picture.usage = (sv_cobol_usage)i;
            return SV_OK;
        }
    }
    return fail_expecting(self, "a supported usage: DISPLAY, COMP, COMP-3 or COMP-5");
}

static sv_status parse_sign(parser *self, sv_copybook_entry *entry)
{
    if (accept(self, "SIGN"))
        accept(self, "IS");
    entry->picture.has_leading_sign = is_any_of(self->next, "LEADING");
    if (!accept(self, "LEADING TRAILING"))
        return fail_expecting(self, "LEADING or TRAILING");
    entry->picture.has_separate_sign = accept(self, "SEPARATE");
    accept(self, "CHARACTER");
    return SV_OK;
}

static bool is_name(const sv_cobol_token *token);

static sv_status parse_occurs(parser *self, sv_copybook_entry *entry)
{
    int64_t count = number_in(self->next);
    self->next += count >= 0;
    accept(self, "TIMES");
    if (is_any_of(self->next, "TO DEPENDING"))
        return sv_fail(self->err, SV_INVALID, "OCCURS with a varying count is not supported");
    if (count <= 0)
        return sv_fail(self->err, SV_INVALID, "OCCURS needs a count of 1 or more");
    entry->occurs = (uint32_t)SV_MIN(count, SV_MAX_RECORD_BYTES + 1);
    while (accept(self, "ASCENDING DESCENDING INDEXED")) /* keys and indexes take no bytes */
        while (is_name(self->next))
            self->next++;
    return SV_OK;
}

/* Reads 'IT''S' or X"0D0A". Leaves the value as it is if the word is neither. */
static sv_status parse_quoted(parser *self, const char *word, sv_initial_value *value)
{
    bool is_hex = sv_ascii_lower((uint8_t)*word) == 'x';
    sv_bytes text = sv_bytes_of(word + is_hex);
    if (text.size < 2 || !strchr("\"'", *text.data) || text.data[text.size - 1] != *text.data)
        return SV_OK;
    uint8_t *bytes = sv_arena_alloc(self->arena, text.size, 1);
    if (!bytes)
        return sv_fail_memory(self->err);
    size_t size = 0;
    for (size_t at = 1; at < text.size - 1; at++) {
        int byte = is_hex ? sv_hex_byte_at(text, at++) : text.data[at];
        if (byte < 0 || (!is_hex && byte == *text.data && text.data[++at] != byte))
            return SV_OK;
        bytes[size++] = (uint8_t)byte;
    }
    value->kind = is_hex ? SV_INITIAL_BYTES : SV_INITIAL_TEXT;
    value->bytes = (sv_bytes){bytes, size};
    return SV_OK;
}

static sv_status parse_value(parser *self, sv_copybook_entry *entry)
{
    static const struct {
        const char *words;
        sv_initial_kind kind;
        uint8_t byte;
    } constants[] = {{"SPACE SPACES", SV_INITIAL_TEXT, ' '},
                     {"ZERO ZEROS ZEROES", SV_INITIAL_NUMBER, '0'},
                     {"QUOTE QUOTES", SV_INITIAL_TEXT, '"'},
                     {"LOW-VALUE LOW-VALUES", SV_INITIAL_BYTES, 0x00},
                     {"HIGH-VALUE HIGH-VALUES", SV_INITIAL_BYTES, 0xFF}};
    sv_initial_value *value = &entry->value;
    accept(self, "IS ARE");
    value->repeats = accept(self, "ALL");
    for (size_t i = 0; i < SV_COUNT_OF(constants); i++) {
        if (accept(self, constants[i].words)) {
            *value = (sv_initial_value){constants[i].kind, {&constants[i].byte, 1}, true};
            return SV_OK;
        }
    }
    const char *word = NULL;
    sv_numeral numeral;
    SV_TRY(take_word(self, "a value", &word));
    if (!value->repeats && sv_numeral_read(sv_bytes_of(word), &numeral))
        *value = (sv_initial_value){SV_INITIAL_NUMBER, sv_bytes_of(word), false};
    else
        SV_TRY(parse_quoted(self, word, value));
    if (value->kind == SV_INITIAL_NONE)
        return sv_fail(self->err, SV_INVALID, "VALUE %.40s is not supported", word);
    return SV_OK;
}

typedef struct {
    const char *first_words;
    sv_status (*parse)(parser *self, sv_copybook_entry *entry);
    bool reads_first_word;
} clause;

enum { PICTURE_CLAUSE, USAGE_CLAUSE, SIGN_CLAUSE };

static const clause clauses[] = {
    [PICTURE_CLAUSE] = {"PIC PICTURE", parse_picture, false},
    [USAGE_CLAUSE] = {"USAGE DISPLAY " PACKED_WORDS " " BINARY_WORDS " " NATIVE_WORDS, parse_usage,
                      true},
    [SIGN_CLAUSE] = {"SIGN LEADING TRAILING", parse_sign, true},
    {"OCCURS", parse_occurs, false},
    {"VALUE VALUES", parse_value, false},
};

static const clause *clause_at(const sv_cobol_token *token)
{
    for (size_t i = 0; i < SV_COUNT_OF(clauses); i++)
        if (is_any_of(token, clauses[i].first_words))
            return &clauses[i];
    return NULL;
}

/* The clauses that change a record's bytes in ways that are not supported must not pass for names.
 */
static bool is_name(const sv_cobol_token *token)
{
    static const char refused[] =
        "SYNC SYNCHRONIZED SYNCHRONISED JUST JUSTIFIED BLANK DEPENDING INDEX POINTER "
        "NATIONAL DISPLAY-1 COMP-1 COMP-2 COMP-6 COMP-N COMP-X COMPUTATIONAL-1 "
        "COMPUTATIONAL-2 COMPUTATIONAL-6 COMPUTATIONAL-N COMPUTATIONAL-X";
    return token->kind == SV_COBOL_WORD && number_in(token) < 0 && !strpbrk(token->text, "\"'") &&
           !clause_at(token) && !is_any_of(token, refused);
}

/* Reads up to and including the period. Sets a bit in *given for each clause. */
static sv_status parse_clauses(parser *self, sv_copybook_entry *entry, unsigned *given)
{
    while (self->next->kind != SV_COBOL_PERIOD) {
        const clause *found = clause_at(self->next);
        if (self->next->kind != SV_COBOL_WORD || number_in(self->next) >= 0)
            return fail_expecting(self, "a period");
        self->line = self->next->line;
        if (!found)
            return sv_fail(self->err, SV_INVALID, "\"%.40s\" is not a supported clause",
                           self->next->text);
        if (*given >> (found - clauses) & 1)
            return sv_fail(self->err, SV_INVALID, "%s repeats an earlier clause", self->next->text);
        *given |= 1U << (found - clauses);
        self->next += !found->reads_first_word;
        SV_TRY(found->parse(self, entry));
    }
    self->next++;
    return SV_OK;
}

/* Checks an elementary field's clauses against each other, and finds its size. */
static sv_status finish_field(parser *self, sv_copybook_entry *entry, unsigned given)
{
    sv_picture *picture = &entry->picture;
    if (!picture->is_numeric && picture->usage != SV_USAGE_DISPLAY)
        return sv_fail(self->err, SV_INVALID, "a packed or binary field needs a picture of 9s");
    if (picture->usage >= SV_USAGE_BINARY && picture->length > SV_MAX_BINARY_DIGITS)
        return sv_fail(self->err, SV_INVALID, "a binary field has at most %d digits",
                       SV_MAX_BINARY_DIGITS);
    if (!picture->is_signed || picture->usage != SV_USAGE_DISPLAY) {
        if (given >> SIGN_CLAUSE & 1)
            return sv_fail(self->err, SV_INVALID, "SIGN needs a picture with S, and usage DISPLAY");
        picture->has_leading_sign = picture->has_separate_sign = false; /* its group's */
    }
    entry->size_bytes[SV_COBOL_GNU] = sv_picture_bytes(picture, SV_COBOL_GNU);
    entry->size_bytes[SV_COBOL_IBM] = sv_picture_bytes(picture, SV_COBOL_IBM);
    entry->has_fields = entry->name != NULL;
    return SV_OK;
}

/* Moves past an entry that takes no bytes. One picture too many shows that its period is missing,
 * which would otherwise lose the next field. */
static sv_status skip_entry(parser *self, int most_pictures)
{
    for (; self->next->kind == SV_COBOL_WORD; self->next++)
        if (is_any_of(self->next, "PIC PICTURE") && most_pictures-- == 0)
            break;
    if (self->next->kind != SV_COBOL_PERIOD)
        return fail_expecting(self, "a period");
    self->next++;
    return SV_OK;
}

/* Finds the level of the next entry that is no condition name, or 0 at the end of the file. */
static sv_status peek_level(parser *self, int *level)
{
    for (;;) {
        if (self->next->kind == SV_COBOL_PERIOD || is_any_of(self->next, "EJECT SKIP1 SKIP2 SKIP3"))
            self->next++;
        else if (number_in(self->next) == CONDITION_LEVEL)
            SV_TRY(skip_entry(self, 0));
        else
            break;
    }
    int64_t number = number_in(self->next);
    *level = 0;
    if (self->next->kind == SV_COBOL_END)
        return SV_OK;
    if (number < 1 || number > LAST_LEVEL || strlen(self->next->text) > 2)
        return fail_expecting(self, "a level from 01 to 49, or 88");
    self->line = self->next->line;
    *level = (int)number;
    return SV_OK;
}

static bool is_redefinition(const sv_cobol_token *token)
{
    while (token->kind == SV_COBOL_WORD && !is_any_of(token, "REDEFINES"))
        token++;
    return token->kind == SV_COBOL_WORD;
}

static sv_status skip_redefinition(parser *self, int level)
{
    for (int inner = level + 1; inner > level;) {
        SV_TRY(skip_entry(self, 1));
        SV_TRY(peek_level(self, &inner));
    }
    return SV_OK;
}

static sv_status parse_children(parser *self, sv_copybook_entry *group, int group_level);

static sv_status parse_entry(parser *self, sv_copybook_entry *entry, int level)
{
    entry->line = self->next++->line;
    if (!accept(self, "FILLER") && is_name(self->next))
        entry->name = self->next++->text;
    unsigned given = 0;
    int next_level;
    SV_TRY(parse_clauses(self, entry, &given));
    SV_TRY(peek_level(self, &next_level));
    bool has_picture = given >> PICTURE_CLAUSE & 1;
    self->line = entry->line;
    if (has_picture == (next_level > level))
        return sv_fail(self->err, SV_INVALID, "%.40s needs either a picture or entries below it",
                       entry->name ? entry->name : "FILLER");
    return has_picture ? finish_field(self, entry, given) : parse_children(self, entry, level);
}

static sv_status add_to_group(parser *self, sv_copybook_entry *group,
                              const sv_copybook_entry *child)
{
    group->has_fields |= child->has_fields;
    group->size_bytes[SV_COBOL_GNU] += sv_copybook_entry_bytes(child, SV_COBOL_GNU);
    group->size_bytes[SV_COBOL_IBM] += sv_copybook_entry_bytes(child, SV_COBOL_IBM);
    self->line = child->line;
    if (group->size_bytes[SV_COBOL_IBM] > SV_MAX_RECORD_BYTES)
        return sv_fail(self->err, SV_TOO_BIG, "the record is longer than the limit of %d bytes",
                       SV_MAX_RECORD_BYTES);
    return SV_OK;
}

static sv_status parse_children(parser *self, sv_copybook_entry *group, int group_level)
{
    const sv_copybook_entry **link = &group->first_child;
    for (;;) {
        int level;
        SV_TRY(peek_level(self, &level));
        if (level <= group_level)
            return SV_OK;
        if (is_redefinition(self->next)) {
            if (!group->first_child)
                return sv_fail(self->err, SV_INVALID, "REDEFINES must follow what it redefines");
            SV_TRY(skip_redefinition(self, level));
            continue;
        }
        if (level == 1 && group->first_child)
            return sv_fail(self->err, SV_INVALID, "a second record; keep one 01 level in the file");
        sv_copybook_entry *child = sv_arena_alloc(self->arena, 1, sizeof *child);
        if (!child)
            return sv_fail_memory(self->err);
        child->picture = group->picture; /* a group passes on its usage and its sign's place */
        SV_TRY(parse_entry(self, child, level));
        SV_TRY(add_to_group(self, group, child));
        *link = child;
        link = &child->next;
    }
}

sv_status sv_copybook_parse_entries(const sv_cobol_token *tokens, sv_arena *arena,
                                    sv_parsed_entries *out, sv_error *err)
{
    parser self = {tokens, 1, arena, err};
    *out = (sv_parsed_entries){0};
    sv_status status = parse_children(&self, &out->record, 0);
    if (status == SV_OK && !out->record.has_fields)
        status = sv_fail(err, SV_INVALID, "the record has no field but FILLER");
    out->line = self.line;
    out->progress = (size_t)(self.next - tokens) + (self.next->kind == SV_COBOL_WORD);
    return status;
}
