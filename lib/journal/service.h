/* What a client adds to every request, as far as the journal must know it. */
#ifndef SY_JOURNAL_SERVICE_H
#define SY_JOURNAL_SERVICE_H

#include "journal/blob.h"
#include "options/settings.h"
#include "secrets/secrets.h"
#include "transport/url.h"

/* Zeroed, it stands for no client. */
struct sy_service {
    steady_options *options;
    struct sy_secrets secrets;
    /* Its base URLs, each without a login, a query or a last slash, and ended by a NUL. */
    struct sy_buffer endpoints;
    struct sy_buffer origins; /* theirs, each ended by a NUL */
    int64_t headers_sum;
};

/* False without memory. Free it either way. */
bool sy_service_init(struct sy_service *service, const steady_options *options);
void sy_service_free(struct sy_service *service);

bool sy_service_has_origin(const struct sy_service *service, const char *origin);

/* The endpoint after this one, the first for NULL, and NULL after the last. */
const char *sy_service_next_endpoint(const struct sy_service *service, const char *endpoint);

/* They are numbered from 1, as the client numbers them. NULL and 0 for one that it does not have.
 */
const char *sy_service_endpoint_at(const struct sy_service *service, size_t number);
uint32_t sy_service_endpoint_number(const struct sy_service *service, const char *endpoint);

/* The endpoint that a URL lies under, or NULL. */
const char *sy_service_endpoint_of(const struct sy_service *service, const char *url);

/* Whether a header says what is asked for, rather than who asks or when. */
bool sy_header_is_significant(const char *name);

/* The settings that the service's client would give a request to a URL. Both may be NULL. */
const struct sy_settings *sy_service_settings(const struct sy_service *service,
                                              const steady_request *request,
                                              const struct sy_url *url, struct sy_settings *room);

/* A checksum of what decides, besides the request, whether a server recognises a key: where it
 * travels, and the client's headers, which may choose an account. */
int64_t sy_service_key_scope(const struct sy_service *service, const struct sy_settings *settings);

/* Adds what an attempt's options say against repeating it. */
struct sy_attempt;
int64_t sy_key_scope_of_attempt(int64_t scope, const struct sy_attempt *attempt);

/* Whether a server would recognise under one a key that was sent under the other. */
bool sy_key_scopes_match(int64_t one, int64_t other);

/* Gives a replay the options that spoke against a repeat when it was first sent, where it has none
 * in their place. */
void sy_inherit_caution(const struct sy_service *service, steady_request *replay, int64_t earlier,
                        int64_t now);

/* For a service with a client, whose options may make a write of a read. */
bool sy_service_takes_for_write(const struct sy_service *service, const steady_request *request);

/* Appends an absolute URL up to its query, without its login. Returns the rest. */
const char *sy_append_url_stem(struct sy_buffer *text, const char *url);

#endif
