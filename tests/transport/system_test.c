/* A resolver that hangs or fails, clocks that jump, and a process that is stopped. */
#include "transport/fake_system.h"
#include "transport/trial.h"

#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <time.h>

static struct trial begin_by_name_at(struct server *server, const char *options)
{
    struct trial trial = trial_begin(server, "POST", options);
    char url[64];
    (void)snprintf(url, sizeof url, "http://payments.test%s",
                   strrchr(server_url(trial.server, "/"), ':'));
    steady_request_set_url(trial.request, url);
    return trial;
}

static struct trial begin_by_name(const char *options)
{
    return begin_by_name_at(SERVER({0}), options);
}

static const int resolver_errors[] = {EAI_AGAIN, EAI_NONAME};

TEST_EACH(a_failed_lookup_is_transient_and_sends_nothing, resolver_errors)
{
    resolver.error = resolver_errors[row];
    struct trial trial = begin_by_name("");
    trial_send(&trial);
    assert_ended(&trial, "failed attempts resolve 3");
    ck_assert_int_eq(resolver.lookups, 3);
    assert_received(&trial, 0);
    trial_end(&trial);
}

TEST(a_lookup_that_failed_for_the_moment_is_made_again)
{
    resolver.error = EAI_AGAIN;
    struct trial trial = begin_by_name("max-attempts=1");
    trial_send(&trial);
    resolver.error = 0;
    trial_send(&trial);
    assert_succeeded(&trial);
    trial_end(&trial);
}

static const struct {
    const char *options, *ending;
} hung_lookups[] = {
    {"deadline=50ms min-attempt-time=0", "failed deadline timeout *"},
    {"deadline=1h connect-timeout=20ms", "failed attempts @(timeout|resolve) 3"},
    {"deadline=1h attempt-timeout=20ms", "failed attempts timeout 3"},
};

TEST_EACH(a_lookup_that_never_returns_holds_up_neither_the_call_nor_the_client, hung_lookups)
{
    resolver.hangs = true;
    struct trial trial = begin_by_name(hung_lookups[row].options);
    trial_send(&trial);
    assert_ended(&trial, hung_lookups[row].ending);
    trial_end(&trial);
}

TEST(other_calls_go_on_beside_a_hung_lookup_and_it_can_be_cancelled)
{
    resolver.hangs = true;
    struct trial trial = begin_by_name("deadline=1h connect-timeout=none");
    trial_submit(&trial);
    while (resolver.lookups == 0)
        steady_client_run_once(trial.client, 1);
    steady_request_set_url(trial.request, server_url(trial.server, "/"));
    trial_send(&trial);
    assert_succeeded(&trial);
    steady_client_cancel_all(trial.client);
    steady_client_run(trial.client);
    assert_ended(&trial, "failed cancelled cancelled 1");
    trial_end(&trial);
}

static const long jumps_s[] = {-86400, 86400};

static struct step jump_and_fail(const struct http_request *request, size_t index, void *user)
{
    (void)request;
    wall_shift_s += *(const long *)user;
    return (struct step){.status = index < 2 ? 503 : 200, .delay_ms = 2};
}

TEST_EACH(a_wall_clock_that_jumps_moves_neither_a_wait_nor_the_deadline, jumps_s)
{
    long jump_s = jumps_s[row];
    struct trial trial =
        trial_begin(server_start_handler(jump_and_fail, &jump_s), "GET", "deadline=1h");
    trial_send(&trial);
    assert_ended(&trial, "succeeded done none 3");
    ck_assert_double_gt(steady_result_elapsed_ms(trial.result), 0);
    trial_end(&trial);
}

TEST(a_date_to_retry_at_is_read_on_the_wall_clock_as_it_is_now)
{
    static const time_t year_2000 = 946684800;
    struct trial trial = trial_begin(
        SERVER({.status = 503, .headers = "Retry-After: Sun, 02 Jan 2000 00:00:00 GMT\r\n"}), "GET",
        "");
    wall_shift_s = year_2000 - time(NULL);
    trial_send(&trial);
    assert_ended(&trial, "failed deadline none 1");
    ck_assert_double_eq_tol(steady_result_retry_after_ms(trial.result), 86400e3, 3600e3);
    trial_end(&trial);
}

