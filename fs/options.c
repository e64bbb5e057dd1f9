/* options.c: sorts -o options into ours and FUSE's, and makes settings of ours. */
#include "fs/options.h"

#include <unistd.h>

#include "conf/config.h"
#include "conf/values.h"

sv_status sv_options_set_config(sv_options *options, const char *path, sv_error *err)
{
    if (!path || !path[0])
        return sv_fail(err, SV_INVALID, "the configuration file needs a name");
    if (options->config_path)
        return sv_fail(err, SV_INVALID, "more than one configuration file");
    return sv_config_path(path, NULL, &options->arena, &options->config_path, err);
}

/* SV_NOT_FOUND if it is no [mount] key. */
static sv_status check_mount_key(const char *key, const char *value, sv_error *err)
{
    sv_settings scratch = SV_DEFAULT_SETTINGS;
    sv_status status = sv_config_set_mount_key(&scratch, key, value ? value : "", "/", err);
    /* Reading the configuration file already needs memory, and -o overrides what that file says. */
    if (scratch.memory_limit_bytes > sv_memory_limit())
        sv_memory_set_limit(scratch.memory_limit_bytes);
    sv_arena_free(&scratch.arena);
    return status;
}

static sv_status append(sv_arena *arena, sv_option **list, sv_option option, sv_error *err)
{
    while (*list)
        list = &(*list)->next;
    *list = sv_arena_copy(arena, &option, sizeof option);
    return *list ? SV_OK : sv_fail_memory(err);
}

static sv_status add_one(sv_options *options, char *text, bool takes_fuse_options, sv_error *err)
{
    sv_option option = {.key = strsep(&text, "=")};
    option.value = text;
    if (strcmp(option.key, "config") == 0)
        return sv_options_set_config(options, option.value, err);

    sv_status status = check_mount_key(option.key, option.value, err);
    if (status == SV_NOT_FOUND && takes_fuse_options)
        return append(&options->arena, &options->for_fuse, option, err);
    SV_TRY(status);
    if (!option.value)
        return sv_fail(err, SV_INVALID, "-o %s needs a value", option.key);
    if (!options->directory) {
        char here[PATH_MAX];
        options->directory =
            getcwd(here, sizeof here) ? sv_arena_printf(&options->arena, "%s", here) : NULL;
    }
    return append(&options->arena, &options->mount_keys, option, err);
}

/* Whether the list starts with a pruning step, as it does after the comma in off=pages,bloom. */
static bool starts_with_step(const char *list)
{
    char word[32];
    size_t length = strcspn(list, ",");
    if (length == 0 || length >= sizeof word)
        return false;
    memcpy(word, list, length);
    word[length] = '\0';
    sv_error ignored;
    return check_mount_key("off", word, &ignored) == SV_OK;
}

/* Ends the first option of *list in place, without its escapes, and moves past it. */
static char *take_option(char **list)
{
    char *option = *list, *from = option, *to = option;
    bool is_off = strncmp(option, "off=", 4) == 0;
    while (*from && (*from != ',' || (is_off && starts_with_step(from + 1)))) {
        from += from[0] == '\\' && from[1];
        *to++ = *from++;
    }
    *list = from + (*from == ',');
    *to = '\0';
    return option;
}

sv_status sv_options_add(sv_options *options, const char *list, bool takes_fuse_options,
                         sv_error *err)
{
    char *rest = sv_arena_copy(&options->arena, list, strlen(list));
    if (!rest)
        return sv_fail_memory(err);
    while (*rest) {
        char *option = take_option(&rest);
        if (*option)
            SV_TRY(add_one(options, option, takes_fuse_options, err));
    }
    return SV_OK;
}

void sv_options_free(sv_options *options)
{
    sv_arena_free(&options->arena);
}

sv_status sv_options_load(const sv_options *options, sv_settings *out, sv_error *err)
{
    *out = SV_DEFAULT_SETTINGS;
    sv_status status = SV_OK;
    if (options->config_path)
        status = sv_config_load(options->config_path, out, err);
    for (const sv_option *key = options->mount_keys; key && status == SV_OK; key = key->next)
        status = sv_config_set_mount_key(out, key->key, key->value, options->directory, err);
    if (status != SV_OK)
        sv_arena_free(&out->arena);
    return status;
}

sv_status sv_options_open_catalog(const sv_options *options, const char *source, sv_catalog **out,
                                  sv_error *err)
{
    sv_settings settings;
    SV_TRY(sv_options_load(options, &settings, err));
    return sv_catalog_open(source, &settings, out, err);
}
