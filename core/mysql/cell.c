#include "core/mysql/cell.h"

#include "core/column/literal.h"
#include "core/time/calendar.h"

static enum enum_field_types received_type(const sv_type *type)
{
    switch (type->kind) {
    case SV_KIND_BOOLEAN:
    case SV_KIND_INTEGER:
        return MYSQL_TYPE_LONGLONG;
    case SV_KIND_FLOAT:
        return type->bits == 32 ? MYSQL_TYPE_FLOAT : MYSQL_TYPE_DOUBLE;
    case SV_KIND_TIME:
        return MYSQL_TYPE_TIME;
    case SV_KIND_DATE:
    case SV_KIND_TIMESTAMP:
        return MYSQL_TYPE_DATETIME;
    default:
        return MYSQL_TYPE_BLOB;
    }
}

sv_status sv_mysql_cell_init(sv_mysql_cell *cell, const sv_mysql_column *column, unsigned position,
                             size_t most_rows, sv_arena *arena, MYSQL_BIND *bind, sv_error *err)
{
    sv_storage storage = sv_type_storage(&column->type);
    *cell =
        (sv_mysql_cell){.column = column,
                        .position = position,
                        .storage = storage,
                        .nulls = sv_arena_alloc(arena, most_rows, 1),
                        .values = sv_arena_alloc(arena, most_rows, sv_storage_bytes(storage)),
                        .offsets = sv_arena_alloc(
                            arena, storage == SV_STORAGE_BYTES ? most_rows : 0, sizeof(size_t))};
    *bind = (MYSQL_BIND){.buffer_type = received_type(&column->type),
                         .is_unsigned = (my_bool)column->type.is_unsigned,
                         .buffer = &cell->received,
                         .buffer_length = sizeof cell->received,
                         .length = &cell->size_bytes,
                         .is_null = &cell->is_null,
                         .error = &cell->is_truncated};
    return cell->nulls && cell->values && cell->offsets ? SV_OK : sv_fail_memory(err);
}

static sv_status fail_type(const sv_mysql_cell *cell, sv_error *err)
{
    return sv_fail(err, SV_STALE, "the type of column \"%s\" has changed", cell->column->name);
}

static void keep_number(sv_mysql_cell *cell, size_t row, sv_i128 number)
{
    if (cell->storage == SV_STORAGE_I128)
        ((sv_i128 *)cell->values)[row] = number;
    else
        ((int64_t *)cell->values)[row] = (int64_t)number;
}

static sv_status keep_integer(sv_mysql_cell *cell, size_t row, sv_i128 number, sv_error *err)
{
    keep_number(cell, row, number);
    bool fits = number >= cell->column->least && number <= cell->column->greatest;
    return fits ? SV_OK : fail_type(cell, err);
}

/* Keeps the bytes that lie just past the buffer's end. */
static void keep_appended(sv_mysql_cell *cell, size_t row, size_t size_bytes, sv_buffer *bytes)
{
    ((sv_bytes *)cell->values)[row].size = size_bytes;
    cell->offsets[row] = bytes->size;
    bytes->size += size_bytes;
}

static sv_status keep_bytes(sv_mysql_cell *cell, MYSQL_STMT *statement, size_t row,
                            sv_buffer *bytes, sv_error *err)
{
    size_t size_bytes = cell->size_bytes;
    SV_TRY(sv_buffer_reserve(bytes, size_bytes + 1, err));
    uint8_t *to = bytes->data + bytes->size;
    keep_appended(cell, row, size_bytes, bytes);
    if (size_bytes <= sizeof cell->received) {
        memcpy(to, cell->received.bytes, size_bytes);
        return SV_OK;
    }
    MYSQL_BIND whole = {.buffer_type = MYSQL_TYPE_BLOB, .buffer = to, .buffer_length = size_bytes};
    return sv_mariadb.mysql_stmt_fetch_column(statement, &whole, cell->position, 0)
               ? fail_type(cell, err)
               : SV_OK;
}

