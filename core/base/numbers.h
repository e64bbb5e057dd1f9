/* numbers.h: wide integers, bounds, and unaligned little-endian loads and stores. */
#pragma once
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "sievefs needs a little-endian CPU");

__extension__ typedef __int128 sv_i128;
__extension__ typedef unsigned __int128 sv_u128;

#define SV_I128_MAX ((sv_i128)(~(sv_u128)0 >> 1))
#define SV_I128_MIN (-SV_I128_MAX - 1)

/* For the few functions that are fast only when inlined into their callers' loops. */
#define SV_INLINE static inline __attribute__((always_inline))

/* These evaluate their arguments twice. */
#define SV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SV_MAX(a, b) ((a) > (b) ? (a) : (b))

#define SV_KIB ((size_t)1 << 10)
#define SV_MIB ((size_t)1 << 20)

static inline uint16_t sv_load_u16(const void *from)
{
    uint16_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint32_t sv_load_u32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t sv_load_u64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void sv_store_u32(void *to, uint32_t value)
{
    memcpy(to, &value, sizeof value);
}

static inline void sv_store_u64(void *to, uint64_t value)
{
    memcpy(to, &value, sizeof value);
}

/* 10 to the power of 0..38. */
static inline sv_i128 sv_power_of_ten(int exponent)
{
    sv_i128 power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* How many bits the numbers up to `highest` need. */
static inline unsigned sv_bits_needed(uint64_t highest)
{
    return highest ? 64 - (unsigned)__builtin_clzll(highest) : 0;
}

/* For qsort of an array of uint64_t. */
static inline int sv_compare_u64(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}
