/* Parquet's packed encodings, against a bit-by-bit reading and the specification's examples. */
#include "core/base/cpu.h"
#include "core/format/parquet/bits.h"
#include "core/format/parquet/delta.h"
#include "core/format/parquet/hybrid.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

enum { COUNT = 77, PACKED_BYTES = (COUNT + 16) * 8 + SV_SLACK_BYTES };

static uint64_t number_at(const uint8_t *packed, unsigned width, size_t index)
{
    uint64_t number = 0;
    for (size_t bit = 0, at = index * width; bit < width; bit++, at++)
        number |= (uint64_t)(packed[at / 8] >> at % 8 & 1) << bit;
    return number;
}

static void check_width(const uint8_t *packed, unsigned width, size_t first)
{
    uint8_t bytes[COUNT] = {0};
    uint32_t words[COUNT] = {0};
    uint64_t longs[COUNT], largest = 0, ones = 0;
    if (width <= 8)
        sv_bits_unpack8(packed, width, first, COUNT, bytes);
    if (width <= 32)
        sv_bits_unpack32(packed, width, first, COUNT, words);
    sv_bits_unpack64(packed, width, first, COUNT, longs);
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t expected = number_at(packed, width, first + i);
        assert_int_equal(bytes[i], width <= 8 ? expected : 0);
        assert_int_equal(words[i], width <= 32 ? expected : 0);
        assert_int_equal(longs[i], expected);
        largest = SV_MAX(largest, expected);
        ones += expected == 1;
    }
    if (width <= 32) {
        assert_int_equal(sv_largest_u32(words, COUNT), largest);
        assert_int_equal(sv_bits_count(packed, width, first, COUNT, 1), ones);
    }
}

static void test_every_width_and_start_on_both_kernels(void **state)
{
    (void)state;
    uint8_t packed[PACKED_BYTES];
    for (size_t i = 0; i < sizeof packed; i++)
        packed[i] = (uint8_t)((i + 1) * (i + 7) * 2654435761U >> 19);
    for (int is_portable = 0; is_portable <= 1; is_portable++) {
        sv_cpu_force_portable(is_portable);
        for (unsigned width = 0; width <= 64; width++)
            for (size_t first = 0; first < 16; first++)
                check_width(packed, width, first);
    }
}

static void test_legacy_packing_is_reversed(void **state)
{
    (void)state;
    uint8_t packed[4 + SV_SLACK_BYTES] = {0x05, 0x39, 0x77, 0xAB}; /* 0 to 7, and a neighbour */
    sv_bits_reverse_packing(packed, 3, 8);
    assert_memory_equal(packed, "\x88\xC6\xFA\xAB", 4);
}

static void test_hybrid_reads_ranges_and_picks(void **state)
{
    (void)state;
    /* Ten times 5, then 0 to 7 packed, then a run that claims sixteen and holds two. */
    static const uint8_t runs[8 + SV_SLACK_BYTES] = {20, 5, 3, 0x88, 0xC6, 0xFA, 5, 0x37};
    sv_error err;
    uint32_t got[4];
    uint64_t fives = 0;
    sv_hybrid start = sv_hybrid_over((sv_bytes){runs, 8}, 3), hybrid = start;
    assert_ok(sv_hybrid_read(&hybrid, &(sv_rows){8, NULL, 4}, got, &err));
    assert_memory_equal(got, ((uint32_t[]){5, 5, 0, 1}), sizeof got);
    assert_ok(sv_hybrid_read(&hybrid, &(sv_rows){12, (uint32_t[]){0, 2, 6, 7}, 4}, got, &err));
    assert_memory_equal(got, ((uint32_t[]){2, 4, 7, 6}), sizeof got);
    assert_status(sv_hybrid_read(&hybrid, &(sv_rows){20, NULL, 1}, got, &err), SV_CORRUPT);
    assert_ok(sv_hybrid_count(&start, 3, 20, 5, &fives, &err));
    assert_int_equal(fives, 8);

    hybrid = sv_hybrid_over((sv_bytes){runs, 2}, 2);
    assert_status(sv_hybrid_read(&hybrid, &(sv_rows){0, NULL, 1}, got, &err), SV_CORRUPT);
}

