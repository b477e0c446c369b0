/* OAuth 2 client credentials, judged by what the two servers saw. */
#include "transport/trial.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OAUTH "oauth-token-url=http://login.test/token oauth-client=id:hush-hush "

enum {
    MOST_TOKENS = 200
};

/* A login server, and a service that takes only its living tokens. */
static struct {
    const char *expires_in; /* as JSON */
    double lifetime_ms;
    double login_ms;
    double call_ms;
    int login_status;       /* if not 200 */
    const char *login_body; /* in place of a token */
    int failures;           /* before the login server answers properly */
    bool hangs;
    int revoked_through;

    double expiry_ms[MOST_TOKENS];
    int issued;
    int logins;
    int accepted;
    int refused;
    int bare;
    int unreachable;
} world;

static steady_mock *mock;
static steady_client *client;
static int succeeded;
static int completed;

static void log_in(steady_mock_step *step)
{
    char body[200];
    world.logins++;
    steady_mock_step_delay_ms(step, world.login_ms);
    if (world.hangs) {
        steady_mock_step_fail(step, STEADY_MOCK_HANG);
    } else if (world.failures > 0) {
        if (world.failures-- % 2)
            steady_mock_step_fail(step, STEADY_MOCK_LOSE_REPLY);
        steady_mock_step_reply(step, 503, "", 0);
    } else if (world.login_body) {
        steady_mock_step_reply(step, world.login_status, world.login_body,
                               strlen(world.login_body));
    } else {
        ck_assert_int_lt(++world.issued, MOST_TOKENS);
        world.expiry_ms[world.issued] = steady_mock_now_ms(mock) + world.lifetime_ms;
        (void)snprintf(body, sizeof body,
                       "{\"access_token\":\"t%d\",\"token_type\":\"BEARER\",\"expires_in\":%s}",
                       world.issued, world.expires_in);
        steady_mock_step_reply(step, 200, body, strlen(body));
    }
}

static void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)user;
    if (strstr(steady_outgoing_url(request), "login.test")) {
        log_in(step);
        return;
    }
    if (strstr(steady_outgoing_url(request), "down.test")) {
        world.unreachable++;
        steady_mock_step_fail(step, STEADY_MOCK_REFUSE);
        return;
    }
    const char *header = steady_headers_get(steady_outgoing_headers(request), "Authorization");
    const long token = header ? strtol(header + strlen("Bearer t"), NULL, 10) : 0;
    const bool is_alive =
        token > world.revoked_through && steady_mock_now_ms(mock) < world.expiry_ms[token];
    ++*(is_alive ? &world.accepted : header ? &world.refused : &world.bare);
    steady_mock_step_delay_ms(step, world.call_ms);
    steady_mock_step_reply(step, is_alive ? 200 : 401, "", 0);
}

static void begin_with(steady_options *options, const char *expires_in, double lifetime_ms)
{
    memset(&world, 0, sizeof world);
    succeeded = completed = 0;
    world.expires_in = expires_in;
    world.lifetime_ms = lifetime_ms;
    mock = steady_mock_new(test_seed());
    steady_mock_set_handler(mock, serve, NULL);
    steady_options_set_mock(options, mock);
    client = trial_client(options);
}

static void begin(const char *text, const char *expires_in, double lifetime_ms)
{
    begin_with(trial_options(text), expires_in, lifetime_ms);
}

static void end(void)
{
    steady_client_free(client);
    steady_mock_free(mock);
}

static void count(const steady_result *result, void *user)
{
    (void)user;
    completed++;
    succeeded += steady_result_outcome(result) == STEADY_SUCCEEDED;
}

static void submit(int calls)
{
    steady_request *request = steady_request_new("POST", "http://api.test/charges");
    while (calls-- > 0)
        ck_assert(steady_client_submit(client, request, count, NULL));
    steady_request_free(request);
}

/* Gives the time that the call took. With words, it must fail and say them. */
static double pay(const char *words)
{
    const double began_ms = steady_mock_now_ms(mock);
    steady_request *request = steady_request_new("POST", "http://api.test/charges");
    steady_result *result = steady_client_send(client, request);
    assert_contains(steady_result_message(result), words ? words : "");
    ck_assert_int_eq(steady_result_outcome(result), words ? STEADY_FAILED : STEADY_SUCCEEDED);
    ck_assert_ptr_null(strstr(steady_result_message(result), "hush"));
    ck_assert(steady_result_was_sent(result) || !steady_result_is_final(result));
    steady_result_free(result);
    steady_request_free(request);
    return steady_mock_now_ms(mock) - began_ms;
}

