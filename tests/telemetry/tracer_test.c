#include "telemetry/support.h"

#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRACE "0123456789abcdef00000000000000ff"
#define SPAN "00fedcba98765432"

static steady_tracer *tracer;

static struct rig traced_rig(void)
{
    struct rig rig = rig_new();
    tracer = steady_tracer_new("shop \"1\"");
    steady_options_set_tracer(rig.options, tracer);
    steady_tracer_free(tracer); /* the options keep it */
    return rig;
}

/* The waiting spans as a new array, or NULL if there are none. */
static json_t *flush(void)
{
    char *text = steady_tracer_flush(tracer);
    if (!text)
        return NULL;
    json_t *export = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    json_t *spans = NULL;
    ck_assert_ptr_null(strstr(text, "hunter2"));
    ck_assert_int_eq(
        json_unpack(export, "{s:[{s:[{s:O}]}]}", "resourceSpans", "scopeSpans", "spans", &spans),
        0);
    json_decref(export);
    free(text);
    return spans;
}

static const char *field(const json_t *spans, size_t index, const char *name)
{
    return json_string_value(json_object_get(json_array_get(spans, index), name));
}

/* An attribute's value as JSON, or "" if the span has none. */
static const char *attribute(const json_t *spans, size_t index, const char *key)
{
    static char text[256];
    const json_t *attributes = json_object_get(json_array_get(spans, index), "attributes");
    size_t length = 0;
    for (size_t i = 0; i < json_array_size(attributes); i++) {
        if (strcmp(field(attributes, i, "key"), key) != 0)
            continue;
        json_t *value = json_object_get(json_array_get(attributes, i), "value");
        length = json_dumpb(json_object_iter_value(json_object_iter(value)), text, sizeof text - 1,
                            JSON_ENCODE_ANY);
    }
    text[length] = '\0';
    return text;
}

static long long ms_after_start(const json_t *spans, size_t index, const char *name)
{
    return (strtoll(field(spans, index, name), NULL, 10) -
            strtoll(field(spans, 0, "startTimeUnixNano"), NULL, 10)) /
           1000000;
}

static void note_traceparent(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)step;
    (void)snprintf(user, 64, "%s",
                   steady_headers_get(steady_outgoing_headers(request), "traceparent"));
}

TEST(each_attempt_is_a_child_span_with_its_reason_and_wait)
{
    struct rig rig = traced_rig();
    char sent[64] = "";
    steady_mock_set_handler(rig.mock, note_traceparent, sent);
    rig_reply(&rig, 503);
    rig_reply(&rig, 200);
    steady_request *request = steady_request_new("GET", "http://me:hunter2@[::1]:81/a?k=hunter2");
    steady_request_adopt_trace(request, "00-" TRACE "-" SPAN "-01", "a=\"b\"");
    rig_send(&rig, request);

    json_t *spans = flush();
    ck_assert_uint_eq(json_array_size(spans), 3);
    for (size_t i = 0; i < 3; i++) {
        ck_assert_str_eq(field(spans, i, "traceId"), TRACE);
        ck_assert_str_eq(field(spans, i, "parentSpanId"), i ? field(spans, 0, "spanId") : SPAN);
        ck_assert_str_eq(field(spans, i, "traceState"), "a=\"b\"");
        ck_assert_str_eq(attribute(spans, i, "server.address"), "\"::1\"");
        ck_assert_str_eq(attribute(spans, i, "server.port"), "\"81\"");
        ck_assert_str_eq(attribute(spans, i, "error.type"), i == 1 ? "\"503\"" : "");
    }
    ck_assert_str_eq(attribute(spans, 1, "http.request.resend_count"), "");
    ck_assert_str_eq(attribute(spans, 2, "http.request.resend_count"), "\"1\"");
    ck_assert_str_eq(attribute(spans, 2, "steady.retry.reason"), "\"503\"");
    ck_assert_str_eq(attribute(spans, 2, "steady.retry.wait_ms"), "100");
    ck_assert_int_eq(ms_after_start(spans, 2, "startTimeUnixNano"), 120);
    ck_assert_int_eq(ms_after_start(spans, 0, "endTimeUnixNano"), 140);
    assert_contains(sent, field(spans, 2, "spanId"));
    ck_assert_ptr_null(flush());
    json_decref(spans);
    rig_free(&rig);
}

