#include "reply.h"

#include "../say.h"
#include "events.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SNIFFED_BYTES = 4096
};

/* Their readers want each record as it comes, and the body may never end. */
static bool is_stream_of_records(const char *content_type)
{
    static const char *const types[] = {"text/event-stream", "application/x-ndjson",
                                        "application/ndjson", "application/jsonl"};
    for (size_t i = 0; content_type && i < COUNT(types); i++)
        if (strcspn(content_type, "; \t") == strlen(types[i]) &&
            strncasecmp(content_type, types[i], strlen(types[i])) == 0)
            return true;
    return false;
}

static bool take_head(const steady_head *head, void *user)
{
    struct reply *reply = user;
    const bool is_open_choice = reply->route == REPLY_SPOOLED || reply->route == REPLY_STREAMED;
    const int status = steady_head_status(head);
    if (is_open_choice && status / 100 == 2 && !reply->has_streamed && reply->spool.length == 0) {
        const char *type = steady_headers_get(steady_head_headers(head), "Content-Type");
        const bool streams = reply->streams || (!reply->path && is_stream_of_records(type));
        reply->route = streams ? REPLY_STREAMED : REPLY_SPOOLED;
    }
    const int64_t left_ms = steady_head_remaining_ms(head);
    reply->body.ends_s = left_ms == INT64_MAX ? 0 : monotonic_s() + (double)left_ms / 1000;
    if (reply->route == REPLY_IN_PARTS)
        partial_note_head(&reply->partial, head);
    return heads_add(&reply->heads, head);
}

static bool suits_terminal(const struct reply *reply, const struct output_parts *parts)
{
    if (!reply->is_on_terminal || reply->path)
        return true;
    char start[SNIFFED_BYTES];
    const ssize_t length = parts->fd >= 0 ? pread(parts->fd, start, sizeof start, 0) : 0;
    return !((parts->length > 0 && memchr(parts->bytes, '\0', parts->length)) ||
             (length > 0 && memchr(start, '\0', (size_t)length))) ||
           complain("the reply is binary; save it with -o FILE, or show it with -o -");
}

/* Writes -D's file, and the body if there is one, after its heads under -i. result may be NULL. */
static bool write_with_heads(struct reply *reply, const steady_result *result,
                             const struct output_parts *body)
{
    char *heads = NULL;
    if ((reply->shows_head || reply->head.path) && !(heads = heads_text(&reply->heads, result)))
        return false;
    bool is_written = !heads || output_write(&reply->head, heads, strlen(heads));
    if (body) {
        struct output_parts parts = *body;
        parts.head = reply->shows_head ? heads : NULL;
        is_written &= suits_terminal(reply, body) && output_write_parts(&reply->body, &parts);
    }
    free(heads);
    return is_written;
}

/* The heads wait for the first byte, since until then another attempt may take this one's place. */
static bool take_bytes(const void *bytes, size_t length, void *user)
{
    struct reply *reply = user;
    if (reply->route == REPLY_IN_PARTS)
        return partial_append(&reply->partial, bytes, length);
    if (reply->route == REPLY_SPOOLED)
        return spool_add(&reply->spool, bytes, length, AS_IS);
    if (reply->has_streamed)
        return output_write(&reply->body, bytes, length);
    reply->has_streamed = true;
    return write_with_heads(reply, NULL, &(struct output_parts){NULL, bytes, length, -1});
}

static steady_stream_step take_event(const char *type, const char *id, const char *data,
                                     size_t length, void *user)
{
    char *line = events_line(type, id, data, length);
    const bool is_written = line && take_bytes(line, strlen(line), user);
    free(line);
    return is_written ? STEADY_STREAM_GO_ON : STEADY_STREAM_FAIL;
}

static bool start_again(void *user)
{
    struct reply *reply = user;
    if (reply->has_streamed)
        return false;
    spool_free(&reply->spool);
    reply->spool.falls_back_on_memory = true;
    return reply->route != REPLY_IN_PARTS || partial_discard(&reply->partial);
}

/* Sets *continues if there is a file to go on with. */
static bool check_continuing(const struct reply *reply, const struct arguments *arguments,
                             const steady_request *request, bool *continues)
{
    const char *offset = flag_value(arguments, "continue-at");
    if (!offset || strcmp(offset, "0") == 0)
        return true;
    if (strcmp(offset, "-") != 0)
        return complain("-C takes only -, since nothing proves that an offset belongs to the same "
                        "file; -r OFFSET- asks for the rest");
    if (strcmp(steady_request_method(request), "GET") != 0 || reply->shows_head ||
        flag_value(arguments, "range"))
        return complain("-C - goes on with a plain download: a GET, without -i or -r");
    struct stat status;
    *continues =
        !reply->is_standard_output && (stat(reply->path, &status) != 0 || S_ISREG(status.st_mode));
    return true;
}

static bool has_size_limit(const struct arguments *arguments)
{
    char limit[32] = "";
    steady_options_get(arguments->options, "max-response-size", limit, sizeof limit);
    return steady_options_is_set(arguments->options, "max-response-size") &&
           strcmp(limit, "none") != 0;
}

static enum reply_route choose_route(const struct reply *reply, const struct arguments *arguments,
                                     const steady_request *request)
{
    if (flag_is_on(arguments, "events"))
        return REPLY_AS_EVENTS;
    if (reply->streams)
        return reply->shows_head || reply->head.path ? REPLY_STREAMED : REPLY_BY_LIBRARY;
    /* A rule may call a 2xx a failure, whose body the library would not save. */
    const bool may_save_declined = reply->saves_failure && steady_request_is_write(request);
    if (reply->path)
        return reply->shows_head || may_save_declined ? REPLY_SPOOLED : REPLY_BY_LIBRARY;
    return has_size_limit(arguments) ? REPLY_IN_RESULT : REPLY_SPOOLED;
}

