/* The input's first line is a list of secret fields. The rest is a body of any type, and is also
 * the reply that echoes it. */
#include "secrets/secrets.h"

#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static bool is_json(const char *text, size_t length)
{
    return steady_json_read(text, length, NULL).type != STEADY_JSON_NONE;
}

static void check_spans(const struct sy_secrets *secrets, const char *type, struct input body)
{
    struct sy_secret_scan scan;
    sy_secret_scan_body(&scan, secrets, type, body.text, body.size);
    for (const char *done = body.text; sy_secret_next(&scan); done = scan.value_end)
        require(done <= scan.start && scan.start <= scan.value && scan.value < scan.value_end &&
                scan.value_end <= body.text + body.size);
}

static void check_masking(const struct sy_secrets *secrets, struct input reply)
{
    char *masked = malloc(reply.size + (reply.size == 0));
    require(masked);
    sy_secrets_mask(secrets, memcpy(masked, reply.text, reply.size), reply.size);
    require(!is_json(reply.text, reply.size) || is_json(masked, reply.size));
    for (size_t i = 0; i < reply.size; i++)
        require(masked[i] == reply.text[i] || (masked[i] && strchr("*\"0", masked[i])));
    free(masked);
}

static void check_showing(struct input body)
{
    steady_request *request = steady_request_new("POST", "https://api.example/");
    steady_request_set_body(request, "application/json", body.text, body.size);
    size_t length = 0;
    char *shown = steady_redact_body(request, NULL, &length);
    require(shown && (!is_json(body.text, body.size) || is_json(shown, length)));
    free(shown);
    steady_request_free(request);
}

void fuzz_secrets(struct input input)
{
    static const char *const types[] = {NULL, "application/json", "multipart/form-data"};
    struct input body = input;
    char *fields = fuzz_take_line(&body.text);
    body.size -= (size_t)(body.text - input.text);
    for (size_t i = 0; i < SY_COUNT(types); i++) {
        struct sy_secrets secrets = {0};
        sy_buffer_append_text(&secrets.secret_fields, fields);
        sy_secrets_add_url(&secrets, fields);
        sy_secrets_add_body(&secrets, types[i], body.text, body.size);
        check_spans(&secrets, types[i], body);
        check_masking(&secrets, body);
        sy_secrets_free(&secrets);
    }
    check_showing(body);
    free(fields);
}
