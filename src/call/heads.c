#include "heads.h"

#include "../output.h"
#include "../say.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ends a stream of open_memstream, whose error flag would not tell of a write that found no memory.
 * NULL after a complaint. */
static char *take_text(FILE *stream, char **text, bool is_whole)
{
    if (stream && fclose(stream) == 0 && is_whole && *text)
        return *text;
    free(*text);
    complain_no_memory();
    return NULL;
}

static char *format_head(const char *status_line, const steady_headers *headers)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    bool is_whole = stream && fprintf(stream, "%s\r\n", status_line) >= 0;
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; is_whole && steady_headers_next(headers, &at, &name, &value);)
        is_whole = fprintf(stream, "%s: %s\r\n", name, value) >= 0;
    return take_text(stream, &text, is_whole && fputs("\r\n", stream) >= 0);
}

void heads_start_attempt(struct heads *heads)
{
    heads->attempt_started_s = monotonic_s();
}

/* Each hop has a place of its own, since two attempts may run side by side. */
bool heads_add(struct heads *heads, const steady_head *head)
{
    const size_t hop = steady_head_redirects(head);
    if (hop >= heads->count) {
        char **texts = reallocarray(heads->texts, hop + 1, sizeof *texts);
        if (!texts)
            return complain_no_memory();
        heads->texts = texts;
        while (heads->count <= hop)
            texts[heads->count++] = NULL;
    }
    heads->redirects = hop;
    heads->status = steady_head_status(head);
    if (heads->status / 100 == 3)
        heads->redirected_ms = (monotonic_s() - heads->attempt_started_s) * 1000;
    free(heads->texts[hop]);
    heads->texts[hop] = format_head(steady_head_status_line(head), steady_head_headers(head));
    if (!heads->texts[hop] || heads->status != 200 || heads->asks_for_part)
        return heads->texts[hop] != NULL;
    free(heads->whole);
    heads->whole = strdup(heads->texts[hop]);
    return heads->whole || complain_no_memory();
}

int heads_status(const struct heads *heads, const steady_result *result)
{
    const int status = steady_result_status(result);
    return status == 206 && heads->whole ? 200 : status;
}

static const char *text_at(const struct heads *heads, size_t hop)
{
    if (hop == heads->redirects && heads->status == 206 && heads->whole)
        return heads->whole;
    return hop < heads->count && heads->texts[hop] ? heads->texts[hop] : "";
}

char *heads_text(const struct heads *heads, const steady_result *result)
{
    if (result && steady_result_status(result) != heads->status)
        return format_head(steady_result_status_line(result), steady_result_headers(result));
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    bool is_whole = stream != NULL;
    for (size_t hop = 0; is_whole && hop <= heads->redirects; hop++)
        is_whole = fputs(text_at(heads, hop), stream) >= 0;
    return take_text(stream, &text, is_whole);
}

size_t heads_length(const struct heads *heads)
{
    size_t length = 0;
    for (size_t hop = 0; hop <= heads->redirects; hop++)
        length += strlen(text_at(heads, hop));
    return length;
}

double heads_redirects_ms(const struct heads *heads)
{
    return heads->redirects > 0 ? heads->redirected_ms : 0;
}

void heads_free(struct heads *heads)
{
    for (size_t i = 0; i < heads->count; i++)
        free(heads->texts[i]);
    free(heads->texts);
    free(heads->whole);
}
