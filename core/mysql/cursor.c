#include "core/mysql/cursor.h"

#include "core/mysql/cell.h"
#include "core/mysql/connections.h"

#define BATCH_BYTES SV_MIB

struct sv_mysql_cursor {
    sv_mysql_connection *connection; /* NULL once the result has ended */
    sv_arena arena;
    size_t column_count, most_rows;
    sv_mysql_cell *cells;
    MYSQL_BIND *binds;
    sv_vector *vectors;
    sv_buffer bytes; /* of the batch's values */
};

static sv_status fail_statement(MYSQL_STMT *statement, sv_error *err)
{
    return sv_mysql_fail(sv_mariadb.mysql_stmt_errno(statement),
                         sv_mariadb.mysql_stmt_error(statement), err);
}

static sv_status prepare(const sv_mysql_login *login, const sv_sql *sql, size_t column_count,
                         sv_mysql_connection **out, sv_error *err)
{
    SV_TRY(sv_mysql_connection_take(login, out, err));
    MYSQL_STMT *statement = (*out)->statement = sv_mariadb.mysql_stmt_init((*out)->mysql);
    if (!statement)
        return sv_fail_memory(err);
    if (sv_mariadb.mysql_stmt_prepare(statement, (const char *)sql->text.data, sql->text.size))
        return fail_statement(statement, err);
    if (statement->field_count != column_count ||
        statement->param_count != sv_sql_parameter_count(sql))
        return sv_fail(err, SV_CORRUPT, "the database misread the statement");
    return SV_OK;
}

static MYSQL_BIND bind_of(sv_parameter *parameter)
{
    static const enum enum_field_types types[] = {
        [SV_PARAMETER_SIGNED] = MYSQL_TYPE_LONGLONG, [SV_PARAMETER_UNSIGNED] = MYSQL_TYPE_LONGLONG,
        [SV_PARAMETER_DOUBLE] = MYSQL_TYPE_DOUBLE,   [SV_PARAMETER_DECIMAL] = MYSQL_TYPE_NEWDECIMAL,
        [SV_PARAMETER_TEXT] = MYSQL_TYPE_STRING,     [SV_PARAMETER_BYTES] = MYSQL_TYPE_BLOB};
    bool is_bytes = parameter->kind >= SV_PARAMETER_DECIMAL;
    return (MYSQL_BIND){.buffer_type = types[parameter->kind],
                        .is_unsigned = (my_bool)(parameter->kind == SV_PARAMETER_UNSIGNED),
                        .buffer =
                            is_bytes ? (void *)parameter->value.bytes.data : &parameter->value,
                        .buffer_length = is_bytes ? parameter->value.bytes.size : 0};
}

static sv_status execute(sv_mysql_cursor *self, const sv_sql *sql, sv_error *err)
{
    MYSQL_STMT *statement = self->connection->statement;
    size_t count = sv_sql_parameter_count(sql);
    MYSQL_BIND *binds = sv_alloc_array(count + 1, sizeof *binds);
    if (!binds)
        return sv_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        binds[i] = bind_of((sv_parameter *)sql->parameters.data + i);
    bool has_failed = (count > 0 && sv_mariadb.mysql_stmt_bind_param(statement, binds)) ||
                      sv_mariadb.mysql_stmt_execute(statement);
    sv_free(binds);
    if (!has_failed && statement->field_count != self->column_count)
        return sv_fail(err, SV_CORRUPT, "the database sent other columns than were asked for");
    if (has_failed || sv_mariadb.mysql_stmt_bind_result(statement, self->binds))
        return fail_statement(statement, err);
    return SV_OK;
}

static sv_status make_cells(sv_mysql_cursor *self, const sv_mysql_column *columns, sv_error *err)
{
    size_t count = self->column_count;
    self->most_rows = SV_MIN(BATCH_BYTES / (count * sizeof(sv_value)) + 1, SV_BATCH_ROWS);
    self->cells = sv_arena_alloc(&self->arena, count, sizeof *self->cells);
    self->binds = sv_arena_alloc(&self->arena, count, sizeof *self->binds);
    self->vectors = sv_arena_alloc(&self->arena, count, sizeof *self->vectors);
    if (!self->cells || !self->binds || !self->vectors)
        return sv_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        SV_TRY(sv_mysql_cell_init(&self->cells[i], &columns[i], (unsigned)i, self->most_rows,
                                  &self->arena, &self->binds[i], err));
    return sv_buffer_reserve(&self->bytes, 0, err);
}

