/* client.h: MariaDB Connector/C, which is loaded at the first connection, and a way to give up a
 * call that waits for a server. */
#pragma once
#include <mysql.h>

#include "core/base/pool.h"
#include "core/io/library.h"
#include "core/mysql/login.h"

/* clang-format off */
#define SV_MARIADB_FUNCTIONS(each)                                                                 \
    each(mysql_server_init) each(mysql_init) each(mysql_optionsv) each(mysql_real_connect)         \
    each(mysql_query) each(mysql_ping) each(mysql_close) each(mysql_errno) each(mysql_error)       \
    each(mysql_thread_id) each(mysql_get_socket) each(mysql_get_ssl_cipher)                        \
    each(mysql_stmt_init) each(mysql_stmt_prepare) each(mysql_stmt_bind_param)                     \
    each(mysql_stmt_execute) each(mysql_stmt_bind_result) each(mysql_stmt_fetch)                   \
    each(mysql_stmt_fetch_column) each(mysql_stmt_close) each(mysql_stmt_errno)                    \
    each(mysql_stmt_error) each(mariadb_field_attr) each(mysql_set_local_infile_handler)
/* clang-format on */

/* Usable once sv_mysql_connect has succeeded. */
extern struct sv_mariadb_functions {
    SV_MARIADB_FUNCTIONS(SV_LIBRARY_POINTER)
} sv_mariadb;

/* Every call that may wait for a server stands between a begin and an end on its thread. If the
 * waiter gives up, the call fails as if the connection were lost. Pairs may nest. */
typedef struct sv_mysql_wait {
    sv_long_wait wait; /* the outermost one's is used */
    struct sv_mysql_wait *outer;
    int64_t deadline_us; /* or 0 */
    int64_t waited_us;
    bool has_given_up, has_timed_out;
} sv_mysql_wait;

/* limit_seconds is 0 for no limit. */
void sv_mysql_wait_begin(sv_mysql_wait *self, const sv_waiter *waiter, int limit_seconds);
void sv_mysql_wait_end(sv_mysql_wait *self);
/* For a thread that waits for something other than a socket, or that is busy for long. */
SV_MUST_USE sv_status sv_mysql_wait_poll(sv_error *err);

enum { SV_MYSQL_ANSWER_SECONDS = 10 }; /* for what a server answers at once, such as a login */

/* Gives a read-only session in UTC and UTF-8. */
SV_MUST_USE sv_status sv_mysql_connect(const sv_mysql_login *login, MYSQL **out, sv_error *err);

/* The status and the message for a call that has just failed. */
sv_status sv_mysql_fail(unsigned code, const char *message, sv_error *err);
/* The same, from the connection's own last error. */
sv_status sv_mysql_fail_connection(MYSQL *mysql, sv_error *err);