bool reply_open(struct reply *reply, struct arguments *arguments, bool has_pages,
                steady_request *request)
{
    const char *path = flag_value(arguments, "output");
    const bool is_stdout = !path || is_standard_output(path);
    const bool is_read = !steady_request_is_write(request);
    const bool follows = option_is_on(arguments, "follow-redirects");
    *reply = (struct reply){
        .path = path,
        .is_standard_output = is_stdout,
        .is_on_terminal = is_stdout && isatty(STDOUT_FILENO),
        .streams = is_stdout && (path || flag_is_on(arguments, "no-buffer")),
        .shows_head = flag_is_on(arguments, "include") || flag_is_on(arguments, "show-headers") ||
                      flag_is_on(arguments, "head"),
        .hides_failure = flag_is_on(arguments, "fail") && !flag_is_on(arguments, "fail-with-body"),
        .saves_failure = flag_is_on(arguments, "fail-with-body"),
        .takes_redirect = is_read && !follows && flag_is_on(arguments, "head"),
        .hides_redirect = is_read && follows,
        .ends_line = has_pages,
        .spool.falls_back_on_memory = true,
    };
    bool continues = false;
    if ((flag_is_on(arguments, "events") && !events_check_flags(arguments, has_pages)) ||
        !check_continuing(reply, arguments, request, &continues) ||
        !output_open(&reply->head, flag_value(arguments, "dump-header"), OUTPUT_REPLACE))
        return false;
    if (!has_pages)
        reply->route = continues ? REPLY_IN_PARTS : choose_route(reply, arguments, request);
    steady_request_set_head_callback(request, take_head, reply);
    if (reply->route == REPLY_BY_LIBRARY) {
        steady_request_set_output_file(request, is_stdout ? "/dev/stdout" : path);
        return true;
    }
    if (reply->route == REPLY_AS_EVENTS) {
        steady_request_set_event_output(request, take_event, reply);
    } else if (reply->route != REPLY_IN_RESULT) {
        steady_request_set_output(request, take_bytes, reply);
        steady_request_set_output_rewind(request, start_again);
    }
    return output_open(&reply->body, path ? path : "-", OUTPUT_REPLACE) &&
           (!continues || partial_open(&reply->partial, arguments, path, request));
}

bool reply_is_answer(const struct reply *reply, const steady_result *result)
{
    return steady_result_outcome(result) == STEADY_SUCCEEDED ||
           (reply->takes_redirect && steady_result_status(result) / 100 == 3);
}

static bool may_have_streamed(const struct reply *reply, const steady_result *result)
{
    if (reply->route != REPLY_BY_LIBRARY || !reply->streams)
        return false;
    for (size_t i = 0; i < steady_result_attempt_count(result); i++)
        if (steady_attempt_status(steady_result_attempt(result, i)) / 100 == 2)
            return true;
    return false;
}

/* Whether the body's output is to be written now. A failure leaves a file alone, unless asked. */
static bool is_due(const struct reply *reply, const steady_result *result)
{
    const int status = steady_result_status(result);
    const bool is_answer = reply_is_answer(reply, result);
    const bool may_be_cut = !is_answer && reply->route != REPLY_AS_EVENTS &&
                            steady_result_fault(result) != STEADY_FAULT_NONE;
    if (status / 100 == 2 &&
        (reply->route == REPLY_BY_LIBRARY || reply->route == REPLY_IN_PARTS || may_be_cut))
        return false;
    if (reply->is_standard_output)
        return !may_have_streamed(reply, result);
    return is_answer ? reply->shows_head || status / 100 == 2 : reply->saves_failure;
}

static struct output_parts body_of(const struct reply *reply, const steady_result *result)
{
    struct output_parts body = {.fd = -1};
    const bool is_hidden =
        reply->hides_failure || (reply->hides_redirect && steady_result_status(result) / 100 == 3);
    if (is_hidden && !reply_is_answer(reply, result))
        return body;
    if (reply->route == REPLY_IN_RESULT || reply->route == REPLY_AS_EVENTS ||
        steady_result_status(result) / 100 != 2)
        body.bytes = steady_result_body(result, &body.length);
    else if (reply->spool.is_in_file)
        body.fd = reply->spool.fd;
    else
        body = (struct output_parts){NULL, reply->spool.bytes, reply->spool.length, -1};
    return body;
}

bool reply_deliver(struct reply *reply, const steady_result *result)
{
    say_no_more();
    reply->body.ends_s = 0; /* the call is over, and its reply must not be lost to a pager */
    const int status = steady_result_status(result);
    if (status == 0 || reply->has_streamed)
        return true;
    if (!is_due(reply, result)) {
        const bool is_dumped = write_with_heads(reply, result, NULL);
        return (reply->route != REPLY_IN_PARTS || status / 100 != 2 ||
                !reply_is_answer(reply, result) || partial_finish(&reply->partial, &reply->body)) &&
               is_dumped;
    }
    if (!reply->body.path &&
        !output_open(&reply->body, reply->path ? reply->path : "-", OUTPUT_REPLACE))
        return false;
    const struct output_parts body = body_of(reply, result);
    const bool adds_break = (reply->ends_line || reply->is_on_terminal) && body.length > 0 &&
                            body.bytes[body.length - 1] != '\n';
    return write_with_heads(reply, result, &body) &&
           (!adds_break || output_write(&reply->body, "\n", 1));
}

void reply_close(struct reply *reply)
{
    output_close(&reply->body);
    output_close(&reply->head);
    heads_free(&reply->heads);
    spool_free(&reply->spool);
    partial_close(&reply->partial);
}
