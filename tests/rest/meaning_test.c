/* What replies mean, by rule and by host, from request to result. No call leaves the mock. */
#include "rest/rest.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    LOST = 1 /* in place of a status */
};

struct answer {
    int status;
    const char *body;
    const char *header; /* with the value "true" */
};

static steady_mock *mock;

/* The last request, as "Name: value" lines and then its body. */
static char seen[1024];

static void record(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)step;
    (void)user;
    FILE *stream = fmemopen(seen, sizeof seen, "w");
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_outgoing_headers(request), &at, &name, &value);)
        (void)fprintf(stream, "%s: %s\n", name, value);
    const char *body = steady_outgoing_body(request, NULL);
    (void)fputs(body ? body : "", stream);
    ck_assert_int_eq(fclose(stream), 0);
}

/* The answers end at a zeroed one, and 200 follows only if they say so. */
static steady_client *mocked(steady_options *options, const struct answer *answers)
{
    mock = steady_mock_new(test_seed());
    steady_mock_set_handler(mock, record, NULL);
    for (; answers && answers->status; answers++) {
        steady_mock_step *step = steady_mock_add_step(mock);
        if (answers->status == LOST)
            steady_mock_step_fail(step, STEADY_MOCK_LOSE_REPLY);
        else
            steady_mock_step_reply(step, answers->status, answers->body,
                                   answers->body ? strlen(answers->body) : 0);
        if (answers->header)
            steady_mock_step_header(step, answers->header, "true");
    }
    steady_options_set_mock(options, mock);
    steady_mock_free(mock);
    return client_of(options);
}

#define STRIPE "https://api.stripe.com/v1/charges"
#define PAYPAL "https://api-m.paypal.com/v2/checkout/orders/1/capture"
#define ADYEN "https://1a-shop-checkout-live.adyenpayments.com/checkout/v71/payments"
#define SQUARE "https://connect.squareup.com/v2/payments"
#define OTHER "https://pay.example/charges"
#define ERROR(member, value) "{\"error\":{\"" member "\":\"" value "\"}}"
#define ISSUE(value) "{\"details\":[{\"issue\":\"" value "\"}]}"
#define ERRORS(member, value) "{\"errors\":[{\"" member "\":\"" value "\"}]}"

static const struct {
    const char *url;
    struct answer answers[3];
    const char *ending;
    bool is_final;
} stories[] = {
    {OTHER, {{.status = 408}, {.status = 200}}, "unknown unsafe 408 after 1", false},
    {OTHER, {{.status = 429}}, "failed attempts 429 after 3", false},
    {OTHER, {{.status = 402}}, "failed permanent 402 after 1", true},
    {STRIPE, {{.status = LOST}, {.status = 200}}, "succeeded done 200 after 2", true},
    {STRIPE, {{.status = 409}}, "unknown attempts 409 after 3", false},
    {STRIPE, {{.status = LOST}, {.status = 402}}, "unknown permanent 402 after 2", true},
    {STRIPE,
     {{.status = LOST}, {402, .body = ERROR("type", "card_error")}},
     "failed permanent 402 after 2",
     true},
    {STRIPE,
     {{400, .body = ERROR("type", "idempotency_error")}},
     "unknown permanent 400 after 1",
     true},
    {PAYPAL,
     {{.status = LOST}, {422, .body = ISSUE("INSTRUMENT_DECLINED")}},
     "failed permanent 422 after 2",
     true},
    {PAYPAL,
     {{422, .body = ISSUE("ORDER_COMPLETION_IN_PROGRESS")}},
     "unknown attempts 422 after 3",
     false},
    {"https://api-m.paypal.com/v2/payments/authorizations/1/void",
     {{409, .body = ISSUE("PREVIOUS_REQUEST_IN_PROGRESS")}},
     "unknown unsafe 409 after 1",
     false},
    {ADYEN,
     {{422, .body = "{\"errorCode\":\"704\"}"}, {.status = 200}},
     "succeeded done 200 after 2",
     true},
    {ADYEN, {{200, .body = "{\"resultCode\":\"Refused\"}"}}, "failed permanent 200 after 1", true},
    {SQUARE,
     {{.status = LOST}, {400, .body = ERRORS("category", "PAYMENT_METHOD_ERROR")}},
     "failed permanent 400 after 2",
     true},
    {SQUARE,
     {{400, .body = ERRORS("code", "IDEMPOTENCY_KEY_REUSED")}},
     "unknown permanent 400 after 1",
     true},
    {"https://api.openai.com/v1/responses",
     {{429, .body = ERROR("code", "insufficient_quota")}},
     "failed permanent 429 after 1",
     true},
    {"https://api.anthropic.com/v1/messages",
     {{529, .body = ERROR("type", "overloaded_error")}, {.status = 200}},
     "succeeded done 200 after 2",
     true},
    {"https://api.anthropic.com/v1/messages",
     {{.status = 529}},
     "unknown unsafe 529 after 1",
     false},
};

