/* Plays one step for each transfer, reporting the facts that the network would. */
#include "base/text.h"
#include "mock/state.h"
#include "transport/exchange.h"

#include <errno.h>
#include <stdlib.h>
#include <steady/error.h>
#include <string.h>

enum {
    CHUNK_SIZE = 16 * 1024
};

struct transfer {
    steady_mock *mock;
    struct sy_exchange *exchange;
    struct sy_task task; /* tasks keep their order, which timers for one moment do not */
    struct sy_timer timer;
    void (*go_on)(struct transfer *transfer); /* what either of them does */
    bool is_paused;
    int64_t started_us;
    steady_mock_step step;
    const char *unsent; /* of the body or the piece */
    size_t unsent_length;
    size_t stream_offset; /* of the next piece */
};

static bool fails_by(const steady_mock_step *step, steady_mock_failure failure)
{
    return step->fails && step->failure == failure;
}

void sy_mock_abort(struct sy_loop *loop, struct sy_exchange *exchange)
{
    struct transfer *transfer = exchange->transfer;
    if (!transfer)
        return;
    exchange->transfer = NULL;
    sy_link_remove(&transfer->task.link);
    sy_timer_set(loop, &transfer->timer, SY_NEVER);
    sy_mock_step_finish(&transfer->step);
    free(transfer);
}

static void end(struct transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    sy_mock_abort(&transfer->mock->loop, exchange);
    exchange->callbacks->on_end(exchange);
}

static void break_off(struct sy_exchange *exchange, steady_fault fault, int os_error,
                      const char *detail)
{
    exchange->os_error = os_error;
    sy_exchange_fail(exchange, fault, "%s", detail);
}

static void on_task(struct sy_task *task)
{
    struct transfer *transfer = SY_OWNER(task, struct transfer, task);
    transfer->go_on(transfer);
}

static void on_timer(struct sy_timer *timer)
{
    on_task(&SY_OWNER(timer, struct transfer, timer)->task);
}

static void plan(struct transfer *transfer, int64_t delay_us, void (*go_on)(struct transfer *))
{
    steady_mock *mock = transfer->mock;
    transfer->go_on = go_on;
    if (delay_us > 0)
        sy_timer_set(&mock->loop, &transfer->timer, sy_add(mock->now_us, delay_us));
    else
        sy_task_schedule(&mock->loop, &transfer->task);
}

void sy_mock_resume(struct sy_loop *loop, struct sy_exchange *exchange)
{
    struct transfer *transfer = exchange->transfer;
    exchange->is_paused = false;
    if (transfer && transfer->is_paused) {
        transfer->is_paused = false;
        sy_task_schedule(loop, &transfer->task);
    }
}

/* False if it is paused, or has failed and ended. */
static bool send_unsent(struct transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    while (transfer->unsent_length > 0 && !exchange->is_paused) {
        const size_t size = (size_t)sy_min((int64_t)transfer->unsent_length, CHUNK_SIZE);
        if (!exchange->callbacks->on_data(exchange, transfer->unsent, size)) {
            end(transfer);
            return false;
        }
        transfer->unsent += size;
        transfer->unsent_length -= size;
    }
    transfer->is_paused = transfer->unsent_length > 0;
    return !transfer->is_paused;
}

static void send_body(struct transfer *transfer)
{
    const steady_mock_step *step = &transfer->step;
    if (!send_unsent(transfer))
        return;
    if (transfer->stream_offset < step->stream.length) {
        struct sy_mock_piece piece;
        memcpy(&piece, step->stream.bytes + transfer->stream_offset, sizeof piece);
        transfer->unsent = step->stream.bytes + transfer->stream_offset + sizeof piece;
        transfer->unsent_length = piece.length;
        transfer->stream_offset += sizeof piece + piece.length;
        plan(transfer, piece.delay_us, send_body);
        return;
    }
    if (fails_by(step, STEADY_MOCK_TRUNCATE))
        break_off(transfer->exchange, STEADY_FAULT_TRUNCATED, 0, "the mock cut the reply short");
    if (!fails_by(step, STEADY_MOCK_HANG))
        end(transfer);
}

