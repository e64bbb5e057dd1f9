/* lookup.h: finds out what is at a remote path. One look at a table asks about the same few paths
 * many times, so each answer is reused for a short while, and a listing also answers for the paths
 * below it. Threads: any. */
#pragma once
#include "core/io/store.h"

/* The operations of store.h. */
SV_MUST_USE sv_status sv_remote_stat(const char *path, const sv_waiter *waiter, sv_object *out,
                                     sv_error *err);
SV_MUST_USE sv_status sv_remote_list(const char *path, const sv_waiter *waiter,
                                     sv_object *directory, sv_entry_visitor visit, void *context,
                                     sv_error *err);
void sv_remote_list_ahead(const char *path, size_t most_requests, const sv_waiter *waiter);
SV_MUST_USE sv_status sv_remote_resolve(const char *path, char to[PATH_MAX], sv_error *err);

/* Describes what a recent answer says is at the path. Makes no request. */
bool sv_remote_recall(const char *path, sv_object *out);

/* Sets for how long an answer is reused; at first, not at all. */
void sv_remote_reuse_answers(int64_t duration_us);
/* Forgets them all, because one has turned out to be out of date. */
void sv_remote_forget_answers(void);
