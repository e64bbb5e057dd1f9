#include "core/mysql/client.h"

#include <errmsg.h>
#include <errno.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include "core/base/clock.h"
#include "core/base/numbers.h"

#define MOST_PACKET_BYTES (1024 * SV_MIB) /* the protocol's limit */

struct sv_mariadb_functions sv_mariadb;

static bool start_library(void)
{
    return sv_mariadb.mysql_server_init(0, NULL, NULL) == 0;
}

static sv_library library = {.file_name = "libmariadb.so.3",
                             .package = "libmariadb3",
                             .function_names = SV_MARIADB_FUNCTIONS(SV_LIBRARY_NAME),
                             .functions = &sv_mariadb,
                             .initialize = start_library};

/* Connector/C passes its hook no context. */
static _Thread_local sv_mysql_wait *current;

void sv_mysql_wait_begin(sv_mysql_wait *self, const sv_waiter *waiter, int limit_seconds)
{
    *self = (sv_mysql_wait){.wait = sv_long_wait_begin(waiter), .outer = current};
    if (limit_seconds)
        self->deadline_us = sv_now_us() + limit_seconds * (int64_t)1000000;
    current = self;
}

void sv_mysql_wait_end(sv_mysql_wait *self)
{
    sv_long_wait_end(&self->wait);
    current = self->outer;
}

sv_status sv_mysql_wait_poll(sv_error *err)
{
    sv_mysql_wait *outermost = current;
    while (outermost->outer)
        outermost = outermost->outer;
    return sv_long_wait_poll(&outermost->wait, err);
}

/* Returns as poll does. */
static int wait_for_socket(my_socket socket, my_bool is_read, int unused_timeout)
{
    (void)unused_timeout;
    struct pollfd wanted = {.fd = socket, .events = is_read ? POLLIN : POLLOUT};
    while (current && !current->has_given_up && !current->has_timed_out) {
        int64_t started_us = sv_now_us();
        int ready_count = poll(&wanted, 1, SV_POLL_MS);
        current->waited_us += sv_now_us() - started_us;
        if (ready_count > 0 || (ready_count < 0 && errno != EINTR))
            return ready_count;
        sv_error ignored;
        current->has_given_up = sv_mysql_wait_poll(&ignored) != SV_OK;
        current->has_timed_out = current->deadline_us && sv_now_us() > current->deadline_us;
    }
    errno = ETIMEDOUT;
    return 0;
}

static sv_status status_of(unsigned code)
{
    switch (code) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
        return SV_DENIED;
    case ER_BAD_FIELD_ERROR:
    case ER_NO_SUCH_TABLE:
        return SV_STALE;
    case CR_OUT_OF_MEMORY:
    case CR_NET_PACKET_TOO_LARGE:
        return SV_NO_MEMORY;
    default:
        return SV_IO;
    }
}

sv_status sv_mysql_fail(unsigned code, const char *message, sv_error *err)
{
    if (current->has_given_up)
        return sv_fail(err, SV_CANCELLED, "interrupted");
    if (current->has_timed_out)
        return sv_fail(err, SV_IO, "the database did not answer in %d seconds",
                       SV_MYSQL_ANSWER_SECONDS);
    if (status_of(code) == SV_NO_MEMORY)
        return sv_fail_memory(err);
    return sv_fail(err, status_of(code), "database error %u: %s", code, message);
}

sv_status sv_mysql_fail_connection(MYSQL *mysql, sv_error *err)
{
    /* Connector/C reports a packet that it has no room for as a lost connection. Only this mark
     * tells the two apart. */
    enum { NET_ERROR_NO_ROOM = 1 };
    if (mysql->net.error == NET_ERROR_NO_ROOM)
        return sv_fail_memory(err);
    return sv_mysql_fail(sv_mariadb.mysql_errno(mysql), sv_mariadb.mysql_error(mysql), err);
}

/* An option file is read while connecting, and could undo these. So they are set after that too. */
static bool set_fixed_options(MYSQL *mysql)
{
    size_t packet_bytes = SV_MIN(sv_memory_limit() / 2, MOST_PACKET_BYTES);
    return !sv_mariadb.mysql_optionsv(mysql, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0}) &&
           !sv_mariadb.mysql_optionsv(mysql, MYSQL_OPT_RECONNECT, &(my_bool){0}) &&
           !sv_mariadb.mysql_optionsv(mysql, MYSQL_REPORT_DATA_TRUNCATION, &(my_bool){1}) &&
           !sv_mariadb.mysql_optionsv(mysql, MYSQL_OPT_MAX_ALLOWED_PACKET, &packet_bytes);
}

