/* Fetches URLs side by side from a plain poll(2) loop.
 *
 *     poll URL...
 */
#include <steady/steady.h>

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

static void on_done(const steady_result *result, void *user)
{
    int *successes = user;
    *successes += steady_result_outcome(result) == STEADY_SUCCEEDED;
    printf("%d %s\n", steady_result_status(result), steady_result_message(result));
}

static void run_loop(steady_client *client)
{
    /* The application's own descriptors would go in this array too. */
    struct pollfd watched[] = {{.fd = steady_client_fd(client), .events = POLLIN}};
    do {
        if (poll(watched, 1, steady_client_timeout_ms(client)) < 0 && errno != EINTR) {
            perror("poll");
            return;
        }
    } while (steady_client_step(client));
}

int main(int argc, char **argv)
{
    steady_client *client = steady_client_new(NULL, NULL);
    if (!client)
        return EXIT_FAILURE;

    int successes = 0;
    for (int i = 1; i < argc; i++) {
        steady_request *request = steady_request_new("GET", argv[i]);
        steady_client_submit(client, request, on_done, &successes);
        steady_request_free(request);
    }
    if (steady_client_pending(client) > 0)
        run_loop(client);

    steady_client_free(client);
    return successes == argc - 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
