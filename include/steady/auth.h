/* Signing and tokens. Fixed credentials are the "user" and "bearer" options, and OAuth 2 client
 * credentials are "oauth-token-url" and "oauth-client". */
#ifndef STEADY_AUTH_H
#define STEADY_AUTH_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* Adds headers to a request that is about to leave. It runs for every attempt, and for every
 * redirect within the origin. False fails the call without sending. */
typedef bool steady_signer_fn(steady_outgoing *outgoing, void *user);

/* Sets the signer. */
void steady_options_set_signer(steady_options *options, steady_signer_fn *sign, void *user);

/* The method being sent. */
const char *steady_outgoing_method(const steady_outgoing *outgoing);

/* The absolute URL being asked. */
const char *steady_outgoing_url(const steady_outgoing *outgoing);

/* The path and query, as on the request line. */
const char *steady_outgoing_target(const steady_outgoing *outgoing);

/* The headers, key and deadline included; libcurl adds Host, Accept, Content-Length and basic
 * credentials. */
const steady_headers *steady_outgoing_headers(const steady_outgoing *outgoing);

/* The body, if it is held in memory; "" if there is none; NULL if it streams. */
const char *steady_outgoing_body(const steady_outgoing *outgoing, size_t *length);

/* Replaces a header in this transfer only; strings lent from its headers become invalid. A bad
 * name or value fails the call without sending. */
void steady_outgoing_set_header(steady_outgoing *outgoing, const char *name, const char *value);

/* Asked for a bearer token: before the first call, and once for however many calls meet a 401.
 * Answer with steady_client_supply_token or steady_client_refuse_token, at once or later. To fetch
 * the token through this client, submit a request with the "anonymous" option. */
typedef void steady_token_fn(steady_client *client, void *user);

/* Sets the client's token source. A call that meets a 401 is sent again once, with the fresh token
 * and the same key, outside "max-attempts" and the budget. */
void steady_options_set_token_source(steady_options *options, steady_token_fn *fetch, void *user);

/* Hands over a token; also unasked, to replace one that will expire. */
void steady_client_supply_token(steady_client *client, const char *token);

/* Ends the calls that wait for a token, giving this reason. The next call asks again. */
void steady_client_refuse_token(steady_client *client, const char *reason);

STEADY_END_DECLS

#endif
