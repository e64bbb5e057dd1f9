/* fuzz_outlines.c: the input is the disk cache's entry for a run of files, whose number is tried.
 */
#include "core/table/outlines.h"
#include "tests/fuzz/fuzz.h"

void fuzz(sv_bytes input)
{
    sv_error err;
    sv_buffer aligned = {0};
    REQUIRE_OK(sv_buffer_append(&aligned, input.data, input.size, &err));
    const sv_outline *outlines = (const sv_outline *)aligned.data;
    for (size_t count = 1; input.size > 0 && count <= 32; count++) {
        if (!sv_outlines_are_valid((sv_bytes){aligned.data, aligned.size}, count))
            continue;
        size_t size_bytes = 0;
        for (size_t i = 0; i < count; i++) {
            REQUIRE(outlines[i].model <= i && outlines[i].region_count <= input.size);
            size_bytes += sizeof *outlines + outlines[i].region_count * sizeof(sv_region);
        }
        REQUIRE(size_bytes == input.size);
    }
    sv_buffer_free(&aligned);
}
