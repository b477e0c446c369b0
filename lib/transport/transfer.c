#include "transport/transfer.h"

#include "transport/connect.h"
#include "transport/data.h"
#include "transport/ending.h"
#include "transport/faults.h"
#include "transport/sigv4.h"

enum {
    /* Each refusal closes a connection, so this is reached only if libcurl keeps one. */
    MOST_RUNS_ON_OLD_CONNECTIONS = 100
};

static CURLcode open_handle(struct sy_transfer *transfer)
{
    const CURLcode code = sy_handle_open(&transfer->handle, sy_connection_of(transfer),
                                         transfer->pool->pools->caches);
    if (code == CURLE_OK) {
        curl_easy_setopt(transfer->handle.easy, CURLOPT_PRIVATE, transfer);
        sy_connect_set_callbacks(transfer);
        sy_data_set_callbacks(transfer);
    }
    return code;
}

static void choose_connection(const struct sy_transfer *transfer)
{
    CURL *easy = transfer->handle.easy;
    const struct sy_pool *pool = transfer->pool;
    /* libcurl 7 fails the second request on HTTP/2 without TLS. */
    const bool is_single_use = pool->pools->curl_version < 0x080000 &&
                               pool->protocol == SY_MULTIPLEXED &&
                               !transfer->exchange->outgoing.url->is_https;
    const bool is_fresh = is_single_use || transfer->progress.needs_new_connection ||
                          transfer->progress.runs > MOST_RUNS_ON_OLD_CONNECTIONS;
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)(pool->protocol != SY_ONE_AT_A_TIME));
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)is_fresh);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)is_single_use);
}

static bool run(struct sy_transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    const struct sy_pool *pool = transfer->pool;
    const struct sy_connection *connection = sy_connection_of(transfer);
    if (!sy_pool_place(transfer) || !sy_multi_open(transfer->multi))
        return sy_exchange_fail(exchange, STEADY_FAULT_LOCAL, "out of memory or descriptors");
    transfer->progress.runs++;
    transfer->run.log.stops_folds = transfer->handle.easy && pool->pools->curl_version < 0x080100;
    CURLcode code = transfer->handle.easy ? CURLE_OK : open_handle(transfer);
    if (code == CURLE_OK)
        code = sy_handle_load(&transfer->handle, exchange, &pool->origin,
                              sy_pool_expected_bytes(pool), transfer->progress.started_us);
    if (code != CURLE_OK) {
        sy_faults_record(exchange, &(struct sy_curl_failure){.code = code, .words = ""});
        return false;
    }
    CURL *easy = transfer->handle.easy;
    choose_connection(transfer);
    if (connection->hook && !connection->hook(easy, connection->hook_user))
        return sy_exchange_fail(exchange, STEADY_FAULT_LOCAL, "the libcurl hook refused");
    transfer->is_running = curl_multi_add_handle(transfer->multi->handle, easy) == CURLM_OK;
    return transfer->is_running || sy_exchange_fail_no_memory(exchange);
}

/* libcurl keeps a failed transfer's errno and resend count, so only a clean handle is reused. */
static void halt(struct sy_transfer *transfer, bool is_clean)
{
    const bool was_running = transfer->is_running;
    if (was_running && !transfer->run.sent_us)
        sy_connect_measure(transfer, sy_loop_now_us(sy_loop_of(transfer)));
    transfer->is_running = false;
    if (was_running)
        curl_multi_remove_handle(transfer->multi->handle, transfer->handle.easy);
    if (!is_clean)
        sy_handle_close(&transfer->handle);
}

static void leave_exchange(struct sy_transfer *transfer, bool is_clean)
{
    struct sy_exchange *exchange = transfer->exchange;
    const bool is_ordinary =
        !exchange->own_connection && !exchange->is_bulk && !sy_connection_of(transfer)->hook;
    halt(transfer, is_clean && is_ordinary);
    sy_ending_tell_origin(transfer);
    sy_timer_set(sy_loop_of(transfer), &transfer->timer, SY_NEVER);
    sy_link_remove(&transfer->unpause.link);
    exchange->transfer = NULL;
    sy_pool_return(transfer);
}

static void end(struct sy_transfer *transfer, bool is_clean)
{
    struct sy_exchange *exchange = transfer->exchange;
    leave_exchange(transfer, is_clean);
    exchange->callbacks->on_end(exchange);
}

void sy_transfer_abort(struct sy_transfer *transfer)
{
    leave_exchange(transfer, false);
}

void sy_transfer_proceed(struct sy_transfer *transfer)
{
    if (!run(transfer))
        end(transfer, false);
}

static void run_again(struct sy_transfer *transfer)
{
    sy_timer_set(sy_loop_of(transfer), &transfer->timer, transfer->progress.connect_by_us);
    const bool is_deferred = !transfer->is_running;
    if (is_deferred)
        return;
    halt(transfer, false);
    if (transfer->run.refused_connection)
        sy_pool_leave_retired_connections(transfer);
    transfer->run = (struct sy_transfer_run){.fd = -1};
    sy_transfer_proceed(transfer);
}

