#include "rest/rest.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *option, *value, *header;
} credentials[] = {
    {"user", "me:p:w", "Basic bWU6cDp3"},
    {"bearer", "sk_1", "Bearer sk_1"},
};

TEST_EACH(credentials_go_with_the_first_attempt_unless_the_request_has_its_own, credentials)
{
    struct server *server = SERVER({0});
    steady_client *client = CLIENT(credentials[row].option, credentials[row].value);
    steady_request *request = new_get(server_url(server, "/"));
    steady_request *anonymous = steady_request_copy(request);
    expect(steady_client_send(client, request), "succeeded done 200 after 1");
    steady_request_set_header(request, "Authorization", "Own 1");
    expect(steady_client_send(client, request), "succeeded done 200 after 1");
    steady_request_set_header(request, "Authorization", NULL);
    expect(steady_client_send(client, request), "succeeded done 200 after 1");
    steady_request_set_option(anonymous, "anonymous", "true");
    expect(send_once(client, anonymous), "succeeded done 200 after 1");
    ck_assert_pstr_eq(sent_header(server, 0, "Authorization"), credentials[row].header);
    ck_assert_pstr_eq(sent_header(server, 1, "Authorization"), "Own 1");
    ck_assert_pstr_eq(sent_header(server, 2, "Authorization"), NULL);
    ck_assert_pstr_eq(sent_header(server, 3, "Authorization"), NULL);
    steady_request_free(request);
    server_stop(server);
}

struct signer {
    int runs;
    int refuse_at;
    const char *header;
};

static bool sign(steady_outgoing *outgoing, void *user)
{
    struct signer *signer = user;
    char text[200];
    (void)snprintf(text, sizeof text, "%d %s %s %s %s", ++signer->runs,
                   steady_outgoing_method(outgoing), steady_outgoing_target(outgoing),
                   steady_outgoing_body(outgoing, NULL),
                   steady_headers_get(steady_outgoing_headers(outgoing), "Idempotency-Key"));
    steady_outgoing_set_header(outgoing, signer->header, text);
    return signer->runs != signer->refuse_at;
}

static steady_result *send_signed(struct server *server, struct signer signer)
{
    steady_options *options = OPTIONS("follow-redirects", "true");
    steady_options_set_signer(options, sign, &signer);
    steady_request *request = new_charge(server_url(server, "/pay?a=%20"));
    steady_request_set_idempotency_key(request, "k");
    return send_once(client_of(options), request);
}

TEST(every_attempt_and_redirect_is_signed_afresh)
{
    struct server *server =
        SERVER({.status = 503}, {.status = 307, .headers = "Location: /moved\r\n"}, {0});
    expect(send_signed(server, (struct signer){.header = "X-Sig"}), "succeeded done 200 after 2");
    ck_assert_pstr_eq(sent_header(server, 0, "X-Sig"), "1 POST /pay?a=%20 " CHARGE " k");
    ck_assert_pstr_eq(sent_header(server, 1, "X-Sig"), "2 POST /pay?a=%20 " CHARGE " k");
    ck_assert_pstr_eq(sent_header(server, 2, "X-Sig"), "3 POST /moved " CHARGE " k");
    server_stop(server);
}

TEST(a_signer_that_fails_sends_nothing_and_leaves_a_doubt_standing)
{
    struct server *server = SERVER({.kind = STEP_DROP});
    expect(send_signed(server, (struct signer){.header = "X Sig"}), "failed permanent 0 after 1");
    ck_assert_uint_eq(server_request_count(server), 0);
    expect(send_signed(server, (struct signer){.header = "X-Sig", .refuse_at = 2}),
           "unknown permanent 0 after 2");
    ck_assert_uint_eq(server_request_count(server), 1);
    server_stop(server);
}

/* Gives "t1", "t2" and so on: at once, or with a URL, once a call to it has ended. */
struct issuer {
    steady_client *client;
    const char *url;
    int fetches;
    int refuse_at;
};

static void issue(const steady_result *result, void *user)
{
    const struct issuer *issuer = user;
    (void)result;
    char token[20];
    (void)snprintf(token, sizeof token, "t%d", issuer->fetches);
    if (issuer->fetches == issuer->refuse_at)
        steady_client_refuse_token(issuer->client, "the vault is sealed");
    else
        steady_client_supply_token(issuer->client, token);
}

