/* Server-sent events through the whole client, over the mock and on sockets. */
#include "base/buffer.h"
#include "support/pack.h"
#include "transport/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EVENT_HEAD "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"

static steady_mock *mock;
static struct sy_buffer seen;  /* "type/id/data " for each event */
static struct sy_buffer asked; /* "Last-Event-ID@seconds " for each request */

static steady_stream_step take(const char *type, const char *id, const char *data, size_t length,
                               void *user)
{
    ck_assert_uint_eq(strlen(data), length);
    sy_buffer_printf(&seen, "%s/%s/%s ", type, id, data);
    if (strcmp(type, "cancel") == 0)
        steady_client_cancel_all(user);
    if (strcmp(type, "error") == 0)
        return STEADY_STREAM_FAIL;
    return strcmp(data, "[DONE]") == 0 ? STEADY_STREAM_END : STEADY_STREAM_GO_ON;
}

static void note_request(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)step, (void)user;
    const char *id = steady_headers_get(steady_outgoing_headers(request), "Last-Event-ID");
    sy_buffer_printf(&asked, "%s@%d ", id ? id : "-", (int)steady_mock_now_ms(mock) / 1000);
}

static struct trial begin_with(steady_options *options, const char *method)
{
    mock = steady_mock_new(test_seed());
    steady_mock_set_handler(mock, note_request, NULL);
    steady_options_set_mock(options, mock);
    steady_mock_free(mock);
    struct trial trial = {.client = trial_client(options),
                          .request = steady_request_new(method, "http://shop.test/")};
    steady_request_set_event_output(trial.request, take, trial.client);
    return trial;
}

static struct trial begin(const char *options, const char *method)
{
    return begin_with(trial_options(options), method);
}

static void fill(steady_mock_step *step, double delay_ms, const char *text)
{
    steady_mock_step_header(step, "Content-Type", "Text/Event-Stream; charset=utf-8");
    steady_mock_step_piece(step, delay_ms, text, strlen(text));
}

static steady_mock_step *stream(double delay_ms, const char *text)
{
    steady_mock_step *step = steady_mock_add_step(mock);
    fill(step, delay_ms, text);
    return step;
}

static void cut_stream(double delay_ms, const char *text)
{
    steady_mock_step_fail(stream(delay_ms, text), STEADY_MOCK_TRUNCATE);
}

static void answer(int status)
{
    steady_mock_step_reply(steady_mock_add_step(mock), status, NULL, 0);
}

static void expect(struct trial *trial, const char *ending, const char *events)
{
    trial_send(trial);
    assert_ended(trial, ending);
    ck_assert_str_eq(sy_buffer_text(&seen), events);
}

TEST(a_get_goes_on_from_the_last_whole_event_after_a_cut_or_an_end)
{
    struct trial trial = begin("max-attempts=1 budget-reserve=0", "GET");
    cut_stream(2000, "id: 1\ndata: a\n\nid: 2\ndata: cu");
    stream(2000, ": ping\n\nevent: put\nid: 2\ndata: b\ndata: c\n\ndata: d\n\nid: 3\n\n");
    stream(2000, "id\n\n");
    answer(204);
    expect(&trial, "succeeded done none 4", "message/1/a put/2/b\nc message/2/d ");
    ck_assert_str_eq(asked.bytes, "-@0 1@2 3@4 -@6 ");
    trial_end(&trial);
}

TEST(the_callers_own_id_is_where_the_stream_starts)
{
    struct trial trial = begin("", "GET");
    steady_request_set_header(trial.request, "Last-Event-ID", "7");
    stream(0, "data: a\n\n");
    stream(0, "id: 8\ndata: b\n\n");
    answer(404);
    expect(&trial, "failed permanent none 3", "message/7/a message/8/b ");
    ck_assert_str_eq(asked.bytes, "7@0 7@0 8@0 ");
    trial_end(&trial);
}

TEST(the_servers_retry_is_obeyed_outside_an_auto_deadline)
{
    struct trial trial = begin("", "GET");
    stream(0, "retry: 100000\nid: 1\ndata: a\n\n");
    answer(503);
    answer(204);
    expect(&trial, "succeeded done none 3", "message/1/a ");
    for (size_t i = 1; i < 3; i++) {
        const double waited_ms = steady_attempt_waited_ms(steady_result_attempt(trial.result, i));
        ck_assert(waited_ms >= 100000 && waited_ms <= 120000);
    }
    trial_end(&trial);
}

static const struct {
    const char *options;
    const char *text;
} long_retries[] = {{"deadline=1m", "retry: 100000\n\n"}, {"", "retry: 99999999999999999999\n\n"}};

