/* A result's report: its members, and those as a jansson object or as text. The text is not dumped
 * from the object, which would cost as much as the call did. Nor is the object parsed from the
 * text, since jansson's parser drops characters when memory is short. */
#include "message/result.h"

#include "base/text.h"
#include "content/json.h"

enum {
    MAX_MEMBERS = 9,
    TYPICAL_BYTES = 400
};

enum kind {
    ABSENT,
    NOTHING,
    FLAG,
    COUNT,
    TIME_US,
    WORD, /* an enumerator's name, which needs no escapes */
    TEXT
};

struct member {
    const char *name;
    enum kind kind;
    int64_t number; /* not negative */
    const char *text;
};

struct members {
    struct member each[MAX_MEMBERS];
};

/* All but the history, which follows them. */
static struct members result_members(const steady_result *result)
{
    const int status = steady_result_status(result);
    return (struct members){{
        {"outcome", WORD, .text = steady_outcome_name(result->outcome)},
        {"stop", WORD, .text = steady_stop_name(result->stop)},
        {"final", FLAG, .number = steady_result_is_final(result)},
        {"status", status ? COUNT : NOTHING, .number = status},
        {"attempts", COUNT, .number = result->attempt_count},
        {"idempotency_key", result->key ? TEXT : NOTHING, .text = result->key},
        {"elapsed_ms", TIME_US, .number = sy_max(result->elapsed_us, 0)},
        {"message", TEXT, .text = steady_result_message(result)},
    }};
}

static struct members attempt_members(const steady_attempt *attempt)
{
    return (struct members){{
        {"attempt", COUNT, .number = attempt->number},
        {"status", attempt->status ? COUNT : NOTHING, .number = attempt->status},
        {"sent", FLAG, .number = attempt->sent},
        {"waited_ms", TIME_US, .number = sy_max(attempt->waited_us, 0)},
        {"elapsed_ms", TIME_US, .number = sy_max(attempt->elapsed_us, 0)},
        {"hedge", attempt->is_hedge ? FLAG : ABSENT, .number = true},
        {"fault", attempt->fault ? WORD : ABSENT, .text = steady_fault_name(attempt->fault)},
        {"errno", attempt->os_error ? COUNT : ABSENT, .number = attempt->os_error},
        {"detail", attempt->detail ? TEXT : ABSENT, .text = attempt->detail},
    }};
}

static json_t *value_of(const struct member *member)
{
    switch (member->kind) {
    case FLAG:
        return json_boolean(member->number);
    case COUNT:
        return json_integer(member->number);
    case TIME_US:
        return json_real(sy_to_ms(member->number));
    case WORD:
    case TEXT:
        return json_string(member->text);
    default:
        return json_null();
    }
}

static json_t *whole_or_null(json_t *value, bool is_whole)
{
    if (is_whole)
        return value;
    json_decref(value);
    return NULL;
}

static json_t *object_of(struct members members)
{
    json_t *object = json_object();
    bool is_whole = true;
    for (const struct member *at = members.each; is_whole && at < members.each + MAX_MEMBERS; at++)
        is_whole = at->kind == ABSENT || json_object_set_new(object, at->name, value_of(at)) == 0;
    return whole_or_null(object, is_whole);
}

struct json_t *steady_result_report(const steady_result *result)
{
    json_t *report = object_of(result_members(result));
    json_t *history = json_array();
    bool is_whole = json_object_set_new(report, "history", history) == 0;
    for (size_t i = 0; is_whole && i < result->attempt_count; i++)
        is_whole =
            json_array_append_new(history, object_of(attempt_members(&result->attempts[i]))) == 0;
    return whole_or_null(report, is_whole);
}

static void append_quoted(struct sy_buffer *text, const char *word)
{
    sy_buffer_append(text, "\"", 1);
    sy_buffer_append_text(text, word);
    sy_buffer_append(text, "\"", 1);
}

static void append_ms(struct sy_buffer *text, int64_t time_us)
{
    char digits[SY_INTEGER_SIZE];
    sy_buffer_append(text, digits, sy_write_integer(digits, time_us / SY_MILLISECOND));
    size_t length = sy_write_integer(digits, SY_MILLISECOND + time_us % SY_MILLISECOND);
    digits[0] = '.';
    while (length > 2 && digits[length - 1] == '0')
        length--;
    sy_buffer_append(text, digits, length);
}

/* jansson writes all but the plainest values. */
static void append_value(struct sy_buffer *text, const struct member *member)
{
    char digits[SY_INTEGER_SIZE];
    if (member->kind == COUNT) {
        sy_buffer_append(text, digits, sy_write_integer(digits, member->number));
    } else if (member->kind == TIME_US) {
        append_ms(text, member->number);
    } else if (member->kind == WORD) {
        append_quoted(text, member->text);
    } else {
        json_t *value = value_of(member);
        if (!value || !sy_json_append(text, value, NULL))
            text->failed = true;
        json_decref(value);
    }
}

/* Leaves the object open. */
static void append_members(struct sy_buffer *text, struct members members)
{
    for (const struct member *at = members.each; at < members.each + MAX_MEMBERS; at++) {
        if (at->kind == ABSENT)
            continue;
        sy_buffer_append(text, at == members.each ? "{\"" : ",\"", 2);
        sy_buffer_append_text(text, at->name);
        sy_buffer_append(text, "\":", 2);
        append_value(text, at);
    }
}

char *steady_result_report_text(const steady_result *result)
{
    struct sy_buffer text = {0};
    sy_buffer_reserve(&text, TYPICAL_BYTES);
    append_members(&text, result_members(result));
    sy_buffer_append_text(&text, ",\"history\":[");
    for (size_t i = 0; i < result->attempt_count; i++) {
        append_members(&text, attempt_members(&result->attempts[i]));
        sy_buffer_append_text(&text, i + 1 < result->attempt_count ? "}," : "}");
    }
    sy_buffer_append_text(&text, "]}");
    return sy_buffer_take(&text);
}
