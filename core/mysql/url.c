#include "core/mysql/url.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/percent.h"
#include "core/base/utf8.h"

enum { MAX_PORT = 65535 };

bool sv_is_mysql_url(const char *path)
{
    return !strncasecmp(path, "mysql://", strlen("mysql://")) ||
           !strncasecmp(path, "mariadb://", strlen("mariadb://"));
}

static sv_status fail_form(const char *fault, sv_error *err)
{
    return sv_fail(err, SV_INVALID,
                   "the database's URL %s; write it as mysql://USER@HOST:PORT/DATABASE/TABLE",
                   fault);
}

static sv_status decode(const char *text, size_t size_bytes, sv_arena *arena, const char **out,
                        sv_error *err)
{
    sv_bytes decoded;
    SV_TRY(sv_percent_decode((sv_bytes){(const uint8_t *)text, size_bytes}, arena, &decoded, err));
    *out = (const char *)decoded.data;
    if (strlen(*out) != decoded.size || !sv_utf8_is_valid(decoded))
        return fail_form("has a name that is not UTF-8 text", err);
    return SV_OK;
}

/* These two move *at past what they read. */
static sv_status take_host(const char **at, sv_arena *arena, sv_mysql_url *out, sv_error *err)
{
    bool is_ipv6 = **at == '[';
    const char *start = *at + is_ipv6, *end = start;
    while (isalnum((unsigned char)*end) || (*end && strchr(is_ipv6 ? ".:" : ".-_", *end)))
        end++;
    if (is_ipv6 && *end != ']')
        return fail_form("has a wrong host", err);
    *at = end + is_ipv6;
    return decode(start, (size_t)(end - start), arena, &out->host, err);
}

static sv_status take_port(const char **at, sv_mysql_url *out, sv_error *err)
{
    if (**at != ':')
        return SV_OK;
    size_t digit_count = strspn(++*at, "0123456789");
    unsigned long port = digit_count ? strtoul(*at, NULL, 10) : 0;
    if (port == 0 || port > MAX_PORT)
        return fail_form("has a wrong port", err);
    out->port = (unsigned)port;
    *at += digit_count;
    return SV_OK;
}

static sv_status read_names(const char *path, sv_arena *arena, sv_mysql_url *out, sv_error *err)
{
    if (*path && *path != '/')
        return fail_form("has a wrong host", err);
    const char *database = path + (*path == '/');
    size_t database_bytes = strcspn(database, "/");
    const char *table = database + database_bytes + (database[database_bytes] == '/');
    size_t table_bytes = strcspn(table, "/");
    if (database_bytes == 0)
        return fail_form("names no database", err);
    if (table[table_bytes + strspn(table + table_bytes, "/")])
        return fail_form("goes on after the table", err);
    SV_TRY(decode(database, database_bytes, arena, &out->database, err));
    return table_bytes ? decode(table, table_bytes, arena, &out->table, err) : SV_OK;
}

/* An escaped colon counts too: people escape USER:PASSWORD as a whole, and the server's refusal
 * would repeat it as the user's name. */
static bool has_password(const char *after_scheme, size_t user_bytes)
{
    static const char *const colons[] = {":", "%3A", "%253A"};
    for (size_t i = 0; i < SV_COUNT_OF(colons); i++) {
        const char *colon = strcasestr(after_scheme, colons[i]);
        if (colon && colon < after_scheme + user_bytes)
            return true;
    }
    return strcasestr(after_scheme, "password=") || strcasestr(after_scheme, ";pwd=");
}

sv_status sv_mysql_url_parse(const char *text, sv_arena *arena, sv_mysql_url *out, sv_error *err)
{
    *out = (sv_mysql_url){.user = ""};
    const char *at = strstr(text, "://") + strlen("://");
    /* People paste passwords with slashes and at signs in them, so the last at sign counts. */
    const char *at_sign = strrchr(at, '@');
    size_t user_bytes = at_sign ? (size_t)(at_sign - at) : 0;
    if (has_password(at, user_bytes))
        return sv_fail(err, SV_INVALID,
                       "a password in a URL can be seen by other users; remove it, put it in a "
                       "file, and name that file with password_file");
    if (strpbrk(at, "?#"))
        return fail_form("takes no options, which belong in an option_file", err);
    if (memchr(at, '/', user_bytes))
        return fail_form("needs %40 for an at sign in a name", err);
    SV_TRY(decode(at, user_bytes, arena, &out->user, err));
    at = at_sign ? at_sign + 1 : at;
    SV_TRY(take_host(&at, arena, out, err));
    SV_TRY(take_port(&at, out, err));
    return read_names(at, arena, out, err);
}

/* Also as other programs write it: mysql+pymysql:// or jdbc:mysql://. If that were taken for a
 * file's name, the message that there is no such file would repeat the password. */
static bool is_meant_as_url(const char *path)
{
    static const char *const starts[] = {"mysql+", "mariadb+", "jdbc:mysql:", "jdbc:mariadb:"};
    for (size_t i = 0; i < SV_COUNT_OF(starts); i++)
        if (!strncasecmp(path, starts[i], strlen(starts[i])))
            return strstr(path, "://") != NULL;
    return sv_is_mysql_url(path);
}

sv_status sv_mysql_url_check(const char *path, bool needs_table, sv_error *err)
{
    if (!is_meant_as_url(path))
        return SV_OK;
    sv_arena arena = {0};
    sv_mysql_url url;
    sv_status status = sv_mysql_url_parse(path, &arena, &url, err);
    if (status == SV_OK && !sv_is_mysql_url(path))
        status = fail_form("is in another program's form", err);
    if (status == SV_OK && needs_table && !url.table)
        status = fail_form("names no table", err);
    sv_arena_free(&arena);
    return status;
}