/* Appends a random run of under 64 numbers to *at, and those numbers to `numbers`. */
static size_t add_random_run(uint8_t **at, unsigned width, uint32_t *numbers)
{
    bool is_packed = random_below(2);
    size_t length = 1 + random_below(is_packed ? 7 : 63);
    *(*at)++ = (uint8_t)(length << 1 | is_packed);
    size_t size_bytes = is_packed ? length * width : (width + 7) / 8;
    uint32_t repeated = (uint32_t)(random_bits() >> (64 - width));
    for (size_t i = 0; i < size_bytes; i++)
        (*at)[i] = (uint8_t)(is_packed ? random_bits() : repeated >> 8 * i);
    length *= is_packed ? 8 : 1;
    for (size_t i = 0; i < length; i++)
        numbers[i] = is_packed ? (uint32_t)number_at(*at, width, i) : repeated;
    *at += size_bytes;
    return length;
}

static void test_flattened_runs_hold_the_same_numbers(void **state)
{
    (void)state;
    enum { RUNS = 20, MAX_NUMBERS = RUNS * 64, MAX_BYTES = MAX_NUMBERS * 4 + SV_SLACK_BYTES };
    sv_error err;
    for (unsigned round = 0; round < 320; round++) {
        unsigned width = 1 + round % 32;
        uint8_t stored[MAX_BYTES] = {0}, flat[MAX_BYTES], *end = stored;
        uint32_t numbers[MAX_NUMBERS];
        size_t count = 0;
        for (size_t run = 0; run < RUNS; run++)
            count += add_random_run(&end, width, numbers + count);
        sv_hybrid runs = sv_hybrid_over((sv_bytes){stored, (size_t)(end - stored)}, width);
        assert_status(sv_hybrid_flatten(runs, count + 1, flat, &err), SV_CORRUPT);
        count -= random_below(8);
        memset(flat, 0xFF, sizeof flat);
        assert_ok(sv_hybrid_flatten(runs, count, flat, &err));
        for (size_t i = 0; i < count; i++)
            assert_int_equal(number_at(flat, width, i), numbers[i]);
    }
}

static void test_delta_ignores_padding_and_unused_widths(void **state)
{
    (void)state;
    /* 7, 5, 3, 1, 2, 3, 4, 5: a least difference of -2, then 0, 0, 0, 3, 3, 3, 3 in two bits. */
    static const uint8_t bytes[19 + SV_SLACK_BYTES] = {0x80, 1,    4, 8, 14, 3, 2, 99, 99, 99,
                                                       0xC0, 0xFF, 9, 9, 9,  9, 9, 9,  'x'};
    sv_error err;
    sv_delta delta;
    sv_bytes after;
    uint64_t got[8];
    assert_ok(sv_delta_open((sv_bytes){bytes, 19}, &delta, &err));
    assert_ok(sv_delta_find_end(&delta, &after, &err));
    assert_true(sv_bytes_equal(after, sv_bytes_of("x")));
    assert_ok(sv_delta_read(&delta, 3, got, &err));
    assert_ok(sv_delta_read(&delta, 5, got + 3, &err));
    assert_memory_equal(got, ((uint64_t[]){7, 5, 3, 1, 2, 3, 4, 5}), sizeof got);
    assert_status(sv_delta_read(&delta, 1, got, &err), SV_CORRUPT);

    assert_ok(sv_delta_open((sv_bytes){bytes, 11}, &delta, &err));
    assert_status(sv_delta_read(&delta, 8, got, &err), SV_CORRUPT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_width_and_start_on_both_kernels),
        cmocka_unit_test(test_legacy_packing_is_reversed),
        cmocka_unit_test(test_hybrid_reads_ranges_and_picks),
        cmocka_unit_test(test_flattened_runs_hold_the_same_numbers),
        cmocka_unit_test(test_delta_ignores_padding_and_unused_widths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
