/* A checkout against Stripe's API: charge an order, handle a decline, refund it, and deal with a
 * charge whose outcome is unknown.
 *
 *     STRIPE_KEY=sk_test_... checkout https://api.stripe.com order-7 1999 tok_visa [refund]
 *
 * Run it again, in the same folder, to settle a pending order. One call's `failed` says nothing of
 * an earlier run, so checkout.journal remembers what each order may already have cost, and when.
 *
 * The exit status is that of the steady command: 0 done, 1 not done, 2 bad usage, 3 unknown. */
#include <steady/journal.h>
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

struct checkout {
    steady_client *client;
    steady_journal *journal;
    const char *order;
    const char *action; /* "charge" or "refund" */
    int status;
    char id[256]; /* of the object that Stripe made last */
};

static void on_done(const steady_entry *entry, void *user)
{
    struct checkout *checkout = user;
    char message[512];
    steady_entry_message(entry, message, sizeof message);
    if (steady_entry_outcome(entry) == STEADY_SUCCEEDED) {
        json_t *made = json_loads(steady_entry_body(entry, NULL), 0, NULL);
        const char *id = json_string_value(json_object_get(made, "id"));
        (void)snprintf(checkout->id, sizeof checkout->id, "%s", id ? id : "");
        json_decref(made);
        printf("%s succeeded: %s\n", checkout->action, checkout->id);
        checkout->status = DONE;
    } else if (steady_entry_outcome(entry) == STEADY_UNKNOWN) {
        /* Money may have moved: neither ship the order nor ask for another card. Stripe forgets a
         * key after 24 hours, and from then on the journal sends nothing. Look the order up. */
        printf("%s pending: %s\n", checkout->action, message);
        checkout->status = NOT_KNOWN;
    } else {
        /* No money moved, in any run. After a decline, another card needs another order number. */
        const bool declined = steady_entry_status(entry) == PAYMENT_REQUIRED;
        printf("%s %s: %s\n", checkout->action, declined ? "declined" : "failed", message);
        checkout->status = NOT_DONE;
    }
}

/* Sends and frees a request, unless the journal already has its result. */
static void act(struct checkout *checkout, const char *action, steady_request *request)
{
    char key[512]; /* cut short, it is still over Stripe's limit, and so is refused */
    (void)snprintf(key, sizeof key, "%s-%s", action, checkout->order);
    steady_request_set_idempotency_key(request, key);
    steady_request_add_form(request, "metadata[order]", checkout->order);
    checkout->action = action;
    checkout->status = BAD_USAGE;
    steady_error *error = NULL;
    if (steady_journal_submit(checkout->journal, key, request, on_done, checkout, &error))
        steady_client_run(checkout->client);
    else
        (void)fprintf(stderr, "checkout: %s\n", steady_error_message(error));
    steady_error_free(error);
    steady_request_free(request);
}

static bool open_checkout(struct checkout *checkout, const char *base_url, const char *secret)
{
    const unsigned flags =
        STEADY_JOURNAL_CREATE | STEADY_JOURNAL_RESEND | STEADY_JOURNAL_AUTO_ACKNOWLEDGE;
    steady_options *options = steady_options_new();
    steady_options_set(options, "base-url", base_url);
    steady_options_set(options, "profile", "stripe");
    steady_options_set(options, "bearer", secret);
    steady_error *error = NULL;
    checkout->client = steady_client_new(options, &error);
    if (checkout->client)
        checkout->journal =
            steady_journal_open("checkout.journal", checkout->client, flags, &error);
    if (!checkout->journal)
        (void)fprintf(stderr, "checkout: %s\n", steady_error_message(error));
    steady_error_free(error);
    steady_options_free(options);
    return checkout->journal != NULL;
}

int main(int argc, char **argv)
{
    const char *secret = secure_getenv("STRIPE_KEY");
    const bool then_refund = argc == 6 && strcmp(argv[5], "refund") == 0;
    if (!secret || (argc != 5 && !then_refund)) {
        (void)fputs("usage: STRIPE_KEY=... checkout BASE-URL ORDER CENTS CARD [refund]\n", stderr);
        return BAD_USAGE;
    }
    struct checkout checkout = {.order = argv[2], .status = BAD_USAGE};
    if (open_checkout(&checkout, argv[1], secret)) {
        steady_request *charge = steady_request_new("POST", "/v1/charges");
        steady_request_add_form(charge, "amount", argv[3]);
        steady_request_add_form(charge, "currency", "usd");
        steady_request_add_form(charge, "source", argv[4]);
        act(&checkout, "charge", charge);
    }
    if (checkout.status == DONE && then_refund) {
        steady_request *refund = steady_request_new("POST", "/v1/refunds");
        steady_request_add_form(refund, "charge", checkout.id);
        act(&checkout, "refund", refund);
    }
    steady_journal_close(checkout.journal);
    steady_client_free(checkout.client);
    return checkout.status;
}
