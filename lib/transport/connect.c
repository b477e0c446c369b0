#include "transport/connect.h"

#include "os/socket.h"
#include "transport/protocol.h"

#include <errno.h>
#include <string.h>

/* The other addresses may lead nowhere, as IPv6 ones often do. */
#define OTHER_ADDRESSES_US SY_SECOND

static int on_lookup(void *resolver, void *reserved, void *user)
{
    (void)resolver, (void)reserved;
    struct sy_transfer *transfer = user;
    transfer->run.lookup_us = sy_loop_now_us(sy_loop_of(transfer));
    return 0;
}

static void skip_address(struct sy_transfer *transfer, int64_t now_us)
{
    const int64_t wait_us = sy_min(transfer->exchange->connect_timeout_us / 2, OTHER_ADDRESSES_US);
    transfer->run.skipped_address = true;
    sy_timer_set(sy_loop_of(transfer), &transfer->timer,
                 sy_min(now_us + wait_us, transfer->progress.connect_by_us));
    /* An older libcurl sets no timer to go on to the next address. Ending a pause does. */
    if (transfer->pool->pools->curl_version < 0x080300) {
        transfer->run.is_paused =
            curl_easy_pause(transfer->handle.easy, CURLPAUSE_RECV) == CURLE_OK;
        sy_task_schedule(sy_loop_of(transfer), &transfer->unpause);
    }
    errno = 0;
}

/* Refused a socket, libcurl goes on to the host's next address. */
static curl_socket_t on_open_socket(void *user, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    struct sy_transfer *transfer = user;
    struct sy_transfer_run *run = &transfer->run;
    struct sy_timings *timings = &transfer->exchange->timings;
    struct sy_pool *pool = transfer->pool;
    run->refused_resend = transfer->exchange->sent;
    if (run->refused_resend || transfer->exchange->fault != STEADY_FAULT_NONE)
        return CURL_SOCKET_BAD;
    const int64_t now_us = sy_loop_now_us(sy_loop_of(transfer));
    if (run->lookup_us)
        timings->dns_us += now_us - run->lookup_us;
    run->lookup_us = 0;
    pool->origin.needs_lookup = false;
    sy_handle_use_dns_cache(&transfer->handle, true);
    char peer[SY_PEER_SIZE];
    sy_socket_name_peer(&address->addr, peer, sizeof peer);
    if (!transfer->progress.tries_every_address && sy_origin_avoids(&pool->origin, peer, now_us)) {
        skip_address(transfer, now_us);
        return CURL_SOCKET_BAD;
    }
    if (!run->opened_socket)
        run->opened_us = now_us;
    run->opened_socket = true;
    stpcpy(timings->peer, peer);
    struct sy_socket *socket = sy_sockets_open(&pool->pools->sockets, transfer->multi, address);
    if (!socket) {
        run->socket_error = errno;
        return CURL_SOCKET_BAD;
    }
    sy_list_append(&transfer->multi->connections, &socket->link);
    socket->opened_us = socket->answered_us = now_us;
    stpcpy(socket->peer, peer);
    run->fd = socket->fd;
    return socket->fd;
}

void sy_connect_measure(const struct sy_transfer *transfer, int64_t now_us)
{
    const struct sy_transfer_run *run = &transfer->run;
    struct sy_timings *timings = &transfer->exchange->timings;
    if (run->lookup_us)
        timings->dns_us += now_us - run->lookup_us;
    if (!run->opened_socket)
        return;
    curl_off_t resolved_us = 0;
    curl_off_t connected_us = 0;
    curl_easy_getinfo(transfer->handle.easy, CURLINFO_NAMELOOKUP_TIME_T, &resolved_us);
    curl_easy_getinfo(transfer->handle.easy, CURLINFO_CONNECT_TIME_T, &connected_us);
    /* libcurl may keep the time to itself until the handshake has ended. */
    const struct sy_socket *socket = sy_sockets_find(&transfer->pool->pools->sockets, run->fd);
    const bool has_connected = connected_us > 0 || (socket && socket->wanted == SY_READABLE);
    const int64_t total_us = now_us - run->opened_us;
    const int64_t connect_us = has_connected && transfer->exchange->outgoing.url->is_https
                                   ? sy_min(sy_max(connected_us - resolved_us, 0), total_us)
                                   : total_us;
    timings->connect_us += connect_us;
    timings->tls_us += total_us - connect_us;
    if (has_connected)
        transfer->pool->origin.connect_us = connect_us;
}