TEST_EACH(a_retry_that_is_too_far_off_ends_the_call_at_once, long_retries)
{
    struct trial trial = begin(long_retries[row].options, "GET");
    stream(0, long_retries[row].text);
    expect(&trial, "failed deadline none 1", "");
    assert_contains(steady_result_message(trial.result), "HTTP 200 (the event stream ended).");
    trial_end(&trial);
}

TEST(each_reconnection_has_max_attempts_of_its_own)
{
    struct trial trial = begin("", "GET");
    for (int round = 0; round < 2; round++) {
        answer(503);
        answer(503);
        cut_stream(0, "data: a\n\n");
    }
    answer(503);
    expect(&trial, "failed attempts none 9", "message//a message//a ");
    trial_end(&trial);
}

TEST(a_silent_stream_is_opened_again)
{
    struct trial trial = begin("", "GET");
    steady_mock_step_fail(stream(0, "id: 1\n\n"), STEADY_MOCK_HANG);
    answer(204);
    expect(&trial, "succeeded done none 2", "");
    ck_assert_str_eq(asked.bytes, "-@0 1@30 ");
    trial_end(&trial);
}

static const struct {
    const char *text;   /* with # for the number of the request */
    size_t least, most; /* requests in a minute */
} closers[] = {
    {": #\n\n", 20, 45},
    {"retry: 0\ndata: #\n\n", 20, 45},
    {"id: #\ndata: a\n\n", 150, 300},
    {"retry: 0\nid: #\ndata: a\n\n", 600, 1200},
};

static void close_at_once(const steady_outgoing *request, steady_mock_step *step, void *pattern)
{
    (void)request;
    char text[64];
    const int start = (int)strcspn(pattern, "#");
    (void)snprintf(text, sizeof text, "%.*s%zu%s", start, (const char *)pattern,
                   steady_mock_request_count(mock), (const char *)pattern + start + 1);
    fill(step, 0, text);
}

TEST_EACH(a_server_that_closes_at_once_is_not_hammered, closers)
{
    struct trial trial = begin("deadline=1m base-delay=100ms max-delay=3s", "GET");
    steady_mock_set_handler(mock, close_at_once, sy_unconst(closers[row].text));
    trial_send(&trial);
    assert_ended(&trial, "failed deadline *");
    ck_assert_uint_ge(steady_mock_request_count(mock), closers[row].least);
    ck_assert_uint_le(steady_mock_request_count(mock), closers[row].most);
    trial_end(&trial);
}

static const struct {
    const char *method;
    const char *options;
    const char *ending;
} writes[] = {
    {"POST", "server-dedupes=true", "unknown unsafe truncated 2"},
    {"PUT", "", "unknown unsafe truncated 2"},
    {"POST", "read-only=true", "failed unsafe truncated 2"},
};

TEST_EACH(only_a_get_is_sent_again_after_an_event, writes)
{
    struct trial trial = begin(writes[row].options, writes[row].method);
    cut_stream(0, ": nothing yet\n\ndata: ha");
    cut_stream(0, "id: 1\ndata: a\n\n");
    expect(&trial, writes[row].ending, "message/1/a ");
    ck_assert_int_eq(steady_result_status(trial.result), 200);
    assert_contains(steady_result_message(trial.result), "events were delivered");
    trial_end(&trial);
}

static const struct {
    const char *method;
    const char *text;
    const char *ending;
    const char *events;
} endings[] = {
    {"POST", "data: a\n\n: bye", "succeeded done none 1", "message//a "},
    {"POST", "data: a\n\ndata: b\n", "unknown unsafe truncated 1", "message//a "},
    {"POST", "data: [DONE]\n\ndata: b\n\n", "succeeded done none 1", "message//[DONE] "},
    {"GET", "data: [DONE]\n\ndata: b\n\n", "succeeded done none 1", "message//[DONE] "},
    {"POST", "event: error\ndata: a\n\ndata: b\n\n", "unknown permanent work 1", "error//a "},
    {"GET", "event: error\ndata: a\n\ndata: b\n\n", "failed permanent work 1", "error//a "},
    {"GET", "event: cancel\ndata: a\n\ndata: b\n\n", "failed cancelled cancelled 1", "cancel//a "},
    {"GET", "data: a\n\ndata: 0123456789012345678901234567890\n\n", "failed permanent too_large 1",
     "message//a "},
    {"GET", "id: a\x01z\ndata: a\n\n", "failed unsafe none 1", "message/a\x01z/a "},
};

TEST_EACH(a_stream_ends_the_same_over_the_mock, endings)
{
    struct trial trial = begin("max-event-size=32", endings[row].method);
    stream(0, endings[row].text);
    expect(&trial, endings[row].ending, endings[row].events);
    trial_end(&trial);
}

