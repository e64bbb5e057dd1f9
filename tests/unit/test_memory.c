/* The memory budget, and the cache that lives in it. */
#include <stdio.h>

#include "core/base/assert.h"
#include "core/base/cache.h"
#include "core/base/numbers.h"
#include "tests/unit/random.h"
#include "tests/unit/threads.h"

#define LIMIT_BYTES (8 * SV_MIB)
#define VALUE_BYTES (700 * SV_KIB) /* 11 fit in the budget, and 1 in its probation */

static atomic_int loads, slow_steps_begun, slow_steps_allowed;

static void take_slow_step(void)
{
    await_count(&slow_steps_allowed, ++slow_steps_begun);
}

static void destroy_slowly(void *value)
{
    take_slow_step();
    sv_free(value);
}

static const sv_cache_kind lasting = {.destroy = sv_free};
static const sv_cache_kind transient = {.destroy = sv_free, .is_transient = true};
static const sv_cache_kind slow_to_go = {.destroy = destroy_slowly};

static sv_status load(void *unused, void **value, sv_error *err)
{
    (void)unused;
    loads++;
    *value = sv_alloc(VALUE_BYTES);
    return *value ? SV_OK : sv_fail_memory(err);
}

static sv_cache_key key_of(const sv_cache_kind *kind, uint64_t number)
{
    return (sv_cache_key){.kind = kind, .owner = number};
}

static sv_cached *get(const sv_cache_kind *kind, uint64_t number)
{
    sv_error err;
    sv_cached *pin = NULL;
    sv_cache_key key = key_of(kind, number);
    assert_ok(sv_cache_get(&key, load, NULL, &pin, &err));
    return pin;
}

static void use(const sv_cache_kind *kind, uint64_t first, uint64_t end)
{
    for (uint64_t number = first; number < end; number++)
        sv_cached_release(get(kind, number));
}

static bool is_cached(const sv_cache_kind *kind, uint64_t number)
{
    sv_cache_key key = key_of(kind, number);
    sv_cached *pin = sv_cache_find(&key);
    sv_cached_release(pin);
    return pin;
}

static bool can_allocate(size_t size_bytes)
{
    void *block = sv_alloc(size_bytes);
    bool can = block;
    sv_free(block);
    return can;
}

static void test_blocks_are_aligned_and_apart(void **state)
{
    (void)state;
    enum { COUNT = 40 };
    uint8_t *blocks[COUNT] = {0};
    size_t sizes[COUNT] = {0};
    for (int round = 0; round < 3000; round++) {
        size_t i = random_below(COUNT), size_bytes = random_below(128 * SV_KIB) >> random_below(6);
        for (size_t at = 0; at < sizes[i]; at += 61)
            assert_int_equal(blocks[i][at], i);
        sv_free(blocks[i]);
        blocks[i] = sv_alloc(size_bytes);
        assert_true(blocks[i] && (uintptr_t)blocks[i] % 16 == 0);
        sizes[i] = size_bytes;
        memset(blocks[i], (int)i, size_bytes + SV_SLACK_BYTES);
    }
    for (size_t i = 0; i < COUNT; i++)
        sv_free(blocks[i]);
}

static void test_the_limit_and_its_reserve(void **state)
{
    (void)state;
    assert_false(can_allocate(SIZE_MAX));
    assert_null(sv_alloc_array(SIZE_MAX / 2 + 2, 2));
    assert_false(can_allocate(LIMIT_BYTES));
    sv_memory_spare_reserve(true);
    assert_true(can_allocate(LIMIT_BYTES * 3 / 4));
    assert_false(can_allocate(LIMIT_BYTES - 64 * SV_KIB));
    sv_memory_spare_reserve(false);
    assert_true(can_allocate(LIMIT_BYTES - 64 * SV_KIB));
}

static void test_the_least_recently_used_go_first(void **state)
{
    (void)state;
    sv_cached *pinned = get(&lasting, 0);
    use(&lasting, 1, 11);
    use(&lasting, 1, 2);
    assert_int_equal(loads, 11);
    use(&lasting, 11, 13);
    for (uint64_t number = 0; number < 13; number++)
        assert_int_equal(is_cached(&lasting, number), number != 2 && number != 3);

    assert_false(can_allocate(LIMIT_BYTES - VALUE_BYTES / 2));
    sv_cached_release(pinned);
    assert_true(can_allocate(LIMIT_BYTES - VALUE_BYTES / 2));
}

static void test_a_dropped_value_lasts_as_long_as_its_pins(void **state)
{
    (void)state;
    sv_cached *pin = get(&lasting, 0);
    sv_cache_key key = key_of(&lasting, 0);
    sv_cache_drop(&key);
    assert_false(is_cached(&lasting, 0));
    assert_true(sv_memory_used() > VALUE_BYTES);
    sv_cached_release(pin);
    assert_int_equal(sv_memory_used(), 0);
}