static sv_status keep_decimal(sv_mysql_cell *cell, size_t row, sv_buffer *bytes, sv_error *err)
{
    sv_bytes text = {cell->received.bytes, SV_MIN(cell->size_bytes, sizeof cell->received)};
    sv_arena arena = {0};
    sv_value value;
    sv_status status = sv_value_parse(&cell->column->type, text, &arena, &value, err);
    if (status == SV_OK && cell->storage != SV_STORAGE_BYTES) {
        keep_number(cell, row, cell->storage == SV_STORAGE_I64 ? value.i64 : value.i128);
        return SV_OK;
    }
    if (status == SV_OK && (status = sv_buffer_reserve(bytes, value.bytes.size, err)) == SV_OK) {
        memcpy(bytes->data + bytes->size, value.bytes.data, value.bytes.size);
        keep_appended(cell, row, value.bytes.size, bytes);
    }
    sv_arena_free(&arena);
    return status == SV_INVALID ? fail_type(cell, err) : status;
}

static int64_t micros_of_clock(const MYSQL_TIME *time)
{
    int64_t seconds = ((int64_t)time->hour * 60 + time->minute) * 60 + time->second;
    return seconds * 1000000 + (int64_t)time->second_part;
}

/* Must agree with write_has_value in test_condition.c, which has the server apply this rule. */
static bool is_date(const MYSQL_TIME *time)
{
    return time->year >= 1 && time->month >= 1 && time->month <= 12 && time->day >= 1 &&
           (time->day <= 28 || (int)time->day <= sv_days_in_month(time->year, (int)time->month));
}

static sv_status keep_date(sv_mysql_cell *cell, size_t row, sv_error *err)
{
    const MYSQL_TIME *time = &cell->received.time;
    if (!is_date(time)) {
        cell->nulls[row] = 1;
        keep_number(cell, row, 0);
        return SV_OK;
    }
    sv_i128 days = sv_days_of_date((sv_date){time->year, (int)time->month, (int)time->day});
    if (cell->column->type.kind == SV_KIND_DATE)
        return micros_of_clock(time) ? fail_type(cell, err) : keep_integer(cell, row, days, err);
    return keep_integer(cell, row, days * SV_SECONDS_PER_DAY * 1000000 + micros_of_clock(time),
                        err);
}

static sv_status keep_value(sv_mysql_cell *cell, MYSQL_STMT *statement, size_t row,
                            sv_buffer *bytes, sv_error *err)
{
    const sv_type *type = &cell->column->type;
    if (type->kind >= SV_KIND_TEXT)
        return keep_bytes(cell, statement, row, bytes, err);
    if (cell->is_truncated)
        return fail_type(cell, err);
    switch (type->kind) {
    case SV_KIND_DECIMAL:
        return keep_decimal(cell, row, bytes, err);
    case SV_KIND_FLOAT:
        ((double *)cell->values)[row] =
            type->bits == 32 ? (double)cell->received.single : cell->received.real;
        return SV_OK;
    case SV_KIND_TIME:
        return keep_integer(cell, row,
                            (sv_i128)micros_of_clock(&cell->received.time) *
                                (cell->received.time.neg ? -1 : 1),
                            err);
    case SV_KIND_DATE:
    case SV_KIND_TIMESTAMP:
        return keep_date(cell, row, err);
    default:
        return keep_integer(cell, row,
                            type->is_unsigned ? (sv_i128)(uint64_t)cell->received.integer
                                              : cell->received.integer,
                            err);
    }
}

sv_status sv_mysql_cells_keep(sv_mysql_cell *cells, size_t count, MYSQL_STMT *statement, size_t row,
                              sv_buffer *bytes, sv_error *err)
{
    for (sv_mysql_cell *cell = cells; cell < cells + count; cell++) {
        cell->nulls[row] = cell->is_null != 0;
        if (!cell->is_null)
            SV_TRY(keep_value(cell, statement, row, bytes, err));
        else if (!cell->column->is_nullable)
            return fail_type(cell, err);
        else if (cell->storage == SV_STORAGE_BYTES)
            keep_appended(cell, row, 0, bytes);
        else
            keep_number(cell, row, 0);
    }
    return SV_OK;
}

sv_vector sv_mysql_cell_vector(sv_mysql_cell *cell, size_t row_count, const sv_buffer *bytes)
{
    for (size_t row = 0; cell->storage == SV_STORAGE_BYTES && row < row_count; row++)
        ((sv_bytes *)cell->values)[row].data = bytes->data + cell->offsets[row];
    return (sv_vector){.length = row_count,
                       .nulls = memchr(cell->nulls, 1, row_count) ? cell->nulls : NULL,
                       .values = cell->values};
}
