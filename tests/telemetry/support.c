#include "telemetry/support.h"

struct rig rig_new(void)
{
    const struct rig rig = {steady_mock_new(test_seed()), steady_options_new(), NULL};
    steady_options_set_mock(rig.options, rig.mock);
    steady_options_set(rig.options, "jitter", "none");
    return rig;
}

void rig_free(struct rig *rig)
{
    steady_client_free(rig->client);
    steady_options_free(rig->options);
    steady_mock_free(rig->mock);
}

steady_mock_step *rig_reply(struct rig *rig, int status)
{
    steady_mock_step *step = steady_mock_add_step(rig->mock);
    steady_mock_step_reply(step, status, NULL, 0);
    steady_mock_step_delay_ms(step, 20);
    return step;
}

void rig_send(struct rig *rig, steady_request *request)
{
    if (!rig->client)
        rig->client = steady_client_new(rig->options, NULL);
    ck_assert_ptr_nonnull(rig->client);
    steady_result_free(steady_client_send(rig->client, request));
    steady_request_free(request);
}

void rig_get(struct rig *rig)
{
    rig_send(rig, steady_request_new("GET", URL));
}