static const struct step failures[] = {{.kind = STEP_RESET}, {.kind = STEP_HANG}};

TEST_EACH(a_name_is_looked_up_again_after_a_reset_or_a_time_out, failures)
{
    struct trial trial =
        begin_by_name_at(SERVER(failures[row], {0}), "idempotent attempt-timeout=10s");
    trial_submit(&trial);
    while (server_request_count(trial.server) == 0)
        steady_client_run_once(trial.client, 1);
    let_time_pass_s(failures[row].kind == STEP_HANG ? 10 : 0);
    steady_client_run(trial.client);
    ck_assert_int_eq(steady_result_outcome(trial.result), STEADY_SUCCEEDED);
    ck_assert_int_eq(resolver.lookups, 2);
    trial_end(&trial);
}

TEST(each_attempt_that_cannot_connect_looks_the_name_up_again)
{
    struct trial trial = begin_by_name("");
    server_refuse(trial.server);
    trial_send(&trial);
    assert_ended(&trial, "failed attempts connect 3");
    ck_assert_int_eq(resolver.lookups, 3);
    trial_end(&trial);
}

TEST(a_connection_in_steady_use_is_left_after_five_minutes)
{
    struct trial trial = begin_by_name("");
    for (size_t call = 0; call < 8; call++, let_time_pass_s(70)) {
        trial_send(&trial);
        assert_succeeded(&trial);
        ck_assert_uint_eq(server_request(trial.server, call)->connection, call * 70 >= 300);
    }
    ck_assert_int_eq(resolver.lookups, 2);
    trial_end(&trial);
}

TEST(a_stop_while_connecting_is_not_held_against_the_server)
{
    resolver.hangs = true;
    struct trial trial = begin_by_name("deadline=1h");
    trial_submit(&trial);
    while (resolver.lookups == 0)
        steady_client_run_once(trial.client, 1);
    resolver.hangs = false;
    let_time_pass_s(60);
    steady_client_run(trial.client);
    assert_succeeded(&trial);
    trial_end(&trial);
}

static atomic_bool may_reply;

/* After a small reply the transport's buffer is small, so the second takes many reads. */
static struct step reply_small_then_large(const struct http_request *request, size_t index,
                                          void *user)
{
    (void)request;
    while (index > 0 && !may_reply)
        poll(NULL, 0, 1);
    return (struct step){.kind = index ? STEP_RAW : STEP_REPLY, .body = index ? user : NULL};
}

TEST_ROWS(a_reply_that_arrived_during_a_stop_beats_the_deadline, 2)
{
    static char reply[20100] = "HTTP/1.1 200 OK\r\nContent-Length: 20000\r\n\r\n";
    memset(reply + strlen(reply), 'x', 20000);
    struct trial trial =
        trial_begin(server_start_handler(reply_small_then_large, reply), "POST", "deadline=30s");
    trial_send(&trial);
    trial_submit(&trial);
    trial_run_until_received(&trial, 2);
    may_reply = true;
    poll(&(struct pollfd){.fd = steady_client_fd(trial.client), .events = POLLIN}, 1, -1);
    let_time_pass_s(60);
    interrupts_next_wait = row == 1;
    steady_client_run(trial.client);
    assert_succeeded(&trial);
    trial_end(&trial);
}

TEST(a_slow_lookup_shows_in_the_attempt_and_in_its_copy)
{
    resolver.hangs = true;
    struct trial trial = begin_by_name("deadline=20s connect-timeout=none");
    trial_submit(&trial);
    while (resolver.lookups == 0)
        steady_client_run_once(trial.client, 1);
    let_time_pass_s(20);
    steady_client_run(trial.client);
    const steady_attempt *attempt = steady_result_attempt(trial.result, 0);
    ck_assert_double_ge(steady_attempt_dns_ms(attempt), 20000);
    ck_assert_double_eq(steady_attempt_connect_ms(attempt) + steady_attempt_tls_ms(attempt), 0);
    ck_assert_double_eq(steady_attempt_first_byte_ms(attempt), 0);
    ck_assert_str_eq(steady_attempt_peer(attempt), "");
    trial_end(&trial);
}
