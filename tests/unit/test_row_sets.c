/* Verdicts and selections, against arrays with one entry per row. */
#include "core/scan/prune/verdicts.h"
#include "core/scan/selection.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

enum { ROWS = 200, ROUNDS = 2000 };

static sv_verdicts random_verdicts(sv_verdict model[ROWS])
{
    sv_error err;
    sv_verdicts verdicts = {0};
    for (size_t row = 0; row < ROWS;) {
        size_t end_row = row + (random_below(ROWS) >> random_below(7)); /* perhaps no rows */
        sv_verdict verdict = (sv_verdict)random_below(3);
        while (row < SV_MIN(end_row, ROWS))
            model[row++] = verdict;
        assert_ok(sv_verdicts_extend(&verdicts, row, verdict, &err));
    }
    return verdicts;
}

static void check_verdicts(const sv_verdicts *verdicts, const sv_verdict model[ROWS])
{
    size_t first_row = random_below(ROWS), end_row = random_below(ROWS + 1), run = 0;
    uint64_t counts[3] = {0};
    for (size_t row = 0; row < ROWS; row++) {
        run += row > 0 && model[row] != model[row - 1];
        assert_int_equal(sv_verdicts_find(verdicts, row), run);
        assert_int_equal(sv_runs(verdicts)[run].verdict, model[row]);
        counts[model[row]] += row >= first_row && row < end_row;
    }
    assert_int_equal(sv_run_count(verdicts), run + 1);
    assert_int_equal(sv_verdicts_find(verdicts, ROWS), run + 1);
    for (sv_verdict verdict = SV_NONE; verdict <= SV_ALL; verdict++)
        assert_int_equal(sv_verdicts_count(verdicts, verdict, first_row, end_row), counts[verdict]);
}

static void test_merging_verdicts(void **state)
{
    (void)state;
    /* By the first verdict and then the second, as None, Some and All. */
    static const char *const tables[][3] = {[SV_MERGE_AND] = {"NNN", "NSS", "NSA"},
                                            [SV_MERGE_OR] = {"NSA", "SSA", "AAA"},
                                            [SV_MERGE_REFINE] = {"NNN", "NSA", "AAA"},
                                            [SV_MERGE_OPEN] = {"NNN", "NSN", "NNN"}};
    sv_error err;
    for (int round = 0; round < ROUNDS; round++) {
        sv_verdict model[ROWS], other_model[ROWS];
        sv_verdicts verdicts = random_verdicts(model), other = random_verdicts(other_model);
        check_verdicts(&verdicts, model);
        sv_merge how = (sv_merge)random_below(SV_COUNT_OF(tables));
        assert_ok(sv_verdicts_merge(&verdicts, how, &other, &err));
        for (size_t row = 0; row < ROWS; row++) {
            char letter = tables[how][model[row]][other_model[row]];
            model[row] = letter == 'N' ? SV_NONE : letter == 'S' ? SV_SOME : SV_ALL;
        }
        check_verdicts(&verdicts, model);
        sv_verdicts_free(&verdicts);
        sv_verdicts_free(&other);
    }
}

/* Consecutive rows come in either form. */
static sv_selection selection_of(const bool model[ROWS])
{
    sv_error err;
    sv_selection rows;
    assert_ok(sv_selection_reserve(&rows, ROWS, &err));
    for (uint32_t row = 0; row < ROWS; row++)
        if (model[row])
            rows.picks[rows.count++] = row;
    if (!rows.count || rows.picks[rows.count - 1] - rows.picks[0] >= rows.count || random_below(2))
        return rows;
    sv_selection range = {.count = rows.count, .first = rows.picks[0]};
    sv_selection_free(&rows);
    return range;
}

static void random_rows(bool model[ROWS])
{
    size_t first_row = random_below(ROWS / 2), end_row = random_below(ROWS + 1);
    size_t one_in = 1 + random_below(2) * random_below(20);
    for (size_t row = 0; row < ROWS; row++)
        model[row] = row >= first_row && row < end_row && random_below(one_in) == 0;
}

static void check_selection(const sv_selection *rows, const bool model[ROWS])
{
    uint32_t count = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        assert_int_equal(sv_selection_find(rows, row), count);
        if (model[row])
            assert_int_equal(sv_selection_row(rows, count++), row);
    }
    assert_int_equal(rows->count, count);
}

static void test_subtracting_and_uniting(void **state)
{
    (void)state;
    sv_error err;
    for (int round = 0; round < ROUNDS; round++) {
        bool all[ROWS], some[ROWS], rest[ROWS];
        random_rows(all);
        random_rows(some);
        for (size_t row = 0; row < ROWS; row++) {
            some[row] &= all[row];
            rest[row] = all[row] && !some[row];
        }
        sv_selection whole = selection_of(all), part = selection_of(some), left;
        assert_ok(sv_selection_subtract(&whole, &part, &left, &err));
        check_selection(&left, rest);
        assert_ok(sv_selection_unite(&part, &left, &err));
        check_selection(&part, all);
        sv_selection_free(&whole);
        sv_selection_free(&part);
    }
    assert_int_equal(sv_memory_used(), 0);
}

static void check_window(const sv_selection *rows, uint32_t begin, uint32_t end)
{
    enum { FIRST_ROW = 1000 };
    sv_error err;
    sv_packed_selection *packed = NULL;
    sv_selection window;
    assert_ok(sv_selection_pack(rows, ROWS + 1, &packed, &err));
    assert_ok(sv_selection_unpack(packed, begin, end, &window, &err));
    assert_int_equal(window.count, end - begin);
    sv_rows batch = sv_selection_rows(rows, FIRST_ROW, begin, end - begin);
    sv_row_hint hint = sv_selection_hint(&window, FIRST_ROW);
    for (uint32_t i = 0; i < end - begin; i++) {
        uint64_t row = FIRST_ROW + sv_selection_row(rows, begin + i);
        assert_int_equal(FIRST_ROW + sv_selection_row(&window, i), row);
        assert_int_equal(batch.first + (batch.picks ? batch.picks[i] : i), row);
        assert_int_equal(hint.first_row + (hint.picks ? hint.picks[i] : i), row);
        assert_true(row < hint.end_row);
    }
    sv_selection_free(&window);
    sv_free(packed);
}

static void test_windows_of_a_selection(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        bool model[ROWS];
        random_rows(model);
        model[random_below(ROWS)] = true;
        sv_selection rows = selection_of(model);
        uint32_t end = 1 + random_below(rows.count);
        check_window(&rows, random_below(end), end);
        sv_selection_free(&rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_merging_verdicts),
        cmocka_unit_test(test_subtracting_and_uniting),
        cmocka_unit_test(test_windows_of_a_selection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
