/* Pausing outputs and body readers. */
#include "support/pack.h"
#include "transport/trial.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static steady_mock *mock;
static steady_flow *flow;
static double pause_ms = 100000;
static sem_t paused;
static struct sy_buffer taken;
static size_t pauses;

static void resume(void *user)
{
    (void)user;
    steady_flow_resume(flow);
}

/* The mock resumes after pause_ms, and on sockets another thread does. */
static void plan_resume(void)
{
    pauses++;
    if (mock)
        ck_assert(steady_mock_schedule(mock, pause_ms, resume, NULL));
    else
        sem_post(&paused);
}

static bool take_and_pause(const void *bytes, size_t length, void *user)
{
    (void)user;
    steady_flow_pause(flow);
    plan_resume();
    return sy_buffer_append(&taken, bytes, length);
}

static steady_stream_step take_event_and_pause(const char *type, const char *id, const char *data,
                                               size_t length, void *user)
{
    (void)id;
    take_and_pause(data, length, user);
    if (mock)
        sy_buffer_printf(&taken, "@%d ", (int)steady_mock_now_ms(mock) / 1000);
    if (strcmp(type, "error") == 0)
        return STEADY_STREAM_FAIL;
    return strcmp(type, "end") == 0 ? STEADY_STREAM_END : STEADY_STREAM_GO_ON;
}

/* Gives "abc" a byte at a time, and has nothing at every other call. */
static ptrdiff_t read_or_pause(void *buffer, size_t size, void *user)
{
    static size_t calls;
    (void)size, (void)user;
    if (calls++ % 2 == 0) {
        plan_resume();
        return STEADY_READ_PAUSE;
    }
    *(char *)buffer = (char)('a' + calls / 2 - 1);
    return calls <= 6;
}

static void add_flow(struct trial *trial)
{
    flow = steady_flow_new(trial->client);
    steady_request_set_flow(trial->request, flow);
}

static struct trial begin(const char *options, const char *method)
{
    steady_options *set = trial_options(options);
    mock = steady_mock_new(test_seed());
    steady_options_set_mock(set, mock);
    steady_mock_free(mock);
    struct trial trial = {.client = trial_client(set),
                          .request = steady_request_new(method, "http://shop.test/")};
    add_flow(&trial);
    return trial;
}

static void end(struct trial *trial)
{
    trial_end(trial);
    steady_flow_pause(flow);
    steady_flow_resume(flow);
    steady_flow_free(flow);
}

static steady_mock_step *stream(const char *text)
{
    steady_mock_step *step = steady_mock_add_step(mock);
    steady_mock_step_header(step, "Content-Type", "text/event-stream");
    steady_mock_step_piece(step, 0, text, strlen(text));
    return step;
}

static void assert_seconds(const struct trial *trial, int seconds)
{
    ck_assert_int_eq((int)steady_result_elapsed_ms(trial->result) / 1000, seconds);
}

static const struct {
    const char *options;
    const char *ending;
    int seconds;
    const char *taken;
} clocks[] = {
    {"", "succeeded done none 1", 200, "abc"},
    {"deadline=none idle-timeout=1s", "succeeded done none 1", 200, "abc"},
    {"deadline=150s", "failed deadline timeout 1", 150, "ab"},
};

TEST_EACH(only_a_duration_counts_a_paused_output, clocks)
{
    struct trial trial = begin(clocks[row].options, "GET");
    steady_mock_step *step = stream("a");
    steady_mock_step_piece(step, 0, "b", 1);
    steady_mock_step_piece(step, 0, "c", 1);
    steady_request_set_output(trial.request, take_and_pause, NULL);
    trial_send(&trial);
    assert_ended(&trial, clocks[row].ending);
    assert_seconds(&trial, clocks[row].seconds);
    ck_assert_str_eq(taken.bytes, clocks[row].taken);
    end(&trial);
}

TEST(the_idle_time_out_starts_again_with_the_resume)
{
    struct trial trial = begin("", "GET");
    steady_mock_step_fail(stream("a"), STEADY_MOCK_HANG);
    steady_request_set_output(trial.request, take_and_pause, NULL);
    trial_send(&trial);
    assert_ended(&trial, "failed unsafe timeout 1");
    assert_seconds(&trial, 130);
    end(&trial);
}

static void pause_for_a_while(void *user)
{
    (void)user;
    steady_flow_pause(flow);
    plan_resume();
}

