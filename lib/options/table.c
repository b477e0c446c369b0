#include "options/table.h"

#include "options/profile.h"
#include "transport/resolve.h"
#include "transport/sigv4.h"

#include <string.h>

#define YEAR (INT64_C(365) * 24 * 3600 * SY_SECOND)
#define MILLION INT64_C(1000000)
#define BILLION INT64_C(1000000000)

#define AT(field) .offset = offsetof(struct sy_settings, field)
#define HOLDS(kind, c_type) .type = SY_OPTION_##kind, .size = sizeof(c_type)
#define NUMBER(kind, c_type, low, high) HOLDS(kind, c_type), .min = (low), .max = (high)

#define BOOL(field) AT(field), HOLDS(BOOL, bool)
#define CHOICE(field) AT(field), HOLDS(CHOICE, int)
#define SWITCH(field) AT(field), HOLDS(SWITCH, int)
#define COUNT(field, low, high) AT(field), NUMBER(COUNT, int64_t, low, high)
#define SIZE(field) AT(field), NUMBER(SIZE, int64_t, 0, INT64_C(1) << 50)
#define DURATION(field, low) AT(field), NUMBER(DURATION, int64_t, low, YEAR)
#define RATIO(field, high) AT(field), NUMBER(RATIO, double, 0, SY_ONE *(high))
#define RATE(field) AT(field), NUMBER(RATE, double, SY_ONE / 100000, SY_ONE * BILLION)
#define TEXT(field) AT(field), HOLDS(TEXT, char *)
#define CALLBACK(field) AT(field), HOLDS(CALLBACK, void *[2])
#define OBJECT(field, kind) AT(field), HOLDS(kind, void *)

static const char retries[] = "Retries";
static const char deadlines[] = "Deadlines";
static const char safety[] = "Repeating writes";
static const char load[] = "Protecting the server";
static const char requests[] = "Requests and replies";
static const char credentials[] = "Credentials";
static const char connections[] = "Connections";
static const char journals[] = "Journals and workers";

static bool has_colon(const char *text)
{
    return strchr(text, ':') != NULL;
}

static const struct sy_text_rule id_and_secret = {has_colon, .expected = "ID:SECRET"};
static const struct sy_text_rule header_name = {sy_is_token, .expected = "a header's name"};
static const struct sy_text_rule rule_list = {.check = sy_rules_check};
static const struct sy_text_rule aws_scope = {.accepts = sy_sigv4_is_valid,
                                              .expected = "text like aws:amz:us-east-1:s3"};
static const struct sy_text_rule address_list = {
    .accepts = sy_resolve_is_valid,
    .expected = "a list like \"api.example:443:10.0.0.1,10.0.0.2\", with spaces between"};
static const struct sy_text_rule endpoint_list = {
    sy_endpoints_are_valid,
    .expected = "a list like \"POST /v1/charges, POST /v1/orders/{id}/pay\""};

