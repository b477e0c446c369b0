/* libcurl sends a request again by itself in several cases. One attempt must stay one send. */
#include "transport/trial.h"

#include <errno.h>
#include <stdlib.h>

static const struct step deaths[] = {{.kind = STEP_DROP}, {.kind = STEP_RESET}};

TEST_EACH(a_post_is_not_sent_again_when_its_reused_connection_dies, deaths)
{
    struct trial trial = trial_begin(SERVER({.status = 200}, deaths[row], {0}), "POST", "");
    trial_send(&trial);
    trial_send(&trial);
    assert_ended(&trial, "unknown unsafe lost 1");
    assert_received(&trial, 2);
    ck_assert_uint_eq(server_request(trial.server, 1)->connection, 0);
    trial_end(&trial);
}

TEST_EACH(a_read_on_a_dying_connection_counts_every_send_as_an_attempt, deaths)
{
    struct trial trial = trial_begin(SERVER({.status = 200}, deaths[row]), "GET", "");
    trial_send(&trial);
    trial_send(&trial);
    assert_ended(&trial, "failed attempts lost 3");
    assert_received(&trial, 1 + 3);
    trial_end(&trial);
}

TEST(a_deduped_post_is_repeated_with_the_same_key_and_body)
{
    struct trial trial =
        trial_begin(SERVER({0}, {.kind = STEP_DROP}, {0}), "POST", "server-dedupes");
    trial_send(&trial);
    trial_send(&trial);
    assert_ended(&trial, "succeeded done none 2");
    for (size_t i = 1; i <= 2; i++) {
        const struct http_request *request = server_request(trial.server, i);
        ck_assert_str_eq(request->body, "amount=5");
        ck_assert_str_eq(http_request_header(request, "Idempotency-Key"),
                         steady_result_idempotency_key(trial.result));
    }
    trial_end(&trial);
}

static const struct {
    const char *options, *ending;
} crashes[] = {{"", "unknown unsafe lost 1"}, {"server-dedupes", "unknown attempts connect 3"}};

TEST_EACH(a_post_stays_unknown_when_the_server_dies_and_refuses_the_reconnection, crashes)
{
    struct trial trial =
        trial_begin(SERVER({.status = 200}, {.kind = STEP_DROP}), "POST", crashes[row].options);
    trial_send(&trial);
    server_refuse(trial.server);
    trial_send(&trial);
    assert_ended(&trial, crashes[row].ending);
    ck_assert(steady_attempt_was_sent(steady_result_attempt(trial.result, 0)));
    trial_end(&trial);
}

TEST(a_post_that_never_connected_is_retried_and_fails)
{
    struct trial trial = trial_begin_at(refusing_url(), "POST", "");
    trial_send(&trial);
    assert_ended(&trial, "failed attempts connect 3");
    ck_assert(!steady_attempt_was_sent(trial_last_attempt(&trial)));
    ck_assert_int_eq(steady_attempt_errno(trial_last_attempt(&trial)), ECONNREFUSED);
    trial_end(&trial);
}

TEST(a_connection_closed_while_idle_costs_a_post_no_attempt)
{
    struct trial trial = trial_begin(SERVER({.status = 200}), "POST", "max-attempts=1");
    for (size_t sent = 1; sent <= 20; sent++) {
        trial_send(&trial);
        assert_succeeded(&trial);
        assert_received(&trial, sent);
        server_hang_up(trial.server);
    }
    trial_end(&trial);
}

static const struct {
    struct step step;
    const char *ending;
} invitations[] = {
    {{.status = 417}, "failed permanent none 1"},
    {{.status = 401, .headers = "WWW-Authenticate: Basic realm=\"a\"\r\n"},
     "failed permanent none 1"},
    {{.status = 401, .headers = "WWW-Authenticate: Digest realm=\"a\", nonce=\"b\"\r\n"},
     "failed permanent none 1"},
    {{.status = 307, .headers = "Location: /again\r\n"}, "failed permanent none 1"},
    {{.status = 302, .headers = "Location: /again\r\n"}, "unknown permanent none 1"},
};

TEST_EACH(no_reply_makes_a_large_post_go_again, invitations)
{
    const size_t length = (size_t)2 << 20U; /* we ask to continue above 1 MiB */
    char *body = calloc(1, length);
    struct trial trial = trial_begin(SERVER(invitations[row].step, {0}), "POST", "user=a:b");
    steady_request_set_body(trial.request, NULL, body, length);
    free(body);
    trial_send(&trial);
    assert_ended(&trial, invitations[row].ending);
    assert_received(&trial, 1);
    const struct http_request *request = server_request(trial.server, 0);
    ck_assert_str_eq(http_request_header(request, "Expect"), "100-continue");
    ck_assert_str_eq(http_request_header(request, "Authorization"), "Basic YTpi");
    ck_assert_uint_eq(request->body_length, length);
    trial_end(&trial);
}

TEST(an_attempt_never_shows_the_errno_of_an_earlier_one)
{
    struct server *server = SERVER({.status = 200}, {.kind = STEP_DROP});
    struct trial trial = trial_begin(server, "GET", "max-attempts=1");
    steady_request_set_url(trial.request, refusing_url());
    trial_send(&trial);
    steady_request_set_url(trial.request, server_url(server, "/"));
    trial_send(&trial);
    assert_succeeded(&trial);
    ck_assert_int_eq(steady_attempt_errno(trial_last_attempt(&trial)), 0);
    trial_send(&trial);
    assert_ended(&trial, "failed attempts lost 1");
    ck_assert_int_ne(steady_attempt_errno(trial_last_attempt(&trial)), ECONNREFUSED);
    trial_end(&trial);
}

static struct step drop_every_second(const struct http_request *request, size_t index, void *user)
{
    (void)request, (void)user;
    return (struct step){.kind = index % 2 ? STEP_DROP : STEP_REPLY};
}

TEST(the_tenth_dead_connection_is_judged_like_the_first)
{
    struct trial trial =
        trial_begin(server_start_handler(drop_every_second, NULL), "POST", "breaker=false");
    for (size_t round = 1; round <= 10; round++) {
        trial_send(&trial);
        assert_succeeded(&trial);
        trial_send(&trial);
        assert_ended(&trial, "unknown unsafe lost 1");
        assert_received(&trial, 2 * round);
    }
    trial_end(&trial);
}
