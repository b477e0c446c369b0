#include "transport/data.h"

#include "os/socket.h"
#include "transport/protocol.h"

/* The application may fork in a callback. The child then returns into libcurl, which must not
 * touch the parent's connections. */
static bool has_forked(const struct sy_transfer *transfer)
{
    if (!sy_loop_is_inherited(sy_loop_of(transfer)))
        return false;
    sy_sockets_disown(&transfer->pool->pools->sockets);
    return true;
}

static size_t on_read(char *buffer, size_t size, size_t count, void *user)
{
    struct sy_transfer *transfer = user;
    struct sy_exchange *exchange = transfer->exchange;
    const ptrdiff_t length = exchange->callbacks->read(exchange, buffer, size * count);
    if (has_forked(transfer))
        return CURL_READFUNC_ABORT;
    transfer->progress.has_read_body = true;
    transfer->progress.has_read_all = length == 0;
    if (length != SY_READ_PAUSE)
        return length < 0 ? CURL_READFUNC_ABORT : (size_t)length;
    transfer->run.is_paused = true;
    return CURL_READFUNC_PAUSE;
}

static bool has_sent_whole_body(const struct sy_transfer *transfer)
{
    const int64_t length = transfer->exchange->outgoing.body_length;
    curl_off_t uploaded = 0;
    curl_easy_getinfo(transfer->handle.easy, CURLINFO_SIZE_UPLOAD_T, &uploaded);
    return length < 0 ? transfer->progress.has_read_all : uploaded >= length;
}

/* libcurl would answer a 417 by sending again. The server has only turned down a question that the
 * caller never asked, so the request has yet to be made. */
static bool take_417(const struct sy_transfer *transfer)
{
    transfer->pool->origin.refuses_expect = true;
    if (has_sent_whole_body(transfer))
        return true;
    transfer->exchange->sent = false;
    return sy_exchange_fail(transfer->exchange, STEADY_FAULT_CONNECT,
                            "the server answered 417 to \"Expect: 100-continue\"");
}

static bool take_status_line(struct sy_transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    const struct sy_head *head = &transfer->run.head;
    const int64_t now_us = sy_loop_now_us(sy_loop_of(transfer));
    const bool is_http1 = exchange->reply->status_line[sizeof "HTTP/" - 1] == '1';
    struct sy_socket *socket = sy_sockets_find(&transfer->pool->pools->sockets, transfer->run.fd);
    /* libcurl 8 has TLS read ahead, where stray bytes cannot be seen before the send. */
    if (transfer->run.received_before > 0 &&
        transfer->run.received_before == sy_socket_bytes_received(transfer->run.fd))
        return sy_exchange_fail(exchange, STEADY_FAULT_LOST,
                                "the connection held stray bytes from before the request");
    if (socket) {
        socket->answered_us = now_us;
        socket->is_http1 = is_http1;
    }
    transfer->pool->origin.replies++;
    sy_protocol_note(transfer->pool, !is_http1);
    if (head->status == 417 && head->lines == 1 && is_http1 && transfer->handle.asks_to_continue &&
        !take_417(transfer))
        return false;
    if (head->status >= 200)
        exchange->timings.first_byte_us = sy_max(now_us - transfer->progress.started_us, 1);
    return true;
}

/* The body that such a reply announces may still come, and would be read as the next reply. */
static bool announces_forbidden_body(const struct sy_transfer *transfer)
{
    const struct sy_head *head = &transfer->run.head;
    if (head->status == 204)
        return head->is_chunked || head->length > 0;
    return head->is_chunked &&
           (head->status == 304 || transfer->exchange->outgoing.method == SY_HEAD);
}

/* Only the lines before the first header, or the end of the head, can be a dangerous fold. */
static void watch_for_fold(struct sy_transfer *transfer)
{
    const struct sy_reply *reply = transfer->exchange->reply;
    struct sy_curl_log *log = &transfer->run.log;
    log->stops_folds = log->stops_folds && reply->headers.packed.length == 0 && reply->status == 0;
    if (log->stops_folds)
        sy_curl_log_listen(log, transfer->handle.easy);
    else
        sy_curl_log_stop(log, transfer->handle.easy);
}

static size_t on_header(char *line, size_t size, size_t count, void *user)
{
    struct sy_transfer *transfer = user;
    struct sy_exchange *exchange = transfer->exchange;
    struct sy_transfer_run *run = &transfer->run;
    const bool is_status_line = run->head.status == 0;
    if (!transfer->is_running)
        return CURL_WRITEFUNC_ERROR;
    bool is_taken =
        !run->log.stopped_fold && sy_head_read_line(&run->head, exchange, line, size * count);
    watch_for_fold(transfer);
    if (is_taken && is_status_line)
        is_taken = take_status_line(transfer);
    if (exchange->reply->status != 0 && has_forked(transfer))
        return CURL_WRITEFUNC_ERROR;
    if (announces_forbidden_body(transfer))
        curl_easy_setopt(transfer->handle.easy, CURLOPT_FORBID_REUSE, 1L);
    return is_taken ? size * count : CURL_WRITEFUNC_ERROR;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *user)
{
    struct sy_transfer *transfer = user;
    struct sy_exchange *exchange = transfer->exchange;
    /* libcurl may hand over what it held back, as a paused transfer is removed. */
    if (!transfer->is_running)
        return CURL_WRITEFUNC_ERROR;
    if (exchange->is_paused && size * count > 0) {
        transfer->run.is_paused = true;
        return CURL_WRITEFUNC_PAUSE;
    }
    transfer->run.body_bytes += size * count;
    const bool is_taken =
        exchange->reply->status != 0
            ? exchange->callbacks->on_data(exchange, bytes, size * count)
            : sy_exchange_fail(exchange, STEADY_FAULT_MALFORMED, "the reply's headers never end");
    return !has_forked(transfer) && is_taken ? size * count : CURL_WRITEFUNC_ERROR;
}

void sy_data_set_callbacks(struct sy_transfer *transfer)
{
    CURL *easy = transfer->handle.easy;
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(easy, CURLOPT_READDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}
