/* The largest entry that cache_dir keeps. No source gives an entry of a chosen size. */
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "core/base/numbers.h"
#include "core/io/disk_cache.h"
#include "tests/unit/unit.h"

static int remove_one(const char *path, const struct stat *found, int kind, struct FTW *place)
{
    (void)found, (void)kind, (void)place;
    return remove(path);
}

static bool is_kept(size_t size_bytes, uint64_t limit_bytes)
{
    char directory[] = "/tmp/sievefs-cache-XXXXXX";
    sv_error err;
    assert_non_null(mkdtemp(directory));
    assert_ok(sv_disk_cache_configure(directory, limit_bytes, &err));
    uint8_t *value = calloc(size_bytes, 1);
    assert_non_null(value);
    sv_disk_key key = {1, 2};
    sv_disk_cache_put(key, (sv_bytes){value, size_bytes});
    sv_buffer got = {0};
    bool is_found = sv_disk_cache_get(key, &got);
    assert_true(!is_found || (got.size == size_bytes && !memcmp(got.data, value, size_bytes)));
    sv_buffer_free(&got);
    free(value);
    assert_ok(sv_disk_cache_configure(NULL, 0, &err));
    assert_int_equal(nftw(directory, remove_one, 4, FTW_DEPTH | FTW_PHYS), 0);
    return is_found;
}

static void test_a_quarter_of_the_limit(void **state)
{
    (void)state;
    assert_true(is_kept(SV_MIB, 4 * SV_MIB));
    assert_false(is_kept(SV_MIB + 1, 4 * SV_MIB));
}

static void test_the_largest_entry(void **state)
{
    (void)state;
    assert_true(is_kept(32 * SV_MIB, 1024 * SV_MIB));
    assert_false(is_kept(32 * SV_MIB + 1, 1024 * SV_MIB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_quarter_of_the_limit),
        cmocka_unit_test(test_the_largest_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
