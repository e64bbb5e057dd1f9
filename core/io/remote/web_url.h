/* web_url.h: keeps the secret parts of https:// URLs, such as a password or the query of a signed
 * link. The rest of the program knows each URL only by a name without them, and so cannot show
 * them. Threads: any. */
#pragma once
#include <limits.h>

#include "core/base/error.h"

/* A URL with secrets is named by its shown form, with a number in the user's place, as in
 * https://1@host/file. So is one that ends in a slash. The name has no such slash, since callers
 * trim those from paths. Any other URL, and a name itself, stays as it is. */
SV_MUST_USE sv_status sv_web_url_conceal(const char *url, char name[PATH_MAX], sv_error *err);

/* The URL that the name stands for, or else the name itself. */
const char *sv_web_url_reveal(const char *name);
