#include "demo/orders.h"

#include <stdio.h>

struct verdict {
    size_t paid, charged_twice, failed, unknown, misreported;
};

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
    for (int i = 0; i < ORDER_COUNT; i++) {
        orders[i].outcome = STEADY_UNKNOWN;
        (void)snprintf(orders[i].name, sizeof orders[i].name, "order-%d", i + 1);
        (void)snprintf(orders[i].body, sizeof orders[i].body,
                       "{\"order\":\"order-%d\",\"amount\":19.99}", i + 1);
    }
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
