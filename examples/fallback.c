/* Prints a URL's body, or the last good one while the origin's circuit is open.
 *
 *     fallback URL CACHE-FILE GROUP-FILE
 *
 * Each run makes one call, so it is the group's file that remembers the outage.
 */
#include <steady/steady.h>

#include <stdio.h>
#include <stdlib.h>

static bool print_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return false;
    }
    for (int byte = getc(file); byte != EOF; byte = getc(file))
        putchar(byte);
    const bool read_all = !ferror(file);
    return fclose(file) == 0 && read_all;
}

/* Whether the cache now holds what should be shown. */
static bool refresh(steady_client *client, const char *url, const char *cache_path)
{
    steady_request *request = steady_request_new("GET", url);
    steady_request_set_output_file(request, cache_path); /* replaced only on success */
    steady_result *result = steady_client_send(client, request);

    /* An open circuit means an outage. A 404 or a bad certificate must not hide behind old data. */
    const bool is_fresh = steady_result_outcome(result) == STEADY_SUCCEEDED;
    const bool is_outage = steady_result_stop(result) == STEADY_STOP_CIRCUIT_OPEN;
    if (!is_fresh)
        (void)fprintf(stderr, "%s%s\n", is_outage ? "using the cached answer: " : "",
                      steady_result_message(result));
    steady_result_free(result);
    steady_request_free(request);
    return is_fresh || is_outage;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        (void)fputs("usage: fallback URL CACHE-FILE GROUP-FILE\n", stderr);
        return EXIT_FAILURE;
    }
    steady_options *options = steady_options_new();
    steady_options_set(options, "group", argv[3]);
    steady_error *error = NULL;
    steady_client *client = steady_client_new(options, &error);
    steady_options_free(options);
    if (!client) {
        (void)fprintf(stderr, "%s\n", steady_error_message(error));
        steady_error_free(error);
        return EXIT_FAILURE;
    }
    const bool answered = refresh(client, argv[1], argv[2]) && print_file(argv[2]);
    steady_client_free(client);
    return answered ? EXIT_SUCCESS : EXIT_FAILURE;
}
