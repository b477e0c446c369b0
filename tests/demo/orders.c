#include "demo/orders.h"

#include <stdio.h>

struct verdict {
    size_t paid, charged_twice, failed, unknown, misreported;
};

struct order order_numbered(int number)
{
    struct order order = {.outcome = STEADY_UNKNOWN};
    (void)snprintf(order.name, sizeof order.name, "order-%d", number);
    (void)snprintf(order.body, sizeof order.body, "{\"order\":\"%s\",\"amount\":19.99}",
                   order.name);
    return order;
}

static struct verdict judge(struct payments *payments, const struct order *orders)
{
    struct verdict verdict = {0};
    for (const struct order *order = orders; order < orders + ORDER_COUNT; order++) {
        const size_t charges = payments_charges(payments, order->name);
        verdict.paid += charges > 0;
        verdict.charged_twice += charges > 1;
        verdict.failed += order->outcome == STEADY_FAILED;
        verdict.unknown += order->outcome == STEADY_UNKNOWN;
        verdict.misreported += order->outcome == (charges > 0 ? STEADY_FAILED : STEADY_SUCCEEDED);
    }
    return verdict;
}

void print_headings(void)
{
    printf("  %-28s  paid  charged twice  failed  unknown  misreported  requests\n", "");
}

bool print_run(const char *title, pay_fn *pay, const struct payments_settings *settings)
{
    struct order orders[ORDER_COUNT];
    for (int i = 0; i < ORDER_COUNT; i++)
        orders[i] = order_numbered(i + 1);
    struct payments *payments = payments_start(settings);
    if (!payments) {
        perror("demo: the payment server");
        return false;
    }
    const bool ran = pay(payments_url(payments), orders);
    if (ran) {
        const struct verdict verdict = judge(payments, orders);
        printf("  %-28s  %4zu  %13zu  %6zu  %7zu  %11zu  %8zu\n", title, verdict.paid,
               verdict.charged_twice, verdict.failed, verdict.unknown, verdict.misreported,
               payments_requests(payments));
        (void)fflush(stdout);
    }
    payments_stop(payments);
    return ran;
}
