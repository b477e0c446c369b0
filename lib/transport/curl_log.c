#include "transport/curl_log.h"

#include "base/text.h"

#include <string.h>

/* How the messages go on after "HTTP/2 stream 1". REFUSED_STREAM is left out on purpose: HAProxy
 * also sends it when a backend dies after it has acted. */
static const struct {
    const char *words;
    bool was_turned_away;
} demands_for_http1[] = {
    {" was not closed cleanly: HTTP_1_1_REQUIRED", true},
    {" reset by server (error 0xd ", true},
    /* After a GOAWAY, which may have covered the stream. */
    {" reset by curl (error 0xd ", false},
};

/* The message need not end in a NUL. */
static void read_message(struct sy_curl_log *log, const char *message, size_t length)
{
    static const char stream[] = "HTTP/2 stream ";
    if (length == 0 || *message != 'H')
        return;
    char text[80];
    sy_copy_text(text, sizeof text, message, length);
    if (!sy_has_prefix(text, stream))
        return;
    const char *rest = text + strlen(stream);
    rest += strspn(rest, "0123456789");
    for (size_t i = 0; i < SY_COUNT(demands_for_http1); i++) {
        if (sy_has_prefix(rest, demands_for_http1[i].words)) {
            log->was_turned_away = demands_for_http1[i].was_turned_away;
            log->requires_http1 = true;
        }
    }
}

static int on_debug(CURL *easy, curl_infotype type, char *line, size_t length, void *user)
{
    (void)easy;
    struct sy_curl_log *log = user;
    if (type == CURLINFO_TEXT)
        read_message(log, line, length);
    if (type == CURLINFO_HEADER_IN && log->stops_folds && length > 0 &&
        (*line == ' ' || *line == '\t')) {
        /* The header callback comes too late, and this one cannot refuse a line. */
        *line = '\0';
        log->stopped_fold = true;
    }
    return 0;
}

void sy_curl_log_listen(struct sy_curl_log *log, CURL *easy)
{
    log->is_listening = true;
    curl_easy_setopt(easy, CURLOPT_DEBUGFUNCTION, on_debug);
    curl_easy_setopt(easy, CURLOPT_DEBUGDATA, log);
    curl_easy_setopt(easy, CURLOPT_VERBOSE, 1L);
}

void sy_curl_log_stop(struct sy_curl_log *log, CURL *easy)
{
    if (log->is_listening)
        curl_easy_setopt(easy, CURLOPT_VERBOSE, 0L);
    log->is_listening = false;
}
