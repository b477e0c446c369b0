/* The server keeps the books and tells the truth. What the client hears is up to gateway.c. */
#include "simulation/world.h"

#include <stdio.h>
#include <string.h>

/* Its own troubles. Whether one struck before or after the charge is what a client cannot see. */
static const struct trouble {
    bool charges;
    struct answer answer;
} troubles[] = {
    {true, {.status = 303, .header = {"Location", "?receipt"}}},
    {false, {.status = 307, .header = {"Location", "?moved"}}},
    {false, {.status = 400}},
    {false, {.status = 401}},
    {false, {.status = 409}},
    {false, {.status = 429}},
    {false, {.status = 429, .header = {"Retry-After", "1"}}},
    {false, {.status = 429, .header = {"Retry-After", "3600"}}},
    {true, {.status = 500}},
    {true, {.status = 500, .header = {"X-Should-Retry", "false"}}},
    {true, {.status = 500, .header = {"X-Should-Retry", "true"}}},
    {false, {.status = 503}},
    {false, {.status = 503, .header = {"Retry-After", "0.25"}}},
};

void note_key(struct order *order, const char *key)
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

struct answer server_answer(struct order *order, int region, bool is_write, double takes_ms)
{
    static const struct trouble none = {true, {.status = 200}};
    const struct world *world = order->member->world;
    const double now_ms = steady_mock_now_ms(world->mock);
    const bool would_know_key =
        order->charges == 0 || region == order->region || world->regions_share_keys;
    const bool honours_keys = order->origin % 2 == 0 && would_know_key;
    census.repeats_in_the_region_of_the_key += is_write && order->charges > 0 &&
                                               order->origin == SERVICE &&
                                               !world->regions_share_keys && would_know_key;
    if (is_write && honours_keys && now_ms < order->busy_until_ms) {
        census.keys_in_flight++;
        return (struct answer){.status = 409};
    }
    /* A decline is stored under the key, so it is given only before a charge, and then always. */
    if (is_write && order->charges == 0 && (order->is_declined || chance(2))) {
        order->is_declined = true;
        return (struct answer){.status = chance(50) ? 402 : 200, .body = DECLINE};
    }
    const struct trouble *trouble =
        chance(world->fault_percent / 2) ? &troubles[below(sizeof troubles / sizeof none)] : &none;
    if (is_write && trouble->charges) {
        if (order->charges == 0) {
            order->busy_until_ms = now_ms + takes_ms;
            order->region = region;
        }
        charge(order, honours_keys || strcmp(order->method, "PUT") == 0);
    }
    return trouble->answer;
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