TEST(one_retried_fetch_serves_every_call_even_with_one_slot_and_one_attempt)
{
    begin(OAUTH "concurrency=1 max-attempts=1 max-calls=50", "3600", 3600e3);
    world.failures = 2;
    submit(50);
    steady_client_run(client);
    ck_assert_int_eq(succeeded, 50);
    ck_assert_int_eq(world.logins, 3);
    end();
}

static const struct {
    const char *expires_in;
    double lifetime_ms;
} lifetimes[] = {{"1", 1e3}, {"2", 2e3}, {"2.5", 2500}, {"\"60\"", 60e3}, {"3599", 3599e3}};

TEST_EACH(a_token_is_renewed_without_a_call_waiting_or_being_refused, lifetimes)
{
    const double lifetime_ms = lifetimes[row].lifetime_ms;
    begin(OAUTH "concurrency=1", lifetimes[row].expires_in, lifetime_ms);
    world.login_ms = 100;
    world.call_ms = 10;
    pay(NULL);
    while (steady_mock_now_ms(mock) < 10 * lifetime_ms) {
        ck_assert_double_eq_tol(pay(NULL), 10, 0.1);
        steady_mock_advance_ms(mock, lifetime_ms * (double)test_random_below(50) / 1000);
    }
    ck_assert_int_eq(world.refused, 0);
    ck_assert_int_le(world.logins, 21);
    end();
}

TEST_EACH(an_idle_client_fetches_nothing_and_then_sends_no_stale_token, lifetimes)
{
    begin(OAUTH, lifetimes[row].expires_in, lifetimes[row].lifetime_ms);
    for (int i = 0; i < 100; i++) {
        const int logins = world.logins;
        steady_mock_advance_ms(mock, world.lifetime_ms * (double)test_random_below(200) / 100);
        ck_assert_int_eq(world.logins, logins);
        pay(NULL);
        steady_mock_run(mock);
    }
    ck_assert_int_eq(world.refused, 0);
    end();
}

static const char *const endless[] = {"null", "0", "\"soon\"", "99999999999999999999999"};

TEST_EACH(a_token_without_a_lifetime_is_kept_until_it_is_refused, endless)
{
    begin(OAUTH, endless[row], 1e12);
    pay(NULL);
    steady_mock_advance_ms(mock, 1e9);
    pay(NULL);
    ck_assert_int_eq(world.logins, 1);
    world.revoked_through = 1;
    world.call_ms = 10;
    submit(30);
    steady_client_run(client);
    ck_assert_int_eq(succeeded, 30);
    ck_assert_int_eq(world.accepted, 32);
    ck_assert_int_eq(world.logins, 2);
    world.revoked_through = MOST_TOKENS;
    pay("HTTP 401");
    ck_assert_int_eq(world.logins, 3);
    end();
}

TEST(a_renewal_is_no_work_of_the_callers_and_takes_no_slot)
{
    begin(OAUTH "concurrency=1 max-calls=1", "3600", 3600e3);
    pay(NULL);
    steady_mock_advance_ms(mock, 3400e3);
    world.login_ms = 5000;
    world.call_ms = 10;
    for (int i = 0; i < 3; i++) {
        submit(1);
        steady_client_run(client);
        ck_assert_uint_eq(steady_client_pending(client), 0);
        steady_client_cancel_all(client);
    }
    ck_assert_int_eq(succeeded, 3);
    ck_assert_double_lt(steady_mock_now_ms(mock), 3401e3);
    steady_mock_advance_ms(mock, 3000e3);
    ck_assert_double_eq_tol(pay(NULL), 10, 0.1);
    ck_assert_int_eq(world.logins, 2);
    end();
}

TEST(the_old_token_serves_while_renewals_fail)
{
    begin(OAUTH, "3600", 3600e3);
    pay(NULL);
    world.login_status = 400;
    world.login_body = "{\"error\":\"invalid_client\"}";
    steady_mock_advance_ms(mock, 3300e3);
    while (steady_mock_now_ms(mock) < 3569e3) {
        pay(NULL);
        steady_mock_advance_ms(mock, 500);
    }
    ck_assert_int_le(world.logins, 12); /* each waits for half of the time that is left */
    steady_mock_advance_ms(mock, 2000);
    pay("invalid_client");
    ck_assert_int_eq(world.refused, 0);
    end();
}

TEST(a_call_that_joins_a_dying_fetch_gets_one_of_its_own)
{
    begin(OAUTH, "3600", 3600e3);
    world.hangs = true;
    submit(1);
    steady_mock_advance_ms(mock, 25e3);
    world.hangs = false;
    pay(NULL);
    end();
}

