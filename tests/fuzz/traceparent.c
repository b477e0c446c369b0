/* The input is a traceparent, and after a line break a tracestate. */
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "telemetry/context.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

static bool is_valid(const char *text)
{
    static regex_t grammar;
    static bool is_compiled;
    if (!is_compiled)
        is_compiled = regcomp(&grammar, "^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}",
                              REG_EXTENDED | REG_NOSUB) == 0;
    if (regexec(&grammar, text, 0, NULL, 0) != 0)
        return false;
    const char *rest = text + SY_TRACEPARENT_SIZE - 1;
    const bool ends = !rest[strspn(rest, " \t")] || (*rest == '-' && strncmp(text, "00", 2) != 0);
    return ends && strncmp(text, "ff", 2) != 0 && strspn(text + 3, "0") < 32 &&
           strspn(text + 36, "0") < 16;
}

static void check_outgoing(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    (void)step;
    const char *adopted = user;
    const char *sent = steady_headers_get(steady_outgoing_headers(request), "traceparent");
    const char *state = steady_headers_get(steady_outgoing_headers(request), "tracestate");
    if (is_valid(adopted))
        require(sent && is_valid(sent) && memcmp(sent + 2, adopted + 2, 51) == 0);
    else
        require(!sent && !state);
    require(!state || sy_is_header_value(state));
}

/* Whatever a caller sent us, our own call goes through. */
static void check_call(char *parent, const char *state)
{
    steady_mock *mock = steady_mock_new(1);
    steady_mock_set_handler(mock, check_outgoing, parent + strspn(parent, " \t"));
    steady_client *client = fuzz_mock_client(mock, NULL);
    steady_request *request = steady_request_new("GET", "https://api.example/");
    steady_request_adopt_trace(request, parent, state);
    steady_result *result = steady_client_send(client, request);
    require(steady_result_outcome(result) == STEADY_SUCCEEDED);
    steady_result_free(result);
    steady_request_free(request);
    steady_client_free(client);
    steady_mock_free(mock);
}

void fuzz_traceparent(struct input input)
{
    char *parent = fuzz_take_line(&input.text);
    struct sy_trace trace = {0};
    const bool is_parsed = sy_trace_parse(&trace, parent);
    require(is_parsed == is_valid(parent + strspn(parent, " \t")));
    require(is_parsed == sy_trace_is_set(&trace));
    if (*input.text)
        check_call(parent, input.text);
    free(parent);
}
