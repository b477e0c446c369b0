/* What libcurl's codes and the system's errors mean. */
#ifndef SY_TRANSPORT_FAULTS_H
#define SY_TRANSPORT_FAULTS_H

#include "transport/exchange.h"

#include <curl/curl.h>

struct sy_curl_failure {
    CURLcode code;
    const char *words; /* from the error buffer; may be empty */
    int os_error;
    long proxy_status; /* the answer to CONNECT, or 0 */
    bool reply_began;
};

/* Sets the exchange's fault, unless it has one. */
void sy_faults_record(struct sy_exchange *exchange, const struct sy_curl_failure *failure);

/* Whether an errno tells of this machine's limits or rules, rather than of the network. */
bool sy_errno_is_local(int os_error);

#endif