TEST_EACH(default_settings_read_each_providers_replies, stories)
{
    steady_result *result =
        send_once(mocked(OPTIONS(NULL), stories[row].answers), new_charge(stories[row].url));
    assert_ending(result, stories[row].ending);
    ck_assert(steady_result_is_final(result) == stories[row].is_final);
    if (steady_result_outcome(result) != STEADY_SUCCEEDED)
        ck_assert(steady_result_is_repeatable(result) == !strstr(stories[row].ending, "unsafe"));
    for (const char *const *word = (const char *[]){"again", "later", "rerun", NULL}; *word; word++)
        ck_assert(steady_result_outcome(result) != STEADY_UNKNOWN ||
                  !strstr(steady_result_message(result), *word));
    steady_result_free(result);
}

static const struct answer lost_once[] = {{.status = LOST}, {.status = 200}, {0}};

TEST(a_base_url_and_a_requests_own_options_still_get_the_hosts_profile)
{
    steady_request *request = new_charge("/charges");
    steady_request_set_option(request, "max-attempts", "2");
    expect(send_once(mocked(OPTIONS("base-url", "https://api.stripe.com/v1"), lost_once), request),
           "succeeded done 200 after 2");
}

TEST(a_host_header_names_the_provider_behind_a_gateway)
{
    for (int is_clients = 0; is_clients < 2; is_clients++) {
        steady_options *options = OPTIONS("base-url", "http://gateway.example");
        steady_request *request = new_charge("/v2/checkout/orders");
        steady_request_set_idempotency_key(request, "order-7");
        if (is_clients)
            steady_options_set_header(options, "Host", "API-M.PayPal.com:443");
        else
            steady_request_set_header(request, "Host", "api-m.paypal.com");
        expect(send_once(mocked(options, lost_once), request), "succeeded done 200 after 2");
        assert_contains(seen, "PayPal-Request-Id: order-7\n");
    }
    steady_options *options = OPTIONS("base-url", "http://gateway.example");
    steady_options_set_header(options, "Host", "api.stripe.com");
    expect(send_once(mocked(options, lost_once), new_charge(OTHER)), "unknown unsafe 0 after 1");
}

TEST(a_decline_is_seen_in_a_reply_that_goes_to_a_file)
{
    const struct answer refused[] = {{200, .body = "{\"resultCode\":\"Refused\"}"}, {0}};
    steady_request *request = new_charge(ADYEN);
    steady_request_set_output_file(request, "/dev/null");
    expect(send_once(mocked(OPTIONS(NULL), refused), request), "failed permanent 200 after 1");
}

TEST(a_stored_error_is_marked_in_a_copy_too)
{
    const struct answer answers[] = {{500, .header = "Idempotent-Replayed"}, {0}};
    steady_result *result = send_once(mocked(OPTIONS(NULL), answers), new_charge(STRIPE));
    steady_result *copy = steady_result_copy(result);
    ck_assert(steady_result_is_replayed(copy) && steady_result_is_repeatable(copy));
    steady_result_free(copy);
    expect(result, "unknown permanent 500 after 1");
}

