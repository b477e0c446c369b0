/* A libcurl easy handle, and how a request is put into it. */
#ifndef SY_TRANSPORT_HANDLE_H
#define SY_TRANSPORT_HANDLE_H

#include "transport/origin.h"

#include <curl/curl.h>

/* Zeroed, it is closed. */
struct sy_handle {
    CURL *easy;
    struct sy_buffer header_list; /* the nodes of a curl_slist, followed by their text */
    struct curl_slist *resolve_list;
    bool is_direct; /* no proxy can come into it */
    bool has_credentials;
    bool is_held_to_http1;
    bool asks_to_continue; /* over HTTP/1.1, libcurl waits for a 100 before it sends the body */
    char error[CURL_ERROR_SIZE];
};

/* Makes the easy handle, with all that stays the same from one transfer to the next. */
CURLcode sy_handle_open(struct sy_handle *handle, const struct sy_connection *connection,
                        CURLSH *caches);

/* Sets everything that differs between transfers. The exchange must outlive the transfer. */
CURLcode sy_handle_load(struct sy_handle *handle, const struct sy_exchange *exchange,
                        const struct sy_origin *origin, int64_t expected_bytes, int64_t now_us);

/* Without the cache, libcurl also empties it as the transfer ends. */
void sy_handle_use_dns_cache(const struct sy_handle *handle, bool uses_it);

void sy_handle_close(struct sy_handle *handle);

#endif
