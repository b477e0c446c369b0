/* A client that must log in first. */
#include "allocation/sweep.h"

#include <steady/steady.h>
#include <string.h>

static long log_in(struct shortage shortage, const char *reply, bool succeeds)
{
    steady_mock *mock = steady_mock_new(1);
    steady_mock_step_reply(steady_mock_add_step(mock), 200, reply, strlen(reply));
    steady_options *options = steady_options_new();
    steady_options_set_mock(options, mock);
    steady_options_set(options, "oauth-token-url", "http://login.test/");
    steady_options_set(options, "oauth-client", "id:hush");
    steady_options_set(options, "oauth-scope", "pay");
    steady_options_set(options, "key-header", "Key");
    steady_request *request = steady_request_new("POST", "http://shop.test/");

    shortage_begin(shortage);
    steady_client *client = steady_client_new(options, NULL);
    steady_result *result = steady_client_send(client, request);
    const long count = shortage_end();

    const bool has_succeeded = steady_result_outcome(result) == STEADY_SUCCEEDED;
    expect(count == shortage.nth || has_succeeded == succeeds);
    expect(!has_succeeded || (succeeds && steady_mock_request_count(mock) >= 2));
    expect(!strstr(steady_result_message(result), "hush"));
    steady_result_free(result);
    steady_request_free(request);
    steady_client_free(client);
    steady_options_free(options);
    steady_mock_free(mock);
    return count;
}

static long get_a_token(struct shortage shortage)
{
    return log_in(shortage, "{\"access_token\":\"t\",\"expires_in\":60}", true);
}

static long get_none(struct shortage shortage)
{
    return log_in(shortage, "{\"error\":\"hush is wrong\"}", false);
}

TEST(no_call_goes_without_its_token_for_want_of_memory)
{
    for (int lasts = 0; lasts < 2; lasts++) {
        sweep(get_a_token, lasts, 1);
        sweep(get_none, lasts, 1);
    }
}
