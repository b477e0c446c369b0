/* A whole client on one page: options by name, one call, a log of its attempts, and the outcome.
 *
 *     client GET https://api.example/orders/7 deadline=5s
 *     client POST https://api.example/charges '{"order": "order-7"}' server-dedupes=true
 *
 * The exit status is that of the steady command: 0 succeeded, 1 failed, 2 bad usage, 3 unknown. */
#include <steady/steady.h>

#include <stdio.h>
#include <string.h>

enum {
    BAD_USAGE = 2
};

static void log_event(const steady_event *event, void *user)
{
    (void)user;
    char line[512];
    steady_event_format(event, line, sizeof line); /* it holds no secrets */
    (void)fprintf(stderr, "%s\n", line);
}

/* A word is a JSON body or NAME=VALUE. A request keeps its first error, so one check does. */
static void add_word(steady_request *request, char *word)
{
    char *equals = strchr(word, '=');
    if (word[0] == '{' || word[0] == '[') {
        steady_request_set_body(request, "application/json", word, strlen(word));
    } else if (equals) {
        *equals = '\0';
        steady_request_set_option(request, word, equals + 1);
    } else {
        steady_request_set_option(request, word, "true");
    }
}

static int call(steady_client *client, const steady_request *request)
{
    /* Unknown needs a status of its own: a script that took it for a failure would pay again. */
    static const int statuses[] = {
        [STEADY_SUCCEEDED] = 0, [STEADY_FAILED] = 1, [STEADY_UNKNOWN] = 3};
    steady_result *result = steady_client_send(client, request);
    const steady_outcome outcome = steady_result_outcome(result);
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    if (outcome == STEADY_SUCCEEDED)
        (void)fwrite(body, 1, length, stdout);
    else
        (void)fprintf(stderr, "client: %s\n", steady_result_message(result));
    steady_result_free(result);
    return statuses[outcome];
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: client METHOD URL [JSON] [OPTION=VALUE]...\n", stderr);
        return BAD_USAGE;
    }
    steady_request *request = steady_request_new(argv[1], argv[2]);
    for (int i = 3; i < argc; i++)
        add_word(request, argv[i]);

    steady_options *options = steady_options_new();
    steady_options_set_event_callback(options, log_event, NULL);
    steady_error *error = NULL;
    steady_client *client = steady_client_new(options, &error);
    const char *problem = client ? steady_request_error(request) : steady_error_message(error);
    if (problem)
        (void)fprintf(stderr, "client: %s\n", problem);
    const int status = problem ? BAD_USAGE : call(client, request);

    steady_client_free(client);
    steady_error_free(error);
    steady_options_free(options);
    steady_request_free(request);
    return status;
}
