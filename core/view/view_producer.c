#include "core/view/view_producer.h"

#include "core/base/clock.h"
#include "core/view/stream_producer.h"

typedef struct {
    sv_producer public;
    sv_view_file file;
    sv_cached *rows;
    sv_producer *inner;
    sv_cached *trial_rows;           /* to try the format on, while the real ones are deferred */
    _Atomic int64_t rows_made_at_us; /* 0 without rows; INT64_MAX while they are being got */
} view_producer;

/* A named view's explanation tells only how many rows match, since all else rests on hidden ones.
 */
static sv_output_needs needs_of(const sv_view_file *file)
{
    bool is_count =
        file->format->needs == SV_NEEDS_EXPLANATION && sv_view_of(file->view)->root->named;
    return is_count ? SV_NEEDS_COUNT : file->format->needs;
}

/* Here, SV_INVALID is about the view's own options, or a value in its own rows that its format
 * cannot hold. */
static sv_status redact(const view_producer *self, sv_status status, sv_error *err)
{
    return status == SV_INVALID ? status : sv_view_redact(sv_view_of(self->file.view), status, err);
}

static sv_status open_rows(view_producer *self, sv_output_needs needs, const sv_waiter *waiter,
                           sv_cached **out, sv_error *err)
{
    return redact(self, sv_view_rows_open(self->file.view, needs, waiter, out, err), err);
}

static sv_status open_real_rows(view_producer *self, const sv_waiter *waiter, sv_error *err)
{
    self->rows_made_at_us = INT64_MAX;
    sv_status status = open_rows(self, needs_of(&self->file), waiter, &self->rows, err);
    self->rows_made_at_us = status == SV_OK ? sv_view_rows_of(self->rows)->made_at_us : 0;
    return status;
}

static sv_status open_format(view_producer *self, const sv_cached *rows, sv_producer **out,
                             sv_error *err)
{
    sv_producer *opened = NULL;
    sv_status status = sv_view_open_format(&self->file, sv_view_rows_of(rows), 0, &opened, err);
    *out = opened;
    return redact(self, status, err);
}

static sv_status prepare(sv_producer *producer, const sv_waiter *waiter, sv_error *err)
{
    view_producer *self = (view_producer *)producer;
    if (!self->rows)
        SV_TRY(open_real_rows(self, waiter, err));
    if (!self->inner)
        SV_TRY(open_format(self, self->rows, &self->inner, err));
    if (self->inner->prepare)
        SV_TRY(redact(self, self->inner->prepare(self->inner, waiter, err), err));
    producer->unit_count = self->inner->unit_count;
    producer->has_trailer = self->inner->has_trailer;
    return SV_OK;
}

static sv_status make(sv_producer *producer, const sv_span_request *request, sv_made_span *out,
                      sv_error *err)
{
    view_producer *self = (view_producer *)producer;
    return redact(self, self->inner->make(self->inner, request, out, err), err);
}

static void rest(sv_producer *producer)
{
    sv_producer *inner = ((view_producer *)producer)->inner;
    inner->rest(inner);
}

static void destroy(sv_producer *producer)
{
    view_producer *self = (view_producer *)producer;
    if (self->inner)
        self->inner->destroy(self->inner);
    sv_cached_release(self->rows);
    sv_cached_release(self->trial_rows);
    sv_cached_release(self->file.view);
    sv_free(self);
}

/* Opens the format on rows that are cheap to get, so that wrong options fail at lookup. */
static sv_status defer_rows(view_producer *self, const sv_waiter *waiter, const sv_table **table,
                            sv_error *err)
{
    bool knows_files = !sv_view_rows_are_costly(sv_view_of(self->file.view), SV_NEEDS_EXPLANATION);
    SV_TRY(open_rows(self, knows_files ? SV_NEEDS_EXPLANATION : SV_NEEDS_EXAMPLE, waiter,
                     &self->trial_rows, err));
    sv_producer *trial = NULL;
    SV_TRY(open_format(self, self->trial_rows, &trial, err));
    trial->destroy(trial);
    *table = knows_files ? sv_view_rows_of(self->trial_rows)->query.table : NULL;
    if (!sv_stream_can_flow(&self->file)) {
        self->public.prepare = prepare;
        return SV_OK;
    }
    self->public.rest = rest;
    return sv_stream_producer_new(&self->file, sv_view_rows_of(self->trial_rows), &self->inner,
                                  err);
}

static sv_status check_conflicts(view_producer *self, sv_error *err)
{
    const sv_choices *choices = &sv_view_of(self->file.view)->choices;
    sv_output_needs needs = needs_of(&self->file);
    if (needs < SV_NEEDS_EXPLANATION)
        return SV_OK;
    sv_arena arena = {0};
    sv_columns columns = {0};
    sv_status status = needs != SV_NEEDS_COUNT || choices->is_distinct
                           ? sv_choices_output(choices, &arena, &columns, err)
                           : SV_OK;
    if (status == SV_OK)
        status = sv_choices_check_conflicts(choices, &columns, err);
    sv_arena_free(&arena);
    return redact(self, status, err);
}

static sv_status start(view_producer *self, const sv_waiter *waiter, const sv_table **table,
                       sv_error *err)
{
    const sv_view *view = sv_view_of(self->file.view);
    bool is_costly = sv_view_rows_are_costly(view, needs_of(&self->file));
    SV_TRY(check_conflicts(self, err));
    /* Whether a part exists is known only from the rows. */
    if (is_costly && !view->choices.part_format)
        return defer_rows(self, waiter, table, err);
    SV_TRY(open_real_rows(self, waiter, err));
    SV_TRY(open_format(self, self->rows, &self->inner, err));
    self->public.unit_count = self->inner->unit_count;
    self->public.has_trailer = self->inner->has_trailer;
    self->public.prepare = self->inner->prepare ? prepare : NULL;
    *table = is_costly ? NULL : sv_view_rows_of(self->rows)->query.table;
    return SV_OK;
}

sv_status sv_view_producer_new(const sv_view_file *file, const sv_waiter *waiter, sv_producer **out,
                               const sv_table **table, sv_error *err)
{
    view_producer *self = sv_alloc(sizeof *self);
    if (!self)
        return sv_fail_memory(err);
    *self = (view_producer){.public = {.unit_count = 1, .make = make, .destroy = destroy},
                            .file = *file};
    sv_cached_retain(file->view);
    sv_status status = start(self, waiter, table, err);
    if (status == SV_OK)
        *out = &self->public;
    else
        destroy(&self->public);
    return status;
}

bool sv_view_producer_is_streaming(const sv_producer *producer)
{
    return producer->rest && sv_stream_is_unfinished(((const view_producer *)producer)->inner);
}

bool sv_view_producer_has_fresh_rows(const sv_producer *producer)
{
    const view_producer *self = (const view_producer *)producer;
    int64_t made_at_us = self->rows_made_at_us;
    double refresh_seconds = sv_view_of(self->file.view)->root->refresh_seconds;
    return made_at_us && refresh_seconds > 0 &&
           (double)(sv_now_us() - made_at_us) / 1e6 < refresh_seconds;
}