TEST_EACH(a_stream_ends_the_same_on_a_socket, endings)
{
    char reply[200];
    (void)snprintf(reply, sizeof reply, EVENT_HEAD "\r\n%s", endings[row].text);
    struct trial trial = trial_begin(SERVER({.kind = STEP_RAW, .body = reply, .close = true}),
                                     endings[row].method, "max-event-size=32");
    steady_request_set_event_output(trial.request, take, trial.client);
    expect(&trial, endings[row].ending, endings[row].events);
    ck_assert_str_eq(http_request_header(server_request(trial.server, 0), "Accept"),
                     "text/event-stream");
    trial_end(&trial);
}

TEST(a_reset_and_a_cut_gzip_stream_are_followed_to_another_origin)
{
    struct sy_buffer packed = {0};
    sy_buffer_append_text(&packed, EVENT_HEAD "Content-Encoding: gzip\r\n\r\n");
    pack_stream(&packed, PACK_GZIP, "id: \xC3\xA9: 1\ndata: a\n\n", 19);
    struct server *other = SERVER(
        {.kind = STEP_RAW, .body = packed.bytes, .length = packed.length - 4, .close = true},
        {.kind = STEP_RESET}, {.kind = STEP_HANG, .body = EVENT_HEAD "\r\ndata: [DONE]\n\n"});
    char location[100];
    (void)snprintf(location, sizeof location, "Location: %s\r\n", server_url(other, "/"));
    struct trial trial = trial_begin(SERVER({.status = 307, .headers = location}), "GET",
                                     "compressed=true follow-redirects=true");
    steady_request_set_event_output(trial.request, take, NULL);
    expect(&trial, "succeeded done none 3", "message/\xC3\xA9: 1/a message/\xC3\xA9: 1/[DONE] ");
    ck_assert_str_eq(http_request_header(server_request(other, 2), "Last-Event-ID"), "\xC3\xA9: 1");
    trial_end(&trial);
    server_stop(other);
    sy_buffer_free(&packed);
}

static const struct {
    const char *method;
    const char *options;
    const char *ending;
} others[] = {{"GET", "", "failed permanent malformed 1"},
              {"POST", "", "unknown permanent malformed 1"}};

TEST_EACH(another_kind_of_reply_is_no_success_and_stays_in_the_result, others)
{
    struct trial trial = begin(others[row].options, others[row].method);
    steady_mock_step_reply(steady_mock_add_step(mock), 200, "data: a\n\n", 9);
    for (int i = 0; i < 40; i++) /* enough to open a circuit */
        expect(&trial, others[row].ending, "");
    ck_assert_str_eq(steady_result_body(trial.result, NULL), "data: a\n\n");
    assert_contains(steady_result_message(trial.result), "HTTP 200, but the reply's Content-Type");
    trial_end(&trial);
}

static void supply_token(steady_client *client, void *user)
{
    (void)user;
    steady_client_supply_token(client, "fresh");
}

TEST(a_token_is_renewed_at_any_reconnection)
{
    steady_options *options = trial_options("");
    steady_options_set_token_source(options, supply_token, NULL);
    struct trial trial = begin_with(options, "GET");
    for (int round = 0; round < 3; round++) {
        stream(5000, "data: a\n\n");
        answer(401);
    }
    answer(204);
    expect(&trial, "succeeded done none 7", "message//a message//a message//a ");
    trial_end(&trial);
}

/* Every third attempt is refused, and every seventh is cut inside an event. */
static void serve_watch(const steady_outgoing *request, steady_mock_step *step, void *attempts)
{
    const char *id = steady_headers_get(steady_outgoing_headers(request), "Last-Event-ID");
    const long next = id ? strtol(id, NULL, 10) + 1 : 1;
    const size_t number = ++*(size_t *)attempts;
    char text[64];
    (void)snprintf(text, sizeof text, "id: %ld\ndata: a\n%s", next, number % 7 ? "\n" : "");
    fill(step, 20000, text);
    steady_mock_step_fail(step, number % 3 ? STEADY_MOCK_TRUNCATE : STEADY_MOCK_REFUSE);
}

static steady_stream_step count_in_order(const char *type, const char *id, const char *data,
                                         size_t length, void *count)
{
    (void)type, (void)data, (void)length;
    ck_assert_int_eq(strtol(id, NULL, 10), ++*(long *)count);
    return *(long *)count == 3000 ? STEADY_STREAM_END : STEADY_STREAM_GO_ON;
}

