#include "telemetry/support.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define SERVICE "{service=\"https://api.example:443\""
#define ORIGIN "{origin=\"https://api.example:443\""

/* Asserts that the metrics have each of these whole lines. */
#define assert_metrics(rig, ...) assert_lines(rig, (const char *const[]){__VA_ARGS__, NULL})

static void assert_lines(const struct rig *rig, const char *const *lines)
{
    char *text = steady_group_metrics(steady_client_group(rig->client));
    for (; *lines; lines++) {
        const char *found = strstr(text, *lines);
        ck_assert_msg(found && found[-1] == '\n' && found[strlen(*lines)] == '\n', "no line %s",
                      *lines);
    }
    free(text);
}

TEST(a_healthy_call_is_no_retry)
{
    struct rig rig = rig_new();
    rig_reply(&rig, 200);
    rig_get(&rig);
    assert_metrics(&rig, "client_calls_total" SERVICE ",outcome=\"succeeded\",stop=\"done\"} 1",
                   "client_calls_total" SERVICE ",outcome=\"unknown\",stop=\"unsafe\"} 0",
                   "client_first_attempts_total" SERVICE "} 1",
                   "client_retry_attempts_total" SERVICE ",method=\"GET\",attempt=\"2\"} 0",
                   "client_retry_exhaustion_total" SERVICE ",method=\"GET\"} 0",
                   "client_call_duration_seconds_bucket" SERVICE ",le=\"0.01\"} 0",
                   "client_call_duration_seconds_bucket" SERVICE ",le=\"0.025\"} 1",
                   "client_call_duration_seconds_bucket" SERVICE ",le=\"+Inf\"} 1",
                   "client_call_duration_seconds_sum" SERVICE "} 0.02",
                   "client_retry_budget_tokens" ORIGIN "} 10.1",
                   "client_circuit_state" ORIGIN ",state=\"closed\"} 1");
    rig_free(&rig);
}

TEST(retries_are_counted_by_number_with_their_waits)
{
    struct rig rig = rig_new();
    steady_options_set(rig.options, "max-attempts", "7");
    steady_mock_step_fail(rig_reply(&rig, 200), STEADY_MOCK_REFUSE);
    rig_reply(&rig, 503);
    rig_send(&rig, steady_request_new("PUT", URL));
    assert_metrics(&rig, "client_retry_attempts_total" SERVICE ",method=\"PUT\",attempt=\"2\"} 1",
                   "client_retry_attempts_total" SERVICE ",method=\"PUT\",attempt=\"5\"} 1",
                   "client_retry_attempts_total" SERVICE ",method=\"PUT\",attempt=\"6+\"} 2",
                   "client_retry_exhaustion_total" SERVICE ",method=\"PUT\"} 1",
                   "client_retry_sleep_seconds_sum" SERVICE "} 6.1",
                   "client_retry_sleep_seconds_count" SERVICE "} 6",
                   "client_attempt_failures_total" SERVICE ",reason=\"connect\"} 1",
                   "client_attempt_failures_total" SERVICE ",reason=\"5xx\"} 6",
                   "client_calls_total" SERVICE ",outcome=\"unknown\",stop=\"attempts\"} 1");
    rig_free(&rig);
}

TEST(a_permanent_failure_exhausts_nothing_and_odd_methods_share_a_label)
{
    struct rig rig = rig_new();
    rig_reply(&rig, 404);
    rig_send(&rig, steady_request_new("PURGE", URL));
    assert_metrics(&rig, "client_retry_exhaustion_total" SERVICE ",method=\"OTHER\"} 0",
                   "client_attempt_failures_total" SERVICE ",reason=\"4xx\"} 1");
    rig_free(&rig);
}

TEST(a_hedge_is_no_retry)
{
    struct rig rig = rig_new();
    steady_options_set(rig.options, "hedge", "50ms");
    steady_mock_step_fail(rig_reply(&rig, 200), STEADY_MOCK_HANG);
    rig_reply(&rig, 200);
    rig_get(&rig);
    assert_metrics(&rig, "client_hedges_total" SERVICE "} 1",
                   "client_retry_sleep_seconds_count" SERVICE "} 0");
    rig_free(&rig);
}

TEST(an_open_circuit_shows_and_its_unsent_calls_are_no_attempts)
{
    struct rig rig = rig_new();
    steady_options_set(rig.options, "max-attempts", "1");
    steady_mock_step_delay_ms(rig_reply(&rig, 500), 100);
    for (int i = 0; i < 25; i++)
        rig_get(&rig);
    assert_metrics(&rig, "client_circuit_state" ORIGIN ",state=\"open\"} 1",
                   "client_circuit_state" ORIGIN ",state=\"closed\"} 0",
                   "client_circuit_openings_total" ORIGIN "} 1",
                   "client_first_attempts_total" SERVICE "} 20",
                   "client_retry_exhaustion_total" SERVICE ",method=\"GET\"} 20",
                   "client_calls_total" SERVICE ",outcome=\"failed\",stop=\"circuit_open\"} 5");
    rig_free(&rig);
}

TEST(a_hold_shows_by_the_mocks_clock_under_its_scope)
{
    struct rig rig = rig_new();
    steady_options_set(rig.options, "max-attempts", "1");
    steady_options_set(rig.options, "scope", "tenant");
    steady_mock_step_header(rig_reply(&rig, 429), "Retry-After", "7");
    rig_get(&rig);
    assert_metrics(&rig, "client_throttle_hold_seconds" ORIGIN ",scope=\"tenant\"} 7",
                   "client_throttle_rate" ORIGIN ",scope=\"tenant\"} 0",
                   "client_throttle_cuts_total" ORIGIN ",scope=\"tenant\"} 1",
                   "client_attempt_failures_total" SERVICE ",reason=\"429\"} 1");
    rig_free(&rig);
}

TEST(a_service_name_stays_text)
{
    struct rig rig = rig_new();
    steady_options_set(rig.options, "service", "caf\xC3\xA9\"} 9 \\");
    rig_get(&rig);
    assert_metrics(&rig, "client_hedges_total{service=\"caf\xC3\xA9\\\"} 9 \\\\\"} 0");
    rig_free(&rig);
}

TEST(status_sums_up_a_service)
{
    struct rig rig = rig_new();
    rig_reply(&rig, 503);
    rig_reply(&rig, 200);
    rig_reply(&rig, 500);
    rig_get(&rig);
    rig_send(&rig, steady_request_new("POST", URL));
    json_t *status = steady_group_status(steady_client_group(rig.client));
    char *text = steady_json_dump(status, NULL);
    assert_contains(text, "\"circuit\":\"closed\"");
    assert_contains(text, "\"budget_tokens\":9.2,\"budget_reserve\":10,\"rate_per_s\":null");
    assert_contains(text, "\"calls\":2,\"succeeded\":1,\"failed\":0,\"unknown\":1,"
                          "\"first_attempts\":2,\"retries\":1,\"hedges\":0,\"exhausted\":0");
    free(text);
    json_decref(status);
    rig_free(&rig);
}
