/* HTTP/2 has its own ways to lose a request, and libcurl answers some of them by sending again. */
#include "transport/h2_server.h"
#include "transport/trial.h"

#define H2 "http-version=2-prior-knowledge "
#define H2_SERVER(...)                            \
    h2_start((const enum h2_step[]){__VA_ARGS__}, \
             sizeof((const enum h2_step[]){__VA_ARGS__}) / sizeof(enum h2_step))

/* HAProxy refuses a stream whose backend has acted and then died, so that proves nothing. */
static const enum h2_step losses[] = {
    H2_REFUSE_STREAM, H2_GOAWAY_BEFORE,  H2_RESET_STREAM,      H2_GOAWAY_AND_CLOSE,
    H2_CLOSE,         H2_PART_AND_RESET, H2_PART_AND_NO_ERROR, H2_PART_AND_CLOSE,
};

TEST_EACH(a_lost_post_is_unknown_and_not_sent_again, losses)
{
    struct h2_server *server = H2_SERVER(losses[row], H2_REPLY, losses[row], H2_REPLY);
    struct trial trial = trial_begin_at(h2_url(server), "POST", H2);
    for (size_t round = 0; round < 2; round++) { /* on a new connection, then on a used one */
        trial_send(&trial);
        assert_ended(&trial, "unknown unsafe @(lost|truncated) 1");
        ck_assert_uint_eq(h2_request_count(server), 2 * round + 1);
        trial_send(&trial);
        assert_succeeded(&trial);
    }
    trial_end(&trial);
    h2_stop(server);
}

TEST_EACH(a_lost_read_is_retried_and_every_send_is_an_attempt, losses)
{
    struct h2_server *server = H2_SERVER(losses[row], losses[row], H2_REPLY);
    struct trial trial = trial_begin_at(h2_url(server), "GET", H2);
    trial_send(&trial);
    assert_ended(&trial, "succeeded done none 3");
    ck_assert_str_eq(steady_result_body(trial.result, NULL), "paid");
    ck_assert_uint_eq(h2_request_count(server), 3);
    trial_end(&trial);
    h2_stop(server);
}

TEST(a_graceful_goaway_loses_no_post)
{
    struct h2_server *server = H2_SERVER(H2_GOAWAY_AND_REPLY);
    struct trial trial = trial_begin_at(h2_url(server), "POST", H2);
    for (size_t sent = 1; sent <= 5; sent++) {
        trial_send(&trial);
        assert_succeeded(&trial);
        ck_assert_uint_eq(h2_request_count(server), sent);
    }
    trial_end(&trial);
    h2_stop(server);
}

TEST(a_stalled_stream_holds_up_no_other)
{
    struct h2_server *server = H2_SERVER(H2_IGNORE, H2_REPLY);
    struct trial trial = trial_begin_at(h2_url(server), "POST", H2);
    trial_submit(&trial);
    while (h2_request_count(server) == 0 && steady_client_run_once(trial.client, 1))
        continue;
    for (int call = 0; call < 5; call++) {
        trial_send(&trial);
        assert_succeeded(&trial);
    }
    steady_client_cancel_all(trial.client);
    steady_client_run(trial.client);
    assert_ended(&trial, "unknown cancelled cancelled 1");
    trial_end(&trial);
    h2_stop(server);
}
