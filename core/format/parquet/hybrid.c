/* hybrid.c: walks runs, and unpacks only what is asked for. */
#include "core/format/parquet/hybrid.h"

#include "core/format/parquet/bits.h"

sv_hybrid sv_hybrid_over(sv_bytes runs, unsigned width)
{
    return (sv_hybrid){.rest = {runs.data, runs.size, .label = "run-length data"},
                       .width = width,
                       .run_end = width ? 0 : UINT64_MAX};
}

sv_hybrid sv_hybrid_over_packed(sv_bytes packed, unsigned width)
{
    return (sv_hybrid){.rest = {.label = "bit-packed data"},
                       .width = width,
                       .run_end = packed.size * 8 / width,
                       .packed = packed.data};
}

static inline sv_status next_run(sv_hybrid *hybrid, sv_error *err)
{
    uint64_t header;
    SV_TRY(sv_cursor_varint(&hybrid->rest, &header, err));
    uint64_t length = SV_MIN(header >> 1, (uint64_t)UINT32_MAX);
    if (header & 1) {
        uint64_t size_bytes = length * hybrid->width;
        length *= 8;
        if (size_bytes > sv_cursor_left(&hybrid->rest)) { /* some writers do not pad the last */
            size_bytes = sv_cursor_left(&hybrid->rest);
            length = size_bytes * 8 / hybrid->width;
        }
        SV_TRY(sv_cursor_take(&hybrid->rest, size_bytes, &hybrid->packed, err));
    } else {
        const uint8_t *value;
        SV_TRY(sv_cursor_take(&hybrid->rest, (hybrid->width + 7) / 8, &value, err));
        hybrid->repeated = sv_bits_get(value, (hybrid->width + 7) / 8 * 8, 0);
        hybrid->packed = NULL;
        if ((uint64_t)hybrid->repeated >> hybrid->width)
            return sv_fail(err, SV_CORRUPT, "run-length data holds a number beyond its width");
    }
    hybrid->run_start = hybrid->run_end;
    hybrid->run_end += length;
    return SV_OK;
}

static inline sv_status seek(sv_hybrid *hybrid, uint64_t index, sv_error *err)
{
    while (index >= hybrid->run_end)
        SV_TRY(next_run(hybrid, err));
    return SV_OK;
}

static sv_status read_range(sv_hybrid *hybrid, uint64_t first, size_t count, uint32_t *to,
                            sv_error *err)
{
    for (uint64_t end = first + count; first < end; first += count, to += count) {
        SV_TRY(seek(hybrid, first, err));
        count = SV_MIN(end, hybrid->run_end) - first;
        uint32_t repeated = hybrid->repeated;
        if (hybrid->packed)
            sv_bits_unpack32(hybrid->packed, hybrid->width, first - hybrid->run_start, count, to);
        else
            for (size_t i = 0; i < count; i++)
                to[i] = repeated;
    }
    return SV_OK;
}

/* Each run's header says where the next one is, so a walk over cold memory would wait for one at a
 * time. Packed runs are mostly equally long, which tells where the next ones will be. */
static void prefetch_runs(const sv_hybrid *hybrid, uint64_t end)
{
    uint64_t length = hybrid->run_end - hybrid->run_start;
    size_t step_bytes = 1 + length / 8 * hybrid->width, at = hybrid->rest.pos_bytes;
    for (uint64_t first = hybrid->run_end; first < end && at < hybrid->rest.size_bytes;
         first += length, at += step_bytes)
        __builtin_prefetch(hybrid->rest.data + at);
}

static sv_status read_picks(sv_hybrid *hybrid, sv_rows chosen, uint32_t *to, sv_error *err)
{
    if (chosen.count == 0)
        return SV_OK;
    SV_TRY(seek(hybrid, 0, err));
    if (hybrid->packed && hybrid->run_end > hybrid->run_start)
        prefetch_runs(hybrid, chosen.first + chosen.picks[chosen.count - 1] + 1);
    for (size_t i = 0; i < chosen.count;) {
        SV_TRY(seek(hybrid, chosen.first + chosen.picks[i], err));
        const sv_hybrid run = *hybrid;
        uint64_t base = chosen.first - run.run_start, length = run.run_end - run.run_start;
        if (run.packed)
            for (; i < chosen.count && base + chosen.picks[i] < length; i++)
                to[i] = sv_bits_get(run.packed, run.width, base + chosen.picks[i]);
        else
            for (; i < chosen.count && base + chosen.picks[i] < length; i++)
                to[i] = run.repeated;
    }
    return SV_OK;
}