TEST(an_unsampled_trace_is_passed_on_and_not_recorded)
{
    struct rig rig = traced_rig();
    char sent[64] = "";
    steady_mock_set_handler(rig.mock, note_traceparent, sent);
    steady_request *request = steady_request_new("GET", URL);
    steady_request_adopt_trace(request, "00-" TRACE "-" SPAN "-00", NULL);
    rig_send(&rig, request);
    assert_contains(sent, "00-" TRACE "-");
    ck_assert_str_eq(strrchr(sent, '-'), "-00");
    ck_assert_ptr_null(flush());
    ck_assert_uint_eq(steady_tracer_dropped(tracer), 0);
    rig_free(&rig);
}

TEST(a_hedges_loser_is_cancelled_and_no_error)
{
    struct rig rig = traced_rig();
    steady_options_set(rig.options, "hedge", "50ms");
    steady_mock_step_fail(rig_reply(&rig, 200), STEADY_MOCK_HANG);
    rig_reply(&rig, 200);
    rig_get(&rig);
    json_t *spans = flush();
    ck_assert_ptr_null(field(spans, 0, "parentSpanId"));
    ck_assert_str_eq(attribute(spans, 1, "steady.cancelled"), "true");
    ck_assert_str_eq(attribute(spans, 1, "error.type"), "");
    ck_assert_str_eq(attribute(spans, 2, "steady.retry.reason"), "\"hedge\"");
    json_decref(spans);
    rig_free(&rig);
}

static steady_work_status succeed(steady_work *work, void *user)
{
    (void)work;
    (void)user;
    return STEADY_WORK_DONE;
}

TEST(work_and_odd_methods_have_spans_of_bounded_names)
{
    struct rig rig = traced_rig();
    rig_send(&rig, steady_request_new_work("ledger", succeed, NULL));
    rig_send(&rig, steady_request_new("PURGE", URL));
    json_t *spans = flush();
    ck_assert_str_eq(field(spans, 1, "name"), "ledger");
    ck_assert_str_eq(attribute(spans, 1, "http.request.method"), "");
    ck_assert_str_eq(field(spans, 3, "name"), "HTTP");
    ck_assert_str_eq(attribute(spans, 3, "http.request.method"), "\"_OTHER\"");
    ck_assert_str_eq(attribute(spans, 3, "http.request.method_original"), "\"PURGE\"");
    json_decref(spans);
    rig_free(&rig);
}

TEST(spans_past_the_limit_are_dropped_until_a_flush)
{
    struct rig rig = traced_rig();
    char url[2000] = URL;
    memset(url + strlen(url), 'x', sizeof url - sizeof URL);
    while (steady_tracer_dropped(tracer) == 0)
        rig_send(&rig, steady_request_new("GET", url));
    char *text = steady_tracer_flush(tracer);
    ck_assert_uint_eq(strlen(text) >> 20U, 16);
    free(text);
    rig_get(&rig);
    ck_assert_uint_eq(steady_tracer_dropped(tracer), 2);
    rig_free(&rig);
}

static void *make_calls(void *user)
{
    for (int i = 0; i < 100; i++)
        rig_get(user);
    return NULL;
}

TEST(no_span_is_lost_to_a_flush_on_another_thread)
{
    struct rig rigs[] = {traced_rig(), rig_new()};
    steady_options_set_tracer(rigs[1].options, tracer);
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, make_calls, &rigs[i]), 0);
    for (size_t count = 0; count != 400;) {
        json_t *spans = flush();
        count += json_array_size(spans);
        json_decref(spans);
    }
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    ck_assert_ptr_null(flush());
    rig_free(&rigs[0]);
    rig_free(&rigs[1]);
}