TEST(a_pause_may_begin_outside_a_callback)
{
    struct trial trial = begin("", "GET");
    steady_mock_step_piece(stream("a"), 120000, "b", 1);
    steady_request_set_output(trial.request, write_to_buffer, &taken);
    ck_assert(steady_mock_schedule(mock, 10000, pause_for_a_while, NULL));
    trial_send(&trial);
    assert_succeeded(&trial);
    ck_assert_str_eq(taken.bytes, "ab");
    end(&trial);
}

static const struct {
    const char *text;
    const char *ending;
    const char *taken;
} backlogs[] = {
    {"data: a\n\ndata: b\n\ndata: c", "succeeded done none 2", "a@0 b@100 "},
    {"data: a\n\nevent: end\ndata: b\n\ndata: c\n\n", "succeeded done none 1", "a@0 b@100 "},
    {"data: a\n\nevent: error\ndata: b\n\ndata: c\n\n", "failed permanent work 1", "a@0 b@100 "},
};

TEST_EACH(events_that_came_before_a_cut_wait_their_turns, backlogs)
{
    struct trial trial = begin("", "GET");
    steady_mock_step_fail(stream(backlogs[row].text), STEADY_MOCK_TRUNCATE);
    steady_mock_step_reply(steady_mock_add_step(mock), 204, NULL, 0);
    steady_request_set_event_output(trial.request, take_event_and_pause, NULL);
    trial_send(&trial);
    assert_ended(&trial, backlogs[row].ending);
    ck_assert_str_eq(taken.bytes, backlogs[row].taken);
    end(&trial);
}

TEST(a_cut_behind_a_pause_is_still_a_cut)
{
    struct trial trial = begin("", "POST");
    steady_mock_step_fail(stream("data: a\n\ndata: b\n\n"), STEADY_MOCK_TRUNCATE);
    steady_request_set_event_output(trial.request, take_event_and_pause, NULL);
    trial_send(&trial);
    assert_ended(&trial, "unknown unsafe truncated 1");
    assert_contains(steady_result_message(trial.result), "the mock cut the reply short");
    end(&trial);
}

static void cancel_all(void *client)
{
    steady_client_cancel_all(client);
}

TEST(a_paused_call_can_be_cancelled)
{
    struct trial trial = begin("", "GET");
    stream("data: a\n\ndata: b\n\n");
    steady_request_set_event_output(trial.request, take_event_and_pause, NULL);
    ck_assert(steady_mock_schedule(mock, 50000, cancel_all, trial.client));
    trial_send(&trial);
    assert_ended(&trial, "failed cancelled cancelled 1");
    steady_mock_run(mock);
    ck_assert_str_eq(taken.bytes, "a@0 ");
    end(&trial);
}

TEST(a_reader_may_pause_for_longer_than_the_time_outs)
{
    struct trial trial = begin("", "PUT");
    steady_mock_add_step(mock);
    steady_request_set_body_reader(trial.request, NULL, -1, read_or_pause, NULL, NULL);
    trial_send(&trial);
    assert_succeeded(&trial);
    assert_seconds(&trial, 400);
    end(&trial);
}

static ptrdiff_t have_nothing(void *buffer, size_t size, void *user)
{
    (void)buffer, (void)size, (void)user;
    return STEADY_READ_PAUSE;
}

TEST(a_deadline_in_a_pause_is_not_held_against_the_origin)
{
    struct trial trial = begin("deadline=100ms max-attempts=1", "PUT");
    steady_mock_add_step(mock);
    steady_request_set_body_reader(trial.request, NULL, -1, have_nothing, NULL, NULL);
    for (int i = 0; i < 100; i++) {
        trial_send(&trial);
        assert_ended(&trial, "unknown deadline timeout 1");
    }
    end(&trial);
}

TEST(a_pause_needs_a_flow_of_the_same_client)
{
    struct trial trial = begin("", "PUT");
    steady_mock_add_step(mock);
    steady_client *other = steady_client_new(NULL, NULL);
    steady_result *result = steady_client_send(other, trial.request);
    assert_contains(steady_result_message(result), "flow belongs to another client");
    steady_result_free(result);
    steady_client_free(other);

    steady_request_set_flow(trial.request, NULL);
    steady_request_set_body_reader(trial.request, NULL, -1, have_nothing, NULL, NULL);
    trial_send(&trial);
    assert_ended(&trial, "unknown permanent local 1");
    assert_contains(steady_result_message(trial.result), "has no flow");
    end(&trial);
}

