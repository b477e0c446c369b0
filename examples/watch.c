/* Follows server-sent events through cuts and outages, until the server answers 204 or refuses for
 * good. With the id of the last event that an earlier run printed, it goes on from there.
 *
 *     watch URL [LAST-ID]
 */
#include <steady/steady.h>

#include <stdio.h>

static steady_stream_step on_event(const char *type, const char *id, const char *data,
                                   size_t length, void *user)
{
    (void)length, (void)user;
    return printf("%s %s %s\n", id, type, data) > 0 && fflush(stdout) == 0 ? STEADY_STREAM_GO_ON
                                                                           : STEADY_STREAM_FAIL;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        (void)fputs("usage: watch URL [LAST-ID]\n", stderr);
        return 2;
    }
    /* Cuts need no option. These wait out an outage of any length, asking at a slow pace. */
    steady_options *options = steady_options_new();
    steady_options_set(options, "max-attempts", "1000000");
    steady_options_set(options, "budget-reserve", "1000000");
    steady_options_set(options, "deadline-per-attempt", "true");
    steady_options_set(options, "wait-for-ready", "true");
    steady_options_set(options, "max-delay", "30s");
    steady_options_set(options, "idle-timeout", "90s"); /* longer than the server's heartbeat */
    steady_client *client = steady_client_new(options, NULL);
    steady_options_free(options);

    steady_request *request = steady_request_new("GET", argv[1]);
    if (argc == 3)
        steady_request_set_header(request, "Last-Event-ID", argv[2]);
    steady_request_set_event_output(request, on_event, NULL);
    steady_result *result = steady_client_send(client, request);
    const bool succeeded = steady_result_outcome(result) == STEADY_SUCCEEDED;
    if (!succeeded)
        (void)fprintf(stderr, "%s\n", steady_result_message(result));
    steady_result_free(result);
    steady_request_free(request);
    steady_client_free(client);
    return succeeded ? 0 : 1;
}
