/* config_version.h: a source and one version of its settings, shared by all that was made under
 * them. */
#pragma once
#include <stdatomic.h>

#include "core/view/settings.h"

typedef struct {
    atomic_size_t references;
    uint64_t id;
    const char *source;   /* absolute */
    sv_settings settings; /* with index_directory filled in */
} sv_config_version;

/* Takes the settings' arena, on failure too. */
SV_MUST_USE sv_status sv_config_version_new(const char *source, sv_settings *settings,
                                            bool is_reload, sv_config_version **out, sv_error *err);
sv_config_version *sv_config_version_retain(sv_config_version *config);
void sv_config_version_release(sv_config_version *config); /* accepts NULL */
