/* mount_keys.c: the keys of [mount], which -o takes too. */
#include <ctype.h>

#include "conf/key.h"
#include "conf/values.h"
#include "core/column/literal.h"

enum { MAX_THREADS = 1024 };

static sv_status set_threads(const sv_key_target *target, const char *value, sv_error *err)
{
    return sv_config_count(value, MAX_THREADS, &target->settings->threads, err);
}

static sv_status read_limit(const char *value, uint64_t *out_bytes, sv_error *err)
{
    SV_TRY(sv_config_size(value, out_bytes, err));
    if (*out_bytes < SV_MIB)
        return sv_fail(err, SV_INVALID,
                       "%s is below the least limit of 1M; a plain number is bytes", value);
    return SV_OK;
}

static sv_status set_memory_limit(const sv_key_target *target, const char *value, sv_error *err)
{
    uint64_t size_bytes;
    SV_TRY(read_limit(value, &size_bytes, err));
    target->settings->memory_limit_bytes = (size_t)SV_MIN(size_bytes, (uint64_t)SIZE_MAX);
    return SV_OK;
}

static sv_status set_list_limit(const sv_key_target *target, const char *value, sv_error *err)
{
    target->settings->has_list_limit = true;
    return sv_config_size(value, &target->settings->list_limit_bytes, err);
}

static sv_status set_refresh(const sv_key_target *target, const char *value, sv_error *err)
{
    target->settings->has_refresh = true;
    return sv_config_seconds(value, &target->settings->refresh_seconds, err);
}

static sv_status set_size(const sv_key_target *target, const char *value, sv_error *err)
{
    return sv_config_either(value, "lazy", "eager", &target->settings->is_size_eager, err);
}

static sv_status set_expose(const sv_key_target *target, const char *value, sv_error *err)
{
    return sv_config_either(value, "all", "views", &target->settings->exposes_only_views, err);
}

/* Steps add up, so -o off= turns off more than the file does. */
static sv_status set_off(const sv_key_target *target, const char *value, sv_error *err)
{
    if (*value == '\0' || !strcasecmp(value, "none")) {
        target->settings->off = 0;
        return SV_OK;
    }
    sv_names steps;
    SV_TRY(sv_config_names(value, sv_key_arena(target), &steps, err));
    for (size_t i = 0; i < steps.count; i++) {
        for (char *letter = (char *)steps.items[i]; *letter; letter++)
            *letter = (char)tolower((uint8_t)*letter);
        SV_TRY(sv_steps_turn_off(&target->settings->off, sv_bytes_of(steps.items[i]), err));
    }
    return SV_OK;
}

static sv_status set_index_directory(const sv_key_target *target, const char *value, sv_error *err)
{
    return sv_config_path(value, target->directory, sv_key_arena(target),
                          &target->settings->index_directory, err);
}

static sv_status set_cache_directory(const sv_key_target *target, const char *value, sv_error *err)
{
    return sv_config_path(value, target->directory, sv_key_arena(target),
                          &target->settings->cache_directory, err);
}

static sv_status set_cache_limit(const sv_key_target *target, const char *value, sv_error *err)
{
    return read_limit(value, &target->settings->cache_limit_bytes, err);
}

static sv_status set_timezone(const sv_key_target *target, const char *value, sv_error *err)
{
    return sv_timezone_find(value, &target->settings->zone, err);
}

static sv_status set_today(const sv_key_target *target, const char *value, sv_error *err)
{
    sv_value day;
    SV_TRY(sv_value_parse(&(sv_type){.kind = SV_KIND_DATE}, sv_bytes_of(value),
                          sv_key_arena(target), &day, err));
    target->settings->is_day_pinned = true;
    target->settings->pinned_day = day.i64;
    return SV_OK;
}

const sv_config_key sv_mount_keys[] = {
    {"threads", SV_INI_SINGLE, .set = set_threads},
    {"memory_limit", SV_INI_SINGLE, .set = set_memory_limit},
    {"list_limit", SV_INI_SINGLE, .set = set_list_limit},
    {"refresh", SV_INI_SINGLE, .set = set_refresh},
    {"size", SV_INI_SINGLE, .set = set_size},
    {"off", SV_INI_LIST, .set = set_off, .may_be_empty = true},
    {"index_dir", SV_INI_SINGLE, .set = set_index_directory},
    {"cache_dir", SV_INI_SINGLE, .set = set_cache_directory},
    {"cache_limit", SV_INI_SINGLE, .set = set_cache_limit},
    {"expose", SV_INI_SINGLE, .set = set_expose},
    {"timezone", SV_INI_SINGLE, .set = set_timezone},
    {"today", SV_INI_SINGLE, .set = set_today},
    {0},
};
