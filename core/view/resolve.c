#include "core/view/resolve.h"

#include <math.h>

#include "core/time/calendar.h"
#include "core/view/extreme.h"
#include "core/view/redact.h"

typedef struct {
    const sv_view_root *root;
    const sv_waiter *waiter;
    sv_resolved *resolved;
} resolver;

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / SV_NANOS_PER_SECOND;
}

double sv_resolved_seconds_left(const sv_resolved *resolved)
{
    return resolved->until_seconds ? (double)resolved->until_seconds - wall_seconds() : INFINITY;
}

static void note_value(sv_resolved *resolved, const void *data, size_t size_bytes)
{
    resolved->version = XXH3_64bits_withSeed(data, size_bytes, resolved->version + 1);
}

static void note_period(sv_resolved *resolved, int64_t since_seconds, int64_t until_seconds)
{
    note_value(resolved, &since_seconds, sizeof since_seconds);
    resolved->since_seconds = SV_MAX(resolved->since_seconds, since_seconds);
    if (!resolved->until_seconds || until_seconds < resolved->until_seconds)
        resolved->until_seconds = until_seconds;
}

/* A day's first second. It takes a binary search, since a time zone's days vary in length. */
static int64_t start_of_day(sv_scope scope, int64_t day)
{
    int64_t before = (day - 2) * SV_SECONDS_PER_DAY, first = (day + 2) * SV_SECONDS_PER_DAY;
    while (first - before > 1) {
        scope.now_seconds = before + (first - before) / 2;
        if (sv_scope_today(&scope) < day)
            before = scope.now_seconds;
        else
            first = scope.now_seconds;
    }
    return first;
}

static sv_status find_extreme(void *context, const sv_column *column, bool is_max, sv_arena *arena,
                              sv_value *out, bool *has_value, sv_error *err)
{
    const resolver *self = context;
    sv_status status =
        sv_extreme_find(self->root, column, is_max, self->waiter, arena, out, has_value, err);
    if (status != SV_OK && self->root->named)
        sv_error_redact(err);
    sv_storage storage = sv_type_storage(&column->field->type);
    if (status == SV_OK && *has_value && storage == SV_STORAGE_BYTES)
        note_value(self->resolved, out->bytes.data, out->bytes.size);
    else if (status == SV_OK && *has_value)
        note_value(self->resolved, out, sv_storage_bytes(storage));
    return status;
}

sv_status sv_choices_add_filter(sv_choices *choices, sv_filter_parser *parse, const char *text,
                                const sv_view_root *root, const sv_waiter *waiter, sv_arena *arena,
                                sv_error *err)
{
    const sv_settings *settings = root->settings;
    sv_scope_notes notes = {0};
    sv_scope scope = {.columns = &root->columns,
                      .zone = settings->zone,
                      .now_seconds = (int64_t)wall_seconds(),
                      .is_day_pinned = settings->is_day_pinned,
                      .pinned_day = settings->pinned_day,
                      .find_extreme = find_extreme,
                      .context = &(resolver){root, waiter, &choices->resolved},
                      .notes = &notes};
    const sv_filter *filter = NULL;
    sv_status status = parse(text, &scope, arena, &filter, err);
    if (status == SV_NOT_FOUND && notes.is_near_miss)
        return err->status = SV_MISSPELT;
    SV_TRY(status);
    int64_t today = sv_scope_today(&scope);
    if (notes.uses_today)
        note_period(&choices->resolved, start_of_day(scope, today), start_of_day(scope, today + 1));
    /* `now` holds for as long as a snapshot does, so that a stat and the open after it agree. */
    if (notes.uses_now)
        note_period(&choices->resolved, scope.now_seconds,
                    scope.now_seconds + 1 + (int64_t)ceil(root->refresh_seconds));
    return sv_filter_and(choices->query.filter, filter, arena, &choices->query.filter, err);
}
