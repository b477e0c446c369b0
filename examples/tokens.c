/* Prints a language model's reply token by token, from an API in the style of OpenAI's.
 *
 *     API_KEY=... tokens URL '{"model": "...", "messages": [...], "stream": true}'
 */
#include <steady/steady.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool print_text(steady_json value)
{
    char *text = malloc(value.length + 1);
    const size_t length = text ? steady_json_text(value, text, value.length + 1) : 0;
    const bool is_printed =
        text && fwrite(text, 1, length, stdout) == length && fflush(stdout) == 0;
    free(text);
    return is_printed;
}

static steady_stream_step on_event(const char *type, const char *id, const char *data,
                                   size_t length, void *is_complete)
{
    (void)id;
    if (strcmp(data, "[DONE]") == 0) {
        *(bool *)is_complete = true;
        return STEADY_STREAM_END;
    }
    /* The 200 has left by the time that the model fails, so the error comes as an event. */
    const steady_json chunk = steady_json_read(data, length, NULL);
    if (strcmp(type, "error") == 0 ||
        steady_json_member(chunk, "error").type == STEADY_JSON_OBJECT) {
        (void)fprintf(stderr, "the server reports: %s\n", data);
        return STEADY_STREAM_FAIL;
    }
    const steady_json token = steady_json_member(chunk, "choices.0.delta.content");
    return token.type != STEADY_JSON_STRING || print_text(token) ? STEADY_STREAM_GO_ON
                                                                 : STEADY_STREAM_FAIL;
}

int main(int argc, char **argv)
{
    if (argc != 3 || !getenv("API_KEY")) {
        (void)fputs("usage: API_KEY=... tokens URL JSON\n", stderr);
        return 2;
    }
    bool is_complete = false;
    steady_request *request = steady_request_new("POST", argv[1]);
    steady_request_set_option(request, "bearer", getenv("API_KEY"));
    steady_request_set_option(request, "deadline", "10m"); /* a model may think in silence */
    steady_request_set_body(request, "application/json", argv[2], strlen(argv[2]));
    steady_request_set_event_output(request, on_event, &is_complete);

    steady_client *client = steady_client_new(NULL, NULL);
    steady_result *result = steady_client_send(client, request);
    const steady_outcome outcome = steady_result_outcome(result);
    if (!is_complete)
        (void)fprintf(stderr, "%s\n",
                      outcome == STEADY_SUCCEEDED ? "the reply ended before [DONE]"
                                                  : steady_result_message(result));
    steady_result_free(result);
    steady_request_free(request);
    steady_client_free(client);
    if (is_complete)
        return 0;
    return outcome == STEADY_FAILED ? 1 : 3;
}