static const struct {
    const char *url, *header, *arrives_as;
} keys[] = {
    {PAYPAL, "Idempotency-Key", "PayPal-Request-Id: order-7\n"},
    {STRIPE, "paypal-request-id", "Idempotency-Key: order-7\n"},
    {OTHER, "Cko-Idempotency-Key", "Idempotency-Key: order-7\n"},
    {SQUARE, "Idempotency-Key", "{\"idempotency_key\":\"order-7\",\"amount\""},
};

TEST_EACH(a_key_in_any_profiles_header_goes_where_the_provider_wants_it, keys)
{
    steady_request *request = new_charge(keys[row].url);
    steady_request_set_header(request, keys[row].header, "order-7");
    steady_request_restore_key(request, "generated earlier");
    steady_result *result = send_once(mocked(OPTIONS(NULL), lost_once), request);
    ck_assert_pstr_eq(steady_result_idempotency_key(result), "order-7");
    assert_contains(seen, keys[row].arrives_as);
    expect(result, "succeeded done 200 after 2");
}

TEST(keys_that_disagree_are_refused)
{
    steady_request *request = new_charge(PAYPAL);
    steady_request_set_header(request, "Idempotency-Key", "a");
    steady_request_set_header(request, "PayPal-Request-Id", "b");
    expect(send_once(mocked(OPTIONS(NULL), NULL), request), "failed permanent 0 after 0");
}

TEST(a_key_does_not_change_the_body_for_an_endpoint_that_may_not_know_the_member)
{
    steady_request *request = new_charge("https://connect.squareup.com/v2/other");
    steady_request_set_header(request, "Idempotency-Key", "a");
    expect(send_once(mocked(OPTIONS(NULL), lost_once), request), "unknown unsafe 0 after 1");
    assert_contains(seen, "\n" CHARGE);
}

TEST(a_restored_key_stands_in_for_a_generated_one)
{
    steady_request *request = new_charge(OTHER);
    steady_request_restore_key(request, "k");
    expect(send_once(mocked(OPTIONS("profile", "ietf"), NULL), request),
           "succeeded done 200 after 1");
    assert_contains(seen, "Idempotency-Key: \"k\"\n");
    request = new_get(OTHER);
    steady_request_restore_key(request, "k");
    expect(send_once(mocked(OPTIONS(NULL), NULL), request), "succeeded done 200 after 1");
    ck_assert_ptr_null(strstr(seen, "Idempotency-Key"));
}

static const struct {
    const char *method, *option, *value, *ending;
} declarations[] = {
    {"PUT", "idempotent", "auto", "unknown attempts 0 after 3"},
    {"PUT", "idempotent", "false", "unknown unsafe 0 after 1"},
    {"GET", "idempotent", "no", "unknown unsafe 0 after 1"},
    {"POST", "idempotent", "true", "unknown attempts 0 after 3"},
    {"POST", "read-only", "true", "failed attempts 0 after 3"},
    {"POST", "retry-all-errors", "true", "unknown unsafe 0 after 1"},
};

TEST_EACH(a_request_can_say_what_its_method_does_not, declarations)
{
    const struct answer always_lost[] = {{.status = LOST}, {0}};
    steady_request *request = steady_request_new(declarations[row].method, OTHER);
    steady_request_set_option(request, declarations[row].option, declarations[row].value);
    ck_assert(steady_request_is_write(request) == (*declarations[row].ending == 'u'));
    expect(send_once(mocked(OPTIONS(NULL), always_lost), request), declarations[row].ending);
}

static steady_request *new_replay(int64_t age_ms)
{
    steady_request *request = new_charge(OTHER);
    steady_request_set_idempotency_key(request, "order-7");
    steady_request_set_replay(request, age_ms);
    return request;
}

TEST(a_replay_ages_on_a_mocks_clock_from_the_moment_it_is_set)
{
    steady_client *client = mocked(OPTIONS("key-retention", "1m"), NULL);
    steady_mock_advance_ms(mock, 3600000);
    steady_request *request = new_replay(30000);
    steady_mock_advance_ms(mock, 29000);
    expect(steady_client_send(client, request), "succeeded done 200 after 1");
    steady_mock_advance_ms(mock, 1000);
    expect(send_once(client, request), "unknown unsafe 0 after 0");
}

