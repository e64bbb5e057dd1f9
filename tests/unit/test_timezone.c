/* test_timezone.c: zones and rules against the C library's, and names that must be refused. */
#include <time.h>

#include "core/time/timezone.h"
#include "core/time/timezone_rule.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static long library_offset(int64_t unix_seconds)
{
    struct tm parts;
    assert_non_null(localtime_r(&(time_t){unix_seconds}, &parts));
    return parts.tm_gmtoff;
}

static void use_in_library(const char *zone)
{
    assert_int_equal(setenv("TZ", zone, 1), 0);
    tzset();
}

static void test_zones(void **state)
{
    (void)state;
    sv_error err;
    static const char *const names[] = {"Europe/Berlin", "America/Sao_Paulo", "Pacific/Chatham",
                                        "Etc/GMT+5", "UTC"};
    for (size_t i = 0; i < SV_COUNT_OF(names); i++) {
        const sv_timezone *zone;
        assert_ok(sv_timezone_find(names[i], &zone, &err));
        assert_int_equal(sv_timezone_is_utc(zone), i == SV_COUNT_OF(names) - 1);
        use_in_library(names[i]);
        for (int64_t at = -5000000000; at < 5000000000; at += 999983)
            assert_int_equal(sv_timezone_offset(zone, at), library_offset(at));
        assert_true(abs(sv_timezone_offset(zone, INT64_MIN)) < 86400);
        assert_true(abs(sv_timezone_offset(zone, INT64_MAX)) < 86400);
    }
}

static void test_rules(void **state)
{
    (void)state;
    static const char *const rules[] = {"AAA-5:45", "AAA3BBB,J60,J300/1:30:15",
                                        "AAA-2BBB-4,59/0,300", "<-02>2<-01>,M3.5.0/-1,M10.5.0/0",
                                        "AAA-10BBB,M10.1.0,M4.4.4/50"};
    sv_timezone_rule rule;
    for (size_t i = 0; i < SV_COUNT_OF(rules); i++) {
        assert_true(sv_timezone_rule_parse(rules[i], &rule));
        use_in_library(rules[i]);
        for (int64_t at = 1672531200; at < 1735689600; at += 1800) /* 2023 and 2024 */
            assert_int_equal(sv_timezone_rule_offset(&rule, at), library_offset(at));
    }
    static const char *const broken[] = {"",
                                         "AAA",
                                         "<AAA3",
                                         "AAA99999999999",
                                         "AAA3BBB",
                                         "AAA3BBB,J0,J9",
                                         "A3B,M13.1.0,M1.1.0",
                                         "A3B,1,2,3"};
    for (size_t i = 0; i < SV_COUNT_OF(broken); i++)
        assert_false(sv_timezone_rule_parse(broken[i], &rule));
}

static void test_fixed_offsets(void **state)
{
    (void)state;
    sv_error err;
    static const struct {
        const char *name;
        int32_t minutes;
    } cases[] = {{"+02:00", 120}, {"GMT-08:00", -480}, {"UTC+5", 300}, {"-0330", -210}};
    for (size_t i = 0; i < SV_COUNT_OF(cases); i++) {
        const sv_timezone *zone;
        assert_ok(sv_timezone_find(cases[i].name, &zone, &err));
        assert_int_equal(sv_timezone_offset(zone, 0), cases[i].minutes * 60);
    }
}

static void test_unknown_names(void **state)
{
    (void)state;
    sv_error err;
    static const char *const names[] = {
        "",          "Mars/Olympus", "Europe", "/UTC",   "Europe//Paris", "../zoneinfo/UTC",
        "localtime", "leapseconds",  "+24:00", "+02:60", "+2:0",          "Europe/Paris/"};
    for (size_t i = 0; i < SV_COUNT_OF(names); i++) {
        const sv_timezone *zone;
        assert_status(sv_timezone_find(names[i], &zone, &err), SV_INVALID);
    }
}

static void test_only_an_unchanged_stamp_is_taken(void **state)
{
    (void)state;
    sv_error err;
    const sv_timezone *zone;
    sv_buffer stamp = {0};
    assert_ok(sv_timezone_find("Asia/Tokyo", &zone, &err));
    assert_ok(sv_timezone_stamp_append(&stamp, &err));
    sv_bytes whole = {stamp.data, stamp.size};
    assert_true(sv_timezone_stamp_take(&whole) && whole.size == 0);
    for (int round = 0; round < 1000; round++) {
        assert_false(sv_timezone_stamp_take(&(sv_bytes){stamp.data, random_below(stamp.size)}));
        size_t at = random_below(stamp.size);
        uint8_t bit = (uint8_t)(1 << random_below(8));
        stamp.data[at] ^= bit;
        assert_false(sv_timezone_stamp_take(&(sv_bytes){stamp.data, stamp.size}));
        stamp.data[at] ^= bit;
    }
    sv_buffer_free(&stamp);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_zones),
        cmocka_unit_test(test_rules),
        cmocka_unit_test(test_fixed_offsets),
        cmocka_unit_test(test_unknown_names),
        cmocka_unit_test(test_only_an_unchanged_stamp_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
