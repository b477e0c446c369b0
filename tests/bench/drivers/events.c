/* events URL|FILE: counts server-sent events, through a whole client or with the parser alone. */
#include "content/event_stream.h"

#include <error.h>
#include <stdio.h>
#include <steady/steady.h>
#include <string.h>

static size_t events;

static void parse(const char *path)
{
    static char piece[16 * 1024]; /* as libcurl hands them over */
    struct sy_event_stream stream = {.max_event_bytes = sizeof piece};
    struct sy_server_event event;
    FILE *file = fopen(path, "re");
    for (size_t length = 0; file && (length = fread(piece, 1, sizeof piece, file)) > 0;)
        for (const char *at = piece;
             sy_event_stream_next(&stream, &at, piece + length, &event, NULL) == SY_EVENT_FOUND;)
            events++;
    sy_event_stream_free(&stream);
    if (!file || fclose(file) != 0)
        error(1, 0, "cannot read %s", path);
}

static steady_stream_step count(const char *type, const char *id, const char *data, size_t length,
                                void *user)
{
    (void)id, (void)data, (void)length, (void)user;
    events++;
    return strcmp(type, "end") == 0 ? STEADY_STREAM_END : STEADY_STREAM_GO_ON;
}

static void fetch(const char *url)
{
    steady_client *client = steady_client_new(NULL, NULL);
    steady_request *request = steady_request_new("GET", url);
    steady_request_set_event_output(request, count, NULL);
    steady_result *result = steady_client_send(client, request);
    if (steady_result_outcome(result) != STEADY_SUCCEEDED)
        error(1, 0, "%s", steady_result_message(result));
    steady_result_free(result);
    steady_request_free(request);
    steady_client_free(client);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        error(2, 0, "usage: events URL|FILE");
    (strstr(argv[1], "://") ? fetch : parse)(argv[1]);
    printf("%zu\n", events);
    return 0;
}