static void test_transient_values_stay_once_they_keep_coming_back(void **state)
{
    (void)state;
    for (int pass = 0; pass < 2; pass++) {
        use(&transient, 0, 5);
        assert_true(sv_memory_used() < 2 * VALUE_BYTES);
    }
    use(&transient, 0, 5);
    loads = 0;
    use(&transient, 0, 4);
    assert_int_equal(loads, 0);
}

static sv_status load_slowly_and_fail_once(void *unused, void **value, sv_error *err)
{
    take_slow_step();
    return slow_steps_begun == 1 ? sv_fail(err, SV_IO, "once") : load(unused, value, err);
}

static void *count_failure(void *failures)
{
    sv_error err;
    sv_cached *pin = NULL;
    sv_cache_key key = key_of(&lasting, 0);
    if (sv_cache_get(&key, load_slowly_and_fail_once, NULL, &pin, &err) != SV_OK)
        ++*(atomic_int *)failures;
    sv_cached_release(pin);
    return NULL;
}

static void test_one_thread_loads_and_a_failure_is_its_own(void **state)
{
    (void)state;
    atomic_int failures = 0;
    thread_group group = {0};
    for (int i = 0; i < 6; i++)
        start_thread(&group, count_failure, &failures);
    await_count(&slow_steps_begun, 1);
    linger();
    slow_steps_allowed = 6;
    join_threads(&group);
    assert_int_equal(failures, 1);
    assert_int_equal(loads, 1);
}

static void *evict_all(void *unused)
{
    sv_cache_clear();
    return unused;
}

static void *allow_soon(void *unused)
{
    linger();
    slow_steps_allowed++;
    return unused;
}

static void test_an_allocation_waits_for_what_another_thread_evicts(void **state)
{
    (void)state;
    use(&slow_to_go, 0, 1);
    thread_group group = {0};
    start_thread(&group, evict_all, NULL);
    await_count(&slow_steps_begun, 1);
    start_thread(&group, allow_soon, NULL);
    bool has_room = can_allocate(LIMIT_BYTES - VALUE_BYTES / 2);
    join_threads(&group);
    assert_true(has_room);
}

static size_t resident_bytes(void)
{
    char status[4096] = "";
    FILE *file = fopen("/proc/self/status", "re");
    assert_true(file && fread(status, 1, sizeof status - 1, file) > 0);
    fclose(file);
    return strtoul(strstr(status, "RssAnon:") + strlen("RssAnon:"), NULL, 10) * SV_KIB;
}

/* One live block in each page keeps malloc from giving any of them back. */
static void test_the_cache_makes_room_for_holes_in_the_heap(void **state)
{
    (void)state;
    enum { COUNT = 60000, SIZE_BYTES = 900, BLOCKS_PER_PAGE = 4 };
    static void *blocks[COUNT];
    if (SV_IS_SANITIZED)
        skip();
    sv_memory_set_limit(16 * LIMIT_BYTES);
    for (size_t i = 0; i < COUNT; i++)
        assert_non_null(blocks[i] = sv_alloc_zeroed(1, SIZE_BYTES));
    for (size_t i = 0; i < COUNT; i++)
        sv_free(i % BLOCKS_PER_PAGE ? blocks[i] : NULL);
    use(&lasting, 0, 400);
    assert_in_range(resident_bytes(), 12 * LIMIT_BYTES, 16 * LIMIT_BYTES + 16 * SV_MIB);
    assert_true(
        can_allocate(13 * LIMIT_BYTES)); /* what is not cached still gets the whole budget */
    for (size_t i = 0; i < COUNT; i += BLOCKS_PER_PAGE)
        sv_free(blocks[i]);
    sv_memory_set_limit(LIMIT_BYTES);
}

static int fail_on_leaks(void **state)
{
    (void)state;
    sv_cache_clear();
    loads = slow_steps_begun = slow_steps_allowed = 0;
    return sv_memory_used() != 0;
}

#define TEST(name) cmocka_unit_test_teardown(name, fail_on_leaks)

int main(void)
{
    sv_memory_set_limit(LIMIT_BYTES);
    const struct CMUnitTest tests[] = {
        TEST(test_blocks_are_aligned_and_apart),
        TEST(test_the_limit_and_its_reserve),
        TEST(test_the_least_recently_used_go_first),
        TEST(test_a_dropped_value_lasts_as_long_as_its_pins),
        TEST(test_transient_values_stay_once_they_keep_coming_back),
        TEST(test_one_thread_loads_and_a_failure_is_its_own),
        TEST(test_an_allocation_waits_for_what_another_thread_evicts),
        TEST(test_the_cache_makes_room_for_holes_in_the_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
