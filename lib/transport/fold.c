#include "transport/fold.h"

/* Only the debug callback sees a line in time, and it can stop one only by emptying it. */
static int on_debug(CURL *easy, curl_infotype type, char *line, size_t length, void *exchange)
{
    (void)easy;
    if (type == CURLINFO_HEADER_IN && length > 0 && (*line == ' ' || *line == '\t')) {
        sy_exchange_fail(exchange, STEADY_FAULT_MALFORMED,
                         "the reply has a folded line before any header");
        *line = '\0';
    }
    return 0;
}

void sy_fold_watch(CURL *easy, struct sy_exchange *exchange)
{
    curl_easy_setopt(easy, CURLOPT_DEBUGFUNCTION, on_debug);
    curl_easy_setopt(easy, CURLOPT_DEBUGDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_VERBOSE, 1L);
}

void sy_fold_stop_watching(CURL *easy)
{
    curl_easy_setopt(easy, CURLOPT_VERBOSE, 0L);
}