/* A named row gives its name, what it takes and its default, and then its field. */
static const struct sy_option table[] = {
    [SY_ROW_CLASSIFIER] = {"classifier", CALLBACK(classify)},
    [SY_ROW_CURL_HOOK] = {"libcurl hook", CALLBACK(connection.hook)},
    [SY_ROW_EVENT_CALLBACK] = {"event callback", CALLBACK(watch)},
    [SY_ROW_SIGNER] = {"signer", CALLBACK(sign)},
    [SY_ROW_TOKEN_SOURCE] = {"token source", CALLBACK(fetch_token), .traits = SY_IS_CLIENT_ONLY},
    [SY_ROW_GROUP] = {"group", OBJECT(group, GROUP), .traits = SY_IS_CLIENT_ONLY},
    [SY_ROW_TRACER] = {"tracer", OBJECT(tracer, TRACER)},
    [SY_ROW_MOCK] = {"mock", OBJECT(mock, MOCK), .traits = SY_IS_CLIENT_ONLY},

    {"max-attempts", "N", "3", COUNT(max_attempts, 1, BILLION), .topic = retries,
     .help = "The most attempts that one call makes, the first included."},
    {"base-delay", "DURATION", "100ms", DURATION(backoff.base_us, 0), .topic = retries,
     .help = "The ceiling on the wait before the first retry. It doubles with each retry."},
    {"max-delay", "DURATION", "3s", DURATION(backoff.max_us, 0), .topic = retries,
     .help = "The longest backoff. It never shortens a wait that the server asked for."},
    {"jitter", "full|equal|decorrelated|none", "full", CHOICE(backoff.jitter), .topic = retries,
     .help = "How waits are randomised, so that clients do not return together."},
    {"hedge", "DURATION|auto|none", "none", DURATION(hedge_us, 0),
     .traits = SY_TAKES_NONE | SY_TAKES_AUTO, .topic = retries,
     .help = "Start a second attempt at a read that has taken this long, paid from the budget. "
             "With auto, that is the origin's 95th percentile."},
    {"rules", "LIST", NULL, TEXT(rules.callers), .traits = SY_EMPTY_UNSETS, .rule = &rule_list,
     .topic = retries,
     .help = "What replies mean, as in \"503 refused; 200 result=Refused declined\". A verdict is "
             "transient, permanent, refused, in-flight, declined or unknown."},
    {"retry-all-errors", NULL, "false", BOOL(rules.retries_all_errors), .topic = retries,
     .help = "Count every failure of the server or the connection as transient, unless a rule "
             "says otherwise. A write is still repeated only if that is safe."},

    {"deadline", "DURATION|auto|none", "auto", DURATION(deadline_us, 0),
     .traits = SY_TAKES_NONE | SY_TAKES_AUTO, .topic = deadlines,
     .help = "The time for the whole call: every attempt, body and wait. With auto, that is 30s, "
             "not counting the time that a streamed body takes."},
    {"deadline-includes-bodies", NULL, "true", BOOL(deadline_includes_bodies), .topic = deadlines,
     .help = "An auto deadline counts the time that a body held in memory takes."},
    {"deadline-per-attempt", NULL, "false", BOOL(deadline_per_attempt), .topic = deadlines,
     .help = "An auto deadline starts anew with each attempt, and counts no wait."},
    {"retry-max-time", "DURATION|none", "none", DURATION(retry_max_time_us, 0),
     .traits = SY_TAKES_NONE, .topic = deadlines,
     .help = "An attempt that ends later than this after the submission is the last."},
    {"idle-timeout", "DURATION|auto|none", "auto", DURATION(idle_timeout_us, SY_MILLISECOND),
     .traits = SY_TAKES_NONE | SY_TAKES_AUTO, .topic = deadlines,
     .help = "Ends an attempt whose body has stopped moving. With auto, that is 30s unless the "
             "deadline is a duration."},
    {"attempt-timeout", "DURATION|none", "none", DURATION(attempt_timeout_us, SY_MILLISECOND),
     .traits = SY_TAKES_NONE, .topic = deadlines,
     .help = "The time for one attempt, so that a stalled one leaves time to retry."},
    {"connect-timeout", "DURATION|none", "5s", DURATION(connect_timeout_us, SY_MILLISECOND),
     .traits = SY_TAKES_NONE, .topic = deadlines,
     .help = "The time to resolve the name, connect and finish the TLS handshake."},
    {"min-attempt-time", "DURATION|auto", "auto", DURATION(min_attempt_us, 0),
     .traits = SY_TAKES_AUTO, .topic = deadlines,
     .help = "No attempt starts with less time left. With auto, that is 10ms for a read, and for "
             "a write 1s or half the deadline, whichever is less."},
    {"deadline-header", "x-request-timeout-ms|grpc|connect|envoy|none", "x-request-timeout-ms",
     CHOICE(deadline_header), .topic = deadlines,
     .help = "The header that tells the server how much time is left."},
    {"deadline-includes-queue", NULL, "true", BOOL(deadline_includes_queue), .topic = deadlines,
     .help = "Count waits for the origin against the deadline. Without this, a call waits out "
             "push-back, and a refusal uses up an attempt only if max-attempts is set."},
    {"max-wait", "DURATION|none", "1h", DURATION(guard.max_wait_us, 0), .traits = SY_TAKES_NONE,
     .topic = deadlines,
     .help = "How long an origin may push back before calls whose deadline leaves out the queue "
             "give up."},

    {"server-dedupes", NULL, "false", BOOL(server_dedupes), .topic = safety,
     .help = "The server applies each idempotency key once, so a write may be repeated."},
    {"idempotent", "auto|true|false", "auto", SWITCH(idempotent), .topic = safety,
     .help = "Whether repeating the request is harmless. With auto, it is for GET, HEAD, OPTIONS, "
             "PUT and DELETE."},
    {"read-only", NULL, "false", BOOL(read_only), .topic = safety,
     .help = "The request only asks, as a search by POST does. It never ends as unknown."},
    {"profile", SY_PROFILE_NAMES, "auto", CHOICE(profile), .topic = safety,
     .help = "A provider's contract, as rules and as defaults for other options. With auto, the "
             "URL's host chooses it."},
    {"dedupe-endpoints", "LIST", NULL, TEXT(contract.dedupe_endpoints), .traits = SY_TAKES_EMPTY,
     .rule = &endpoint_list, .topic = safety,
     .help = "The only endpoints that honour keys, as in \"POST /orders/{id}/pay, PATCH /v2/*\"."},
    {"key-header", "NAME", "Idempotency-Key", TEXT(contract.key_header), .rule = &header_name,
     .topic = safety, .help = "The header that carries the idempotency key."},
    {"key-field", "NAME", NULL, TEXT(contract.key_field), .traits = SY_EMPTY_UNSETS,
     .topic = safety, .help = "Carry the key in this member of a JSON body instead of a header."},
    {"key-quoted", NULL, "false", BOOL(contract.key_quoted), .topic = safety,
     .help = "Send generated keys in double quotes."},
    {"key-max-length", "N|none", "none", COUNT(contract.key_max_length, 1, MILLION),
     .traits = SY_TAKES_NONE, .topic = safety, .help = "Refuse to send a longer key."},
    {"key-retention", "DURATION", "1h", DURATION(contract.key_retention_us, 0), .topic = safety,
     .help = "How long the server remembers a key. An older call is never replayed."},
    {"in-flight-status", "STATUS|none", "409", COUNT(rules.in_flight_status, 400, 599),
     .traits = SY_TAKES_NONE, .topic = safety,
     .help = "The status that says an earlier attempt with this key is still running."},
    {"should-retry-header", "NAME", "X-Should-Retry", TEXT(rules.should_retry_header),
     .rule = &header_name, .topic = safety,
     .help = "The reply header whose true or false says whether a retry could succeed."},
    {"replayed-header", "NAME", "Idempotent-Replayed", TEXT(rules.replayed_header),
     .rule = &header_name, .topic = safety,
     .help = "The reply header whose true marks a stored reply, which will not change."},

    {"budget-ratio", "RATIO", "0.1", RATIO(guard.budget_ratio, 1000), .topic = load,
     .help = "The retries that each first attempt earns."},
    {"budget-reserve", "N", "10", COUNT(guard.budget_reserve, 0, BILLION), .topic = load,
     .help = "The retries that the budget holds before any are earned."},
    {"breaker", NULL, "true", BOOL(guard.breaker), .topic = load,
     .help = "Stop sending to an origin that keeps failing, until a probe succeeds."},
    {"throttle", NULL, "true", BOOL(guard.throttle), .topic = load,
     .help = "Slow every call to an origin that pushes back."},
    {"rate", "RATE|none", "none", RATE(guard.rate_per_s), .traits = SY_TAKES_NONE, .topic = load,
     .help = "A known limit on attempts per origin, such as 200/s, 90/m or 5000/h."},
    {"wait-for-ready", NULL, "false", BOOL(guard.wait_for_ready), .topic = load,
     .help = "Wait out an open circuit or an empty budget, within the deadline."},
    {"concurrency", "N|auto", "64", COUNT(concurrency, 1, MILLION),
     .traits = SY_TAKES_AUTO | SY_IS_CLIENT_ONLY, .topic = load,
     .help = "The most attempts in flight; the rest queue. With auto, up to 64, and no more "
             "than the budget could repay."},
    {"max-streams", "N", "256", COUNT(max_streams, 1, MILLION), .traits = SY_IS_CLIENT_ONLY,
     .topic = load,
     .help = "The most event streams that are open beside the concurrency. Further ones queue."},
    {"max-calls", "N", "10000000", COUNT(max_calls, 1, BILLION), .traits = SY_IS_CLIENT_ONLY,
     .topic = load, .help = "The most calls that may be pending. Further ones are refused."},
    {"group", "FILE", NULL, TEXT(group_path), .traits = SY_IS_CLIENT_ONLY, .topic = load,
     .help = "Share the budget, breaker, throttle and metrics with other processes."},
    {"scope", "NAME", NULL, TEXT(scope), .traits = SY_EMPTY_UNSETS, .topic = load,
     .help = "A tenant or endpoint whose budget, breaker and throttle are kept apart."},
    {"service", "NAME", NULL, TEXT(service), .traits = SY_EMPTY_UNSETS, .topic = load,
     .help = "The service label in metrics, instead of the origin."},

    {"base-url", "URL", NULL, TEXT(base_url), .traits = SY_IS_SECRET, .topic = requests,
     .help = "What relative URLs are joined to. The client's headers and credentials then go to "
             "its origin only."},
    {"endpoints", "LIST", NULL, TEXT(endpoints), .traits = SY_IS_SECRET | SY_IS_CLIENT_ONLY,
     .topic = requests,
     .help = "Several base URLs of one service, with commas between. A retry goes to another, and "
             "one that keeps failing is passed over."},
    {"balance", "first|least-busy", "first", CHOICE(balance), .topic = requests,
     .help = "Which healthy endpoint gets a call."},
    {"endpoints-share-keys", NULL, "false", BOOL(endpoints_share_keys), .topic = requests,
     .help = "Every endpoint knows the idempotency keys of all, so a write that may have been "
             "applied can move."},
    {"follow-redirects", NULL, "false", BOOL(follow_redirects), .topic = requests,
     .help = "Follow redirects where that is safe."},
    {"max-redirects", "N", "10", COUNT(max_redirects, 0, 1000), .topic = requests,
     .help = "The most redirects that a call follows."},
    {"user-agent", "TEXT", NULL, TEXT(user_agent), .traits = SY_EMPTY_UNSETS, .topic = requests,
     .help = "The User-Agent header, sent to every origin. The command has one by default."},
    {"compressed", NULL, "false", BOOL(compressed), .topic = requests,
     .help = "Ask for gzip or deflate, and decode the reply."},
    {"max-response-size", "SIZE|none", "64M", SIZE(max_response_size), .traits = SY_TAKES_NONE,
     .topic = requests, .help = "The largest decoded reply that is held in memory."},
    {"max-event-size", "SIZE|none", "16M", SIZE(max_event_size), .traits = SY_TAKES_NONE,
     .topic = requests, .help = "The largest server-sent event."},

    {"user", "USER:PASSWORD", NULL, TEXT(user), .traits = SY_IS_SECRET, .topic = credentials,
     .help = "Basic authentication."},
    {"bearer", "TOKEN", NULL, TEXT(bearer), .traits = SY_IS_SECRET, .topic = credentials,
     .help = "A bearer token."},
    {"oauth-token-url", "URL", NULL, TEXT(oauth_token_url), .traits = SY_IS_CLIENT_ONLY,
     .topic = credentials,
     .help = "Get bearer tokens here with OAuth 2 client credentials, and renew them in time."},
    {"oauth-client", "ID:SECRET", NULL, TEXT(oauth_client),
     .traits = SY_IS_SECRET | SY_IS_CLIENT_ONLY, .rule = &id_and_secret, .topic = credentials,
     .help = "The client credentials, which go to oauth-token-url only."},
    {"oauth-scope", "SCOPES", NULL, TEXT(oauth_scope),
     .traits = SY_EMPTY_UNSETS | SY_IS_CLIENT_ONLY, .topic = credentials,
     .help = "The scopes to ask for, with spaces between."},
    {"aws-sigv4", "aws:amz:REGION:SERVICE", NULL, TEXT(aws_sigv4), .rule = &aws_scope,
     .topic = credentials,
     .help = "Sign each attempt as AWS requires, with the key's id and secret in user."},
    {"anonymous", NULL, "false", BOOL(anonymous), .topic = credentials,
     .help = "Send none of the client's headers, credentials, signature or token."},
    {"secret-fields", "LIST", NULL, TEXT(secret_fields), .traits = SY_TAKES_EMPTY,
     .topic = credentials,
     .help = "More fields of a body or query that are never stored or shown, as in \"ssn, "
             "bank.iban\"."},
    {"public-fields", "LIST", NULL, TEXT(public_fields), .traits = SY_TAKES_EMPTY,
     .topic = credentials,
     .help = "Fields that are ordinary data, although a name like pin is usually a secret's."},

    {"cacert", "FILE", NULL, TEXT(connection.cacert), .traits = SY_IS_INPUT_FILE,
     .topic = connections, .help = "The certificate authorities to trust, as PEM."},
    {"cert", "FILE", NULL, TEXT(connection.cert), .traits = SY_IS_INPUT_FILE, .topic = connections,
     .help = "The client's certificate, as PEM."},
    {"key", "FILE", NULL, TEXT(connection.key), .traits = SY_IS_INPUT_FILE, .topic = connections,
     .help = "The private key of the client's certificate."},
    {"key-password", "PASSWORD", NULL, TEXT(connection.key_password),
     .traits = SY_IS_SECRET | SY_TAKES_EMPTY, .topic = connections,
     .help = "The pass phrase of that private key."},
    {"pinned-pubkey", "PIN", NULL, TEXT(connection.pinned_pubkey), .topic = connections,
     .help = "Accept only this public key: a file, or sha256//BASE64 hashes joined by semicolons."},
    {"proxy", "URL", NULL, TEXT(connection.proxy), .traits = SY_IS_SECRET | SY_TAKES_EMPTY,
     .topic = connections,
     .help = "The proxy to use instead of the environment's. Empty text means none."},
    {"noproxy", "LIST", NULL, TEXT(connection.noproxy), .traits = SY_TAKES_EMPTY,
     .topic = connections,
     .help = "The hosts to reach without a proxy, with commas between, instead of no_proxy's."},
    {"resolve", "HOST:PORT:ADDRESSES", NULL, TEXT(connection.resolve), .traits = SY_IS_CLIENT_ONLY,
     .rule = &address_list, .topic = connections,
     .help = "Use these addresses, with commas between, for a host. Spaces part several hosts."},
    {"ip-version", "auto|4|6", "auto", CHOICE(connection.ip_version), .traits = SY_IS_CLIENT_ONLY,
     .topic = connections, .help = "Use only a name's IPv4 or IPv6 addresses."},
    {"protocols", "any|https|http", "any", CHOICE(connection.protocols), .topic = connections,
     .help = "Refuse a URL or a redirect with the other scheme."},
    {"tls-min", "auto|1.2|1.3", "auto", CHOICE(connection.tls_min), .topic = connections,
     .help = "The oldest version of TLS to accept. With auto, the system's."},
    {"unix-socket", "FILE", NULL, TEXT(connection.unix_socket), .topic = connections,
     .help = "Connect to this Unix socket instead of the URL's host."},
    {"http-version", "auto|1.1|2-prior-knowledge", "auto", CHOICE(connection.http_version),
     .topic = connections, .help = "The protocol. With auto, HTTP/2 where TLS negotiates it."},

    {"queue", "NAME", "default", TEXT(queue), .topic = journals,
     .help = "The journal's queue that calls are put in, and that a worker or a resume serves."},
    {"lease", "DURATION", "30s", DURATION(lease_us, 100 * SY_MILLISECOND),
     .traits = SY_IS_CLIENT_ONLY, .topic = journals,
     .help = "How long the calls of a process that has died wait for another, in PostgreSQL."},
    {"retry-for", "DURATION", "1d", DURATION(retry_for_us, 0), .topic = journals,
     .help = "How long a worker goes on trying a call that ends for a passing reason."},
};