sv_status sv_hybrid_read(sv_hybrid *hybrid, const sv_rows *chosen, uint32_t *to, sv_error *err)
{
    if (chosen->picks)
        return read_picks(hybrid, *chosen, to, err);
    return read_range(hybrid, chosen->first, chosen->count, to, err);
}

sv_status sv_hybrid_read_levels(sv_hybrid *hybrid, uint64_t first, size_t count, uint8_t *to,
                                sv_error *err)
{
    for (uint64_t end = first + count; first < end; first += count, to += count) {
        SV_TRY(seek(hybrid, first, err));
        count = SV_MIN(end, hybrid->run_end) - first;
        if (hybrid->packed)
            sv_bits_unpack8(hybrid->packed, hybrid->width, first - hybrid->run_start, count, to);
        else
            memset(to, (int)hybrid->repeated, count);
    }
    return SV_OK;
}

sv_status sv_hybrid_count(sv_hybrid *hybrid, uint64_t first, uint64_t end, uint32_t value,
                          uint64_t *total, sv_error *err)
{
    while (first < end) {
        SV_TRY(seek(hybrid, first, err));
        uint64_t count = SV_MIN(end, hybrid->run_end) - first;
        if (hybrid->packed)
            *total += sv_bits_count(hybrid->packed, hybrid->width, first - hybrid->run_start, count,
                                    value);
        else if (hybrid->repeated == value)
            *total += count;
        first += count;
    }
    return SV_OK;
}

/* With the up to 7 bits that wait for their byte to fill, this many still fit a word. */
enum { STEP_BITS = 56 };

typedef struct {
    uint8_t *to;
    uint64_t waiting;
    unsigned waiting_count;
} bit_writer;

static inline void put_low_bits(bit_writer *writer, uint64_t bits, uint64_t count)
{
    writer->waiting |= (bits & (((uint64_t)1 << count) - 1)) << writer->waiting_count;
    sv_store_u64(writer->to, writer->waiting);
    count += writer->waiting_count;
    writer->to += count / 8;
    writer->waiting >>= count / 8 * 8;
    writer->waiting_count = count % 8;
}

static inline void put_packed(bit_writer *writer, const uint8_t *packed, uint64_t bit_count)
{
    uint64_t done = 0;
    if (writer->waiting_count == 0 && bit_count > STEP_BITS) {
        memcpy(writer->to, packed, bit_count / 8);
        writer->to += bit_count / 8;
        done = bit_count / 8 * 8;
    }
    for (; done < bit_count; done += STEP_BITS)
        put_low_bits(writer, sv_load_u64(packed + done / 8), SV_MIN(bit_count - done, STEP_BITS));
}

sv_status sv_hybrid_flatten(sv_hybrid runs, uint64_t count, uint8_t *to, sv_error *err)
{
    bit_writer writer = {.to = to};
    uint64_t ones = 0, ones_bits = 0; /* as many ones of this width as fit a step */
    for (; ones_bits + runs.width <= STEP_BITS; ones_bits += runs.width)
        ones |= (uint64_t)1 << ones_bits;
    for (uint64_t first = 0; first < count; first = runs.run_end) {
        SV_TRY(seek(&runs, first, err));
        uint64_t bit_count = (SV_MIN(count, runs.run_end) - first) * runs.width;
        if (runs.packed)
            put_packed(&writer, runs.packed, bit_count);
        for (uint64_t done = 0; !runs.packed && done < bit_count; done += ones_bits)
            put_low_bits(&writer, runs.repeated * ones, SV_MIN(bit_count - done, ones_bits));
    }
    return SV_OK;
}
