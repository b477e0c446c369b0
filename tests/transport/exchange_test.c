/* Pauses, as the network and the mock must both keep them. */
#include "mock/mock.h"
#include "support/server.h"
#include "support/test.h"
#include "transport/exchange.h"
#include "transport/network.h"

#include <stdlib.h>
#include <string.h>

enum {
    BODY_BYTES = 300 * 1000
};

static char body[BODY_BYTES + 1];

static struct {
    struct server *server; /* or NULL, with the mock */
    struct sy_loop *loop;
    struct sy_exchange exchange;
    size_t uploaded;
    size_t pauses;
    bool upload_is_paused;
    bool has_ended;
} test;

static ptrdiff_t read_or_pause(struct sy_exchange *exchange, void *buffer, size_t size)
{
    (void)exchange;
    ck_assert(!test.upload_is_paused);
    test.upload_is_paused = test_random_below(2) == 0;
    test.pauses += test.upload_is_paused;
    if (test.upload_is_paused)
        return SY_READ_PAUSE;
    const size_t length =
        (size_t)sy_min((int64_t)(BODY_BYTES - test.uploaded), sy_min((int64_t)size, 5000));
    memcpy(buffer, body + test.uploaded, length);
    test.uploaded += length;
    return (ptrdiff_t)length;
}

static bool pause_at_head(struct sy_exchange *exchange)
{
    exchange->is_paused = true;
    return true;
}

static bool take_and_pause(struct sy_exchange *exchange, const void *bytes, size_t length)
{
    ck_assert(!exchange->is_paused);
    exchange->is_paused = true;
    test.pauses++;
    return sy_buffer_append(&exchange->reply->body, bytes, length);
}

static void note_end(struct sy_exchange *exchange)
{
    (void)exchange;
    test.has_ended = true;
}

static void begin(bool is_mocked, enum sy_method method)
{
    static const struct sy_connection direct = {.proxy = ""};
    static const struct sy_exchange_callbacks callbacks = {.read = read_or_pause,
                                                           .on_head = pause_at_head,
                                                           .on_data = take_and_pause,
                                                           .on_end = note_end};
    for (size_t i = 0; i < BODY_BYTES; i++)
        body[i] = (char)('a' + test_random_below(26));
    if (is_mocked) {
        steady_mock *mock = steady_mock_new(test_seed());
        steady_mock_step_reply(steady_mock_add_step(mock), 200, body, BODY_BYTES);
        test.loop = sy_mock_loop(mock);
        steady_mock_free(mock);
    } else {
        test.server = SERVER({.body = body});
        test.loop = sy_network_new(&direct, 1);
    }
    test.exchange = (struct sy_exchange){
        .outgoing = {.method = method,
                     .method_name = method == SY_GET ? "GET" : "POST",
                     .url = sy_url_parse(is_mocked ? "http://a.test" : server_url(test.server, "/"),
                                         NULL, NULL),
                     .has_body = method != SY_GET,
                     .body_length = BODY_BYTES},
        .callbacks = &callbacks,
        .connect_timeout_us = SY_NEVER,
        .send_by_us = SY_NEVER,
        .reply = calloc(1, sizeof(struct sy_reply))};
    ck_assert(test.loop->driver->start(test.loop, &test.exchange));
}

/* Runs until there is a pause or the end, and then a little more, in which nothing may happen. */
static void run_into_pause(void)
{
    while (!test.has_ended && !test.exchange.is_paused && !test.upload_is_paused)
        sy_loop_turn(test.loop, SY_NEVER);
    for (int turn = 0; turn < 3; turn++)
        sy_loop_turn(test.loop, 0);
}

static void finish(void)
{
    test.loop->driver->release(test.loop);
    sy_reply_release(test.exchange.reply);
    sy_url_release(test.exchange.outgoing.url);
    if (test.server)
        server_stop(test.server);
}

TEST_ROWS(pauses_in_both_directions_lose_no_byte, 2)
{
    begin(row, SY_POST);
    for (run_into_pause(); !test.has_ended; run_into_pause()) {
        const size_t pauses = test.pauses;
        test.upload_is_paused = false;
        test.loop->driver->resume(test.loop, &test.exchange);
        ck_assert_uint_eq(test.pauses, pauses);
    }
    ck_assert_pstr_eq(test.exchange.detail, NULL);
    ck_assert_uint_ge(test.pauses, BODY_BYTES / (64 * 1024));
    ck_assert(strcmp(sy_reply_body(test.exchange.reply, NULL), body) == 0);
    ck_assert_uint_eq(test.uploaded, BODY_BYTES);
    ck_assert(!test.server || strcmp(server_request(test.server, 0)->body, body) == 0);
    finish();
}

TEST_ROWS(a_paused_exchange_can_be_aborted_as_it_is_resumed, 2)
{
    begin(row, SY_GET);
    run_into_pause();
    test.loop->driver->resume(test.loop, &test.exchange);
    test.loop->driver->abort(test.loop, &test.exchange);
    sy_loop_turn(test.loop, 0);
    ck_assert(!test.has_ended);
    ck_assert_uint_eq(test.exchange.reply->body.length, 0);
    finish();
}
