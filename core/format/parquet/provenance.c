/* provenance.c: the known faults of Parquet's writers, by name and version. */
#include "core/format/parquet/provenance.h"

#include <ctype.h>

static sv_pq_program program_of(const char *created_by)
{
    /* The first that occurs wins. */
    static const struct {
        const char *name;
        sv_pq_program program;
    } programs[] = {
        {"sievefs", SV_PQ_BY_SIEVEFS},       {"parquet-cpp-arrow", SV_PQ_BY_ARROW},
        {"parquet-cpp", SV_PQ_BY_CPP},       {"parquet-mr", SV_PQ_BY_MR},
        {"parquet-rs", SV_PQ_BY_RS},         {"datafusion", SV_PQ_BY_RS},
        {"parquet-go", SV_PQ_BY_GO},         {"polars", SV_PQ_BY_POLARS},
        {"arrow2", SV_PQ_BY_POLARS},         {"fastparquet", SV_PQ_BY_FASTPARQUET},
        {"clickhouse", SV_PQ_BY_CLICKHOUSE}, {"duckdb", SV_PQ_BY_DUCKDB},
    };
    for (size_t i = 0; i < SV_COUNT_OF(programs); i++)
        if (strcasestr(created_by, programs[i].name))
            return programs[i].program;
    return isalpha((unsigned char)created_by[0]) ? SV_PQ_BY_OTHER : SV_PQ_BY_UNKNOWN;
}

sv_pq_provenance sv_pq_provenance_of(const char *created_by)
{
    static const char marker[] = " version ";
    const char *version = strstr(created_by, marker);
    return (sv_pq_provenance){
        .program = program_of(created_by),
        .version = version ? sv_release_parse(sv_bytes_of(version + strlen(marker))) : 0,
    };
}

static bool is_before(sv_pq_provenance by, sv_pq_program program, uint32_t version)
{
    return by.program == program && by.version < version;
}

static bool is_arrow_before(sv_pq_provenance by, uint32_t major)
{
    return by.program == SV_PQ_BY_CPP || is_before(by, SV_PQ_BY_ARROW, SV_RELEASE(major, 0, 0));
}

static bool is_early_java(sv_pq_provenance by)
{
    return by.program == SV_PQ_BY_UNKNOWN || is_before(by, SV_PQ_BY_MR, SV_RELEASE(1, 10, 0));
}

/* These compared decimals as unsigned bytes, or across different lengths. */
static bool misorders_decimals(sv_pq_provenance by, const sv_pq_leaf *leaf)
{
    if (by.program == SV_PQ_BY_CLICKHOUSE)
        return true;
    if (by.program == SV_PQ_BY_RS)
        return leaf->physical == SV_PQ_BYTE_ARRAY;
    return leaf->conversion == SV_PQ_FROM_BIG_ENDIAN &&
           (by.program == SV_PQ_BY_CPP || by.program == SV_PQ_BY_POLARS ||
            by.program == SV_PQ_BY_GO);
}

/* These writers' bounds leave out whole pages: those that start with NaN, or for Polars those that
 * hold one. In parquet-cpp, a NaN resets the bounds of the values before it. */
static bool loses_floats_after_nan(sv_pq_provenance by)
{
    return by.program == SV_PQ_BY_POLARS || is_before(by, SV_PQ_BY_MR, SV_RELEASE(1, 10, 0)) ||
           by.program == SV_PQ_BY_CPP;
}

bool sv_pq_trusts_bounds(sv_pq_provenance by, const sv_pq_leaf *leaf, bool has_dictionary)
{
    const sv_type *type = &leaf->field->type;
    /* These writers compared bytes and unsigned integers as signed. */
    bool compared_signed = is_early_java(by) || is_before(by, SV_PQ_BY_CPP, SV_RELEASE(1, 3, 0));
    if (compared_signed && (leaf->physical >= SV_PQ_BYTE_ARRAY || type->is_unsigned))
        return false;
    if (type->kind == SV_KIND_DECIMAL && misorders_decimals(by, leaf))
        return false;
    if (type->kind == SV_KIND_FLOAT && loses_floats_after_nan(by))
        return false;
    if (has_dictionary && by.program == SV_PQ_BY_FASTPARQUET) /* by the order of categories */
        return false;
    /* Old Arrow's bounds of dictionary-encoded strings can leave out values. */
    return !(has_dictionary && leaf->physical == SV_PQ_BYTE_ARRAY && is_arrow_before(by, 12));
}

bool sv_pq_may_index_placeholders(sv_pq_provenance by)
{
    return by.program == SV_PQ_BY_GO;
}

static bool counts_nulls(sv_pq_provenance by)
{
    return !is_early_java(by) && !is_arrow_before(by, 6);
}

/* Polars counted the NULLs of a categorical column's dictionary, and records no version. */
bool sv_pq_trusts_no_nulls(sv_pq_provenance by, bool has_dictionary)
{
    return counts_nulls(by) && !(has_dictionary && by.program == SV_PQ_BY_POLARS);
}

/* Polars counts more NULLs than there are. */
bool sv_pq_trusts_all_nulls(sv_pq_provenance by)
{
    return counts_nulls(by) && by.program != SV_PQ_BY_POLARS;
}

bool sv_pq_trusts_page_rows(sv_pq_provenance by)
{
    switch (by.program) {
    case SV_PQ_BY_SIEVEFS:
        return true;
    case SV_PQ_BY_MR:
        return by.version >= SV_RELEASE(1, 11, 0);
    case SV_PQ_BY_ARROW:
        return by.version >= SV_RELEASE(12, 0, 0);
    case SV_PQ_BY_RS:
        return by.version >= SV_RELEASE(53, 0, 0);
    default:
        return false;
    }
}

bool sv_pq_stores_infinity(sv_pq_provenance by)
{
    return by.program == SV_PQ_BY_DUCKDB;
}

bool sv_pq_may_overrun_chunks(sv_pq_provenance by)
{
    return is_before(by, SV_PQ_BY_MR, SV_RELEASE(1, 2, 9));
}

bool sv_pq_always_compresses(sv_pq_provenance by)
{
    return by.program == SV_PQ_BY_CPP;
}

bool sv_pq_may_carry_prefixes(sv_pq_provenance by)
{
    return by.program == SV_PQ_BY_UNKNOWN || is_before(by, SV_PQ_BY_MR, SV_RELEASE(1, 8, 0));
}
