#include "fleet/fleet.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct model server = {.latency_ms = 1};
struct tally tally;
struct tally others;

static steady_mock *mock;
static steady_group *group;
static steady_client *clients[16];
static size_t client_count;

static void announce_quota(steady_mock_step *step)
{
    char value[64];
    (void)snprintf(value, sizeof value, "\"default\";r=%.0f;t=1",
                   server.limiter.per_s - server.limiter.used);
    steady_mock_step_header(step, "RateLimit", value);
}

static void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)user;
    const char *url = steady_outgoing_url(request);
    if (strcmp(url, MOVED_URL) == 0) {
        steady_mock_step_reply(step, 302, NULL, 0);
        steady_mock_step_header(step, "Location", GOOD_URL);
        return;
    }
    server.arrivals_ms[server.requests++ % MOST_NOTED] = now_ms();
    const bool is_slow = (int)test_random_below(100) < server.slow_percent;
    steady_mock_step_delay_ms(step, server.latency_ms * (double)(80 + test_random_below(41)) / 100 +
                                        (is_slow ? 200 : 0));
    if (strcmp(url, HUNG_URL) == 0) {
        steady_mock_step_fail(step, STEADY_MOCK_HANG);
    } else if (strcmp(url, DOWN_URL) == 0 ||
               (now_ms() >= server.down_from_ms && now_ms() < server.down_to_ms)) {
        steady_mock_step_reply(step, 503, NULL, 0);
    } else if ((int)test_random_below(100) < server.stray_percent ||
               (server.limiter.per_s > 0 && !limiter_accepts(&server.limiter, now_ms()))) {
        server.refusals++;
        steady_mock_step_reply(step, 429, NULL, 0);
        if (server.retry_after)
            steady_mock_step_header(step, "Retry-After", server.retry_after);
    }
    if (server.announces_quota)
        announce_quota(step);
}

steady_mock *fleet_mock(void)
{
    if (!mock) {
        mock = steady_mock_new(test_seed());
        group = steady_group_new();
        steady_mock_set_handler(mock, serve, NULL);
    }
    return mock;
}

double now_ms(void)
{
    return steady_mock_now_ms(fleet_mock());
}

steady_client *new_client(const char *settings)
{
    steady_options *options = steady_options_new();
    steady_options_set_mock(options, fleet_mock());
    steady_options_set_group(options, group);
    char name[32];
    char value[32];
    for (int used = 0; sscanf(settings, " %31[^=]=%31s%n", name, value, &used) == 2;
         settings += used)
        ck_assert_msg(steady_options_set(options, name, value), "%s",
                      steady_options_error(options));
    ck_assert_uint_lt(client_count, sizeof clients / sizeof(steady_client *));
    clients[client_count] = steady_client_new(options, NULL);
    steady_options_free(options);
    ck_assert_ptr_nonnull(clients[client_count]);
    return clients[client_count++];
}

static void count_result(const steady_result *result, void *user)
{
    struct tally *into = user;
    into->elapsed_ms[into->calls++ % MOST_NOTED] = steady_result_elapsed_ms(result);
    into->succeeded += steady_result_outcome(result) == STEADY_SUCCEEDED;
    into->attempts += steady_result_attempt_count(result);
    into->stops[steady_result_stop(result)]++;
    into->last_end_ms = now_ms();
}

void submit(steady_client *client, const char *method, const char *url, const char *scope,
            size_t count, struct tally *into)
{
    steady_request *request = steady_request_new(method, url);
    if (scope)
        steady_request_set_option(request, "scope", scope);
    for (size_t i = 0; i < count; i++)
        if (!steady_client_submit(client, request, count_result, into))
            ck_abort_msg("a call was refused");
    steady_request_free(request);
}

void offer(steady_client *client, double per_s, double duration_ms)
{
    for (long left = lround(per_s * duration_ms / 1000); left > 0; left--) {
        submit(client, "GET", GOOD_URL, NULL, 1, &tally);
        steady_mock_advance_ms(mock, 1000 / per_s);
    }
}

void settle(void)
{
    steady_mock_run(mock);
    for (size_t i = 0; i < client_count; i++)
        ck_assert_uint_eq(steady_client_pending(clients[i]), 0);
}

size_t arrivals_between(double from_ms, double to_ms)
{
    ck_assert_uint_le(server.requests, MOST_NOTED);
    size_t count = 0;
    for (size_t i = 0; i < server.requests; i++)
        count += server.arrivals_ms[i] >= from_ms && server.arrivals_ms[i] < to_ms;
    return count;
}