TEST(a_replay_ages_on_the_real_clock)
{
    steady_request *request = new_replay(59999);
    steady_request_set_url(request, refusing_url());
    for (struct timespec left = {.tv_nsec = 2000000}; nanosleep(&left, &left) != 0;)
        continue;
    expect(send_once(CLIENT("key-retention", "1m"), request), "unknown unsafe 0 after 0");
}

static bool refuse_to_sign(steady_outgoing *outgoing, void *user)
{
    (void)outgoing;
    (void)user;
    return false;
}

TEST(a_fault_on_this_machine_is_not_final)
{
    steady_options *options = OPTIONS(NULL);
    steady_options_set_signer(options, refuse_to_sign, NULL);
    steady_result *result = send_once(mocked(options, NULL), new_charge(OTHER));
    ck_assert(!steady_result_is_final(result));
    expect(result, "failed permanent 0 after 1");
}

static const struct {
    const char *method, *header, *value, *ending;
} overrides[] = {
    {"GET", "X-HTTP-Method-Override", "POST", "unknown unsafe 0 after 1"},
    {"PUT", "x-http-method", "MERGE", "unknown unsafe 0 after 1"},
    {"DELETE", "X-Method-Override", "patch", "unknown unsafe 0 after 1"},
    {"POST", "X-HTTP-Method-Override", "GET", "unknown unsafe 0 after 1"},
    {"GET", "X-HTTP-Method-Override", "delete", "unknown attempts 0 after 3"},
    {"PUT", "X-HTTP-Method-Override", "GET", "unknown attempts 0 after 3"},
    {"GET", "X-HTTP-Method-Override", "head", "failed attempts 0 after 3"},
    {"GET", "X-Method", "POST", "failed attempts 0 after 3"},
};

TEST_EACH(a_request_with_two_methods_counts_as_the_less_safe, overrides)
{
    const struct answer lost[] = {{.status = LOST}, {0}};
    for (int is_clients = 0; is_clients < 2; is_clients++) {
        steady_options *options = OPTIONS(NULL);
        steady_request *request = steady_request_new(overrides[row].method, OTHER);
        if (is_clients) {
            steady_options_set_header(options, overrides[row].header, overrides[row].value);
        } else {
            steady_request_set_header(request, overrides[row].header, overrides[row].value);
            ck_assert(steady_request_is_write(request) == (*overrides[row].ending == 'u'));
        }
        expect(send_once(mocked(options, lost), request), overrides[row].ending);
    }
}

TEST(an_overridden_method_goes_neither_to_its_receipt_nor_to_another_origin)
{
    struct server *elsewhere = SERVER({0});
    char location[100];
    (void)snprintf(location, sizeof location, "Location: %s\r\n", server_url(elsewhere, "/"));
    struct server *server = SERVER({.status = 303, .headers = "Location: /receipt\r\n"}, {0},
                                   {.status = 307, .headers = location});
    const char *const endings[] = {"succeeded done 200 after 1", "failed permanent 307 after 1"};
    for (size_t i = 0; i < 2; i++) {
        steady_request *request = new_get(server_url(server, "/"));
        steady_request_set_header(request, "X-HTTP-Method-Override", "POST");
        expect(send_once(CLIENT("follow-redirects", "true"), request), endings[i]);
    }
    ck_assert_ptr_nonnull(sent_header(server, 0, "Idempotency-Key"));
    ck_assert_ptr_null(sent_header(server, 1, "X-HTTP-Method-Override"));
    server_stop(server);
    server_stop(elsewhere);
}

TEST(a_decline_that_a_closing_connection_cuts_short_is_no_success)
{
    struct server *server = SERVER(
        {.kind = STEP_RAW, .close = true, .body = "HTTP/1.1 200 OK\r\n\r\n{\"paid\":false,\"reas"});
    expect(
        send_once(CLIENT("rules", "200 paid=false declined"), new_charge(server_url(server, "/"))),
        "unknown unsafe 200 after 1");
    server_stop(server);
}
