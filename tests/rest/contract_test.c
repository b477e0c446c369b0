#include "rest/rest.h"

#include <stdio.h>
#include <string.h>

static const struct {
    struct step first, second;
    const char *ending;
} stripe_cases[] = {
    {{.kind = STEP_DROP}, {0}, "succeeded done 200 after 2"},
    {{.status = 400, .headers = "Stripe-Should-Retry: true\r\n"},
     {0},
     "succeeded done 200 after 2"},
    {{.status = 500, .headers = "stripe-should-retry: false\r\n"},
     {0},
     "unknown permanent 500 after 1"},
    {{.status = 500, .headers = "X-Should-Retry: false\r\n"}, {0}, "unknown permanent 500 after 1"},
    {{.headers = "Stripe-Should-Retry: true\r\n"}, {0}, "succeeded done 200 after 1"},
    {{.kind = STEP_DROP},
     {.status = 500, .headers = "Idempotent-Replayed: true\r\n"},
     "unknown permanent 500 after 2"},
    {{.kind = STEP_DROP},
     {.status = 400, .headers = "Idempotent-Replayed: true\r\n"},
     "failed permanent 400 after 2"},
    {{.kind = STEP_DROP}, {.status = 409}, "unknown attempts 409 after 3"},
};

TEST_EACH(the_stripe_profile_follows_stripes_hints, stripe_cases)
{
    struct server *server = SERVER(stripe_cases[row].first, stripe_cases[row].second);
    expect(send_once(CLIENT("profile", "stripe"), new_charge(server_url(server, "/v1/charges"))),
           stripe_cases[row].ending);
    server_stop(server);
}

TEST(the_ietf_profile_quotes_the_key)
{
    struct server *server = SERVER({0});
    steady_result *result =
        send_once(CLIENT("profile", "ietf"), new_charge(server_url(server, "/")));
    const char *key = sent_header(server, 0, "Idempotency-Key");
    ck_assert(strlen(key) == 38 && key[0] == '"' && key[37] == '"');
    expect(result, "succeeded done 200 after 1");
    server_stop(server);
}

static const struct {
    const char *path, *key, *ending;
} endpoints[] = {
    {"/orders/7/pay?x=1", NULL, "succeeded done 200 after 3"},
    {"/payouts", NULL, "unknown unsafe 0 after 1"},
    {"/payouts", "mine", "unknown unsafe 0 after 1"},
};

TEST_EACH(a_contract_of_ones_own_dedupes_only_its_endpoints, endpoints)
{
    struct server *server = SERVER({.kind = STEP_DROP}, {.status = 422}, {0});
    steady_client *client = CLIENT("key-header", "Request-Id", "in-flight-status", "422",
                                   "dedupe-endpoints", "POST /orders/{id}/pay");
    steady_request *request = new_charge(server_url(server, endpoints[row].path));
    if (endpoints[row].key)
        steady_request_set_idempotency_key(request, endpoints[row].key);
    steady_result *result = send_once(client, request);
    ck_assert_str_eq(sent_header(server, 0, "Request-Id"), steady_result_idempotency_key(result));
    ck_assert_pstr_eq(sent_header(server, 0, "Idempotency-Key"), NULL);
    expect(result, endpoints[row].ending);
    server_stop(server);
}

TEST(a_key_can_travel_in_the_body)
{
    struct server *server = SERVER({.kind = STEP_DROP}, {0});
    steady_client *client = CLIENT("key-field", "idempotency_key", "server-dedupes", "true");
    steady_result *result = send_once(client, new_charge(server_url(server, "/")));
    char body[100];
    (void)snprintf(body, sizeof body, "{\"idempotency_key\":\"%s\",\"amount\":500}",
                   steady_result_idempotency_key(result));
    expect(result, "succeeded done 200 after 2");
    ck_assert_str_eq(server_request(server, 0)->body, body);
    ck_assert_str_eq(server_request(server, 1)->body, body);
    ck_assert_pstr_eq(sent_header(server, 0, "Idempotency-Key"), NULL);
    server_stop(server);
}

TEST(a_key_already_in_the_body_is_the_callers_own)
{
    static const char body[] = "{ \"key\": \"order-7\" }";
    struct server *server = SERVER({.kind = STEP_DROP}, {0});
    steady_request *request = steady_request_new("POST", server_url(server, "/"));
    steady_request_set_body(request, NULL, body, strlen(body));
    steady_result *result = send_once(CLIENT("key-field", "key"), request);
    ck_assert_pstr_eq(steady_result_idempotency_key(result), "order-7");
    expect(result, "succeeded done 200 after 2");
    ck_assert_str_eq(server_request(server, 1)->body, body);
    server_stop(server);
}

TEST(a_key_longer_than_the_provider_allows_is_refused)
{
    steady_request *request = new_charge(refusing_url());
    steady_request_set_idempotency_key(request, "order-1234567890-1234567890-1234567890-123456");
    expect(send_once(CLIENT("key-max-length", "40"), request), "failed permanent 0 after 0");
}

TEST(a_restored_key_is_sent_but_is_not_the_callers_word)
{
    struct server *server = SERVER({.kind = STEP_DROP}, {0});
    steady_request *request = new_charge(server_url(server, "/"));
    steady_request_restore_key(request, "stored");
    expect(send_once(CLIENT(NULL), request), "unknown unsafe 0 after 1");
    ck_assert_pstr_eq(sent_header(server, 0, "Idempotency-Key"), "stored");
    server_stop(server);
}

