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
    steady_mock_step step;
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

static bool send_head(struct sy_exchange *exchange, const steady_mock_step *step, bool has_length)
{
    struct sy_reply *reply = exchange->reply;
    char length[SY_INTEGER_SIZE];
    sy_write_integer(length, (int64_t)step->body.length);
    if (!sy_headers_add_all(&reply->headers, &step->headers) ||
        (has_length && !steady_headers_get(&step->headers, "Content-Length") &&
         !sy_headers_add(&reply->headers, "Content-Length", length)))
        return sy_exchange_fail_no_memory(exchange);
    reply->status = step->status;
    sy_write_integer(stpcpy(reply->status_line, "HTTP/1.1 "), step->status);
    return exchange->callbacks->on_head(exchange);
}

static void send_reply(struct sy_exchange *exchange, const steady_mock_step *step)
{
    const bool has_length = step->status != 204 && step->status != 304;
    const bool is_cut = fails_by(step, STEADY_MOCK_TRUNCATE);
    size_t length = is_cut ? step->body.length / 2 : step->body.length;
    if (!has_length || exchange->outgoing.method == SY_HEAD)
        length = 0;
    if (!send_head(exchange, step, has_length))
        return;
    for (size_t offset = 0; offset < length; offset += CHUNK_SIZE) {
        const size_t size = length - offset < CHUNK_SIZE ? length - offset : CHUNK_SIZE;
        if (!exchange->callbacks->on_data(exchange, step->body.bytes + offset, size))
            return;
    }
    if (is_cut)
        break_off(exchange, STEADY_FAULT_TRUNCATED, 0, "the mock cut the reply short");
}

static void answer(struct transfer *transfer)
{
    struct sy_exchange *exchange = transfer->exchange;
    const steady_mock_step *step = &transfer->step;
    if (fails_by(step, STEADY_MOCK_LOSE_REPLY))
        break_off(exchange, STEADY_FAULT_LOST, ECONNRESET, "the mock lost the reply");
    else if (exchange->sent)
        send_reply(exchange, step);
    else if (step->delay_us > exchange->connect_timeout_us)
        break_off(exchange, STEADY_FAULT_TIMEOUT, ETIMEDOUT, "the mock took too long to connect");
    else
        break_off(exchange, STEADY_FAULT_CONNECT, ECONNREFUSED, "the mock refused the connection");
    end(transfer);
}

static void answer_now(struct sy_task *task)
{
    answer(SY_OWNER(task, struct transfer, task));
}

static void answer_later(struct sy_timer *timer)
{
    answer(SY_OWNER(timer, struct transfer, timer));
}

static void plan_answer(struct transfer *transfer)
{
    steady_mock *mock = transfer->mock;
    const struct sy_exchange *exchange = transfer->exchange;
    int64_t delay_us = transfer->step.delay_us;
    if (!exchange->sent)
        delay_us = sy_min(delay_us, exchange->connect_timeout_us);
    if (delay_us > 0) {
        sy_timer_set(&mock->loop, &transfer->timer, sy_add(mock->now_us, delay_us));
    } else {
        transfer->task.run = answer_now;
        sy_task_schedule(&mock->loop, &transfer->task);
    }
}

static bool read_upload(struct sy_exchange *exchange)
{
    if (!exchange->outgoing.has_body || exchange->outgoing.body)
        return true;
    char chunk[CHUNK_SIZE];
    ptrdiff_t count = 1;
    while (count > 0)
        count = exchange->callbacks->read(exchange, chunk, sizeof chunk);
    return count == 0;
}

/* False if the transfer has already failed. */
static bool receive(struct transfer *transfer)
{
    steady_mock *mock = transfer->mock;
    struct sy_exchange *exchange = transfer->exchange;
    steady_mock_step *step = &transfer->step;
    sy_script_take(&mock->script, step);
    if (!step->error) {
        if (mock->handle)
            mock->handle(&exchange->outgoing, step, mock->handle_user);
        exchange->sent = !fails_by(step, STEADY_MOCK_REFUSE);
        mock->request_count += exchange->sent;
    }
    if (step->error)
        return sy_exchange_fail(exchange, steady_error_fault(step->error), "%s",
                                steady_error_message(step->error));
    return !exchange->sent || read_upload(exchange);
}

static void arrive(struct sy_task *task)
{
    struct transfer *transfer = SY_OWNER(task, struct transfer, task);
    if (!receive(transfer))
        end(transfer);
    else if (!fails_by(&transfer->step, STEADY_MOCK_HANG))
        plan_answer(transfer);
}

bool sy_mock_start(struct sy_loop *loop, struct sy_exchange *exchange)
{
    struct transfer *transfer = malloc(sizeof *transfer);
    if (!transfer)
        return sy_exchange_fail_no_memory(exchange);
    *transfer = (struct transfer){.mock = sy_mock_of(loop),
                                  .exchange = exchange,
                                  .task.run = arrive,
                                  .timer.fire = answer_later};
    exchange->transfer = transfer;
    sy_task_schedule(loop, &transfer->task);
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
