#include "rest/rest.h"

#include <stdio.h>
#include <string.h>

steady_options *options_of(const char *const *pairs)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "base-delay", "1ms");
    for (; *pairs; pairs += 2)
        steady_options_set(options, pairs[0], pairs[1]);
    return options;
}

steady_client *client_of(steady_options *options)
{
    steady_error *error = NULL;
    steady_client *client = steady_client_new(options, &error);
    ck_assert_msg(client, "%s", steady_error_message(error));
    steady_options_free(options);
    return client;
}

steady_result *send_once(steady_client *client, steady_request *request)
{
    steady_result *result = steady_client_send(client, request);
    steady_request_free(request);
    steady_client_free(client);
    return result;
}

steady_request *new_get(const char *url)
{
    return steady_request_new("GET", url);
}

steady_request *new_charge(const char *url)
{
    steady_request *request = steady_request_new("POST", url);
    steady_request_set_body(request, "application/json", CHARGE, strlen(CHARGE));
    return request;
}

steady_result *check_ending(steady_result *result, const char *ending, int line)
{
    char found[100];
    (void)snprintf(found, sizeof found, "%s %s %d after %zu",
                   steady_outcome_name(steady_result_outcome(result)),
                   steady_stop_name(steady_result_stop(result)), steady_result_status(result),
                   steady_result_attempt_count(result));
    ck_assert_msg(strcmp(found, ending) == 0, "line %d: \"%s\", not \"%s\": %s", line, found,
                  ending, steady_result_message(result));
    return result;
}

const char *sent_header(struct server *server, size_t index, const char *name)
{
    return http_request_header(server_request(server, index), name);
}

void count_success(const steady_result *result, void *count)
{
    *(size_t *)count += steady_result_outcome(result) == STEADY_SUCCEEDED;
}
