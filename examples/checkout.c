/* A checkout against Stripe's API: charge an order, handle a decline, refund it, and deal with a
 * charge whose outcome is unknown.
 *
 *     STRIPE_KEY=sk_test_... checkout https://api.stripe.com order-7 1999 tok_visa [refund]
 *
 * The exit status is that of the steady command: 0 done, 1 not done, 2 bad usage, 3 unknown. */
#include <steady/steady.h>

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DONE,
    NOT_DONE,
    BAD_USAGE,
    NOT_KNOWN
};
enum {
    PAYMENT_REQUIRED = 402
};

/* The key comes from the order, so that running this again cannot act a second time. */
static steady_request *new_action(const char *path, const char *action, const char *order)
{
    steady_request *request = steady_request_new("POST", path);
    char *key = NULL;
    if (asprintf(&key, "%s-%s", action, order) < 0) {
        steady_request_free(request);
        return NULL;
    }
    steady_request_set_idempotency_key(request, key);
    steady_request_add_form(request, "metadata[order]", order);
    free(key);
    return request;
}

/* Says what happened to an action that did not succeed. */
static int explain(const steady_result *result, const char *action)
{
    const char *message = steady_result_message(result);
    if (steady_result_outcome(result) == STEADY_UNKNOWN) {
        /* Money may have moved. Keep the order pending: neither ship it nor ask for another card.
         * The same request under the same key settles it for 24 hours. Stripe then forgets the key,
         * so from there on look the order up instead. */
        printf("%s pending under key %s: %s\n", action, steady_result_idempotency_key(result),
               message);
        return NOT_KNOWN;
    }
    /* No money moved. Stripe replays a decline, so another card needs another order number. */
    const bool declined = steady_result_status(result) == PAYMENT_REQUIRED;
    printf("%s %s: %s\n", action, declined ? "declined" : "failed", message);
    return NOT_DONE;
}

/* Sends and frees a request. On success *made is the object that Stripe made, to json_decref. */
static int act(steady_client *client, steady_request *request, const char *action, json_t **made)
{
    steady_result *result = steady_client_send(client, request);
    int status = DONE;
    if (steady_result_outcome(result) == STEADY_SUCCEEDED) {
        *made = steady_result_json(result, NULL);
        const char *id = json_string_value(json_object_get(*made, "id"));
        printf("%s succeeded: %s\n", action, id ? id : "(no id in the reply)");
    } else {
        status = explain(result, action);
    }
    steady_result_free(result);
    steady_request_free(request);
    return status;
}

static int refund(steady_client *client, const char *order, const json_t *charge)
{
    steady_request *request = new_action("/v1/refunds", "refund", order);
    steady_request_add_form(request, "charge", json_string_value(json_object_get(charge, "id")));
    json_t *made = NULL;
    const int status = act(client, request, "refund", &made);
    json_decref(made);
    return status;
}

static steady_client *connect_to_stripe(const char *base_url, const char *secret)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "base-url", base_url);
    steady_options_set(options, "profile", "stripe");
    steady_options_set(options, "bearer", secret);
    steady_error *error = NULL;
    steady_client *client = steady_client_new(options, &error);
    if (!client)
        (void)fprintf(stderr, "checkout: %s\n", steady_error_message(error));
    steady_error_free(error);
    steady_options_free(options);
    return client;
}

int main(int argc, char **argv)
{
    const char *secret = secure_getenv("STRIPE_KEY");
    const bool then_refund = argc == 6 && strcmp(argv[5], "refund") == 0;
    if (!secret || (argc != 5 && !then_refund)) {
        (void)fputs("usage: STRIPE_KEY=... checkout BASE-URL ORDER CENTS CARD [refund]\n", stderr);
        return BAD_USAGE;
    }
    steady_client *client = connect_to_stripe(argv[1], secret);
    if (!client)
        return BAD_USAGE;

    const char *order = argv[2];
    steady_request *request = new_action("/v1/charges", "charge", order);
    steady_request_add_form(request, "amount", argv[3]);
    steady_request_add_form(request, "currency", "usd");
    steady_request_add_form(request, "source", argv[4]);
    json_t *charge = NULL;
    int status = act(client, request, "charge", &charge);
    if (status == DONE && then_refund)
        status = refund(client, order, charge);

    json_decref(charge);
    steady_client_free(client);
    return status;
}