static const struct {
    const char *method, *dedupes;
    int age_s, status;
    const char *ending;
} replays[] = {
    {"POST", "false", 1, 200, "unknown unsafe 0 after 0"},
    {"POST", "true", 61, 200, "unknown unsafe 0 after 0"},
    {"POST", "true", -61, 200, "unknown unsafe 0 after 0"},
    {"POST", "true", 1, 200, "succeeded done 200 after 1"},
    {"POST", "true", 1, 401, "unknown permanent 401 after 1"},
    {"POST", "true", 1, 402, "unknown permanent 402 after 1"},
    {"POST", "true", 1, 409, "unknown attempts 409 after 3"},
    {"PUT", "false", 1, 200, "succeeded done 200 after 1"},
    {"PUT", "false", 61, 200, "unknown unsafe 0 after 0"},
    {"GET", "false", 61, 200, "succeeded done 200 after 1"},
};

TEST_EACH(a_replay_is_sent_only_while_safe_and_stays_unknown_until_settled, replays)
{
    struct server *server = SERVER({.status = replays[row].status});
    steady_request *request = steady_request_new(replays[row].method, server_url(server, "/"));
    steady_request_restore_key(request, "stored");
    steady_request_set_replay(request, replays[row].age_s * INT64_C(1000));
    expect(
        send_once(CLIENT("server-dedupes", replays[row].dedupes, "key-retention", "1m"), request),
        replays[row].ending);
    server_stop(server);
}

TEST(a_replay_stays_unknown_if_it_was_built_wrongly)
{
    steady_request *request = new_charge("http://127.0.0.1:1/");
    steady_request_set_option(request, "bearer", NULL);
    steady_request_set_replay(request, 1);
    expect(send_once(CLIENT(NULL), steady_request_copy(request)), "unknown permanent 0 after 0");
    steady_request_free(request);
}

TEST(a_missing_client_is_named_and_leaves_a_replay_unknown)
{
    steady_request *request = new_charge("http://127.0.0.1:1/");
    steady_result *result = steady_client_send(NULL, request);
    assert_contains(steady_result_message(result), "steady_client_new");
    expect(result, "failed permanent 0 after 0");
    steady_request_set_replay(request, 1);
    expect(steady_client_send(NULL, request), "unknown permanent 0 after 0");
    steady_request_free(request);
}

TEST(a_replay_without_its_key_is_never_sent_under_a_new_one)
{
    struct server *server = SERVER({0});
    steady_request *request = new_charge(server_url(server, "/"));
    steady_request_set_replay(request, 1);
    steady_result *result = send_once(CLIENT("server-dedupes", "true"), request);
    ck_assert_int_eq(steady_result_outcome(result), STEADY_UNKNOWN);
    ck_assert_uint_eq(server_request_count(server), 0);
    steady_result_free(result);
    server_stop(server);
}

/* Releases each attempt after a delay, except the one that it refuses. */
struct store {
    steady_mock *mock;
    double delay_ms;
    size_t refuse_at;
    size_t holds;
};

static void release(void *hold)
{
    steady_hold_release(hold);
}

static void hold_attempt(steady_hold *hold, void *user)
{
    struct store *store = user;
    ck_assert_uint_eq(steady_mock_request_count(store->mock), store->holds++);
    ck_assert_ptr_nonnull(steady_hold_idempotency_key(hold));
    if (store->holds == store->refuse_at)
        steady_hold_refuse(hold, "the disk is full");
    else if (store->delay_ms == 0)
        steady_hold_release(hold);
    else if (store->delay_ms > 0)
        ck_assert(steady_mock_schedule(store->mock, store->delay_ms, release, hold));
}

static const struct {
    double delay_ms; /* negative for never */
    size_t refuse_at, requests;
    steady_outcome outcome;
} holds[] = {
    {0, 0, 2, STEADY_SUCCEEDED}, {500, 0, 2, STEADY_SUCCEEDED}, {-1, 0, 0, STEADY_FAILED},
    {0, 1, 0, STEADY_FAILED},    {500, 2, 1, STEADY_UNKNOWN},
};

TEST_EACH(a_held_attempt_leaves_only_once_released, holds)
{
    struct store store = {steady_mock_new(test_seed()), holds[row].delay_ms, holds[row].refuse_at,
                          0};
    steady_mock_step_fail(steady_mock_add_step(store.mock), STEADY_MOCK_LOSE_REPLY);
    steady_mock_add_step(store.mock);
    steady_options *options = OPTIONS("server-dedupes", "true");
    steady_options_set_mock(options, store.mock);
    steady_request *request = new_charge(refusing_url());
    steady_request_set_hold(request, hold_attempt, &store);
    steady_result *result = send_once(client_of(options), request);
    ck_assert_int_eq(steady_result_outcome(result), holds[row].outcome);
    ck_assert_uint_eq(steady_mock_request_count(store.mock), holds[row].requests);
    if (store.refuse_at > 0) {
        assert_contains(steady_result_message(result), "the disk is full");
        assert_contains(steady_result_message(result), "The fault is on this machine");
    }
    steady_result_free(result);
    steady_mock_free(store.mock);
}
