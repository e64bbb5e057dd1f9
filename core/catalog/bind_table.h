/* bind_table.h: makes a table's root, by binding its settings to a snapshot. */
#pragma once
#include "core/catalog/bound_root.h"

typedef struct {
    const char *name; /* of a table below another, with the names above it and slashes */
    const char *path;
    const sv_table_settings *settings; /* NULL if there are none */
    size_t depth; /* below its top table; if not 0, the settings are that one's, and few apply */
    sv_revision revision;
} sv_table_spec;

sv_table_options sv_table_spec_options(const sv_table_spec *spec, const sv_settings *settings);

/* A remote directory's listing is reused for this long, to save requests. A remote snapshot is
 * trusted for that much less than `refresh`, so that a change still shows within `refresh`. */
double sv_listing_reuse_seconds(const sv_settings *settings);
double sv_table_spec_refresh_seconds(const sv_table_spec *spec, const sv_settings *settings);

/* Pins a root that is current: `previous`, which may be NULL, if that still is. */
SV_MUST_USE sv_status sv_view_root_of_table(sv_config_version *config, const sv_table_spec *spec,
                                            sv_cached *previous, const sv_waiter *waiter,
                                            sv_cached **out, sv_error *err);
