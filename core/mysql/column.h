/* column.h: a column of a server's table: its type here, and how a statement refers to it. */
#pragma once
#include "core/base/arena.h"
#include "core/column/type.h"

/* How the server's comparison of a column with a value relates to ours. */
typedef enum {
    SV_COMPARES_NOT,     /* it is no guide at all */
    SV_COMPARES_LOOSELY, /* its rows must be tested again */
    SV_COMPARES_EXACTLY,
} sv_mysql_comparison;

typedef struct {
    const char *name;
    sv_type type;

    const char *quoted;   /* the name */
    const char *selected; /* an expression for its values */
    const char *compared; /* an expression that compares as sievefs does */
    sv_mysql_comparison comparison;
    bool is_nullable;
    bool is_long;   /* the server sorts and groups it by a prefix only */
    bool is_parsed; /* text that the server reads as another type, such as a UUID */

    /* Text that an index can find by its collation; else NULL. Both are plain words. */
    const char *charset, *collation;

    /* Integers and times are multiples of the step, from the least to the greatest. */
    int64_t step;
    sv_i128 least, greatest;
} sv_mysql_column;

/* One row of information_schema.COLUMNS. What is NULL there is empty or 0. */
typedef struct {
    const char *name, *data_type, *column_type, *charset, *collation;
    int64_t precision, scale, fraction_digits;
    bool is_nullable, is_in_view;
} sv_mysql_definition;

/* Copies what it keeps into the arena. */
SV_MUST_USE sv_status sv_mysql_column_define(const sv_mysql_definition *definition, sv_arena *arena,
                                             sv_mysql_column *out, sv_error *err);

#define SV_MYSQL_INT64                                                                             \
    {                                                                                              \
        .name = "", .type = {.kind = SV_KIND_INTEGER, .bits = 64}, .is_nullable = true,            \
        .least = INT64_MIN, .greatest = INT64_MAX                                                  \
    }
#define SV_MYSQL_TEXT                                                                              \
    {                                                                                              \
        .name = "", .type = {.kind = SV_KIND_TEXT}, .is_nullable = true                            \
    }

/* Such a column may hold an impossible date, such as 0000-00-00, which reads as NULL. */
static inline bool sv_mysql_column_has_dates(const sv_mysql_column *column)
{
    return column->type.kind == SV_KIND_DATE || column->type.kind == SV_KIND_TIMESTAMP;
}
