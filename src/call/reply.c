#include "reply.h"

#include "../say.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool print_bytes(const void *bytes, size_t length)
{
    return write_all(STDOUT_FILENO, bytes, length) ||
           complain_errno("cannot write the reply to standard output");
}

bool reply_open(struct reply *reply, const struct arguments *arguments, steady_request *request)
{
    *reply = (struct reply){
        .path = flag_value(arguments, "output"),
        .shows_head = flag_is_on(arguments, "include") || flag_is_on(arguments, "show-headers") ||
                      flag_is_on(arguments, "head"),
        .hides_failure = flag_is_on(arguments, "fail") && !flag_is_on(arguments, "fail-with-body"),
        .saves_failure = flag_is_on(arguments, "fail-with-body"),
        .takes_redirect = flag_is_on(arguments, "head") && !steady_request_is_write(request) &&
                          !option_is_on(arguments, "follow-redirects"),
    };
    if (!reply->path && flag_is_on(arguments, "no-buffer") && !reply->shows_head)
        reply->path = "-";
    const char *head_path = flag_value(arguments, "dump-header");
    if (!output_open(&reply->head, head_path, OUTPUT_REPLACE))
        return false;
    /* Headers are known only at the end, so a body that must follow them cannot stream. */
    if (reply->path && head_path && strcmp(reply->path, "-") == 0 && strcmp(head_path, "-") == 0) {
        output_close(&reply->head);
        reply->shows_head = true;
    }
    if (!reply->path || reply->shows_head)
        return output_open(&reply->body, reply->path, OUTPUT_REPLACE);
    steady_request_set_output_file(request,
                                   is_standard_output(reply->path) ? "/dev/stdout" : reply->path);
    return true;
}

/* Writes the status line and the headers, and then some bytes, in one go. */
static bool write_with_head(struct output *output, const steady_result *result, const char *body,
                            size_t body_length)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return complain_no_memory();
    bool is_whole = fprintf(stream, "%s\r\n", steady_result_status_line(result)) >= 0;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_result_headers(result), &at, &name, &value);)
        is_whole &= fprintf(stream, "%s: %s\r\n", name, value) >= 0;
    is_whole &= fputs("\r\n", stream) >= 0 && fwrite(body, 1, body_length, stream) == body_length;
    is_whole &= fclose(stream) == 0 && text;
    if (!is_whole)
        complain_no_memory();
    const bool is_written =
        is_whole && (output ? output_write(output, text, length) : print_bytes(text, length));
    free(text);
    return is_written;
}

static bool print_body(const struct reply *reply, const char *body, size_t length)
{
    const bool is_terminal = isatty(STDOUT_FILENO);
    if (is_terminal && !reply->path && memchr(body, '\0', length))
        return complain("the reply is binary; save it with -o FILE, or show it with -o -");
    const bool adds_break = (reply->ends_line || is_terminal) && length && body[length - 1] != '\n';
    return print_bytes(body, length) && print_bytes("\n", adds_break ? 1 : 0);
}

static bool may_have_streamed(const struct reply *reply, const steady_result *result)
{
    for (size_t i = 0; !reply->shows_head && i < steady_result_attempt_count(result); i++)
        if (steady_attempt_status(steady_result_attempt(result, i)) / 100 == 2)
            return true;
    return false;
}

bool reply_is_answer(const struct reply *reply, const steady_result *result)
{
    return steady_result_outcome(result) == STEADY_SUCCEEDED ||
           (reply->takes_redirect && steady_result_status(result) / 100 == 3);
}

static bool save_failure(struct reply *reply, const steady_result *result)
{
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    return reply->shows_head ? write_with_head(&reply->body, result, body, length)
                             : output_open(&reply->body, reply->path, OUTPUT_REPLACE) &&
                                   output_write(&reply->body, body, length);
}

bool reply_deliver(struct reply *reply, const steady_result *result)
{
    say_no_more();
    if (steady_result_status(result) == 0)
        return true;
    const bool is_dumped = !reply->head.path || write_with_head(&reply->head, result, "", 0);
    const bool is_success = reply_is_answer(reply, result);
    if (reply->path && reply->saves_failure && steady_result_status(result) >= 400 &&
        !may_have_streamed(reply, result))
        return save_failure(reply, result) && is_dumped;
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    /* A failure never touches the file of -o, but is shown if that is standard output. */
    if (reply->path &&
        (is_success || may_have_streamed(reply, result) || !is_standard_output(reply->path)))
        return (!is_success || !reply->shows_head ||
                write_with_head(&reply->body, result, body, length)) &&
               is_dumped;
    return (!reply->shows_head || write_with_head(NULL, result, "", 0)) &&
           ((reply->hides_failure && !is_success) || print_body(reply, body, length)) && is_dumped;
}

void reply_close(struct reply *reply)
{
    output_close(&reply->body);
    output_close(&reply->head);
}