/* libcurl 8 trusts a connection that was used within the last second, and 7 takes stray bytes or
 * a TLS close_notify for a sign of life. Refusing an HTTP/1 connection has libcurl close it. One
 * that is multiplexed stays, and is left by going to another multi handle. */
static bool may_reuse(struct sy_transfer *transfer, struct sy_socket *socket, int64_t now_us)
{
    if (!sy_origin_trusts(&transfer->pool->origin, socket, now_us)) {
        socket->is_retired = !socket->is_http1;
        return false;
    }
    if (!sy_socket_is_spoilt(socket))
        return true;
    transfer->progress.needs_new_connection = !socket->is_http1;
    return false;
}

static bool take_connection(struct sy_transfer *transfer, struct sy_socket *socket, int64_t now_us)
{
    struct sy_timings *timings = &transfer->exchange->timings;
    if (transfer->run.opened_socket) {
        sy_connect_measure(transfer, now_us);
        if (socket)
            socket->answered_us = now_us;
    } else if (socket && !may_reuse(transfer, socket, now_us)) {
        return false;
    }
    transfer->run.fd = socket ? socket->fd : -1;
    if (!socket)
        return true;
    memcpy(timings->peer, socket->peer, sizeof timings->peer);
    if (socket->is_http1 && transfer->exchange->outgoing.url->is_https &&
        transfer->pool->pools->curl_version >= 0x080000)
        transfer->run.received_before = sy_socket_bytes_received(socket->fd);
    return true;
}

/* Only libcurl's messages tell of a demand for HTTP/1.1, and they add a tenth to a call's cost. So
 * we listen until the origin has long done without. A hook may have its own use for them. */
static bool needs_log(const struct sy_transfer *transfer)
{
    enum {
        REPLIES = 1000
    };
    const struct sy_pool *pool = transfer->pool;
    /* It may have set out for HTTP/2 before another transfer met the demand. */
    const bool may_be_http2 = pool->origin.requires_http1 ? !transfer->handle.is_held_to_http1
                                                          : pool->protocol != SY_ONE_AT_A_TIME;
    return may_be_http2 && pool->origin.replies < REPLIES && !sy_connection_of(transfer)->hook;
}

/* Runs just before each send, which makes it the one true source of "sent". When a reused
 * connection dies unanswered, libcurl would send the request again by itself. */
/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature */
static int on_ready_to_send(void *user, char *address, char *local_address, int port,
                            int local_port)
{
    (void)local_address, (void)port;
    struct sy_transfer *transfer = user;
    struct sy_exchange *exchange = transfer->exchange;
    struct sy_transfer_run *run = &transfer->run;
    const int64_t now_us = sy_loop_now_us(sy_loop_of(transfer));
    run->refused_resend = exchange->sent;
    if (!exchange->sent && now_us > exchange->send_by_us)
        sy_exchange_fail(exchange, STEADY_FAULT_TIMEOUT, "connected too late to send in time");
    if (exchange->sent || exchange->fault != STEADY_FAULT_NONE)
        return CURL_PREREQFUNC_ABORT;
    run->refused_connection = !take_connection(
        transfer, sy_connections_find(&transfer->multi->connections, address, local_port), now_us);
    if (run->refused_connection)
        return CURL_PREREQFUNC_ABORT;
    exchange->sent = true;
    run->sent_us = now_us;
    sy_timer_set(sy_loop_of(transfer), &transfer->timer, SY_NEVER);
    if (needs_log(transfer))
        sy_curl_log_listen(&run->log, transfer->handle.easy);
    sy_protocol_note_connected(transfer);
    return CURL_PREREQFUNC_OK;
}

void sy_connect_set_callbacks(struct sy_transfer *transfer)
{
    CURL *easy = transfer->handle.easy;
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_FUNCTION, on_lookup);
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_DATA, transfer);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, sy_sockets_close);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, &transfer->pool->pools->sockets);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_ready_to_send);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
}
