/* fuzz_timezone.c: the input is a zone file, and also the rule that ends one. */
#include <stdlib.h>

#include "core/time/timezone.h"
#include "core/time/timezone_rule.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_OFFSET_SECONDS = 8 * 24 * 3600 }; /* a rule's hours go up to 167 */

static const int64_t INSTANTS[] = {INT64_MIN, INT32_MIN, 0, 1711846800, 4000000000, INT64_MAX};

void fuzz(sv_bytes input)
{
    sv_error err;
    sv_buffer text = {0};
    REQUIRE_OK(sv_buffer_append(&text, input.data, input.size, &err));
    REQUIRE_OK(sv_buffer_append(&text, "", 1, &err));
    sv_timezone_rule rule;
    bool is_rule = sv_timezone_rule_parse((const char *)text.data, &rule);
    sv_timezone *zone;
    bool is_zone = sv_timezone_parse("zone", (char *)text.data, input.size, &zone, &err) == SV_OK;
    for (size_t i = 0; i < SV_COUNT_OF(INSTANTS); i++) {
        REQUIRE(!is_rule || abs(sv_timezone_rule_offset(&rule, INSTANTS[i])) < MOST_OFFSET_SECONDS);
        REQUIRE(!is_zone || abs(sv_timezone_offset(zone, INSTANTS[i])) < MOST_OFFSET_SECONDS);
    }
    sv_free(is_zone ? zone : NULL);
    sv_buffer_free(&text);
}
