#include "core/mysql/result.h"

#include "core/mysql/batch_reader.h"
#include "core/mysql/client.h"
#include "core/mysql/cursor.h"
#include "core/spool/spool.h"

typedef struct {
    sv_row_stream public;
    sv_mysql_cursor *cursor;
    sv_schema schema; /* of the result */
    const char *name;
} result;

static sv_status add_batch(const result *self, sv_batch batch, sv_table *table, sv_error *err)
{
    sv_table_file file = {.name = self->name};
    SV_TRY(sv_batch_reader_open(&self->schema, batch, &file.reader, err));
    file.file = file.reader->file;
    return sv_table_add(table, &file, err);
}

static sv_status next_batch(sv_row_stream *stream, const sv_waiter *waiter, sv_table *table,
                            bool *is_last, sv_error *err)
{
    result *self = (result *)stream;
    sv_batch batch;
    SV_TRY(sv_mysql_cursor_next(self->cursor, waiter, &batch, is_last, err));
    return add_batch(self, batch, table, err);
}

static void close_result(sv_row_stream *stream)
{
    result *self = (result *)stream;
    sv_mysql_cursor_close(self->cursor);
    sv_schema_free(&self->schema);
}

static sv_status make_schema(sv_columns columns, sv_schema *schema, sv_error *err)
{
    sv_field *fields = sv_arena_alloc(&schema->arena, columns.count, sizeof *fields);
    if (!fields)
        return sv_fail_memory(err);
    for (size_t i = 0; i < columns.count; i++)
        SV_TRY(sv_field_copy(columns.items[i].field, &schema->arena, &fields[i], err));
    schema->root.children = fields;
    schema->root.child_count = (uint32_t)columns.count;
    return sv_schema_finish(schema, err);
}

/* Reads the result of COUNT(*), and adds a file that has that many rows and no column. */
static sv_status add_count(result *self, const sv_waiter *waiter, sv_table *table, sv_error *err)
{
    int64_t count = -1;
    for (bool is_last = false; !is_last;) {
        sv_batch batch;
        SV_TRY(sv_mysql_cursor_next(self->cursor, waiter, &batch, &is_last, err));
        if (batch.row_count > 0)
            count = *(const int64_t *)batch.vectors->values;
    }
    if (count < 0)
        return sv_fail(err, SV_CORRUPT, "the database sent no count");
    return add_batch(self, (sv_batch){.row_count = (size_t)count}, table, err);
}

static sv_status fill_spool(result *self, const sv_waiter *waiter, sv_spool *spool, sv_table *table,
                            sv_error *err)
{
    for (bool is_last = false; !is_last;) {
        sv_batch batch;
        SV_TRY(sv_mysql_cursor_next(self->cursor, waiter, &batch, &is_last, err));
        SV_TRY(sv_spool_add(spool, &batch, err));
    }
    SV_TRY(sv_spool_finish(spool, &table->inner, err));
    sv_table_file file = {.file = table->inner->files[0].file, .name = self->name};
    SV_TRY(sv_table_open_file(table->inner, 0, NULL, &file.reader, err));
    return sv_table_add(table, &file, err);
}

static sv_status add_rows(result *self, sv_columns columns, const sv_waiter *waiter,
                          sv_table *table, sv_error *err)
{
    sv_spool *spool = NULL;
    SV_TRY(sv_spool_open(&columns, &spool, err));
    sv_mysql_wait wait; /* the whole result is one long wait, however fast its rows come */
    sv_mysql_wait_begin(&wait, waiter, 0);
    sv_status status = fill_spool(self, waiter, spool, table, err);
    sv_mysql_wait_end(&wait);
    sv_spool_close(spool);
    return status;
}

sv_status sv_mysql_add_result(const sv_mysql_login *login, const sv_mysql_select *select,
                              const sv_table_request *request, sv_table *table, sv_error *err)
{
    result *self = sv_arena_alloc(&table->arena, 1, sizeof *self);
    if (!self)
        return sv_fail_memory(err);
    *self = (result){.public = {next_batch, close_result}, .name = login->url.table};
    table->stream = &self->public;
    SV_TRY(make_schema(select->columns, &self->schema, err));
    SV_TRY(sv_mysql_cursor_open(login, &select->sql, select->received, select->received_count,
                                request->waiter, &self->cursor, err));
    if (request->wants_stream)
        return SV_OK;
    SV_TRY(select->is_count ? add_count(self, request->waiter, table, err)
                            : add_rows(self, select->columns, request->waiter, table, err));
    sv_mysql_cursor_close(self->cursor);
    self->cursor = NULL;
    return SV_OK;
}
