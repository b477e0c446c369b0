/* How connections are made. */
#ifndef SY_TRANSPORT_CONNECTION_H
#define SY_TRANSPORT_CONNECTION_H

#include <steady/options.h>

enum sy_http_version {
    SY_HTTP_AUTO, /* HTTP/2 where TLS negotiates it */
    SY_HTTP_1_1,
    SY_HTTP_2_PRIOR_KNOWLEDGE
};

/* Text is NULL when unset. */
struct sy_connection {
    const char *cacert;
    const char *cert;
    const char *key;
    const char *key_password;
    const char *pinned_pubkey;
    const char *proxy; /* "" for none; NULL for the environment's */
    const char *unix_socket;
    enum sy_http_version http_version;
    steady_curl_fn *hook;
    void *hook_user;
};

#endif
