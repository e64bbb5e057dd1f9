/* clock_words.c: counts on the zone's wall clock, in seconds since its 1970-01-01 00:00. */
#include "core/filter/parse/clock_words.h"

#include "core/column/ascii.h"
#include "core/column/literal.h"
#include "core/column/literal_time.h"
#include "core/column/value_text.h"
#include "core/time/calendar.h"

enum { SECONDS_PER_HOUR = 3600, MOST_OFFSET_DIGITS = 7, MOST_OFFSETS = 16 };

typedef struct {
    const char *word;
    bool is_now;
    int days_from_today;
} clock_word;

typedef struct {
    int64_t wall_seconds;
    int64_t hours; /* are added last, as time that elapses, since a day may have 23 or 25 */
    bool is_now;   /* the wall clock is still the scope's, so it is known which instant it shows */
} moment;

static sv_bytes take_letters(sv_bytes *text)
{
    sv_bytes word = {text->data, 0};
    while (word.size < text->size &&
           (sv_ascii_lower(word.data[word.size]) - 'a' < 26 || word.data[word.size] == '_'))
        word.size++;
    if (word.size)
        *text = (sv_bytes){text->data + word.size, text->size - word.size};
    return word;
}

static void skip_spaces(sv_bytes *text)
{
    while (sv_text_take(text, " \t\r\n"))
        continue;
}

static const clock_word *take_clock_word(sv_bytes *text)
{
    static const clock_word words[] = {{"today", false, 0},
                                       {"yesterday", false, -1},
                                       {"current_date", false, 0},
                                       {"now", true, 0},
                                       {"current_timestamp", true, 0}};
    sv_bytes word = take_letters(text);
    for (size_t i = 0; i < SV_COUNT_OF(words); i++) {
        if (sv_text_is_word(word, words[i].word))
            return &words[i];
    }
    return NULL;
}

bool sv_is_clock_word(sv_bytes text)
{
    return take_clock_word(&text) != NULL;
}

static int64_t offset_at(const sv_scope *scope, int64_t instant)
{
    return scope->zone ? sv_timezone_offset(scope->zone, instant) : 0;
}

/* The first instant at which the wall clock shows this time. A time that the clock skips is read
 * with the offset from before, so a day without a midnight starts when the clock jumps. */
static int64_t instant_of(const sv_scope *scope, int64_t wall_seconds)
{
    int64_t before = offset_at(scope, wall_seconds - SV_SECONDS_PER_DAY);
    int64_t after = offset_at(scope, wall_seconds + SV_SECONDS_PER_DAY);
    bool is_after = offset_at(scope, wall_seconds - before) != before &&
                    offset_at(scope, wall_seconds - after) == after;
    return wall_seconds - (is_after ? after : before);
}

static int64_t day_of(int64_t wall_seconds)
{
    return sv_floor_divide(wall_seconds, SV_SECONDS_PER_DAY);
}

int64_t sv_scope_today(const sv_scope *scope)
{
    return scope->is_day_pinned ? scope->pinned_day
                                : day_of(scope->now_seconds + offset_at(scope, scope->now_seconds));
}

/* A day that the new month lacks becomes its last one. */
static int64_t add_months(int64_t wall_seconds, int64_t count)
{
    int64_t day = day_of(wall_seconds);
    sv_date date = sv_date_of_days(day);
    int64_t months = date.year * 12 + (date.month - 1) + count;
    date.year = sv_floor_divide(months, 12);
    date.month = (int)(months - date.year * 12) + 1;
    date.day = SV_MIN(date.day, sv_days_in_month(date.year, date.month));
    return wall_seconds + (sv_days_of_date(date) - day) * SV_SECONDS_PER_DAY;
}

/* After a word for a day, a bare number counts days, as in SQL's current_date - 7. */
static bool take_offset(sv_bytes *text, const clock_word *word, moment *at)
{
    skip_spaces(text);
    int sign = sv_text_take(text, "+-");
    skip_spaces(text);
    sv_bytes digits = sv_text_take_digits(text);
    sv_bytes unit = take_letters(text);
    int64_t count = sign == '-' ? -sv_digits_value(digits) : sv_digits_value(digits);
    if (!sign || digits.size == 0 || digits.size > MOST_OFFSET_DIGITS)
        return false;
    if (sv_text_is_word(unit, "h")) {
        at->hours += count;
        return true;
    }
    at->is_now = false;
    if (sv_text_is_word(unit, "d") || (unit.size == 0 && !word->is_now))
        at->wall_seconds += count * SV_SECONDS_PER_DAY;
    else if (sv_text_is_word(unit, "w"))
        at->wall_seconds += count * 7 * SV_SECONDS_PER_DAY;
    else if (sv_text_is_word(unit, "mo"))
        at->wall_seconds = add_months(at->wall_seconds, count);
    else if (sv_text_is_word(unit, "y"))
        at->wall_seconds = add_months(at->wall_seconds, count * 12);
    else
        return false;
    return true;
}

static moment start_from(const clock_word *word, const sv_scope *scope)
{
    if (scope->notes && !scope->is_day_pinned) {
        scope->notes->uses_now |= word->is_now;
        scope->notes->uses_today |= !word->is_now;
    }
    if (word->is_now && !scope->is_day_pinned)
        return (moment){scope->now_seconds + offset_at(scope, scope->now_seconds), 0, true};
    return (moment){.wall_seconds =
                        (sv_scope_today(scope) + word->days_from_today) * SV_SECONDS_PER_DAY};
}

