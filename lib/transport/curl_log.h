/* What only libcurl's debug callback is told in time. Listening costs, so it is kept brief. */
#ifndef SY_TRANSPORT_CURL_LOG_H
#define SY_TRANSPORT_CURL_LOG_H

#include <curl/curl.h>
#include <stdbool.h>

/* Words that are not recognised leave these false, which is the cautious answer. */
struct sy_curl_log {
    bool is_listening;
    bool requires_http1;  /* an HTTP/2 server has asked for HTTP/1.1 */
    bool was_turned_away; /* it has done so for this very stream, which it has not processed */
    /* Before 8.1, libcurl joins a folded first header to the last header of the handle's previous
     * reply, which it has freed. Such a line is stopped. */
    bool stops_folds;
    bool stopped_fold;
};

void sy_curl_log_listen(struct sy_curl_log *log, CURL *easy);
void sy_curl_log_stop(struct sy_curl_log *log, CURL *easy);

#endif
