#include "transport/transfer.h"

#include "os/bytes.h"
#include "transport/faults.h"
#include "transport/fold.h"
#include "transport/pool.h"

#include <errno.h>
#include <string.h>

static struct sy_pools *pools_of(const struct sy_transfer *transfer)
{
    return transfer->pool->pools;
}

static const struct sy_connection *connection_of(const struct sy_transfer *transfer)
{
    const struct sy_connection *own = transfer->exchange->own_connection;
    return own ? own : pools_of(transfer)->connection;
}

static void fail_locally(struct sy_exchange *exchange, int os_error, const char *action)
{
    char words[SY_ERRNO_SIZE];
    exchange->os_error = os_error;
    sy_exchange_fail(exchange, os_error == ENOMEM ? STEADY_FAULT_NO_MEMORY : STEADY_FAULT_LOCAL,
                     "cannot %s a socket: %s", action, sy_errno_words(os_error, words));
}

/* When a reused connection dies unanswered, libcurl sends the request again by itself. */
static void refuse_second_send(struct sy_exchange *exchange)
{
    sy_exchange_fail(exchange, STEADY_FAULT_LOST, "the connection closed before any reply");
}

static curl_socket_t on_open_socket(void *user, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    struct sy_transfer *transfer = user;
    if (transfer->exchange->sent) {
        refuse_second_send(transfer->exchange);
        return CURL_SOCKET_BAD;
    }
    transfer->opened_socket = true;
    const int fd = sy_multi_open_socket(transfer->multi, address);
    if (fd < 0)
        transfer->socket_error = errno;
    return fd;
}

/* Runs just before each send, which makes it the one true source of "sent". */
/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature */
static int on_ready_to_send(void *user, char *address, char *local_address, int port,
                            int local_port)
{
    (void)address, (void)local_address, (void)port;
    struct sy_transfer *transfer = user;
    struct sy_exchange *exchange = transfer->exchange;
    const struct sy_pools *pools = pools_of(transfer);
    if (exchange->sent)
        refuse_second_send(exchange);
    else if (sy_loop_now_us(pools->loop) > exchange->send_by_us)
        sy_exchange_fail(exchange, STEADY_FAULT_TIMEOUT, "connected too late to send in time");
    if (exchange->fault != STEADY_FAULT_NONE)
        return CURL_PREREQFUNC_ABORT;
    /* libcurl 7 does check, but takes an unread TLS close_notify for a sign of life. */
    const bool is_unchecked = pools->reuses_unchecked || exchange->outgoing.url->is_https;
    transfer->met_stale_connection = is_unchecked && !transfer->opened_socket &&
                                     !transfer->met_stale_connection &&
                                     sy_multi_connection_is_stale(transfer->multi, local_port);
    if (transfer->met_stale_connection)
        return CURL_PREREQFUNC_ABORT;
    exchange->sent = true;
    sy_timer_set(pools->loop, &transfer->timer, SY_NEVER);
    sy_pool_note_connected(transfer);
    return CURL_PREREQFUNC_OK;
}

static size_t on_read(char *buffer, size_t size, size_t count, void *user)
{
    struct sy_exchange *exchange = ((struct sy_transfer *)user)->exchange;
    const ptrdiff_t length = exchange->callbacks->read(exchange, buffer, size * count);
    return length < 0 ? CURL_READFUNC_ABORT : (size_t)length;
}

/* Only the lines before the first header, or the end of the head, need watching. */
static void guard_against_fold(struct sy_transfer *transfer)
{
    const struct sy_reply *reply = transfer->exchange->reply;
    if (reply->headers.packed.length == 0 && reply->status == 0) {
        sy_fold_watch(transfer->handle.easy, transfer->exchange);
    } else {
        sy_fold_stop_watching(transfer->handle.easy);
        transfer->needs_fold_guard = false;
    }
}

static size_t on_header(char *line, size_t size, size_t count, void *user)
{
    struct sy_transfer *transfer = user;
    const bool is_taken =
        sy_head_read_line(&transfer->head, transfer->exchange, line, size * count);
    if (transfer->needs_fold_guard)
        guard_against_fold(transfer);
    if (is_taken && transfer->head.lines == 1)
        sy_pool_note_protocol(transfer->pool, transfer->exchange->reply->status_line[5] != '1');
    return is_taken ? size * count : CURL_WRITEFUNC_ERROR;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *user)
{
    struct sy_transfer *transfer = user;
    struct sy_exchange *exchange = transfer->exchange;
    transfer->body_bytes += size * count;
    const bool is_taken =
        exchange->reply->status != 0
            ? exchange->callbacks->on_data(exchange, bytes, size * count)
            : sy_exchange_fail(exchange, STEADY_FAULT_MALFORMED, "the reply's headers never end");
    return is_taken ? size * count : CURL_WRITEFUNC_ERROR;
}

static CURLcode open_handle(struct sy_transfer *transfer)
{
    struct sy_pools *pools = pools_of(transfer);
    const CURLcode code = sy_handle_open(&transfer->handle, connection_of(transfer), pools->caches);
    if (code != CURLE_OK)
        return code;
    CURL *easy = transfer->handle.easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, sy_multi_close_socket);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, &pools->sockets);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_ready_to_send);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(easy, CURLOPT_READDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    return CURLE_OK;
}

