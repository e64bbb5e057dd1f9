#include "core/mysql/condition.h"

#include "core/filter/parse/tree.h"
#include "core/mysql/test_condition.h"

typedef struct {
    sv_sql *sql;
    const sv_mysql_table *table;
    bool is_off;
    sv_pushed_test *tests;
    size_t test_count;
} translation;

static size_t count_tests(const sv_filter *filter)
{
    size_t count = filter->kind == SV_FILTER_TEST;
    for (size_t i = 0; i < filter->child_count; i++)
        count += count_tests(filter->children[i]);
    return count;
}

/* A test counts as pushed only as far as the AND or OR around it is. */
static void demote(translation *self, size_t first_test, sv_push at_most)
{
    for (size_t i = first_test; i < self->test_count; i++)
        self->tests[i].push = SV_MIN(self->tests[i].push, at_most);
}

static sv_push write_joined(translation *self, const sv_filter *filter);

/* Writes nothing, not even the separator, if the filter cannot be sent. */
static sv_push write_part(translation *self, const char *separator, const sv_filter *filter)
{
    sv_sql earlier = *self->sql;
    size_t first_test = self->test_count;
    sv_push push = SV_RESIDUAL;
    sv_sql_printf(self->sql, "%s", separator);
    if (filter->kind != SV_FILTER_TEST) {
        push = write_joined(self, filter);
    } else {
        if (!self->is_off)
            push = sv_mysql_write_test(self->sql, self->table, filter->test->predicate);
        self->tests[self->test_count++] = (sv_pushed_test){filter, push};
    }
    demote(self, first_test, push);
    if (push == SV_RESIDUAL)
        sv_sql_rewind(self->sql, &earlier);
    return push;
}

static sv_push write_joined(translation *self, const sv_filter *filter)
{
    bool is_or = filter->kind == SV_FILTER_OR;
    sv_push weakest = SV_PUSHED;
    size_t sent_count = 0;
    for (size_t i = 0; i < filter->child_count; i++) {
        const char *separator = sent_count == 0 ? "(" : is_or ? " OR " : " AND ";
        sv_push push = write_part(self, separator, filter->children[i]);
        sent_count += push != SV_RESIDUAL;
        weakest = SV_MIN(weakest, push);
    }
    sv_sql_printf(self->sql, ")");
    return is_or || sent_count == 0 ? weakest : SV_MAX(weakest, SV_PUSHED_AND_TESTED);
}

sv_status sv_mysql_write_where(sv_sql *sql, const sv_mysql_table *table, const sv_filter *filter,
                               bool is_off, sv_arena *arena, sv_pushdown *out, sv_error *err)
{
    if (!filter)
        return sql->status;
    bool is_and = filter->kind == SV_FILTER_AND;
    const sv_filter *const *parts = is_and ? filter->children : &filter;
    size_t part_count = is_and ? filter->child_count : 1, left_count = 0, sent_count = 0;
    const sv_filter **left = (const sv_filter **)sv_arena_alloc(arena, part_count, sizeof *left);
    translation self = {sql, table, is_off,
                        sv_arena_alloc(arena, count_tests(filter), sizeof *self.tests), 0};
    if (!left || !self.tests)
        return sv_fail_memory(err);
    for (size_t i = 0; i < part_count; i++) {
        sv_push push = write_part(&self, sent_count ? " AND " : " WHERE ", parts[i]);
        sent_count += push != SV_RESIDUAL;
        if (push != SV_PUSHED)
            left[left_count++] = parts[i];
    }
    SV_TRY(sql->status);
    out->tests = self.tests;
    out->test_count = self.test_count;
    return left_count ? sv_filter_join(SV_FILTER_AND, left, left_count, arena, &out->remaining, err)
                      : SV_OK;
}
