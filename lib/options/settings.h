/* The value of every option for one call, after defaults, profile and overrides. */
#ifndef SY_OPTIONS_SETTINGS_H
#define SY_OPTIONS_SETTINGS_H

#include "base/headers.h"
#include "base/method.h"
#include "policy/backoff.h"
#include "policy/balance.h"
#include "policy/deadline.h"
#include "policy/guard.h"
#include "policy/rules.h"
#include "transport/connection.h"
#include "transport/url.h"

#include <steady/auth.h>
#include <steady/event.h>

#define SY_AUTO INT64_C(-1)

enum sy_switch {
    SY_SWITCH_AUTO,
    SY_SWITCH_ON,
    SY_SWITCH_OFF
};

/* How a server treats idempotency keys. A profile is a set of values for these options. */
struct sy_contract {
    const char *key_header; /* never NULL */
    const char *key_field;  /* if set, the key goes in this member of a JSON body instead */
    bool key_quoted;
    int64_t key_max_length;
    int64_t key_retention_us;
    const char *dedupe_endpoints; /* see sy_endpoints_match; NULL if nothing is known */
};

/* What a request set for itself, where that matters beyond the value. */
struct sy_overrides {
    bool credentials;
    bool signer;
    bool base_url;
    bool service;
    bool connection; /* any part of it */
    bool server_dedupes;
};

/* Text is borrowed from the options, and NULL when unset. A duration of "none" is SY_NEVER. */
struct sy_settings {
    struct sy_overrides from_request;

    int64_t max_attempts;
    bool forgives_refusals; /* they do not count towards max_attempts */
    struct sy_backoff backoff;
    int64_t hedge_us; /* or SY_AUTO */

    int64_t deadline_us;     /* or SY_AUTO */
    int64_t idle_timeout_us; /* or SY_AUTO */
    int64_t retry_max_time_us;
    int64_t attempt_timeout_us;
    int64_t connect_timeout_us;
    int64_t min_attempt_us; /* or SY_AUTO */
    enum sy_deadline_header deadline_header;
    bool deadline_includes_queue;
    bool deadline_includes_bodies;
    bool deadline_per_attempt;

    enum sy_method method_of_shared_headers; /* see sy_method_meant */
    enum sy_switch idempotent;
    bool read_only;
    bool server_dedupes;
    int profile; /* an index into sy_profiles */
    struct sy_contract contract;
    struct sy_rules rules;

    struct sy_guard_rules guard;
    const char *scope;
    const char *service;

    const char *base_url;
    const char *endpoints; /* see sy_next_endpoint */
    const char *user_agent;
    int64_t max_response_size;
    int64_t max_event_size;
    int64_t max_redirects;
    enum sy_balance balance;
    bool endpoints_share_keys;
    bool follow_redirects;
    bool compressed;

    const char *user;
    const char *bearer;
    const char *aws_sigv4;
    bool anonymous; /* none of the client's headers, credentials, signer or token */
    const char *secret_fields;
    const char *public_fields;
    struct sy_connection connection;

    steady_classifier_fn *classify;
    void *classify_user;
    steady_event_fn *watch;
    void *watch_user;
    steady_signer_fn *sign;
    void *sign_user;
    steady_tracer *tracer;

    const char *queue; /* never NULL */
    int64_t retry_for_us;

    /* Only a client has these. */
    int64_t lease_us;
    int64_t concurrency; /* or SY_AUTO */
    int64_t max_streams;
    int64_t max_calls;
    const char *group_path;
    steady_group *group;
    steady_mock *mock;
    steady_token_fn *fetch_token;
    void *fetch_token_user;
    const char *oauth_token_url;
    const char *oauth_client;
    const char *oauth_scope;
};

/* Fills settings from, in rising rank: the defaults, the profile, the client's options and the
 * request's. Either may be NULL. It allocates nothing, and picks no profile by host. */
void sy_settings_resolve(struct sy_settings *settings, const steady_options *client,
                         const steady_options *request);

/* The settings of a call to a URL, with the profile of its host under "auto". client comes from
 * sy_options_for_client. url is NULL for work, or while base-url is still to be found. With a
 * request's options they are written to room; without, they last as long as the client. */
const struct sy_settings *sy_settings_at(const steady_options *client,
                                         const steady_options *request, const struct sy_url *url,
                                         struct sy_settings *room);

/* What a request adds to its client. Any of the pointers may be NULL. */
struct sy_request_additions {
    const steady_options *options;
    const steady_headers *headers;
    const steady_headers *omitted;
    bool
        is_elsewhere; /* it goes to none of the client's origins, so without the client's headers */
};

/* The same for a request whose Host header may name the provider behind a gateway. */
const struct sy_settings *sy_settings_of_request(const steady_options *client,
                                                 struct sy_request_additions request,
                                                 const struct sy_url *url,
                                                 struct sy_settings *room);

/* As sy_settings_resolve, for a host with this profile. */
void sy_settings_resolve_for(struct sy_settings *settings, const steady_options *client,
                             const steady_options *request, int hosts_profile);

/* Whether a list like "POST /v1/charges, POST /v1/orders/{id}/pay" covers this request. target may
 * have a query. */
bool sy_endpoints_match(const char *endpoints, const char *method, const char *target);

/* Moves *list, which may be NULL, to the next URL of the option "endpoints", and measures it. */
bool sy_next_endpoint(const char **list, size_t *length);

#endif