static void choose_connection(const struct sy_transfer *transfer)
{
    CURL *easy = transfer->handle.easy;
    const bool is_single_use = pools_of(transfer)->breaks_reused_h2c &&
                               connection_of(transfer)->http_version == SY_HTTP_2_PRIOR_KNOWLEDGE &&
                               !transfer->exchange->outgoing.url->is_https;
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)(transfer->pool->protocol != SY_ONE_AT_A_TIME));
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT,
                     (long)(transfer->met_stale_connection || is_single_use));
    if (is_single_use)
        curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
}

static bool run(struct sy_transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    const struct sy_connection *connection = connection_of(transfer);
    if (!sy_pool_place(transfer) || !sy_multi_open(transfer->multi))
        return sy_exchange_fail(exchange, STEADY_FAULT_LOCAL, "out of memory or descriptors");
    transfer->needs_fold_guard = transfer->handle.easy && pools_of(transfer)->folds_into_freed;
    CURLcode code = transfer->handle.easy ? CURLE_OK : open_handle(transfer);
    if (code == CURLE_OK)
        code = sy_handle_load(&transfer->handle, exchange, sy_pool_expected_bytes(transfer->pool));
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
    if (transfer->is_running)
        curl_multi_remove_handle(transfer->multi->handle, transfer->handle.easy);
    transfer->is_running = false;
    if (!is_clean)
        sy_handle_close(&transfer->handle);
}

static void leave_exchange(struct sy_transfer *transfer, bool is_clean)
{
    struct sy_exchange *exchange = transfer->exchange;
    const bool is_ordinary =
        !exchange->own_connection && !exchange->is_bulk && !connection_of(transfer)->hook;
    halt(transfer, is_clean && is_ordinary);
    sy_timer_set(pools_of(transfer)->loop, &transfer->timer, SY_NEVER);
    exchange->transfer = NULL;
    sy_pool_return(transfer);
}

static void end(struct sy_transfer *transfer, bool is_clean)
{
    struct sy_exchange *exchange = transfer->exchange;
    leave_exchange(transfer, is_clean);
    exchange->callbacks->on_end(exchange);
}

/* libcurl's own time-out stands still while a transfer waits to share a connection. It is enough
 * for an HTTP/1 transfer that follows a clean one, and so will seldom connect at all. */
static void on_timer(struct sy_timer *timer)
{
    struct sy_transfer *transfer = SY_OWNER(timer, struct sy_transfer, timer);
    sy_exchange_fail(transfer->exchange, STEADY_FAULT_TIMEOUT,
                     "no connection within connect-timeout");
    end(transfer, false);
}

bool sy_transfer_start(struct sy_pools *pools, struct sy_exchange *exchange)
{
    struct sy_transfer *transfer = sy_pools_take(pools, exchange);
    if (!transfer)
        return sy_exchange_fail_no_memory(exchange);
    exchange->transfer = transfer;
    transfer->head = (struct sy_head){0};
    transfer->body_bytes = 0;
    transfer->opened_socket = false;
    transfer->met_stale_connection = false;
    transfer->socket_error = 0;
    transfer->timer.fire = on_timer;
    if (transfer->pool->protocol != SY_ONE_AT_A_TIME || !transfer->handle.easy)
        sy_timer_set(pools->loop, &transfer->timer,
                     sy_add(sy_loop_now_us(pools->loop), exchange->connect_timeout_us));
    if (sy_pool_defers(transfer) || run(transfer))
        return true;
    sy_transfer_abort(transfer);
    return false;
}

void sy_transfer_abort(struct sy_transfer *transfer)
{
    leave_exchange(transfer, false);
}

void sy_transfer_resume(struct sy_transfer *transfer)
{
    if (!run(transfer))
        end(transfer, false);
}

static void explain(const struct sy_transfer *transfer, CURLcode code, int os_error)
{
    struct sy_exchange *exchange = transfer->exchange;
    if (!exchange->sent && sy_errno_is_local(transfer->socket_error)) {
        fail_locally(exchange, transfer->socket_error, "open");
        return;
    }
    struct sy_curl_failure failure = {.code = code,
                                      .words = transfer->handle.error,
                                      .os_error = os_error,
                                      .reply_began = transfer->head.lines > 0};
    curl_easy_getinfo(transfer->handle.easy, CURLINFO_HTTP_CONNECTCODE, &failure.proxy_status);
    sy_faults_record(exchange, &failure);
}

void sy_transfer_complete(struct sy_transfer *transfer, CURLcode code)
{
    struct sy_exchange *exchange = transfer->exchange;
    if (transfer->met_stale_connection && code == CURLE_ABORTED_BY_CALLBACK &&
        exchange->fault == STEADY_FAULT_NONE) {
        halt(transfer, false);
        sy_transfer_resume(transfer);
        return;
    }
    long os_error = 0;
    curl_easy_getinfo(transfer->handle.easy, CURLINFO_OS_ERRNO, &os_error);
    if (code != CURLE_OK)
        explain(transfer, code, (int)os_error);
    else if (exchange->reply->status == 0)
        sy_exchange_fail(exchange, STEADY_FAULT_TRUNCATED, "the reply stopped within its headers");
    end(transfer, exchange->fault == STEADY_FAULT_NONE && os_error == 0);
}

void sy_transfer_fail_later(struct sy_transfer *transfer, int os_error)
{
    if (!transfer || !transfer->exchange)
        return;
    fail_locally(transfer->exchange, os_error, "watch");
    sy_timer_set(pools_of(transfer)->loop, &transfer->timer, 0);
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
