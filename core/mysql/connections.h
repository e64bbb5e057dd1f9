/* connections.h: the process's connections to servers. They are few, and are used again.
 * Threads: any; a connection has one user at a time. */
#pragma once
#include "core/base/list.h"
#include "core/mysql/client.h"

enum { SV_MYSQL_MAX_CONNECTIONS = 8 }; /* for each login; further users wait their turn */

typedef struct {
    sv_job job; /* ends it, once it is abandoned */
    sv_link link;
    bool is_idle;
    sv_arena arena;
    sv_mysql_login login;
    MYSQL *mysql;
    unsigned long session_id;
    bool is_cancelled;     /* its user gave up a wait, at which Connector/C closes the socket */
    MYSQL_STMT *statement; /* the user's, or NULL; it is closed when the connection comes back */
} sv_mysql_connection;

/* Call these two within an sv_mysql_wait. */
SV_MUST_USE sv_status sv_mysql_connection_take(const sv_mysql_login *login,
                                               sv_mysql_connection **out, sv_error *err);
/* For a connection whose whole result has been read. */
void sv_mysql_connection_return(sv_mysql_connection *connection);

/* For any other. A worker closes it and has the server stop its query, so this never blocks. */
void sv_mysql_connection_abandon(sv_mysql_connection *connection);

/* Logs out of those that nobody uses. A server logs a warning for each that just disappears. */
void sv_mysql_connections_close_idle(void);
