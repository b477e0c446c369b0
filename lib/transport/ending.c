#include "transport/ending.h"

#include "os/bytes.h"
#include "transport/faults.h"
#include "transport/protocol.h"

#include <errno.h>

void sy_ending_fail_locally(struct sy_exchange *exchange, int os_error, const char *action)
{
    char words[SY_ERRNO_SIZE];
    exchange->os_error = os_error;
    sy_exchange_fail(exchange, os_error == ENOMEM ? STEADY_FAULT_NO_MEMORY : STEADY_FAULT_LOCAL,
                     "cannot %s a socket: %s", action, sy_errno_words(os_error, words));
}

static void allow_time_to_connect(struct sy_transfer *transfer)
{
    transfer->progress.connect_by_us =
        sy_add(sy_loop_now_us(sy_loop_of(transfer)), transfer->exchange->connect_timeout_us);
}

/* Time in which this process did not run is not the server's. That holds once, or a program that
 * seldom drives its client would never see a time-out. */
static bool was_stalled(struct sy_transfer *transfer)
{
    struct sy_transfer_progress *progress = &transfer->progress;
    if (progress->has_met_stall ||
        sy_loop_now_us(sy_loop_of(transfer)) - progress->connect_by_us < SY_STALL_US)
        return false;
    progress->has_met_stall = true;
    allow_time_to_connect(transfer);
    return true;
}

/* The other addresses were no better, if there were any. */
static bool goes_back_to_skipped_address(struct sy_transfer *transfer)
{
    if (!transfer->run.skipped_address)
        return false;
    transfer->progress.tries_every_address = true;
    sy_origin_stop_avoiding(&transfer->pool->origin);
    return true;
}

bool sy_ending_wants_more_time(struct sy_transfer *transfer)
{
    if (transfer->exchange->fault != STEADY_FAULT_NONE)
        return false;
    if (was_stalled(transfer) ||
        (sy_loop_now_us(sy_loop_of(transfer)) < transfer->progress.connect_by_us &&
         goes_back_to_skipped_address(transfer)))
        return true;
    return sy_exchange_fail(transfer->exchange, STEADY_FAULT_TIMEOUT,
                            "no connection within connect-timeout");
}

/* To change the protocol is part of connecting, so it takes no attempt, unless the body must be
 * read again. */
static bool changes_protocol(struct sy_transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    const struct sy_curl_log *log = &transfer->run.log;
    if (log->requires_http1) {
        transfer->pool->origin.requires_http1 = true;
        sy_protocol_note(transfer->pool, false);
    }
    if (!log->was_turned_away)
        return false;
    exchange->sent = false;
    if (!transfer->handle.is_held_to_http1 && !transfer->progress.has_read_body) {
        allow_time_to_connect(transfer);
        return true;
    }
    return sy_exchange_fail(exchange, STEADY_FAULT_CONNECT, "the server requires HTTP/1.1");
}

static void explain(const struct sy_transfer *transfer, CURLcode code, int os_error)
{
    struct sy_exchange *exchange = transfer->exchange;
    if (transfer->run.log.stopped_fold)
        sy_exchange_fail(exchange, STEADY_FAULT_MALFORMED,
                         "the reply has a folded line before any header");
    if (transfer->run.refused_resend)
        sy_exchange_fail(exchange, STEADY_FAULT_LOST, "the connection closed before any reply");
    if (!exchange->sent && sy_errno_is_local(transfer->run.socket_error)) {
        sy_ending_fail_locally(exchange, transfer->run.socket_error, "open");
        return;
    }
    struct sy_curl_failure failure = {.code = code,
                                      .words = transfer->handle.error,
                                      .os_error = os_error,
                                      .reply_began = transfer->run.head.status != 0};
    curl_easy_getinfo(transfer->handle.easy, CURLINFO_HTTP_CONNECTCODE, &failure.proxy_status);
    sy_faults_record(exchange, &failure);
}

static bool can_try_again(struct sy_transfer *transfer, CURLcode code)
{
    if (transfer->exchange->sent)
        return transfer->run.head.lines == 0 && changes_protocol(transfer);
    return (transfer->run.refused_connection && code == CURLE_ABORTED_BY_CALLBACK) ||
           (code == CURLE_OPERATION_TIMEDOUT && was_stalled(transfer)) ||
           (code != CURLE_OUT_OF_MEMORY && goes_back_to_skipped_address(transfer));
}

bool sy_ending_wants_another_run(struct sy_transfer *transfer, CURLcode code, int os_error)
{
    struct sy_exchange *exchange = transfer->exchange;
    if (code == CURLE_OK)
        return exchange->reply->status == 0 &&
               sy_exchange_fail(exchange, STEADY_FAULT_TRUNCATED,
                                "the reply stopped within its headers");
    if (exchange->fault == STEADY_FAULT_NONE && can_try_again(transfer, code))
        return true;
    explain(transfer, code, os_error);
    return false;
}

static bool may_blame_network(const struct sy_transfer *transfer)
{
    switch (transfer->exchange->fault) {
    case STEADY_FAULT_NONE:
    case STEADY_FAULT_CANCELLED:
        return transfer->exchange->timings.first_byte_us == 0;
    case STEADY_FAULT_CONNECT:
        return transfer->run.head.lines == 0;
    case STEADY_FAULT_RESOLVE:
    case STEADY_FAULT_TLS:
    case STEADY_FAULT_LOST:
    case STEADY_FAULT_TIMEOUT:
    case STEADY_FAULT_TRUNCATED:
        return true;
    default:
        return false;
    }
}

void sy_ending_tell_origin(const struct sy_transfer *transfer)
{
    struct sy_origin *origin = &transfer->pool->origin;
    if (!may_blame_network(transfer))
        return;
    const int64_t now_us = sy_loop_now_us(sy_loop_of(transfer));
    if (transfer->run.skipped_address && !transfer->run.sent_us)
        sy_origin_stop_avoiding(origin);
    /* If the reply broke off, its own head must not count in the connection's favour. */
    sy_origin_note_failure(origin, transfer->exchange->timings.peer,
                           transfer->run.head.lines ? now_us : transfer->run.sent_us, now_us);
}
