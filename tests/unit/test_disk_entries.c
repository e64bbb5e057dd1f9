/* test_disk_entries.c: random entries of the disk cache are accepted whole, and refused when cut,
 * extended or changed. */
#include "core/io/disk_cache.h"
#include "core/table/outlines.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

enum { ROUNDS = 2000, MAX_VALUE_BYTES = 300, MAX_FILES = 20, MAX_REGIONS = 3 };

static void test_only_a_whole_entry_of_the_same_key_is_read(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        uint8_t file[MAX_VALUE_BYTES + SV_DISK_TRAILER_BYTES + 1];
        for (size_t i = 0; i < sizeof file; i++)
            file[i] = (uint8_t)random_bits();
        size_t value_bytes = random_below(MAX_VALUE_BYTES);
        sv_disk_key key = XXH3_128bits(&round, sizeof round), other = key;
        other.high64 ^= (uint64_t)1 << random_below(64);
        sv_disk_entry_trailer(key, (sv_bytes){file, value_bytes}, file + value_bytes);

        sv_bytes whole = {file, value_bytes + SV_DISK_TRAILER_BYTES}, value;
        assert_true(sv_disk_entry_parse(key, whole, &value));
        assert_ptr_equal(value.data, file);
        assert_int_equal(value.size, value_bytes);

        assert_false(sv_disk_entry_parse(other, whole, &value));
        assert_false(sv_disk_entry_parse(key, (sv_bytes){file, random_below(whole.size)}, &value));
        assert_false(sv_disk_entry_parse(key, (sv_bytes){file, whole.size + 1}, &value));
        size_t bit = random_below(whole.size * 8);
        file[bit / 8] ^= 1U << bit % 8;
        assert_false(sv_disk_entry_parse(key, whole, &value));
    }
}

/* The last file has a model and a region, so that there is always something to spoil. */
static void write_random_outlines(uint32_t count, sv_buffer *to)
{
    sv_error err;
    size_t region_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_last = i + 1 == count;
        sv_outline outline = {.model = (uint32_t)random_below(i + !is_last)};
        outline.format = random_below(2) ? SV_FORMAT_PARQUET : SV_FORMAT_ORC;
        outline.region_count = outline.model < i ? is_last + random_below(MAX_REGIONS) : 0;
        region_count += outline.region_count;
        assert_ok(sv_buffer_append(to, &outline, sizeof outline, &err));
    }
    while (region_count-- > 0) {
        sv_region region = {.row_count = 1 + random_below(UINT32_MAX)};
        assert_ok(sv_buffer_append(to, &region, sizeof region, &err));
    }
}

static void spoil_last_file(sv_buffer *entry, uint32_t count)
{
    sv_outline *outline = (sv_outline *)entry->data + count - 1;
    sv_region *region = (sv_region *)(entry->data + entry->size) - 1;
    switch (random_below(6)) {
    case 0:
        outline->model = count;
        break;
    case 1:
        outline->format = SV_FORMAT_UNKNOWN;
        break;
    case 2: /* their size in bytes wraps round to the true one */
        outline->region_count += (uint64_t)1 << 61;
        break;
    case 3:
        outline->region_count--;
        break;
    case 4:
        region->row_count = 0;
        break;
    default:
        region->row_count = (uint64_t)INT64_MAX + 1;
    }
}

static void test_only_consistent_outlines_are_valid(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t count = 2 + (uint32_t)random_below(MAX_FILES);
        sv_buffer entry = {0};
        write_random_outlines(count, &entry);
        sv_bytes whole = {entry.data, entry.size};
        assert_true(sv_outlines_are_valid(whole, count));
        assert_false(
            sv_outlines_are_valid((sv_bytes){whole.data, random_below(whole.size)}, count));
        spoil_last_file(&entry, count);
        assert_false(sv_outlines_are_valid(whole, count));
        sv_buffer_free(&entry);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_whole_entry_of_the_same_key_is_read),
        cmocka_unit_test(test_only_consistent_outlines_are_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
