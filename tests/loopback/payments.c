#include "loopback/payments.h"

#include "loopback/listener.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define JSON_TYPE "Content-Type: application/json\r\n"

struct payments {
    struct payments_settings settings;
    struct listener *listener;
    char url[sizeof "http://127.0.0.1:65535/charges"];
    char *reply; /* the latest body, kept until the listener has copied it */
    pthread_mutex_t lock;
    struct {
        size_t requests;
        json_t *asked;    /* order: requests */
        json_t *charges;  /* order: charges */
        json_t *receipts; /* key: the reply to its charge */
    } locked;
};

struct fault {
    bool charges;
    struct step step;
};

static const struct fault faults[] = {
    {true, {.kind = STEP_DROP}},
    {false, {.kind = STEP_RESET}},
    {false, {.status = 429, .headers = "Retry-After: 1\r\n"}},
    {false, {.status = 503}},
    {true, {.kind = STEP_HANG}}, /* last, so that it can be left out */
};

static size_t tally_of(const json_t *tallies, const char *order)
{
    return (size_t)json_integer_value(json_object_get(tallies, order));
}

static bool add_one(json_t *tallies, const char *order)
{
    const json_int_t sum = (json_int_t)tally_of(tallies, order) + 1;
    return json_object_set_new(tallies, order, json_integer(sum)) == 0;
}

static const struct fault *draw_fault(struct payments *payments, const char *order)
{
    const struct payments_settings *settings = &payments->settings;
    const uLong hash = crc32_z(settings->seed, (const Bytef *)order, strlen(order));
    unsigned short state[] = {(unsigned short)tally_of(payments->locked.asked, order),
                              (unsigned short)hash, (unsigned short)(hash >> 16U)};
    (void)erand48(state); /* the first draws from neighbouring states are alike */
    if (erand48(state) * 100 >= settings->fault_percent)
        return NULL;
    const size_t kinds = sizeof faults / sizeof *faults - (settings->stalls ? 0 : 1);
    return &faults[(size_t)(erand48(state) * (double)kinds)];
}

/* Takes the body. */
static struct step answer(struct payments *payments, int status, const char *headers, json_t *body)
{
    free(payments->reply);
    payments->reply = json_dumps(body, JSON_COMPACT);
    json_decref(body);
    return (struct step){
        .status = payments->reply ? status : 500, .headers = headers, .body = payments->reply};
}

static struct step refuse(struct payments *payments, int status, const char *reason)
{
    return answer(payments, status, JSON_TYPE, json_pack("{ss}", "error", reason));
}

static struct step charge(struct payments *payments, const char *order, const char *key)
{
    json_t *receipt = key ? json_object_get(payments->locked.receipts, key) : NULL;
    if (receipt && strcmp(json_string_value(json_object_get(receipt, "order")), order) != 0)
        return refuse(payments, 422, "that key was used for another order");
    if (receipt)
        return answer(payments, 201, JSON_TYPE "Idempotent-Replayed: true\r\n",
                      json_incref(receipt));
    receipt = json_pack("{sIss}", "charge", (json_int_t)payments->locked.requests, "order", order);
    if (!receipt || (key && json_object_set(payments->locked.receipts, key, receipt) != 0) ||
        !add_one(payments->locked.charges, order)) {
        json_decref(receipt);
        return refuse(payments, 500, "the charge could not be recorded");
    }
    return answer(payments, 201, JSON_TYPE, receipt);
}

static struct step charge_or_fail(struct payments *payments, const char *order, const char *key)
{
    const struct fault *fault = draw_fault(payments, order);
    if (payments->settings.is_down || !add_one(payments->locked.asked, order))
        return refuse(payments, 503, "payments are down");
    if (fault && !fault->charges)
        return fault->step;
    struct step step = charge(payments, order, payments->settings.dedupes ? key : NULL);
    step.delay_ms = payments->settings.delay_ms;
    return fault ? fault->step : step;
}

static struct step route(struct payments *payments, const struct http_request *request)
{
    if (strcmp(request->method, "GET") == 0 && strcmp(request->target, "/ledger") == 0)
        return answer(payments, 200, JSON_TYPE,
                      json_pack("{sIsO}", "requests", (json_int_t)payments->locked.requests,
                                "charges", payments->locked.charges));
    if (strcmp(request->method, "POST") != 0 || strcmp(request->target, "/charges") != 0)
        return refuse(payments, 404, "try POST /charges or GET /ledger");
    payments->locked.requests++;
    json_t *body = json_loadb(request->body, request->body_length, 0, NULL);
    const char *order = json_string_value(json_object_get(body, "order"));
    const struct step step =
        order ? charge_or_fail(payments, order, http_request_header(request, "Idempotency-Key"))
              : refuse(payments, 400, "the body must be a JSON object with \"order\" as text");
    json_decref(body);
    return step;
}

static struct step handle(struct http_request *request, void *user)
{
    struct payments *payments = user;
    pthread_mutex_lock(&payments->lock);
    const struct step step = route(payments, request);
    pthread_mutex_unlock(&payments->lock);
    return step;
}

struct payments *payments_start(const struct payments_settings *settings)
{
    struct payments *payments = malloc(sizeof *payments);
    if (!payments)
        return NULL;
    *payments = (struct payments){
        .settings = *settings,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .locked = {.asked = json_object(), .charges = json_object(), .receipts = json_object()},
    };
    if (payments->locked.asked && payments->locked.charges && payments->locked.receipts)
        payments->listener = listener_start(settings->port, handle, payments);
    if (!payments->listener) {
        const int cause = errno;
        payments_stop(payments);
        errno = cause;
        return NULL;
    }
    (void)snprintf(payments->url, sizeof payments->url, "http://127.0.0.1:%d/charges",
                   listener_port(payments->listener));
    return payments;
}

const char *payments_url(const struct payments *payments)
{
    return payments->url;
}

size_t payments_charges(struct payments *payments, const char *order)
{
    pthread_mutex_lock(&payments->lock);
    const size_t charges = tally_of(payments->locked.charges, order);
    pthread_mutex_unlock(&payments->lock);
    return charges;
}

size_t payments_requests(struct payments *payments)
{
    pthread_mutex_lock(&payments->lock);
    const size_t requests = payments->locked.requests;
    pthread_mutex_unlock(&payments->lock);
    return requests;
}

void payments_stop(struct payments *payments)
{
    if (payments->listener)
        listener_stop(payments->listener);
    json_decref(payments->locked.asked);
    json_decref(payments->locked.charges);
    json_decref(payments->locked.receipts);
    free(payments->reply);
    free(payments);
}