/* On sockets. */

static _Atomic bool is_over;

static void *resume_each_pause(void *user)
{
    while (sem_wait(&paused) == 0 && !is_over)
        resume(user);
    return NULL;
}

static void send_with_a_resumer(struct trial *trial)
{
    pthread_t thread;
    sem_init(&paused, 0, 0);
    add_flow(trial);
    ck_assert_int_eq(pthread_create(&thread, NULL, resume_each_pause, NULL), 0);
    trial_send(trial);
    is_over = true;
    sem_post(&paused);
    pthread_join(thread, NULL);
}

TEST_ROWS(another_thread_resumes_a_reader, 2)
{
    struct trial trial = trial_begin(SERVER({0}), "PUT", "");
    steady_request_set_body_reader(trial.request, NULL, row ? 3 : -1, read_or_pause, NULL, NULL);
    send_with_a_resumer(&trial);
    assert_succeeded(&trial);
    ck_assert_str_eq(server_request(trial.server, 0)->body, "abc");
    end(&trial);
}

static void pack(struct sy_buffer *bytes, int times)
{
    for (int i = 0; i < times; i++) {
        struct sy_buffer packed = {0};
        pack_stream(&packed, PACK_GZIP, bytes->bytes, bytes->length);
        sy_buffer_free(bytes);
        *bytes = packed;
    }
}

static const char *const codings[] = {
    "Content-Type: text/event-stream\r\n",
    "Content-Type: text/event-stream\r\nContent-Encoding: gzip\r\n",
    "Content-Type: text/event-stream\r\nContent-Encoding: gzip, gzip\r\n",
};

TEST_ROWS(another_thread_resumes_an_output_which_misses_no_byte, 6)
{
    const bool wants_events = row % 2;
    struct sy_buffer body = {0};
    struct sy_buffer expected = {0};
    for (int i = 0; i < 300; i++) {
        const int width = (int)test_random_below(4000);
        const unsigned long long number = test_random();
        sy_buffer_printf(&body, "data:%0*llu\n\n", width, number);
        sy_buffer_printf(&expected, wants_events ? "%0*llu" : "data:%0*llu\n\n", width, number);
    }
    pack(&body, row / 2);
    struct trial trial = trial_begin(
        SERVER({.headers = codings[row / 2], .body = body.bytes, .length = body.length}), "POST",
        "compressed=true");
    if (wants_events)
        steady_request_set_event_output(trial.request, take_event_and_pause, NULL);
    else
        steady_request_set_output(trial.request, take_and_pause, NULL);
    send_with_a_resumer(&trial);
    assert_succeeded(&trial);
    ck_assert_uint_gt(pauses, 1);
    ck_assert(strcmp(taken.bytes, expected.bytes) == 0);
    end(&trial);
    sy_buffer_free(&body);
    sy_buffer_free(&expected);
}

static long peak_kib(void)
{
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

/* Twice packed, one piece from the socket holds gigabytes. */
TEST_EACH(an_endless_body_takes_no_memory_while_it_is_paused, codings)
{
    static char zeros[1024 * 1024];
    struct sy_buffer body = {0};
    char head[200];
    sy_buffer_append(&body, zeros, sizeof zeros);
    (void)snprintf(head, sizeof head, "HTTP/1.1 200 OK\r\n%s\r\n", codings[row]);
    pack(&body, row);
    struct trial trial = trial_begin(
        SERVER({.kind = STEP_ENDLESS, .headers = head, .body = body.bytes, .length = body.length}),
        "GET", "compressed=true");
    sem_init(&paused, 0, 0);
    add_flow(&trial);
    steady_request_set_output(trial.request, take_and_pause, NULL);
    trial_submit(&trial);
    trial_run_until_received(&trial, 1);
    const long before_kib = peak_kib();
    while (pauses == 0)
        steady_client_run_once(trial.client, -1);
    for (int i = 0; i < 50; i++)
        steady_client_run_once(trial.client, 2);
    ck_assert_uint_eq(pauses, 1);
    ck_assert_int_lt(peak_kib() - before_kib, 16L * 1024);
    end(&trial);
    sy_buffer_free(&body);
}
