/* names.c: finds the field that the start of some text names. */
#include "core/filter/parse/names.h"

#include "core/filter/eval/casefold.h"
#include "core/filter/eval/derivation.h"
#include "core/filter/parse/name_hint.h"
#include "core/filter/parse/operators.h"

typedef struct {
    const sv_escaped_text *text;
    sv_name_ending ending;
    const sv_column *column; /* being tried */
    sv_bytes keys[SV_MAX_SCHEMA_DEPTH + 1];

    sv_named best;
    sv_bytes best_keys[SV_MAX_SCHEMA_DEPTH + 1];
    unsigned best_case_misses; /* how many of its names match only by ignoring case */
    size_t best_path_at;       /* where its steps into a Variant start, or 0 */
    sv_named rival;            /* just as good, if it has a column */

    const sv_field *deepest; /* the last field found that has more text after it */
    size_t deepest_end;      /* past its dot */
} search;

static size_t depth_of(const sv_field *field)
{
    size_t depth = 0;
    for (; field; field = field->parent)
        depth++;
    return depth;
}

/* Keeps a match if it is better than the best so far: longer, or else closer in letter case. */
static void offer(search *s, const sv_field *field, size_t path_at, size_t end,
                  unsigned case_misses)
{
    sv_named found = {.column = s->column, .field = field, .end = end};
    /* Any text is a path into a Variant, so a stored field that fits as well wins over that. */
    if (s->best.column && end == s->best.end && path_at && !s->best_path_at)
        return;
    bool is_stored_instead = end == s->best.end && !path_at && s->best_path_at;
    if (s->best.column && end <= s->best.end && !is_stored_instead) {
        if (end < s->best.end || case_misses > s->best_case_misses)
            return;
        if (case_misses == s->best_case_misses && case_misses > 0 && field != s->best.field)
            s->rival = found;
        /* Of two exact fits, such as "a.b" and b inside a, the one with longer names wins. */
        if (case_misses == s->best_case_misses &&
            (case_misses > 0 || depth_of(field) >= depth_of(s->best.field)))
            return;
    }
    s->best = found;
    s->best_path_at = path_at;
    s->best_case_misses = case_misses;
    s->rival.column = NULL;
    memcpy(s->best_keys, s->keys, field->list_depth * sizeof *s->keys);
}

static bool needs_operator(const search *s)
{
    return s->ending == SV_NAME_THEN_OPERATOR || s->ending == SV_NAME_THEN_WEAK_OPERATOR;
}

static bool may_end_at(const search *s, size_t at)
{
    sv_infix infix;
    if (needs_operator(s))
        return sv_infix_read(s->text, at, &infix) &&
               infix.is_weak == (s->ending == SV_NAME_THEN_WEAK_OPERATOR);
    return at == s->text->size ||
           (s->ending == SV_NAME_THEN_BREAK && !sv_is_name_byte(s->text->data[at]));
}

/* Whether the name stands at *at. If so, moves past it and counts it in *case_misses if its case
 * differs. */
static bool match_name(const sv_escaped_text *text, const char *name, size_t *at,
                       unsigned *case_misses)
{
    sv_bytes rest = sv_escaped_text_slice(text, *at, text->size);
    size_t same = 0;
    while (name[same] && same < rest.size && (uint8_t)name[same] == rest.data[same])
        same++;
    if (!name[same]) {
        *at += same;
        return true;
    }
    uint8_t byte = (uint8_t)name[same];
    if (same == rest.size || ((byte | rest.data[same]) < 0x80 && (byte ^ rest.data[same]) != 0x20))
        return false;
    sv_bytes wanted = sv_bytes_of(name);
    size_t used = 0;
    for (size_t i = 0; i < wanted.size;) {
        if (used == rest.size ||
            sv_fold(sv_character_next(wanted, &i)) != sv_fold(sv_character_next(rest, &used)))
            return false;
    }
    *at += used;
    ++*case_misses;
    return true;
}

static void enter(search *s, const sv_field *parent, size_t at, unsigned case_misses);

/* Goes on from a field whose name ends at `at`. */
static void visit(search *s, const sv_field *field, size_t at, unsigned case_misses)
{
    if (may_end_at(s, at))
        offer(s, field, 0, at, case_misses);
    if (sv_escaped_text_has_any(s->text, at, "."))
        enter(s, field, at + 1, case_misses);
}

static void try_name(search *s, const char *name, const sv_field *field, size_t at,
                     unsigned case_misses)
{
    if (match_name(s->text, name, &at, &case_misses))
        visit(s, field, at, case_misses);
}

/* Finds the end of a key. Before an operator, a key holds nothing that could be one, or could make
 * the segment SQL. */
static bool find_key_end(const search *s, size_t at, size_t *end)
{
    *end = sv_escaped_text_find(s->text, at, needs_operator(s) ? ".=!<>~ " : ".");
    sv_bytes key = sv_escaped_text_slice(s->text, at, *end);
    return !needs_operator(s) || !sv_is_operator_word(key) ||
           memchr(s->text->is_escaped + at, true, key.size);
}

