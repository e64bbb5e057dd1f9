/* provenance.c: the known faults of ORC writers, by version. */
#include "core/format/orc/provenance.h"

#include <stdio.h>

#include "core/format/release.h"

enum { JAVA, CPP, PRESTO, GO, TRINO, CUDF };
enum { CALENDAR_HYBRID = 1, CALENDAR_PROLEPTIC = 2 };
/* The Java writer's versions, by what each mended. Version 0 did not order text as UTF-8, and
 * merged maximums wrongly. Before 5, text was hashed in the machine's character set. Before 6,
 * timestamp bounds depended on the writer's zone; 6 itself can get short decimals' bounds wrong. */
enum { JAVA_MERGED_BOUNDS = 1, JAVA_UTF8_BLOOMS = 5, JAVA_UTC_TIMESTAMPS = 6 };

static void distrust_java(uint64_t version, sv_orc_writer *out)
{
    out->trusts_merged_bounds = out->trusts_text_bounds = version >= JAVA_MERGED_BOUNDS;
    out->trusts_utc_timestamps = out->trusts_zoned_timestamps = version >= JAVA_UTC_TIMESTAMPS;
    out->trusts_short_decimal_bounds = version != JAVA_UTC_TIMESTAMPS;
    out->trusts_blooms = version >= JAVA_UTF8_BLOOMS;
}

static void distrust_cpp(uint32_t software, sv_orc_writer *out)
{
    /* Older releases can deny that there are NULLs, and shift timestamps outside UTC wrongly. */
    out->trusts_has_null = software >= SV_RELEASE(1, 6, 0);
    out->trusts_zoned_timestamps = software >= SV_RELEASE(1, 7, 5);
    /* The other releases hashed numbers differently. */
    out->trusts_blooms = software >= SV_RELEASE(1, 6, 12) && software != SV_RELEASE(1, 7, 0);
    out->trusts_byte_blooms = false;     /* they omit values */
    out->trusts_float_blooms = false;    /* a value is hashed before it is rounded to 32 bits */
    out->trusts_bounds_with_nul = false; /* text is compared only up to a NUL */
}

static void write_name(uint64_t id, sv_bytes software, sv_orc_writer *out)
{
    static const char *const names[] = {"ORC Java", "ORC C++", "Presto", "Go ORC", "Trino", "cuDF"};
    int shown = 0;
    while ((size_t)shown < software.size && shown < 24 && software.data[shown] > ' ' &&
           software.data[shown] <= '~')
        shown++;
    (void)snprintf(out->name, sizeof out->name, "%s%s%.*s",
                   id < SV_COUNT_OF(names) ? names[id] : "unknown", shown ? " " : "", shown,
                   shown ? (const char *)software.data : "");
}

void sv_orc_writer_identify(uint64_t id, uint64_t version, sv_bytes software, uint64_t calendar,
                            sv_orc_writer *out)
{
    *out = (sv_orc_writer){
        .is_known = id <= CUDF && id != GO,
        .has_hybrid_calendar =
            calendar == CALENDAR_HYBRID || (calendar != CALENDAR_PROLEPTIC && id == JAVA),
        .has_java_zones = id == JAVA,
        .late_second_nanos = id == TRINO ? 0 : 999999,
        .trusts_has_null = true,
        .trusts_merged_bounds = true,
        .trusts_text_bounds = true,
        .trusts_bounds_with_nul = true,
        .trusts_short_decimal_bounds = true,
        .trusts_utc_timestamps = true,
        .trusts_zoned_timestamps = true,
        .trusts_blooms = true,
        .trusts_byte_blooms = true,
        .trusts_float_blooms = true,
    };
    if (id == JAVA)
        distrust_java(version, out);
    if (id == CPP)
        distrust_cpp(sv_release_parse(software), out);
    write_name(id, software, out);
}
