/* How connections are made. */
#ifndef SY_TRANSPORT_CONNECTION_H
#define SY_TRANSPORT_CONNECTION_H

#include <steady/options.h>

enum sy_http_version {
    SY_HTTP_AUTO, /* HTTP/2 where TLS negotiates it */
    SY_HTTP_1_1,
    SY_HTTP_2_PRIOR_KNOWLEDGE
};

enum sy_protocols {
    SY_PROTOCOLS_ANY,
    SY_PROTOCOLS_HTTPS,
    SY_PROTOCOLS_HTTP
};

enum sy_tls_min {
    SY_TLS_AUTO,
    SY_TLS_1_2,
    SY_TLS_1_3
};

enum sy_ip_version {
    SY_IP_AUTO,
    SY_IP_4,
    SY_IP_6
};

/* Text is NULL when unset. */
struct sy_connection {
    const char *cacert;
    const char *cert;
    const char *key;
    const char *key_password;
    const char *pinned_pubkey;
    const char *proxy;   /* "" for none; NULL for the environment's */
    const char *noproxy; /* NULL for the environment's */
    const char *unix_socket;
    const char *resolve;
    enum sy_protocols protocols;
    enum sy_tls_min tls_min;
    enum sy_ip_version ip_version;
    enum sy_http_version http_version;
    steady_curl_fn *hook;
    void *hook_user;
};

#endif
