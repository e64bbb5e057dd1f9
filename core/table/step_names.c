#include "core/table/step_names.h"

#include "core/base/numbers.h"

/* In the order of the bits of sv_steps_off. */
static const char *const names[] = {"pushdown",   "constant",     "manifest",  "stats",
                                    "pages",      "sorted",       "index",     "bloom",
                                    "dictionary", "index.memory", "index.disk"};

const char *sv_step_name(sv_step_id step)
{
    return names[step];
}

sv_status sv_steps_turn_off(sv_steps_off *off, sv_bytes name, sv_error *err)
{
    bool is_all = sv_bytes_equal(name, sv_bytes_of("all"));
    sv_steps_off named = 0;
    for (size_t i = 0; i < SV_COUNT_OF(names); i++)
        if (is_all || sv_bytes_equal(name, sv_bytes_of(names[i])))
            named |= 1U << i;
    if (!named)
        return sv_fail(err, SV_INVALID,
                       "no pruning step \"%.*s\"; the steps are pushdown, constant, manifest, "
                       "stats, pages, sorted, index (index.memory, index.disk), bloom, dictionary "
                       "and all",
                       (int)SV_MIN(name.size, 100), name.size ? (const char *)name.data : "");
    *off |= named;
    return SV_OK;
}
