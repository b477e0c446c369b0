#include "transport/faults.h"

#include "os/bytes.h"

#include <errno.h>
#include <string.h>

/* CURLE_TOO_LARGE, which libcurl has from 8.6 on. */
#define CODE_TOO_LARGE ((CURLcode)100)

/* The first row that matches counts, and any other code is a local fault. One code covers both a
 * handshake that was cut and one that was refused, so some rows also look at libcurl's words. */
static const struct {
    CURLcode code;
    steady_fault fault;
    const char *words;
} codes[] = {
    {CURLE_OUT_OF_MEMORY, STEADY_FAULT_NO_MEMORY, NULL},
    {CURLE_COULDNT_RESOLVE_HOST, STEADY_FAULT_RESOLVE, NULL},
    {CURLE_COULDNT_RESOLVE_PROXY, STEADY_FAULT_RESOLVE, NULL},
    {CURLE_COULDNT_CONNECT, STEADY_FAULT_CONNECT, NULL},
    {CURLE_PROXY, STEADY_FAULT_CONNECT, NULL},
    {CURLE_OPERATION_TIMEDOUT, STEADY_FAULT_TIMEOUT, NULL},
    {CURLE_SSL_CONNECT_ERROR, STEADY_FAULT_CONNECT, "SYSCALL"},
    {CURLE_SSL_CONNECT_ERROR, STEADY_FAULT_CONNECT, "unexpected eof"},
    {CURLE_SSL_CONNECT_ERROR, STEADY_FAULT_CONNECT, "non-properly terminated"},
    {CURLE_SSL_CONNECT_ERROR, STEADY_FAULT_CONNECT, "reset"},
    {CURLE_SSL_CONNECT_ERROR, STEADY_FAULT_CONNECT, "Broken pipe"},
    {CURLE_SSL_CONNECT_ERROR, STEADY_FAULT_CONNECT, "closed"},
    {CURLE_SSL_CONNECT_ERROR, STEADY_FAULT_TLS, NULL},
    {CURLE_PEER_FAILED_VERIFICATION, STEADY_FAULT_TLS, NULL},
    {CURLE_SSL_CIPHER, STEADY_FAULT_TLS, NULL},
    {CURLE_SSL_CRL_BADFILE, STEADY_FAULT_TLS, NULL},
    {CURLE_SSL_ISSUER_ERROR, STEADY_FAULT_TLS, NULL},
    {CURLE_SSL_PINNEDPUBKEYNOTMATCH, STEADY_FAULT_TLS, NULL},
    {CURLE_SSL_INVALIDCERTSTATUS, STEADY_FAULT_TLS, NULL},
    {CURLE_SSL_CLIENTCERT, STEADY_FAULT_TLS, NULL},
    /* Under TLS 1.3 a client certificate is refused only after the handshake. */
    {CURLE_RECV_ERROR, STEADY_FAULT_TLS, "alert certificate"},
    {CURLE_RECV_ERROR, STEADY_FAULT_TLS, "alert bad certificate"},
    {CURLE_RECV_ERROR, STEADY_FAULT_TLS, "alert unknown ca"},
    {CURLE_RECV_ERROR, STEADY_FAULT_TOO_LARGE, "Too large"},
    {CURLE_RECV_ERROR, STEADY_FAULT_MALFORMED, "chunk"},
    {CURLE_RECV_ERROR, STEADY_FAULT_MALFORMED, "hex-length"},
    {CURLE_RECV_ERROR, STEADY_FAULT_LOST, NULL},
    {CURLE_SEND_ERROR, STEADY_FAULT_LOST, NULL},
    {CURLE_SEND_FAIL_REWIND, STEADY_FAULT_LOST, NULL},
    {CURLE_GOT_NOTHING, STEADY_FAULT_LOST, NULL},
    {CURLE_HTTP2, STEADY_FAULT_LOST, NULL},
    {CURLE_HTTP2_STREAM, STEADY_FAULT_LOST, NULL},
    {CURLE_PARTIAL_FILE, STEADY_FAULT_TRUNCATED, NULL},
    {CURLE_WEIRD_SERVER_REPLY, STEADY_FAULT_MALFORMED, NULL},
    {CURLE_UNSUPPORTED_PROTOCOL, STEADY_FAULT_MALFORMED, NULL},
    {CURLE_BAD_CONTENT_ENCODING, STEADY_FAULT_MALFORMED, NULL},
    {CODE_TOO_LARGE, STEADY_FAULT_TOO_LARGE, NULL},
};