static bool send_head(struct sy_exchange *exchange, const steady_mock_step *step, bool has_body)
{
    struct sy_reply *reply = exchange->reply;
    char length[SY_INTEGER_SIZE];
    sy_write_integer(length, (int64_t)step->body.length);
    const char *framing = step->stream.length ? "Transfer-Encoding" : "Content-Length";
    if (!sy_headers_add_all(&reply->headers, &step->headers) ||
        (has_body && !steady_headers_get(&step->headers, "Content-Length") &&
         !sy_headers_add(&reply->headers, framing, step->stream.length ? "chunked" : length)))
        return sy_exchange_fail_no_memory(exchange);
    reply->status = step->status;
    sy_write_integer(stpcpy(reply->status_line, "HTTP/1.1 "), step->status);
    return exchange->callbacks->on_head(exchange);
}

static void send_reply(struct transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    const steady_mock_step *step = &transfer->step;
    const bool has_body = step->status != 204 && step->status != 304;
    const bool is_halved = fails_by(step, STEADY_MOCK_TRUNCATE) && step->stream.length == 0;
    if (has_body && exchange->outgoing.method != SY_HEAD) {
        transfer->unsent = step->body.bytes;
        transfer->unsent_length = is_halved ? step->body.length / 2 : step->body.length;
    } else {
        transfer->stream_offset = step->stream.length;
    }
    exchange->timings.first_byte_us = sy_max(transfer->mock->now_us - transfer->started_us, 1);
    transfer->go_on = send_body;
    if (send_head(exchange, step, has_body))
        send_body(transfer);
    else
        end(transfer);
}

static void answer(struct transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    const steady_mock_step *step = &transfer->step;
    if (fails_by(step, STEADY_MOCK_LOSE_REPLY)) {
        break_off(exchange, STEADY_FAULT_LOST, ECONNRESET, "the mock lost the reply");
    } else if (exchange->sent) {
        send_reply(transfer);
        return;
    } else if (step->delay_us > exchange->connect_timeout_us) {
        break_off(exchange, STEADY_FAULT_TIMEOUT, ETIMEDOUT, "the mock took too long to connect");
    } else {
        break_off(exchange, STEADY_FAULT_CONNECT, ECONNREFUSED, "the mock refused the connection");
    }
    end(transfer);
}

static void read_upload(struct transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    const steady_mock_step *step = &transfer->step;
    char chunk[CHUNK_SIZE];
    ptrdiff_t count = exchange->outgoing.has_body && !exchange->outgoing.body;
    while (count > 0)
        count = exchange->callbacks->read(exchange, chunk, sizeof chunk);
    transfer->go_on = read_upload;
    if (count == SY_READ_PAUSE)
        transfer->is_paused = true;
    else if (count < 0)
        end(transfer);
    else if (!fails_by(step, STEADY_MOCK_HANG) || step->stream.length > 0)
        plan(transfer, step->delay_us, answer);
}

static void arrive(struct transfer *transfer)
{
    steady_mock *mock = transfer->mock;
    struct sy_exchange *exchange = transfer->exchange;
    steady_mock_step *step = &transfer->step;
    sy_script_take(&mock->script, exchange->outgoing.url->origin, step);
    if (!step->error) {
        if (mock->handle)
            mock->handle(&exchange->outgoing, step, mock->handle_user);
        exchange->sent = !fails_by(step, STEADY_MOCK_REFUSE);
        mock->request_count += exchange->sent;
    }
    if (step->error) {
        sy_exchange_fail(exchange, steady_error_fault(step->error), "%s",
                         steady_error_message(step->error));
        end(transfer);
    } else if (exchange->sent) {
        read_upload(transfer);
    } else {
        plan(transfer, sy_min(step->delay_us, exchange->connect_timeout_us), answer);
    }
}

bool sy_mock_start(struct sy_loop *loop, struct sy_exchange *exchange)
{
    struct transfer *transfer = malloc(sizeof *transfer);
    if (!transfer)
        return sy_exchange_fail_no_memory(exchange);
    *transfer = (struct transfer){.mock = sy_mock_of(loop),
                                  .exchange = exchange,
                                  .task.run = on_task,
                                  .timer.fire = on_timer,
                                  .started_us = sy_loop_now_us(loop)};
    exchange->transfer = transfer;
    plan(transfer, 0, arrive);
    return true;
}

void steady_mock_set_handler(steady_mock *mock, steady_mock_handler_fn *handle, void *user)
{
    mock->handle = handle;
    mock->handle_user = user;
}

size_t steady_mock_request_count(const steady_mock *mock)
{
    return mock->request_count;
}
