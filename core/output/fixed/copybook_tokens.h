/* copybook_tokens.h: cuts COBOL source into words, without its margins and comments. */
#pragma once
#include "core/base/arena.h"
#include "core/base/buffer.h"

typedef enum {
    SV_SOURCE_FIXED,    /* columns 1 to 6 and those after 72 are ignored; 7 marks a kind of line */
    SV_SOURCE_VARIABLE, /* the same, without the right margin */
    SV_SOURCE_FREE,
    SV_SOURCE_FORM_COUNT,
} sv_source_form;

typedef enum { SV_COBOL_WORD, SV_COBOL_PERIOD, SV_COBOL_END, SV_COBOL_ERROR } sv_cobol_token_kind;

typedef struct {
    sv_cobol_token_kind kind;
    uint32_t line;
    const char *text; /* a word, with its quotes if it is a literal; or what the error is */
} sv_cobol_token;

/* Appends sv_cobol_token items, of which the last is the end or an error. Lines end in LF. The
 * text starts in the given form, and may change that by a directive. Only memory can fail. */
SV_MUST_USE sv_status sv_cobol_tokenize(sv_bytes text, sv_source_form form, sv_arena *arena,
                                        sv_buffer *tokens, sv_error *err);
