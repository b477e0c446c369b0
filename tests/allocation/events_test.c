/* A watch that is cut, packed and paused at every event. */
#include "allocation/sweep.h"
#include "support/pack.h"

#include <steady/steady.h>
#include <string.h>

#define EVENTS "id: 1\nevent: put\ndata: a\n\nid: 2\ndata: b\n\nid: 9\ndata: cu"

struct watch {
    steady_flow *flow;
    char data[8];
    size_t count;
};

static steady_stream_step take(const char *type, const char *id, const char *data, size_t length,
                               void *user)
{
    (void)type, (void)id, (void)length;
    struct watch *watch = user;
    watch->data[watch->count++] = *data;
    steady_flow_pause(watch->flow);
    return watch->count < 3 ? STEADY_STREAM_GO_ON : STEADY_STREAM_END;
}

static void serve(const steady_outgoing *request, steady_mock_step *step, void *packed)
{
    const char *id = steady_headers_get(steady_outgoing_headers(request), "Last-Event-ID");
    steady_mock_step_header(step, "Content-Type", "text/event-stream");
    if (id && strcmp(id, "2") == 0) {
        steady_mock_step_header(step, "Content-Encoding", "gzip");
        steady_mock_step_piece(step, 0, ((struct sy_buffer *)packed)->bytes,
                               ((struct sy_buffer *)packed)->length);
    } else {
        steady_mock_step_piece(step, 0, EVENTS, strlen(EVENTS));
    }
    steady_mock_step_fail(step, STEADY_MOCK_TRUNCATE);
}

static void note_outcome(const steady_result *result, void *outcome)
{
    *(steady_outcome *)outcome = steady_result_outcome(result);
}

static long follow(struct shortage shortage)
{
    struct sy_buffer packed = {0};
    pack_stream(&packed, PACK_GZIP, "data: c\n\n", strlen("data: c\n\n"));
    steady_mock *mock = steady_mock_new(test_seed());
    steady_mock_set_handler(mock, serve, &packed);
    steady_options *options = steady_options_new();
    steady_options_set_mock(options, mock);
    steady_options_set(options, "compressed", "true");
    steady_client *client = steady_client_new(options, NULL);
    steady_outcome outcome = STEADY_FAILED;

    shortage_begin(shortage);
    struct watch watch = {.flow = steady_flow_new(client)};
    steady_request *request = steady_request_new("GET", "http://shop.test/");
    steady_request_set_header(request, "Last-Event-ID", "0");
    steady_request_set_flow(request, watch.flow);
    steady_request_set_event_output(request, take, &watch);
    steady_client_submit(client, request, note_outcome, &outcome);
    for (size_t resumed = 0; steady_client_run_once(client, 1000); resumed = watch.count)
        if (resumed < watch.count)
            steady_flow_resume(watch.flow);
    steady_request_free(request);
    steady_flow_free(watch.flow);
    const long count = shortage_end();

    expect(count == shortage.nth || outcome == STEADY_SUCCEEDED);
    expect(strncmp(watch.data, "abc", outcome == STEADY_SUCCEEDED ? 3 : watch.count) == 0);
    steady_client_free(client);
    steady_options_free(options);
    steady_mock_free(mock);
    sy_buffer_free(&packed);
    return count;
}

TEST_ROWS(a_watch_skips_and_repeats_no_event, 2)
{
    sweep(follow, row, 1);
}
