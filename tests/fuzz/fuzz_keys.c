/* fuzz_keys.c: the first byte of the input picks a column, and the rest is a keys file for it. */
#include <stdio.h>

#include "conf/config.h"
#include "tests/fuzz/fuzz.h"

static const char *const COLUMNS[] = {"number", "real", "text", "raw", "wide", "time", "flag"};

void fuzz(sv_bytes input)
{
    if (input.size == 0)
        return;
    char text[100];
    snprintf(text, sizeof text, "[view v]\ntable = keyed\nkeys = %s:keys.txt\n",
             COLUMNS[input.data[0] % SV_COUNT_OF(COLUMNS)]);
    write_scratch("keys.txt", sv_bytes_skip(input, 1));

    sv_error err;
    sv_settings settings = SV_DEFAULT_SETTINGS;
    REQUIRE_OK(sv_config_load(write_scratch("sievefs.ini", sv_bytes_of(text)), &settings, &err));
    sv_catalog *catalog = open_catalog(SAMPLE, settings);
    sv_buffer count = {0};
    sv_status status = read_path(catalog, "v/count.txt", &count, &err);
    REQUIRE(status == SV_OK || status == SV_INVALID);
    sv_buffer_free(&count);
    sv_catalog_close(catalog);
}
