#include "transport/curl_log.h"

#include "base/text.h"

#include <string.h>

/* How the messages go on after "HTTP/2 stream 1". */
static const struct {
    const char *words;
    bool was_refused;
    bool requires_http1;
} stream_endings[] = {
    {" refused by server", true, false},
    {" was not closed cleanly: HTTP_1_1_REQUIRED", true, true},
    {" reset by server (error 0xd ", true, true},
    /* After a GOAWAY, which may have covered the stream. */
    {" reset by curl (error 0xd ", false, true},
};

void sy_curl_log_read(struct sy_curl_log *log, const char *message, size_t length)
{
    static const char stream[] = "HTTP/2 stream ";
    if (length == 0 || (*message != 'H' && *message != 'R'))
        return;
    char text[80];
    sy_copy_text(text, sizeof text, message, length);
    if (sy_has_prefix(text, "REFUSED_STREAM, "))
        log->was_refused = true;
    if (!sy_has_prefix(text, stream))
        return;
    const char *rest = text + strlen(stream);
    rest += strspn(rest, "0123456789");
    for (size_t i = 0; i < SY_COUNT(stream_endings); i++) {
        if (sy_has_prefix(rest, stream_endings[i].words)) {
            log->was_refused = stream_endings[i].was_refused;
            log->requires_http1 = stream_endings[i].requires_http1;
        }
    }
}

static int on_debug(CURL *easy, curl_infotype type, char *line, size_t length, void *user)
{
    (void)easy;
    struct sy_curl_log *log = user;
    if (type == CURLINFO_TEXT)
        sy_curl_log_read(log, line, length);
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
