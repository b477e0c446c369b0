/* A result's body as JSON. */
#include "base/error.h"
#include "content/json.h"
#include "content/json_scan.h"

#include <steady/result.h>

/* Takes over the cause, which may be NULL. */
static void blame_reply(steady_error **error, steady_error *cause)
{
    sy_error_reset(error);
    if (steady_error_fault(cause) == STEADY_FAULT_NO_MEMORY)
        sy_fail_no_memory(error);
    else if (cause)
        sy_fail(error, STEADY_FAULT_MALFORMED, "the reply is %s", steady_error_message(cause));
    steady_error_free(cause);
}

static steady_json read_body(const steady_result *result, steady_error **cause)
{
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    return steady_json_read(body, length, cause);
}

struct json_t *steady_result_json(const steady_result *result, steady_error **error)
{
    steady_error *cause = NULL;
    const steady_json body = read_body(result, &cause);
    json_t *value = cause ? NULL : sy_json_load(body, &cause);
    blame_reply(error, cause);
    return value;
}

char *steady_result_member(const steady_result *result, const char *path, steady_error **error)
{
    steady_error *cause = NULL;
    const steady_json member = steady_json_member(read_body(result, &cause), path);
    blame_reply(error, cause);
    if (member.type == STEADY_JSON_NONE || member.type == STEADY_JSON_NULL)
        return NULL;
    struct sy_buffer text = {0};
    if (!sy_json_append_text(&text, member))
        sy_fail_no_memory(error);
    return sy_buffer_take(&text);
}