TEST(hours_of_cuts_lose_no_event_and_keep_a_bounded_history)
{
    struct trial trial = begin("budget-ratio=0.5", "GET"); /* one retry for two streams */
    size_t attempts = 0;
    long events = 0;
    steady_mock_set_handler(mock, serve_watch, &attempts);
    steady_request_set_event_output(trial.request, count_in_order, &events);
    trial_send(&trial);
    assert_ended(&trial, "succeeded done none *");
    ck_assert(steady_result_elapsed_ms(trial.result) > 19 * 3600e3);
    ck_assert_uint_le(steady_result_attempt_count(trial.result), 1024);
    steady_result *copy = steady_result_copy(trial.result);
    ck_assert_uint_eq(
        steady_attempt_number(steady_result_attempt(copy, steady_result_attempt_count(copy) - 1)),
        attempts);
    const size_t streams = attempts - attempts / 3;
    ck_assert_double_eq_tol(steady_result_elapsed_ms(copy) - steady_result_waited_ms(copy),
                            20000.0 * (double)streams, 1);
    char *report = steady_result_report_text(copy);
    ck_assert_uint_eq(strtoul(strstr(report, "\"attempts\":") + 11, NULL, 10), attempts);
    steady_free(report);
    steady_result_free(copy);
    trial_end(&trial);
}

static void serve_streams(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    note_request(request, step, user);
    if (!strstr(steady_outgoing_url(request), "plain"))
        fill(step, 20000, "data: [DONE]\n\n");
}

static bool ignore(const void *bytes, size_t length, void *user)
{
    (void)bytes, (void)length, (void)user;
    return true;
}

TEST_ROWS(open_streams_leave_the_slots_to_other_calls, 2)
{
    struct trial trial = begin("concurrency=1", "GET");
    steady_mock_set_handler(mock, serve_streams, NULL);
    if (row == 1)
        steady_request_set_output(trial.request, ignore, NULL);
    for (int i = 0; i < 3; i++)
        trial_submit(&trial);
    steady_request *plain = steady_request_new("GET", "http://shop.test/plain");
    steady_result_free(steady_client_send(trial.client, plain));
    ck_assert_str_eq(asked.bytes, "-@0 -@0 -@0 -@0 ");
    steady_request_free(plain);
    trial_end(&trial);
}

TEST(streams_past_the_limit_queue_and_hold_up_no_other_call)
{
    struct trial trial = begin("concurrency=1 max-streams=2", "GET");
    steady_mock_set_handler(mock, serve_streams, NULL);
    for (int i = 0; i < 5; i++)
        trial_submit(&trial);
    steady_request *plain = steady_request_new("GET", "http://shop.test/plain");
    steady_result_free(steady_client_send(trial.client, plain));
    while (trial.completions < 3)
        steady_client_run_once(trial.client, -1);
    assert_ended(&trial, "failed deadline timeout 0");
    assert_contains(steady_result_message(trial.result), "max-streams");
    steady_client_run(trial.client);
    ck_assert_str_eq(asked.bytes, "-@0 -@0 -@0 -@20 -@20 ");
    steady_request_free(plain);
    trial_end(&trial);
}

TEST(no_retry_waits_for_an_open_stream_to_earn)
{
    struct trial trial = begin("wait-for-ready=true budget-reserve=0", "GET");
    stream(20000, "data: [DONE]\n\n");
    answer(503);
    ck_assert(steady_client_submit(trial.client, trial.request, NULL, NULL));
    expect(&trial, "failed budget none 1", "");
    trial_end(&trial);
}

TEST(a_stream_goes_on_at_another_endpoint)
{
    struct trial trial = begin("endpoints=http://a.test,http://b.test", "GET");
    steady_request_set_url(trial.request, "/watch");
    steady_mock_step_origin(stream(0, "id: 1\ndata: a\n\n"), "http://a.test");
    steady_mock_step *dead = steady_mock_add_step(mock);
    steady_mock_step_origin(dead, "http://a.test");
    steady_mock_step_fail(dead, STEADY_MOCK_REFUSE);
    stream(0, "data: [DONE]\n\n");
    expect(&trial, "succeeded done none 3", "message/1/a message/1/[DONE] ");
    ck_assert_str_eq(asked.bytes, "-@0 1@0 1@0 ");
    trial_end(&trial);
}

TEST(a_silent_attempt_gives_way_to_the_stream_beside_it)
{
    struct trial trial = begin("", "GET");
    steady_mock_step_fail(steady_mock_add_step(mock), STEADY_MOCK_HANG);
    stream(25000, "data: [DONE]\n\n");
    expect(&trial, "succeeded done none 2", "message//[DONE] ");
    const steady_attempt *silent = steady_result_attempt(trial.result, 0);
    ck_assert_int_eq(steady_attempt_fault(silent), STEADY_FAULT_CANCELLED);
    ck_assert_double_eq(steady_attempt_elapsed_ms(silent), 10000);
    trial_end(&trial);
}