/* libcurl's own time-out stands still while a transfer waits to share a connection. It is enough
 * for an HTTP/1 transfer that follows a clean one, and so will seldom connect at all. */
static void on_timer(struct sy_timer *timer)
{
    struct sy_transfer *transfer = SY_OWNER(timer, struct sy_transfer, timer);
    if (sy_ending_wants_more_time(transfer))
        run_again(transfer);
    else
        end(transfer, false);
}

void sy_transfer_complete(struct sy_transfer *transfer, CURLcode code)
{
    long os_error = 0;
    curl_easy_getinfo(transfer->handle.easy, CURLINFO_OS_ERRNO, &os_error);
    if (sy_ending_wants_another_run(transfer, code, (int)os_error))
        run_again(transfer);
    else
        end(transfer, transfer->exchange->fault == STEADY_FAULT_NONE && os_error == 0);
}

/* libcurl hands over what it held back from inside this call. */
static void unpause(struct sy_task *task)
{
    struct sy_transfer *transfer = SY_OWNER(task, struct sy_transfer, unpause);
    if (!transfer->is_running || !transfer->run.is_paused)
        return;
    transfer->run.is_paused = false;
    const CURLcode code = curl_easy_pause(transfer->handle.easy, CURLPAUSE_CONT);
    if (code != CURLE_OK && !sy_loop_is_inherited(sy_loop_of(transfer)))
        sy_transfer_complete(transfer, code);
}

void sy_transfer_resume(struct sy_transfer *transfer)
{
    sy_task_schedule(sy_loop_of(transfer), &transfer->unpause);
}

/* The exchange that this one runs beside is not known, but the oldest has waited no less. */
static void blame_oldest_unanswered(const struct sy_transfer *transfer)
{
    SY_LIST_EACH(link, &transfer->pool->pools->in_use) {
        const struct sy_transfer *other = SY_OWNER(link, struct sy_transfer, in_all);
        if (other != transfer && other->pool == transfer->pool &&
            other->exchange->timings.first_byte_us == 0) {
            sy_ending_tell_origin(other);
            return;
        }
    }
}

static bool is_allowed(const struct sy_pools *pools, struct sy_exchange *exchange)
{
    const bool is_https = exchange->outgoing.url->is_https;
    const enum sy_protocols allowed =
        (exchange->own_connection ? exchange->own_connection : pools->connection)->protocols;
    return allowed != (is_https ? SY_PROTOCOLS_HTTP : SY_PROTOCOLS_HTTPS) ||
           sy_exchange_fail(exchange, STEADY_FAULT_INVALID,
                            "%s is not allowed: protocols is set to %s only",
                            exchange->outgoing.url->origin, is_https ? "http" : "https");
}

bool sy_transfer_start(struct sy_pools *pools, struct sy_exchange *exchange)
{
    if (!is_allowed(pools, exchange) ||
        (exchange->outgoing.aws_sigv4 && !sy_sigv4_prepare(exchange)))
        return false;
    struct sy_transfer *transfer = sy_pools_take(pools, exchange);
    if (!transfer)
        return sy_exchange_fail_no_memory(exchange);
    const int64_t now_us = sy_loop_now_us(pools->loop);
    exchange->transfer = transfer;
    transfer->progress =
        (struct sy_transfer_progress){.started_us = now_us,
                                      .connect_by_us = sy_add(now_us, exchange->connect_timeout_us),
                                      .needs_new_connection = exchange->wants_new_connection};
    transfer->run = (struct sy_transfer_run){.fd = -1};
    transfer->timer.fire = on_timer;
    transfer->unpause.run = unpause;
    if (exchange->wants_new_connection)
        blame_oldest_unanswered(transfer);
    if (transfer->pool->protocol != SY_ONE_AT_A_TIME || !transfer->handle.easy)
        sy_timer_set(pools->loop, &transfer->timer, transfer->progress.connect_by_us);
    if (sy_pool_defers(transfer) || run(transfer))
        return true;
    sy_transfer_abort(transfer);
    return false;
}

void sy_transfer_fail_later(struct sy_transfer *transfer, int os_error)
{
    if (!transfer || !transfer->exchange)
        return;
    sy_ending_fail_locally(transfer->exchange, os_error, "watch");
    sy_timer_set(sy_loop_of(transfer), &transfer->timer, 0);
}

void sy_transfer_fail_all_later(struct sy_multi *multi, int os_error)
{
    SY_LIST_EACH(link, &SY_OWNER(multi->sockets, struct sy_pools, sockets)->in_use) {
        struct sy_transfer *transfer = SY_OWNER(link, struct sy_transfer, in_all);
        if (transfer->multi == multi && transfer->is_running) {
            sy_transfer_fail_later(transfer, os_error);
            halt(transfer, false);
        }
    }
}
