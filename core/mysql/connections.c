#include "core/mysql/connections.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include "core/base/clock.h"
#include "core/base/lock.h"

enum { MOST_IDLE = 8, KILL_SECONDS = 2 };

static struct {
    sv_mutex lock;
    pthread_cond_t returned;
    sv_link all; /* the idle ones are in the order in which they came back */
} pool = {SV_MUTEX(SV_LOCK_STORE), PTHREAD_COND_INITIALIZER, SV_EMPTY_LIST(pool.all)};

/* With the socket shut first, nothing waits for the rest of a result. */
static void disconnect(sv_mysql_connection *self, bool is_mid_result)
{
    if (self->mysql && is_mid_result)
        shutdown(sv_mariadb.mysql_get_socket(self->mysql), SHUT_RDWR);
    if (self->mysql)
        sv_mariadb.mysql_close(self->mysql);
    if (self->statement)
        sv_mariadb.mysql_stmt_close(self->statement);
    self->mysql = NULL;
    self->statement = NULL;
}

static void destroy(sv_mysql_connection *self)
{
    disconnect(self, false);
    sv_lock(&pool.lock);
    sv_list_remove(&self->link);
    pthread_cond_broadcast(&pool.returned);
    sv_unlock(&pool.lock);
    sv_arena_free(&self->arena);
    sv_free(self);
}

/* Call with the lock held. Gives an idle connection, or else the spare if there is room for it. */
static sv_mysql_connection *claim(sv_mysql_connection *spare)
{
    size_t count = 0;
    for (sv_link *link = pool.all.previous; link != &pool.all; link = link->previous) {
        sv_mysql_connection *one = SV_ITEM_OF(link, sv_mysql_connection, link);
        if (memcmp(one->login.key, spare->login.key, sizeof one->login.key) != 0)
            continue;
        if (one->is_idle) {
            one->is_idle = false;
            return one;
        }
        count++;
    }
    if (count >= SV_MYSQL_MAX_CONNECTIONS)
        return NULL;
    sv_list_append(&pool.all, &spare->link);
    return spare;
}

static sv_status await_turn(sv_mysql_connection *spare, sv_mysql_connection **out, sv_error *err)
{
    for (;;) {
        sv_lock(&pool.lock);
        *out = claim(spare);
        if (!*out)
            sv_wait_until(&pool.returned, &pool.lock, sv_now_us() + SV_POLL_US);
        sv_unlock(&pool.lock);
        if (*out)
            return SV_OK;
        SV_TRY(sv_mysql_wait_poll(err));
    }
}

/* A server ends idle sessions, and may have been restarted. */
static sv_status revive(sv_mysql_connection *self, int limit_seconds, sv_error *err)
{
    sv_mysql_wait wait;
    sv_mysql_wait_begin(&wait, NULL, limit_seconds);
    if (self->mysql && sv_mariadb.mysql_ping(self->mysql))
        disconnect(self, false);
    sv_mysql_wait_end(&wait);
    if (self->mysql)
        return SV_OK;
    sv_mysql_wait_begin(&wait, NULL, limit_seconds);
    sv_status status = sv_mysql_connect(&self->login, &self->mysql, err);
    sv_mysql_wait_end(&wait);
    if (status == SV_OK)
        self->session_id = sv_mariadb.mysql_thread_id(self->mysql);
    return status;
}

sv_status sv_mysql_connection_take(const sv_mysql_login *login, sv_mysql_connection **out,
                                   sv_error *err)
{
    sv_mysql_connection *spare = sv_alloc_zeroed(1, sizeof *spare), *taken = NULL;
    if (!spare)
        return sv_fail_memory(err);
    sv_list_init(&spare->link);
    sv_status status = sv_mysql_login_copy(login, &spare->arena, &spare->login, err);
    if (status == SV_OK)
        status = await_turn(spare, &taken, err);
    if (taken != spare)
        destroy(spare);
    SV_TRY(status);
    status = revive(taken, SV_MYSQL_ANSWER_SECONDS, err);
    if (status == SV_OK)
        *out = taken;
    else
        destroy(taken);
    return status;
}

/* Call with the lock held. Claims an idle connection that is not among the `most_idle` newest. */
static sv_mysql_connection *claim_surplus(size_t most_idle)
{
    size_t idle_count = 0;
    for (sv_link *link = pool.all.previous; link != &pool.all; link = link->previous) {
        sv_mysql_connection *one = SV_ITEM_OF(link, sv_mysql_connection, link);
        if (one->is_idle && ++idle_count > most_idle) {
            one->is_idle = false;
            return one;
        }
    }
    return NULL;
}

void sv_mysql_connections_close_idle(void)
{
    for (;;) {
        sv_lock(&pool.lock);
        sv_mysql_connection *idle = claim_surplus(0);
        sv_unlock(&pool.lock);
        if (!idle)
            return;
        destroy(idle);
    }
}

void sv_mysql_connection_return(sv_mysql_connection *connection)
{
    if (connection->statement)
        sv_mariadb.mysql_stmt_close(connection->statement);
    connection->statement = NULL;
    connection->is_cancelled = false;
    sv_lock(&pool.lock);
    connection->is_idle = true;
    sv_list_remove(&connection->link);
    sv_list_append(&pool.all, &connection->link);
    sv_mysql_connection *surplus = claim_surplus(MOST_IDLE);
    pthread_cond_broadcast(&pool.returned);
    sv_unlock(&pool.lock);
    if (surplus)
        destroy(surplus);
}

static bool has_server_hung_up(const sv_mysql_connection *self)
{
    struct pollfd state = {.fd = sv_mariadb.mysql_get_socket(self->mysql), .events = POLLRDHUP};
    return !self->is_cancelled && (state.fd < 0 || poll(&state, 1, 0) > 0);
}

/* A server notices a closed socket only when it next writes, which may be hours into a query. The
 * connection that tells it takes the place of the closed one. */
static void kill_query(sv_job *job)
{
    sv_mysql_connection *self = (sv_mysql_connection *)job;
    char command[64];
    unsigned long killed_id = self->session_id;
    snprintf(command, sizeof command, "KILL QUERY %lu", killed_id);
    bool has_ended = has_server_hung_up(self);
    disconnect(self, true);
    sv_error ignored;
    sv_mysql_wait wait;
    sv_mysql_wait_begin(&wait, NULL, KILL_SECONDS);
    bool is_connected = !has_ended && revive(self, KILL_SECONDS, &ignored) == SV_OK;
    /* A restarted server numbers its sessions afresh, and the old number may be someone else's. */
    if (is_connected && self->session_id > killed_id)
        sv_mariadb.mysql_query(self->mysql, command); /* fails if the session has ended already */
    if (is_connected)
        sv_mysql_connection_return(self);
    else
        destroy(self);
    sv_mysql_wait_end(&wait);
}

void sv_mysql_connection_abandon(sv_mysql_connection *connection)
{
    sv_error ignored;
    connection->job.run = kill_query;
    if (sv_pool_submit(&connection->job, &ignored) == SV_OK)
        return;
    disconnect(connection, true);
    destroy(connection);
}