static int open_no_file(void **file, const char *unused_name, void *unused_context)
{
    (void)unused_name, (void)unused_context;
    *file = NULL;
    return 1;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is Connector/C's */
static int read_no_file(void *unused_file, char *unused_to, unsigned unused_room_bytes)
{
    (void)unused_file, (void)unused_to, (void)unused_room_bytes;
    return -1;
}

static void close_no_file(void *unused_file)
{
    (void)unused_file;
}

static int explain_no_file(void *unused_file, char *message, unsigned room_bytes)
{
    (void)unused_file;
    snprintf(message, room_bytes, "the server asked for a local file, but LOAD DATA LOCAL is off");
    return CR_UNKNOWN_ERROR;
}

/* An option file can turn LOAD DATA LOCAL on for its init-command, which runs while connecting.
 * It cannot replace these. Connector/C uses them only if all four are given. */
static void refuse_local_files(MYSQL *mysql)
{
    sv_mariadb.mysql_set_local_infile_handler(mysql, open_no_file, read_no_file, close_no_file,
                                              explain_no_file, NULL);
}

static bool set_options(MYSQL *mysql, const sv_mysql_login *login)
{
    const struct {
        bool is_wanted;
        enum mysql_option option;
        const void *value;
    } options[] = {
        {true, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){SV_MYSQL_ANSWER_SECONDS}},
        {true, MYSQL_SET_CHARSET_NAME, "utf8mb4"},
        {login->option_file != NULL, MYSQL_READ_DEFAULT_FILE, login->option_file},
        /* Otherwise "localhost" means the default socket, whatever the port. */
        {login->url.port != 0, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP}},
        {login->tls >= SV_TLS_REQUIRED, MYSQL_OPT_SSL_ENFORCE, &(my_bool){1}},
        {login->tls == SV_TLS_VERIFIED, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){1}},
    };
    for (size_t i = 0; i < SV_COUNT_OF(options); i++)
        if (options[i].is_wanted &&
            sv_mariadb.mysql_optionsv(mysql, options[i].option, options[i].value))
            return false;
    return !sv_mariadb.mysql_optionsv(mysql, MARIADB_OPT_IO_WAIT, wait_for_socket) &&
           set_fixed_options(mysql);
}

/* A query may take any time, so only TCP's probes can tell that a server has vanished. On a Unix
 * socket these calls fail, and are not needed. */
static void probe_when_silent(int socket)
{
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){3}, sizeof(int));
}

static sv_status log_in(MYSQL *mysql, const sv_mysql_login *login, sv_error *err)
{
    /* The server's own defaults must not change a result. A stream's reader may pause for long. */
    static const char *const session[] = {
        "SET NAMES utf8mb4, sql_mode = '', time_zone = '+00:00', autocommit = 1, "
        "sql_auto_is_null = 0, sql_select_limit = 18446744073709551615, net_write_timeout = 3600",
        "SET SESSION TRANSACTION READ ONLY"};
    const sv_mysql_url *url = &login->url;
    refuse_local_files(mysql);
    if (!set_options(mysql, login))
        return sv_fail(err, SV_UNSUPPORTED, "%s refused an option; it may be too old",
                       library.file_name);
    if (!sv_mariadb.mysql_real_connect(mysql, url->host, url->user, login->password, NULL,
                                       url->port, NULL, 0) ||
        !set_fixed_options(mysql))
        return sv_mysql_fail_connection(mysql, err);
    if (mysql->options.use_ssl && !sv_mariadb.mysql_get_ssl_cipher(mysql))
        return sv_fail(err, SV_IO, "the option_file asks for TLS, but the database offers none");
    probe_when_silent(sv_mariadb.mysql_get_socket(mysql));
    for (size_t i = 0; i < SV_COUNT_OF(session); i++)
        if (sv_mariadb.mysql_query(mysql, session[i]))
            return sv_mysql_fail_connection(mysql, err);
    return SV_OK;
}

sv_status sv_mysql_connect(const sv_mysql_login *login, MYSQL **out, sv_error *err)
{
    SV_TRY(sv_library_load(&library, err));
    MYSQL *mysql = sv_mariadb.mysql_init(NULL);
    if (!mysql)
        return sv_fail_memory(err);
    sv_status status = log_in(mysql, login, err);
    if (status == SV_OK)
        *out = mysql;
    else
        sv_mariadb.mysql_close(mysql);
    return status;
}