_Static_assert(sizeof(enum sy_jitter) == sizeof(int), "a choice is stored as an int");
_Static_assert(sizeof(steady_event_fn *) == sizeof(void *), "a callback is two pointers wide");

const struct sy_option *sy_option_at(size_t row)
{
    return row < SY_COUNT(table) ? &table[row] : NULL;
}

const struct sy_option *sy_option_find(const char *name)
{
    for (size_t row = SY_ROW_FIRST_NAMED; name && row < SY_COUNT(table); row++)
        if (table[row].name[0] == name[0] && strcmp(table[row].name, name) == 0)
            return &table[row];
    return NULL;
}

size_t sy_option_row_count(void)
{
    return SY_COUNT(table);
}

size_t sy_option_row(const struct sy_option *option)
{
    return (size_t)(option - table);
}

size_t steady_option_count(void)
{
    return SY_COUNT(table) - SY_ROW_FIRST_NAMED;
}

const char *steady_option_describe(size_t index, steady_option_field field)
{
    if (index >= steady_option_count())
        return NULL;
    const struct sy_option *option = &table[SY_ROW_FIRST_NAMED + index];
    const char *const facts[] = {
        [STEADY_OPTION_NAME] = option->name,
        [STEADY_OPTION_VALUE] = option->value,
        [STEADY_OPTION_DEFAULT] = option->initial ? option->initial : "none",
        [STEADY_OPTION_HELP] = option->help,
        [STEADY_OPTION_TOPIC] = option->topic,
    };
    return (size_t)field < SY_COUNT(facts) ? facts[field] : NULL;
}

bool steady_option_is_secret(size_t index)
{
    return index < steady_option_count() &&
           (table[SY_ROW_FIRST_NAMED + index].traits & SY_IS_SECRET);
}
