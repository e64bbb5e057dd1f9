#include "core/mysql/column.h"

#include "core/mysql/sql.h"
#include "core/time/calendar.h"

#define MICROS_PER_SECOND ((int64_t)1000000)
#define MICROS_PER_DAY (SV_SECONDS_PER_DAY * MICROS_PER_SECOND)

enum { MICRO_DIGITS = 6, TIME_END_HOURS = 839 };

/* Whether the name is one of some words, each of which has a space on both sides. */
static bool is_among(const char *name, const char *words)
{
    size_t size = strlen(name);
    for (const char *at = words; size > 0 && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    return false;
}

static bool is_plain_word(const char *text)
{
    return *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

static void set_integer(sv_mysql_column *out, unsigned bits, bool is_unsigned)
{
    out->type = (sv_type){.kind = SV_KIND_INTEGER, .bits = bits, .is_unsigned = is_unsigned};
    out->least = is_unsigned ? 0 : -((sv_i128)1 << (bits - 1));
    out->greatest = out->least + ((sv_i128)1 << bits) - 1;
}

static bool define_integer(const sv_mysql_definition *from, sv_arena *arena, sv_mysql_column *out)
{
    const char *type = from->data_type;
    unsigned bits = is_among(type, " tinyint ")         ? 8
                    : is_among(type, " smallint ")      ? 16
                    : is_among(type, " mediumint int ") ? 32
                    : is_among(type, " bigint ")        ? 64
                                                        : 0;
    if (bits) {
        set_integer(out, bits, strstr(from->column_type, "unsigned") != NULL);
        return true;
    }
    if (!is_among(type, " bit year "))
        return false;
    /* Without the cast, a BIT arrives as bytes, and the YEAR 2005 also equals 5. */
    out->selected = out->compared = sv_arena_printf(arena, "CAST(%s AS UNSIGNED)", out->quoted);
    bool is_year = is_among(type, " year ");
    set_integer(out, is_year ? 16 : 64, !is_year);
    if (!is_year && from->precision == 1) {
        out->type = (sv_type){.kind = SV_KIND_BOOLEAN};
        out->greatest = 1;
    }
    return true;
}

static bool define_fraction(const sv_mysql_definition *from, sv_arena *arena, sv_mysql_column *out)
{
    if (is_among(from->data_type, " float double ")) {
        bool is_single = is_among(from->data_type, " float ");
        out->type = (sv_type){.kind = SV_KIND_FLOAT, .bits = is_single ? 32 : 64};
        /* An index rounds the value that it looks for to the column's type. A view may compare a
         * float before it is rounded for sending. */
        if (is_single || strchr(from->column_type, '('))
            out->comparison = from->is_in_view ? SV_COMPARES_NOT : SV_COMPARES_LOOSELY;
        return true;
    }
    if (!is_among(from->data_type, " decimal ") || from->precision < 1 ||
        from->precision > SV_MAX_PRECISION || from->scale < 0 || from->scale > from->precision)
        return false;
    out->type = (sv_type){.kind = SV_KIND_DECIMAL,
                          .precision = (uint8_t)from->precision,
                          .scale = (uint8_t)from->scale};
    out->greatest = sv_power_of_ten(SV_MIN(out->type.precision, SV_MAX_I128_PRECISION)) - 1;
    out->least = -out->greatest;
    if (from->is_in_view) /* a quotient has more digits inside the server than it sends */
        out->compared = sv_arena_printf(arena, "ROUND(%s, %d)", out->quoted, out->type.scale);
    return true;
}

static bool define_time(const sv_mysql_definition *from, sv_mysql_column *out)
{
    if (!is_among(from->data_type, " date time datetime timestamp "))
        return false;
    out->least = sv_days_of_date((sv_date){1, 1, 1});
    out->greatest = sv_days_of_date((sv_date){9999, 12, 31});
    out->type = (sv_type){.kind = SV_KIND_DATE};
    if (is_among(from->data_type, " date "))
        return true;
    int digits = (int)SV_MAX(SV_MIN(from->fraction_digits, MICRO_DIGITS), 0);
    out->step = (int64_t)sv_power_of_ten(MICRO_DIGITS - digits);
    if (is_among(from->data_type, " time ")) {
        out->type = (sv_type){.kind = SV_KIND_TIME, .scale = MICRO_DIGITS};
        out->greatest = MICROS_PER_SECOND * 3600 * TIME_END_HOURS - 1;
        out->least = -out->greatest;
        return true;
    }
    out->type = (sv_type){.kind = SV_KIND_TIMESTAMP,
                          .bits = 64,
                          .scale = MICRO_DIGITS,
                          .is_utc = is_among(from->data_type, " timestamp ")};
    out->least = out->type.is_utc ? 0 : out->least * MICROS_PER_DAY;
    out->greatest = (out->greatest + 1) * MICROS_PER_DAY - 1;
    return true;
}

static bool define_text(const sv_mysql_definition *from, sv_arena *arena, sv_mysql_column *out)
{
    const char *type = from->data_type;
    bool is_json = is_among(type, " json ");
    out->is_parsed = is_among(type, " uuid inet4 inet6 ");
    if (!is_json && !out->is_parsed && (!*from->charset || is_among(from->charset, " binary ")))
        return false;
    out->type = (sv_type){.kind = is_json ? SV_KIND_JSON : SV_KIND_TEXT};
    out->comparison = SV_COMPARES_LOOSELY;
    out->compared =
        sv_arena_printf(arena, "CAST(CONVERT(%s USING utf8mb4) AS BINARY)", out->quoted);
    out->is_long = is_json || strstr(type, "text") != NULL;
    if ((strstr(type, "char") || strstr(type, "text")) && is_plain_word(from->charset) &&
        is_plain_word(from->collation)) {
        out->charset = sv_arena_printf(arena, "%s", from->charset);
        out->collation = sv_arena_printf(arena, "%s", from->collation);
        if (!out->charset || !out->collation)
            out->compared = NULL;
    }
    return true;
}

/* A type that is not known here, such as a geometry, is the bytes that the server sends. */
static void define_binary(const sv_mysql_definition *from, sv_mysql_column *out)
{
    out->type = (sv_type){.kind = SV_KIND_BINARY};
    out->is_long = !is_among(from->data_type, " binary varbinary ");
    if (is_among(from->data_type, " binary ")) /* an index pads the value that it looks for */
        out->comparison = SV_COMPARES_LOOSELY;
    else if (out->is_long && !strstr(from->data_type, "blob"))
        out->comparison = SV_COMPARES_NOT;
}

sv_status sv_mysql_column_define(const sv_mysql_definition *definition, sv_arena *arena,
                                 sv_mysql_column *out, sv_error *err)
{
    *out = (sv_mysql_column){.name = sv_arena_printf(arena, "%s", definition->name),
                             .quoted = sv_sql_quote(definition->name, arena),
                             .comparison = SV_COMPARES_EXACTLY,
                             .step = 1};
    if (!out->name || !out->quoted)
        return sv_fail_memory(err);
    out->selected = out->compared = out->quoted;
    if (!define_integer(definition, arena, out) && !define_fraction(definition, arena, out) &&
        !define_time(definition, out) && !define_text(definition, arena, out))
        define_binary(definition, out);
    out->is_nullable =
        definition->is_nullable || definition->is_in_view || sv_mysql_column_has_dates(out);
    return out->compared ? SV_OK : sv_fail_memory(err);
}