static void end_wait(sv_mysql_cursor *self, sv_mysql_wait *wait)
{
    if (self->connection)
        self->connection->is_cancelled = wait->has_given_up;
    sv_mysql_wait_end(wait);
}

sv_status sv_mysql_cursor_open(const sv_mysql_login *login, const sv_sql *sql,
                               const sv_mysql_column *columns, size_t column_count,
                               const sv_waiter *waiter, sv_mysql_cursor **out, sv_error *err)
{
    SV_TRY(sql->status);
    sv_mysql_cursor *self = sv_alloc(sizeof *self);
    if (!self)
        return sv_fail_memory(err);
    *self = (sv_mysql_cursor){.column_count = column_count};
    sv_mysql_wait wait;
    sv_mysql_wait_begin(&wait, waiter, 0);
    sv_status status = make_cells(self, columns, err);
    if (status == SV_OK)
        status = prepare(login, sql, column_count, &self->connection, err);
    if (status == SV_OK)
        status = execute(self, sql, err);
    end_wait(self, &wait);
    if (status == SV_OK)
        *out = self;
    else
        sv_mysql_cursor_close(self);
    return status;
}

/* Rows that are slow to come are passed on before the batch is full. */
static sv_status fetch_rows(sv_mysql_cursor *self, const sv_mysql_wait *wait, size_t *row_count,
                            sv_error *err)
{
    MYSQL_STMT *statement = self->connection->statement;
    SV_TRY(sv_mysql_wait_poll(err));
    do {
        int outcome = sv_mariadb.mysql_stmt_fetch(statement);
        if (outcome == MYSQL_NO_DATA) {
            sv_mysql_connection_return(self->connection);
            self->connection = NULL;
            return SV_OK;
        }
        if (outcome != 0 && outcome != MYSQL_DATA_TRUNCATED) /* this error is not the statement's */
            return sv_mysql_fail_connection(self->connection->mysql, err);
        SV_TRY(sv_mysql_cells_keep(self->cells, self->column_count, statement, *row_count,
                                   &self->bytes, err));
    } while (++*row_count < self->most_rows && self->bytes.size < BATCH_BYTES &&
             wait->waited_us < SV_POLL_US);
    return SV_OK;
}

sv_status sv_mysql_cursor_next(sv_mysql_cursor *cursor, const sv_waiter *waiter, sv_batch *out,
                               bool *is_last, sv_error *err)
{
    *out = (sv_batch){.vectors = cursor->vectors};
    cursor->bytes.size = 0;
    sv_mysql_wait wait;
    sv_mysql_wait_begin(&wait, waiter, 0);
    sv_status status = fetch_rows(cursor, &wait, &out->row_count, err);
    end_wait(cursor, &wait);
    SV_TRY(status);
    for (size_t i = 0; i < cursor->column_count; i++)
        cursor->vectors[i] =
            sv_mysql_cell_vector(&cursor->cells[i], out->row_count, &cursor->bytes);
    *is_last = !cursor->connection;
    return SV_OK;
}

void sv_mysql_cursor_close(sv_mysql_cursor *cursor)
{
    if (!cursor)
        return;
    if (cursor->connection)
        sv_mysql_connection_abandon(cursor->connection);
    sv_buffer_free(&cursor->bytes);
    sv_arena_free(&cursor->arena);
    sv_free(cursor);
}

sv_status sv_mysql_find_json(const sv_mysql_login *login, const sv_sql *sql,
                             sv_mysql_column *const *columns, size_t column_count,
                             const sv_waiter *waiter, sv_error *err)
{
    SV_TRY(sql->status);
    sv_mysql_connection *connection = NULL;
    sv_mysql_wait wait;
    sv_mysql_wait_begin(&wait, waiter, 0);
    sv_status status = prepare(login, sql, column_count, &connection, err);
    for (size_t i = 0; status == SV_OK && i < column_count; i++) {
        MARIADB_CONST_STRING format = {0};
        sv_mariadb.mariadb_field_attr(&format, &connection->statement->fields[i],
                                      MARIADB_FIELD_ATTR_FORMAT_NAME);
        if (sv_bytes_equal((sv_bytes){(const uint8_t *)format.str, format.length},
                           sv_bytes_of("json")))
            columns[i]->type.kind = SV_KIND_JSON;
    }
    if (status == SV_OK)
        sv_mysql_connection_return(connection);
    else if (connection)
        sv_mysql_connection_abandon(connection);
    sv_mysql_wait_end(&wait);
    return status;
}
