/* Signs a POST with HMAC-SHA256. The signer runs for every attempt, so a retry carries a fresh
 * time stamp and not one that the server would refuse as stale.
 *
 *     SIGNING_KEY=... hmac URL JSON
 *
 * The signature covers five lines: time in milliseconds, method, target, idempotency key, body.
 * The exit status is that of the steady command: 0 succeeded, 1 failed, 2 bad usage, 3 unknown. */
#include <steady/steady.h>

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool add_line(EVP_MAC_CTX *mac, const char *text)
{
    return text && EVP_MAC_update(mac, (const unsigned char *)text, strlen(text)) &&
           EVP_MAC_update(mac, (const unsigned char *)"\n", 1);
}

static bool digest_request(EVP_MAC_CTX *mac, const steady_outgoing *outgoing, const char *stamp,
                           unsigned char digest[SHA256_DIGEST_LENGTH])
{
    size_t length = 0;
    const char *body = steady_outgoing_body(outgoing, &length);
    const char *key = steady_headers_get(steady_outgoing_headers(outgoing), "Idempotency-Key");
    /* Initialising without a key starts a new message under the key that is already set. */
    return body && EVP_MAC_init(mac, NULL, 0, NULL) && add_line(mac, stamp) &&
           add_line(mac, steady_outgoing_method(outgoing)) &&
           add_line(mac, steady_outgoing_target(outgoing)) && add_line(mac, key) &&
           EVP_MAC_update(mac, (const unsigned char *)body, length) &&
           EVP_MAC_final(mac, digest, &length, SHA256_DIGEST_LENGTH);
}

static bool sign(steady_outgoing *outgoing, void *mac)
{
    struct timespec now;
    if (!timespec_get(&now, TIME_UTC))
        return false;
    char stamp[48];
    (void)snprintf(stamp, sizeof stamp, "%lld%03ld", (long long)now.tv_sec, now.tv_nsec / 1000000);

    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (!digest_request(mac, outgoing, stamp, digest))
        return false;
    unsigned char signature[2 * SHA256_DIGEST_LENGTH];
    EVP_EncodeBlock(signature, digest, sizeof digest);
    steady_outgoing_set_header(outgoing, "X-Timestamp", stamp);
    steady_outgoing_set_header(outgoing, "X-Signature", (const char *)signature);
    return true;
}

static EVP_MAC_CTX *new_mac(const char *secret)
{
    char hash[] = "SHA256";
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, hash, 0), OSSL_PARAM_END};
    EVP_MAC *algorithm = EVP_MAC_fetch(NULL, "HMAC", NULL);
    EVP_MAC_CTX *mac = algorithm ? EVP_MAC_CTX_new(algorithm) : NULL;
    EVP_MAC_free(algorithm);
    if (mac && EVP_MAC_init(mac, (const unsigned char *)secret, strlen(secret), parameters))
        return mac;
    EVP_MAC_CTX_free(mac);
    return NULL;
}

static steady_outcome post_signed(EVP_MAC_CTX *mac, const char *url, const char *json)
{
    steady_options *options = steady_options_new();
    steady_options_set_signer(options, sign, mac);
    steady_client *client = steady_client_new(options, NULL);
    steady_options_free(options);
    if (!client)
        return STEADY_FAILED;

    steady_request *request = steady_request_new("POST", url);
    steady_request_set_body(request, "application/json", json, strlen(json));
    steady_result *result = steady_client_send(client, request);
    const steady_outcome outcome = steady_result_outcome(result);
    puts(steady_result_message(result));

    steady_result_free(result);
    steady_request_free(request);
    steady_client_free(client);
    return outcome;
}

int main(int argc, char **argv)
{
    const char *secret = secure_getenv("SIGNING_KEY");
    if (!secret || argc != 3) {
        (void)fputs("usage: SIGNING_KEY=... hmac URL JSON\n", stderr);
        return 2;
    }
    EVP_MAC_CTX *mac = new_mac(secret);
    const steady_outcome outcome = mac ? post_signed(mac, argv[1], argv[2]) : STEADY_FAILED;
    EVP_MAC_CTX_free(mac);
    return outcome == STEADY_UNKNOWN ? 3 : outcome == STEADY_FAILED;
}
