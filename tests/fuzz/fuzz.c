#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct {
    const char *name;
    fuzz_fn *run;
} targets[] = {
    {"batch", fuzz_batch},         {"deadline", fuzz_deadline}, {"event_stream", fuzz_event_stream},
    {"group", fuzz_group},         {"json", fuzz_json},         {"key_field", fuzz_key_field},
    {"link", fuzz_link},           {"options", fuzz_options},   {"rate_limit", fuzz_rate_limit},
    {"redaction", fuzz_redaction}, {"reply", fuzz_reply},       {"retry_after", fuzz_retry_after},
    {"secrets", fuzz_secrets},     {"rules", fuzz_rules},       {"traceparent", fuzz_traceparent},
};

static fuzz_fn *chosen_target(void)
{
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < SY_COUNT(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            return targets[i].run;
    fuzz_fail("FUZZ_TARGET names a target", __FILE__, __LINE__);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static fuzz_fn *run;
    if (!run)
        run = chosen_target();
    char *text = calloc(size + 1, 1);
    require(text);
    run((struct input){memcpy(text, bytes, size), size});
    free(text);
    return 0;
}

void fuzz_fail(const char *property, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, property);
    abort();
}

char *fuzz_format(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    const int length = vasprintf(&text, format, values);
    va_end(values);
    require(length >= 0);
    return text;
}

char *fuzz_quote(const char *text)
{
    struct sy_buffer quoted = {0};
    sy_buffer_append_text(&quoted, "\"");
    for (; *text; text++) {
        sy_buffer_append_text(&quoted, strchr("\"\\", *text) ? "\\" : "");
        sy_buffer_append(&quoted, text, 1);
    }
    sy_buffer_append_text(&quoted, "\"");
    return sy_buffer_take(&quoted);
}

char *fuzz_take_line(const char **text)
{
    const char *end = strchrnul(*text, '\n');
    char *line = strndup(*text, (size_t)(end - *text));
    require(line);
    *text = *end ? end + 1 : end;
    return line;
}

void fuzz_add_headers(steady_headers *headers, const char *text)
{
    while (*text) {
        char *line = fuzz_take_line(&text);
        char *value = line;
        const char *name = strsep(&value, ":");
        if (value)
            sy_headers_add(headers, name, value + strspn(value, " \t"));
        free(line);
    }
}

steady_client *fuzz_mock_client(steady_mock *mock, steady_group *group)
{
    steady_options *options = steady_options_new();
    steady_options_set_mock(options, mock);
    steady_options_set_group(options, group);
    steady_client *client = steady_client_new(options, NULL);
    require(client);
    steady_options_free(options);
    return client;
}