TEST(a_batch_outlasts_a_login_server_that_is_down_for_a_while)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "oauth-token-url", "http://login.test/token");
    steady_options_set(options, "oauth-client", "id:hush");
    steady_options_set(options, "deadline-includes-queue", "false");
    steady_options_set(options, "wait-for-ready", "true");
    begin_with(options, "3600", 3600e3);
    world.failures = 100;
    submit(200);
    steady_mock_advance_ms(mock, 20e3);
    world.failures = 0;
    steady_client_run(client);
    ck_assert_int_eq(succeeded, 200);
    end();
}

TEST(a_token_that_arrives_stale_is_fetched_once_more_and_then_used)
{
    begin(OAUTH, "2", 10e3);
    world.login_ms = 3000;
    pay(NULL);
    ck_assert_int_eq(world.logins, 2);
    end();
}

TEST(a_second_attempt_carries_no_stale_token)
{
    begin(OAUTH "idempotent=true", "2", 2000);
    world.call_ms = 15e3;
    pay(NULL);
    ck_assert_int_eq(world.refused, 0);
    end();
}

TEST(a_deadline_that_passes_without_a_token_says_so)
{
    begin(OAUTH "deadline=2s", "60", 60e3);
    world.login_ms = 1500;
    pay("no token");
    pay(NULL);
    ck_assert_int_eq(world.logins, 1);
    end();
}

TEST(freeing_the_client_ends_the_fetch_and_those_who_wait)
{
    begin(OAUTH, "60", 60e3);
    world.hangs = true;
    submit(3);
    steady_mock_advance_ms(mock, 100);
    end();
    ck_assert_int_eq(completed, 3);
    ck_assert_int_eq(world.logins, 1);
}

static const struct {
    int status;
    const char *body, *words;
} refusals[] = {
    {401, "{\"error\":\"invalid_client\",\"error_description\":\"hush-hush is wrong\"}",
     "no token: POST http://login.test/token: HTTP 401 (REDACTED is wrong (invalid_client))"},
    {200, "{\"error\":\"bad_scope\",\"error_description\":\"not for hush-hush\"}",
     "access_token (not for REDACTED (bad_scope))"},
    {200, "<html>hush", "HTTP 200, but the reply is not JSON"},
    {204, "", "HTTP 204, but"},
    {302, "", "HTTP 302"},
    {200, "{\"access_token\":\"\"}", "not JSON with an access_token"},
    {200, "{\"access_token\":\"hush\",\"token_type\":\"mac\"}", "not Bearer"},
    {200, "{\"access_token\":\"hush\\r\\nX: 1\"}", "line break"},
    {200, "{\"access_token\":\"hush\\u0000\"}", "control character"},
};

TEST_EACH(a_refusal_names_its_cause_and_is_not_asked_for_by_every_call, refusals)
{
    begin(OAUTH "retry-all-errors=true", "60", 60e3);
    world.login_status = refusals[row].status;
    world.login_body = refusals[row].body;
    for (int i = 0; i < 5; i++)
        pay(refusals[row].words);
    ck_assert_int_eq(world.logins, 1);
    ck_assert_int_eq(world.bare + world.refused, 0);
    world.login_body = NULL;
    steady_mock_advance_ms(mock, 1000);
    pay(NULL);
    end();
}

TEST(the_token_goes_only_where_the_clients_credentials_go)
{
    begin(OAUTH "base-url=http://other.test", "60", 60e3);
    pay("HTTP 401");
    ck_assert_int_eq(world.bare, 1);
    ck_assert_int_eq(world.logins, 0);
    end();
}

TEST(every_endpoint_gets_the_token_and_none_the_clients_secret)
{
    steady_options *options = trial_options(OAUTH "endpoints=http://down.test,http://api.test");
    begin_with(options, "60", 60e3);
    world.failures = 2;
    steady_request *request = steady_request_new("POST", "/charges");
    ck_assert(steady_client_submit(client, request, count, NULL));
    steady_request_free(request);
    steady_client_run(client);
    ck_assert_int_eq(succeeded, 1);
    ck_assert_int_eq(world.logins, 3);
    ck_assert_int_eq(world.unreachable, 1);
    ck_assert_int_eq(world.bare + world.refused, 0);
    end();
}

