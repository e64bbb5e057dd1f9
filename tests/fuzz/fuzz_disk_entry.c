/* fuzz_disk_entry.c: the input is a file in the disk cache, a value to be put in one, and the stamp
 * of time zones that starts some values. */
#include "core/io/disk_cache.h"
#include "core/time/timezone.h"
#include "tests/fuzz/fuzz.h"

void fuzz(sv_bytes input)
{
    sv_disk_key key = {1, 2};
    sv_bytes value;
    if (sv_disk_entry_parse(key, input, &value))
        REQUIRE(value.size + SV_DISK_TRAILER_BYTES == input.size);

    sv_error err;
    sv_buffer file = {0};
    uint8_t trailer[SV_DISK_TRAILER_BYTES];
    sv_disk_entry_trailer(key, input, trailer);
    REQUIRE_OK(sv_buffer_append(&file, input.data, input.size, &err));
    REQUIRE_OK(sv_buffer_append(&file, trailer, sizeof trailer, &err));
    sv_bytes whole = {file.data, file.size};
    REQUIRE(sv_disk_entry_parse(key, whole, &value) && sv_bytes_equal(value, input));
    REQUIRE(!sv_disk_entry_parse((sv_disk_key){2, 1}, whole, &value));
    REQUIRE(!sv_disk_entry_parse(key, (sv_bytes){file.data, file.size - 1}, &value));
    file.data[XXH3_64bits(input.data, input.size) % file.size] ^= 1;
    REQUIRE(!sv_disk_entry_parse(key, whole, &value));
    sv_buffer_free(&file);

    sv_bytes rest = input;
    if (sv_timezone_stamp_take(&rest))
        REQUIRE(rest.size < input.size && rest.data[-1] == '\0');
}
