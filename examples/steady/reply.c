#include "reply.h"

#include "say.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool print_bytes(const void *bytes, size_t length, void *user)
{
    (void)user;
    return write_all(STDOUT_FILENO, bytes, length) ||
           complain_errno("cannot write the reply to standard output");
}

bool reply_open(struct reply *reply, const struct arguments *arguments, steady_request *request)
{
    *reply = (struct reply){
        .path = flag_value(arguments, "output"),
        .shows_head = flag_is_on(arguments, "include") || flag_is_on(arguments, "show-headers") ||
                      flag_is_on(arguments, "head"),
        .hides_failure = flag_is_on(arguments, "fail"),
    };
    if (!output_open(&reply->head, flag_value(arguments, "dump-header"), OUTPUT_REPLACE))
        return false;
    if (!reply->path || reply->shows_head)
        return output_open(&reply->whole, reply->path, OUTPUT_REPLACE);
    if (is_standard_output(reply->path))
        steady_request_set_output(request, print_bytes, NULL);
    else
        steady_request_set_output_file(request, reply->path);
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
        is_whole && (output ? output_write(output, text, length) : print_bytes(text, length, NULL));
    free(text);
    return is_written;
}

static bool print_body(const struct reply *reply, const char *body, size_t length)
{
    const bool is_terminal = isatty(STDOUT_FILENO);
    if (is_terminal && memchr(body, '\0', length))
        return complain("the reply is binary; save it with -o FILE, or show it with -o -");
    const bool adds_break = (reply->ends_line || is_terminal) && length && body[length - 1] != '\n';
    return print_bytes(body, length, NULL) && print_bytes("\n", adds_break ? 1 : 0, NULL);
}

bool reply_deliver(struct reply *reply, const steady_result *result)
{
    say_no_more();
    if (steady_result_status(result) == 0)
        return true;
    const bool is_dumped = !reply->head.path || write_with_head(&reply->head, result, "", 0);
    const bool is_success = steady_result_outcome(result) == STEADY_SUCCEEDED;
    size_t length = 0;
    const char *body = steady_result_body(result, &length);
    if (reply->path)
        return (!reply->whole.path || !is_success ||
                write_with_head(&reply->whole, result, body, length)) &&
               is_dumped;
    return (!reply->shows_head || write_with_head(NULL, result, "", 0)) &&
           ((reply->hides_failure && !is_success) || print_body(reply, body, length)) && is_dumped;
}

void reply_close(struct reply *reply)
{
    output_close(&reply->whole);
    output_close(&reply->head);
}