static const char *const mistakes[][2] = {
    {"oauth-client=id:hush", "oauth-client needs oauth-token-url"},
    {"oauth-scope=read", "oauth-scope needs oauth-token-url"},
    {"oauth-token-url=http://login.test", "oauth-token-url needs oauth-client"},
    {OAUTH "user=a:hush", "and user exclude"},
    {OAUTH "bearer=hush", "and bearer exclude"},
    {OAUTH "oauth-token-url=/token", "option oauth-token-url"},
    {OAUTH "oauth-token-url=http://id:hush@login.test/", "oauth-token-url has a login"},
    {OAUTH, "an Authorization header"},
};

TEST_EACH(options_that_contradict_each_other_are_refused_by_name, mistakes)
{
    steady_options *options = trial_options(mistakes[row][0]);
    if (strstr(mistakes[row][1], "Authorization"))
        steady_options_set_header(options, "Authorization", "hush");
    steady_error *error = NULL;
    ck_assert_ptr_null(steady_client_new(options, &error));
    assert_contains(steady_error_message(error), mistakes[row][1]);
    ck_assert_ptr_null(strstr(steady_error_message(error), "hush"));
    steady_error_free(error);
    ck_assert(!steady_options_set(options, "oauth-client", "hush"));
    assert_contains(steady_options_error(options), "ID:SECRET, not \"(hidden)\"");
    steady_options_free(options);
}

/* On sockets. */

#define TOKEN "{\"access_token\":\"t1\",\"expires_in\":3600}"

static struct server *service;

static bool sign(steady_outgoing *outgoing, void *user)
{
    (void)user;
    steady_outgoing_set_header(outgoing, "Signature", "1");
    return true;
}

static void begin_on_sockets(struct server *login)
{
    service = SERVER({.status = 200});
    steady_options *options = trial_options("server-dedupes=true key-field=key rate=1000/s");
    steady_options_set(options, "oauth-token-url", server_url(login, "/token"));
    steady_options_set(options, "oauth-client", "my id:a+b:c");
    steady_options_set(options, "oauth-scope", "read write");
    steady_options_set_header(options, "X-Api-Key", "private");
    steady_options_set_signer(options, sign, NULL);
    client = trial_client(options);
}

static void *get(void *failures)
{
    steady_request *request = steady_request_new("GET", server_url(service, "/"));
    steady_result *result = steady_client_send(client, request);
    atomic_fetch_add((atomic_int *)failures, steady_result_outcome(result) != STEADY_SUCCEEDED);
    steady_result_free(result);
    steady_request_free(request);
    return NULL;
}

static void end_on_sockets(struct server *login, size_t logins, size_t calls)
{
    ck_assert_uint_eq(server_request_count(login), logins);
    ck_assert_uint_eq(server_request_count(service), calls);
    for (size_t i = 0; i < calls; i++)
        ck_assert_str_eq(http_request_header(server_request(service, i), "Authorization"),
                         "Bearer t1");
    steady_client_free(client);
    server_stop(service);
    server_stop(login);
}

TEST(threads_share_one_fetch_that_has_nothing_else_of_the_clients)
{
    struct server *login = SERVER({.kind = STEP_DROP}, {.body = TOKEN});
    begin_on_sockets(login);
    pthread_t threads[16];
    atomic_int failures = 0;
    for (size_t i = 0; i < 16; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, get, &failures), 0);
    for (size_t i = 0; i < 16; i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(failures, 0);
    const struct http_request *asked = server_request(login, 1);
    ck_assert_str_eq(asked->body, "grant_type=client_credentials&scope=read%20write");
    /* my%20id:a%2Bb%3Ac */
    ck_assert_str_eq(http_request_header(asked, "Authorization"), "Basic bXklMjBpZDphJTJCYiUzQWM=");
    ck_assert_ptr_null(http_request_header(asked, "X-Api-Key"));
    ck_assert_ptr_null(http_request_header(asked, "Signature"));
    end_on_sockets(login, 2, 16);
}

TEST(a_child_that_is_forked_during_the_fetch_makes_its_own)
{
    struct server *login = SERVER({.kind = STEP_HANG}, {.body = TOKEN});
    begin_on_sockets(login);
    steady_request *request = steady_request_new("GET", server_url(service, "/"));
    ck_assert(steady_client_submit(client, request, NULL, NULL));
    steady_request_free(request);
    while (server_request_count(login) == 0)
        steady_client_run_once(client, 1);
    const pid_t child = fork();
    if (child == 0) {
        atomic_int failures = 0;
        get(&failures);
        _exit(failures);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ck_assert_int_eq(status, 0);
    ck_assert_uint_eq(steady_client_pending(client), 1);
    end_on_sockets(login, 2, 1);
}
