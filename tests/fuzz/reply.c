/* Whole replies, through libcurl and a socket. The input's first line holds a letter for each
 * trait of the call, and the rest is the server's replies, with "====" between them. */
#include "base/text.h"
#include "fuzz/peer.h"

#include <stdlib.h>
#include <string.h>

#define HOST "api.example"
#define TOKEN "hunter2-token"
#define SEPARATOR "===="

enum trait {
    WRITE = 'w',
    KEYED = 'k',
    HEAD = 'h',
    FOLLOWS = 'f',
    COMPRESSED = 'c',
    DOWNLOAD = 'd',
    KEEPS_ALIVE = 'a'
};

enum {
    ATTEMPTS = 3,
    REDIRECTS = 3,
    MOST_BODY_BYTES = 2000
};

struct trial {
    char *traits;
    struct input rest;
    struct input last_reply;
    size_t requests;
    size_t completions;
    int64_t delivered;
    size_t advances; /* replies that took a download further */
    size_t advanced_at;
    bool may_be_applied;
};

static bool has(const struct trial *trial, enum trait trait)
{
    return strchr(trial->traits, (int)trait);
}

/* The count starts again whenever a download has advanced. */
static size_t most_attempts(const struct trial *trial)
{
    return ATTEMPTS * (trial->advances + 1);
}

static bool mentions(struct input reply, const char *text)
{
    return memmem(reply.text, reply.size, text, strlen(text));
}

/* Generous on purpose: a reply that fails this cannot have said that the write was not made. */
static bool may_be_refusal(struct input reply)
{
    static const char *const statuses[] = {" 307", " 308", " 4", " 503"};
    for (size_t i = 0; i < SY_COUNT(statuses); i++)
        if (mentions(reply, statuses[i]))
            return true;
    return false;
}

static void check_request(const struct trial *trial, const char *request)
{
    const bool is_home = strcasestr(request, "\r\nHost: " HOST "\r\n");
    require(is_home || !strstr(request, "\r\nAuthorization: Bearer"));
    if (sy_has_prefix(request, "POST ")) {
        require(is_home && strstr(request, "\r\n\r\namount=5"));
        require(has(trial, KEYED) ? strstr(request, "\r\nIdempotency-Key: order-1\r\n") != NULL
                                  : !trial->may_be_applied);
    }
    const char *range = strstr(request, "\r\nRange: bytes=");
    if (range)
        require(strtoll(strchr(range, '=') + 1, NULL, 10) == trial->delivered &&
                strstr(request, "\r\nIf-Range: \""));
}

static struct input answer(const char *request, void *user)
{
    struct trial *trial = user;
    require(++trial->requests <= most_attempts(trial) * (REDIRECTS + 1));
    check_request(trial, request);
    struct input *rest = &trial->rest;
    const char *end = memmem(rest->text, rest->size, SEPARATOR, strlen(SEPARATOR));
    trial->last_reply = (struct input){rest->text, end ? (size_t)(end - rest->text) : rest->size};
    const size_t taken = trial->last_reply.size + (end ? strlen(SEPARATOR) : 0);
    *rest = (struct input){rest->text + taken, rest->size - taken};
    if (sy_has_prefix(request, "POST ") && !may_be_refusal(trial->last_reply))
        trial->may_be_applied = true;
    return trial->last_reply;
}

static bool take_bytes(const void *bytes, size_t length, void *user)
{
    (void)bytes;
    struct trial *trial = user;
    trial->delivered += (int64_t)length;
    trial->advances += trial->advanced_at != trial->requests;
    trial->advanced_at = trial->requests;
    return true;
}

/* A body that was cut short is never a success. */
static void check_length(const struct trial *trial, const steady_result *result, int64_t length)
{
    const int status = steady_result_status(result);
    const char *stated = steady_result_header(result, "Content-Length");
    const char *range = steady_result_header(result, "Content-Range");
    if (status == 204 || status == 304 || has(trial, HEAD) ||
        (has(trial, COMPRESSED) && steady_result_header(result, "Content-Encoding")))
        return;
    if (status == 206 && has(trial, DOWNLOAD))
        require(range && strtoll(strrchr(range, '/') + 1, NULL, 10) == length);
    else if (stated && !steady_result_header(result, "Transfer-Encoding"))
        require(strtoll(stated + strspn(stated, ","), NULL, 10) == length);
}

static void check_result(const steady_result *result, void *user)
{
    struct trial *trial = user;
    trial->completions++;
    const steady_outcome outcome = steady_result_outcome(result);
    const int status = steady_result_status(result);
    size_t length = 0;
    require(steady_result_body(result, &length)[length] == '\0' && length <= MOST_BODY_BYTES);
    require(steady_result_attempt_count(result) <= most_attempts(trial));
    require(steady_result_fault(result) != STEADY_FAULT_NO_MEMORY);
    require(outcome != STEADY_UNKNOWN || has(trial, WRITE));
    require(outcome != STEADY_FAILED || !trial->may_be_applied);
    if (outcome == STEADY_SUCCEEDED) {
        require(status / 100 == 2 || status == 304);
        require(mentions(trial->last_reply, steady_result_status_line(result)));
        check_length(trial, result, has(trial, DOWNLOAD) ? trial->delivered : (int64_t)length);
    }
    const char *message = steady_result_message(result);
    require(*message && sy_is_printable(message));
    require(has(trial, FOLLOWS) || !strstr(message, TOKEN));
}

static steady_client *new_client(const struct trial *trial)
{
    steady_options *options = steady_options_new();
    peer_confine(options);
    steady_options_set(options, "bearer", TOKEN);
    steady_options_set(options, "base-delay", "0");
    steady_options_set_integer(options, "max-attempts", ATTEMPTS);
    steady_options_set_integer(options, "max-redirects", REDIRECTS);
    steady_options_set_integer(options, "max-response-size", MOST_BODY_BYTES);
    steady_options_set_bool(options, "follow-redirects", has(trial, FOLLOWS));
    steady_options_set_bool(options, "compressed", has(trial, COMPRESSED));
    steady_client *client = steady_client_new(options, NULL);
    require(client);
    steady_options_free(options);
    return client;
}

void fuzz_reply(struct input input)
{
    const char *replies = input.text;
    struct trial trial = {.traits = fuzz_take_line(&replies)};
    trial.rest = (struct input){replies, input.size - (size_t)(replies - input.text)};
    const char *reading = has(&trial, HEAD) ? "HEAD" : "GET";
    steady_request *request =
        steady_request_new(has(&trial, WRITE) ? "POST" : reading, "http://" HOST "/orders");
    if (has(&trial, WRITE))
        steady_request_add_form(request, "amount", "5");
    if (has(&trial, KEYED))
        steady_request_set_idempotency_key(request, "order-1");
    if (has(&trial, DOWNLOAD))
        steady_request_set_output(request, take_bytes, &trial);

    steady_client *client = new_client(&trial);
    require(steady_client_submit(client, request, check_result, &trial));
    peer_serve(client, has(&trial, KEEPS_ALIVE), answer, &trial);
    steady_client_free(client);
    require(trial.completions == 1 && trial.requests > 0);
    steady_request_free(request);
    free(trial.traits);
}