static void enter_map(search *s, const sv_field *map, size_t at, unsigned case_misses)
{
    size_t end = 0;
    if (!find_key_end(s, at, &end))
        return;
    s->keys[map->list_depth] = sv_escaped_text_slice(s->text, at, end);
    visit(s, &map->children[1], end, case_misses);
}

static void enter_variant(search *s, const sv_field *variant, size_t path_at, unsigned case_misses)
{
    for (size_t at = path_at, end = 0; find_key_end(s, at, &end); at = end + 1) {
        if (may_end_at(s, end))
            offer(s, variant, path_at, end, case_misses);
        if (!sv_escaped_text_has_any(s->text, end, "."))
            return;
    }
}

/* A path passes through a list without a word. It may say "element", where that is not a name or
 * key inside the elements. */
static void enter_list(search *s, const sv_field *list, size_t at, unsigned case_misses)
{
    const sv_field *element = list->children;
    size_t end = at + strlen("element");
    bool is_named = sv_escaped_text_has(s->text, at, "element") &&
                    element->type.kind != SV_KIND_MAP &&
                    (may_end_at(s, end) || sv_escaped_text_has_any(s->text, end, "."));
    for (size_t i = 0; element->type.kind == SV_KIND_STRUCT && i < element->child_count; i++)
        is_named &= strcmp(element->children[i].name, "element") != 0;
    if (is_named)
        visit(s, element, end, case_misses);
    else
        enter(s, element, at, case_misses);
}

static void enter(search *s, const sv_field *parent, size_t at, unsigned case_misses)
{
    if (at >= s->deepest_end) {
        s->deepest = parent;
        s->deepest_end = at;
    }
    if (parent->type.kind == SV_KIND_MAP) {
        enter_map(s, parent, at, case_misses);
    } else if (parent->type.kind == SV_KIND_LIST) {
        enter_list(s, parent, at, case_misses);
    } else {
        for (size_t i = 0; i < parent->child_count; i++)
            try_name(s, parent->children[i].name, &parent->children[i], at, case_misses);
        if (sv_field_is_variant(parent))
            enter_variant(s, parent, at, case_misses);
    }
}

static const char *own_name(const sv_named *named)
{
    return named->field == named->column->field ? named->column->name : named->field->name;
}

static sv_status split_path(const sv_escaped_text *text, size_t at, sv_arena *arena,
                            sv_named *named, sv_error *err)
{
    sv_escaped_text name = {text->data, text->is_escaped, named->end};
    sv_bytes *path = sv_arena_alloc(arena, name.size - at + 1, sizeof *path);
    if (!path)
        return sv_fail_memory(err);
    named->path = path;
    for (size_t start = at, end = 0; end < name.size; start = end + 1) {
        end = sv_escaped_text_find(&name, start, ".");
        path[named->step_count++] = sv_escaped_text_slice(&name, start, end);
    }
    named->starts_at_root = path[0].size == 1 && sv_escaped_text_has(text, at, "$");
    return SV_OK;
}

static sv_status run_search(search *s, const sv_columns *columns, sv_arena *arena, sv_named *out,
                            sv_error *err)
{
    for (size_t i = 0; i < columns->count; i++) {
        s->column = &columns->items[i];
        try_name(s, s->column->name, s->column->field, 0, 0);
    }
    *out = s->best;
    if (!out->column)
        return SV_OK;
    if (s->rival.column && s->ending != SV_NAME_THEN_BREAK) {
        bool is_one_column = s->rival.column == out->column;
        return sv_fail(
            err, SV_INVALID,
            "the name is ambiguous: it may be \"%s\" or \"%s\"; write it in its exact case",
            is_one_column ? own_name(out) : out->column->name,
            is_one_column ? own_name(&s->rival) : s->rival.column->name);
    }
    out->keys = sv_arena_copy(arena, s->best_keys, out->field->list_depth * sizeof(sv_bytes));
    if (!out->keys)
        return sv_fail_memory(err);
    return s->best_path_at ? split_path(s->text, s->best_path_at, arena, out, err) : SV_OK;
}

sv_status sv_name_search(const sv_escaped_text *text, sv_name_ending ending,
                         const sv_columns *columns, sv_arena *arena, sv_named *out, sv_error *err)
{
    search s = {.text = text, .ending = ending};
    return run_search(&s, columns, arena, out, err);
}

sv_status sv_name_require(const sv_escaped_text *text, const sv_columns *columns, sv_arena *arena,
                          sv_named *out, sv_error *err)
{
    search s = {.text = text, .ending = SV_NAME_THEN_END};
    SV_TRY(run_search(&s, columns, arena, out, err));
    if (out->column)
        return SV_OK;
    sv_name_explain_unknown(text, columns, s.deepest, s.deepest_end, err);
    return SV_INVALID;
}