static void fetch_token(steady_client *client, void *user)
{
    struct issuer *issuer = user;
    issuer->client = client;
    issuer->fetches++;
    if (!issuer->url) {
        issue(NULL, issuer);
        return;
    }
    steady_request *request = steady_request_new("POST", issuer->url);
    steady_request_set_option(request, "anonymous", "true");
    ck_assert(steady_client_submit(client, request, issue, issuer));
    steady_request_free(request);
}

static steady_client *client_with_tokens(struct issuer *issuer, const char *concurrency)
{
    steady_options *options = OPTIONS("max-attempts", "1", "concurrency", concurrency);
    steady_options_set_token_source(options, fetch_token, issuer);
    return client_of(options);
}

static struct step refuse_first_token(const struct http_request *request, size_t index, void *user)
{
    (void)index, (void)user;
    const char *token = http_request_header(request, "Authorization");
    return (struct step){.status = token && strcmp(token, "Bearer t2") == 0 ? 200 : 401};
}

static const struct {
    bool is_asynchronous;
    const char *concurrency;
} crowds[] = {{false, "100"}, {true, "100"}, {true, "1"}, {false, "8"}};

TEST_EACH(a_hundred_calls_that_meet_a_401_cause_one_refresh_and_keep_their_keys, crowds)
{
    struct server *server = server_start_handler(refuse_first_token, NULL);
    struct server *vault = SERVER({0});
    struct issuer issuer = {.url = crowds[row].is_asynchronous ? server_url(vault, "/") : NULL};
    steady_client *client = client_with_tokens(&issuer, crowds[row].concurrency);
    steady_request *request = new_charge(server_url(server, "/"));
    size_t successes = 0;
    for (int i = 0; i < 100; i++)
        ck_assert(steady_client_submit(client, request, count_success, &successes));
    steady_client_run(client);
    ck_assert_uint_eq(successes, 100);
    ck_assert_int_eq(issuer.fetches, 2);

    const char *keys[200];
    const size_t count = server_request_count(server);
    ck_assert(count > 100 && count <= 200);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        keys[i] = sent_header(server, i, "Idempotency-Key");
        size_t first = 0;
        while (strcmp(keys[first], keys[i]) != 0)
            first++;
        distinct += first == i;
    }
    ck_assert_uint_eq(distinct, 100);
    steady_request_free(request);
    steady_client_free(client);
    server_stop(vault);
    server_stop(server);
}

TEST(a_second_401_ends_the_call)
{
    struct server *server = SERVER({.status = 401});
    struct issuer issuer = {0};
    expect(send_once(client_with_tokens(&issuer, "8"), new_charge(server_url(server, "/"))),
           "failed permanent 401 after 2");
    ck_assert_int_eq(issuer.fetches, 2);
    server_stop(server);
}

TEST(a_refused_token_ends_the_call_and_the_next_call_asks_again)
{
    struct server *server = server_start_handler(refuse_first_token, NULL);
    struct issuer issuer = {.refuse_at = 1};
    steady_client *client = client_with_tokens(&issuer, "8");
    steady_request *request = new_charge(server_url(server, "/"));
    steady_result *result = steady_client_send(client, request);
    assert_contains(steady_result_message(result), "the vault is sealed");
    expect(result, "failed permanent 0 after 0");
    expect(send_once(client, request), "succeeded done 200 after 1");
    server_stop(server);
}

static void never_answer(steady_client *client, void *user)
{
    (void)client, (void)user;
}

TEST(the_deadline_covers_the_wait_for_a_token)
{
    steady_mock *mock = steady_mock_new(test_seed());
    steady_options *options = OPTIONS("deadline", "5s");
    steady_options_set_mock(options, mock);
    steady_options_set_token_source(options, never_answer, NULL);
    expect(send_once(client_of(options), new_charge(refusing_url())), "failed deadline 0 after 0");
    ck_assert_double_le(steady_mock_now_ms(mock), 5000);
    steady_mock_free(mock);
}

TEST(a_401_from_another_origin_costs_no_token)
{
    struct server *other = SERVER({.status = 401});
    char location[100];
    (void)snprintf(location, sizeof location, "Location: %s\r\n", server_url(other, "/"));
    struct server *server = SERVER({.status = 302, .headers = location});
    struct issuer issuer = {0};
    steady_request *request = new_get(server_url(server, "/"));
    steady_request_set_option(request, "follow-redirects", "true");
    expect(send_once(client_with_tokens(&issuer, "8"), request), "failed permanent 401 after 1");
    ck_assert_pstr_eq(sent_header(other, 0, "Authorization"), NULL);
    ck_assert_int_eq(issuer.fetches, 1);
    server_stop(other);
    server_stop(server);
}
