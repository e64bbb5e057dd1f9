/* provenance.h: which program wrote a file, and what it can be trusted with. */
#pragma once
#include "core/base/buffer.h"

typedef struct {
    char name[48];
    bool is_known;            /* if not, nothing that it says about values is used */
    bool has_hybrid_calendar; /* Julian before 1582-10-15 */
    bool has_java_zones;      /* Java's time zones have no history before 1900 */
    /* Seconds before 1970 are stored one too high when the nanoseconds are above this. */
    int64_t late_second_nanos;

    bool trusts_has_null;
    bool trusts_merged_bounds; /* those of stripes and files */
    bool trusts_text_bounds;
    bool trusts_bounds_with_nul;
    bool trusts_short_decimal_bounds; /* up to 18 digits */
    bool trusts_utc_timestamps, trusts_zoned_timestamps;
    bool trusts_blooms, trusts_byte_blooms, trusts_float_blooms;
} sv_orc_writer;

/* Takes the fields of the postscript and footer, as 0 or empty where they are absent. */
void sv_orc_writer_identify(uint64_t id, uint64_t version, sv_bytes software, uint64_t calendar,
                            sv_orc_writer *out);
