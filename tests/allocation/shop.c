#include "allocation/shop.h"

#include "support/scarcity.h"

#include <stdio.h>
#include <string.h>

#define TOKEN "secret-of-the-shop"
#define AMOUNT "\"amount\":19.90,\"customer\":\"a-long-name-0123456789\"}"

const char *const order_ids[] = {"throttled", "lost", "own-key", "key-in-body", "declined"};
const steady_outcome usual_outcomes[] = {STEADY_SUCCEEDED, STEADY_UNKNOWN, STEADY_SUCCEEDED,
                                         STEADY_SUCCEEDED, STEADY_FAILED};

static void charge(struct account *account, const char *key)
{
    if (!*key || strcmp(key, account->key) != 0)
        account->charges++;
    (void)snprintf(account->key, sizeof account->key, "%s", key);
}

static struct step answer(struct account *account, enum order order, const char *key)
{
    const size_t index = account->requests++;
    if (order == DECLINED)
        return (struct step){.status = 402, .body = "{\"error\":{\"message\":\"no: " TOKEN "\"}}"};
    if (order == THROTTLED && index == 0)
        return (struct step){.status = 429, .headers = "Retry-After: 0\r\n"};
    charge(account, order == OWN_KEY || order == KEY_IN_BODY ? key : "");
    if (order == LOST || (order != THROTTLED && index == 0))
        return (struct step){.kind = STEP_DROP};
    if (order != THROTTLED && index == 1)
        return (struct step){.status = 503};
    account->is_confirmed = true;
    return (struct step){.status = 201, .body = RECEIPT};
}

static struct step receive(struct shop *shop, const char *target, const char *login,
                           const char *key, const char *body)
{
    if (strcmp(target, "/health") == 0)
        return (struct step){0};
    enum order order = 0;
    char id[32] = "";
    char query[32] = "";
    const bool has_query =
        sscanf(target, "/%31[^?]?%31s", id, query) == 2 && strcmp(query, "mode=live") == 0;
    while (order < ORDERS && strcmp(id, order_ids[order]) != 0)
        order++;
    char key_in_body[64] = "";
    if (sscanf(body, "{\"key\":\"%63[^\"]", key_in_body) == 1)
        key = key_in_body;
    if (order == ORDERS || !has_query || !key || !login || strcmp(login, "Bearer " TOKEN) != 0 ||
        !strstr(body, AMOUNT) || (order == OWN_KEY && strcmp(key, "order-3") != 0) ||
        (order == KEY_IN_BODY) != (key == key_in_body)) {
        shop->bad_requests++;
        return (struct step){.status = 400};
    }
    return answer(&shop->accounts[order], order, key);
}

struct step shop_serve(const struct http_request *request, size_t index, void *user)
{
    (void)index;
    return receive(user, request->target, http_request_header(request, "Authorization"),
                   http_request_header(request, "Idempotency-Key"), request->body);
}

void shop_mock(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    const steady_headers *headers = steady_outgoing_headers(request);
    const struct step reply = receive(
        user, steady_outgoing_target(request), steady_headers_get(headers, "Authorization"),
        steady_headers_get(headers, "Idempotency-Key"), steady_outgoing_body(request, NULL));
    has_own_memory = true;
    if (reply.kind == STEP_DROP)
        steady_mock_step_fail(step, STEADY_MOCK_LOSE_REPLY);
    else if (reply.status)
        steady_mock_step_reply(step, reply.status, reply.body, reply.body ? strlen(reply.body) : 0);
    has_own_memory = false;
}

steady_client *shop_client(steady_mock *mock, const char *url)
{
    steady_options *options = steady_options_new();
    if (mock)
        steady_options_set_mock(options, mock);
    steady_options_set(options, "base-url", mock ? "http://shop.example" : url);
    steady_options_set(options, "bearer", TOKEN);
    steady_options_set(options, "base-delay", "0");
    /* Short of memory, libcurl 8 can drop a transfer without a word, and the sweep
     * would wait out the deadline at each such point. */
    if (!mock && !strstr(steady_transport_version(), "libcurl/7."))
        steady_options_set(options, "deadline", "1s");
    steady_options_set(options, "breaker", "false");
    steady_options_set_bool(options, "throttle", mock != NULL);
    steady_client *client = options ? steady_client_new(options, NULL) : NULL;
    steady_options_free(options);
    return client;
}

steady_request *shop_request(enum order order)
{
    steady_request *request = steady_request_new("POST", "/");
    steady_request_add_path(request, order_ids[order]);
    steady_request_add_query(request, "mode", "live");
    steady_request_set_body(request, "application/json", "{" AMOUNT, strlen("{" AMOUNT));
    if (order == OWN_KEY)
        steady_request_set_idempotency_key(request, "order-3");
    if (order == KEY_IN_BODY) {
        steady_request_set_option(request, "key-field", "key");
        steady_request_set_option(request, "server-dedupes", "true");
    }
    return request;
}

bool shop_confirms(const struct shop *shop, enum order order, steady_outcome outcome)
{
    const struct account *account = &shop->accounts[order];
    return shop->bad_requests == 0 && account->charges <= (outcome != STEADY_FAILED) &&
           (outcome != STEADY_SUCCEEDED || account->is_confirmed);
}