static sv_status read_moment(sv_bytes text, const sv_scope *scope, moment *out, sv_error *err)
{
    sv_bytes rest = text;
    const clock_word *word = take_clock_word(&rest);
    if (word->is_now && sv_text_starts_with_word(rest, "()"))
        rest = (sv_bytes){rest.data + strlen("()"), rest.size - strlen("()")};
    *out = start_from(word, scope);
    for (size_t count = 0; rest.size > 0; count++) {
        if (count == MOST_OFFSETS)
            return sv_fail(err, SV_INVALID, "%s has more than the limit of %d offsets", word->word,
                           MOST_OFFSETS);
        if (!take_offset(&rest, word, out))
            return sv_fail(err, SV_INVALID,
                           "\"%.*s\" has a wrong offset; write one like %s-7d, with up to %d "
                           "digits and h, d, w, mo or y",
                           sv_quoted_bytes(text), (const char *)text.data, word->word,
                           MOST_OFFSET_DIGITS);
    }
    return SV_OK;
}

bool sv_clock_word_is_valid(sv_bytes text)
{
    moment at;
    sv_error ignored;
    return sv_is_clock_word(text) && read_moment(text, &(sv_scope){0}, &at, &ignored) == SV_OK;
}

static bool holds_instants(const sv_type *type)
{
    return type->kind == SV_KIND_TIMESTAMP && type->is_utc;
}

/* Seconds since 1970 as the type counts them: in UTC for an instant, else on the wall clock. */
static int64_t seconds_of(moment at, const sv_type *type, const sv_scope *scope)
{
    int64_t seconds = !holds_instants(type) ? at.wall_seconds
                      : at.is_now           ? scope->now_seconds
                                            : instant_of(scope, at.wall_seconds);
    return seconds + at.hours * SECONDS_PER_HOUR;
}

/* Writes these seconds or, with is_just_before, the type's last value before them. */
static sv_status write_literal(int64_t seconds, bool is_just_before, const sv_type *type,
                               sv_arena *arena, sv_bytes *out, sv_error *err)
{
    sv_type shown = {
        .kind = SV_KIND_TIMESTAMP, .bits = 128, .scale = type->scale, .is_utc = type->is_utc};
    sv_value value = {.i128 = seconds * sv_power_of_ten(type->scale) - is_just_before};
    if (type->kind == SV_KIND_DATE && seconds % SV_SECONDS_PER_DAY == 0) {
        shown = (sv_type){.kind = SV_KIND_DATE};
        value.i64 = day_of(seconds) - is_just_before;
    }
    uint8_t *text = sv_arena_alloc(arena, SV_SCALAR_TEXT_BYTES, 1);
    if (!text)
        return sv_fail_memory(err);
    *out = (sv_bytes){text,
                      (size_t)(sv_put_scalar(text, &shown, &value, &(sv_value_style){0}) - text)};
    return SV_OK;
}

sv_status sv_clock_word_resolve(sv_bytes *text, const sv_type *type, const sv_scope *scope,
                                sv_arena *arena, sv_error *err)
{
    moment at;
    SV_TRY(read_moment(*text, scope, &at, err));
    return write_literal(seconds_of(at, type, scope), false, type, arena, text, err);
}

/* Reads YYYY, YYYY-MM or YYYY-MM-DD, as its first day and the day after its last. */
static bool read_period(sv_bytes text, int64_t days[2])
{
    enum { MOST_YEAR_DIGITS = 9 };
    bool is_negative = sv_text_take(&text, "-");
    sv_bytes year = sv_text_take_digits(&text);
    int64_t parts[3] = {is_negative ? -sv_digits_value(year) : sv_digits_value(year), 1, 1};
    size_t count = 1;
    for (; count < SV_COUNT_OF(parts) && sv_text_take(&text, "-"); count++) {
        sv_bytes digits = sv_text_take_digits(&text);
        parts[count] = digits.size == 2 ? sv_digits_value(digits) : 0;
    }
    sv_date date = {parts[0], (int)parts[1], (int)parts[2]};
    /* On their own, more than four digits are likelier to be a date without its hyphens. */
    bool is_year = year.size == 4 || (year.size > 4 && year.size <= MOST_YEAR_DIGITS && count == 3);
    if (text.size > 0 || !is_year || date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > sv_days_in_month(date.year, date.month))
        return false;
    days[0] = sv_days_of_date(date);
    days[1] = count == 3 ? days[0] + 1
                         : day_of(add_months(days[0] * SV_SECONDS_PER_DAY, count == 2 ? 1 : 12));
    return true;
}

sv_status sv_period_resolve(sv_bytes text, const sv_type *type, const sv_scope *scope,
                            sv_arena *arena, sv_bytes bounds[2], sv_error *err)
{
    int64_t days[2];
    if (sv_is_clock_word(text)) {
        moment at;
        SV_TRY(read_moment(text, scope, &at, err));
        int64_t seconds = seconds_of(at, type, scope);
        if (holds_instants(type))
            seconds = at.hours ? seconds + offset_at(scope, seconds) : at.wall_seconds;
        days[0] = day_of(seconds);
        days[1] = days[0] + 1;
    } else if (!read_period(text, days)) {
        return sv_fail(
            err, SV_INVALID,
            "\"%.*s\" is not a period; write 2026, 2026-12, 2026-12-24, today or yesterday",
            sv_quoted_bytes(text), text.size ? (const char *)text.data : "");
    }
    for (size_t i = 0; i < 2; i++) {
        moment midnight = {.wall_seconds = days[i] * SV_SECONDS_PER_DAY};
        SV_TRY(
            write_literal(seconds_of(midnight, type, scope), i == 1, type, arena, &bounds[i], err));
    }
    return SV_OK;
}
