#include "simulation/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ANSWERS = -1
};

/* Whether a misfortune strikes before or after the charge is what a client cannot see. */
static const struct misfortune {
    int failure;
    int status;
    bool charges;
    const char *header;
    const char *value;
} misfortunes[] = {
    {STEADY_MOCK_REFUSE, 200, false, NULL, NULL},
    {STEADY_MOCK_LOSE_REPLY, 200, false, NULL, NULL},
    {STEADY_MOCK_LOSE_REPLY, 200, true, NULL, NULL},
    {STEADY_MOCK_TRUNCATE, 200, true, NULL, NULL},
    {STEADY_MOCK_HANG, 200, false, NULL, NULL},
    {STEADY_MOCK_HANG, 200, true, NULL, NULL},
    {ANSWERS, 303, true, "Location", "?receipt"},
    {ANSWERS, 307, false, "Location", "?moved"},
    {ANSWERS, 400, false, NULL, NULL},
    {ANSWERS, 401, false, NULL, NULL},
    {ANSWERS, 402, false, NULL, NULL},
    {ANSWERS, 408, false, NULL, NULL},
    {ANSWERS, 409, false, NULL, NULL},
    {ANSWERS, 429, false, NULL, NULL},
    {ANSWERS, 429, false, "Retry-After", "1"},
    {ANSWERS, 429, false, "Retry-After", "3600"},
    {ANSWERS, 500, true, NULL, NULL},
    {ANSWERS, 500, true, "X-Should-Retry", "false"},
    {ANSWERS, 500, true, "X-Should-Retry", "true"},
    {ANSWERS, 502, true, NULL, NULL},
    {ANSWERS, 503, false, NULL, NULL},
    {ANSWERS, 503, true, NULL, NULL},
    {ANSWERS, 503, true, "Retry-After", "soon"},
    {ANSWERS, 503, false, "Retry-After", "0.25"},
    {ANSWERS, 504, true, NULL, NULL},
};

static void note_key(struct order *order, const char *key)
{
    REQUIRE(order, key && (!order->key[0] || strcmp(order->key, key) == 0));
    (void)snprintf(order->key, sizeof order->key, "%s", key);
}

static void charge(struct order *order, bool dedupes)
{
    if (!dedupes || order->charges == 0)
        order->charges++;
    REQUIRE(order, order->charges == 1);
}

void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    static const struct misfortune none = {ANSWERS, 200, true, NULL, NULL};
    struct world *world = user;
    struct order *order = &world->orders[strtol(steady_outgoing_target(request) + 1, NULL, 10)];
    const bool is_write = strcmp(steady_outgoing_method(request), "GET") != 0;
    const struct misfortune *fate = chance(world->fault_percent)
                                        ? &misfortunes[below(sizeof misfortunes / sizeof none)]
                                        : &none;
    /* A server that dedupes declines only a key that it has not charged. */
    const bool dedupes = order->origin % 2 == 0 || strcmp(order->method, "PUT") == 0;
    if (fate->status == 402 && order->charges > 0)
        fate = &none;
    REQUIRE(order, order->completions == 0);
    REQUIRE(order, steady_mock_now_ms(world->mock) < order->deadline_ms);
    if (is_write)
        note_key(order, steady_headers_get(steady_outgoing_headers(request), "Idempotency-Key"));
    if (is_write && fate->charges)
        charge(order, dedupes);

    steady_mock_step_reply(step, fate->status, "some body", 9);
    steady_mock_step_delay_ms(step, chance(20) ? 0 : below(chance(90) ? 30 : 3000));
    if (fate->header)
        steady_mock_step_header(step, fate->header, fate->value);
    if (fate->failure != ANSWERS)
        steady_mock_step_fail(step, (steady_mock_failure)fate->failure);
}

steady_work_status do_work(steady_work *work, void *user)
{
    struct order *order = user;
    const steady_work_status status = chance(order->member->world->fault_percent)
                                          ? (steady_work_status)below(4)
                                          : STEADY_WORK_DONE;
    note_key(order, steady_work_idempotency_key(work));
    if (status == STEADY_WORK_DONE || (status == STEADY_WORK_UNKNOWN && chance(50)))
        charge(order, false);
    order->was_told_no = status == STEADY_WORK_FAILED;
    return status;
}