/* Bad input that only libcurl can judge, and does once it sets out to connect. */
static const struct {
    CURLcode code;
    const char *words;
    const char *culprit;
} mistakes[] = {
    {CURLE_SSL_CACERT_BADFILE, "", "cacert"},
    {CURLE_SSL_CERTPROBLEM, "", "cert, key or key-password"},
    {CURLE_BAD_FUNCTION_ARGUMENT, "private key", "cert, key or key-password"},
    {CURLE_COULDNT_RESOLVE_PROXY, "syntax", "proxy"},
    {CURLE_COULDNT_CONNECT, "Unsupported proxy", "proxy"},
    {CURLE_COULDNT_RESOLVE_HOST, "path too long", "unix-socket"},
    {CURLE_URL_MALFORMAT, "", "URL"},
};

static const int local_errors[] = {EMFILE, ENFILE, ENOMEM, ENOBUFS, ENOSPC, EACCES, EPERM};

bool sy_errno_is_local(int os_error)
{
    for (size_t i = 0; i < SY_COUNT(local_errors); i++)
        if (local_errors[i] == os_error)
            return true;
    return false;
}

static steady_fault look_up(const struct sy_curl_failure *failure)
{
    for (size_t i = 0; i < SY_COUNT(codes); i++)
        if (codes[i].code == failure->code &&
            (!codes[i].words || strstr(failure->words, codes[i].words)))
            return codes[i].fault;
    return STEADY_FAULT_LOCAL;
}

static steady_fault fault_of(const struct sy_exchange *exchange,
                             const struct sy_curl_failure *failure)
{
    const steady_fault fault = look_up(failure);
    if (fault != STEADY_FAULT_LOST && fault != STEADY_FAULT_CONNECT)
        return fault;
    if (exchange->sent)
        return failure->reply_began ? STEADY_FAULT_TRUNCATED : STEADY_FAULT_LOST;
    const bool proxy_refuses = failure->proxy_status / 100 == 4 && failure->proxy_status != 408 &&
                               failure->proxy_status != 429;
    return proxy_refuses || sy_errno_is_local(failure->os_error) ? STEADY_FAULT_LOCAL
                                                                 : STEADY_FAULT_CONNECT;
}

static const char *culprit_of(const struct sy_curl_failure *failure)
{
    for (size_t i = 0; i < SY_COUNT(mistakes); i++)
        if (mistakes[i].code == failure->code && strstr(failure->words, mistakes[i].words))
            return mistakes[i].culprit;
    return NULL;
}

void sy_faults_record(struct sy_exchange *exchange, const struct sy_curl_failure *failure)
{
    if (exchange->os_error == 0)
        exchange->os_error = failure->os_error;
    if (failure->code == CURLE_OUT_OF_MEMORY && exchange->sent && exchange->reply->status == 0) {
        /* libcurl 7 has the one code for both. */
        sy_exchange_fail(exchange, STEADY_FAULT_TOO_LARGE,
                         "a header line of the reply passes 100 KiB, or memory ran out");
        return;
    }
    if (failure->code == CODE_TOO_LARGE && exchange->sent) {
        sy_exchange_fail(exchange, STEADY_FAULT_TOO_LARGE,
                         "a header line of the reply, with any that continue it, passes 100 KiB");
        return;
    }
    /* libcurl quotes a proxy's address whole, with its password. */
    const bool is_quotable = failure->words[0] && !strchr(failure->words, '@');
    const char *words = is_quotable ? failure->words : curl_easy_strerror(failure->code);
    const char *culprit = exchange->sent ? NULL : culprit_of(failure);
    if (culprit) {
        sy_exchange_fail(exchange, STEADY_FAULT_INVALID, "bad %s: %s", culprit,
                         is_quotable ? words : "it cannot be used as it is written");
        return;
    }
    char buffer[SY_ERRNO_SIZE];
    const char *cause = failure->os_error ? sy_errno_words(failure->os_error, buffer) : "";
    const bool adds_cause = !strstr(words, cause);
    sy_exchange_fail(exchange, fault_of(exchange, failure), "%s%s%s", words, adds_cause ? ": " : "",
                     adds_cause ? cause : "");
}
